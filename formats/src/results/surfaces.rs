//! Triangles that move, as one VTKHDF file that stands alone.

use super::index::{put, start_grid};
use crate::durable::{Draft, cannot};
use crate::{Folder, output};
use hdf5::{Extent, File, Group, H5Type};
use ndarray::ArrayView2;
use scree_core::{Error, Result};
use std::path::Path;

const VTK_TRIANGLE: u8 = 5;

/// Rows in a chunk of a dataset.
const CHUNK: usize = 1 << 13;

/// The surfaces at one time.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub time: f64,
    pub points: Vec<[f32; 3]>,
    pub velocities: Vec<[f32; 3]>,
    /// For each point: its grain's id and kind, its part, its wall and its plate, or -1 for what it has not.
    pub labels: Vec<[i64; 5]>,
    /// For each point, in a scene with plates.
    pub strains: Vec<[f32; 3]>,
    pub curvatures: Vec<[f32; 3]>,
    pub triangles: Vec<[i64; 3]>,
    /// Arrays with a row for each triangle: the name, the width of a row, and the rows.
    pub cell_data: Vec<(&'static str, usize, Vec<f32>)>,
}

impl Sheet {
    /// The arrays that change from frame to frame, by name.
    fn vectors(&self) -> impl Iterator<Item = (&str, &Vec<[f32; 3]>)> {
        let all = [
            ("velocity", &self.velocities),
            ("strain", &self.strains),
            ("curvature", &self.curvatures),
        ];
        all.into_iter().take(if self.strains.is_empty() { 1 } else { 3 })
    }
}

/// Writes `sheets` to `output`, which is replaced only by a complete file.
pub fn write(
    folder: &Folder,
    output: &Path,
    sheets: impl Iterator<Item = Result<Sheet>>,
) -> Result<()> {
    output::check("--output", output, ("one of the results", &|target| folder.owns(target)))?;
    if output.extension().is_none_or(|extension| extension != "vtkhdf") || output::is_stream(output)
    {
        return Err(Error::BadInput(format!(
            "--output {}: name a file that ends in .vtkhdf, by which ParaView knows it",
            output.display()
        )));
    }
    let draft = Draft::beside_others(output.canonicalize().unwrap_or_else(|_| output.into()));
    let file = super::segment::create(draft.path()).map_err(cannot("write", output))?;
    let mut steps = Steps::default();
    for sheet in sheets {
        steps.add(&file, sheet?).map_err(cannot("write", output))?;
    }
    steps.finish(file).map_err(cannot("write", output))?;
    draft.commit().map(drop)
}

const LABELS: [&str; 5] = ["id", "kind", "part", "wall", "plate"];

/// Frames of the same bodies share one mesh: its triangles and labels.
#[derive(Default)]
struct Steps {
    times: Vec<f64>,
    /// For each frame: its mesh, first point, first triangle and first label.
    starts: Vec<[i64; 4]>,
    /// For each mesh, its points and triangles.
    meshes: Vec<[i64; 2]>,
    points: i64,
    last: Sheet,
}

