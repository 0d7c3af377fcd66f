//! The search for pairs: a tree finds the clusters near each cluster, and each body is then
//! tested against whole clusters. Its cost follows the bodies, not the space or their sizes.

use super::clusters::{Cluster, Labels, Shortlist, least, list_bits, speeds_of};
use super::ghosts::{Frontier, Ghosts, Warning};
use super::pairs::{End, Found, GHOST, Pair};
use super::walls::{NearAnchors, WallSearch};
use crate::simd::{LANES, Lanes, Simd};
use crate::store::{Store, is_present};
use crate::tiling::{CLUSTERS, TILE, cut_clusters, make_room};
use rayon::prelude::*;
use scree_core::backend::Search;
use scree_core::contact::{Anchor, AnchorGroup};
use scree_core::geometry::Aabb;
use scree_core::geometry::tree::BoxTree;
use scree_core::{Halo, Model, Vec3};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// For each cluster of a tile, itself and the later clusters that may be within reach.
#[derive(Debug, Default)]
struct Neighbours {
    starts: Vec<u32>,
    clusters: Vec<u32>,
}

/// What a search goes through.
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
    /// For each cluster's bodies, m.
    pub reach: Vec<Lanes<f32>>,
    /// For each slot, [`scree_core::grain::Inertias::packed_turning`]; empty if all are spheres.
    pub turnings: Vec<[f64; 6]>,
    /// For each cluster.
    pub labels: Vec<Labels>,
    /// The speeds that the reach was planned for. A step that is tried again keeps them.
    pub speeds: Vec<Lanes<f32>>,
    origin: Vec3,
    clusters: Vec<Cluster>,
    boxes: Vec<Aabb>,
    top_speeds: Vec<f32>,
    tree: BoxTree,
    neighbours: Vec<Neighbours>,
}

impl Collision {
    /// How many pairs of clusters the last search met.
    pub fn work(&self) -> u64 {
        self.neighbours.iter().map(|tile| tile.clusters.len() as u64).sum()
    }

    /// Of a body or a ghost, m.
    #[inline(always)]
    pub(super) fn reach_of(&self, end: End) -> f64 {
        f64::from(match end {
            End::Grain(slot) => self.reach[slot / LANES][slot % LANES],
            End::Ghost(index) => self.ghosts.reach[index],
            End::Wall(_) => 0.0,
        })
    }

    /// Around all that a cluster's bodies can reach.
    #[inline(always)]
    pub(super) fn world_box(&self, cluster: usize) -> Aabb {
        let Aabb { min, max } = self.boxes[cluster];
        Aabb { min: min + self.origin, max: max + self.origin }
    }

    /// The same for a tile.
    pub(super) fn tile_box(&self, tile: usize) -> Aabb {
        let clusters = tile * CLUSTERS..self.boxes.len().min((tile + 1) * CLUSTERS);
        clusters.fold(Aabb::EMPTY, |all, cluster| all.union(&self.world_box(cluster)))
    }

    pub fn search(
        &mut self,
        Searched { model, store, anchors }: Searched,
        search: &Search,
        simd: Simd,
        halo: &mut dyn Halo,
    ) {
        self.lay_out(store, search.again, simd);
        if !store.inertias.is_empty() {
            let bodies = store.bodies.par_iter().with_min_len(TILE);
            bodies
                .map(|body| store.inertias.packed_turning(body))
                .collect_into_vec(&mut self.turnings);
        }
        let farthest = model.largest_radius + search.longest;
        let around = self.find_neighbours(Searched { model, store, anchors }, search, simd, halo);
        self.plan_reach(search, &around, simd);
        if !halo.links().is_empty() {
            let frontier = Frontier { boxes: &self.boxes, origin: self.origin, farthest };
            self.ghosts = frontier.swap_ghosts(store, &self.reach, halo);
        } else {
            self.ghosts = Ghosts::default();
        }

        let mut found = std::mem::take(&mut self.found);
        found.resize_with(store.rows.len(), Found::default);
        found.par_iter_mut().with_max_len(1).enumerate().for_each(|(tile, found)| {
            let near = NearAnchors::of_tile(anchors, &self.tile_box(tile));
            let mut walls = WallSearch::new(model, near, &mut found.walls);
            SCRATCH.with_borrow_mut(|scratch| {
                simd.run(
                    #[inline(always)]
                    |simd| self.search_tile(tile, store, scratch, &mut walls, simd),
                );
                found.pairs.clear();
                make_room(&mut found.pairs, scratch.pairs.len());
                found.pairs.extend_from_slice(&scratch.pairs);
            });
        });
        self.found = found;
    }

