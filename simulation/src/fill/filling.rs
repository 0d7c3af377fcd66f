//! What is to be placed, and where.

use crate::obstacles::Obstacles;
use scree_core::geometry::{Aabb, Region};
use scree_core::{Comm, Grain, Model, Vec3};

/// Kinds of about one size.
#[derive(Clone)]
pub struct Class {
    pub radius: f64,
    /// Indices into the model's kinds.
    pub kinds: Vec<usize>,
    pub count: u64,
}

/// One region and what is in the way there. All of its calls are collective.
pub struct Filling<'a> {
    pub model: &'a Model,
    pub comm: &'a dyn Comm,
    pub region: &'a Region,
    pub obstacles: Obstacles<'a>,
    pub bounds: Aabb,
    /// This rank's share of the bodies that are there already, wherever they lie.
    pub earlier: &'a [Grain],
    /// What the bodies fall with, m/s².
    pub pull: Vec3,
    /// The axis nearest to that.
    pub vertical: usize,
    pub seed: u64,
}
