//! A grain that waits at an inlet, as a checkpoint has it.

use super::grain::Grain;
use super::snapshot::Entry;
use crate::Vec3;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueuedGrain {
    /// A fresh body gets its id when it enters.
    pub id: Option<u64>,
    pub kind: u32,
    pub passes: u32,
    pub radius: f64,
    pub mass: f64,
    pub orientation: [f64; 4],
    #[serde(alias = "history", deserialize_with = "stored_columns")]
    pub columns: Vec<f64>,
    /// The reactor day from which it may enter.
    #[serde(default)]
    pub ready: f64,
}

/// A checkpoint of format 1 has the standard columns by name.
fn stored_columns<'a, D: Deserializer<'a>>(stored: D) -> Result<Vec<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        List(Vec<f64>),
        Named { residence: f64, exposure: f64, wear: f64, days: f32, burnup: f32 },
    }
    Ok(match Stored::deserialize(stored)? {
        Stored::List(values) => values,
        Stored::Named { residence, exposure, wear, days, burnup } => {
            vec![residence, exposure, wear, days.into(), burnup.into()]
        }
    })
}

impl QueuedGrain {
    pub fn new(id: Option<u64>, entry: Entry) -> Self {
        let Grain { kind, passes, radius, mass, orientation, .. } = entry.body;
        let columns = entry.columns.to_vec();
        Self { id, kind, passes, radius, mass, orientation, columns, ready: 0.0 }
    }

    /// At rest at the origin.
    pub fn body(&self, id: u64) -> Grain {
        let Self { kind, passes, radius, mass, orientation, .. } = *self;
        let [position, velocity, spin] = [Vec3::zeros(); 3];
        Grain { position, radius, velocity, mass, id, kind, passes, spin, orientation }
    }
}
