//! General contacts in batches. A lane has a whole pair, so its bodies are gathered once for all
//! of its points.
//!
//! Impulses and masses are kept over a unit mass of the pair's own, and arms over their bodies'
//! radii, which keeps single precision from any size of grain. A wall or a part is an anchor: its
//! record is only read, and what the grains do to it is summed apart.

mod anchors;
mod balls;
mod bodies;
mod follow;
mod kernel;
mod masses;
mod operator;
mod outcome;
mod set_up;
mod sides;
mod walls;

pub(super) use anchors::Anchors;

use super::records::{Ends, Record};
use crate::simd::{LANES, Lanes, Real, Wide};
use scree_core::contact::follow::Curvatures;
use scree_core::contact::impact::Impact;
use scree_core::contact::law::PairLaws;
use scree_core::contact::spring::Spring;
use std::ops::Range;

type Vectors<T> = [Lanes<T>; 3];

/// With forces over each pair's unit mass.
type Laws<T> = Wide<PairLaws<T>, T, 7>;
type Impacts<T> = Wide<Impact<T>, T, 7>;
type Springs<T> = Wide<Spring<T>, T, 11>;

/// Pairs that share no grain.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Pairs<T> {
    ends: Ends,
    /// For each end, [`scree_core::grain::Inertia::turning`] in world axes: xx, yy, zz, yz, zx, xy.
    turning: [[Lanes<T>; 6]; 2],
    /// For each end, the unit mass over its mass, as the points were last weighed.
    shares: [Lanes<T>; 2],
    friction: Lanes<T>,
    /// kg.
    unit: Lanes<T>,
    /// One over the lesser thickness, 1/m.
    per_diameter: Lanes<T>,
    /// The relative shift and each end's turn when the points last followed. Until the warm start,
    /// the rates of those.
    moved: [Vectors<T>; 3],
    /// For each end, 0 if a turn leaves its surface in place, and otherwise 1.
    turns: [Lanes<T>; 2],
    /// Their points.
    points: Range<usize>,
}

/// One point of each of those pairs, or padding.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Points<T> {
    normal: Vectors<T>,
    arms: [Vectors<T>; 2],
    /// Before the current substep, without any set.
    gap: Lanes<T>,
    /// The same at the start of the step.
    first_gap: Lanes<T>,
    /// See [`scree_core::contact::ContactPoint::nudge`].
    nudge: Lanes<T>,
    /// On the partner. Until the warm start, per second.
    impulse: Vectors<T>,
    /// The relative velocity that a unit impulse along the normal gives. Until the warm start, this
    /// and the masses hold an anchor's own mobilities.
    response: Vectors<T>,
    normal_mass: Lanes<T>,
    /// The least in any direction across the normal.
    sliding_mass: Lanes<T>,
    curvatures: Wide<Curvatures<T>, T, 14>,
}

/// What the laws beyond friction need of each point.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
struct PointLaws<T> {
    /// An angular impulse, as [`Points::impulse`] is a linear one.
    torque: Vectors<T>,
    rolling_mass: Lanes<T>,
    spinning_mass: Lanes<T>,
    /// m.
    set: Lanes<T>,
}

/// General contacts that one thread sweeps in order.
#[derive(Debug, Default)]
pub(super) struct GeneralConstraints<T> {
    pairs: Vec<Pairs<T>>,
    points: Vec<Points<T>>,
    /// For each of `pairs`, or none.
    pair_laws: Vec<Laws<T>>,
    /// For each of `points`, or none.
    point_laws: Vec<PointLaws<T>>,
    /// Likewise.
    impacts: Vec<Impacts<T>>,
    /// Likewise.
    springs: Vec<Springs<T>>,
    /// With springs, for each of `pairs`: each end's turn when they last stretched, a sphere's too.
    rolled: Vec<[Vectors<T>; 2]>,
    /// Whether every pair has springs, and no resistance to rolling or spinning.
    only_springs: bool,
    /// If it has any, it has none of the above.
    pub balls: balls::Balls<T>,
    /// With anchors: for each, the impulse and its moment that the last pass came to, N s.
    loads: Vec<Record<T>>,
    /// For each of `pairs` its [`scree_core::model::Wall::belt_velocity`], or none.
    belts: Vec<Vectors<T>>,
    /// For each of `points` the sum of its impulses before the current substep, or none.
    earlier: Vec<Vectors<T>>,
    /// Whether an anchor yields to the grains, which a lane does not see.
    yielding: bool,
}

impl<T: Real> GeneralConstraints<T> {
    /// Whether it has nothing but perhaps [`Self::balls`].
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    fn records_at(&self, constraint: usize) -> [usize; 2] {
        let ends = &self.pairs[constraint / LANES].ends;
        ends.map(|end| end[constraint % LANES] as usize / super::records::END_SCALE)
    }

    /// The constraints of the pairs that have one of these records.
    pub fn constraints_with(&self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let constraints = 0..self.pairs.len() * LANES;
        constraints
            .filter(|&constraint| self.records_at(constraint).into_iter().any(&wanted))
            .collect()
    }

    /// The records of a pair that carries a load.
    pub fn loaded(&self, constraint: usize) -> Option<[usize; 2]> {
        let points = &self.points[self.pairs[constraint / LANES].points.clone()];
        let mut parts = points.iter().flat_map(|points| &points.impulse);
        parts.any(|part| part[constraint % LANES] != T::ZERO).then(|| self.records_at(constraint))
    }
}
