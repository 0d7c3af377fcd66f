//! The passes over a group's batches. All of it is inlined into [`Simd::run`].

use super::batch::{Batch, Group, RUN};
use super::bounce::Rebounds;
use super::law::{Answer, ContactState, Law, TURNING, Triple, dot, each_axis};
use super::records::{RADIUS, Records, Window};
use super::wall_motion::Planes;
use crate::simd::{Kick, LANES, Lanes, Real, Relative, Scalar, Simd, prefetch, prefetch_far};
use scree_core::backend::{Pass, Trial};

/// A batch is asked for from memory this many batches before its turn.
pub(super) const AHEAD: usize = 4;

#[inline(always)]
pub(super) fn across<T: Real>(parts: &[Lanes<T>; 3], lane: usize) -> Triple<T> {
    [parts[0][lane], parts[1][lane], parts[2][lane]]
}

/// The [`Answer`]s of a batch.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Answers<T> {
    normal: Lanes<T>,
    grip: [Lanes<T>; 3],
    scale: Lanes<T>,
}

impl<T: Real> Answers<T> {
    #[inline(always)]
    fn set(&mut self, lane: usize, answer: Answer<T>) {
        (self.normal[lane], self.scale[lane]) = (answer.normal, answer.scale);
        [self.grip[0][lane], self.grip[1][lane], self.grip[2][lane]] = answer.grip;
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Answer<T> {
        Answer {
            normal: self.normal[lane],
            grip: across(&self.grip, lane),
            scale: self.scale[lane],
        }
    }
}

impl<T: Real> Batch<T> {
    #[inline(always)]
    pub fn state(
        &self,
        relative: &Relative<T>,
        lane: usize,
        rebounds: &Rebounds<T>,
    ) -> ContactState<T> {
        let normal = across(&self.normal, lane);
        ContactState {
            normal,
            gap: dot(normal, across(&relative.shift, lane), self.gap[lane]),
            friction: self.friction[lane],
            velocity: across(&relative.velocity, lane),
            spin: across(&relative.spin, lane),
            impulse: across(&self.impulse, lane),
            rebound: rebounds.speed[lane],
            least: rebounds.least[lane],
        }
    }

    /// The gaps before the current substep, and the normal impulses.
    #[inline(always)]
    fn gaps_and_pushes(&self, relative: &Relative<T>) -> [Lanes<T>; 2] {
        let [mut gaps, mut pushes] = [[T::ZERO; LANES]; 2];
        for lane in 0..LANES {
            let state = self.state(relative, lane, &Rebounds::default());
            (gaps[lane], pushes[lane]) = (state.gap, dot(state.normal, state.impulse, T::ZERO));
        }
        [gaps, pushes]
    }

    /// Answers with last step's force for one substep, none of which has been applied yet.
    #[inline(always)]
    fn warm(&mut self, answers: &mut Answers<T>, law: &Law<T>) {
        let grip = std::mem::take(&mut self.impulse);
        for lane in 0..LANES {
            let answer = Answer { normal: T::ZERO, grip: across(&grip, lane), scale: law.substep };
            answers.set(lane, answer);
        }
    }

    #[inline(always)]
    fn solve<const CONVEX: bool, const BOUNCE: bool>(
        &self,
        relative: &Relative<T>,
        rebounds: &Rebounds<T>,
        answers: &mut Answers<T>,
        law: &Law<T>,
    ) {
        for lane in 0..LANES {
            let answer = law.solve::<CONVEX, BOUNCE>(&self.state(relative, lane, rebounds));
            answers.set(lane, answer);
        }
    }

    /// Takes the new impulses, and returns what that does to the grains.
    /// See [`super::gather::Bound::scatter`] for `EVEN`.
    #[inline(always)]
    fn accept<const EVEN: bool>(&mut self, answers: &Answers<T>, mobility: &Lanes<T>) -> Kick<T> {
        let mut kick = Kick::default();
        for (lane, &mobility) in mobility.iter().enumerate() {
            let (n, old) = (across(&self.normal, lane), across(&self.impulse, lane));
            let new = answers.get(lane).impulse(n);
            // Padding may be at a hole, which has no mass.
            let mass = if EVEN { T::ONE } else { T::ONE / mobility.at_least(T::TINY) };
            let change = each_axis(
                #[inline(always)]
                |axis| (new[axis] - old[axis]) * mass,
            );
            for axis in 0..3 {
                let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                self.impulse[axis][lane] = new[axis];
                kick.linear[axis][lane] = change[axis];
                kick.angular[axis][lane] =
                    T::of(TURNING) * change[next].fma(n[last], -(change[last] * n[next]));
            }
        }
        kick
    }

