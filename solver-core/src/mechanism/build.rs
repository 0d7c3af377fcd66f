//! Sets up the [`Rig`] for a step.

use super::driveline::Prepared;
use super::joint::{Six, six};
use super::machine::Now;
use super::near::{Near, PartPoint};
use super::prediction::Prediction;
use super::{Control, Coordinate, Rig, RigPart, Role, Span};
use crate::contact::law::Substep;
use crate::pass::{Plan, Release, SubstepLaw};
use crate::{Origin, Result, Vec3};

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
    /// For each motor of a set force and each engine, the mean of its force.
    pub(super) forces: Vec<f64>,
    pub(super) driveline: Prepared,
}

impl Setup {
    /// With nothing acting yet.
    pub(super) fn new(prediction: Prediction, release: Release) -> Self {
        Self {
            applied: vec![Six::zeros(); prediction.middle.len()],
            forces: vec![0.0; prediction.samples[0].targets.len()],
            prediction,
            release,
            contacts: Vec::new(),
            sources: Vec::new(),
            driveline: Prepared::default(),
        }
    }
}

/// What a bound stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum BoundSource {
    /// A joint, and the index into its `forces`. The last of those acts against the coordinate.
    Passive(usize, usize),
    Motor(usize),
    /// An element of the driveline, which knows its own rows.
    Element,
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

impl Now<'_> {
    /// `sharers` has each part's number of contacts with grains, over all ranks.
    pub fn build(
        &self,
        near: &Near,
        sharers: &[u64],
        plan: &Plan,
        law: &SubstepLaw,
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
        let mut setup = Setup::new(prediction, law.release);
        self.add_forces(&mut rig, &mut setup)?;
        self.add_imposed_loads(&mut rig, &mut setup);
        self.add_driveline(&mut rig, &mut setup)?;
        rig.spread_forces();
        setup.contacts.reserve(near.contacts.len());
        rig.rows.reserve(3 * near.contacts.len());
        rig.points.reserve(near.contacts.len());
        for manifold in near.contacts.chunk_by(PartPoint::shares_manifold) {
            for contact in manifold {
                setup.contacts.extend(self.add_point(
                    &mut rig,
                    contact,
                    manifold,
                    near,
                    &setup.prediction,
                ));
            }
        }
        self.add_bounds(&mut rig, &mut setup)?;
        if !rig.windows.is_empty() {
            rig.points = rig.by_window(&rig.points, &mut setup.contacts, |it| it.row as usize);
            rig.bounds = rig.by_window(&rig.bounds, &mut setup.sources, |it| it.row as usize);
        }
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
                let centripetal = trajectory.angular[0].cross(&(linear[0] - trajectory.linear[0]));
                let ramp = six(linear[1] + centripetal, trajectory.angular[1]) * law.substep;
                rig.parts[index].base = six(linear[0], trajectory.angular[0]) + 0.5 * ramp;
                rig.parts[index].ramp = ramp;
            }
        }
        let layout = self.layout();
        for (island, reduction) in layout.islands.iter().zip(&prediction.reductions) {
            let (count, freedom) = (island.nodes.len(), reduction.freedom());
            let (allowed, forced) = reduction.columns.split_at(freedom * count);
            let span = Span { first: rig.speeds.len() as u32, count: freedom as u32 };
            for (nth, node) in island.nodes.iter().enumerate() {
                let (free, part) = (&prediction.middle[node.part], &mut rig.parts[node.part]);
                (part.base, part.ramp) =
                    (six(free.velocity, free.spin) + forced[nth], forced[count + nth]);
                part.span = span;
                (part.column, part.stride) = ((rig.columns.len() + nth) as u32, count as u32);
            }
            rig.columns.extend_from_slice(allowed);
            rig.speeds.resize(span.range().end, 0.0);
        }
        for set in layout.sets().filter(|_| rig.near_grains) {
            let parts = layout.islands[set].iter().flat_map(|it| &it.nodes).map(|node| node.part);
            let sharing = parts.clone().filter_map(|part| sharers.get(part)).sum::<u64>();
            parts.for_each(|part| rig.parts[part].sharers = sharing as f64);
        }
        for (dissection, factors) in layout.dissections.iter().zip(&prediction.factors) {
            let spans = layout.islands.iter().map(|it| rig.parts[it.nodes[0].part].span);
            rig.add_windows(dissection, factors, &spans.collect::<Vec<_>>());
        }
        rig.coordinates = vec![Coordinate::default(); rig.speeds.len()];
        rig
    }

    /// What a unit force along a joint's coordinate does to each of its free parts.
    pub(super) fn gauge(&self, prediction: &Prediction, joint: usize) -> [Option<(usize, Six)>; 2] {
        let configuration = self.configuration(&prediction.middle, &prediction.screws);
        let motion = self.mechanism().joints[joint].kind.gauged();
        motion.map_or([None; 2], |motion| configuration.wrenches(joint, motion))
    }

    /// Adds a force along a joint's coordinate, with this mean and rate of change.
    pub(super) fn turn(&self, rig: &mut Rig, setup: &Setup, joint: usize, line: [f64; 2]) {
        for (part, wrench) in self.gauge(&setup.prediction, joint).iter().flatten() {
            rig.apply(*part, wrench, line, &setup.prediction.plan);
        }
    }

    fn add_forces(&self, rig: &mut Rig, setup: &mut Setup) -> Result<()> {
        let (mechanism, state, plan) = (self.mechanism(), self.state, setup.prediction.plan);
        for node in self.layout().islands.iter().flat_map(|island| &island.nodes) {
            let weight = six(self.model().gravity * mechanism.parts[node.part].mass, Vec3::zeros());
            setup.applied[node.part] = weight;
            rig.apply(node.part, &weight, [1.0, 0.0], &plan);
            let RigPart { span, stride, .. } = rig.parts[node.part];
            if (span.count, stride, rig.windows.of(span)) == (6, 1, 0) {
                let (velocity, fall) = (state.parts[node.part].velocity, self.model().gravity);
                let lagged =
                    Vec3::from(rig.law.lagged(velocity.into(), (fall * plan.substep()).into()));
                let impulse =
                    six((lagged - velocity) * mechanism.parts[node.part].mass, Vec3::zeros());
                for (at, share) in rig
                    .columns_of(node.part)
                    .map(|(at, it)| (at, it.dot(&impulse)))
                    .collect::<Vec<_>>()
                {
                    rig.coordinates[at].before = share;
                }
            }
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
                self.turn(rig, setup, motor.joint, line);
            }
        }
        Ok(())
    }
}
