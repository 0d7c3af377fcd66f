//! A step of a scene that has only a mechanism, which need not pass through the lanes.

use scree_core::backend::{
    Committed, Contact, Contacts, Pass, SubstepLaw, Substeps, Survey, Trial,
};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{NoBed, Rig};
use scree_core::model::FrictionLaw;
use scree_core::solver::{Report, Row, Task};
use scree_core::{Grain, Halo, Result};

pub(super) struct NoGrains {
    walls: usize,
    law: FrictionLaw,
    rig: Rig,
    /// See [`Rig::run`].
    opening: Pass,
}

impl NoGrains {
    pub fn among(walls: usize, law: FrictionLaw) -> Self {
        Self { walls, law, rig: Rig::default(), opening: Pass::Warm }
    }
}

impl Contacts for NoGrains {
    fn survey(&self) -> Survey {
        Survey::default()
    }

    fn count_on_parts(&self, _: &mut [u64]) {}

    fn grains_in(&self, _: &Aabb) -> Result<Vec<(u32, Grain)>> {
        Ok(Vec::new())
    }

    fn list(&self) -> Result<Vec<Contact>> {
        Ok(Vec::new())
    }

    fn deepest(&self) -> Result<Option<Contact>> {
        Ok(None)
    }

    fn inherit_overlaps(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    fn rows(self: Box<Self>, _: &SubstepLaw, _: &mut dyn Halo) -> Result<Vec<Row>> {
        Ok(Vec::new())
    }

    fn begin<'a>(mut self: Box<Self>, _: &SubstepLaw, rig: Option<Rig>) -> Box<dyn Substeps + 'a>
    where
        Self: 'a,
    {
        self.rig = rig.unwrap_or_default();
        self
    }
}

impl Substeps for NoGrains {
    fn sweep(&mut self, count: u32, sweeps: u32, _: &mut dyn Halo) {
        self.rig.run(&mut self.opening, count, sweeps);
    }

    fn warm_start(&mut self, _: &[u32], _: &mut dyn Halo) {
        self.rig.open(Pass::Warm);
        self.opening = Pass::First;
    }

    fn twists(&mut self) -> (Vec<[f64; 6]>, &Rig) {
        (Vec::new(), &self.rig)
    }

    fn kick(&mut self, _: &[[f64; 6]], parts: &[[f64; 6]], bounds: &[f64]) {
        self.rig.push(parts);
        self.rig.set_bound_impulses(bounds);
    }

    fn solve(&mut self, task: &Task, halo: &mut dyn Halo) -> Result<Report> {
        self.sweep(1, 1, halo);
        self.rig.solve(&mut NoBed, &mut (), task, self.law)
    }

    fn measure(&mut self, _: &mut dyn Halo) -> Result<Trial> {
        Ok(Trial::default())
    }

    fn rig(&mut self) -> Result<&Rig> {
        Ok(&self.rig)
    }

    fn commit(self: Box<Self>, _: &mut dyn Halo) -> Result<Committed> {
        Ok(Committed { wall_loads: vec![Default::default(); self.walls], ..Committed::default() })
    }
}
