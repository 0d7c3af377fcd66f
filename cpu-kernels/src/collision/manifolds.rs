//! The search for general contacts: it takes over the pairs that are not of plain spheres, and
//! adds those with tools and of shapes with walls.

use super::walls::{WallContact, WallSearch};
use super::{Collision, End, Found, NarrowPhase, Pair};
use crate::simd::LANES;
use crate::store::is_present;
use crate::tiling::{CLUSTERS, TILE};
use scree_core::backend::{Contact, Partner, Survey};
use scree_core::contact::follow::Counterpart;
use scree_core::contact::history::{SAME_PLACE, recall};
use scree_core::contact::{ContactPoint, Finder, Pairing, Side};
use scree_core::mechanism::Tool;
use scree_core::model::{Laws, Surface};
use scree_core::shape::Placed;
use scree_core::state::{self, PartnerKey};
use scree_core::{Grain, Vec3};
use std::ops::Range;

/// A pair with its points. The index of an [`End::Wall`] is that of an anchor: the model's walls,
/// and after them the parts.
#[derive(Clone, Debug)]
pub(crate) struct Manifold {
    pub pair: Pair,
    /// In [`Manifolds::points`].
    pub points: Range<usize>,
    pub materials: [u32; 2],
    pub surface: Surface,
    /// The lesser thickness, m.
    pub diameter: f64,
}

/// Those of one tile, in the order of their holders.
#[derive(Debug, Default)]
pub(crate) struct Manifolds {
    pub list: Vec<Manifold>,
    pub points: Vec<ContactPoint>,
}

/// The second of a pair.
struct Other {
    side: Side,
    material: usize,
    thickness: f64,
    mobility: f64,
    centripetal: f64,
}

struct Search<'a> {
    narrow: &'a NarrowPhase<'a>,
    finder: Finder,
    found: &'a mut Manifolds,
    survey: Survey,
    /// One body's, with their walls and centripetal accelerations.
    on_walls: Vec<(usize, ContactPoint)>,
    centripetals: Vec<f64>,
}

impl Collision {
    /// Leaves in `found` as pairs only those of plain spheres.
    pub fn find_manifolds(&self, narrow: &NarrowPhase, tile: usize, found: &mut Found) -> Survey {
        let NarrowPhase { model, store, horizon, .. } = *narrow;
        let Found { pairs, walls: wall_contacts, manifolds } = found;
        manifolds.list.clear();
        manifolds.points.clear();
        let mut search = Search {
            narrow,
            finder: Finder::default(),
            found: manifolds,
            survey: Survey::default(),
            on_walls: Vec::new(),
            centripetals: Vec::new(),
        };
        let mut unused = Vec::new();
        let mut walls =
            WallSearch::new(model, narrow.walls_on, narrow.trajectories, horizon, &mut unused);
        let clusters = tile * CLUSTERS..self.reach.len().min((tile + 1) * CLUSTERS);
        walls.enter_tile(&self.tile_box(tile));
        let (mut next, mut kept, mut tools) = (0, 0, Vec::new());
        for cluster in clusters {
            let bounds = self.world_box(cluster);
            let near_walls = !store.inertias.is_empty() && walls.enter_cluster(&bounds);
            tools.clear();
            tools.extend(narrow.tools.iter().filter(|tool| tool.bounds().meets(&bounds)));
            for slot in cluster * LANES..store.bodies.len().min((cluster + 1) * LANES) {
                let (body, reach) = (&store.bodies[slot], self.reach_of(End::Grain(slot)));
                while let Some(&pair) = pairs.get(next)
                    && usize::from(pair.holder) == slot % TILE
                {
                    next += 1;
                    let plain = match pair.partner() {
                        End::Wall(index) => search.sphere_and_wall(body, &wall_contacts[index]),
                        other => search.grains(slot, pair, reach + self.reach_of(other)),
                    };
                    pairs[kept] = pair;
                    kept += usize::from(plain);
                }
                if !is_present(body) {
                    continue;
                }
                if near_walls && model.shape_of(body).is_some() {
                    walls.search_shape(body, reach, &mut search.finder, &mut search.on_walls);
                }
                search.walls(slot);
                tools.iter().for_each(|tool| search.tool(slot, tool, reach));
            }
        }
        pairs.truncate(kept);
        search.survey
    }
}

