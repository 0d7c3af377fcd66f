//! The contacts between this rank's grains and its ghosts, and the traffic that they need.
//!
//! They are a phase of the sweep to themselves. The owners send the grains' states, the contacts are
//! solved on copies while everyone sweeps the interior, and the changes come back before any
//! other contact of those grains is swept. So a cut changes only the order of Gauss-Seidel.
//! Where boxes meet at an edge, a grain can have copies on several ranks: see [`split`].

use super::groups::Groups;
use super::law::Law;
use super::records::{MOBILITY, Record, Records, Shift, Window};
use super::split::{self, Shares, SplitContacts};
use crate::collision::{End, Found, Ghosts, Pair};
use crate::simd::{Real, Simd};
use crate::tiling::{Dissection, TILE};
use rayon::prelude::*;
use scree_core::Halo;
use scree_core::backend::Pass;
use std::ops::Range;

/// The numbers in a grain's state: a record and a shift, and with general contacts a turn.
fn state_size<T>(turns: &[Shift<T>]) -> usize {
    if turns.is_empty() { 11 } else { 14 }
}

/// The numbers in a change: of velocity and of spin.
const CHANGE: usize = 6;

const NONE: u32 = u32::MAX;

/// Which copy stands for what.
#[derive(Debug, Default)]
pub(super) struct Index {
    of_slot: Vec<u32>,
    of_ghost: Vec<u32>,
}

impl Index {
    /// The copies at the ends of a pair with a ghost.
    pub fn ends(&self, slot: usize, pair: &Pair) -> [u32; 2] {
        let End::Ghost(ghost) = pair.partner() else { return [NONE; 2] };
        [self.of_slot[slot], self.of_ghost[ghost]]
    }
}

#[derive(Debug, Default)]
pub(super) struct Seam<T> {
    pub groups: Groups<T>,
    /// Of this rank's own grains first. `before` has them as they were received.
    pub copies: Records<T>,
    pub index: Index,
    /// The slots that those first copies are of.
    own: Vec<u32>,
    /// For each link, the copies of the grains at its far end.
    imported: Vec<Range<usize>>,
    /// For each link, the slots that its far end has copies of.
    exported: Vec<Vec<u32>>,
    shares: Shares,
    split_contacts: SplitContacts,
    /// The general constraints of the same grains.
    split_pairs: Vec<usize>,
    /// For each copy, whether one of those contacts loads it.
    loaded: Vec<bool>,
    messages: Vec<Vec<T>>,
}

