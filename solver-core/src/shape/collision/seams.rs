//! One piece against several that may join up: walls, triangles, or the pieces of a compound.
//!
//! As for spheres, a piece of ground that is wholly behind the plane of another's contact has no
//! normal of its own. If it is flush with that plane, the two make one face.

use super::aim::{AimedPoint, Course, Travel};
use super::convex::{Convex, Kind};
use super::outline::{self, SAME};
use super::{Point, Scope, manifold, missed, pair};
use crate::Vec3;
use crate::geometry::planes::{AIMS, Crease, Nearness, Plane};
use std::ops::Range;

/// Gaps that differ by less than this share of the solid's thickness are as good as equal.
const EQUAL: f64 = 1e-4;

/// A normal with this cosine to a face's, a degree and a half, is that face's.
const ALIGNED: f64 = 0.9997;

/// A corner in a seam may be this many times deeper than its way out of either piece.
const SHARPEST: f64 = 10.0;

/// The most points to keep on ground that falls away behind a contact's plane.
const LOWER_POINTS: usize = 4;

/// Points, each with the tag of its piece.
type Tagged = Vec<(usize, Point)>;

pub(super) struct Ground<'a> {
    solid: &'a Convex<'a>,
    scope: Scope,
    /// A piece may stick out of a plane by this much and count as behind it, m.
    slack: f64,
    /// How many more times its planes may be aimed.
    pub aims: usize,
    hits: Vec<Hit<'a>>,
    points: Vec<Point>,
}

struct Hit<'a> {
    piece: Convex<'a>,
    tag: usize,
    points: Range<usize>,
    lowest: Point,
    role: Role,
    /// The one whose plane it is behind, or itself.
    under: usize,
}

/// What of a piece the solid meets.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Edge,
    Face,
    /// The plane of a face that it is about to climb.
    Ramp,
}

impl Hit<'_> {
    /// Whether all of another's piece is behind the plane of this, give or take `slack`.
    fn hides(&self, other: &Self, slack: f64) -> bool {
        other.level(&self.lowest.normal) >= self.level(&self.lowest.normal) - slack
    }

    /// How far along `normal` the piece begins.
    fn level(&self, normal: &Vec3) -> f64 {
        match self.piece.kind {
            Kind::Plane if (self.piece.axis(2) + normal).norm_squared() > 1e-24 => f64::MIN,
            _ => normal.dot(&self.piece.support(&-normal)),
        }
    }
}

#[inline]
pub(super) fn lowest(points: &[Point]) -> Option<&Point> {
    points.iter().reduce(|a, b| if b.gap < a.gap { b } else { a })
}

impl<'a> Ground<'a> {
    pub fn under(solid: &'a Convex<'a>, scope: Scope, slack: f64) -> Self {
        Self { solid, scope, slack, aims: AIMS, hits: Vec::new(), points: Vec::new() }
    }

    /// Its points will come with `tag`.
    pub fn add(&mut self, tag: usize, piece: Convex<'a>) {
        let start = self.points.len();
        pair::meet(self.solid, &piece, self.scope.margin, self.scope.narrow, &mut self.points);
        if let Some(&lowest) = lowest(&self.points[start..]) {
            let points = start..self.points.len();
            self.hits.push(Hit { piece, tag, points, lowest, role: Role::Edge, under: 0 });
        }
    }

