//! The plates that have contacts or ties, through the substeps of one try at a step.
//!
//! The host takes its turn after each of the back end's sweeps. It reads the twists of the grains and
//! parts that plates touch, sweeps the plates' points, and hands back what they have added.

mod exchange;
mod newton;
mod points;

use super::point::{Point, Swept, swept};
use super::search::Near;
use super::solids::Solid;
use super::state::{Constraints, Moving, Other};
use super::ties::Ties;
use crate::backend::Substeps;
use crate::contact::law::Substep;
use crate::mechanism::{Rig, halves};
use crate::model::Trajectory;
use crate::pass::{Plan, Release, SubstepLaw};
use crate::touch::Touch;
use crate::{Halo, Model, Vec3};
use exchange::find_mobilities;
use scree_flexible::{Fault, Integrator, Loads, Nonsmooth, State};
use std::sync::Arc;

/// A plate, and why it cannot go on.
pub(super) type Failure = (usize, Fault);

pub(super) struct Coupling {
    model: Arc<Model>,
    plan: Plan,
    law: Substep<f64>,
    release: Release,
    /// At the start of the step, s.
    time: f64,
    /// None for those that are alone.
    plates: Vec<Option<Swept>>,
    solids: Vec<Solid>,
    points: Vec<Point>,
    ties: Ties,
    /// If it has bounds and there are ties: the back end's, with their new impulses that it is yet to be told.
    rig: Option<Rig>,
    /// See [`Near::slots`].
    slots: Vec<(usize, u32)>,
    trajectories: Vec<Trajectory>,
    /// How many have begun.
    substeps: u32,
    /// For each plate, how far it has moved at most, m.
    travels: Vec<f64>,
    /// Likewise, the share of one of Newton's corrections that the next is.
    contractions: Vec<f64>,
    /// Likewise, the sums over the substeps before of the forces of its supports and its contacts.
    forces: Vec<[Vec3; 2]>,
    /// One for each substep of a point, with its share of the step.
    pub touches: Vec<Touch>,
}

impl Coupling {
    /// `integrators` are those of all the plates.
    pub fn new(
        (model, moving, integrators): (&Arc<Model>, &[Moving], &mut [Integrator]),
        near: &mut Near,
        (plan, law): (&Plan, &SubstepLaw),
        (rig, trajectories): (Option<&Rig>, &[Trajectory]),
    ) -> Result<Self, Failure> {
        let (time, count) = (moving[0].time, moving.len());
        let mut ties = Ties::new(model, moving, &near.solids, law.substep);
        let mut plates = Vec::new();
        for (index, (moving, integrator)) in moving.iter().zip(integrators).enumerate() {
            let named = &model.plates[index];
            let mut start = || {
                let (state, loads) = (moving.state.both(), named.loads(model.gravity, time));
                let motion = Nonsmooth::new(
                    integrator,
                    state,
                    moving.carried.as_ref(),
                    (law.substep, &loads),
                )?;
                let loose = vec![None; named.plate.mesh.elements.iter().product()];
                let swept = Swept { added: motion.impulses.clone(), motion, loose };
                ties.prepare(index, &swept).map(|()| swept)
            };
            plates.push(
                near.engages(model, index)
                    .then(&mut start)
                    .transpose()
                    .map_err(|fault| (index, fault))?,
            );
        }
        let (mut solids, mut points) =
            (std::mem::take(&mut near.solids), std::mem::take(&mut near.points));
        points.iter_mut().for_each(|point| {
            (point.impulse, point.safe_until) = (point.impulse * law.substep, point.room(model))
        });
        if let Some(rig) = rig {
            find_mobilities(&mut solids, rig);
        }
        Ok(Self {
            model: model.clone(),
            plan: *plan,
            law: Substep::new(law),
            release: law.release,
            time,
            plates,
            solids,
            points,
            ties,
            rig: None,
            slots: std::mem::take(&mut near.slots),
            trajectories: trajectories.to_vec(),
            substeps: 0,
            travels: vec![0.0; count],
            contractions: vec![1.0; count],
            touches: Vec::new(),
            forces: vec![[Vec3::zeros(); 2]; count],
        })
    }

