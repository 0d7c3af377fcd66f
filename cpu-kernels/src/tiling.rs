//! How the slots of the bodies are divided: into clusters for the pair search, into tiles for
//! threads and caches, and the tiles into a binary tree.

use super::simd::LANES;
use scree_core::geometry::tree::{Centre, longest_side, order_in_space};
use std::ops::Range;

/// Slots in a tile. A tile's bodies and contacts fit a core's second-level cache.
pub(super) const TILE: usize = 1024;

/// Clusters in a tile.
pub(super) const CLUSTERS: usize = TILE / LANES;

/// A bed of more tiles than this does not stay in a last-level cache, and is sorted into slabs.
const MANY_TILES: usize = 128;

/// The most tiles in a slab.
pub(super) const SLAB_TILES: usize = 32;

/// The thinnest slab, in diameters. Thinner ones would have too many contacts with each other.
const THINNEST_SLAB: f32 = 6.0;

/// Orders grains of this mean diameter in space, as the tree of cuts needs them. A large bed is
/// first cut into slabs across its longest side, if it is slim enough for that.
pub(super) fn sort_in_space(centres: &mut [Centre], diameter: f32) {
    fn slabs(centres: &mut [Centre], axis: usize) {
        if centres.len() <= SLAB_TILES * TILE {
            return order_in_space(centres, LANES, clusters_before_cut);
        }
        let cut = clusters_before_cut(centres.len().div_ceil(LANES)) * LANES;
        centres.select_nth_unstable_by(cut, |a, b| a.at[axis].total_cmp(&b.at[axis]));
        let (left, right) = centres.split_at_mut(cut);
        rayon::join(|| slabs(left, axis), || slabs(right, axis));
    }
    let (tiles, (axis, length)) = (centres.len().div_ceil(TILE), longest_side(centres));
    let count = tiles.div_ceil(SLAB_TILES).next_power_of_two();
    if tiles > MANY_TILES && length > THINNEST_SLAB * diameter * count as f32 {
        slabs(centres, axis);
    } else {
        order_in_space(centres, LANES, clusters_before_cut);
    }
}

/// Of `count` clusters that start on a tile, how many go before the cut in space. Cuts fall
/// between tiles while they can, and those within a tile stay put as it fills.
pub(super) fn clusters_before_cut(count: usize) -> usize {
    if count > CLUSTERS {
        count.div_ceil(CLUSTERS) / 2 * CLUSTERS
    } else {
        count.next_power_of_two() / 2
    }
}

/// Where a range of clusters is cut, if the tiles from `sorted_tiles` on came after the last sort.
pub(super) fn cut_clusters(clusters: Range<usize>, sorted_tiles: usize) -> usize {
    let tail = sorted_tiles * CLUSTERS;
    if clusters.start < tail && tail < clusters.end {
        tail
    } else {
        clusters.start + clusters_before_cut(clusters.len())
    }
}

/// The tree of cuts over the tiles, a nested dissection of the bed. A contact belongs to the
/// lowest node that has both of its bodies, so nodes can be swept at once unless one is above
/// the other.
#[derive(Debug, Default)]
pub(super) struct Dissection {
    /// A node comes before its left subtree, and that before its right one.
    pub nodes: Vec<Node>,
    /// For each tile, the nodes from the root down to its leaf.
    pub paths: Vec<Vec<u32>>,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub tiles: Range<usize>,
    pub depth: usize,
    pub parent: Option<usize>,
}

impl Dissection {
    pub fn new(tiles: usize, sorted_tiles: usize) -> Self {
        let mut tree = Self::default();
        if tiles > 0 {
            tree.grow(0..tiles, sorted_tiles, &mut Vec::new());
        }
        tree
    }

    fn grow(&mut self, tiles: Range<usize>, sorted_tiles: usize, path: &mut Vec<u32>) {
        let parent = path.last().map(|&node| node as usize);
        self.nodes.push(Node { tiles: tiles.clone(), depth: path.len(), parent });
        path.push(self.nodes.len() as u32 - 1);
        if tiles.len() == 1 {
            self.paths.push(path.clone());
        } else {
            let clusters = tiles.start * CLUSTERS..tiles.end * CLUSTERS;
            let cut = cut_clusters(clusters, sorted_tiles) / CLUSTERS;
            self.grow(tiles.start..cut, sorted_tiles, path);
            self.grow(cut..tiles.end, sorted_tiles, path);
        }
        path.pop();
    }

    pub fn leaf(&self, tile: usize) -> usize {
        self.paths[tile][self.paths[tile].len() - 1] as usize
    }

    /// The nodes, each after its children.
    pub fn children_first(&self) -> impl Iterator<Item = usize> {
        let completed = |(tile, path): (usize, &Vec<u32>)| {
            let upward = path.iter().rev().map(|&node| node as usize);
            upward.take_while(|&node| self.nodes[node].tiles.end == tile + 1).collect::<Vec<_>>()
        };
        self.paths.iter().enumerate().flat_map(completed)
    }

    /// The depth of the lowest node that has `tile` and the later or same tile `other`.
    #[inline]
    pub fn depth_over(&self, tile: usize, other: usize) -> usize {
        let has_other = |&node: &u32| other < self.nodes[node as usize].tiles.end;
        self.paths[tile].iter().rposition(has_other).unwrap_or(0)
    }
}

/// Makes room for `count` items in all. Thousands of lists are refilled every step at nearly the
/// same length, and doubling them would waste a third of the memory.
pub(super) fn make_room<T>(list: &mut Vec<T>, count: usize) {
    if list.capacity() < count {
        list.reserve_exact(count + count / 16 - list.len());
    } else if list.capacity() > 2 * count + 64 {
        list.shrink_to(count + count / 16);
    }
}
