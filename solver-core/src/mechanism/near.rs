//! What the parts may touch within a step: each other, walls, and as tools the grains.

use super::machine::Now;
use super::state::PartHistory;
use super::{Part, Role, Tool};
use crate::Vec3;
use crate::contact::history::{Past, SAME_PLACE};
use crate::contact::{ContactPoint, Pairing, Side};
use crate::model::{Laws, Surface, Trajectory};
use crate::pass::{Partner, Search, Survey};
use crate::shape::{Placed, Point, collide, collide_walls};

/// A part may go this much faster within a step than it begins, or than in the last try.
const SPARE_SPEED: f64 = 1.25;

/// A point of contact of a part.
#[derive(Clone, Copy, Debug)]
pub(super) struct PartPoint {
    pub holder: usize,
    /// A later part, or a wall.
    pub partner: Partner,
    pub point: ContactPoint,
    pub surface: Surface,
    pub laws: Laws,
    /// The lesser thickness, m.
    pub diameter: f64,
}

/// What a search has found.
#[derive(Clone, Debug, Default)]
pub struct Near {
    pub tools: Vec<Tool>,
    pub survey: Survey,
    /// In the order of their pairs.
    pub(super) contacts: Vec<PartPoint>,
    /// For each movement.
    pub(super) trajectories: Vec<Trajectory>,
}

impl Near {
    /// That of a part that is on and has a shape.
    pub(super) fn tool(&self, part: usize) -> &Tool {
        &self.tools[self.tools.partition_point(|tool| tool.part < part)]
    }

    /// The worst overlap, whatever its cause, over the lesser thickness.
    pub fn deepest(&self) -> f64 {
        self.contacts
            .iter()
            .map(|contact| -contact.point.true_gap / contact.diameter)
            .fold(0.0, f64::max)
    }
}

impl PartPoint {
    pub fn pair(&self) -> [u32; 2] {
        let partner =
            if let Partner::Part(part) = self.partner { part as u32 } else { PartHistory::WALL };
        [self.holder as u32, partner]
    }
}

impl Part {
    /// How far from its centre a turn moves its surface, m.
    pub(super) fn lever(&self) -> f64 {
        self.shape.as_ref().filter(|shape| !shape.is_ball()).map_or(0.0, |shape| shape.radius)
    }
}

impl Tool {
    pub fn placed(&self) -> Placed<'_> {
        Placed {
            shape: &self.shape,
            scale: 1.0,
            position: self.position,
            orientation: self.orientation,
        }
    }

    fn side(&self) -> Side {
        Side {
            velocity: self.velocity,
            spin: self.spin,
            round: self.shape.is_ball(),
            nimble: false,
        }
    }
}

