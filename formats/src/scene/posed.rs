//! The shape that a moving wall has come to, for the analysis of a frame.

use super::funnels;
use scree_core::Vec3;
use scree_core::geometry::{Aabb, Dimples, Mesh, Profile, WallShape};
use scree_core::model::Pose;
use std::sync::Arc;

/// A block that has turned, or a revolved wall that has tilted, becomes a mesh without dimples.
pub(super) fn shape(shape: &WallShape, pose: &Pose) -> WallShape {
    let moved = |point: Vec3| pose.transform_point(&point.into()).coords;
    let mesh = |triangles: &[[Vec3; 3]]| {
        let triangles: Vec<_> = triangles.iter().map(|corners| corners.map(moved)).collect();
        WallShape::Mesh(Arc::new(Mesh::new(&triangles)))
    };
    let (upright, rise) = ((pose.rotation * Vec3::z()).z > 1.0 - 1e-14, moved(Vec3::zeros()).z);
    let raised = |profile: &Profile| Profile {
        points: profile.points.iter().map(|&[r, z]| [r, z + rise]).collect(),
        axis_at: moved(Vec3::new(profile.axis_at[0], profile.axis_at[1], 0.0)).xy().into(),
    };
    match shape {
        WallShape::Plane { point, normal } => {
            WallShape::Plane { point: moved(*point), normal: pose.rotation * normal }
        }
        WallShape::Mesh(triangles) => mesh(&triangles.as_given()),
        WallShape::Box(block) if pose.rotation.angle() == 0.0 => {
            WallShape::Box(Aabb::around([block.min, block.max].map(moved)))
        }
        WallShape::Box(block) => mesh(&faces(block)),
        WallShape::Revolved(profile) if upright => WallShape::Revolved(raised(profile)),
        WallShape::Dimpled(profile, dimples) if upright => {
            let (z, turn) = (dimples.z.map(|z| z + rise), pose.rotation.scaled_axis().z);
            WallShape::Dimpled(raised(profile), Dimples { z, turn, ..*dimples })
        }
        WallShape::Revolved(profile) | WallShape::Dimpled(profile, _) => {
            mesh(&funnels::triangles(profile, 1))
        }
    }
}

fn faces(block: &Aabb) -> Vec<[Vec3; 3]> {
    let corner =
        |bits: usize| Vec3::from_fn(|axis, _| [block.min, block.max][bits >> axis & 1][axis]);
    let faces = [(1, 2, 4), (2, 4, 1), (4, 1, 2)].into_iter().flat_map(|(a, b, across)| {
        [0, across].into_iter().flat_map(move |at| [a, b].map(|by| [at, at | by, at | a | b]))
    });
    faces.map(|triangle| triangle.map(corner)).collect()
}

/// A wall for a picture, without dimples. A plane is the shadow that `near` casts on it.
pub fn wall_triangles(shape: &WallShape, near: &Aabb) -> Vec<[Vec3; 3]> {
    match shape {
        WallShape::Plane { point, normal } => {
            let middle = near.center() - normal * normal.dot(&(near.center() - point));
            let first = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize();
            let [u, v] =
                [first, normal.cross(&first)].map(|way| way * (0.5 * near.size().dot(&way.abs())));
            [u, -u]
                .iter()
                .zip([v, -v])
                .map(|(u, v)| [-u - v, u - v, u + v].map(|by| middle + by))
                .collect()
        }
        WallShape::Box(block) => faces(block),
        WallShape::Mesh(mesh) => mesh.as_given(),
        WallShape::Revolved(profile) | WallShape::Dimpled(profile, _) => {
            funnels::triangles(profile, 1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use scree_core::geometry::wall_points;
    use scree_core::model::Movement;

    #[test]
    fn a_posed_shape_is_as_far_from_a_point_that_moved_with_it() {
        let profile = Profile { points: vec![[0.5, 0.0], [0.5, 1.0]], axis_at: [0.1, 0.0] };
        let (diameter, depth, spacing) = (0.16, 0.02, 0.2);
        let dimples = Dimples {
            radius: 0.5,
            z: [0.0, 1.0],
            inside: true,
            diameter,
            depth,
            spacing,
            turn: 0.0,
        };
        let distance = |shape: &WallShape, point: Vec3| {
            let mut found = Vec::new();
            wall_points([(0, shape)], &point, 0.2, 0.0, &mut found);
            found[0].distance
        };
        let point = Vec3::new(0.57, 0.01, 0.11);
        for (wall, tilted_too) in [
            (WallShape::Plane { point: Vec3::zeros(), normal: Vec3::z() }, true),
            (WallShape::Box(Aabb { min: -Vec3::repeat(0.5), max: Vec3::repeat(0.5) }), true),
            (WallShape::Revolved(profile.clone()), true),
            (WallShape::Dimpled(profile, dimples), false),
        ] {
            for (axis, spin) in [(Vec3::z(), 0.0), (Vec3::z(), 0.7), (Vec3::x(), 0.7)] {
                let (velocity, about) = (Vec3::new(1.0, 2.0, 3.0), Vec3::y());
                let pose = Movement { velocity, about, axis, spin, ..Default::default() }.pose(1.0);
                let moved = pose.transform_point(&point.into()).coords;
                let error = distance(&shape(&wall, &pose), moved) - distance(&wall, point);
                assert!(error.abs() < 1.1e-3 || (axis.z == 0.0 && !tilted_too), "{wall:?}");
            }
        }
    }
}
