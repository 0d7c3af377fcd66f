//! A result folder: where things are in it, and who may write there.

use crate::durable::{self, cannot};
use scree_core::{Error, Result};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a folder's last run gets to die before the next is refused.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// The path of a result folder, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// Keeps other runs out of a folder until it is dropped or the process dies.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        let refuse = |why| Err(Error::BadInput(format!("{}: {why}", path.display())));
        match path.to_str() {
            None => refuse("HDF5 needs a path that is valid UTF-8; choose another folder"),
            Some("") => Err(Error::BadInput("the result folder's name is empty".into())),
            Some(_) => match path.ancestors().find(|ancestor| ancestor.exists()) {
                Some(nearest) if !nearest.is_dir() => {
                    refuse("a file is in the way; name a folder for the results")
                }
                _ => Ok(Self(path.into())),
            },
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("results.vtkhdf")
    }

    pub fn summary(&self) -> PathBuf {
        self.0.join("summary.json")
    }

    pub(crate) fn frames(&self) -> PathBuf {
        self.0.join("frames")
    }

    pub(crate) fn checkpoints(&self) -> PathBuf {
        self.0.join("checkpoints")
    }

    fn scene(&self) -> PathBuf {
        self.0.join("resolved-scene.toml")
    }

    fn lock_file(&self) -> PathBuf {
        self.0.join(".lock")
    }

    /// Whether `file`, a canonical path, is among those that a run writes.
    pub(crate) fn owns(&self, file: &Path) -> bool {
        self.0.canonicalize().map(Self).is_ok_and(|real| {
            [real.index(), real.summary(), real.scene(), real.frames(), real.checkpoints()]
                .iter()
                .any(|ours| file.starts_with(ours))
        })
    }

    /// Creates the folder if need be, and claims it for this process.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.lock_file();
        let file = fs::create_dir_all(&self.0)
            .and_then(|()| File::options().append(true).create(true).open(&path))
            .map_err(cannot("write to", &self.0))?;
        let began = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_PATIENCE => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::BadInput(format!(
                        "another run is writing to {}; stop it, or choose another --out",
                        self.0.display()
                    )));
                }
                // Lustre and NFS can be mounted without locks.
                Err(TryLockError::Error(error)) => {
                    tracing::warn!(
                        "cannot lock {} ({error}); see that no other run writes there",
                        self.0.display()
                    );
                    break;
                }
            }
        }
        Ok(Lock { _file: file })
    }

    /// Whether a run holds the lock now.
    pub fn in_use(&self) -> bool {
        File::open(self.lock_file())
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Stores the scene that the run now follows.
    pub fn write_scene(&self, resolved: &str) -> Result<()> {
        durable::replace(self.scene(), resolved.as_bytes())
    }
}
