//! The passes over general contacts. All of it is inlined into [`Simd::run`].

use super::sides::{Change, Side, cross, get, minus, plus, plus_cross, put, times};
use super::{GeneralConstraints, PairLaws, Pairs, PointLaws, Points, Vectors};
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::batch::Bounce;
use crate::solver::law::{Law, Triple, dot};
use crate::solver::records::{Record, Table};
use scree_core::backend::{Pass, Trial};
use std::ops::Range;

/// In an impact, a pair's points are solved again up to this many times. One sweep leaves a flat
/// face that lands squarely with a spin, which the warm start would then double.
const MOST_REPEATS: usize = 6;

/// The bodies of a batch, and what its points have done to them.
#[derive(Default)]
struct Bench<T> {
    sides: [Side<T>; 2],
    changes: [Change<T>; 2],
    per_radius: [Lanes<T>; 2],
}

impl<T: Real> Bench<T> {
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

    /// The partner's less the holder's, rad/s.
    #[inline(always)]
    fn spin(&self, lane: usize) -> Triple<T> {
        let of =
            |end: usize| times(self.per_radius[end][lane], get(&self.sides[end].angular, lane));
        minus(of(1), of(0))
    }

    /// Gives the partner an impulse at its points, or an angular one, and the holder the opposite.
    #[inline(always)]
    fn push<const ENDS: usize, const ANGULAR: bool>(
        &mut self,
        (pairs, points): (&Pairs<T>, &Points<T>),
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
        (pairs, laws): (&Pairs<T>, &PairLaws<T>),
        (points, extra, rebounds): (&mut Points<T>, &mut PointLaws<T>, &Lanes<T>),
        law: &Law<T>,
    ) -> (bool, bool) {
        let (mut change, mut pushes, mut violent) =
            ([[T::ZERO; LANES]; 3], [T::ZERO; LANES], false);
        for lane in 0..LANES {
            let gap =
                points.gap_now(&self.sides, lane) + if LAWS { extra.set[lane] } else { T::ZERO };
            let state = (points.slip(&self.sides, lane), gap, rebounds[lane]);
            let (new, push) = points.solve::<LAWS>(lane, state, (pairs.friction[lane], laws), law);
            let by = minus(new, get(&points.impulse, lane));
            let notable = law.slowest_bounce * points.normal_mass[lane];
            violent |= dot(by, by, T::ZERO) > notable * notable;
            put(&mut change, lane, by);
            put(&mut points.impulse, lane, new);
            pushes[lane] = push;
        }
        self.push::<ENDS, false>((pairs, points), &change);
        if LAWS {
            for (lane, push) in pushes.into_iter().enumerate() {
                let new =
                    extra.solve(lane, (get(&points.normal, lane), self.spin(lane), push), laws);
                put(&mut change, lane, minus(new, get(&extra.torque, lane)));
                put(&mut extra.torque, lane, new);
            }
            self.push::<ENDS, true>((pairs, points), &change);
        }
        (violent, pushes.iter().fold(false, |any, &push| any | (push > T::ZERO)))
    }

