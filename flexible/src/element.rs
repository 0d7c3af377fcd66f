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
    /// The parts of the second derivatives along each tangent.
    christoffel: [Vec3; 2],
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
        let per_stretch = stretch.recip();
        let normal = u.cross(&v) * per_stretch;
        let duals = [v.cross(&normal) * per_stretch, normal.cross(&u) * per_stretch];
        let part = |direction: &Vec3| Vec3::from(seconds.map(|second| second.dot(direction)));
        let (curvature, christoffel) = (part(&normal), duals.each_ref().map(part));
        let membrane =
            Vec3::new(0.5 * (u.norm_squared() - 1.0), 0.5 * (v.norm_squared() - 1.0), u.dot(&v));
        let strains = Strains { membrane, bending: curvature - self.rest_curvature };
        Deformed { tangents, duals, normal, stretch, curvature, christoffel, strains }
    }

    /// How each coordinate's move along the normal changes each part of the curvature.
    #[inline]
    fn bends(&self, at: &Deformed) -> [Factors; 3] {
        let ([a, b], [x, y]) = (&at.christoffel, &self.first);
        from_fn(|part| from_fn(|i| self.second[part][i] - a[part] * x[i] - b[part] * y[i]))
    }

    /// The rates of the strains, times the damping.
    #[inline]
    fn viscous_strains(&self, at: &Deformed, bends: &[Factors; 3], local: &Local) -> Strains {
        let ([u, v], damping) = (&at.tangents, local.section.damping);
        let [du, dv] = self.first.each_ref().map(|factors| combine(factors, &local.rates));
        let rises = local.rates.each_ref().map(|rate| at.normal.dot(rate));
        let bending = bends.each_ref().map(|it| it.iter().zip(&rises).map(|(a, b)| a * b).sum());
        Strains {
            membrane: Vec3::new(u.dot(&du), v.dot(&dv), u.dot(&dv) + v.dot(&du)) * damping,
            bending: Vec3::from(bending) * damping,
        }
    }

    /// The forces and the moments on a unit length, times its area.
    #[inline]
    fn stresses(&self, strains: &Strains, [stretching, flexing]: &[Block; 2]) -> [Vec3; 2] {
        [stretching * strains.membrane * self.area, flexing * strains.bending * self.area]
    }

    /// Adds the forces of those stresses and of a pressure.
    #[inline]
    fn spread(
        &self,
        (at, bends): (&Deformed, &[Factors; 3]),
        [pull, moment]: [Vec3; 2],
        pressure: f64,
        forces: &mut [Factors; 3],
    ) {
        let ([u, v], push) = (&at.tangents, pressure * at.stretch * self.area);
        let pulls = [u * pull.x + v * pull.z, v * pull.y + u * pull.z];
        let lifts: Factors = from_fn(|i| {
            push * self.value[i]
                - (bends[0][i] * moment.x + bends[1][i] * moment.y + bends[2][i] * moment.z)
        });
        for (axis, forces) in forces.iter_mut().enumerate() {
            let (normal, [x, y]) = (at.normal[axis], pulls.map(|pull| pull[axis]));
            for (i, force) in forces.iter_mut().enumerate() {
                *force += normal * lifts[i] - x * self.first[0][i] - y * self.first[1][i];
            }
        }
    }
}

impl Strains {
    fn and(self, other: Self) -> Self {
        Self { membrane: self.membrane + other.membrane, bending: self.bending + other.bending }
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

    /// With 1 for `PARTS`, their sum. With 2, those of the strains and the pressure, and the viscous ones.
    pub fn forces<const PARTS: usize>(&self, local: &Local) -> [[Vec3; 12]; PARTS] {
        let (mut forces, moduli) = ([[[0.0; 12]; 3]; PARTS], local.section.moduli());
        for point in &self.points {
            let at = point.deformed(&local.coordinates);
            let (bends, mut strains) = (point.bends(&at), at.strains);
            if local.section.damping > 0.0 {
                let viscous = point.viscous_strains(&at, &bends, local);
                match forces.get_mut(1) {
                    Some(apart) => {
                        point.spread((&at, &bends), point.stresses(&viscous, &moduli), 0.0, apart)
                    }
                    None => strains = strains.and(viscous),
                }
            }
            let stresses = point.stresses(&strains, &moduli);
            point.spread((&at, &bends), stresses, local.pressure, &mut forces[0]);
        }
        forces.map(|[x, y, z]| from_fn(|i| Vec3::new(x[i], y[i], z[i])))
    }

    /// The blocks `[i][j]` with `j <= i` of the stiffness: the part that the material gives times
    /// `material`, and the part that the stresses and the pressure give times `geometric`. Of the
    /// pressure's it is the symmetric part, which is all of it where the edges are held.
    pub fn stiffness(&self, local: &Local, [material, geometric]: [f64; 2]) -> [[Block; 12]; 12] {
        let (mut blocks, moduli @ [stretching, flexing]) =
            ([[Block::zeros(); 12]; 12], local.section.moduli());
        for point in &self.points {
            let at = point.deformed(&local.coordinates);
            let bends = point.bends(&at);
            let strains = at.strains.and(point.viscous_strains(&at, &bends, local));
            let [pull, moment] = point.stresses(&strains, &moduli).map(|it| it * geometric);
            let bends: [Vec3; 12] = from_fn(|i| Vec3::from(bends.each_ref().map(|part| part[i])));
            let ([u, v], [du, dv], normal) = (&at.tangents, &point.first, &at.normal);
            let (weight, push) =
                (material * point.area, 0.5 * geometric * local.pressure * at.stretch * point.area);
            // Each block is a sum of products of a row for the one coordinate and a row for the other.
            let strains: [Block; 12] =
                from_fn(|i| Block::from_columns(&[u * du[i], v * dv[i], u * dv[i] + v * du[i]]));
            let gradients: [Vec3; 12] = from_fn(|i| at.duals[0] * du[i] + at.duals[1] * dv[i]);
            let moments = bends.map(|bend| bend.dot(&moment));
            let bent = at.curvature.dot(&moment);
            for i in 0..12 {
                let (stretched, flexed) =
                    (strains[i] * stretching * weight, flexing * bends[i] * weight);
                let taut = [pull.x * du[i] + pull.z * dv[i], pull.y * dv[i] + pull.z * du[i]];
                for j in 0..=i {
                    let pressed =
                        (gradients[j] * point.value[i] - gradients[i] * point.value[j]) * push;
                    let along = flexed.dot(&bends[j]) - bent * gradients[i].dot(&gradients[j]);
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
