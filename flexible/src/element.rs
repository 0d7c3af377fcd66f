//! The elastic and viscous forces of one element, and their derivatives.
//!
//! The energy is that of Green's strain of the middle surface, and of the change of its curvature.
//! Both are taken in axes that are orthonormal at rest, so a curved element needs nothing else.

use crate::mesh::combine;
use crate::shape_functions::{Factors, ShapeFunctions, three_by_three};
use crate::{Block, Vec3};
use std::array::from_fn;

/// An element whose sides meet at a smaller sine than this is degenerate.
const SLIVER: f64 = 1e-3;

/// What a plate is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Section {
    /// m.
    pub thickness: f64,
    /// kg/m³.
    pub density: f64,
    /// Pa.
    pub young: f64,
    pub poisson: f64,
    /// Rayleigh's factor on the stiffness, s.
    pub damping: f64,
}

impl Section {
    /// The forces on a unit length for a unit strain, and the moments for a unit curvature.
    fn moduli(&self) -> [Block; 2] {
        let Self { thickness, young, poisson, .. } = *self;
        let plane =
            Block::new(1.0, poisson, 0.0, poisson, 1.0, 0.0, 0.0, 0.0, 0.5 * (1.0 - poisson));
        let membrane = plane * (young * thickness / (1.0 - poisson * poisson));
        [membrane, membrane * (thickness * thickness / 12.0)]
    }
}

/// Along the first axis, along the second, and twice that between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strains {
    pub membrane: Vec3,
    /// 1/m.
    pub bending: Vec3,
}

/// A point of an element, with its shape functions' derivatives along the axes at rest.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    value: Factors,
    first: [Factors; 2],
    /// The mixed one is doubled.
    second: [Factors; 3],
    /// What it stands for, m².
    pub area: f64,
    rest_curvature: Vec3,
}

/// The surface at a point.
struct Deformed {
    tangents: [Vec3; 2],
    duals: [Vec3; 2],
    normal: Vec3,
    /// Of the area, over that at rest.
    stretch: f64,
    curvature: Vec3,
    /// How each coordinate's move along the normal changes that.
    bends: [Vec3; 12],
    strains: Strains,
}

impl Point {
    /// None where the element is degenerate.
    pub fn new(functions: &ShapeFunctions, weight: f64, rest: &[Vec3; 12]) -> Option<Self> {
        let ShapeFunctions { value, first: [x, y], second: [xx, yy, xy] } = functions;
        let (along, other) = (combine(x, rest), combine(y, rest));
        let (length, area) = (along.norm(), along.cross(&other).norm());
        (area > SLIVER * length * other.norm()).then_some(())?;
        // The first axis is `a` along x, and the second `b` along x plus `c` along y.
        let (a, c) = (length.recip(), length / area);
        let b = -c * along.dot(&other) * a * a;
        let mut point = Self {
            value: *value,
            first: [from_fn(|i| a * x[i]), from_fn(|i| b * x[i] + c * y[i])],
            second: [
                from_fn(|i| a * a * xx[i]),
                from_fn(|i| b * b * xx[i] + 2.0 * b * c * xy[i] + c * c * yy[i]),
                from_fn(|i| 2.0 * a * (b * xx[i] + c * xy[i])),
            ],
            area: weight * area,
            rest_curvature: Vec3::zeros(),
        };
        point.rest_curvature = point.deformed(rest).curvature;
        Some(point)
    }

    pub fn strains(&self, coordinates: &[Vec3; 12]) -> Strains {
        self.deformed(coordinates).strains
    }

    #[inline]
    fn deformed(&self, coordinates: &[Vec3; 12]) -> Deformed {
        let tangents @ [u, v] = self.first.each_ref().map(|factors| combine(factors, coordinates));
        let seconds = self.second.each_ref().map(|factors| combine(factors, coordinates));
        let stretch = u.cross(&v).norm();
        let normal = u.cross(&v) / stretch;
        let duals = [v.cross(&normal) / stretch, normal.cross(&u) / stretch];
        let part = |direction: &Vec3| Vec3::from(seconds.map(|second| second.dot(direction)));
        let (curvature, christoffel) = (part(&normal), duals.each_ref().map(part));
        let bends = from_fn(|i| {
            let second = Vec3::new(self.second[0][i], self.second[1][i], self.second[2][i]);
            second - christoffel[0] * self.first[0][i] - christoffel[1] * self.first[1][i]
        });
        let membrane =
            Vec3::new(0.5 * (u.norm_squared() - 1.0), 0.5 * (v.norm_squared() - 1.0), u.dot(&v));
        let strains = Strains { membrane, bending: curvature - self.rest_curvature };
        Deformed { tangents, duals, normal, stretch, curvature, bends, strains }
    }

