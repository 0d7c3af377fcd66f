//! What acts on the parts at one time, and how that changes with their places and speeds.
//!
//! A part's turns, spins and torques are in its own axes, in which its mass is constant.

use super::jet::Jet;
use super::system::System;
use crate::mechanism::build::finite;
use crate::mechanism::joint::{Six, halves, six};
use crate::mechanism::layout::Equation;
use crate::mechanism::machine::Now;
use crate::mechanism::prediction::Sample;
use crate::mechanism::{Control, PartState};
use crate::{Result, Vec3};
use nalgebra::{Matrix3, Matrix6, SMatrix, SVector};

/// The mechanism at one time.
pub(super) struct Moment<'a> {
    pub now: Now<'a>,
    /// For each part that is free and on, its first unknown.
    pub unknowns: &'a [Option<usize>],
    /// Since `now`.
    pub seconds: f64,
    pub parts: Vec<PartState>,
    pub sample: Sample,
}

/// All but the joints' reactions.
#[derive(Clone)]
pub(super) struct Forces {
    /// On each part, with the gyroscopic torque.
    pub total: Vec<Six>,
    /// Of those, its weight and its loads, in world axes.
    pub applied: Vec<Six>,
    /// Along each joint, of its motors of a set force, and of its spring and damper.
    pub along: Vec<[f64; 2]>,
}

/// Takes the derivatives of the forces into Newton's matrix.
pub(super) struct Tangent<'a> {
    pub system: &'a mut System,
    /// What a change of acceleration does to a place and to a speed, times the forces' weight.
    pub weights: [f64; 2],
    /// For each part, from a change of its step to one of its place. Without them, all is left out
    /// that would make the matrix unsymmetric. That is of the order of the step's turn.
    pub moves: Option<&'a [Matrix6<f64>]>,
}

/// The derivatives of the forces on two parts, by their places and by their speeds.
type Derivatives = [SMatrix<f64, 12, 12>; 2];

/// Its velocity, and its spin in its own axes.
pub(super) fn twist(part: &PartState) -> Six {
    six(part.velocity, part.orientation.inverse_transform_vector(&part.spin))
}

fn on_turns(end: usize, block: &Matrix3<f64>) -> SMatrix<f64, 12, 12> {
    let mut whole = SMatrix::<f64, 12, 12>::zeros();
    whole.fixed_view_mut::<3, 3>(6 * end + 3, 6 * end + 3).copy_from(block);
    whole
}

impl Tangent<'_> {
    fn add(&mut self, ends: [Option<(usize, usize)>; 2], [by_place, by_speed]: &Derivatives) {
        let present = || ends.into_iter().enumerate().filter_map(|(end, it)| Some((6 * end, it?)));
        for (from, (_, row)) in present() {
            for (to, (part, column)) in present() {
                let mut block = by_place.fixed_view::<6, 6>(from, to) * self.weights[0];
                if let Some(moves) = self.moves {
                    block *= moves[part];
                }
                block += by_speed.fixed_view::<6, 6>(from, to) * self.weights[1];
                self.system.add_block(row, column, &-block);
            }
        }
    }

    /// The derivative of a force along a jet, which turns with the axes that it is given in.
    fn of_force(&self, jet: &Jet, force: f64) -> SMatrix<f64, 12, 12> {
        let ends = (0..2).filter(|_| self.moves.is_some());
        let skews = ends.map(|end| on_turns(end, &(0.5 * halves(&jet.on(end))[1].cross_matrix())));
        skews.fold(jet.bends, |sum, skew| sum + skew) * force
    }
}

