//! Growing arrays in device memory.

use super::context::{Context, STREAM};
use super::sys;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;

/// Kernels count in 32 bits, and step past the end before they stop.
const LONGEST: usize = (1 << 31) - (1 << 20);

/// Kernels take it as it is, and may write to it through a shared reference.
#[repr(C)]
pub(crate) struct Array<T> {
    address: sys::CUdeviceptr,
    length: u32,
    capacity: u32,
    element: PhantomData<T>,
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self { address: 0, length: 0, capacity: 0, element: PhantomData }
    }
}

impl<T> Array<T> {
    pub fn len(&self) -> usize {
        self.length as usize
    }

    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }

    /// What the elements hold is undefined if it has had to grow.
    pub fn resize(&mut self, device: &Context, length: usize) {
        self.resize_within(device, length, length + length / 8);
    }

    /// The same for a length that has spare room in it already.
    pub fn open(&mut self, device: &Context, length: usize) {
        self.resize_within(device, length, length);
    }

    fn resize_within(&mut self, device: &Context, length: usize, capacity: usize) {
        if length > LONGEST {
            return device.fail(
                "too many bodies or contacts for one GPU; spread the run over more with mpirun"
                    .into(),
            );
        }
        if length > self.capacity as usize {
            if self.address != 0 {
                device.wait();
            }
            *self = Self::default();
            let capacity = capacity.min(LONGEST);
            let (address, bytes) = (&mut self.address, capacity * size_of::<T>());
            // SAFETY: the place is a live one.
            device.call("making room", || unsafe { sys::cuMemAlloc_v2(address, bytes) });
            self.capacity = capacity as u32;
        }
        self.length = length as u32;
    }

    /// The same memory as elements of another type.
    pub fn view<E>(&self) -> ManuallyDrop<Array<E>> {
        let length = (self.len() * size_of::<T>() / size_of::<E>()) as u32;
        ManuallyDrop::new(Array {
            address: self.address,
            length,
            capacity: length,
            element: PhantomData,
        })
    }

    /// Keeps the elements that it has, as far as they fit.
    pub fn extend_to(&mut self, device: &Context, length: usize) {
        if length <= self.capacity as usize {
            self.length = length as u32;
            return;
        }
        let old = std::mem::take(self);
        self.resize(device, length);
        self.copy_from(device, &old);
        if old.address != 0 {
            device.wait();
        }
    }

    /// Makes it `length` elements whose every byte is `byte`.
    pub fn reset(&mut self, device: &Context, length: usize, byte: u8) {
        self.resize(device, length);
        self.fill(device, 0..length, byte);
    }

    pub fn fill(&mut self, device: &Context, range: Range<usize>, byte: u8) {
        self.transfer(device, range, |address, bytes| {
            // SAFETY: the range is within the array.
            unsafe { sys::cuMemsetD8Async(address, byte, bytes, STREAM) }
        });
    }

    pub fn copy_from(&mut self, device: &Context, other: &Self) {
        self.transfer(device, 0..other.len(), |address, bytes| {
            // SAFETY: the range is within both arrays.
            unsafe { sys::cuMemcpyDtoDAsync_v2(address, other.address, bytes, STREAM) }
        });
    }

    /// Calls `copy` with the address and bytes of a range, if it has any and all is well.
    pub(super) fn transfer(
        &self,
        device: &Context,
        range: Range<usize>,
        copy: impl FnOnce(sys::CUdeviceptr, usize) -> sys::CUresult,
    ) {
        if range.is_empty() || device.has_failed() {
            return;
        }
        assert!(range.end <= self.len(), "{range:?} is outside an array of {}", self.length);
        let address = self.address + (range.start * size_of::<T>()) as u64;
        device.call("running kernels", || copy(address, range.len() * size_of::<T>()));
    }
}

impl<T: Pod> Array<T> {
    pub fn of(device: &Context, values: &[T]) -> Self {
        let mut array = Self::default();
        array.assign(device, values);
        array
    }

    pub fn assign(&mut self, device: &Context, values: &[T]) {
        self.resize(device, values.len());
        self.write(device, 0, values);
    }

    pub fn append(&mut self, device: &Context, values: &[T]) {
        let first = self.len();
        self.extend_to(device, first + values.len());
        self.write(device, first, values);
    }

    /// Waits for the work so far.
    pub fn read(&self, device: &Context, range: Range<usize>) -> Vec<T> {
        self.request(device, range).take()
    }

    pub fn to_vec(&self, device: &Context) -> Vec<T> {
        self.read(device, 0..self.len())
    }
}

impl<T> Drop for Array<T> {
    fn drop(&mut self) {
        if self.address != 0 {
            // SAFETY: it was allocated by the driver, and its owner has waited for the device.
            unsafe { sys::cuMemFree_v2(self.address) };
        }
    }
}
