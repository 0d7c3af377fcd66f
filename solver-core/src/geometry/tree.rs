//! A hierarchy of boxes over items that are already ordered in space.

use super::Aabb;
use std::ops::Range;

/// A binary tree whose every node covers a range of items. A node's left child follows it in
/// memory, and a node over `n` items has `2n - 1` nodes in all, so only the split is stored.
#[derive(Clone, Debug, Default)]
pub struct BoxTree {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Aabb,
    /// The first item of the right child.
    split: u32,
}

/// Subtrees over fewer items than this are not worth handing to another thread.
const SERIAL_ITEMS: usize = 256;

impl BoxTree {
    /// Builds the tree over `count` items. `split` says where a range of two or more is cut,
    /// which should be where [`order_in_space`] cut it.
    pub fn rebuild(
        &mut self,
        count: usize,
        split: &(impl Fn(Range<usize>) -> usize + Sync),
        bounds: &(impl Fn(usize) -> Aabb + Sync),
    ) {
        self.nodes.resize((2 * count).saturating_sub(1), Node { bounds: Aabb::EMPTY, split: 0 });
        if count > 0 {
            build(&mut self.nodes, 0..count, split, bounds);
        }
    }

    /// The box around all items.
    pub fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds)
    }

    /// Calls `each`, in order, with the items from `first` on for which `wanted` holds of their
    /// box. `wanted` must hold of any box around a wanted one.
    #[inline]
    pub fn visit(
        &self,
        first: usize,
        wanted: &impl Fn(&Aabb) -> bool,
        each: &mut impl FnMut(usize),
    ) {
        let count = self.nodes.len().div_ceil(2);
        if first < count {
            self.descend(0, 0..count, first, wanted, each);
        }
    }

    fn descend(
        &self,
        mut at: usize,
        mut items: Range<usize>,
        first: usize,
        wanted: &impl Fn(&Aabb) -> bool,
        each: &mut impl FnMut(usize),
    ) {
        while wanted(&self.nodes[at].bounds) {
            if items.len() == 1 {
                return each(items.start);
            }
            let split = self.nodes[at].split as usize;
            if first < split {
                self.descend(at + 1, items.start..split, first, wanted, each);
            }
            at += 2 * (split - items.start);
            items.start = split;
        }
    }
}

fn build(
    nodes: &mut [Node],
    items: Range<usize>,
    cut: &(impl Fn(Range<usize>) -> usize + Sync),
    bounds: &(impl Fn(usize) -> Aabb + Sync),
) {
    if items.len() == 1 {
        nodes[0].bounds = bounds(items.start);
        return;
    }
    let split = cut(items.clone());
    let (root, children) = nodes.split_at_mut(1);
    let (left, right) = children.split_at_mut(2 * (split - items.start) - 1);
    let mut build_left = || build(left, items.start..split, cut, bounds);
    let mut build_right = || build(right, split..items.end, cut, bounds);
    if items.len() < SERIAL_ITEMS {
        build_left();
        build_right();
    } else {
        rayon::join(build_left, build_right);
    }
    root[0] = Node { bounds: left[0].bounds.union(&right[0].bounds), split: split as u32 };
}

/// A point to be ordered, and what it stands for.
#[derive(Clone, Copy, Debug)]
pub struct Centre {
    pub at: [f32; 3],
    pub index: u32,
}

/// The axis along which the centres spread the most, and how far.
pub fn longest_side(centres: &[Centre]) -> (usize, f32) {
    let (mut low, mut high) = ([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);
    for centre in centres {
        for axis in 0..3 {
            let at = centre.at[axis];
            low[axis] = if at < low[axis] { at } else { low[axis] };
            high[axis] = if at > high[axis] { at } else { high[axis] };
        }
    }
    let side = |axis: usize| high[axis] - low[axis];
    let axis =
        (1..3).fold(0, |longest, axis| if side(axis) > side(longest) { axis } else { longest });
    (axis, side(axis))
}

/// Orders `centres` so that each run of `leaf` of them is compact, and so is each range of runs
/// that cutting gives: a k-d tree, cut across the longest side. `left_of` says how many of a
/// range's runs go before its cut.
pub fn order_in_space(centres: &mut [Centre], leaf: usize, left_of: fn(usize) -> usize) {
    let leaves = centres.len().div_ceil(leaf);
    if leaves <= 1 {
        return;
    }
    let (axis, _) = longest_side(centres);
    let split = left_of(leaves) * leaf;
    centres.select_nth_unstable_by(split, |a, b| a.at[axis].total_cmp(&b.at[axis]));
    let (left, right) = centres.split_at_mut(split);
    if leaves < SERIAL_ITEMS {
        order_in_space(left, leaf, left_of);
        order_in_space(right, leaf, left_of);
    } else {
        rayon::join(
            || order_in_space(left, leaf, left_of),
            || order_in_space(right, leaf, left_of),
        );
    }
}
