//! Single precision with AVX-512: its arithmetic, and the sweep's moves between records and lanes.
//! Those need half the shuffles of the moves in [`super::x86`], whose contracts they share.

use super::Real;
use super::layout::{Ends, Kick, Lanes, Relative};
use super::x86::kick_ends;
use std::arch::asm;
use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The same value, which the compiler must have in a register at this point of the program.
#[inline]
#[target_feature(enable = "avx512f")]
fn now(mut value: __m512) -> __m512 {
    // SAFETY: it is no instruction at all.
    unsafe { asm!("/* {0} */", inout(zmm_reg) value, options(nostack, preserves_flags)) };
    value
}

/// The same value, of which the compiler knows nothing. It would merge shuffles into slower ones.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut value: __m512) -> __m512 {
    // SAFETY: it is no instruction at all.
    unsafe {
        asm!("/* {0} */", inout(zmm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

/// All lanes of a number, with the operations of [`super::Scalar`]. One exists only on a processor
/// that has AVX-512, which makes its intrinsics safe to call.
#[derive(Clone, Copy)]
pub struct Vector(__m512);

macro_rules! operators {
    ($($trait:ident $method:ident $intrinsic:ident),*) => {$(
        impl $trait for Vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: see the type.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}

operators!(Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);

impl Neg for Vector {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_xor_ps(self.0, _mm512_set1_ps(-0.0)) })
    }
}

impl Vector {
    /// # Safety
    /// The processor has AVX-512.
    #[inline(always)]
    pub unsafe fn load<T: Real>(lanes: &Lanes<T>) -> Self {
        assert_eq!(size_of::<Lanes<T>>(), size_of::<Self>());
        // SAFETY: the caller vouches for the processor, and the sizes agree.
        Self(unsafe { _mm512_loadu_ps(lanes.as_ptr().cast()) })
    }

    #[inline(always)]
    pub fn store<T: Real>(self, lanes: &mut Lanes<T>) {
        assert_eq!(size_of::<Lanes<T>>(), size_of::<Self>());
        // SAFETY: see the type, and the sizes agree.
        unsafe { _mm512_storeu_ps(lanes.as_mut_ptr().cast(), self.0) }
    }

    /// Another, with this value in every lane.
    #[inline(always)]
    pub fn all<T: Real>(self, value: T) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_set1_ps(value.wide() as f32) })
    }

    /// See [`now`].
    #[inline(always)]
    pub fn now(self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { now(self.0) })
    }

    #[inline(always)]
    pub fn fma(self, factor: Self, term: Self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_fmadd_ps(self.0, factor.0, term.0) })
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_sqrt_ps(self.0) })
    }

    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_max_ps(floor.0, self.0) })
    }

    #[inline(always)]
    pub fn at_most(self, ceiling: Self) -> Self {
        // SAFETY: see the type.
        Self(unsafe { _mm512_min_ps(ceiling.0, self.0) })
    }

    #[inline(always)]
    pub fn if_positive(self, then: Self, otherwise: Self) -> Self {
        // SAFETY: see the type.
        unsafe {
            let positive = _mm512_cmp_ps_mask::<_CMP_GT_OQ>(self.0, _mm512_setzero_ps());
            Self(_mm512_mask_blend_ps(positive, otherwise.0, then.0))
        }
    }
}

