//! Pairs, in groups in which no two share a grain.

use super::tally::Room;
use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};

/// Pairs of grains, in the order of their holders and then of their partners.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Pairs {
    /// For each grain its first, and then their number. These two are of plain pairs only.
    pub(super) starts: Array<u32>,
    /// Where each one's history is in the store.
    pub(super) histories: Array<u32>,
    pub ends: Array<[u32; 2]>, // as Ends
    colours: Array<u32>,
    /// Where each is in the solver's arrays.
    constraints: Array<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Progress {
    /// How many updates of a contact the sweeps have left out.
    spared: u64,
    /// These four are of the enlisted pairs: a bit for each of their colours, modulo 64; how many
    /// there are; how many have colours; and the first colour that none has.
    used: u64,
    listed: u32,
    done: u32,
    most: u32,
    /// Of all pairs, once they are in order.
    colours: u32,
    groups: u32,
    spare: u32,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Colours {
    /// For each group its first constraint, and then the number of pairs. There is a group for each
    /// colour, or with ghosts, for each colour in each of three parts; and one for the standby.
    pub group_starts: Array<u32>,
    /// For each group and each run of pairs.
    counts: Array<u32>,
    /// These two are for each grain.
    palettes: Array<[u64; 2]>, // as Palette
    claims: Array<u64>,
    /// The enlisted pairs, and their colours. In the sweeps, those that have joined late.
    items: Array<u32>,
    given: Array<u32>,
    pub(super) progress: Array<Progress>,
    /// Once the host has heard.
    pub count: u32,
}

arguments!(Pairs, Colours);

#[derive(Default)]
pub(crate) struct Coloured {
    pub pairs: Pairs,
    pub colours: Colours,
    pair_room: Room,
    group_room: Room,
}

impl Coloured {
    /// Gives the arrays all the room that they have, for a search among so many grains.
    pub fn open(&mut self, device: &Device, grains: usize) {
        let (room, groups) = (self.pair_room.get(), self.group_room.get());
        let Self { pairs, colours, .. } = self;
        pairs.ends.open(device, room);
        for array in
            [&mut pairs.colours, &mut pairs.constraints, &mut colours.items, &mut colours.given]
        {
            array.open(device, room);
        }
        colours.group_starts.open(device, groups + 1);
        colours.counts.open(device, room + groups.max(16) + 1);
        colours.palettes.resize(device, grains);
        colours.claims.resize(device, grains);
        if colours.progress.len() == 0 {
            colours.progress.reset(device, 1, 0);
        }
    }

    /// Takes in what a search has counted. Unless that `fits`, it is only to make room.
    pub(super) fn close(&mut self, device: &Device, pairs: u32, progress: &Progress, fits: bool) {
        self.pair_room.hold(pairs);
        // Few colours cost little room, and come and go.
        self.group_room.hold(progress.groups.next_multiple_of(64));
        if fits {
            self.pairs.ends.resize(device, pairs as usize);
            self.colours.group_starts.resize(device, progress.groups as usize + 1);
            self.colours.count = progress.colours;
        }
    }
}
