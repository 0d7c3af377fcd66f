//! The walls and the parts as general contacts meet them, and the loads that they take.

use super::GeneralConstraints;
use crate::collision::NarrowPhase;
use crate::simd::Real;
use crate::solver::records::{Record, Records, Shift, Table};
use scree_core::backend::{Pass, WallLoad};
use scree_core::mechanism::{PartMotion, Rig};
use scree_core::model::Trajectory;
use scree_core::{Comm, Vec3};

/// An impulse and its moment about an anchor's pivot.
type Wrench = [f64; 6];

#[derive(Debug, Default)]
pub(in crate::solver) struct Anchors<T> {
    /// The walls and then the parts, with a radius of 1 m. Empty without general contacts.
    pub records: Records<T>,
    pub loads: AnchorLoads,
}

/// What is only touched between passes.
#[derive(Debug, Default)]
pub(in crate::solver) struct AnchorLoads {
    pub rig: Rig,
    /// For each wall.
    trajectories: Vec<Option<Trajectory>>,
    /// For each anchor, this rank's load in the current substep.
    pub loads: Vec<Wrench>,
    /// The same as it was after the pass before.
    last: Vec<Wrench>,
    /// The sums over the substeps before.
    earlier: Vec<Wrench>,
    /// Their count.
    substeps: u32,
}

impl<T: Real> Anchors<T> {
    pub fn set_up(&mut self, narrow: &NarrowPhase) {
        let walls = narrow.model.walls.iter().filter(|_| narrow.is_general());
        let trajectories: Vec<_> =
            walls.map(|wall| Some(narrow.trajectories[wall.movement?])).collect();
        let count =
            trajectories.len() + narrow.tools.iter().map(|tool| tool.part + 1).max().unwrap_or(0);
        let none = vec![[0.0; 6]; count];
        let (loads, last, earlier) = (none.clone(), none.clone(), none);
        self.loads =
            AnchorLoads { rig: Rig::default(), trajectories, loads, last, earlier, substeps: 0 };
        self.records.resize(count, true);
        // SAFETY: the records are borrowed whole.
        (0..count).for_each(|anchor| unsafe {
            place(self.records.table(), anchor, &PartMotion::default())
        });
    }

    /// For each anchor that the grains can move, how its contacts see that.
    pub fn mobilities(&self) -> Vec<Option<nalgebra::Matrix6<f64>>> {
        let of = |anchor: usize| {
            let mobility =
                self.loads.rig.split_mobility(anchor.checked_sub(self.loads.trajectories.len())?);
            (mobility.trace() > 0.0).then_some(mobility)
        };
        (0..self.loads.loads.len()).map(of).collect()
    }

    /// Makes the parts' records what the last pass left of the parts.
    pub fn refresh(&mut self) {
        // SAFETY: the records are borrowed whole.
        unsafe { self.loads.place_parts(self.records.table()) };
    }
}

/// # Safety
/// The table has the anchor, and no other thread touches it.
unsafe fn place<T: Real>(table: Table<T>, anchor: usize, motion: &PartMotion) {
    let PartMotion { velocity: v, spin: w, shift, turn } = *motion;
    let wide = |of: Vec3| Shift([of.x, of.y, of.z, 0.0].map(T::of));
    // SAFETY: the caller vouches for it.
    unsafe {
        *table.now.add(anchor) = Record([v.x, v.y, v.z, 0.0, w.x, w.y, w.z, 1.0].map(T::of));
        *table.shift.add(anchor) = wide(shift);
        *table.turn.add(anchor) = wide(turn);
    }
}

impl AnchorLoads {
    /// How many anchors come before the parts.
    pub fn walls(&self) -> usize {
        self.trajectories.len()
    }

    /// Moves the anchors on as `pass` does the grains.
    ///
    /// # Safety
    /// The table is that of these anchors, and no other thread touches it.
    pub unsafe fn open<T: Real>(&mut self, table: Table<T>, pass: Pass, substep: f64) {
        self.rig.open(pass);
        if pass == Pass::Next {
            self.substeps += 1;
            let sums = self.earlier.as_flattened_mut().iter_mut();
            sums.zip(self.loads.as_flattened()).for_each(|(sum, load)| *sum += load);
        }
        let time = f64::from(self.substeps) * substep;
        for (wall, trajectory) in self.trajectories.iter().enumerate() {
            let Some(Trajectory { linear, angular, .. }) = trajectory else { continue };
            let rate = |[rate, gain]: &[Vec3; 2]| rate + gain * (time + 0.5 * substep);
            let way = |[rate, gain]: &[Vec3; 2]| (rate + gain * (0.5 * time)) * time;
            let (velocity, spin, shift, turn) =
                (rate(linear), rate(angular), way(linear), way(angular));
            // SAFETY: the caller vouches for it.
            unsafe { place(table, wall, &PartMotion { velocity, spin, shift, turn }) };
        }
        // SAFETY: likewise.
        unsafe { self.place_parts(table) };
        std::mem::swap(&mut self.loads, &mut self.last);
        self.loads.fill([0.0; 6]);
    }

    /// # Safety
    /// As for [`Self::open`].
    unsafe fn place_parts<T: Real>(&self, table: Table<T>) {
        if self.rig.feels_grains() {
            for (part, anchor) in (self.trajectories.len()..self.loads.len()).enumerate() {
                // SAFETY: the caller vouches for it.
                unsafe { place(table, anchor, &self.rig.motion(part)) };
            }
        }
    }

    /// Adds what one group came to in the pass. Groups must come in a fixed order.
    pub fn collect<T: Real>(&mut self, general: &GeneralConstraints<T>) {
        for (sum, Record([x, y, z, _, u, v, w, _])) in self.loads.iter_mut().zip(&general.loads) {
            sum.iter_mut().zip([x, y, z, u, v, w]).for_each(|(sum, part)| *sum += part.wide());
        }
    }

    /// Ends the pass with the mechanism's share of it.
    pub fn close(&mut self, pass: Pass, comm: &dyn Comm) {
        if self.rig.feels_grains() {
            // What the pass before left has been used, so its list takes the changes.
            let walls = self.trajectories.len();
            let pairs = self.last.as_flattened_mut().iter_mut().zip(self.loads.as_flattened());
            pairs.for_each(|(last, load)| *last = load - *last);
            self.last.resize(walls + self.rig.parts(), [0.0; 6]);
            comm.sum(self.last[walls..].as_flattened_mut());
            self.rig.push(&self.last[walls..]);
            self.last.truncate(self.loads.len());
        }
        self.rig.sweep(pass);
    }

    /// On each wall, averaged over a step of `seconds`. None without general contacts.
    pub fn wall_loads(&self, seconds: f64) -> impl Iterator<Item = WallLoad> {
        self.trajectories.iter().zip(&self.loads).zip(&self.earlier).map(
            move |((trajectory, last), earlier)| {
                let mean = |first: usize| {
                    Vec3::from_fn(|axis, _| (last[first + axis] + earlier[first + axis]) / seconds)
                };
                let pivot = trajectory.map_or(Vec3::zeros(), |trajectory| trajectory.pivot);
                WallLoad { force: mean(0), torque: mean(3) + pivot.cross(&mean(0)) }
            },
        )
    }
}
