//! Shapes on walls, and on the seams in them.

use super::*;
use scree_core::geometry::{Aabb, Mesh, Profile, WallShape};
use scree_core::shape::{Moving, Obstacle, Scope, Travel, collide_walls, meet_obstacles};
use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

const SUNK: f64 = 0.003;

fn on_walls(body: &Placed, walls: &[WallShape], margin: f64) -> Vec<Point> {
    let mut found = Vec::new();
    collide_walls(body, &walls.iter().enumerate().collect::<Vec<_>>(), margin, &mut found);
    found.into_iter().map(|(_, point)| point).collect()
}

/// Squares of this side from -6 to 6, in two triangles each.
fn tiles(side: f64, height: impl Fn(f64) -> f64) -> Vec<[Vec3; 3]> {
    let count = (12.0 / side) as i32;
    let at = |i: i32, j: i32| [i, j].map(|k| f64::from(k) * side - 6.0);
    let cells = (0..count * count).map(|cell| (cell % count, cell / count));
    let halves = cells
        .flat_map(|(i, j)| [at(i + 1, j), at(i, j + 1)].map(|it| [at(i, j), it, at(i + 1, j + 1)]));
    halves.map(|corners| corners.map(|[x, y]| v(x, y, height(x)))).collect()
}

fn mesh(triangles: &[[Vec3; 3]]) -> WallShape {
    WallShape::Mesh(Arc::new(Mesh::new(triangles)))
}

fn revolved(points: &[[f64; 2]]) -> WallShape {
    WallShape::Revolved(Profile { points: points.to_vec(), axis_at: [0.0; 2] })
}

fn floor() -> WallShape {
    WallShape::Plane { point: Vec3::zeros(), normal: Vec3::z() }
}

/// Sunk a little into the plane z = 0: on a face, on an edge or anyhow, and often over a seam.
fn standing<'a>(shape: &'a Shape, random: &mut Pcg64, round: usize) -> Placed<'a> {
    let tilt = [Vec3::zeros(), Vec3::x() * FRAC_PI_2, Vec3::y() * 0.6, 1e-4 * any_vector(random)];
    let turn = tilt.get(round % 6).map_or_else(|| any_turn(random), |tilt| Turn::new(*tilt));
    let mut body = placed(shape, Vec3::zeros(), turn);
    body.position.z = reach(&body, &-Vec3::z()) - SUNK;
    let foot = lowest(&on_walls(&body, &[floor()], 0.0)).unwrap().at;
    let shift = any_vector(random) * [0.0, SUNK, 1.5][round / 6 % 3] - foot;
    body.position += v(shift.x, shift.y, 0.0);
    body
}

