//! The two precisions of a sweep.

use super::{LANES, Lanes, Simd};
use scree_core::contact::scalar::Scalar;

#[cfg(target_arch = "x86_64")]
use super::x86::Transposed;
#[cfg(not(target_arch = "x86_64"))]
use std::marker::Sized as Transposed;

/// `f32` or `f64`.
pub(crate) trait Real: Scalar + Transposed {
    /// A bit for each lane in which `low < high`.
    #[inline(always)]
    fn less(low: &Lanes<Self>, high: &Lanes<Self>, simd: Simd) -> u32 {
        match (bytemuck::try_cast_ref(low), bytemuck::try_cast_ref(high)) {
            (Ok(low), Ok(high)) => simd.less(low, high),
            _ => (0..LANES).fold(0, |bits, lane| bits | u32::from(low[lane] < high[lane]) << lane),
        }
    }
}

impl Real for f32 {}
impl Real for f64 {}
