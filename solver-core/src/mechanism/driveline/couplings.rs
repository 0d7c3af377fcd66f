//! Clutches, torque converters and gearboxes. Each is a brake on the slip between two joints.

use super::forces;
use crate::Result;
use crate::mechanism::build::{Setup, finite};
use crate::mechanism::fault::Fault;
use crate::mechanism::finish::Outcome;
use crate::mechanism::joint::Ends;
use crate::mechanism::machine::Now;
use crate::mechanism::rows::HUGE;
use crate::mechanism::{Joint, Readings, Rig};
use crate::model::driveline::Element;

/// A gearbox slips if that is this share of its speeds, or at least of the next in rad/s.
const SLIPPING: f64 = 0.1;
const SLOW: f64 = 0.1;

pub(super) struct Prepared {
    joint: usize,
    /// The input and the output, each with its factor in the slip.
    sides: [(usize, f64); 2],
    /// None if it carries nothing.
    row: Option<usize>,
    /// What a converter's stator adds on the output, N m.
    stator: f64,
    gear: i32,
    /// Whether it must not slip, whatever that takes.
    is_rigid: bool,
}

impl Now<'_> {
    pub(super) fn add_coupling(
        &self,
        rig: &mut Rig,
        setup: &Setup,
        index: usize,
        element: &Element,
    ) -> Result<Prepared> {
        let (joint, own) = (&self.mechanism().joints[index], &self.state.joints[index]);
        let ([input, output], prediction) =
            ([0, 1].map(|at| joint.kind.linked()[at]), &setup.prediction);
        let line = element.signal().map_or([0.0; 2], |it| it.line(own.clock, prediction.plan.step));
        let [signal, _] = finite(line, (&joint.origin, &joint.name), own.clock)?;
        let (mut reduction, mut stator, mut gear) = (1.0, 0.0, 0);
        let strength = match element {
            Element::Converter(converter) => {
                let speeds = [input, output].map(|side| self.speed_of(side, self.state));
                let [carried, added] = converter.torques(speeds);
                stator = added;
                self.turn(rig, setup, output, [stator, 0.0]);
                carried
            }
            Element::Gearbox(gearbox) => {
                let chosen = signal.round() as i32;
                if chosen != 0 && gearbox.reduction(chosen).is_none() {
                    return Err(joint.origin.error(format!(
                        "gearbox `{}` has no gear {chosen}, which its formula gives near t = {:.6}",
                        joint.name, own.clock
                    )));
                }
                gear = gearbox.engaged(
                    chosen,
                    own.internal[0] as i32,
                    self.speed_of(output, self.state),
                );
                reduction = gearbox.reduction(gear).unwrap_or(1.0);
                if gear == 0 { 0.0 } else { gearbox.strength }
            }
            _ => signal,
        };
        let sides = [(input, -reduction.recip()), (output, 1.0)];
        let is_rigid = strength == f64::INFINITY;
        let prepared = Prepared { joint: index, sides, row: None, stator, gear, is_rigid };
        if strength <= 0.0 {
            return Ok(prepared);
        }
        let (mut terms, mut rate) = (Vec::new(), 0.0);
        for (side, factor) in sides {
            let (joint, middle) = (&self.mechanism().joints[side], &prediction.middle);
            rate += factor * Ends::of(joint, middle).speed(joint, middle);
            let gauge = self.gauge(prediction, side);
            terms.extend(gauge.map(|term| term.map(|(part, wrench)| (part, wrench * factor))));
        }
        let mut spans: Vec<_> = terms.iter().flatten().map(|it| rig.parts[it.0].span).collect();
        spans.retain(|span| span.count > 0);
        spans.sort_by_key(|span| span.first);
        spans.dedup();
        if spans.len() > 2 {
            return Err(joint.origin.error(format!(
                "`{}` cannot couple these two joints of so large a mechanism; gear a shaft to each, \
                 and couple those",
                joint.name
            )));
        }
        let (bound, _) = self.open_bound(rig, prediction, &terms, [rate, 0.0], own.forces[0]);
        let row = rig.add_bound(bound.within((strength * rig.law.substep).min(HUGE)));
        Ok(Prepared { row: Some(row), ..prepared })
    }
}

impl Prepared {
    pub(super) fn keep(&self, now: &Now, rig: &Rig, step: f64, outcome: &mut Outcome) {
        if let Some(row) = self.row.filter(|_| self.is_rigid) {
            let slip = rig.rows[row].speed(rig.substep.into(), &rig.weights, &rig.speeds);
            let speeds = self.sides.map(|(side, by)| by * now.speed_of(side, &outcome.state));
            if slip.abs() > SLIPPING * (speeds[0].abs() + speeds[1].abs()).max(SLOW) {
                outcome.fault = Some(Fault::Slip(self.joint));
            }
        }
        let [last, mean] = self.row.map_or([0.0; 2], |row| forces(rig, row, step));
        let (own, readings) = (&mut outcome.state.joints[self.joint], &mut outcome.readings.joints);
        (own.forces[0], own.internal[0]) = (last, self.gear.into());
        self.sides.iter().for_each(|&(side, factor)| readings[side].passive += factor * mean);
        readings[self.sides[1].0].passive += self.stator;
        readings[self.joint].passive = mean + self.stator;
    }
}

/// Gives a coupling its coordinate and its slip, from the readings of its two joints.
pub(super) fn read(
    index: usize,
    joint: &Joint,
    element: &Element,
    gear: f64,
    readings: &mut Readings,
) {
    let [input, output] = [0, 1].map(|at| readings.joints[joint.kind.linked()[at]]);
    let own = &mut readings.joints[index];
    (own.coordinate, own.speed) = match element {
        Element::Gearbox(gearbox) => {
            let slip = gearbox.reduction(gear as i32).map(|it| input.speed / it - output.speed);
            (gear, slip.unwrap_or(0.0))
        }
        _ => (input.coordinate - output.coordinate, input.speed - output.speed),
    };
}
