//! The grains as a sweep sees them.

use super::law::Law;
pub(super) use crate::simd::{END_SCALE, Ends, gather_quads};
use crate::simd::{Real, Simd, prefetch};
use crate::store::is_present;
use crate::tiling::{TILE, make_room};
use rayon::prelude::*;
use scree_core::backend::Pass;
use scree_core::{Grain, Model, Vec3};
use std::sync::atomic::{Ordering, compiler_fence};

/// Velocity, inverse mass, surface spin (spin times radius) and radius. Sums and differences of
/// whole records leave the two constants as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub(super) struct Record<T>(pub [T; 8]);

/// Where a [`Record`] has its inverse mass.
pub(super) const MOBILITY: usize = 3;
/// Where it has its radius.
pub(super) const RADIUS: usize = 7;

/// How far a centre has moved in this step before the current substep. The fourth number is the
/// grain's reach until the first substep, and then of no use.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub(super) struct Shift<T>(pub [T; 4]);

#[derive(Clone, Debug, Default)]
pub(super) struct Records<T> {
    /// With the impulses of the current substep as they stand.
    pub now: Vec<Record<T>>,
    /// At the end of the substep before. Until the warm start its room serves for the grain's
    /// [centre](Record::hold_centre).
    pub before: Vec<Record<T>>,
    pub shift: Vec<Shift<T>>,
    /// The shift of the surface spin; empty without general contacts.
    pub turn: Vec<Shift<T>>,
    /// The acceleration that the coolant adds to gravity; empty without one.
    pub lift: Vec<[T; 3]>,
    /// That of the surface spin in free flight; empty without shapes.
    pub gyration: Vec<[T; 3]>,
    /// Whether all have the same mass.
    pub even: bool,
    /// One over that.
    pub even_mobility: T,
    /// One over the diameter, if all have the same.
    pub even_scale: Option<T>,
}

impl<T: Real> Record<T> {
    #[inline(always)]
    fn of(body: &Grain) -> Self {
        let (v, w) = (body.velocity, body.spin * body.radius);
        let mobility = if is_present(body) { body.mass.recip() } else { 0.0 };
        let parts = [v.x, v.y, v.z, mobility, w.x, w.y, w.z, body.radius];
        Self(std::array::from_fn(
            #[inline(always)]
            |part| T::of(parts[part]),
        ))
    }

    /// Begins with a position and a radius in double precision. A hole's is NaN, and meets nothing.
    #[inline(always)]
    fn hold_centre(&mut self, centre: [f64; 4]) {
        let numbers: &[T] = bytemuck::cast_slice(&centre);
        self.0[..numbers.len()].copy_from_slice(numbers);
    }

    /// Ends a substep. The next starts from the same impulses, which give the same change of
    /// velocity again, so warm starting needs no pass over the contacts.
    #[inline(always)]
    pub fn advance(&mut self, before: &mut Self, shift: &mut Shift<T>, substep: T) {
        let (now, earlier) = (self.0, before.0);
        *shift = Shift(std::array::from_fn(|part| now[part].fma(substep, shift.0[part])));
        *self = Self(std::array::from_fn(|part| now[part].fma(T::of(2.0), -earlier[part])));
        *before = Self(now);
    }

    /// Adds the substep that is about to end to the grain's turn.
    #[inline(always)]
    pub fn add_turn(&self, turn: &mut Shift<T>, substep: T) {
        *turn = Shift(std::array::from_fn(|part| self.0[4 + part].fma(substep, turn.0[part])));
    }
}

impl<T: Real> Records<T> {
    pub fn resize(&mut self, count: usize, turns: bool) {
        fn resize<R: Clone + Default>(list: &mut Vec<R>, count: usize) {
            make_room(list, count);
            list.resize(count, R::default());
        }
        resize(&mut self.now, count);
        resize(&mut self.before, count);
        resize(&mut self.shift, count);
        self.turn.clear();
        resize(&mut self.turn, if turns { count } else { 0 });
    }

