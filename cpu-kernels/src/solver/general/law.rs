//! One point of a general contact: its masses, and its impulse with all others held.

use super::sides::{Side, cross, get, minus, plus, plus_cross, put, times};
use super::{PairLaws, Pairs, PointLaws, Points};
use crate::simd::{LANES, Real};
use crate::solver::law::{Law, Triple, dot};
use scree_core::contact::YIELDING;

/// Two unit vectors across a third (Duff et al. 2017).
#[inline(always)]
fn tangents<T: Real>([x, y, z]: Triple<T>) -> [Triple<T>; 2] {
    let sign = if z < T::ZERO { -T::ONE } else { T::ONE };
    let a = -T::ONE / (sign + z);
    let b = x * y * a;
    [[(sign * x * x).fma(a, T::ONE), sign * b, -sign * x], [b, (y * y).fma(a, sign), -y]]
}

/// The greater eigenvalue of `[[a, c], [c, b]]`.
#[inline(always)]
pub(super) fn greater<T: Real>([a, b, c]: Triple<T>) -> T {
    let half = T::of(0.5) * (a - b);
    b + half + half.fma(half, c * c).sqrt()
}

/// The part of `wanted` across `normal`, cut down to the length `limit`.
#[inline(always)]
fn on_disc<T: Real>(wanted: Triple<T>, normal: Triple<T>, limit: T) -> Triple<T> {
    let across = plus(wanted, -dot(normal, wanted, T::ZERO), normal);
    times((limit / dot(across, across, T::TINY).sqrt()).at_most(T::ONE), across)
}

impl<T: Real> Points<T> {
    /// Finds the masses, for the first `ENDS` ends. With one, the anchor's own are added.
    #[inline(always)]
    pub(super) fn weigh<const ENDS: usize>(&mut self, pairs: &Pairs<T>) {
        for lane in 0..LANES {
            let normal = get(&self.normal, lane);
            let [s, t] = tangents(normal);
            let mut response = if ENDS == 1 { get(&self.response, lane) } else { [T::ZERO; 3] };
            let mut block = [T::ZERO; 3];
            for end in 0..ENDS {
                let (arm, share) = (get(&self.arms[end], lane), pairs.shares[end][lane]);
                let spin = pairs.turned(end, lane, cross(arm, normal));
                response = plus(response, share, plus_cross(normal, spin, arm));
                let (a, b) = (cross(arm, s), cross(arm, t));
                let (aa, bb) = (pairs.form(end, lane, a, a), pairs.form(end, lane, b, b));
                block = plus(block, share, [T::ONE + aa, T::ONE + bb, pairs.form(end, lane, b, a)]);
            }
            let anchor = if ENDS == 1 { self.sliding_mass[lane] } else { T::ZERO };
            put(&mut self.response, lane, response);
            self.normal_mass[lane] = T::ONE / dot(normal, response, T::ZERO);
            self.sliding_mass[lane] = T::ONE / (greater(block) + anchor);
        }
    }

    /// Before the current substep, without any set.
    #[inline(always)]
    pub(super) fn gap_now(&self, [a, b]: &[Side<T>; 2], lane: usize) -> T {
        let from = a.displacement(lane, get(&self.arms[0], lane));
        let to = b.displacement(lane, get(&self.arms[1], lane));
        dot(get(&self.normal, lane), minus(to, from), self.gap[lane])
    }

    #[inline(always)]
    pub(super) fn slip(&self, [a, b]: &[Side<T>; 2], lane: usize) -> Triple<T> {
        let from = a.velocity(lane, get(&self.arms[0], lane));
        minus(b.velocity(lane, get(&self.arms[1], lane)), from)
    }

    #[inline(always)]
    pub(super) fn pressing(&self, lane: usize) -> T {
        dot(get(&self.normal, lane), get(&self.impulse, lane), T::ZERO)
    }