    /// See [`Substeps::sweep`]. A failure is the same on every rank.
    pub fn sweep(
        &mut self,
        integrators: &mut [Integrator],
        (bed, halo): (&mut dyn Substeps, &mut dyn Halo),
        [count, sweeps]: [u32; 2],
    ) -> Result<(), Failure> {
        let shares = self.solids.iter().any(|solid| !matches!(solid.name, Other::Wall(_)));
        if !shares {
            bed.sweep(count, sweeps, halo);
        }
        for nth in 0..count.max(1) * sweeps {
            let opens = count > 0 && nth % sweeps == 0;
            if opens {
                self.begin_substep()?;
            }
            if shares {
                if opens && self.substeps == 1 {
                    bed.warm_start(&self.slots.iter().map(|it| it.1).collect::<Vec<_>>(), halo);
                    self.apply_impulses();
                    self.tell(bed);
                }
                bed.sweep(opens.into(), 1, halo);
                self.read(bed, halo);
            }
            if opens {
                self.apply_impulses();
                self.newton(integrators)?;
                self.meet_bounds()?;
            }
            self.sweep_points()?;
            self.meet_bounds()?;
            if shares {
                self.tell(bed);
            }
        }
        Ok(())
    }

    fn loads(&self, plate: usize, substeps: u32) -> Loads {
        self.model.plates[plate]
            .loads(self.model.gravity, self.time + f64::from(substeps) * self.law.substep)
    }

    pub fn has(&self, plate: usize) -> bool {
        self.plates[plate].is_some()
    }

    fn engaged(&self) -> Vec<usize> {
        (0..self.plates.len()).filter(|&plate| self.has(plate)).collect()
    }

    /// Ends the last substep, and makes those of `all` that it has what it has left of them.
    pub fn finish(&mut self, all: &mut [Moving]) -> Result<(), Failure> {
        self.end_substep()?;
        let (Plan { step, substeps }, substep) = (self.plan, self.law.substep);
        for plate in self.engaged() {
            let history =
                |it: &Point| it.history(substep, self.release.left_of(it.inherited, step));
            let mut histories: Vec<_> =
                self.points.iter().filter(|it| it.plate == plate).filter_map(history).collect();
            histories.sort_by_key(|history| history.key);
            let ties = self
                .ties
                .list
                .iter()
                .filter(|it| it.plate == plate)
                .map(|it| (it.impulse / substep).into());
            let [reaction, contact_force] =
                self.forces[plate].map(|sum| (sum / f64::from(substeps)).into());
            let (motion, own) = (&swept(&mut self.plates, plate).motion, &mut all[plate]);
            let accelerations = vec![Vec3::zeros(); motion.rates.len()];
            own.state = State {
                coordinates: motion.coordinates.clone(),
                rates: motion.rates.clone(),
                accelerations,
                trend: Vec::new(),
            };
            own.constraints =
                Constraints { histories, ties: ties.collect(), reaction, contact_force };
            (own.carried, own.substep) = (Some(motion.carried.clone()), 0.0);
        }
        Ok(())
    }

    /// The mean force and torque of the plates on each solid.
    pub fn loads_on_solids(&self) -> impl Iterator<Item = (Other, [Vec3; 2])> {
        self.solids.iter().map(|solid| (solid.name, halves(&(solid.earlier / self.plan.step))))
    }
}

impl Near {
    /// Whether a plate has a point or a tie.
    pub(super) fn engages(&self, model: &Model, plate: usize) -> bool {
        let is_on = |it: &Point| it.plate == plate || it.key.0 == Other::Plate(plate);
        !model.plates[plate].ties.is_empty() || self.points.iter().any(is_on)
    }
}

impl Point {
    /// How far its two sides may travel before it has to be looked at again, m.
    fn room(&self, model: &Model) -> f64 {
        self.seen_gap() - self.laws.cohesion_range - 2.0 * model.solver.max_overlap * self.diameter
    }
}