    /// Ends a substep for the set and for restitution, or begins the first.
    #[inline(always)]
    fn remember<const LAWS: bool>(
        &self,
        laws: &PairLaws<T>,
        (points, extra, bounce): (&Points<T>, &mut PointLaws<T>, Option<&mut Bounce<T>>),
        law: &Law<T>,
    ) {
        let (mut gaps, mut closed) = ([T::ZERO; LANES], [false; LANES]);
        for lane in 0..LANES {
            let (gap, pressing) = (points.gap_now(&self.sides, lane), points.pressing(lane));
            (gaps[lane], closed[lane]) = (gap, pressing > T::ZERO);
            if LAWS {
                extra.set[lane] = laws.set_after(lane, [extra.set[lane], gap, pressing], law);
                closed[lane] =
                    pressing > T::of(-0.999) * laws.pull(lane, gap + extra.set[lane], law);
            }
        }
        if let Some(bounce) = bounce {
            for lane in 0..LANES {
                bounce.follow(lane, gaps[lane], closed[lane], law);
            }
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
        let (law, mut bench) = (&{ *law }, Bench::default());
        let (no_laws, mut no_extra, calm) =
            (PairLaws::default(), PointLaws::default(), [T::ZERO; LANES]);
        let remembers =
            matches!(pass, Pass::First | Pass::Next) && (self.crushes || !self.bounces.is_empty());
        self.loads.fill(Record::default());
        for (index, pairs) in self.pairs.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bench.gather::<LAWS>(pairs, tables, simd) };
            bench.changes = Default::default();
            let laws = if LAWS { &self.pair_laws[index] } else { &no_laws };
            // The copies on a seam come with other masses from time to time.
            let mut stale = pass == Pass::Warm;
            for end in 0..ENDS {
                for lane in 0..LANES {
                    let share = pairs.unit[lane] * bench.sides[end].linear[3][lane];
                    stale |= share != std::mem::replace(&mut pairs.shares[end][lane], share);
                }
            }
            for at in if stale || remembers { pairs.points.clone() } else { 0..0 } {
                let points = &mut self.points[at];
                let extra = if LAWS { &mut self.point_laws[at] } else { &mut no_extra };
                if stale {
                    points.weigh::<ENDS>(pairs);
                }
                if stale && LAWS {
                    extra.weigh::<ENDS>((pairs, points), &bench.sides);
                }
                if remembers {
                    bench.remember::<LAWS>(laws, (points, extra, self.bounces.get_mut(at)), law);
                }
                if pass == Pass::Warm {
                    let impulses = points.impulse.as_flattened_mut().iter_mut();
                    impulses
                        .chain(extra.torque.as_flattened_mut())
                        .for_each(|part| *part = *part * law.substep);
                    bench.push::<ENDS, false>((pairs, points), &points.impulse);
                    if LAWS {
                        bench.push::<ENDS, true>((pairs, points), &extra.torque);
                    }
                    if let Some(bounce) = self.bounces.get_mut(at) {
                        bounce.begin(&points.gap, law);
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
                    let rebounds = self.bounces.get(at).map_or(&calm, |bounce| &bounce.rebound);
                    let point = (&mut self.points[at], extra, rebounds);
                    let (jolted, loaded) = bench.solve::<ENDS, LAWS>((pairs, laws), point, law);
                    violent |= jolted;
                    last_loaded = if loaded { last_loaded.max(at) } else { last_loaded };
                }
                if !violent {
                    break;
                }
            }
            for (end, change) in bench.changes.iter().enumerate().take(ENDS) {
                // SAFETY: the caller vouches for the ends.
                unsafe { change.scatter(tables[end].now, &pairs.ends[end], simd) };
            }
            if ENDS == 1 {
                let load = &mut bench.changes[1];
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
        let (mut bench, no_laws, no_extra) =
            (Bench::default(), PairLaws::default(), PointLaws::default());
        let no_laws = PairLaws { crushing: [T::of(f64::INFINITY); LANES], ..no_laws };
        let [mut misfit, mut effort, mut overlap] = [[T::ZERO; LANES]; 3];
        for (index, pairs) in self.pairs.iter().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bench.gather::<true>(pairs, tables, simd) };
            let laws = self.pair_laws.get(index).unwrap_or(&no_laws);
            for at in pairs.points.clone() {
                let (points, extra) =
                    (&self.points[at], self.point_laws.get(at).unwrap_or(&no_extra));
                let rebounds =
                    self.bounces.get(at).map_or([T::ZERO; LANES], |bounce| bounce.rebound);
                for lane in 0..LANES {
                    let (normal, slip) =
                        (get(&points.normal, lane), points.slip(&bench.sides, lane));
                    let gap = points.gap_now(&bench.sides, lane) + extra.set[lane];
                    let state = (slip, gap, rebounds[lane]);
                    let (new, push) =
                        points.solve::<true>(lane, state, (pairs.friction[lane], laws), law);
                    let torque = extra.solve(lane, (normal, bench.spin(lane), push), laws);
                    let (old, per_mass) =
                        (get(&points.impulse, lane), T::ONE / points.normal_mass[lane]);
                    let (change, old) = (times(per_mass, minus(new, old)), times(per_mass, old));
                    let twist = minus(torque, get(&extra.torque, lane));
                    let twist = times(per_mass * bench.per_radius[0][lane], twist);
                    misfit[lane] = dot(twist, twist, dot(change, change, misfit[lane]));
                    effort[lane] = dot(old, old, effort[lane]);
                    let depth = -dot(normal, slip, T::ZERO).fma(law.substep, gap);
                    let gained = (depth + (points.gap[lane] + extra.set[lane]).at_most(T::ZERO))
                        .at_least(T::ZERO);
                    let explained = T::of(2.0) * (law.sag(push * per_mass) + gained);
                    let depth = depth.at_most(explained) * pairs.per_diameter[lane];
                    let meant = (laws.stiffness[lane] > T::ZERO)
                        | laws.yields(lane, points.pressing(lane), law);
                    overlap[lane] = overlap[lane].at_least(if meant { T::ZERO } else { depth });
                }
            }
        }
        let sum = |lanes: Lanes<T>| lanes.iter().map(|lane| lane.wide()).sum();
        let overlap = overlap.iter().map(|lane| lane.wide()).fold(0.0, f64::max);
        Trial { overlap, misfit: sum(misfit), effort: sum(effort), ..Trial::default() }
    }
}
