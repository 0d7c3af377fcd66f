//! The ghosts of a step: for each link, copies of the grains on both sides of it.
//!
//! They follow the rank's own grains in the store: first the copies of those, link by link, and then
//! the neighbours' grains, link by link. Each that has a pair gets an entry in the seam's buffer, in
//! the same order. `seam.cuh` says how they are swept.

use super::ghosts::{Ghosts, shift_of};
use crate::device::{Array, Device, arguments};
use crate::grains::Grains;
use scree_core::{Halo, Snapshot, Vec3};
use std::collections::HashMap;
use std::ops::Range;

/// Its arrays are empty without ghosts.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Seam {
    /// For each ghost, twice the index of its link, plus 1 unless it is on the side that solves.
    sides: Array<u32>,
    /// For a copy, its grain. For another ghost, the one whose entry has its state: itself, or over
    /// a link that leads back to this rank, a copy.
    origins: Array<u32>,
    /// For each ghost, how many before it have entries, and then how many all have.
    entries: Array<u32>,
    /// For each grain and each copy, the next copy of that grain, or all ones.
    copies: Array<u32>,
    /// For each grain, into how many parts its mass is split. It is 0 if no copy has a pair.
    parts: Array<u32>,
    /// For each link; see [`shift_of`].
    shifts: Array<Vec3>,
    /// Where each run of ghosts starts, and the last ends: in slots, and in entries.
    border_slots: Array<u32>,
    pub(super) borders: Array<u32>,
    /// For each grain, where its new histories go.
    row_starts: Array<u32>,
    point_starts: Array<u32>,
    /// Where the grains and their copies end.
    owned: u32,
    pub copied: u32,
}

arguments!(Seam);

/// Where the runs of ghosts are, in slots or in entries.
#[derive(Clone, Default)]
pub(crate) struct Runs {
    pub(super) borders: Vec<u32>,
    /// For each link, whether it leads to another rank.
    remote: Vec<bool>,
}

impl Runs {
    fn run(&self, index: usize) -> Range<usize> {
        self.borders[index] as usize..self.borders[index + 1] as usize
    }

    /// For each link, what this rank sends over it, and what it receives. Both are empty for a link
    /// that leads back to it.
    pub fn messages(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        let links = self.remote.len();
        let both = move |link| [link, links + link].map(|index| self.run(index));
        self.remote.iter().enumerate().map(move |(link, &remote)| {
            both(link).map(|run| if remote { run } else { run.start..run.start })
        })
    }

    /// Whether anything leaves this GPU.
    pub fn is_remote(&self) -> bool {
        self.messages().any(|[sent, _]| !sent.is_empty())
    }

    /// Where the copies end, and where all do.
    pub fn ends(&self) -> [usize; 2] {
        [1, 2].map(|half| self.borders.get(half * self.remote.len()).map_or(0, |&end| end as usize))
    }
}

impl Seam {
    pub fn has_ghosts(&self) -> bool {
        self.sides.len() > 0
    }

    /// Adds the ghosts within `width` of the box's faces to the store. Returns their runs of slots.
    pub(super) fn fill(&mut self, grains: &mut Grains, width: f64, halo: &mut dyn Halo) -> Runs {
        let (owned, links) = (grains.store.owned() as u32, halo.links().to_vec());
        (self.owned, self.copied) = (owned, owned);
        self.sides.resize(&grains.device, 0);
        self.copies.resize(&grains.device, 0);
        self.borders.resize(&grains.device, 0);
        if links.is_empty() {
            return Runs::default();
        }
        let Ghosts { sent, received } = Ghosts::swap(grains, width, halo);
        let mut runs = Runs { borders: vec![owned], remote: Vec::new() };
        let (mut sides, mut origins, mut far) = (Vec::new(), sent.concat(), Snapshot::default());
        let counts = sent.iter().map(Vec::len).chain(received.iter().map(|it| it.bodies.len()));
        for (run, count) in counts.enumerate() {
            let (link, is_far) = (run % links.len(), run >= links.len());
            let side = 2 * link as u32 + u32::from(links[link].solves_here() == is_far);
            sides.resize(sides.len() + count, side);
            runs.borders.push(owned + sides.len() as u32);
        }
        for (link, ghosts) in received.iter().enumerate() {
            let back = halo.link_back(link);
            runs.remote.push(back.is_none());
            origins.extend(runs.run(back.unwrap_or(links.len() + link)).map(|slot| slot as u32));
            far.extend(ghosts.iter());
        }
        if !sides.is_empty() {
            let Grains { device, store, packer, .. } = grains;
            self.copied = runs.ends()[0] as u32;
            store.extend_to(device, self.copied as usize);
            packer.get_mut().append(device, store, &far, &[]);
            self.sides.assign(device, &sides);
            self.origins.assign(device, &origins);
            self.shifts.assign(device, &links.iter().map(shift_of).collect::<Vec<_>>());
            self.border_slots.assign(device, &runs.borders);
            self.borders.resize(device, runs.borders.len());
            self.entries.resize(device, sides.len() + 1);
            self.copy_grains(grains, &origins[..(self.copied - owned) as usize]);
        }
        runs
    }

    fn copy_grains(&mut self, Grains { device, store, .. }: &Grains, origins: &[u32]) {
        let mut last = HashMap::new();
        let link = |(copy, &grain): (u32, &u32)| [last.insert(grain, copy).unwrap_or(grain), copy];
        let chain: Vec<[u32; 2]> = (self.owned..).zip(origins).map(link).collect();
        self.copies.reset(device, self.copied as usize, u8::MAX);
        self.parts.resize(device, store.owned());
        self.point_starts.resize(device, store.owned() + 1);
        // Nothing else is in there until the commit.
        self.row_starts.resize(device, (store.owned() + 1).max(2 * chain.len()));
        self.row_starts.write(device, 0, chain.as_flattened());
        device.run("copy_to_seams", origins.len(), &[store, &*self, &self.row_starts]);
    }
}

/// Gives the neighbours' grains the reach that their owners will hold them to. `slots` are the runs.
pub(super) fn swap_reaches(
    device: &Device,
    reaches: &mut Array<f32>,
    slots: &Runs,
    halo: &mut dyn Halo,
) {
    let (links, first) = (slots.remote.len(), slots.borders[0] as usize);
    let [copied, _] = slots.ends();
    let mine = reaches.read(device, first..copied);
    let message = |link| {
        let Range { start, end } = slots.run(link);
        bytemuck::cast_slice(&mine[start - first..end - first]).to_vec()
    };
    let theirs = halo.exchange((0..links).map(message).collect()).concat();
    reaches.write(device, copied, &bytemuck::pod_collect_to_vec(&theirs));
}
