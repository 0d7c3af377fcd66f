//! One rank's grains between steps.

use crate::geometry::Aabb;
use crate::model::Field;
use crate::pass::Motion;
use crate::{Grain, Result, Snapshot, Vec3};
use rayon::prelude::*;
use std::mem::offset_of;
use std::ops::Range;

/// Each call is this rank's alone. The grains have an order, which any step, load, insertion or
/// removal may change. Results of steps never depend on calls that only read.
pub trait Storage {
    /// Replaces all grains and columns. The centres must be in this rank's home box.
    fn load(&mut self, snapshot: Snapshot) -> Result<()>;
    /// Hands over all that it holds, a few thousand grains at a time. Loading the pieces joined
    /// goes on bit for bit as if nothing had happened.
    fn save_in_pieces(&self, each: &mut dyn FnMut(Snapshot) -> Result<()>) -> Result<()>;
    /// The grains whose centres are in a place, in order.
    fn select(&self, place: Place) -> Result<Vec<Grain>>;
    /// Their centres must be in this rank's home box.
    fn insert(&mut self, arrivals: &Snapshot) -> Result<()>;
    /// Takes out grains that were selected since the last step, and returns them with their columns.
    /// Other ranks' are ignored.
    fn remove(&mut self, bodies: &[Grain]) -> Result<Snapshot>;
    /// For each grain in order, its numbers. Nothing else is moved.
    fn read(&self, quantity: &Quantity) -> Result<Vec<f64>>;
    /// The inverse, for all but ids and positions.
    fn write(&mut self, quantity: &Quantity, values: &[f64]) -> Result<()>;
    fn summary(&self) -> Result<Summary>;

    /// Adds to a column of every grain `factor` times a field's value at its centre.
    fn add_field(&mut self, column: usize, field: &Field, factor: f64) -> Result<()> {
        let column = Quantity::column(column);
        let (places, mut values) = (self.read(&Quantity::Position)?, self.read(&column)?);
        let all = (&mut values, bytemuck::cast_slice::<_, Vec3>(&places)).into_par_iter();
        all.with_min_len(1024).for_each(|(value, at)| *value += factor * field.at(at));
        self.write(&column, &values)
    }

    /// Starts to copy all grains as they are, with all their columns, while steps go on. None if
    /// that would gain nothing over selecting and reading them, which is so on all ranks or none.
    fn start_copy(&self) -> Result<Option<Copying>> {
        Ok(None)
    }

    /// The pieces joined.
    fn save(&self) -> Result<Snapshot> {
        let mut whole = Snapshot::default();
        self.save_in_pieces(&mut |piece| {
            whole.append(piece);
            Ok(())
        })?;
        Ok(whole)
    }

    /// In order.
    fn ids(&self) -> Result<Vec<u64>> {
        self.read(&Quantity::Id).map(bytemuck::cast_vec)
    }
}

/// Waits for a copy, on any thread. It gives the grains in order, and each one's columns in turn.
pub type Copying = Box<dyn FnOnce() -> Result<(Vec<Grain>, Vec<f64>)> + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Inside(Aabb),
    Outside(Aabb),
}

impl Place {
    #[inline]
    pub fn contains(&self, point: &Vec3) -> bool {
        match self {
            Self::Inside(bounds) => bounds.contains(point),
            Self::Outside(bounds) => !bounds.contains(point),
        }
    }

    /// Whether it may hold any point of a box.
    pub fn meets(&self, other: &Aabb) -> bool {
        match self {
            Self::Inside(bounds) => other.meets(bounds),
            Self::Outside(_) => self.contains(&other.min) || self.contains(&other.max),
        }
    }
}

/// Some numbers of every grain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// Its bits.
    Id,
    Position,
    Velocity,
    Spin,
    /// By their indices among those that were loaded.
    Columns(Range<usize>),
}

impl Quantity {
    pub fn column(index: usize) -> Self {
        Self::Columns(index..index + 1)
    }

    /// Where it is among the eight-byte words of a [`Grain`], or among a grain's columns.
    pub fn words(&self) -> Range<usize> {
        let field = |offset: usize, count: usize| offset / 8..offset / 8 + count;
        match self {
            Self::Id => field(offset_of!(Grain, id), 1),
            Self::Position => field(offset_of!(Grain, position), 3),
            Self::Velocity => field(offset_of!(Grain, velocity), 3),
            Self::Spin => field(offset_of!(Grain, spin), 3),
            Self::Columns(range) => range.clone(),
        }
    }
}

/// What is known of some grains without reading them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub motion: Motion,
    /// Around the centres.
    pub bounds: Aabb,
}

impl Summary {
    pub fn empty() -> Self {
        Self { motion: Motion::default(), bounds: Aabb::EMPTY }
    }

    /// Of both sets of grains together.
    pub fn and(self, other: Self) -> Self {
        Self { motion: self.motion.and(other.motion), bounds: self.bounds.union(&other.bounds) }
    }
}
