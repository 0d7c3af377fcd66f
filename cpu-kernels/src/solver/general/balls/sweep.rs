//! The passes over [`Balls`]. The batches of a run go through each stage together, so that the waits
//! of one overlap with the work of the others.

use super::{Balls, Batch, Centres, Vectors, get, put, slip};
use crate::simd::{Kick, LANES, Lanes, Real, Relative, Simd, prefetch};
use crate::solver::batch::RUN;
use crate::solver::law::{SLIDING, TURNING};
use crate::solver::records::Window;
use scree_core::backend::Pass;
use scree_core::contact::law::{PairLaws, PointState, Substep};
use scree_core::contact::scalar::{Triple, cross, minus, plus, times};
use scree_core::contact::spring::allowed;
use scree_core::model::Laws;

/// What the stages hand on for one batch.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Work<T> {
    normal: Vectors<T>,
    gap: Lanes<T>,
    /// The slip in the substep before, and in this one as it stands.
    slips: [Vectors<T>; 2],
    /// See [`scree_core::contact::spring::Spring::factors`].
    factors: [Lanes<T>; 2],
    /// These two are the spring's demand.
    push: Lanes<T>,
    across: Vectors<T>,
}

impl<T: Real> Centres<T> {
    /// Takes up how far the partners have moved. Returns whether any pair touches, or will within
    /// a substep at that pace.
    #[inline(always)]
    fn watch(&mut self, moved: &Vectors<T>) -> bool {
        let mut near = false;
        for lane in 0..LANES {
            let now = self.excess_after(lane, get(moved, lane));
            near |= now + now < self.watched[lane].at_least(T::ZERO);
            self.watched[lane] = now;
        }
        near
    }
}

impl<T: Real> Batch<T> {
    #[inline(always)]
    fn place(&self, centres: &Centres<T>, relatives: &[Relative<T>; 2], work: &mut Work<T>) {
        for lane in 0..LANES {
            let (normal, gap) = centres.plane(self, lane, get(&relatives[0].shift, lane));
            put(&mut work.normal, lane, normal);
            put(&mut work.slips[0], lane, slip(&relatives[0], lane, normal));
            put(&mut work.slips[1], lane, slip(&relatives[1], lane, normal));
            work.gap[lane] = gap;
        }
    }

    /// If the substep before has just `ended`, its slip is taken up.
    #[inline(always)]
    fn stretch(&mut self, work: &mut Work<T>, ended: bool, law: &Substep<T>) {
        for lane in 0..LANES {
            let spring = self.spring(lane, get(&work.slips[0], lane));
            [work.factors[0][lane], work.factors[1][lane]] =
                spring.factors(get(&work.normal, lane), work.gap[lane], law);
        }
        for lane in 0..if ended { LANES } else { 0 } {
            let mut spring = self.spring(lane, get(&work.slips[0], lane));
            let slip = times(law.substep, spring.velocity);
            spring.take_up(get(&work.normal, lane), slip, work.gap[lane], law);
            put(&mut self.stretch, lane, spring.stretch);
        }
    }

    #[inline(always)]
    fn demand(&self, work: &mut Work<T>, law: &Substep<T>) {
        let laws = PairLaws::new(&Laws::NONE, 1.0, 1.0);
        for lane in 0..LANES {
            let state = PointState {
                normal: get(&work.normal, lane),
                velocity: get(&work.slips[1], lane),
                gap: work.gap[lane],
                rebound: T::ZERO,
                least: T::ZERO,
                nudge: T::ZERO,
                friction: self.friction[lane],
                impulse: get(&self.impulse, lane),
                response: [T::ZERO; 3],
                normal_mass: T::ONE,
                sliding_mass: T::of(SLIDING.recip()),
            };
            let spring = self.spring(lane, get(&work.slips[0], lane));
            let factors = [work.factors[0][lane], work.factors[1][lane]];
            let (push, across) = spring.demand(&state, factors, &laws, law);
            work.push[lane] = push;
            put(&mut work.across, lane, across);
        }
    }

