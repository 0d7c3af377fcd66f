//! The points of general contacts: all but those of plain spheres with each other and with walls.

mod host;
mod solids;

use crate::device::{Array, Device, arguments};
use crate::search::{Cells, Found, Searching};
use bytemuck::{Pod, Zeroable};
use host::Deferred;
use scree_core::Model;
use scree_core::contact::{Anchors, ContactPoint};
pub(crate) use solids::Solids;

/// Marks the index of a tool as the second of a manifold.
const TOOL: u32 = 1 << 31;
const ALL_WALLS: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "ContactPoint")]
struct Slot {
    point: ContactPoint, // flattened
    /// If the partner is one.
    wall: u32,
    spare: u32,
}

/// Each is of a grain with another, with a tool, or with all walls. They are in the order of their
/// holders' grains. In a scene of plain spheres, all of this is empty.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Manifolds {
    /// For each grain its first, and then their number.
    starts: Array<u32>,
    list: Array<[u64; 3]>, // as Manifold
    /// For each, where it starts in `slots`, which has room for all that it may need.
    room: Array<u32>,
    /// The host's follow the device's.
    slots: Array<Slot>, // as Slot
    /// For each, how many constraints of two grains, anchored constraints and points precede it.
    pairs_before: Array<u32>,
    anchored_before: Array<u32>,
    points_before: Array<u32>,
    /// The last two of those for each grain.
    pub anchored_of_grain: Array<u32>,
    pub points_of_grain: Array<u32>,
}

arguments!(Manifolds);

pub(crate) struct Collider {
    pub solids: Solids,
    /// These four carry manifolds to the host and back.
    picked: Array<u32>,
    indices: Array<u32>,
    deferred: Array<Deferred>,
    starts: Array<u32>,
}

impl Collider {
    pub fn new(device: &Device, model: &Model) -> Self {
        Self {
            solids: Solids::of(device, model),
            picked: Array::default(),
            indices: Array::default(),
            deferred: Array::default(),
            starts: Array::default(),
        }
    }

    /// Fills in the manifolds with their points, and the pairs of grains that have any.
    pub fn search(
        &mut self,
        with: &mut Searching,
        found: &mut Found,
        cells: &Cells,
        anchors: &Anchors,
    ) {
        let Searching { device, store, horizon, .. } = *with;
        let Found { sorted, walls, tools, manifolds, .. } = found;
        let (sorted, walls, tools, solids) = (&*sorted, &*walls, &*tools, &self.solids);
        let each_grain = |kernel, manifolds: &Manifolds| {
            device.run(
                kernel,
                sorted.len(),
                &[store, sorted, cells, walls, tools, manifolds, &horizon],
            );
        };
        manifolds.starts.resize(device, sorted.len() + 1);
        each_grain("count_manifolds", manifolds);
        with.scan.run(device, &manifolds.starts);
        let count = manifolds.starts.last(device) as usize;
        manifolds.list.resize(device, count);
        each_grain("list_manifolds", manifolds);

        self.picked.begin_picking(device, count);
        manifolds.room.resize(device, count + 1);
        let picked = &self.picked;
        device.run(
            "size_manifolds",
            count,
            &[store, sorted, walls, solids, tools, &*manifolds, &horizon, picked],
        );
        with.scan.run(device, &manifolds.room);
        manifolds.slots.resize(device, manifolds.room.last(device) as usize);
        let all = &*manifolds;
        for kernel in ["collide_solids", "aim_solids"] {
            device.run(kernel, count, &[store, sorted, solids, tools, all, &horizon, picked]);
        }
        device.run(
            "collide_balls_with_walls",
            count,
            &[store, sorted, walls, solids, all, &horizon],
        );
        device.run(
            "collide_ellipsoids_with_walls",
            count,
            &[store, sorted, walls, solids, all, &horizon, picked],
        );
        self.collide_on_host(with, found, anchors);

        let Found { sorted, manifolds, touching, .. } = found;
        manifolds.tallies().into_iter().for_each(|counts| counts.resize(device, count + 1));
        device.run("tally_manifolds", count, &[&*manifolds]);
        manifolds.tallies().into_iter().for_each(|counts| with.scan.run(device, counts));
        let [pairs, anchored, points] = manifolds.tallies().map(|it| it.last(device) as usize);
        touching.pairs.make_room(device, pairs);
        manifolds.anchored_of_grain.resize(device, sorted.len() + 1);
        manifolds.points_of_grain.resize(device, sorted.len() + 1);
        device.run("list_touching", count.max(sorted.len() + 1), &[&*manifolds, &touching.pairs]);
        (found.anchored, found.points) = (anchored, points);
    }
}

impl Manifolds {
    fn tallies(&mut self) -> [&mut Array<u32>; 3] {
        [&mut self.pairs_before, &mut self.anchored_before, &mut self.points_before]
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }
}
