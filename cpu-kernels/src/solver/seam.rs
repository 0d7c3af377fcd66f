//! The contacts between this rank's bodies and its ghosts, and the traffic that they need.
//!
//! They are a phase of the sweep to themselves. The owners lend the bodies out, the contacts are
//! solved on copies while everyone sweeps the interior, and the changes come back before any
//! other contact of those bodies is swept. So a cut changes only the order of Gauss-Seidel.
//! Where boxes meet at an edge, a body can have copies on several ranks: see [`split`].

use super::law::Law;
use super::records::{MOBILITY, Record, Records, Shared, Shift};
use super::schedule::Groups;
use super::split::{self, Shares, SplitContacts};
use crate::collision::{End, Found, Ghosts, Pair};
use crate::simd::{Real, Simd};
use crate::tiling::TILE;
use rayon::prelude::*;
use scree_core::Halo;
use scree_core::backend::Pass;
use std::ops::Range;

/// The numbers in a loan: a record and a shift.
const LOAN: usize = 11;
/// With general contacts, a turn for each loan follows them all.
const TURN: usize = 3;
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
    /// Of this rank's own bodies first. `before` has them as they were lent.
    pub copies: Records<T>,
    pub index: Index,
    /// The slots that those first copies are of.
    own: Vec<u32>,
    /// For each link, the copies of the bodies at its far end.
    borrowed: Vec<Range<usize>>,
    /// For each link, the slots that its far end has copies of.
    lent: Vec<Vec<u32>>,
    shares: Shares,
    split_contacts: SplitContacts,
    /// The constraints of the general contacts of the same bodies.
    split_pairs: Vec<usize>,
    /// For each copy, whether one of those contacts loads it.
    loaded: Vec<bool>,
    messages: Vec<Vec<T>>,
}

