//! The segment that is being filled.

use super::arrays::{
    CONNECTIVITY, EVENTS, OFFSETS, append_block, append_series, plates, poses, triangles,
};
use super::catalog::{FrameEntry, SegmentEntry};
use super::rows::{EventRow, PlateRow, Point, TriangleRow};
use super::series::Series;
use super::share::{Share, SharedFrame};
use super::{BLOCK, FORMAT, Names, PoseRow};
use crate::Folder;
use crate::durable::{Draft, cannot};
use hdf5::File;
use scree_core::Result;
use std::path::Path;

/// Gathers rows, so that many small frames cost no more calls to HDF5 than one large one.
#[derive(Default)]
pub(super) struct Segment {
    pub frames: Vec<FrameEntry>,
    /// A row of parts for each of `frames`.
    pub poses: Vec<PoseRow>,
    /// Likewise, of the plates' points.
    pub plates: Vec<PlateRow>,
    /// And of the triangles that keep their loads.
    pub triangles: Vec<TriangleRow>,
    pub series: Series,
    /// The last that it tells of; none while it is empty.
    pub step: Option<u64>,
    pub events: Vec<EventRow>,
    /// Those of its one frame, if ranks have written that.
    pub shares: Vec<Share>,
    /// Those that do not fill a block yet.
    points: Vec<Point>,
    /// For each of them in turn, its fields.
    fields: Vec<f64>,
    /// The file is closed before its draft is removed.
    open: Option<(File, Draft)>,
}

impl Segment {
    /// Adds to the last of `frames`.
    pub fn add_point(&mut self, point: &Point, fields: &[f64]) {
        self.points.push(*point);
        self.fields.extend_from_slice(fields);
    }

    /// Writes the points if they fill a block.
    pub fn write_if_full(&mut self, folder: &Folder, number: u64, names: &Names) -> Result<()> {
        if self.points.len() == BLOCK {
            let open = self.take_file(folder, number)?;
            append_block(&open.0, names, &self.points, &self.fields)
                .map_err(cannot("write", open.1.path()))?;
            self.open = Some(open);
            self.points.clear();
            self.fields.clear();
        }
        Ok(())
    }

    fn take_file(&mut self, folder: &Folder, number: u64) -> Result<(File, Draft)> {
        if let Some(open) = self.open.take() {
            return Ok(open);
        }
        std::fs::create_dir_all(folder.frames()).map_err(cannot("create", &folder.frames()))?;
        let draft = Draft::of(SegmentEntry { number, ..SegmentEntry::default() }.path(folder));
        let file = create(draft.path()).map_err(cannot("write", draft.path()))?;
        Ok((file, draft))
    }

    /// Writes what is left. The entry lacks its length until the draft is committed.
    /// An empty segment leaves no file.
    pub fn close(
        &mut self,
        folder: &Folder,
        number: u64,
        names: &Names,
    ) -> Result<Option<(SegmentEntry, Draft)>> {
        let Some(step) = self.step else { return Ok(None) };
        let entry = SegmentEntry {
            number,
            step,
            frames: self.frames.len() as u64,
            points: self.frames.iter().map(|frame| frame.bodies).sum(),
            samples: self.series.rows.len() as u64,
            events: self.events.len() as u64,
            bytes: 0,
        };
        let (file, draft) = self.take_file(folder, number)?;
        let draft = draft.retarget(entry.path(folder));
        self.write_rest(file, &entry, names).map_err(cannot("write", draft.target()))?;
        Ok(Some((entry, draft)))
    }

    fn write_rest(&self, file: File, entry: &SegmentEntry, names: &Names) -> hdf5::Result<()> {
        if self.shares.is_empty() {
            append_block(&file, names, &self.points, &self.fields)?;
        } else {
            SharedFrame::of(entry).join(&file, names, &self.shares)?;
        }
        let counts = self.frames.iter().map(|frame| i32::try_from(frame.bodies));
        let counts: Vec<i32> =
            counts.collect::<std::result::Result<_, _>>().map_err(|_| "a frame is too large")?;
        for (array, extra) in [(CONNECTIVITY, 0), (OFFSETS, 1)] {
            let mut numbers = counts.iter().flat_map(|&count| 0..count.saturating_add(extra));
            loop {
                let block: Vec<i32> = numbers.by_ref().take(BLOCK).collect();
                array.append(&file, block.len(), &block)?;
                if block.len() < BLOCK {
                    break;
                }
            }
        }
        append_series(&file, names, &self.series)?;
        poses(names).append(&file, self.frames.len(), &self.poses)?;
        if let Some(array) = plates(names) {
            array.append(&file, self.frames.len(), &self.plates)?;
        }
        if let Some(array) = triangles(names) {
            array.append(&file, self.frames.len(), &self.triangles)?;
        }
        EVENTS.append(&file, self.events.len(), &self.events)?;
        file.new_dataset_builder().with_data(&self.frames).create("frames")?;
        file.flush()?;
        file.close()
    }
}

/// Starts a segment or an index.
pub(super) fn create(path: &Path) -> hdf5::Result<File> {
    let file = crate::h5::create(path)?;
    file.new_attr::<u32>().create("format")?.write_scalar(&FORMAT)?;
    file.create_group("VTKHDF")?.create_group("PointData")?;
    Ok(file)
}
