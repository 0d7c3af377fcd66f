//! Joints that have come apart, and how the user is told.

use super::Mechanism;
use super::layout::{Equation, Layout};
use super::machine::Now;
use super::prediction::Sample;
use crate::Error;

/// What a step could not do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Keep this joint together.
    Joint(usize),
    /// Keep it within its limits.
    Limit(usize),
    /// Follow this motor.
    Motor(usize),
    /// Follow the turning of this part.
    Spin(usize),
    /// Follow the swing of this joint's spring.
    Swing(usize),
    /// Keep this gearbox from slipping.
    Slip(usize),
    /// Solve for the bounds.
    Unsettled,
}

impl Now<'_> {
    /// The worst error, if it is over `tolerance` in radians or in units of its island's size.
    pub(super) fn fault(&self, sample: &Sample, tolerance: f64) -> Option<Fault> {
        let (mechanism, mut worst) = (self.mechanism(), (tolerance, None));
        let mut weigh = |error: f64, fault| {
            if error > worst.0 || error.is_nan() {
                worst = (error, Some(fault));
            }
        };
        let Layout { islands, dissections, .. } = self.layout();
        for (nth, island) in islands.iter().enumerate() {
            for &index in &island.joints {
                let (joint, pose) = (&mechanism.joints[index], &sample.poses[index]);
                let [apart, askew] = pose.drift(joint.kind);
                weigh(apart / island.size + askew, Fault::Joint(index));
                let beyond =
                    (joint.limits[0] - pose.coordinate).max(pose.coordinate - joint.limits[1]);
                let unit = if joint.kind.is_angular() == Some(true) { 1.0 } else { island.size };
                weigh(beyond / unit, Fault::Limit(index));
            }
            let first = dissections.iter().find(|it| it.islands.start == nth);
            let fronts = first.iter().flat_map(|it| &it.fronts).flat_map(|front| &front.groups);
            for &equation in island.groups.iter().chain(fronts).flatten() {
                let fault = match equation {
                    Equation::Lock { .. } => continue,
                    Equation::Gear(gear) => Fault::Joint(gear),
                    Equation::Motor(motor) => Fault::Motor(motor),
                };
                let (_, scale) = self.configuration(&[], &[]).terms(equation, island.size);
                weigh(sample.error(mechanism, equation).abs() * scale, fault);
            }
        }
        worst.1
    }
}

impl Fault {
    /// `when` goes on from "cannot be assembled".
    pub fn error(self, mechanism: &Mechanism, when: &str) -> Error {
        let Mechanism { parts, joints, motors, .. } = mechanism;
        let (origin, what) = match self {
            Self::Joint(at) if !joints[at].kind.is_mounted() => {
                (&joints[at].origin, format!("gear `{}` cannot keep its ratio", joints[at].name))
            }
            Self::Joint(at) => {
                (&joints[at].origin, format!("the ends of joint `{}` do not meet", joints[at].name))
            }
            Self::Limit(at) => {
                (&joints[at].origin, format!("joint `{}` is beyond its limits", joints[at].name))
            }
            Self::Motor(at) => (
                &motors[at].origin,
                format!("motor `{}` cannot reach its position", motors[at].name),
            ),
            Self::Spin(at) => (
                &parts[at].origin,
                format!("body `{}` would turn too fast to follow", parts[at].name),
            ),
            Self::Slip(at) => (
                &joints[at].origin,
                format!("gearbox `{}`, which has no `max_torque`, would slip", joints[at].name),
            ),
            Self::Swing(at) => {
                return joints[at].origin.error(format!(
                    "the spring of joint `{}` swings too fast to follow; lower its `stiffness`, or \
                     give it `damping`",
                    joints[at].name
                ));
            }
            Self::Unsettled => {
                return Error::Failed(
                    "the forces of the mechanism's springs, limits and brakes have not converged, \
                     since too many stiff ones act in a row; use fewer or softer ones, or for \
                     springs alone `solver.integrator = \"hht\"`"
                        .into(),
                );
            }
        };
        let rigid = motors.iter().filter(|motor| motor.is_rigid()).take(3);
        let names: Vec<_> = rigid.map(|motor| format!("`{}`", motor.name)).collect();
        let remedy = match names.is_empty() {
            true => "check the joints' points, axes and lengths".into(),
            false => format!(
                "check the joints' points, axes and lengths, and whether a motor ({}) drives it past \
                 the end of its travel; one with a `max_force` would stall there",
                names.join(", ")
            ),
        };
        origin.error(format!("the mechanism cannot be assembled{when}: {what}; {remedy}"))
    }
}
