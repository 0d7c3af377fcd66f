//! Going over all batches of a rank, in a fixed order wherever the order matters.

use super::super::Solver;
use super::super::groups::Groups;
use super::super::records::{MOBILITY, Records, Window};
use super::frame::BoundGroup;
use crate::simd::{Real, Simd, without_denormals};
use crate::tiling::{Dissection, TILE};
use rayon::prelude::*;
use scree_core::Halo;
use scree_core::solver::Order;

/// The batches are numbered node by node, spheres before walls, and the
/// seam's last. `work` gets a group, the number of its first batch, and its items of a list.
pub(super) trait Work<T, I>: Fn(&mut BoundGroup<T>, usize, &mut [I]) + Sync {}

impl<T, I, F: Fn(&mut BoundGroup<T>, usize, &mut [I]) + Sync> Work<T, I> for F {}

impl<T> Groups<T> {
    fn batches(&self) -> usize {
        self.spheres.batches.len() + self.walls.batches.len()
    }
}

fn count<T>(nodes: &[Groups<T>]) -> usize {
    nodes.iter().map(Groups::batches).sum()
}

struct Walk<'a, T, I> {
    tree: &'a Dissection,
    order: Order,
    simd: Simd,
    work: &'a dyn Work<T, I>,
}

impl<T: Real, I: Send> Walk<'_, T, I> {
    /// `nodes` and `items` are those of the subtree of `node`. Forwards, a node follows its
    /// children, as in the default sweep.
    fn subtree(
        &self,
        node: usize,
        nodes: &[Groups<T>],
        mut records: Window<T>,
        first: usize,
        items: &mut [I],
    ) {
        let Some((own, under)) = nodes.split_first() else { return };
        let (mine, rest) = items.split_at_mut(own.batches());
        if self.order == Order::Backward {
            self.node(own, records.reborrow(), first, mine);
        }
        if !under.is_empty() && !rest.is_empty() {
            let tiles = self.tree.nodes[node + 1].tiles.len();
            let (left, right) = under.split_at(2 * tiles - 1);
            let (left_records, right_records) = records.split_at(tiles * TILE);
            let (left_items, right_items) = rest.split_at_mut(count(left));
            let (first, skipped) = (first + own.batches(), left_items.len());
            rayon::join(
                || self.subtree(node + 1, left, left_records, first, left_items),
                || {
                    self.subtree(
                        node + 1 + left.len(),
                        right,
                        right_records,
                        first + skipped,
                        right_items,
                    )
                },
            );
        }
        if self.order == Order::Forward {
            self.node(own, records.reborrow(), first, mine);
        }
    }

    fn node(&self, groups: &Groups<T>, mut records: Window<T>, first: usize, items: &mut [I]) {
        let (spheres, walls) = items.split_at_mut(groups.spheres.batches.len());
        let later = first + spheres.len();
        let mut both =
            [(&groups.spheres, false, first, spheres), (&groups.walls, true, later, walls)];
        if self.order == Order::Backward {
            both.reverse();
        }
        for (group, walls, first, items) in both {
            let records = group.ends.bind(records.reborrow(), self.simd);
            without_denormals(|| {
                (self.work)(&mut BoundGroup { group, walls, records }, first, items)
            });
        }
    }
}

/// What a walk does about the grains that the seam has copies of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// Adds to them without looking, so they need not be fetched.
    Add,
    Update(Order),
}

impl<T: Real> Solver<T> {
    pub(super) fn batches(&self) -> usize {
        count(&self.schedule.nodes) + self.seam.groups.batches()
    }

    /// Runs `work` on every group. `records` are the solver's own, or a copy of them.
    pub(super) fn walk<I: Send>(
        &mut self,
        records: &mut Records<T>,
        items: &mut [I],
        access: Access,
        simd: Simd,
        halo: &mut dyn Halo,
        work: &dyn Work<T, I>,
    ) {
        let Self { tree, schedule, seam, .. } = self;
        let order = if let Access::Update(order) = access { order } else { Order::Forward };
        let first_of_seam = count(&schedule.nodes);
        let (items, seam_items) = items.split_at_mut(first_of_seam);
        let walk = Walk { tree, order, simd, work };
        if order == Order::Backward {
            walk.subtree(0, &schedule.nodes, records.window(), 0, items);
        }
        if !seam.is_empty() {
            match access {
                Access::Add => seam.copies.stop(),
                _ => seam.refresh(records, halo),
            }
            seam.copies.before.copy_from_slice(&seam.copies.now);
            walk.node(&seam.groups, seam.copies.window(), first_of_seam, seam_items);
            if access != Access::Read {
                seam.send_changes(halo);
                seam.add_changes(records.window(), halo);
            }
        }
        if order == Order::Forward {
            walk.subtree(0, &schedule.nodes, records.window(), 0, items);
        }
    }
}

impl<T: Real> Records<T> {
    /// Sets all velocities and spins to zero.
    pub(super) fn stop(&mut self) {
        self.now.par_iter_mut().with_min_len(4 * TILE).for_each(|record| {
            record.0[..MOBILITY].fill(T::ZERO);
            record.0[MOBILITY + 1..][..3].fill(T::ZERO);
        });
    }
}