    /// Adds to the misfit and the effort, and returns the gaps at the end of the substep.
    #[inline(always)]
    fn measure<const CONVEX: bool>(
        &self,
        relative: &Relative<T>,
        rebounds: &Rebounds<T>,
        [misfit, effort]: [&mut Lanes<T>; 2],
        law: &Law<T>,
    ) -> Lanes<T> {
        let mut gaps = [T::ZERO; LANES];
        for lane in 0..LANES {
            let state = self.state(relative, lane, rebounds);
            let new = law.solve::<CONVEX, true>(&state).impulse(state.normal);
            let change = each_axis(
                #[inline(always)]
                |axis| new[axis] - state.impulse[axis],
            );
            misfit[lane] = dot(change, change, misfit[lane]);
            effort[lane] = dot(state.impulse, state.impulse, effort[lane]);
            gaps[lane] = dot(state.normal, state.velocity, T::ZERO).fma(law.substep, state.gap);
        }
        gaps
    }
}

impl<T: Real> Group<T> {
    #[inline(always)]
    pub fn run<const WALL: bool>(
        &mut self,
        records: Window<T>,
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        if self.batches.is_empty() {
            return;
        }
        if WALL && pass == Pass::Next {
            for (sums, batch) in self.earlier.iter_mut().zip(&self.batches) {
                let impulses = batch.impulse;
                let pairs = sums.as_flattened_mut().iter_mut().zip(impulses.as_flattened());
                pairs.for_each(|(sum, &impulse)| *sum += impulse);
            }
        }
        let (law, even) = (*law, records.even);
        let plain = self.bounces.is_empty() && self.wall_motions.is_empty() && !law.convex;
        #[cfg(target_arch = "x86_64")]
        if plain && pass != Pass::Warm && simd.has_avx512() && size_of::<T>() == size_of::<f32>() {
            // SAFETY: AVX-512 was detected, and the numbers are of single precision.
            return unsafe {
                match WALL || even {
                    true => self.sweep_512::<WALL, true>(records, &law, simd),
                    false => self.sweep_512::<WALL, false>(records, &law, simd),
                }
            };
        }
        if plain && pass == Pass::Warm && (WALL || even) {
            self.warm::<WALL>(records, &law, simd)
        } else {
            self.run_in_stages::<WALL>(records, &law, pass, simd)
        }
    }

    /// Asks for so many of the batches that a pass begins with.
    #[inline(always)]
    pub fn prefetch_start(&self, count: usize) {
        prefetch(self.runs.as_ptr());
        for at in 0..self.batches.len().min(count) {
            self.earlier.get(at).into_iter().for_each(|sums| prefetch_far(sums));
            prefetch_far(self.ends.batches().as_ptr().wrapping_add(at));
            prefetch_far(self.batches.as_ptr().wrapping_add(at));
        }
    }

    /// The warm start where no mass is read, and so nothing need be gathered.
    #[inline(always)]
    fn warm<const WALL: bool>(&mut self, records: Window<T>, law: &Law<T>, simd: Simd) {
        let (mut records, mut answers) = (self.ends.bind(records, simd), Answers::default());
        for (at, batch) in self.batches.iter_mut().enumerate() {
            prefetch(std::ptr::from_ref(batch).wrapping_add(AHEAD));
            batch.warm(&mut answers, law);
            records.scatter::<WALL, true>(at, &batch.accept::<true>(&answers, &[T::ONE; LANES]));
        }
    }

