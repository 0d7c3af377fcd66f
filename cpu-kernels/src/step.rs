//! One try at a step: its contacts, and then their substeps.

use crate::collision::{Collision, End, Found, NarrowPhase, Pair, Searched};
use crate::simd::{Real, Simd};
use crate::solver::{Law, Operator, Solver};
use crate::storage::Grains;
use crate::store::Store;
use crate::tiling::TILE;
use rayon::prelude::*;
use scree_core::backend::{
    Committed, Contact, Contacts, Environment, Place, Search, SubstepLaw, Substeps, Survey, Trial,
};
use scree_core::contact::Anchors;
use scree_core::geometry::Aabb;
use scree_core::mechanism::Rig;
use scree_core::model::Filter;
use scree_core::solver::{Report, Row, Task};
use scree_core::{Grain, Halo, Model, Result};

pub(super) struct Step<'a, T> {
    pub model: &'a Model,
    pub simd: Simd,
    pub store: &'a mut Store,
    pub collision: &'a mut Collision,
    pub solver: &'a mut Solver<T>,
    pub environment: Environment,
    pub search: Search,
    pub survey: Survey,
    /// Once the substeps have begun.
    pub law: SubstepLaw,
}

impl<T: Real> Step<'_, T> {
    /// Searches, and sets up what it finds.
    pub fn find(&mut self, halo: &mut dyn Halo) {
        let Environment { walls_on, trajectories, tools, .. } = &self.environment;
        let (model, horizon) = (self.model, self.search.horizon);
        let anchors = &Anchors { model, walls_on, trajectories, tools, horizon }.groups();
        let searched = Searched { model, store: self.store, anchors };
        self.collision.search(searched, &self.search, self.simd, halo);
        let mut found = std::mem::take(&mut self.collision.found);
        let mut solver = std::mem::take(self.solver);
        let (narrow, mut survey) = (self.narrow_phase(), Survey::default());
        let filters = self.model.kinds.iter().any(|kind| kind.filter != Filter::default());
        if narrow.is_general() || filters {
            let (tiles, collision) =
                (found.par_iter_mut().with_max_len(1).enumerate(), &*self.collision);
            let each =
                tiles.map(|(tile, found)| collision.find_manifolds(&narrow, anchors, tile, found));
            survey = each.reduce(Survey::default, Survey::and);
        } else {
            // The tools may have gone.
            found.iter_mut().for_each(|found| found.manifolds.list.clear());
        }
        if self.search.is_instant() {
            for (tile, Found { pairs, walls, .. }) in found.iter().enumerate() {
                for pair in pairs {
                    narrow.meet(tile * TILE + usize::from(pair.holder), pair, walls, &mut survey);
                }
            }
        } else {
            survey = survey.and(solver.set_up(&narrow, &mut found, self.simd, halo));
            self.collision.take_back(solver.dismissed());
        }
        (self.survey, self.collision.found, *self.solver) = (survey, found, solver);
    }

    pub fn narrow_phase(&self) -> NarrowPhase<'_> {
        NarrowPhase {
            model: self.model,
            store: self.store,
            ghosts: &self.collision.ghosts,
            reach: &self.collision.reaches.reach,
            turnings: &self.collision.turnings,
            horizon: self.search.horizon,
            again: self.search.again,
            trajectories: &self.environment.trajectories,
            tools: &self.environment.tools,
            friction_scale: self.environment.friction_scale,
            is_cold: self.environment.is_cold,
        }
    }

    fn each_contact(&self) -> impl Iterator<Item = Contact> {
        let narrow = self.narrow_phase();
        let kept = if self.search.is_instant() { Vec::new() } else { self.solver.pairs() };
        let kept =
            kept.into_iter().map(move |[a, b]| narrow.contact(a as usize, &Pair::new(0, b), &[]));
        kept.chain(self.collision.found.iter().enumerate().flat_map(move |(tile, found)| {
            let slot = move |pair: &Pair| tile * TILE + usize::from(pair.holder);
            let plain =
                found.pairs.iter().map(move |pair| narrow.contact(slot(pair), pair, &found.walls));
            plain.chain(narrow.points(tile, &found.manifolds))
        }))
    }

    pub fn lane_law(&self) -> Law<T> {
        Law::new(&self.law, self.model.solver.friction_law, &self.model.gravity)
    }

    fn operator<'a>(&'a mut self, halo: &'a mut dyn Halo) -> Operator<'a, T> {
        let law = self.lane_law();
        Operator::open(self.solver, law, self.simd, halo)
    }
}

