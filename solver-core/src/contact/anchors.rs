//! The walls and the parts in groups that move as one. Seams are hidden within a group, and one with
//! walls is searched in the frame in which they stand still.

use crate::geometry::{Aabb, Flight, Images, WallShape};
use crate::mechanism::{Role, Tool};
use crate::model::{Trajectory, Wall};
use crate::shape::{Moving, Travel};
use crate::{Grain, Model, Vec3};

/// A wall or a tool, with the images that periodic faces make of it.
#[derive(Debug)]
pub struct Anchor<'a, T> {
    /// The anchors are the model's walls, and after them its parts.
    pub index: usize,
    pub item: &'a T,
    /// Around all that it reaches within the step.
    pub images: Images,
}

impl<T> Clone for Anchor<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Anchor<'_, T> {}

/// One image of an anchor.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub anchor: usize,
    /// From the anchor to the image, m.
    pub shift: Vec3,
}

/// The walls and the parts as a step finds them.
#[derive(Clone, Copy)]
pub struct Anchors<'a> {
    pub model: &'a Model,
    /// For each wall.
    pub walls_on: &'a [bool],
    /// For each movement.
    pub trajectories: &'a [Trajectory],
    pub tools: &'a [Tool],
    /// The length of the step, s.
    pub horizon: f64,
}

#[derive(Clone, Debug)]
pub struct AnchorGroup<'a> {
    horizon: f64,
    /// That of its walls.
    pub trajectory: Option<&'a Trajectory>,
    pub walls: Vec<Anchor<'a, Wall>>,
    pub tools: Vec<Anchor<'a, Tool>>,
    /// Whether its tools are the free parts, which have no seams with each other.
    pub loose: bool,
}

impl<'a> Anchors<'a> {
    pub fn wall(&self, index: usize) -> Anchor<'a, Wall> {
        let (Model { domain, walls, movements, .. }, horizon) = (self.model, self.horizon);
        let item = &walls[index];
        let moved = item.movement.map(|at| (&movements[at], &self.trajectories[at].pose));
        let mut images = domain.wall_images(&item.shape, moved);
        if let (Some(at), true) = (item.movement, images != Images::ALONE) {
            let Aabb { min, max } = item.shape.bounds();
            let trajectory = &self.trajectories[at];
            let center = trajectory.pose.transform_point(&(0.5 * (min + max)).into()).coords;
            images = images.grown(trajectory.travel(&center, 0.5 * (max - min).norm(), horizon));
        }
        Anchor { index, item, images }
    }

    pub fn tool(&self, item: &'a Tool) -> Anchor<'a, Tool> {
        let role = self.model.mechanism.parts[item.part].role;
        let images = self.model.part_images(role, &item.placed()).grown(item.reach);
        Anchor { index: self.model.walls.len() + item.part, item, images }
    }

    /// Those that stand still, those of each movement, and the free parts.
    pub fn groups(&self) -> Vec<AnchorGroup<'a>> {
        let Self { model, horizon, .. } = *self;
        let tools_of = |role: Role| -> Vec<_> {
            let has_role = |tool: &&Tool| model.mechanism.parts[tool.part].role == role;
            self.tools.iter().filter(has_role).map(|tool| self.tool(tool)).collect()
        };
        let of_tools = |tools, loose| AnchorGroup {
            horizon,
            trajectory: None,
            walls: Vec::new(),
            tools,
            loose,
        };
        let mut groups = Vec::new();
        for movement in [None].into_iter().chain((0..self.trajectories.len()).map(Some)) {
            let is_member = |&at: &usize| self.walls_on[at] && model.walls[at].movement == movement;
            let walls: Vec<_> =
                (0..model.walls.len()).filter(is_member).map(|at| self.wall(at)).collect();
            let mut tools = tools_of(Role::of(movement));
            let joined = walls.iter().any(|wall| wall.item.joins_parts);
            let own = if joined { std::mem::take(&mut tools) } else { Vec::new() };
            let trajectory = movement.map(|at| &self.trajectories[at]);
            groups.push(AnchorGroup { trajectory, walls, ..of_tools(own, false) });
            groups.push(of_tools(tools, false));
        }
        groups.push(of_tools(tools_of(Role::Free), true));
        groups.retain(|group| !group.is_empty());
        groups
    }
}

