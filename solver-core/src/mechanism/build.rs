//! Sets up the [`Rig`] for a step.

use super::joint::{Six, moved, six};
use super::machine::Now;
use super::near::{Near, PartPoint};
use super::prediction::Prediction;
use super::{Control, Coordinate, Rig, RigPart, RigPoint, Role, Row, Span};
use crate::contact::law::{Impact, PairLaws, Substep};
use crate::contact::scalar::greater;
use crate::pass::{Partner, Plan, Release, SubstepLaw};
use crate::{Origin, Result, Vec3};

/// The joints forbid a motion whose mobility is under this share of what it would be without them.
pub(super) const FORBIDDEN: f64 = 1e-14;

/// Or, at a contact, of that along its surface.
const ROLLS_ONLY: f64 = 1e-9;

/// What is needed, besides the rig, to finish a step.
pub struct Setup {
    pub(super) prediction: Prediction,
    pub(super) release: Release,
    /// One for each of the rig's points.
    pub(super) contacts: Vec<PartPoint>,
    /// One for each of its bounds.
    pub(super) sources: Vec<BoundSource>,
    /// For each part, the mean of its weight and its loads.
    pub(super) applied: Vec<Six>,
    /// For each motor of a set force, the mean of that.
    pub(super) forces: Vec<f64>,
}

/// What a bound stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum BoundSource {
    /// A joint, and the index into its `forces`. The last of those acts against the coordinate.
    Passive(usize, usize),
    Motor(usize),
}

/// Refuses a signal's values unless they are finite.
pub(super) fn finite<const N: usize>(
    values: [f64; N],
    (origin, name): (&Origin, &str),
    time: f64,
) -> Result<[f64; N]> {
    match values.iter().all(|value| value.is_finite()) {
        true => Ok(values),
        false => {
            Err(origin
                .error(format!("the formula of `{name}` has no finite value near t = {time:.6}")))
        }
    }
}

/// The normal and two tangents.
pub(super) fn triad(normal: &Vec3) -> [Vec3; 3] {
    let across =
        normal.cross(&if normal.x.abs() < 0.6 { Vec3::x() } else { Vec3::y() }).normalize();
    [*normal, across, normal.cross(&across)]
}

