//! Run-time choice of vector instructions.
//!
//! Arithmetic is written once, as plain loops over [`LANES`] numbers, and [`Simd::run`] has it
//! compiled for each instruction set. Only what a compiler will not find by itself, moving
//! between grains' records and lanes, is also written with intrinsics. Every set gives the same bits.

#[cfg(target_arch = "x86_64")]
pub(super) mod avx512;
mod layout;
mod wide;
#[cfg(target_arch = "x86_64")]
pub(super) mod x86;

pub(super) use layout::{END_SCALE, Ends, Kick, LANES, Lanes, Relative, even_share};
pub(super) use scree_core::contact::scalar::Scalar;
pub(crate) use wide::Wide;

pub(super) use scree_core::without_denormals;
#[cfg(not(target_arch = "x86_64"))]
use std::marker::Sized as Transposed;
use std::sync::OnceLock;
#[cfg(target_arch = "x86_64")]
use x86::Transposed;

/// `f32` or `f64`.
pub(crate) trait Real: Scalar + Transposed {
    /// A bit for each lane in which `low < high`.
    #[inline(always)]
    fn less(low: &Lanes<Self>, high: &Lanes<Self>, simd: Simd) -> u32 {
        match (bytemuck::try_cast_ref(low), bytemuck::try_cast_ref(high)) {
            (Ok(low), Ok(high)) => simd.less(low, high),
            _ => (0..LANES).fold(0, |bits, lane| bits | u32::from(low[lane] < high[lane]) << lane),
        }
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// What every processor of the architecture has: NEON on 64-bit Arm.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Simd {
    /// All that this processor has, the widest last.
    pub fn available() -> Vec<Self> {
        let levels = [
            Some(Level::Baseline),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx2().then_some(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx512().then_some(Level::Avx512),
        ];
        levels.into_iter().flatten().map(Self).collect()
    }

    pub fn widest() -> Self {
        static WIDEST: OnceLock<Simd> = OnceLock::new();
        *WIDEST.get_or_init(|| Self::available().pop().unwrap_or(Self(Level::Baseline)))
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Level::Baseline => "baseline",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }

    /// Whether the functions of [`x86`] may be called.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn has_avx2(self) -> bool {
        self.0 != Level::Baseline
    }

    /// Whether one register holds all lanes of a single-precision number.
    #[inline(always)]
    pub fn has_avx512(self) -> bool {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => true,
            _ => false,
        }
    }

    /// Runs `work` compiled for this instruction set, which it is handed as a constant.
    /// That holds only for what is inlined into it, so mark it and its callees `inline(always)`.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce(Self) -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn avx2<R>(work: impl FnOnce(Simd) -> R) -> R {
            work(Simd(Level::Avx2))
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt,avx512f,avx512vl,avx512dq,avx512bw")]
        fn avx512<R>(work: impl FnOnce(Simd) -> R) -> R {
            work(Simd(Level::Avx512))
        }
        #[inline(never)]
        fn baseline<R>(work: impl FnOnce(Simd) -> R) -> R {
            work(Simd(Level::Baseline))
        }
        match self.0 {
            Level::Baseline => baseline(work),
            // SAFETY: a `Simd` is only made for features that were detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(work) },
        }
    }

    /// The same in a function of its own, also when called from within [`Self::run`].
    #[inline(never)]
    pub fn apart<R>(self, work: impl FnOnce(Self) -> R) -> R {
        self.run(work)
    }

    /// A bit for each lane in which `low < high`.
    #[inline(always)]
    pub fn less(self, low: &Lanes<f32>, high: &Lanes<f32>) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2() {
            // SAFETY: AVX2 was detected.
            return unsafe { x86::less(low, high) };
        }
        (0..LANES).fold(0, |bits, lane| bits | u32::from(low[lane] < high[lane]) << lane)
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
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        return unsafe { T::gather_quads::<STRIDE>(base, ends, into) };
    }
    for lane in 0..LANES {
        for (part, lanes) in into.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            lanes[lane] = unsafe { *base.wrapping_add(STRIDE * ends[lane] as usize + part) };
        }
    }
}

/// The same for both ends of pairs: the partner's first three numbers less the holder's, and the
/// sum of their fourth.
///
/// # Safety
/// Likewise.
#[inline(always)]
pub(super) unsafe fn gather_between<T: Real, const STRIDE: usize>(
    base: *const T,
    ends: &Ends,
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] simd: Simd,
) -> [Lanes<T>; 4] {
    let mut between = [[T::ZERO; LANES]; 4];
    #[cfg(target_arch = "x86_64")]
    if simd.has_avx2() {
        // SAFETY: AVX2 was detected, and the caller vouches for the rest.
        unsafe { T::gather_between::<STRIDE>(base, ends, &mut between) };
        return between;
    }
    for lane in 0..LANES {
        for (part, lanes) in between.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the ends.
            let of = |end: usize| unsafe {
                *base.wrapping_add(STRIDE * ends[end][lane] as usize + part)
            };
            lanes[lane] = if part == 3 { of(1) + of(0) } else { of(1) - of(0) };
        }
    }
    between
}

/// Asks for the cache lines of a value that will soon be needed. Any address will do.
#[inline(always)]
pub(super) fn prefetch<V>(value: *const V) {
    prefetch_to::<V, true>(value);
}

/// The same for one that is needed later, and so should not take up the first-level cache.
#[inline(always)]
pub(super) fn prefetch_far<V>(value: *const V) {
    prefetch_to::<V, false>(value);
}

#[inline(always)]
fn prefetch_to<V, const NEAR: bool>(value: *const V) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<V>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        let line = value.cast::<i8>().wrapping_add(offset);
        // SAFETY: a prefetch never faults, and every x86-64 processor has it.
        unsafe {
            if NEAR { _mm_prefetch::<_MM_HINT_T0>(line) } else { _mm_prefetch::<_MM_HINT_T1>(line) }
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
