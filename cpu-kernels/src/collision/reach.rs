//! How far each grain may move in a step, from its own speed and the speeds around it.

use super::cluster_tree::{Bounds, ClusterTree, Pack};
use super::clusters::{Cluster, each_bit, least, speeds_of};
use super::ghosts::Warning;
use crate::simd::{LANES, Lanes, Scalar, Simd, prefetch};
use crate::store::Store;
use crate::tiling::{CLUSTERS, make_room};
use rayon::prelude::*;
use scree_core::Grain;
use scree_core::backend::Search;
use scree_core::geometry::Aabb;

/// All lists are for each cluster, but for `top_speeds`.
#[derive(Debug, Default)]
pub(crate) struct Reaches {
    /// m.
    pub reach: Vec<Lanes<f32>>,
    /// The speeds that the reach was planned for. A step that is tried again keeps them.
    pub speeds: Vec<Lanes<f32>>,
    /// How many pairs of clusters were near each other.
    pub cluster_pairs: u64,
    /// The grains about the store's origin, and once it is planned, with their reach.
    pub(super) ranges: Vec<Cluster>,
    /// Around those.
    pub(super) boxes: Vec<Aabb>,
    /// For each pack, those of its clusters.
    pub(super) top_speeds: Vec<Lanes<f32>>,
    tree: ClusterTree,
}

impl Reaches {
    /// Reads the grains.
    pub(super) fn lay_out(&mut self, store: &Store, again: bool, simd: Simd) {
        fn resize<R: Clone>(list: &mut Vec<R>, count: usize, blank: R) {
            make_room(list, count);
            list.resize(count, blank);
        }
        let count = store.bodies.len().div_ceil(LANES);
        resize(&mut self.ranges, count, Cluster::EMPTY);
        resize(&mut self.boxes, count, Aabb::EMPTY);
        resize(&mut self.speeds, count, [0.0; LANES]);
        resize(&mut self.reach, count, [0.0; LANES]);
        resize(&mut self.top_speeds, count.div_ceil(LANES), [0.0; LANES]);
        resize(&mut self.tree.packs, count.div_ceil(LANES), Pack::EMPTY);
        let all = (
            store.bodies.par_chunks(LANES * LANES),
            self.ranges.par_chunks_mut(LANES),
            self.boxes.par_chunks_mut(LANES),
            self.speeds.par_chunks_mut(LANES),
            &mut self.top_speeds,
            &mut self.tree.packs,
        );
        all.into_par_iter().with_min_len(CLUSTERS / LANES).for_each(
            |(grains, ranges, boxes, speeds, top_speeds, pack)| {
                (*pack, *top_speeds) = (Pack::EMPTY, [0.0; LANES]);
                simd.run(
                    #[inline(always)]
                    |simd| {
                        for (at, grains) in grains.chunks(LANES).enumerate() {
                            prefetch(grains.as_ptr().wrapping_add(LANES).cast::<[Grain; LANES]>());
                            ranges[at] = Cluster::of(grains, &store.origin, simd);
                            boxes[at] = ranges[at].bounds();
                            pack.set(at, &boxes[at]);
                            let now = speeds_of(grains, &store.inertias, simd);
                            for (speed, now) in speeds[at].iter_mut().zip(now) {
                                *speed = now.at_least(if again { *speed } else { 0.0 });
                            }
                            top_speeds[at] = -least(speeds[at].map(|speed| -speed));
                        }
                    },
                )
            },
        );
        self.tree.rebuild(store.sorted_tiles(), simd);
    }

    /// Gives the grains their reach. `warnings` tell of all else that moves near them.
    pub(super) fn plan(&mut self, search: &Search, warnings: &[Warning], simd: Simd) {
        let Self { reach, speeds, ranges, boxes, top_speeds, tree, .. } = self;
        let top = top_speeds.as_flattened().iter().fold(0.0, |top, &speed| speed.at_least(top));
        let top = warnings.iter().map(|warning| warning.speed).fold(top.into(), f64::max);
        let range = (2.001 * search.reach(top, top)) as f32;

        let (mut warned, mut near) = (top_speeds.clone(), Vec::new());
        for warning in warnings {
            let bounds = Bounds::around(&warning.bounds());
            tree.near(&bounds, range, &mut near);
            for &pack in &near {
                each_bit(tree.packs[pack].within(&bounds, range, simd), |at| {
                    warned[pack][at] = warned[pack][at].max(warning.speed as f32);
                });
            }
        }
        let all = (
            warned,
            speeds.par_chunks(LANES),
            reach.par_chunks_mut(LANES),
            ranges.par_chunks_mut(LANES),
            boxes.par_chunks_mut(LANES),
        );
        let packs = all.into_par_iter().enumerate().with_min_len(CLUSTERS / LANES);
        let planned =
            packs.map_init(Vec::new, |near, (pack, (warned, speeds, reach, ranges, boxes))| {
                tree.near(&tree.wholes[pack], range, near);
                simd.run(
                    #[inline(always)]
                    |simd| {
                        let (around, pairs) =
                            speeds_around(tree, top_speeds, pack, near, range, simd);
                        for (at, speeds) in speeds.iter().enumerate() {
                            let around = around[at].at_least(warned[at]).into();
                            for (reach, &speed) in reach[at].iter_mut().zip(speeds) {
                                *reach = search.reach(speed.into(), around) as f32;
                            }
                            ranges[at].extend_by(&reach[at]);
                            boxes[at] = ranges[at].bounds();
                        }
                        pairs
                    },
                )
            });
        self.cluster_pairs = planned.sum();
    }
}

/// For each cluster of a pack, the top speed of the clusters within `range`; and how many pairs of
/// clusters that makes.
#[inline(always)]
fn speeds_around(
    tree: &ClusterTree,
    top_speeds: &[Lanes<f32>],
    pack: usize,
    near: &[usize],
    range: f32,
    simd: Simd,
) -> (Lanes<f32>, u64) {
    let (own, mut around, mut counts) = (&tree.packs[pack], [0.0f32; LANES], [0u32; LANES]);
    for &other in near {
        let mut met = tree.packs[other].within(&tree.wholes[pack], range, simd);
        while met != 0 {
            let at = met.trailing_zeros() as usize;
            met &= met - 1;
            let (gaps, speed) = (own.gaps(&tree.packs[other].get(at)), top_speeds[other][at]);
            for lane in 0..LANES {
                around[lane] = around[lane].at_least(if gaps[lane] < range { speed } else { 0.0 });
                counts[lane] += u32::from(gaps[lane] < range);
            }
        }
    }
    (around, counts.iter().sum::<u32>().into())
}
