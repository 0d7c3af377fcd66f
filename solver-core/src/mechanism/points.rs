//! The contact points of parts as rows of the [`Rig`].
//!
//! As for a joint, the directions are those of the middle of the step, and the speeds along them
//! change steadily through it as the parts turn.

use super::additions::FORBIDDEN;
use super::joint::{Six, six};
use super::machine::Now;
use super::near::{Near, PartPoint};
use super::prediction::Prediction;
use super::rows::Row;
use super::{Rig, RigPoint};
use crate::Vec3;
use crate::contact::ContactPoint;
use crate::contact::follow::{Counterpart, Curvatures, Displacement, Geometry};
use crate::contact::impact::Impact;
use crate::contact::law::PairLaws;
use crate::contact::spring::Spring;
use crate::pass::Partner;
use crate::touch::slides;

/// The joints also forbid a motion along the normal whose mobility is under this share of that
/// along the surface.
const ROLLS_ONLY: f64 = 1e-9;

/// The normal and two tangents.
pub(super) fn triad(normal: &Vec3) -> [Vec3; 3] {
    let across =
        normal.cross(&if normal.x.abs() < 0.6 { Vec3::x() } else { Vec3::y() }).normalize();
    [*normal, across, normal.cross(&across)]
}

impl PartPoint {
    /// See [`crate::touch::Touch::rubbing`]. `force` is that of its `rows` in the last substep.
    pub(super) fn rubbing(&self, force: &Vec3, rows: &[Row], rig: &Rig) -> f64 {
        let (normal, substep) = (&self.point.normal, f64::from(rig.substep));
        let push = force + normal * self.laws.cohesion;
        let [along, across] = [1, 2].map(|at| rows[at].speed(substep, &rig.weights, &rig.speeds));
        let rubs = *force != Vec3::zeros() && slides(&push, normal, self.surface.friction);
        if rubs { push.dot(normal) * along.hypot(across) } else { 0.0 }
    }
}

