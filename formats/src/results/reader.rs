//! Reads a result folder, a block of rows at a time.

use super::arrays::{Array, EVENTS, field, plates, poses, read_points, read_series, triangles};
use super::catalog::{Lost, SegmentEntry};
use super::rows::{EventRow, PlateRow, Point, SeriesRow, TriangleRow};
use super::{BLOCK, Catalog, FORMAT, Names, PoseRow, Readings};
use crate::Folder;
use crate::durable::cannot;
use hdf5::File;
use hdf5::types::VarLenUnicode;
use scree_core::{Error, Result};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// A result folder as it was when opened.
///
/// Rows come from the segments themselves: through the index's virtual datasets, a missing
/// segment would read as fill values without any error.
#[derive(Clone, Debug)]
pub struct Results {
    folder: Folder,
    catalog: Catalog,
    names: Names,
    scene: String,
    /// For each frame, how many bodies all those before it hold.
    starts: Vec<u64>,
    /// The one that was read last. Many small frames share a block, and reading it is dear.
    block: Arc<Mutex<Option<Block>>>,
}

/// Some rows of a segment's bodies.
#[derive(Debug)]
struct Block {
    segment: u64,
    rows: Range<u64>,
    points: Arc<Vec<Point>>,
}

impl Results {
    pub fn open(folder: &Folder) -> Result<Self> {
        let path = folder.index();
        if !path.is_file() {
            return Err(Error::BadInput(format!(
                "{} holds no results.vtkhdf; name the folder that `scree run` had as --out",
                folder.path().display()
            )));
        }
        let damaged = |error: hdf5::Error| {
            let cause = cannot("read", &path)(error);
            Error::Failed(format!("{cause}; `scree run --resume` writes it anew"))
        };
        let index = crate::h5::open(&path).map_err(damaged)?;
        let format = index.attr("format").and_then(|format| format.read_scalar::<u32>());
        let format = format.map_err(damaged)?;
        if format != FORMAT {
            return Err(Error::BadInput(format!(
                "{} is in result format {format}, and this Scree reads {FORMAT}; use a newer one",
                path.display()
            )));
        }
        let (catalog, names) = read_index(&index).map_err(damaged)?;
        let scene = index.dataset("scene").and_then(|scene| scene.read_scalar::<VarLenUnicode>());
        let scene = String::from_utf8_lossy(scene.map_err(damaged)?.as_bytes()).into();
        let counts = catalog.frames.iter().map(|frame| frame.bodies);
        let starts =
            counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        Ok(Self { folder: folder.clone(), catalog, names, scene, starts, block: Arc::default() })
    }

    /// Leaves the records and events of lost segments out from now on. Frames keep their numbers,
    /// and one that is lost is still an error to ask for.
    pub fn pass_over_lost(&mut self) -> Vec<Lost> {
        let (mut lost, mut frames) = (Vec::new(), 0..0);
        for segment in &mut self.catalog.segments {
            frames = frames.end..frames.end + segment.frames as usize;
            if !segment.is_present(&self.folder) {
                (segment.samples, segment.events) = (0, 0);
                let path = segment.path(&self.folder);
                lost.push(Lost { path, step: segment.step, frames: frames.clone() });
            }
        }
        lost
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The resolved scene, as TOML.
    pub fn scene(&self) -> &str {
        &self.scene
    }

    /// The bodies of a frame, in id order.
    pub fn frame(&self, frame: usize) -> Result<Vec<Point>> {
        let mut points = Vec::new();
        self.visit_frame(frame, |point| {
            points.push(*point);
            Ok(())
        })?;
        Ok(points)
    }

    /// Calls `each` for the bodies of a frame, in id order.
    pub fn visit_frame(
        &self,
        frame: usize,
        mut each: impl FnMut(&Point) -> Result<()>,
    ) -> Result<()> {
        let (segment, mut rows) = self.rows_of(frame)?;
        while !rows.is_empty() {
            let first = rows.start - rows.start % BLOCK as u64;
            let end = segment.points.max(rows.end).min(first + BLOCK as u64);
            let wanted = (rows.start - first) as usize..(rows.end.min(end) - first) as usize;
            self.points(segment, first..end)?[wanted].iter().try_for_each(&mut each)?;
            rows.start = end;
        }
        Ok(())
    }

    /// One of [`Names::fields`] for the bodies of a frame, in id order.
    pub fn field(&self, frame: usize, name: &str) -> Result<Vec<f64>> {
        let ((segment, rows), mut values) = (self.rows_of(frame)?, Vec::new());
        self.visit(
            segment,
            rows,
            |file, rows| field(name).read(file, rows),
            |block| {
                values.extend(block);
                Ok(())
            },
        )?;
        Ok(values)
    }

    fn rows_of(&self, frame: usize) -> Result<(&SegmentEntry, Range<u64>)> {
        let (segment, first) = self.holder(frame)?;
        let start = self.starts[frame] - self.starts[first];
        Ok((segment, start..start + self.catalog.frames[frame].bodies))
    }

    /// `rows` are at most a block.
    fn points(&self, segment: &SegmentEntry, rows: Range<u64>) -> Result<Arc<Vec<Point>>> {
        let mut last = self.block.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) =
            last.as_ref().filter(|it| it.segment == segment.number && it.rows == rows)
        {
            return Ok(same.points.clone());
        }
        let mut points = Arc::default();
        self.visit(segment, rows.clone(), read_points, |block| {
            points = Arc::new(block);
            Ok(())
        })?;
        Ok(last.insert(Block { segment: segment.number, rows, points }).points.clone())
    }

