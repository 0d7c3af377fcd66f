//! Moves between grains' records and lanes with AVX2.
//!
//! The two records of a contact are combined before they are transposed, and an impulse is
//! transposed once for both, which halves the shuffles. `solver::gather` has the same moves in
//! plain Rust, and says what they mean.

use super::avx512;
use super::layout::{Ends, Kick, LANES, Lanes, Relative, even_share};
use std::arch::x86_64::*;

pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

pub fn has_avx512() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
}

/// # Safety
/// The processor has AVX2.
#[inline(always)]
pub unsafe fn less(low: &Lanes<f32>, high: &Lanes<f32>) -> u32 {
    let mut bits = 0;
    for first in (0..LANES / 8).map(|half| 8 * half) {
        // SAFETY: eight lanes from `first` on are within both arrays.
        unsafe {
            let low = _mm256_loadu_ps(low.as_ptr().add(first));
            let high = _mm256_loadu_ps(high.as_ptr().add(first));
            bits |= (_mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(low, high)) as u32) << first;
        }
    }
    bits
}

/// For all functions: the processor has AVX2 and FMA, every end is an offset into `shift` and
/// half an offset into `now`, and no other thread writes those records. With `WALL`, the second
/// ends are not used. The pointers themselves may lie before the records that exist.
pub(crate) trait Transposed: Sized {
    unsafe fn gather<const WALL: bool>(
        now: *const Self,
        shift: *const Self,
        ends: &Ends,
        into: &mut Relative<Self>,
    );
    unsafe fn scatter<const WALL: bool, const EVEN: bool>(
        now: *mut Self,
        ends: &Ends,
        kick: &Kick<Self>,
    );
    /// The same two on a processor with AVX-512.
    #[inline(always)]
    unsafe fn gather_512<const WALL: bool>(
        now: *const Self,
        shift: *const Self,
        ends: &Ends,
        into: &mut Relative<Self>,
    ) {
        // SAFETY: the contract is the same.
        unsafe { Self::gather::<WALL>(now, shift, ends, into) }
    }
    #[inline(always)]
    unsafe fn scatter_512<const WALL: bool, const EVEN: bool>(
        now: *mut Self,
        ends: &Ends,
        kick: &Kick<Self>,
    ) {
        // SAFETY: the contract is the same.
        unsafe { Self::scatter::<WALL, EVEN>(now, ends, kick) }
    }
    /// See [`super::gather_between`].
    unsafe fn gather_between<const STRIDE: usize>(
        base: *const Self,
        ends: &Ends,
        into: &mut [Lanes<Self>; 4],
    );
    /// Reads the four numbers at `STRIDE` times each end.
    unsafe fn gather_quads<const STRIDE: usize>(
        base: *const Self,
        ends: &Lanes<u32>,
        into: &mut [Lanes<Self>; 4],
    );
    /// Adds to three of the four numbers at twice each end, in the order of the lanes.
    unsafe fn add_triples(base: *mut Self, ends: &Lanes<u32>, parts: &[Lanes<Self>; 3]);
}

/// Transposes the 4 x 4 block in each half.
#[inline(always)]
unsafe fn halves_transposed([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    // SAFETY: the caller vouches for AVX2.
    unsafe {
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
            _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
            _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
        ]
    }
}

