//! Springs, brakes, limits and motors of limited strength, as bounds of the [`Rig`].

use super::additions::FORBIDDEN;
use super::build::{BoundSource, Setup, finite};
use super::joint::{Six, halves, six};
use super::machine::Now;
use super::prediction::Prediction;
use super::rows::HUGE;
use super::{Bound, Control, Rig};
use crate::Result;

impl Bound {
    /// With an impulse of at most this size.
    pub(super) fn within(self, most: f64) -> Self {
        Self { least: -most, most, ..self }
    }

    /// As a spring and a damper, on a row of this mobility.
    pub(super) fn sprung(
        self,
        [stiffness, damping]: [f64; 2],
        substep: f64,
        mobility: f64,
    ) -> Self {
        // Explicit, which keeps the energy, as far as the substeps can follow it.
        let phase = stiffness * substep * substep * mobility;
        let damping = damping + stiffness * substep * phase / (1.0 + phase);
        Self { gains: [stiffness / damping; 2], softness: (substep * damping).recip(), ..self }
    }
}

impl Now<'_> {
    /// Adds a row that has these rates in free flight, and begins with this force. Returns a bound
    /// that holds it still whatever that takes, and its mobility.
    pub(super) fn open_bound(
        &self,
        rig: &mut Rig,
        prediction: &Prediction,
        terms: &[Option<(usize, Six)>],
        [mut rate, ramp]: [f64; 2],
        force: f64,
    ) -> (Bound, f64) {
        let mut loose = 0.0;
        for (part, wrench) in terms.iter().flatten() {
            let (free, own) = (&prediction.middle[*part], &self.mechanism().parts[*part]);
            let [force, torque] = halves(wrench).map(|half| half.norm_squared());
            rate -= wrench.dot(&six(free.velocity, free.spin));
            loose += force / own.mass + torque / own.inertia.trace();
        }
        let row = rig.rows.len();
        rig.add_row(terms, [rate, ramp], force);
        // Where the coordinate cannot move, the bound's force goes to whatever holds it.
        let mobility = &mut rig.rows[row].mobility;
        let is_held = *mobility <= FORBIDDEN * loose;
        if is_held {
            *mobility = (1e-4 * loose).max(HUGE.recip());
        }
        let (row, is_held) = (row as u64, is_held.into());
        (Bound { row, braking: HUGE, is_held, ..Bound::default() }.within(HUGE), *mobility)
    }

    pub(super) fn add_bounds(&self, rig: &mut Rig, setup: &mut Setup) -> Result<()> {
        let (mechanism, state) = (self.mechanism(), self.state);
        let Setup { prediction, sources, .. } = setup;
        let (step, substep) = (prediction.plan.step, rig.law.substep);
        // A bound on `sign` times the coordinate less `targets`, which `finish` completes.
        let mut add = |source,
                       (joint, sign): (usize, f64),
                       targets: [f64; 3],
                       force,
                       finish: &dyn Fn(Bound, f64) -> Bound| {
            let values = [0, 1, 2]
                .map(|at| sign * (prediction.samples[at].poses[joint].coordinate - targets[at]));
            let terms =
                self.gauge(prediction, joint).map(|term| term.map(|(part, it)| (part, it * sign)));
            let (open, mobility) =
                self.open_bound(rig, prediction, &terms, prediction.rates(values), force);
            rig.join_last_row();
            rig.bounds.push(finish(Bound { value: values[0], ..open }, mobility));
            sources.push(source);
        };
        for (index, joint) in
            mechanism.joints.iter().enumerate().filter(|(at, _)| state.on.joints[*at])
        {
            let (own, forwards) = (&state.joints[index], (index, 1.0));
            if joint.stiffness > 0.0 || joint.damping > 0.0 {
                add(
                    BoundSource::Passive(index, 0),
                    forwards,
                    [joint.rest; 3],
                    own.forces[0],
                    &|it, mobility| it.sprung([joint.stiffness, joint.damping], substep, mobility),
                );
            }
            if let Some(brake) = &joint.brake {
                let [force, _] =
                    finite(brake.line(own.clock, step), (&joint.origin, &joint.name), own.clock)?;
                add(BoundSource::Passive(index, 1), forwards, [0.0; 3], own.forces[1], &|it, _| {
                    it.within(force.max(0.0) * substep)
                });
            }
            for (end, sign) in
                [(0, 1.0), (1, -1.0)].into_iter().filter(|it| joint.limits[it.0].is_finite())
            {
                let stop = |bound, _| Bound {
                    gains: [substep.recip(), step.recip()],
                    least: 0.0,
                    ..bound
                };
                add(
                    BoundSource::Passive(index, 2 + end),
                    (index, sign),
                    [joint.limits[end]; 3],
                    own.forces[2 + end],
                    &stop,
                );
            }
        }
        for (index, motor) in mechanism.motors.iter().enumerate() {
            if state.on.motors[index] && motor.strength.is_finite() {
                let targets = prediction.samples.each_ref().map(|sample| sample.targets[index]);
                let gain = if motor.control == Control::Position { substep.recip() } else { 0.0 };
                // It catches up no faster than half its strength could stop it.
                let servo = |bound: Bound, mobility: f64| Bound {
                    gains: [gain; 2],
                    braking: motor.strength * mobility,
                    ..bound.within(motor.strength * substep)
                };
                add(
                    BoundSource::Motor(index),
                    (motor.joint, 1.0),
                    targets,
                    state.motors[index].force,
                    &servo,
                );
            }
        }
        Ok(())
    }
}
