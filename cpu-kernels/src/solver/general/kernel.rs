//! The passes over general contacts. All of it is inlined into [`Simd::run`].

use super::sides::{Change, Side, get, put};
use super::{GeneralConstraints, Impacts, Laws, Pairs, PointLaws, Points, Vectors};
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::law::Law;
use crate::solver::records::{Record, Table};
use scree_core::backend::{Pass, Trial};
use scree_core::contact::law::{Impact, PairLaws, PointState, Substep, TwistState};
use scree_core::contact::scalar::{Triple, cross, dot, minus, plus, plus_cross, times};
use std::ops::Range;

/// In an impact, a pair's points are solved again up to this many times. One sweep leaves a flat
/// face that lands squarely with a spin, which the warm start would then double.
const MOST_REPEATS: usize = 6;

/// The bodies of a batch, and what its points have done to them.
#[derive(Default)]
struct Bodies<T> {
    sides: [Side<T>; 2],
    changes: [Change<T>; 2],
    per_radius: [Lanes<T>; 2],
}

impl<T: Real> Bodies<T> {
    /// # Safety
    /// The pairs were set up for these tables, and no other thread writes their records.
    #[inline(always)]
    unsafe fn gather<const LAWS: bool>(
        &mut self,
        pairs: &Pairs<T>,
        tables: [Table<T>; 2],
        simd: Simd,
    ) {
        for (end, side) in self.sides.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { side.gather(tables[end], &pairs.ends[end], simd) };
            for lane in 0..if LAWS { LANES } else { 0 } {
                self.per_radius[end][lane] = side.per_radius(lane);
            }
        }
    }

    /// Before the current substep, without any set.
    #[inline(always)]
    fn gap(&self, points: &Points<T>, lane: usize) -> T {
        let from = self.sides[0].displacement(lane, get(&points.arms[0], lane));
        let to = self.sides[1].displacement(lane, get(&points.arms[1], lane));
        dot(get(&points.normal, lane), minus(to, from), points.gap[lane])
    }

    /// As it is without a set or a rebound.
    #[inline(always)]
    fn state(&self, pairs: &Pairs<T>, points: &Points<T>, lane: usize) -> PointState<T> {
        let from = self.sides[0].velocity(lane, get(&points.arms[0], lane));
        PointState {
            normal: get(&points.normal, lane),
            velocity: minus(self.sides[1].velocity(lane, get(&points.arms[1], lane)), from),
            gap: self.gap(points, lane),
            rebound: T::ZERO,
            nudge: points.nudge[lane],
            friction: pairs.friction[lane],
            impulse: get(&points.impulse, lane),
            response: get(&points.response, lane),
            normal_mass: points.normal_mass[lane],
            sliding_mass: points.sliding_mass[lane],
        }
    }

    #[inline(always)]
    fn twist(&self, normal: Triple<T>, extra: &PointLaws<T>, lane: usize) -> TwistState<T> {
        let [holder, partner] = &self.sides;
        let from = times(self.per_radius[0][lane], get(&holder.angular, lane));
        TwistState {
            normal,
            spin: minus(times(self.per_radius[1][lane], get(&partner.angular, lane)), from),
            torque: get(&extra.torque, lane),
            rolling_mass: extra.rolling_mass[lane],
            spinning_mass: extra.spinning_mass[lane],
        }
    }

    /// Gives the partner an impulse at its points, or an angular one, and the holder the opposite.
    #[inline(always)]
    fn push<const ENDS: usize, const ANGULAR: bool>(
        &mut self,
        pairs: &Pairs<T>,
        points: &Points<T>,
        impulses: &Vectors<T>,
    ) {
        for end in 0..ENDS {
            let (side, change) = (&mut self.sides[end], &mut self.changes[end]);
            for lane in 0..LANES {
                let share = if end == 0 { -pairs.shares[0][lane] } else { pairs.shares[1][lane] };
                let kick = times(share, get(impulses, lane));
                let moment = match ANGULAR {
                    true => times(self.per_radius[end][lane], kick),
                    false => cross(get(&points.arms[end], lane), kick),
                };
                let spin = pairs.turned(end, lane, moment);
                for axis in 0..3 {
                    side.angular[axis][lane] += spin[axis];
                    change.angular[axis][lane] += spin[axis];
                    if !ANGULAR {
                        side.linear[axis][lane] += kick[axis];
                        change.linear[axis][lane] += kick[axis];
                    }
                }
            }
        }
    }

    /// Solves one point of each pair. Returns whether any changed as in an impact, and whether any
    /// bears a load.
    #[inline(always)]
    fn solve<const ENDS: usize, const LAWS: bool>(
        &mut self,
        pairs: &Pairs<T>,
        laws: &Laws<T>,
        points: &mut Points<T>,
        extra: &mut PointLaws<T>,
        impacts: &Impacts<T>,
        law: &Substep<T>,
    ) -> (bool, bool) {
        let (mut change, mut pushes, mut violent) =
            ([[T::ZERO; LANES]; 3], [T::ZERO; LANES], false);
        for lane in 0..LANES {
            let mut state = self.state(pairs, points, lane);
            state.rebound = impacts.get(lane).rebound;
            if LAWS {
                state.gap += extra.set[lane];
            }
            let (new, push) = state.solve::<LAWS>(&laws.get(lane), law);
            let by = minus(new, get(&points.impulse, lane));
            let notable = law.slowest_bounce * points.normal_mass[lane];
            violent |= dot(by, by, T::ZERO) > notable * notable;
            put(&mut change, lane, by);
            put(&mut points.impulse, lane, new);
            pushes[lane] = push;
        }
        self.push::<ENDS, false>(pairs, points, &change);
        if LAWS {
            for (lane, push) in pushes.into_iter().enumerate() {
                let new =
                    self.twist(get(&points.normal, lane), extra, lane).solve(push, &laws.get(lane));
                put(&mut change, lane, minus(new, get(&extra.torque, lane)));
                put(&mut extra.torque, lane, new);
            }
            self.push::<ENDS, true>(pairs, points, &change);
        }
        (violent, pushes.iter().fold(false, |any, &push| any | (push > T::ZERO)))
    }

    /// Ends a substep for the set and for restitution, or begins the first.
    #[inline(always)]
    fn remember<const LAWS: bool>(
        &self,
        laws: &Laws<T>,
        points: &Points<T>,
        extra: &mut PointLaws<T>,
        impacts: &mut Impacts<T>,
        law: &Substep<T>,
    ) {
        for lane in 0..LANES {
            let pressing = dot(get(&points.normal, lane), get(&points.impulse, lane), T::ZERO);
            let (gap, mut impact) = (self.gap(points, lane), impacts.get(lane));
            let closed = match LAWS {
                true => laws.get(lane).end_substep(&mut extra.set[lane], gap, pressing, law),
                false => pressing > T::ZERO,
            };
            impact.follow(gap, closed, law);
            impacts.set(lane, impact);
        }
    }
}

