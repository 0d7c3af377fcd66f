//! Records of numbers, stored so that a loop over lanes reads each number as one vector.

#![expect(clippy::needless_range_loop, reason = "with iterators these loops are not vectorised")]

use super::{LANES, Lanes, Real};
use bytemuck::Pod;
use std::marker::PhantomData;

/// A record `R` of `N` numbers for each lane, stored number by number.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Wide<R, T, const N: usize>([Lanes<T>; N], PhantomData<R>);

impl<R: Pod, T: Real, const N: usize> Wide<R, T, N> {
    #[inline(always)]
    pub fn all(record: R) -> Self {
        let numbers: &[T] = bytemuck::cast_slice(std::slice::from_ref(&record));
        Self(std::array::from_fn(|at| [numbers[at]; LANES]), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> R {
        let mut record = R::zeroed();
        let numbers: &mut [T] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut record));
        for at in 0..N {
            numbers[at] = self.0[at][lane];
        }
        record
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, record: R) {
        let numbers: &[T] = bytemuck::cast_slice(std::slice::from_ref(&record));
        for at in 0..N {
            self.0[at][lane] = numbers[at];
        }
    }

    #[inline(always)]
    pub fn update(&mut self, mut change: impl FnMut(usize, &mut R)) {
        for lane in 0..LANES {
            let mut record = self.get(lane);
            change(lane, &mut record);
            self.set(lane, record);
        }
    }
}

impl<R: Pod, T: Real, const N: usize> Default for Wide<R, T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self::all(R::zeroed())
    }
}
