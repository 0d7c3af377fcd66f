//! Sorting the pairs into the groups of the dissection's nodes.

use super::batch::{Group, Kind, Palette};
use super::course::Course;
use super::general::GeneralConstraints;
use super::records::Records;
use super::seam::Seam;
use super::spheres::Lobby;
use crate::collision::{End, Found, NarrowPhase, Pair};
use crate::simd::{Real, Simd, prefetch};
use crate::tiling::{Dissection, TILE, make_room};
use rayon::prelude::*;
use scree_core::backend::Survey;
use std::sync::Mutex;

/// A sweep goes through the tree once for each, with the seam's impulses added in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Interior,
    /// The contacts of bodies that a seam has copies of.
    Skin,
}

/// Which group a pair of a given tile is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bucket {
    Seam,
    Walls(Phase),
    /// With the depth of its node.
    Bodies(Phase, usize),
}

impl Bucket {
    /// How many codes there are for a tile with this many nodes over it.
    pub fn count(nodes: usize) -> usize {
        Self::Bodies(Phase::Interior, nodes).code()
    }

    #[inline(always)]
    fn code(self) -> usize {
        match self {
            Self::Seam => 0,
            Self::Walls(phase) => 2 + phase as usize,
            Self::Bodies(phase, depth) => 4 + 2 * depth + phase as usize,
        }
    }

    #[inline(always)]
    pub fn from_code(code: u16) -> Self {
        let phase = if code.is_multiple_of(2) { Phase::Interior } else { Phase::Skin };
        match usize::from(code / 2) {
            0 => Self::Seam,
            1 => Self::Walls(phase),
            level => Self::Bodies(phase, level - 2),
        }
    }
}

/// The contacts of one node in one phase. Only leaves have walls.
#[derive(Debug, Default)]
pub(super) struct Groups<T> {
    pub bodies: Group<T>,
    pub walls: Group<T>,
    /// General contacts between grains.
    pub general: GeneralConstraints<T>,
    /// Those with walls and parts.
    pub anchored: GeneralConstraints<T>,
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
    /// For each record, the colours that it has in the group being arranged.
    used: Vec<u32>,
    desks: Desks<T>,
}

/// Working lists for each thread of the pool, and one for any other.
#[derive(Default)]
struct Desks<T>(Vec<Mutex<(Palette, Lobby<T>)>>);

impl<T: Real> Desks<T> {
    fn with<R>(&self, work: impl FnOnce(&mut (Palette, Lobby<T>)) -> R) -> R {
        let desk = &self.0[rayon::current_thread_index().map_or(0, |thread| thread + 1)];
        work(&mut desk.lock().expect("a worker panicked"))
    }
}

impl<T: Real> Schedule<T> {
    pub fn fill(
        &mut self,
        narrow: &NarrowPhase,
        found: &mut [Found],
        (tree, records): (&Dissection, &Records<T>),
        seam: &mut Seam<T>,
        simd: Simd,
    ) -> Survey {
        self.members.resize_with(found.len(), Vec::new);
        let tiles = (&mut *found, &mut self.members).into_par_iter().enumerate();
        tiles
            .with_max_len(1)
            .for_each(|(tile, (found, members))| sort_out(tile, found, members, tree, seam));
        self.used.resize(records.now.len().max(seam.copies.now.len()), 0);

        let bouncy = narrow.model.materials.liveliest() > 0.0;
        self.desks.0.resize_with(rayon::current_num_threads() + 1, Mutex::default);
        let (members, desks) = (&self.members[..], &self.desks);
        let set_up = SetUp { narrow, tree, records, members, desks, bouncy, simd };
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
        let used = (&mut self.used[..seam.copies.now.len()], 0);
        let ends = |slot: usize, pair: &Pair| seam.index.ends(slot, pair);
        survey.and(set_up.group(
            (&mut seam.groups.bodies, &mut seam.groups.general),
            Bucket::Seam,
            (found, 0),
            used,
            ends,
        ))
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
        &mut members[Bucket::Bodies(Phase::Interior, leaf_depth).code()].pairs,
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
                Bucket::Bodies(phase(shared | seam.shares(other)), depth)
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
    desks: &'a Desks<T>,
    bouncy: bool,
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
        let (groups, under) = nodes.split_at_mut(1);
        let Groups { bodies, walls, general, anchored } = &mut groups[0];
        let ends = |slot: usize, pair: &Pair| match pair.partner() {
            End::Grain(other) => [slot as u32, other as u32],
            _ => [slot as u32; 2],
        };
        let first = first_tile * TILE;
        let survey = if under.is_empty() {
            if phase == Phase::Interior {
                self.narrow.store.tile(first_tile).iter().for_each(|body| prefetch(&body.position));
            }
            self.group(
                (walls, anchored),
                Bucket::Walls(phase),
                (found, first_tile),
                (used, first),
                ends,
            )
        } else {
            (*walls, *anchored) = Default::default();
            let tiles = self.tree.nodes[node + 1].tiles.len();
            let (left_nodes, right_nodes) = under.split_at_mut(2 * tiles - 1);
            let (left_found, right_found) = found.split_at_mut(tiles);
            let (left_used, right_used) = used.split_at_mut(tiles * TILE);
            let (left, right) = rayon::join(
                || self.subtree(node + 1, phase, left_nodes, left_found, left_used),
                || self.subtree(node + 2 * tiles, phase, right_nodes, right_found, right_used),
            );
            left.and(right)
        };
        let bucket = Bucket::Bodies(phase, depth);
        survey.and(self.group((bodies, general), bucket, (found, first_tile), (used, first), ends))
    }

