//! Runs of neighbouring bodies, laid out so that one body is tested against a whole run at once.

use super::words::{POSITION, SPIN, VELOCITY, grain_words};
use crate::simd::{LANES, Lanes, Scalar, Simd};
use scree_core::geometry::Aabb;
use scree_core::grain::Inertias;
use scree_core::{Grain, Vec3};

/// Spheres in single precision, about an origin within the bed. Each is padded for its rounding,
/// so a test may pass wrongly but never fails wrongly. An empty lane is NaN and passes no test.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Cluster {
    pub center: [Lanes<f32>; 3],
    /// The radius, and later the reach with it.
    pub range: Lanes<f32>,
}

/// Eight roundings of single precision.
const PADDING: f64 = 8.0 / (1 << 24) as f64;

impl Cluster {
    pub const EMPTY: Self = Self { center: [[f32::NAN; LANES]; 3], range: [f32::NAN; LANES] };

    #[inline(always)]
    pub fn of(bodies: &[Grain], origin: &Vec3, simd: Simd) -> Self {
        let ([x, y, z, radius], mut cluster) = (grain_words(bodies, POSITION, simd), Self::EMPTY);
        for lane in 0..LANES {
            let center = [x[lane] - origin.x, y[lane] - origin.y, z[lane] - origin.z];
            let size = center[0].abs() + center[1].abs() + center[2].abs() + 2.0 * radius[lane];
            let present = (radius[lane] > 0.0) & (lane < bodies.len());
            let kept = |value: f64| if present { value as f32 } else { f32::NAN };
            (0..3).for_each(|axis| cluster.center[axis][lane] = kept(center[axis]));
            cluster.range[lane] = kept(radius[lane] + PADDING * size);
        }
        cluster
    }

    #[inline(always)]
    pub fn extend_by(&mut self, reach: &Lanes<f32>) {
        for (range, reach) in self.range.iter_mut().zip(reach) {
            *range += reach * (1.0 + PADDING as f32);
        }
    }

    /// The box around the spheres, about the cluster's origin.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        let mut bounds = Aabb::EMPTY;
        for axis in 0..3 {
            let (mut low, mut high) = ([f32::INFINITY; LANES], [f32::INFINITY; LANES]);
            for lane in 0..LANES {
                low[lane] = low[lane].at_most(self.center[axis][lane] - self.range[lane]);
                high[lane] = high[lane].at_most(-self.center[axis][lane] - self.range[lane]);
            }
            (bounds.min[axis], bounds.max[axis]) = (least(low).into(), (-least(high)).into());
        }
        bounds
    }

    #[inline(always)]
    pub fn sphere(&self, lane: usize) -> Sphere {
        let [x, y, z] = &self.center;
        Sphere { center: [x[lane], y[lane], z[lane]], range: self.range[lane] }
    }

    /// A bit for each lane that `sphere` meets.
    #[inline(always)]
    pub fn met_by(&self, sphere: &Sphere, simd: Simd) -> u32 {
        let (mut apart, mut together) = ([0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            [apart[lane], together[lane]] = self.sphere(lane).squares(sphere);
        }
        simd.less(&apart, &together)
    }
}

/// The least of numbers that are not NaN.
#[inline(always)]
pub(super) fn least(mut values: Lanes<f32>) -> f32 {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            values[lane] = values[lane].at_most(values[lane + half]);
        }
    }
    values[0]
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Sphere {
    pub center: [f32; 3],
    pub range: f32,
}

impl Sphere {
    /// The squares of the distance and of the sum of the ranges. They have the same bits either
    /// way round, so every test of a pair gives the same answer.
    #[inline(always)]
    pub fn squares(&self, other: &Self) -> [f32; 2] {
        let ([a, b, c], [x, y, z]) = (self.center, other.center);
        let (x, y, z, together) = (x - a, y - b, z - c, self.range + other.range);
        [x.mul_add(x, y.mul_add(y, z * z)), together * together]
    }
}

/// The most of a sphere's surface speed that friction can turn into speed of its centre.
const SPIN_SHARE: f64 = 2.0 / 7.0;

#[inline(always)]
pub(super) fn speeds_of(bodies: &[Grain], inertias: &Inertias, simd: Simd) -> Lanes<f32> {
    let ([.., radius], mut linear) = (grain_words(bodies, POSITION, simd), [0.0f32; LANES]);
    let (velocity, spin) = (grain_words(bodies, VELOCITY, simd), grain_words(bodies, SPIN, simd));
    for lane in 0..LANES {
        let square = |[x, y, z, _]: &[Lanes<f64>; 4]| {
            x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane]
        };
        let arm = SPIN_SHARE * radius[lane];
        linear[lane] = ((square(&velocity) + square(&spin) * (arm * arm)) as f32).sqrt();
    }
    if !inertias.is_empty() {
        for (speed, body) in
            linear.iter_mut().zip(bodies).filter(|(_, body)| inertias.get(body).is_some())
        {
            *speed = body.surface_speed() as f32;
        }
    }
    linear
}

/// Calls `each` with the place of each bit that is set.
#[inline(always)]
pub(crate) fn each_bit(mut bits: u32, mut each: impl FnMut(usize)) {
    while bits != 0 {
        each(bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}