    fn lay_out(&mut self, store: &Store, again: bool, simd: Simd) {
        let (early, late) = store.bodies.split_at(store.bodies.len() / 2);
        let central = late.iter().chain(early).find(|body| is_present(body));
        self.origin = central.map_or(Vec3::zeros(), |body| body.position);
        let count = store.bodies.len().div_ceil(LANES);
        self.clusters.resize(count, Cluster::default());
        self.boxes.resize(count, Aabb::EMPTY);
        self.labels.resize(count, Labels::default());
        self.speeds.resize(count, [0.0; LANES]);
        self.reach.resize(count, [0.0; LANES]);
        self.top_speeds.resize(count, 0.0);
        let origin = self.origin;
        let parts = (
            &mut self.clusters,
            &mut self.boxes,
            &mut self.speeds,
            &mut self.top_speeds,
            &mut self.labels,
        );
        store
            .bodies
            .par_chunks(LANES)
            .zip(parts)
            .with_min_len(CLUSTERS)
            .with_max_len(2 * CLUSTERS)
            .for_each(|(bodies, (cluster, bounds, speeds, top, labels))| {
                simd.run(
                    #[inline(always)]
                    |_| {
                        *cluster = Cluster::of(bodies, &origin);
                        *bounds = cluster.bounds();
                        for (lane, body) in bodies.iter().enumerate().take(LANES) {
                            (labels.ids[lane], labels.kinds[lane]) = (body.id, body.kind);
                        }
                        let now = speeds_of(bodies, &store.inertias);
                        for lane in 0..LANES {
                            speeds[lane] = now[lane].max(if again { speeds[lane] } else { 0.0 });
                        }
                        *top = -least(speeds.map(|speed| -speed));
                    },
                );
            });
    }

    /// Also returns the bits of the top speed in and around each cluster.
    fn find_neighbours(
        &mut self,
        Searched { model, store, anchors }: Searched,
        search: &Search,
        simd: Simd,
        halo: &mut dyn Halo,
    ) -> Vec<AtomicU32> {
        let Self { boxes, top_speeds, tree, .. } = self;
        let farthest = model.largest_radius + search.longest;
        let frontier = Frontier { boxes, origin: self.origin, farthest };
        let mut warnings = match halo.links() {
            [] => Vec::new(),
            _ => frontier.swap_warnings(top_speeds, search.longest, halo),
        };
        for Anchor { item: tool, images, .. } in anchors.iter().flat_map(|group| &group.tools) {
            let speed = tool.velocity.norm() + tool.spin.norm() * tool.shape.radius;
            images.visit(&model.domain.bounds.grown(farthest), |shift| {
                warnings.push(Warning::new(&tool.bounds().moved(&shift), &self.origin, speed))
            });
        }
        let top = top_speeds.iter().map(|&speed| f64::from(speed)).fold(0.0, f64::max);
        let top = warnings.iter().map(|warning| warning.speed).fold(top, f64::max);
        let range = 2.001 * search.reach(top, top);
        let cut = |clusters| cut_clusters(clusters, store.sorted_tiles());
        tree.rebuild(boxes.len(), &cut, &|cluster| boxes[cluster]);

        // Speeds are not negative, so their bits are in the same order as they are.
        let around: Vec<AtomicU32> = top_speeds.iter().map(|top| top.to_bits().into()).collect();
        let raise = |cluster: usize, speed: f32| {
            if speed.to_bits() > around[cluster].load(Relaxed) {
                around[cluster].fetch_max(speed.to_bits(), Relaxed);
            }
        };
        self.neighbours.resize_with(store.rows.len(), Neighbours::default);
        self.neighbours.par_iter_mut().with_max_len(1).enumerate().for_each(|(tile, list)| {
            list.clusters.clear();
            list.starts.clear();
            list.starts.push(0);
            let own = tile * CLUSTERS..boxes.len().min((tile + 1) * CLUSTERS);
            let all =
                boxes[own.clone()].iter().fold(Aabb::EMPTY, |all, one| all.union(one)).grown(range);
            SCRATCH.with_borrow_mut(|Scratch { near, .. }| {
                near.clear();
                tree.visit(own.start, &|bounds| bounds.meets(&all), &mut |other| {
                    near.add(other as u32, &boxes[other])
                });
                simd.run(
                    #[inline(always)]
                    |simd| {
                        for cluster in own {
                            let (reached, mut fastest) = (boxes[cluster].grown(range), 0.0f32);
                            for (packed, names) in near.boxes.iter().zip(near.names.chunks(LANES)) {
                                let mut met = packed.met_by_box(&reached, simd);
                                while met != 0 {
                                    let other = names[met.trailing_zeros() as usize] as usize;
                                    met &= met - 1;
                                    if other >= cluster {
                                        list.clusters.push(other as u32);
                                        fastest = fastest.max(top_speeds[other]);
                                        raise(other, top_speeds[cluster]);
                                    }
                                }
                            }
                            raise(cluster, fastest);
                            list.starts.push(list.clusters.len() as u32);
                        }
                    },
                )
            });
        });
        warnings.par_iter().with_min_len(CLUSTERS).for_each(|warning| {
            let near = warning.bounds().grown(range);
            tree.visit(0, &|bounds| bounds.meets(&near), &mut |cluster| {
                raise(cluster, warning.speed as f32);
            });
        });
        around
    }

