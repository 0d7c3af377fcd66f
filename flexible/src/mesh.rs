//! A grid of elements on a surface, as it is at rest.

use crate::Vec3;
use crate::shape_functions::{CORNERS, Factors, ShapeFunctions};
use std::f64::consts::TAU;

/// One side of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The direction that crosses it: 0 for x, 1 for y.
    pub across: usize,
    /// Whether it is at the far end of that.
    pub far: bool,
}

#[derive(Clone, Debug)]
pub struct Mesh {
    /// Along x and y.
    pub elements: [usize; 2],
    /// Whether x leads round to where it began.
    pub closed: bool,
    /// The coordinates of the nodes, which count along x first.
    pub rest: Vec<Vec3>,
}

/// A material point.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Elements count along x first.
    pub(crate) element: usize,
    /// On its unit square.
    pub(crate) within: [f64; 2],
    pub(crate) coordinates: [usize; 12],
    pub(crate) functions: ShapeFunctions,
}

impl Mesh {
    /// From the origin along x and y.
    pub fn flat(size: [f64; 2], elements: [usize; 2]) -> Self {
        let [x, y] = [0, 1].map(|axis| Vec3::ith(axis, size[axis] / elements[axis] as f64));
        Self::of(elements, false, |i, j| [x * i as f64 + y * j as f64, x, y])
    }

    /// A profile turned about the y axis, with so many elements around. Each node of the profile has its
    /// radius and its y, and then the slopes of both.
    pub fn revolved(profile: &[[[f64; 2]; 2]], around: usize) -> Self {
        let turn = TAU / around as f64;
        // With this length of its slopes, a cubic passes through the middle of its arc.
        let stretch = 4.0 * (0.25 * turn).tan();
        Self::of([around, profile.len() - 1], true, |i, j| {
            let ([[radius, y], [outward, along]], (sine, cosine)) =
                (profile[j], (turn * i as f64).sin_cos());
            let (out, round) = (Vec3::new(sine, 0.0, cosine), Vec3::new(cosine, 0.0, -sine));
            [
                out * radius + Vec3::y() * y,
                round * (radius * stretch),
                out * outward + Vec3::y() * along,
            ]
        })
    }

    /// The same turned, and then shifted.
    pub fn placed(mut self, turn: &nalgebra::UnitQuaternion<f64>, shift: &Vec3) -> Self {
        self.rest.iter_mut().for_each(|coordinate| *coordinate = turn * *coordinate);
        self.rest.iter_mut().step_by(3).for_each(|position| *position += shift);
        self
    }

    fn of(elements: [usize; 2], closed: bool, node: impl Fn(usize, usize) -> [Vec3; 3]) -> Self {
        let mut mesh = Self { elements, closed, rest: Vec::new() };
        let row = mesh.row();
        mesh.rest = (0..row * (elements[1] + 1)).flat_map(|at| node(at % row, at / row)).collect();
        mesh
    }

    /// The nodes along x.
    fn row(&self) -> usize {
        self.elements[0] + usize::from(!self.closed)
    }

    /// The first coordinate of a node.
    pub fn node(&self, [i, j]: [usize; 2]) -> usize {
        3 * (j * self.row() + if i < self.row() { i } else { 0 })
    }

    /// Those of an edge's nodes.
    pub fn nodes_on(&self, Edge { across, far }: Edge) -> impl Iterator<Item = usize> {
        let level = if far { self.elements[across] } else { 0 };
        let count = if across == 0 { self.elements[1] + 1 } else { self.row() };
        (0..count).map(move |at| self.node(if across == 0 { [level, at] } else { [at, level] }))
    }

    #[inline]
    pub(crate) fn coordinates_of(&self, [i, j]: [usize; 2]) -> [usize; 12] {
        std::array::from_fn(|at| {
            self.node([i + CORNERS[at / 3][0], j + CORNERS[at / 3][1]]) + at % 3
        })
    }

    /// At these shares of the way along x and y.
    pub fn place(&self, shares: [f64; 2]) -> Place {
        self.place_at([0, 1].map(|axis| shares[axis].clamp(0.0, 1.0) * self.elements[axis] as f64))
    }

    /// So many elements along x and y. A closed mesh may be gone round.
    #[inline]
    pub fn place_at(&self, mut along: [f64; 2]) -> Place {
        let count = self.elements[0] as f64;
        if self.closed && !(0.0..=count).contains(&along[0]) {
            along[0] = along[0].rem_euclid(count);
        }
        let cell = [0, 1].map(|axis| (along[axis] as usize).min(self.elements[axis] - 1));
        let within = [along[0] - cell[0] as f64, along[1] - cell[1] as f64];
        Place {
            within,
            element: cell[1] * self.elements[0] + cell[0],
            coordinates: self.coordinates_of(cell),
            functions: ShapeFunctions::at(within),
        }
    }
}

impl Place {
    /// Its position from the plate's coordinates, or its velocity from their rates.
    pub fn of(&self, coordinates: &[Vec3]) -> Vec3 {
        combine(&self.functions.value, &self.coordinates.map(|at| coordinates[at]))
    }

    /// Adds what a force on it does to the coordinates.
    pub fn spread(&self, force: &Vec3, forces: &mut [Vec3]) {
        self.coordinates
            .iter()
            .zip(self.functions.value)
            .for_each(|(&at, share)| forces[at] += force * share);
    }
}

#[inline(always)]
pub(crate) fn combine(factors: &Factors, vectors: &[Vec3; 12]) -> Vec3 {
    let mut sum = Vec3::zeros();
    for (factor, vector) in factors.iter().zip(vectors) {
        sum += vector * *factor;
    }
    sum
}
