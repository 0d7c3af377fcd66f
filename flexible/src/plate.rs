//! A whole plate: its mass, its supports, and the sums over its elements.

use crate::element::{Element, Local, Point, Section, Strains};
use crate::matrix::{Matrix, dot};
use crate::mesh::{Edge, Mesh, Place, combine};
use crate::shape_functions::{ShapeFunctions, four_by_four};
use crate::{Block, Fault, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    /// The edge stays where it is, and so does the plane that the plate leaves it in.
    Clamped(Edge),
    /// The plate may turn about it.
    Pinned(Edge),
    /// One node stays where it is.
    Node([usize; 2]),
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
            Element::new(mesh.coordinates_of(at), &mesh.rest).ok_or(Fault::Degenerate(at))
        };
        let elements: Vec<_> = (0..along * across)
            .map(|at| element([at % along, at / along]))
            .collect::<Result<_, _>>()?;
        let entries =
            elements.iter().flat_map(|it| lower().map(|ends| ends.map(|end| it.coordinates[end])));
        let (mut mass, mut weights) = (Matrix::new(size, entries), vec![0.0; size]);
        for (at, weight) in four_by_four() {
            let ShapeFunctions { value, first: [x, y], .. } = ShapeFunctions::at(at);
            for Element { coordinates, .. } in &elements {
                let rest = coordinates.map(|at| mesh.rest[at]);
                let share = weight
                    * combine(&x, &rest).cross(&combine(&y, &rest)).norm()
                    * density
                    * thickness;
                coordinates.iter().zip(value).for_each(|(&at, value)| weights[at] += share * value);
                for [i, j] in lower() {
                    mass.add(
                        [coordinates[i], coordinates[j]],
                        &Block::from_diagonal_element(share * value[i] * value[j]),
                    );
                }
            }
        }
        let mut plate = Self { mesh, section, elements, mass, weights, free: vec![None; size] };
        supports.iter().for_each(|support| plate.hold(support));
        Ok(plate)
    }

    fn hold(&mut self, support: &Support) {
        let edge = match *support {
            Support::Node(node) => return self.free[self.mesh.node(node)] = Some(Block::zeros()),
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
        let mut forces: Vec<Vec3> = self.weights.iter().map(|&mass| loads.gravity * mass).collect();
        loads.forces.iter().for_each(|(place, force)| place.spread(force, &mut forces));
        for element in &self.elements {
            let own = element.forces(&self.local(element, state, loads));
            element.coordinates.iter().zip(own).for_each(|(&at, force)| forces[at] += force);
        }
        forces
    }

    /// kg.
    pub fn mass(&self) -> f64 {
        self.weights.iter().step_by(3).sum()
    }

    /// The mass times these rates or accelerations.
    pub fn momenta(&self, rates: &[Vec3]) -> Vec<Vec3> {
        self.mass.times(rates)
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
        let mut matrix = self.mass.clone();
        matrix.blocks.iter_mut().for_each(|block| *block *= weights.mass);
        for element in
            self.elements.iter().filter(|_| weights.material != 0.0 || weights.geometric != 0.0)
        {
            let blocks = element.stiffness(
                &self.local(element, state, loads),
                [weights.material, weights.geometric],
            );
            lower().for_each(|[i, j]| {
                matrix.add([element.coordinates[i], element.coordinates[j]], &blocks[i][j])
            });
        }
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
            .filter(|&at| self.free[at].is_some())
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
        let point =
            Point::new(&place.functions, 1.0, &place.coordinates.map(|at| self.mesh.rest[at]))?;
        Some(point.strains(&place.coordinates.map(|at| coordinates[at])))
    }
}

/// The pairs of an element's coordinates, each once.
fn lower() -> impl Iterator<Item = [usize; 2]> {
    (0..12).flat_map(|i| (0..=i).map(move |j| [i, j]))
}
