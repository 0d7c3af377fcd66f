//! What grains and parts carry from step to step, in the form that crosses back ends and ranks.

mod grain;
mod history;
mod part;
mod queued;
mod snapshot;

pub use grain::{Grain, ID_LIMIT};
pub use history::{History, Other, PartnerKey, Past, PointHistory};
pub use part::PartState;
pub use queued::QueuedGrain;
pub use snapshot::{Entry, Ragged, Snapshot};
