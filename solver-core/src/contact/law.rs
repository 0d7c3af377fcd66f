//! The law of one point of a general contact, for grains and parts alike. `docs/method.md` states
//! it, and `kernels/general/law.cuh` is its twin for CUDA.
//!
//! All of it is inlined and free of branches, so that a loop over lanes is vectorised. Impulses are
//! those of one substep. They, the forces and the masses may all be over any one unit of mass.

use super::impact::Impact;
use super::scalar::{Scalar, Triple, dot, numbers, plus, times};
pub use super::substep::Substep;
use crate::model::Laws;
use bytemuck::Zeroable;

/// A contact that pushes with this share of its crushing limit is yielding.
pub const YIELDING: f64 = 0.999;

/// A pair's [`Laws`] in the sweep's precision.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct PairLaws<T> {
    pub rolling: T,
    pub spinning: T,
    pub cohesion: T,
    pub cohesion_range: T,
    /// 0 for none. Of a Hertz contact it tells no more than that there is one.
    pub stiffness: T,
    pub damping: T,
    pub crushing: T,
}

numbers!(PairLaws);

/// A point at the moment that it is solved. Its velocity is the partner's less the holder's.
#[derive(Clone, Copy)]
pub struct PointState<T> {
    pub normal: Triple<T>,
    pub velocity: Triple<T>,
    /// Before the current substep, with the set.
    pub gap: T,
    /// See [`Impact::rebound`].
    pub rebound: T,
    /// See [`Impact::least`].
    pub least: T,
    /// See [`super::ContactPoint::nudge`].
    pub nudge: T,
    pub friction: T,
    /// On the partner, as it stands.
    pub impulse: Triple<T>,
    /// The velocity that a unit impulse along the normal gives.
    pub response: Triple<T>,
    pub normal_mass: T,
    /// The least in any direction across the normal.
    pub sliding_mass: T,
}

/// The same for rolling and spinning.
#[derive(Clone, Copy)]
pub struct TwistState<T> {
    pub normal: Triple<T>,
    pub spin: Triple<T>,
    /// The angular impulse.
    pub torque: Triple<T>,
    pub rolling_mass: T,
    pub spinning_mass: T,
}

impl<T: Scalar> PairLaws<T> {
    /// `per_unit` is one over the unit of mass.
    #[inline]
    pub fn new(laws: &Laws, per_unit: f64, friction_scale: f64) -> Self {
        let hertzian = f64::from(laws.hertz.is_some());
        let stiffness = if laws.stiffness.is_finite() { laws.stiffness } else { hertzian };
        Self {
            rolling: T::of(laws.rolling * friction_scale),
            spinning: T::of(laws.spinning * friction_scale),
            cohesion: T::of(laws.cohesion * per_unit),
            cohesion_range: T::of(laws.cohesion_range),
            stiffness: T::of(stiffness * per_unit),
            damping: T::of(laws.damping),
            crushing: T::of(laws.crushing * per_unit),
        }
    }

    /// The impulse of cohesion.
    #[inline(always)]
    pub(super) fn pull(&self, gap: T, law: &Substep<T>) -> T {
        if gap < self.cohesion_range { self.cohesion * law.substep } else { T::ZERO }
    }

    /// Whether a contact with this normal impulse is at its crushing limit.
    #[inline(always)]
    fn yields(&self, pressing: T, law: &Substep<T>) -> bool {
        pressing >= T::of(YIELDING).fma(self.crushing, -self.cohesion) * law.substep
    }

    /// What is left of a normal impulse without the cohesion across `gap`.
    #[inline(always)]
    pub fn push(&self, pressing: T, gap: T, law: &Substep<T>) -> T {
        let pull = self.pull(gap, law);
        let push = pressing + pull;
        if push.at_least(-push) > T::of(1e-3) * pull { push } else { T::ZERO }
    }

    /// Brings the set up to date after a substep that ended at `gap`, without the set, and with
    /// this normal impulse. What a yielding contact has taken, it keeps.
    #[inline(always)]
    pub fn end_substep(
        &self,
        set: &mut T,
        impact: &mut Impact<T>,
        [gap, pressing]: [T; 2],
        law: &Substep<T>,
    ) {
        let yields = self.yields(pressing, law);
        let (rigid, elastic) =
            (if yields { -gap } else { *set }, -gap - self.crushing / self.stiffness);
        *set = set.at_least(if self.stiffness > T::ZERO { elastic } else { rigid });
        impact.owed = if yields | (self.stiffness > T::ZERO) { T::ZERO } else { impact.owed };
    }
}

