//! Writes local problems as the FCLIB library does.

use super::COLUMNS;
use crate::durable::{Draft, cannot};
use hdf5::types::FixedAscii;
use hdf5::{Group, H5Type};
use scree_core::Result;
use scree_core::solver::{CscMatrix, Problem};
use std::path::Path;

/// `description` is ASCII. The library cannot read strings of variable length.
pub fn write(problem: &Problem, description: &str, path: &Path) -> Result<()> {
    let draft = Draft::beside_others(path.into());
    let write = || -> hdf5::Result<()> {
        let file = crate::h5::create(draft.path())?;
        fill(&file.create_group("fclib_local")?, problem, description)?;
        file.close()
    };
    write().map_err(cannot("write", path))?;
    draft.commit().map(drop)
}

fn fill(root: &Group, problem: &Problem, description: &str) -> hdf5::Result<()> {
    let matrix = CscMatrix::from(&problem.delassus);
    let whole = |numbers: &[usize]| {
        let all = numbers.iter().map(|&number| i32::try_from(number));
        all.collect::<std::result::Result<Vec<i32>, _>>().map_err(|_| "too many contacts for FCLIB")
    };
    put(root, "spacedim", &[3_i32])?;
    let w = root.create_group("W")?;
    for (name, size) in [("m", matrix.nrows()), ("n", matrix.ncols()), ("nzmax", matrix.nnz())] {
        put(&w, name, &whole(&[size])?)?;
    }
    put(&w, "nz", &[COLUMNS as i32])?;
    put(&w, "p", &whole(matrix.col_offsets())?)?;
    put(&w, "i", &whole(matrix.row_indices())?)?;
    put(&w, "x", matrix.values())?;

    let vectors = root.create_group("vectors")?;
    put::<f64>(&vectors, "q", bytemuck::cast_slice(&problem.free))?;
    put(&vectors, "mu", &problem.cones.iter().map(|cone| cone.friction()).collect::<Vec<_>>())?;

    let info = root.create_group("info")?;
    for (name, text) in [("title", "Scree"), ("description", description), ("math_info", "")] {
        let text = FixedAscii::<256>::from_ascii(text).map_err(|error| error.to_string())?;
        info.new_dataset::<FixedAscii<256>>().create(name)?.write_scalar(&text)?;
    }
    Ok(())
}

fn put<T: H5Type>(group: &Group, name: &str, values: &[T]) -> hdf5::Result<()> {
    group.new_dataset_builder().with_data(values).create(name).map(drop)
}
