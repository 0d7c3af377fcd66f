//! The bodies of a batch's pairs, and the solving of one point of each.

use super::sides::{Change, Side, get, put};
use super::{Impacts, Laws, Pairs, PointLaws, Points, Springs, Vectors};
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::records::Table;
use scree_core::contact::impact::Impact;
use scree_core::contact::law::{PairLaws, PointState, Substep, TwistState};
use scree_core::contact::scalar::{Triple, cross, dot, minus, times};
use scree_core::contact::spring::Spring;

/// The bodies of a batch, and what its points have done to them.
#[derive(Default)]
pub(super) struct Bodies<T> {
    pub sides: [Side<T>; 2],
    pub changes: [Change<T>; 2],
    pub per_radius: [Lanes<T>; 2],
}

/// [`PointState::solve`] for a point that may have a spring.
#[inline(always)]
pub(super) fn solve_either<T: Real>(
    state: &PointState<T>,
    spring: &Spring<T>,
    laws: &PairLaws<T>,
    law: &Substep<T>,
) -> (Triple<T>, T) {
    let (([a, b, c], d), ([x, y, z], w)) =
        (spring.solve(state, laws, law), state.solve::<true>(laws, law));
    let either = |sprung: T, other: T| if spring.exists() { sprung } else { other };
    ([either(a, x), either(b, y), either(c, z)], either(d, w))
}

impl<T: Real> Bodies<T> {
    /// # Safety
    /// The pairs were set up for these tables, and no other thread writes their records.
    #[inline(always)]
    pub unsafe fn gather(&mut self, pairs: &Pairs<T>, tables: [Table<T>; 2], simd: Simd) {
        for (end, side) in self.sides.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { side.gather(tables[end], &pairs.ends[end], simd) };
            for lane in 0..LANES {
                self.per_radius[end][lane] = side.per_radius(lane);
            }
        }
    }

    /// As it is without a set or a rebound.
    #[inline(always)]
    pub fn state(&self, pairs: &Pairs<T>, points: &Points<T>, lane: usize) -> PointState<T> {
        let from = self.sides[0].velocity(lane, get(&points.arms[0], lane));
        PointState {
            normal: get(&points.normal, lane),
            velocity: minus(self.sides[1].velocity(lane, get(&points.arms[1], lane)), from),
            gap: points.gap[lane],
            rebound: T::ZERO,
            least: T::ZERO,
            nudge: points.nudge[lane],
            friction: pairs.friction[lane],
            impulse: get(&points.impulse, lane),
            response: get(&points.response, lane),
            normal_mass: points.normal_mass[lane],
            sliding_mass: points.sliding_mass[lane],
        }
    }

    #[inline(always)]
    pub fn twist(&self, normal: Triple<T>, extra: &PointLaws<T>, lane: usize) -> TwistState<T> {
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
    pub fn push<const ENDS: usize, const ANGULAR: bool>(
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
    pub fn solve<const ENDS: usize, const LAWS: bool>(
        &mut self,
        pairs: &Pairs<T>,
        laws: &Laws<T>,
        points: &mut Points<T>,
        extra: &mut PointLaws<T>,
        (impacts, springs, only_springs): (&Impacts<T>, Option<&Springs<T>>, bool),
        law: &Substep<T>,
    ) -> (bool, bool) {
        let (mut change, mut pushes, mut violent) =
            ([[T::ZERO; LANES]; 3], [T::ZERO; LANES], false);
        // A loop for each law, since one with a choice in it is not vectorised.
        macro_rules! solve_lanes {
            (|$lane:ident, $state:ident| $answer:expr) => {
                for $lane in 0..LANES {
                    let mut $state = self.state(pairs, points, $lane);
                    Impact { rebound: $state.rebound, least: $state.least, .. } =
                        impacts.get($lane);
                    if LAWS {
                        $state.gap += extra.set[$lane];
                    }
                    let (new, push) = $answer;
                    let by = minus(new, get(&points.impulse, $lane));
                    let notable = law.jolt * points.normal_mass[$lane];
                    violent |= dot(by, by, T::ZERO) > notable * notable;
                    put(&mut change, $lane, by);
                    put(&mut points.impulse, $lane, new);
                    pushes[$lane] = push;
                }
            };
        }
        if LAWS
            && only_springs
            && let Some(springs) = springs
        {
            solve_lanes!(|lane, state| springs.get(lane).solve(&state, &laws.get(lane), law))
        } else if LAWS && let Some(springs) = springs {
            solve_lanes!(|lane, state| solve_either(
                &state,
                &springs.get(lane),
                &laws.get(lane),
                law
            ))
        } else {
            solve_lanes!(|lane, state| state.solve::<LAWS>(&laws.get(lane), law))
        }
        self.push::<ENDS, false>(pairs, points, &change);
        if LAWS && !only_springs {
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
}
