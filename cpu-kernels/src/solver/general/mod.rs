//! General contacts in batches. A lane has a whole pair, so its bodies are gathered once for all
//! of its points.
//!
//! Impulses and masses are kept over a unit mass of the pair's own, and arms over their bodies'
//! radii, which keeps single precision from any size of grain. A wall or a part is an anchor: its
//! record is only read, and what the grains do to it is summed apart.

mod anchors;
mod kernel;
mod law;
mod outcome;
mod set_up;
mod sides;

pub(super) use anchors::Anchors;

use super::batch::Bounce;
use super::records::{Ends, Record};
use crate::simd::{LANES, Lanes, Real};
use std::ops::Range;

type Vectors<T> = [Lanes<T>; 3];

/// Pairs that share no grain.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Pairs<T> {
    ends: Ends,
    /// For each end, [`scree_core::grain::Build::turning`] in world axes: xx, yy, zz, yz, zx, xy.
    turning: [[Lanes<T>; 6]; 2],
    /// For each end, the unit mass over its mass, as the points were last weighed.
    shares: [Lanes<T>; 2],
    friction: Lanes<T>,
    /// kg.
    unit: Lanes<T>,
    /// One over the lesser thickness, 1/m.
    per_diameter: Lanes<T>,
    /// Their points.
    points: Range<usize>,
}

/// One point of each of those pairs, or padding.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Points<T> {
    normal: Vectors<T>,
    arms: [Vectors<T>; 2],
    /// At the start of the step.
    gap: Lanes<T>,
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
}

/// The [`scree_core::model::Laws`] of some pairs, with forces over the unit mass.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
struct PairLaws<T> {
    rolling: Lanes<T>,
    spinning: Lanes<T>,
    cohesion: Lanes<T>,
    cohesion_range: Lanes<T>,
    /// 0 for none.
    stiffness: Lanes<T>,
    damping: Lanes<T>,
    crushing: Lanes<T>,
}

/// What those laws need of each point.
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
    pair_laws: Vec<PairLaws<T>>,
    /// For each of `points`, or none.
    point_laws: Vec<PointLaws<T>>,
    /// Likewise.
    bounces: Vec<Bounce<T>>,
    /// With anchors: for each, the impulse and its moment that the last pass came to, N s.
    loads: Vec<Record<T>>,
    /// Whether an anchor yields to the grains, which a lane does not see.
    yielding: bool,
    /// Whether any law has a crushing limit.
    crushes: bool,
}

impl<T: Real> GeneralConstraints<T> {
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
