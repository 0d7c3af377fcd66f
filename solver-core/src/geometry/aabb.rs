//! Boxes along the world axes.

use crate::Vec3;

/// A box along the world axes. Its faces may be infinitely far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

const FAR: f64 = f64::INFINITY;

impl Aabb {
    /// Holds nothing, and leaves any box unchanged in a union.
    pub const EMPTY: Self =
        Self { min: Vec3::new(FAR, FAR, FAR), max: Vec3::new(-FAR, -FAR, -FAR) };
    pub const EVERYWHERE: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    /// The least box that holds all of `points`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| all.union(&Self { min: point, max: point }))
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.inf(&other.min), max: self.max.sup(&other.max) }
    }

    /// Empty if the two do not meet.
    pub fn intersection(&self, other: &Self) -> Self {
        Self { min: self.min.sup(&other.min), max: self.max.inf(&other.max) }
    }

    /// Larger by `margin` on every side.
    #[inline]
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    #[inline]
    pub fn moved(&self, shift: &Vec3) -> Self {
        Self { min: self.min + shift, max: self.max + shift }
    }

    /// Its corner that is farthest in a direction.
    #[inline]
    pub fn farthest(&self, direction: &Vec3) -> Vec3 {
        Vec3::from_fn(|axis, _| if direction[axis] > 0.0 { self.max[axis] } else { self.min[axis] })
    }

    pub fn is_empty(&self) -> bool {
        (0..3).any(|axis| self.min[axis] > self.max[axis])
    }

    /// Faces count as inside.
    #[inline]
    pub fn contains(&self, point: &Vec3) -> bool {
        self.meets(&Self { min: *point, max: *point })
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (0..3).fold(true, |meet, axis| {
            meet & (self.min[axis] <= other.max[axis]) & (other.min[axis] <= self.max[axis])
        })
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub fn center(&self) -> Vec3 {
        0.5 * (self.min + self.max)
    }
}
