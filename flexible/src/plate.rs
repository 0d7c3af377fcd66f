//! A whole plate: its mass, its supports, and the sums over its elements.

use crate::element::{Element, Local, Section, Strains};
use crate::gauss_point::GaussPoint;
use crate::matrix::{Matrix, dot};
use crate::mesh::{Edge, Mesh, Place, combine};
use crate::shape_functions::{Factors, ShapeFunctions, four_by_four};
use crate::{Block, Fault, Vec3};
use nalgebra::DMatrix;
use std::array::from_fn;

/// Of an element's coordinates.
const PAIRS: usize = 78;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    /// The edge stays where it is, and so does the plane that the plate leaves it in.
    Clamped(Edge),
    /// The plate may turn about it.
    Pinned(Edge),
    /// One node stays where it is.
    Node([usize; 2]),
    /// One coordinate moves as it is told, through [`crate::Nonsmooth::rates`].
    Driven(usize),
}

impl Support {
    /// Those that it holds, in any direction.
    pub fn coordinates(&self, mesh: &Mesh) -> Vec<usize> {
        match *self {
            Self::Clamped(edge) => mesh.nodes_on(edge).flat_map(|node| node..node + 3).collect(),
            Self::Pinned(edge) => {
                mesh.nodes_on(edge).flat_map(|node| [node, node + 2 - edge.across]).collect()
            }
            Self::Node(node) => vec![mesh.node(node)],
            Self::Driven(coordinate) => vec![coordinate],
        }
    }
}

/// What acts on a plate at one time.
#[derive(Clone, Debug, Default)]
pub struct Loads {
    /// m/s².
    pub gravity: Vec3,
    /// Toward the side on which x turns anticlockwise into y, Pa.
    pub pressure: f64,
    /// N.
    pub forces: Vec<(Place, Vec3)>,
}

/// The factors on the parts of a sum of a plate's matrices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    pub mass: f64,
    /// The stiffness of the material. Its damping is that times [`Section::damping`].
    pub material: f64,
    /// The stiffness that the stresses and the pressure add.
    pub geometric: f64,
}

#[derive(Clone, Debug)]
pub struct Plate {
    pub mesh: Mesh,
    pub section: Section,
    elements: Vec<Element>,
    /// The consistent one.
    mass: Matrix,
    /// The number on the diagonal of each of its blocks.
    masses: Vec<f64>,
    /// For each element, where those of its [`lower`] pairs are stored.
    slots: Vec<[u32; PAIRS]>,
    /// For each coordinate, the mass that gravity pulls it by, kg.
    weights: Vec<f64>,
    /// For each one that a support holds, the projection on the directions that it is still free in.
    free: Vec<Option<Block>>,
}

impl Plate {
    pub fn new(mesh: Mesh, section: Section, supports: &[Support]) -> Result<Self, Fault> {
        let Section { thickness, density, young, poisson, damping } = section;
        if !(thickness > 0.0
            && density > 0.0
            && young > 0.0
            && poisson > -1.0
            && poisson <= 0.5
            && damping >= 0.0)
        {
            return Err(Fault::Material);
        }
        let ([along, across], size) = (mesh.elements, mesh.rest.len());
        let element = |at: [usize; 2]| {
            Element::new(mesh.coordinates_of(at), &mesh.rest, thickness)
                .ok_or(Fault::Degenerate(at))
        };
        let elements: Vec<_> = (0..along * across)
            .map(|at| element([at % along, at / along]))
            .collect::<Result<_, _>>()?;
        let entries =
            elements.iter().flat_map(|it| lower().map(|ends| ends.map(|end| it.coordinates[end])));
        let (mut mass, mut weights) = (Matrix::new(size, entries), vec![0.0; size]);
        let mut slots = vec![[0; PAIRS]; elements.len()];
        for (Element { coordinates, .. }, slots) in elements.iter().zip(&mut slots) {
            let (own, pulled) = element_mass(&coordinates.map(|at| mesh.rest[at]), &section);
            coordinates.iter().zip(pulled).for_each(|(&at, share)| weights[at] += share);
            for ([i, j], slot) in lower().zip(slots) {
                let place = [coordinates[i], coordinates[j]];
                mass.add(place, &Block::from_diagonal_element(own[i][j]));
                *slot = mass.slot(place) as u32;
            }
        }
        let (masses, free) = (mass.blocks.iter().map(|it| it[0]).collect(), vec![None; size]);
        let mut plate = Self { mesh, section, elements, mass, masses, slots, weights, free };
        supports.iter().for_each(|support| plate.hold(support));
        Ok(plate)
    }

