//! Writes and finds checkpoints, all ranks together.

use super::statistics::Statistics;
use crate::State;
use scree_core::{Backend, Comm, Error, Result};
use scree_formats::Folder;
use scree_formats::checkpoint::{self, Checkpoint, Head, Part};
use scree_formats::results::Catalog;
use scree_formats::scene::Override;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// In bodies.
const LONGEST_SLICE: u64 = 1 << 16;

/// What a checkpoint holds besides the bodies.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Content {
    pub state: State,
    #[serde(rename = "tally")]
    pub statistics: Statistics,
    pub catalog: Catalog,
    /// Of the scene.
    pub fingerprint: String,
    /// Likewise. An earlier version did not keep them.
    #[serde(default)]
    pub overrides: Option<Vec<Override>>,
}

pub(super) struct Found {
    pub checkpoint: Checkpoint,
    pub parts: Vec<Part>,
    pub content: Content,
    /// The steps of newer checkpoints, which were passed over.
    pub damaged: Vec<u64>,
}

/// Writes a checkpoint, then removes all others but that of step `previous`, unless it has replaced
/// that one. Only rank 0's `content` counts.
pub(super) fn write(
    folder: &Folder,
    comm: &dyn Comm,
    content: Content,
    bodies: &dyn Backend,
    previous: Option<u64>,
) -> Result<()> {
    let checkpoint = Checkpoint::at(folder, content.state.totals().steps);
    let part = checkpoint.begin_part(comm.rank()).and_then(|mut part| {
        bodies.storage().save_in_pieces(&mut |piece| part.add(&piece))?;
        part.finish()
    });
    let written = comm.agree(part).and_then(|part| {
        let head = Head { content, parts: comm.all_gather(&[part]) };
        comm.on_root(|| checkpoint.commit(&head))
    });
    // After a failure this only gives back the space of the unfinished one.
    let all = written.is_err() || previous == Some(checkpoint.step);
    let keep = |step| all || step == checkpoint.step || Some(step) == previous;
    let tidied = comm.on_root(|| checkpoint::retain(folder, keep));
    written.and(tidied).map(drop)
}

/// None if the folder has no checkpoints at all.
pub(super) fn newest_sound(folder: &Folder, comm: &dyn Comm) -> Result<Option<Found>> {
    let steps =
        comm.broadcast(|| Ok(checkpoint::list(folder)?.iter().map(|one| one.step).collect()))?;
    for (index, &step) in steps.iter().enumerate() {
        let checkpoint = Checkpoint::at(folder, step);
        let head = comm.agree(read_if_sound(&checkpoint, comm))?;
        let mut damaged = [u64::from(head.is_none())];
        comm.union(&mut damaged);
        if let (Some(Head { content, parts }), [0]) = (head, damaged) {
            let damaged = steps[..index].to_vec();
            return Ok(Some(Found { checkpoint, parts, content, damaged }));
        }
    }
    if steps.is_empty() {
        return Ok(None);
    }
    Err(Error::BadInput(format!(
        "cannot resume {}: every checkpoint is damaged; restore checkpoints/, or start again with \
         --force",
        folder.path().display()
    )))
}

/// The head, if it and this rank's share of the parts are sound.
fn read_if_sound(checkpoint: &Checkpoint, comm: &dyn Comm) -> Result<Option<Head<Content>>> {
    let Some(head) = checkpoint.read_head::<Content>()? else {
        return Ok(None);
    };
    for (part, &Part { checksum, .. }) in head.parts.iter().enumerate() {
        if part % comm.size() == comm.rank() && !checkpoint.part_is_sound(part, checksum)? {
            return Ok(None);
        }
    }
    Ok((head.content.state.totals().steps == checkpoint.step).then_some(head))
}

/// Cuts the parts of another rank count into slices, of which each rank reads about as many.
pub(super) fn slices(parts: &[Part], ranks: usize) -> Vec<(usize, Range<u64>)> {
    let bodies = parts.iter().map(|part| part.bodies).fold(0, u64::saturating_add);
    let length = bodies.div_ceil(ranks as u64).clamp(1, LONGEST_SLICE);
    let cut = |(index, &Part { bodies, .. })| {
        let starts = (0..bodies).step_by(length as usize);
        starts.map(move |start| (index, start..bodies.min(start + length)))
    };
    parts.iter().enumerate().flat_map(cut).collect()
}
