//! The geometry and the history of one pair.

use super::clusters::Labels;
use super::walls::WallContact;
use super::{End, Ghosts, Pair};
use crate::simd::{LANES, Lanes, Scalar};
use crate::store::Store;
use crate::tiling::TILE;
use scree_core::backend::{Contact, Partner, Survey};
use scree_core::contact::{direction, spheres};
use scree_core::mechanism::Tool;
use scree_core::model::{Surface, Trajectory};
use scree_core::state::{History, Other, PartnerKey, PointHistory};
use scree_core::{Grain, Model, Vec3};

/// What the solver needs to know of a pair.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainContact {
    /// From the holder to its partner.
    pub normal: Vec3,
    /// Along it, with any inherited overlap taken out, m.
    pub gap: f64,
    /// The speed of separation, m/s.
    pub parting: f64,
    pub surface: Surface,
    pub history: History,
}

#[derive(Clone, Copy)]
pub(crate) struct NarrowPhase<'a> {
    pub model: &'a Model,
    pub store: &'a Store,
    pub ghosts: &'a Ghosts,
    /// See [`super::Collision::turnings`].
    pub turnings: &'a [[f64; 6]],
    /// For each cluster.
    pub labels: &'a [Labels],
    /// See [`super::Collision::reach`].
    pub reach: &'a [Lanes<f32>],
    /// Seconds.
    pub horizon: f64,
    /// See [`scree_core::backend::Search::again`].
    pub again: bool,
    /// For each of the model's movements.
    pub trajectories: &'a [Trajectory],
    pub tools: &'a [Tool],
    pub friction_scale: f64,
}