    /// `travels` gives, for a tag, those of the solid and of that piece.
    pub fn finish<'t>(
        mut self,
        travels: impl Fn(usize) -> [&'t Travel; 2],
        mut each: impl FnMut(AimedPoint),
    ) {
        if let [only] = &self.hits[..] {
            return match self.aim(0, &only.lowest, travels(only.tag)) {
                Some(aimed) => aimed.into_iter().for_each(each),
                None => {
                    self.points.iter().for_each(|point| each(AimedPoint::of(only.tag, point)));
                    self.missed(0, &self.points, travels(only.tag)).into_iter().for_each(each);
                }
            };
        }
        self.hits.sort_by(|a, b| a.lowest.gap.total_cmp(&b.lowest.gap));
        if self.solid.is_round() {
            (0..self.hits.len()).for_each(|index| self.prefer_floor(index));
            self.hide();
            (0..self.hits.len()).for_each(|index| self.roll_over_crease(index));
        } else {
            (0..self.hits.len()).for_each(|index| self.prefer_face(index));
            (0..self.hits.len()).for_each(|index| self.round_crease(index));
            self.hide();
        }
        let (same, mut kept) = (SAME * self.solid.thickness, Tagged::new());
        for index in 0..self.hits.len() {
            let Hit { under, tag, lowest: own, .. } = self.hits[index];
            if under != index {
                continue;
            }
            let (points, mut lower) = match self.solid.is_round() {
                true => Default::default(),
                false => {
                    self.whole_face(index).map_or_else(|| self.face(index), |it| (it, Vec::new()))
                }
            };
            let first = points.iter().map(|it| &it.1).min_by(|a, b| a.gap.total_cmp(&b.gap));
            if let Some(aimed) = self.aim(index, first.unwrap_or(&own), travels(tag)) {
                aimed.into_iter().for_each(&mut each);
                continue;
            } else if self.solid.is_round() {
                each(AimedPoint::of(tag, &own));
            }
            let mut keep = |&(tag, point): &(usize, Point)| {
                let twin = |(_, it): &(usize, Point)| {
                    (it.at - point.at).norm() < same && it.normal.dot(&point.normal) > 1.0 - 1e-6
                };
                let new = !kept.iter().any(twin);
                kept.extend(new.then_some((tag, point)));
                new
            };
            points.iter().for_each(|point| _ = keep(point));
            let held: Vec<_> = points.iter().chain(&lower).map(|it| it.1).collect();
            self.missed(index, &held, travels(tag)).into_iter().for_each(&mut each);
            lower.sort_by(|a, b| a.1.gap.total_cmp(&b.1.gap));
            lower.iter().filter(|point| keep(point)).take(LOWER_POINTS).count();
        }
        kept.iter().for_each(|(tag, point)| each(AimedPoint::of(*tag, point)));
    }

    /// The points of a piece and all that it hides, if the solid would not strike them at `lowest`.
    #[inline]
    fn aim(&self, top: usize, lowest: &Point, travels: [&Travel; 2]) -> Option<Vec<AimedPoint>> {
        let hit = Some(&self.hits[top]).filter(|hit| hit.role != Role::Ramp)?;
        let course = Course::of([self.solid, &hit.piece], travels, lowest, self.aims)?;
        let hidden = self.hits.iter().filter(|it| it.under == top);
        let pieces: Vec<_> = hidden.map(|it| (it.tag, &it.piece)).collect();
        course.aim(self.solid, &pieces, self.scope, self.slack)
    }

    /// What the `points` of a piece and all that it hides will lack. A corner that comes down in a
    /// seam is not stopped from the side.
    fn missed(&self, top: usize, points: &[Point], travels: [&Travel; 2]) -> Option<AimedPoint> {
        let Point { normal, gap, .. } = *lowest(points)?;
        let mut near = self
            .hits
            .iter()
            .filter(|it| it.under == top && it.lowest.gap < gap + 0.1 * self.solid.thickness);
        near.find_map(|hit| {
            let aimed = missed::point([self.solid, &hit.piece], travels, points)?;
            let is_seam = self.hits.len() > 1 && aimed.point.normal.dot(&normal) < ALIGNED;
            (!is_seam).then_some(AimedPoint { obstacle: hit.tag, ..aimed })
        })
    }

    /// The edge of a step too low to count may be nearer to a round solid than the floor before it,
    /// which then goes first.
    fn prefer_floor(&mut self, index: usize) {
        let (edge, others) = (&self.hits[index], self.hits[index + 1..].iter());
        let floor = others
            .take_while(|it| it.lowest.gap <= edge.lowest.gap + self.slack)
            .position(|it| it.hides(edge, self.slack) && !edge.hides(it, self.slack));
        if let Some(floor) = floor {
            self.hits[index..index + floor + 2].rotate_right(1);
        }
    }

