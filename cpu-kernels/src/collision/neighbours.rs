//! The neighbour list: the pairs of a rank's grains that are near, but not yet within reach.
//!
//! Each grain has a skin, a sphere that stays where it is and holds all that the grain can reach.
//! Only a grain that outruns its skin gets a new one and is searched for. Every pair whose skins
//! meet is either in the list or lent out, so a pair is new exactly if its old skins did not meet.
//! Which pairs are within reach does not depend on the skins, and so neither does any result.

use super::cluster_tree::{ClusterTree, Pack};
use super::clusters::{Cluster, Sphere, each_bit, least};
use crate::simd::{LANES, Lanes, Simd, gather_between};
use crate::tiling::{CLUSTERS, TILE, make_room};
use rayon::prelude::*;

/// Two slots, the lower first.
pub(crate) type Slots = [u32; 2];

/// A new skin is wider than its grain's range by this share of the least range in its cluster.
const SKIN: f32 = 0.25;

/// One that is wider by this many times as much is made anew, since its pairs cost more.
const LOOSE: f32 = 3.0;

/// More than a test's rounding, relative to the lengths in it.
const ROUNDING: f32 = 1e-5;

/// Packs in a tile.
const PACKS: usize = CLUSTERS / LANES;

#[derive(Debug, Default)]
pub(super) struct NeighbourList {
    /// For each cluster.
    skins: Vec<Cluster>,
    /// The same before the last update.
    old_skins: Vec<Cluster>,
    /// For each cluster, a bit for each skin that the last update made.
    renewed: Vec<u16>,
    /// For each slot, all that its grain can reach, and its skin.
    spheres: Vec<Lanes<[Sphere; 2]>>,
    tree: ClusterTree,
    /// For each tile, the pairs whose first is in it, in no order.
    pairs: Vec<Vec<Slots>>,
}

impl NeighbourList {
    /// Follows the grains to these ranges. With `skin` false, the skins are no wider than those.
    pub fn update(&mut self, ranges: &[Cluster], sorted_tiles: usize, skin: bool, simd: Simd) {
        self.renew_skins(ranges, if skin { SKIN } else { 0.0 }, simd);
        self.tree.rebuild(sorted_tiles, simd);
        let mut pairs = std::mem::take(&mut self.pairs);
        pairs.resize_with(ranges.len().div_ceil(CLUSTERS), Vec::new);
        let search = |(tile, pairs): (usize, &mut Vec<Slots>)| {
            let (known, mut near) = (pairs.len(), Vec::new());
            simd.run(
                #[inline(always)]
                |simd| {
                    for pack in tile * PACKS..self.tree.packs.len().min((tile + 1) * PACKS) {
                        self.search(pack, &mut near, pairs, simd);
                    }
                },
            );
            pairs.extract_if(known.., |pair| pair[0] as usize / TILE != tile).collect()
        };
        let strays: Vec<Vec<Slots>> =
            pairs.par_iter_mut().with_max_len(1).enumerate().map(search).collect();
        strays.into_iter().flatten().for_each(|pair| pairs[pair[0] as usize / TILE].push(pair));
        self.pairs = pairs;
    }

    fn renew_skins(&mut self, ranges: &[Cluster], share: f32, simd: Simd) {
        let Self { skins, old_skins, renewed, spheres, tree, .. } = self;
        std::mem::swap(skins, old_skins);
        for skins in [&mut *skins, &mut *old_skins] {
            make_room(skins, ranges.len());
            skins.resize(ranges.len(), Cluster::EMPTY);
        }
        make_room(spheres, ranges.len());
        spheres.resize(ranges.len(), Default::default());
        renewed.resize(ranges.len(), 0);
        tree.packs.resize(ranges.len().div_ceil(LANES), Pack::EMPTY);
        let all = (
            ranges.par_chunks(LANES),
            old_skins.par_chunks(LANES),
            skins.par_chunks_mut(LANES),
            renewed.par_chunks_mut(LANES),
            spheres.par_chunks_mut(LANES),
            &mut tree.packs,
        );
        all.into_par_iter().with_min_len(PACKS).for_each(
            |(ranges, old, skins, renewed, spheres, pack)| {
                simd.run(
                    #[inline(always)]
                    |simd| {
                        for (at, range) in ranges.iter().enumerate() {
                            (skins[at], renewed[at]) = renew(range, &old[at], share, simd);
                            if renewed[at] != 0 {
                                pack.set(at, &skins[at].bounds());
                            }
                            for (lane, both) in spheres[at].iter_mut().enumerate() {
                                *both = [range.sphere(lane), skins[at].sphere(lane)];
                            }
                        }
                    },
                )
            },
        );
    }

