//! [`NarrowPhase::meet`] for sixteen pairs of spheres at once.

use super::gather::Quad;
use super::law::{Triple, dot, each_axis};
use super::records::{MOBILITY, Records};
use crate::collision::NarrowPhase;
use crate::simd::{END_SCALE, Ends, LANES, Lanes, Real, Scalar, Simd, gather_quads};
use scree_core::Grain;
use scree_core::contact::SLIGHT_TURN;

/// A pair is tracked if it would turn by this many radians in the step.
pub(super) const TRACKED_TURN: f64 = 0.01;

/// Pairs as the step found them. Unlike the lanes of a batch, these may share grains.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Separations<T> {
    pub ends: Ends,
    /// From the holder's centre to the partner's, m.
    pub apart: [Lanes<T>; 3],
    /// The sum of the radii.
    pub touching: Lanes<T>,
    /// The sum of the grains' reaches, m. Minus infinity where no pair is waiting.
    pub reach: Lanes<T>,
}

/// Pairs of this rank's spheres, before they are set up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PairGeometry<T> {
    pub start: Separations<T>,
    pub normal: [Lanes<T>; 3],
    /// Along the normal, m.
    pub gap: Lanes<T>,
    pub true_gap: Lanes<T>,
    /// The sum of the inverse masses.
    pub mobility: Lanes<T>,
    /// Positive if the pair must be tracked.
    pub excess_turn: Lanes<T>,
    /// The speed of separation, m/s.
    pub parting: Lanes<T>,
    /// Over the smaller diameter.
    pub overlap: Lanes<T>,
    /// See [`scree_core::backend::Survey::impact_rate`].
    pub impact_rate: Lanes<T>,
}

/// The normal, the gap along it and the true gap, as `contact::spheres` finds them. `touching` is
/// the sum of the radii, and `excess` the square of the distance less that of `touching`.
#[inline(always)]
pub(super) fn aim<T: Real>(
    apart: Triple<T>,
    velocity: Triple<T>,
    touching: T,
    excess: T,
    horizon: T,
) -> (Triple<T>, T, T) {
    let true_gap = excess / (dot(apart, apart, T::ZERO).sqrt() + touching);
    let (closing, speed_squared) =
        (-dot(apart, velocity, T::ZERO), dot(velocity, velocity, T::TINY));
    let slight = T::of(SLIGHT_TURN) * touching;
    let brisk = speed_squared * horizon * horizon > slight * slight;
    let aims = brisk & (excess > T::ZERO) & (closing > T::ZERO);
    let root = closing.fma(closing, -(speed_squared * excess)).at_least(T::ZERO).sqrt();
    let time = if aims { ((closing - root) / speed_squared).at_most(horizon) } else { T::ZERO };
    let [x, y, z] = each_axis(
        #[inline(always)]
        |axis| velocity[axis].fma(time, apart[axis]),
    );
    // Coincident centres get some direction.
    let ahead = [x, y, if dot([x, y, z], [x, y, z], T::ZERO) > T::TINY { z } else { T::ONE }];
    let per_length = T::ONE / dot(ahead, ahead, T::ZERO).sqrt();
    let normal = each_axis(
        #[inline(always)]
        |axis| ahead[axis] * per_length,
    );
    (normal, if aims { dot(normal, apart, -touching) } else { true_gap }, true_gap)
}

impl<T: Real> PairGeometry<T> {
    /// Finds all but the reaches from the ends. `records` are those of the store's slots.
    #[inline(always)]
    pub fn place(&mut self, narrow: &NarrowPhase, records: &Records<T>, simd: Simd) {
        assert_eq!(records.now.len(), narrow.store.bodies.len());
        const WORDS: u32 = (size_of::<Grain>() / size_of::<f64>()) as u32;
        const _: () = assert!(std::mem::offset_of!(Grain, radius) == 3 * size_of::<f64>());
        let (mut spheres, mut motions) = ([[[0.0f64; LANES]; 4]; 2], [[[T::ZERO; LANES]; 4]; 2]);
        for ((ends, sphere), motion) in self.start.ends.iter().zip(&mut spheres).zip(&mut motions) {
            records.view().gather_quad(Quad::Linear, ends, motion, simd);
            let mut words = *ends;
            words.iter_mut().for_each(|end| *end = *end / END_SCALE as u32 * WORDS);
            let grains = narrow.store.bodies.as_ptr().cast();
            // SAFETY: the gather above has checked the ends against as many records as there are
            // grains, and a grain begins with its centre and its radius.
            unsafe { gather_quads::<f64, 1>(grains, &words, sphere, simd) };
        }
        let ([a, b], [own, other], horizon) = (&spheres, &motions, T::of(narrow.horizon));
        for lane in 0..LANES {
            let apart = [b[0][lane] - a[0][lane], b[1][lane] - a[1][lane], b[2][lane] - a[2][lane]];
            let touching = a[3][lane] + b[3][lane];
            // Single precision would lose its digits.
            let excess = T::of(dot(apart, apart, -touching * touching));
            let apart = [T::of(apart[0]), T::of(apart[1]), T::of(apart[2])];
            let velocity = each_axis(
                #[inline(always)]
                |axis| other[axis][lane] - own[axis][lane],
            );
            let (normal, gap, true_gap) = aim(apart, velocity, T::of(touching), excess, horizon);
            let parting = dot(normal, velocity, T::ZERO);
            for axis in 0..3 {
                (self.start.apart[axis][lane], self.normal[axis][lane]) =
                    (apart[axis], normal[axis]);
            }
            self.start.touching[lane] = T::of(touching);
            (self.gap[lane], self.true_gap[lane], self.parting[lane]) = (gap, true_gap, parting);
            let turn = T::of(TRACKED_TURN * touching);
            self.excess_turn[lane] =
                dot(velocity, velocity, T::ZERO).fma(horizon * horizon, -(turn * turn));
            self.mobility[lane] = own[MOBILITY][lane] + other[MOBILITY][lane];
            let scale = T::ONE / T::of(2.0 * a[3][lane].at_most(b[3][lane]));
            self.overlap[lane] = -true_gap * scale;
            let strikes = parting.fma(horizon, gap) < T::ZERO;
            self.impact_rate[lane] = if strikes { -parting * scale } else { T::ZERO };
        }
    }
}
