//! The mechanism as the step sees it.

use super::build::Setup;
use super::fault::Fault;
use super::finish::Outcome;
use super::flight::Top;
use super::joint::halves;
use super::layout::{Equation, Layout};
use super::prediction::Sample;
use super::{Clock, Control, Mechanism, Part, PartState, State};
use crate::model::driveline::Element;
use crate::model::{Signal, Stage};
use crate::pass::Motion;
use crate::pass::Plan;
use crate::{Error, Model, Result};

/// No part turns by more than this in a step, however rough the dial, rad.
const MOST_TURN: f64 = 0.2;

/// A shaft's rotor may turn by this much, since only the count of its turns could go wrong, rad.
const ROTOR_TURN: f64 = 1.4;

/// A loop is near a singular pose once its least pivot has fallen to this share of what it was.
const SINGULAR: f64 = 0.1;

/// A step this short gives the rates of the moment, s.
const INSTANT: f64 = 1e-7;

/// What follows from the model and the state, and is kept to save work.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(super) tops: Vec<Top>,
    /// For each part, the most that an impulse on its surface can change its speed there, 1/kg.
    pub(super) mobilities: Vec<f64>,
    pub(super) layout: Layout,
    /// The state's own, once a step has left it.
    sample: Option<Sample>,
    /// The most in a step, rad.
    turn: f64,
    /// For each part, what its turn counts for against that. A lone ball may turn at any rate.
    watched: Vec<f64>,
    /// For each island and front, how many equations count, and the greatest that its least pivot has been.
    clearances: Vec<(usize, f64)>,
}

/// The mechanism at the start of a step.
#[derive(Clone, Copy)]
pub struct Now<'a> {
    pub(super) model: &'a Model,
    pub(super) machine: &'a Machine,
    pub(super) state: &'a State,
    pub(super) clocks: &'a [Clock],
}

impl Machine {
    pub fn new(model: &Model, state: &State) -> Self {
        let Mechanism { parts, joints, loads, .. } = &model.mechanism;
        let mobility = |part: &Part| match (&part.shape, part.is_free()) {
            (Some(_), true) => {
                part.mass.recip()
                    + part.lever().powi(2) / part.inertia.symmetric_eigenvalues().min()
            }
            _ => 0.0,
        };
        let mut watched = vec![false; parts.len()];
        let mounted = joints.iter().flat_map(|joint| joint.mounts).filter_map(|mount| mount.part);
        mounted.for_each(|part| watched[part] = true);
        let tops: Vec<_> = parts.iter().zip(&watched).map(|(it, &has)| Top::of(it, has)).collect();
        for (index, part) in parts.iter().enumerate() {
            watched[index] |= part.lever() > 0.0 || !tops[index].is_round();
        }
        loads.iter().for_each(|load| watched[load.part] |= load.point.norm() > 0.0);
        // A point then leaves its straight course by `max_overlap` times its arm.
        let turn = (2.0 * model.solver.max_overlap).sqrt().min(MOST_TURN);
        let weight = |(part, watched): (&Part, bool)| match part.is_rotor {
            true => turn / ROTOR_TURN,
            false => f64::from(watched),
        };
        Self {
            tops,
            mobilities: parts.iter().map(mobility).collect(),
            layout: Layout::new(&model.mechanism, &state.on),
            sample: None,
            turn,
            watched: parts.iter().zip(watched).map(weight).collect(),
            clearances: Vec::new(),
        }
    }

    pub fn now<'a>(&'a self, model: &'a Model, state: &'a State, clocks: &'a [Clock]) -> Now<'a> {
        Now { model, machine: self, state, clocks }
    }

    /// Whether this angle is too much for a part in one step.
    pub(super) fn turns_too_far(&self, part: usize, angle: f64) -> bool {
        angle.is_nan() || self.watched[part] * angle > self.turn
    }