    /// Adds the new pairs of a pack's renewed skins. Of two renewed ones, the earlier finds the later.
    #[inline(always)]
    fn search(&self, pack: usize, near: &mut Vec<usize>, pairs: &mut Vec<Slots>, simd: Simd) {
        let Self { skins, old_skins, renewed, tree, .. } = self;
        let clusters = pack * LANES..skins.len().min((pack + 1) * LANES);
        if renewed[clusters.clone()].iter().all(|&bits| bits == 0) {
            return;
        }
        // A box is rounded at the size of its distance from the origin.
        let whole = tree.wholes[pack].wide();
        let slack = 0.1 * ROUNDING * whole.min.abs().sup(&whole.max.abs()).max() as f32;
        tree.near(&tree.wholes[pack], slack, near);
        let listed = near.len();
        for cluster in clusters.filter(|&cluster| renewed[cluster] != 0) {
            let bounds = tree.packs[pack].get(cluster % LANES);
            near.resize(2 * listed, 0);
            let mut end = listed;
            for at in 0..listed {
                near[end] = near[at];
                end += usize::from(tree.packs[near[at]].within(&bounds, slack, simd) != 0);
            }
            let mut lanes = renewed[cluster];
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                let slot = cluster * LANES + lane;
                let (skin, old) = (skins[cluster].sphere(lane), old_skins[cluster].sphere(lane));
                let slack = skin.range.mul_add(ROUNDING, slack);
                for &other_pack in &near[listed..end] {
                    let mut met = tree.packs[other_pack].met_by(&skin, slack, simd);
                    while met != 0 {
                        let other = other_pack * LANES + met.trailing_zeros() as usize;
                        met &= met - 1;
                        let up_to_it = (slot + 1).saturating_sub(other * LANES).min(LANES);
                        let theirs = u32::from(renewed[other]) & ((1 << up_to_it) - 1);
                        let known = old_skins[other].met_by(&old, simd) | theirs;
                        each_bit(skins[other].met_by(&skin, simd) & !known, |lane| {
                            let [a, b] = [slot as u32, (other * LANES + lane) as u32];
                            pairs.push([a.min(b), a.max(b)]);
                        });
                    }
                }
            }
        }
    }

    /// For each tile, hands `take` the pairs that are within reach. Those for which it returns true
    /// are lent out. It also drops the pairs whose skins have parted.
    pub fn lend<R: Send>(
        &mut self,
        tiles: &mut [R],
        simd: Simd,
        take: impl Fn(&mut R, Slots) -> bool + Sync,
    ) {
        let spheres = self.spheres.as_flattened();
        (&mut self.pairs, tiles).into_par_iter().with_max_len(4).for_each(|(pairs, tile)| {
            simd.run(
                #[inline(always)]
                |simd| {
                    // From the back, so that what fills a gap has been looked at.
                    for first in (0..pairs.len()).step_by(LANES).rev() {
                        let count = LANES.min(pairs.len() - first);
                        let [reached, near] = test(spheres, &pairs[first..first + count], simd);
                        let mut due = (reached | !near) & ((1 << count) - 1);
                        while due != 0 {
                            let lane = due.ilog2() as usize;
                            due ^= 1 << lane;
                            if reached >> lane & 1 == 0 || take(tile, pairs[first + lane]) {
                                pairs.swap_remove(first + lane);
                            }
                        }
                    }
                },
            );
            make_room(pairs, pairs.len());
        });
    }

    /// Takes back a pair that was lent out, before the next update.
    pub fn take_back(&mut self, pair: Slots) {
        let [a, b] = pair.map(|slot| self.spheres.as_flattened()[slot as usize][1]);
        let [apart, together] = a.squares(&b);
        if apart < together {
            self.pairs[pair[0] as usize / TILE].push(pair);
        }
    }

    /// Notes pairs as lent out, which this list has not lent itself.
    pub fn note_lent(&mut self, mut lent: Vec<Slots>) {
        lent.par_sort_unstable();
        let is_free = |pair: &Slots| lent.binary_search(pair).is_err();
        self.pairs.par_iter_mut().for_each(|pairs| pairs.retain(is_free));
    }
}

/// A cluster's skins for these ranges, and a bit for each that is new.
#[inline(always)]
fn renew(ranges: &Cluster, old: &Cluster, share: f32, simd: Simd) -> (Cluster, u16) {
    let width = share * least(ranges.range.map(|range| f32::INFINITY.min(range)));
    let (mut skins, mut marks) = (*old, [0.0; LANES]);
    for (lane, mark) in marks.iter_mut().enumerate() {
        let (range, skin) = (ranges.range[lane] * (1.0 + ROUNDING), old.range[lane]);
        let [moved, _] = ranges.sphere(lane).squares(&old.sphere(lane));
        let spare = skin - range;
        // A slot that is new or empty has NaN on one side, and fails these.
        let holds = (spare > 0.0) & (moved < spare * spare) & (spare < LOOSE * width);
        for axis in 0..3 {
            let centers = [ranges.center[axis][lane], old.center[axis][lane]];
            skins.center[axis][lane] = if holds { centers[1] } else { centers[0] };
        }
        skins.range[lane] = if holds { skin } else { range + width };
        *mark = if holds { 0.0 } else { range };
    }
    (skins, simd.less(&[0.0; LANES], &marks) as u16)
}

/// For up to [`LANES`] pairs, a bit for each that is within reach, and for each whose skins meet.
#[inline(always)]
fn test(spheres: &[[Sphere; 2]], pairs: &[Slots], simd: Simd) -> [u32; 2] {
    let (mut padded, mut ends) = ([[0; 2]; LANES], [[0; LANES]; 2]);
    let pairs = <&Lanes<Slots>>::try_from(pairs).unwrap_or_else(|_| {
        padded[..pairs.len()].copy_from_slice(pairs);
        &padded
    });
    for (lane, pair) in pairs.iter().enumerate() {
        [ends[0][lane], ends[1][lane]] = *pair;
    }
    assert!((ends.as_flattened().iter().copied().fold(0, u32::max) as usize) < spheres.len());
    let (mut bits, ends) = ([0; 2], std::hint::black_box(&ends));
    for (which, bits) in bits.iter_mut().enumerate() {
        let base = spheres.as_ptr().cast::<f32>().wrapping_add(4 * which);
        // SAFETY: the slots have just been checked, and each has two spheres of four numbers.
        let [x, y, z, range] = unsafe { gather_between::<f32, 8>(base, ends, simd) };
        *bits = Cluster { center: [x, y, z], range }.met_by(&Sphere::default(), simd);
    }
    bits
}