impl<T: Real> Seam<T> {
    /// Whether this rank neither sends nor receives.
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.exported.iter().all(Vec::is_empty)
    }

    /// For each node, whether it is over a grain that has a copy.
    pub fn boundary(&self, tree: &Dissection) -> Vec<bool> {
        let mut tiles = vec![false; tree.paths.len()];
        self.exported
            .iter()
            .flatten()
            .chain(&self.own)
            .for_each(|&slot| tiles[slot as usize / TILE] = true);
        tree.nodes.iter().map(|node| tiles[node.tiles.clone()].contains(&true)).collect()
    }

    /// Agrees with the neighbours on who has copies of what, and makes them.
    pub fn share(
        &mut self,
        records: &mut Records<T>,
        turns: bool,
        ghosts: &Ghosts,
        found: &[Found],
        halo: &mut dyn Halo,
    ) {
        let links = halo.links().len();
        if links == 0 {
            *self = Self::default();
            return;
        }
        let across = |(tile, found): (usize, &Found)| {
            let ends = move |pair: &Pair| match pair.partner() {
                End::Ghost(ghost) => Some((tile * TILE + usize::from(pair.holder), ghost)),
                _ => None,
            };
            let general = found.manifolds.list.iter().map(|manifold| &manifold.pair);
            let mut all: Vec<_> = found.pairs.iter().chain(general).filter_map(ends).collect();
            all.sort_by_key(|(slot, _)| *slot);
            all
        };
        let tiles = if ghosts.bodies.is_empty() { &[] } else { found };
        let pairs: Vec<_> = tiles.par_iter().enumerate().map(across).collect();
        let Index { of_slot, of_ghost } = &mut self.index;
        of_slot.resize(records.now.len(), NONE);
        of_ghost.clear();
        of_ghost.resize(ghosts.bodies.len(), NONE);
        self.own.clear();
        let mut wanted = vec![Vec::new(); links];
        for &(slot, ghost) in pairs.iter().flatten() {
            if self.own.last() != Some(&(slot as u32)) {
                of_slot[slot] = self.own.len() as u32;
                self.own.push(slot as u32);
            }
            if std::mem::replace(&mut of_ghost[ghost], 0) == NONE {
                let (link, far_slot) = ghosts.sources[ghost];
                wanted[link].push((far_slot, ghost));
            }
        }
        self.imported.clear();
        let (mut copies, mut requests) = (self.own.len(), Vec::new());
        for wanted in &mut wanted {
            wanted.sort_unstable();
            (copies as u32..).zip(&*wanted).for_each(|(copy, &(_, ghost))| of_ghost[ghost] = copy);
            self.imported.push(copies..copies + wanted.len());
            copies += wanted.len();
            requests.push(wanted.iter().flat_map(|(slot, _)| slot.to_ne_bytes()).collect());
        }
        self.exported = halo
            .exchange(requests)
            .iter()
            .map(|slots| bytemuck::pod_collect_to_vec(slots))
            .collect();

        let copied = self.exported.iter().flatten().chain(&self.own).copied();
        self.shares = Shares::new(records.now.len(), copied);
        self.split_contacts = SplitContacts::default();
        self.loaded = vec![false; copies];
        self.copies.resize(copies, turns);
        self.messages.resize(links, Vec::new());
        self.refresh(records, halo);
    }

    /// Once the contacts are set up, finds those of the grains whose mass is split.
    pub fn find_split_contacts(&mut self, ghosts: &Ghosts) {
        let mut split = vec![false; self.copies.now.len()];
        for (split, &slot) in split.iter_mut().zip(&self.own) {
            *split = self.shares.parts[slot as usize] > 1;
        }
        for (&copy, ghost) in self.index.of_ghost.iter().zip(&ghosts.bodies) {
            if let Some(record) = self.copies.now.get(copy as usize) {
                split[copy as usize] = record.0[MOBILITY].wide() * ghost.mass > 1.5;
            }
        }
        self.split_contacts =
            SplitContacts::of(&self.groups.spheres, &self.copies, |copy| split[copy]);
        self.split_pairs = self.groups.general.constraints_with(|copy| split[copy]);
    }

    /// Splits each mass among the copies that were loaded in the pass that has just ended.
    pub fn resplit(&mut self) {
        self.shares.recount();
    }

    /// Makes the copies what their grains are now.
    pub fn refresh(&mut self, records: &mut Records<T>, halo: &mut dyn Halo) {
        if !self.is_empty() {
            self.send_states(&records.window(), None, halo);
            self.receive_states(halo);
        }
    }

    /// Sends the shared grains off, as they will be after `substep` if there is one.
    pub fn send_states(&mut self, records: &Window<T>, substep: Option<T>, halo: &mut dyn Halo) {
        let size = state_size(records.turn);
        Simd::widest().run(
            #[inline(always)]
            |_| {
                let state = |slot: u32| {
                    let (slot, count) = (slot as usize, self.shares.parts[slot as usize]);
                    let (mut now, mut before, mut shift) =
                        (records.now[slot], records.before[slot], records.shift[slot]);
                    let mut turn = records.turn.get(slot).copied().unwrap_or_default();
                    if let Some(substep) = substep {
                        now.add_turn(&mut turn, substep);
                        now.advance(&mut before, &mut shift, substep);
                    }
                    now.0[MOBILITY] = now.0[MOBILITY] * T::of(count.into());
                    (now, shift, turn)
                };
                for (slots, message) in self.exported.iter().zip(&mut self.messages) {
                    message.resize(slots.len() * size, T::ZERO);
                    for (&slot, numbers) in slots.iter().zip(message.chunks_exact_mut(size)) {
                        let (now, shift, turn) = state(slot);
                        numbers[..8].copy_from_slice(&now.0);
                        numbers[8..11].copy_from_slice(&shift.0[..3]);
                        numbers[11..].iter_mut().zip(turn.0).for_each(|(to, part)| *to = part);
                    }
                }
                for (copy, &slot) in self.own.iter().enumerate() {
                    let (now, shift, turn) = state(slot);
                    (self.copies.now[copy], self.copies.shift[copy]) = (now, shift);
                    self.copies.turn.get_mut(copy).into_iter().for_each(|to| *to = turn);
                }
            },
        );
        self.start(self.imported.iter().map(|copies| copies.len() * size), halo);
    }

    fn receive_states(&mut self, halo: &mut dyn Halo) {
        let size = state_size(&self.copies.turn) * size_of::<T>();
        for (copies, message) in self.imported.iter().zip(halo.finish()) {
            for (copy, bytes) in copies.clone().zip(message.chunks_exact(size)) {
                let (state, turn) = bytes.split_at(11 * size_of::<T>());
                let [now @ .., x, y, z]: [T; 11] = bytemuck::pod_read_unaligned(state);
                self.copies.now[copy] = Record(now);
                self.copies.shift[copy] = Shift([x, y, z, T::ZERO]);
                if let Ok([x, y, z]) = bytemuck::try_pod_read_unaligned::<[T; 3]>(turn) {
                    self.copies.turn[copy] = Shift([x, y, z, T::ZERO]);
                }
            }
        }
        self.split_contacts.follow_masses(&mut self.groups.spheres, &self.copies);
    }

    /// Waits for the states, runs `pass` over the seam's contacts and sends the changes back.
    pub fn solve(&mut self, pass: Pass, law: &Law<T>, simd: Simd, halo: &mut dyn Halo) {
        self.receive_states(halo);
        self.copies.before.copy_from_slice(&self.copies.now);
        // A load that comes or goes in the pass shows in the change.
        self.loaded.fill(false);
        self.split_contacts.loaded(&self.groups.spheres).for_each(|copy| self.loaded[copy] = true);
        let loaded = self
            .split_pairs
            .iter()
            .filter_map(|&constraint| self.groups.general.loaded(constraint));
        loaded.flatten().for_each(|copy| self.loaded[copy] = true);
        self.groups.pass(&mut self.copies.window(), [false, true], law, pass, simd);
        self.send_changes(halo);
    }

    /// Sends back how the copies differ from what was received.
    pub fn send_changes(&mut self, halo: &mut dyn Halo) {
        for (copies, message) in self.imported.iter().zip(&mut self.messages) {
            message.resize(copies.len() * CHANGE, T::ZERO);
            for (copy, numbers) in copies.clone().zip(message.as_chunks_mut().0) {
                *numbers = split::change(
                    &self.copies.now[copy],
                    &self.copies.before[copy],
                    self.loaded[copy],
                );
            }
        }
        self.start(self.exported.iter().map(|slots| slots.len() * CHANGE), halo);
    }

    /// Waits for the changes, and adds them to the grains.
    pub fn add_changes(&mut self, Window { now, .. }: Window<T>, halo: &mut dyn Halo) {
        let mut add = |slot: u32, change @ [x, y, z, u, v, w]: [T; CHANGE]| {
            self.shares.note_change(slot as usize, &change);
            let share = T::ONE / T::of(self.shares.parts[slot as usize].into());
            let change = [x, y, z, T::ZERO, u, v, w, T::ZERO];
            now[slot as usize].0.iter_mut().zip(change).for_each(|(part, by)| *part += by * share);
        };
        for (copy, &slot) in self.own.iter().enumerate() {
            add(
                slot,
                split::change(&self.copies.now[copy], &self.copies.before[copy], self.loaded[copy]),
            );
        }
        for (slots, message) in self.exported.iter().zip(halo.finish()) {
            for (&slot, bytes) in slots.iter().zip(message.chunks_exact(CHANGE * size_of::<T>())) {
                add(slot, bytemuck::pod_read_unaligned(bytes));
            }
        }
    }

    /// Sends the messages, and expects this many numbers over each link.
    fn start(&self, expected: impl Iterator<Item = usize>, halo: &mut dyn Halo) {
        let outgoing: Vec<&[u8]> =
            self.messages.iter().map(|numbers| bytemuck::cast_slice(numbers)).collect();
        halo.start(&outgoing, &expected.map(|count| count * size_of::<T>()).collect::<Vec<_>>());
    }
}