#[test]
fn every_kind_of_floor_bears_as_a_plane_does() {
    let halves = [-9.0, 0.0].map(|x| Aabb { min: v(x, -9.0, -1.0), max: v(x + 9.0, 9.0, 0.0) });
    let floors = [
        ("mesh", vec![mesh(&tiles(3.0, |_| 0.0))]),
        ("fine mesh", vec![mesh(&tiles(0.5, |_| 0.0))]),
        ("blocks", halves.map(WallShape::Box).to_vec()),
        ("disc", vec![revolved(&[[0.0, 0.0], [1.0, 0.0], [9.0, 0.0]])]),
        ("two at once", vec![floor(), WallShape::Box(halves[0])]),
    ];
    let slabs = halves.map(|it| (Shape::cuboid(it.size()).unwrap(), it.center(), Turn::identity()));
    let parts =
        [("compound", Shape::compound(&slabs)), ("mesh part", Shape::mesh(&tiles(3.0, |_| 0.0)))];
    let (mut random, mut faults) = (seeded(12), Vec::new());
    for (name, shape) in convex_shapes() {
        for round in 0..108 {
            let body = standing(&shape, &mut random, round);
            let bearing = |points: Vec<Point>| {
                points.into_iter().filter(|it| it.gap < 0.0).collect::<Vec<_>>()
            };
            let wanted = bearing(on_walls(&body, &[floor()], 0.1));
            let on_parts = parts.iter().map(|(name, part)| {
                let part = part.as_ref().unwrap();
                (
                    name,
                    points(&body, &placed(part, part.center, Turn::identity()), 0.1, Narrow::Gjk),
                )
            });
            for (floor, found) in floors
                .iter()
                .map(|(name, walls)| (name, on_walls(&body, walls, 0.1)))
                .chain(on_parts)
            {
                let trips = found.iter().any(|point| point.normal.z > -1.0 + 1e-9);
                let found = bearing(found);
                let known = |point: &Point| {
                    found.iter().any(|it| {
                        (it.at - point.at).norm() < 0.05 && (it.gap - point.gap).abs() < 2e-4
                    })
                };
                if trips || found.len() != wanted.len() || !wanted.iter().all(known) {
                    faults.push(format!(
                        "{name} on {floor}, round {round}: trips {trips}, {} of {} points",
                        found.len(),
                        wanted.len()
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn a_shape_that_comes_down_on_a_join_has_the_points_of_a_plane() {
    let halves = [-9.0, 0.0].map(|x| Aabb { min: v(x, -9.0, -1.0), max: v(x + 9.0, 9.0, 0.0) });
    let (mut random, mut faults) = (seeded(14), Vec::new());
    for (name, shape) in convex_shapes() {
        for round in 0..600 {
            let mut placed = standing(&shape, &mut random, round);
            placed.position.z += SUNK * [1.0, 1.5, 10.0, 0.5][round / 18 % 4];
            let (shift, turn) = (0.05 * any_vector(&mut random), 0.05 * any_vector(&mut random));
            let own = Moving { placed, travel: Travel { center: placed.position, shift, turn } };
            let [wanted, found] =
                [vec![floor()], halves.map(WallShape::Box).to_vec()].map(|walls| {
                    let (shift, travel, mut found) = (Vec3::zeros(), Travel::default(), Vec::new());
                    let walls: Vec<_> =
                        walls.iter().map(|shape| Obstacle::Wall { shape, shift, travel }).collect();
                    let scope = Scope { margin: 0.1, narrow: Narrow::Gjk };
                    meet_obstacles(&own, &walls, scope, |touch| found.push(touch.point));
                    found
                });
            let known = |point: &Point| {
                found.iter().any(|it| {
                    (it.at - point.at).norm() < 0.05 && (it.normal - point.normal).norm() < 1e-6
                })
            };
            if found.len() != wanted.len() || !wanted.iter().all(known) {
                faults.push(format!("{name}, round {round}: {found:.4?}\n  for {wanted:.4?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn a_block_does_not_catch_on_the_foot_of_a_ramp() {
    let (slope, block) = (0.1, Shape::cuboid(v(1.0, 1.0, 1.0)).unwrap());
    let walls = [mesh(&tiles(1.5, |x| slope * x.max(0.0)))];
    let ramp = v(slope, 0.0, -1.0).normalize();
    for step in -100..20 {
        let (front, turn) = (0.001 * f64::from(step), Turn::identity());
        let found = on_walls(&placed(&block, v(front - 0.5, 0.3, 0.5 - SUNK), turn), &walls, 0.2);
        let along =
            |normal: Vec3| found.iter().filter(|it| it.normal.dot(&normal) > 1.0 - 1e-9).count();
        assert!(along(-Vec3::z()) >= 4 && along(ramp) >= 2, "{front}: {found:?}");
        assert_eq!(along(-Vec3::z()) + along(ramp), found.len(), "{front}: {found:?}");
    }
}

#[test]
fn walls_of_revolution_are_met_where_dense_sampling_meets_them() {
    let profile = [[1.0, -3.0], [1.0, 0.0], [4.0, 2.0], [4.0, 6.0]];
    let (walls, mut random, mut met) = ([revolved(&profile)], seeded(13), 0);
    // The wall as upright lines, each a very thin capsule.
    let (along, count) =
        (|ends: &[[f64; 2]]| v(ends[1][0] - ends[0][0], 0.0, ends[1][1] - ends[0][1]), 240);
    let rods: Vec<_> = profile
        .windows(2)
        .map(|it| (it, Shape::capsule(1e-9, along(it).norm()).unwrap()))
        .collect();
    for (name, shape) in convex_shapes() {
        for round in 0..40 {
            let spot = any_vector(&mut random).component_mul(&v(4.0, 4.0, 4.0)) + v(0.0, 0.0, 2.5);
            let body = placed(&shape, spot, any_turn(&mut random));
            let mut least = f64::MAX;
            for ((ends, rod), line) in
                rods.iter().flat_map(|rod| (0..count).map(move |line| (rod, line)))
            {
                let round = Turn::new(Vec3::z() * TAU * f64::from(line) / f64::from(count));
                let middle = round * (v(ends[0][0], 0.0, ends[0][1]) + 0.5 * along(ends));
                let turn = round * Turn::rotation_between(&Vec3::z(), &along(ends)).unwrap();
                if (spot - middle).cross(&(turn * Vec3::z())).norm() < shape.radius + 0.6 {
                    least = least.min(distance(&body, &placed(rod, middle, turn)));
                }
            }
            let gap = lowest(&on_walls(&body, &walls, 0.6)).map_or(f64::MAX, |point| point.gap);
            match least {
                ..0.05 => assert!(gap < 0.08, "{name}, round {round}: {gap} against {least}"),
                ..0.4 => {
                    assert!(
                        (least - 0.03..1.12 * least + 0.003).contains(&gap),
                        "{name}, round {round}: {gap} against {least}"
                    );
                    met += 1;
                }
                _ => assert!(gap > 0.35, "{name}, round {round}: {gap} against {least}"),
            }
        }
    }
    assert!(met > 30, "{met}");
}

#[test]
fn a_box_in_a_tube_stands_on_its_corners() {
    let cube = Shape::cuboid(v(1.0, 1.0, 1.0)).unwrap();
    let body = placed(&cube, v(8.75f64.sqrt() - 0.5, 0.0, 0.0), Turn::identity());
    let found = on_walls(&body, &[revolved(&[[3.0, -5.0], [3.0, 5.0]])], 0.1);
    assert_eq!(found.len(), 4);
    for point in found {
        assert!(
            point.gap.abs() < 1e-12 && (3.0 * point.normal.xy() - point.at.xy()).norm() < 1e-12
        );
    }
}

#[test]
fn a_mesh_rests_on_planes_and_blocks_and_is_refused_elsewhere() {
    let (vertices, faces) = Shape::cuboid(v(1.0, 2.0, 1.0)).unwrap().surface();
    let triangles: Vec<_> = faces.iter().map(|face| face.map(|at| vertices[at as usize])).collect();
    let shape = Shape::mesh(&triangles).unwrap();
    let body = placed(&shape, v(0.0, 0.0, 0.5 - SUNK), Turn::identity());
    for wall in [floor(), WallShape::Box(Aabb { min: v(-5.0, -5.0, -1.0), max: v(5.0, 5.0, 0.0) })]
    {
        assert_eq!(shape.cannot_meet(&wall), None);
        let found = on_walls(&body, &[wall], 0.1);
        assert_eq!(found.len(), 4, "{found:?}");
        for point in found {
            assert!(
                (point.at.abs() - v(0.5, 1.0, SUNK)).norm() < 1e-8 && point.normal.z == -1.0,
                "{point:?}"
            );
        }
    }
    assert!(
        shape.cannot_meet(&mesh(&triangles)).is_some() && shape.cannot_meet_shape(&shape).is_some()
    );
}
