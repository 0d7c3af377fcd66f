//! Reading four neighbouring numbers of a cluster's grains into lanes.

use crate::simd::{LANES, Lanes, Simd, gather_quads};
use scree_core::Grain;
use std::mem::offset_of;

const WORDS: usize = size_of::<Grain>() / size_of::<f64>();

/// With the radius.
pub(super) const POSITION: usize = offset_of!(Grain, position) / size_of::<f64>();
/// With the mass.
pub(super) const VELOCITY: usize = offset_of!(Grain, velocity) / size_of::<f64>();
pub(super) const SPIN: usize = offset_of!(Grain, spin) / size_of::<f64>();

const _: () = assert!(offset_of!(Grain, radius) == (POSITION + 3) * size_of::<f64>());
const _: () = assert!(offset_of!(Grain, mass) == (VELOCITY + 3) * size_of::<f64>());

/// The words from `first` on. Lanes beyond the last grain repeat it.
#[inline(always)]
pub(super) fn grain_words(grains: &[Grain], first: usize, simd: Simd) -> [Lanes<f64>; 4] {
    assert!(first + 4 <= WORDS && !grains.is_empty());
    let (mut words, base) = ([[0.0; LANES]; 4], grains.as_ptr().cast::<f64>().wrapping_add(first));
    // SAFETY: the slots and the words are within the grains, and any bits are a number.
    unsafe {
        if grains.len() >= LANES {
            gather_quads::<f64, WORDS>(
                base,
                &std::array::from_fn(|lane| lane as u32),
                &mut words,
                simd,
            );
        } else {
            let slots = std::array::from_fn(|lane| lane.min(grains.len() - 1) as u32);
            gather_quads::<f64, WORDS>(base, &slots, &mut words, simd);
        }
    }
    words
}
