//! The points at which a grain meets another, a part or walls.

use super::{Anchor, AnchorGroup, ContactPoint, Image};
use crate::geometry::Aabb;
use crate::mechanism::Tool;
use crate::model::{Filter, Trajectory};
use crate::shape::{
    AimedPoint, Moving, Obstacle, Placed, Point, Scope, Travel, meet, meet_obstacles,
};
use crate::{Grain, Model, Vec3};

/// Spheres that pass each other by less than this share of their distance in a step keep the
/// normal that they start with.
pub const SLIGHT_TURN: f64 = 0.01;

/// A grain or a free part that looks for anchors.
#[derive(Clone, Copy)]
pub struct Seeker<'a> {
    pub moving: Moving<'a>,
    /// m.
    pub reach: f64,
    pub filter: Filter,
    /// Whether it needs a group's walls even where none of the group's tools is near.
    pub wants_walls: bool,
}

/// Finds points for one step, with one thread's working lists.
pub struct Finder<'a> {
    model: &'a Model,
    /// The length of the step, s.
    horizon: f64,
    spare: Vec<Point>,
    obstacles: Vec<Obstacle<'a>>,
    /// For each of those, with the point that its arms start from.
    images: Vec<(Image, Vec3)>,
}

#[inline]
fn with_arms(aimed: &AimedPoint, [holder, partner]: [&Vec3; 2]) -> ContactPoint {
    let AimedPoint { point: Point { normal, at, gap }, far, true_gap, .. } = *aimed;
    ContactPoint {
        normal,
        arms: [at - holder, far - partner],
        gap,
        true_gap,
        ..ContactPoint::default()
    }
}

impl<'a> Finder<'a> {
    pub fn new(model: &'a Model, horizon: f64) -> Self {
        Self { model, horizon, spare: Vec::new(), obstacles: Vec::new(), images: Vec::new() }
    }

    #[inline(always)]
    fn moving(&self, grain: &Grain) -> Moving<'a> {
        let (shift, turn) = (grain.velocity * self.horizon, grain.spin * self.horizon);
        Moving {
            placed: self.model.placed(grain),
            travel: Travel { center: grain.position, shift, turn },
        }
    }

    /// A sphere's walls are found apart, by [`AnchorGroup::flights`].
    #[inline]
    pub fn seeker(&self, grain: &Grain, reach: f64) -> Seeker<'a> {
        let kind = &self.model.kinds[grain.kind as usize];
        Seeker {
            moving: self.moving(grain),
            reach,
            filter: kind.filter,
            wants_walls: kind.shape.is_some(),
        }
    }

    /// Adds the points that are nearer than `margin`. Two spheres always get their one point.
    #[inline]
    pub fn grains(&mut self, [a, b]: [&Grain; 2], margin: f64, points: &mut Vec<ContactPoint>) {
        if self.model.shape_of(a).is_none() && self.model.shape_of(b).is_none() {
            // A spring needs the true gap, so its normal is not aimed but follows all the way.
            let [own, other] = [a, b].map(|it| self.model.kinds[it.kind as usize].material);
            let aims = !self.model.materials.laws(own, other).stretches();
            let (normal, gap, true_gap) = spheres(a, b, if aims { self.horizon } else { 0.0 });
            let arms = [normal * a.radius, -normal * b.radius];
            return points.push(ContactPoint {
                normal,
                arms,
                gap,
                true_gap,
                ..ContactPoint::default()
            });
        }
        let scope = Scope { margin, narrow: self.model.solver.narrow_phase };
        meet([&self.moving(a), &self.moving(b)], scope, &mut self.spare, |aimed| {
            points.push(with_arms(&aimed, [&a.position, &b.position]))
        });
    }

    /// Adds the points on a group's walls and on those of its tools that are `wanted`, with the indices
    /// of their anchors. Returns whether it has looked at the walls.
    #[inline]
    pub fn anchors(
        &mut self,
        seeker: &Seeker,
        group: &AnchorGroup<'a>,
        wanted: impl Fn(&Tool) -> bool,
        points: &mut Vec<(usize, ContactPoint)>,
    ) -> bool {
        let mut advance = 0.0;
        for tool in group.tools.iter().filter(|it| it.item.filter.meets(&seeker.filter)) {
            if self.add_tool(seeker, group, tool, &wanted) {
                advance = tool.item.reach.max(advance);
                if group.loose {
                    self.meet(seeker, group, std::mem::take(&mut advance), points);
                }
            }
        }
        let on_walls =
            !group.walls.is_empty() && (seeker.wants_walls || !self.obstacles.is_empty());
        if on_walls {
            advance = self.add_walls(seeker, group).max(advance);
        }
        if !self.obstacles.is_empty() {
            self.meet(seeker, group, advance, points);
        }
        on_walls
    }

    /// Returns whether any image of it is near.
    #[inline]
    fn add_tool(
        &mut self,
        seeker: &Seeker,
        group: &AnchorGroup,
        anchor: &Anchor<'a, Tool>,
        wanted: impl Fn(&Tool) -> bool,
    ) -> bool {
        let (tool, before) = (anchor.item, self.obstacles.len());
        let (center, own) = seeker.ball();
        anchor.images.visit(&Aabb::around([center]).grown(own), |shift| {
            let (position, range) = (tool.position + shift, own + tool.shape.radius + tool.reach);
            if (position - center).norm_squared() < range * range && wanted(tool) {
                let mut moving = tool.moving(self.horizon);
                (moving.placed.position, moving.travel.center) = (position, position);
                self.obstacles.push(Obstacle::Solid(group.sees(moving)));
                self.images.push((Image { anchor: anchor.index, shift }, tool.position));
            }
        });
        self.obstacles.len() > before
    }

    /// Returns how far they may advance, m.
    fn add_walls(&mut self, seeker: &Seeker, group: &AnchorGroup<'a>) -> f64 {
        let ((center, range), among_tools) = (seeker.ball(), !self.obstacles.is_empty());
        let (pivot, mut most) = (group.trajectory.map_or(Vec3::zeros(), |it| it.pivot), 0.0_f64);
        for wall in group.walls.iter().filter(|it| it.item.filter.meets(&seeker.filter)) {
            wall.images.visit(&Aabb::around([center]).grown(range), |shift| {
                let (shape, seen) = (&wall.item.shape, center - shift);
                let advance = group.travel(&seen, range - seeker.reach);
                if !among_tools || shape.is_within(&group.at_rest(&seen), range + advance) {
                    let travel = group.wall_travel(&shift);
                    self.obstacles.push(Obstacle::Wall {
                        shape,
                        shift: group.turned_back(&shift),
                        travel,
                    });
                    self.images.push((Image { anchor: wall.index, shift }, pivot));
                    most = most.max(advance);
                }
            });
        }
        most
    }

    /// Uses up the obstacles, which may `advance` by so many metres.
    fn meet(
        &mut self,
        seeker: &Seeker,
        group: &AnchorGroup,
        advance: f64,
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        let scope =
            Scope { margin: seeker.reach + advance, narrow: self.model.solver.narrow_phase };
        let (own, center) = (group.sees(seeker.moving), &seeker.moving.placed.position);
        let add = |mut aimed: AimedPoint| {
            if let Some(Trajectory { pose, .. }) = group.trajectory {
                aimed.point.normal = pose.rotation * aimed.point.normal;
                aimed.point.at = pose.transform_point(&aimed.point.at.into()).coords;
                aimed.far = pose.transform_point(&aimed.far.into()).coords;
            }
            let (Image { anchor, shift }, pivot) = self.images[aimed.obstacle];
            points.push((anchor, with_arms(&aimed, [center, &(pivot + shift)])));
        };
        match &self.obstacles[..] {
            [Obstacle::Solid(only)] => meet([&own, only], scope, &mut self.spare, add),
            all => meet_obstacles(&own, all, scope, add),
        }
        self.obstacles.clear();
        self.images.clear();
    }
}

