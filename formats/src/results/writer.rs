//! Adds to a result folder.

use super::catalog::{segment_files, segment_of};
use super::rows::{EventRow, Point, TriangleRow};
use super::segment::Segment;
use super::series::Series;
use super::{Catalog, FrameEntry, Names, PoseRow, Share, SharedFrame, index};
use crate::Folder;
use crate::durable::{self, DRAFT_SUFFIX, cannot};
use scree_core::Result;
use scree_core::mechanism::PartState;
use scree_core::record::{Event, Sample};
use std::collections::HashSet;
use std::path::PathBuf;

/// The one writer of a folder's frames, series and events.
pub struct Writer {
    folder: Folder,
    names: Names,
    scene: String,
    /// Since it was last written.
    scene_changed: bool,
    sealed: Catalog,
    /// Segments that came after the catalog, and that the index may still show.
    superseded: Vec<PathBuf>,
    unpublished: bool,
    segment: Segment,
    /// The steps since the last record, as one.
    unrecorded: Series,
}

impl Writer {
    /// Goes on from `catalog`. What was written after it stays readable until the next
    /// [`Self::publish`], so a resume that fails at once takes nothing away.
    pub fn open(folder: Folder, catalog: Catalog, names: Names, scene: &str) -> Result<Self> {
        let is_draft = |path: &PathBuf| path.to_string_lossy().ends_with(DRAFT_SUFFIX);
        let kept: HashSet<_> =
            catalog.segments.iter().map(|entry| Some([entry.number, entry.step])).collect();
        let others = segment_files(&folder)?
            .into_iter()
            .filter(|path| is_draft(path) || !kept.contains(&segment_of(path)));
        let (drafts, superseded): (Vec<_>, _) = others.partition(is_draft);
        drafts.iter().try_for_each(|path| durable::remove(path))?;
        folder.write_scene(scene)?;
        let (scene, segment) = (scene.into(), Segment::default());
        let (unrecorded, sealed) = (Series::from_words(&catalog.unrecorded), catalog);
        Ok(Self {
            folder,
            names,
            scene,
            scene_changed: false,
            sealed,
            superseded,
            unpublished: false,
            segment,
            unrecorded,
        })
    }

    /// Has readers see a changed scene from the next [`Self::publish`] on.
    pub fn change_scene(&mut self, names: Names, scene: &str) {
        (self.names, self.scene, self.scene_changed) = (names, scene.into(), true);
    }

    /// Notes a step that was taken in `stage`, for the next record.
    pub fn add_step(&mut self, sample: &Sample, stage: usize, events: &[Event]) {
        let earlier = std::mem::replace(&mut self.unrecorded, Series::of(sample, stage));
        self.unrecorded.absorb(&earlier);
        if !events.is_empty() {
            self.segment.events.extend(events.iter().map(EventRow::from));
            self.segment.step = Some(sample.totals.steps);
        }
    }

    /// Adds one record to the series for the steps since the last, if there were any.
    pub fn add_record(&mut self) {
        self.segment.step = self.unrecorded.rows.last().map(|row| row.step).or(self.segment.step);
        self.segment.series.append(std::mem::take(&mut self.unrecorded));
    }

    /// Starts a frame without grains. Every frame but the first has a record.
    pub fn add_frame(&mut self, time: f64, step: u64, parts: &[PartState]) {
        self.add_record();
        self.segment.frames.push(FrameEntry { time, step, bodies: 0 });
        self.segment.poses.extend(parts.iter().map(PoseRow::from));
        self.segment.step = Some(step);
    }

    /// Gives the newest frame its plates.
    pub fn add_plates(&mut self, points: &[scree_core::plates::SurfacePoint]) {
        self.segment.plates.extend_from_slice(bytemuck::cast_slice(points));
    }

    /// And its triangles.
    pub fn add_triangles(&mut self, rows: &[TriangleRow]) {
        self.segment.triangles.extend_from_slice(rows);
    }

    /// Adds to the newest frame. Ids must rise from call to call.
    pub fn add_point(&mut self, point: &Point, fields: &[f64]) -> Result<()> {
        if let Some(frame) = self.segment.frames.last_mut() {
            frame.bodies += 1;
        }
        self.segment.add_point(point, fields);
        self.segment.write_if_full(&self.folder, self.sealed.segments.len() as u64, &self.names)
    }

    /// Starts a frame whose bodies the ranks write themselves. It has a segment of its own.
    pub fn begin_shared_frame(
        &mut self,
        time: f64,
        step: u64,
        parts: &[PartState],
    ) -> Result<SharedFrame> {
        self.seal()?;
        let (number, frames) = (self.sealed.segments.len() as u64, self.folder.frames());
        // The index must let go of a file before that file's name is used again.
        if self.superseded.iter().any(|path| segment_of(path) == Some([number, step])) {
            self.publish()?;
        }
        std::fs::create_dir_all(&frames).map_err(cannot("create", &frames))?;
        self.add_frame(time, step, parts);
        Ok(SharedFrame { number, step })
    }

    /// Seals it, once these have been written.
    pub fn end_shared_frame(&mut self, mut shares: Vec<Share>) -> Result<()> {
        shares.sort_unstable_by_key(|share| share.index);
        self.segment.frames[0].bodies = shares.iter().map(|share| share.points).sum();
        self.segment.shares = shares;
        self.seal()
    }

    /// The memory that sealing would free.
    pub fn bytes_held(&self) -> usize {
        let Segment { series, poses, plates, triangles, events, .. } = &self.segment;
        let series: usize = series.words().into_iter().map(size_of_val).sum();
        series
            + size_of_val(&poses[..])
            + size_of_val(&plates[..])
            + size_of_val(&triangles[..])
            + size_of_val(&events[..])
    }

    /// Forgets what was added since the last seal.
    pub fn discard(&mut self) {
        self.segment = Segment::default();
    }

    /// Puts all that was added on the disk. On failure it is lost.
    pub fn seal(&mut self) -> Result<()> {
        let number = self.sealed.segments.len() as u64;
        self.sealed.unrecorded = self.unrecorded.words().map(Vec::from).into();
        let mut segment = std::mem::take(&mut self.segment);
        let Some((mut entry, draft)) = segment.close(&self.folder, number, &self.names)? else {
            return Ok(());
        };
        // The index must let go of a file before that file's name is used again.
        if self.superseded.iter().any(|path| path == draft.target()) {
            self.publish()?;
        }
        entry.bytes = draft.commit()?;
        self.sealed.segments.push(entry);
        self.sealed.frames.extend(segment.frames);
        self.unpublished = true;
        Ok(())
    }

    /// Whether anything was sealed that readers do not see yet.
    pub fn has_news(&self) -> bool {
        self.unpublished
    }

    /// What has been sealed.
    pub fn catalog(&self) -> &Catalog {
        &self.sealed
    }

    /// Shows readers what has been sealed.
    pub fn publish(&mut self) -> Result<()> {
        if std::mem::take(&mut self.scene_changed) {
            self.folder.write_scene(&self.scene)?;
        }
        index::write(&self.folder, &self.sealed, &self.names, &self.scene)?;
        self.unpublished = false;
        self.superseded.drain(..).try_for_each(|path| durable::remove(&path))
    }
}
