//! The contact law: the exact solution of one contact with all others held.
//!
//! Impulses are kept over the contact's effective normal mass, as speeds. A solid sphere's
//! block of the Delassus operator is then `diag(1, 3.5, 3.5)` whatever the masses.

use crate::simd::Real;
use scree_core::Vec3;
use scree_core::backend::SubstepLaw;
use scree_core::contact::impact::Impact;
use scree_core::contact::law::Substep;
pub(super) use scree_core::contact::scalar::{Triple, dot};
use scree_core::model::FrictionLaw;

/// Mass times radius squared, over the moment of inertia, of a solid sphere.
pub(super) const TURNING: f64 = 2.5;

/// The tangential entry of the block.
pub(super) const SLIDING: f64 = 1.0 + TURNING;

/// A [`SubstepLaw`] in the sweep's precision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Law<T> {
    pub(super) substep: T,
    pub(super) per_substep: T,
    /// What gravity adds to a velocity in a substep.
    pub(super) fall: Triple<T>,
    pub(super) convex: bool,
    pub(super) keep: T,
    pub(super) per_keep: T,
    pub(super) recovery_rate: T,
    pub(super) slop: T,
    pub(super) fastest_push: T,
    /// The same for general contacts.
    pub(super) general: Substep<T>,
}

/// One contact at the moment it is solved.
#[derive(Clone, Copy)]
pub(super) struct ContactState<T> {
    pub normal: Triple<T>,
    pub gap: T,
    pub friction: T,
    /// Of the partner's centre, less the holder's.
    pub velocity: Triple<T>,
    /// The sum of the surface spins.
    pub spin: Triple<T>,
    pub impulse: Triple<T>,
    /// The separation speed that an impact has earned, or zero.
    pub rebound: T,
    /// See [`Impact::least`].
    pub least: T,
}

#[inline(always)]
pub(super) fn each_axis<R>(part: impl Fn(usize) -> R) -> [R; 3] {
    [part(0), part(1), part(2)]
}

impl<T: Real> Law<T> {
    pub fn new(law: &SubstepLaw, friction: FrictionLaw, gravity: &Vec3) -> Self {
        Self {
            substep: T::of(law.substep),
            per_substep: T::of(law.substep.recip()),
            fall: each_axis(|axis| T::of(gravity[axis] * law.substep)),
            convex: friction == FrictionLaw::Convex,
            keep: T::of(law.keep),
            per_keep: T::of(law.keep.recip()),
            recovery_rate: T::of(law.recovery / law.substep),
            slop: T::of(law.slop),
            fastest_push: T::of(law.fastest_push),
            general: Substep::new(law),
        }
    }

    /// Whether contacts are iterated to a tolerance, not swept once.
    pub(super) fn is_rigid(&self) -> bool {
        self.keep == T::ONE
    }

    pub(super) fn made_rigid(&self) -> Self {
        Self { keep: T::ONE, per_keep: T::ONE, ..*self }
    }

    /// What a gap adds to the speed of separation, and whether the contact is then rigid whatever
    /// the law keeps.
    #[inline(always)]
    pub(super) fn bias(&self, gap: T) -> (T, bool) {
        let push =
            ((gap + self.slop).at_most(T::ZERO) * self.recovery_rate).at_least(-self.fastest_push);
        (if gap > T::ZERO { gap * self.per_substep } else { push }, gap > T::ZERO)
    }

    /// The new impulse. Coulomb's law clamps the normal part and then the tangential part to its
    /// disc. The convex relaxation (Anitescu 2006) projects both onto the cone at once.
    #[inline(always)]
    pub(super) fn solve<const CONVEX: bool, const BOUNCE: bool>(
        &self,
        state: &ContactState<T>,
    ) -> Answer<T> {
        let ContactState { normal: n, gap, friction, velocity, spin: w, impulse, rebound, least } =
            *state;
        let (parting, pressing) = (dot(n, velocity, T::ZERO), dot(n, impulse, T::ZERO));

        let (bias, rigid) = self.bias(gap);
        let wanted = pressing - parting - bias;
        let rebounding = pressing - parting + rebound;
        let floor = if BOUNCE { Impact::floor(rebound, least, rebounding) } else { T::ZERO };
        let mut normal = (wanted * if rigid { T::ONE } else { self.keep }).at_least(floor);

        // The impulse that would stop the slip, velocity - spin x normal, less its normal part.
        let share = T::of(-1.0 / SLIDING);
        let excess = parting.fma(share, pressing);
        let grip = each_axis(
            #[inline(always)]
            |axis| {
                let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
                let slip = w[last].fma(n[next], (-w[next]).fma(n[last], velocity[axis]));
                (-excess).fma(n[axis], slip.fma(share, impulse[axis]))
            },
        );
        let size = dot(grip, grip, T::TINY).sqrt();
        if CONVEX {
            let lift = T::of(SLIDING) * friction;
            let weight = lift.fma(friction, if rigid { T::ONE } else { self.per_keep });
            normal = normal.at_least(lift.fma(size, wanted) / weight);
            if BOUNCE {
                let rebounding = lift.fma(size, rebounding) / lift.fma(friction, T::ONE);
                normal = normal.at_least(Impact::floor(rebound, least, rebounding));
            }
        }
        let pressure = if BOUNCE { normal.at_least(T::ZERO) } else { normal };
        Answer { normal, grip, scale: (friction * pressure / size).at_most(T::ONE) }
    }
}

/// A contact's new impulse, short of the last few operations. Those wait on a square root and a
/// division, and would stall the processor if they came at once.
#[derive(Clone, Copy)]
pub(super) struct Answer<T> {
    pub normal: T,
    /// The tangential impulse that would stop all slip.
    pub grip: Triple<T>,
    /// The share of it that friction allows.
    pub scale: T,
}

impl<T: Real> Answer<T> {
    #[inline(always)]
    pub fn impulse(&self, direction: Triple<T>) -> Triple<T> {
        each_axis(
            #[inline(always)]
            |axis| self.normal.fma(direction[axis], self.scale * self.grip[axis]),
        )
    }
}