    /// The new impulse, and the push in it that friction and rolling resistance draw on. The
    /// normal part is solved first, and the tangential part then sees what that did.
    #[inline(always)]
    pub(super) fn solve<const LAWS: bool>(
        &self,
        lane: usize,
        (slip, gap, rebound): (Triple<T>, T, T),
        (friction, laws): (T, &PairLaws<T>),
        law: &Law<T>,
    ) -> (Triple<T>, T) {
        let (normal, mass) = (get(&self.normal, lane), self.normal_mass[lane]);
        let pull = if LAWS { laws.pull(lane, gap, law) } else { T::ZERO };
        let (parting, old) = (dot(normal, slip, T::ZERO), self.pressing(lane) + pull);
        let (bias, rigid) = law.bias::<true>(gap, rebound);
        let mut push = if rigid {
            (-mass).fma(parting + bias, old)
        } else {
            (-mass).fma(parting + bias - self.nudge[lane], old) * law.keep
        };
        if LAWS {
            // The spring is explicit, and so keeps its energy. The dashpot is implicit.
            let spring = laws.stiffness[lane] * law.substep;
            let dashpot = spring * laws.damping[lane];
            let elastic =
                (dashpot * (-mass).fma(parting, old) - spring * gap * mass) / (mass + dashpot);
            let elastic = if gap < T::ZERO { elastic } else { T::ZERO };
            push = if spring > T::ZERO { elastic } else { push };
            push = push.at_most(laws.crushing[lane] * law.substep);
        }
        push = push.at_least(T::ZERO);
        let slip = plus(slip, push - old, get(&self.response, lane));
        let wanted = plus(get(&self.impulse, lane), -self.sliding_mass[lane], slip);
        (plus(on_disc(wanted, normal, friction * push), push - pull, normal), push)
    }
}

impl<T: Real> PairLaws<T> {
    /// The impulse of cohesion in a substep.
    #[inline(always)]
    pub(super) fn pull(&self, lane: usize, gap: T, law: &Law<T>) -> T {
        if gap < self.cohesion_range[lane] { self.cohesion[lane] * law.substep } else { T::ZERO }
    }

    /// Whether a contact with this normal impulse is at its crushing limit.
    #[inline(always)]
    pub(super) fn yields(&self, lane: usize, pressing: T, law: &Law<T>) -> bool {
        let limit = T::of(YIELDING).fma(self.crushing[lane], -self.cohesion[lane]);
        pressing >= limit * law.substep
    }

    /// The set, after a substep that ended at `gap` with this normal impulse.
    #[inline(always)]
    pub(super) fn set_after(&self, lane: usize, [set, gap, pressing]: [T; 3], law: &Law<T>) -> T {
        let rigid = if self.yields(lane, pressing, law) { -gap } else { set };
        let elastic = -gap - self.crushing[lane] / self.stiffness[lane];
        set.at_least(if self.stiffness[lane] > T::ZERO { elastic } else { rigid })
    }
}

impl<T: Real> PointLaws<T> {
    /// As [`Points::weigh`].
    #[inline(always)]
    pub(super) fn weigh<const ENDS: usize>(
        &mut self,
        (pairs, points): (&Pairs<T>, &Points<T>),
        sides: &[Side<T>; 2],
    ) {
        for lane in 0..LANES {
            let normal = get(&points.normal, lane);
            let [s, t] = tangents(normal);
            let (mut block, mut about) = ([T::ZERO; 3], T::ZERO);
            for (end, side) in sides.iter().enumerate().take(ENDS) {
                let weight =
                    pairs.shares[end][lane] * side.per_radius(lane) * side.per_radius(lane);
                let (ss, tt) = (pairs.form(end, lane, s, s), pairs.form(end, lane, t, t));
                block = plus(block, weight, [ss, tt, pairs.form(end, lane, t, s)]);
                about = weight.fma(pairs.form(end, lane, normal, normal), about);
            }
            let anchor = |own: T| if ENDS == 1 { own } else { T::ZERO };
            self.rolling_mass[lane] = T::ONE / (greater(block) + anchor(self.rolling_mass[lane]));
            self.spinning_mass[lane] = T::ONE / (about + anchor(self.spinning_mass[lane]));
        }
    }

    /// The new angular impulse, where the partner turns at `spin` against the holder.
    #[inline(always)]
    pub(super) fn solve(
        &self,
        lane: usize,
        (normal, spin, push): (Triple<T>, Triple<T>, T),
        laws: &PairLaws<T>,
    ) -> Triple<T> {
        let (old, limit) = (get(&self.torque, lane), laws.spinning[lane] * push);
        let about =
            (-self.spinning_mass[lane]).fma(dot(normal, spin, T::ZERO), dot(normal, old, T::ZERO));
        let wanted = plus(old, -self.rolling_mass[lane], spin);
        let across = on_disc(wanted, normal, laws.rolling[lane] * push);
        plus(across, about.at_most(limit).at_least(-limit), normal)
    }
}
