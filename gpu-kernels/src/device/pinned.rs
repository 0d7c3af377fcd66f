//! Page-locked host memory, through which messages pass while kernels run.

use super::context::STREAM;
use super::sys;
use super::{Array, Device};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

/// Holds one copy at a time, in either direction. Its owner waits for the device before a drop.
pub(crate) struct Pinned {
    memory: *mut c_void,
    capacity: usize,
    length: usize,
    /// Marks the end of the last copy.
    copied: sys::CUevent,
}

impl Default for Pinned {
    fn default() -> Self {
        Self { memory: null_mut(), capacity: 0, length: 0, copied: null_mut() }
    }
}

impl Pinned {
    /// Starts to fetch a range as the work so far leaves it.
    pub fn start_reading<T>(&mut self, device: &Device, from: &Array<T>, range: Range<usize>) {
        self.make_room(device, range.len() * size_of::<T>());
        from.transfer(device, range, |address, bytes| {
            // SAFETY: there is room, and the memory is not touched until the event has passed.
            unsafe { sys::cuMemcpyDtoHAsync_v2(self.memory, address, bytes, STREAM) }
        });
        self.mark(device);
    }

    /// Waits for that copy, but not for the work after it. None if the device has failed.
    pub fn finish_reading(&mut self, device: &Device) -> Option<&[u8]> {
        self.wait(device);
        // SAFETY: the copy has filled this much, and is over.
        (!device.has_failed())
            .then(|| unsafe { std::slice::from_raw_parts(self.memory.cast(), self.length) })
    }

    /// Sends `parts`, one after another, to a range of just their length once the work so far is
    /// done. It does not wait for that.
    pub fn write<T>(
        &mut self,
        device: &Device,
        to: &Array<T>,
        range: Range<usize>,
        parts: &[Vec<u8>],
    ) {
        self.make_room(device, range.len() * size_of::<T>());
        to.transfer(device, range, |address, bytes| {
            // SAFETY: there is room, no copy is under way, and nothing is read before it is written.
            let mut rest =
                unsafe { std::slice::from_raw_parts_mut(self.memory.cast::<u8>(), bytes) };
            for part in parts {
                let (place, after) = rest.split_at_mut(part.len());
                place.copy_from_slice(part);
                rest = after;
            }
            // SAFETY: the memory is not touched again until the event has passed.
            unsafe { sys::cuMemcpyHtoDAsync_v2(address, self.memory, bytes, STREAM) }
        });
        self.mark(device);
    }

    fn make_room(&mut self, device: &Device, bytes: usize) {
        self.wait(device);
        if (bytes > self.capacity || self.memory.is_null()) && !device.has_failed() {
            *self = Self::default();
            self.capacity = 2 * bytes + 4096;
            let Self { memory, capacity, copied, .. } = self;
            let untimed = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
            // SAFETY: the place is a live one.
            device.call("pinning host memory", || unsafe {
                sys::cuMemHostAlloc(memory, *capacity, 0)
            });
            // SAFETY: likewise.
            device.call("making an event", || unsafe { sys::cuEventCreate(copied, untimed) });
        }
        self.length = bytes;
    }

    fn mark(&self, device: &Device) {
        // SAFETY: the event was made when room was, or the device has failed.
        device.call("running kernels", || unsafe { sys::cuEventRecord(self.copied, STREAM) });
    }

    fn wait(&self, device: &Device) {
        if !self.copied.is_null() {
            // SAFETY: the event is the driver's own.
            device.call("running kernels", || unsafe { sys::cuEventSynchronize(self.copied) });
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: both are the driver's own, and no copy is under way.
        unsafe {
            if !self.copied.is_null() {
                sys::cuEventDestroy_v2(self.copied);
            }
            if !self.memory.is_null() {
                sys::cuMemFreeHost(self.memory);
            }
        }
    }
}