impl Now<'_> {
    /// `sharers` has each part's number of contacts with grains, over all ranks.
    pub fn build(
        &self,
        near: &Near,
        sharers: &[u64],
        (plan, law): (&Plan, &SubstepLaw),
    ) -> Result<(Rig, Setup)> {
        let (mechanism, state) = (self.mechanism(), self.state);
        // A short step after a long one would turn that one's drift into a high speed.
        let prediction =
            self.prediction(self.start(), *plan, (plan.step / state.last_step).min(1.0));
        for (index, motor) in mechanism.motors.iter().enumerate() {
            let targets = prediction.samples.each_ref().map(|sample| sample.targets[index]);
            finite(targets, (&motor.origin, &motor.name), state.motors[index].clock)?;
        }
        let mut rig = self.bare_rig(&prediction, near, sharers, law);
        let applied = vec![Six::zeros(); mechanism.parts.len()];
        let forces = vec![0.0; mechanism.motors.len()];
        let mut setup = Setup {
            prediction,
            release: law.release,
            contacts: Vec::new(),
            sources: Vec::new(),
            applied,
            forces,
        };
        self.add_forces(&mut rig, &mut setup)?;
        setup.contacts.reserve(near.contacts.len());
        rig.rows.reserve(3 * near.contacts.len());
        rig.points.reserve(near.contacts.len());
        setup
            .contacts
            .extend(near.contacts.iter().filter(|contact| self.add_point(&mut rig, contact, near)));
        self.add_bounds(&mut rig, &mut setup)?;
        Ok((rig, setup))
    }

    fn bare_rig(
        &self,
        prediction: &Prediction,
        near: &Near,
        sharers: &[u64],
        law: &SubstepLaw,
    ) -> Rig {
        let mut rig = Rig {
            law: Substep::new(law),
            near_grains: sharers.iter().any(|&count| count > 0),
            ..Rig::default()
        };
        rig.parts = vec![RigPart::default(); self.state.parts.len()];
        for (index, part) in self.mechanism().parts.iter().enumerate() {
            if let (Role::Driven(movement), true) = (part.role, self.state.on.parts[index]) {
                let trajectory = &near.trajectories[movement];
                let linear = trajectory.rates_at(&self.state.parts[index].position);
                let ramp = six(linear[1], trajectory.angular[1]) * law.substep;
                rig.parts[index].base = six(linear[0], trajectory.angular[0]) + 0.5 * ramp;
                rig.parts[index].ramp = ramp;
            }
        }
        for (island, reduction) in self.layout().islands.iter().zip(&prediction.reductions) {
            let (count, freedom) = (island.nodes.len(), reduction.freedom());
            let (allowed, forced) = reduction.columns.split_at(freedom * count);
            let span = Span { first: rig.speeds.len() as u32, count: freedom as u32 };
            let sharing =
                island.nodes.iter().filter_map(|node| sharers.get(node.part)).sum::<u64>();
            for (nth, node) in island.nodes.iter().enumerate() {
                let (free, part) = (&prediction.middle[node.part], &mut rig.parts[node.part]);
                (part.base, part.ramp) =
                    (six(free.velocity, free.spin) + forced[nth], forced[count + nth]);
                (part.span, part.sharers) = (span, sharing as f64);
                (part.column, part.stride) = ((rig.columns.len() + nth) as u32, count as u32);
            }
            rig.columns.extend_from_slice(allowed);
            rig.speeds.resize(span.range().end, 0.0);
        }
        rig.coordinates = vec![Coordinate::default(); rig.speeds.len()];
        rig
    }

    /// What a unit force along a joint's coordinate does to each of its free parts.
    pub(super) fn gauge(&self, prediction: &Prediction, joint: usize) -> [Option<(usize, Six)>; 2] {
        let (own, layout) = (&self.mechanism().joints[joint], self.layout());
        let origin =
            prediction.middle[layout.islands[layout.island_of(own)].nodes[0].part].position;
        [(0, -1.0), (1, 1.0)].map(|(end, sign)| {
            let part = own.mounts[end].part.filter(|&part| layout.nodes[part].is_some())?;
            let wrench = prediction.screws[joint].wrench(own.kind.gauged()?) * sign;
            Some((part, moved(&wrench, &(prediction.middle[part].position - origin))))
        })
    }

    fn add_forces(&self, rig: &mut Rig, setup: &mut Setup) -> Result<()> {
        let (mechanism, state, plan) = (self.mechanism(), self.state, setup.prediction.plan);
        for node in self.layout().islands.iter().flat_map(|island| &island.nodes) {
            let weight = six(self.model().gravity * mechanism.parts[node.part].mass, Vec3::zeros());
            setup.applied[node.part] = weight;
            rig.apply(node.part, &weight, [1.0, 0.0], &plan);
        }
        for (index, load) in
            mechanism.loads.iter().enumerate().filter(|(at, _)| state.on.loads[*at])
        {
            let (arm, clock) =
                (setup.prediction.middle[load.part].orientation * load.point, state.loads[index]);
            let forces =
                load.forces.iter().map(|(signal, force)| (signal, six(*force, arm.cross(force))));
            let torques =
                load.torques.iter().map(|(signal, torque)| (signal, six(Vec3::zeros(), *torque)));
            for (signal, wrench) in forces.chain(torques) {
                let line =
                    finite(signal.line(clock, plan.step), (&load.origin, &load.name), clock)?;
                setup.applied[load.part] += wrench * line[0];
                rig.apply(load.part, &wrench, line, &plan);
            }
        }
        for (index, motor) in mechanism.motors.iter().enumerate() {
            if motor.control == Control::Force && state.on.motors[index] {
                let clock = state.motors[index].clock;
                let line = finite(
                    motor.signal.line(clock, plan.step),
                    (&motor.origin, &motor.name),
                    clock,
                )?;
                setup.forces[index] = line[0];
                for (part, wrench) in self.gauge(&setup.prediction, motor.joint).iter().flatten() {
                    rig.apply(*part, wrench, line, &plan);
                }
            }
        }
        Ok(())
    }

    /// Returns false, and adds nothing, if the joints allow no motion along the normal.
    fn add_point(&self, rig: &mut Rig, contact: &PartPoint, near: &Near) -> bool {
        let PartPoint { holder, partner, point, surface, laws, diameter } = contact;
        let (substep, axes, first) = (rig.law.substep, triad(&point.normal), rig.rows.len());
        let count = if laws.rolling > 0.0 || laws.spinning > 0.0 { 6 } else { 3 };
        let other = if let Partner::Part(part) = partner { Some(*part) } else { None };
        let wall = near.trajectories.get(self.movement_of(*partner)).map_or(
            [Six::zeros(); 2],
            |trajectory| {
                [0, 1].map(|order| six(trajectory.linear[order], trajectory.angular[order]))
            },
        );
        for nth in 0..count {
            let wrench = |end: usize| match axes[nth % 3] {
                axis if nth < 3 => six(axis, point.arms[end].cross(&axis)),
                axis => six(Vec3::zeros(), axis),
            };
            let [rate, gain] = wall.map(|twist| twist.dot(&wrench(1)));
            let force =
                axes[nth % 3].dot(if nth < 3 { &point.past.force } else { &point.past.torque });
            let terms = [Some((*holder, -wrench(0))), other.map(|part| (part, wrench(1)))];
            rig.add_row(&terms, [rate + 0.5 * substep * gain, substep * gain], force);
        }
        let loose =
            self.machine.mobilities[*holder] + other.map_or(0.0, |at| self.machine.mobilities[at]);
        let sliding = rig.share_mobility(first + 1);
        if rig.rows[first].mobility <= (FORBIDDEN * loose).max(ROLLS_ONLY * sliding) {
            rig.weights.truncate(rig.rows[first].weights as usize);
            rig.rows.truncate(first);
            return false;
        }
        if count > 3 {
            rig.share_mobility(first + 4);
        }
        // Friction along a motion that the joints forbid still takes a definite force.
        let least = 1e-6 * rig.rows[first].mobility;
        for (nth, row) in rig.rows[first..].iter_mut().enumerate() {
            row.mobility = row.mobility.max(if nth < 3 { least } else { least / diameter.powi(2) });
        }
        let gap = point.gap + f64::from(point.past.inherited);
        rig.points.push(RigPoint {
            row: first as u32,
            count: count as u32,
            gap,
            first_gap: gap,
            set: point.past.set.into(),
            diameter: *diameter,
            friction: surface.friction,
            nudge: point.nudge(self.model().solver.max_overlap * diameter),
            coupling: [1, 2].map(|nth| rig.coupling(first, first + nth)),
            laws: PairLaws::new(laws, 1.0, 1.0),
            impact: Impact::new(surface.restitution, point),
        });
        true
    }
}

