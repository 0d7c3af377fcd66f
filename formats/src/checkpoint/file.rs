//! One file of a checkpoint: `MAGIC`, the format version, arrays that each have their length in
//! bytes before them, and an XXH3-64 checksum of all that. Numbers are little-endian.

use crate::durable::cannot;
use bytemuck::Pod;
use scree_core::Result;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

/// The version of the layout that this build writes. It reads all up to this.
pub const FORMAT: u64 = 2;
pub const MAGIC: &[u8; 8] = b"SCREECKP";
const WORD: u64 = size_of::<u64>() as u64;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

pub struct Sink {
    path: PathBuf,
    file: BufWriter<File>,
    hash: Xxh3,
}

impl Sink {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = BufWriter::new(File::create(&path).map_err(cannot("write", &path))?);
        let mut sink = Self { path, file, hash: Xxh3::new() };
        sink.put(MAGIC)?;
        sink.word(FORMAT)?;
        Ok(sink)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.hash.update(bytes);
        self.file.write_all(bytes).map_err(cannot("write", &self.path))
    }

    pub fn word(&mut self, word: u64) -> Result<()> {
        self.put(&word.to_le_bytes())
    }

    pub fn array<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        self.word(size_of_val(items) as u64)?;
        self.put(bytemuck::cast_slice(items))
    }

    /// Waits until all is on the disk, and returns the checksum.
    pub fn finish(mut self) -> Result<u64> {
        let checksum = self.hash.digest();
        self.word(checksum)?;
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_all());
        synced.map(|()| checksum).map_err(cannot("write", &self.path))
    }
}

/// The checksum of a file, if it is right.
pub fn verify(path: &Path) -> io::Result<u64> {
    let mut source = Source::open(path)?;
    let mut buffer = vec![0; 1 << 16];
    while source.left > 0 {
        let count = source.left.min(buffer.len() as u64) as usize;
        source.fill(&mut buffer[..count])?;
    }
    source.finish()
}

pub fn require(sound: bool) -> io::Result<()> {
    sound.then_some(()).ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "it is damaged"))
}

/// Reads a file, and never allocates more than the file has left.
pub struct Source {
    file: File,
    hash: Xxh3,
    pub format: u64,
    /// Bytes before the checksum.
    pub left: u64,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        require(path.metadata()?.is_file())?;
        let file = File::open(path)?;
        let left = file.metadata()?.len().saturating_sub(WORD);
        let mut source = Self { file, hash: Xxh3::new(), format: 0, left };
        require(source.word()?.to_le_bytes() == *MAGIC)?;
        source.format = source.word()?;
        Ok(source)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        require(buffer.len() as u64 <= self.left)?;
        self.file.read_exact(buffer)?;
        self.hash.update(buffer);
        self.left -= buffer.len() as u64;
        Ok(())
    }

    pub fn word(&mut self) -> io::Result<u64> {
        let mut bytes = [0; WORD as usize];
        self.fill(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    pub fn array<T: Pod>(&mut self) -> io::Result<Vec<T>> {
        let bytes = self.word()?;
        require(bytes <= self.left && bytes.is_multiple_of(size_of::<T>() as u64))?;
        let mut items = bytemuck::zeroed_vec(bytes as usize / size_of::<T>());
        self.fill(bytemuck::cast_slice_mut(&mut items))?;
        Ok(items)
    }

    /// Returns its length in bytes. The checksum is unknown from here on.
    pub fn skip_array(&mut self) -> io::Result<u64> {
        let bytes = self.word()?;
        require(bytes <= self.left)?;
        self.left -= bytes;
        self.file.seek_relative(bytes as i64).map(|()| bytes)
    }

    pub fn finish(mut self) -> io::Result<u64> {
        let mut stored = [0; WORD as usize];
        self.file.read_exact(&mut stored)?;
        require(self.left == 0 && u64::from_le_bytes(stored) == self.hash.digest())?;
        Ok(self.hash.digest())
    }
}