    /// Holds the demands to Coulomb's law. Returns whether the batch stays awake.
    #[inline(always)]
    fn limit<const EVEN: bool>(&mut self, work: &Work<T>, kick: &mut Kick<T>) -> bool {
        let mut awake = false;
        for lane in 0..LANES {
            let (normal, push, across) =
                (get(&work.normal, lane), work.push[lane], get(&work.across, lane));
            let (mut spring, grip) = (self.spring(lane, [T::ZERO; 3]), self.friction[lane] * push);
            spring.slide(work.factors[0][lane], grip);
            put(&mut self.stretch, lane, spring.stretch);
            let impulse = plus(times(allowed(across, grip), across), push, normal);
            self.accept::<EVEN>(lane, [normal, impulse], kick);
            awake |= (push != T::ZERO) | (work.gap[lane] < T::ZERO);
        }
        awake
    }

    /// Takes a new impulse at a new normal, and says in `kick` what that does to the grains.
    /// See [`crate::solver::gather::Bound::scatter`] for `EVEN`.
    #[inline(always)]
    fn accept<const EVEN: bool>(
        &mut self,
        lane: usize,
        [normal, new]: [Triple<T>; 2],
        kick: &mut Kick<T>,
    ) {
        let (old, unit) = (get(&self.impulse, lane), if EVEN { T::ONE } else { self.unit[lane] });
        let moment = minus(cross(new, normal), cross(old, get(&self.normal, lane)));
        put(&mut kick.linear, lane, times(unit, minus(new, old)));
        put(&mut kick.angular, lane, times(T::of(TURNING) * unit, moment));
        put(&mut self.normal, lane, normal);
        put(&mut self.impulse, lane, new);
    }

    #[inline(always)]
    fn warm<const EVEN: bool>(&mut self, law: &Substep<T>, kick: &mut Kick<T>) {
        let forces = std::mem::take(&mut self.impulse);
        for lane in 0..LANES {
            let impulse = times(law.substep, get(&forces, lane));
            self.accept::<EVEN>(lane, [get(&self.normal, lane), impulse], kick);
        }
    }
}

impl<T: Real> Balls<T> {
    #[inline(always)]
    pub fn run(&mut self, records: Window<T>, law: &Substep<T>, pass: Pass, simd: Simd) {
        if !self.is_empty() {
            simd.apart(
                #[inline(always)]
                |simd| match records.even {
                    true => self.sweep::<true>(records, &{ *law }, pass, simd),
                    false => self.sweep::<false>(records, &{ *law }, pass, simd),
                },
            )
        }
    }

    #[inline(always)]
    fn sweep<const EVEN: bool>(
        &mut self,
        records: Window<T>,
        law: &Substep<T>,
        pass: Pass,
        simd: Simd,
    ) {
        let Self { ends, centres, batches, awake, runs, .. } = self;
        let (mut records, mut kicks) = (ends.bind(records, simd), [Kick::default(); RUN]);
        if pass == Pass::Warm {
            for (at, batch) in batches.iter_mut().enumerate() {
                batch.warm::<EVEN>(law, &mut kicks[0]);
                records.scatter::<false, EVEN>(at, &kicks[0]);
            }
            return;
        }
        let (mut relatives, mut works) = ([Relative::default(); 2], [Work::default(); RUN]);
        for run in runs {
            let (mut chosen, mut count) = ([0; RUN], 0);
            for at in run.clone() {
                records.prefetch(at + RUN);
                prefetch(centres.as_ptr().wrapping_add(at + RUN));
                if awake[at] || centres[at].watch(&records.moved(at)) {
                    records.gather_before(at, &mut relatives[0]);
                    records.gather::<false>(at, &mut relatives[1]);
                    batches[at].place(&centres[at], &relatives, &mut works[count]);
                    (chosen[count], count) = (at, count + 1);
                }
            }
            let chosen = &chosen[..count];
            for (&at, work) in chosen.iter().zip(&mut works) {
                if awake.get(at + RUN) == Some(&true) {
                    prefetch(batches.as_ptr().wrapping_add(at + RUN));
                }
                batches[at].stretch(work, pass == Pass::Next, law);
            }
            for (&at, work) in chosen.iter().zip(&mut works) {
                batches[at].demand(work, law);
            }
            for ((&at, work), kick) in chosen.iter().zip(&works).zip(&mut kicks) {
                awake[at] = batches[at].limit::<EVEN>(work, kick);
            }
            for (&at, kick) in chosen.iter().zip(&kicks) {
                records.scatter::<false, EVEN>(at, kick);
                if !awake[at] {
                    centres[at].watch(&records.moved(at));
                }
            }
        }
    }
}
