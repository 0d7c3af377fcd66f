//! Aiming a plane at where two pieces would strike each other, or pass.
//!
//! The plane through their nearest points is endless, and would stop a piece that is going to miss.
//! So the piece is moved on to that plane, and its points are found again there.

use super::convex::{Convex, Kind};
use super::seams::Ground;
use super::{Point, Scope};
use crate::Vec3;
use crate::geometry::planes::{FLUSH, LOOK_AHEAD, Plane};

/// Normals that differ by less than this are one.
const UNTURNED: f64 = 1e-9;

/// How a solid moves within a step if it keeps its speeds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Travel {
    pub center: Vec3,
    /// Of the centre, m.
    pub shift: Vec3,
    /// About the centre, rad.
    pub turn: Vec3,
}

impl Travel {
    #[inline]
    pub fn at(&self, point: &Vec3) -> Vec3 {
        self.shift + self.turn.cross(&(point - self.center))
    }

    /// Of a piece's surface near `point`. A turn that leaves the surface where it is does not count.
    #[inline]
    fn of_piece(&self, piece: &Convex, point: &Vec3) -> Vec3 {
        self.at(&match piece.kind {
            Kind::Ball(_) | Kind::Ellipsoid(_) => piece.position,
            Kind::Capsule { .. } | Kind::Cylinder { .. } => {
                piece.position + piece.axis(2) * piece.axis(2).dot(&(point - piece.position))
            }
            _ => *point,
        })
    }
}

/// A point of contact that may have been aimed.
#[derive(Clone, Copy, Debug)]
pub struct AimedPoint {
    /// The index of the second among the obstacles.
    pub obstacle: usize,
    pub point: Point,
    /// The point of the second that the first's will meet, where that is now.
    pub far: Vec3,
    /// Between the surfaces, m.
    pub true_gap: f64,
}

impl AimedPoint {
    #[inline]
    pub(super) fn of(obstacle: usize, point: &Point) -> Self {
        Self {
            obstacle,
            point: *point,
            far: point.at + point.normal * point.gap,
            true_gap: point.gap,
        }
    }

    /// As the second sees it.
    #[inline]
    pub fn flipped(self) -> Self {
        let point = Point { normal: -self.point.normal, at: self.far, ..self.point };
        Self { point, far: self.point.at, ..self }
    }
}

/// The way of a piece that will come to the plane of its lowest point, and slide on the way there.
pub(super) struct Course {
    lowest: Point,
    /// To that plane, and in all, m.
    moved: Vec3,
    travel: Vec3,
    aims: usize,
}

impl Course {
    #[inline]
    pub fn of(
        [a, b]: [&Convex; 2],
        travels: [&Travel; 2],
        lowest: &Point,
        aims: usize,
    ) -> Option<Self> {
        if lowest.gap <= 0.0 || aims == 0 || matches!(b.kind, Kind::Plane) {
            return None;
        }
        let (Point { normal, at, gap }, far) = (*lowest, lowest.flipped().at);
        let travel = (travels[0].of_piece(a, &at) - travels[1].of_piece(b, &far)) * LOOK_AHEAD;
        let moved = travel * Plane { normal: -normal, gap }.crossing(&travel)?;
        // A round piece's thickness is also the measure of how its normal turns.
        let slight = FLUSH
            * match (a.is_round(), b.is_round()) {
                (true, false) => a.thickness,
                (false, true) => b.thickness,
                _ => a.thickness.min(b.thickness),
            };
        ((moved - normal * gap).norm_squared() > slight * slight).then_some(Self {
            lowest: *lowest,
            moved,
            travel,
            aims,
        })
    }

    /// The points of `solid` with `pieces`, which are all behind that plane and have tags. None if the
    /// plane is right as it is.
    #[inline(never)]
    pub fn aim(
        &self,
        solid: &Convex,
        pieces: &[(usize, &Convex)],
        scope: Scope,
        slack: f64,
    ) -> Option<Vec<AimedPoint>> {
        let (Self { lowest, moved, travel, aims }, there) = (self, solid.moved(&self.moved));
        let strikes = |&(_, piece): &(usize, &Convex)| {
            let near = FLUSH * solid.thickness.min(piece.thickness);
            !piece.is_round()
                && (piece.away(&(lowest.at + moved)).1 < near
                    || there.away(&lowest.flipped().at).1 < near)
        };
        if !solid.is_round() && pieces.iter().any(strikes) {
            return None;
        }
        let mut ground =
            Ground::under(&there, Scope { margin: scope.margin + moved.norm(), ..scope }, slack);
        ground.aims = aims - 1;
        pieces.iter().for_each(|&(tag, piece)| ground.add(tag, *piece));
        let (onward, still) = (
            Travel { shift: (travel - moved) / LOOK_AHEAD, ..Travel::default() },
            Travel::default(),
        );
        let (crossed, mut found) = (Plane { normal: -lowest.normal, gap: 0.0 }, Vec::new());
        let mut bring_back = |aimed: AimedPoint| {
            let Point { normal, at, gap } = aimed.point;
            let mut plane = Plane { normal: -normal, gap: gap.max(0.0) + normal.dot(moved) };
            if plane.gap < 0.0 {
                plane = crossed.passing(&Plane { gap: gap.max(0.0), ..plane }, travel);
            }
            let point = Point { normal: -plane.normal, at: at - moved, gap: plane.gap };
            found.push(AimedPoint { point, true_gap: lowest.gap, ..aimed });
        };
        ground.finish(|_| [&onward, &still], &mut bring_back as &mut dyn FnMut(AimedPoint));
        let is_turned = |it: &AimedPoint| (it.point.normal - lowest.normal).norm() >= UNTURNED;
        found.iter().any(is_turned).then_some(found)
    }
}
