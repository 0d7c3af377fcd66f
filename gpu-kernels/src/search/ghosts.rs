//! The grains near the faces of this rank's box, which both ends of a link must have alike.

use crate::grains::Grains;
use scree_core::backend::Place;
use scree_core::geometry::Aabb;
use scree_core::halo::Link;
use scree_core::{Halo, Snapshot, Vec3};

/// Both ends of a link see its grains as the end that [`Link::solves_here`] does. This takes a
/// position here to that view.
pub(super) fn shift_of(link: &Link) -> Vec3 {
    if link.solves_here() { Vec3::zeros() } else { link.shift }
}

/// For each link.
pub(super) struct Ghosts {
    /// The slots of this rank's grains near it.
    pub sent: Vec<Vec<u32>>,
    /// The grains on its far side.
    pub received: Vec<Snapshot>,
}

impl Ghosts {
    /// Swaps the grains within `width` of each face.
    pub fn swap(grains: &mut Grains, width: f64, halo: &mut dyn Halo) -> Self {
        let inner = halo.home().grown(-width);
        let slots: Vec<u32> = grains.find(Place::Outside(inner)).iter().map(|it| it.0).collect();
        let near = grains.packer.get_mut().fetch(&grains.device, &grains.store, &slots);
        let message = |link: &Link| {
            let (space, shift) = (beyond(&inner, link.offset), shift_of(link));
            let (mut sent, mut bodies) = (Vec::new(), Snapshot::default());
            for (entry, &slot) in near.iter().zip(&slots) {
                if space.contains(&entry.body.position) {
                    let moved = entry.moved_to(entry.body.position + shift);
                    bodies.push(if shift == Vec3::zeros() { entry } else { moved });
                    sent.push(slot);
                }
            }
            (sent, bodies.to_message(&[]))
        };
        let (sent, messages) = halo.links().iter().map(message).unzip();
        let received =
            halo.exchange(messages).iter().map(|it| Snapshot::from_message(it).0).collect();
        Self { sent, received }
    }
}

/// The space beyond the face, edge or corner of a box that `offset` points to.
fn beyond(inner: &Aabb, offset: [i8; 3]) -> Aabb {
    let mut space = Aabb::EVERYWHERE;
    for (axis, side) in offset.into_iter().enumerate() {
        match side {
            1 => space.min[axis] = inner.max[axis],
            -1 => space.max[axis] = inner.min[axis],
            _ => {}
        }
    }
    space
}
