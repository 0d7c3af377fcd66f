//! The copies of a wall or a part that periodic faces make.

use super::Aabb;
use crate::Vec3;

/// Where something lies, and how it repeats.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Images {
    /// The corners of the box around what is repeated.
    min: Vec3,
    max: Vec3,
    /// m; 0 on an axis along which it does not repeat.
    period: Vec3,
}

impl Images {
    pub const ALONE: Self = {
        let zero = Vec3::new(0.0, 0.0, 0.0);
        Self { min: zero, max: zero, period: zero }
    };

    /// Of all that is in `bounds`.
    pub fn new(bounds: Aabb, period: Vec3) -> Self {
        Self { min: bounds.min, max: bounds.max, period }
    }

    /// Along `axis`, repeats no more than one period: that which begins nearest to `start`.
    pub fn cut(&mut self, axis: usize, start: f64) {
        let last = self.max[axis] - self.period[axis];
        if self.period[axis] > 0.0 && last > self.min[axis] {
            self.min[axis] = start.clamp(self.min[axis], last);
            self.max[axis] = self.min[axis] + self.period[axis];
        }
    }

    /// With room for all of it to move by `travel`.
    pub fn grown(self, travel: f64) -> Self {
        let by = self.period.map(|period| if period > 0.0 { travel } else { 0.0 });
        Self { min: self.min - by, max: self.max + by, ..self }
    }

    /// Whether `wanted` holds of any shift that [`Self::visit`] gives.
    #[inline]
    pub fn any(&self, near: &Aabb, mut wanted: impl FnMut(Vec3) -> bool) -> bool {
        let mut found = false;
        self.visit(near, |shift| found = found || wanted(shift));
        found
    }

    /// About the most that can be at one place.
    pub fn depth(&self) -> f64 {
        let along =
            |size: f64, period: f64| if period > 0.0 { (size / period).ceil() } else { 1.0 };
        (self.max - self.min).zip_map(&self.period, along).map(|count| count.max(1.0)).product()
    }

    /// Calls `each` with the shift of every copy that may come into `near`. It looks only along the
    /// axes of repetition, so what does not repeat always has its one shift of zero.
    #[inline]
    pub fn visit(&self, near: &Aabb, mut each: impl FnMut(Vec3)) {
        if self.period == Vec3::zeros() {
            return each(Vec3::zeros());
        }
        let [xs, ys, zs] = [0, 1, 2].map(|axis| match self.period[axis] {
            0.0 => 0..1,
            _ if near.is_empty() => 0..0,
            period => {
                let first = ((near.min[axis] - self.max[axis]) / period).ceil();
                let last = ((near.max[axis] - self.min[axis]) / period).floor();
                first as i64..(last + 1.0) as i64
            }
        });
        for x in xs {
            for y in ys.clone() {
                for z in zs.clone() {
                    each(Vec3::new(x as f64, y as f64, z as f64).component_mul(&self.period));
                }
            }
        }
    }
}
