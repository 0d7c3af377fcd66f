//! The moves between records and lanes. They index without checks, so the ends are checked first:
//! those of a sweep once, in an [`EndList`], and any others sixteen at a time.

#![cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]

use super::records::{MOBILITY, RADIUS, Record, Records, Shift, View, Window};
use crate::simd::{END_SCALE, Ends, Kick, LANES, Lanes, Real, Relative, Simd};
use crate::simd::{even_share, gather_between, gather_quads, prefetch, prefetch_far};
use crate::tiling::{TILE, make_room};
use std::ops::Range;

/// The ends of some batches. Every one of them, padding too, is of a record in one range.
#[derive(Debug, Default)]
pub(super) struct EndList {
    batches: Vec<Ends>,
    records: Range<usize>,
}

impl EndList {
    /// Starts again with no batch.
    pub fn reset(&mut self, records: Range<usize>) {
        assert!(records.end <= u32::MAX as usize / END_SCALE);
        self.batches.clear();
        self.records = records;
    }

    /// Lets its ends be of these records, which include those that they could be of.
    pub fn widen(&mut self, records: Range<usize>) {
        let Range { start, end } = self.records;
        assert!(self.batches.is_empty() || records.start <= start && end <= records.end);
        assert!(records.end <= u32::MAX as usize / END_SCALE);
        self.records = records;
    }

    /// New batches have the first record at all their ends.
    #[inline(always)]
    pub fn grow_to(&mut self, batches: usize) {
        assert!(batches == 0 || !self.records.is_empty());
        make_room(&mut self.batches, batches);
        self.batches.resize(batches, [[(self.records.start * END_SCALE) as u32; LANES]; 2]);
    }

    #[inline(always)]
    pub fn batches(&self) -> &[Ends] {
        &self.batches
    }

    #[inline(always)]
    pub fn get(&self, constraint: usize) -> [usize; 2] {
        let ([a, b], lane) = (&self.batches[constraint / LANES], constraint % LANES);
        [a[lane] as usize / END_SCALE, b[lane] as usize / END_SCALE]
    }

    #[inline(always)]
    pub fn set(&mut self, constraint: usize, records: [usize; 2]) {
        for (ends, record) in self.batches[constraint / LANES].iter_mut().zip(records) {
            assert!(self.records.contains(&record));
            ends[constraint % LANES] = (record * END_SCALE) as u32;
        }
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) {
        let (first, second) = (self.get(a), self.get(b));
        self.set(a, second);
        self.set(b, first);
    }

    /// It panics unless the window has the list's range.
    #[inline(always)]
    pub fn bind<'a, T>(&'a self, window: Window<'a, T>, simd: Simd) -> Bound<'a, T> {
        let end = window.first + window.now.len().min(window.shift.len());
        assert!(
            self.batches.is_empty()
                || window.first <= self.records.start && self.records.end <= end
        );
        Bound { batches: &self.batches, window, simd }
    }
}

/// A list of ends, and a window that has all their records.
pub(super) struct Bound<'a, T> {
    batches: &'a [Ends],
    window: Window<'a, T>,
    simd: Simd,
}

