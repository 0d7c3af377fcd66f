//! The sweep's moves between records and lanes in single precision, with AVX-512. They need half
//! the shuffles of those in [`super::x86`], whose contracts they share.

use super::layout::{Ends, Kick, Lanes, Relative};
use super::x86::kick_ends;
use std::arch::x86_64::*;

/// Transposes the 4 x 4 block in each quarter.
#[inline(always)]
unsafe fn quarters_transposed([a, b, c, d]: [__m512; 4]) -> [__m512; 4] {
    // SAFETY: the caller vouches for AVX-512.
    unsafe {
        let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
        [
            _mm512_shuffle_ps::<0x44>(ab_low, cd_low),
            _mm512_shuffle_ps::<0xee>(ab_low, cd_low),
            _mm512_shuffle_ps::<0x44>(ab_high, cd_high),
            _mm512_shuffle_ps::<0xee>(ab_high, cd_high),
        ]
    }
}

/// For every fourth lane from `first` on: the records, two to a vector, and then the shifts.
#[inline(always)]
unsafe fn rows(now: *const f32, shift: *const f32, ends: &Lanes<u32>, first: usize) -> [__m512; 3] {
    let (a, b) = (ends[first] as usize, ends[first + 4] as usize);
    let (c, d) = (ends[first + 8] as usize, ends[first + 12] as usize);
    // SAFETY: the caller vouches for AVX-512 and for the ends.
    unsafe {
        let low = _mm512_castps256_ps512(_mm256_loadu_ps(now.wrapping_add(2 * a)));
        let high = _mm512_castps256_ps512(_mm256_loadu_ps(now.wrapping_add(2 * c)));
        let mut shifts = _mm512_castps128_ps512(_mm_loadu_ps(shift.wrapping_add(a)));
        shifts = _mm512_insertf32x4::<1>(shifts, _mm_loadu_ps(shift.wrapping_add(b)));
        shifts = _mm512_insertf32x4::<2>(shifts, _mm_loadu_ps(shift.wrapping_add(c)));
        [
            _mm512_insertf32x8::<1>(low, _mm256_loadu_ps(now.wrapping_add(2 * b))),
            _mm512_insertf32x8::<1>(high, _mm256_loadu_ps(now.wrapping_add(2 * d))),
            _mm512_insertf32x4::<3>(shifts, _mm_loadu_ps(shift.wrapping_add(d))),
        ]
    }
}

#[inline(always)]
pub unsafe fn gather<const WALL: bool>(
    now: *const f32,
    shift: *const f32,
    ends: &Ends,
    into: &mut Relative<f32>,
) {
    // SAFETY: the caller vouches for AVX-512 and for the ends. A store fills one array of lanes.
    unsafe {
        let signs = _mm512_mask_blend_ps(0x0707, _mm512_set1_ps(1.0), _mm512_set1_ps(-1.0));
        let zero = _mm512_setzero_ps();
        let [mut low, mut high, mut moved] = [[zero; 4]; 3];
        for first in 0..4 {
            let own = rows(now, shift, &ends[0], first);
            let other = if WALL { [zero; 3] } else { rows(now, shift, &ends[1], first) };
            low[first] = _mm512_fmadd_ps(own[0], signs, other[0]);
            high[first] = _mm512_fmadd_ps(own[1], signs, other[1]);
            moved[first] = _mm512_sub_ps(other[2], own[2]);
        }
        let (low, high) = (quarters_transposed(low), quarters_transposed(high));
        let moved = quarters_transposed(moved);
        _mm512_storeu_ps(into.mobility.as_mut_ptr(), _mm512_shuffle_f32x4::<0x88>(low[3], high[3]));
        for axis in 0..3 {
            let (low, high) = (low[axis], high[axis]);
            _mm512_storeu_ps(
                into.velocity[axis].as_mut_ptr(),
                _mm512_shuffle_f32x4::<0x88>(low, high),
            );
            _mm512_storeu_ps(into.spin[axis].as_mut_ptr(), _mm512_shuffle_f32x4::<0xdd>(low, high));
            _mm512_storeu_ps(into.shift[axis].as_mut_ptr(), moved[axis]);
        }
    }
}

#[inline(always)]
pub unsafe fn scatter<const WALL: bool, const EVEN: bool>(
    now: *mut f32,
    ends: &Ends,
    kick: &Kick<f32>,
) {
    // SAFETY: the caller vouches for AVX-512 and for the ends. A load reads one array of lanes.
    unsafe {
        let [mut linear, mut angular] = [[_mm512_setzero_ps(); 4]; 2];
        for axis in 0..3 {
            linear[axis] = _mm512_loadu_ps(kick.linear[axis].as_ptr());
            angular[axis] = _mm512_loadu_ps(kick.angular[axis].as_ptr());
        }
        let (linear, angular) = (quarters_transposed(linear), quarters_transposed(angular));
        let low = _mm512_setr_epi32(0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
        let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
        for first in 0..4 {
            let low = _mm512_permutex2var_ps(linear[first], low, angular[first]);
            let high = _mm512_permutex2var_ps(linear[first], high, angular[first]);
            kick_ends::<WALL, EVEN>(now, ends, first, _mm512_castps512_ps256(low));
            kick_ends::<WALL, EVEN>(now, ends, first + 4, _mm512_extractf32x8_ps::<1>(low));
            kick_ends::<WALL, EVEN>(now, ends, first + 8, _mm512_castps512_ps256(high));
            kick_ends::<WALL, EVEN>(now, ends, first + 12, _mm512_extractf32x8_ps::<1>(high));
        }
    }
}
