//! Page-locked host memory through which small copies pass, so that none has a wait of its own.

use super::Array;
use super::context::{Context, STREAM};
use super::sys;
use bytemuck::Pod;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::null_mut;

/// A copy of over a quarter of this goes straight to or from its place, and waits.
const BYTES: usize = 4 << 20;

/// It is handed out from the front, and used again once all copies are over and have been taken.
pub(super) struct Staging {
    memory: Cell<*mut u8>,
    used: Cell<usize>,
    /// Requests that have not been taken.
    open: Cell<usize>,
    /// Whether a copy has been queued since the last wait.
    pub busy: Cell<bool>,
}

impl Default for Staging {
    fn default() -> Self {
        Self { memory: Cell::new(null_mut()), used: 0.into(), open: 0.into(), busy: false.into() }
    }
}

impl Staging {
    /// No copy may be under way.
    pub fn free(&self) {
        if !self.memory.get().is_null() {
            // SAFETY: it is the driver's own, and is forgotten.
            unsafe { sys::cuMemFreeHost(self.memory.replace(null_mut()).cast()) };
        }
    }
}

impl Context {
    /// Room for one copy, which is about to be queued. None if it must do without.
    fn stage(&self, bytes: usize) -> Option<*mut u8> {
        let Staging { memory, used, open, busy } = &self.staging;
        if bytes > BYTES / 4 {
            return None;
        }
        if memory.get().is_null() {
            // SAFETY: the place is a live one.
            self.call("pinning host memory", || unsafe {
                sys::cuMemHostAlloc(memory.as_ptr().cast(), BYTES, 0)
            });
        }
        if open.get() == 0 && used.get() + bytes > BYTES {
            self.wait();
        }
        if open.get() == 0 && !busy.get() {
            used.set(0);
        }
        if self.has_failed() || used.get() + bytes > BYTES {
            return None;
        }
        busy.set(true);
        Some(memory.get().wrapping_add(used.replace(used.get() + bytes)))
    }
}

/// Elements that are on their way to the host. Those that are asked for together cost one wait.
pub(crate) struct Request<'a, T> {
    device: &'a Context,
    values: Vec<T>,
    /// Where they arrive, unless `values` has them already.
    staged: Option<*mut u8>,
}

impl<T: Pod> Request<'_, T> {
    /// Waits, unless that has been done since. They are zeros if the device has failed.
    pub fn take(mut self) -> Vec<T> {
        if self.staged.is_some() && self.device.staging.busy.get() {
            self.device.wait();
        }
        if let Some(staged) = self.staged.filter(|_| !self.device.has_failed()) {
            let bytes = bytemuck::cast_slice_mut::<T, u8>(&mut self.values);
            // SAFETY: the copy has filled this much and is over, and the room is still this one's.
            bytes.copy_from_slice(unsafe { std::slice::from_raw_parts(staged, bytes.len()) });
        }
        std::mem::take(&mut self.values)
    }
}

impl<T> Drop for Request<'_, T> {
    fn drop(&mut self) {
        self.device.staging.open.update(|open| open - usize::from(self.staged.is_some()));
    }
}

impl<T: Pod> Array<T> {
    /// Takes effect after the work so far.
    pub fn write(&mut self, device: &Context, first: usize, values: &[T]) {
        let from = values.as_ptr().cast::<u8>();
        self.transfer(device, first..first + values.len(), |address, bytes| {
            // SAFETY: both ranges are whole. The staged one is not touched until the next wait, and
            // the other call is done with the host's when it returns.
            unsafe {
                let Some(staged) = device.stage(bytes) else {
                    return sys::cuMemcpyHtoD_v2(address, from.cast(), bytes);
                };
                staged.copy_from_nonoverlapping(from, bytes);
                sys::cuMemcpyHtoDAsync_v2(address, staged.cast(), bytes, STREAM)
            }
        });
    }

    /// A range as the work so far leaves it.
    pub fn request<'a>(&self, device: &'a Context, range: Range<usize>) -> Request<'a, T> {
        let mut request = Request { device, values: vec![T::zeroed(); range.len()], staged: None };
        self.transfer(device, range, |address, bytes| {
            request.staged = device.stage(bytes);
            // SAFETY: both ranges are whole. The staged one is not read before a wait, and the other
            // copy is complete when the call returns.
            unsafe {
                let Some(staged) = request.staged else {
                    return sys::cuMemcpyDtoH_v2(
                        request.values.as_mut_ptr().cast(),
                        address,
                        bytes,
                    );
                };
                device.staging.open.update(|open| open + 1);
                sys::cuMemcpyDtoHAsync_v2(staged.cast(), address, bytes, STREAM)
            }
        });
        request
    }

    pub fn request_all<'a>(&self, device: &'a Context) -> Request<'a, T> {
        self.request(device, 0..self.len())
    }
}
