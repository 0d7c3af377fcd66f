//! What a scene says about a particle file.

use super::columns::Column;
use scree_core::model::HistoryPart;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// Replaces the header.
    pub columns: Option<Vec<Column>>,
    /// The names of the columns that would give the bodies a history.
    pub histories: Vec<(String, HistoryPart)>,
    /// How many of the file's length unit make a metre.
    pub per_metre: Option<f64>,
    /// For a file without radii, m.
    pub radius: Option<f64>,
    /// Whether the bodies are other than spheres, so that their orientations matter.
    pub shaped: bool,
    /// Whether the rows are the spheres of one clump, which have no ids and may overlap.
    pub clump: bool,
    /// Whether spins are in each body's own axes.
    pub body_axes: Option<bool>,
    /// Keeps only rows with this in their kind column.
    pub only: Option<String>,
    /// For a dump that has several.
    pub frame: Option<Frame>,
    /// For a file without ids.
    pub first_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame {
    /// From 0.
    Number(u64),
    Last,
}
