//! Copies of the neighbours' bodies near this rank's box.
//!
//! Both ends of a link get them, since a body's reach follows the speeds around it. Only those
//! at the end that solves the link's contacts bring their histories and meet anything.

use crate::device::{Array, Device};
use crate::store::{Picker, Store};
use scree_core::geometry::Aabb;
use scree_core::state::Entry;
use scree_core::{Halo, Snapshot};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Ghosts {
    /// For each link whose far end solves, the slots that it has ghosts of.
    pub sent: Vec<Vec<u32>>,
    /// For each link that is solved here, the slots of its ghosts.
    pub received: Vec<Range<u32>>,
    /// The end of those slots.
    pub solved: u32,
}

impl Ghosts {
    /// Swaps the bodies within `width` of each face, and adds those that arrive to the store.
    pub fn swap(
        device: &Device,
        store: &mut Store,
        picker: &mut Picker,
        width: f64,
        halo: &mut dyn Halo,
    ) -> Self {
        let (inner, links) = (halo.home().grown(-width), halo.links().to_vec());
        let slots = picker.by_place(device, store, &inner, false);
        let near = picker.fetch(device, store, &slots);
        let speeds = picker.floats(device, &store.speeds, &slots);

        let mut ghosts = Self {
            sent: vec![Vec::new(); links.len()],
            received: vec![0..0; links.len()],
            solved: 0,
        };
        let mut messages = Vec::new();
        for (link, sent) in links.iter().zip(&mut ghosts.sent) {
            let (space, mut bodies, mut their_speeds) =
                (beyond(&inner, link.offset), Snapshot::default(), Vec::new());
            for ((entry @ Entry { body, columns, .. }, &slot), &speed) in
                near.iter().zip(&slots).zip(&speeds)
            {
                if space.contains(&body.position) {
                    let entry = if link.solves_here() { Entry::new(body, columns) } else { entry };
                    bodies.push(entry.moved_to(body.position + link.shift));
                    their_speeds.push(speed);
                    sent.extend((!link.solves_here()).then_some(slot));
                }
            }
            messages.push(bodies.to_message(bytemuck::cast_slice(&their_speeds)));
        }

        let messages = halo.exchange(messages);
        let (mut arrivals, mut speeds) = (Snapshot::default(), Vec::<f32>::new());
        for solves in [true, false] {
            for index in (0..links.len()).filter(|&index| links[index].solves_here() == solves) {
                let (message, first) = (&messages[index], (store.owned() + speeds.len()) as u32);
                let (ghosts_here, tail) = Snapshot::from_message(message);
                arrivals.extend(ghosts_here.iter());
                speeds.extend(bytemuck::pod_collect_to_vec::<u8, f32>(tail));
                if solves {
                    ghosts.received[index] = first..first + ghosts_here.bodies.len() as u32;
                }
            }
            if solves {
                ghosts.solved = (store.owned() + speeds.len()) as u32;
            }
        }
        store.add_ghosts(device, &arrivals);
        store.speeds.write(device, store.owned(), &speeds);
        ghosts
    }

    /// Gives each ghost the reach that its owner will hold it to.
    pub fn swap_reach(
        &self,
        device: &Device,
        reach: &mut Array<f32>,
        picker: &mut Picker,
        halo: &mut dyn Halo,
    ) {
        let mut mine = picker.floats(device, reach, &self.sent.concat()).into_iter();
        let message =
            |slots: &Vec<u32>| mine.by_ref().take(slots.len()).flat_map(f32::to_ne_bytes).collect();
        let messages = halo.exchange(self.sent.iter().map(message).collect());
        let theirs: Vec<f32> = bytemuck::pod_collect_to_vec(&messages.concat());
        reach.write(device, self.solved as usize - theirs.len(), &theirs);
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
