//! Runs of neighbouring bodies, laid out so that one body is tested against a whole run at once.

use crate::simd::{LANES, Lanes, Scalar, Simd};
use crate::store::is_present;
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

/// What is looked up of a cluster's bodies for every pair, in far fewer cache lines than they take.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Labels {
    pub ids: Lanes<u64>,
    pub kinds: Lanes<u32>,
}

/// Eight roundings of single precision.
const PADDING: f64 = 8.0 / (1 << 24) as f64;

impl Cluster {
    #[inline(always)]
    pub fn of(bodies: &[Grain], origin: &Vec3) -> Self {
        let mut cluster = Self { center: [[f32::NAN; LANES]; 3], range: [f32::NAN; LANES] };
        for (lane, body) in bodies.iter().enumerate().take(LANES) {
            if is_present(body) {
                let center = body.position - origin;
                (0..3).for_each(|axis| cluster.center[axis][lane] = center[axis] as f32);
                let size = center.abs().sum() + 2.0 * body.radius;
                cluster.range[lane] = (body.radius + PADDING * size) as f32;
            }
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
            for axis in 0..3 {
                let along = self.center[axis][lane] - sphere.center[axis];
                apart[lane] += along * along;
            }
            together[lane] = (self.range[lane] + sphere.range) * (self.range[lane] + sphere.range);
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

#[derive(Clone, Copy, Debug)]
pub(super) struct Sphere {
    center: [f32; 3],
    range: f32,
}

/// The boxes of up to [`LANES`] clusters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Boxes {
    low: [Lanes<f32>; 3],
    high: [Lanes<f32>; 3],
}

impl Boxes {
    pub const EMPTY: Self =
        Self { low: [[f32::INFINITY; LANES]; 3], high: [[f32::NEG_INFINITY; LANES]; 3] };

    /// `bounds` is from [`Cluster::bounds`], so single precision holds it exactly.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, bounds: &Aabb) {
        for axis in 0..3 {
            self.low[axis][lane] = bounds.min[axis] as f32;
            self.high[axis][lane] = bounds.max[axis] as f32;
        }
    }

    /// A bit for each box that `bounds` meets, or nearly.
    #[inline(always)]
    pub fn met_by_box(&self, bounds: &Aabb, simd: Simd) -> u32 {
        let mut apart = [f32::NEG_INFINITY; LANES];
        for axis in 0..3 {
            let (low, high) =
                ((bounds.min[axis] as f32).next_down(), (bounds.max[axis] as f32).next_up());
            for (lane, apart) in apart.iter_mut().enumerate() {
                *apart = apart
                    .at_least(self.low[axis][lane] - high)
                    .at_least(low - self.high[axis][lane]);
            }
        }
        simd.less(&apart, &[0.0; LANES])
    }

    /// A bit for each box that `sphere` meets.
    #[inline(always)]
    pub fn met_by(&self, sphere: &Sphere, simd: Simd) -> u32 {
        let mut apart = [0.0; LANES];
        for (lane, apart) in apart.iter_mut().enumerate() {
            for (axis, center) in sphere.center.into_iter().enumerate() {
                let (under, over) = (self.low[axis][lane] - center, center - self.high[axis][lane]);
                let outside = under.at_least(over).at_least(0.0);
                *apart += outside * outside;
            }
        }
        simd.less(&apart, &[sphere.range * sphere.range; LANES])
    }
}

/// Clusters' boxes, packed to be tested together.
#[derive(Default)]
pub(super) struct Shortlist {
    pub names: Vec<u32>,
    pub boxes: Vec<Boxes>,
}

impl Shortlist {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.names.clear();
        self.boxes.clear();
    }

    /// See [`Boxes::set`].
    #[inline(always)]
    pub fn add(&mut self, name: u32, bounds: &Aabb) {
        let count = self.names.len();
        if count.is_multiple_of(LANES) {
            self.boxes.push(Boxes::EMPTY);
        }
        self.boxes[count / LANES].set(count % LANES, bounds);
        self.names.push(name);
    }
}

/// The most of a sphere's surface speed that friction can turn into speed of its centre.
const SPIN_SHARE: f64 = 2.0 / 7.0;

#[inline(always)]
pub(super) fn speeds_of(bodies: &[Grain], inertias: &Inertias) -> Lanes<f32> {
    let (mut linear, mut surface) = ([0.0f32; LANES], [0.0f32; LANES]);
    for (lane, body) in bodies.iter().enumerate().take(LANES) {
        linear[lane] = body.velocity.norm_squared() as f32;
        surface[lane] = (body.spin.norm_squared() * (SPIN_SHARE * body.radius).powi(2)) as f32;
    }
    for lane in 0..LANES {
        linear[lane] = (linear[lane] + surface[lane]).sqrt();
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

/// For each byte, the places of its set bits.
static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut count) = (byte as u8, 0);
        while rest != 0 {
            table[byte][count] = rest.trailing_zeros() as u8;
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// Writes `first` plus the place of each of 16 `bits` that is set to `list` from `count` on, and
/// returns the new count. It writes a few more rather than branch on how many there are.
#[inline(always)]
pub(crate) fn list_bits(bits: u32, first: u32, list: &mut [u32], mut count: usize) -> usize {
    for half in [0, 8] {
        let byte = (bits >> half) as u8;
        let mut places = [first + half; 8];
        for (place, &bit) in places.iter_mut().zip(&SET_BITS[usize::from(byte)]) {
            *place += u32::from(bit);
        }
        list[count..count + 8].copy_from_slice(&places);
        count += byte.count_ones() as usize;
    }
    count
}
