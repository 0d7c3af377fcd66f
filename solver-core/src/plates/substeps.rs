//! The plates that have contacts or ties, through the substeps of one try at a step.
//!
//! The host takes its turn after each of the back end's sweeps. It reads the twists of the grains and
//! parts that plates touch, sweeps the plates' points, and hands back what they have added.

use super::cells::farthest;
use super::middles;
use super::nearest::MOVES;
use super::point::{Partner, Point, Swept, swept};
use super::search::Near;
use super::solids::{self, Solid};
use super::state::{Moving, Other, Touches};
use super::ties::Ties;
use crate::backend::Substeps;
use crate::contact::law::Substep;
use crate::mechanism::{PartMotion, Rig, Six, halves, six};
use crate::model::Trajectory;
use crate::pass::{Plan, Release, SubstepLaw, Trial};
use crate::{Halo, Model, Vec3};
use nalgebra::Matrix6;
use scree_flexible::{Fault, Integrator, Loads, Method, Nonsmooth, State};
use std::sync::Arc;

/// The error that Newton's method may leave in a substep, over `max_overlap` times the thickness.
const CONVERGENCE: f64 = 1e-4;

const MOST_ITERATIONS: u32 = 20;

/// Newton's matrix is made anew when a correction is over this share of the one before.
const SLOWEST: f64 = 0.1;

