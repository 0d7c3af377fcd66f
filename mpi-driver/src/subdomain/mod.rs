//! A rank's box, and its links to the boxes around it.

mod balance;
mod layout;
mod partition;

pub use balance::{Balance, deal, work_of};
pub use layout::choose;
pub use partition::Partition;

use crate::world::{Route, Swap, World};
use scree_core::geometry::Aabb;
use scree_core::halo::{Buffer, Link};
use scree_core::model::Domain;
use scree_core::{Comm, Halo, Vec3};
use serde::Serialize;

/// What this rank has sent to other ranks since it started or resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Traffic {
    /// Swaps of impulses, one or more for each sweep.
    pub sweep_swaps: u64,
    pub sweep_messages: u64,
    pub sweep_bytes: u64,
    /// Swaps of ghosts and migrating bodies, a few for each step.
    pub step_swaps: u64,
    pub step_messages: u64,
    pub step_bytes: u64,
}

/// The halo of one box of a [`Partition`].
pub struct Subdomain {
    home: Aabb,
    links: Vec<Link>,
    swap: Swap,
    traffic: Traffic,
    /// Last, so that MPI outlives the messages in flight.
    world: World,
}

impl Subdomain {
    /// `partition` has a box for every rank of `world`.
    pub fn new(world: &World, domain: &Domain, partition: &Partition) -> Self {
        let (world, rank) = (world.clone(), world.comm().rank());
        let (links, routes) = neighbours(domain, partition, rank);
        let home = partition.home(domain, rank);
        Self { world, home, links, swap: Swap::new(routes), traffic: Traffic::default() }
    }

    /// Becomes this rank's box of another partition.
    pub fn move_to(&mut self, domain: &Domain, partition: &Partition) {
        *self = Self { traffic: self.traffic, ..Self::new(&self.world, domain, partition) };
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    fn count_sweep(&mut self, lengths: impl Iterator<Item = usize>) {
        let (messages, bytes) = self.count_remote(lengths);
        self.traffic.sweep_swaps += 1;
        self.traffic.sweep_messages += messages;
        self.traffic.sweep_bytes += bytes;
    }

    /// The number and the total length of the messages that really go to another rank.
    fn count_remote(&self, lengths: impl Iterator<Item = usize>) -> (u64, u64) {
        let sent = self.swap.routes().iter().zip(lengths);
        sent.filter(|&(route, length)| length > 0 && matches!(route, Route::Remote { .. }))
            .fold((0, 0), |(messages, bytes), (_, length)| (messages + 1, bytes + length as u64))
    }
}

fn neighbours(domain: &Domain, partition: &Partition, rank: usize) -> (Vec<Link>, Vec<Route>) {
    let (grid, here) = (partition.grid(), partition.place_of(rank));
    let neighbour = |offset: [i8; 3]| {
        let (mut there, mut shift) = (here, Vec3::zeros());
        for axis in 0..3 {
            let (place, boxes) = (here[axis] as isize + offset[axis] as isize, grid[axis] as isize);
            there[axis] = place.rem_euclid(boxes) as usize;
            match place.div_euclid(boxes) {
                0 => {}
                _ if !domain.periodic[axis] => return None,
                laps => shift[axis] = -laps as f64 * domain.bounds.size()[axis],
            }
        }
        Some((Link { offset, shift }, partition.rank_at(there)))
    };
    let offsets = (0..27).map(|k| [k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1]);
    let found: Vec<_> = offsets.filter(|&offset| offset != [0; 3]).filter_map(neighbour).collect();
    let tag = |[x, y, z]: [i8; 3]| i32::from(14 + 9 * x + 3 * y + z);
    let route = |&(link, to): &(Link, usize)| {
        let back = link.offset.map(|along| -along);
        match found.iter().position(|(other, _)| to == rank && other.offset == back) {
            Some(arrival) => Route::Local(arrival),
            None => Route::Remote { rank: to, send_tag: tag(link.offset), receive_tag: tag(back) },
        }
    };
    (found.iter().map(|(link, _)| *link).collect(), found.iter().map(route).collect())
}

impl Halo for Subdomain {
    fn comm(&self) -> &dyn Comm {
        self.world.comm()
    }