impl Seeker<'_> {
    /// The centre and the radius of all that it can reach.
    #[inline]
    fn ball(&self) -> (Vec3, f64) {
        let Placed { shape, scale, position, .. } = self.moving.placed;
        (position, scale * shape.radius + self.reach)
    }
}

/// The normal from one sphere to another, their gap along it, and their true gap.
#[inline(always)]
pub fn spheres(body: &Grain, other: &Grain, horizon: f64) -> (Vec3, f64, f64) {
    let (apart, velocity) = (other.position - body.position, other.velocity - body.velocity);
    let touching = body.radius + other.radius;
    let (normal, distance) = direction(&apart);
    let true_gap = distance - touching;
    let brisk = velocity.norm_squared() * horizon.powi(2) > (SLIGHT_TURN * touching).powi(2);
    let (normal, gap) = if brisk && true_gap > 0.0 && apart.dot(&velocity) < 0.0 {
        aimed(&apart, &velocity, touching, horizon)
    } else {
        (normal, true_gap)
    };
    (normal, gap, true_gap)
}

/// Coincident centres get some direction, not NaN.
#[inline(always)]
pub fn direction(apart: &Vec3) -> (Vec3, f64) {
    let distance = apart.norm();
    (if distance > 0.0 { apart * distance.recip() } else { Vec3::z() }, distance)
}

/// The normal at which two approaching spheres that move straight on would strike or pass each
/// other within `horizon`, and their gap along it now. Any plane between them keeps them apart,
/// but the nearest one would turn them too early and the wrong way.
fn aimed(apart: &Vec3, velocity: &Vec3, touching: f64, horizon: f64) -> (Vec3, f64) {
    let (closing, speed_squared) = (-apart.dot(velocity), velocity.norm_squared());
    let discriminant =
        closing * closing - speed_squared * (apart.norm_squared() - touching * touching);
    let time = (closing - discriminant.max(0.0).sqrt()) / speed_squared;
    let (normal, _) = direction(&(apart + velocity * time.min(horizon)));
    (normal, normal.dot(apart) - touching)
}

impl Tool {
    pub fn placed(&self) -> Placed<'_> {
        let Self { position, orientation, .. } = *self;
        Placed { shape: &self.shape, scale: 1.0, position, orientation }
    }

    /// On its way through a step of `seconds`.
    pub fn moving(&self, seconds: f64) -> Moving<'_> {
        let [shift, turn] = [self.velocity, self.spin].map(|rate| rate * seconds);
        Moving { placed: self.placed(), travel: Travel { center: self.position, shift, turn } }
    }

    /// Around all that it can reach within the step.
    pub fn bounds(&self) -> Aabb {
        Aabb::around([self.position]).grown(self.shape.radius + self.reach)
    }
}
