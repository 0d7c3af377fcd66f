//! The masses of a batch's points.

use super::sides::{Side, get, put};
use super::{Pairs, PointLaws, Points};
use crate::simd::{LANES, Real};
use scree_core::contact::scalar::{cross, dot, greater, plus, plus_cross, tangents};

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
}

impl<T: Real> PointLaws<T> {
    /// As [`Points::weigh`].
    #[inline(always)]
    pub(super) fn weigh<const ENDS: usize>(
        &mut self,
        pairs: &Pairs<T>,
        points: &Points<T>,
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
}