impl<T: Real> Bound<'_, T> {
    #[inline(always)]
    pub fn window(&mut self) -> Window<'_, T> {
        self.window.reborrow()
    }

    #[inline(always)]
    pub fn prefetch(&self, batch: usize) {
        prefetch(self.batches.as_ptr().wrapping_add(batch));
    }

    /// Asks for a few of the records that follow the window, which the next tile will need. A tile
    /// of a packed bed has about enough batches to ask for them all.
    #[inline(always)]
    pub fn prefetch_next_tile(&self, batch: usize) {
        const EACH: usize = 6;
        let Window { now, before, shift, .. } = &self.window;
        let first = now.len() + EACH * batch;
        prefetch_far(now.as_ptr().wrapping_add(first).cast::<[Record<T>; EACH]>());
        prefetch_far(before.as_ptr().wrapping_add(first).cast::<[Record<T>; EACH]>());
        prefetch_far(shift.as_ptr().wrapping_add(first).cast::<[Shift<T>; EACH]>());
    }

    /// Whether its window is one whole tile.
    #[inline(always)]
    pub fn is_tile(&self) -> bool {
        self.window.now.len() == TILE
    }

    #[inline(always)]
    pub fn gather<const WALL: bool>(&self, batch: usize, into: &mut Relative<T>) {
        // SAFETY: `bind` has checked that the window has the records of all the ends.
        unsafe {
            self.window.view().gather_unchecked::<WALL>(&self.batches[batch], into, self.simd)
        }
    }

    /// The same with the velocities of the substep before.
    #[inline(always)]
    pub fn gather_before(&self, batch: usize, into: &mut Relative<T>) {
        let view = View { now: &self.window.before[..self.window.now.len()], ..self.window.view() };
        // SAFETY: likewise, and the view is as long.
        unsafe { view.gather_unchecked::<false>(&self.batches[batch], into, self.simd) }
    }

    /// See [`View::moved`].
    #[inline(always)]
    pub fn moved(&self, batch: usize) -> [Lanes<T>; 3] {
        self.window.view().moved(&self.batches[batch], self.simd)
    }

    /// With `EVEN`, the kick is over the effective mass, and the grains of a contact share it
    /// equally. That saves reading their masses, which is a tenth of a sweep.
    #[inline(always)]
    pub fn scatter<const WALL: bool, const EVEN: bool>(&mut self, batch: usize, kick: &Kick<T>) {
        // SAFETY: likewise.
        unsafe {
            self.window.scatter_unchecked::<WALL, EVEN>(&self.batches[batch], kick, self.simd)
        }
    }
}

/// What [`gather_between`] makes of the grains at the start of a step.
pub(super) struct Between<T> {
    /// From the holder's centre to the partner's, and the sum of the radii.
    pub centres: [Lanes<f64>; 4],
    /// The relative velocity, and the sum of the inverse masses.
    pub motions: [Lanes<T>; 4],
    /// The sum of the reaches.
    pub reach: Lanes<T>,
}

impl<T: Real> Records<T> {
    #[inline(always)]
    pub fn between(&self, ends: &Ends, simd: Simd) -> Between<T> {
        check(ends.as_flattened(), 0, self.now.len().min(self.shift.len()).min(self.before.len()));
        // Otherwise the compiler keeps the ends in vectors, and takes them out one by one.
        let ends = std::hint::black_box(ends);
        // SAFETY: the ends have just been checked. A record has eight numbers, and a shift four.
        unsafe {
            Between {
                centres: match size_of::<T>() == size_of::<f64>() {
                    true => gather_between::<f64, 2>(self.before.as_ptr().cast(), ends, simd),
                    false => gather_between::<f64, 1>(self.before.as_ptr().cast(), ends, simd),
                },
                motions: gather_between::<T, 2>(self.now.as_ptr().cast(), ends, simd),
                reach: gather_between::<T, 1>(self.shift.as_ptr().cast(), ends, simd)[3],
            }
        }
    }
}

/// It panics unless every end is of one of `count` records from `first` on.
#[inline(always)]
fn check(ends: &[u32], first: usize, count: usize) {
    let first = u32::try_from(first * END_SCALE).expect("too many records");
    // Turning the low bits to the top refuses an end that points into the middle of a record.
    let index = |end: &u32| end.wrapping_sub(first).rotate_right(END_SCALE.ilog2());
    assert!((ends.iter().map(index).fold(0, u32::max) as usize) < count.min(1 << 30));
}

