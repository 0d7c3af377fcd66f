//! The moves between records and lanes. They index without checks, so the ends are checked first:
//! those of a sweep once, in an [`EndList`], and any others sixteen at a time.

#![cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]

use super::records::{MOBILITY, View, Window};
use crate::simd::{END_SCALE, Ends, Kick, LANES, Lanes, Real, Relative, Simd};
use crate::simd::{even_share, gather_quads, prefetch};
use crate::tiling::make_room;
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

    #[inline(always)]
    pub fn gather<const WALL: bool>(&self, batch: usize, into: &mut Relative<T>) {
        // SAFETY: `bind` has checked that the window has the records of all the ends.
        unsafe {
            self.window.view().gather_unchecked::<WALL>(&self.batches[batch], into, self.simd)
        }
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

/// Four numbers of a grain.
#[allow(dead_code)]
#[derive(Clone, Copy)]
pub(super) enum Quad {
    /// Velocity and inverse mass.
    Linear,
    /// Surface spin and radius.
    Angular,
    Shift,
    Turn,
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
        unsafe { self.gather_unchecked::<WALL>(ends, into, simd) }
    }

    #[inline(always)]
    pub fn gather_quad(self, quad: Quad, ends: &Lanes<u32>, into: &mut [Lanes<T>; 4], simd: Simd) {
        let (first, now) = (self.first, self.now.as_ptr().wrapping_sub(self.first).cast::<T>());
        let (base, count) = match quad {
            Quad::Linear => (now, self.now.len()),
            Quad::Angular => (now.wrapping_add(4), self.now.len()),
            Quad::Shift => (self.shift.as_ptr().wrapping_sub(first).cast(), self.shift.len()),
            Quad::Turn => (self.turn.as_ptr().wrapping_sub(first).cast(), self.turn.len()),
        };
        check(ends, first, count);
        // SAFETY: the ends have just been checked. A record has eight numbers, and a shift four.
        unsafe {
            match quad {
                Quad::Linear | Quad::Angular => gather_quads::<T, 2>(base, ends, into, simd),
                Quad::Shift | Quad::Turn => gather_quads::<T, 1>(base, ends, into, simd),
            }
        }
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
        if simd.has_avx2() {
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
    /// Adds to the velocities and the surface spins at the ends, in the order of the lanes.
    #[allow(dead_code)]
    #[inline(always)]
    pub fn add(&mut self, ends: &Lanes<u32>, mut change: Kick<T>, simd: Simd) {
        check(ends, self.first, self.now.len());
        // A lone holder takes the whole of a kick, but its linear part reversed.
        change.linear.as_flattened_mut().iter_mut().for_each(|part| *part = -*part);
        // SAFETY: the ends have just been checked.
        unsafe { self.scatter_unchecked::<true, true>(&[*ends; 2], &change, simd) }
    }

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
        if simd.has_avx2() {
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