    /// A round solid cannot strike an edge that lies in the floor under it. See [`Plane::crease`].
    fn roll_over_crease(&mut self, index: usize) {
        let (hit, radius) = (&self.hits[index], self.solid.radius);
        let (near, edge) = (
            Nearness { radius, reach: self.scope.margin, slack: self.slack },
            hit.lowest.flipped().at,
        );
        let over = |(top, floor): (usize, &Hit)| {
            let Point { normal: down, at, gap } = floor.lowest;
            if hit.under != index || floor.under != top || gap - down.dot(&(edge - at)) > self.slack
            {
                return None;
            }
            let (normal, tip, height) = hit.piece.best_face(self.solid)?;
            let face = Plane { normal, gap: height };
            Some((top, tip, Plane { normal: -down, gap }.crease(&face, &(edge - tip), &near)?))
        };
        match self.hits[..index].iter().enumerate().find_map(over) {
            Some((top, _, Crease::Flush)) => {
                self.hits.iter_mut().filter(|it| it.under == index).for_each(|it| it.under = top)
            }
            Some((_, at, Crease::Ramp(Plane { normal, gap }))) => {
                let hit = &mut self.hits[index];
                (hit.lowest, hit.role) = (Point { normal: -normal, at, gap }, Role::Ramp);
            }
            None => {}
        }
    }

    /// Makes a piece's points anew along `normal`, with `otherwise` if that is lower. If there are
    /// none, it keeps those that it had.
    fn turn(&mut self, index: usize, normal: &Vec3, otherwise: Option<Point>) -> bool {
        let (hit, start) = (&mut self.hits[index], self.points.len());
        let least =
            manifold::clip(self.solid, &hit.piece, normal, self.scope.margin, &mut self.points);
        let slack = EQUAL * self.solid.thickness;
        self.points
            .extend(otherwise.filter(|it| it.gap < self.scope.margin && it.gap + slack < least));
        if let Some(&lowest) = lowest(&self.points[start..]) {
            (hit.points, hit.lowest) = (start..self.points.len(), lowest);
        }
        self.points.len() > start
    }

    /// A corner that has sunk in right at a seam is nearer to leaving each piece sideways than
    /// upwards, but not to leaving both.
    fn prefer_face(&mut self, index: usize) {
        let (Hit { piece, lowest, .. }, slack) = (&self.hits[index], self.slack);
        let deepest = self.hits.iter().map(|it| it.lowest.gap).fold(0.0, f64::min);
        let (mut aligned, mut sunk) = (None, None::<Point>);
        piece.visit_faces(self.solid, |outward, at, gap| {
            let (normal, foot) = (-outward, at - gap * outward);
            let is_flush = |(other, hit): (usize, &Hit)| {
                other != index && (hit.level(&normal) - normal.dot(&foot)).abs() <= slack
            };
            if normal.dot(&lowest.normal) > ALIGNED {
                aligned = Some(normal);
            }
            if gap >= sunk.map_or(SHARPEST * deepest - slack, |it| it.gap)
                && piece.away(&foot).1 < 1e-3 * EQUAL * self.solid.thickness
                && self.hits.iter().enumerate().any(is_flush)
            {
                sunk = Some(Point { normal, at, gap });
            }
        });
        let Some(normal) = sunk.map(|it| it.normal).or(aligned) else { return };
        if normal == lowest.normal || self.turn(index, &normal, sunk) {
            self.hits[index].role = Role::Face;
        }
    }

    /// Where a face rises from the one that the solid is on, the solid has sunk below the edge between
    /// them and would catch on it. It meets the plane of the rising face instead.
    fn round_crease(&mut self, index: usize) {
        let (hit, slack) = (&self.hits[index], self.slack);
        let (Role::Edge, Some((outward, at, gap))) = (hit.role, hit.piece.best_face(self.solid))
        else {
            return;
        };
        let (level, edge) = (outward.dot(&at) - gap, hit.lowest.flipped().at);
        let is_floor = |floor: &Hit| {
            let (down, bearing) = (&floor.lowest.normal, floor.lowest.flipped().at);
            floor.role == Role::Face
                && gap >= floor.lowest.gap.min(0.0) - slack
                && down.dot(&outward) < -0.1
                && down.dot(&(edge - bearing)) >= -slack
                && hit.level(down) < down.dot(&bearing) - slack
                && outward.dot(&bearing) >= level - slack
                && [1.0, -1.0].iter().all(|side| {
                    // It may be about to pass the face by.
                    let along = down.cross(&outward).try_normalize(0.0).unwrap_or(*down) * *side;
                    hit.level(&along) <= along.dot(&self.solid.support(&along)) + slack
                })
        };
        if self.hits.iter().any(is_floor) {
            let at = hit.lowest.at;
            let point = Point { normal: -outward, at, gap: outward.dot(&at) - level };
            if self.turn(index, &-outward, Some(point)) {
                self.hits[index].role = Role::Ramp;
            }
        }
    }

