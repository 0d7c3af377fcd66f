//! Sorting the pairs into the groups of the dissection's nodes.

use super::batch::Kind;
use super::colouring::Span;
use super::groups::{Groups, Phase};
use super::records::Records;
use super::seam::Seam;
use super::spheres::PairList;
use super::tracking::TrackedPair;
use crate::collision::{End, Found, NarrowPhase, Pair};
use crate::simd::{Real, Simd, prefetch};
use crate::tiling::{Dissection, TILE, make_room};
use rayon::prelude::*;
use scree_core::backend::Survey;
use scree_core::contact::follow::MovingWall;
use scree_core::contact::impact::energy_of;
use std::sync::Mutex;

/// Which group a pair of a given tile is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bucket {
    Seam,
    Walls(Phase),
    /// With the depth of its node.
    Grains(Phase, usize),
}

impl Bucket {
    /// How many codes there are for a tile with this many nodes over it.
    pub fn count(nodes: usize) -> usize {
        Self::Grains(Phase::Interior, nodes).code()
    }

    #[inline(always)]
    fn code(self) -> usize {
        match self {
            Self::Seam => 0,
            Self::Walls(phase) => 2 + phase as usize,
            Self::Grains(phase, depth) => 4 + 2 * depth + phase as usize,
        }
    }

    #[inline(always)]
    pub fn from_code(code: u16) -> Self {
        let phase = if code.is_multiple_of(2) { Phase::Interior } else { Phase::Skin };
        match usize::from(code / 2) {
            0 => Self::Seam,
            1 => Self::Walls(phase),
            level => Self::Grains(phase, level - 2),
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
    /// For each phase and node; none for the skin of a rank without a seam.
    pub phases: [Vec<Groups<T>>; 2],
    /// For each tile and bucket.
    members: Vec<Vec<Members>>,
    /// See [`Span::used`].
    used: Vec<u32>,
    /// One for each thread of the pool, and one for any other.
    lists: Vec<Mutex<PairList<T>>>,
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
        self.members.resize_with(found.len(), Vec::new);
        let tiles = (&mut *found, &mut self.members).into_par_iter().enumerate();
        tiles
            .with_max_len(1)
            .for_each(|(tile, (found, members))| sort_out(tile, found, members, tree, seam));
        self.used.resize(records.now.len().max(seam.copies.now.len()), 0);

        self.lists.resize_with(rayon::current_num_threads() + 1, Mutex::default);
        let set_up =
            SetUp { narrow, tree, records, members: &self.members, lists: &self.lists, simd };
        let mut survey = Survey::default();
        for (phase, nodes) in [Phase::Interior, Phase::Skin].into_iter().zip(&mut self.phases) {
            let wanted = phase == Phase::Interior || !seam.is_empty();
            nodes.resize_with(if wanted { tree.nodes.len() } else { 0 }, Groups::default);
            if !nodes.is_empty() {
                let used = &mut self.used[..records.now.len()];
                survey = survey.and(set_up.subtree(0, phase, nodes, found, used));
            }
        }

        let set_up = SetUp { records: &seam.copies, ..set_up };
        let used = &mut self.used[..seam.copies.now.len()];
        let span = &mut Span { found, first_tile: 0, used, first_record: 0 };
        let ends = |slot: usize, pair: &Pair| seam.index.ends(slot, pair);
        survey.and(set_up.group(&mut seam.groups, Bucket::Seam, span, ends))
    }
}

fn sort_out<T: Real>(
    tile: usize,
    found: &mut Found,
    members: &mut Vec<Members>,
    tree: &Dissection,
    seam: &Seam<T>,
) {
    let leaf_depth = tree.paths[tile].len() - 1;
    members.resize_with(Bucket::count(leaf_depth + 1), Members::default);
    for Members { pairs, manifolds } in &mut *members {
        pairs.clear();
        manifolds.clear();
    }
    make_room(
        &mut members[Bucket::Grains(Phase::Interior, leaf_depth).code()].pairs,
        found.pairs.len(),
    );
    let phase = |shared: bool| if shared { Phase::Skin } else { Phase::Interior };
    let file = |pair: &mut Pair| {
        let shared = seam.shares(tile * TILE + usize::from(pair.holder));
        let bucket = match pair.partner() {
            End::Ghost(_) => Bucket::Seam,
            End::Wall(_) => Bucket::Walls(phase(shared)),
            End::Grain(other) => {
                let other_tile = other / TILE;
                let depth =
                    if other_tile == tile { leaf_depth } else { tree.depth_over(tile, other_tile) };
                Bucket::Grains(phase(shared | seam.shares(other)), depth)
            }
        };
        pair.bucket = bucket.code() as u16;
        bucket.code()
    };
    for (index, pair) in (0..).zip(&mut found.pairs) {
        members[file(pair)].pairs.push(index);
    }
    for (index, manifold) in (0..).zip(&mut found.manifolds.list) {
        members[file(&mut manifold.pair)].manifolds.push(index);
    }
}

#[derive(Clone, Copy)]
struct SetUp<'a, T> {
    narrow: &'a NarrowPhase<'a>,
    tree: &'a Dissection,
    records: &'a Records<T>,
    members: &'a [Vec<Members>],
    lists: &'a [Mutex<PairList<T>>],
    simd: Simd,
}