impl Now<'_> {
    /// About the most that an impulse changes the speed of a point, were its parts loose, 1/kg.
    pub(super) fn mobility(&self, contact: &PartPoint) -> f64 {
        let of = |part: usize| self.machine.mobilities[part];
        of(contact.holder) + if let Partner::Part(part) = contact.partner { of(part) } else { 0.0 }
    }

    /// The point in the middle of the step, and the rate at which turning changes its speeds along
    /// the axes of its [`triad`], m/s².
    fn follow(&self, contact: &PartPoint, near: &Near, ahead: &Prediction) -> (ContactPoint, Vec3) {
        let (point, seconds) = (&contact.point, 0.5 * ahead.plan.step);
        // Velocity, spin, the spin's rate of change in free flight, and whether its surface turns.
        let of_part = |part: usize| {
            let (tool, time) = (near.tool(part), Prediction::middle_time(&ahead.plan));
            let flies = self.mechanism().parts[part].is_free() && time > 0.0;
            let gain =
                if flies { (ahead.middle[part].spin - tool.spin) / time } else { Vec3::zeros() };
            (tool.velocity, tool.spin, gain, !tool.shape.is_ball())
        };
        let (holder, placed, trajectory) = (
            of_part(contact.holder),
            near.tool(contact.holder).placed(),
            near.trajectories.get(self.movement_of(contact.partner)),
        );
        let (partner, mut curvatures) = match contact.partner {
            Partner::Wall(wall) => {
                let other = Counterpart::Wall(&self.model().walls[wall].shape, trajectory);
                let (linear, angular) =
                    trajectory.map(|it| (it.linear[0], it.angular[0])).unwrap_or_default();
                (
                    (linear, angular, Vec3::zeros(), true),
                    Curvatures::of(point, &placed, other, contact.diameter, ahead.plan.step),
                )
            }
            Partner::Part(part) => {
                let other = Counterpart::Solid(&near.tool(part).placed());
                (
                    of_part(part),
                    Curvatures::of(point, &placed, other, contact.diameter, ahead.plan.step),
                )
            }
            Partner::Grain(_) => unreachable!("the back end has the contacts of grains"),
        };
        let by = Displacement {
            shift: ((partner.0 - holder.0) * seconds).into(),
            turns: [holder, partner].map(|it| (it.1 * if it.3 { seconds } else { 0.0 }).into()),
            per_radius: [1.0; 2],
        };
        let start = Geometry { normal: point.normal.into(), arms: point.arms.map(Into::into) };
        let Geometry { normal, arms } = curvatures.follow(&start, point.gap, &by);
        let middle = ContactPoint {
            normal: Vec3::from(normal).normalize(),
            arms: arms.map(Vec3::from),
            ..*point
        };
        let slip = |arms: &[Vec3; 2], time: f64| {
            partner.0 + (partner.1 + partner.2 * time).cross(&arms[1])
                - (holder.0 + (holder.1 + holder.2 * time).cross(&arms[0]))
        };
        let (first, later) = (slip(&point.arms, 0.0), slip(&middle.arms, seconds));
        let mut change = Vec3::from(triad(&middle.normal).map(|axis| axis.dot(&(later - first))));
        change.x += (middle.normal - point.normal).dot(&first);
        (middle, change / seconds)
    }

    /// Returns the point as its rows have it. Adds nothing if the joints allow no motion along the
    /// normal.
    pub(super) fn add_point(
        &self,
        rig: &mut Rig,
        contact: &PartPoint,
        manifold: &[PartPoint],
        near: &Near,
        prediction: &Prediction,
    ) -> Option<PartPoint> {
        let PartPoint { holder, partner, surface, laws, spring, diameter, .. } = contact;
        let (point, turning) = self.follow(contact, near, prediction);
        let (substep, axes, first) = (rig.law.substep, triad(&point.normal), rig.rows.len());
        let count = if laws.rolling > 0.0 || laws.spinning > 0.0 { 6 } else { 3 };
        let other = if let Partner::Part(part) = partner { Some(*part) } else { None };
        let wall = near.trajectories.get(self.movement_of(*partner)).map_or(
            [Six::zeros(); 2],
            |trajectory| {
                [0, 1].map(|order| six(trajectory.linear[order], trajectory.angular[order]))
            },
        );
        let belt =
            if let Partner::Wall(at) = partner { Some(&self.model().walls[*at]) } else { None };
        let running =
            belt.filter(|it| it.is_belt()).map(|it| it.running(&point.normal, &near.trajectories));
        for nth in 0..count {
            let wrench = |end: usize| match axes[nth % 3] {
                axis if nth < 3 => six(axis, point.arms[end].cross(&axis)),
                axis => six(Vec3::zeros(), axis),
            };
            let ([rate, gain], turning) =
                (wall.map(|twist| twist.dot(&wrench(1))), turning.get(nth).unwrap_or(&0.0));
            let rate =
                rate + 0.5 * substep * gain - Prediction::middle_time(&prediction.plan) * turning;
            let rate = running.filter(|_| nth < 3).map_or(rate, |it| rate + it.dot(&axes[nth]));
            let force =
                axes[nth % 3].dot(if nth < 3 { &point.past.force } else { &point.past.torque });
            let terms = [Some((*holder, -wrench(0))), other.map(|part| (part, wrench(1)))];
            rig.add_row(&terms, [rate, substep * (gain + turning)], force);
        }
        let (loose, sliding) = (self.mobility(contact), rig.share_mobility(first + 1));
        if rig.rows[first].mobility <= (FORBIDDEN * loose).max(ROLLS_ONLY * sliding) {
            rig.weights.truncate(rig.rows[first].weights as usize);
            rig.rows.truncate(first);
            return None;
        }
        if count > 3 {
            rig.share_mobility(first + 4);
        }
        // Friction along a motion that the joints forbid still takes a definite force.
        let least = 1e-6 * rig.rows[first].mobility;
        for (nth, row) in rig.rows[first..].iter_mut().enumerate() {
            row.mobility = row.mobility.max(if nth < 3 { least } else { least / diameter.powi(2) });
        }
        let turning =
            [-Prediction::middle_time(&prediction.plan), substep].map(|time| time * turning.x);
        let point = ContactPoint { parting: rig.rows[first].rate - turning[0], ..point };
        let gap = point.gap + f64::from(point.past.inherited);
        let [stretch, velocity] =
            [spring.stretch, spring.velocity].map(|it| axes.map(|axis| axis.dot(&Vec3::from(it))));
        rig.points.push(RigPoint {
            row: first as u32,
            count: count as u32,
            gap,
            first_gap: gap,
            set: point.past.set.into(),
            diameter: *diameter,
            friction: surface.friction,
            nudge: point.nudge,
            coupling: [1, 2].map(|nth| rig.coupling(first, first + nth)),
            turning,
            laws: PairLaws::new(laws, 1.0, 1.0),
            spring: Spring { stretch, velocity, ..*spring },
            impact: Impact::of(
                &point,
                manifold.iter().map(|it| &it.point),
                surface.restitution,
                *diameter,
                loose.recip(),
            ),
        });
        Some(PartPoint { point, ..*contact })
    }
}
