//! From one substep to the next: a batch's points follow their bodies, and impacts are settled.

#![expect(clippy::needless_range_loop, reason = "with iterators these loops are not vectorised")]

use super::bodies::Bodies;
use super::sides::{Quads, get, put};
use super::{Impacts, Laws, Pairs, PointLaws, Points, Springs, Vectors};
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::records::{Table, gather_quads};
use scree_core::contact::follow::{Displacement, Geometry};
use scree_core::contact::impact::Impact;
use scree_core::contact::law::Substep;
use scree_core::contact::scalar::{dot, minus, plus, plus_cross, times};

/// How a batch's pairs have moved since their points last followed.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Travel<T> {
    /// See [`Pairs::moved`].
    moved: [Vectors<T>; 3],
    /// For each end, what the change of the arms has added to the moment of the impulses.
    moments: [Vectors<T>; 2],
    /// Each end's turn, a sphere's too: in the whole step, and after [`Self::roll`] in the substep.
    turns: [Quads<T>; 2],
}

impl<T: Real> Points<T> {
    #[inline(always)]
    fn geometry(&self, lane: usize) -> Geometry<T> {
        let arms = [get(&self.arms[0], lane), get(&self.arms[1], lane)];
        Geometry { normal: get(&self.normal, lane), arms }
    }

    #[inline(always)]
    pub(super) fn pressing(&self, lane: usize) -> T {
        dot(get(&self.normal, lane), get(&self.impulse, lane), T::ZERO)
    }

    /// The normal impulses without cohesion.
    #[inline(always)]
    pub(super) fn pushes<const LAWS: bool>(
        &self,
        laws: &Laws<T>,
        extra: &PointLaws<T>,
        law: &Substep<T>,
    ) -> Lanes<T> {
        let mut pushes = [T::ZERO; LANES];
        for (lane, push) in pushes.iter_mut().enumerate() {
            let (pressing, gap) = (self.pressing(lane), self.gap[lane] + extra.set[lane]);
            *push = if LAWS { laws.get(lane).push(pressing, gap, law) } else { pressing };
        }
        pushes
    }
}

impl<T: Real> Travel<T> {
    /// At the warm start: half a substep at the speeds that the pairs begin with. A spring's
    /// force is that of the substep's start, and would feed energy in along any later normal.
    #[inline(always)]
    pub fn lead(&mut self, pairs: &mut Pairs<T>, springs: Option<&Springs<T>>, law: &Substep<T>) {
        self.moved = std::mem::take(&mut pairs.moved);
        let mut seconds = [T::of(0.5) * law.substep; LANES];
        for (lane, seconds) in seconds.iter_mut().enumerate() {
            if springs.is_some_and(|springs| springs.get(lane).exists()) {
                *seconds = T::ZERO;
            }
        }
        for parts in self.moved.as_flattened_mut() {
            for lane in 0..LANES {
                parts[lane] = parts[lane] * seconds[lane];
            }
        }
    }

    /// # Safety
    /// The pairs were set up for these tables, and no other thread writes their records.
    #[inline(always)]
    pub unsafe fn gather(&mut self, pairs: &mut Pairs<T>, tables: [Table<T>; 2], simd: Simd) {
        let (mut shifts, turns) = ([Quads::<T>::default(); 2], &mut self.turns);
        for end in 0..2 {
            let (Table { shift, turn, .. }, ends) = (tables[end], &pairs.ends[end]);
            // SAFETY: the caller vouches for the ends.
            unsafe {
                gather_quads::<T, 1>(shift.cast(), ends, &mut shifts[end], simd);
                gather_quads::<T, 1>(turn.cast(), ends, &mut turns[end], simd);
            }
        }
        for lane in 0..LANES {
            let now = [
                minus(get(&shifts[1], lane), get(&shifts[0], lane)),
                times(pairs.turns[0][lane], get(&turns[0], lane)),
                times(pairs.turns[1][lane], get(&turns[1], lane)),
            ];
            for (part, now) in now.into_iter().enumerate() {
                put(&mut self.moved[part], lane, minus(now, get(&pairs.moved[part], lane)));
                put(&mut pairs.moved[part], lane, now);
            }
        }
        self.moments = Default::default();
    }

    /// Comes after [`Self::gather`]. See [`super::GeneralConstraints::rolled`].
    #[inline(always)]
    pub fn roll(&mut self, rolled: &mut [Vectors<T>; 2]) {
        for (turns, rolled) in self.turns.iter_mut().zip(rolled) {
            for lane in 0..LANES {
                let now = get(turns, lane);
                put(turns, lane, minus(now, get(rolled, lane)));
                put(rolled, lane, now);
            }
        }
    }

