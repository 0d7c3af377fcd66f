//! A bed of spheres as an HDF5 file of plain arrays, for a script that builds an OpenMC model.

use crate::durable::{Draft, cannot};
use crate::results::Point;
use crate::{Folder, h5, output};
use hdf5::types::VarLenUnicode;
use hdf5::{File, Group, H5Type};
use ndarray::ArrayView2;
use scree_core::Result;
use std::path::Path;

/// The version of the layout, which `docs/exports.md` describes.
const FORMAT: u32 = 1;

pub struct Spheres<'a> {
    pub points: &'a [Point],
    /// For each point, an index into `universes`.
    pub universe: &'a [u32],
    pub universes: &'a [String],
    pub kinds: &'a [String],
    /// Each with a value for each point.
    pub fields: &'a [(String, Vec<f64>)],
    /// Lengths are written in metres times this.
    pub scale: f64,
    pub frame: usize,
    pub day: f64,
    /// What was done to the bed, in words.
    pub adjustment: &'a str,
}

impl Spheres<'_> {
    /// Whether a file's name asks for this format.
    pub fn suits(output: &Path) -> bool {
        let is_hdf5 = |end: &str| output.extension().is_some_and(|it| it.eq_ignore_ascii_case(end));
        (is_hdf5("h5") || is_hdf5("hdf5")) && !output::is_stream(output)
    }

    /// `output` is replaced only by a complete file, and never if it is among the results.
    pub fn write(&self, folder: &Folder, output: &Path) -> Result<()> {
        output::check("--output", output, ("one of the results", &|target| folder.owns(target)))?;
        let draft = Draft::beside_others(output.canonicalize().unwrap_or_else(|_| output.into()));
        let written = h5::create(draft.path()).and_then(|file| self.fill(file));
        written.map_err(cannot("write", output))?;
        draft.commit().map(drop)
    }

    fn fill(&self, file: File) -> hdf5::Result<()> {
        let Self { points, scale, .. } = *self;
        attribute(&file, "format", FORMAT)?;
        attribute(&file, "units", text(if scale == 1.0 { "m" } else { "cm" })?)?;
        attribute(&file, "frame", self.frame as u64)?;
        attribute(&file, "day", self.day)?;
        attribute(&file, "adjustment", text(self.adjustment)?)?;
        for (name, list) in [("kinds", self.kinds), ("universes", self.universes)] {
            let texts = list.iter().map(|name| text(name)).collect::<hdf5::Result<Vec<_>>>()?;
            array(&file, name, texts)?;
        }
        let centers: Vec<_> = points.iter().map(|it| it.position.map(|x| x * scale)).collect();
        file.new_dataset_builder().with_data(ArrayView2::from(&centers[..])).create("center")?;
        array(&file, "id", points.iter().map(|it| it.id as i64))?;
        array(&file, "kind", points.iter().map(|it| it.kind))?;
        array(&file, "universe", self.universe.iter().copied())?;
        array(&file, "radius", points.iter().map(|it| it.radius * scale))?;
        array(&file, "passes", points.iter().map(|it| it.passes))?;
        array(&file, "days", points.iter().map(|it| it.days))?;
        array(&file, "exposure", points.iter().map(|it| it.exposure))?;
        array(&file, "burnup", points.iter().map(|it| it.burnup))?;
        let fields = file.create_group("fields")?;
        for (name, values) in self.fields {
            array(&fields, name, values.iter().copied())?;
        }
        drop(fields);
        file.flush()?;
        file.close()
    }
}

fn text(text: &str) -> hdf5::Result<VarLenUnicode> {
    text.parse().map_err(|error| format!("{error}").into())
}

fn attribute<T: H5Type>(file: &File, name: &str, value: T) -> hdf5::Result<()> {
    file.new_attr::<T>().create(name)?.write_scalar(&value)
}

fn array<T: H5Type>(at: &Group, name: &str, all: impl IntoIterator<Item = T>) -> hdf5::Result<()> {
    at.new_dataset_builder().with_data(&Vec::from_iter(all)).create(name).map(drop)
}
