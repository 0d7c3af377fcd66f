//! The kinds of particle, and where the first ones are.

use super::{Filter, HistoryPart, Rule, Sizes};
use crate::geometry::{Aabb, Region};
use crate::shape::Shape;
use crate::{Grain, Origin, Result, Snapshot, Vec3};
use std::f64::consts::PI;
use std::fmt::Debug;
use std::sync::Arc;

/// One `[particles.NAME]` table.
#[derive(Clone, Debug)]
pub struct Kind {
    pub name: String,
    pub origin: Origin,
    pub material: usize,
    /// The material's, kg/m³.
    pub density: f64,
    /// m. Only a kind whose list gives every radius, and that no inlet feeds, may have none.
    pub radius: Option<f64>,
    /// The radii of those that fills and inlets make, if they vary. `radius` is then the greatest.
    pub sizes: Option<Sizes>,
    /// None for spheres. A body has it at the scale that makes its radius the body's.
    pub shape: Option<Arc<Shape>>,
    pub filter: Filter,
    /// The id of its first body. The others follow on, unless a list brings its own.
    pub first_id: u64,
    pub placement: Placement,
    /// What the bodies that the scene starts with have been through. Any rule for passes is first.
    pub history: Vec<(HistoryPart, Rule)>,
}

impl Kind {
    /// Of one of its bodies with this radius, m³.
    pub fn volume(&self, radius: f64) -> f64 {
        let unit = |shape: &Arc<Shape>| shape.volume / shape.radius.powi(3);
        self.shape.as_ref().map_or(4.0 / 3.0 * PI, unit) * radius.powi(3)
    }

    /// Of those that fills and inlets make, m³.
    pub fn mean_volume(&self) -> f64 {
        let typical = self.sizes.as_ref().map(|sizes| sizes.mean_cube().cbrt());
        self.volume(typical.or(self.radius).unwrap_or_default())
    }

    /// One of its bodies, at rest and not turned. `index` is its own in the model.
    pub fn body(&self, id: u64, index: u32, position: Vec3, radius: f64) -> Grain {
        let sphere = Grain::sphere(id, index, position, radius, self.density);
        match self.shape {
            Some(_) => Grain { mass: self.density * self.volume(radius), ..sphere },
            None => sphere,
        }
    }

    /// How many bodies of this kind the scene starts with.
    pub fn count(&self) -> u64 {
        match self.placement {
            Placement::None => 0,
            Placement::Listed { count, .. }
            | Placement::Stored { count, .. }
            | Placement::Fill { count, .. } => count,
        }
    }

    /// One more than the greatest id of those bodies; 0 if there are none.
    pub fn id_end(&self) -> u64 {
        match self.placement {
            Placement::None => 0,
            Placement::Listed { id_end, .. } | Placement::Stored { id_end, .. } => id_end,
            Placement::Fill { count, .. } => self.first_id + count,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Placement {
    /// The kind only enters through inlets.
    None,
    Listed {
        count: u64,
        /// The box around the centres.
        extent: Aabb,
        /// One more than the greatest id in the list.
        id_end: u64,
        list: Arc<dyn BodyList>,
    },
    /// In [`crate::Model::bed`]. The fields are as for a list, but that `extent` leaves out those
    /// that wait at inlets.
    Stored { count: u64, extent: Aabb, id_end: u64 },
    /// Kinds that fill equal regions are mixed at random.
    Fill { count: u64, region: Region },
}

/// Rows that can be read again and again without being held, so that no rank needs them all.
pub trait BodyList: Debug + Send + Sync {
    /// The file that the rows are in, for messages.
    fn source(&self) -> &str;
    /// Calls `each` for every row, in order.
    fn visit(&self, each: &mut dyn FnMut(ListedBody)) -> Result<()>;
    /// Calls `each` for every part of a history that a row gives, with the row's id.
    fn visit_histories(&self, _each: &mut dyn FnMut(u64, HistoryPart, f64)) -> Result<()> {
        Ok(())
    }
}

/// The last state of an earlier run.
pub trait StoredBed: Debug + Send + Sync {
    /// That run's folder.
    fn folder(&self) -> &std::path::Path;
    /// The stepper's state in its checkpoint's head, as JSON.
    fn state(&self) -> String;
    /// Hands over its grains a few at a time, with this model's kinds and masses, their true
    /// residence, and the columns that they had.
    fn visit(&self, each: &mut dyn FnMut(Snapshot)) -> Result<()>;
    /// Likewise those that wait at one of this model's inlets, in their order, and the reactor
    /// day from which each may enter.
    fn waiting(&self, inlet: usize) -> (Snapshot, Vec<f64>);
    /// The id above all that it has used.
    fn next_id(&self) -> u64;
    /// The reactor day that it has reached.
    fn day(&self) -> f64;
    /// How many bodies left it through outlets in simulated stages.
    fn drawn(&self) -> u64;
}

/// One row of a [`BodyList`], in SI units, with its final id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListedBody {
    pub id: u64,
    /// Its line in the source, from 1.
    pub line: u64,
    pub position: Vec3,
    pub radius: f64,
    pub velocity: Vec3,
    pub spin: Vec3,
    /// As in [`Grain`].
    pub orientation: [f64; 4],
}