    /// Ends a substep for the springs. Their points still have the gaps of its start.
    #[inline(always)]
    pub fn stretch(
        &self,
        (pairs, laws): (&Pairs<T>, &Laws<T>),
        (points, extra): (&Points<T>, &PointLaws<T>),
        springs: &mut Springs<T>,
        running: &Vectors<T>,
        law: &Substep<T>,
    ) {
        let pushes = points.pushes::<true>(laws, extra, law);
        for lane in 0..LANES {
            let turns = [get(&self.turns[0], lane), get(&self.turns[1], lane)];
            let (geometry, mut spring) = (points.geometry(lane), springs.get(lane));
            let slip =
                Displacement { turns, ..self.displacement(lane, [T::ONE; 2]) }.slip(&geometry);
            let slip = plus(slip, law.substep, get(running, lane));
            let held = [points.gap[lane] + extra.set[lane], pairs.friction[lane] * pushes[lane]];
            spring.end_substep(geometry.normal, slip, held, law);
            springs.set(lane, spring);
        }
    }

    #[inline(always)]
    fn displacement(&self, lane: usize, per_radius: [T; 2]) -> Displacement<T> {
        let turns = [get(&self.moved[1], lane), get(&self.moved[2], lane)];
        Displacement { shift: get(&self.moved[0], lane), turns, per_radius }
    }

    #[inline(always)]
    fn opening(&self, points: &Points<T>, lane: usize) -> T {
        self.displacement(lane, [T::ONE; 2]).opening(&points.geometry(lane))
    }

    /// Brings the gaps, the sets and the accounts of the impacts up to date.
    #[inline(always)]
    pub fn end_substep<const LAWS: bool>(
        &self,
        laws: &Laws<T>,
        points: &mut Points<T>,
        extra: &mut PointLaws<T>,
        mut impacts: Option<&mut Impacts<T>>,
        law: &Substep<T>,
    ) {
        if let Some(impacts) = &mut impacts {
            for (lane, push) in points.pushes::<LAWS>(laws, extra, law).into_iter().enumerate() {
                let (mut impact, speed) =
                    (impacts.get(lane), self.opening(points, lane) * law.per_substep);
                impact.settle(speed, push, points.normal_mass[lane], law);
                impacts.set(lane, impact);
            }
        }
        for lane in 0..LANES {
            points.gap[lane] += self.opening(points, lane);
        }
        if LAWS {
            let mut none = Impacts::default();
            let impacts = impacts.unwrap_or(&mut none);
            for lane in 0..LANES {
                let (mut impact, ended) =
                    (impacts.get(lane), [points.gap[lane], points.pressing(lane)]);
                laws.get(lane).end_substep(&mut extra.set[lane], &mut impact, ended, law);
                impacts.set(lane, impact);
            }
        }
    }

    #[inline(always)]
    pub fn follow(&mut self, points: &mut Points<T>, per_radius: &[Lanes<T>; 2]) {
        for lane in 0..LANES {
            let by = self.displacement(lane, [per_radius[0][lane], per_radius[1][lane]]);
            let (old, mut curvatures) = (points.geometry(lane), points.curvatures.get(lane));
            let new = curvatures.follow(&old, points.gap[lane], &by);
            points.curvatures.set(lane, curvatures);
            put(&mut points.normal, lane, new.normal);
            for end in 0..2 {
                let (sum, moved) =
                    (get(&self.moments[end], lane), minus(new.arms[end], old.arms[end]));
                put(
                    &mut self.moments[end],
                    lane,
                    plus_cross(sum, moved, get(&points.impulse, lane)),
                );
                put(&mut points.arms[end], lane, new.arms[end]);
            }
        }
    }

    /// The gap of a spring opens along the mean of its normals before and after it follows. This adds
    /// a `share` of the opening along the present one.
    #[inline(always)]
    pub fn open_springs(&self, points: &mut Points<T>, springs: &Springs<T>, share: T) {
        for lane in 0..LANES {
            let share = if springs.get(lane).exists() { share } else { T::ZERO };
            points.gap[lane] = share.fma(self.opening(points, lane), points.gap[lane]);
        }
    }

    /// The next impulse works against the last velocities, but along the new normal. The pairs
    /// have moved for one over `per_second`.
    #[inline(always)]
    pub fn turn_speeds(&self, points: &Points<T>, impacts: &mut Impacts<T>, per_second: T) {
        for lane in 0..LANES {
            let speed = self.opening(points, lane) * per_second;
            impacts.set(lane, Impact { speed, ..impacts.get(lane) });
        }
    }

    /// The warm start has given the grains their impulses again, but at the old points.
    #[inline(always)]
    pub fn shift_impulses<const ENDS: usize>(&self, pairs: &Pairs<T>, bodies: &mut Bodies<T>) {
        for end in 0..ENDS {
            for lane in 0..LANES {
                let share = if end == 0 { -pairs.shares[0][lane] } else { pairs.shares[1][lane] };
                let spin = pairs.turned(end, lane, times(share, get(&self.moments[end], lane)));
                for axis in 0..3 {
                    bodies.sides[end].angular[axis][lane] += spin[axis];
                    bodies.changes[end].angular[axis][lane] += spin[axis];
                }
            }
        }
    }
}
