//! Who has copies of which bodies, for the contacts with ghosts.
//!
//! Every copy has an entry in the seam's buffers, in which its state is sent and its change comes
//! back. First are the entries of the copies that this rank has of its own grains, then those of
//! the grains that it sends, link by link, and then those of the grains that it receives.

use super::Sorted;
use super::ghosts::Ghosts;
use crate::device::{Array, Device, arguments};
use scree_core::Halo;
use std::ops::Range;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Seam {
    /// For each grain that has copies: its index, the start and length of its run of `entries`, and
    /// into how many parts its mass is split.
    pub shared: Array<[u32; 4]>, // as Shared
    entries: Array<u32>,
    /// For each copy on this rank: its record and its entry. A ghost's record has the ghost's index;
    /// those of this rank's own bodies follow the grains', in the order of `shared`.
    pub copies: Array<[u32; 2]>, // as SeamCopy
    /// The index into `shared`, or all ones. Empty if there is no seam.
    of_grain: Array<u32>,
}

arguments!(Seam);

/// The entries that cross each link. Both lists are empty if nothing leaves this GPU.
#[derive(Default)]
pub(crate) struct Routes {
    pub sent: Vec<Range<usize>>,
    pub received: Vec<Range<usize>>,
    /// In all.
    pub entries: usize,
}

impl Seam {
    pub fn is_empty(&self) -> bool {
        self.of_grain.len() == 0
    }

    pub(super) fn clear(&mut self, device: &Device) {
        self.shared.resize(device, 0);
        self.copies.resize(device, 0);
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
            routes.sent.push(first..owners.len());
        }
        if owners.is_empty() {
            self.clear(device);
            return Routes::default();
        }
        routes.entries = owners.len();

        let mut entries: Vec<u32> = (0..owners.len() as u32).collect();
        entries.sort_by_key(|&index| owners[index as usize]);
        let (mut shared, mut copies, mut first) = (Vec::new(), Vec::new(), 0);
        for run in entries.chunk_by(|&a, &b| owners[a as usize] == owners[b as usize]) {
            if (run[0] as usize) < own.len() {
                copies.push([(sorted.len() + shared.len()) as u32, run[0]]);
            }
            shared.push([owners[run[0] as usize], first, run.len() as u32, run.len() as u32]);
            first += run.len() as u32;
        }

        // One process is at both ends of all its links, and reads the states where it wrote them.
        let (alone, links) = (halo.comm().size() == 1, halo.links());
        for (link, slots) in links.iter().zip(&ghosts.received) {
            let back = links.iter().position(|back| back.offset == link.offset.map(|side| -side));
            let entries = match back.filter(|_| alone) {
                Some(back) => routes.sent[back].clone(),
                None => routes.entries..routes.entries + wanted_of(slots).len(),
            };
            copies.extend(
                wanted_of(slots).iter().zip(entries.clone()).map(|(&slot, at)| [slot, at as u32]),
            );
            routes.entries = routes.entries.max(entries.end);
            routes.received.push(entries);
        }

        self.shared.assign(device, &shared);
        self.entries.assign(device, &entries);
        self.copies.assign(device, &copies);
        self.of_grain.reset(device, sorted.len(), u8::MAX);
        device.run("place_seam", shared.len().max(copies.len()), &[sorted, &*self]);
        if alone { Routes { entries: routes.entries, ..Routes::default() } } else { routes }
    }
}