impl<T: Real> SetUp<'_, T> {
    /// The slices start at the node, its first tile and that tile's first slot.
    fn subtree(
        &self,
        node: usize,
        phase: Phase,
        nodes: &mut [Groups<T>],
        found: &mut [Found],
        used: &mut [u32],
    ) -> Survey {
        let (first_tile, depth) = (self.tree.nodes[node].tiles.start, self.tree.nodes[node].depth);
        let Some((groups, under)) = nodes.split_first_mut() else { return Survey::default() };
        let ends = |slot: usize, pair: &Pair| match pair.partner() {
            End::Grain(other) => [slot as u32, other as u32],
            _ => [slot as u32; 2],
        };
        let span = &mut Span { found, first_tile, used, first_record: first_tile * TILE };
        let survey = if under.is_empty() {
            if phase == Phase::Interior {
                self.narrow.store.tile(first_tile).iter().for_each(|body| prefetch(&body.position));
            }
            self.group(groups, Bucket::Walls(phase), span, ends)
        } else {
            (groups.walls, groups.anchored) = Default::default();
            let tiles = self.tree.nodes[node + 1].tiles.len();
            let (left_nodes, right_nodes) = under.split_at_mut(2 * tiles - 1);
            let (left_found, right_found) = span.found.split_at_mut(tiles);
            let (left_used, right_used) = span.used.split_at_mut(tiles * TILE);
            let (left, right) = rayon::join(
                || self.subtree(node + 1, phase, left_nodes, left_found, left_used),
                || self.subtree(node + 2 * tiles, phase, right_nodes, right_found, right_used),
            );
            left.and(right)
        };
        survey.and(self.group(groups, Bucket::Grains(phase, depth), span, ends))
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
        let list = &self.lists[rayon::current_thread_index().map_or(0, |thread| thread + 1)];
        let list = &mut *list.lock().expect("a worker panicked");
        let Span { first_tile, first_record, .. } = *span;
        let manifolds = |tile: usize| {
            self.members[tile][bucket.code()].manifolds.iter().map(move |&at| [tile as u32, at])
        };
        let mut listed: Vec<_> =
            (first_tile..first_tile + span.found.len()).flat_map(manifolds).collect();
        let walls = matches!(bucket, Bucket::Walls(_));
        let general = if walls { &mut groups.anchored } else { &mut groups.general };
        self.simd.run(
            #[inline(always)]
            |_| general.set_up(self.narrow, &mut list.colouring, &mut listed, span, &ends),
        );
        self.simd.run(
            #[inline(always)]
            |simd| {
                list.pairs.clear();
                for (tile, found) in (first_tile..).zip(&*span.found) {
                    list.pairs.extend(self.members[tile][bucket.code()].pairs.iter().map(
                        |&index| {
                            let pair = &found.pairs[index as usize];
                            let slot = tile * TILE + usize::from(pair.holder);
                            [slot as u32, ends(slot, pair)[1], index]
                        },
                    ));
                }
                let (narrow, mut survey) = (self.narrow, Survey::default());
                let place = |&[slot, _, index]: &[u32; 3]| {
                    (slot as usize, slot as usize / TILE - first_tile, index as usize)
                };
                if matches!(bucket, Bucket::Grains(..)) && !narrow.model.materials.friction_varies()
                {
                    survey = list.set_up(groups, narrow, self.records, span, simd);
                } else {
                    let PairList { pairs, colouring, .. } = &mut *list;
                    let ends = |(slot, tile, index): (_, usize, usize)| {
                        ends(slot, &span.found[tile].pairs[index])
                    };
                    colouring.ends.clear();
                    colouring.ends.extend(pairs.iter().map(place).map(ends));
                    let kind = Kind { walls, bouncy: narrow.model.materials.liveliest() > 0.0 };
                    let group = if walls { &mut groups.walls } else { &mut groups.spheres };
                    group.arrange(colouring, span.used, first_record, kind);
                    groups.standby.open(0, narrow.horizon);
                    for ((_, tile, index), &constraint) in
                        pairs.iter().map(place).zip(&colouring.constraints)
                    {
                        span.found[tile].pairs[index].constraint = constraint;
                    }
                }
                let group = if walls { &mut groups.walls } else { &mut groups.spheres };
                for (slot, tile, index) in list.pairs.iter().map(place) {
                    let Found { pairs, walls, .. } = &mut span.found[tile];
                    let pair = &mut pairs[index];
                    let contact = narrow.meet(slot, pair, walls, &mut survey);
                    pair.inherited = contact.history.inherited;
                    group.fill(pair.constraint as usize, &contact, self.records);
                    if contact.history.rebound != 0.0 {
                        let owed = energy_of(contact.history.rebound) / narrow.mobility(slot, pair);
                        group.owe(pair.constraint as usize, owed, self.records);
                    }
                    if let End::Wall(wall) = pair.partner() {
                        if let Some(path) = narrow.trajectory(&walls[wall]) {
                            let shape = &narrow.model.walls[walls[wall].wall].shape;
                            let mut sphere = narrow.store.bodies[slot];
                            sphere.position -= walls[wall].shift;
                            let wall = MovingWall::new(shape, path, &sphere, &contact.normal);
                            group.move_wall(pair.constraint as usize, wall);
                        }
                    } else if pair.inherited == 0.0 {
                        groups.standby.tracked.extend(TrackedPair::of(narrow, slot, pair));
                    }
                }
                survey
            },
        )
    }
}
