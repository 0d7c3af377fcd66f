//! Starting histories: what the first bodies of a scene have been through before it.

use super::Field;
use crate::Vec3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HistoryPart {
    Passes,
    /// An index into [`crate::Model::columns`].
    Column(usize),
}

/// How a part of the history is spread over a kind's bodies.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// By where each is.
    Table(Field),
    /// Evenly, and in a random order.
    Between { low: f64, high: f64 },
    /// So much for each pass. With `heights`, the pass under way counts too, as far as the body is
    /// from the first height to the second.
    PerPass { gain: f64, heights: Option<[f64; 2]> },
}

impl Rule {
    /// `share` is the body's place in the random order, from 0 to 1.
    pub fn value(&self, position: &Vec3, passes: u32, share: f64) -> f64 {
        match *self {
            Self::Table(ref field) => field.at(position),
            Self::Between { low, high } => low + share * (high - low),
            Self::PerPass { gain, heights } => {
                let done =
                    |[from, to]: [f64; 2]| ((position.z - from) / (to - from)).clamp(0.0, 1.0);
                gain * (f64::from(passes) + heights.map_or(0.0, done))
            }
        }
    }
}
