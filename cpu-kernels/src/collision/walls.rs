//! The search for walls near bodies.

use scree_core::contact::{ContactPoint, Finder, WallGroup};
use scree_core::geometry::{Aabb, WallPoint, WallShape, wall_points};
use scree_core::model::Trajectory;
use scree_core::state::{History, Other};
use scree_core::{Grain, Model, Vec3};
use std::ops::Range;

/// A wall contact takes over a history only from a direction whose cosine to its own is above this.
const SAME_SIDE: f64 = 0.7;

#[derive(Clone, Copy, Debug)]
pub(crate) struct WallContact {
    /// Index into the model's walls.
    pub wall: usize,
    /// From the body to the plane that will stop it.
    pub normal: Vec3,
    /// To that plane, m.
    pub gap: f64,
    /// To the wall itself, m.
    pub true_gap: f64,
    /// See [`WallPoint::centripetal`].
    pub centripetal: f64,
    pub history: History,
}

/// Narrows the walls down from those near a tile to those that one body touches.
pub(super) struct WallSearch<'a> {
    found: &'a mut Vec<WallContact>,
    near_tile: Vec<WallGroup<'a>>,
    near_cluster: Vec<WallGroup<'a>>,
    points: Vec<WallPoint<'a>>,
    horizon: f64,
}

/// Tells whether a wall of the group may come into a box within the step.
fn comes_into(group: &WallGroup, bounds: &Aabb) -> impl Fn(&(usize, &WallShape)) -> bool + use<> {
    let mut around = *bounds;
    if group.trajectory.is_some() && !bounds.is_empty() {
        let (center, radius) = (bounds.center(), 0.5 * bounds.size().norm());
        let range = radius + group.travel(&center, 2.0 * radius);
        around = Aabb::around([group.at_rest(&center)]).grown(range);
    }
    move |(_, shape)| shape.may_meet(&around)
}

impl<'a> WallSearch<'a> {
    pub fn new(
        model: &'a Model,
        on: &[bool],
        trajectories: &'a [Trajectory],
        horizon: f64,
        found: &'a mut Vec<WallContact>,
    ) -> Self {
        found.clear();
        let all = WallGroup::all(model, on, trajectories, horizon);
        Self { found, near_tile: all.clone(), near_cluster: all, points: Vec::new(), horizon }
    }

    pub fn enter_tile(&mut self, bounds: &Aabb) {
        for group in &mut self.near_tile {
            let is_near = comes_into(group, bounds);
            group.walls.retain(is_near);
        }
    }

    /// Whether any wall may be within the box.
    pub fn enter_cluster(&mut self, bounds: &Aabb) -> bool {
        for (near, group) in self.near_cluster.iter_mut().zip(&self.near_tile) {
            near.walls.clear();
            near.walls.extend(group.walls.iter().copied().filter(comes_into(group, bounds)));
        }
        self.near_cluster.iter().any(|group| !group.walls.is_empty())
    }

    /// Adds the points of a body of that cluster that is not a sphere, with their walls.
    pub fn search_shape(
        &mut self,
        body: &Grain,
        reach: f64,
        finder: &mut Finder,
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        self.near_cluster.iter().for_each(|group| group.collide(finder, body, reach, points));
    }

    /// Finds the contacts of a sphere of that cluster, and returns where they are in `found`.
    pub fn search(&mut self, body: &Grain, reach: f64, row: &[History]) -> Range<usize> {
        let first = self.found.len();
        for group in self.near_cluster.iter().filter(|group| !group.walls.is_empty()) {
            let (center, radius) = (group.at_rest(&body.position), body.radius);
            let reach = reach + group.travel(&body.position, radius);
            wall_points(group.met_by(body), &center, radius, reach, &mut self.points);
            let mut relative = body.velocity;
            if let Some(trajectory) = group.trajectory {
                relative -= trajectory.rates_at(&body.position)[0];
                relative = trajectory.pose.rotation.inverse_transform_vector(&relative);
            }
            self.found.extend(self.points.iter().map(|point| {
                let (normal, distance) = point.aimed(&center, radius, &(relative * self.horizon));
                WallContact {
                    wall: point.wall,
                    normal: group
                        .trajectory
                        .map_or(-normal, |trajectory| trajectory.pose.rotation * -normal),
                    gap: distance - radius,
                    true_gap: point.distance - radius,
                    centripetal: point.centripetal(&relative),
                    history: History::default(),
                }
            }));
        }
        if self.found.len() == first {
            return first..first;
        }
        // Each history goes to one contact, so the load on the body is kept as contacts merge or part.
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
