//! What the search finds.

use super::manifolds::Manifolds;
use super::neighbours::Slots;
use super::walls::WallContact;
use crate::store::MOST_SLOTS;
use crate::tiling::TILE;

pub(super) const GHOST: u32 = MOST_SLOTS as u32;
const WALL: u32 = GHOST << 1;

/// Two things that may touch within the step. The first is a body of this rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    /// The first's slot within its tile.
    pub holder: u16,
    partner: u32,
    /// For the solver: its lane in its group.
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
    pub fn new(holder: usize, partner: u32) -> Self {
        Self { holder: holder as u16, partner, constraint: 0, inherited: 0.0 }
    }

    pub(super) fn with_wall(slot: usize, index: usize) -> Self {
        Self::new(slot % TILE, WALL + index as u32)
    }

    /// Its place in [`Found::pairs`].
    pub(super) fn rank(&self) -> u64 {
        u64::from(self.holder) << 32 | u64::from(self.partner)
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
    /// Those that the contact graph does not keep, in the order of their holders and partners.
    pub pairs: Vec<Pair>,
    /// Those that have come within reach, and that the contact graph is to take.
    pub lent: Vec<Slots>,
    pub walls: Vec<WallContact>,
    pub manifolds: Manifolds,
}
