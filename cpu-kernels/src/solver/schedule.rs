//! Sorting a step's pairs into the groups of the dissection's nodes.

use super::batch::Kind;
use super::colouring::{Colouring, Span};
use super::graph::Scratch;
use super::groups::Groups;
use super::records::Records;
use super::seam::Seam;
use super::tracking::TrackedPair;
use crate::collision::{End, Found, NarrowPhase, Pair};
use crate::simd::{Real, Simd};
use crate::tiling::{Dissection, TILE};
use rayon::prelude::*;
use scree_core::backend::Survey;
use scree_core::contact::follow::MovingWall;
use scree_core::contact::impact::energy_of;
use std::sync::Mutex;

/// Which group a pair of a given tile is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bucket {
    Seam,
    Walls,
    /// With the depth of its node.
    Grains(usize),
}

impl Bucket {
    #[inline(always)]
    pub fn of(tile: usize, pair: &Pair, tree: &Dissection) -> Self {
        match pair.partner() {
            End::Ghost(_) => Self::Seam,
            End::Wall(_) => Self::Walls,
            End::Grain(other) => Self::Grains(tree.depth_over(tile, other / TILE)),
        }
    }

    #[inline(always)]
    fn code(self) -> usize {
        match self {
            Self::Seam => 0,
            Self::Walls => 1,
            Self::Grains(depth) => 2 + depth,
        }
    }
}

/// Indices into what was found for a tile.
#[derive(Debug, Default)]
struct Members {
    pairs: Vec<u32>,
    manifolds: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Schedule<T> {
    pub nodes: Vec<Groups<T>>,
    /// For each tile and bucket.
    members: Vec<Vec<Members>>,
    /// See [`Span::used`].
    used: Vec<u32>,
    /// One for each thread of the pool, and one for any other.
    scratches: Vec<Mutex<Scratch<T>>>,
}

impl<T: Real> Schedule<T> {
    pub fn fill(
        &mut self,
        narrow: &NarrowPhase,
        found: &mut [Found],
        tree: &Dissection,
        records: &Records<T>,
        seam: &mut Seam<T>,
        simd: Simd,
    ) -> Survey {
        self.nodes.resize_with(tree.nodes.len(), Groups::default);
        for (tile, found) in found.iter_mut().enumerate() {
            for pair in std::mem::take(&mut found.lent) {
                let node = tree.paths[tile][tree.depth_over(tile, pair[1] as usize / TILE)];
                self.nodes[node as usize].graph.traded.push(pair);
            }
        }
        self.members.resize_with(found.len(), Vec::new);
        let tiles = (&*found, &mut self.members).into_par_iter().enumerate();
        tiles
            .with_max_len(4)
            .for_each(|(tile, (found, members))| sort_out(tile, found, members, tree));
        self.used.resize(records.now.len().max(seam.copies.now.len()), 0);

        self.scratches.resize_with(rayon::current_num_threads() + 1, Mutex::default);
        let (members, scratches) = (&self.members[..], &self.scratches[..]);
        let set_up = SetUp { narrow, tree, records, members, scratches, simd };
        let survey = set_up.subtree(0, &mut self.nodes, found, &mut self.used[..records.now.len()]);

        let set_up = SetUp { records: &seam.copies, ..set_up };
        let used = &mut self.used[..seam.copies.now.len()];
        let span = &mut Span { found, first_tile: 0, used, first_record: 0 };
        let ends = |slot: usize, pair: &Pair| seam.index.ends(slot, pair);
        seam.groups.standby.open(narrow.horizon);
        survey.and(set_up.group(&mut seam.groups, Bucket::Seam, span, ends))
    }
}

fn sort_out(tile: usize, found: &Found, members: &mut Vec<Members>, tree: &Dissection) {
    members.resize_with(Bucket::Grains(tree.paths[tile].len()).code(), Members::default);
    for Members { pairs, manifolds } in &mut *members {
        pairs.clear();
        manifolds.clear();
    }
    for (index, pair) in (0..).zip(&found.pairs) {
        members[Bucket::of(tile, pair, tree).code()].pairs.push(index);
    }
    for (index, manifold) in (0..).zip(&found.manifolds.list) {
        members[Bucket::of(tile, &manifold.pair, tree).code()].manifolds.push(index);
    }
}

#[derive(Clone, Copy)]
struct SetUp<'a, T> {
    narrow: &'a NarrowPhase<'a>,
    tree: &'a Dissection,
    records: &'a Records<T>,
    members: &'a [Vec<Members>],
    scratches: &'a [Mutex<Scratch<T>>],
    simd: Simd,
}

