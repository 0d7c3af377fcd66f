//! The two bodies of a batch's pairs, in lanes, and the arithmetic of one of them.

use super::Pairs;
use crate::simd::{LANES, Lanes, Real, Simd};
use crate::solver::records::{Record, Table, gather_quads};
use scree_core::Vec3;
use scree_core::contact::scalar::{Triple, dot, plus_cross};

/// Four numbers of a record.
pub(super) type Quads<T> = [Lanes<T>; 4];

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Side<T> {
    /// Velocity and inverse mass.
    pub linear: Quads<T>,
    /// Surface spin and radius.
    pub angular: Quads<T>,
}

#[inline(always)]
pub(super) fn get<T: Real, const N: usize>(parts: &[Lanes<T>; N], lane: usize) -> Triple<T> {
    [parts[0][lane], parts[1][lane], parts[2][lane]]
}

#[inline(always)]
pub(super) fn put<T: Real, const N: usize>(parts: &mut [Lanes<T>; N], lane: usize, new: Triple<T>) {
    [parts[0][lane], parts[1][lane], parts[2][lane]] = new;
}

#[inline(always)]
pub(super) fn vector<T: Real>(parts: &[Lanes<T>; 3], lane: usize) -> Vec3 {
    Vec3::new(parts[0][lane].wide(), parts[1][lane].wide(), parts[2][lane].wide())
}

impl<T: Real> Pairs<T> {
    /// An end's turning matrix times a vector.
    #[inline(always)]
    pub(super) fn turned(&self, end: usize, lane: usize, by: Triple<T>) -> Triple<T> {
        let [xx, yy, zz, yz, zx, xy] = &self.turning[end];
        let row = |a: &Lanes<T>, b: &Lanes<T>, c: &Lanes<T>| {
            c[lane].fma(by[2], b[lane].fma(by[1], a[lane] * by[0]))
        };
        [row(xx, xy, zx), row(xy, yy, yz), row(zx, yz, zz)]
    }

    /// The same between two vectors.
    #[inline(always)]
    pub(super) fn form(&self, end: usize, lane: usize, a: Triple<T>, b: Triple<T>) -> T {
        dot(a, self.turned(end, lane, b), T::ZERO)
    }
}

impl<T: Real> Side<T> {
    /// # Safety
    /// Every end is of a record in the table, and no other thread writes those.
    #[inline(always)]
    pub unsafe fn gather(&mut self, table: Table<T>, ends: &Lanes<u32>, simd: Simd) {
        let now = table.now.cast::<T>().cast_const();
        // SAFETY: the caller vouches for the ends.
        unsafe {
            gather_quads::<T, 2>(now, ends, &mut self.linear, simd);
            gather_quads::<T, 2>(now.add(4), ends, &mut self.angular, simd);
        }
    }

    /// Of the point at the end of `arm`.
    #[inline(always)]
    pub fn velocity(&self, lane: usize, arm: Triple<T>) -> Triple<T> {
        plus_cross(get(&self.linear, lane), get(&self.angular, lane), arm)
    }

    #[inline(always)]
    pub fn per_radius(&self, lane: usize) -> T {
        T::ONE / self.angular[3][lane]
    }
}

/// What has been added to the two halves of some records.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Change<T> {
    pub linear: [Lanes<T>; 3],
    pub angular: [Lanes<T>; 3],
}

impl<T: Real> Change<T> {
    /// # Safety
    /// Every end is of a record at `now`, and no other thread touches those.
    #[inline(always)]
    pub unsafe fn scatter(&self, now: *mut Record<T>, ends: &Lanes<u32>, simd: Simd) {
        for (half, parts) in [(0, &self.linear), (4, &self.angular)] {
            // SAFETY: the caller vouches for the ends.
            unsafe { add(now.cast::<T>().add(half), ends, parts, simd) };
        }
    }
}

/// Adds to three numbers at twice each end from `base`, a lane at a time.
#[inline(always)]
unsafe fn add<T: Real>(
    base: *mut T,
    ends: &Lanes<u32>,
    parts: &[Lanes<T>; 3],
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] simd: Simd,
) {
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        return unsafe { T::add_triples(base, ends, parts) };
    }
    for lane in 0..LANES {
        for (part, lanes) in parts.iter().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { *base.add(2 * ends[lane] as usize + part) += lanes[lane] };
        }
    }
}
