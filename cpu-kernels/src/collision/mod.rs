//! Finding what can touch within a step.

mod broad_phase;
mod cluster_tree;
mod clusters;
mod ghosts;
mod manifolds;
mod narrow_phase;
mod neighbours;
mod pairs;
mod reach;
mod walls;
mod words;

pub(super) use broad_phase::{Collision, Searched, is_plain};
pub(super) use clusters::each_bit;
pub(super) use ghosts::Ghosts;
pub(super) use manifolds::{Manifold, Manifolds};
pub(super) use narrow_phase::{NarrowPhase, PlainContact};
pub(super) use neighbours::Slots;
pub(super) use pairs::{End, Found, Pair};