/// That share is measured once in so many substeps. In between it says when one correction is enough.
const MEASURE_EVERY: u32 = 16;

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
            slots: std::mem::take(&mut near.slots),
            trajectories: trajectories.to_vec(),
            substeps: 0,
            travels: vec![0.0; count],
            contractions: vec![1.0; count],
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
            }
            self.sweep_points()?;
            if shares {
                self.tell(bed);
            }
        }
        Ok(())
    }

    fn read(&mut self, bed: &mut dyn Substeps, halo: &mut dyn Halo) {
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
    }

    fn tell(&mut self, bed: &mut dyn Substeps) {
        let news = |solid: &Solid| solid.impulse - solid.told;
        let of_grain = |&(solid, _): &(usize, u32)| {
            (self.solids[solid].mobility * news(&self.solids[solid])).into()
        };
        let (grains, mut parts): (Vec<_>, _) =
            (self.slots.iter().map(of_grain).collect(), Vec::new());
        for solid in &mut self.solids {
            if let Other::Part(part) = solid.name {
                parts.resize(self.model.mechanism.parts.len(), [0.0; 6]);
                parts[part] = news(solid).into();
            }
            solid.told = solid.impulse;
        }
        bed.kick(&grains, &parts);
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

    /// Ends the one before, and takes the points to its middle.
    fn begin_substep(&mut self) -> Result<(), Failure> {
        if self.substeps > 0 {
            self.end_substep()?;
        }
        for plate in self.engaged() {
            let loads = self.loads(plate, self.substeps);
            swept(&mut self.plates, plate).motion.open(&loads);
        }
        let Self { model, law, plates, solids, points, travels, .. } = self;
        let elapsed = (f64::from(self.substeps) + 0.5) * law.substep;
        for solid in solids.iter_mut() {
            if let Other::Wall(wall) = solid.name
                && let Some(Trajectory { linear, angular, .. }) =
                    model.walls[wall].movement.map(|at| self.trajectories[at])
            {
                solid.twist =
                    six(linear[0] + linear[1] * elapsed, angular[0] + angular[1] * elapsed);
            }
            solid.middle = solid.ahead(0.5 * law.substep);
        }
        let ahead: Vec<_> = plates
            .iter()
            .map(|it| it.as_ref().map_or(Vec::new(), |it| it.motion.ahead(0.5)))
            .collect();
        let middles: Vec<_> = middles(model, ahead.iter().map(Vec::as_slice)).collect();
        let strides: Vec<_> = plates.iter().map(|it| stride(it, law.substep)).collect();
        for point in points {
            let (travel, stride) = match point.partner {
                Partner::Solid(at) => (solids[at].travel, solids[at].speed() * law.substep),
                Partner::Plate(at, _) => (travels[at], strides[at]),
            };
            let (travel, stride) = (travel + travels[point.plate], stride + strides[point.plate]);
            let is_idle = point.impulse == Vec3::zeros() && point.impact.owed == 0.0;
            if is_idle && travel + 2.0 * stride < point.safe_until {
                point.live = None;
                continue;
            }
            let wakes = point.live.is_none();
            let range = point.gap.abs() + 2.0 * stride + if wakes { travel } else { 0.0 };
            let gap = point.follow(model, &middles, solids, range, MOVES);
            let parting = point.parting(|plate| rates_of(plates, plate), solids);
            point.gap = gap - 0.5 * law.substep * parting;
            point.safe_until = travel + point.room(model);
            if point.impact.restitution > 0.0 {
                let [push, mass] = point.push_and_mass(plates, solids, law)?;
                if wakes {
                    point.impact.speed = parting;
                    point.impact.begin(push, mass, law);
                } else {
                    point.impact.plan(mass, law);
                }
            }
        }
        self.substeps += 1;
        Ok(())
    }

    fn end_substep(&mut self) -> Result<(), Failure> {
        let Self { law, plates, solids, points, .. } = self;
        for point in points {
            let Some(normal) = point.live.as_ref().map(|live| live.normal) else { continue };
            if point.impact.restitution > 0.0 || point.laws.crushing.is_finite() {
                let [push, mass] = point.push_and_mass(plates, solids, law)?;
                let parting = point.parting(|plate| rates_of(plates, plate), solids);
                point.impact.settle(parting, push, mass, law);
                let ended = [
                    point.gap + point.inherited + law.substep * parting,
                    normal.dot(&point.impulse),
                ];
                point.laws.end_substep(&mut point.set, &mut point.impact, ended, law);
            }
        }
        solids.iter_mut().for_each(|solid| solid.advance(law.substep));
        for ((plate, travel), [held, touched]) in
            plates.iter_mut().zip(&mut self.travels).zip(&mut self.forces)
        {
            *travel += stride(plate, law.substep);
            if let Some(Swept { motion, .. }) = plate {
                *held += motion.close();
                *touched += motion.impulses.iter().step_by(3).sum::<Vec3>() / law.substep;
            }
        }
        Ok(())
    }

    /// Has the impulses of the substep before act where their points now are.
    fn apply_impulses(&mut self) {
        self.plates.iter_mut().flatten().for_each(|it| it.motion.impulses.fill(Vec3::zeros()));
        let mut wrenches = vec![Six::zeros(); self.solids.len()];
        self.points.iter().for_each(|point| point.apply(&mut self.plates, &mut wrenches));
        self.ties.list.iter().for_each(|tie| wrenches[tie.solid] += tie.impulse);
        for (index, wrench) in wrenches.into_iter().enumerate() {
            let change = wrench - self.solids[index].impulse;
            if change != Six::zeros() {
                solids::push(&mut self.solids, index, &change);
            }
        }
    }

    /// Finds the plates' rates with the contacts' impulses held.
    fn newton(&mut self, integrators: &mut [Integrator]) -> Result<(), Failure> {
        let left = 1.0 - f64::from(self.substeps) / f64::from(self.plan.substeps);
        self.ties.open(&mut self.plates, &self.solids, self.law.substep, left);
        if self.substeps % MEASURE_EVERY == 1 {
            self.contractions.fill(1.0);
        }
        let solver = self.model.solver.clone();
        let is_linear =
            matches!(solver.integration.method, Method::HalfImplicit | Method::LinearisedEuler);
        let (engaged, mut last, mut slowest) = (self.engaged(), Vec::new(), None);
        for _ in 0..MOST_ITERATIONS {
            let mut missing = vec![Vec::new(); self.plates.len()];
            for &plate in &engaged {
                let loads = self.loads(plate, self.substeps);
                let own = swept(&mut self.plates, plate);
                if self.contractions[plate] > SLOWEST && last.len() > 1 {
                    let prepared = own.motion.prepare(&mut integrators[plate], &loads);
                    prepared
                        .and_then(|()| self.ties.prepare(plate, own))
                        .map_err(|fault| (plate, fault))?;
                }
                missing[plate] = own.motion.residual(&loads).into_iter().map(|it| -it).collect();
            }
            last.push(self.correct(&missing, true)?);
            slowest = None;
            for &plate in &engaged {
                let tolerance = CONVERGENCE
                    * solver.max_overlap
                    * self.model.plates[plate].plate.section.thickness;
                let (size, contraction) =
                    (last[last.len() - 1][plate], &mut self.contractions[plate]);
                if let [.., before, _] = &last[..] {
                    *contraction = (size / before[plate].max(tolerance)).min(1.0);
                }
                if !size.is_finite() {
                    return Err((plate, Fault::NotConverged(last.len() as u32)));
                } else if !is_linear && size * (4.0 * *contraction).min(1.0) > tolerance {
                    slowest = Some(plate);
                }
            }
            if slowest.is_none() {
                break;
            }
        }
        slowest.map_or(Ok(()), |plate| Err((plate, Fault::NotConverged(MOST_ITERATIONS))))
    }

    /// Gives the plates these impulses: see [`Ties::respond`]. Returns how far that moves each, m.
    fn correct(&mut self, impulses: &[Vec<Vec3>], whole: bool) -> Result<Vec<f64>, Failure> {
        let mut changes = impulses.to_vec();
        for plate in self
            .engaged()
            .into_iter()
            .filter(|&at| impulses[at].iter().any(|it| *it != Vec3::zeros()))
        {
            let solved = swept(&mut self.plates, plate).motion.solve(&impulses[plate]);
            changes[plate] = solved.map_err(|fault| (plate, fault))?;
        }
        self.ties.respond(impulses, whole, &mut self.solids, &mut changes);
        let correct = |(plate, changes): (&mut Option<Swept>, Vec<Vec3>)| {
            let rates = plate.iter_mut().flat_map(|it| &mut it.motion.rates);
            rates.zip(&changes).for_each(|(rate, change)| *rate += change);
            // The sum is there to keep a number that is not one.
            self.law.substep * farthest(changes.iter().copied())
                + 0.0 * changes.iter().sum::<Vec3>().sum()
        };
        Ok(self.plates.iter_mut().zip(changes).map(correct).collect())
    }

    /// One sweep of Gauss-Seidel within each element, after which the elements are joined again.
    fn sweep_points(&mut self) -> Result<(), Failure> {
        let Self { law, plates, solids, points, .. } = self;
        plates.iter_mut().flatten().for_each(|plate| plate.loose.fill(None));
        for point in points {
            if let Some(state) = point.state(plates, solids, law)? {
                point.set(state.solve::<true>(&point.laws, law).0.into(), plates, solids);
            }
        }
        let take = |Swept { motion, added, .. }: &mut Swept| {
            motion.impulses.iter_mut().zip(&*added).for_each(|(sum, more)| *sum += more);
            std::mem::replace(added, vec![Vec3::zeros(); motion.rates.len()])
        };
        let added: Vec<_> =
            plates.iter_mut().map(|it| it.as_mut().map_or(Vec::new(), take)).collect();
        self.correct(&added, false).map(drop)
    }

    /// How good the points are after the substeps so far.
    pub fn trial(&mut self) -> Result<Trial, Failure> {
        let (Self { law, plates, solids, points, .. }, mut trial) = (self, Trial::default());
        plates.iter_mut().flatten().for_each(|plate| plate.loose.fill(None));
        for point in points {
            let Some(state) = point.state(plates, solids, law)? else { continue };
            let (impulse, push) = state.solve::<true>(&point.laws, law);
            let depth = state.overlap(push, 0.0, &point.laws, law);
            trial.overlap = trial.overlap.max(depth / point.diameter);
            trial.misfit +=
                ((Vec3::from(impulse) - point.impulse) / state.normal_mass).norm_squared();
            trial.effort += (point.impulse / state.normal_mass).norm_squared();
        }
        Ok(trial)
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
            own.touches = Touches { histories, ties: ties.collect(), reaction, contact_force };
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

fn rates_of(plates: &[Option<Swept>], plate: usize) -> &[Vec3] {
    plates[plate].as_ref().map_or(&[], |it| &it.motion.rates)
}

/// The farthest that it moves in a substep, m.
fn stride(plate: &Option<Swept>, substep: f64) -> f64 {
    plate.as_ref().map_or(0.0, |it| substep * farthest(it.motion.rates.iter().copied()))
}

fn twist_of(rig: &Rig, part: usize) -> Six {
    let PartMotion { velocity, spin, .. } = rig.motion(part);
    six(velocity, spin)
}

/// Those of the parts among the solids, by pushing a copy of the rig.
fn find_mobilities(solids: &mut [Solid], rig: &Rig) {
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
