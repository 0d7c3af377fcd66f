//! The passes over general contacts. All of it is inlined into [`Simd::run`].

use super::bodies::{Bodies, solve_either};
use super::follow::Travel;
use super::sides::{get, put};
use super::walls::Belts;
use super::{GeneralConstraints, Impacts, Laws, PointLaws, Springs};
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::law::Law;
use crate::solver::records::{Record, Table};
use scree_core::backend::{Pass, Trial};
use scree_core::contact::impact::Impact;
use scree_core::contact::law::PairLaws;
use scree_core::contact::scalar::{dot, minus, plus, plus_cross, times};
use std::ops::Range;

/// In an impact, a pair's points are solved again up to this many times. One sweep leaves a flat
/// face that lands squarely with a spin, which the warm start would then double.
const MOST_REPEATS: usize = 6;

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
        let (bouncy, mut travel) = (!self.impacts.is_empty(), Travel::default());
        self.loads.fill(Record::default());
        if ENDS == 1 && pass == Pass::Next {
            self.sum_impulses();
        }
        for (index, pairs) in self.pairs.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather(pairs, tables, simd) };
            bodies.changes = Default::default();
            let belts = Belts::of(self.belts.get(index).filter(|_| ENDS == 1), &bodies);
            let laws = if LAWS { &self.pair_laws[index] } else { &no_laws };
            // The copies on a seam come with other masses from time to time.
            let mut stale = pass == Pass::Warm;
            for end in 0..ENDS {
                for lane in 0..LANES {
                    let share = pairs.unit[lane] * bodies.sides[end].linear[3][lane];
                    stale |= share != std::mem::replace(&mut pairs.shares[end][lane], share);
                }
            }
            match pass {
                Pass::Warm => travel.lead(pairs, self.springs.get(pairs.points.start), law),
                // SAFETY: the caller vouches for the ends.
                Pass::Next => unsafe { travel.gather(pairs, tables, simd) },
                Pass::First | Pass::Again => {}
            }
            if LAWS
                && pass == Pass::Next
                && let Some(rolled) = self.rolled.get_mut(index)
            {
                travel.roll(rolled);
            }
            let opens = pass == Pass::Next || (pass == Pass::First && bouncy);
            for at in if stale || opens { pairs.points.clone() } else { 0..0 } {
                let points = &mut self.points[at];
                let extra = if LAWS { &mut self.point_laws[at] } else { &mut no_extra };
                let impacts = self.impacts.get_mut(at).unwrap_or(&mut calm);
                if pass == Pass::Next {
                    if LAWS && let Some(springs) = self.springs.get_mut(at) {
                        let running =
                            belts.as_ref().map(|it| it.running(points)).unwrap_or_default();
                        travel.stretch((pairs, laws), (points, extra), springs, &running, law);
                    }
                    travel.end_substep::<LAWS>(
                        laws,
                        points,
                        extra,
                        bouncy.then_some(&mut *impacts),
                        law,
                    );
                }
                if matches!(pass, Pass::Warm | Pass::Next) {
                    let springs = self.springs.get(at).filter(|_| LAWS);
                    if let Some(springs) = springs {
                        travel.open_springs(points, springs, T::of(-0.5));
                    }
                    travel.follow(points, &bodies.per_radius);
                    if let Some(springs) = springs {
                        travel.open_springs(points, springs, T::of(0.5));
                    }
                }
                if stale {
                    points.weigh::<ENDS>(pairs);
                }
                if stale && LAWS {
                    extra.weigh::<ENDS>(pairs, points, &bodies.sides);
                }
                let masses = &points.normal_mass;
                match pass {
                    _ if !bouncy => {}
                    Pass::Warm => travel.turn_speeds(points, impacts, T::of(2.0) * law.per_substep),
                    Pass::First => {
                        let pushes = points.pushes::<LAWS>(laws, extra, law);
                        impacts.update(
                            #[inline(always)]
                            |lane, it| it.begin(pushes[lane], masses[lane], law),
                        );
                    }
                    Pass::Next => {
                        travel.turn_speeds(points, impacts, law.per_substep);
                        impacts.update(
                            #[inline(always)]
                            |lane, it| it.plan(masses[lane], law),
                        );
                    }
                    Pass::Again => {}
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
                }
            }
            if pass == Pass::Next {
                travel.shift_impulses::<ENDS>(pairs, &mut bodies);
            }
            let coupled = pairs.points.len() > 1 || bouncy;
            let repeats = if coupled && !self.yielding { MOST_REPEATS } else { 0 };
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
                    let held = (
                        self.impacts.get(at).unwrap_or(&calm),
                        self.springs.get(at),
                        self.only_springs,
                    );
                    let points = &mut self.points[at];
                    if let Some(belts) = &belts {
                        belts.run(points, &mut bodies);
                    }
                    let (jolted, loaded) =
                        bodies.solve::<ENDS, LAWS>(pairs, laws, points, extra, held, law);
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
        let (calm, no_springs) = (Impacts::all(Impact::default()), Springs::default());
        let [mut misfit, mut effort, mut overlap] = [[T::ZERO; LANES]; 3];
        for (index, pairs) in self.pairs.iter().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather(pairs, tables, simd) };
            let laws = self.pair_laws.get(index).unwrap_or(&no_laws);
            let belts = Belts::of(self.belts.get(index), &bodies);
            for at in pairs.points.clone() {
                let (points, extra) =
                    (&self.points[at], self.point_laws.get(at).unwrap_or(&no_extra));
                let impacts = self.impacts.get(at).unwrap_or(&calm);
                let springs = self.springs.get(at).unwrap_or(&no_springs);
                if let Some(belts) = &belts {
                    belts.run(points, &mut bodies);
                }
                for lane in 0..LANES {
                    let (mut state, laws) = (bodies.state(pairs, points, lane), laws.get(lane));
                    state.gap += extra.set[lane];
                    Impact { rebound: state.rebound, least: state.least, .. } = impacts.get(lane);
                    let (new, push) = solve_either(&state, &springs.get(lane), &laws, law);
                    let torque = bodies.twist(state.normal, extra, lane).solve(push, &laws);
                    let (old, per_mass) =
                        (get(&points.impulse, lane), T::ONE / points.normal_mass[lane]);
                    let (change, old) = (times(per_mass, minus(new, old)), times(per_mass, old));
                    let twist = minus(torque, get(&extra.torque, lane));
                    let twist = times(per_mass * bodies.per_radius[0][lane], twist);
                    misfit[lane] = dot(twist, twist, dot(change, change, misfit[lane]));
                    effort[lane] = dot(old, old, effort[lane]);
                    let depth =
                        state.overlap(push, points.first_gap[lane] + extra.set[lane], &laws, law);
                    overlap[lane] = overlap[lane].at_least(depth * pairs.per_diameter[lane]);
                }
            }
        }
        let sum = |lanes: Lanes<T>| lanes.iter().map(|lane| lane.wide()).sum();
        let overlap = overlap.iter().map(|lane| lane.wide()).fold(0.0, f64::max);
        Trial { overlap, misfit: sum(misfit), effort: sum(effort), ..Trial::default() }
    }
}
