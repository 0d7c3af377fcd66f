//! [`NarrowPhase::meet`] for sixteen pairs of spheres at once.

use super::gather::Between;
use super::law::{Triple, dot, each_axis};
use super::records::{MOBILITY, Records};
use crate::collision::{NarrowPhase, Slots, each_bit};
use crate::simd::{END_SCALE, Ends, LANES, Lanes, Real, Simd};
use scree_core::Vec3;
use scree_core::backend::Survey;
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

impl<T> Separations<T> {
    #[inline(always)]
    pub fn slots(&self, lane: usize) -> Slots {
        [self.ends[0][lane] / END_SCALE as u32, self.ends[1][lane] / END_SCALE as u32]
    }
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
    /// One over the smaller diameter.
    pub per_diameter: Lanes<T>,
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
    /// `records` are those of the store's slots. A lane that is padding or has a hole gets no reach.
    #[inline(always)]
    pub fn place(&mut self, ends: &Ends, narrow: &NarrowPhase, records: &Records<T>, simd: Simd) {
        let Between { centres, motions, reach } = records.between(ends, simd);
        let mut scales = [records.even_scale.unwrap_or_default(); LANES];
        if records.even_scale.is_none() {
            let (own, other) =
                (records.view().radii(&ends[0], simd), records.view().radii(&ends[1], simd));
            for lane in 0..LANES {
                let radius = own[lane].at_most(other[lane]);
                scales[lane] = T::ONE / (radius + radius);
            }
        }
        (self.start.ends, self.mobility, self.per_diameter) = (*ends, motions[MOBILITY], scales);
        let horizon = T::of(narrow.horizon);
        for lane in 0..LANES {
            let (apart, touching) =
                ([centres[0][lane], centres[1][lane], centres[2][lane]], centres[3][lane]);
            // Single precision would lose its digits.
            let excess = T::of(dot(apart, apart, -touching * touching));
            let apart = [T::of(apart[0]), T::of(apart[1]), T::of(apart[2])];
            let velocity = [motions[0][lane], motions[1][lane], motions[2][lane]];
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
            let is_pair = (T::of(touching) > T::ZERO) & (ends[0][lane] != ends[1][lane]);
            self.start.reach[lane] = if is_pair { reach[lane] } else { T::of(f64::NEG_INFINITY) };
        }
    }

    /// The friction and the restitution of the pairs in some lanes.
    #[inline(always)]
    pub fn surfaces(&self, narrow: &NarrowPhase, lanes: u32) -> [Lanes<T>; 2] {
        let [mut friction, mut restitution] = [[T::ZERO; LANES]; 2];
        each_bit(lanes, |lane| {
            let grains = self.start.slots(lane).map(|slot| &narrow.store.bodies[slot as usize]);
            let materials = grains.map(|grain| narrow.model.kinds[grain.kind as usize].material);
            let normal = || Vec3::from_fn(|axis, _| self.normal[axis][lane].wide());
            let surface =
                narrow.surface(materials, || grains[0].position + normal() * grains[0].radius);
            (friction[lane], restitution[lane]) =
                (T::of(surface.friction), T::of(surface.restitution));
        });
        [friction, restitution]
    }
}

/// A [`Survey`] that is still in lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct LaneSurvey<T> {
    overlap: Lanes<T>,
    inherited_overlap: Lanes<T>,
    impact_rate: Lanes<T>,
    contacts: u64,
}

impl<T: Real> LaneSurvey<T> {
    /// Counts the pairs in some lanes. `inherited` has been added to their gaps, but not the true ones.
    #[inline(always)]
    pub fn add(&mut self, pairs: &PairGeometry<T>, lanes: u32, inherited: &Lanes<T>, horizon: T) {
        self.contacts += u64::from(lanes.count_ones());
        for (lane, &inherited) in inherited.iter().enumerate() {
            let (parting, counts) = (pairs.parting[lane], lanes & 1 << lane != 0);
            let raise = |most: &mut Lanes<T>, length: T, counts: bool| {
                let relative = if counts { length * pairs.per_diameter[lane] } else { T::ZERO };
                most[lane] = most[lane].at_least(relative);
            };
            raise(&mut self.overlap, -pairs.true_gap[lane] - inherited, counts);
            raise(&mut self.inherited_overlap, inherited, counts);
            let strikes = parting.fma(horizon, pairs.gap[lane]) < T::ZERO;
            raise(&mut self.impact_rate, -parting, counts & strikes);
        }
    }

    pub fn whole(&self) -> Survey {
        let most = |lanes: &Lanes<T>| lanes.iter().fold(0.0, |all, one| one.wide().max(all));
        Survey {
            overlap: most(&self.overlap),
            inherited_overlap: most(&self.inherited_overlap),
            impact_rate: most(&self.impact_rate),
            contacts: self.contacts,
            ..Survey::default()
        }
    }
}
