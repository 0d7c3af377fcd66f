//! From manifolds to the lanes of batches.

use super::sides::vector;
use super::{GeneralConstraints, Pairs, PointLaws, Points, Vectors, balls};
use crate::collision::{End, Found, Manifold, Manifolds, NarrowPhase, Pair};
use crate::simd::{LANES, Real, Wide};
use crate::solver::batch::FAR;
use crate::solver::colouring::{Colouring, Span};
use crate::solver::records::{END_SCALE, Record};
use crate::tiling::TILE;
use nalgebra::{Matrix6, Vector6};
use scree_core::Vec3;
use scree_core::backend::Partner;
use scree_core::contact::follow::Curvatures;
use scree_core::contact::impact::Impact;
use scree_core::contact::law::PairLaws;
use scree_core::contact::scalar::greater;
use scree_core::contact::spring::{Meeting, effective_radius};
use scree_core::contact::{ContactPoint, Side};
use scree_core::model::Laws;
use std::cmp::Reverse;

#[inline(always)]
pub(super) fn put<T: Real>(parts: &mut Vectors<T>, lane: usize, new: Vec3) {
    (0..3).for_each(|axis| parts[axis][lane] = T::of(new[axis]));
}

impl<T: Real> Pairs<T> {
    fn padding() -> Self {
        let [zero, one] = [[T::ZERO; LANES], [T::ONE; LANES]];
        Self {
            ends: Default::default(),
            turning: [[one, one, one, zero, zero, zero]; 2],
            shares: [zero; 2],
            friction: zero,
            unit: one,
            per_diameter: zero,
            moved: [[zero; 3]; 3],
            turns: [zero; 2],
            points: 0..0,
        }
    }
}

impl<T: Real> Points<T> {
    fn padding() -> Self {
        let zero = [T::ZERO; LANES];
        Self {
            normal: [zero, zero, [T::ONE; LANES]],
            arms: [[zero; 3]; 2],
            gap: [T::of(FAR); LANES],
            first_gap: zero,
            nudge: zero,
            impulse: [zero; 3],
            response: [zero; 3],
            normal_mass: zero,
            sliding_mass: zero,
            curvatures: Wide::default(),
        }
    }
}

