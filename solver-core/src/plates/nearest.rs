//! The place at which a part of a plate comes nearest to something, by Newton's method.

use super::cells::{Along, Middle, ends};
use crate::Vec3;
use crate::contact::direction;
use nalgebra::{Matrix2, Vector2};
use scree_flexible::{Frame, Place, Plate};

/// A shorter move than this is not made, in elements.
const SETTLED: f64 = 1e-5;

/// Nor a longer one at once.
const LONGEST_MOVE: f64 = 0.5;

/// A slider makes at most so many at a time.
pub(super) const MOVES: usize = 16;

/// A move gains little if that is under this share of half the plate's thickness.
const SLIGHT: f64 = 1e-3;

/// Of the length of one move.
const MOST_TRIALS: usize = 6;

/// A slider stops this far short of its element's side, so that it is known which element it is in.
const HAIR: f64 = 1e-8;

/// Curvatures are found over this share of the plate's thickness.
const DIFFERENCE: f64 = 0.005;

/// Something that a plate may touch.
pub(super) trait Distance {
    /// The unit vector from it to a point, and the length of that way, m.
    fn to(&mut self, point: &Vec3) -> (Vec3, f64);

    /// If it is a ball.
    fn radius(&self) -> Option<f64> {
        None
    }
}

/// A centre and a radius.
#[derive(Clone, Copy)]
pub(super) struct Ball(pub Vec3, pub f64);

impl Distance for Ball {
    #[inline]
    fn to(&mut self, point: &Vec3) -> (Vec3, f64) {
        let (outward, distance) = direction(&(point - self.0));
        (outward, distance - self.1)
    }

    fn radius(&self) -> Option<f64> {
        Some(self.1)
    }
}

/// A place that slides over a window of a plate, to where that is nearest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slider {
    pub at: Along,
    /// The middle of the window.
    pub home: Along,
    /// The least and the greatest place.
    window: [Along; 2],
    /// The distance that it takes to draw it from home is half of this times the square of the way, m.
    /// That gives faces that lie flat on each other points that are spread out and stay put.
    tether: Along,
    /// How far the curvature there is the partner's and not the plate's, from 0 to 1.
    sharpness: f64,
    /// For each axis, whether it rests in a crease. Elements meet at a slight angle between their nodes.
    creased: [bool; 2],
}

/// What a slider finds at a place.
#[derive(Clone, Copy)]
pub(super) struct Nearest {
    pub place: Place,
    pub frame: Frame,
    /// From the partner to the middle surface.
    pub outward: Vec3,
    /// m.
    pub distance: f64,
}

impl Slider {
    /// With the whole plate for its window.
    pub fn free(plate: &Plate, at: Along) -> Self {
        Self {
            at,
            home: at,
            window: ends(plate),
            tether: [0.0; 2],
            sharpness: 1.0,
            creased: [false; 2],
        }
    }

    /// It goes at most `range` from `home`, and so far only to come `gain` metres nearer.
    pub fn tethered(plate: &Plate, home: Along, range: Along, gain: f64) -> Self {
        let [least, most] = ends(plate);
        let side = |sign: f64| {
            [0, 1].map(|axis| (home[axis] + sign * range[axis]).clamp(least[axis], most[axis]))
        };
        let tether = range.map(|range| 2.0 * gain / (range * range));
        Self {
            at: side(0.0),
            home,
            window: [side(-1.0), side(1.0)],
            tether,
            sharpness: 1.0,
            creased: [false; 2],
        }
    }

    pub fn is_tethered(&self) -> bool {
        self.tether[0] > 0.0
    }

    /// The same, as near to `at` as it can go.
    pub fn moved_to(self, at: Along) -> Self {
        let [least, most] = self.window;
        Self { at: [0, 1].map(|axis| at[axis].clamp(least[axis], most[axis])), ..self }
    }

    /// What it makes least.
    pub fn cost(&self, found: &Nearest) -> f64 {
        let of = |axis: usize| 0.5 * self.tether[axis] * (self.at[axis] - self.home[axis]).powi(2);
        found.distance + of(0) + of(1)
    }

