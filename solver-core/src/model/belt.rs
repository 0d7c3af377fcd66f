//! Walls whose surface runs while they stay where they are, as a belt does.

use super::{Model, Trajectory, Wall};
use crate::Vec3;
use crate::contact::scalar::{Scalar, Triple, dot, plus, times};

/// Where less than this share of a belt's velocity lies in its surface, the speed falls to 0 with it.
const SQUARELY: f64 = 0.01;

/// The velocity of a belt where it has this normal. It is turned into the surface and keeps its
/// speed, so it follows a trough or a pulley. `kernels/solver/moving_wall.cuh` has its twin for CUDA.
#[inline(always)]
pub fn along_surface<T: Scalar>(velocity: Triple<T>, normal: Triple<T>) -> Triple<T> {
    let along = plus(velocity, -dot(normal, velocity, T::ZERO), normal);
    let whole = dot(velocity, velocity, T::ZERO);
    let part = dot(along, along, T::TINY).at_least(T::of(SQUARELY * SQUARELY) * whole);
    times((whole / part).sqrt(), along)
}

/// `trajectories` are those of the model's movements, and vectors are in world axes.
impl Wall {
    pub fn is_belt(&self) -> bool {
        self.surface_velocity != Vec3::zeros()
    }

    /// [`Self::surface_velocity`] as its movement has turned it.
    pub fn belt_velocity(&self, trajectories: &[Trajectory]) -> Vec3 {
        let turn = self.movement.map(|at| trajectories[at].pose.rotation);
        turn.map_or(self.surface_velocity, |turn| turn * self.surface_velocity)
    }

    /// How its surface runs over the wall itself where it has this normal, either way round.
    pub fn running(&self, normal: &Vec3, trajectories: &[Trajectory]) -> Vec3 {
        along_surface(self.belt_velocity(trajectories).into(), (*normal).into()).into()
    }

    /// The whole velocity of its surface at a point with this normal, at the start of a step.
    pub fn velocity_at(&self, point: &Vec3, normal: &Vec3, trajectories: &[Trajectory]) -> Vec3 {
        let carried = self.movement.map(|at| trajectories[at].rates_at(point)[0]);
        carried.unwrap_or_default() + self.running(normal, trajectories)
    }
}

impl Model {
    pub fn has_belts(&self) -> bool {
        self.walls.iter().any(Wall::is_belt)
    }

    /// For each wall.
    pub fn surface_velocities(&self) -> Vec<Vec3> {
        self.walls.iter().map(|wall| wall.surface_velocity).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_belt_keeps_its_speed_on_a_slope_and_stands_where_it_faces_its_way() {
        let slope = Vec3::from(along_surface([2.0, 0.0, 0.0], [-0.6, 0.0, 0.8]));
        assert!((slope - Vec3::new(1.6, 0.0, 1.2)).norm() < 1e-15);
        assert_eq!(along_surface([2.0, 0.0, 0.0], [1.0, 0.0, 0.0]), [0.0; 3]);
        assert_eq!(along_surface([0.0_f32; 3], [0.0, 0.0, 1.0]), [0.0; 3]);
    }
}