impl<T: Real> GeneralConstraints<T> {
    /// Sets up manifolds, each given by its tile and its index there. `ends` names
    /// the grains' records of the pair that a slot holds. Returns the springiness of those
    /// that are Hertz's.
    #[inline(always)]
    pub fn set_up(
        &mut self,
        narrow: &NarrowPhase,
        colouring: &mut Colouring,
        members: &mut [[u32; 2]],
        span: &mut Span,
        ends: impl Fn(usize, &Pair) -> [u32; 2],
    ) -> f64 {
        let Span { ref mut found, first_tile, ref mut used, first_record } = *span;
        let place = |&[tile, index]: &[u32; 2]| (tile as usize - first_tile, index as usize);
        let manifold = |found: &[Found], member: &[u32; 2]| {
            let (tile, index) = place(member);
            let Manifold { pair, points, .. } = &found[tile].manifolds.list[index];
            (member[0] as usize * TILE + usize::from(pair.holder), *pair, points.len())
        };
        let all = || members.iter().map(place).map(|(tile, at)| &found[tile].manifolds.list[at]);
        let (materials, laws) = (&narrow.model.materials, narrow.model.materials.all_laws());
        let bouncy = materials.liveliest() > 0.0
            && all().any(|manifold| narrow.laws(manifold).hertz.is_none());
        let sprung = materials.any_stretch() && all().any(|it| narrow.laws(it).stretches());
        let is_bare = |laws: &Laws| laws.stretches() && laws.rolling + laws.spinning == 0.0;
        self.only_springs = sprung && all().all(|manifold| is_bare(narrow.laws(manifold)));
        let of_balls = self.only_springs
            && members.iter().all(|member| {
                let (tile, index) = place(member);
                let manifold = &found[tile].manifolds.list[index];
                balls::suit(
                    narrow,
                    member[0] as usize * TILE + usize::from(manifold.pair.holder),
                    manifold,
                )
            });
        // A batch has as many points as its richest pair, so like goes with like.
        members.sort_by_cached_key(|member| {
            let (tile, index) = place(member);
            let Manifolds { list, points } = &found[tile].manifolds;
            let points = &points[list[index].points.clone()];
            if of_balls {
                return Reverse((1, balls::nearness(&points[0], list[index].diameter)));
            }
            Reverse((
                points.len() as u32,
                points.iter().filter(|point| point.past.force != Vec3::zeros()).count() as u32,
            ))
        });
        colouring.ends.clear();
        colouring.ends.extend(
            members
                .iter()
                .map(|member| manifold(found, member))
                .map(|(slot, pair, _)| ends(slot, &pair)),
        );
        let batches = colouring.order_by_colour(used, first_record);

        self.pairs.clear();
        self.balls.clear();
        let mut springiness = 0.0;
        if of_balls {
            self.balls.arrange(colouring, batches, first_record..first_record + used.len());
            for (member, &constraint) in members.iter().zip(&colouring.constraints) {
                let ((slot, ..), (tile, index)) = (manifold(found, member), place(member));
                let Manifolds { list, points } = &mut found[tile].manifolds;
                list[index].pair.constraint = constraint;
                let point = &points[list[index].points.start];
                self.balls.fill(narrow, slot, &list[index], point, &mut springiness);
            }
            return springiness;
        }
        self.pairs.resize(batches, Pairs::padding());
        let (mut points, mut anchors) = (0, 0);
        for ((member, &constraint), grains) in
            members.iter().zip(&colouring.constraints).zip(&colouring.ends)
        {
            let ((_, pair, count), pairs) =
                (manifold(found, member), &mut self.pairs[constraint as usize / LANES]);
            let mut ends = *grains;
            if let End::Wall(anchor) = pair.partner() {
                (ends[1], anchors) = (anchor as u32, anchors.max(anchor + 1));
            }
            let (lane, ends) =
                (constraint as usize % LANES, ends.map(|end| end * END_SCALE as u32));
            if lane == 0 {
                // Padding repeats these bodies, and adds nothing to them.
                (pairs.ends, pairs.points) = (ends.map(|end| [end; LANES]), 0..count);
            }
            [pairs.ends[0][lane], pairs.ends[1][lane]] = ends;
        }
        for pairs in &mut self.pairs {
            pairs.points = points..points + pairs.points.len();
            points = pairs.points.end;
        }
        fn refill<R: Clone>(list: &mut Vec<R>, count: usize, wanted: bool, padding: R) {
            list.clear();
            list.resize(if wanted { count } else { 0 }, padding);
        }
        refill(&mut self.points, points, true, Points::padding());
        refill(&mut self.pair_laws, batches, !laws.is_empty(), Wide::default());
        refill(&mut self.point_laws, points, !laws.is_empty(), PointLaws::default());
        refill(&mut self.impacts, points, bouncy, Wide::default());
        refill(&mut self.springs, points, sprung, Wide::default());
        refill(&mut self.rolled, batches, sprung, Default::default());
        refill(&mut self.loads, anchors, true, Record::default());
        let (on_anchors, zeros) = (anchors > 0, Default::default());
        refill(&mut self.belts, batches, on_anchors && narrow.model.has_belts(), zeros);
        refill(&mut self.earlier, points, on_anchors && narrow.model.wants_touches(), zeros);
        self.yielding = false;

        for (member, &constraint) in members.iter().zip(&colouring.constraints) {
            let ((slot, ..), (tile, index)) = (manifold(found, member), place(member));
            let found = &mut found[tile].manifolds;
            let manifold = &mut found.list[index];
            manifold.pair.constraint = constraint;
            let points = &found.points[manifold.points.clone()];
            self.fill(narrow, slot, manifold, points, &mut springiness);
        }
        springiness
    }