    /// Any pass: a whole run is gathered, then solved, then scattered.
    #[inline(always)]
    fn run_in_stages<const WALL: bool>(
        &mut self,
        records: Window<T>,
        law: &Law<T>,
        pass: Pass,
        simd: Simd,
    ) {
        let mut relatives = [Relative::default(); RUN];
        let mut answers = [Answers::default(); RUN];
        let (law, even) = (*law, records.even);
        let mut records = self.ends.bind(records, simd);
        for run in Self::run_ranges(&self.runs) {
            let (batches, later) = self.batches[run.start..].split_at_mut(run.len());
            for (batch, relative) in run.clone().zip(&mut relatives) {
                records.gather::<WALL>(batch, relative);
                if !WALL && records.is_tile() {
                    records.prefetch_next_tile(batch);
                }
            }
            if WALL && let Some(motions) = self.wall_motions.get_mut(run.clone()) {
                let all = run.clone().zip(motions).zip(&mut *batches).zip(&mut relatives);
                for (((at, motion), Batch { normal, gap, impulse, .. }), relative) in all {
                    if pass == Pass::Warm {
                        motion.lead(normal, law.substep);
                    } else if pass == Pass::Next {
                        let kick =
                            motion.follow(Planes { normal, gap, impulse }, relative, law.substep);
                        records.scatter::<WALL, true>(at, &kick);
                    }
                    motion.add_to(relative);
                }
            }
            let bounces = self.bounces.get_mut(run.clone()).unwrap_or_default();
            for ((bounce, batch), relative) in bounces.iter_mut().zip(&*batches).zip(&relatives) {
                if pass != Pass::Again {
                    let [gaps, pushes] = batch.gaps_and_pushes(relative);
                    bounce.prepare(&gaps, &pushes, pass, &law.general);
                }
            }
            let upcoming = later.as_ptr();
            let all = batches.iter_mut().zip(&relatives).zip(&mut answers).enumerate();
            if pass != Pass::Warm && bounces.is_empty() && !law.convex {
                for (index, ((batch, relative), answers)) in all {
                    prefetch(upcoming.wrapping_add(index));
                    records.prefetch(run.end + index);
                    batch.solve::<false, false>(relative, &Rebounds::default(), answers, &law);
                }
            } else {
                for (index, ((batch, relative), answers)) in all {
                    let rebounds = bounces.get(index).map(|it| it.rebounds()).unwrap_or_default();
                    match (pass, law.convex) {
                        (Pass::Warm, _) => batch.warm(answers, &law),
                        (_, false) => {
                            batch.solve::<false, true>(relative, &rebounds, answers, &law)
                        }
                        (_, true) => batch.solve::<true, true>(relative, &rebounds, answers, &law),
                    }
                }
            }
            let all = run.zip(batches).zip(&answers).zip(&relatives);
            if WALL || even {
                for (((at, batch), answers), relative) in all {
                    records.scatter::<WALL, true>(
                        at,
                        &batch.accept::<true>(answers, &relative.mobility),
                    );
                }
            } else {
                for (((at, batch), answers), relative) in all {
                    records.scatter::<WALL, false>(
                        at,
                        &batch.accept::<false>(answers, &relative.mobility),
                    );
                }
            }
        }
    }

    /// No radius in `records` is under `least_radius`.
    #[inline(always)]
    pub fn measure<const WALL: bool>(
        &self,
        records: &Records<T>,
        law: &Law<T>,
        least_radius: f64,
        simd: Simd,
    ) -> Trial {
        let (mut relative, mut overlap) = (Relative::default(), 0.0);
        let [mut misfit, mut effort] = [[T::ZERO; LANES]; 2];
        for (index, batch) in self.batches.iter().enumerate() {
            prefetch(std::ptr::from_ref(batch).wrapping_add(AHEAD));
            records.view().gather::<WALL>(&self.ends.batches()[index], &mut relative, simd);
            if WALL && let Some(motion) = self.wall_motions.get(index) {
                motion.add_to(&mut relative);
            }
            let rebounds = self.rebounds(index);
            let sums = [&mut misfit, &mut effort];
            let gaps = match law.convex {
                true => batch.measure::<true>(&relative, &rebounds, sums, law),
                false => batch.measure::<false>(&relative, &rebounds, sums, law),
            };
            let notable = T::of(-2.0 * least_radius * overlap);
            if gaps.iter().fold(false, |any, &gap| any | (gap < notable)) {
                for (lane, gap) in gaps.into_iter().enumerate() {
                    let [a, b] = self.records_at(index * LANES + lane);
                    let radius = records.now[a].0[RADIUS].at_most(records.now[b].0[RADIUS]);
                    overlap = overlap.at_least(-0.5 * gap.wide() / radius.wide());
                }
            }
        }
        let sum = |lanes: Lanes<T>| lanes.iter().map(|lane| lane.wide()).sum();
        Trial { overlap, misfit: sum(misfit), effort: sum(effort), ..Trial::default() }
    }
}