impl Rig {
    /// Adds a wrench on a part, times a factor with this mean and rate of change.
    fn apply(&mut self, part: usize, wrench: &Six, [mean, rate]: [f64; 2], plan: &Plan) {
        let (RigPart { span, column, stride, .. }, substep) = (self.parts[part], self.law.substep);
        let first = mean - 0.5 * rate * (plan.step - substep);
        for (nth, coordinate) in self.coordinates[span.range()].iter_mut().enumerate() {
            let share = substep * self.columns[column as usize + nth * stride as usize].dot(wrench);
            coordinate.gain += share * first;
            coordinate.ramp += share * rate * substep;
        }
    }

    /// `terms` are what a unit impulse does to parts, and `rates` what other motion adds.
    pub(super) fn add_row(
        &mut self,
        terms: &[Option<(usize, Six)>; 2],
        [rate, ramp]: [f64; 2],
        force: f64,
    ) {
        let first = self.weights.len();
        let impulse = force * self.law.substep;
        let mut row = Row { weights: first as u64, rate, ramp, impulse, ..Row::default() };
        for (part, wrench) in terms.iter().flatten() {
            let RigPart { base, ramp, span, column, stride, .. } = &self.parts[*part];
            row.rate += base.dot(wrench);
            row.ramp += ramp.dot(wrench);
            let each = (0..span.count)
                .map(|nth| self.columns[(column + nth * stride) as usize].dot(wrench));
            if row.spans[0] == *span {
                self.weights[first..]
                    .iter_mut()
                    .zip(each)
                    .for_each(|(weight, more)| *weight += more);
            } else {
                row.spans[usize::from(row.spans[0].count > 0)] = *span;
                self.weights.extend(each);
            }
        }
        row.mobility = self.weights[first..].iter().map(|weight| weight * weight).sum();
        self.rows.push(row);
    }

    /// What a unit impulse along a row adds to the speed along a later one of the same parts.
    fn coupling(&self, row: usize, later: usize) -> f64 {
        let [from, to, other] = [row, row + 1, later].map(|at| self.rows[at].weights as usize);
        self.weights[from..to].iter().zip(&self.weights[other..]).map(|(a, b)| a * b).sum()
    }

    /// Gives two rows the greatest mobility of any direction between them, and returns it.
    fn share_mobility(&mut self, first: usize) -> f64 {
        let [a, b] = [first, first + 1].map(|at| self.rows[at].mobility);
        let greatest = greater([a, b, self.coupling(first, first + 1)]);
        self.rows[first..first + 2].iter_mut().for_each(|row| row.mobility = greatest);
        greatest
    }
}
