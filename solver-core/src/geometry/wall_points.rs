//! Where a sphere touches walls.
//!
//! Every wall is a set of pieces, and each piece near a sphere gives a plane. A piece that lies
//! wholly behind the plane of a nearer one cannot be reached and is dropped. That is why seams,
//! within a mesh or between walls, neither count twice nor trip a rolling sphere.

use super::planes::{AIMS, Crease, FLUSH, LOOK_AHEAD, Nearness, Plane};
use super::wall::{Piece, WallShape, direction};
use crate::Vec3;

/// A sphere's way through a step, as one wall sees it.
#[derive(Clone, Copy, Debug)]
pub struct Flight<'a> {
    pub wall: &'a WallShape,
    pub center: Vec3,
    /// The farthest that the centre may move, m.
    pub reach: f64,
    /// How it moves if it flies straight on, m.
    pub travel: Vec3,
}

/// A piece of wall near a sphere.
#[derive(Clone, Copy, Debug)]
pub struct WallPoint<'a> {
    /// The number that the wall was given to [`wall_points`] with, or the index of its [`Flight`].
    pub wall: usize,
    /// Of unit length, from the piece's nearest point to the sphere.
    pub normal: Vec3,
    /// From there to the centre, m; negative inside a solid.
    pub distance: f64,
    /// The plane on which the sphere would strike the piece, or pass it. At an edge or a corner that
    /// is not the nearest plane, which would turn the sphere too early and the wrong way.
    pub plane: Plane,
    /// A centre that moves by `s` comes nearer to a hollow wall than the plane says,
    /// by `(bend · s)² / 2`. Zero for flat and bulging walls.
    pub bend: Vec3,
    piece: Piece<'a>,
}

/// Fills `found` with the pieces of `walls` that a sphere at rest could meet if its centre moved by up
/// to `reach`, nearest first.
pub fn wall_points<'a>(
    walls: impl IntoIterator<Item = (usize, &'a WallShape)>,
    center: &Vec3,
    radius: f64,
    reach: f64,
    found: &mut Vec<WallPoint<'a>>,
) {
    found.clear();
    let mut last = None;
    for (number, wall) in walls {
        last.insert(Flight { wall, center: *center, reach, travel: Vec3::zeros() })
            .gather(number, radius, found);
    }
    if let Some(flight) = &last {
        Sphere { radius, flight: |_| flight }.choose(found);
    }
}

/// The same for a sphere that moves. The walls' frames may be shifted against each other.
pub fn aimed_points<'a>(flights: &[Flight<'a>], radius: f64, found: &mut Vec<WallPoint<'a>>) {
    found.clear();
    flights.iter().enumerate().for_each(|(index, flight)| flight.gather(index, radius, found));
    Sphere { radius, flight: |index| &flights[index] }.choose(found);
}

impl<'a> Flight<'a> {
    #[inline]
    fn gather(&self, wall: usize, radius: f64, found: &mut Vec<WallPoint<'a>>) {
        self.wall.visit_pieces(
            &self.center,
            radius + self.reach,
            |normal, distance, bend, piece| {
                let plane = Plane { normal, gap: distance - radius };
                found.push(WallPoint { wall, normal, distance, plane, bend, piece });
            },
        );
    }
}

impl WallPoint<'_> {
    /// How fast a hollow wall gains on the plane for a centre with this velocity, m/s².
    #[inline]
    pub fn centripetal(&self, velocity: &Vec3) -> f64 {
        self.bend.dot(velocity).powi(2)
    }
}

struct Sphere<F> {
    radius: f64,
    /// By [`WallPoint::wall`].
    flight: F,
}