    pub fn start(&mut self, bodies: &[Grain], reach: &[f32], turns: bool, simd: Simd) {
        self.resize(bodies.len(), turns);
        let first = bodies.iter().find(|body| is_present(body));
        let (mass, radius) = first.map_or((0.0, 0.0), |body| (body.mass, body.radius));
        let tiles = (
            self.now.par_chunks_mut(TILE),
            self.shift.par_chunks_mut(TILE),
            self.before.par_chunks_mut(TILE),
            bodies.par_chunks(TILE),
            reach.par_chunks(TILE),
        );
        let each = tiles.into_par_iter().map(|(now, shift, centres, bodies, reach)| {
            simd.run(
                #[inline(always)]
                |_| {
                    let (mut masses, mut radii) = (true, true);
                    for (at, body) in bodies.iter().enumerate() {
                        prefetch(bodies.as_ptr().wrapping_add(at + 12));
                        let (center, present) = (body.position, is_present(body));
                        now[at] = Record::of(body);
                        shift[at] = Shift([T::ZERO, T::ZERO, T::ZERO, T::of(reach[at].into())]);
                        let size = if present { body.radius } else { f64::NAN };
                        centres[at].hold_centre([center.x, center.y, center.z, size]);
                        masses &= (body.mass == mass) | !present;
                        radii &= (body.radius == radius) | !present;
                        compiler_fence(Ordering::SeqCst);
                    }
                    [masses, radii]
                },
            )
        });
        let [masses, radii] = each.reduce(|| [true; 2], |a, b| [a[0] & b[0], a[1] & b[1]]);
        (self.even, self.even_mobility) = (masses, T::of(mass.recip()));
        self.even_scale = radii.then(|| T::ONE / T::of(2.0 * radius));
    }

    /// Finds the accelerations that grains have besides gravity.
    pub fn accelerate(&mut self, store: &crate::store::Store, model: &Model) {
        let gyration = |grain: &Grain| {
            let rate = store.inertias.get(grain).map(|it| it.gyration_of(grain) * grain.radius);
            <[f64; 3]>::from(rate.unwrap_or_default()).map(T::of)
        };
        let shaped = if store.inertias.is_empty() { &[] } else { &store.bodies[..] };
        shaped.par_iter().with_min_len(TILE).map(gyration).collect_into_vec(&mut self.gyration);
        let forces = store.forces();
        if model.coolant.is_none() && forces.is_none() {
            return self.lift.clear();
        }
        let lift = |(slot, body): (usize, &Grain)| {
            let mut lift = model.coolant.as_ref().map_or(Vec3::zeros(), |coolant| {
                coolant.force(&model.gravity, &body.position)
                    / model.kinds[body.kind as usize].density
            });
            if let Some(first) = forces.filter(|_| is_present(body)) {
                lift += Vec3::from_column_slice(&store.values(slot)[first..first + 3]) / body.mass;
            }
            <[f64; 3]>::from(lift).map(T::of)
        };
        store
            .bodies
            .par_iter()
            .enumerate()
            .with_min_len(TILE)
            .map(lift)
            .collect_into_vec(&mut self.lift);
    }

    /// The shift, velocity and surface spin at the end of the current substep.
    #[inline(always)]
    pub fn motion_of(&self, index: usize, substep: f64) -> [Vec3; 3] {
        let part = |of: &[T]| Vec3::new(of[0].wide(), of[1].wide(), of[2].wide());
        let (velocity, spin) = (part(&self.now[index].0), part(&self.now[index].0[4..]));
        [part(&self.shift[index].0) + velocity * substep, velocity, spin]
    }

    /// Of the surface at the end of the current substep, m.
    #[inline(always)]
    pub fn turn_of(&self, index: usize, substep: f64) -> Vec3 {
        let (turn, now) = (&self.turn[index].0, &self.now[index].0);
        Vec3::from_fn(|axis, _| turn[axis].wide() + now[4 + axis].wide() * substep)
    }

    pub fn view(&self) -> View<'_, T> {
        View { first: 0, now: &self.now, shift: &self.shift, turn: &self.turn }
    }

    pub fn window(&mut self) -> Window<'_, T> {
        let Self { now, before, shift, turn, lift, gyration, even, .. } = self;
        Window { first: 0, now, before, shift, turn, lift, gyration, even: *even }
    }

    pub fn table(&mut self) -> Table<T> {
        self.window().table()
    }
}

/// Where general contacts find the records of grains or of anchors.
#[derive(Clone, Copy)]
pub(super) struct Table<T> {
    pub now: *mut Record<T>,
    pub shift: *mut Shift<T>,
    pub turn: *mut Shift<T>,
}

/// The records from `first` on, to be read.
#[derive(Clone, Copy)]
pub(super) struct View<'a, T> {
    pub first: usize,
    pub now: &'a [Record<T>],
    pub shift: &'a [Shift<T>],
    pub turn: &'a [Shift<T>],
}

