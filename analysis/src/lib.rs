//! Answers from a stored run: the report, and exports for other codes.
//!
//! Frames, steps and events are read as streams. What is held grows with the number of grains,
//! but not with the length of the run.

mod bed;
pub mod export;
mod measure;
pub mod report;
pub mod run;
mod statistics;

pub use measure::flow::Channels;
pub use statistics::Bins;
