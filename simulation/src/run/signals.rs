//! Signals that ask a run to checkpoint and stop.

use scree_core::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static RECEIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes SIGTERM, SIGINT and SIGUSR1 stop this process's runs after the step that they are in.
/// A second signal does no more than the first, since launchers and batch systems repeat them.
pub fn catch_stop_signals() -> Result<()> {
    let catch = |signal, flag| {
        signal_hook::flag::register(signal, flag)
            .map(drop)
            .map_err(|error| Error::Failed(format!("cannot catch signal {signal}: {error}")))
    };
    // A file that outgrows `ulimit -f` then fails as on a full disk, instead of killing us.
    catch(SIGXFSZ, Arc::default())?;
    [SIGTERM, SIGINT, SIGUSR1].into_iter().try_for_each(|signal| catch(signal, RECEIVED.clone()))
}

pub(super) fn received() -> bool {
    RECEIVED.load(Ordering::Relaxed)
}