impl<T: Real> Seam<T> {
    /// Whether this rank neither lends nor borrows.
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.lent.iter().all(Vec::is_empty)
    }

    #[inline(always)]
    pub fn shares(&self, slot: usize) -> bool {
        self.shares.parts.get(slot).is_some_and(|&count| count > 0)
    }

    /// Agrees with the neighbours on who has copies of what, and makes them.
    pub fn share(
        &mut self,
        (records, turns): (&mut Records<T>, bool),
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
        self.borrowed.clear();
        let (mut copies, mut requests) = (self.own.len(), Vec::new());
        for wanted in &mut wanted {
            wanted.sort_unstable();
            (copies as u32..).zip(&*wanted).for_each(|(copy, &(_, ghost))| of_ghost[ghost] = copy);
            self.borrowed.push(copies..copies + wanted.len());
            copies += wanted.len();
            requests.push(wanted.iter().flat_map(|(slot, _)| slot.to_ne_bytes()).collect());
        }
        self.lent = halo
            .exchange(requests)
            .iter()
            .map(|slots| bytemuck::pod_collect_to_vec(slots))
            .collect();

        let copied = self.lent.iter().flatten().chain(&self.own).copied();
        self.shares = Shares::new(records.now.len(), copied);
        self.split_contacts = SplitContacts::default();
        self.loaded = vec![false; copies];
        self.copies.resize(copies, turns);
        self.messages.resize(links, Vec::new());
        self.refresh(records, halo);
    }

    /// Once the contacts are set up, finds those of the bodies whose mass is split.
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
            SplitContacts::of(&self.groups.bodies, &self.copies, |copy| split[copy]);
        self.split_pairs = self.groups.general.constraints_with(|copy| split[copy]);
    }

    /// Splits each mass among the copies that were loaded in the pass that was just settled.
    pub fn resplit(&mut self) {
        self.shares.recount();
    }

    /// Makes the copies what their bodies are now.
    pub fn refresh(&mut self, records: &mut Records<T>, halo: &mut dyn Halo) {
        if !self.is_empty() {
            // SAFETY: the records are borrowed whole.
            unsafe { self.send_loans(records.shared(), None, halo) };
            self.take_loans(halo);
        }
    }

    /// Sends the shared bodies off as `pass` will find them.
    ///
    /// # Safety
    /// The records are those given to [`Self::share`], and no other thread touches them.
    pub unsafe fn lend(
        &mut self,
        records: Shared<T>,
        pass: Pass,
        law: &Law<T>,
        halo: &mut dyn Halo,
    ) {
        // SAFETY: the caller vouches for the same.
        unsafe { self.send_loans(records, (pass == Pass::Next).then_some(law.substep), halo) };
    }

    /// With a substep, the loans are advanced by it.
    ///
    /// # Safety
    /// As for [`Self::lend`].
    unsafe fn send_loans(&mut self, records: Shared<T>, substep: Option<T>, halo: &mut dyn Halo) {
        Simd::widest().run(
            #[inline(always)]
            |_| {
                let counts = &self.shares.parts[..records.count];
                let loan = |slot: u32| {
                    let (slot, count) = (slot as usize, counts[slot as usize]);
                    // SAFETY: the slot has just been checked, and the caller keeps others away.
                    let (mut now, mut before, mut shift) = unsafe {
                        (
                            *records.now.add(slot),
                            *records.before.add(slot),
                            *records.shift.add(slot),
                        )
                    };
                    if let Some(substep) = substep {
                        now.advance(&mut before, &mut shift, substep);
                    }
                    now.0[MOBILITY] = now.0[MOBILITY] * T::of(count.into());
                    (now, shift)
                };
                for (slots, message) in self.lent.iter().zip(&mut self.messages) {
                    message.resize(slots.len() * LOAN, T::ZERO);
                    for (&slot, numbers) in slots.iter().zip(message.as_chunks_mut::<LOAN>().0) {
                        let (now, shift) = loan(slot);
                        numbers[..8].copy_from_slice(&now.0);
                        numbers[8..].copy_from_slice(&shift.0[..3]);
                    }
                }
                for (copy, &slot) in self.own.iter().enumerate() {
                    (self.copies.now[copy], self.copies.shift[copy]) = loan(slot);
                }
                if records.turns {
                    let turn = |slot: u32| {
                        // SAFETY: the slots have been checked above.
                        let (now, mut turn) = unsafe {
                            (&*records.now.add(slot as usize), *records.turn.add(slot as usize))
                        };
                        now.add_turn(&mut turn, substep.unwrap_or(T::ZERO));
                        turn
                    };
                    for (slots, message) in self.lent.iter().zip(&mut self.messages) {
                        slots
                            .iter()
                            .for_each(|&slot| message.extend_from_slice(&turn(slot).0[..TURN]));
                    }
                    self.copies
                        .turn
                        .iter_mut()
                        .zip(&self.own)
                        .for_each(|(copy, &slot)| *copy = turn(slot));
                }
            },
        );
        let each = LOAN + if records.turns { TURN } else { 0 };
        self.start(self.borrowed.iter().map(|copies| copies.len() * each), halo);
    }

    fn take_loans(&mut self, halo: &mut dyn Halo) {
        for (copies, message) in self.borrowed.iter().zip(halo.finish()) {
            for (copy, bytes) in copies.clone().zip(message.chunks_exact(LOAN * size_of::<T>())) {
                let [now @ .., x, y, z]: [T; LOAN] = bytemuck::pod_read_unaligned(bytes);
                self.copies.now[copy] = Record(now);
                self.copies.shift[copy] = Shift([x, y, z, T::ZERO]);
            }
            let turns = message.get(copies.len() * LOAN * size_of::<T>()..).unwrap_or_default();
            for (copy, bytes) in copies.clone().zip(turns.chunks_exact(TURN * size_of::<T>())) {
                let [x, y, z]: [T; TURN] = bytemuck::pod_read_unaligned(bytes);
                self.copies.turn[copy] = Shift([x, y, z, T::ZERO]);
            }
        }
        self.split_contacts.follow_masses(&mut self.groups.bodies, &self.copies);
    }

    /// Waits for the loans, runs `pass` over the seam's contacts and sends the changes back.
    pub fn solve(&mut self, pass: Pass, law: &Law<T>, simd: Simd, halo: &mut dyn Halo) {
        self.take_loans(halo);
        self.copies.before.copy_from_slice(&self.copies.now);
        // A load that comes or goes in the pass shows in the change.
        self.loaded.fill(false);
        self.split_contacts.loaded(&self.groups.bodies).for_each(|copy| self.loaded[copy] = true);
        let loaded = self
            .split_pairs
            .iter()
            .filter_map(|&constraint| self.groups.general.loaded(constraint));
        loaded.flatten().for_each(|copy| self.loaded[copy] = true);
        simd.run(
            #[inline(always)]
            // SAFETY: the groups were arranged for the copies, which are borrowed whole.
            |simd| unsafe {
                self.groups.bodies.run::<false>(self.copies.shared(), law, pass, simd);
                self.groups.general.run::<2>([self.copies.table(); 2], law, pass, simd);
            },
        );
        self.send_changes(halo);
    }

    /// Sends back how the copies differ from what they were when lent.
    pub fn send_changes(&mut self, halo: &mut dyn Halo) {
        for (copies, message) in self.borrowed.iter().zip(&mut self.messages) {
            message.resize(copies.len() * CHANGE, T::ZERO);
            for (copy, numbers) in copies.clone().zip(message.as_chunks_mut().0) {
                *numbers = split::change(
                    &self.copies.now[copy],
                    &self.copies.before[copy],
                    self.loaded[copy],
                );
            }
        }
        self.start(self.lent.iter().map(|slots| slots.len() * CHANGE), halo);
    }

    /// Waits for the changes, and adds them to the bodies.
    ///
    /// # Safety
    /// As for [`Self::lend`].
    pub unsafe fn settle(&mut self, records: Shared<T>, halo: &mut dyn Halo) {
        // SAFETY: the caller has all the records to itself.
        let now = unsafe { std::slice::from_raw_parts_mut(records.now, records.count) };
        let mut add = |slot: u32, change @ [x, y, z, u, v, w]: [T; CHANGE]| {
            self.shares.hear(slot as usize, &change);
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
        for (slots, message) in self.lent.iter().zip(halo.finish()) {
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
