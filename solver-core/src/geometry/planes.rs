//! The planes that keep a moving solid out of convex pieces, and the rules that choose among them.
//! Spheres and shapes share these.

use crate::Vec3;

/// A piece may stick out of another's plane by this share of the grain's thickness and count as
/// flush with it. That is well under the overlap that is allowed by default.
pub const FLUSH: f64 = 2e-3;

/// Planes are aimed this many steps ahead, since speeds change within one.
pub const LOOK_AHEAD: f64 = 1.5;

/// The most rounds of Newton's method for the moment of impact on an edge.
pub const AIMS: usize = 8;

/// A face that rises from another by less than this many radians is a ramp.
const SHALLOW: f64 = 0.2;

/// By less than this, it may be the same face.
const LEVEL: f64 = 0.01;

/// A solid passes a ramp by if it is this many radii to one side of it.
const BESIDE: f64 = 0.25;

/// A plane that has a piece wholly behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// Of unit length, from the piece to the solid.
    pub normal: Vec3,
    /// To the solid's surface, m.
    pub gap: f64,
}

/// What a face is to a round solid on the floor that it rises from.
pub enum Crease {
    /// The floor stands in for it.
    Flush,
    /// The solid cannot strike the edge between them, and meets this plane instead.
    Ramp(Plane),
}

impl Plane {
    /// The share of `travel` after which the solid comes to it, if that is under 1.
    #[inline]
    pub fn crossing(&self, travel: &Vec3) -> Option<f64> {
        let approach = -self.normal.dot(travel);
        (self.gap > 0.0 && approach > self.gap).then(|| self.gap / approach)
    }

    /// One that the solid passes along. It is between this, which the solid has just come to, and
    /// `left`, which it is leaving by then. What is behind both is behind that too.
    pub fn passing(&self, left: &Self, travel: &Vec3) -> Self {
        let (approach, parting) = (-self.normal.dot(travel), left.normal.dot(travel));
        let normal = self.normal * parting + left.normal * approach;
        Self { normal: normal / normal.norm(), gap: left.gap * approach / normal.norm() }
    }

    /// Of a piece whose nearest point is in this floor or under it. `face` is the piece's plane that is
    /// most like the floor's, and `way` leads from the solid to that point.
    pub fn crease(&self, face: &Self, way: &Vec3, near: &Nearness) -> Option<Crease> {
        let (angle, sunk) = ((face.normal - self.normal).norm(), self.gap.min(0.0));
        if angle < LEVEL && self.gap - face.gap + angle * near.reach <= near.slack {
            return Some(Crease::Flush);
        }
        let (off, sideways) =
            (way.cross(&face.normal).norm(), way.dot(&face.normal.cross(&self.normal)));
        let ahead = (1e-6 * near.radius..near.reach + SHALLOW * near.radius).contains(&off)
            && sideways.abs() <= BESIDE * near.radius * angle;
        // It is to be sunk as far into the ramp as it is into the floor.
        (ahead && angle < SHALLOW && face.gap >= sunk - near.slack)
            .then_some(Crease::Ramp(Self { normal: face.normal, gap: face.gap - sunk }))
    }
}

/// The lengths by which a round solid judges a crease, m.
pub struct Nearness {
    pub radius: f64,
    pub reach: f64,
    /// See [`FLUSH`].
    pub slack: f64,
}
