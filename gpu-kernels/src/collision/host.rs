//! The points of the manifolds that the device leaves to the host: those in which neither is
//! round, an ellipsoid's deep overlaps, and the rarer cases of seams, images and aiming.

use super::{ALL_WALLS, Collider, Slot, TOOL};
use crate::search::{Found, Searching, pair_types};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use scree_core::contact::{Anchors, Finder, Seeker};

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
    pub(super) fn collide_on_host(
        &mut self,
        with: &mut Searching,
        found: &mut Found,
        anchors: &Anchors,
    ) {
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

        let grain = |slot: u32| &bodies[slots.partition_point(|&other| other < slot)];
        let (model, groups) = (anchors.model, anchors.groups());
        let chunk = |deferred: &[Deferred]| {
            let (mut finder, mut all, mut counts) =
                (Finder::new(model, horizon), Vec::new(), Vec::new());
            let (mut points, mut on_anchors) = (Vec::new(), Vec::new());
            for &Deferred { holder, other, margin } in deferred {
                let (holder, before) = (grain(holder), all.len());
                let (seeker, kind) =
                    (finder.seeker(holder, margin), &model.kinds[holder.kind as usize]);
                match other {
                    ALL_WALLS => {
                        for group in groups.iter().filter(|group| !group.walls.is_empty()) {
                            let seeker = Seeker { wants_walls: true, ..seeker };
                            finder.anchors(&seeker, group, |_| true, &mut on_anchors);
                        }
                        let is_general = |wall| !pair_types::is_plain(model, kind, wall);
                        on_anchors.retain(|(at, _)| model.walls.get(*at).is_some_and(is_general));
                    }
                    TOOL.. => {
                        let part = anchors.tools[(other - TOOL) as usize].part;
                        let anchor = model.walls.len() + part;
                        for group in
                            groups.iter().filter(|it| it.tools.iter().any(|it| it.index == anchor))
                        {
                            finder.anchors(
                                &seeker,
                                group,
                                |it| !group.loose || it.part == part,
                                &mut on_anchors,
                            );
                        }
                        points.extend(
                            on_anchors.drain(..).filter(|it| it.0 == anchor).map(|it| it.1),
                        );
                    }
                    _ => finder.grains([holder, grain(other)], margin, &mut points),
                }
                let tagged = points.drain(..).map(|point| (0, point)).chain(on_anchors.drain(..));
                all.extend(tagged.map(|(wall, point)| Slot { point, wall: wall as u32, spare: 0 }));
                counts.push((all.len() - before) as u32);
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
