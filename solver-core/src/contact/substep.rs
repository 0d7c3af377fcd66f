//! The constants of a substep, as every contact law reads them.

use super::scalar::{Scalar, Triple, dot, plus};
use crate::pass::SubstepLaw;

/// A [`SubstepLaw`] in the sweep's precision.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Substep<T> {
    pub substep: T,
    pub per_substep: T,
    pub slowest_bounce: T,
    pub keep: T,
    pub per_keep: T,
    pub recovery_rate: T,
    pub slop: T,
    pub fastest_push: T,
    pub jolt: T,
    /// 1 or 0.
    pub repays: T,
    /// The last substep of the step before, over this one.
    pub last_share: T,
}

impl<T: Scalar> Substep<T> {
    pub fn new(law: &SubstepLaw) -> Self {
        Self {
            substep: T::of(law.substep),
            per_substep: T::of(law.substep.recip()),
            slowest_bounce: T::of(law.slowest_bounce),
            keep: T::of(law.keep),
            per_keep: T::of(law.keep.recip()),
            recovery_rate: T::of(law.recovery / law.substep),
            slop: T::of(law.slop),
            fastest_push: T::of(law.fastest_push),
            jolt: T::of(law.jolt),
            repays: T::of(law.repays.into()),
            last_share: T::of(law.last_substep / law.substep),
        }
    }

    /// A velocity is that of half a substep ago. This gives one in free flight, which gains `fall`
    /// in a substep, the lag of this step. Otherwise each change of substep would cost it energy.
    #[inline(always)]
    pub fn lagged(&self, velocity: Triple<T>, fall: Triple<T>) -> Triple<T> {
        let (along, slow) = (dot(velocity, fall, T::ZERO), T::of(4.0) * self.slowest_bounce);
        let flies = along * along > slow * slow * dot(fall, fall, T::ZERO);
        let known = flies & (self.last_share > T::ZERO);
        if known { plus(velocity, T::of(0.5) * (self.last_share - T::ONE), fall) } else { velocity }
    }
}
