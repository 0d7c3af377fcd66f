//! A plate as contacts meet it: its middle surface, cut into cells that each look for their own.

use crate::Vec3;
use crate::geometry::Aabb;
use crate::geometry::tree::BoxTree;
use scree_flexible::Plate;
use std::ops::Range;

/// The side of a cell, in elements.
pub(super) const CELL: f64 = 0.5;

/// A place on a plate, in elements along x and y.
pub(super) type Along = [f64; 2];

/// The middle surface at one time. The plate is all that is within half its thickness of that.
#[derive(Clone, Copy)]
pub(super) struct Middle<'a> {
    pub plate: &'a Plate,
    pub coordinates: &'a [Vec3],
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub at: Along,
    pub center: Vec3,
    /// Of a sphere that holds its part of the plate, m.
    pub radius: f64,
    /// m.
    pub sides: [f64; 2],
}

/// They count along x first.
pub(super) struct Cells {
    pub list: Vec<Cell>,
    tree: BoxTree,
}

/// The least and the greatest place of the middle surface. It ends short, so that the rounded edge is
/// where the scene has put the edge.
pub(super) fn ends(plate: &Plate) -> [Along; 2] {
    let mesh = &plate.mesh;
    let [x, y] = [0, 1].map(|axis| {
        let count = mesh.elements[axis] as f64;
        let inset = (0.5 * plate.section.thickness / mesh.rest[1 + axis].norm()).min(0.5 * count);
        let endless = axis == 0 && mesh.closed;
        if endless { [f64::NEG_INFINITY, f64::INFINITY] } else { [inset, count - inset] }
    });
    [[x[0], y[0]], [x[1], y[1]]]
}

/// From one place to another, by the shorter way round.
pub(super) fn between(plate: &Plate, from: Along, to: Along) -> Along {
    let (around, x) = (plate.mesh.elements[0] as f64, to[0] - from[0]);
    [if plate.mesh.closed { x - around * (x / around).round() } else { x }, to[1] - from[1]]
}

/// The same along the axis on which it is farther, in cells.
pub(super) fn cells_between(plate: &Plate, from: Along, to: Along) -> f64 {
    let [x, y] = between(plate, from, to);
    x.abs().max(y.abs()) / CELL
}

/// About the farthest that any point moves for these changes of the coordinates.
pub(super) fn farthest(changes: impl Iterator<Item = Vec3>) -> f64 {
    /// The greatest of the shape functions of a slope.
    const SLOPE: f64 = 4.0 / 27.0;
    let mut most = [0.0f64; 3];
    changes.enumerate().for_each(|(at, it)| most[at % 3] = most[at % 3].max(it.norm_squared()));
    most[0].sqrt() + SLOPE * (most[1].sqrt() + most[2].sqrt())
}

impl Middle<'_> {
    pub fn half(&self) -> f64 {
        0.5 * self.plate.section.thickness
    }

    pub fn cells(&self) -> Cells {
        /// A cell is curved.
        const SPARE: f64 = 1.1;
        let (mesh, [least, most]) = (&self.plate.mesh, ends(self.plate));
        let [row, rows] = mesh.elements.map(|count| (count as f64 / CELL) as usize);
        let cell = |index: usize| {
            let at = [index % row, index / row].map(|nth| (nth as f64 + 0.5) * CELL);
            let at = [0, 1].map(|axis| at[axis].clamp(least[axis], most[axis]));
            let frame = mesh.place_at(at).frame(self.coordinates);
            let [x, y] = frame.tangents.map(|tangent| tangent * CELL);
            let radius = 0.5 * SPARE * (x + y).norm().max((x - y).norm()) + self.half();
            Cell { at, center: frame.position, radius, sides: [x.norm(), y.norm()] }
        };
        let (list, mut tree): (Vec<Cell>, _) =
            ((0..row * rows).map(cell).collect(), BoxTree::default());
        let halve = |cells: Range<usize>| match cells.len() / row {
            0 | 1 => cells.start + cells.len() / 2,
            rows => cells.start + rows / 2 * row,
        };
        tree.rebuild(list.len(), &halve, &|at| {
            Aabb::around([list[at].center]).grown(list[at].radius)
        });
        Cells { list, tree }
    }
}

impl Cells {
    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// The numbers of those from `first` on that may come within `range` of `point`, rising.
    pub fn near(&self, point: &Vec3, range: f64, first: usize) -> Vec<usize> {
        let (around, mut near) = (Aabb::around([*point]).grown(range), Vec::new());
        self.tree.visit(first, &|bounds| bounds.meets(&around), &mut |at| {
            let Cell { center, radius, .. } = &self.list[at];
            if (center - point).norm_squared() < (range + radius).powi(2) {
                near.push(at);
            }
        });
        near
    }

    /// Of those, the nearest of each stretch of the plate.
    pub fn nearest_of_stretches(
        &self,
        plate: &Plate,
        point: &Vec3,
        mut near: Vec<usize>,
    ) -> Vec<usize> {
        let distance = |at: &usize| (self.list[*at].center - point).norm_squared();
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let adjoins =
            |a: usize, b: usize| cells_between(plate, self.list[a].at, self.list[b].at) < 1.5;
        let is_lowest =
            |&nth: &usize| !near[..nth].iter().any(|&nearer| adjoins(nearer, near[nth]));
        (0..near.len()).filter(is_lowest).map(|nth| near[nth]).collect()
    }
}
