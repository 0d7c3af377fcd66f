//! The constraints of one node of the dissection, or of the seam.

use super::batch::Group;
use super::general::GeneralConstraints;
use super::graph::Graph;
use super::kernel::AHEAD;
use super::law::Law;
use super::records::{Records, Window};
use super::standby::Standby;
use crate::simd::{Real, Simd};
use scree_core::backend::{Pass, Trial};

/// A sweep goes through the tree once for each, with the seam's impulses added in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Interior,
    /// The nodes over grains that a seam has copies of.
    Boundary,
}

/// Only leaves have walls.
#[derive(Debug, Default)]
pub(super) struct Groups<T> {
    /// Between plain spheres.
    pub spheres: Group<T>,
    pub standby: Standby<T>,
    /// Unused in the seam.
    pub graph: Graph<T>,
    pub walls: Group<T>,
    /// General contacts between grains.
    pub general: GeneralConstraints<T>,
    /// Those with walls and parts.
    pub anchored: GeneralConstraints<T>,
}

impl<T: Real> Groups<T> {
    /// For a pass, prepares the records if it `prepares`, and runs all but the anchored constraints
    /// if it `sweeps`. It is a function of its own, so that the kernels are compiled once.
    #[inline(never)]
    pub fn pass(
        &mut self,
        records: &mut Window<T>,
        [prepares, sweeps]: [bool; 2],
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        simd.run(
            #[inline(always)]
            |simd| {
                if sweeps {
                    self.spheres.prefetch_start(AHEAD);
                }
                if prepares {
                    records.prepare(pass, law);
                }
                if sweeps {
                    self.run(records, law, pass, simd);
                }
            },
        );
    }

    #[inline(always)]
    fn run(&mut self, records: &mut Window<T>, law: &Law<T>, pass: Pass, simd: Simd) {
        self.walls.prefetch_start(2 * AHEAD);
        self.standby.prepare(&mut self.spheres, records, law, pass, simd);
        self.spheres.run::<false>(records.reborrow(), law, pass, simd);
        self.general.balls.run(records.reborrow(), &law.general, pass, simd);
        // SAFETY: they were set up for the records of this window.
        unsafe { self.general.run::<2>([records.table(); 2], law, pass, simd) };
        self.walls.run::<true>(records.reborrow(), law, pass, simd);
    }

    /// Calls `each` with the ends of its pairs of plain spheres, those on standby too.
    pub fn visit_records(&self, mut each: impl FnMut(usize)) {
        let mut waiting = Vec::new();
        self.standby.list(&mut waiting, Simd::widest());
        let all = self.spheres.pairs().map(|(_, slots)| slots).chain(waiting);
        all.flatten().for_each(|slot| each(slot as usize));
    }

    /// No radius in `records` is under `least_radius`.
    #[inline(always)]
    pub fn measure(
        &self,
        [records, anchors]: [&Records<T>; 2],
        law: &Law<T>,
        least_radius: f64,
        simd: Simd,
    ) -> Trial {
        let overlap = self.standby.overlap(records, law, simd);
        let mut trial = Trial { overlap, spared: self.standby.spared, ..Trial::default() }
            .and(self.spheres.measure::<false>(records, law, least_radius, simd))
            .and(self.walls.measure::<true>(records, law, least_radius, simd));
        for (general, partners) in [(&self.general, records), (&self.anchored, anchors)] {
            if !general.is_empty() {
                let tables = [records.view().table(), partners.view().table()];
                // SAFETY: they were set up for these records.
                trial = trial.and(unsafe { general.measure(tables, law, simd) });
            }
        }
        trial
    }
}