impl Now<'_> {
    /// The parts that are on and have shapes. `reached` has the speeds of an earlier try, if any.
    pub fn tools(&self, search: &Search, reached: &[f64]) -> Vec<Tool> {
        let tool = |(index, part): (usize, &Part)| {
            let shape = part.shape.clone().filter(|_| self.state.on.parts[index])?;
            let super::PartState { position, orientation, velocity, spin } =
                self.state.parts[index];
            let speed = velocity.norm() + spin.norm() * part.lever();
            let reach = match part.role {
                Role::Fixed => 0.0,
                Role::Driven(movement) => self.trajectory(movement, search.horizon).travel(
                    &position,
                    part.lever(),
                    search.horizon,
                ),
                Role::Free => {
                    let speed = reached.get(index).map_or(speed, |reached| reached.max(speed));
                    SPARE_SPEED * speed * search.horizon + search.margin
                }
            };
            let (material, filter) = (part.material, part.filter);
            Some(Tool {
                part: index,
                shape,
                material,
                filter,
                position,
                orientation,
                velocity,
                spin,
                reach,
            })
        };
        let mut tools = Vec::with_capacity(self.state.parts.len());
        tools.extend(self.mechanism().parts.iter().enumerate().filter_map(tool));
        tools
    }

    fn trajectory(&self, movement: usize, seconds: f64) -> Trajectory {
        let (time, runs) = self.clocks[movement];
        self.model().movements[movement].trajectory(time, if runs { seconds } else { 0.0 })
    }

    pub fn search(&self, search: &Search, reached: &[f64]) -> Near {
        let (model, parts) = (self.model(), &self.mechanism().parts);
        let tools = self.tools(search, reached);
        let trajectories =
            (0..model.movements.len()).map(|at| self.trajectory(at, search.horizon)).collect();
        let mut near = Near { trajectories, ..Near::default() };
        let (mut points, mut walls, mut on_walls) = (Vec::new(), Vec::new(), Vec::new());
        for (nth, tool) in tools.iter().enumerate() {
            let (placed, free) = (tool.placed(), parts[tool.part].is_free());
            for other in &tools[nth + 1..] {
                let margin = tool.reach + other.reach;
                let range = tool.shape.radius + other.shape.radius + margin;
                if tool.filter.meets(&other.filter)
                    && (other.position - tool.position).norm_squared() < range * range
                    && (free || parts[other.part].is_free())
                    && self.layout().apart.binary_search(&[tool.part, other.part]).is_err()
                {
                    collide(
                        &placed,
                        &other.placed(),
                        margin,
                        model.solver.narrow_phase,
                        &mut points,
                    );
                    let first = near.contacts.len();
                    let partner = (Partner::Part(other.part), other.material, other.position);
                    near.contacts
                        .extend(points.drain(..).map(|point| self.contact(tool, partner, &point)));
                    self.recall(&mut near.contacts[first..], tool.shape.radius);
                }
            }
            let first = near.contacts.len();
            for movement in (0..model.movements.len()).map(Some).chain([None]).filter(|_| free) {
                walls.clear();
                for (index, wall) in model.walls.iter().enumerate() {
                    if self.state.walls[index]
                        && wall.movement == movement
                        && wall.filter.meets(&tool.filter)
                    {
                        walls.push((index, &wall.shape));
                    }
                }
                let (trajectory, mut placed) = (movement.map(|at| near.trajectories[at]), placed);
                let mut margin = tool.reach;
                if let Some(trajectory @ Trajectory { pose, .. }) = &trajectory {
                    margin += trajectory.travel(
                        &tool.position,
                        tool.shape.radius + margin,
                        search.horizon,
                    );
                    placed.position = pose.inverse_transform_point(&placed.position.into()).coords;
                    placed.orientation = pose.rotation.inverse() * placed.orientation;
                }
                if !walls.is_empty() {
                    collide_walls(&placed, &walls, margin, &mut on_walls);
                }
                for (wall, mut point) in on_walls.drain(..) {
                    if let Some(Trajectory { pose, .. }) = &trajectory {
                        point.at = pose.transform_point(&point.at.into()).coords;
                        point.normal = pose.rotation * point.normal;
                    }
                    let pivot = trajectory.map_or(Vec3::zeros(), |trajectory| trajectory.pivot);
                    let partner = (Partner::Wall(wall), model.walls[wall].material, pivot);
                    near.contacts.push(self.contact(tool, partner, &point));
                }
            }
            self.recall(&mut near.contacts[first..], tool.shape.radius);
        }
        near.tools = tools;
        self.review(&mut near, search.horizon);
        near
    }

    fn contact(
        &self,
        tool: &Tool,
        (partner, material, center): (Partner, usize, Vec3),
        point: &Point,
    ) -> PartPoint {
        let (Point { normal, at, gap, .. }, materials) = (*point, &self.model().materials);
        let mut surface = materials.pair(tool.material, material);
        if materials.friction_varies() {
            surface.friction = materials.friction_at(tool.material, material, &at);
        }
        let mut diameter = tool.shape.thickness;
        if let Partner::Part(other) = partner {
            diameter = self.mechanism().parts[other]
                .shape
                .iter()
                .fold(diameter, |d, it| d.min(it.thickness));
        }
        let arms = [at - tool.position, at + normal * gap - center];
        let point = ContactPoint { normal, arms, gap, true_gap: gap, ..ContactPoint::default() };
        let laws = *materials.laws(tool.material, material);
        PartPoint { holder: tool.part, partner, point, surface, laws, diameter }
    }

    /// Gives each history of a pair to the nearest of its contacts, so that the load is kept.
    fn recall(&self, contacts: &mut [PartPoint], radius: f64) {
        let (Some(pair), histories) =
            (contacts.first().map(PartPoint::pair), &self.state.histories)
        else {
            return;
        };
        let first = histories.partition_point(|history| history.pair < pair);
        for PartHistory { place, past, .. } in
            histories[first..].iter().take_while(|it| it.pair == pair)
        {
            let distance = |point: &ContactPoint| (point.arms[0] - place).norm_squared();
            let points = contacts.iter_mut().map(|contact| &mut contact.point);
            let nearest = points.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            if let Some(ContactPoint { past: kept, .. }) =
                nearest.filter(|it| distance(it) < (SAME_PLACE * radius).powi(2))
            {
                // Format 1 has a rebound also where no impact has begun.
                let rebound = if past.force == Vec3::zeros() { 0.0 } else { past.rebound };
                kept.merge(&Past { rebound, ..*past }, 1.0);
            }
        }
    }

    fn review(&self, near: &mut Near, horizon: f64) {
        let tool = |part: usize| &near.tools[near.tools.partition_point(|tool| tool.part < part)];
        for contact in &mut near.contacts {
            let PartPoint { holder, partner, ref mut point, ref laws, diameter, .. } = *contact;
            if self.state.fresh && point.past.force == Vec3::zeros() && laws.stiffness.is_infinite()
            {
                point.past.inherited = (-point.gap).max(0.0) as f32;
            }
            let mut mobility = self.machine.mobilities[holder];
            let other = match partner {
                Partner::Part(part) => {
                    mobility += self.machine.mobilities[part];
                    tool(part).side()
                }
                _ => near.trajectories.get(self.movement_of(partner)).map_or(
                    Side::default(),
                    |trajectory| Side {
                        velocity: trajectory.linear[0],
                        spin: trajectory.angular[0],
                        round: false,
                        nimble: false,
                    },
                ),
            };
            let sides = [tool(holder).side(), other];
            let pairing = Pairing { sides, laws, diameter, mobility, centripetal: 0.0 };
            pairing.review(std::slice::from_mut(point), horizon, &mut near.survey);
        }
    }

    /// That of a wall; beyond all of them if it has none.
    pub(super) fn movement_of(&self, partner: Partner) -> usize {
        let Partner::Wall(wall) = partner else { return usize::MAX };
        self.model().walls[wall].movement.unwrap_or(usize::MAX)
    }
}
