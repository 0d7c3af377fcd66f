//! The datasets that segments hold and the index joins. Each has the same path in both.

use super::catalog::SegmentEntry;
use super::mechanism::{JointRow, PartRow, PoseRow};
use super::rows::{EventRow, LoadRow, PlateRow, Point, SeriesRow, TriangleRow, WorkRow};
use super::series::Series;
use super::{BLOCK, Names};
use bytemuck::{Pod, Zeroable};
use hdf5::{Extent, File, H5Type, Selection};
use ndarray::{ArrayViewD, IxDyn};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

/// A dataset that grows by rows.
pub(super) struct Array<T> {
    path: Cow<'static, str>,
    /// Items in a row; none for a dataset of one dimension.
    width: Option<usize>,
    rows_in: fn(&SegmentEntry) -> u64,
    item: PhantomData<T>,
}

const POINTS: Array<f64> = Array::per_point("VTKHDF/Points", Some(3));
const ID: Array<i64> = Array::per_point("VTKHDF/PointData/id", None);
const KIND: Array<u32> = Array::per_point("VTKHDF/PointData/kind", None);
const PASSES: Array<u32> = Array::per_point("VTKHDF/PointData/passes", None);
const RADIUS: Array<f64> = Array::per_point("VTKHDF/PointData/radius", None);
const VELOCITY: Array<f64> = Array::per_point("VTKHDF/PointData/velocity", Some(3));
const SPIN: Array<f64> = Array::per_point("VTKHDF/PointData/spin", Some(3));
const ORIENTATION: Array<f64> = Array::per_point("VTKHDF/PointData/orientation", Some(4));
const RESIDENCE: Array<f64> = Array::per_point("VTKHDF/PointData/residence", None);
const EXPOSURE: Array<f64> = Array::per_point("VTKHDF/PointData/exposure", None);
const WEAR: Array<f64> = Array::per_point("VTKHDF/PointData/wear", None);
const DAYS: Array<f32> = Array::per_point("VTKHDF/PointData/days", None);
const BURNUP: Array<f32> = Array::per_point("VTKHDF/PointData/burnup", None);

/// For each frame of n bodies, the numbers 0 to n - 1.
pub(super) const CONNECTIVITY: Array<i32> = Array::per_point("VTKHDF/Connectivity", None);
/// For each frame of n bodies, the numbers 0 to n.
pub(super) const OFFSETS: Array<i32> =
    Array::new("VTKHDF/Offsets", None, |segment| segment.points + segment.frames);
const SERIES: Array<SeriesRow> = Array::new("series", None, |segment| segment.samples);
const WORK: Array<WorkRow> = Array::new("work", None, |segment| segment.samples);
pub(super) const EVENTS: Array<EventRow> = Array::new("events", None, |segment| segment.events);

/// A column of the scene's own.
pub(super) fn field(name: &str) -> Array<f64> {
    Array { path: format!("VTKHDF/PointData/{name}").into(), ..Array::per_point("", None) }
}

/// The parts of each frame.
pub(super) fn poses(names: &Names) -> Array<PoseRow> {
    Array::new("poses", Some(names.parts.len()), |segment| segment.frames)
}

/// The points of all plates in each frame, if there are plates.
pub(super) fn plates(names: &Names) -> Option<Array<PlateRow>> {
    let points = names.plates.iter().map(|grid| grid.count()).sum();
    (points > 0).then(|| Array::new("plates", Some(points), |segment| segment.frames))
}

/// The triangles of all of [`Names::meshes`] in each frame, if there are any.
pub(super) fn triangles(names: &Names) -> Option<Array<TriangleRow>> {
    let count = names.meshes.iter().map(|mesh| mesh.triangles).sum();
    (count > 0).then(|| Array::new("triangles", Some(count), |segment| segment.frames))
}

/// What goes with [`SERIES`], row for row.
fn readings(names: &Names) -> (Array<LoadRow>, Array<PartRow>, Array<JointRow>) {
    (
        Array::new("wall_loads", Some(names.walls.len()), |segment| segment.samples),
        Array::new("parts", Some(names.parts.len()), |segment| segment.samples),
        Array::new("joints", Some(names.joints.len()), |segment| segment.samples),
    )
}

pub(super) fn append_series(file: &File, names: &Names, series: &Series) -> hdf5::Result<()> {
    let ((walls, parts, joints), rows) = (readings(names), series.rows.len());
    SERIES.append(file, rows, &series.rows)?;
    WORK.append(file, rows, &series.work)?;
    walls.append(file, rows, &series.walls)?;
    parts.append(file, rows, &series.parts)?;
    joints.append(file, rows, &series.joints)
}

