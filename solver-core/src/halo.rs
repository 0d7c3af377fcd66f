//! The seam between one subdomain and its neighbours, periodic images included.

use crate::Vec3;
use crate::comm::{Alone, Comm};
use crate::geometry::Aabb;

/// One of up to 26 neighbouring boxes. Across a periodic face it may be this rank's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// Where the neighbour lies on each axis: -1, 0 or 1.
    pub offset: [i8; 3],
    /// Added to a position here, gives that position as the neighbour sees it.
    pub shift: Vec3,
}

impl Link {
    /// Whether contacts across this link are solved on this side. Of the two ends of a link
    /// exactly one says yes, so every contact has one owner.
    pub fn solves_here(&self) -> bool {
        self.offset > [0; 3]
    }
}

/// The memory of one message. It may be a device's, which only MPI then touches.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub start: *mut u8,
    pub bytes: usize,
}

/// A subdomain's view of the ranks. Every box is at least [`crate::Model::ghost_width`] wide.
///
/// Messages are indexed like [`Self::links`]. What is sent over the link with offset `o`
/// arrives over the neighbour's link with offset `-o`.
pub trait Halo {
    fn comm(&self) -> &dyn Comm;
    /// The half-open box whose bodies this rank owns; endless where it has no neighbour.
    fn home(&self) -> Aabb;
    fn links(&self) -> &[Link];
    /// Swaps one message, of any length, over every link.
    fn exchange(&mut self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
    /// Starts a swap whose lengths both ends know, and returns without waiting for it.
    /// Empty messages are not sent at all.
    fn start(&mut self, outgoing: &[&[u8]], incoming_lengths: &[usize]);
    /// Waits for the swap that [`Self::start`] began.
    fn finish(&mut self) -> &[Vec<u8>];
    /// If a link leads to this rank itself, the link over which its messages arrive.
    fn link_back(&self, link: usize) -> Option<usize>;
    /// A whole swap with other ranks, which hands MPI each link's outgoing and incoming message where
    /// they are. Both ends know their lengths. Those of a link back to this rank are passed over.
    ///
    /// # Safety
    /// The buffers must be valid and lie apart, and nothing else may use them meanwhile.
    unsafe fn swap_in_place(&mut self, buffers: &[[Buffer; 2]]);
}

/// One process with no periodic face.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoNeighbours;

impl Halo for NoNeighbours {
    fn comm(&self) -> &dyn Comm {
        &Alone
    }
    fn home(&self) -> Aabb {
        Aabb::EVERYWHERE
    }
    fn links(&self) -> &[Link] {
        &[]
    }
    fn exchange(&mut self, _: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        Vec::new()
    }
    fn start(&mut self, _: &[&[u8]], _: &[usize]) {}
    fn finish(&mut self) -> &[Vec<u8>] {
        &[]
    }
    fn link_back(&self, _: usize) -> Option<usize> {
        None
    }
    unsafe fn swap_in_place(&mut self, _: &[[Buffer; 2]]) {}
}