impl Moment<'_> {
    /// Each of a joint's free parts, with its first unknown.
    fn ends(&self, joint: usize) -> [Option<(usize, usize)>; 2] {
        let mounts = self.now.mechanism().joints[joint].mounts;
        mounts.map(|mount| mount.part.and_then(|part| Some((part, self.unknowns[part]?))))
    }

    /// The error is of a formula that has no value.
    pub fn forces(&self, mut tangent: Option<&mut Tangent>) -> Result<Forces> {
        let (mechanism, state, zero) = (self.now.mechanism(), self.now.state, SMatrix::zeros());
        let mut forces = Forces {
            total: vec![Six::zeros(); self.parts.len()],
            applied: vec![Six::zeros(); self.parts.len()],
            along: vec![[0.0; 2]; mechanism.joints.len()],
        };
        let alone = |part: usize| [self.unknowns[part].map(|first| (part, first)), None];
        for (part, own) in
            mechanism.parts.iter().enumerate().filter(|it| self.unknowns[it.0].is_some())
        {
            let (weight, [_, spin]) =
                (self.now.model.gravity * own.mass, halves(&twist(&self.parts[part])));
            forces.applied[part] = six(weight, Vec3::zeros());
            forces.total[part] = six(weight, (own.inertia * spin).cross(&spin));
            if let Some(tangent) = tangent.as_mut().filter(|it| it.moves.is_some()) {
                let gyroscopic =
                    (own.inertia * spin).cross_matrix() - spin.cross_matrix() * own.inertia;
                tangent.add(alone(part), &[zero, on_turns(0, &gyroscopic)]);
            }
        }
        // Each with its part, its point, its force and its torque.
        let imposed = state.imposed.iter().enumerate().filter(|it| self.unknowns[it.0].is_some());
        let mut loads: Vec<_> =
            imposed.map(|(at, it)| (at, Vec3::zeros(), halves(&Six::from(*it)))).collect();
        for (index, load) in mechanism.loads.iter().enumerate().filter(|it| state.on.loads[it.0]) {
            let time = state.loads[index] + self.seconds;
            let [force, torque] = [&load.forces, &load.torques].map(|terms| {
                terms.iter().map(|(signal, along)| along * signal.at(time)).sum::<Vec3>()
            });
            finite([force.sum(), torque.sum()], (&load.origin, &load.name), time)?;
            loads.push((load.part, load.point, [force, torque]));
        }
        for (at, point, [force, torque]) in loads {
            let part = &self.parts[at];
            let (jet, own) = (
                Jet::of_force(part, &point, force),
                part.orientation.inverse_transform_vector(&torque),
            );
            forces.total[at] += jet.on(0) + six(Vec3::zeros(), own);
            forces.applied[at] += six(force, torque + (part.orientation * point).cross(&force));
            if let Some(tangent) = &mut tangent {
                let turning = tangent.moves.map_or(zero, |_| on_turns(0, &own.cross_matrix()));
                tangent.add(alone(at), &[tangent.of_force(&jet, 1.0) + turning, zero]);
            }
        }
        for (index, motor) in mechanism.motors.iter().enumerate() {
            if motor.control == Control::Force && state.on.motors[index] {
                let time = state.motors[index].clock + self.seconds;
                forces.along[motor.joint][0] +=
                    finite([motor.signal.at(time)], (&motor.origin, &motor.name), time)?[0];
            }
        }
        for (index, joint) in mechanism.joints.iter().enumerate() {
            let is_acted_on = state.on.joints[index] && self.now.layout().gauged[index];
            let Some(motion) = joint.kind.gauged().filter(|_| is_acted_on) else { continue };
            let (jet, mut twists) =
                (Jet::of_motion(joint, motion, &self.parts), SVector::<f64, 12>::zeros());
            for (end, mount) in joint.mounts.iter().enumerate() {
                let own = mount.part.map_or(Six::zeros(), |part| twist(&self.parts[part]));
                twists.fixed_rows_mut::<6>(6 * end).copy_from(&own);
            }
            let stretch = self.sample.poses[index].coordinate - joint.rest;
            forces.along[index][1] =
                -joint.stiffness * stretch - joint.damping * jet.slopes.dot(&twists);
            let force = forces.along[index][0] + forces.along[index][1];
            for (end, (part, _)) in
                self.ends(index).into_iter().enumerate().filter_map(|it| Some((it.0, it.1?)))
            {
                forces.total[part] += jet.on(end) * force;
            }
            if let Some(tangent) = &mut tangent {
                let mut easing = jet.slopes * joint.stiffness;
                if tangent.moves.is_some() {
                    easing += tangent.of_force(&jet, joint.damping).tr_mul(&twists);
                }
                let by_place = tangent.of_force(&jet, force) - jet.slopes * easing.transpose();
                tangent.add(
                    self.ends(index),
                    &[by_place, jet.slopes * jet.slopes.transpose() * -joint.damping],
                );
            }
        }
        Ok(forces)
    }

    /// Adds an equation's reaction to `total`, and its row and column to the matrix. One without a
    /// multiplier repeats others, and is left out.
    pub fn constrain(
        &self,
        (equation, row): (Equation, usize),
        multiplier: Option<f64>,
        total: &mut [Six],
        tangent: &mut Tangent,
    ) {
        let (joints, kept) = (&self.now.mechanism().joints, f64::from(multiplier.is_some()));
        for (joint, motion, factor) in self.now.configuration(&[], &[]).terms(equation, 1.0).0 {
            let (jet, ends) =
                (Jet::of_motion(&joints[joint], motion, &self.parts), self.ends(joint));
            let force = factor * multiplier.unwrap_or(0.0);
            tangent.add(ends, &[tangent.of_force(&jet, force), SMatrix::zeros()]);
            for (end, (part, first)) in
                ends.into_iter().enumerate().filter_map(|it| Some((it.0, it.1?)))
            {
                total[part] += jet.on(end) * force;
                let column = jet.on(end) * (-factor * kept);
                let across = tangent.moves.map_or(column, |moves| moves[part].tr_mul(&column));
                for at in 0..6 {
                    tangent.system.add(first + at, row, column[at]);
                    tangent.system.add(row, first + at, across[at]);
                }
            }
        }
        tangent.system.add(row, row, 1.0 - kept);
    }
}
