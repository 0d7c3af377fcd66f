//! What the plates and the back end tell each other of grains and parts.

use super::{Coupling, Failure};
use crate::backend::Substeps;
use crate::mechanism::{PartMotion, Rig, Six, six};
use crate::plates::point::Swept;
use crate::plates::solids::Solid;
use crate::plates::state::Other;
use crate::{Halo, Vec3};
use nalgebra::Matrix6;

impl Coupling {
    pub(super) fn read(&mut self, bed: &mut dyn Substeps, halo: &mut dyn Halo) {
        let (mine, rig) = bed.twists();
        let mut twists = vec![[0.0; 6]; self.solids.len()];
        self.slots.iter().zip(mine).for_each(|(&(solid, _), twist)| twists[solid] = twist);
        if self.solids.last().is_some_and(|last| matches!(last.name, Other::Grain(_))) {
            halo.comm().sum(twists.as_flattened_mut());
        }
        for (solid, twist) in self.solids.iter_mut().zip(twists) {
            match solid.name {
                Other::Grain(_) => solid.twist = twist.into(),
                Other::Part(part) => solid.twist = twist_of(rig, part),
                Other::Wall(_) | Other::Plate(_) => {}
            }
        }
        self.rig = (!self.ties.list.is_empty() && !rig.bounds.is_empty()).then(|| rig.clone());
    }

    /// Solves the mechanism's springs, brakes and limits again, with the plates that its parts carry.
    pub(super) fn meet_bounds(&mut self) -> Result<(), Failure> {
        let Some(rig) = &self.rig else { return Ok(()) };
        // Otherwise Newton's method fails next.
        let Some(added) = self.ties.added_mass(&self.solids) else { return Ok(()) };
        let mut pushed = rig.clone();
        pushed.push(&self.news_of_parts());
        let impulses = pushed.bound_impulses_with(&added);
        self.rig.iter_mut().chain([&mut pushed]).for_each(|it| it.set_bound_impulses(&impulses));
        for solid in &mut self.solids {
            if let Other::Part(part) = solid.name {
                solid.twist = twist_of(&pushed, part);
            }
        }
        let zeros = |plate: &Option<Swept>| {
            vec![Vec3::zeros(); plate.as_ref().map_or(0, |it| it.motion.rates.len())]
        };
        self.correct(&self.plates.iter().map(zeros).collect::<Vec<_>>(), false).map(drop)
    }

    /// For each part, or none.
    fn news_of_parts(&self) -> Vec<[f64; 6]> {
        let mut parts = Vec::new();
        for solid in &self.solids {
            if let Other::Part(part) = solid.name {
                parts.resize(self.model.mechanism.parts.len(), [0.0; 6]);
                parts[part] = news(solid).into();
            }
        }
        parts
    }

    pub(super) fn tell(&mut self, bed: &mut dyn Substeps) {
        let of_grain = |&(solid, _): &(usize, u32)| {
            (self.solids[solid].mobility * news(&self.solids[solid])).into()
        };
        let grains: Vec<_> = self.slots.iter().map(of_grain).collect();
        let bounds = self.rig.take().map_or(Vec::new(), |rig| rig.bound_impulses());
        bed.kick(&grains, &self.news_of_parts(), &bounds);
        self.solids.iter_mut().for_each(|solid| solid.told = solid.impulse);
    }
}

/// The impulse on it that the back end has not been told of.
fn news(solid: &Solid) -> Six {
    solid.impulse - solid.told
}

fn twist_of(rig: &Rig, part: usize) -> Six {
    let PartMotion { velocity, spin, .. } = rig.motion(part);
    six(velocity, spin)
}

/// Those of the parts among the solids, by pushing a copy of the rig.
pub(super) fn find_mobilities(solids: &mut [Solid], rig: &Rig) {
    let part = |(index, solid): (usize, &Solid)| {
        if let Other::Part(part) = solid.name { Some((index, part)) } else { None }
    };
    let parts: Vec<_> = solids.iter().enumerate().filter_map(part).collect();
    let (mut rig, mut impulses) = (rig.clone(), vec![[0.0; 6]; rig.parts()]);
    let twists = |rig: &Rig| parts.iter().map(|&(_, part)| twist_of(rig, part)).collect::<Vec<_>>();
    for &(index, part) in &parts {
        let (mut mobilities, mut before) = (vec![Matrix6::zeros(); parts.len()], twists(&rig));
        for axis in 0..6 {
            impulses[part][axis] = 1.0;
            rig.push(&impulses);
            impulses[part][axis] = 0.0;
            let after = twists(&rig);
            mobilities
                .iter_mut()
                .enumerate()
                .for_each(|(at, it)| it.set_column(axis, &(after[at] - before[at])));
            before = after;
        }
        for (&(other, _), mobility) in
            parts.iter().zip(mobilities).filter(|it| it.1 != Matrix6::zeros())
        {
            match other == index {
                true => solids[index].mobility = mobility,
                false => solids[index].joined.push((other, mobility)),
            }
        }
    }
}