impl Search<'_> {
    /// Returns whether the pair is a plain one, which is then left alone.
    #[inline]
    fn grains(&mut self, slot: usize, pair: Pair, margin: f64) -> bool {
        let NarrowPhase { model, store, horizon, .. } = *self.narrow;
        let (body, other) = (&store.bodies[slot], self.narrow.other(&pair));
        let [kind, other_kind] = [body, other].map(|body| &model.kinds[body.kind as usize]);
        if !kind.filter.meets(&other_kind.filter) {
            return false;
        } else if kind.shape.is_none()
            && other_kind.shape.is_none()
            && *model.materials.laws(kind.material, other_kind.material) == Laws::NONE
        {
            return true;
        }
        let first = self.found.points.len();
        self.finder.grains(model, [body, other], (margin, horizon), &mut self.found.points);
        let points = &mut self.found.points[first..];
        if points.is_empty() {
            return false;
        }
        let range = SAME_PLACE * body.radius.min(other.radius);
        if !recall(points, (store.points(slot), 0), PartnerKey(other.id), range) {
            recall(points, (self.narrow.other_points(&pair), 1), PartnerKey(body.id), range);
        }
        let other = Other {
            side: Side::of(other, other_kind.shape.is_none()),
            material: other_kind.material,
            thickness: model.thickness_of(other),
            mobility: store.inertias.mobility(other),
            centripetal: 0.0,
        };
        self.add(body, pair, first, &other);
        false
    }

    /// Likewise. Any other waits for [`Self::walls`].
    #[inline]
    fn sphere_and_wall(&mut self, body: &Grain, contact: &WallContact) -> bool {
        let NarrowPhase { model, trajectories, .. } = *self.narrow;
        let WallContact { wall, normal, gap, true_gap, centripetal, .. } = *contact;
        let material = model.kinds[body.kind as usize].material;
        if *model.materials.laws(material, model.walls[wall].material) == Laws::NONE {
            return true;
        }
        let pivot =
            model.walls[wall].movement.map_or(Vec3::zeros(), |index| trajectories[index].pivot);
        self.on_walls.push((wall, ContactPoint::of_sphere(body, normal, [gap, true_gap], &pivot)));
        self.centripetals.push(centripetal);
        false
    }

    /// Makes a manifold for each wall of those that the body was found to touch.
    #[inline]
    fn walls(&mut self, slot: usize) {
        if self.on_walls.is_empty() {
            return;
        }
        let NarrowPhase { model, store, trajectories, .. } = *self.narrow;
        let (body, mut on_walls) = (&store.bodies[slot], std::mem::take(&mut self.on_walls));
        let centripetal = self.centripetals.drain(..).fold(0.0, f64::max);
        on_walls.sort_by_key(|(wall, _)| *wall);
        let start = self.found.points.len();
        self.found.points.extend(on_walls.iter().map(|(_, point)| point));
        let (points, range) = (&mut self.found.points[start..], SAME_PLACE * body.radius);
        recall(points, (store.points(slot), 0), state::Other::Walls.key(), range);
        on_walls
            .iter_mut()
            .zip(self.found.points.drain(start..))
            .for_each(|(old, new)| old.1 = new);

        for points in on_walls.chunk_by(|a, b| a.0 == b.0) {
            let (wall, first) = (&model.walls[points[0].0], self.found.points.len());
            self.found.points.extend(points.iter().map(|(_, point)| point));
            let rates = wall
                .movement
                .map(|index| (trajectories[index].linear, trajectories[index].angular));
            let ([velocity, _], [spin, _]) = rates.unwrap_or_default();
            // The step already limits how far a wall turns.
            let side = Side { velocity, spin, round: true, nimble: false };
            let (material, thickness) = (wall.material, f64::INFINITY);
            let other = Other { side, material, thickness, mobility: 0.0, centripetal };
            self.add(body, Pair::with_wall(slot, points[0].0), first, &other);
        }
        on_walls.clear();
        self.on_walls = on_walls;
    }

    #[inline]
    fn tool(&mut self, slot: usize, tool: &Tool, reach: f64) {
        let NarrowPhase { model, store, .. } = *self.narrow;
        let (body, first) = (&store.bodies[slot], self.found.points.len());
        if model.kinds[body.kind as usize].filter.meets(&tool.filter) {
            self.finder.tool(model, (body, tool), reach, &mut self.found.points);
        }
        let (points, name) = (&mut self.found.points[first..], state::Other::Part(tool.part).key());
        if points.is_empty() {
            return;
        }
        recall(points, (store.points(slot), 0), name, SAME_PLACE * body.radius);
        let other = Other {
            side: Side {
                velocity: tool.velocity,
                spin: tool.spin,
                round: tool.shape.is_ball(),
                nimble: false,
            },
            material: tool.material,
            thickness: tool.shape.thickness,
            mobility: 0.0,
            centripetal: 0.0,
        };
        self.add(body, Pair::with_wall(slot, model.walls.len() + tool.part), first, &other);
    }

    /// Makes a manifold of the points from `first` on.
    #[inline]
    fn add(&mut self, body: &Grain, pair: Pair, first: usize, other: &Other) {
        let NarrowPhase { model, store, horizon, friction_scale, .. } = *self.narrow;
        let (kind, points) = (&model.kinds[body.kind as usize], &mut self.found.points[first..]);
        let mut surface = model.materials.pair(kind.material, other.material);
        if model.materials.friction_varies() {
            let at = body.position + points[0].arms[0];
            surface.friction = model.materials.friction_at(kind.material, other.material, &at);
        }
        surface.friction *= friction_scale;
        let diameter = model.thickness_of(body).min(other.thickness);
        let pairing = Pairing {
            sides: [Side::of(body, kind.shape.is_none()), other.side],
            laws: model.materials.laws(kind.material, other.material),
            diameter,
            mobility: store.inertias.mobility(body) + other.mobility,
            centripetal: other.centripetal,
        };
        points.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        pairing.review(points, horizon, &mut self.survey);
        let materials = [kind.material as u32, other.material as u32];
        let points = first..self.found.points.len();
        self.found.list.push(Manifold { pair, points, materials, surface, diameter });
    }
}

