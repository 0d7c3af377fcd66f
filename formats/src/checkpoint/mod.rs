//! Checkpoints: a folder for each, with a part from every rank and a head that joins them.
//!
//! A part is a sequence of pieces, each a [`Snapshot`] of a few bodies, so that it can be written
//! and dealt out without being held whole. The head lists the parts' checksums, so a part of
//! another checkpoint counts as damage. The folder gets its name only when all is on the disk.

mod file;
mod format_1;
mod piece;
#[cfg(test)]
mod tests;

use crate::Folder;
use crate::durable::{self, DRAFT_SUFFIX, cannot, digits, draft_path, names_in};
use bytemuck::{Pod, Zeroable};
pub use file::FORMAT;
use file::{Sink, Source, require, verify};
use scree_core::{Error, Result, Snapshot};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most bodies in a piece.
const PIECE: usize = 4096;
const HEAD: &str = "head";
const PART_PREFIX: &str = "part-";
const FOLDER_PREFIX: &str = "step-";

/// The checkpoint after a given step, which need not exist.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub step: u64,
    path: PathBuf,
}

/// What a checkpoint holds besides the bodies.
#[derive(Debug)]
pub struct Head<T> {
    pub content: T,
    /// In rank order.
    pub parts: Vec<Part>,
}

/// What the head knows of one rank's file.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    pub checksum: u64,
    pub bodies: u64,
}

/// The checkpoints in a folder, newest first, whether sound or not.
pub fn list(folder: &Folder) -> Result<Vec<Checkpoint>> {
    let mut steps: Vec<u64> =
        names_in(&folder.checkpoints())?.iter().filter_map(|name| step_of(name)).collect();
    steps.sort_unstable();
    Ok(steps.into_iter().rev().map(|step| Checkpoint::at(folder, step)).collect())
}

