//! Who has copies of which bodies, for the contacts with ghosts.
//!
//! Every copy has a box, in which its loan is posted and its change comes back. First are the
//! boxes of the copies that this rank has of its own bodies, then those of the bodies that it
//! lends, link by link, and then those of the bodies that it borrows.

use super::Sorted;
use super::ghosts::Ghosts;
use crate::device::{Array, Device, arguments};
use scree_core::Halo;
use std::ops::Range;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Seam {
    /// For each grain that has copies: its index, the start and length of its run of `boxes`, and
    /// into how many parts its mass is split.
    pub shared: Array<[u32; 4]>, // as Shared
    boxes: Array<u32>,
    /// For each copy on this rank: its record and its box. A ghost's record has the ghost's index;
    /// those of this rank's own bodies follow the grains', in the order of `shared`.
    pub borrowed: Array<[u32; 2]>, // as Borrowed
    /// The index into `shared`, or all ones. Empty if there is no seam.
    of_grain: Array<u32>,
}

arguments!(Seam);

/// The boxes that cross each link. Both lists are empty if nothing leaves this GPU.
#[derive(Default)]
pub(crate) struct Routes {
    pub lent: Vec<Range<usize>>,
    pub borrowed: Vec<Range<usize>>,
    /// In all.
    pub boxes: usize,
}

impl Seam {
    pub fn is_empty(&self) -> bool {
        self.of_grain.len() == 0
    }

    pub(super) fn clear(&mut self, device: &Device) {
        self.shared.resize(device, 0);
        self.borrowed.resize(device, 0);
        self.of_grain.resize(device, 0);
    }

    /// Agrees on the copies with the neighbours. `slots` are, in order, those of the `owned`
    /// grains and of the ghosts that are in pairs with each other.
    pub(super) fn share(
        &mut self,
        device: &Device,
        sorted: &Sorted,
        ghosts: &Ghosts,
        slots: &[u32],
        owned: usize,
        halo: &mut dyn Halo,
    ) -> Routes {
        let (own, wanted) = slots.split_at(slots.partition_point(|&slot| (slot as usize) < owned));
        let before = |slot: u32| wanted.partition_point(|&ghost| ghost < slot);
        let wanted_of = |slots: &Range<u32>| &wanted[before(slots.start)..before(slots.end)];
        let request = |slots: &Range<u32>| {
            wanted_of(slots).iter().flat_map(|slot| (slot - slots.start).to_ne_bytes()).collect()
        };
        let requests = halo.exchange(ghosts.received.iter().map(request).collect());

        let (mut owners, mut routes) = (own.to_vec(), Routes::default());
        for (request, sent) in requests.iter().zip(&ghosts.sent) {
            let (first, indices) = (owners.len(), bytemuck::pod_collect_to_vec::<u8, u32>(request));
            owners.extend(indices.iter().map(|&index| sent[index as usize]));
            routes.lent.push(first..owners.len());
        }
        if owners.is_empty() {
            self.clear(device);
            return Routes::default();
        }
        routes.boxes = owners.len();

        let mut boxes: Vec<u32> = (0..owners.len() as u32).collect();
        boxes.sort_by_key(|&index| owners[index as usize]);
        let (mut shared, mut borrowed, mut first) = (Vec::new(), Vec::new(), 0);
        for run in boxes.chunk_by(|&a, &b| owners[a as usize] == owners[b as usize]) {
            if (run[0] as usize) < own.len() {
                borrowed.push([(sorted.len() + shared.len()) as u32, run[0]]);
            }
            shared.push([owners[run[0] as usize], first, run.len() as u32, run.len() as u32]);
            first += run.len() as u32;
        }

        // One process is at both ends of all its links, and reads the loans where it posted them.
        let (alone, links) = (halo.comm().size() == 1, halo.links());
        for (link, slots) in links.iter().zip(&ghosts.received) {
            let back = links.iter().position(|back| back.offset == link.offset.map(|side| -side));
            let boxes = match back.filter(|_| alone) {
                Some(back) => routes.lent[back].clone(),
                None => routes.boxes..routes.boxes + wanted_of(slots).len(),
            };
            borrowed.extend(
                wanted_of(slots).iter().zip(boxes.clone()).map(|(&slot, at)| [slot, at as u32]),
            );
            routes.boxes = routes.boxes.max(boxes.end);
            routes.borrowed.push(boxes);
        }

        self.shared.assign(device, &shared);
        self.boxes.assign(device, &boxes);
        self.borrowed.assign(device, &borrowed);
        self.of_grain.reset(device, sorted.len(), u8::MAX);
        device.run("place_seam", shared.len().max(borrowed.len()), &[sorted, &*self]);
        if alone { Routes { boxes: routes.boxes, ..Routes::default() } } else { routes }
    }
}
