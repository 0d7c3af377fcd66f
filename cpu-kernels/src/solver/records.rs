//! The bodies as a sweep sees them, and the moves between them and a batch's lanes.

use super::law::Law;
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::store::is_present;
use crate::tiling::{TILE, make_room};
use rayon::prelude::*;
use scree_core::backend::Pass;
use scree_core::{Grain, Model, Vec3};
use std::marker::PhantomData;
use std::ops::Range;

/// Velocity, inverse mass, surface spin (spin times radius) and radius. Sums and differences of
/// whole records leave the two constants as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub(super) struct Record<T>(pub [T; 8]);

/// Where a [`Record`] has its inverse mass.
pub(super) const MOBILITY: usize = 3;
/// Where it has its radius.
pub(super) const RADIUS: usize = 7;

/// How far a centre has moved in this step before the current substep, and a spare number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub(super) struct Shift<T>(pub [T; 4]);

#[derive(Clone, Debug, Default)]
pub(super) struct Records<T> {
    /// With the impulses of the current substep as they stand.
    pub now: Vec<Record<T>>,
    /// At the end of the substep before.
    pub before: Vec<Record<T>>,
    pub shift: Vec<Shift<T>>,
    /// The same of the surface spin; empty without general contacts.
    pub turn: Vec<Shift<T>>,
    /// The acceleration that the coolant adds to gravity; empty without one.
    pub lift: Vec<[T; 3]>,
    /// Whether all have the same mass.
    pub even: bool,
}

/// The holders and the partners of a batch, each as four times its record's index, which an
/// address can scale to either size of record for free.
pub(crate) type Ends = [Lanes<u32>; 2];

pub(super) const END_SCALE: usize = 4;

/// A batch's partners as its holders see them. A wall has all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Relative<T> {
    /// The partner's less the holder's.
    pub velocity: [Lanes<T>; 3],
    /// Likewise.
    pub shift: [Lanes<T>; 3],
    /// The sum of the two surface spins.
    pub spin: [Lanes<T>; 3],
    /// The sum of the two inverse masses.
    pub mobility: Lanes<T>,
}

/// Changes of impulse. Times an inverse mass, they change a record.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Kick<T> {
    /// For the partner's velocity; the holder's takes the opposite.
    pub linear: [Lanes<T>; 3],
    /// For both surface spins.
    pub angular: [Lanes<T>; 3],
}

/// Of a change in a contact's relative velocity, what each body of equal mass takes.
pub(crate) const fn even_share(wall: bool) -> f64 {
    if wall { 1.0 } else { 0.5 }
}

impl<T: Real> Record<T> {
    fn of(body: &Grain) -> Self {
        let (v, w) = (body.velocity, body.spin * body.radius);
        let mobility = if is_present(body) { body.mass.recip() } else { 0.0 };
        Self([v.x, v.y, v.z, mobility, w.x, w.y, w.z, body.radius].map(T::of))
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

    /// Adds the substep that is about to end to the body's turn.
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

    pub fn start(&mut self, bodies: &[Grain], turns: bool) {
        self.resize(bodies.len(), turns);
        let all = (&mut self.now, &mut self.shift, bodies).into_par_iter().with_min_len(TILE);
        let mass = bodies.iter().find(|body| is_present(body)).map_or(0.0, |body| body.mass);
        let start = |(now, shift, body): (&mut Record<T>, &mut Shift<T>, &Grain)| {
            (*now, *shift) = (Record::of(body), Shift::default());
            (body.mass == mass) | !is_present(body)
        };
        self.even = all.map(start).reduce(|| true, |a, b| a & b);
    }

    pub fn immerse(&mut self, bodies: &[Grain], model: &Model) {
        let Some(coolant) = &model.coolant else { return };
        let lift = |body: &Grain| {
            let force = coolant.force(&model.gravity, &body.position);
            <[f64; 3]>::from(force / model.kinds[body.kind as usize].density).map(T::of)
        };
        bodies.par_iter().with_min_len(TILE).map(lift).collect_into_vec(&mut self.lift);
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

    /// To read through only.
    pub fn view(&self) -> Table<T> {
        let [shift, turn] = [&self.shift, &self.turn].map(|list| list.as_ptr().cast_mut());
        Table { now: self.now.as_ptr().cast_mut(), shift, turn }
    }

    pub fn table(&mut self) -> Table<T> {
        self.shared().table()
    }

    pub fn shared(&mut self) -> Shared<'_, T> {
        Shared {
            now: self.now.as_mut_ptr(),
            before: self.before.as_mut_ptr(),
            shift: self.shift.as_mut_ptr(),
            turn: self.turn.as_mut_ptr(),
            turns: !self.turn.is_empty(),
            even: self.even,
            lift: &self.lift,
            count: self.now.len(),
            borrowed: PhantomData,
        }
    }
}

/// Where general contacts find the records of grains or of anchors.
#[derive(Clone, Copy)]
pub(super) struct Table<T> {
    pub now: *mut Record<T>,
    pub shift: *mut Shift<T>,
    pub turn: *mut Shift<T>,
}

/// Records that several threads work on at once, each on its own.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a, T> {
    pub now: *mut Record<T>,
    pub before: *mut Record<T>,
    pub shift: *mut Shift<T>,
    pub turn: *mut Shift<T>,
    /// Whether there is anything at `turn`.
    pub turns: bool,
    pub even: bool,
    lift: &'a [[T; 3]],
    pub count: usize,
    borrowed: PhantomData<&'a mut Records<T>>,
}

// SAFETY: the pointers are only followed in unsafe functions, whose callers keep threads apart.
unsafe impl<T: Send + Sync> Sync for Shared<'_, T> {}

