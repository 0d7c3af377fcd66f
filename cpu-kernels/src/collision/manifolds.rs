//! The search for general contacts: it takes over the pairs that are not of plain spheres, and
//! adds those with tools and of shapes with walls.

use super::walls::{NearAnchors, WallContact};
use super::{Collision, End, Found, NarrowPhase, Pair, is_plain};
use crate::simd::LANES;
use crate::store::is_present;
use crate::tiling::{CLUSTERS, TILE};
use scree_core::Grain;
use scree_core::backend::{Contact, Partner, Survey};
use scree_core::contact::follow::Counterpart;
use scree_core::contact::history::{SAME_PLACE, recall};
use scree_core::contact::{AnchorGroup, ContactPoint, Finder, Pairing, Side};
use scree_core::model::{Laws, Surface};
use scree_core::shape::Placed;
use scree_core::state::{self, PartnerKey};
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
    finder: Finder<'a>,
    found: &'a mut Manifolds,
    survey: Survey,
    /// One grain's, with their anchors.
    on_anchors: Vec<(usize, ContactPoint)>,
    /// The greatest among those.
    centripetal: f64,
}

impl Collision {
    /// Leaves in `found` as pairs only those of plain spheres.
    pub fn find_manifolds<'a>(
        &self,
        narrow: &'a NarrowPhase,
        anchors: &[AnchorGroup<'a>],
        tile: usize,
        found: &mut Found,
    ) -> Survey {
        let NarrowPhase { model, store, horizon, .. } = *narrow;
        let Found { pairs, walls: wall_contacts, manifolds, .. } = found;
        manifolds.list.clear();
        manifolds.points.clear();
        let mut search = Search {
            narrow,
            finder: Finder::new(model, horizon),
            found: manifolds,
            survey: Survey::default(),
            on_anchors: Vec::new(),
            centripetal: 0.0,
        };
        let mut near = NearAnchors::of_tile(anchors, &self.tile_box(tile, store));
        let clusters = tile * CLUSTERS..self.reaches.reach.len().min((tile + 1) * CLUSTERS);
        let (mut next, mut kept) = (0, 0);
        let has_tools = !narrow.tools.is_empty();
        let wanted = has_tools || !store.inertias.is_empty();
        for cluster in clusters {
            let any_near = wanted && near.enter_cluster(&self.world_box(cluster, store));
            for slot in cluster * LANES..store.bodies.len().min((cluster + 1) * LANES) {
                let (grain, reach) = (&store.bodies[slot], self.reach_of(End::Grain(slot)));
                while let Some(&pair) = pairs.get(next)
                    && usize::from(pair.holder) == slot % TILE
                {
                    next += 1;
                    let plain = match pair.partner() {
                        End::Wall(index) => search.sphere_and_wall(grain, &wall_contacts[index]),
                        other => search.grains(slot, pair, reach + self.reach_of(other)),
                    };
                    pairs[kept] = pair;
                    kept += usize::from(plain);
                }
                if any_near
                    && is_present(grain)
                    && (has_tools || store.inertias.get(grain).is_some())
                {
                    search.anchors(grain, reach, &near);
                }
                search.add_anchors(slot);
            }
        }
        pairs.truncate(kept);
        search.survey
    }
}

impl<'a> Search<'a> {
    /// Returns whether the pair is a plain one, which is then left alone.
    #[inline]
    fn grains(&mut self, slot: usize, pair: Pair, margin: f64) -> bool {
        let NarrowPhase { model, store, .. } = *self.narrow;
        let (grain, other) = (&store.bodies[slot], self.narrow.other(&pair));
        let [kind, other_kind] = [grain, other].map(|grain| &model.kinds[grain.kind as usize]);
        if !kind.filter.meets(&other_kind.filter) {
            return false;
        } else if is_plain(model, [grain, other]) {
            return true;
        }
        let first = self.found.points.len();
        self.finder.grains([grain, other], margin, &mut self.found.points);
        let points = &mut self.found.points[first..];
        if points.is_empty() {
            return false;
        }
        let range = SAME_PLACE * grain.radius.min(other.radius);
        if !recall(points, (store.points(slot), 0), PartnerKey(other.id), range) {
            recall(points, (self.narrow.other_points(&pair), 1), PartnerKey(grain.id), range);
        }
        let other = Other {
            side: Side::of(other, other_kind.shape.is_none()),
            material: other_kind.material,
            thickness: model.thickness_of(other),
            mobility: store.inertias.mobility(other),
            centripetal: 0.0,
        };
        self.add(grain, pair, first..self.found.points.len(), &other);
        false
    }

    /// Likewise. Any other waits for [`Self::add_anchors`].
    #[inline]
    fn sphere_and_wall(&mut self, grain: &Grain, contact: &WallContact) -> bool {
        let NarrowPhase { model, trajectories, tools, .. } = *self.narrow;
        let WallContact { shift, normal, gap, true_gap, centripetal, .. } = *contact;
        let (material, wall) =
            (model.kinds[grain.kind as usize].material, &model.walls[contact.wall]);
        if *model.materials.laws(material, wall.material) == Laws::NONE
            && (!wall.joins_parts || tools.is_empty())
        {
            return true;
        }
        let pivot = wall.movement.map_or(shift, |index| trajectories[index].pivot + shift);
        let point = ContactPoint::of_sphere(grain, normal, [gap, true_gap], &pivot);
        self.on_anchors.push((contact.wall, point));
        self.centripetal = self.centripetal.max(centripetal);
        false
    }

