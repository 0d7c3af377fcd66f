//! What the parts may touch within a step: each other, walls, and as tools the grains.

use super::machine::Now;
use super::neighbours::Neighbours;
use super::state::PartHistory;
use super::{Part, Role, Tool};
use crate::contact::follow::Counterpart;
use crate::contact::history::{Past, SAME_PLACE};
use crate::contact::spring::{Meeting, Spring, effective_radius};
use crate::contact::{Anchors, ContactPoint, Finder, Pairing, Seeker, Side};
use crate::model::{Laws, Surface, Trajectory};
use crate::pass::{Partner, Search, Survey};
use crate::{Model, Vec3};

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
    /// Once it is reviewed, in world axes.
    pub spring: Spring<f64>,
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
    pub fn shares_manifold(&self, other: &Self) -> bool {
        (self.holder, self.partner) == (other.holder, other.partner)
    }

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
    pub fn side(&self) -> Side {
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
        let (model, parts, horizon) = (self.model(), &self.mechanism().parts, search.horizon);
        let tools = self.tools(search, reached);
        let trajectories: Vec<_> =
            (0..model.movements.len()).map(|at| self.trajectory(at, horizon)).collect();
        let walls_on = &self.state.walls;
        let groups =
            Anchors { model, walls_on, trajectories: &trajectories, tools: &tools, horizon }
                .groups();
        let mut groups: Vec<_> = groups.into_iter().map(Neighbours::new).collect();
        let (mut finder, mut points, mut contacts) =
            (Finder::new(model, horizon), Vec::new(), Vec::new());
        for tool in tools.iter().filter(|tool| parts[tool.part].is_free()) {
            let Tool { part, reach, filter, .. } = *tool;
            let seeker = Seeker { moving: tool.moving(horizon), reach, filter, wants_walls: true };
            let wanted = |other: &Tool| {
                let pair = [part.min(other.part), part.max(other.part)];
                (other.part > part || !parts[other.part].is_free())
                    && self.layout().apart.binary_search(&pair).is_err()
            };
            for group in groups.iter_mut().filter_map(|group| group.around(tool, model)) {
                finder.anchors(&seeker, group, wanted, &mut points);
            }
            contacts
                .extend(points.drain(..).map(|(anchor, point)| self.contact(part, anchor, point)));
        }
        contacts.sort_by_key(PartPoint::pair);
        contacts.chunk_by_mut(|a, b| a.pair() == b.pair()).for_each(|pair| self.recall(pair));
        let mut near = Near { tools, contacts, trajectories, ..Near::default() };
        self.review(&mut near, horizon);
        near
    }

    /// Of a point that a part has found on an anchor. The earlier of two parts holds it.
    fn contact(&self, part: usize, anchor: usize, point: ContactPoint) -> PartPoint {
        let (Model { walls, materials, .. }, parts) = (self.model(), &self.mechanism().parts);
        let (holder, partner, point) = match anchor.checked_sub(walls.len()) {
            None => (part, Partner::Wall(anchor), point),
            Some(other) if other > part => (part, Partner::Part(other), point),
            Some(other) => (other, Partner::Part(part), point.flipped()),
        };
        let thickness =
            |at: usize| parts[at].shape.as_ref().map_or(f64::INFINITY, |it| it.thickness);
        let (material, diameter) = match partner {
            Partner::Part(other) => {
                (parts[other].material, thickness(holder).min(thickness(other)))
            }
            _ => (walls[anchor].material, thickness(holder)),
        };
        let own = parts[holder].material;
        let mut surface = materials.pair(own, material);
        if materials.friction_varies() {
            let at = self.state.parts[holder].position + point.arms[0];
            surface.friction = materials.friction_at(own, material, &at);
        }
        PartPoint {
            holder,
            partner,
            point,
            surface,
            laws: *materials.laws(own, material),
            spring: Spring::default(),
            diameter,
        }
    }

    /// Gives each history of a pair to the nearest of its contacts, so that the load is kept.
    fn recall(&self, contacts: &mut [PartPoint]) {
        let (Some(pair), histories) =
            (contacts.first().map(PartPoint::pair), &self.state.histories)
        else {
            return;
        };
        let radius =
            self.mechanism().parts[pair[0] as usize].shape.as_ref().map_or(0.0, |it| it.radius);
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
        let mut contacts = std::mem::take(&mut near.contacts);
        for manifold in contacts.chunk_by_mut(PartPoint::shares_manifold) {
            (0..manifold.len()).for_each(|at| self.review_point(near, manifold, at, horizon));
        }
        near.contacts = contacts;
    }

    fn review_point(&self, near: &mut Near, manifold: &mut [PartPoint], at: usize, horizon: f64) {
        let tool = |part: usize| &near.tools[near.tools.partition_point(|tool| tool.part < part)];
        let PartPoint { holder, partner, ref mut point, laws, diameter, .. } = manifold[at];
        let laws = &laws;
        if self.state.fresh && point.past.force == Vec3::zeros() && laws.stiffness.is_infinite() {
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
        let pairing = Pairing {
            sides,
            laws,
            diameter,
            target: self.model().solver.max_overlap,
            mobility,
            centripetal: 0.0,
            is_cold: self.state.fresh,
        };
        pairing.review(std::slice::from_mut(point), horizon, &mut near.survey);
        if !laws.stretches() {
            return;
        }
        let (parts, placed) = (&self.mechanism().parts, tool(holder).placed());
        let point = &manifold[at].point;
        let (counterpart, per_mass, running) = match partner {
            Partner::Part(part) => {
                (Counterpart::Solid(&tool(part).placed()), parts[part].per_mass(), Vec3::zeros())
            }
            Partner::Wall(wall) => {
                let wall = &self.model().walls[wall];
                let running = wall.running(&point.normal, &near.trajectories);
                (Counterpart::Wall(&wall.shape, None), 0.0, running)
            }
            Partner::Grain(_) => unreachable!("the back end has the contacts of grains"),
        };
        let meeting = Meeting {
            point,
            laws,
            radius: effective_radius(point, &placed, counterpart, diameter),
            per_mass: per_mass + parts[holder].per_mass(),
            mobility,
            slip: point.slip(&sides) + running,
        };
        let meeting = meeting.among(manifold.iter().map(|it| &it.point), diameter);
        meeting.survey(diameter, &mut near.survey.springiness);
        manifold[at].spring = meeting.spring(1.0);
    }

    /// That of a wall; beyond all of them if it has none.
    pub(super) fn movement_of(&self, partner: Partner) -> usize {
        let Partner::Wall(wall) = partner else { return usize::MAX };
        self.model().walls[wall].movement.unwrap_or(usize::MAX)
    }
}
