//! What a manifold has come to, once it has been solved.

use super::sides::{get, vector};
use super::{GeneralConstraints, Points};
use crate::simd::{LANES, Real};
use crate::solver::records::Records;
use scree_core::Vec3;
use scree_core::contact::history::Past;
use scree_core::contact::impact::rebound_of;
use scree_core::contact::law::Substep;
use scree_core::contact::scalar::dot;
use scree_core::touch::slides;

impl<T: Real> GeneralConstraints<T> {
    /// The history of one point of the pair in a constraint, but for what it inherited.
    #[inline(always)]
    pub fn past(
        &self,
        constraint: usize,
        point: usize,
        records: [&Records<T>; 2],
        law: &Substep<T>,
    ) -> Past {
        if !self.balls.is_empty() {
            return Past { force: self.balls.kept(constraint), ..Past::default() };
        }
        let substep = law.substep.wide();
        let (pairs, lane) = (&self.pairs[constraint / LANES], constraint % LANES);
        let (at, scale) = (pairs.points.start + point, pairs.unit[lane].wide() / substep);
        let mut past =
            Past { force: vector(&self.points[at].impulse, lane) * scale, ..Past::default() };
        if let Some(extra) = self.point_laws.get(at) {
            past.torque = vector(&extra.torque, lane) * scale;
            past.set = extra.set[lane].wide() as f32;
        }
        let spring = self.springs.get(at).map(|springs| springs.get(lane));
        if let Some(mut spring) = spring.filter(|spring| spring.exists()) {
            let (points, laws) = (&self.points[at], self.pair_laws[constraint / LANES].get(lane));
            let (normal, pressing) = (get(&points.normal, lane), points.pressing(lane));
            let slip =
                <[f64; 3]>::from(self.slip(constraint, points, records) * substep).map(T::of);
            let gap = points.gap[lane] + self.point_laws[at].set[lane];
            let grip = pairs.friction[lane] * laws.push(pressing, gap, law);
            spring.end_substep(normal, slip, [gap, grip], law);
            let kept = spring.kept(normal, pressing, dot(normal, slip, gap), law);
            past.force = Vec3::from(kept.map(T::wide)) * pairs.unit[lane].wide();
        } else if let Some(impacts) = self.impacts.get(at) {
            let (points, mut impact) = (&self.points[at], impacts.get(lane));
            let laws = self.pair_laws.get(constraint / LANES).map(|laws| laws.get(lane));
            let (mut set, pressing) = (T::of(past.set.into()), points.pressing(lane));
            let push = laws.map_or(pressing, |it| it.push(pressing, points.gap[lane] + set, law));
            if impact.is_open(push) {
                let speed =
                    self.slip(constraint, points, records).dot(&vector(&points.normal, lane));
                impact.settle(T::of(speed), push, points.normal_mass[lane], law);
                laws.inspect(|it| it.end_substep(&mut set, &mut impact, [T::ZERO, pressing], law));
                past.rebound = rebound_of(impact.owed.wide());
            }
        }
        past
    }

    /// The partner's velocity at one of the constraint's points, less the holder's.
    fn slip(&self, constraint: usize, points: &Points<T>, records: [&Records<T>; 2]) -> Vec3 {
        let velocity = |end: usize| -> Vec3 {
            let [_, velocity, spin] = records[end].motion_of(self.records_at(constraint)[end], 0.0);
            velocity + spin.cross(&vector(&points.arms[end], constraint % LANES))
        };
        let slip = velocity(1) - velocity(0);
        self.running(constraint, points).map_or(slip, |running| slip + running)
    }

    /// Normal force times speed of slip in the last substep, over the points that slide, W.
    pub fn wear_rate(&self, constraint: usize, records: [&Records<T>; 2], substep: f64) -> f64 {
        match self.balls.is_empty() {
            true => self.wear_rates(constraint, records, substep).sum(),
            false => self.balls.wear_rate(constraint, records[0], substep),
        }
    }

    /// The same for each point, but not of [`Self::balls`].
    pub fn wear_rates(
        &self,
        constraint: usize,
        records: [&Records<T>; 2],
        substep: f64,
    ) -> impl Iterator<Item = f64> {
        let (pairs, lane) = (&self.pairs[constraint / LANES], constraint % LANES);
        let cohesion = self
            .pair_laws
            .get(constraint / LANES)
            .map_or(0.0, |laws| laws.get(lane).cohesion.wide());
        let rate = move |points: &Points<T>| {
            let normal = vector(&points.normal, lane);
            let push = vector(&points.impulse, lane) / substep + normal * cohesion;
            let rubs = push.cross(&normal) != Vec3::zeros()
                && slides(&push, &normal, pairs.friction[lane].wide());
            let speed = if rubs {
                self.slip(constraint, points, records).cross(&normal).norm()
            } else {
                0.0
            };
            pairs.unit[lane].wide() * push.dot(&normal) * speed
        };
        self.points[pairs.points.clone()].iter().map(rate)
    }
}
