//! The most that the readers take, as `docs/limits.md` states it. A later version may raise a
//! limit, but never lower one.

use std::fs::{self, File};
use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

const MIB: u64 = 1 << 20;

/// Bytes of one sort of file, and of a line in it.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub file: u64,
    pub line: u64,
}

pub(crate) const SCENE: Size = Size { file: 16 * MIB, line: 16 * MIB };
/// How many files a scene may include, counting each use, and how far within each other.
pub(crate) struct Includes {
    pub files: usize,
    pub deep: usize,
}

pub(crate) const MOST_INCLUDES: Includes = Includes { files: 1000, deep: 16 };
/// They are streamed, and their count is then held against the machine's memory.
pub(crate) const PARTICLES: Size = Size { file: u64::MAX, line: MIB };
pub(crate) const TABLE: Size = Size { file: 1024 * MIB, line: MIB };
/// Some programs write a whole STL on one line.
pub(crate) const MESH: Size = Size { file: 1024 * MIB, line: 64 * MIB };
pub(crate) const SUMMARY_BYTES: u64 = 1024 * MIB;

/// No number in any input may be larger, so that products of a few of them stay finite.
pub(crate) const LARGEST_NUMBER: f64 = 1e15;
/// That a scene may name. Memory sets the real limit.
pub(crate) const MOST_BODIES: u64 = 1_000_000_000_000_000;
/// The radii that a body may have, m.
pub(crate) const RADII: RangeInclusive<f64> = 1e-9..=1e6;
/// In bytes.
pub(crate) const LONGEST_KEY: usize = 255;
/// Lines above the header or the first row.
pub(crate) const LONGEST_PREAMBLE: u64 = 1000;
/// Of a table in a file.
pub(crate) const MOST_ROWS: usize = 10_000_000;

pub(crate) const MOST_TRIANGLES: usize = 10_000_000;
/// Of a face in an OBJ file. Cutting it up costs at least their square.
pub(crate) const MOST_CORNERS: usize = 2000;
/// That a hull is wrapped around.
pub(crate) const MOST_HULL_POINTS: usize = 300_000;
/// Of a clump or a compound, counting each sphere of a clump in it.
pub(crate) const MOST_PIECES: usize = 1000;
/// Over all its copies.
pub(crate) const MOST_PROFILE_POINTS: usize = 10_000;

/// In a dataset.
pub(crate) const MOST_FCLIB_NUMBERS: usize = 300_000_000;
/// HDF5 lets a small file claim any count, but deflate packs at most 258 four-byte numbers into
/// a byte.
pub(crate) const NUMBERS_A_BYTE: u64 = 300;

/// How many `[key.NAME]` or `[[key]]` tables a scene may have.
pub(crate) fn most_tables(key: &str) -> usize {
    match key {
        // Every pair of them has an entry.
        "materials" => 256,
        // These make dense matrices.
        "bodies" | "shafts" => 1000,
        "joints" | "tyres" => 2000,
        _ => 10_000,
    }
}

/// Opens a file of at most `most` bytes. A pipe or a device might never open, or never end.
pub(crate) fn open(path: &Path, most: u64) -> io::Result<File> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("it is a folder, a pipe or a device, and not a file"));
    }
    if found.len() > most {
        let why = format!("it has {} bytes, and the limit is {} MiB", found.len(), most / MIB);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    File::open(path)
}
