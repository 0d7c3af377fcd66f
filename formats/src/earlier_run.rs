//! What an earlier run has left in a result folder.

use crate::durable::{self, draft_path};
use crate::results::{has_later_segments, segment_files};
use crate::summary::Summary;
use crate::{Folder, Lock, checkpoint};
use scree_core::Result;

impl Folder {
    pub fn holds_results(&self) -> Result<bool> {
        Ok(self.index().exists()
            || self.summary().exists()
            || !segment_files(self)?.is_empty()
            || !checkpoint::list(self)?.is_empty())
    }

    /// Whether the folder has no checkpoint, though its run may have reached one.
    pub fn has_lost_checkpoints(&self) -> Result<bool> {
        if !checkpoint::list(self)?.is_empty() {
            return Ok(false);
        }
        if self.summary().exists() {
            return Ok(!Summary::read(self).is_ok_and(|summary| summary.checkpoint_step.is_none()));
        }
        // Only the first frame is written before the summary.
        has_later_segments(self)
    }

    /// Removes an earlier run's files, and no others.
    pub fn clear(&self, _: &Lock) -> Result<()> {
        // In this order, being killed never leaves a file that refers to a missing one.
        checkpoint::retain(self, |_| false)?;
        let (index, summary) = (self.index(), self.summary());
        let files = [draft_path(&index), draft_path(&summary), index];
        let mut files = files.into_iter().chain(segment_files(self)?).chain([summary]);
        files.try_for_each(|path| durable::remove(&path))
    }
}
