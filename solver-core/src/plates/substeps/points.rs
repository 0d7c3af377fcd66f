//! The passes over the points within a substep.

use super::{Coupling, Failure};
use crate::Vec3;
use crate::mechanism::{Six, six};
use crate::model::Trajectory;
use crate::pass::Trial;
use crate::plates::cells::farthest;
use crate::plates::middles;
use crate::plates::nearest::MOVES;
use crate::plates::point::{Partner, Point, Swept, swept};
use crate::plates::solids;
use crate::plates::state::Other;
use crate::touch::Touch;

/// The crowds are counted once in so many substeps.
const COUNT_EVERY: u32 = 4;

/// Of the points, in one pass.
const MOST_SWEEPS: u32 = 100;

/// An impact is solved until a sweep changes speeds by under this share of a jolt.
const ENOUGH: f64 = 0.3;

impl Coupling {
    /// Ends the one before, and takes the points to its middle.
    pub(super) fn begin_substep(&mut self) -> Result<(), Failure> {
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
            let expected = if wakes { 0.0 } else { point.seen_gap() + law.substep * parting };
            point.gap = gap - 0.5 * law.substep * parting;
            point.found = (point.found + expected.min(0.0) - point.seen_gap().min(0.0)).max(0.0);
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

    pub(super) fn end_substep(&mut self) -> Result<(), Failure> {
        let Self { law, plates, solids, points, .. } = self;
        for point in points.iter_mut() {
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
        let to_middle = 0.5 * self.plan.step - (f64::from(self.substeps) - 0.5) * law.substep;
        for point in points.iter().filter(|it| it.impulse != Vec3::zeros()) {
            if matches!(point.key.0, Other::Wall(wall) if self.model.walls[wall].wants_touches()) {
                let touch = point.touch(|plate| rates_of(plates, plate), solids, to_middle, law);
                self.touches.extend(touch.map(|it| Touch {
                    force: it.force / self.plan.step,
                    rubbing: it.rubbing / self.plan.step,
                    ..it
                }));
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
    pub(super) fn apply_impulses(&mut self) {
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

    /// One sweep of the points, and in an impact as many more as that needs. What one left over would act
    /// again in the next substep, and throw a plate back or have it throw what presses it. The further
    /// sweeps are sped up by conjugate directions, after Silcowitz, Niebe and Erleben (2010).
    pub(super) fn sweep_points(&mut self) -> Result<(), Failure> {
        let (mut directions, mut last) = (vec![Vec3::zeros(); self.points.len()], 0.0);
        for left in (0..MOST_SWEEPS).rev() {
            let Self { law, plates, solids, points, .. } = self;
            plates.iter_mut().flatten().for_each(|plate| plate.loose.fill(None));
            let (mut changes, mut energy, mut jolt) =
                (Vec::with_capacity(points.len()), 0.0, 0.0f64);
            for point in points.iter_mut() {
                let mut change = Vec3::zeros();
                if let Some(state) = point.state(plates, solids, law)? {
                    let impulse = Vec3::from(state.solve::<true>(&point.laws, &point.law(law)).0);
                    change = impulse - point.impulse;
                    point.set(impulse, plates, solids);
                    energy += change.norm_squared() / state.normal_mass;
                    jolt = jolt.max(point.jolt(&change));
                }
                changes.push(change);
            }
            if jolt < law.jolt * if last > 0.0 { ENOUGH } else { 1.0 } || left == 0 {
                break;
            }
            let share = if energy < last { energy / last } else { 0.0 };
            for ((point, direction), change) in points.iter_mut().zip(&mut directions).zip(changes)
            {
                point.set(point.impulse + *direction * share, plates, solids);
                *direction = *direction * share + change;
            }
            last = energy;
            self.join_elements()?;
        }
        if self.substeps % COUNT_EVERY == 1 {
            Point::count_crowds(&mut self.points);
        }
        self.join_elements()
    }

    /// A sweep is Gauss-Seidel within each element. This gives what it has added to the whole plates.
    fn join_elements(&mut self) -> Result<(), Failure> {
        let take = |Swept { motion, added, .. }: &mut Swept| {
            motion.impulses.iter_mut().zip(&*added).for_each(|(sum, more)| *sum += more);
            std::mem::replace(added, vec![Vec3::zeros(); motion.rates.len()])
        };
        let added: Vec<_> =
            self.plates.iter_mut().map(|it| it.as_mut().map_or(Vec::new(), take)).collect();
        self.correct(&added, false).map(drop)
    }

    /// How good the points are after the substeps so far.
    pub fn trial(&mut self) -> Result<Trial, Failure> {
        let (Self { law, plates, solids, points, .. }, mut trial) = (self, Trial::default());
        plates.iter_mut().flatten().for_each(|plate| plate.loose.fill(None));
        for point in points {
            let Some(state) = point.state(plates, solids, law)? else { continue };
            let (impulse, push) = state.solve::<true>(&point.laws, &point.law(law));
            let depth = state.overlap(push, -point.found, &point.laws, &point.law(law));
            trial.overlap = trial.overlap.max(depth / point.diameter);
            trial.misfit +=
                ((Vec3::from(impulse) - point.impulse) / state.normal_mass).norm_squared();
            trial.effort += (point.impulse / state.normal_mass).norm_squared();
        }
        Ok(trial)
    }
}

fn rates_of(plates: &[Option<Swept>], plate: usize) -> &[Vec3] {
    plates[plate].as_ref().map_or(&[], |it| &it.motion.rates)
}

/// The farthest that it moves in a substep, m.
fn stride(plate: &Option<Swept>, substep: f64) -> f64 {
    plate.as_ref().map_or(0.0, |it| substep * farthest(it.motion.rates.iter().copied()))
}
