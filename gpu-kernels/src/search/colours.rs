//! Putting the pairs in groups in which no two share a body.

use super::{Coloured, Seam, Searching, Sorted};
use crate::device::{Array, arguments};

/// The fewest pairs that one thread counts.
const SHORTEST_RUN: usize = 16;

#[derive(Default)]
#[repr(C)]
pub(super) struct Colours {
    of_pair: Array<u32>,
    /// Three for each grain.
    claims: Array<u64>,
    /// For each grain.
    palettes: Array<[u64; 2]>, // as Colouring
    /// For each grain, a hash of its id.
    tags: Array<u32>,
    /// Three flags, and the number of colours.
    tally: Array<u32>,
    /// For each group and each run of pairs.
    counts: Array<u32>,
}

arguments!(Colours);

impl Colours {
    /// Fills in the constraints, the groups and the number of colours.
    pub fn set_up(
        &mut self,
        with: &mut Searching,
        sorted: &Sorted,
        seam: &Seam,
        coloured: &mut Coloured,
    ) {
        let Searching { device, store, ref mut scan, .. } = *with;
        let Coloured { pairs, group_starts, colours } = coloured;
        let count = pairs.ends.len();
        if count == 0 {
            *colours = 0;
            return group_starts.reset(device, 1, 0);
        }
        self.of_pair.resize(device, count);
        self.claims.resize(device, 3 * sorted.len());
        self.palettes.resize(device, sorted.len());
        self.tags.resize(device, sorted.len());
        self.tally.reset(device, 4, 0);
        device.run_together("colour_pairs", count, &[store, sorted, &*pairs, &*self]);
        *colours = self.tally.last(device);

        // With runs this long there are no more counters than pairs.
        let groups = *colours as usize * if seam.is_empty() { 1 } else { 4 };
        let run = groups.max(SHORTEST_RUN);
        let runs = count.div_ceil(run);
        self.counts.reset(device, groups * runs + 1, 0);
        group_starts.resize(device, groups + 1);
        device.run("count_groups", runs, &[store, sorted, &*pairs, seam, &*self, &(run as u32)]);
        scan.run(device, &self.counts);
        device.run("order_pairs", count, &[&*pairs, &*self, &*group_starts, &(runs as u32)]);
    }
}
