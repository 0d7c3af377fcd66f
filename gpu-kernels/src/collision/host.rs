//! The points of the manifolds that the device leaves to the host: those in which neither is
//! round, and an ellipsoid's deep overlaps.

use super::{ALL_WALLS, Collider, Slot, TOOL};
use crate::search::{Found, Searching};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use scree_core::contact::{Finder, WallGroup};

/// The manifolds that one task takes.
const CHUNK: usize = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Deferred {
    /// A slot.
    holder: u32,
    /// Another, [`TOOL`] plus a tool's index, or [`ALL_WALLS`].
    other: u32,
    /// The reach of the grain or of both, m.
    margin: f64,
}

impl Collider {
    /// Finds the points of the manifolds that the kernels have picked.
    pub(super) fn collide_on_host(&mut self, with: &mut Searching, found: &mut Found) {
        let Searching { device, store, ref mut picker, horizon, .. } = *with;
        let indices = self.picked.picks(device);
        if indices.is_empty() {
            return;
        }
        let Found { sorted, manifolds, .. } = found;
        self.indices.assign(device, &indices);
        self.deferred.resize(device, indices.len());
        device.run(
            "pack_deferred",
            indices.len(),
            &[&*sorted, &*manifolds, &self.indices, &self.deferred],
        );
        let deferred = self.deferred.to_vec(device);
        let ends = deferred.iter().flat_map(|it| [it.holder, it.other]);
        let mut slots: Vec<u32> = ends.filter(|&slot| slot < TOOL).collect();
        slots.par_sort_unstable();
        slots.dedup();
        let bodies = picker.fetch_grains(device, store, &slots);
        if device.has_failed() {
            return;
        }

        let body = |slot: u32| &bodies[slots.partition_point(|&other| other < slot)];
        let (model, anchors) = (&*self.model, &self.anchors);
        let groups = WallGroup::all(model, &anchors.walls_on, &anchors.trajectories, horizon);
        let chunk = |deferred: &[Deferred]| {
            let (mut finder, mut all, mut counts) = (Finder::default(), Vec::new(), Vec::new());
            let (mut points, mut on_walls) = (Vec::new(), Vec::new());
            for &Deferred { holder, other, margin } in deferred {
                let holder = body(holder);
                match other {
                    ALL_WALLS => groups.iter().for_each(|group| {
                        group.collide(&mut finder, holder, margin, &mut on_walls)
                    }),
                    TOOL.. => {
                        let tool = &anchors.tools[(other - TOOL) as usize];
                        finder.tool(model, (holder, tool), margin, &mut points);
                    }
                    _ => {
                        finder.grains(model, [holder, body(other)], (margin, horizon), &mut points)
                    }
                }
                counts.push((points.len() + on_walls.len()) as u32);
                let tagged = points.drain(..).map(|point| (0, point)).chain(on_walls.drain(..));
                all.extend(tagged.map(|(wall, point)| Slot { point, wall: wall as u32, spare: 0 }));
            }
            (all, counts)
        };
        let (points, counts): (Vec<_>, Vec<_>) = deferred.par_chunks(CHUNK).map(chunk).unzip();
        let mut starts = vec![manifolds.slots.len() as u32];
        counts.concat().iter().for_each(|count| starts.push(starts[starts.len() - 1] + count));
        manifolds.slots.append(device, &points.concat());
        self.starts.assign(device, &starts);
        device.run("adopt_deferred", indices.len(), &[&*manifolds, &self.indices, &self.starts]);
    }
}