    fn plan_reach(&mut self, search: &Search, around: &[AtomicU32], simd: Simd) {
        let parts = (&mut self.clusters, &mut self.boxes, &mut self.reach, &self.speeds, around);
        parts.into_par_iter().with_min_len(4 * CLUSTERS).for_each(
            |(cluster, bounds, reach, speeds, around)| {
                let around = f32::from_bits(around.load(Relaxed)).into();
                simd.run(
                    #[inline(always)]
                    |_| {
                        for lane in 0..LANES {
                            reach[lane] = search.reach(speeds[lane].into(), around) as f32;
                        }
                        cluster.extend_by(reach);
                        *bounds = cluster.bounds();
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn search_tile(
        &self,
        tile: usize,
        store: &Store,
        scratch: &mut Scratch,
        walls: &mut WallSearch,
        simd: Simd,
    ) {
        let Scratch { pairs, near, hits } = scratch;
        let list = &self.neighbours[tile];
        let clusters = tile * CLUSTERS..self.clusters.len().min((tile + 1) * CLUSTERS);
        pairs.clear();
        for (index, ends) in clusters.zip(list.starts.windows(2)) {
            let (cluster, bounds) = (&self.clusters[index], &self.boxes[index]);
            near.clear();
            for &other in &list.clusters[ends[0] as usize..ends[1] as usize] {
                if other as usize != index {
                    near.add(other * LANES as u32, &self.boxes[other as usize]);
                }
            }
            self.ghosts.tree.visit(0, &|other| other.meets(bounds), &mut |other| {
                near.add(GHOST + (other * LANES) as u32, &self.ghosts.boxes[other]);
            });
            let near_walls = walls.near.enter_cluster(&self.world_box(index));

            hits.resize(hits.len().max((near.names.len() + 2) * LANES), 0);
            for slot in index * LANES..store.bodies.len().min((index + 1) * LANES) {
                let lane = slot % LANES;
                let sphere = cluster.sphere(lane);
                let later = cluster.met_by(&sphere, simd) & (!1 << lane);
                let mut count = list_bits(later, (index * LANES) as u32, hits, 0);
                for (boxes, near) in near.boxes.iter().zip(near.names.chunks(LANES)) {
                    let mut met = boxes.met_by(&sphere, simd);
                    while met != 0 {
                        let first_slot = near[met.trailing_zeros() as usize];
                        met &= met - 1;
                        let other = match first_slot.checked_sub(GHOST) {
                            None => &self.clusters[first_slot as usize / LANES],
                            Some(ghost) => &self.ghosts.clusters[ghost as usize / LANES],
                        };
                        count = list_bits(other.met_by(&sphere, simd), first_slot, hits, count);
                    }
                }
                pairs.extend(hits[..count].iter().map(|&other| Pair::new(slot % TILE, other)));

                let body = &store.bodies[slot];
                if near_walls && is_present(body) && store.inertias.get(body).is_none() {
                    let new = walls.search(body, self.reach[index][lane].into(), store.row(slot));
                    pairs.extend(new.map(|wall| Pair::with_wall(slot, wall)));
                }
            }
        }
    }
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// One thread's working lists.
#[derive(Default)]
struct Scratch {
    pairs: Vec<Pair>,
    /// The clusters near a tile, or by their first slots those near a cluster.
    near: Shortlist,
    hits: Vec<u32>,
}
