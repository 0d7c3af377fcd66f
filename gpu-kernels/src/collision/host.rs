//! The points of the manifolds that the device leaves to the host: those in which neither is
//! round, and an ellipsoid's deep overlaps.

use super::{ALL_WALLS, Collider, Scene, Slot, TOOL};
use crate::device::Device;
use crate::search::Found;
use crate::store::{Picker, Store};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use scree_core::contact::{ContactPoint, Finder};
use scree_core::{Grain, Model};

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
    pub(super) fn meet_on_host(
        &mut self,
        device: &Device,
        (store, picker): (&Store, &mut Picker),
        found: &mut Found,
        horizon: f64,
    ) {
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
        let (model, scene) = (&*self.model, &self.scene);
        let chunk = |deferred: &[Deferred]| {
            let (mut finder, mut all, mut counts) = (Finder::default(), Vec::new(), Vec::new());
            let (mut points, mut on_walls) = (Vec::new(), Vec::new());
            for &Deferred { holder, other, margin } in deferred {
                let holder = body(holder);
                match other {
                    ALL_WALLS => scene.meet_walls(
                        model,
                        (holder, margin, horizon),
                        &mut finder,
                        &mut on_walls,
                    ),
                    TOOL.. => {
                        let tool = &scene.tools[(other - TOOL) as usize];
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

impl Scene {
    fn meet_walls(
        &self,
        model: &Model,
        (body, reach, horizon): (&Grain, f64, f64),
        finder: &mut Finder,
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        let filter = model.kinds[body.kind as usize].filter;
        for movement in [None].into_iter().chain((0..self.strides.len()).map(Some)) {
            let met = model.walls.iter().enumerate().filter(|&(index, wall)| {
                self.walls_on[index] && wall.movement == movement && wall.filter.meets(&filter)
            });
            let walls: Vec<_> = met.map(|(index, wall)| (index, &wall.shape)).collect();
            let stride = movement.map(|index| &self.strides[index]);
            let travel = stride.map_or(0.0, |it| it.travel(&body.position, body.radius, horizon));
            if !walls.is_empty() {
                finder.walls(model, (body, reach + travel), (&walls, stride), points);
            }
        }
    }
}
