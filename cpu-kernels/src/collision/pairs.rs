//! What the search finds.

use super::manifolds::Manifolds;
use super::walls::WallContact;
use crate::store::MOST_SLOTS;
use crate::tiling::TILE;

pub(super) const GHOST: u32 = MOST_SLOTS as u32;
const WALL: u32 = GHOST << 1;

/// Of a pair that the solver has not set up.
const NO_CONSTRAINT: u32 = u32::MAX;

/// Two things that may touch within the step. The first is a body of this rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    /// The first's slot within its tile.
    pub holder: u16,
    /// For the solver: which of its groups the pair is in.
    pub bucket: u16,
    partner: u32,
    /// For the solver: its lane in that group.
    pub constraint: u32,
    /// For the solver: what is left of an overlap that came with the input, m.
    pub inherited: f32,
}

/// The second of a [`Pair`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum End {
    /// By slot, which is after the first's.
    Grain(usize),
    /// By index into [`super::Collision::ghosts`].
    Ghost(usize),
    /// By index into [`Found::walls`].
    Wall(usize),
}

impl Pair {
    pub(super) fn new(holder: usize, partner: u32) -> Self {
        Self {
            holder: holder as u16,
            bucket: 0,
            partner,
            constraint: NO_CONSTRAINT,
            inherited: 0.0,
        }
    }

    pub(super) fn with_wall(slot: usize, index: usize) -> Self {
        Self::new(slot % TILE, WALL + index as u32)
    }

    #[inline(always)]
    pub fn partner(&self) -> End {
        match self.partner {
            slot @ ..GHOST => End::Grain(slot as usize),
            ghost @ GHOST..WALL => End::Ghost((ghost - GHOST) as usize),
            wall => End::Wall((wall - WALL) as usize),
        }
    }
}

/// What was found for the bodies of one tile.
#[derive(Debug, Default)]
pub(crate) struct Found {
    /// In the order of their holders.
    pub pairs: Vec<Pair>,
    pub walls: Vec<WallContact>,
    pub manifolds: Manifolds,
}

impl Found {
    /// Whether a pair has a constraint is as good as random, so that is counted rather than branched on.
    pub fn keep_swept(&mut self) {
        let mut count = 0;
        for index in 0..self.pairs.len() {
            let pair = self.pairs[index];
            self.pairs[count] = pair;
            count += usize::from(pair.constraint != NO_CONSTRAINT);
        }
        self.pairs.truncate(count);
    }
}
