//! Finding the clusters in a place. Their boxes are in packs of sixteen, under a tree.

use super::clusters::{Sphere, least};
use crate::simd::{LANES, Lanes, Scalar, Simd};
use crate::tiling::cut_clusters;
use scree_core::Vec3;
use scree_core::geometry::Aabb;
use scree_core::geometry::tree::BoxTree;

/// The boxes of up to [`LANES`] clusters.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Pack {
    low: [Lanes<f32>; 3],
    high: [Lanes<f32>; 3],
}

/// One box of a pack.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

impl Bounds {
    /// It holds all of `exact`.
    pub fn around(exact: &Aabb) -> Self {
        let (low, high): ([f32; 3], [f32; 3]) = (exact.min.cast().into(), exact.max.cast().into());
        Self { low: low.map(f32::next_down), high: high.map(f32::next_up) }
    }

    pub fn wide(&self) -> Aabb {
        Aabb { min: Vec3::from(self.low.map(f64::from)), max: Vec3::from(self.high.map(f64::from)) }
    }
}

impl Pack {
    pub const EMPTY: Self =
        Self { low: [[f32::INFINITY; LANES]; 3], high: [[f32::NEG_INFINITY; LANES]; 3] };

    /// `bounds` is from [`super::clusters::Cluster::bounds`], so single precision holds it exactly.
    #[inline(always)]
    pub fn set(&mut self, lane: usize, bounds: &Aabb) {
        for axis in 0..3 {
            self.low[axis][lane] = bounds.min[axis] as f32;
            self.high[axis][lane] = bounds.max[axis] as f32;
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Bounds {
        let ([a, b, c], [x, y, z]) = (&self.low, &self.high);
        Bounds { low: [a[lane], b[lane], c[lane]], high: [x[lane], y[lane], z[lane]] }
    }

    #[inline(always)]
    fn whole(&self) -> Bounds {
        let most = |lanes: Lanes<f32>| -least(lanes.map(|high| -high));
        Bounds { low: self.low.map(least), high: self.high.map(most) }
    }

    /// For each box, its widest gap to `bounds` along an axis. It is negative if they overlap.
    #[inline(always)]
    pub fn gaps(&self, bounds: &Bounds) -> Lanes<f32> {
        let mut gaps = [f32::NEG_INFINITY; LANES];
        for axis in 0..3 {
            for (lane, gap) in gaps.iter_mut().enumerate() {
                *gap = gap
                    .at_least(self.low[axis][lane] - bounds.high[axis])
                    .at_least(bounds.low[axis] - self.high[axis][lane]);
            }
        }
        gaps
    }

    /// A bit for each box whose gap is under `range`.
    #[inline(always)]
    pub fn within(&self, bounds: &Bounds, range: f32, simd: Simd) -> u32 {
        simd.less(&self.gaps(bounds), &[range; LANES])
    }

    /// A bit for each box that `sphere` meets, or nearly.
    #[inline(always)]
    pub fn met_by(&self, sphere: &Sphere, slack: f32, simd: Simd) -> u32 {
        let mut apart = [0.0; LANES];
        for (lane, apart) in apart.iter_mut().enumerate() {
            for (axis, center) in sphere.center.into_iter().enumerate() {
                let (under, over) = (self.low[axis][lane] - center, center - self.high[axis][lane]);
                let outside = under.at_least(over).at_least(0.0);
                *apart = outside.mul_add(outside, *apart);
            }
        }
        simd.less(&apart, &[(sphere.range + slack) * (sphere.range + slack); LANES])
    }
}

#[derive(Debug, Default)]
pub(super) struct ClusterTree {
    pub packs: Vec<Pack>,
    /// Around each of those.
    pub wholes: Vec<Bounds>,
    tree: BoxTree,
}

impl ClusterTree {
    /// Once the packs have been filled.
    pub fn rebuild(&mut self, sorted_tiles: usize, simd: Simd) {
        let Self { packs, wholes, tree } = self;
        wholes.clear();
        simd.run(
            #[inline(always)]
            |_| packs.iter().for_each(|pack| wholes.push(pack.whole())),
        );
        let cut = |packs: std::ops::Range<usize>| {
            cut_clusters(packs.start * LANES..packs.end * LANES, sorted_tiles) / LANES
        };
        tree.rebuild(packs.len(), &cut, &|pack| wholes[pack].wide());
    }

    /// Lists the packs that come within `range` of a box.
    pub fn near(&self, bounds: &Bounds, range: f32, packs: &mut Vec<usize>) {
        let reached = bounds.wide().grown(range.into());
        packs.clear();
        self.tree.visit(0, &|other| other.meets(&reached), &mut |pack| packs.push(pack));
    }
}
