//! Frames, time series and events in HDF5.
//!
//! HDF5 files do not survive being killed while open, so nothing that a reader can see is ever
//! open for writing. Rows go into a *segment*, which gets its name when it is sealed and never
//! changes after. The *index* joins the sealed segments by virtual datasets and is replaced whole.
//! A [`Catalog`] lists the segments: a checkpoint stores it, and a resumed run returns to it.

mod arrays;
mod catalog;
mod index;
mod mechanism;
mod reader;
mod rows;
mod segment;
mod series;
mod share;
pub mod surfaces;
#[cfg(test)]
mod tests;
mod writer;

pub use catalog::{Catalog, FrameEntry, LoadedMesh, Lost, Names};
pub(crate) use catalog::{has_later_segments, segment_files};
pub use mechanism::{JointRow, PartRow, PoseRow};
pub use reader::Results;
pub use rows::{EventKind, EventRow, LoadRow, PlateRow, Point, SeriesRow, TriangleRow};
pub use series::Readings;
pub use share::{Share, SharedFrame};
pub use writer::Writer;

/// The version of the layout of a result folder.
pub const FORMAT: u32 = 1;

/// The version of the program.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Rows are stored and read this many at a time.
const BLOCK: usize = 8192;