    fn home(&self) -> Aabb {
        self.home
    }

    fn links(&self) -> &[Link] {
        &self.links
    }

    fn exchange(&mut self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        const HEADER: usize = size_of::<usize>();
        let headers = outgoing.iter().map(|message| message.len().to_ne_bytes().to_vec());
        let headers = self.swap.exchange(headers.collect(), &vec![HEADER; outgoing.len()]);
        let lengths: Vec<usize> =
            headers.iter().map(|header| bytemuck::pod_read_unaligned(header)).collect();
        let announced = self.count_remote(std::iter::repeat(HEADER));
        let sent = self.count_remote(outgoing.iter().map(Vec::len));
        self.traffic.step_swaps += 1;
        self.traffic.step_messages += announced.0 + sent.0;
        self.traffic.step_bytes += announced.1 + sent.1;
        self.swap.exchange(outgoing, &lengths)
    }

    fn start(&mut self, outgoing: &[&[u8]], incoming_lengths: &[usize]) {
        self.swap.start(outgoing, incoming_lengths);
        self.count_sweep(outgoing.iter().map(|message| message.len()));
    }

    fn finish(&mut self) -> &[Vec<u8>] {
        self.swap.finish()
    }

    fn link_back(&self, link: usize) -> Option<usize> {
        match self.swap.routes()[link] {
            Route::Local(arrival) => Some(arrival),
            Route::Remote { .. } => None,
        }
    }

    unsafe fn swap_in_place(&mut self, buffers: &[[Buffer; 2]]) {
        // SAFETY: the caller answers for the buffers.
        unsafe { self.swap.in_place(buffers) };
        self.count_sweep(buffers.iter().map(|[outgoing, _]| outgoing.bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn domain(periodic: [bool; 3]) -> Domain {
        Domain { bounds: Aabb { min: Vec3::zeros(), max: Vec3::new(1.0, 2.0, 3.0) }, periodic }
    }

    #[test]
    fn every_link_has_a_counterpart_that_undoes_its_shift() {
        let domain = domain([true, true, false]);
        let partition = Partition { cuts: [vec![0.5], vec![], vec![1.0, 2.0]] };
        let all: Vec<_> = (0..6).map(|rank| neighbours(&domain, &partition, rank)).collect();
        assert_eq!([all[0].0.len(), all[1].0.len()], [17, 26]);
        for (rank, (links, routes)) in all.iter().enumerate() {
            for (link, route) in links.iter().zip(routes) {
                let (to, arrival) = match *route {
                    Route::Local(arrival) => (rank, arrival),
                    Route::Remote { rank: to, send_tag, .. } => {
                        let listens = |route: &Route| {
                            matches!(*route, Route::Remote { rank: from, receive_tag, .. }
                                if from == rank && receive_tag == send_tag)
                        };
                        (to, all[to].1.iter().position(listens).unwrap())
                    }
                };
                let back = all[to].0[arrival];
                assert_eq!(
                    (back.offset.map(|along| -along), -back.shift),
                    (link.offset, link.shift)
                );
                let mine = partition.home(&domain, rank);
                let seen = Aabb { min: mine.min + link.shift, max: mine.max + link.shift };
                assert!(seen.meets(&partition.home(&domain, to)));
            }
        }
    }

    #[test]
    fn one_process_is_its_own_neighbour_across_a_periodic_face() {
        let mut halo =
            Subdomain::new(&World::alone(), &domain([false, true, false]), &Partition::default());
        assert_eq!(halo.links()[1], Link { offset: [0, 1, 0], shift: Vec3::new(0.0, -2.0, 0.0) });
        assert_eq!(halo.exchange(vec![vec![1], vec![2, 3]]), [vec![2, 3], vec![1]]);
        halo.start(&[&[], &[4]], &[1, 0]);
        assert_eq!(halo.finish(), [vec![4], vec![]]);
        assert_eq!(halo.traffic().sweep_messages, 0);
    }
}