    /// Sets each piece's `under`. Of two that hide each other, the nearer stays. The plane at an
    /// edge may be one that the solid can never meet, so it comes last, and hides no face.
    fn hide(&mut self) {
        let (count, slack) = (self.hits.len(), self.slack);
        self.hits.iter_mut().enumerate().for_each(|(index, hit)| hit.under = index);
        for (by_edges, index) in
            [false, true].into_iter().flat_map(|it| (0..count).rev().map(move |index| (it, index)))
        {
            let hit = &self.hits[index];
            let hides = |&other: &usize| {
                let cover = &self.hits[other];
                cover.under == other
                    && if by_edges {
                        other < index
                    } else {
                        other != index && cover.role != Role::Edge
                    }
                    && cover.hides(hit, slack)
            };
            if hit.under == index
                && (!by_edges || hit.role == Role::Edge)
                && let Some(cover) = (0..count).find(hides)
            {
                self.hits.iter_mut().filter(|it| it.under == index).for_each(|it| it.under = cover);
            }
        }
    }

    /// The points that an endless plane would give, if the pieces in that plane are under all of them.
    fn whole_face(&self, top: usize) -> Option<Tagged> {
        let (Hit { lowest, role, .. }, slack) = (&self.hits[top], self.slack);
        let members = || self.hits.iter().filter(|it| it.under == top);
        if *role == Role::Edge || *role == Role::Face && members().count() == 1 {
            return None;
        }
        let (plane, mut points) = (Convex::plane(lowest.flipped().at, -lowest.normal), Vec::new());
        pair::meet(self.solid, &plane, self.scope.margin, self.scope.narrow, &mut points);
        let within = if *role == Role::Ramp { self.scope.margin.max(slack) } else { slack };
        let tagged = |point: Point| {
            let foot = point.flipped().at;
            members().find(|it| it.piece.away(&foot).1 <= within).map(|it| (it.tag, point))
        };
        points.into_iter().map(tagged).collect()
    }

    /// The points of a piece and all that are flush with it, and the points of lower ones.
    fn face(&mut self, top: usize) -> (Tagged, Tagged) {
        let (normal, slack) = (self.hits[top].lowest.normal, self.slack);
        let (level, mut flush, mut lower) = (self.hits[top].level(&normal), Vec::new(), Vec::new());
        let own = self.hits[top].points.len();
        let tagged = |hit: &Hit, points: &[Point]| {
            points[hit.points.clone()].iter().map(|point| (hit.tag, *point)).collect::<Vec<_>>()
        };
        flush.extend(tagged(&self.hits[top], &self.points));
        for index in 0..self.hits.len() {
            if index == top || self.hits[index].under != top {
                continue;
            }
            if self.hits[index].lowest.normal != normal && !self.hits[index].piece.is_round() {
                self.hits[index].points = 0..0;
                self.turn(index, &normal, None);
            }
            for (tag, point) in tagged(&self.hits[index], &self.points) {
                let on_plane = normal.dot(&point.flipped().at) <= level + slack;
                (if on_plane { &mut flush } else { &mut lower }).push((tag, point));
            }
        }
        if flush.len() > own {
            let points: Vec<Point> = flush.iter().map(|(_, point)| *point).collect();
            let mut ring = outline::of_loose(points.clone(), self.solid.thickness);
            let least = lowest(&ring).map_or(f64::MAX, |point| point.gap);
            ring.extend(
                lowest(&points).filter(|point| point.gap + EQUAL * self.solid.thickness < least),
            );
            flush.retain(|(_, point)| ring.contains(point));
        }
        (flush, lower)
    }
}
