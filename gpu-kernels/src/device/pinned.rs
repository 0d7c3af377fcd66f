//! Page-locked host memory, through which messages and frames pass while kernels run, and the
//! events and the stream that order those copies.

use super::context::{Context, STREAM};
use super::{Array, sys};
use bytemuck::Pod;
use std::ops::Range;
use std::ptr::null_mut;

/// The host's twin of an array. Its owner waits for the device before a drop.
pub(crate) struct Pinned {
    memory: *mut u8,
    capacity: usize,
}

impl Default for Pinned {
    fn default() -> Self {
        Self { memory: null_mut(), capacity: 0 }
    }
}

impl Pinned {
    /// Null if the device failed before there was room.
    pub fn address(&self) -> *mut u8 {
        self.memory
    }

    pub fn make_room(&mut self, device: &Context, bytes: usize) {
        if bytes > self.capacity {
            device.wait();
            *self = Self::default();
            let (memory, capacity) = (&raw mut self.memory, bytes + bytes / 4);
            // SAFETY: the place is a live one.
            device.call("pinning host memory", || unsafe {
                sys::cuMemHostAlloc(memory.cast(), capacity, 0)
            });
            self.capacity = if self.memory.is_null() { 0 } else { capacity };
        }
    }

    /// Starts to fetch a range, as the work so far leaves it, to the same place in here.
    pub fn fetch<T>(&mut self, device: &Context, from: &Array<T>, range: Range<usize>) {
        let to = self.place_of::<T>(device, &range);
        // SAFETY: there is room, and the owner does not read it before it has waited.
        from.transfer(device, range, |address, bytes| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to.cast(), address, bytes, STREAM)
        });
    }

    /// The same of a whole array on another stream, with room made for it.
    pub fn fetch_beside<T>(&mut self, device: &Context, from: &Array<T>, stream: &SideStream) {
        self.make_room(device, from.len() * size_of::<T>());
        // SAFETY: there is room, and the owner does not read it before it has waited.
        from.transfer(device, 0..from.len(), |address, bytes| unsafe {
            sys::cuMemcpyDtoHAsync_v2(self.memory.cast(), address, bytes, stream.stream)
        });
    }

    /// # Safety
    /// So many elements must have been fetched, and no copy be under way.
    pub unsafe fn to_vec<T: Pod>(&self, count: usize) -> Vec<T> {
        if count == 0 {
            return Vec::new();
        }
        // SAFETY: they are there, and the driver aligns its memory for any type.
        unsafe { std::slice::from_raw_parts(self.memory.cast(), count) }.to_vec()
    }

    /// The inverse of [`Self::fetch`]. The range must not change until the device has done so.
    pub fn send<T>(&mut self, device: &Context, to: &Array<T>, range: Range<usize>) {
        let from = self.place_of::<T>(device, &range);
        // SAFETY: there is room.
        to.transfer(device, range, |address, bytes| unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, from.cast(), bytes, STREAM)
        });
    }

    fn place_of<T>(&self, device: &Context, range: &Range<usize>) -> *mut u8 {
        assert!(device.has_failed() || range.end * size_of::<T>() <= self.capacity);
        self.memory.wrapping_add(range.start * size_of::<T>())
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if !self.memory.is_null() {
            // SAFETY: it is the driver's own, and no copy is under way.
            unsafe { sys::cuMemFreeHost(self.memory.cast()) };
        }
    }
}

/// A point in the device's work.
pub(crate) struct Event(sys::CUevent);

impl Event {
    pub fn new(device: &Context) -> Self {
        Self::with_flags(device, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    pub(super) fn timed(device: &Context) -> Self {
        Self::with_flags(device, sys::CUevent_flags::CU_EVENT_DEFAULT)
    }

    fn with_flags(device: &Context, flags: sys::CUevent_flags) -> Self {
        let mut event = null_mut();
        // SAFETY: the place is a live one.
        device.call("making an event", || unsafe { sys::cuEventCreate(&mut event, flags as u32) });
        Self(event)
    }

    /// Puts it after the work so far.
    pub fn mark(&self, device: &Context) {
        // SAFETY: the event was made, or the device has failed.
        device.call("running kernels", || unsafe { sys::cuEventRecord(self.0, STREAM) });
    }

    /// Waits for the work before it, but not for that after.
    pub fn wait(&self, device: &Context) {
        // SAFETY: likewise.
        device.call("running kernels", || unsafe { sys::cuEventSynchronize(self.0) });
    }

    /// Both must be timed, and have passed.
    pub(super) fn seconds_since(&self, device: &Context, earlier: &Self) -> f64 {
        let mut milliseconds = 0.0;
        // SAFETY: likewise, and the place is a live one.
        device.call("timing kernels", || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, earlier.0, self.0)
        });
        1e-3 * f64::from(milliseconds)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: it is the driver's own, which frees it once it has passed.
            unsafe { sys::cuEventDestroy_v2(self.0) };
        }
    }
}

/// For copies that go on beside the kernels. Its owner waits for it before a drop.
pub(crate) struct SideStream {
    stream: sys::CUstream,
    event: Event,
}

impl SideStream {
    pub fn new(device: &Context) -> Self {
        let (mut stream, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the place is a live one.
        device.call("making a stream", || unsafe { sys::cuStreamCreate(&mut stream, flags) });
        Self { stream, event: Event::new(device) }
    }

    /// Holds its next copies back until the device has done the work so far.
    pub fn follow(&self, device: &Context) {
        self.event.mark(device);
        // SAFETY: both were made, or the device has failed.
        device.call("copying a frame", || unsafe {
            sys::cuStreamWaitEvent(self.stream, self.event.0, 0)
        });
    }

    pub fn wait(&self, device: &Context) {
        // SAFETY: likewise.
        device.call("copying a frame", || unsafe { sys::cuStreamSynchronize(self.stream) });
    }
}

impl Drop for SideStream {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            // SAFETY: it is the driver's own.
            unsafe { sys::cuStreamDestroy_v2(self.stream) };
        }
    }
}
