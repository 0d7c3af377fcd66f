//! What a search counts, and the room that it has for that.
//!
//! The counts stay on the device, where each kernel reads those of the kernels before. One that
//! finds too little room stops the search, and the host makes more and has it done again.

use bytemuck::{Pod, Zeroable};
use scree_core::backend::Survey;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Tally {
    /// The bits of the numbers of a [`Survey`].
    survey: [u64; 7],
    /// 1 if some count is over its room. Those of later kernels may then be missing.
    pub overflow: u32,
    pub neighbours: u32,
    /// The plain ones, those of them that a grain of this rank holds, and those of ghosts.
    pub pairs: u32,
    pub own_pairs: u32,
    pub seam_pairs: u32,
    /// Of walls, near plain spheres.
    pub pieces: u32,
    pub wall_contacts: u32,
    pub manifolds: u32,
    /// For the candidates of their points.
    pub slots: u32,
    /// The general constraints of two grains, and those with walls or tools.
    pub touching: u32,
    pub anchored: u32,
    /// Of all manifolds, and of those that a grain of this rank holds.
    pub points: u32,
    pub own_points: u32,
    /// A bit for each of the working lists of shapes that was too short.
    pub short_lists: u32,
}

impl Tally {
    /// The plain ones.
    pub fn contacts(&self) -> usize {
        self.pairs as usize + self.wall_contacts as usize
    }

    pub fn survey(&self) -> Survey {
        let contacts = [self.own_pairs, self.wall_contacts, self.own_points].map(u64::from);
        Survey::of(contacts.iter().sum(), self.survey.map(f64::from_bits))
    }
}

/// How many elements some arrays have room for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room(usize);

impl Room {
    pub fn get(self) -> usize {
        self.0
    }

    /// Grows, with some to spare, if so many do not fit.
    pub fn hold(&mut self, count: u32) {
        let count = count as usize;
        if count > self.0 {
            self.0 = count + count / 8 + 8;
        }
    }
}