    #[inline]
    pub fn look(&self, middle: &Middle, partner: &mut impl Distance) -> Nearest {
        let place = middle.plate.mesh.place_at(self.at);
        let frame = place.frame(middle.coordinates);
        let (outward, distance) = partner.to(&frame.position);
        Nearest { place, frame, outward, distance }
    }

    /// Makes up to so many moves. It stops after one that gains little, unless that ends at the side of an
    /// element.
    pub fn settle(
        &mut self,
        middle: &Middle,
        partner: &mut impl Distance,
        moves: usize,
    ) -> Nearest {
        let mut here = self.look(middle, partner);
        for _ in 0..moves {
            self.cross_sides(middle, &mut here, partner);
            let way = self.newton(middle, &here, partner);
            let Some((next, there)) = self.downhill(way, middle, &here, partner) else { break };
            let gain = self.cost(&here) - next.cost(&there);
            let has_turned = (there.outward - here.outward).amax() > 1e-5;
            (*self, here) = (next, there);
            let is_held_up = (0..2).any(|axis| !self.creased[axis] && self.is_at_side(axis));
            if gain < SLIGHT * middle.half() && !is_held_up {
                if has_turned && partner.radius().is_none() {
                    // It may have come from a face to an edge, which is sharper.
                    self.newton(middle, &here, partner);
                }
                break;
            }
        }
        here
    }

    /// A lower place on this way, within its element.
    fn downhill(
        &self,
        mut way: Vector2<f64>,
        middle: &Middle,
        here: &Nearest,
        partner: &mut impl Distance,
    ) -> Option<(Self, Nearest)> {
        for _ in 0..MOST_TRIALS {
            let within = |axis: usize| {
                let first = self.at[axis].floor();
                (self.at[axis] + way[axis]).clamp(first + HAIR, first + 1.0 - HAIR)
            };
            let next = self.moved_to([within(0), within(1)]);
            let moved = Vector2::from(next.at) - Vector2::from(self.at);
            if moved.amax() < SETTLED {
                break;
            }
            let there = next.look(middle, partner);
            let rise = next.cost(&there) - self.cost(here);
            if rise < 0.0 {
                return Some((next, there));
            }
            // Past a corner of the partner the cost is like a V, whose point is where the two tangents cross.
            let (near, far) = (self.slope(here).dot(&moved), next.slope(&there).dot(&moved));
            let share = if near < 0.0 && far > 0.0 { (far - rise) / (far - near) } else { 0.25 };
            way *= share.clamp(0.01, 0.5) * moved.norm() / way.norm();
        }
        None
    }

    fn is_at_side(&self, axis: usize) -> bool {
        (self.at[axis] - self.at[axis].round()).abs() < 2.0 * SETTLED
    }

    /// That of the cost.
    fn slope(&self, here: &Nearest) -> Vector2<f64> {
        let of = |axis: usize| {
            here.outward.dot(&here.frame.tangents[axis])
                + self.tether[axis] * (self.at[axis] - self.home[axis])
        };
        Vector2::new(of(0), of(1))
    }

    /// Goes over to the next element where the cost falls toward it, unless it rises again there.
    fn cross_sides(&mut self, middle: &Middle, here: &mut Nearest, partner: &mut impl Distance) {
        for axis in 0..2 {
            let side = self.at[axis].round();
            let onward = if self.at[axis] < side { 1.0 } else { -1.0 };
            self.creased[axis] = false;
            if self.is_at_side(axis) && self.slope(here)[axis] * onward < 0.0 {
                let mut across = self.at;
                across[axis] = side + onward * HAIR;
                let next = self.moved_to(across);
                let there = next.look(middle, partner);
                if next.slope(&there)[axis] * onward < 0.0 {
                    (*self, *here) = (next, there);
                } else {
                    self.creased[axis] = true;
                }
            }
        }
    }

    /// Whether it is at an edge of the plate or in a crease, for each axis.
    fn is_at_edge(&self, plate: &Plate) -> [bool; 2] {
        let is_at =
            |axis: usize, ends: [Along; 2]| ends.iter().any(|end| end[axis] == self.at[axis]);
        [0, 1]
            .map(|axis| self.creased[axis] || is_at(axis, self.window) && is_at(axis, ends(plate)))
    }

