//! Restitution, for every kind of contact. `docs/method.md` states it, and
//! `kernels/solver/impact.cuh` is its twin for CUDA.
//!
//! A contact keeps account of the energy that an impact has taken, and gives back the square of
//! its restitution times that. Speeds are of separation, and impulses are those of one substep.

use super::ContactPoint;
use super::scalar::{Scalar, numbers};
use super::substep::Substep;
use bytemuck::Zeroable;

/// An account is closed once it is under this share of the energy of separation.
const SETTLED: f64 = 1e-5;

/// A debt that the speed of separation cannot pay keeps this share of itself in a substep.
const UNPAID: f64 = 0.995;

/// An impact begins where the impulse grows by this factor in a substep, as it does from none.
const JUMP: f64 = 2.0;

/// The points of a face may spend this many times their share of a rebound.
const SLACK: f64 = 1.3;

/// Points land together if their gaps differ by less than this share of the thickness.
const LEVEL: f64 = 0.01;

/// The impact at one point. Its energy and impulses are over the same unit as the masses.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct Impact<T> {
    pub restitution: T,
    /// How many points of its manifold land together with it, itself included.
    pub points: T,
    /// In the substep before.
    pub speed: T,
    /// Likewise, the normal impulse without cohesion.
    pub push: T,
    /// The energy that is still to be given back. Negative if too much has been.
    pub owed: T,
    /// The speed at which it must part in this substep, or 0.
    pub rebound: T,
    /// The least normal impulse in this substep, which pays what a rebound has left over. With a
    /// rebound, it is the most that may be spent on that.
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
    /// Of a plain contact.
    #[inline(always)]
    pub fn new(restitution: T, owed: T) -> Self {
        Self { restitution, points: T::ONE, owed, ..Self::default() }
    }

    /// Of one point of a `manifold`. `unit` is the reduced mass that the history's rebound is of.
    pub fn of<'a>(
        point: &ContactPoint,
        manifold: impl Iterator<Item = &'a ContactPoint>,
        restitution: f64,
        diameter: f64,
        unit: f64,
    ) -> Self {
        let level = |other: &&ContactPoint| (other.gap - point.gap).abs() < LEVEL * diameter;
        let (points, speed) = (T::of(manifold.filter(level).count() as f64), T::of(point.parting));
        let owed = T::of(energy_of(point.past.rebound) * unit);
        Self { points, speed, ..Self::new(T::of(restitution), owed) }
    }

    /// Whether a substep with this impulse may have been part of an impact.
    #[inline(always)]
    pub fn is_open(&self, push: T) -> bool {
        (self.owed != T::ZERO) | (push > T::of(JUMP) * self.push.at_least(T::ZERO))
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
        // What a payment leaves over is a further impact, and loses as one does.
        let has_paid = (self.rebound == T::ZERO) & (self.least != T::ZERO);
        let owed = if has_paid { elastic * owed } else { owed };
        let most = (T::of(-0.5) * mass * speed).fma(speed, T::of(UNPAID) * owed.at_most(T::ZERO));
        self.owed = if open { owed.at_least(most) } else { T::ZERO };
        (self.speed, self.push) = (speed, push);
    }

    /// Begins a substep.
    #[inline(always)]
    pub fn plan(&mut self, mass: T, law: &Substep<T>) {
        let Self { restitution, points, speed, push, owed, .. } = *self;
        let (spare, parting) = (T::of(2.0) * owed / mass, speed.at_least(T::ZERO));
        let blocked = (push > T::ZERO) & (parting * parting < T::of(0.1) * spare);

        // After one substep of closing, this is Newton's law whatever the masses.
        let closing = restitution * speed.at_most(T::ZERO);
        let newton = T::of(2.0) * owed / (restitution * push).at_least(T::TINY) + closing;
        let most = (closing.fma(closing, spare) * points).at_least(T::ZERO).sqrt();
        let rebound = newton.at_most(most).at_least(-closing);
        let rebounds = blocked & (rebound > restitution * law.slowest_bounce);
        // Against another impact it could spend any amount.
        let felt = T::of(2.0) * owed / rebound.fma(rebound, -(closing * closing)).at_least(T::TINY);
        let felt = T::of(SLACK) * felt.at_most(mass * points).at_least(mass);
        let limit = (rebound - speed) * if points > T::ONE { felt } else { mass };
        let limit = if law.repays > T::ZERO { limit } else { T::of(1e30) };

        let wanted = speed.fma(speed, spare).at_least(T::ZERO).sqrt();
        let change = if speed < T::ZERO { -wanted } else { wanted } - speed;
        // Points that pay together would overshoot.
        let bound = speed.at_least(-speed).at_least(change).at_least(-change) / points;
        let slight = T::of(0.1) * law.slowest_bounce;
        let settled = (T::of(SETTLED) * speed).fma(speed, slight * slight);
        let pays = !blocked & (spare.at_least(-spare) * law.repays > settled);

        self.rebound = if rebounds { rebound } else { T::ZERO };
        let least = if pays { mass * change.at_most(bound).at_least(-bound) } else { T::ZERO };
        self.least = if rebounds { limit } else { least };
        self.owed = if rebounds | pays { owed } else { T::ZERO };
        // A contact that has thrown its bodies apart is free for the next impact.
        self.push = if speed * mass > T::of(0.1) * push { T::ZERO } else { push };
    }

    /// The least normal impulse of a point whose `rebound` needs `impulse`.
    #[inline(always)]
    pub fn floor(rebound: T, least: T, impulse: T) -> T {
        if rebound > T::ZERO { impulse.at_most(least).at_least(T::ZERO) } else { least }
    }

    /// Begins a step's first substep, with the impulse of the warm start.
    #[inline(always)]
    pub fn begin(&mut self, push: T, mass: T, law: &Substep<T>) {
        self.push = push * law.last_share;
        self.plan(mass, law);
    }
}