impl Steps {
    fn add(&mut self, file: &File, sheet: Sheet) -> hdf5::Result<()> {
        let vtk = file.group("VTKHDF")?;
        append(&vtk, "Points", 3, sheet.points.as_flattened())?;
        for (name, vectors) in sheet.vectors() {
            append(&vtk, &format!("PointData/{name}"), 3, vectors.as_flattened())?;
        }
        if !sheet.cell_data.is_empty() && !vtk.link_exists("CellData") {
            vtk.create_group("CellData")?;
        }
        for (name, width, rows) in &sheet.cell_data {
            append(&vtk, &format!("CellData/{name}"), *width, rows)?;
        }
        let count = sheet.triangles.len();
        if self.meshes.is_empty()
            || sheet.labels != self.last.labels
            || sheet.triangles != self.last.triangles
        {
            for (at, name) in LABELS.iter().enumerate() {
                let column: Vec<i64> = sheet.labels.iter().map(|labels| labels[at]).collect();
                append(&vtk, &format!("PointData/{name}"), 1, &column)?;
            }
            append(&vtk, "Connectivity", 1, sheet.triangles.as_flattened())?;
            append(&vtk, "Offsets", 1, &(0..=count as i64).map(|at| 3 * at).collect::<Vec<_>>())?;
            append(&vtk, "Types", 1, &vec![VTK_TRIANGLE; count])?;
            self.meshes.push([sheet.points.len() as i64, count as i64]);
        }
        let mesh = self.meshes.len() - 1;
        let before = |which: usize| self.meshes[..mesh].iter().map(|sizes| sizes[which]).sum();
        self.starts.push([mesh as i64, self.points, before(1), before(0)]);
        self.times.push(sheet.time);
        self.points += sheet.points.len() as i64;
        self.last = sheet;
        Ok(())
    }

    fn finish(self, file: File) -> hdf5::Result<()> {
        let (vtk, steps) = start_grid(&file, &self.times)?;
        let sizes = |which: usize, each: i64| -> Vec<i64> {
            self.meshes.iter().map(|sizes| each * sizes[which]).collect()
        };
        put(&vtk, "NumberOfPoints", &sizes(0, 1))?;
        put(&vtk, "NumberOfCells", &sizes(1, 1))?;
        put(&vtk, "NumberOfConnectivityIds", &sizes(1, 3))?;
        let starts = |which: usize, each: i64| -> Vec<i64> {
            self.starts.iter().map(|starts| each * starts[which]).collect()
        };
        put(&steps, "PartOffsets", &starts(0, 1))?;
        put(&steps, "PointOffsets", &starts(1, 1))?;
        for (name, each) in [("CellOffsets", 1), ("ConnectivityIdOffsets", 3)] {
            let dataset = steps.new_dataset::<i64>().shape((self.times.len(), 1)).create(name)?;
            dataset.write_raw(&starts(2, each))?;
        }
        let data = steps.create_group("PointDataOffsets")?;
        self.last.vectors().try_for_each(|(name, _)| put(&data, name, &starts(1, 1)))?;
        LABELS.iter().try_for_each(|name| put(&data, name, &starts(3, 1)))?;
        if !self.last.cell_data.is_empty() {
            let counts = self.starts.iter().map(|&[mesh, ..]| self.meshes[mesh as usize][1]);
            let firsts: Vec<i64> = counts
                .scan(0, |next, count| Some(std::mem::replace(next, *next + count)))
                .collect();
            let cells = steps.create_group("CellDataOffsets")?;
            self.last.cell_data.iter().try_for_each(|(name, ..)| put(&cells, name, &firsts))?;
        }
        drop((vtk, steps, data));
        file.flush()?;
        file.close()
    }
}

/// Adds rows of `width` items. A width of 1 makes a dataset of one dimension.
fn append<T: H5Type>(group: &Group, path: &str, width: usize, items: &[T]) -> hdf5::Result<()> {
    let shape = |rows: usize| if width > 1 { vec![rows, width] } else { vec![rows] };
    let dataset = match group.link_exists(path) {
        true => group.dataset(path)?,
        false => {
            let mut extents = vec![Extent::resizable(0)];
            extents.extend((width > 1).then(|| Extent::fixed(width)));
            group.new_dataset::<T>().chunk(shape(CHUNK)).shape(extents).create(path)?
        }
    };
    let (start, rows) = (dataset.shape()[0], items.len() / width);
    dataset.resize(shape(start + rows))?;
    match (rows, width) {
        (0, _) => Ok(()),
        (_, 1) => dataset.write_slice(items, start..start + rows),
        _ => dataset
            .write_slice(ArrayView2::from_shape((rows, width), items)?, (start..start + rows, ..)),
    }
}