    /// Finds a grain's points on tools, and on walls unless it is a sphere that has them already.
    #[inline]
    fn anchors(&mut self, grain: &Grain, reach: f64, near: &NearAnchors<'a>) {
        let seeker = self.finder.seeker(grain, reach);
        for group in near.groups() {
            let before = self.on_anchors.len();
            if self.finder.anchors(&seeker, group, |_| true, &mut self.on_anchors) {
                let is_redone =
                    |it: &mut (usize, _)| group.walls.iter().any(|wall| wall.index == it.0);
                self.on_anchors.extract_if(..before, is_redone).count();
            }
        }
    }

    /// Makes a manifold for each anchor that the grain was found to touch.
    #[inline]
    fn add_anchors(&mut self, slot: usize) {
        if self.on_anchors.is_empty() {
            return;
        }
        let NarrowPhase { model, store, .. } = *self.narrow;
        let (grain, mut found) = (&store.bodies[slot], std::mem::take(&mut self.on_anchors));
        found.sort_by_key(|(anchor, _)| *anchor);
        let mut next = self.found.points.len();
        self.found.points.extend(found.iter().map(|(_, point)| point));
        let name = |anchor: usize| {
            anchor
                .checked_sub(model.walls.len())
                .map_or(state::Other::Walls, state::Other::Part)
                .key()
        };
        // All walls share their histories.
        for named in found.chunk_by(|a, b| name(a.0) == name(b.0)) {
            let points = &mut self.found.points[next..next + named.len()];
            recall(points, (store.points(slot), 0), name(named[0].0), SAME_PLACE * grain.radius);
            for points in named.chunk_by(|a, b| a.0 == b.0) {
                let (anchor, range) = (points[0].0, next..next + points.len());
                next = range.end;
                self.add(grain, Pair::with_wall(slot, anchor), range, &self.anchor(anchor));
            }
        }
        found.clear();
        (self.on_anchors, self.centripetal) = (found, 0.0);
    }

    #[inline]
    fn anchor(&self, anchor: usize) -> Other {
        let NarrowPhase { model, trajectories, tools, .. } = *self.narrow;
        let Some(wall) = model.walls.get(anchor) else {
            let part = anchor - model.walls.len();
            let tool = &tools[tools.partition_point(|tool| tool.part < part)];
            let (side, material, thickness) = (tool.side(), tool.material, tool.shape.thickness);
            return Other { side, material, thickness, mobility: 0.0, centripetal: 0.0 };
        };
        let rates = wall.movement.map(|at| (trajectories[at].linear, trajectories[at].angular));
        let ([velocity, _], [spin, _]) = rates.unwrap_or_default();
        // The step already limits how far a wall turns.
        let side = Side { velocity, spin, round: true, nimble: false };
        let (material, thickness) = (wall.material, f64::INFINITY);
        Other { side, material, thickness, mobility: 0.0, centripetal: self.centripetal }
    }

    /// Makes a manifold of a range of the points.
    #[inline]
    fn add(&mut self, grain: &Grain, pair: Pair, range: Range<usize>, other: &Other) {
        let NarrowPhase { model, store, horizon, .. } = *self.narrow;
        let (kind, points) =
            (&model.kinds[grain.kind as usize], &mut self.found.points[range.clone()]);
        let at = || grain.position + points[0].arms[0];
        let surface = self.narrow.surface([kind.material, other.material], at);
        let diameter = model.thickness_of(grain).min(other.thickness);
        let pairing = Pairing {
            target: model.solver.max_overlap,
            sides: [Side::of(grain, kind.shape.is_none()), other.side],
            laws: model.materials.laws(kind.material, other.material),
            diameter,
            mobility: store.inertias.mobility(grain) + other.mobility,
            centripetal: other.centripetal,
            is_cold: self.narrow.is_cold,
        };
        points.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        pairing.review(points, horizon, &mut self.survey);
        let materials = [kind.material as u32, other.material as u32];
        self.found.list.push(Manifold { pair, points: range, materials, surface, diameter });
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

    #[inline]
    pub fn laws(&self, manifold: &Manifold) -> &Laws {
        let [own, other] = manifold.materials;
        self.model.materials.laws(own as usize, other as usize)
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
            let grain = self.store.bodies[tile * TILE + usize::from(manifold.pair.holder)].id;
            let (partner, diameter) = (self.partner(manifold), manifold.diameter);
            found.points[manifold.points.clone()].iter().map(move |point| {
                let gap = point.true_gap + f64::from(point.past.set);
                Contact { body: grain, partner, normal: point.normal, gap, diameter }
            })
        })
    }
}