/// The part of `wanted` across `normal`, cut down to the length `limit`.
#[inline(always)]
fn on_disc<T: Scalar>(wanted: Triple<T>, normal: Triple<T>, limit: T) -> Triple<T> {
    let across = plus(wanted, -dot(normal, wanted, T::ZERO), normal);
    times((limit / dot(across, across, T::TINY).sqrt()).at_most(T::ONE), across)
}

impl<T: Scalar> PointState<T> {
    /// The new impulse with all others held, and the push in it that friction and rolling
    /// resistance draw on. The normal part is solved first, and the tangential part then sees what
    /// that did. Without `LAWS`, there is only friction.
    #[inline(always)]
    pub fn solve<const LAWS: bool>(&self, laws: &PairLaws<T>, law: &Substep<T>) -> (Triple<T>, T) {
        let Self { normal, velocity, gap, rebound, impulse, normal_mass: mass, .. } = *self;
        let pull = if LAWS { laws.pull(gap, law) } else { T::ZERO };
        let (parting, old) = (dot(normal, velocity, T::ZERO), dot(normal, impulse, T::ZERO) + pull);
        let recovery =
            ((gap + law.slop).at_most(T::ZERO) * law.recovery_rate).at_least(-law.fastest_push);
        let mut push = if gap > T::ZERO {
            (-mass).fma(gap.fma(law.per_substep, parting), old)
        } else {
            (-mass).fma(parting + recovery - self.nudge, old) * law.keep
        };
        if LAWS {
            // The spring is explicit, and so keeps its energy. The dashpot is implicit.
            let spring = laws.stiffness * law.substep;
            let dashpot = spring * laws.damping;
            let elastic =
                (dashpot * (-mass).fma(parting, old) - spring * gap * mass) / (mass + dashpot);
            let elastic = if gap < T::ZERO { elastic } else { T::ZERO };
            push = if spring > T::ZERO { elastic } else { push };
        }
        push =
            push.at_least(Impact::floor(rebound, self.least, (-mass).fma(parting - rebound, old)));
        if LAWS {
            push = push.at_most(laws.crushing * law.substep);
        }
        let wanted = plus(impulse, -self.sliding_mass, plus(velocity, push - old, self.response));
        let pressure = push.at_least(T::ZERO);
        (plus(on_disc(wanted, normal, self.friction * pressure), push - pull, normal), pressure)
    }

    /// The overlap at the end of the substep that a stiffer contact would lessen, m: at most twice
    /// what `push` explains and the step has added since `first_gap`. That of a compliant or a
    /// yielding contact is the material's own.
    #[inline(always)]
    pub fn overlap(&self, push: T, first_gap: T, laws: &PairLaws<T>, law: &Substep<T>) -> T {
        let depth = -dot(self.normal, self.velocity, T::ZERO).fma(law.substep, self.gap);
        let gained = (depth + first_gap.at_most(T::ZERO)).at_least(T::ZERO);
        let sag = push / self.normal_mass * (law.per_keep - T::ONE) / law.recovery_rate;
        let explained = if law.keep < T::ONE { T::of(2.0) * (sag + gained) } else { depth };
        let pressing = dot(self.normal, self.impulse, T::ZERO);
        let meant = (laws.stiffness > T::ZERO) | laws.yields(pressing, law);
        if meant { T::ZERO } else { depth.at_most(explained) }
    }
}

impl<T: Scalar> TwistState<T> {
    /// The new angular impulse, under this push.
    #[inline(always)]
    pub fn solve(&self, push: T, laws: &PairLaws<T>) -> Triple<T> {
        let (Self { normal, spin, torque, .. }, limit) = (*self, laws.spinning * push);
        let about =
            (-self.spinning_mass).fma(dot(normal, spin, T::ZERO), dot(normal, torque, T::ZERO));
        let across = on_disc(plus(torque, -self.rolling_mass, spin), normal, laws.rolling * push);
        plus(across, about.at_most(limit).at_least(-limit), normal)
    }
}