impl<T: Real> View<'_, T> {
    #[inline(always)]
    pub fn gather<const WALL: bool>(self, ends: &Ends, into: &mut Relative<T>, simd: Simd) {
        check(ends.as_flattened(), self.first, self.now.len().min(self.shift.len()));
        // SAFETY: the ends have just been checked.
        unsafe { self.gather_unchecked::<WALL>(std::hint::black_box(ends), into, simd) }
    }

    #[inline(always)]
    pub fn radii(self, ends: &Lanes<u32>, simd: Simd) -> Lanes<T> {
        check(ends, self.first, self.now.len());
        let (now, mut quads) =
            (self.now.as_ptr().wrapping_sub(self.first).cast::<T>(), [[T::ZERO; LANES]; 4]);
        // SAFETY: the ends have just been checked, and a record has eight numbers.
        unsafe {
            gather_quads::<T, 2>(
                now.wrapping_add(RADIUS - 3),
                std::hint::black_box(ends),
                &mut quads,
                simd,
            )
        };
        quads[3]
    }

    /// The relative velocities, and the sums of the inverse masses.
    #[inline(always)]
    pub fn motions(self, ends: &Ends, simd: Simd) -> [Lanes<T>; 4] {
        check(ends.as_flattened(), self.first, self.now.len());
        let now = self.now.as_ptr().wrapping_sub(self.first);
        // SAFETY: the ends have just been checked, and a record has eight numbers.
        unsafe { gather_between::<T, 2>(now.cast(), std::hint::black_box(ends), simd) }
    }

    /// How far the partners have moved from the holders.
    #[inline(always)]
    pub fn moved(self, ends: &Ends, simd: Simd) -> [Lanes<T>; 3] {
        check(ends.as_flattened(), self.first, self.shift.len());
        let (shift, ends) =
            (self.shift.as_ptr().wrapping_sub(self.first), std::hint::black_box(ends));
        // SAFETY: the ends have just been checked, and a shift has four numbers.
        let [x, y, z, _] = unsafe { gather_between::<T, 1>(shift.cast(), ends, simd) };
        [x, y, z]
    }

    /// # Safety
    /// Every end is of a record in `now` and in `shift`.
    #[inline(always)]
    unsafe fn gather_unchecked<const WALL: bool>(
        self,
        ends: &Ends,
        into: &mut Relative<T>,
        simd: Simd,
    ) {
        let now = self.now.as_ptr().wrapping_sub(self.first);
        let shift = self.shift.as_ptr().wrapping_sub(self.first);
        #[cfg(target_arch = "x86_64")]
        if simd.has_avx512() {
            // SAFETY: AVX-512 was detected, and the caller vouches for the ends.
            return unsafe { T::gather_512::<WALL>(now.cast(), shift.cast(), ends, into) };
        } else if simd.has_avx2() {
            // SAFETY: AVX2 was detected, and the caller vouches for the ends.
            return unsafe { T::gather::<WALL>(now.cast(), shift.cast(), ends, into) };
        }
        for (lane, (&holder, &partner)) in ends[0].iter().zip(&ends[1]).enumerate() {
            let read = |end: u32| {
                let index = end as usize / END_SCALE;
                // SAFETY: the caller vouches for the ends.
                unsafe { ((*now.wrapping_add(index)).0, (*shift.wrapping_add(index)).0) }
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
}

impl<T: Real> Window<'_, T> {
    /// # Safety
    /// Every end is of a record in `now`.
    #[inline(always)]
    unsafe fn scatter_unchecked<const WALL: bool, const EVEN: bool>(
        &mut self,
        ends: &Ends,
        kick: &Kick<T>,
        simd: Simd,
    ) {
        let now = self.now.as_mut_ptr().wrapping_sub(self.first);
        #[cfg(target_arch = "x86_64")]
        if simd.has_avx512() {
            // SAFETY: AVX-512 was detected, and the caller vouches for the ends.
            return unsafe { T::scatter_512::<WALL, EVEN>(now.cast(), ends, kick) };
        } else if simd.has_avx2() {
            // SAFETY: AVX2 was detected, and the caller vouches for the ends.
            return unsafe { T::scatter::<WALL, EVEN>(now.cast(), ends, kick) };
        }
        for lane in 0..LANES {
            let [[x, y, z], [u, v, w]] =
                [&kick.linear, &kick.angular].map(|parts| [0, 1, 2].map(|axis| parts[axis][lane]));
            let rows =
                [[-x, -y, -z, T::ZERO, u, v, w, T::ZERO], [x, y, z, T::ZERO, u, v, w, T::ZERO]];
            for (ends, row) in ends.iter().zip(rows).take(if WALL { 1 } else { 2 }) {
                // SAFETY: the caller vouches for the ends.
                let record = unsafe { &mut (*now.wrapping_add(ends[lane] as usize / END_SCALE)).0 };
                let factor = if EVEN { T::of(even_share(WALL)) } else { record[MOBILITY] };
                *record = std::array::from_fn(|part| row[part].fma(factor, record[part]));
            }
        }
    }
}