impl<T: Real> SetUp<'_, T> {
    /// The slices start at the node, its first tile and that tile's first slot.
    fn subtree(
        &self,
        node: usize,
        nodes: &mut [Groups<T>],
        found: &mut [Found],
        used: &mut [u32],
    ) -> Survey {
        let Some((groups, under)) = nodes.split_first_mut() else { return Survey::default() };
        let (first_tile, depth) = (self.tree.nodes[node].tiles.start, self.tree.nodes[node].depth);
        let ends = |slot: usize, pair: &Pair| match pair.partner() {
            End::Grain(other) => [slot as u32, other as u32],
            _ => [slot as u32; 2],
        };
        let span = &mut Span { found, first_tile, used, first_record: first_tile * TILE };
        let survey = if under.is_empty() {
            self.group(groups, Bucket::Walls, span, ends)
        } else {
            let tiles = self.tree.nodes[node + 1].tiles.len();
            let (left_nodes, right_nodes) = under.split_at_mut(2 * tiles - 1);
            let (left_found, right_found) = span.found.split_at_mut(tiles);
            let (left_used, right_used) = span.used.split_at_mut(tiles * TILE);
            let (left, right) = rayon::join(
                || self.subtree(node + 1, left_nodes, left_found, left_used),
                || self.subtree(node + 2 * tiles, right_nodes, right_found, right_used),
            );
            left.and(right)
        };
        survey.and(self.group(groups, Bucket::Grains(depth), span, ends))
    }

    /// Sets up the pairs and the manifolds in one bucket of the span's tiles. `ends` names the
    /// records of the pair that a slot holds.
    fn group(
        &self,
        groups: &mut Groups<T>,
        bucket: Bucket,
        span: &mut Span,
        ends: impl Fn(usize, &Pair) -> [u32; 2],
    ) -> Survey {
        let scratch = &self.scratches[rayon::current_thread_index().map_or(0, |thread| thread + 1)];
        let scratch = &mut *scratch.lock().expect("a worker panicked");
        let tiles = span.first_tile..span.first_tile + span.found.len();
        let listed = |list: fn(&Members) -> &Vec<u32>| -> Vec<[u32; 2]> {
            let of_tile = |tile: usize| {
                list(&self.members[tile][bucket.code()]).iter().map(move |&at| [tile as u32, at])
            };
            tiles.clone().flat_map(of_tile).collect()
        };
        let general =
            if bucket == Bucket::Walls { &mut groups.anchored } else { &mut groups.general };
        let mut manifolds = listed(|members| &members.manifolds);
        let springiness = self.simd.run(
            #[inline(always)]
            |_| general.set_up(self.narrow, &mut scratch.colouring, &mut manifolds, span, &ends),
        );
        let plain = match bucket {
            Bucket::Grains(_) => self.simd.run(
                #[inline(always)]
                |simd| groups.refresh(self.narrow, self.records, span, scratch, simd),
            ),
            _ => {
                let pairs = listed(|members| &members.pairs);
                self.simd.run(
                    #[inline(always)]
                    |_| self.pairs(groups, bucket, &pairs, &mut scratch.colouring, span, ends),
                )
            }
        };
        Survey { springiness, ..plain }
    }

    /// Sets up pairs with walls or with ghosts, each given by its tile and its index there.
    #[inline(always)]
    fn pairs(
        &self,
        groups: &mut Groups<T>,
        bucket: Bucket,
        members: &[[u32; 2]],
        colouring: &mut Colouring,
        span: &mut Span,
        ends: impl Fn(usize, &Pair) -> [u32; 2],
    ) -> Survey {
        let (narrow, walls, mut survey) = (self.narrow, bucket == Bucket::Walls, Survey::default());
        let slot = |tile: u32, pair: &Pair| tile as usize * TILE + usize::from(pair.holder);
        colouring.ends.clear();
        colouring.ends.extend(members.iter().map(|&[tile, index]| {
            let pair = &span.found[tile as usize - span.first_tile].pairs[index as usize];
            ends(slot(tile, pair), pair)
        }));
        let group = if walls { &mut groups.walls } else { &mut groups.spheres };
        let kind = Kind { walls, bouncy: narrow.model.materials.liveliest() > 0.0 };
        group.arrange(colouring, span.used, span.first_record, kind);
        for (&[tile, index], &constraint) in members.iter().zip(&colouring.constraints) {
            let Found { pairs, walls, .. } = &mut span.found[tile as usize - span.first_tile];
            let pair = &mut pairs[index as usize];
            let (slot, at) = (slot(tile, pair), constraint as usize);
            let contact = narrow.meet(slot, pair, walls, &mut survey);
            (pair.constraint, pair.inherited) = (constraint, contact.history.inherited);
            group.fill(at, &contact, self.records);
            if contact.history.rebound != 0.0 {
                let owed = energy_of(contact.history.rebound) / narrow.mobility(slot, pair);
                group.owe(at, owed, self.records);
            }
            if let End::Wall(wall) = pair.partner() {
                let (met, wall) = (&walls[wall], &narrow.model.walls[walls[wall].wall]);
                let mut sphere = narrow.store.bodies[slot];
                sphere.position -= met.shift;
                let moving = MovingWall::new(wall, narrow.trajectories, &sphere, &contact.normal);
                moving.into_iter().for_each(|moving| group.move_wall(at, moving));
            } else if pair.inherited == 0.0 {
                groups.standby.tracked.extend(TrackedPair::of(narrow, slot, pair));
            }
        }
        survey
    }
}
