//! HDF5 trusts the addresses in a file, and some damage makes it crash. A user is then told so.

use super::status::BAD_INPUT;
use std::path::Path;
use std::sync::OnceLock;

static MESSAGE: OnceLock<String> = OnceLock::new();

extern "C" fn explain(_: libc::c_int) {
    let message = MESSAGE.get().map_or("", String::as_str);
    // SAFETY: both calls are allowed in a signal handler, and the message is never freed.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(BAD_INPUT.into());
    }
}

/// Blames a crash within `read` on the file. A process can do this for one file.
pub fn blamed_on<R>(file: &Path, read: impl FnOnce() -> R) -> R {
    let why = "is damaged: HDF5 crashed on it; get another copy";
    MESSAGE.get_or_init(|| format!("error: {}: {why}\n", file.display()));
    let earlier = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE].map(|signal| {
        // SAFETY: zeros are a valid action, and the handler is safe at any moment.
        unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = explain as extern "C" fn(libc::c_int) as usize;
            libc::sigaction(signal, &action, &mut earlier);
            (signal, earlier)
        }
    });
    let outcome = read();
    for (signal, action) in earlier {
        // SAFETY: it puts back what was there.
        unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
    }
    outcome
}
