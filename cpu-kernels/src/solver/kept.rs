//! The histories that the contact graph keeps beside its lanes.

use super::batch::{Batch, Group};
use super::graph::Graph;
use super::kernel::AHEAD;
use super::law::{Law, dot};
use super::records::{MOBILITY, Records};
use crate::collision::each_bit;
use crate::simd::{LANES, Lanes, Real, Simd, prefetch};
use crate::tiling::make_room;
use scree_core::Vec3;
use scree_core::backend::Release;
use scree_core::contact::impact::rebound_of;
use scree_core::state::{History, PartnerKey};

/// A [`History`] in the sweep's precision, which it gives back bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Kept<T> {
    force: [T; 3],
    rebound: f32,
    inherited: f32,
}

impl<T: Real> Kept<T> {
    #[inline(always)]
    pub fn of(history: &History) -> Self {
        let History { force, rebound, inherited, .. } = *history;
        Self { force: [T::of(force.x), T::of(force.y), T::of(force.z)], rebound, inherited }
    }

    /// With the grain of this id, if there is anything to carry over.
    pub fn history(&self, partner: u64) -> Option<History> {
        let Self { force, rebound, inherited } = *self;
        let (partner, force) = (PartnerKey(partner), Vec3::from(force.map(T::wide)));
        (*self != Self::default()).then_some(History { partner, force, rebound, inherited })
    }
}

/// What few scenes need for long.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Extras {
    pub rebound: Lanes<f32>,
    pub inherited: Lanes<f32>,
}

/// They change only at a commit, so a step can be taken again. Padding has zeros.
#[derive(Clone, Debug, Default)]
pub(super) struct KeptHistories<T> {
    /// For each batch, N.
    pub forces: Vec<[Lanes<T>; 3]>,
    /// For each batch, or none.
    pub extras: Vec<Extras>,
}

impl<T: Real> KeptHistories<T> {
    pub fn clear(&mut self) {
        self.forces.clear();
        self.extras.clear();
    }

    #[inline(always)]
    pub fn grow_to(&mut self, batches: usize) {
        if batches > self.forces.len() {
            make_room(&mut self.forces, batches);
            self.forces.resize(batches, Default::default());
            self.extras.resize(if self.extras.is_empty() { 0 } else { batches }, Extras::default());
        }
    }

    /// A lane that has joined since the last commit has none.
    #[inline(always)]
    pub fn get(&self, constraint: usize) -> Kept<T> {
        let (at, lane) = (constraint / LANES, constraint % LANES);
        let force = self.forces.get(at).map(|[x, y, z]| [x[lane], y[lane], z[lane]]);
        let extras = self.extras.get(at).map(|it| (it.rebound[lane], it.inherited[lane]));
        let (rebound, inherited) = extras.unwrap_or_default();
        Kept { force: force.unwrap_or_default(), rebound, inherited }
    }

    #[inline(always)]
    pub fn set(&mut self, constraint: usize, kept: &Kept<T>) {
        let (at, lane) = (constraint / LANES, constraint % LANES);
        (0..3).for_each(|axis| self.forces[at][axis][lane] = kept.force[axis]);
        if kept.rebound != 0.0 || kept.inherited != 0.0 {
            self.extras.resize(self.forces.len(), Extras::default());
        }
        if let Some(extras) = self.extras.get_mut(at) {
            (extras.rebound[lane], extras.inherited[lane]) = (kept.rebound, kept.inherited);
        }
    }
}

/// How a step has ended.
pub(super) struct Ending<'a, T> {
    pub records: &'a Records<T>,
    pub law: &'a Law<T>,
    pub release: Release,
    pub substeps: u32,
}

impl<T: Real> Graph<T> {
    /// Keeps what the step has left in the group's lanes.
    #[inline(always)]
    pub fn keep(&mut self, group: &Group<T>, ending: &Ending<T>, simd: Simd) {
        let (Ending { records, law, release, substeps }, kept) = (ending, &mut self.histories);
        self.waste +=
            (group.padding() as u64).saturating_sub(self.tidy_padding) * u64::from(*substeps);
        kept.grow_to(group.batches.len());
        for ((batch, ends), forces) in
            group.batches.iter().zip(group.ends.batches()).zip(&mut kept.forces)
        {
            prefetch(
                std::ptr::from_ref(&batch.impulse).wrapping_byte_add(AHEAD * size_of::<Batch<T>>()),
            );
            let mut scales =
                [law.per_substep / (records.even_mobility + records.even_mobility); LANES];
            if !records.even {
                let mobilities = records.view().motions(ends, simd)[MOBILITY];
                for lane in 0..LANES {
                    scales[lane] = law.per_substep / mobilities[lane];
                }
            }
            for (lane, &scale) in scales.iter().enumerate() {
                for (force, impulse) in forces.iter_mut().zip(&batch.impulse) {
                    // No zero keeps its sign, as none does in a history that is not stored.
                    force[lane] = if impulse[lane] == T::ZERO {
                        T::ZERO
                    } else {
                        impulse[lane] * scale + T::ZERO
                    };
                }
            }
        }
        if !group.bounces.is_empty() {
            kept.extras.resize(group.batches.len(), Extras::default());
        }
        let seconds = law.substep.wide() * f64::from(*substeps);
        for extras in &mut kept.extras {
            for left in &mut extras.inherited {
                *left = release.left_of((*left).into(), seconds) as f32;
            }
        }
        for (at, (bounce, extras)) in group.bounces.iter().zip(&mut kept.extras).enumerate() {
            let (batch, mut open) = (&group.batches[at], [0.0; LANES]);
            for (lane, open) in open.iter_mut().enumerate() {
                let [normal, impulse] =
                    [&batch.normal, &batch.impulse].map(|[x, y, z]| [x[lane], y[lane], z[lane]]);
                *open = f32::from(bounce.impacts.get(lane).is_open(dot(normal, impulse, T::ZERO)));
            }
            extras.rebound = [0.0; LANES];
            each_bit(simd.less(&[0.0; LANES], &open), |lane| {
                let constraint = at * LANES + lane;
                let energy =
                    group.owed(constraint, records, law) * group.mobility(constraint, records);
                extras.rebound[lane] = rebound_of(energy) + 0.0;
            });
        }
        if group.bounces.is_empty() && kept.extras.iter().all(|extras| *extras == Extras::default())
        {
            kept.extras = Vec::new();
        }
    }
}