pub(super) fn read_series(file: &File, names: &Names, rows: Range<usize>) -> hdf5::Result<Series> {
    let (walls, parts, joints) = readings(names);
    Ok(Series {
        rows: SERIES.read(file, rows.clone())?,
        work: match file.link_exists(&WORK.path) {
            true => WORK.read(file, rows.clone())?,
            false => vec![WorkRow::UNKNOWN; rows.len()],
        },
        walls: walls.read(file, rows.clone())?,
        parts: parts.read(file, rows.clone())?,
        joints: joints.read(file, rows)?,
    })
}

pub(super) fn join_series(index: &File, names: &Names, all: &[SegmentEntry]) -> hdf5::Result<()> {
    let (walls, parts, joints) = readings(names);
    SERIES.join(index, all)?;
    WORK.join(index, all)?;
    walls.join(index, all)?;
    parts.join(index, all)?;
    joints.join(index, all)
}

/// Rows of more bytes than the first go into chunks of about the second. The checksum copies each
/// chunk, and only a small buffer is used again without new pages.
const WIDE_ROW: usize = 1 << 10;
const WIDE_CHUNK: usize = 1 << 18;

impl<T: H5Type + Pod> Array<T> {
    const fn new(
        path: &'static str,
        width: Option<usize>,
        rows_in: fn(&SegmentEntry) -> u64,
    ) -> Self {
        Self { path: Cow::Borrowed(path), width, rows_in, item: PhantomData }
    }

    const fn per_point(path: &'static str, width: Option<usize>) -> Self {
        Self::new(path, width, |segment| segment.points)
    }

    fn shape(&self, rows: usize) -> Vec<usize> {
        [rows].into_iter().chain(self.width).collect()
    }

    fn select(&self, rows: Range<usize>) -> Selection {
        match self.width {
            None => rows.into(),
            Some(width) => (rows, 0..width).into(),
        }
    }

    /// Adds rows to a segment. The first call, which may bring none, creates the dataset.
    pub fn append(&self, file: &File, rows: usize, items: &[T]) -> hdf5::Result<()> {
        let dataset = if file.link_exists(&self.path) {
            file.dataset(&self.path)?
        } else if self.width == Some(0) {
            file.new_dataset::<T>().shape(self.shape(rows)).create(&*self.path)?
        } else {
            let mut extents = vec![Extent::resizable(0)];
            extents.extend(self.width.map(Extent::fixed));
            let row = size_of::<T>() * self.width.unwrap_or(1);
            let most = if row > WIDE_ROW { WIDE_CHUNK.div_ceil(row) } else { BLOCK };
            // Chunks of equal length, so that the last wastes next to nothing.
            let chunk = rows.div_ceil(rows.div_ceil(most).max(1)).max(1);
            let builder = file.new_dataset::<T>().chunk(self.shape(chunk)).fletcher32();
            builder.shape(extents).create(&*self.path)?
        };
        if items.is_empty() {
            return Ok(());
        }
        let start = dataset.shape()[0];
        dataset.resize(self.shape(start + rows))?;
        let view = ArrayViewD::from_shape(self.shape(rows), items)?;
        dataset.write_slice(view, self.select(start..start + rows))
    }

    /// The items of some rows of a segment.
    pub fn read(&self, file: &File, rows: Range<usize>) -> hdf5::Result<Vec<T>> {
        if rows.is_empty() || self.width == Some(0) {
            return Ok(Vec::new());
        }
        let items = file.dataset(&self.path)?.read_slice::<T, _, IxDyn>(self.select(rows))?;
        Ok(items.into_raw_vec_and_offset().0)
    }

    /// Creates the index's dataset, which shows the rows of all segments one after another.
    pub fn join(&self, index: &File, segments: &[SegmentEntry]) -> hdf5::Result<()> {
        self.join_files(index, &sources(segments, self.rows_in))
    }

    /// The same for any files, each with its number of rows. HDF5 looks for a relative path beside the
    /// file that names it, so the folder can be moved.
    pub fn join_files(&self, index: &File, sources: &[(String, u64)]) -> hdf5::Result<()> {
        let whole = self.shape(sources.iter().map(|(_, rows)| rows).sum::<u64>() as usize);
        // All bits set is NaN in a float, and -1 or the greatest value in an integer.
        let missing: T = bytemuck::pod_read_unaligned(&vec![0xff; size_of::<T>()]);
        let mut builder = index.new_dataset::<T>().fill_value(missing);
        let mut start = 0;
        for (source, rows) in sources {
            let rows = *rows as usize;
            if rows > 0 && self.width != Some(0) {
                let (from, to) = (self.select(0..rows), self.select(start..start + rows));
                builder =
                    builder.virtual_map(source, &*self.path, self.shape(rows), from, &whole, to);
            }
            start += rows;
        }
        builder.shape(whole).create(&*self.path).map(drop)
    }
}