impl<'a> AnchorGroup<'a> {
    pub fn is_empty(&self) -> bool {
        self.walls.is_empty() && self.tools.is_empty()
    }

    /// Where a point is in the group's frame.
    #[inline]
    pub fn at_rest(&self, point: &Vec3) -> Vec3 {
        self.trajectory
            .map_or(*point, |it| it.pose.inverse_transform_point(&(*point).into()).coords)
    }

    /// The same for a vector.
    #[inline]
    pub fn turned_back(&self, vector: &Vec3) -> Vec3 {
        self.trajectory.map_or(*vector, |it| it.pose.rotation.inverse_transform_vector(vector))
    }

    /// And for a shape on its way.
    #[inline]
    pub(super) fn sees<'s>(&self, mut moving: Moving<'s>) -> Moving<'s> {
        if let Some(Trajectory { pose, .. }) = self.trajectory {
            moving.placed.position = self.at_rest(&moving.placed.position);
            moving.placed.orientation = pose.rotation.inverse() * moving.placed.orientation;
            let Travel { center, shift, turn } = &moving.travel;
            let [shift, turn] = [shift, turn].map(|it| self.turned_back(it));
            moving.travel = Travel { center: self.at_rest(center), shift, turn };
        }
        moving
    }

    /// That of an image of its walls, in the group's frame.
    pub(super) fn wall_travel(&self, shift: &Vec3) -> Travel {
        self.trajectory.map_or(Travel::default(), |it| Travel {
            center: self.at_rest(&(it.pivot + shift)),
            shift: self.turned_back(&it.linear[0]) * self.horizon,
            turn: self.turned_back(&it.angular[0]) * self.horizon,
        })
    }

    /// The farthest that the walls within `radius` of `point` move in the step, m.
    #[inline]
    pub fn travel(&self, point: &Vec3, radius: f64) -> f64 {
        self.trajectory.map_or(0.0, |trajectory| trajectory.travel(point, radius, self.horizon))
    }

    /// Takes over those of another group's members that may come into a box within the step.
    pub fn narrow(&mut self, wider: &Self, bounds: &Aabb) {
        let comes_into = |shape: &WallShape, mut around: Aabb| {
            if wider.trajectory.is_some() && !around.is_empty() {
                let (center, radius) = (around.center(), 0.5 * around.size().norm());
                let range = radius + wider.travel(&center, 2.0 * radius);
                around = Aabb::around([wider.at_rest(&center)]).grown(range);
            }
            shape.may_meet(&around)
        };
        self.walls.clear();
        self.walls.extend(wider.walls.iter().filter(|wall| {
            wall.images.any(bounds, |shift| comes_into(&wall.item.shape, bounds.moved(&-shift)))
        }));
        self.tools.clear();
        self.tools.extend(wider.tools.iter().filter(|tool| {
            tool.images.any(bounds, |shift| tool.item.bounds().moved(&shift).meets(bounds))
        }));
    }

    /// A sphere's velocity against an image of the walls, in the group's frame.
    #[inline]
    pub fn velocity_of(&self, sphere: &Grain, shift: &Vec3) -> Vec3 {
        let of_wall = self.trajectory.map(|it| it.rates_at(&(sphere.position - shift))[0]);
        self.turned_back(&of_wall.map_or(sphere.velocity, |it| sphere.velocity - it))
    }

    /// Calls `each` with a sphere's flight past every image of a wall that it may meet.
    #[inline]
    pub fn flights(
        &self,
        model: &Model,
        sphere: &Grain,
        reach: f64,
        mut each: impl FnMut(Image, Flight<'a>),
    ) {
        let filter = model.kinds[sphere.kind as usize].filter;
        let near = Aabb::around([sphere.position]).grown(sphere.radius + reach);
        for wall in self.walls.iter().filter(|wall| wall.item.filter.meets(&filter)) {
            wall.images.visit(&near, |shift| {
                let position = sphere.position - shift;
                let flight = Flight {
                    wall: &wall.item.shape,
                    center: self.at_rest(&position),
                    reach: reach + self.travel(&position, sphere.radius),
                    travel: self.velocity_of(sphere, &shift) * self.horizon,
                };
                each(Image { anchor: wall.index, shift }, flight);
            });
        }
    }
}
