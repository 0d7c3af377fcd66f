//! `results.vtkhdf`: a transient unstructured grid as VTKHDF 2.0 lays it out, with one part for
//! each frame and a vertex cell for each body. Scree's own datasets lie outside `/VTKHDF`.
//!
//! Poly data would do as well, but VTK 9.7 misreads its cells after a frame without bodies.

use super::arrays::{
    CONNECTIVITY, EVENTS, OFFSETS, field, join_points, join_series, plates, poses, sources,
    triangles,
};
use super::{Catalog, Names, VERSION, segment};
use crate::Folder;
use crate::durable::{Draft, cannot};
use hdf5::types::{FixedAscii, VarLenUnicode};
use hdf5::{File, Group, H5Type};
use scree_core::Result;

const VTK_VERTEX: u8 = 1;

pub(super) fn write(folder: &Folder, catalog: &Catalog, names: &Names, scene: &str) -> Result<()> {
    let draft = Draft::of(folder.index());
    let write = || {
        let file = segment::create(draft.path())?;
        names.fields.iter().try_for_each(|name| field(name).join(&file, &catalog.segments))?;
        write_frames(&file, catalog)?;
        write_records(&file, catalog, names, scene)?;
        file.flush()?;
        file.close()
    };
    write().map_err(cannot("write", draft.target()))?;
    draft.commit().map(drop)
}

fn write_frames(file: &File, Catalog { segments, frames, .. }: &Catalog) -> hdf5::Result<()> {
    join_points(file, &sources(segments, |segment| segment.points))?;
    CONNECTIVITY.join(file, segments)?;
    OFFSETS.join(file, segments)?;

    let (vtk, steps) =
        start_grid(file, &frames.iter().map(|frame| frame.time).collect::<Vec<_>>())?;
    let counts: Vec<i64> = frames.iter().map(|frame| frame.bodies as i64).collect();
    for name in ["NumberOfPoints", "NumberOfCells", "NumberOfConnectivityIds"] {
        put(&vtk, name, &counts)?;
    }
    // Never written, so it takes no space and reads as its fill value.
    let types = vtk.new_dataset::<u8>().fill_value(VTK_VERTEX);
    types.shape(counts.iter().sum::<i64>() as usize).create("Types")?;

    let starts: Vec<i64> =
        counts.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
    put(&steps, "PartOffsets", &(0..frames.len() as i64).collect::<Vec<_>>())?;
    put(&steps, "PointOffsets", &starts)?;
    for name in ["CellOffsets", "ConnectivityIdOffsets"] {
        steps.new_dataset::<i64>().shape((frames.len(), 1)).create(name)?.write_raw(&starts)?;
    }
    let point_data = steps.create_group("PointDataOffsets")?;
    for name in vtk.group("PointData")?.member_names()? {
        point_data.link_hard("/VTKHDF/Steps/PointOffsets", &name)?;
    }
    Ok(())
}

/// Marks the file as a grid at these times, and returns its group and that of its steps.
pub(super) fn start_grid(file: &File, times: &[f64]) -> hdf5::Result<(Group, Group)> {
    let vtk = file.group("VTKHDF")?;
    vtk.new_attr_builder().with_data(&[2_i64, 0]).create("Version")?;
    let kind =
        FixedAscii::<16>::from_ascii("UnstructuredGrid").map_err(|error| error.to_string())?;
    vtk.new_attr::<FixedAscii<16>>().create("Type")?.write_scalar(&kind)?;
    let steps = vtk.create_group("Steps")?;
    steps.new_attr::<i64>().create("NSteps")?.write_scalar(&(times.len() as i64))?;
    put(&steps, "Values", times)?;
    put(&steps, "NumberOfParts", &vec![1_i64; times.len()])?;
    Ok((vtk, steps))
}

fn write_records(file: &File, catalog: &Catalog, names: &Names, scene: &str) -> hdf5::Result<()> {
    join_series(file, names, &catalog.segments)?;
    poses(names).join(file, &catalog.segments)?;
    plates(names).map_or(Ok(()), |array| array.join(file, &catalog.segments))?;
    triangles(names).map_or(Ok(()), |array| array.join(file, &catalog.segments))?;
    EVENTS.join(file, &catalog.segments)?;
    put(file, "segments", &catalog.segments)?;
    put(file, "frames", &catalog.frames)?;
    // JSON, because a name may hold any character and an HDF5 string may not.
    let names = serde_json::to_string(names).map_err(|error| error.to_string())?;
    for (name, text) in [("names", names.as_str()), ("scene", scene), ("version", VERSION)] {
        let text = text.parse::<VarLenUnicode>().map_err(|error| error.to_string())?;
        file.new_dataset::<VarLenUnicode>().create(name)?.write_scalar(&text)?;
    }
    Ok(())
}

pub(super) fn put<T: H5Type>(group: &Group, name: &str, items: &[T]) -> hdf5::Result<()> {
    group.new_dataset_builder().with_data(items).create(name).map(drop)
}
