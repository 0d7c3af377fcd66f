//! Finding what can touch within a step, afresh for every step.

mod broad_phase;
mod clusters;
mod ghosts;
mod manifolds;
mod narrow_phase;
mod pairs;
mod walls;

pub(super) use broad_phase::{Collision, Searched};
pub(super) use clusters::list_bits;
pub(super) use ghosts::Ghosts;
pub(super) use manifolds::{Manifold, Manifolds};
pub(super) use narrow_phase::{NarrowPhase, PlainContact};
pub(super) use pairs::{End, Found, Pair};
