//! The geometry and the history of one pair.

use super::walls::WallContact;
use super::{End, Ghosts, Pair, Slots};
use crate::simd::{Lanes, Scalar};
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
    /// For each cluster's grains, m.
    pub reach: &'a [Lanes<f32>],
    /// Seconds.
    pub horizon: f64,
    /// See [`scree_core::backend::Search::again`].
    pub again: bool,
    /// For each of the model's movements.
    pub trajectories: &'a [Trajectory],
    pub tools: &'a [Tool],
    pub friction_scale: f64,
    /// See [`scree_core::backend::Environment::is_cold`].
    pub is_cold: bool,
}

impl<'a> NarrowPhase<'a> {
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
        let surface = |other: usize, normal: Vec3| {
            self.surface([material(body), other], || body.position + normal * body.radius)
        };
        let (mut found, true_gap, diameter);
        if let End::Wall(index) = pair.partner() {
            let WallContact { wall, normal, gap, history, centripetal, .. } = walls[index];
            let other_material = self.model.walls[wall].material;
            let (parting, surface) = (-normal.dot(&body.velocity), surface(other_material, normal));
            found = PlainContact { normal, gap, parting, surface, history };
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
            let surface = surface(material(other), normal);
            let history = self.recall(slot, pair, body.id, other.id);
            found = PlainContact { normal, gap, parting: normal.dot(&velocity), surface, history };
        }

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
            End::Grain(slot) => PartnerKey(self.store.bodies[slot].id),
            End::Ghost(index) => PartnerKey(self.ghosts.bodies[index].id),
        }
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
    fn other_row(&self, pair: &Pair) -> &'a [History] {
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

    /// That of any two grains, if it is the same for all of them and everywhere.
    pub fn sole_surface(&self) -> Option<Surface> {
        let (first, others) = self.model.kinds.split_first()?;
        let alike = others.iter().all(|kind| kind.material == first.material);
        (alike && !self.model.materials.friction_varies())
            .then(|| self.surface([first.material; 2], Vec3::zeros))
    }

    /// Between two materials, at a point that is asked for only if it matters.
    #[inline(always)]
    pub fn surface(&self, [a, b]: [usize; 2], point: impl FnOnce() -> Vec3) -> Surface {
        let (materials, mut surface) = (&self.model.materials, self.model.materials.pair(a, b));
        if materials.friction_varies() {
            surface.friction = materials.friction_at(a, b, &point());
        }
        surface.friction *= self.friction_scale;
        surface
    }

    /// The history that a pair of spheres brings to the contact graph.
    #[inline(always)]
    pub fn recall_slots(&self, slots: Slots) -> History {
        let [slot, other] = slots.map(|slot| slot as usize);
        if other < self.store.settled {
            return History::default();
        }
        let [id, other_id] = [slot, other].map(|slot| self.store.bodies[slot].id);
        self.recall(slot, &Pair::new(slot % TILE, other as u32), id, other_id)
    }

    #[inline(always)]
    pub fn recall(&self, slot: usize, pair: &Pair, id: u64, other_id: u64) -> History {
        let with = |row: &'a [History], id: u64| row.iter().find(|history| history.partner.0 == id);
        let own = with(self.store.row(slot), other_id).copied();
        own.or_else(|| with(self.other_row(pair), id).map(History::reversed)).unwrap_or_default()
    }
}