    /// Gets ready for a step of `stage`. The parts take up at once the speeds that it imposes.
    pub fn switch(
        &mut self,
        model: &Model,
        stage: &Stage,
        state: &mut State,
        clocks: &[Clock],
    ) -> Result<()> {
        if self.layout.on != stage.mechanism {
            (self.layout, self.sample) = (Layout::new(&model.mechanism, &stage.mechanism), None);
            self.clearances.clear();
        }
        if state.on == stage.mechanism
            && state.walls == stage.walls
            && state.running == stage.movements
        {
            return Ok(());
        }
        for (index, motor) in model.mechanism.motors.iter().enumerate() {
            if stage.mechanism.motors[index] && !state.on.motors[index] {
                let own = &mut state.motors[index];
                let ahead = if motor.control == Control::Position {
                    motor.signal.at(own.clock)
                } else {
                    0.0
                };
                (own.origin, own.force) = (state.joints[motor.joint].coordinate - ahead, 0.0);
            }
        }
        for (index, joint) in model.mechanism.joints.iter().enumerate() {
            if stage.mechanism.joints[index] && !state.on.joints[index] {
                state.joints[index].offset =
                    joint.kind.geared_sum(|at| state.joints[at].coordinate);
            }
        }
        (state.on, state.walls) = (stage.mechanism.clone(), stage.walls.clone());
        (state.running, state.fresh, self.sample) = (stage.movements.clone(), true, None);
        for (index, part) in
            model.mechanism.parts.iter().enumerate().filter(|it| state.on.parts[it.0])
        {
            state.parts[index] = part.driven(model, clocks, 0.0).unwrap_or(state.parts[index]);
        }
        let now = self.now(model, state, clocks);
        if let Some(fault) = now.fault(&now.start(), model.solver.max_overlap) {
            return Err(
                fault.error(&model.mechanism, &format!(" as stage `{}` begins", stage.name))
            );
        }
        self.take_up_speeds(model, state, clocks);
        Ok(())
    }

    /// Makes the least change to the velocities that satisfies the joints and motors.
    pub(super) fn take_up_speeds(&self, model: &Model, state: &mut State, clocks: &[Clock]) {
        let now = self.now(model, state, clocks);
        let prediction = now.prediction(now.start(), Plan { step: INSTANT, substeps: 1 }, 0.0);
        for (island, reduction) in self.layout.islands.iter().zip(&prediction.reductions) {
            let changes = reduction.forced().iter().map(halves);
            for (node, [velocity, spin]) in island.nodes.iter().zip(changes) {
                // A formula that has no value is refused by name when the step is taken.
                if (velocity + spin).iter().all(|rate| rate.is_finite()) {
                    state.parts[node.part].velocity += velocity;
                    state.parts[node.part].spin += spin;
                }
            }
        }
    }

    /// Warns of a loop whose joints no longer say which way it goes on.
    pub fn singular_pose(&mut self, model: &Model, setup: &Setup) -> Option<String> {
        let (Layout { islands, dissections, .. }, ahead) = (&self.layout, &setup.prediction);
        let islands = islands.iter().zip(&ahead.reductions);
        let islands =
            islands.map(|(own, it)| (&own.groups, it.echelon.rank(), it.echelon.least_pivot()));
        let fronts =
            dissections.iter().flat_map(|it| &it.fronts).zip(ahead.factors.iter().flatten());
        let fronts = fronts.map(|(own, it)| (&own.groups, it.pivots.len(), it.least_pivot));
        let mut singular = None;
        for (nth, (groups, rank, pivot)) in islands.chain(fronts).enumerate() {
            if nth == self.clearances.len() {
                self.clearances.push((rank, pivot));
            }
            let before = &mut self.clearances[nth];
            before.1 = before.1.max(pivot);
            if rank != before.0 || pivot < SINGULAR * before.1 {
                *before = (rank, pivot);
                singular = singular.or(groups.iter().flatten().find_map(|it| match it {
                    Equation::Lock { joint, .. } => Some(&model.mechanism.joints[*joint].name),
                    _ => None,
                }));
            }
        }
        singular.map(|joint| {
            format!(
                "the loop that joint `{joint}` closes comes near a singular pose, such as a linkage \
                 lying flat. There it may snap into another form, and its forces have no bound"
            )
        })
    }

