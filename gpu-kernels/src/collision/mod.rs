//! The points of general contacts: all but those of plain spheres with each other and with walls.

mod solids;
mod workspace;

use crate::device::{Array, Device, arguments};
use crate::search::{Found, Room, Tally};
use crate::store::Store;
use bytemuck::{Pod, Zeroable};
use scree_core::Model;
use scree_core::contact::ContactPoint;
pub(crate) use solids::Solids;
use workspace::Workspace;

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
    pub list: Array<[u64; 3]>, // as Manifold
    /// For each, where it starts in `slots`, which has room for all that it may need.
    room: Array<u32>,
    /// Those of the deferred manifolds follow the rooms of the others.
    slots: Array<Slot>, // as Slot
    /// For each, how many constraints of two grains, anchored constraints and points precede it.
    pairs_before: Array<u32>,
    anchored_before: Array<u32>,
    points_before: Array<u32>,
    /// The last two of those for each grain.
    pub anchored_of_grain: Array<u32>,
    pub points_of_grain: Array<u32>,
    /// The room that the solver has.
    pub most_anchored: u32,
    pub most_points: u32,
}

arguments!(Manifolds);

pub(crate) struct Collider {
    pub solids: Solids,
    /// A count, and then the manifolds that the kernels for round pieces have passed over.
    deferred: Array<u32>,
    /// None if the scene has only spheres.
    workspace: Option<Workspace>,
    /// For manifolds, their slots, anchored constraints and points.
    rooms: [Room; 4],
}

impl Collider {
    pub fn new(device: &Device, model: &Model) -> Self {
        Self {
            solids: Solids::of(device, model),
            deferred: Array::default(),
            workspace: crate::has_shapes(model).then(|| Workspace::new(model)),
            rooms: Default::default(),
        }
    }

    /// Fills in the manifolds with their points, and the pairs of grains that have any.
    pub fn search(&mut self, device: &Device, store: &Store, found: &mut Found) {
        self.open(device, store.slots(), found);
        let Found { reaches, neighbours, walls, tools, manifolds, tallies, horizon, .. } = &*found;
        let (solids, deferred, count) = (&self.solids, &self.deferred, manifolds.list.len());
        device.run_together(
            "list_manifolds",
            store.slots(),
            &[store, reaches, neighbours, walls, tools, manifolds, horizon, tallies],
        );
        device.run_together(
            "size_manifolds",
            count,
            &[store, reaches, walls, solids, tools, manifolds, horizon, deferred, tallies],
        );
        for kernel in ["collide_solids", "aim_solids"] {
            device.run(
                kernel,
                count,
                &[store, reaches, solids, tools, manifolds, horizon, deferred, tallies],
            );
        }
        device.run(
            "collide_balls_with_walls",
            count,
            &[store, reaches, walls, solids, manifolds, horizon, tallies],
        );
        device.run(
            "collide_ellipsoids_with_walls",
            count,
            &[store, reaches, walls, solids, manifolds, horizon, deferred, tallies],
        );
        if let Some(space) = &mut self.workspace {
            let grid = space.open(device, count);
            device.run_on(
                "collide_shapes",
                grid,
                &[
                    store, reaches, walls, solids, tools, manifolds, horizon, deferred, &*space,
                    tallies,
                ],
            );
        }

        let Found { seam, manifolds, touching, tallies, .. } = &*found;
        device.run_together(
            "order_manifolds",
            count.max(store.slots()),
            &[store, seam, manifolds, &touching.pairs, &touching.colours, tallies],
        );
    }

    /// Gives the arrays all the room that they have, for a search among so many grains.
    fn open(&mut self, device: &Device, grains: usize, found: &mut Found) {
        let ([count, slots, anchored, points], all) =
            (self.rooms.map(Room::get), &mut found.manifolds);
        for starts in [&mut all.starts, &mut all.anchored_of_grain, &mut all.points_of_grain] {
            starts.resize(device, grains + 1);
        }
        for counts in
            [&mut all.room, &mut all.pairs_before, &mut all.anchored_before, &mut all.points_before]
        {
            counts.open(device, count + 1);
        }
        all.list.open(device, count);
        all.slots.open(device, slots);
        (all.most_anchored, all.most_points) = (anchored as u32, points as u32);
        self.deferred.resize(device, 1 + count);
        self.deferred.fill(device, 0..1, 0);
        found.touching.open(device, grains);
    }

    /// Makes more room if a search has needed any.
    pub fn hold(&mut self, tally: &Tally) {
        let counts = [tally.manifolds, tally.slots, tally.anchored, tally.points];
        self.rooms.iter_mut().zip(counts).for_each(|(room, count)| room.hold(count));
        self.workspace.iter_mut().for_each(|space| space.lengthen(tally.short_lists));
    }
}