    /// The parts in a frame.
    pub fn poses(&self, frame: usize) -> Result<Vec<PoseRow>> {
        self.row_of(frame, &poses(&self.names))
    }

    /// The points of each of [`Names::plates`] in turn.
    pub fn plates(&self, frame: usize) -> Result<Vec<PlateRow>> {
        plates(&self.names).map_or(Ok(Vec::new()), |array| self.row_of(frame, &array))
    }

    /// The triangles of each of [`Names::meshes`] in turn.
    pub fn triangles(&self, frame: usize) -> Result<Vec<TriangleRow>> {
        triangles(&self.names).map_or(Ok(Vec::new()), |array| self.row_of(frame, &array))
    }

    /// A frame's row of an array that has one for each.
    fn row_of<T: hdf5::H5Type + bytemuck::Pod>(
        &self,
        frame: usize,
        array: &Array<T>,
    ) -> Result<Vec<T>> {
        let ((segment, first), mut found) = (self.holder(frame)?, Vec::new());
        let (row, read) = ((frame - first) as u64, |file: &File, rows| array.read(file, rows));
        self.visit(segment, row..row + 1, read, |block| {
            found = block;
            Ok(())
        })?;
        Ok(found)
    }

    /// The segment that holds a frame, and the number of its first.
    fn holder(&self, frame: usize) -> Result<(&SegmentEntry, usize)> {
        let mut first = 0;
        for segment in &self.catalog.segments {
            if frame < first + segment.frames as usize {
                return Ok((segment, first));
            }
            first += segment.frames as usize;
        }
        Err(Error::BadInput(format!(
            "{} has no frame {frame}; its frames are 0 to {}",
            self.folder.path().display(),
            first.saturating_sub(1)
        )))
    }

    /// Calls `each` for every record of the series.
    pub fn visit_series(
        &self,
        mut each: impl FnMut(&SeriesRow, Readings) -> Result<()>,
    ) -> Result<()> {
        let read = |file: &File, rows| read_series(file, &self.names, rows);
        self.catalog.segments.iter().try_for_each(|segment| {
            self.visit(segment, 0..segment.samples, read, |series| {
                series.iter().try_for_each(|(row, readings)| each(row, readings))
            })
        })
    }

    pub fn visit_events(&self, mut each: impl FnMut(&EventRow) -> Result<()>) -> Result<()> {
        let read = |file: &File, rows| EVENTS.read(file, rows);
        self.catalog.segments.iter().try_for_each(|segment| {
            self.visit(segment, 0..segment.events, read, |block| {
                block.iter().try_for_each(&mut each)
            })
        })
    }

    fn visit<B>(
        &self,
        segment: &SegmentEntry,
        rows: Range<u64>,
        read: impl Fn(&File, Range<usize>) -> hdf5::Result<B>,
        mut each: impl FnMut(B) -> Result<()>,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let path = segment.path(&self.folder);
        if !segment.is_present(&self.folder) {
            return Err(Error::Failed(format!(
                "{} is missing or damaged; copy a result folder whole, with frames/ in it",
                path.display()
            )));
        }
        let file = crate::h5::open(&path).map_err(cannot("read", &path))?;
        let end = rows.end as usize;
        (rows.start as usize..end).step_by(BLOCK).try_for_each(|start| {
            each(read(&file, start..end.min(start + BLOCK)).map_err(cannot("read", &path))?)
        })
    }
}

fn read_index(index: &File) -> hdf5::Result<(Catalog, Names)> {
    let list = |name| match index.dataset(name)? {
        list if list.size() as u64 <= index.size() => Ok(list),
        _ => Err(hdf5::Error::from(format!("its list of {name} is longer than the file"))),
    };
    let catalog = Catalog {
        segments: list("segments")?.read_raw()?,
        frames: list("frames")?.read_raw()?,
        ..Catalog::default()
    };
    let total = |counts: &mut dyn Iterator<Item = u64>| counts.map(u128::from).sum::<u128>();
    let frames = total(&mut catalog.segments.iter().map(|segment| segment.frames));
    let points = total(&mut catalog.frames.iter().map(|frame| frame.bodies));
    if frames != catalog.frames.len() as u128 || points > i64::MAX as u128 {
        return Err("its lists of frames and segments disagree".into());
    }
    let names = index.dataset("names")?.read_scalar::<VarLenUnicode>()?;
    let names = serde_json::from_slice(names.as_bytes()).map_err(|error| error.to_string())?;
    Ok((catalog, names))
}
