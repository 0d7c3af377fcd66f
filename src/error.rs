//! The public error, which is apart from the inner crates' so that theirs may change.

use std::fmt;

/// Why something could not be done. The text names the cause and, where there is one, the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The scene, a file that it names or an argument is at fault.
    BadInput(String),
    /// The input was acceptable, but the run could not go on.
    Failed(String),
    /// A stage that [`crate::Simulation`] was advancing will never end, as when an outlet has
    /// jammed. The state is sound: it can be read, changed, saved and advanced.
    Stalled(String),
}

impl Error {
    /// Not `From`, which would make the inner type part of the interface.
    pub(crate) fn of(inner: scree_core::Error) -> Self {
        match inner {
            scree_core::Error::BadInput(text) => Self::BadInput(text),
            scree_core::Error::Failed(text) => Self::Failed(text),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::BadInput(text) | Self::Failed(text) | Self::Stalled(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Error {}
