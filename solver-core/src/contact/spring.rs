//! Contacts that are springs both along the normal and across it: those of Hertz and Mindlin, and
//! linear ones with a tangential stiffness. `docs/method.md` states the law, and
//! `kernels/general/spring.cuh` is its twin for CUDA.
//!
//! The springs are explicit. The dashpots see the mean of the last velocity and the new one, which
//! makes an impact right to second order in the substep.

use super::ContactPoint;
use super::follow::{Counterpart, SHARP, bulges};
use super::law::{PairLaws, PointState, Substep};
use super::scalar::{Scalar, Triple, dot, inverse_root, numbers, plus, root, tangents, times};
use crate::Vec3;
use crate::model::{EARTH, Laws};
use crate::shape::Placed;
use bytemuck::Zeroable;
use nalgebra::Matrix2;

/// A Hertz contact asks for the substeps of a linear one that is this many times as stiff as it gets.
/// Its impact then takes 18 of them.
const FINER: f64 = 2.0;

/// It is taken to be struck at least as after a fall from this share of its thickness.
const LEAST_FALL: f64 = 0.005;

/// The most stiffness, times the substep squared and over the mass, that stays explicit. A part
/// that many grains push on is lighter for each than the survey knows.
const EXPLICIT: f64 = 0.8;

/// The energy of a [`preload`] would lift the pair's reduced mass by so many diameters.
const PRELOAD: f64 = 5.0;

/// The springs and dashpots of one point. They are over the same unit as the masses.
#[derive(Clone, Copy, Debug, Default, Zeroable)]
#[repr(C)]
pub struct Spring<T> {
    /// Along the normal and across it; 0 for a point that has none. Hertz's are over the square
    /// root of the overlap.
    pub stiffness: [T; 2],
    /// Likewise. Hertz's are over its fourth root.
    pub dashpots: [T; 2],
    /// 1 or 0.
    pub hertzian: T,
    /// How far the partner has moved across the normal without sliding, m.
    pub stretch: [T; 3],
    /// The partner's less the holder's, in the substep before.
    pub velocity: [T; 3],
}

numbers!(Spring);

/// A point at the start of a step, as its springs need it.
#[derive(Clone, Copy)]
pub struct Meeting<'a> {
    pub point: &'a ContactPoint,
    pub laws: &'a Laws,
    /// See [`effective_radius`].
    pub radius: f64,
    /// One over the reduced mass of the two bodies, 1/kg.
    pub per_mass: f64,
    /// The most that an impulse at the point can change its speed, 1/kg.
    pub mobility: f64,
    /// The partner's velocity at the point, less the holder's.
    pub slip: Vec3,
}

/// The radius of the sphere that would meet a plane as these surfaces meet each other, m. Walls,
/// edges and corners count as flat. A capsule or a cylinder counts as a ball, or a loaded point would
/// change its stiffness as it came to the end of the side. `diameter` is the pair's lesser thickness.
#[inline]
pub fn effective_radius(
    point: &ContactPoint,
    holder: &Placed,
    partner: Counterpart,
    diameter: f64,
) -> f64 {
    let (axes, sharp) = (tangents(point.normal.into()).map(Vec3::from), SHARP / diameter);
    let smooth = |solid: &Placed, end: usize, outward: Vec3| {
        let curvature = solid.curvature(&point.arms[end], &outward, &axes, sharp);
        match curvature.trace() {
            trace if trace > 0.1 * sharp => Matrix2::zeros(),
            trace if !bulges(&curvature) => Matrix2::from_diagonal_element(trace),
            _ => curvature,
        }
    };
    let mut sum = smooth(holder, 0, point.normal);
    if let Counterpart::Solid(solid) = partner {
        sum += smooth(solid, 1, -point.normal);
    }
    let curvature = sum.determinant().max(0.0).sqrt();
    if curvature > 0.0 { curvature.recip() } else { 0.5 * diameter }
}

/// The most of the input's overlap that is a spring's load from the start, m. That keeps the forces of a
/// settled bed. More would throw the bodies apart, and is eased out as for any other contact.
pub fn preload(laws: &Laws, mobility: f64, diameter: f64) -> f64 {
    let energy = PRELOAD * EARTH * diameter / mobility;
    match laws.hertz {
        Some(hertz) => (3.75 * energy / (hertz.modulus * diameter.sqrt())).powf(0.4),
        None if laws.stretches() => (2.0 * energy / laws.stiffness).sqrt(),
        None => 0.0,
    }
}

