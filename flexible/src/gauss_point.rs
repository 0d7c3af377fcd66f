//! One point of an element: its strains, and its share of the forces and of the stiffness.

use crate::mesh::combine;
use crate::shape_functions::{Factors, ShapeFunctions};
use crate::{Block, Vec3};
use std::array::from_fn;

/// An element whose sides meet at a smaller sine than this is degenerate.
const SLIVER: f64 = 1e-3;

/// With its shape functions' derivatives along the axes at rest.
#[derive(Clone, Debug)]
pub(crate) struct GaussPoint {
    value: Factors,
    first: [Factors; 2],
    /// The mixed one is doubled.
    second: [Factors; 3],
    /// What it stands for, m².
    pub area: f64,
    rest_curvature: Vec3,
}

/// The tangents at a point.
pub(crate) struct Stretched([Vec3; 2]);

/// The rest of the surface there.
pub(crate) struct Bent {
    duals: [Vec3; 2],
    pub normal: Vec3,
    /// Of the area, over that at rest.
    stretch: f64,
    curvature: Vec3,
    /// That beyond the curvature at rest.
    pub strain: Vec3,
    /// How each coordinate's move along the normal changes each part of it.
    bends: [Factors; 3],
}

/// An element's, axis by axis.
pub(crate) type Forces = [Factors; 3];

/// An element's blocks `[i][j]` with `j <= i`.
pub(crate) type Stiffness = [[Block; 12]; 12];

impl Stretched {
    #[inline(always)]
    pub fn strain(&self) -> Vec3 {
        let [u, v] = &self.0;
        Vec3::new(0.5 * (u.norm_squared() - 1.0), 0.5 * (v.norm_squared() - 1.0), u.dot(v))
    }

    /// That of the strain, for these rates of the tangents.
    #[inline(always)]
    pub fn rate(&self, Self([du, dv]): &Self) -> Vec3 {
        let [u, v] = &self.0;
        Vec3::new(u.dot(du), v.dot(dv), u.dot(dv) + v.dot(du))
    }
}

impl Bent {
    /// That of the strain.
    #[inline(always)]
    pub fn rate(&self, rates: &[Vec3; 12]) -> Vec3 {
        let mut sum = Vec3::zeros();
        for (i, rate) in rates.iter().enumerate() {
            sum += self.bend(i) * self.normal.dot(rate);
        }
        sum
    }

    #[inline(always)]
    fn bend(&self, i: usize) -> Vec3 {
        Vec3::new(self.bends[0][i], self.bends[1][i], self.bends[2][i])
    }
}

impl GaussPoint {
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
        point.rest_curvature = point.bent(&point.stretched(rest), rest).curvature;
        Some(point)
    }

    #[inline(always)]
    pub fn stretched(&self, coordinates: &[Vec3; 12]) -> Stretched {
        Stretched([combine(&self.first[0], coordinates), combine(&self.first[1], coordinates)])
    }

    #[inline(always)]
    pub fn bent(&self, Stretched([u, v]): &Stretched, coordinates: &[Vec3; 12]) -> Bent {
        let [xx, yy, xy] = &self.second;
        let [xx, yy, xy] =
            [combine(xx, coordinates), combine(yy, coordinates), combine(xy, coordinates)];
        let stretch = u.cross(v).norm();
        let per_stretch = stretch.recip();
        let normal = u.cross(v) * per_stretch;
        let duals = [v.cross(&normal) * per_stretch, normal.cross(u) * per_stretch];
        let part =
            |direction: &Vec3| Vec3::new(xx.dot(direction), yy.dot(direction), xy.dot(direction));
        let (curvature, a, b, mut bends) =
            (part(&normal), part(&duals[0]), part(&duals[1]), self.second);
        for (part, bends) in bends.iter_mut().enumerate() {
            for (i, bend) in bends.iter_mut().enumerate() {
                *bend -= a[part] * self.first[0][i] + b[part] * self.first[1][i];
            }
        }
        Bent { duals, normal, stretch, curvature, strain: curvature - self.rest_curvature, bends }
    }

    /// Adds those of a `pull`: the forces on a unit length, times an area.
    #[inline(always)]
    pub fn add_pull(&self, Stretched([u, v]): &Stretched, pull: &Vec3, forces: &mut Forces) {
        let (x, y) = (u * pull.x + v * pull.z, v * pull.y + u * pull.z);
        for (axis, forces) in forces.iter_mut().enumerate() {
            for (i, force) in forces.iter_mut().enumerate() {
                *force -= x[axis] * self.first[0][i] + y[axis] * self.first[1][i];
            }
        }
    }

    /// Likewise for the moments, and for a pressure.
    #[inline(always)]
    pub fn add_moment(&self, at: &Bent, moment: &Vec3, pressure: f64, forces: &mut Forces) {
        let push = pressure * at.stretch * self.area;
        for (i, value) in self.value.iter().enumerate() {
            let lift = push * value - at.bend(i).dot(moment);
            (0..3).for_each(|axis| forces[axis][i] += at.normal[axis] * lift);
        }
    }

    /// Adds that of stretching, with these `moduli` and under this `pull`. Both are times an area.
    pub fn add_stretching(
        &self,
        Stretched([u, v]): &Stretched,
        moduli: &Block,
        pull: &Vec3,
        blocks: &mut Stiffness,
    ) {
        let [du, dv] = &self.first;
        let rows = |along: &Vec3, column: usize| {
            let mut rows = Block::zeros();
            rows.set_column(column, along);
            rows
        };
        let (x, y) = (rows(u, 0) + rows(v, 2), rows(v, 1) + rows(u, 2));
        let [xx, yy, xy] = [(&x, &x, pull.x), (&y, &y, pull.y), (&x, &y, pull.z)]
            .map(|(a, b, pull)| a * moduli * b.transpose() + Block::from_diagonal_element(pull));
        for (i, blocks) in blocks.iter_mut().enumerate() {
            let (with_x, with_y) = (xx * du[i] + xy.transpose() * dv[i], xy * du[i] + yy * dv[i]);
            for (j, block) in blocks[..=i].iter_mut().enumerate() {
                *block += with_x * du[j] + with_y * dv[j];
            }
        }
    }

    /// The same for bending, and for a pressure. Of that it is the symmetric part, which is all of it
    /// where the edges are held.
    pub fn add_bending(
        &self,
        at: &Bent,
        moduli: &Block,
        (moment, pressure): (&Vec3, f64),
        blocks: &mut Stiffness,
    ) {
        let ([du, dv], normal, push) =
            (&self.first, &at.normal, 0.5 * pressure * at.stretch * self.area);
        let gradients: [Vec3; 12] = from_fn(|i| at.duals[0] * du[i] + at.duals[1] * dv[i]);
        let moments: Factors = from_fn(|i| at.bend(i).dot(moment));
        let bent = at.curvature.dot(moment);
        for (i, blocks) in blocks.iter_mut().enumerate() {
            let flexed = moduli * at.bend(i);
            for (j, block) in blocks[..=i].iter_mut().enumerate() {
                let pressed = (gradients[j] * self.value[i] - gradients[i] * self.value[j]) * push;
                let along = flexed.dot(&at.bend(j)) - bent * gradients[i].dot(&gradients[j]);
                let left = normal * along - gradients[j] * moments[i] + pressed;
                let right = gradients[i] * moments[j] + pressed;
                for column in 0..3 {
                    for row in 0..3 {
                        block[(row, column)] +=
                            left[row] * normal[column] - normal[row] * right[column];
                    }
                }
            }
        }
    }
}