impl<T: Real> Shared<'_, T> {
    #[inline(always)]
    pub fn table(self) -> Table<T> {
        Table { now: self.now, shift: self.shift, turn: self.turn }
    }

    /// Does to these slots, as far as they exist, what `pass` needs before its contacts.
    ///
    /// # Safety
    /// The first slot exists, and no other thread touches their records.
    #[inline(always)]
    pub unsafe fn prepare(self, slots: Range<usize>, pass: Pass, law: &Law<T>) {
        let count = slots.end.min(self.count) - slots.start;
        // SAFETY: the range is within the arrays, and the caller has it to itself.
        let (now, before, shift) = unsafe {
            (
                std::slice::from_raw_parts_mut(self.now.add(slots.start), count),
                std::slice::from_raw_parts_mut(self.before.add(slots.start), count),
                std::slice::from_raw_parts_mut(self.shift.add(slots.start), count),
            )
        };
        if self.turns && pass == Pass::Next {
            // SAFETY: likewise.
            let turns =
                unsafe { std::slice::from_raw_parts_mut(self.turn.add(slots.start), count) };
            for (now, turn) in now.iter().zip(turns) {
                now.add_turn(turn, law.substep);
                std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
            }
        }
        match pass {
            Pass::Warm => {
                let mut lifts = self.lift.iter().skip(slots.start);
                for (now, before) in now.iter_mut().zip(before) {
                    *before = *now;
                    (0..3).for_each(|axis| now.0[axis] += law.fall[axis]);
                    if let Some(lift) = lifts.next() {
                        (0..3).for_each(|axis| now.0[axis] += lift[axis] * law.substep);
                    }
                }
            }
            Pass::Next => {
                let (now, before) = (now.as_chunks_mut::<4>(), before.as_chunks_mut::<4>());
                let shift = shift.as_chunks_mut::<4>();
                for ((now, before), shift) in now.0.iter_mut().zip(before.0).zip(shift.0) {
                    let mut fours = (*now, *before, *shift);
                    for at in 0..4 {
                        fours.0[at].advance(&mut fours.1[at], &mut fours.2[at], law.substep);
                    }
                    (*now, *before, *shift) = fours;
                    // Left alone, the compiler takes more records at once and transposes them.
                    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
                }
                for ((now, before), shift) in now.1.iter_mut().zip(before.1).zip(shift.1) {
                    now.advance(before, shift, law.substep);
                }
            }
            Pass::First | Pass::Again => {}
        }
    }
}

/// # Safety
/// Every end is of a record in `now` and `shift`, and no other thread writes those.
#[inline(always)]
pub(super) unsafe fn gather<T: Real, const WALL: bool>(
    (now, shift): (*const Record<T>, *const Shift<T>),
    ends: &Ends,
    into: &mut Relative<T>,
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] simd: Simd,
) {
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        return unsafe { T::gather::<WALL>(now.cast(), shift.cast(), ends, into) };
    }
    for (lane, (&holder, &partner)) in ends[0].iter().zip(&ends[1]).enumerate() {
        let read = |end: u32| {
            let index = end as usize / END_SCALE;
            // SAFETY: the caller vouches for the ends.
            unsafe { ((*now.add(index)).0, (*shift.add(index)).0) }
        };
        let (a, a_shift) = read(holder);
        let (b, b_shift) = if WALL { Default::default() } else { read(partner) };
        into.mobility[lane] = b[MOBILITY] + a[MOBILITY];
        for axis in 0..3 {
            into.velocity[axis][lane] = b[axis] - a[axis];
            into.shift[axis][lane] = b_shift[axis] - a_shift[axis];
            into.spin[axis][lane] = b[4 + axis] + a[4 + axis];
        }
    }
}

/// With `EVEN`, the kick is over the effective mass, and the bodies of a contact share it equally.
/// That saves reading their masses, which is a tenth of a sweep.
///
/// # Safety
/// Every end is of a record in `now`, and no other thread touches those.
#[inline(always)]
pub(super) unsafe fn scatter<T: Real, const WALL: bool, const EVEN: bool>(
    now: *mut Record<T>,
    ends: &Ends,
    kick: &Kick<T>,
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] simd: Simd,
) {
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        return unsafe { T::scatter::<WALL, EVEN>(now.cast(), ends, kick) };
    }
    for lane in 0..LANES {
        let [[x, y, z], [u, v, w]] =
            [&kick.linear, &kick.angular].map(|parts| [0, 1, 2].map(|axis| parts[axis][lane]));
        let rows = [[-x, -y, -z, T::ZERO, u, v, w, T::ZERO], [x, y, z, T::ZERO, u, v, w, T::ZERO]];
        for (ends, row) in ends.iter().zip(rows).take(if WALL { 1 } else { 2 }) {
            // SAFETY: the caller vouches for the ends.
            let record = unsafe { &mut (*now.add(ends[lane] as usize / END_SCALE)).0 };
            let factor = if EVEN { T::of(even_share(WALL)) } else { record[MOBILITY] };
            *record = std::array::from_fn(|part| row[part].fma(factor, record[part]));
        }
    }
}

/// Reads four numbers at `STRIDE` times each end from `base`.
///
/// # Safety
/// They exist, and no other thread writes them.
#[inline(always)]
pub(super) unsafe fn gather_quads<T: Real, const STRIDE: usize>(
    base: *const T,
    ends: &Lanes<u32>,
    into: &mut [Lanes<T>; 4],
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] simd: Simd,
) {
    const _: () = assert!(END_SCALE == 4);
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        return unsafe { T::gather_quads::<STRIDE>(base, ends, into) };
    }
    for lane in 0..LANES {
        for (part, lanes) in into.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            lanes[lane] = unsafe { *base.add(STRIDE * ends[lane] as usize + part) };
        }
    }
}
