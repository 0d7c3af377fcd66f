//! Mesh files as loose triangles.
//!
//! These are read here rather than with `stl_io` and `tobj`, which give no line numbers and
//! lose wall silently: one stops after a file's first solid, the other fans concave faces.

mod obj;
pub(crate) mod rounding;
mod stl;
#[cfg(test)]
mod tests;
mod triangle;

pub(crate) use triangle::Triangle;

use crate::units::length_in_remark;
use scree_core::{Error, Result, Vec3};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads an STL or OBJ file, as its name says. The corners are finite.
pub(crate) fn read(path: &Path) -> Result<Vec<Triangle>> {
    let source = path.display().to_string();
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let triangles = match extension.to_str() {
        Some("stl") => stl::read(path, &source)?,
        Some("obj") => obj::read(path, &source)?,
        _ => {
            return Err(Error::BadInput(format!(
                "{source}: a mesh's name must end in .stl or .obj; export it in one of these formats"
            )));
        }
    };
    if triangles.iter().all(|[a, b, c]| (b - a).cross(&(c - a)) == Vec3::zeros()) {
        return Err(Error::BadInput(format!(
            "{source}: holds no triangle with an area; export the surface again as a mesh"
        )));
    }
    Ok(triangles)
}

/// A unit other than the metre that the header or a first comment names, and how many make a metre.
/// Neither format has a place for one, so it is only a hint.
pub(crate) fn stated_unit(path: &Path) -> Option<(String, f64)> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(1000).read_to_end(&mut start)).ok()?;
    let text = start.split(|&byte| byte == 0).next()?;
    String::from_utf8_lossy(text).lines().find_map(length_in_remark)
}
