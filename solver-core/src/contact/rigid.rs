//! A point of a general contact as a cone of the [solvers](crate::solver) has it.

use super::law::{PointState, Substep};
use super::scalar::Scalar;

impl<T: Scalar> PointState<T> {
    /// What its gap or a rebound adds to its speed of separation, and its compliance times its
    /// normal mass. Without laws beyond friction, [`Self::solve`] comes to the same.
    #[inline]
    pub fn bias(&self, law: &Substep<T>) -> [T; 2] {
        let (bias, give) = if self.gap > T::ZERO {
            (self.gap * law.per_substep, T::ZERO)
        } else {
            let recovery = (self.gap + law.slop).at_most(T::ZERO) * law.recovery_rate;
            (recovery.at_least(-law.fastest_push) - self.nudge, law.per_keep - T::ONE)
        };
        if self.rebound > T::ZERO { [bias.at_most(-self.rebound), T::ZERO] } else { [bias, give] }
    }
}
