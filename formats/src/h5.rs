//! Opening HDF5 files, also on file systems that have no locks.
//!
//! HDF5's own locks guard nothing here: a file is written under a temporary name, and never changed
//! once it has its own.

use hdf5::File;
use std::path::Path;

pub(crate) fn open(path: &Path) -> hdf5::Result<File> {
    File::with_options().with_fapl(|access| access.file_locking(false)).open(path)
}

pub(crate) fn create(path: &Path) -> hdf5::Result<File> {
    // A cached chunk or sieve buffer would be written when its dataset is dropped, where a full
    // disk goes unnoticed.
    File::with_options()
        .with_fapl(|access| access.file_locking(false).chunk_cache(0, 0, 1.0).sieve_buf_size(0))
        .create(path)
}
