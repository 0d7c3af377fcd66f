//! The search for the walls and the parts near grains.

use scree_core::contact::{AnchorGroup, Image};
use scree_core::geometry::{Aabb, Flight, WallPoint, aimed_points};
use scree_core::state::{History, Other};
use scree_core::{Grain, Model, Vec3};
use std::ops::Range;

/// A wall contact takes over a history only from a direction whose cosine to its own is above this.
const SAME_SIDE: f64 = 0.7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct WallContact {
    /// Index into the model's walls.
    pub wall: usize,
    /// From the wall to the image of it that is met, m.
    pub shift: Vec3,
    /// From the grain to the plane that will stop it.
    pub normal: Vec3,
    /// To that plane, m.
    pub gap: f64,
    /// To the wall itself, m.
    pub true_gap: f64,
    /// See [`WallPoint::centripetal`].
    pub centripetal: f64,
    pub history: History,
}

/// Narrows the anchors down from those near a tile to those near one of its clusters.
pub(super) struct NearAnchors<'a> {
    of_tile: Vec<AnchorGroup<'a>>,
    of_cluster: Vec<AnchorGroup<'a>>,
}

impl<'a> NearAnchors<'a> {
    pub fn of_tile(all: &[AnchorGroup<'a>], bounds: &Aabb) -> Self {
        let mut of_tile = all.to_vec();
        of_tile.iter_mut().zip(all).for_each(|(near, group)| near.narrow(group, bounds));
        of_tile.retain(|group| !group.is_empty());
        Self { of_cluster: of_tile.clone(), of_tile }
    }

    /// Whether any may be within the box.
    pub fn enter_cluster(&mut self, bounds: &Aabb) -> bool {
        let groups = self.of_cluster.iter_mut().zip(&self.of_tile);
        groups.for_each(|(near, group)| near.narrow(group, bounds));
        self.groups().next().is_some()
    }

    pub fn groups(&self) -> impl Iterator<Item = &AnchorGroup<'a>> {
        self.of_cluster.iter().filter(|group| !group.is_empty())
    }
}

/// Finds the walls that the spheres of one tile touch.
pub(super) struct WallSearch<'a> {
    pub near: NearAnchors<'a>,
    model: &'a Model,
    found: &'a mut Vec<WallContact>,
    flights: Vec<Flight<'a>>,
    /// For each of those.
    images: Vec<Image>,
    points: Vec<WallPoint<'a>>,
}

impl<'a> WallSearch<'a> {
    pub fn new(model: &'a Model, near: NearAnchors<'a>, found: &'a mut Vec<WallContact>) -> Self {
        found.clear();
        Self { near, model, found, flights: Vec::new(), images: Vec::new(), points: Vec::new() }
    }

    /// Finds the contacts of a sphere of the cluster, and returns where they are in `found`.
    pub fn search(&mut self, grain: &Grain, reach: f64, row: &[History]) -> Range<usize> {
        let first = self.found.len();
        for group in self.near.groups() {
            self.flights.clear();
            self.images.clear();
            group.flights(self.model, grain, reach, |image, flight| {
                self.images.push(image);
                self.flights.push(flight);
            });
            aimed_points(&self.flights, grain.radius, &mut self.points);
            self.found.extend(self.points.iter().map(|point| {
                let (Image { anchor, shift }, normal) =
                    (self.images[point.wall], -point.plane.normal);
                WallContact {
                    wall: anchor,
                    shift,
                    normal: group.trajectory.map_or(normal, |it| it.pose.rotation * normal),
                    gap: point.plane.gap,
                    true_gap: point.distance - grain.radius,
                    centripetal: point.centripetal(&group.velocity_of(grain, &shift)),
                    history: History::default(),
                }
            }));
        }
        if self.found.len() == first {
            return first..first;
        }
        // Each history goes to one contact, so the load on the grain is kept as contacts merge or part.
        for history in row {
            let Other::WallToward(normal) = history.partner.other() else { continue };
            let likeness = |contact: &WallContact| contact.normal.dot(&normal);
            let alike = self.found[first..].iter_mut().filter(|new| likeness(new) > SAME_SIDE);
            if let Some(nearest) = alike.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
                // A blow that the last step began is ended along the same line.
                if history.rebound > 0.0 {
                    nearest.normal = normal.normalize();
                }
                nearest.history.merge(history);
            }
        }
        first..self.found.len()
    }
}