impl NarrowPhase<'_> {
    /// Whether any contact may be other than one of plain spheres. The same on every rank.
    pub fn is_general(&self) -> bool {
        !(self.store.inertias.is_empty()
            && self.tools.is_empty()
            && self.model.materials.all_laws().is_empty())
    }

    /// Describes the pair that the body in `slot` holds, and counts it in `survey`.
    #[inline(always)]
    pub fn meet(
        &self,
        slot: usize,
        pair: &Pair,
        walls: &[WallContact],
        survey: &mut Survey,
    ) -> PlainContact {
        let body = &self.store.bodies[slot];
        let material = |body: &Grain| self.model.kinds[body.kind as usize].material;
        let (mut found, true_gap, diameter, other_material);
        if let End::Wall(index) = pair.partner() {
            let WallContact { wall, normal, gap, history, centripetal, .. } = walls[index];
            other_material = self.model.walls[wall].material;
            let surface = self.model.materials.pair(material(body), other_material);
            found = PlainContact {
                normal,
                gap,
                parting: -normal.dot(&body.velocity),
                surface,
                history,
            };
            if let Some(trajectory) = self.trajectory(&walls[index]) {
                let seen = body.position - walls[index].shift;
                found.parting += normal.dot(&trajectory.rates_at(&seen)[0]);
            }
            (true_gap, diameter) = (walls[index].true_gap, 2.0 * body.radius);
            if gap + (found.parting - 0.5 * centripetal * self.horizon) * self.horizon < 0.0 {
                survey.centripetal = survey.centripetal.at_least(centripetal / diameter);
            }
        } else {
            let other = self.other(pair);
            let (normal, gap);
            (normal, gap, true_gap) = spheres(body, other, self.horizon);
            diameter = 2.0 * body.radius.at_most(other.radius);
            let velocity = other.velocity - body.velocity;
            other_material = material(other);
            let surface = self.model.materials.pair(material(body), other_material);
            let history = self.recall(slot, pair, body.id, other.id);
            found = PlainContact { normal, gap, parting: normal.dot(&velocity), surface, history };
        }

        if self.model.materials.friction_varies() {
            let point = body.position + found.normal * body.radius;
            found.surface.friction =
                self.model.materials.friction_at(material(body), other_material, &point);
        }
        found.surface.friction *= self.friction_scale;

        let mut overlap = -true_gap;
        if found.history.inherited > 0.0 {
            let inherited = found.history.inherited.min(overlap.max(0.0) as f32);
            found.history.inherited = inherited;
            found.gap += f64::from(inherited);
            overlap -= f64::from(inherited);
            survey.inherited_overlap =
                survey.inherited_overlap.max(f64::from(inherited) / diameter);
        }
        survey.contacts += 1;
        if overlap > survey.overlap * diameter {
            survey.overlap = overlap / diameter;
        }
        if -found.parting > survey.impact_rate * diameter
            && found.gap + found.parting * self.horizon < 0.0
        {
            survey.impact_rate = -found.parting / diameter;
        }
        found
    }

    /// Of a wall that moves.
    #[inline]
    pub fn trajectory(&self, contact: &WallContact) -> Option<&Trajectory> {
        Some(&self.trajectories[self.model.walls[contact.wall].movement?])
    }

    /// One over the reduced mass of the pair that a slot holds.
    pub fn mobility(&self, slot: usize, pair: &Pair) -> f64 {
        let on_wall = matches!(pair.partner(), End::Wall(_));
        self.store.bodies[slot].mass.recip()
            + if on_wall { 0.0 } else { self.other(pair).mass.recip() }
    }

    /// The pair as it stands.
    pub fn contact(&self, slot: usize, pair: &Pair, walls: &[WallContact]) -> Contact {
        let body = &self.store.bodies[slot];
        let (partner, normal, gap, radius) = if let End::Wall(index) = pair.partner() {
            let WallContact { wall, normal, true_gap, .. } = walls[index];
            (Partner::Wall(wall), normal, true_gap, body.radius)
        } else {
            let other = self.other(pair);
            let (normal, distance) = direction(&(other.position - body.position));
            let gap = distance - (body.radius + other.radius);
            (Partner::Grain(other.id), normal, gap, body.radius.min(other.radius))
        };
        Contact { body: body.id, partner, normal, gap, diameter: 2.0 * radius }
    }

    /// What [`History::partner`] calls the second of the pair.
    #[inline(always)]
    pub fn partner_name(&self, pair: &Pair, walls: &[WallContact]) -> PartnerKey {
        match pair.partner() {
            End::Wall(index) => Other::WallToward(walls[index].normal).key(),
            End::Grain(slot) => PartnerKey(self.labels[slot / LANES].ids[slot % LANES]),
            End::Ghost(index) => PartnerKey(self.ghosts.bodies[index].id),
        }
    }

    /// The id and the material of the body in a slot.
    #[inline(always)]
    pub fn label(&self, slot: usize) -> (u64, usize) {
        let Labels { ids, kinds } = &self.labels[slot / LANES];
        (ids[slot % LANES], self.model.kinds[kinds[slot % LANES] as usize].material)
    }

    /// The second of a pair that is not with a wall.
    #[inline(always)]
    pub fn other(&self, pair: &Pair) -> &Grain {
        match pair.partner() {
            End::Grain(slot) => &self.store.bodies[slot],
            End::Ghost(index) | End::Wall(index) => &self.ghosts.bodies[index],
        }
    }

    /// Its histories, if it may hold the pair's.
    #[inline(always)]
    pub fn other_row(&self, pair: &Pair) -> &[History] {
        match pair.partner() {
            End::Grain(other) if other >= self.store.settled => self.store.row(other),
            End::Ghost(index) => self.ghosts.rows.row(index),
            _ => &[],
        }
    }

    /// The same for a general contact.
    #[inline]
    pub fn other_points(&self, pair: &Pair) -> &[PointHistory] {
        match pair.partner() {
            End::Grain(other) if other >= self.store.settled => self.store.points(other),
            End::Ghost(index) => self.ghosts.rows.points.row(index),
            _ => &[],
        }
    }

    /// That of any two grains, if all are of one material.
    pub fn sole_surface(&self) -> Option<Surface> {
        let (first, others) = self.model.kinds.split_first()?;
        let alike = others.iter().all(|kind| kind.material == first.material);
        alike.then(|| self.model.materials.pair(first.material, first.material))
    }

    /// Between the bodies in two slots.
    #[inline(always)]
    pub fn surface(&self, slot: usize, other: usize) -> Surface {
        self.model.materials.pair(self.label(slot).1, self.label(other).1)
    }

    /// [`Self::recall`] for the bodies in two slots, the lower first.
    #[inline(always)]
    pub fn recall_slots(&self, slot: usize, other: usize) -> History {
        let id = |slot: usize| self.labels[slot / LANES].ids[slot % LANES];
        if other < self.store.settled {
            return *self.store.rows[slot / TILE].find(slot % TILE, id(other));
        }
        self.recall(slot, &Pair::new(slot % TILE, other as u32), id(slot), id(other))
    }

    #[inline(always)]
    pub fn recall(&self, slot: usize, pair: &Pair, id: u64, other_id: u64) -> History {
        let (own, others) =
            (self.store.rows[slot / TILE].find(slot % TILE, other_id), self.other_row(pair));
        if others.is_empty() || own.partner.0 == other_id {
            return *own;
        }
        // Subtracting from zero, unlike negating, gives the bits that the holder would have.
        let reversed =
            |history: &History| History { force: Vec3::zeros() - history.force, ..*history };
        others.iter().find(|history| history.partner.0 == id).map(reversed).unwrap_or_default()
    }
}
