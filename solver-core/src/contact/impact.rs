//! Restitution, for every kind of contact. `docs/method.md` states it, and
//! `kernels/solver/impact.cuh` is its twin for CUDA.
//!
//! A contact keeps account of the energy that an impact has taken, and gives back the square of
//! its restitution times that. Speeds are of separation, and impulses are those of one substep.

use super::scalar::{Scalar, numbers};
use super::substep::Substep;
use bytemuck::Zeroable;

/// An account is closed once it is under this share of the energy of separation.
const SETTLED: f64 = 1e-5;

/// The impact at one point. Its energy and impulses are over the same unit as the masses.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct Impact<T> {
    pub restitution: T,
    /// In the substep before.
    pub speed: T,
    /// Likewise, the normal impulse without cohesion.
    pub push: T,
    /// The energy that is still to be given back. Negative if too much has been.
    pub owed: T,
    /// The speed at which it must part in this substep, or 0.
    pub rebound: T,
    /// The least normal impulse in this substep. It pays what a rebound has left over.
    pub least: T,
}

numbers!(Impact);

/// The energy over a unit mass that a history's [`crate::state::History::rebound`] stands for.
#[inline]
pub fn energy_of(rebound: f32) -> f64 {
    0.5 * f64::from(rebound) * f64::from(rebound.abs())
}

/// The reverse.
#[inline]
pub fn rebound_of(energy: f64) -> f32 {
    (2.0 * energy.abs()).sqrt().copysign(energy) as f32
}

impl<T: Scalar> Impact<T> {
    #[inline]
    pub fn new(restitution: f64, speed: f64, owed: f64) -> Self {
        let [restitution, speed, owed] = [restitution, speed, owed].map(T::of);
        Self { restitution, speed, owed, ..Self::default() }
    }

    /// Whether a substep with this impulse may have been part of an impact.
    #[inline(always)]
    pub fn is_open(&self, push: T) -> bool {
        (self.owed != T::ZERO) | ((self.push <= T::ZERO) & (push > T::ZERO))
    }

    /// Ends a substep that had this speed and impulse, at a point with this mass.
    #[inline(always)]
    pub fn settle(&mut self, speed: T, push: T, mass: T, law: &Substep<T>) {
        let (before, elastic) = (self.speed, self.restitution * self.restitution);
        let hard = (-before).at_least(push / mass) > law.slowest_bounce;
        let open = self.is_open(push) & (hard | (self.owed != T::ZERO)) & (elastic > T::ZERO);
        // The impulse works at the mean of the two speeds. That work is split where they cross 0.
        let closing = before.at_most(T::ZERO) + speed.at_most(T::ZERO);
        let parting = before.at_least(T::ZERO) + speed.at_least(T::ZERO);
        let balance = (elastic * closing).fma(closing, -(parting * parting))
            / (parting - closing).at_least(T::TINY);
        let owed = (T::of(0.5) * push).fma(balance, self.owed);
        let has_paid = (self.rebound > T::ZERO) | (self.least != T::ZERO);
        let owed = if has_paid { elastic * owed } else { owed };
        self.owed = if open { owed.at_least(T::of(-0.5) * mass * speed * speed) } else { T::ZERO };
        (self.speed, self.push) = (speed, push);
    }

    /// Begins a substep. The point is one of `points` in its manifold.
    #[inline(always)]
    pub fn plan(&mut self, mass: T, points: T, law: &Substep<T>) {
        let Self { restitution, speed, push, owed, .. } = *self;
        let (spare, parting) = (T::of(2.0) * owed / mass, speed.at_least(T::ZERO));
        let blocked = (push > T::ZERO) & (parting * parting < T::of(0.1) * spare);

        // After one substep of closing, this is Newton's law whatever the masses.
        let closing = restitution * speed.at_most(T::ZERO);
        let newton = T::of(2.0) * owed / (restitution * push).at_least(T::TINY) + closing;
        let most = (closing.fma(closing, spare) * points).at_least(T::ZERO).sqrt();
        let rebound = newton.at_most(most).at_least(-closing);
        let rebounds = blocked & (rebound > restitution * law.slowest_bounce);

        let wanted = speed.fma(speed, spare).at_least(T::ZERO).sqrt();
        let wanted = if speed < T::ZERO { -wanted } else { wanted };
        let slight = T::of(0.1) * law.slowest_bounce;
        let settled = (T::of(SETTLED) * speed).fma(speed, slight * slight);
        let pays = !blocked & (spare.at_least(-spare) * law.repaid > settled);

        self.rebound = if rebounds { rebound } else { T::ZERO };
        self.least = if pays { law.repaid * mass / points * (wanted - speed) } else { T::ZERO };
        self.owed = if rebounds | pays { owed } else { T::ZERO };
    }

    /// Begins a step's first substep, with the impulse of the warm start.
    #[inline(always)]
    pub fn begin(&mut self, push: T, mass: T, points: T, law: &Substep<T>) {
        self.push = push * law.last_share;
        self.plan(mass, points, law);
    }
}
