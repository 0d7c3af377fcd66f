//! Greedy colouring: contacts of one colour share no grain.

use crate::collision::Found;
use crate::simd::LANES;

/// One thread's working lists for colouring.
#[derive(Default)]
pub(super) struct Colouring {
    /// The records at the two ends of each contact. A wall contact names its grain twice.
    pub ends: Vec<[u32; 2]>,
    /// For each contact, its colour and then its constraint.
    pub constraints: Vec<u32>,
    /// A list for any use.
    pub spare: Vec<u32>,
    /// For each colour, its contacts.
    pub counts: Vec<u32>,
}

impl Colouring {
    /// Gives each contact, in `constraints`, the first colour that neither of its grains has. `used`
    /// has a word for each record from `first` on. A grain with more contacts than a word has bits
    /// takes further rounds.
    #[inline(always)]
    pub fn colour(&mut self, used: &mut [u32], first: usize) {
        self.counts.clear();
        self.constraints.resize(self.ends.len(), 0);
        self.spare.clear();
        self.spare.extend(0..self.ends.len() as u32);
        while !self.spare.is_empty() {
            used.fill(0);
            let (base, mut counts, mut waiting) = (self.counts.len() as u32, [0; 32], 0);
            for index in 0..self.spare.len() {
                let contact = self.spare[index];
                let [a, b] = self.ends[contact as usize].map(|end| end as usize - first);
                let free = !(used[a] | used[b]);
                if free == 0 {
                    self.spare[waiting] = contact;
                    waiting += 1;
                    continue;
                }
                used[a] |= free & free.wrapping_neg();
                used[b] |= free & free.wrapping_neg();
                self.constraints[contact as usize] = base + free.trailing_zeros();
                counts[free.trailing_zeros() as usize] += 1;
            }
            self.spare.truncate(waiting);
            self.counts.extend(counts);
        }
    }

    /// Gives the contacts their constraints colour by colour, in their order within each, and returns how many
    /// batches that takes. `used` is as for [`Self::colour`].
    pub fn order_by_colour(&mut self, used: &mut [u32], first: usize) -> usize {
        self.colour(used, first);
        let mut taken = 0;
        for count in &mut self.counts {
            taken += std::mem::replace(count, taken).next_multiple_of(LANES as u32);
        }
        for constraint in &mut self.constraints {
            let next = &mut self.counts[*constraint as usize];
            (*constraint, *next) = (*next, *next + 1);
        }
        taken as usize / LANES
    }
}

/// The tiles and the records that one group may reach.
pub(super) struct Span<'a> {
    pub found: &'a mut [Found],
    pub first_tile: usize,
    /// For each record, the colours that it has in the group being arranged.
    pub used: &'a mut [u32],
    pub first_record: usize,
}
