//! The walls in groups that move as one. Each is searched in the frame in which it stands still.

use super::{ContactPoint, Finder};
use crate::geometry::WallShape;
use crate::model::Trajectory;
use crate::{Grain, Model, Vec3};

/// The walls that are on and share one movement, or have none.
#[derive(Clone, Debug)]
pub struct WallGroup<'a> {
    model: &'a Model,
    /// The length of the step, s.
    horizon: f64,
    pub trajectory: Option<&'a Trajectory>,
    /// With their indices in the model.
    pub walls: Vec<(usize, &'a WallShape)>,
}

impl<'a> WallGroup<'a> {
    /// Those that stand still, and then those of each movement.
    pub fn all(
        model: &'a Model,
        on: &[bool],
        trajectories: &'a [Trajectory],
        horizon: f64,
    ) -> Vec<Self> {
        let group = |movement: Option<usize>| {
            let walls = model.walls.iter().enumerate();
            let walls = walls.filter(|&(index, wall)| on[index] && wall.movement == movement);
            let walls = walls.map(|(index, wall)| (index, &wall.shape)).collect();
            Self { model, horizon, trajectory: movement.map(|index| &trajectories[index]), walls }
        };
        [None].into_iter().chain((0..trajectories.len()).map(Some)).map(group).collect()
    }

    /// Where a point is in the group's frame.
    #[inline]
    pub fn at_rest(&self, point: &Vec3) -> Vec3 {
        self.trajectory
            .map_or(*point, |it| it.pose.inverse_transform_point(&(*point).into()).coords)
    }

    /// The farthest that the walls within `radius` of `point` move in the step, m.
    #[inline]
    pub fn travel(&self, point: &Vec3, radius: f64) -> f64 {
        self.trajectory.map_or(0.0, |trajectory| trajectory.travel(point, radius, self.horizon))
    }

    /// Those that the grain does not pass through.
    #[inline]
    pub fn met_by(&self, grain: &Grain) -> impl Iterator<Item = (usize, &'a WallShape)> {
        let (all, filter) = (&self.model.walls, self.model.kinds[grain.kind as usize].filter);
        self.walls.iter().copied().filter(move |(wall, _)| all[*wall].filter.meets(&filter))
    }

    /// Adds the points of a grain with a shape, with their walls' indices.
    pub fn collide(
        &self,
        finder: &mut Finder,
        grain: &Grain,
        reach: f64,
        points: &mut Vec<(usize, ContactPoint)>,
    ) {
        let walls: Vec<_> = self.met_by(grain).collect();
        if !walls.is_empty() {
            let margin = reach + self.travel(&grain.position, grain.radius);
            finder.walls(self.model, (grain, margin), (&walls, self.trajectory), points);
        }
    }
}
