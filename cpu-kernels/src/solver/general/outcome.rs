//! What a manifold has come to, once it has been solved.

use super::GeneralConstraints;
use super::sides::vector;
use crate::simd::{LANES, Real};
use crate::solver::records::Records;
use crate::solver::sliding::slides;
use scree_core::Vec3;
use scree_core::contact::history::Past;

impl<T: Real> GeneralConstraints<T> {
    /// The history of one point of the pair in a constraint, but for what it inherited.
    #[inline(always)]
    pub fn past(&self, constraint: usize, point: usize, substep: f64) -> Past {
        let (pairs, lane) = (&self.pairs[constraint / LANES], constraint % LANES);
        let (at, scale) = (pairs.points.start + point, pairs.unit[lane].wide() / substep);
        let mut past =
            Past { force: vector(&self.points[at].impulse, lane) * scale, ..Past::default() };
        if let Some(extra) = self.point_laws.get(at) {
            past.torque = vector(&extra.torque, lane) * scale;
            past.set = extra.set[lane].wide() as f32;
        }
        if let Some(impacts) = self.impacts.get(at) {
            past.rebound = impacts.get(lane).armed.wide() as f32;
        }
        past
    }

    /// Normal force times speed of slip in the last substep, over the points that slide, W.
    pub fn wear_rate(&self, constraint: usize, records: [&Records<T>; 2], substep: f64) -> f64 {
        let (pairs, lane, ends) =
            (&self.pairs[constraint / LANES], constraint % LANES, self.records_at(constraint));
        let cohesion = self
            .pair_laws
            .get(constraint / LANES)
            .map_or(0.0, |laws| laws.get(lane).cohesion.wide());
        let rate = |points: &super::Points<T>| {
            let normal = vector(&points.normal, lane);
            let push = vector(&points.impulse, lane) / substep + normal * cohesion;
            let velocity = |end: usize| -> Vec3 {
                let [_, velocity, spin] = records[end].motion_of(ends[end], substep);
                velocity + spin.cross(&vector(&points.arms[end], lane))
            };
            let rubs = push.cross(&normal) != Vec3::zeros()
                && slides(&push, &normal, pairs.friction[lane].wide());
            let speed = if rubs { (velocity(1) - velocity(0)).cross(&normal).norm() } else { 0.0 };
            pairs.unit[lane].wide() * push.dot(&normal) * speed
        };
        self.points[pairs.points.clone()].iter().map(rate).sum()
    }
}
