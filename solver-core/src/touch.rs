//! Single points of contact with walls, for what the sum over a wall cannot tell: the work of a belt,
//! and the force and the wear of each triangle of a mesh.

use crate::geometry::{Mesh, WallShape};
use crate::model::{Trajectory, Wall};
use crate::{Comm, Model, Vec3};
use bytemuck::{Pod, Zeroable};

/// A contact slides if it uses this share of its friction. What slip a sticking one has is the
/// sweep's error, and under a deep bed's load that would outweigh the real wear.
const MOBILISED: f64 = 0.999;

/// Whether a push uses all of its friction.
pub fn slides(push: &Vec3, normal: &Vec3, friction: f64) -> bool {
    let pressing = push.dot(normal);
    pressing > 0.0
        && (push - normal * pressing).norm_squared() >= (MOBILISED * friction * pressing).powi(2)
}

/// A point at which a body has pressed on a wall that [`Wall::wants_touches`], in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Touch {
    /// Where it is in the middle of the step, on the wall itself and not on an image.
    pub point: Vec3,
    pub normal: Vec3,
    /// On the wall, averaged over the step, N.
    pub force: Vec3,
    /// The normal force times the speed of slip in the last substep, if it slides, W.
    pub rubbing: f64,
    pub wall: u64,
}

/// What some touches have done to one triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TriangleLoad {
    /// It counts through all of [`Model::loaded_meshes`], each in the order of its file.
    pub triangle: u64,
    /// N s.
    pub impulse: Vec3,
    /// Normal force times distance slid, N m.
    pub wear: f64,
}

impl Wall {
    pub fn wants_touches(&self) -> bool {
        self.triangle_loads || self.is_belt()
    }

    fn loaded_mesh(&self) -> Option<&Mesh> {
        match &self.shape {
            WallShape::Mesh(mesh) if self.triangle_loads => Some(mesh),
            _ => None,
        }
    }
}

impl Model {
    pub fn wants_touches(&self) -> bool {
        self.walls.iter().any(Wall::wants_touches)
    }

    /// The walls with [`Wall::triangle_loads`], each with its index.
    pub fn loaded_meshes(&self) -> impl Iterator<Item = (usize, &Mesh)> {
        (0..).zip(&self.walls).filter_map(|(index, wall)| Some((index, wall.loaded_mesh()?)))
    }
}

/// One rank's share of a step's touches. The calls are collective, and give all ranks the same.
#[derive(Clone, Copy)]
pub(crate) struct Touches<'a> {
    pub model: &'a Model,
    pub trajectories: &'a [Trajectory],
    pub seconds: f64,
    pub list: &'a [Touch],
}

impl Touches<'_> {
    /// What the running of the belts' surfaces has done on the bodies, J.
    pub fn belt_work(&self, comm: &dyn Comm) -> f64 {
        if !self.model.has_belts() {
            return 0.0;
        }
        let power = |Touch { normal, force, wall, .. }: &Touch| {
            -force.dot(&self.model.walls[*wall as usize].running(normal, self.trajectories))
        };
        let mut work = [self.seconds * self.list.iter().map(power).sum::<f64>()];
        comm.sum(&mut work);
        work[0]
    }

    /// Each touch goes to the triangle that is nearest to it. A triangle may be listed once by each rank.
    pub fn triangle_loads(&self, comm: &dyn Comm) -> Vec<TriangleLoad> {
        let (Self { model, trajectories, seconds, list }, mut first) = (*self, 0);
        let mut loads = Vec::new();
        for (wall, mesh) in model.loaded_meshes() {
            let path = model.walls[wall].movement.map(|at| &trajectories[at]);
            let at_rest = |point: Vec3| {
                path.map_or(point, |path| {
                    let start = point - path.rates_at(&point)[0] * (0.5 * seconds);
                    path.pose.inverse_transform_point(&start.into()).coords
                })
            };
            let load = |touch: &Touch| TriangleLoad {
                triangle: (first + mesh.nearest(&at_rest(touch.point))) as u64,
                impulse: touch.force * seconds,
                wear: touch.rubbing * seconds,
            };
            loads.extend(list.iter().filter(|touch| touch.wall == wall as u64).map(load));
            first += mesh.triangles().len();
        }
        if first == 0 {
            return loads;
        }
        loads.sort_by_key(|load| load.triangle);
        loads.dedup_by(|next, sum| {
            let same = next.triangle == sum.triangle;
            if same {
                (sum.impulse, sum.wear) = (sum.impulse + next.impulse, sum.wear + next.wear);
            }
            same
        });
        comm.all_gather(&loads)
    }
}