/// Removes unfinished checkpoints, and those whose step `keep` rejects.
pub fn retain(folder: &Folder, keep: impl Fn(u64) -> bool) -> Result<()> {
    for name in names_in(&folder.checkpoints())? {
        let path = folder.checkpoints().join(&name);
        let unfinished = name.strip_suffix(DRAFT_SUFFIX).and_then(step_of).is_some();
        if unfinished || step_of(&name).is_some_and(|step| !keep(step)) {
            remove(&path)?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> Result<()> {
    for name in names_in(path)? {
        if name == HEAD || name.strip_prefix(PART_PREFIX).and_then(digits).is_some() {
            durable::remove(&path.join(name))?;
        }
    }
    // If someone's own files are in it, they stay, but not under a checkpoint's name.
    fs::remove_dir(path)
        .or_else(|_| fs::rename(path, path.with_added_extension("other-files")))
        .map_err(cannot("remove", path))
}

fn step_of(name: &str) -> Option<u64> {
    name.strip_prefix(FOLDER_PREFIX).filter(|number| number.len() >= 12).and_then(digits)
}

fn part_name(part: usize) -> String {
    format!("{PART_PREFIX}{part:05}")
}

impl Checkpoint {
    pub fn at(folder: &Folder, step: u64) -> Self {
        Self { step, path: folder.checkpoints().join(format!("{FOLDER_PREFIX}{step:012}")) }
    }

    /// Starts one rank's share.
    pub fn begin_part(&self, part: usize) -> Result<PartWriter> {
        let draft = draft_path(&self.path);
        fs::create_dir_all(&draft).map_err(cannot("create", &draft))?;
        Ok(PartWriter { sink: Sink::create(draft.join(part_name(part)))?, bodies: 0 })
    }

    /// Completes the checkpoint, once every part is written. It replaces any of the same step.
    pub fn commit<T>(&self, head: &Head<T>) -> Result<()>
    where
        T: Serialize + DeserializeOwned + PartialEq,
    {
        // JSON has no NaN or infinity. Better to know now than when the checkpoint is needed.
        let json = serde_json::to_vec(&head.content)
            .ok()
            .filter(|json| serde_json::from_slice::<T>(json).is_ok_and(|read| read == head.content))
            .ok_or_else(|| cannot("write", &self.path)("the run's state is not finite"))?;
        let draft = draft_path(&self.path);
        let mut sink = Sink::create(draft.join(HEAD))?;
        sink.array(&json)?;
        sink.array(&head.parts)?;
        sink.finish()?;
        if self.path.exists() {
            remove(&self.path)?;
        }
        durable::sync_folder(&draft)
            .and_then(|()| durable::rename(&draft, &self.path))
            .map_err(cannot("write", &self.path))
    }

    /// `None` if the head is missing or damaged.
    pub fn read_head<T: DeserializeOwned>(&self) -> Result<Option<Head<T>>> {
        let path = self.path.join(HEAD);
        let read = || {
            // The checksum first, so that a damaged version number is not taken for a newer one.
            verify(&path)?;
            let mut source = Source::open(&path)?;
            if !(1..=FORMAT).contains(&source.format) {
                return Ok(Err(source.format));
            }
            Ok(Ok((source.array::<u8>()?, source.array::<Part>()?)))
        };
        let foreign = |why: String| {
            let path = self.path.display();
            Error::BadInput(format!("{path}: {why}; resume with the Scree version that wrote it"))
        };
        match unless_damaged(read(), &path)? {
            None => Ok(None),
            Some(Err(format)) => Err(foreign(format!(
                "this is checkpoint format {format}, and this Scree reads 1 to {FORMAT}"
            ))),
            Some(Ok((json, parts))) => {
                let content = serde_json::from_slice(&json).map_err(|e| foreign(e.to_string()))?;
                Ok(Some(Head { content, parts }))
            }
        }
    }

    /// Reads a part through without keeping it.
    pub fn part_is_sound(&self, part: usize, checksum: u64) -> Result<bool> {
        let path = self.path.join(part_name(part));
        Ok(unless_damaged(verify(&path), &path)? == Some(checksum))
    }

    pub fn read_part(&self, part: usize) -> Result<Snapshot> {
        let path = self.path.join(part_name(part));
        let read = || {
            let mut source = Source::open(&path)?;
            let mut whole = Snapshot::default();
            while source.left > 0 {
                whole.append(read_piece(&mut source)?);
            }
            source.finish().map(|_| whole)
        };
        read().map_err(cannot::<io::Error>("read", &path))
    }

    /// Some of the bodies of a part that was found sound, with no layout.
    pub fn read_slice(&self, part: usize, wanted: Range<u64>) -> Result<Snapshot> {
        let path = self.path.join(part_name(part));
        let read = || {
            let mut source = Source::open(&path)?;
            let (mut slice, mut next) = (Snapshot::default(), 0);
            while next + PIECE as u64 <= wanted.start {
                next += if source.format == 1 { format_1::skip } else { piece::skip }(&mut source)?;
            }
            while next < wanted.end {
                let piece = read_piece(&mut source)?;
                slice.extend(
                    piece.iter().zip(next..).filter(|(_, at)| wanted.contains(at)).map(|it| it.0),
                );
                (next, slice.names) = (next + piece.bodies.len() as u64, piece.names);
            }
            Ok(slice)
        };
        read().map_err(cannot::<io::Error>("read", &path))
    }
}

fn read_piece(source: &mut Source) -> io::Result<Snapshot> {
    let piece = if source.format == 1 { format_1::read } else { piece::read }(source)?;
    require(piece.check().is_ok()).map(|()| piece)
}

/// One rank's share, while it is being written.
pub struct PartWriter {
    sink: Sink,
    bodies: u64,
}

impl PartWriter {
    /// The part's grains and its layout go on with those of `more`.
    pub fn add(&mut self, more: &Snapshot) -> Result<()> {
        let (mut entries, mut layout) = (more.iter(), more.layout.clone());
        for _ in 0..more.bodies.len().div_ceil(PIECE).max(1) {
            let (names, layout) = (more.names.clone(), std::mem::take(&mut layout));
            let mut piece = Snapshot { names, layout, ..Snapshot::default() };
            piece.extend(entries.by_ref().take(PIECE));
            piece::write(&mut self.sink, &piece)?;
        }
        self.bodies += more.bodies.len() as u64;
        Ok(())
    }

    pub fn finish(self) -> Result<Part> {
        Ok(Part { checksum: self.sink.finish()?, bodies: self.bodies })
    }
}

/// Tells damage, for which an older checkpoint is taken and this one discarded, from trouble
/// that may pass, such as a missing permission.
fn unless_damaged<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    use ErrorKind::{InvalidData, NotFound, UnexpectedEof};
    match result {
        Err(error) if matches!(error.kind(), InvalidData | NotFound | UnexpectedEof) => Ok(None),
        result => result.map(Some).map_err(cannot("read", path)),
    }
}