impl<'f, F: Fn(usize) -> &'f Flight<'f>> Sphere<F> {
    fn slack(&self) -> f64 {
        FLUSH * 2.0 * self.radius
    }

    /// Gives the nearest piece its plane, drops those that it hides, and so on.
    #[inline]
    fn choose(&self, found: &mut Vec<WallPoint>) {
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut next = 0;
        while next < found.len() {
            self.prefer_floor(&mut found[next..]);
            let mut point = found[next];
            point.plane = match found[..next].iter().find_map(|floor| self.crease(floor, &point)) {
                None => self.aim(point, &found[next + 1..]),
                Some(Crease::Ramp(plane)) => plane,
                Some(Crease::Flush) => {
                    found.remove(next);
                    continue;
                }
            };
            found[next].plane = point.plane;
            next += 1;
            found.extract_if(next.., |other| self.hides(&point, other)).count();
        }
    }

    /// The edge of a step too low to count may be nearer than the floor before it, which then goes
    /// first.
    #[inline]
    fn prefer_floor(&self, points: &mut [WallPoint]) {
        let (edge, others) = (&points[0], points[1..].iter());
        let floor = others
            .take_while(|it| it.distance <= edge.distance + self.slack())
            .position(|it| self.hides(it, edge) && !self.hides(edge, it));
        if let Some(floor) = floor {
            points[..floor + 2].rotate_right(1);
        }
    }

    fn crease(&self, floor: &WallPoint, point: &WallPoint) -> Option<Crease> {
        let Plane { normal: up, gap } = floor.plane;
        if gap + self.radius - point.distance * point.normal.dot(&up) > self.slack() {
            return None;
        }
        let normal = point.piece.face(&up)?;
        let face = Plane { normal, gap: point.distance * point.normal.dot(&normal) - self.radius };
        let (radius, reach) = (self.radius, (self.flight)(point.wall).reach);
        let way = point.normal * -point.distance;
        floor.plane.crease(&face, &way, &Nearness { radius, reach, slack: self.slack() })
    }

    /// The plane of `point`, which may stand in for some of the `farther` ones.
    #[inline]
    fn aim(&self, mut point: WallPoint, farther: &[WallPoint]) -> Plane {
        let (Flight { center, travel, .. }, radius) = ((self.flight)(point.wall), self.radius);
        if let Piece::Dimple(profile, dimples) = point.piece {
            // A dimple is so tight that a sphere sliding along tangents would sink in step by step.
            // It gets the chord instead.
            let slide = travel - point.normal * point.normal.dot(travel);
            let there = center + slide;
            let lost = point.distance - dimples.distance(&profile.offset(&there), there.z);
            if lost > 1e-9 * radius && lost < slide.norm() {
                let (normal, length) =
                    direction(point.normal - slide * (lost / slide.norm_squared()));
                return Plane { normal, gap: point.plane.gap / length };
            }
        }
        let travel = travel * LOOK_AHEAD;
        for _ in 0..AIMS {
            let Some(share) = point.plane.crossing(&travel) else { break };
            let moved = travel * share;
            let there = |it: &WallPoint| {
                it.piece.away(&((self.flight)(it.wall).center + moved), &it.normal)
            };
            let Some((normal, distance)) = there(&point) else { break };
            let is_struck = |other: &WallPoint| {
                let nearer = (distance - 1e-9 * radius).min(radius + self.slack());
                self.hides(&point, other) && there(other).is_none_or(|(_, it)| it < nearer)
            };
            if distance - radius < 1e-9 * radius || farther.iter().any(is_struck) {
                break;
            }
            let gap = distance - radius - normal.dot(&moved);
            if gap < 0.0 {
                return point.plane.passing(&Plane { normal, gap: distance - radius }, &travel);
            }
            point.plane = Plane { normal, gap };
        }
        point.plane
    }

    /// Whether all of `other`'s piece is behind the plane of `point`, or flush with it.
    fn hides(&self, point: &WallPoint, other: &WallPoint) -> bool {
        let (Plane { normal, gap }, center) = (point.plane, (self.flight)(other.wall).center);
        let behind = |at: Vec3| (at - center).dot(&normal) + gap + self.radius <= self.slack();
        match other.piece {
            Piece::Dimple(..) => false,
            Piece::HalfSpace => (other.normal - normal).norm_squared() < 1e-24,
            Piece::Block(block) => behind(block.farthest(&normal)),
            Piece::Triangle(corners) => corners.iter().copied().all(behind),
            Piece::Band(profile, ends, toward) => {
                // A plane met within a band about the same axis turns with the centre, so only the
                // half-plane matters. Any other plane must clear the whole ring.
                let turns = matches!(point.piece, Piece::Band(mine, _, side)
                    if normal.dot(&side) <= 0.0
                        && mine.offset(&(self.flight)(point.wall).center) == profile.offset(&center));
                let level = || normal.xy().try_normalize(0.0).unwrap_or_default().push(0.0);
                let (toward, [x, y]) = (if turns { toward } else { level() }, profile.axis_at);
                ends.iter().all(|end| behind(Vec3::new(x, y, end.y) + toward * end.x))
            }
        }
    }
}
