//! One piece against several that may join up: walls, triangles, or the pieces of a compound.
//!
//! As for spheres, a piece of ground that is wholly behind the plane of another's contact has no
//! normal of its own. If it is flush with that plane, the two make one face.

use super::convex::{Convex, Kind};
use super::outline::{self, SAME};
use super::{manifold, pair};
use crate::Vec3;
use crate::shape::Narrow;
use crate::shape::Point;
use std::ops::Range;

/// A piece may stick out of a plane by this share of the body's thickness and count as behind it.
const FLUSH: f64 = 1e-4;

/// A normal with this cosine to a face's, a degree and a half, is that face's.
const ALIGNED: f64 = 0.9997;

/// A corner in a seam may be this many times deeper than its way out of either piece.
const SHARPEST: f64 = 10.0;

/// The most points to keep on ground that falls away behind a contact's plane.
const LOWER_POINTS: usize = 4;

/// Points, each with the tag of its piece.
type Tagged = Vec<(usize, Point)>;

pub(super) struct Ground<'a> {
    body: &'a Convex<'a>,
    margin: f64,
    narrow: Narrow,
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

/// What of a piece the body meets.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Edge,
    Face,
    /// The plane of a face that it is about to climb.
    Ramp,
}

impl Hit<'_> {
    /// How far along `normal` the piece begins.
    fn level(&self, normal: &Vec3) -> f64 {
        match self.piece.kind {
            Kind::Plane if (self.piece.axis(2) + normal).norm_squared() > 1e-24 => f64::MIN,
            _ => normal.dot(&self.piece.support(&-normal)),
        }
    }
}

fn lowest(points: &[Point]) -> Option<Point> {
    points.iter().copied().min_by(|a, b| a.gap.total_cmp(&b.gap))
}

impl<'a> Ground<'a> {
    pub fn under(body: &'a Convex<'a>, margin: f64, narrow: Narrow) -> Self {
        Self { body, margin, narrow, hits: Vec::new(), points: Vec::new() }
    }

    /// Its points will come with `tag`.
    pub fn add(&mut self, tag: usize, piece: Convex<'a>) {
        let start = self.points.len();
        pair::meet(self.body, &piece, self.margin, self.narrow, &mut self.points);
        if let Some(lowest) = lowest(&self.points[start..]) {
            let points = start..self.points.len();
            self.hits.push(Hit { piece, tag, points, lowest, role: Role::Edge, under: 0 });
        }
    }

    pub fn finish(mut self, mut each: impl FnMut(usize, Point)) {
        match &self.hits[..] {
            [] => return,
            [only] => return self.points.iter().for_each(|point| each(only.tag, *point)),
            _ => self.hits.sort_by(|a, b| a.lowest.gap.total_cmp(&b.lowest.gap)),
        }
        if !self.body.is_round() {
            (0..self.hits.len()).for_each(|index| self.prefer_face(index));
            (0..self.hits.len()).for_each(|index| self.round_crease(index));
        }
        self.hide();
        let (same, mut kept) = (SAME * self.body.thickness, Tagged::new());
        for index in 0..self.hits.len() {
            if self.hits[index].under != index {
                continue;
            } else if self.body.is_round() {
                each(self.hits[index].tag, self.hits[index].lowest);
                continue;
            }
            let (points, mut lower) = match self.whole_face(index) {
                Some(points) => (points, Vec::new()),
                None => self.face(index),
            };
            let mut keep = |&(tag, point): &(usize, Point)| {
                let twin = |(_, it): &(usize, Point)| {
                    (it.at - point.at).norm() < same && it.normal.dot(&point.normal) > 1.0 - 1e-6
                };
                let new = !kept.iter().any(twin);
                kept.extend(new.then_some((tag, point)));
                new
            };
            points.iter().for_each(|point| _ = keep(point));
            lower.sort_by(|a, b| a.1.gap.total_cmp(&b.1.gap));
            lower.iter().filter(|point| keep(point)).take(LOWER_POINTS).count();
        }
        kept.into_iter().for_each(|(tag, point)| each(tag, point));
    }