    /// The forces and the moments on a unit length, viscous ones included, times its area.
    #[inline]
    fn stresses(&self, at: &Deformed, rates: &[Vec3; 12], section: &Section) -> [Vec3; 2] {
        let (Strains { mut membrane, mut bending }, [u, v]) = (at.strains, &at.tangents);
        if section.damping > 0.0 {
            let [du, dv] = self.first.each_ref().map(|factors| combine(factors, rates));
            membrane +=
                Vec3::new(u.dot(&du), v.dot(&dv), u.dot(&dv) + v.dot(&du)) * section.damping;
            for (bend, rate) in at.bends.iter().zip(rates) {
                bending += bend * (section.damping * at.normal.dot(rate));
            }
        }
        let [stretching, flexing] = section.moduli();
        [stretching * membrane * self.area, flexing * bending * self.area]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// Their numbers in the plate.
    pub coordinates: [usize; 12],
    points: Vec<Point>,
}

/// An element's coordinates and their rates, and what acts on it.
#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    pub coordinates: [Vec3; 12],
    pub rates: [Vec3; 12],
    pub section: &'a Section,
    /// Along the normal, Pa.
    pub pressure: f64,
}

impl Element {
    /// None if it is degenerate.
    pub fn new(coordinates: [usize; 12], rest: &[Vec3]) -> Option<Self> {
        let rest = coordinates.map(|at| rest[at]);
        let points =
            three_by_three().map(|(at, weight)| Point::new(&ShapeFunctions::at(at), weight, &rest));
        let points: Vec<Point> = points.collect::<Option<_>>()?;
        let normals: Vec<Vec3> = points.iter().map(|point| point.deformed(&rest).normal).collect();
        normals
            .iter()
            .all(|normal| normal.dot(&normals[normals.len() / 2]) > 0.0)
            .then_some(Self { coordinates, points })
    }

    /// J.
    pub fn energy(&self, coordinates: &[Vec3; 12], section: &Section) -> f64 {
        let [stretching, flexing] = section.moduli();
        let of = |point: &Point| {
            let Strains { membrane, bending } = point.strains(coordinates);
            0.5 * point.area
                * (membrane.dot(&(stretching * membrane)) + bending.dot(&(flexing * bending)))
        };
        self.points.iter().map(of).sum()
    }

    pub fn forces(&self, local: &Local) -> [Vec3; 12] {
        let mut forces = [Vec3::zeros(); 12];
        for point in &self.points {
            let at = point.deformed(&local.coordinates);
            let ([pull, moment], [u, v]) =
                (point.stresses(&at, &local.rates, local.section), &at.tangents);
            let pulls = [u * pull.x + v * pull.z, v * pull.y + u * pull.z];
            let push = local.pressure * at.stretch * point.area;
            for (i, force) in forces.iter_mut().enumerate() {
                *force += at.normal * (push * point.value[i] - at.bends[i].dot(&moment))
                    - pulls[0] * point.first[0][i]
                    - pulls[1] * point.first[1][i];
            }
        }
        forces
    }

    /// The blocks `[i][j]` with `j <= i` of the stiffness: the part that the material gives times
    /// `material`, and the part that the stresses and the pressure give times `geometric`. Of the
    /// pressure's it is the symmetric part, which is all of it where the edges are held.
    pub fn stiffness(&self, local: &Local, [material, geometric]: [f64; 2]) -> [[Block; 12]; 12] {
        let (mut blocks, [stretching, flexing]) =
            ([[Block::zeros(); 12]; 12], local.section.moduli());
        for point in &self.points {
            let at = point.deformed(&local.coordinates);
            let [pull, moment] =
                point.stresses(&at, &local.rates, local.section).map(|it| it * geometric);
            let ([u, v], [du, dv], normal) = (&at.tangents, &point.first, &at.normal);
            let (weight, push) =
                (material * point.area, 0.5 * geometric * local.pressure * at.stretch * point.area);
            // Each block is a sum of products of a row for the one coordinate and a row for the other.
            let strains: [Block; 12] =
                from_fn(|i| Block::from_columns(&[u * du[i], v * dv[i], u * dv[i] + v * du[i]]));
            let gradients: [Vec3; 12] = from_fn(|i| at.duals[0] * du[i] + at.duals[1] * dv[i]);
            let moments = at.bends.map(|bend| bend.dot(&moment));
            let bent = at.curvature.dot(&moment);
            for i in 0..12 {
                let (stretched, flexed) =
                    (strains[i] * stretching * weight, flexing * at.bends[i] * weight);
                let taut = [pull.x * du[i] + pull.z * dv[i], pull.y * dv[i] + pull.z * du[i]];
                for j in 0..=i {
                    let pressed =
                        (gradients[j] * point.value[i] - gradients[i] * point.value[j]) * push;
                    let along = flexed.dot(&at.bends[j]) - bent * gradients[i].dot(&gradients[j]);
                    let left = normal * along - gradients[j] * moments[i] + pressed;
                    let right = gradients[i] * moments[j] + pressed;
                    blocks[i][j] += stretched * strains[j].transpose() + left * normal.transpose()
                        - normal * right.transpose()
                        + Block::from_diagonal_element(taut[0] * du[j] + taut[1] * dv[j]);
                }
            }
        }
        blocks
    }
}