    fn hold(&mut self, support: &Support) {
        let edge = match *support {
            Support::Node(node) => return self.free[self.mesh.node(node)] = Some(Block::zeros()),
            Support::Driven(coordinate) => return self.free[coordinate] = Some(Block::zeros()),
            Support::Clamped(edge) | Support::Pinned(edge) => edge,
        };
        for node in self.mesh.nodes_on(edge) {
            let (across, along) = (node + 1 + edge.across, node + 2 - edge.across);
            (self.free[node], self.free[along]) = (Some(Block::zeros()), Some(Block::zeros()));
            if matches!(support, Support::Clamped(_)) {
                // The slope may still stretch and shear.
                let normal = self.mesh.rest[across].cross(&self.mesh.rest[along]).normalize();
                self.free[across].get_or_insert(Block::identity() - normal * normal.transpose());
            }
        }
    }

    fn local(
        &self,
        element: &Element,
        [coordinates, rates]: [&[Vec3]; 2],
        loads: &Loads,
    ) -> Local<'_> {
        let [coordinates, rates] =
            [coordinates, rates].map(|all| element.coordinates.map(|at| all[at]));
        Local { coordinates, rates, section: &self.section, pressure: loads.pressure }
    }

    /// On each coordinate, for these coordinates and rates. Those of the supports are left out.
    pub fn forces(&self, state: [&[Vec3]; 2], loads: &Loads) -> Vec<Vec3> {
        let [forces] = self.forces_in_parts(state, loads);
        forces
    }

    /// In two parts, the viscous ones are the second.
    pub(crate) fn forces_in_parts<const PARTS: usize>(
        &self,
        state: [&[Vec3]; 2],
        loads: &Loads,
    ) -> [Vec<Vec3>; PARTS] {
        let mut parts = from_fn(|_| vec![Vec3::zeros(); self.weights.len()]);
        parts[0].iter_mut().zip(&self.weights).for_each(|(it, &mass)| *it = loads.gravity * mass);
        loads.forces.iter().for_each(|(place, force)| place.spread(force, &mut parts[0]));
        for element in &self.elements {
            let own = element.forces::<PARTS>(&self.local(element, state, loads));
            for (forces, own) in parts.iter_mut().zip(own) {
                element.coordinates.iter().zip(own).for_each(|(&at, force)| forces[at] += force);
            }
        }
        parts
    }

    /// kg.
    pub fn mass(&self) -> f64 {
        self.weights.iter().step_by(3).sum()
    }

    /// The mass times these rates or accelerations.
    pub fn momenta(&self, rates: &[Vec3]) -> Vec<Vec3> {
        let times = |mass: &f64, rate: &Vec3| rate * *mass;
        self.mass.product(&self.masses, rates, times, times)
    }

    /// Takes out of forces or moves what the supports hold.
    pub fn project(&self, vectors: &mut [Vec3]) {
        vectors
            .iter_mut()
            .zip(&self.free)
            .for_each(|(it, free)| *it = free.map_or(*it, |free| free * *it));
    }

    /// A sum of its matrices. What the supports hold is cut off from the rest, and has a 1 on the diagonal.
    pub fn matrix(&self, state: [&[Vec3]; 2], loads: &Loads, weights: Weights) -> Matrix {
        self.supported(
            self.stiffness(state, loads, [weights.material, weights.geometric]),
            weights.mass,
        )
    }

    /// Without supports. The factors are on its material part and its geometric one.
    pub(crate) fn stiffness(
        &self,
        state: [&[Vec3]; 2],
        loads: &Loads,
        factors: [f64; 2],
    ) -> Matrix {
        let mut matrix = self.mass.clone();
        matrix.blocks.fill(Block::zeros());
        for (element, slots) in
            self.elements.iter().zip(&self.slots).filter(|_| factors != [0.0; 2])
        {
            let blocks = element.stiffness(&self.local(element, state, loads), factors);
            for ([i, j], &slot) in lower().zip(slots) {
                let place = [element.coordinates[i], element.coordinates[j]];
                matrix.add_at(slot as usize, place, &blocks[i][j]);
            }
        }
        matrix
    }

    /// The inverse of one element's mass plus `material` times its stiffness, as if it were cut loose.
    pub(crate) fn element_mobility(
        &self,
        element: usize,
        state: [&[Vec3]; 2],
        material: f64,
    ) -> Option<Vec<Block>> {
        let element = &self.elements[element];
        let (mass, _) =
            element_mass(&element.coordinates.map(|at| self.mesh.rest[at]), &self.section);
        let blocks =
            element.stiffness(&self.local(element, state, &Loads::default()), [material, 0.0]);
        // Only the lower triangle is read.
        let entry = |row: usize, column: usize| {
            let ([i, j], within) = ([row / 3, column / 3], (row % 3, column % 3));
            blocks[i][j][within] + if within.0 == within.1 { mass[i][j] } else { 0.0 }
        };
        let inverse = DMatrix::from_fn(36, 36, entry).cholesky()?.inverse();
        Some(
            (0..144)
                .map(|at| inverse.fixed_view::<3, 3>(3 * (at / 12), 3 * (at % 12)).into())
                .collect(),
        )
    }

    pub fn is_held(&self) -> bool {
        self.free.iter().any(Option::is_some)
    }

    /// Whether a support holds this coordinate, in any direction.
    pub fn holds(&self, coordinate: usize) -> bool {
        self.free[coordinate].is_some()
    }

    /// Adds so many times the mass to a stiffness, and cuts off what the supports hold.
    pub(crate) fn supported(&self, mut matrix: Matrix, mass: f64) -> Matrix {
        matrix.blocks.iter_mut().zip(&self.mass.blocks).for_each(|(it, own)| *it += own * mass);
        for ([row, column], block) in self.mass.places().zip(&mut matrix.blocks) {
            if let free @ ([Some(_), _] | [_, Some(_)]) = [self.free[row], self.free[column]] {
                let [left, right] = free.map(|it| it.unwrap_or_else(Block::identity));
                *block =
                    left * *block * right + (Block::identity() - left) * f64::from(row == column);
            }
        }
        matrix
    }

    /// The force of all supports on it, N.
    pub fn reaction(&self, state: [&[Vec3]; 2], accelerations: &[Vec3], loads: &Loads) -> Vec3 {
        let (inertia, forces) = (self.momenta(accelerations), self.forces(state, loads));
        (0..forces.len())
            .step_by(3)
            .filter(|&at| self.holds(at))
            .map(|at| inertia[at] - forces[at])
            .sum()
    }

    /// The kinetic energy, the elastic one, and that of its weight, J.
    pub fn energies(&self, [coordinates, rates]: [&[Vec3]; 2], gravity: &Vec3) -> [f64; 3] {
        let elastic =
            |it: &Element| it.energy(&it.coordinates.map(|at| coordinates[at]), &self.section);
        let heights =
            self.weights.iter().zip(coordinates).map(|(mass, at)| -mass * gravity.dot(at));
        [
            0.5 * dot(rates, &self.momenta(rates)),
            self.elements.iter().map(elastic).sum(),
            heights.sum(),
        ]
    }

    /// None where the plate has no area at rest.
    pub fn strains(&self, place: &Place, coordinates: &[Vec3]) -> Option<Strains> {
        let [rest, now] =
            [&self.mesh.rest[..], coordinates].map(|all| place.coordinates.map(|at| all[at]));
        let point = GaussPoint::new(&place.functions, 1.0, &rest)?;
        Some(Strains {
            membrane: self.elements[place.element].strain(place.within, &now),
            bending: point.bent(&point.stretched(&now), &now).strain,
        })
    }
}

/// The consistent matrix of an element with these coordinates at rest, and the mass that gravity pulls
/// each of them by, kg.
fn element_mass(rest: &[Vec3; 12], section: &Section) -> ([Factors; 12], Factors) {
    let (mut mass, mut pulled) = ([[0.0; 12]; 12], [0.0; 12]);
    for (at, weight) in four_by_four() {
        let ShapeFunctions { value, first: [x, y], .. } = ShapeFunctions::at(at);
        let area = weight * combine(&x, rest).cross(&combine(&y, rest)).norm();
        for ((row, pulled), own) in mass.iter_mut().zip(&mut pulled).zip(value) {
            let share = area * section.density * section.thickness * own;
            row.iter_mut().zip(value).for_each(|(entry, other)| *entry += share * other);
            *pulled += share;
        }
    }
    (mass, pulled)
}

/// The pairs of an element's coordinates, each once.
fn lower() -> impl Iterator<Item = [usize; 2]> {
    (0..12).flat_map(|i| (0..=i).map(move |j| [i, j]))
}