/// Transposes the 4 x 4 block in each quarter.
#[inline(always)]
unsafe fn quarters_transposed([a, b, c, d]: [__m512; 4]) -> [__m512; 4] {
    // SAFETY: the caller vouches for AVX-512.
    unsafe {
        let (ab_low, ab_high) = (_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
        [
            opaque(_mm512_shuffle_ps::<0x44>(ab_low, cd_low)),
            opaque(_mm512_shuffle_ps::<0xee>(ab_low, cd_low)),
            opaque(_mm512_shuffle_ps::<0x44>(ab_high, cd_high)),
            opaque(_mm512_shuffle_ps::<0xee>(ab_high, cd_high)),
        ]
    }
}

/// For every fourth lane from `first` on: the records, two to a vector, and then the shifts.
#[inline(always)]
unsafe fn rows(
    records: *const f32,
    shift: *const f32,
    ends: &Lanes<u32>,
    first: usize,
) -> [__m512; 3] {
    let (a, b) = (ends[first] as usize, ends[first + 4] as usize);
    let (c, d) = (ends[first + 8] as usize, ends[first + 12] as usize);
    // SAFETY: the caller vouches for AVX-512 and for the ends.
    unsafe {
        let low = _mm512_castps256_ps512(_mm256_loadu_ps(records.wrapping_add(2 * a)));
        let high = _mm512_castps256_ps512(_mm256_loadu_ps(records.wrapping_add(2 * c)));
        let mut shifts = _mm512_castps128_ps512(_mm_loadu_ps(shift.wrapping_add(a)));
        shifts =
            opaque(_mm512_insertf32x4::<1>(opaque(shifts), _mm_loadu_ps(shift.wrapping_add(b))));
        shifts = opaque(_mm512_insertf32x4::<2>(shifts, _mm_loadu_ps(shift.wrapping_add(c))));
        [
            opaque(_mm512_insertf32x8::<1>(low, _mm256_loadu_ps(records.wrapping_add(2 * b)))),
            opaque(_mm512_insertf32x8::<1>(high, _mm256_loadu_ps(records.wrapping_add(2 * d)))),
            opaque(_mm512_insertf32x4::<3>(shifts, _mm_loadu_ps(shift.wrapping_add(d)))),
        ]
    }
}

/// The same of the partners, as their holders see them.
#[inline(always)]
unsafe fn between<const WALL: bool>(
    records: *const f32,
    shift: *const f32,
    ends: &Ends,
    first: usize,
) -> [__m512; 3] {
    // SAFETY: the caller vouches for AVX-512 and for the ends.
    unsafe {
        let signs = _mm512_mask_blend_ps(0x0707, _mm512_set1_ps(1.0), _mm512_set1_ps(-1.0));
        let own = rows(records, shift, &ends[0], first);
        let other =
            if WALL { [_mm512_setzero_ps(); 3] } else { rows(records, shift, &ends[1], first) };
        [
            _mm512_fmadd_ps(own[0], signs, other[0]),
            _mm512_fmadd_ps(own[1], signs, other[1]),
            _mm512_sub_ps(other[2], own[2]),
        ]
    }
}

#[inline(always)]
pub unsafe fn gather<const WALL: bool>(
    records: *const f32,
    shift: *const f32,
    ends: &Ends,
    into: &mut Relative<f32>,
) {
    // SAFETY: the caller vouches for AVX-512 and for the ends. A store fills one array of lanes.
    unsafe {
        // The compiler would not unroll a loop.
        let (a, b) =
            (between::<WALL>(records, shift, ends, 0), between::<WALL>(records, shift, ends, 1));
        let (c, d) =
            (between::<WALL>(records, shift, ends, 2), between::<WALL>(records, shift, ends, 3));
        let low = quarters_transposed([a[0], b[0], c[0], d[0]]);
        let high = quarters_transposed([a[1], b[1], c[1], d[1]]);
        let moved = quarters_transposed([a[2], b[2], c[2], d[2]]);
        _mm512_storeu_ps(into.mobility.as_mut_ptr(), _mm512_shuffle_f32x4::<0x88>(low[3], high[3]));
        for axis in 0..3 {
            let (low, high) = (low[axis], high[axis]);
            let velocity = now(_mm512_shuffle_f32x4::<0x88>(low, high));
            let spin = now(_mm512_shuffle_f32x4::<0xdd>(low, high));
            _mm512_storeu_ps(into.velocity[axis].as_mut_ptr(), velocity);
            _mm512_storeu_ps(into.spin[axis].as_mut_ptr(), spin);
            _mm512_storeu_ps(into.shift[axis].as_mut_ptr(), now(moved[axis]));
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
            let low = opaque(_mm512_permutex2var_ps(linear[first], low, angular[first]));
            let high = opaque(_mm512_permutex2var_ps(linear[first], high, angular[first]));
            kick_ends::<WALL, EVEN>(now, ends, first, _mm512_castps512_ps256(low));
            kick_ends::<WALL, EVEN>(now, ends, first + 4, _mm512_extractf32x8_ps::<1>(low));
            kick_ends::<WALL, EVEN>(now, ends, first + 8, _mm512_castps512_ps256(high));
            kick_ends::<WALL, EVEN>(now, ends, first + 12, _mm512_extractf32x8_ps::<1>(high));
        }
    }
}
