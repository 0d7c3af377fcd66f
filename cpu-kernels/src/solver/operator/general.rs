//! The general contacts' share of the operator, and its coupling to the mechanism.

use super::super::Solver;
use super::super::general::GeneralConstraints;
use super::super::records::{Record, Records, Table};
use super::{Operator, Packet};
use crate::simd::{Real, without_denormals};
use rayon::prelude::*;
use scree_core::Result;
use scree_core::mechanism::{Bed, Six};
use scree_core::solver::{Report, Row, Task};
use std::ops::Range;

/// Some general contacts, and their packets in a vector.
struct Group<'a, T> {
    constraints: &'a GeneralConstraints<T>,
    packets: Range<usize>,
    /// Of its node, unless it is the seam's.
    depth: Option<usize>,
    is_anchored: bool,
}

/// The grains, for threads that write different ones.
#[derive(Clone, Copy)]
struct Shared<T>(Table<T>);

// SAFETY: its users keep to their own grains.
unsafe impl<T> Sync for Shared<T> {}

impl<T: Real> Solver<T> {
    /// Node by node and then the seam's, with packets from `first` on. Empty ones are left out.
    fn general_groups(&self, mut first: usize) -> Vec<Group<'_, T>> {
        let nodes = self.schedule.nodes.iter().zip(&self.tree.nodes).filter(|_| self.general);
        let own = nodes.flat_map(|(groups, node)| {
            [(&groups.general, Some(node.depth), false), (&groups.anchored, Some(node.depth), true)]
        });
        let all =
            own.chain([(&self.seam.groups.general, None, false)]).filter(|it| !it.0.is_empty());
        let group = |(constraints, depth, is_anchored): (_, _, _)| {
            let packets = first..first + GeneralConstraints::packets(constraints);
            first = packets.end;
            Group { constraints, packets, depth, is_anchored }
        };
        all.map(group).collect()
    }
}

impl<T: Real> Group<'_, T> {
    /// Those of its two ends, to be read.
    fn tables(&self, solver: &Solver<T>, [grains, anchors]: [&Records<T>; 2]) -> [Table<T>; 2] {
        let holders = if self.depth.is_some() { grains } else { &solver.seam.copies };
        [holders, if self.is_anchored { anchors } else { holders }].map(|it| it.view().table())
    }
}

