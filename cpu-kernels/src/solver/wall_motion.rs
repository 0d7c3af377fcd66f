//! The motion of the walls that a batch's grains touch.

use crate::simd::{Lanes, Real, Relative};
use scree_core::Vec3;
use scree_core::backend::Pass;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallMotion<T> {
    /// The mean over the current substep. Until the warm start, that at the start of the step.
    velocity: [Lanes<T>; 3],
    acceleration: [Lanes<T>; 3],
    /// Before the current substep.
    shift: [Lanes<T>; 3],
}

impl<T: Real> WallMotion<T> {
    pub fn set(&mut self, lane: usize, [velocity, acceleration]: [Vec3; 2]) {
        for axis in 0..3 {
            self.velocity[axis][lane] = T::of(velocity[axis]);
            self.acceleration[axis][lane] = T::of(acceleration[axis]);
        }
    }

    pub fn velocity(&self, lane: usize) -> Vec3 {
        Vec3::from_fn(|axis, _| self.velocity[axis][lane].wide())
    }

    /// Moves the walls on as `pass` does the grains.
    pub fn prepare(&mut self, pass: Pass, substep: T) {
        let (moved, gained) = match pass {
            Pass::Warm => (T::ZERO, T::of(0.5) * substep),
            Pass::Next => (substep, substep),
            Pass::First | Pass::Again => return,
        };
        add(&mut self.shift, &self.velocity, moved);
        add(&mut self.velocity, &self.acceleration, gained);
    }

    /// Corrects what was gathered for walls that stand still.
    #[inline(always)]
    pub fn add_to(&self, relative: &mut Relative<T>) {
        add(&mut relative.velocity, &self.velocity, T::ONE);
        add(&mut relative.shift, &self.shift, T::ONE);
    }
}

#[inline(always)]
fn add<T: Real>(sums: &mut [Lanes<T>; 3], parts: &[Lanes<T>; 3], factor: T) {
    for (sum, &part) in sums.as_flattened_mut().iter_mut().zip(parts.as_flattened()) {
        *sum += part * factor;
    }
}
