//! The search for pairs. Those of this rank's plain spheres are lent to the solver's contact graph
//! while they are within reach. All others are listed for each step.

use super::clusters::{Cluster, each_bit};
use super::ghosts::{Frontier, Ghosts, Warning};
use super::neighbours::{NeighbourList, Slots};
use super::pairs::{End, Found, GHOST, Pair};
use super::reach::Reaches;
use super::walls::{NearAnchors, WallSearch};
use crate::simd::{LANES, Simd};
use crate::store::{Store, is_present};
use crate::tiling::{CLUSTERS, TILE, make_room};
use rayon::prelude::*;
use scree_core::backend::Search;
use scree_core::contact::{Anchor, AnchorGroup};
use scree_core::geometry::Aabb;
use scree_core::model::{Filter, Laws};
use scree_core::{Grain, Halo, Model};

/// What a search goes through.
#[derive(Clone, Copy)]
pub(crate) struct Searched<'a> {
    pub model: &'a Model,
    pub store: &'a Store,
    pub anchors: &'a [AnchorGroup<'a>],
}

#[derive(Debug, Default)]
pub(crate) struct Collision {
    /// For each tile.
    pub found: Vec<Found>,
    pub ghosts: Ghosts,
    pub reaches: Reaches,
    /// For each slot, [`scree_core::grain::Inertias::packed_turning`]; empty if all are spheres.
    pub turnings: Vec<[f64; 6]>,
    /// Pairs that the contact graph has from a checkpoint, of which the list is still to learn.
    pub restored: Vec<Slots>,
    neighbours: NeighbourList,
}

/// Whether two grains are plain spheres that meet.
#[inline]
pub(crate) fn is_plain(model: &Model, grains: [&Grain; 2]) -> bool {
    let [a, b] = grains.map(|grain| &model.kinds[grain.kind as usize]);
    a.filter.meets(&b.filter)
        && a.shape.is_none()
        && b.shape.is_none()
        && *model.materials.laws(a.material, b.material) == Laws::NONE
}

impl Collision {
    /// For when the slots have changed, or the contact graph has been dropped.
    pub fn forget_neighbours(&mut self) {
        (self.neighbours, self.restored) = Default::default();
    }

    /// See [`NeighbourList::take_back`].
    pub fn take_back(&mut self, pairs: impl Iterator<Item = Slots>) {
        pairs.for_each(|pair| self.neighbours.take_back(pair));
    }

    /// Of a body or a ghost, m.
    #[inline(always)]
    pub(super) fn reach_of(&self, end: End) -> f64 {
        f64::from(match end {
            End::Grain(slot) => self.reaches.reach[slot / LANES][slot % LANES],
            End::Ghost(index) => self.ghosts.reach[index],
            End::Wall(_) => 0.0,
        })
    }

    /// Around all that a cluster's bodies can reach.
    #[inline(always)]
    pub(super) fn world_box(&self, cluster: usize, store: &Store) -> Aabb {
        self.reaches.boxes[cluster].moved(&store.origin)
    }

    /// The same for a tile.
    pub(super) fn tile_box(&self, tile: usize, store: &Store) -> Aabb {
        let boxes = self.reaches.boxes.iter().skip(tile * CLUSTERS).take(CLUSTERS);
        boxes.fold(Aabb::EMPTY, |all, one| all.union(one)).moved(&store.origin)
    }

    /// A search of an instant lists all pairs, and leaves the neighbour list as it is.
    pub fn search(&mut self, searched: Searched, search: &Search, simd: Simd, halo: &mut dyn Halo) {
        let store = searched.store;
        if !store.inertias.is_empty() {
            let bodies = store.bodies.par_iter().with_min_len(TILE);
            bodies
                .map(|body| store.inertias.packed_turning(body))
                .collect_into_vec(&mut self.turnings);
        }
        self.find_reaches_and_ghosts(searched, search, simd, halo);
        let mut found = std::mem::take(&mut self.found);
        found.resize_with(store.rows.len(), Found::default);
        found.iter_mut().for_each(|found| found.pairs.clear());
        self.find_own_pairs(searched, search.is_instant(), &mut found, simd);
        found.par_iter_mut().with_max_len(1).enumerate().for_each(|(tile, found)| {
            self.find_ghost_pairs(tile, &mut found.pairs, simd);
            let in_order = found.pairs.is_empty();
            self.find_wall_pairs(searched, tile, found);
            if !in_order {
                found.pairs.sort_unstable_by_key(Pair::rank);
            }
            let count = found.pairs.len();
            make_room(&mut found.pairs, count);
        });
        self.found = found;
    }

