//! The motion of the walls that a batch's grains touch.

use super::law::{TURNING, dot};
use crate::simd::{Kick, LANES, Lanes, Real, Relative, Wide};
use scree_core::Vec3;
use scree_core::contact::follow::MovingWall;
use scree_core::contact::scalar::{Triple, cross, minus, times};

#[derive(Clone, Copy, Debug)]
pub(super) struct WallMotion<T>(pub Wide<MovingWall<T>, T, 26>);

impl<T: Real> Default for WallMotion<T> {
    fn default() -> Self {
        Self(Wide::default())
    }
}

/// What following changes and needs of a batch.
pub(super) struct Planes<'a, T> {
    pub normal: &'a mut [Lanes<T>; 3],
    pub gap: &'a mut Lanes<T>,
    pub impulse: &'a [Lanes<T>; 3],
}

#[inline(always)]
fn get<T: Real>(parts: &[Lanes<T>; 3], lane: usize) -> Triple<T> {
    [parts[0][lane], parts[1][lane], parts[2][lane]]
}

impl<T: Real> WallMotion<T> {
    pub fn velocity(&self, lane: usize) -> Vec3 {
        self.0.get(lane).surface_velocity().map(T::wide).into()
    }

    /// At the warm start, takes the normals to the middle of the first substep.
    #[inline(always)]
    pub fn lead(&mut self, normals: &mut [Lanes<T>; 3], substep: T) {
        let half = T::of(0.5) * substep;
        self.0.update(
            #[inline(always)]
            |lane, wall| {
                let shift = times(half, std::mem::take(&mut wall.moved));
                let normal = wall.follow(get(normals, lane), shift, half);
                (0..3).for_each(|axis| normals[axis][lane] = normal[axis]);
            },
        );
    }

    /// Takes them on to the next. The warm start has given the grains their impulses at the old
    /// points, and this returns the spin that makes up for it.
    #[inline(always)]
    pub fn follow(&mut self, planes: Planes<T>, relative: &mut Relative<T>, substep: T) -> Kick<T> {
        let mut kick = Kick::default();
        for lane in 0..LANES {
            let (mut wall, old) = (self.0.get(lane), get(planes.normal, lane));
            let (away, velocity) = (get(&relative.shift, lane), wall.velocity());
            let moved = times(-T::ONE, away);
            let new = wall.follow(old, minus(moved, wall.moved), substep);
            self.0.set(lane, MovingWall { moved, ..wall });
            let turn = minus(new, old);
            planes.gap[lane] += dot(old, times(substep, velocity), -dot(turn, away, T::ZERO));
            let spin = times(T::of(TURNING), cross(get(planes.impulse, lane), turn));
            for axis in 0..3 {
                (planes.normal[axis][lane], kick.angular[axis][lane]) = (new[axis], spin[axis]);
                relative.spin[axis][lane] += spin[axis];
            }
        }
        kick
    }

    /// Corrects the velocities that were gathered for walls that stand still.
    #[inline(always)]
    pub fn add_to(&self, relative: &mut Relative<T>) {
        for lane in 0..LANES {
            let velocity = self.0.get(lane).surface_velocity();
            (0..3).for_each(|axis| relative.velocity[axis][lane] += velocity[axis]);
        }
    }
}