impl NarrowPhase<'_> {
    /// The second of a manifold's pair.
    pub fn partner(&self, manifold: &Manifold) -> Partner {
        match manifold.pair.partner() {
            End::Wall(wall) if wall < self.model.walls.len() => Partner::Wall(wall),
            End::Wall(anchor) => Partner::Part(anchor - self.model.walls.len()),
            _ => Partner::Grain(self.other(&manifold.pair).id),
        }
    }

    /// Its surface and its motion. `solid` is room for a shape.
    #[inline]
    pub fn counterpart<'a>(
        &'a self,
        manifold: &Manifold,
        solid: &'a mut Option<Placed<'a>>,
    ) -> (Counterpart<'a>, Side) {
        let (placed, velocity, spin) = match self.partner(manifold) {
            Partner::Wall(wall) => {
                let wall = &self.model.walls[wall];
                let path = wall.movement.map(|movement| &self.trajectories[movement]);
                let (velocity, spin) =
                    path.map(|it| (it.linear[0], it.angular[0])).unwrap_or_default();
                return (
                    Counterpart::Wall(&wall.shape, path),
                    Side { velocity, spin, ..Side::default() },
                );
            }
            Partner::Part(part) => {
                let tool = &self.tools[self.tools.partition_point(|tool| tool.part < part)];
                (tool.placed(), tool.velocity, tool.spin)
            }
            Partner::Grain(_) => {
                let other = self.other(&manifold.pair);
                (self.model.placed(other), other.velocity, other.spin)
            }
        };
        let side = Side { velocity, spin, round: placed.shape.is_ball(), nimble: false };
        (Counterpart::Solid(solid.insert(placed)), side)
    }

    /// What a history calls it.
    pub fn manifold_name(&self, manifold: &Manifold) -> PartnerKey {
        match self.partner(manifold) {
            Partner::Grain(id) => PartnerKey(id),
            Partner::Wall(_) => state::Other::Walls.key(),
            Partner::Part(part) => state::Other::Part(part).key(),
        }
    }

    /// A tile's points as they stand.
    pub fn points(self, tile: usize, found: &Manifolds) -> impl Iterator<Item = Contact> {
        found.list.iter().flat_map(move |manifold| {
            let body = self.store.bodies[tile * TILE + usize::from(manifold.pair.holder)].id;
            let (partner, diameter) = (self.partner(manifold), manifold.diameter);
            found.points[manifold.points.clone()].iter().map(move |point| {
                let gap = point.true_gap + f64::from(point.past.set);
                Contact { body, partner, normal: point.normal, gap, diameter }
            })
        })
    }
}