    /// Makes a piece's points anew along `normal`, with `otherwise` if that is lower. If there are
    /// none, it keeps those that it had.
    fn turn(&mut self, index: usize, normal: &Vec3, otherwise: Option<Point>) -> bool {
        let (hit, start) = (&mut self.hits[index], self.points.len());
        let least = manifold::clip(self.body, &hit.piece, normal, self.margin, &mut self.points);
        let slack = FLUSH * self.body.thickness;
        self.points.extend(otherwise.filter(|it| it.gap < self.margin && it.gap + slack < least));
        if let Some(lowest) = lowest(&self.points[start..]) {
            (hit.points, hit.lowest) = (start..self.points.len(), lowest);
        }
        self.points.len() > start
    }

    /// A corner that has sunk in right at a seam is nearer to leaving each piece sideways than
    /// upwards, but not to leaving both.
    fn prefer_face(&mut self, index: usize) {
        let (Hit { piece, lowest, .. }, slack) = (&self.hits[index], FLUSH * self.body.thickness);
        let deepest = self.hits.iter().map(|it| it.lowest.gap).fold(0.0, f64::min);
        let (mut aligned, mut sunk) = (None, None::<Point>);
        piece.visit_faces(self.body, |outward, at, gap| {
            let (normal, foot) = (-outward, at - gap * outward);
            let is_flush = |(other, hit): (usize, &Hit)| {
                other != index && (hit.level(&normal) - normal.dot(&foot)).abs() <= slack
            };
            if normal.dot(&lowest.normal) > ALIGNED {
                aligned = Some(normal);
            }
            if gap >= sunk.map_or(SHARPEST * deepest - slack, |it| it.gap)
                && piece.away(&foot).1 < 1e-3 * slack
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

    /// Where a face rises from the one that the body is on, the body has sunk below the edge between
    /// them and would catch on it. It meets the plane of the rising face instead.
    fn round_crease(&mut self, index: usize) {
        let (hit, slack) = (&self.hits[index], FLUSH * self.body.thickness);
        let (Role::Edge, Some((outward, at, gap))) = (hit.role, hit.piece.best_face(self.body))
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
    /// edge may be one that the body can never meet, so it comes last, and hides no face.
    fn hide(&mut self) {
        let (count, slack) = (self.hits.len(), FLUSH * self.body.thickness);
        self.hits.iter_mut().enumerate().for_each(|(index, hit)| hit.under = index);
        for (by_edges, index) in
            [false, true].into_iter().flat_map(|it| (0..count).rev().map(move |index| (it, index)))
        {
            let hit = &self.hits[index];
            let hides = |&other: &usize| {
                let (cover, normal) = (&self.hits[other], &self.hits[other].lowest.normal);
                cover.under == other
                    && if by_edges {
                        other < index
                    } else {
                        other != index && cover.role != Role::Edge
                    }
                    && hit.level(normal) >= cover.level(normal) - slack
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
        let (Hit { lowest, role, .. }, slack) = (&self.hits[top], FLUSH * self.body.thickness);
        let members = || self.hits.iter().filter(|it| it.under == top);
        if *role == Role::Edge || *role == Role::Face && members().count() == 1 {
            return None;
        }
        let (plane, mut points) = (Convex::plane(lowest.flipped().at, -lowest.normal), Vec::new());
        pair::meet(self.body, &plane, self.margin, self.narrow, &mut points);
        let within = if *role == Role::Ramp { self.margin.max(slack) } else { slack };
        let tagged = |point: Point| {
            let foot = point.flipped().at;
            members().find(|it| it.piece.away(&foot).1 <= within).map(|it| (it.tag, point))
        };
        points.into_iter().map(tagged).collect()
    }

    /// The points of a piece and all that are flush with it, and the points of lower ones.
    fn face(&mut self, top: usize) -> (Tagged, Tagged) {
        let (normal, slack) = (self.hits[top].lowest.normal, FLUSH * self.body.thickness);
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
            let mut ring = outline::of_loose(points.clone(), self.body.thickness);
            let least = lowest(&ring).map_or(f64::MAX, |point| point.gap);
            ring.extend(lowest(&points).filter(|point| point.gap + slack < least));
            flush.retain(|(_, point)| ring.contains(point));
        }
        (flush, lower)
    }
}
