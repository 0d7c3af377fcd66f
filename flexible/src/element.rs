//! The elastic and viscous forces of one element, and their derivatives.
//!
//! The energy is that of Green's strain of the middle surface, and of the change of its curvature.
//! Both are taken in axes that are orthonormal at rest, so a curved element needs nothing else.
//!
//! A cubic cannot bend without stretching at some of 3 x 3 points, and a thin element would lock. So
//! most of its stretching is counted at 2 x 2. The rest keeps it from the modes that those cannot see.

use crate::gauss_point::{GaussPoint, Stiffness, Stretched};
use crate::shape_functions::{ShapeFunctions, three_by_three, two_by_two};
use crate::{Block, Vec3};
use std::array::from_fn;

/// That rest is this times the square of the thickness over the longer side. Those modes then buckle at
/// ten times the strain at which the element does.
const HOURGLASS: f64 = 30.0;

/// But it is at least this.
const LEAST_HOURGLASS: f64 = 0.01;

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

#[derive(Clone, Debug)]
pub(crate) struct Element {
    /// Their numbers in the plate.
    pub coordinates: [usize; 12],
    /// The 2 x 2, and then the 3 x 3.
    points: Vec<GaussPoint>,
    /// The share of the stretching that is counted at the latter.
    hourglass: f64,
}

/// How many of an element's points count only its stretching.
const FEW: usize = 4;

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
    pub fn new(coordinates: [usize; 12], rest: &[Vec3], thickness: f64) -> Option<Self> {
        let rest = coordinates.map(|at| rest[at]);
        let point = |(at, weight)| GaussPoint::new(&ShapeFunctions::at(at), weight, &rest);
        let points: Vec<_> =
            two_by_two().chain(three_by_three()).map(point).collect::<Option<_>>()?;
        let normal = |point: &GaussPoint| point.bent(&point.stretched(&rest), &rest).normal;
        let (middle, side) = (normal(&points[FEW + 4]), rest[1].norm().max(rest[2].norm()));
        let hourglass = (HOURGLASS * (thickness / side).powi(2)).clamp(LEAST_HOURGLASS, 1.0);
        let is_sound = points.iter().all(|point| normal(point).dot(&middle) > 0.0);
        is_sound.then_some(Self { coordinates, points, hourglass })
    }

    /// Each point with its tangents, the area whose stretching it counts, and whether it counts bending.
    #[inline(always)]
    fn each<'a>(
        &'a self,
        coordinates: &'a [Vec3; 12],
    ) -> impl Iterator<Item = (&'a GaussPoint, Stretched, f64, bool)> {
        self.points.iter().enumerate().map(move |(nth, point)| {
            let share = if nth < FEW { 1.0 - self.hourglass } else { self.hourglass };
            (point, point.stretched(coordinates), share * point.area, nth >= FEW)
        })
    }

    /// Of the middle surface at a place on the unit square, by the 2 x 2 points.
    pub fn strain(&self, at: [f64; 2], coordinates: &[Vec3; 12]) -> Vec3 {
        let of = |(([x, y], _), point): (([f64; 2], f64), &GaussPoint)| {
            let share = |own: f64, at: f64| 0.5 + 0.5 * (at - 0.5) / (own - 0.5);
            point.stretched(coordinates).strain() * (share(x, at[0]) * share(y, at[1]))
        };
        two_by_two().zip(&self.points).map(of).sum()
    }

    /// J.
    pub fn energy(&self, coordinates: &[Vec3; 12], section: &Section) -> f64 {
        let ([stretching, flexing], mut twice) = (section.moduli(), 0.0);
        for (point, tangents, area, bends) in self.each(coordinates) {
            twice += area * tangents.strain().dot(&(stretching * tangents.strain()));
            if bends {
                let strain = point.bent(&tangents, coordinates).strain;
                twice += point.area * strain.dot(&(flexing * strain));
            }
        }
        0.5 * twice
    }

    /// With 1 for `PARTS`, their sum. With 2, those of the strains and the pressure, and the viscous ones.
    pub fn forces<const PARTS: usize>(&self, local: &Local) -> [[Vec3; 12]; PARTS] {
        let Local { coordinates, rates, section, pressure } = local;
        let (mut forces, [stretching, flexing]) = ([[[0.0; 12]; 3]; PARTS], section.moduli());
        let (damping, count) = (section.damping, if section.damping > 0.0 { PARTS } else { 1 });
        let parts = |strain: Vec3, rate: Vec3| match PARTS {
            1 => [strain + rate * damping, Vec3::zeros()],
            _ => [strain, rate * damping],
        };
        for (point, tangents, area, bends) in self.each(coordinates) {
            let rate =
                if damping > 0.0 { tangents.rate(&point.stretched(rates)) } else { Vec3::zeros() };
            for (forces, strain) in forces[..count].iter_mut().zip(&parts(tangents.strain(), rate))
            {
                point.add_pull(&tangents, &(stretching * strain * area), forces);
            }
            if bends {
                let at = point.bent(&tangents, coordinates);
                let strains =
                    parts(at.strain, if damping > 0.0 { at.rate(rates) } else { Vec3::zeros() });
                for (nth, forces) in forces[..count].iter_mut().enumerate() {
                    let pressure = if nth == 0 { *pressure } else { 0.0 };
                    point.add_moment(&at, &(flexing * strains[nth] * point.area), pressure, forces);
                }
            }
        }
        forces.map(|[x, y, z]| from_fn(|i| Vec3::new(x[i], y[i], z[i])))
    }

    /// The part that the material gives times `material`, and the part that the stresses and the pressure
    /// give times `geometric`.
    pub fn stiffness(&self, local: &Local, [material, geometric]: [f64; 2]) -> Stiffness {
        let Local { coordinates, rates, section, pressure } = local;
        let (mut blocks, [stretching, flexing]) = ([[Block::zeros(); 12]; 12], section.moduli());
        for (point, tangents, area, bends) in self.each(coordinates) {
            let strain =
                tangents.strain() + tangents.rate(&point.stretched(rates)) * section.damping;
            let pull = stretching * strain * (area * geometric);
            point.add_stretching(&tangents, &(stretching * (area * material)), &pull, &mut blocks);
            if bends {
                let at = point.bent(&tangents, coordinates);
                let moment = flexing
                    * (at.strain + at.rate(rates) * section.damping)
                    * (point.area * geometric);
                let moduli = flexing * (point.area * material);
                point.add_bending(&at, &moduli, (&moment, pressure * geometric), &mut blocks);
            }
        }
        blocks
    }
}
