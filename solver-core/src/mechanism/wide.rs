//! Hot loops compiled a second time, for processors with AVX2. The bits are the same.

/// Runs `work`, which must be `#[inline(always)]`. The baseline has no fused multiply-add, and
/// calls a function for each one of the contact law's.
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