impl<T: Real> GeneralConstraints<T> {
    /// With `ENDS` 1 the second table is of anchors, and with 2 it is the first again.
    ///
    /// # Safety
    /// The pairs were set up for these tables. No other thread touches the grains that they name,
    /// or writes the anchors.
    #[inline(always)]
    pub unsafe fn run<const ENDS: usize>(
        &mut self,
        tables: [Table<T>; 2],
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        if self.pairs.is_empty() {
            return;
        }
        // Out of line, so that the sweep of plain spheres keeps its code compact.
        match self.pair_laws.is_empty() {
            true => simd.apart(
                #[inline(always)]
                // SAFETY: the caller vouches for the same.
                |simd| unsafe { self.sweep::<ENDS, false>(tables, law, pass, simd) },
            ),
            false => simd.apart(
                #[inline(always)]
                // SAFETY: likewise.
                |simd| unsafe { self.sweep::<ENDS, true>(tables, law, pass, simd) },
            ),
        }
    }

    #[inline(always)]
    unsafe fn sweep<const ENDS: usize, const LAWS: bool>(
        &mut self,
        tables: [Table<T>; 2],
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        let (law, mut bodies) = (&{ law.general }, Bodies::default());
        let (no_laws, mut no_extra) = (Laws::all(PairLaws::default()), PointLaws::default());
        let mut calm = Impacts::all(Impact::default());
        let remembers =
            matches!(pass, Pass::First | Pass::Next) && (self.crushes || !self.impacts.is_empty());
        self.loads.fill(Record::default());
        for (index, pairs) in self.pairs.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather::<LAWS>(pairs, tables, simd) };
            bodies.changes = Default::default();
            let laws = if LAWS { &self.pair_laws[index] } else { &no_laws };
            // The copies on a seam come with other masses from time to time.
            let mut stale = pass == Pass::Warm;
            for end in 0..ENDS {
                for lane in 0..LANES {
                    let share = pairs.unit[lane] * bodies.sides[end].linear[3][lane];
                    stale |= share != std::mem::replace(&mut pairs.shares[end][lane], share);
                }
            }
            for at in if stale || remembers { pairs.points.clone() } else { 0..0 } {
                let points = &mut self.points[at];
                let extra = if LAWS { &mut self.point_laws[at] } else { &mut no_extra };
                let impacts = self.impacts.get_mut(at).unwrap_or(&mut calm);
                if stale {
                    points.weigh::<ENDS>(pairs);
                }
                if stale && LAWS {
                    extra.weigh::<ENDS>(pairs, points, &bodies.sides);
                }
                if remembers {
                    bodies.remember::<LAWS>(laws, points, extra, impacts, law);
                }
                if pass == Pass::Warm {
                    let impulses = points.impulse.as_flattened_mut().iter_mut();
                    impulses
                        .chain(extra.torque.as_flattened_mut())
                        .for_each(|part| *part = *part * law.substep);
                    bodies.push::<ENDS, false>(pairs, points, &points.impulse);
                    if LAWS {
                        bodies.push::<ENDS, true>(pairs, points, &extra.torque);
                    }
                    for lane in 0..LANES {
                        let mut impact = impacts.get(lane);
                        impact.begin(points.gap[lane], law);
                        impacts.set(lane, impact);
                    }
                }
            }
            let repeats = if pairs.points.len() > 1 && !self.yielding { MOST_REPEATS } else { 0 };
            for _ in 0..if pass == Pass::Warm { 0 } else { 1 + repeats } {
                // There and back, from the last point that bears a load. The points of a face are so
                // alike that one way round can pump a rocking that never dies down.
                let Range { start, end } = pairs.points;
                let (mut violent, mut last_loaded) = (false, start);
                for visit in start.. {
                    let at = if visit < end {
                        visit
                    } else if let Some(back) = (last_loaded - start).checked_sub(visit - end + 1) {
                        start + back
                    } else {
                        break;
                    };
                    let extra = if LAWS { &mut self.point_laws[at] } else { &mut no_extra };
                    let (points, impacts) =
                        (&mut self.points[at], self.impacts.get(at).unwrap_or(&calm));
                    let (jolted, loaded) =
                        bodies.solve::<ENDS, LAWS>(pairs, laws, points, extra, impacts, law);
                    violent |= jolted;
                    last_loaded = if loaded { last_loaded.max(at) } else { last_loaded };
                }
                if !violent {
                    break;
                }
            }
            for (end, change) in bodies.changes.iter().enumerate().take(ENDS) {
                // SAFETY: the caller vouches for the ends.
                unsafe { change.scatter(tables[end].now, &pairs.ends[end], simd) };
            }
            if ENDS == 1 {
                let load = &mut bodies.changes[1];
                for at in pairs.points.clone() {
                    let (points, extra) =
                        (&self.points[at], self.point_laws.get(at).unwrap_or(&no_extra));
                    for lane in 0..LANES {
                        let (unit, arm) = (pairs.unit[lane], get(&points.arms[1], lane));
                        let impulse = times(unit, get(&points.impulse, lane));
                        let moment = plus(get(&load.angular, lane), unit, get(&extra.torque, lane));
                        let sum = plus(get(&load.linear, lane), T::ONE, impulse);
                        put(&mut load.linear, lane, sum);
                        put(&mut load.angular, lane, plus_cross(moment, arm, impulse));
                    }
                }
                // SAFETY: there is a load for every anchor.
                unsafe { load.scatter(self.loads.as_mut_ptr(), &pairs.ends[1], simd) };
            }
        }
    }

    /// # Safety
    /// The pairs were set up for these tables, and no thread writes those.
    #[inline(always)]
    pub unsafe fn measure(&self, tables: [Table<T>; 2], law: &Law<T>, simd: Simd) -> Trial {
        let (law, mut bodies, no_extra) = (&law.general, Bodies::default(), PointLaws::default());
        let no_laws = Laws::all(PairLaws::new(&scree_core::model::Laws::NONE, 1.0, 1.0));
        let calm = Impacts::all(Impact::default());
        let [mut misfit, mut effort, mut overlap] = [[T::ZERO; LANES]; 3];
        for (index, pairs) in self.pairs.iter().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather::<true>(pairs, tables, simd) };
            let laws = self.pair_laws.get(index).unwrap_or(&no_laws);
            for at in pairs.points.clone() {
                let (points, extra) =
                    (&self.points[at], self.point_laws.get(at).unwrap_or(&no_extra));
                let impacts = self.impacts.get(at).unwrap_or(&calm);
                for lane in 0..LANES {
                    let (mut state, laws) = (bodies.state(pairs, points, lane), laws.get(lane));
                    state.gap += extra.set[lane];
                    state.rebound = impacts.get(lane).rebound;
                    let (new, push) = state.solve::<true>(&laws, law);
                    let torque = bodies.twist(state.normal, extra, lane).solve(push, &laws);
                    let (old, per_mass) =
                        (get(&points.impulse, lane), T::ONE / points.normal_mass[lane]);
                    let (change, old) = (times(per_mass, minus(new, old)), times(per_mass, old));
                    let twist = minus(torque, get(&extra.torque, lane));
                    let twist = times(per_mass * bodies.per_radius[0][lane], twist);
                    misfit[lane] = dot(twist, twist, dot(change, change, misfit[lane]));
                    effort[lane] = dot(old, old, effort[lane]);
                    let depth = state.overlap(push, points.gap[lane] + extra.set[lane], &laws, law);
                    overlap[lane] = overlap[lane].at_least(depth * pairs.per_diameter[lane]);
                }
            }
        }
        let sum = |lanes: Lanes<T>| lanes.iter().map(|lane| lane.wide()).sum();
        let overlap = overlap.iter().map(|lane| lane.wide()).fold(0.0, f64::max);
        Trial { overlap, misfit: sum(misfit), effort: sum(effort), ..Trial::default() }
    }
}