    #[inline(always)]
    fn fill(
        &mut self,
        narrow: &NarrowPhase,
        slot: usize,
        manifold: &Manifold,
        points: &[ContactPoint],
        springiness: &mut f64,
    ) {
        let (batch, lane) =
            (manifold.pair.constraint as usize / LANES, manifold.pair.constraint as usize % LANES);
        let pairs = &mut self.pairs[batch];
        let other = (!matches!(manifold.pair.partner(), End::Wall(_)))
            .then(|| narrow.other(&manifold.pair));
        let (mut per_unit, mut per_radius) = (0.0, [1.0; 2]);
        for (end, body) in
            [Some(&narrow.store.bodies[slot]), other].into_iter().flatten().enumerate()
        {
            let known = match (end, manifold.pair.partner()) {
                (0, _) => narrow.turnings.get(slot),
                (_, End::Grain(other)) => narrow.turnings.get(other),
                _ => None,
            };
            let turning =
                known.copied().unwrap_or_else(|| narrow.store.inertias.packed_turning(body));
            pairs.turning[end]
                .iter_mut()
                .zip(turning)
                .for_each(|(lanes, part)| lanes[lane] = T::of(part));
            per_unit += body.mass.recip();
            per_radius[end] = body.radius.recip();
        }
        let (grain, mut solid) = (&narrow.store.bodies[slot], None);
        let holder = narrow.model.placed(grain);
        let (counterpart, partner) = narrow.counterpart(manifold, &mut solid);
        put(&mut pairs.moved[0], lane, partner.velocity - grain.velocity);
        let (sides, laws) =
            ([Side::of(grain, holder.shape.is_ball()), partner], narrow.laws(manifold));
        for (end, side) in sides.iter().enumerate() {
            let turns = f64::from(!side.round);
            pairs.turns[end][lane] = T::of(turns);
            put(&mut pairs.moved[1 + end], lane, side.spin * (turns / per_radius[end]));
        }
        if let Some(belts) = self.belts.get_mut(batch)
            && let Partner::Wall(wall) = narrow.partner(manifold)
        {
            put(belts, lane, narrow.model.walls[wall].belt_velocity(narrow.trajectories));
        }
        pairs.unit[lane] = T::of(per_unit.recip());
        pairs.friction[lane] = T::of(manifold.surface.friction);
        pairs.per_diameter[lane] = T::of(manifold.diameter.recip());
        if let Some(lanes) = self.pair_laws.get_mut(batch) {
            lanes.set(lane, PairLaws::new(laws, per_unit, narrow.friction_scale));
        }
        for (at, point) in pairs.points.clone().zip(points) {
            let lanes = &mut self.points[at];
            put(&mut lanes.normal, lane, point.normal);
            put(&mut lanes.arms[0], lane, point.arms[0] * per_radius[0]);
            put(&mut lanes.arms[1], lane, point.arms[1] * per_radius[1]);
            put(&mut lanes.impulse, lane, point.past.force * per_unit);
            lanes.gap[lane] = T::of(point.gap + f64::from(point.past.inherited));
            lanes.nudge[lane] = T::of(point.nudge);
            lanes.first_gap[lane] = lanes.gap[lane];
            let curvatures = match other.is_some()
                && sides[0].round
                && sides[1].round
                && laws.stretches()
            {
                true => Curvatures::new(point, &holder, counterpart, manifold.diameter),
                false => {
                    Curvatures::of(point, &holder, counterpart, manifold.diameter, narrow.horizon)
                }
            };
            lanes.curvatures.set(lane, curvatures);
            if laws.stretches() {
                let (part, running) = match narrow.partner(manifold) {
                    Partner::Part(part) => {
                        (narrow.model.mechanism.parts[part].per_mass(), Vec3::zeros())
                    }
                    Partner::Wall(at) => {
                        (0.0, narrow.model.walls[at].running(&point.normal, narrow.trajectories))
                    }
                    Partner::Grain(_) => (0.0, Vec3::zeros()),
                };
                let radius = effective_radius(point, &holder, counterpart, manifold.diameter);
                let (per_mass, slip) = (per_unit + part, point.slip(&sides) + running);
                let mobility = |grain| narrow.store.inertias.mobility(grain);
                let mobility = mobility(grain) + other.map_or(part, mobility);
                let meeting = Meeting { point, laws, radius, per_mass, mobility, slip }
                    .among(points.iter(), manifold.diameter);
                meeting.survey(manifold.diameter, springiness);
                self.springs[at].set(lane, meeting.spring(per_unit));
            }
            if let Some(extra) = self.point_laws.get_mut(at) {
                put(&mut extra.torque, lane, point.past.torque * per_unit);
                extra.set[lane] = T::of(point.past.set.into());
            }
            if let Some(impacts) = self.impacts.get_mut(at) {
                impacts.set(
                    lane,
                    Impact::of(
                        point,
                        points.iter(),
                        manifold.surface.restitution,
                        manifold.diameter,
                        1.0,
                    ),
                );
            }
        }
    }

    /// Before the warm start, gives the points their anchors' mobilities.
    pub fn couple(&mut self, mobilities: &[Option<Matrix6<f64>>]) {
        for pairs in &self.pairs {
            for (lane, &end) in pairs.ends[1].iter().enumerate() {
                let Some(mobility) = &mobilities[end as usize / END_SCALE] else { continue };
                self.yielding = true;
                for at in pairs.points.clone() {
                    let (points, unit) = (&mut self.points[at], pairs.unit[lane].wide());
                    let (normal, arm) =
                        (vector(&points.normal, lane), vector(&points.arms[1], lane));
                    let s = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize();
                    let t = normal.cross(&s);
                    let stack = |a: Vec3, b: Vec3| Vector6::new(a.x, a.y, a.z, b.x, b.y, b.z);
                    let pushes = [normal, s, t].map(|along| stack(along, arm.cross(&along)));
                    let form = |a: &Vector6<f64>, b: &Vector6<f64>| unit * a.dot(&(mobility * b));
                    let across = |[_, s, t]: &[Vector6<f64>; 3]| {
                        T::of(greater([form(s, s), form(t, t), form(s, t)]))
                    };
                    let kicked = mobility * pushes[0] * unit;
                    put(
                        &mut points.response,
                        lane,
                        kicked.xyz() + kicked.fixed_rows::<3>(3).cross(&arm),
                    );
                    points.sliding_mass[lane] = across(&pushes);
                    if let Some(extra) = self.point_laws.get_mut(at) {
                        let twists = [normal, s, t].map(|about| stack(Vec3::zeros(), about));
                        extra.rolling_mass[lane] = across(&twists);
                        extra.spinning_mass[lane] = T::of(form(&twists[0], &twists[0]));
                    }
                }
            }
        }
    }
}
