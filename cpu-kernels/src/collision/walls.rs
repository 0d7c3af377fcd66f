//! The search for walls near bodies.

use super::moving::Convoy;
use scree_core::contact::{ContactPoint, Finder};
use scree_core::geometry::{Aabb, WallPoint, WallShape, touches};
use scree_core::model::Stride;
use scree_core::state::{History, Other};
use scree_core::{Grain, Model, Vec3};
use std::ops::Range;

/// A wall contact takes over a memory only from a direction whose cosine to its own is above this.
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
    /// See [`WallPoint::swerve`].
    pub swerve: f64,
    pub memory: History,
}

impl WallContact {
    /// Of a sphere with this velocity against the wall.
    #[inline]
    pub(super) fn new(
        touch: &WallPoint,
        (center, radius): (&Vec3, f64),
        velocity: &Vec3,
        horizon: f64,
    ) -> Self {
        let (normal, distance) = touch.aimed(center, radius, &(velocity * horizon));
        Self {
            wall: touch.wall,
            normal: -normal,
            gap: distance - radius,
            true_gap: touch.distance - radius,
            swerve: touch.swerve(velocity),
            memory: History::default(),
        }
    }
}

/// Those of `walls` that the body does not pass through.
#[inline]
pub(super) fn met_by<'a>(
    model: &Model,
    body: &Grain,
    walls: &[(usize, &'a WallShape)],
) -> impl Iterator<Item = (usize, &'a WallShape)> {
    let filter = model.kinds[body.kind as usize].filter;
    walls.iter().copied().filter(move |(wall, _)| model.walls[*wall].filter.meets(&filter))
}

/// Narrows the walls down from those near a tile to those that one body touches.
pub(super) struct WallSearch<'a> {
    model: &'a Model,
    found: &'a mut Vec<WallContact>,
    convoys: Vec<Convoy<'a>>,
    /// Those that do not move.
    on: Vec<(usize, &'a WallShape)>,
    near_tile: Vec<(usize, &'a WallShape)>,
    near_cluster: Vec<(usize, &'a WallShape)>,
    met: Vec<(usize, &'a WallShape)>,
    touches: Vec<WallPoint<'a>>,
    horizon: f64,
}

impl<'a> WallSearch<'a> {
    pub fn new(
        model: &'a Model,
        on: &[bool],
        strides: &'a [Stride],
        horizon: f64,
        found: &'a mut Vec<WallContact>,
    ) -> Self {
        found.clear();
        let shapes = model.walls.iter().map(|wall| &wall.shape).enumerate();
        Self {
            model,
            met: Vec::new(),
            found,
            convoys: Convoy::all(model, on, strides),
            on: shapes
                .filter(|&(index, _)| on[index] && model.walls[index].movement.is_none())
                .collect(),
            near_tile: Vec::new(),
            near_cluster: Vec::new(),
            touches: Vec::new(),
            horizon,
        }
    }

    pub fn enter_tile(&mut self, bounds: &Aabb) {
        self.near_tile.clear();
        self.near_tile.extend(self.on.iter().filter(|(_, shape)| shape.may_meet(bounds)));
    }

    /// Whether any wall may be within the box.
    pub fn enter_cluster(&mut self, bounds: &Aabb) -> bool {
        self.near_cluster.clear();
        self.near_cluster.extend(self.near_tile.iter().filter(|(_, shape)| shape.may_meet(bounds)));
        self.convoys.iter_mut().for_each(|convoy| convoy.enter_cluster(bounds, self.horizon));
        !self.near_cluster.is_empty() || self.convoys.iter().any(|convoy| convoy.near)
    }

    /// Adds the points of a body of that cluster that is not a sphere, with their walls.
    pub fn search_shape(
        &mut self,
        body: &Grain,
        reach: f64,
        finder: &mut Finder,
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        let near = self.convoys.iter().filter(|convoy| convoy.near);
        let moving = near.map(|convoy| (&convoy.walls, Some(convoy.stride)));
        for (walls, stride) in [(&self.near_cluster, None)].into_iter().chain(moving) {
            self.met.clear();
            self.met.extend(met_by(self.model, body, walls));
            let travel = stride
                .map_or(0.0, |stride| stride.travel(&body.position, body.radius, self.horizon));
            if !self.met.is_empty() {
                finder.walls(self.model, (body, reach + travel), (&self.met, stride), points);
            }
        }
    }

    /// Finds the contacts of a sphere of that cluster, and returns where they are in `found`.
    pub fn search(&mut self, body: &Grain, reach: f64, row: &[History]) -> Range<usize> {
        let walls = met_by(self.model, body, &self.near_cluster);
        touches(walls, &body.position, body.radius, reach, &mut self.touches);
        let first = self.found.len();
        let sphere = (&body.position, body.radius);
        let contact = |touch| WallContact::new(touch, sphere, &body.velocity, self.horizon);
        self.found.extend(self.touches.iter().map(contact));
        for convoy in self.convoys.iter().filter(|convoy| convoy.near) {
            convoy.search(self.model, (body, reach, self.horizon), &mut self.touches, self.found);
        }
        if self.found.len() == first {
            return first..first;
        }
        // Each memory goes to one contact, so the load on the body is kept as contacts merge or part.
        for memory in row {
            let Other::WallToward(normal) = memory.partner.other() else { continue };
            let likeness = |contact: &WallContact| contact.normal.dot(&normal);
            let alike = self.found[first..].iter_mut().filter(|new| likeness(new) > SAME_SIDE);
            if let Some(heir) = alike.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
                // A blow that the last step began is ended along the same line.
                if memory.rebound > 0.0 {
                    heir.normal = normal.normalize();
                }
                heir.memory.force += memory.force;
                heir.memory.rebound = heir.memory.rebound.max(memory.rebound);
                heir.memory.inherited = heir.memory.inherited.max(memory.inherited);
            }
        }
        first..self.found.len()
    }
}