impl Meeting<'_> {
    /// Those of Melanz (2016), equations 1.2 and 1.5. `per_unit` is one over the unit of mass.
    #[inline]
    pub fn spring<T: Scalar>(&self, per_unit: f64) -> Spring<T> {
        let Self { point, laws, radius, per_mass, slip, .. } = *self;
        let (stiffness, dashpots) = match laws.hertz {
            Some(hertz) => {
                let [normal, across] =
                    [2.0 * hertz.modulus, 8.0 * hertz.shear_modulus].map(|it| it * radius.sqrt());
                let dashpot = |rate: f64| hertz.damping_ratio * (rate / (0.3 * per_mass)).sqrt();
                ([normal / 1.5, across], [dashpot(normal), dashpot(across)])
            }
            None if laws.stretches() => {
                let stiffness = [laws.stiffness, laws.tangential_stiffness];
                (stiffness, stiffness.map(|it| it * laws.damping))
            }
            None => return Spring::default(),
        };
        let hertzian = f64::from(laws.hertz.is_some());
        let rate =
            stiffness[1] * Spring { hertzian, ..Spring::default() }.firmness(point.seen_gap());
        let across = point.past.force - point.normal * point.normal.dot(&point.past.force);
        let stretch = if rate > 0.0 { across / -rate } else { Vec3::zeros() };
        Spring {
            stiffness: stiffness.map(|it| T::of(it * per_unit)),
            dashpots: dashpots.map(|it| T::of(it * per_unit)),
            hertzian: T::of(hertzian),
            stretch: <[f64; 3]>::from(stretch).map(T::of),
            velocity: <[f64; 3]>::from(slip).map(T::of),
        }
    }

    /// A Hertz contact's stiffness over its mass and the root of its depth, and the greatest depth
    /// that it will have to the power of 5/2, by the balance of energy.
    #[inline]
    fn impact(&self, diameter: f64) -> Option<[f64; 2]> {
        let rate = 4.0 / 3.0 * self.laws.hertz?.modulus * self.radius.sqrt() * self.mobility;
        let depth = (-self.point.seen_gap()).max(0.0);
        let squared = self.point.parting.powi(2) + 2.0 * EARTH * LEAST_FALL * diameter;
        Some([rate, depth * depth * depth.sqrt() + 1.25 * squared / rate])
    }

    /// With its share of the bodies' masses. Points that land together would otherwise damp the
    /// whole mass each, and be stiffer together than the substep allows.
    #[inline]
    pub fn among<'b>(
        self,
        manifold: impl ExactSizeIterator<Item = &'b ContactPoint>,
        diameter: f64,
    ) -> Self {
        let impact = (manifold.len() > 1).then(|| self.impact(diameter)).flatten();
        let Some(depth) = impact.map(|[_, deepest]| deepest.powf(0.4)) else { return self };
        let together = |other: &ContactPoint| {
            let level = 1.0 - (other.seen_gap() - self.point.seen_gap()).abs() / depth;
            level.max(0.0) * other.normal.dot(&self.point.normal).max(0.0)
        };
        let count: f64 = manifold.map(together).sum();
        Self { per_mass: self.per_mass * count, mobility: self.mobility * count, ..self }
    }

    /// Raises a [`crate::pass::Survey::springiness`] to what a Hertz contact will have once it has
    /// taken up its speed.
    #[inline]
    pub fn survey(&self, diameter: f64, springiness: &mut f64) {
        let Some([rate, deepest]) = self.impact(diameter) else { return };
        let tangent = 1.5 * FINER * rate;
        if tangent.powi(5) * deepest > springiness.powi(5) {
            *springiness = tangent * deepest.powf(0.2);
        }
    }
}

/// The share of a tangential impulse that is within `grip`. A dashpot that pulls has none.
#[inline(always)]
pub fn allowed<T: Scalar>(impulse: Triple<T>, grip: T) -> T {
    (grip.at_least(T::ZERO) * inverse_root(dot(impulse, impulse, T::TINY))).at_most(T::ONE)
}

