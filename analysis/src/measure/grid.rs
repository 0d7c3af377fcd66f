//! Square cells in radius and height.

use crate::bed::{Bed, center};
use crate::statistics::crowded_range;
use std::f64::consts::PI;

const MOST_COLUMNS: f64 = 40.0;
const MOST_ROWS: f64 = 120.0;

/// Columns count outward from the axis, and rows upward. Cells are numbered row by row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// A cell's side, m.
    pub cell: f64,
    /// m.
    pub bottom: f64,
    pub columns: usize,
    pub rows: usize,
}

impl Grid {
    /// Covers a bed with cells of a diameter, or larger ones if those would be too many.
    pub fn over(bed: &Bed) -> Self {
        let [_, outer] = crowded_range(bed.points.iter().map(|point| bed.radial(point)));
        let [low, high] = crowded_range(bed.points.iter().map(|point| center(point).z));
        let margin = bed.largest_radius;
        let (width, height) = (outer + margin, high - low + 2.0 * margin);
        let cell = bed.diameter.max(width / MOST_COLUMNS).max(height / MOST_ROWS);
        // A sliver of a cell, as overlap with a wall gives, is not worth a column.
        let count = |length: f64| (length / cell - 0.02).ceil().max(1.0) as usize;
        Self { cell, bottom: low - margin, columns: count(width), rows: count(height) }
    }

    pub fn cells(&self) -> usize {
        self.columns * self.rows
    }

    pub fn width(&self) -> f64 {
        self.columns as f64 * self.cell
    }

    pub fn top(&self) -> f64 {
        self.bottom + self.rows as f64 * self.cell
    }

    /// Of a column's middle.
    pub fn radius(&self, column: usize) -> f64 {
        (column as f64 + 0.5) * self.cell
    }

    /// Of a row's middle.
    pub fn height(&self, row: usize) -> f64 {
        self.bottom + (row as f64 + 0.5) * self.cell
    }

    /// The radius and height of a cell's middle.
    pub fn middle(&self, cell: usize) -> [f64; 2] {
        [self.radius(cell % self.columns), self.height(cell / self.columns)]
    }

    pub fn middles(&self) -> impl Iterator<Item = [f64; 2]> {
        (0..self.cells()).map(|cell| self.middle(cell))
    }

    /// The ranges of radius and height, with a cell to spare.
    pub fn with_rim(&self) -> [[f64; 2]; 2] {
        [[0.0, self.width() + self.cell], [self.bottom - self.cell, self.top() + self.cell]]
    }

    /// Of the ring that a cell sweeps out, m³.
    pub fn volume(&self, cell: usize) -> f64 {
        2.0 * PI * self.radius(cell % self.columns) * self.cell * self.cell
    }

    pub fn cell_of(&self, radius: f64, height: f64) -> Option<usize> {
        let (column, row) = ((radius / self.cell) as usize, (height - self.bottom) / self.cell);
        let inside = column < self.columns && (0.0..self.rows as f64).contains(&row);
        inside.then(|| row as usize * self.columns + column)
    }
}