    fn find_reaches_and_ghosts(
        &mut self,
        Searched { model, store, anchors }: Searched,
        search: &Search,
        simd: Simd,
        halo: &mut dyn Halo,
    ) {
        let (reaches, origin) = (&mut self.reaches, store.origin);
        let farthest = model.largest_radius + search.longest;
        reaches.lay_out(store, search.again, simd);
        let frontier = Frontier { boxes: &reaches.boxes, origin, farthest };
        let mut warnings = match halo.links() {
            [] => Vec::new(),
            _ => frontier.swap_warnings(reaches.top_speeds.as_flattened(), search.longest, halo),
        };
        for Anchor { item: tool, images, .. } in anchors.iter().flat_map(|group| &group.tools) {
            let speed = tool.velocity.norm() + tool.spin.norm() * tool.shape.radius;
            images.visit(&model.domain.bounds.grown(farthest), |shift| {
                warnings.push(Warning::new(&tool.bounds().moved(&shift), &origin, speed))
            });
        }
        reaches.plan(search, &warnings, simd);
        let frontier = Frontier { boxes: &reaches.boxes, origin, farthest };
        self.ghosts = match halo.links() {
            [] => Ghosts::default(),
            _ => frontier.swap_ghosts(store, &reaches.reach, simd, halo),
        };
    }

    fn find_own_pairs(
        &mut self,
        searched: Searched,
        instant: bool,
        found: &mut [Found],
        simd: Simd,
    ) {
        let Searched { model, store, .. } = searched;
        let mut passing = NeighbourList::default();
        let list = if instant { &mut passing } else { &mut self.neighbours };
        list.update(&self.reaches.ranges, store.sorted_tiles(), !instant, simd);
        if !instant && !self.restored.is_empty() {
            list.note_lent(std::mem::take(&mut self.restored));
        }
        let all_plain = store.inertias.is_empty()
            && model.materials.all_laws().is_empty()
            && model.kinds.iter().all(|kind| kind.filter == Filter::default());
        list.lend(found, simd, |found, slots @ [a, b]| {
            let grains = || slots.map(|slot| &store.bodies[slot as usize]);
            let lent = !instant && (all_plain || is_plain(model, grains()));
            if lent {
                found.lent.push(slots);
            } else {
                found.pairs.push(Pair::new(a as usize % TILE, b));
            }
            lent
        });
    }

    fn find_ghost_pairs(&self, tile: usize, pairs: &mut Vec<Pair>, simd: Simd) {
        let (Reaches { ranges, boxes, .. }, ghosts) = (&self.reaches, &self.ghosts);
        if ghosts.bodies.is_empty() {
            return;
        }
        let mut near = Vec::new();
        for cluster in tile * CLUSTERS..ranges.len().min((tile + 1) * CLUSTERS) {
            near.clear();
            ghosts.tree.visit(0, &|other| other.meets(&boxes[cluster]), &mut |it| near.push(it));
            simd.run(
                #[inline(always)]
                |simd| {
                    for &other in &near {
                        let others: &Cluster = &ghosts.clusters[other];
                        for lane in 0..LANES {
                            let holder = (cluster * LANES + lane) % TILE;
                            each_bit(others.met_by(&ranges[cluster].sphere(lane), simd), |at| {
                                pairs.push(Pair::new(holder, GHOST + (other * LANES + at) as u32));
                            });
                        }
                    }
                },
            );
        }
    }

    fn find_wall_pairs(&self, searched: Searched, tile: usize, found: &mut Found) {
        let Searched { model, store, anchors } = searched;
        let near = NearAnchors::of_tile(anchors, &self.tile_box(tile, store));
        let mut walls = WallSearch::new(model, near, &mut found.walls);
        for cluster in tile * CLUSTERS..self.reaches.boxes.len().min((tile + 1) * CLUSTERS) {
            if !walls.near.enter_cluster(&self.world_box(cluster, store)) {
                continue;
            }
            for slot in cluster * LANES..store.bodies.len().min((cluster + 1) * LANES) {
                let body = &store.bodies[slot];
                if is_present(body) && store.inertias.get(body).is_none() {
                    let new = walls.search(body, self.reach_of(End::Grain(slot)), store.row(slot));
                    found.pairs.extend(new.map(|wall| Pair::with_wall(slot, wall)));
                }
            }
        }
    }
}