    /// The move to where the cost is least by its slope and its curvature.
    fn newton(
        &mut self,
        middle: &Middle,
        here: &Nearest,
        partner: &mut impl Distance,
    ) -> Vector2<f64> {
        let Nearest { frame: Frame { position, tangents, seconds }, outward, distance, .. } = here;
        let rises = Vector2::from(tangents.map(|tangent| outward.dot(&tangent)));
        let (tether, mut slope) = (Vector2::from(self.tether), self.slope(here));
        let [xx, yy, xy] = seconds.map(|second| outward.dot(&second));
        let metric = Matrix2::from_fn(|a, b| tangents[a].dot(&tangents[b]));

        // It is the square of the distance that is like a parabola, and the rises make up for that.
        let (least, steep) = (0.1 * middle.half(), rises * rises.transpose());
        let (theirs, per_distance) = match partner.radius() {
            Some(radius) => {
                let per_distance = (distance + radius).max(least).recip();
                ((metric - steep) * per_distance, per_distance)
            }
            None => {
                let turns = [0, 1].map(|axis| {
                    let way = -2.0 * DIFFERENCE * middle.half() / metric[(axis, axis)].sqrt();
                    let way = way * slope[axis].signum();
                    (partner.to(&(position + tangents[axis] * way)).0 - outward) / way
                });
                let turn = |a: usize, b: usize| turns[a].dot(&tangents[b]);
                let across = 0.5 * (turn(0, 1) + turn(1, 0));
                let [x, y] = [0, 1].map(|axis| turn(axis, axis).max(0.0));
                let across = across.clamp(-(x * y).sqrt(), (x * y).sqrt());
                (Matrix2::new(x, across, across, y), distance.max(middle.half()).recip())
            }
        };
        let inner = Vector2::from(self.is_at_edge(middle.plate).map(|it| f64::from(!it)));
        let [sharp, own] = [theirs.diagonal(), Vector2::new(xx.abs(), yy.abs()) + 0.01 * tether]
            .map(|it| it.dot(&inner).powi(2));
        self.sharpness = sharp / (sharp + own).max(f64::MIN_POSITIVE);

        let mut curvature = theirs + steep * per_distance + Matrix2::new(xx, xy, xy, yy);
        for axis in 0..2 {
            curvature[(axis, axis)] += tether[axis];
            if self.creased[axis]
                || self.at[axis] == self.window[usize::from(slope[axis] < 0.0)][axis]
            {
                (slope[axis], curvature[(0, 1)], curvature[(1, 0)]) = (0.0, 0.0, 0.0);
                curvature[(axis, axis)] = curvature[(axis, axis)].abs();
            }
        }
        let [a, b, _, c] = curvature.data.0.as_flattened()[..] else { unreachable!() };
        let lowest = 0.5 * (a + c) - (0.25 * (a - c) * (a - c) + b * b).sqrt();
        let lift = (slope.norm() / LONGEST_MOVE - lowest).max(0.0) + 1e-12 * metric.trace().sqrt();
        let (a, c) = (a + lift, c + lift);
        Vector2::new(b * slope.y - c * slope.x, b * slope.x - a * slope.y) / (a * c - b * b)
    }

    /// The normal of the contact, from the plate to its partner. Where two smooth surfaces touch, both
    /// have the same. Beside that place, the flatter one's is the truer, and gives a slide no bumps.
    pub fn normal(&self, plate: &Plate, found: &Nearest) -> Vec3 {
        let Nearest { frame, outward, .. } = found;
        let along = |axis: usize| {
            let tangent = &frame.tangents[axis];
            tangent * (tangent.dot(outward) / tangent.norm_squared())
        };
        let lean = match self.is_at_edge(plate) {
            [false, false] => outward - frame.normal() * frame.normal().dot(outward),
            [false, true] => along(0),
            [true, false] => along(1),
            [true, true] => Vec3::zeros(),
        };
        (lean * self.sharpness - outward).try_normalize(1e-6).unwrap_or(-outward)
    }
}