impl<T: Real> Operator<'_, T> {
    /// After the sweep that begins the substep, which has given the points their places and masses.
    /// Its impulses are then the start.
    pub(super) fn add_general(&mut self) {
        if !self.solver.general {
            return;
        }
        for Group { constraints, .. } in self.solver.general_groups(self.plain) {
            for (frame, impulses) in constraints.frames() {
                self.frames.push(frame);
                self.applied.push(impulses);
            }
        }
        self.start.clone_from(&self.applied);
        self.solver.anchors.refresh();
        self.anchors.clone_from(&self.solver.anchors.records);
        self.anchors.stop();
    }

    /// The scratch grains and their copies on the seam must be without impulses.
    pub(super) fn find_general_free(&mut self) {
        for group in self.solver.general_groups(self.plain) {
            let tables = group.tables(self.solver, [&self.scratch, &self.solver.anchors.records]);
            let frames = &mut self.frames[group.packets];
            // SAFETY: the group was set up for such records.
            unsafe { group.constraints.find_free(tables, frames, &self.law.general, self.simd) };
        }
    }

    /// The copies on the seam must be up to date.
    pub(super) fn read_general(&self, u: &mut [Packet]) {
        let Self { solver, scratch, anchors, frames, simd, .. } = self;
        let mut rest = &mut u[self.plain..];
        let groups = solver.general_groups(self.plain).into_iter();
        let groups: Vec<_> =
            groups.map(|it| (rest.split_off_mut(..it.packets.len()), it)).collect();
        groups.into_par_iter().for_each(|(u, group)| {
            let (tables, frames) =
                (group.tables(solver, [scratch, anchors]), &frames[group.packets]);
            // SAFETY: the group was set up for such records, and they are borrowed.
            without_denormals(|| unsafe {
                group.constraints.read(tables, frames, u.unwrap_or_default(), *simd)
            });
        });
    }

    /// Adds their impulses to the scratch grains.
    pub(super) fn push_general(&mut self, x: &[Packet]) {
        let Self { solver, scratch, frames, plain, simd, halo, .. } = self;
        if !solver.general {
            return;
        }
        let seam = &mut solver.seam;
        seam.copies.stop();
        seam.copies.before.copy_from_slice(&seam.copies.now);
        let tables = [Shared(scratch.table()), Shared(seam.copies.table())];
        let mut groups = solver.general_groups(*plain);
        groups.sort_by_key(|group| (group.depth, group.is_anchored));
        for level in groups.chunk_by(|a, b| (a.depth, a.is_anchored) == (b.depth, b.is_anchored)) {
            level.par_iter().for_each(|Group { constraints, packets, depth, is_anchored }| {
                let (table, ends) =
                    (tables[usize::from(depth.is_none())].0, 2 - usize::from(*is_anchored));
                let (frames, x) = (&frames[packets.clone()], &x[packets.clone()]);
                // SAFETY: it was set up for such records, and nodes of one depth share no grain.
                without_denormals(|| unsafe { constraints.push((table, ends), frames, x, *simd) });
            });
        }
        if !solver.seam.is_empty() {
            solver.seam.send_changes(*halo);
            solver.seam.add_changes(scratch.window(), *halo);
        }
    }

    /// This rank's, on each wall and part.
    fn anchor_loads(&self, x: &[Packet]) -> Vec<[f64; 6]> {
        let mut loads = vec![[0.0; 6]; self.anchors.now.len()];
        for group in self.solver.general_groups(self.plain).into_iter().filter(|it| it.is_anchored)
        {
            group.constraints.add_loads(
                &self.frames[group.packets.clone()],
                &x[group.packets],
                &mut loads,
            );
        }
        loads
    }

    pub(super) fn solve_with_rig(&mut self, x: &mut Vec<Packet>, task: &Task) -> Result<Report> {
        let (mut rig, law) =
            (std::mem::take(&mut self.solver.anchors.loads.rig), self.friction_law());
        let report = rig.solve(self, x, task, law);
        self.solver.anchors.loads.rig = rig;
        report
    }

    /// Makes their impulses `x`, and leaves the grains as they are.
    pub(super) fn store_general(&mut self, x: &[Packet]) {
        if !self.solver.general {
            return;
        }
        self.solver.anchors.loads.loads = self.anchor_loads(x);
        let Solver { schedule, seam, .. } = &mut *self.solver;
        let nodes = schedule.nodes.iter_mut().flat_map(|it| [&mut it.general, &mut it.anchored]);
        let mut first = self.plain;
        for constraints in nodes.chain([&mut seam.groups.general]).filter(|it| !it.is_empty()) {
            constraints.store(&self.frames[first..], &x[first..]);
            first += constraints.packets();
        }
    }

    /// The scratch grains and their copies must carry their names.
    pub(super) fn add_general_rows(&self, rows: &mut Vec<Row>) {
        for group in self.solver.general_groups(self.plain) {
            let tables = group.tables(self.solver, [&self.scratch, &self.anchors]);
            let walls = group.is_anchored.then(|| self.solver.anchors.loads.walls());
            let (frames, x) = (&self.frames[group.packets.clone()], &self.start[group.packets]);
            // SAFETY: the group was set up for such records.
            unsafe {
                group.constraints.add_rows(
                    (tables, walls),
                    (frames, x),
                    &self.law.general,
                    self.simd,
                    rows,
                )
            };
        }
    }
}

impl<T: Real> Bed for Operator<'_, T> {
    fn loads(&mut self, x: &Vec<Packet>, parts: usize) -> Vec<[f64; 6]> {
        let mut loads = self.anchor_loads(x).split_off(self.solver.anchors.loads.walls());
        loads.resize(parts, [0.0; 6]);
        self.halo.comm().sum(loads.as_flattened_mut());
        loads
    }

    fn move_parts(&mut self, changes: &[Six]) {
        let records = &mut self.anchors.now[self.solver.anchors.loads.walls()..];
        for (record, change) in records.iter_mut().zip(changes) {
            let [x, y, z, u, v, w]: [f64; 6] = (*change).into();
            *record = Record([x, y, z, 0.0, u, v, w, 1.0].map(T::of));
        }
    }

    fn misfit(&mut self, x: &Vec<Packet>, u: &Vec<Packet>) -> [f64; 2] {
        let (frames, convex) = (&self.frames, self.law.convex);
        let [misfit, effort, _] = self.sum(
            #[inline(always)]
            |at| match convex {
                true => frames[at].misfits::<true>(&x[at], &u[at]),
                false => frames[at].misfits::<false>(&x[at], &u[at]),
            },
        );
        [misfit, effort]
    }
}
