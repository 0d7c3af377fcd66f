//! A step of a scene that has only a mechanism, which need not pass through the lanes.

use crate::step::only_plain;
use scree_core::backend::{Committed, Contact, Contacts, SubstepLaw, Substeps, Survey, Trial};
use scree_core::mechanism::Rig;
use scree_core::solver::{Report, Row, Task};
use scree_core::{Halo, Result};

#[derive(Default)]
pub(super) struct NoGrains {
    walls: usize,
    rig: Rig,
    begun: bool,
}

impl NoGrains {
    pub fn among(walls: usize) -> Self {
        Self { walls, ..Self::default() }
    }
}

impl Contacts for NoGrains {
    fn survey(&self) -> Survey {
        Survey::default()
    }

    fn count_on_parts(&self, _: &mut [u64]) {}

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
        Err(only_plain())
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
        self.rig.run(std::mem::replace(&mut self.begun, true), count, sweeps);
    }

    fn solve(&mut self, _: &Task, _: &mut dyn Halo) -> Result<Report> {
        Err(only_plain())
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