impl<T: Scalar> Spring<T> {
    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.stiffness[0] > T::ZERO
    }

    /// The factor of its stiffnesses across a gap.
    #[inline(always)]
    fn firmness(&self, gap: T) -> T {
        let linear = if gap < T::ZERO { T::ONE } else { T::ZERO };
        if self.hertzian > T::ZERO { root(-gap) } else { linear }
    }

    /// The mean factor of its dashpots, over the `way` that a gap opens or closes in a substep.
    /// They grow too steeply at the first touch to be taken at one instant.
    #[inline(always)]
    fn viscosity(&self, gap: T, way: T) -> T {
        let way = way.at_least(-way).at_least(T::TINY);
        let touching = (T::of(0.5) - gap / way).at_least(T::ZERO).at_most(T::ONE);
        // At no gap this gives the exact mean of the fourth root.
        let depth = (-gap).at_least(T::of(0.2048).fma(way, T::of(-0.5) * gap));
        touching * if self.hertzian > T::ZERO { root(root(depth)) } else { T::ONE }
    }

    /// What turns its stiffnesses into impulses in a substep, and likewise half its dashpots.
    #[inline(always)]
    pub fn factors(&self, normal: Triple<T>, gap: T, law: &Substep<T>) -> [T; 2] {
        let way = dot(normal, self.velocity, T::ZERO) * law.substep;
        [self.firmness(gap) * law.substep, self.viscosity(gap, way) * (T::of(0.5) * law.substep)]
    }

    /// As [`PointState::solve`].
    #[inline(always)]
    pub fn solve(
        &self,
        point: &PointState<T>,
        laws: &PairLaws<T>,
        law: &Substep<T>,
    ) -> (Triple<T>, T) {
        let factors = self.factors(point.normal, point.gap, law);
        let (push, across) = self.demand(point, factors, laws, law);
        let pressing = push - laws.pull(point.gap, law);
        let across = times(allowed(across, point.friction * push), across);
        (plus(across, pressing, point.normal), push.at_least(T::ZERO))
    }

    /// The push, which may be a pull, and the tangential impulse if it sticks.
    #[inline(always)]
    pub fn demand(
        &self,
        point: &PointState<T>,
        [firm, viscous]: [T; 2],
        laws: &PairLaws<T>,
        law: &Substep<T>,
    ) -> (T, Triple<T>) {
        let PointState { normal, velocity, gap, impulse, normal_mass, sliding_mass, .. } = *point;
        let (pull, parted) = (laws.pull(gap, law), dot(normal, self.velocity, T::ZERO));
        let (parting, old) = (dot(normal, velocity, T::ZERO), dot(normal, impulse, T::ZERO) + pull);
        let implicit = |dashpot: T, spring: T, mass: T| {
            let excess = spring.fma(law.substep, T::of(-EXPLICIT) * mass).at_least(T::ZERO);
            T::of(2.0).fma(excess, dashpot)
        };

        let (spring, dashpot) = (self.stiffness[0] * firm, self.dashpots[0] * viscous);
        let held = (-spring).fma(gap, -(dashpot * parted));
        let tangent = (T::of(0.5) * self.hertzian).fma(spring, spring);
        let drag = implicit(dashpot, tangent, normal_mass);
        let push =
            drag.fma((-normal_mass).fma(parting, old), held * normal_mass) / (normal_mass + drag);
        let push = if self.hertzian > T::ZERO { push } else { push.at_least(T::ZERO) };
        let push = push.at_most(laws.crushing * law.substep);

        let (spring, dashpot) = (self.stiffness[1] * firm, self.dashpots[1] * viscous);
        let held = plus(times(-spring, self.stretch), -dashpot, self.velocity);
        let stuck = plus(impulse, -sliding_mass, plus(velocity, push - old, point.response));
        let drag = implicit(dashpot, spring, sliding_mass);
        let share = drag / (sliding_mass + drag);
        let wanted = plus(times(T::ONE - share, held), share, stuck);
        (push, plus(wanted, -dot(normal, wanted, T::ZERO), normal))
    }

    /// Lets the tangential spring slide until its impulse is within `grip`. `firm` is the first of
    /// its [`Self::factors`].
    #[inline(always)]
    pub fn slide(&mut self, firm: T, grip: T) {
        let held = times(self.stiffness[1] * firm, self.stretch);
        self.stretch = times(allowed(held, grip), self.stretch);
    }

    /// Takes up the `slip` of a substep that has ended at `gap`, as far as that was in contact.
    #[inline(always)]
    pub fn take_up(&mut self, normal: Triple<T>, slip: Triple<T>, gap: T, law: &Substep<T>) {
        let touching = gap / dot(normal, slip, T::ZERO).at_most(gap).at_most(-T::TINY);
        let stretch = plus(self.stretch, touching, slip);
        let across = plus(stretch, -dot(normal, stretch, T::ZERO), normal);
        let kept = |axis: usize| if gap < T::ZERO { across[axis] } else { T::ZERO };
        self.stretch = [kept(0), kept(1), kept(2)];
        self.velocity = times(law.per_substep, slip);
    }

    /// Both, for a substep that began at `gap`.
    #[inline(always)]
    pub fn end_substep(
        &mut self,
        normal: Triple<T>,
        slip: Triple<T>,
        [gap, grip]: [T; 2],
        law: &Substep<T>,
    ) {
        self.slide(self.firmness(gap) * law.substep, grip);
        self.take_up(normal, slip, dot(normal, slip, gap), law);
    }

    /// The force that a history keeps of a step that has ended at `gap`. Across the normal it is
    /// the spring's alone, from which [`Meeting::spring`] finds the stretch again.
    #[inline(always)]
    pub fn kept(&self, normal: Triple<T>, pressing: T, gap: T, law: &Substep<T>) -> Triple<T> {
        let across = times(-(self.stiffness[1] * self.firmness(gap)), self.stretch);
        plus(across, pressing * law.per_substep, normal)
    }
}
