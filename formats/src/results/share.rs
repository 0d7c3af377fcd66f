//! The files that several ranks write for one large frame.
//!
//! Each *share* holds the bodies of a range of ids. The frame's segment joins them by virtual
//! datasets, so that readers find its bodies where they are in any other segment.

use super::arrays::{append_block, field, join_points};
use super::catalog::SegmentEntry;
use super::rows::Point;
use super::segment::create;
use super::{BLOCK, Names};
use crate::Folder;
use crate::durable::{Draft, cannot};
use bytemuck::{Pod, Zeroable};
use hdf5::{File, H5Type};
use scree_core::Result;

/// The segment's list of its shares.
const LIST: &str = "shares";

/// A frame whose shares are being written.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SharedFrame {
    /// That of its segment.
    pub(super) number: u64,
    pub(super) step: u64,
}

#[derive(Clone, Copy, Debug, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct Share {
    /// It rises with the ids.
    pub index: u64,
    pub points: u64,
    /// The file's length.
    pub bytes: u64,
}

impl SharedFrame {
    pub(super) fn of(segment: &SegmentEntry) -> Self {
        Self { number: segment.number, step: segment.step }
    }

    fn file_name(&self, index: u64) -> String {
        format!("{:06}-{}-{index}.h5", self.number, self.step)
    }

    /// Puts a share on the disk. `fields` has those of each of `points` in turn.
    pub fn write(
        &self,
        folder: &Folder,
        names: &Names,
        index: u64,
        points: &[Point],
        fields: &[f64],
    ) -> Result<Share> {
        let (draft, width) =
            (Draft::of(folder.frames().join(self.file_name(index))), names.fields.len());
        let write = || {
            let file = create(draft.path())?;
            for (first, block) in (0..).step_by(BLOCK).zip(points.chunks(BLOCK)) {
                append_block(&file, names, block, &fields[first * width..][..block.len() * width])?;
            }
            file.flush()?;
            file.close()
        };
        write().map_err(cannot("write", draft.target()))?;
        Ok(Share { index, points: points.len() as u64, bytes: draft.commit()? })
    }

    /// Makes a segment show the bodies of its shares.
    pub(super) fn join(&self, segment: &File, names: &Names, shares: &[Share]) -> hdf5::Result<()> {
        let source = |share: &Share| (self.file_name(share.index), share.points);
        let sources: Vec<_> = shares.iter().map(source).collect();
        names.fields.iter().try_for_each(|name| field(name).join_files(segment, &sources))?;
        join_points(segment, &sources)?;
        segment.new_dataset_builder().with_data(shares).create(LIST).map(drop)
    }

    /// Whether all that a segment lists are there, at the lengths that they were written with.
    pub(super) fn are_present(&self, segment: &File, folder: &Folder) -> hdf5::Result<bool> {
        let is_whole = |share: &Share| {
            let path = folder.frames().join(self.file_name(share.index));
            path.metadata().is_ok_and(|file| file.len() == share.bytes)
        };
        Ok(!segment.link_exists(LIST) || segment.dataset(LIST)?.read_raw()?.iter().all(is_whole))
    }
}