    /// Makes `group` and `general` of the pairs in one bucket of some tiles. `ends` names the
    /// records of the pair that a slot holds.
    fn group(
        &self,
        (group, general): (&mut Group<T>, &mut GeneralConstraints<T>),
        bucket: Bucket,
        (found, first_tile): (&mut [Found], usize),
        (used, first_record): (&mut [u32], usize),
        ends: impl Fn(usize, &Pair) -> [u32; 2],
    ) -> Survey {
        let members =
            |tile: usize| self.members[tile][bucket.code()].pairs.iter().map(|&at| at as usize);
        let slot = |tile: usize, pair: &Pair| tile * TILE + usize::from(pair.holder);
        let kind = Kind { walls: matches!(bucket, Bucket::Walls(_)), bouncy: self.bouncy };
        self.desks.with(|(palette, lobby)| {
            let manifolds = |tile: usize| {
                self.members[tile][bucket.code()].manifolds.iter().map(move |&at| [tile as u32, at])
            };
            let mut listed: Vec<_> =
                (first_tile..first_tile + found.len()).flat_map(manifolds).collect();
            self.simd.run(
                #[inline(always)]
                |_| {
                    let (members, used) =
                        ((&mut listed[..], &mut *found, first_tile), (&mut *used, first_record));
                    general.set_up((self.narrow, palette), members, used, &ends)
                },
            );
            self.simd.run(
                #[inline(always)]
                |simd| {
                    lobby.pairs.clear();
                    for (tile, found) in (first_tile..).zip(&*found) {
                        lobby.pairs.extend(members(tile).map(|index| {
                            let pair = &found.pairs[index];
                            let [_, other] = ends(slot(tile, pair), pair);
                            [slot(tile, pair) as u32, other, index as u32]
                        }));
                    }
                    let mut survey = Survey::default();
                    if matches!(bucket, Bucket::Bodies(..))
                        && !self.narrow.model.materials.friction_varies()
                    {
                        survey = group.set_up_spheres(
                            (self.narrow, self.records),
                            (lobby, palette),
                            (found, used),
                            (first_tile, kind),
                            simd,
                        );
                    } else {
                        let place = |&[slot, _, index]: &[u32; 3]| {
                            (slot as usize / TILE - first_tile, index as usize)
                        };
                        palette.ends.clear();
                        palette.ends.extend(lobby.pairs.iter().map(|listed| {
                            let (tile, index) = place(listed);
                            ends(listed[0] as usize, &found[tile].pairs[index])
                        }));
                        group.arrange(palette, used, first_record, kind);
                        group.standby.open(0, self.narrow.horizon);
                        for ((tile, index), &constraint) in
                            lobby.pairs.iter().map(place).zip(&palette.constraints)
                        {
                            found[tile].pairs[index].constraint = constraint;
                        }
                    }
                    for &[holder, _, index] in &lobby.pairs {
                        let (tile, index) = (holder as usize / TILE, index as usize);
                        let Found { pairs, walls, .. } = &mut found[tile - first_tile];
                        let pair = &mut pairs[index];
                        let meeting = self.narrow.meet(slot(tile, pair), pair, walls, &mut survey);
                        pair.inherited = meeting.memory.inherited;
                        group.fill(pair.constraint as usize, &meeting, self.records);
                        if !kind.walls && pair.inherited == 0.0 {
                            group.courses.extend(Course::of(self.narrow, slot(tile, pair), pair));
                        }
                        if let End::Wall(wall) = pair.partner()
                            && let Some(rates) =
                                self.narrow.wall_rates(slot(tile, pair), &walls[wall])
                        {
                            group.set_drift(pair.constraint as usize, rates);
                        }
                    }
                    survey
                },
            )
        })
    }
}
