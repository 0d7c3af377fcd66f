//! Files that appear whole or not at all, however the process or the machine stops.

use scree_core::{Error, Result};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{
    self,
    ErrorKind::{InvalidInput, NotFound, Unsupported},
};
use std::path::{Path, PathBuf};

/// Ends the name of anything that is still being written.
pub(crate) const DRAFT_SUFFIX: &str = ".tmp";

/// A file under a temporary name, which is removed unless it is committed.
pub(crate) struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    pub fn of(target: PathBuf) -> Self {
        Self { path: draft_path(&target), target }
    }

    /// For a folder that is not ours, where a user's own file may be called `NAME.tmp`.
    pub fn beside_others(target: PathBuf) -> Self {
        let name = format!(".scree-{}{DRAFT_SUFFIX}", std::process::id());
        Self { path: target.with_file_name(name), target }
    }

    pub fn retarget(mut self, target: PathBuf) -> Self {
        self.target = target;
        self
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Puts the closed file in its target's place, and returns its length.
    pub fn commit(self) -> Result<u64> {
        let commit = || {
            let file = File::options().write(true).open(&self.path)?;
            file.sync_all()?;
            rename(&self.path, &self.target)?;
            Ok(file.metadata()?.len())
        };
        commit().map_err(cannot::<io::Error>("write", &self.target))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Gives the space back on a full disk. After a commit there is nothing to remove.
        let _ = fs::remove_file(&self.path);
    }
}

pub(crate) fn draft_path(target: &Path) -> PathBuf {
    let mut path = target.as_os_str().to_owned();
    path.push(DRAFT_SUFFIX);
    path.into()
}

/// Replaces a file's content in one move.
pub(crate) fn replace(target: PathBuf, content: &[u8]) -> Result<()> {
    let draft = Draft::of(target);
    fs::write(draft.path(), content).map_err(cannot("write", draft.target()))?;
    draft.commit().map(drop)
}

/// Renames, and waits until the new name is on the disk.
pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    sync_folder(folder_of(to))
}

/// The folder that a file is in, which for a bare name is the current one.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder, and order their renames themselves.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

/// Removes a file that may be gone already.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == NotFound => Ok(()),
        result => result.map_err(cannot("remove", path)),
    }
}

/// The names in a folder that may not exist. Those that are not Unicode cannot be ours.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let entries = entries.map_err(cannot("list", folder))?;
    Ok(entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// The number that `text` spells with digits alone.
pub(crate) fn digits(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Makes an error of why `verb` could not be done to `path`.
pub(crate) fn cannot<E: Display>(verb: &str, path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::Failed(format!("cannot {verb} {}: {}", path.display(), gist(&cause)))
}

/// HDF5 buries the system's reason in a line of addresses and offsets.
pub(crate) fn gist(cause: &dyn Display) -> String {
    let text = cause.to_string();
    let quoted = text.split_once("error message = '").and_then(|(_, rest)| rest.split_once('\''));
    quoted.map_or(text.as_str(), |(reason, _)| reason).to_owned()
}
