//! What keeps the hot loops fast.

/// A motion fades exponentially along a chain, through the denormal numbers.
#[inline(always)]
pub(super) fn flushed<R>(is_dissected: bool, work: impl FnOnce() -> R) -> R {
    if is_dissected { crate::without_denormals(work) } else { work() }
}

/// Runs `work`, which must be `#[inline(always)]`, compiled for AVX2 if the processor has that. The
/// bits are the same, but the baseline calls a function for each fused multiply-add.
#[inline(always)]
pub(super) fn widely<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has both.
        return unsafe { wide(work) };
    }
    work()
}
