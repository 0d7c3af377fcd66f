//! Arithmetic without the slow numbers next to zero.

/// Runs `work` with denormal numbers read and written as zero. Velocities that die away pass
/// through them, and Intel processors then slow down a hundredfold.
#[inline]
pub fn without_denormals<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    let _restores = FlushToZero::enter();
    work()
}

/// Holds a thread's control register from before flushing was switched on.
#[cfg(target_arch = "x86_64")]
struct FlushToZero(u32);

#[cfg(target_arch = "x86_64")]
impl FlushToZero {
    #[inline]
    fn enter() -> Self {
        const FLUSH_TO_ZERO: u32 = 1 << 15;
        const DENORMALS_ARE_ZERO: u32 = 1 << 6;
        let mut before = 0;
        // SAFETY: stores four bytes to `before`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut before, options(nostack)) };
        Self::set(before | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
        Self(before)
    }

    #[inline]
    fn set(control: u32) {
        // SAFETY: only the treatment of denormals changes, and no index or branch that memory
        // safety rests on depends on it.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack)) };
    }
}

#[cfg(target_arch = "x86_64")]
impl Drop for FlushToZero {
    #[inline]
    fn drop(&mut self) {
        Self::set(self.0);
    }
}