impl<T> View<'_, T> {
    /// To read through only.
    pub fn table(self) -> Table<T> {
        let [shift, turn] = [self.shift, self.turn].map(|list| list.as_ptr().cast_mut());
        Table { now: self.now.as_ptr().cast_mut(), shift, turn }
    }
}

/// The records from `first` on, which one thread has to itself.
pub(super) struct Window<'a, T> {
    pub first: usize,
    pub now: &'a mut [Record<T>],
    pub before: &'a mut [Record<T>],
    pub shift: &'a mut [Shift<T>],
    pub turn: &'a mut [Shift<T>],
    /// Of all records.
    pub lift: &'a [[T; 3]],
    pub gyration: &'a [[T; 3]],
    pub even: bool,
}

impl<T: Real> Window<'_, T> {
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        View { first: self.first, now: self.now, shift: self.shift, turn: self.turn }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Window<'_, T> {
        self.split_at(self.now.len()).0
    }

    /// The first `count` records, and the rest.
    #[inline(always)]
    pub fn split_at(&mut self, count: usize) -> (Window<'_, T>, Window<'_, T>) {
        let Self { first, lift, gyration, even, .. } = *self;
        let (now, before) = (self.now.split_at_mut(count), self.before.split_at_mut(count));
        let shift = self.shift.split_at_mut(count);
        let turn = self.turn.split_at_mut(count.min(self.turn.len()));
        let part = |first, now, before, shift, turn| Window {
            first,
            now,
            before,
            shift,
            turn,
            lift,
            gyration,
            even,
        };
        (
            part(first, now.0, before.0, shift.0, turn.0),
            part(first + count, now.1, before.1, shift.1, turn.1),
        )
    }

    #[inline(always)]
    pub fn table(&mut self) -> Table<T> {
        let [shift, turn] = [self.shift.as_mut_ptr(), self.turn.as_mut_ptr()]
            .map(|list| list.wrapping_sub(self.first));
        Table { now: self.now.as_mut_ptr().wrapping_sub(self.first), shift, turn }
    }

    /// Does to the records what `pass` needs before its contacts.
    #[inline(always)]
    pub fn prepare(&mut self, pass: Pass, law: &Law<T>) {
        let Window { first, now, before, shift, turn, lift, gyration, .. } = self.reborrow();
        match pass {
            Pass::Warm => {
                let [mut lifts, mut gyrations] = [lift, gyration].map(|all| all.iter().skip(first));
                for (now, before) in now.iter_mut().zip(before) {
                    if law.general.last_share > T::ZERO {
                        let [x, y, z, ..] = &mut now.0;
                        [*x, *y, *z] = law.general.lagged([*x, *y, *z], law.fall);
                    }
                    *before = *now;
                    // A spin is that of the step's start, and so gains half as much at first.
                    for (axis, &rate) in (4..).zip(gyrations.next().into_iter().flatten()) {
                        now.0[axis] += T::of(0.5) * law.substep * rate;
                        before.0[axis] = now.0[axis] - law.substep * rate;
                    }
                    (0..3).for_each(|axis| now.0[axis] += law.fall[axis]);
                    if let Some(lift) = lifts.next() {
                        (0..3).for_each(|axis| now.0[axis] += lift[axis] * law.substep);
                    }
                }
            }
            Pass::Next => {
                for (now, turn) in now.iter().zip(turn) {
                    now.add_turn(turn, law.substep);
                    compiler_fence(Ordering::SeqCst);
                }
                let (now, before) = (now.as_chunks_mut::<4>(), before.as_chunks_mut::<4>());
                let shift = shift.as_chunks_mut::<4>();
                for ((now, before), shift) in now.0.iter_mut().zip(before.0).zip(shift.0) {
                    let mut fours = (*now, *before, *shift);
                    for at in 0..4 {
                        fours.0[at].advance(&mut fours.1[at], &mut fours.2[at], law.substep);
                    }
                    (*now, *before, *shift) = fours;
                    // Left alone, the compiler takes more records at once and transposes them.
                    compiler_fence(Ordering::SeqCst);
                }
                for ((now, before), shift) in now.1.iter_mut().zip(before.1).zip(shift.1) {
                    now.advance(before, shift, law.substep);
                }
            }
            Pass::First | Pass::Again => {}
        }
    }
}
