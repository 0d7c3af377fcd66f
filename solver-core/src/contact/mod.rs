//! General contacts: all but those of plain spheres with each other and with walls.
//!
//! This is what a back end does to them before and after the sweeps: find their points, give
//! those the history of the last step's, and survey them. `docs/method.md` has the laws.

mod anchors;
mod find;
pub mod follow;
pub mod history;
pub mod impact;
pub mod law;
mod rigid;
pub mod scalar;
pub mod spring;
mod substep;

pub use anchors::{Anchor, AnchorGroup, Anchors, Image};
pub use find::{Finder, SLIGHT_TURN, Seeker, direction, spheres};

use crate::model::Laws;
use crate::pass::Survey;
use crate::{Grain, Vec3};
use bytemuck::{Pod, Zeroable};
use history::Past;
use law::YIELDING;

/// See [`ContactPoint::nudge`]: this share of the target overlap is left to the spring.
const UNNUDGED: f64 = 0.6;

/// One point of a pair's manifold, in world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ContactPoint {
    /// From the holder to its partner.
    pub normal: Vec3,
    /// To the point, from the holder's centre and from the partner's, m. A wall's is its pivot.
    pub arms: [Vec3; 2],
    /// Along the normal, m. The law sees it with the inherited overlap and the set added.
    pub gap: f64,
    /// Between the surfaces, m. It differs where the normal is aimed ahead.
    pub true_gap: f64,
    /// The speed of separation, m/s, once surveyed.
    pub parting: f64,
    /// Once surveyed, the speed at which it is pushed apart besides, m/s. It takes out an overlap
    /// near the target that turning has left, for which the contact's spring is too slow.
    pub nudge: f64,
    pub past: Past,
}

/// One of a pair, at the start of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Side {
    /// m/s.
    pub velocity: Vec3,
    /// rad/s.
    pub spin: Vec3,
    /// Whether a turn leaves its surface where it is.
    pub round: bool,
    /// Whether a knock spins it up within the step, as it does a grain with a shape.
    pub nimble: bool,
}

impl Side {
    pub fn of(body: &Grain, round: bool) -> Self {
        Self { velocity: body.velocity, spin: body.spin, round, nimble: !round }
    }
}

/// What a pair's points have in common.
#[derive(Clone, Copy, Debug)]
pub struct Pairing<'a> {
    pub sides: [Side; 2],
    pub laws: &'a Laws,
    /// The lesser thickness, m.
    pub diameter: f64,
    /// The solver's `max_overlap`.
    pub target: f64,
    /// The most that an impulse at a point can change its speed, 1/kg.
    pub mobility: f64,
    /// Of a sphere along a hollow wall: see [`crate::geometry::WallPoint::centripetal`].
    pub centripetal: f64,
    /// See [`crate::backend::Environment::is_cold`].
    pub is_cold: bool,
}

impl Pairing<'_> {
    /// Brings the history of the points up to date, and counts them in `survey`.
    #[inline]
    pub fn review(&self, points: &mut [ContactPoint], horizon: f64, survey: &mut Survey) {
        let Self { sides, laws, diameter, .. } = self;
        let per_diameter = diameter.recip();
        let compliant = laws.is_compliant();
        let load = if self.is_cold { spring::preload(laws, self.mobility, *diameter) } else { 0.0 };
        let turns = sides.map(|side| if side.round { 0.0 } else { side.spin.norm() });
        for point in points {
            let slip = point.slip(sides);
            point.parting = point.normal.dot(&slip);

            let past = &mut point.past;
            let mut overlap = -point.true_gap - f64::from(past.set);
            past.inherited = past.inherited.min((overlap - load).max(0.0) as f32);
            overlap -= f64::from(past.inherited);
            if !compliant
                && past.force.dot(&point.normal) + laws.cohesion >= YIELDING * laws.crushing
            {
                past.set += overlap.max(0.0) as f32;
                overlap = 0.0;
            }
            survey.contacts += 1;
            survey.inherited_overlap =
                survey.inherited_overlap.max(f64::from(past.inherited) * per_diameter);
            if compliant {
                // Its overlap is the material's own, and no error.
                survey.indentation = survey.indentation.max(overlap * per_diameter);
                survey.springiness = survey.springiness.max(laws.stiffest() * self.mobility);
                if !laws.stretches() {
                    continue;
                }
            } else {
                survey.overlap = survey.overlap.max(overlap * per_diameter);
            }

            let whirl = |end: usize| {
                let (side, arm) = (&sides[end], &point.arms[end]);
                let turning = turns[end] * (side.spin.cross(arm).norm() + slip.norm());
                let knocked = side.nimble && point.parting < 0.0;
                if knocked {
                    turning.max(slip.norm() * -point.parting / arm.norm())
                } else {
                    turning
                }
            };
            let whirl: f64 = (0..2).filter(|&end| !sides[end].round).map(whirl).sum();
            let allowance = self.target * diameter;
            let excess = (-point.seen_gap() - UNNUDGED * allowance).min(allowance);
            point.nudge = if excess > 0.0 { excess * (whirl / allowance).sqrt() } else { 0.0 };
            let left = point.seen_gap() + point.parting * horizon;
            if left < 0.5 * (self.centripetal + whirl) * horizon * horizon {
                survey.centripetal = survey.centripetal.max(self.centripetal * per_diameter);
                survey.whirl = survey.whirl.max(whirl * per_diameter);
            }
            if left < 0.0 {
                survey.impact_rate = survey.impact_rate.max(-point.parting * per_diameter);
            }
        }
    }
}

impl ContactPoint {
    /// Of a sphere with a wall.
    pub fn of_sphere(body: &Grain, normal: Vec3, [gap, true_gap]: [f64; 2], pivot: &Vec3) -> Self {
        let arm = normal * body.radius;
        Self { normal, arms: [arm, body.position + arm - pivot], gap, true_gap, ..Self::default() }
    }

    /// As the partner would hold it.
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, arms: [self.arms[1], self.arms[0]], ..self }
    }

    /// The partner's velocity there, less the holder's.
    #[inline]
    pub fn slip(&self, sides: &[Side; 2]) -> Vec3 {
        let at = |end: usize| sides[end].velocity + sides[end].spin.cross(&self.arms[end]);
        at(1) - at(0)
    }

    /// As the law sees it, m.
    #[inline]
    pub fn seen_gap(&self) -> f64 {
        self.gap + f64::from(self.past.inherited) + f64::from(self.past.set)
    }
}
