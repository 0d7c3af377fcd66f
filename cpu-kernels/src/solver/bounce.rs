//! What a batch of plain spheres needs besides in a scene with restitution.

use crate::simd::{LANES, Lanes, Real, Wide};
use scree_core::backend::Pass;
use scree_core::contact::impact::Impact;
use scree_core::contact::law::Substep;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Bounce<T> {
    /// The gap one substep ago. Until the warm start, the speed of separation.
    pub last_gap: Lanes<T>,
    /// Over the effective mass.
    pub impacts: Wide<Impact<T>, T, 7>,
}

/// Each lane's [`Impact::rebound`] and [`Impact::least`].
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Rebounds<T> {
    pub speed: Lanes<T>,
    pub least: Lanes<T>,
}

impl<T: Real> Default for Bounce<T> {
    fn default() -> Self {
        Self { last_gap: [T::ZERO; LANES], impacts: Wide::default() }
    }
}

impl<T: Real> Bounce<T> {
    #[inline(always)]
    pub fn fill(&mut self, lane: usize, restitution: T, parting: T, owed: T) {
        self.last_gap[lane] = parting;
        self.impacts.set(lane, Impact::new(restitution, owed));
    }

    #[inline(always)]
    pub fn change(&mut self, lane: usize, change: impl FnOnce(&mut Impact<T>)) {
        let mut impact = self.impacts.get(lane);
        change(&mut impact);
        self.impacts.set(lane, impact);
    }

    #[inline(always)]
    pub fn rebounds(&self) -> Rebounds<T> {
        let mut rebounds = Rebounds::default();
        for lane in 0..LANES {
            Impact { rebound: rebounds.speed[lane], least: rebounds.least[lane], .. } =
                self.impacts.get(lane);
        }
        rebounds
    }

    /// Before a pass, with the gaps and the normal impulses as they stand.
    #[inline(always)]
    pub fn prepare(&mut self, gaps: &Lanes<T>, pushes: &Lanes<T>, pass: Pass, law: &Substep<T>) {
        let (mut speeds, mut open) = ([T::ZERO; LANES], false);
        for lane in 0..LANES {
            let last = &mut self.last_gap[lane];
            speeds[lane] = (gaps[lane] - *last) * law.per_substep;
            *last =
                if pass == Pass::Warm { last.fma(-law.substep, gaps[lane]) } else { gaps[lane] };
            open |= self.impacts.get(lane).is_open(pushes[lane]);
        }
        match pass {
            Pass::First => self.impacts.update(
                #[inline(always)]
                |lane, impact| {
                    impact.speed = speeds[lane];
                    impact.begin(pushes[lane], T::ONE, law);
                },
            ),
            Pass::Next if open => self.impacts.update(
                #[inline(always)]
                |lane, impact| {
                    impact.settle(speeds[lane], pushes[lane], T::ONE, law);
                    impact.plan(T::ONE, law);
                },
            ),
            Pass::Next => self.impacts.update(
                #[inline(always)]
                |lane, impact| (impact.speed, impact.push) = (speeds[lane], pushes[lane]),
            ),
            Pass::Warm | Pass::Again => {}
        }
    }
}
