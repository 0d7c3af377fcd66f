//! The library's log, which is kept until Python asks for it, since any thread may write to it.

use pyo3::prelude::*;
use std::io;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

/// Each message, after whether it is a warning.
type Messages = Vec<(bool, String)>;

fn messages() -> MutexGuard<'static, Messages> {
    static MESSAGES: Mutex<Messages> = Mutex::new(Vec::new());
    MESSAGES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let bare = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
        bare.with_writer(Log { warns: false }).init();
    });
}

pub fn warn(warnings: &[String]) {
    messages().extend(warnings.iter().map(|warning| (true, warning.clone())));
}

#[pyfunction]
pub fn take_log() -> Messages {
    std::mem::take(&mut messages())
}

#[derive(Clone, Copy)]
struct Log {
    warns: bool,
}

impl MakeWriter<'_> for Log {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        *self
    }

    fn make_writer_for(&self, metadata: &Metadata) -> Self {
        Self { warns: *metadata.level() <= Level::WARN }
    }
}

/// The subscriber writes each message at once.
impl io::Write for Log {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        messages().push((self.warns, String::from_utf8_lossy(message).trim().into()));
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