    /// Keeps a step. It is an error if that has taken a part out of the domain.
    pub fn keep(&mut self, model: &Model, state: &mut State, outcome: &mut Outcome) -> Result<()> {
        std::mem::swap(state, &mut outcome.state);
        // It has the very bits that a resumed run works out from the state.
        self.sample = Some(std::mem::take(&mut outcome.sample));
        let (bounds, periodic) = (&model.domain.bounds, model.domain.periodic);
        for (part, own) in
            model.mechanism.parts.iter().zip(&state.parts).filter(|it| it.0.is_free())
        {
            let inside =
                |axis: usize| (bounds.min[axis]..=bounds.max[axis]).contains(&own.position[axis]);
            if !(0..3).all(|axis| periodic[axis] || inside(axis)) {
                return Err(Error::Failed(format!(
                    "{}: body `{}` has left the domain, at {:.3?}; hold it with a wall or a joint, or \
                     enlarge [domain]",
                    part.origin,
                    part.name,
                    <[f64; 3]>::from(own.position)
                )));
            }
        }
        Ok(())
    }
}

impl Part {
    pub(super) fn motion(&self, state: &PartState, model: &Model) -> Motion {
        let spin = state.orientation.inverse_transform_vector(&state.spin);
        let (moving, turning) = (state.velocity.norm_squared(), spin.dot(&(self.inertia * spin)));
        if self.is_rotor {
            return Motion { rotational_energy: 0.5 * turning, ..Motion::default() };
        }
        Motion {
            bodies: 0,
            translational_energy: 0.5 * self.mass * moving,
            rotational_energy: 0.5 * turning,
            potential_energy: -self.mass * model.gravity.dot(&state.position),
            speed_squared: if self.is_free() { moving + turning / self.mass } else { 0.0 },
            top_speed: self
                .shape
                .as_ref()
                .map_or(0.0, |_| moving.sqrt() + spin.norm() * self.lever()),
        }
    }
}

impl<'a> Now<'a> {
    pub(super) fn model(&self) -> &'a Model {
        self.model
    }

    pub(super) fn mechanism(&self) -> &'a Mechanism {
        &self.model.mechanism
    }

    pub(super) fn layout(&self) -> &'a Layout {
        &self.machine.layout
    }

    pub(super) fn start(&self) -> Sample {
        self.machine
            .sample
            .clone()
            .unwrap_or_else(|| self.sample(&self.ends(&self.state.parts), 0.0, true))
    }

    /// Of the parts that are on. They are not counted as bodies, and only a surface has a top speed.
    pub fn motion(&self) -> Motion {
        let parts = self.mechanism().parts.iter().zip(&self.state.parts).zip(&self.state.on.parts);
        let each =
            parts.filter(|(_, on)| **on).map(|((part, state), _)| part.motion(state, self.model));
        each.fold(Motion::default(), Motion::and)
    }

    /// A step of at most `longest` that follows the turns and the signals, and the time until a
    /// signal has a corner, s. Last comes the part that turns fastest.
    pub fn limits(&self, longest: f64) -> (f64, f64, Fault) {
        let (Mechanism { parts, joints, motors, loads }, state) = (self.mechanism(), self.state);
        let spins = (0..parts.len()).filter(|&part| state.on.parts[part]).map(|part| {
            ((state.parts[part].spin * self.machine.watched[part]).norm_squared(), part)
        });
        let (squared, fastest) =
            spins.fold((0.0, 0), |most, it| if it.0 > most.0 { it } else { most });
        let mut longest =
            longest.min(self.machine.turn / squared.sqrt()).min(state.tautness.sqrt().recip());
        longest = longest.min(self.driveline_step());
        let mut to_corner = f64::INFINITY;
        let mut follow = |signal: &Signal, clock: f64| {
            longest = signal.smooth_for(clock, longest);
            to_corner = to_corner.min(signal.to_corner(clock));
        };
        for (index, motor) in motors.iter().enumerate().filter(|it| state.on.motors[it.0]) {
            follow(&motor.signal, state.motors[index].clock);
        }
        for (index, load) in loads.iter().enumerate().filter(|it| state.on.loads[it.0]) {
            load.forces
                .iter()
                .chain(&load.torques)
                .for_each(|(it, _)| follow(it, state.loads[index]));
        }
        for (index, joint) in joints.iter().enumerate().filter(|it| state.on.joints[it.0]) {
            let signals =
                joint.brake.iter().chain(joint.element.as_ref().and_then(Element::signal));
            signals.for_each(|signal| follow(signal, state.joints[index].clock));
        }
        (longest, to_corner, Fault::Spin(fastest))
    }
}
