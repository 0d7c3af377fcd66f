//! The two precisions of a sweep.

use super::{LANES, Lanes, Simd};
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

#[cfg(target_arch = "x86_64")]
use super::x86::Transposed;
#[cfg(not(target_arch = "x86_64"))]
use std::marker::Sized as Transposed;

/// `f32` or `f64`.
pub(crate) trait Real:
    bytemuck::Pod
    + Transposed
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    const NAME: &str;
    const ZERO: Self;
    const ONE: Self;
    /// The least number that is not denormal.
    const TINY: Self;

    fn of(value: f64) -> Self;
    fn wide(self) -> f64;
    fn sqrt(self) -> Self;
    /// `self * factor + term`, rounded once.
    fn fma(self, factor: Self, term: Self) -> Self;

    /// A bit for each lane in which `low < high`.
    #[inline(always)]
    fn less(low: &Lanes<Self>, high: &Lanes<Self>, simd: Simd) -> u32 {
        match (bytemuck::try_cast_ref(low), bytemuck::try_cast_ref(high)) {
            (Ok(low), Ok(high)) => simd.less(low, high),
            _ => (0..LANES).fold(0, |bits, lane| bits | u32::from(low[lane] < high[lane]) << lane),
        }
    }

    /// Unlike `max`, this is one instruction.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        if floor > self { floor } else { self }
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        if ceiling < self { ceiling } else { self }
    }
}

macro_rules! real {
    ($type:ident) => {
        impl Real for $type {
            const NAME: &str = stringify!($type);
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const TINY: Self = $type::MIN_POSITIVE;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                $type::sqrt(self)
            }
            #[inline(always)]
            fn fma(self, factor: Self, term: Self) -> Self {
                self.mul_add(factor, term)
            }
        }
    };
}

real!(f32);
real!(f64);