impl<T: Real> Contacts for Step<'_, T> {
    fn survey(&self) -> Survey {
        self.survey
    }

    fn count_on_parts(&self, counts: &mut [u64]) {
        for manifold in self.collision.found.iter().flat_map(|found| &found.manifolds.list) {
            if let End::Wall(anchor) = manifold.pair.partner()
                && let Some(part) = anchor.checked_sub(self.model.walls.len())
            {
                // A sweep visits a point twice if its batch has later ones.
                counts[part] +=
                    2 * manifold.points.len() as u64 - u64::from(self.store.inertias.is_empty());
            }
        }
    }

    fn grains_in(&self, bounds: &Aabb) -> Result<Vec<(u32, Grain)>> {
        let slots = self.store.find(Place::Inside(*bounds));
        Ok(slots.map(|slot| (slot as u32, self.store.bodies[slot])).collect())
    }

    fn list(&self) -> Result<Vec<Contact>> {
        Ok(self.each_contact().collect())
    }

    fn deepest(&self) -> Result<Option<Contact>> {
        Ok(self.each_contact().max_by(|a, b| a.overlap().total_cmp(&b.overlap())))
    }

    fn inherit_overlaps(mut self: Box<Self>) -> Result<()> {
        assert!(self.search.is_instant(), "only such a search lists every pair");
        self.keep_overlaps();
        Ok(())
    }

    fn rows(mut self: Box<Self>, law: &SubstepLaw, halo: &mut dyn Halo) -> Result<Vec<Row>> {
        self.law = *law;
        Ok(self.operator(halo).rows())
    }

    fn begin<'a>(mut self: Box<Self>, law: &SubstepLaw, rig: Option<Rig>) -> Box<dyn Substeps + 'a>
    where
        Self: 'a,
    {
        self.law = *law;
        if let Some(rig) = rig {
            self.solver.couple(rig);
        }
        self
    }
}

impl<T: Real> Substeps for Step<'_, T> {
    fn sweep(&mut self, count: u32, sweeps: u32, halo: &mut dyn Halo) {
        self.solver.sweep(&self.lane_law(), count, sweeps, self.simd, halo);
    }

    fn warm_start(&mut self, slots: &[u32], halo: &mut dyn Halo) {
        self.solver.warm_start(&self.lane_law(), slots, self.simd, halo);
    }

    fn twists(&mut self) -> (Vec<[f64; 6]>, &Rig) {
        (self.solver.twists(), self.solver.rig())
    }

    fn kick(&mut self, grains: &[[f64; 6]], parts: &[[f64; 6]], bounds: &[f64]) {
        self.solver.kick(grains, parts, bounds);
    }

    fn solve(&mut self, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        self.operator(halo).solve(task)
    }

    fn measure(&mut self, halo: &mut dyn Halo) -> Result<Trial> {
        let trial =
            self.solver.measure(&self.lane_law(), self.model.smallest_radius, self.simd, halo);
        Ok(Trial { overshoot: self.overshoot(), ..trial })
    }

    fn rig(&mut self) -> Result<&Rig> {
        Ok(self.solver.rig())
    }

    fn commit(mut self: Box<Self>, halo: &mut dyn Halo) -> Result<Committed> {
        self.model.fluxes.iter().for_each(|flux| self.sum_flux(flux, halo));
        let touches = self.touches();
        let wall_loads = self.keep_forces();
        self.move_bodies();
        self.store.note_work(self.collision.reaches.cluster_pairs);
        let mut grains =
            Grains { store: self.store, collision: self.collision, solver: self.solver };
        grains.migrate(halo)?;
        grains.tidy();
        Ok(Committed { motion: self.store.whole().motion, wall_loads, touches })
    }
}
