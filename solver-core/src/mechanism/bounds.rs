//! Springs, brakes, limits and motors of limited strength, as bounds of the [`Rig`].

use super::additions::FORBIDDEN;
use super::build::{BoundSource, Setup, finite};
use super::joint::{halves, six};
use super::machine::Now;
use super::rows::HUGE;
use super::{Bound, Control, Rig};
use crate::Result;

impl Now<'_> {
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
            let ([mut rate, ramp], mut loose) = (prediction.rates(values), 0.0);
            for (part, wrench) in terms.iter().flatten() {
                let (free, own) = (&prediction.middle[*part], &mechanism.parts[*part]);
                let [force, torque] = halves(wrench).map(|half| half.norm_squared());
                rate -= wrench.dot(&six(free.velocity, free.spin));
                loose += force / own.mass + torque / own.inertia.trace();
            }
            let row = rig.rows.len();
            rig.add_row(&terms, [rate, ramp], force);
            rig.join_last_row();
            // Where the coordinate cannot move, the bound's force goes to whatever holds it.
            let mobility = &mut rig.rows[row].mobility;
            if *mobility <= FORBIDDEN * loose {
                *mobility = (1e-4 * loose).max(HUGE.recip());
            }
            let open =
                Bound { row: row as u64, value: values[0], braking: HUGE, ..Bound::default() };
            rig.bounds.push(finish(Bound { least: -HUGE, most: HUGE, ..open }, *mobility));
            sources.push(source);
        };
        let within =
            |bound, force: f64| Bound { least: -force * substep, most: force * substep, ..bound };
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
                    &|bound, mobility| {
                        // Explicit, which keeps the energy, as far as the substeps can follow it.
                        let phase = joint.stiffness * substep * substep * mobility;
                        let damping =
                            joint.damping + joint.stiffness * substep * phase / (1.0 + phase);
                        Bound {
                            gains: [joint.stiffness / damping; 2],
                            softness: (substep * damping).recip(),
                            ..bound
                        }
                    },
                );
            }
            if let Some(brake) = &joint.brake {
                let [force, _] =
                    finite(brake.line(own.clock, step), (&joint.origin, &joint.name), own.clock)?;
                add(BoundSource::Passive(index, 1), forwards, [0.0; 3], own.forces[1], &|it, _| {
                    within(it, force.max(0.0))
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
                let servo = |bound, mobility: f64| Bound {
                    gains: [gain; 2],
                    braking: motor.strength * mobility,
                    ..within(bound, motor.strength)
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
