//! The distances of points from one piece of a shape.

use super::Placed;
use super::convex::Convex;
use super::posed::Posed;
use crate::Vec3;

/// A piece in the world.
pub struct PlacedPiece<'a> {
    posed: Posed<'a>,
    /// None for a mesh.
    convex: Option<Convex<'a>>,
}

impl<'a> PlacedPiece<'a> {
    pub fn new(placed: &Placed<'a>, piece: usize) -> Self {
        let posed = Posed::new(placed);
        Self { convex: posed.convex(&placed.shape.pieces[piece]), posed }
    }

    /// Calls `each` with the unit vector from the piece to `point`, and the length of that way. Of a
    /// mesh it does so for at least the triangles within `range`.
    #[inline]
    pub fn visit_distances(&self, point: &Vec3, range: f64, mut each: impl FnMut(Vec3, f64)) {
        let mut visit = |convex: &Convex| {
            let (outward, distance) = convex.away(point);
            each(outward, distance)
        };
        match &self.convex {
            Some(convex) => visit(convex),
            None => self.posed.visit(point, range, |triangle| visit(&triangle)),
        }
    }
}