/// Adds one lane's row of a kick to the records at its ends.
#[inline(always)]
pub(super) unsafe fn kick_ends<const WALL: bool, const EVEN: bool>(
    now: *mut f32,
    ends: &Ends,
    lane: usize,
    row: __m256,
) {
    // SAFETY: see the trait.
    unsafe {
        let flip = _mm256_setr_ps(-0.0, -0.0, -0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
        for (end, ends) in ends[..if WALL { 1 } else { 2 }].iter().enumerate() {
            let record = now.wrapping_add(2 * ends[lane] as usize);
            let mut factor =
                _mm256_set1_ps(if EVEN { even_share(WALL) as f32 } else { *record.add(3) });
            if end == 0 {
                factor = _mm256_xor_ps(factor, flip);
            }
            _mm256_storeu_ps(record, _mm256_fmadd_ps(row, factor, _mm256_loadu_ps(record)));
        }
    }
}

impl Transposed for f32 {
    #[inline(always)]
    unsafe fn gather_512<const WALL: bool>(
        now: *const f32,
        shift: *const f32,
        ends: &Ends,
        into: &mut Relative<f32>,
    ) {
        // SAFETY: the contract is the same.
        unsafe { avx512::gather::<WALL>(now, shift, ends, into) }
    }

    #[inline(always)]
    unsafe fn scatter_512<const WALL: bool, const EVEN: bool>(
        now: *mut f32,
        ends: &Ends,
        kick: &Kick<f32>,
    ) {
        // SAFETY: the contract is the same.
        unsafe { avx512::scatter::<WALL, EVEN>(now, ends, kick) }
    }

    #[inline(always)]
    unsafe fn gather_between<const STRIDE: usize>(
        base: *const f32,
        ends: &Ends,
        into: &mut [Lanes<f32>; 4],
    ) {
        // SAFETY: see the trait; stores are to eight lanes from 0 or 8 on.
        unsafe {
            let signs = _mm256_setr_ps(-1.0, -1.0, -1.0, 1.0, -1.0, -1.0, -1.0, 1.0);
            for first in (0..LANES / 8).map(|half| 8 * half) {
                let mut rows = [_mm256_setzero_ps(); 4];
                for (lane, row) in (first..).zip(&mut rows) {
                    let at = |end: usize, lane: usize| {
                        base.wrapping_add(STRIDE * ends[end][lane] as usize)
                    };
                    let own = _mm256_loadu2_m128(at(0, lane + 4), at(0, lane));
                    *row = _mm256_fmadd_ps(
                        own,
                        signs,
                        _mm256_loadu2_m128(at(1, lane + 4), at(1, lane)),
                    );
                }
                for (lanes, part) in into.iter_mut().zip(halves_transposed(rows)) {
                    _mm256_storeu_ps(lanes.as_mut_ptr().add(first), part);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn gather_quads<const STRIDE: usize>(
        base: *const f32,
        ends: &Lanes<u32>,
        into: &mut [Lanes<f32>; 4],
    ) {
        // SAFETY: see the trait; stores are to eight lanes from 0 or 8 on.
        unsafe {
            for first in (0..LANES / 8).map(|half| 8 * half) {
                let mut rows = [_mm256_setzero_ps(); 4];
                for (lane, row) in (first..).zip(&mut rows) {
                    let at = |lane: usize| base.wrapping_add(STRIDE * ends[lane] as usize);
                    *row = _mm256_loadu2_m128(at(lane + 4), at(lane));
                }
                for (lanes, part) in into.iter_mut().zip(halves_transposed(rows)) {
                    _mm256_storeu_ps(lanes.as_mut_ptr().add(first), part);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn add_triples(base: *mut f32, ends: &Lanes<u32>, parts: &[Lanes<f32>; 3]) {
        // SAFETY: see the trait; loads are of eight lanes from 0 or 8 on.
        unsafe {
            for first in (0..LANES / 8).map(|half| 8 * half) {
                let mut columns = [_mm256_setzero_ps(); 4];
                for axis in 0..3 {
                    columns[axis] = _mm256_loadu_ps(parts[axis].as_ptr().add(first));
                }
                let rows = halves_transposed(columns);
                for lane in 0..8 {
                    let row = match lane < 4 {
                        true => _mm256_castps256_ps128(rows[lane % 4]),
                        false => _mm256_extractf128_ps::<1>(rows[lane % 4]),
                    };
                    let at = base.wrapping_add(2 * ends[first + lane] as usize);
                    _mm_storeu_ps(at, _mm_add_ps(_mm_loadu_ps(at), row));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn gather<const WALL: bool>(
        now: *const f32,
        shift: *const f32,
        ends: &Ends,
        into: &mut Relative<f32>,
    ) {
        // SAFETY: see the trait; stores are to eight lanes from 0 or 8 on.
        unsafe {
            let signs = _mm256_setr_ps(-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, 1.0);
            let zero = _mm256_setzero_ps();
            for first in (0..LANES / 8).map(|half| 8 * half) {
                let (mut linear, mut angular, mut moved) = ([zero; 4], [zero; 4], [zero; 4]);
                for lane in 0..4 {
                    let (mut rows, mut shifts) = ([zero; 2], [_mm_setzero_ps(); 2]);
                    for half in 0..2 {
                        let a = ends[0][first + 4 * half + lane] as usize;
                        let b = ends[1][first + 4 * half + lane] as usize;
                        if !WALL {
                            rows[half] = _mm256_loadu_ps(now.wrapping_add(2 * b));
                            shifts[half] = _mm_loadu_ps(shift.wrapping_add(b));
                        }
                        rows[half] = _mm256_fmadd_ps(
                            _mm256_loadu_ps(now.wrapping_add(2 * a)),
                            signs,
                            rows[half],
                        );
                        shifts[half] =
                            _mm_sub_ps(shifts[half], _mm_loadu_ps(shift.wrapping_add(a)));
                    }
                    linear[lane] = _mm256_permute2f128_ps::<0x20>(rows[0], rows[1]);
                    angular[lane] = _mm256_permute2f128_ps::<0x31>(rows[0], rows[1]);
                    moved[lane] = _mm256_setr_m128(shifts[0], shifts[1]);
                }
                let linear = halves_transposed(linear);
                let (angular, moved) = (halves_transposed(angular), halves_transposed(moved));
                _mm256_storeu_ps(into.mobility.as_mut_ptr().add(first), linear[3]);
                for axis in 0..3 {
                    _mm256_storeu_ps(into.velocity[axis].as_mut_ptr().add(first), linear[axis]);
                    _mm256_storeu_ps(into.spin[axis].as_mut_ptr().add(first), angular[axis]);
                    _mm256_storeu_ps(into.shift[axis].as_mut_ptr().add(first), moved[axis]);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter<const WALL: bool, const EVEN: bool>(
        now: *mut f32,
        ends: &Ends,
        kick: &Kick<f32>,
    ) {
        // SAFETY: see the trait; loads are of eight lanes from 0 or 8 on.
        unsafe {
            let zero = _mm256_setzero_ps();
            for first in (0..LANES / 8).map(|half| 8 * half) {
                let (mut linear, mut angular) = ([zero; 4], [zero; 4]);
                for axis in 0..3 {
                    linear[axis] = _mm256_loadu_ps(kick.linear[axis].as_ptr().add(first));
                    angular[axis] = _mm256_loadu_ps(kick.angular[axis].as_ptr().add(first));
                }
                let (linear, angular) = (halves_transposed(linear), halves_transposed(angular));
                for lane in 0..4 {
                    let rows = [
                        _mm256_permute2f128_ps::<0x20>(linear[lane], angular[lane]),
                        _mm256_permute2f128_ps::<0x31>(linear[lane], angular[lane]),
                    ];
                    for (half, row) in rows.into_iter().enumerate() {
                        kick_ends::<WALL, EVEN>(now, ends, first + 4 * half + lane, row);
                    }
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn transposed([a, b, c, d]: [__m256d; 4]) -> [__m256d; 4] {
    // SAFETY: the caller vouches for AVX2.
    unsafe {
        let (ab_even, ab_odd) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
        let (cd_even, cd_odd) = (_mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d));
        [
            _mm256_permute2f128_pd::<0x20>(ab_even, cd_even),
            _mm256_permute2f128_pd::<0x20>(ab_odd, cd_odd),
            _mm256_permute2f128_pd::<0x31>(ab_even, cd_even),
            _mm256_permute2f128_pd::<0x31>(ab_odd, cd_odd),
        ]
    }
}

impl Transposed for f64 {
    #[inline(always)]
    unsafe fn gather_between<const STRIDE: usize>(
        base: *const f64,
        ends: &Ends,
        into: &mut [Lanes<f64>; 4],
    ) {
        // SAFETY: see the trait; stores are to four lanes from a multiple of four on.
        unsafe {
            let signs = _mm256_setr_pd(-1.0, -1.0, -1.0, 1.0);
            for first in (0..LANES).step_by(4) {
                let mut rows = [_mm256_setzero_pd(); 4];
                for (lane, row) in (first..).zip(&mut rows) {
                    let at = |end: usize| base.wrapping_add(STRIDE * ends[end][lane] as usize);
                    *row = _mm256_fmadd_pd(_mm256_loadu_pd(at(0)), signs, _mm256_loadu_pd(at(1)));
                }
                for (lanes, part) in into.iter_mut().zip(transposed(rows)) {
                    _mm256_storeu_pd(lanes.as_mut_ptr().add(first), part);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn gather_quads<const STRIDE: usize>(
        base: *const f64,
        ends: &Lanes<u32>,
        into: &mut [Lanes<f64>; 4],
    ) {
        // SAFETY: see the trait; stores are to four lanes from a multiple of four on.
        unsafe {
            for first in (0..LANES).step_by(4) {
                let mut rows = [_mm256_setzero_pd(); 4];
                for (lane, row) in (first..).zip(&mut rows) {
                    *row = _mm256_loadu_pd(base.wrapping_add(STRIDE * ends[lane] as usize));
                }
                for (lanes, part) in into.iter_mut().zip(transposed(rows)) {
                    _mm256_storeu_pd(lanes.as_mut_ptr().add(first), part);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn add_triples(base: *mut f64, ends: &Lanes<u32>, parts: &[Lanes<f64>; 3]) {
        // SAFETY: see the trait; loads are of four lanes from a multiple of four on.
        unsafe {
            for first in (0..LANES).step_by(4) {
                let mut columns = [_mm256_setzero_pd(); 4];
                for axis in 0..3 {
                    columns[axis] = _mm256_loadu_pd(parts[axis].as_ptr().add(first));
                }
                for (lane, row) in (first..).zip(transposed(columns)) {
                    let at = base.wrapping_add(2 * ends[lane] as usize);
                    _mm256_storeu_pd(at, _mm256_add_pd(_mm256_loadu_pd(at), row));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn gather<const WALL: bool>(
        now: *const f64,
        shift: *const f64,
        ends: &Ends,
        into: &mut Relative<f64>,
    ) {
        // SAFETY: see the trait; stores are to four lanes from a multiple of four on.
        unsafe {
            let signs = _mm256_setr_pd(-1.0, -1.0, -1.0, 1.0);
            let zero = _mm256_setzero_pd();
            for first in (0..LANES).step_by(4) {
                let (mut linear, mut angular, mut moved) = ([zero; 4], [zero; 4], [zero; 4]);
                for lane in 0..4 {
                    let (a, b) = (ends[0][first + lane] as usize, ends[1][first + lane] as usize);
                    if !WALL {
                        linear[lane] = _mm256_loadu_pd(now.wrapping_add(2 * b));
                        angular[lane] = _mm256_loadu_pd(now.wrapping_add(2 * b + 4));
                        moved[lane] = _mm256_loadu_pd(shift.wrapping_add(b));
                    }
                    let holder = now.wrapping_add(2 * a);
                    linear[lane] = _mm256_fmadd_pd(_mm256_loadu_pd(holder), signs, linear[lane]);
                    angular[lane] = _mm256_add_pd(angular[lane], _mm256_loadu_pd(holder.add(4)));
                    moved[lane] =
                        _mm256_sub_pd(moved[lane], _mm256_loadu_pd(shift.wrapping_add(a)));
                }
                let linear = transposed(linear);
                let (angular, moved) = (transposed(angular), transposed(moved));
                _mm256_storeu_pd(into.mobility.as_mut_ptr().add(first), linear[3]);
                for axis in 0..3 {
                    _mm256_storeu_pd(into.velocity[axis].as_mut_ptr().add(first), linear[axis]);
                    _mm256_storeu_pd(into.spin[axis].as_mut_ptr().add(first), angular[axis]);
                    _mm256_storeu_pd(into.shift[axis].as_mut_ptr().add(first), moved[axis]);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter<const WALL: bool, const EVEN: bool>(
        now: *mut f64,
        ends: &Ends,
        kick: &Kick<f64>,
    ) {
        // SAFETY: see the trait; loads are of four lanes from a multiple of four on.
        unsafe {
            let flip = _mm256_setr_pd(-0.0, -0.0, -0.0, 0.0);
            let zero = _mm256_setzero_pd();
            for first in (0..LANES).step_by(4) {
                let (mut linear, mut angular) = ([zero; 4], [zero; 4]);
                for axis in 0..3 {
                    linear[axis] = _mm256_loadu_pd(kick.linear[axis].as_ptr().add(first));
                    angular[axis] = _mm256_loadu_pd(kick.angular[axis].as_ptr().add(first));
                }
                let (linear, angular) = (transposed(linear), transposed(angular));
                for lane in 0..4 {
                    for (end, ends) in ends[..if WALL { 1 } else { 2 }].iter().enumerate() {
                        let push = linear[lane];
                        let push = if end == 0 { _mm256_xor_pd(push, flip) } else { push };
                        let record = now.wrapping_add(2 * ends[first + lane] as usize);
                        let factor =
                            _mm256_set1_pd(if EVEN { even_share(WALL) } else { *record.add(3) });
                        for (part, row) in [(record, push), (record.add(4), angular[lane])] {
                            let kicked = _mm256_fmadd_pd(row, factor, _mm256_loadu_pd(part));
                            _mm256_storeu_pd(part, kicked);
                        }
                    }
                }
            }
        }
    }
}
