//! Copies of the neighbours' bodies that this rank's bodies may touch within a step.

use super::clusters::Cluster;
use crate::histories::Histories;
use crate::simd::{LANES, Lanes, Simd};
use crate::store::{Store, is_present};
use bytemuck::{Pod, Zeroable};
use scree_core::geometry::Aabb;
use scree_core::geometry::tree::{BoxTree, Centre, order_in_space};
use scree_core::halo::Link;
use scree_core::{Grain, Halo, Snapshot, Vec3};

/// Only the side of a link that solves its contacts holds ghosts from it.
#[derive(Debug, Default)]
pub(crate) struct Ghosts {
    /// In order of place, where this rank sees them.
    pub bodies: Vec<Grain>,
    pub rows: Histories,
    /// As in the store.
    pub columns: Vec<f64>,
    /// m.
    pub reach: Vec<f32>,
    /// For each ghost, the link that it came over and its slot at the other end.
    pub sources: Vec<(usize, u32)>,
    pub(super) clusters: Vec<Cluster>,
    pub(super) boxes: Vec<Aabb>,
    pub(super) tree: BoxTree,
}

/// What is sent with a ghost, after the snapshot.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tag {
    slot: u32,
    reach: f32,
}

/// A cluster's box and top speed, as a neighbour is warned of them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Warning {
    min: Vec3,
    max: Vec3,
    pub speed: f64,
}

impl Warning {
    pub fn new(bounds: &Aabb, origin: &Vec3, speed: f64) -> Self {
        Self { min: bounds.min - origin, max: bounds.max - origin, speed }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.min, max: self.max }
    }
}

/// This rank's clusters, as the neighbours need to know of them.
pub(super) struct Frontier<'a> {
    pub boxes: &'a [Aabb],
    /// What the boxes are measured from.
    pub origin: Vec3,
    /// How far from its centre a neighbour's body can reach, m.
    pub farthest: f64,
}

impl Frontier<'_> {
    /// The space that the bodies across `link` can reach into.
    fn reached(&self, link: &Link, home: &Aabb) -> Aabb {
        let mut space = Aabb::EVERYWHERE;
        for axis in 0..3 {
            match link.offset[axis] {
                1 => space.min[axis] = home.max[axis] - self.origin[axis] - self.farthest,
                -1 => space.max[axis] = home.min[axis] - self.origin[axis] + self.farthest,
                _ => {}
            }
        }
        space
    }

    /// Swaps the speeds of the clusters within `longest` of each other's reach.
    pub fn swap_warnings(&self, speeds: &[f32], longest: f64, halo: &mut dyn Halo) -> Vec<Warning> {
        let message = |link: &Link| {
            let space = self.reached(link, &halo.home()).grown(longest);
            let moved = self.origin + link.shift;
            let near = self.boxes.iter().zip(speeds).filter(|(bounds, _)| bounds.meets(&space));
            let warning = |(bounds, &speed): (&Aabb, &f32)| Warning {
                min: bounds.min + moved,
                max: bounds.max + moved,
                speed: speed.into(),
            };
            bytemuck::cast_slice(&near.map(warning).collect::<Vec<_>>()).to_vec()
        };
        let outgoing = halo.links().iter().map(message).collect();
        let mut warnings: Vec<Warning> =
            bytemuck::pod_collect_to_vec(&halo.exchange(outgoing).concat());
        for warning in &mut warnings {
            warning.min -= self.origin;
            warning.max -= self.origin;
        }
        warnings
    }

    pub fn swap_ghosts(
        &self,
        store: &Store,
        reach: &[Lanes<f32>],
        simd: Simd,
        halo: &mut dyn Halo,
    ) -> Ghosts {
        let message = |link: &Link| {
            if link.solves_here() {
                return Vec::new();
            }
            let space = self.reached(link, &halo.home());
            let (mut sent, mut tags) = (Snapshot::default(), Vec::new());
            for cluster in (0..self.boxes.len()).filter(|&index| self.boxes[index].meets(&space)) {
                for slot in cluster * LANES..store.bodies.len().min((cluster + 1) * LANES) {
                    let (body, reach) = (&store.bodies[slot], reach[cluster][slot % LANES]);
                    let space = space.grown(body.radius + f64::from(reach));
                    if is_present(body) && space.contains(&(body.position - self.origin)) {
                        sent.push(store.entry(slot).moved_to(body.position + link.shift));
                        tags.push(Tag { slot: slot as u32, reach });
                    }
                }
            }
            sent.to_message(bytemuck::cast_slice(&tags))
        };
        let outgoing = halo.links().iter().map(message).collect();
        Ghosts::from_messages(&halo.exchange(outgoing), &self.origin, simd)
    }
}

impl Ghosts {
    fn from_messages(messages: &[Vec<u8>], origin: &Vec3, simd: Simd) -> Self {
        let unpack = |(link, message): (usize, &Vec<u8>)| {
            let (snapshot, tags) = Snapshot::from_message(message);
            (link, snapshot, bytemuck::pod_collect_to_vec::<u8, Tag>(tags))
        };
        let parts: Vec<_> = messages
            .iter()
            .enumerate()
            .filter(|(_, bytes)| !bytes.is_empty())
            .map(unpack)
            .collect();
        let mut arrivals = Vec::new();
        for (link, snapshot, tags) in &parts {
            arrivals.extend(snapshot.iter().zip(tags).map(|(ghost, tag)| (ghost, *link, tag)));
        }
        let mut centres: Vec<Centre> = (0..)
            .zip(&arrivals)
            .map(|(index, (entry, ..))| Centre {
                at: (entry.body.position - origin).cast().into(),
                index,
            })
            .collect();
        order_in_space(&mut centres, LANES, |count| count / 2);

        let mut ghosts = Self::default();
        for centres in centres.chunks(LANES) {
            let (first, mut reach) = (ghosts.bodies.len(), [0.0; LANES]);
            for (centre, reach) in centres.iter().zip(&mut reach) {
                let (entry, link, tag) = &arrivals[centre.index as usize];
                ghosts.bodies.push(entry.body);
                ghosts.rows.push(entry);
                ghosts.columns.extend_from_slice(entry.columns);
                ghosts.sources.push((*link, tag.slot));
                ghosts.reach.push(tag.reach);
                *reach = tag.reach;
            }
            let mut cluster = Cluster::of(&ghosts.bodies[first..], origin, simd);
            cluster.extend_by(&reach);
            ghosts.boxes.push(cluster.bounds());
            ghosts.clusters.push(cluster);
        }
        let halve = |all: std::ops::Range<usize>| all.start.midpoint(all.end);
        ghosts.tree.rebuild(ghosts.boxes.len(), &halve, &|index| ghosts.boxes[index]);
        ghosts
    }
}
