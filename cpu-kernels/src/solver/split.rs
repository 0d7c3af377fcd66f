//! Grains that have copies on several ranks, which happens along the edges of a box.
//!
//! The copies are swept at the same time, and would overshoot together. So they split the grain's
//! mass (Tonge, Benevolenski and Voroshilov 2012), and it takes the mean of their changes. Only
//! the copies that carried a load in the last sweep count: a lone impact is then solved exactly.

use super::batch::Group;
use super::records::{Record, Records};
use crate::simd::{LANES, Real};

/// The owner's side: how each grain's mass is split.
#[derive(Debug, Default)]
pub(super) struct Shares {
    /// For each slot, into how many parts; 0 for one that has no copy.
    pub parts: Vec<u8>,
    /// The slots that have several copies.
    split: Vec<u32>,
    /// For each of those slots, how many have reported a load since the last recount.
    loaded: Vec<u8>,
}

impl Shares {
    /// `copied` names a slot once for each copy of it. At first they all count.
    pub fn new(slots: usize, copied: impl Iterator<Item = u32>) -> Self {
        let mut shares = Self { parts: vec![0; slots], split: Vec::new(), loaded: vec![0; slots] };
        for slot in copied {
            shares.parts[slot as usize] += 1;
            if shares.parts[slot as usize] == 2 {
                shares.split.push(slot);
            }
        }
        shares
    }

    /// Notes a copy's change. Any bit that is set in it tells of a load.
    #[inline(always)]
    pub fn note_change<T: Real>(&mut self, slot: usize, change: &[T]) {
        let bits = change.iter().fold(0, |bits, part| bits | part.wide().to_bits());
        self.loaded[slot] = self.loaded[slot].saturating_add(u8::from(bits != 0));
    }

    pub fn recount(&mut self) {
        for &slot in &self.split {
            self.parts[slot as usize] = std::mem::take(&mut self.loaded[slot as usize]).max(1);
        }
    }
}

/// The solving side: the contacts of such grains' copies.
#[derive(Debug, Default)]
pub(super) struct SplitContacts {
    /// Each one's constraint, and the sum of inverse masses that its impulse is stored over.
    constraints: Vec<(usize, f64)>,
}

impl SplitContacts {
    /// `is_split` is asked of copies.
    pub fn of<T: Real>(
        group: &Group<T>,
        copies: &Records<T>,
        is_split: impl Fn(usize) -> bool,
    ) -> Self {
        let constraints = (0..group.batches.len() * LANES)
            .filter(|&constraint| group.records_at(constraint).into_iter().any(&is_split));
        Self {
            constraints: constraints
                .map(|constraint| (constraint, group.mobility(constraint, copies)))
                .collect(),
        }
    }

    /// Keeps the impulses as they are when the copies come with other masses.
    pub fn follow_masses<T: Real>(&mut self, group: &mut Group<T>, copies: &Records<T>) {
        for (constraint, before) in &mut self.constraints {
            let now = group.mobility(*constraint, copies);
            if now != *before {
                let (at, lane, ratio) =
                    (*constraint / LANES, *constraint % LANES, T::of(now / *before));
                group.batches[at]
                    .impulse
                    .iter_mut()
                    .for_each(|part| part[lane] = part[lane] * ratio);
                if let Some(bounce) = group.bounces.get_mut(at) {
                    bounce.change(lane, |it| {
                        (it.owed, it.least) = (it.owed * ratio, it.least * ratio)
                    });
                }
                *before = now;
            }
        }
    }

    /// The copies that carry a load, some of them more than once.
    pub fn loaded<T: Real>(&self, group: &Group<T>) -> impl Iterator<Item = usize> {
        let is_loaded = |&&(constraint, _): &&(usize, f64)| {
            group.batches[constraint / LANES]
                .impulse
                .iter()
                .any(|part| part[constraint % LANES] != T::ZERO)
        };
        self.constraints
            .iter()
            .filter(is_loaded)
            .flat_map(|&(constraint, _)| group.records_at(constraint))
    }
}

/// The change of velocity and of spin from `received` to `now`. A load that has not changed is told
/// by a negative zero, which adds nothing.
#[inline(always)]
pub(super) fn change<T: Real>(now: &Record<T>, received: &Record<T>, loaded: bool) -> [T; 6] {
    let [x, y, z, _, u, v, w, _] = std::array::from_fn(|part| now.0[part] - received.0[part]);
    [if loaded && x == T::ZERO { -T::ZERO } else { x }, y, z, u, v, w]
}