/// What the index joins of segments.
pub(super) fn sources(
    segments: &[SegmentEntry],
    rows_in: fn(&SegmentEntry) -> u64,
) -> Vec<(String, u64)> {
    segments
        .iter()
        .map(|segment| (format!("frames/{}", segment.file_name()), rows_in(segment)))
        .collect()
}

/// `fields` has those of each of `points` in turn.
pub(super) fn append_block(
    file: &File,
    names: &Names,
    points: &[Point],
    fields: &[f64],
) -> hdf5::Result<()> {
    for (index, name) in names.fields.iter().enumerate() {
        let values: Vec<f64> =
            fields.iter().skip(index).step_by(names.fields.len()).copied().collect();
        field(name).append(file, points.len(), &values)?;
    }
    append_points(file, points)
}

fn append_points(file: &File, points: &[Point]) -> hdf5::Result<()> {
    fn column<T: H5Type + Pod, F: Pod>(
        array: Array<T>,
        file: &File,
        points: &[Point],
        field: impl Fn(&Point) -> F,
    ) -> hdf5::Result<()> {
        let fields: Vec<F> = points.iter().map(field).collect();
        array.append(file, points.len(), bytemuck::cast_slice(&fields))
    }
    column(POINTS, file, points, |point| point.position)?;
    column(ID, file, points, |point| point.id)?;
    column(KIND, file, points, |point| point.kind)?;
    column(PASSES, file, points, |point| point.passes)?;
    column(RADIUS, file, points, |point| point.radius)?;
    column(VELOCITY, file, points, |point| point.velocity)?;
    column(SPIN, file, points, |point| point.spin)?;
    column(RESIDENCE, file, points, |point| point.residence)?;
    column(EXPOSURE, file, points, |point| point.exposure)?;
    column(WEAR, file, points, |point| point.wear)?;
    column(DAYS, file, points, |point| point.days)?;
    column(BURNUP, file, points, |point| point.burnup)?;
    column(ORIENTATION, file, points, |point| point.orientation)
}

pub(super) fn read_points(file: &File, rows: Range<usize>) -> hdf5::Result<Vec<Point>> {
    fn column<T: H5Type + Pod, F: Pod>(
        items: Vec<T>,
        points: &mut [Point],
        field: impl Fn(&mut Point) -> &mut F,
    ) {
        for (point, &value) in points.iter_mut().zip(bytemuck::cast_slice(&items)) {
            *field(point) = value;
        }
    }
    let mut points = vec![Point::zeroed(); rows.len()];
    column(POINTS.read(file, rows.clone())?, &mut points, |point| &mut point.position);
    column(ID.read(file, rows.clone())?, &mut points, |point| &mut point.id);
    column(KIND.read(file, rows.clone())?, &mut points, |point| &mut point.kind);
    column(PASSES.read(file, rows.clone())?, &mut points, |point| &mut point.passes);
    column(RADIUS.read(file, rows.clone())?, &mut points, |point| &mut point.radius);
    column(VELOCITY.read(file, rows.clone())?, &mut points, |point| &mut point.velocity);
    column(SPIN.read(file, rows.clone())?, &mut points, |point| &mut point.spin);
    column(RESIDENCE.read(file, rows.clone())?, &mut points, |point| &mut point.residence);
    column(EXPOSURE.read(file, rows.clone())?, &mut points, |point| &mut point.exposure);
    column(WEAR.read(file, rows.clone())?, &mut points, |point| &mut point.wear);
    column(DAYS.read(file, rows.clone())?, &mut points, |point| &mut point.days);
    column(BURNUP.read(file, rows.clone())?, &mut points, |point| &mut point.burnup);
    column(ORIENTATION.read(file, rows)?, &mut points, |point| &mut point.orientation);
    Ok(points)
}

pub(super) fn join_points(index: &File, sources: &[(String, u64)]) -> hdf5::Result<()> {
    for array in [POINTS, RADIUS, VELOCITY, SPIN, ORIENTATION, RESIDENCE, EXPOSURE, WEAR] {
        array.join_files(index, sources)?;
    }
    DAYS.join_files(index, sources)?;
    BURNUP.join_files(index, sources)?;
    ID.join_files(index, sources)?;
    KIND.join_files(index, sources)?;
    PASSES.join_files(index, sources)
}
