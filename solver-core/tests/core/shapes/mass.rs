//! Volume, centre, inertia, radius and thickness.

use super::*;
use nalgebra::Matrix3;
use scree_core::shape::Flaw;
use std::f64::consts::{PI, TAU};

#[track_caller]
fn expect(shape: &Shape, volume: f64, inertia: Matrix3<f64>, tolerance: f64) {
    assert!((shape.volume / volume - 1.0).abs() < tolerance, "{} against {volume}", shape.volume);
    let error = (shape.inertia - inertia).norm() / inertia.norm();
    assert!(error < tolerance, "{} against {inertia}", shape.inertia);
}

fn diagonal(x: f64, y: f64, z: f64) -> Matrix3<f64> {
    Matrix3::from_diagonal(&v(x, y, z))
}

fn triangles(shape: &Shape) -> Vec<[Vec3; 3]> {
    let (vertices, faces) = shape.surface();
    faces.iter().map(|face| face.map(|at| vertices[at as usize])).collect()
}

/// The volume, the height of the centre and the inertia of a solid of revolution, by slices.
fn sliced(heights: [f64; 2], radius_squared: impl Fn(f64) -> f64) -> (f64, f64, Matrix3<f64>) {
    let step = (heights[1] - heights[0]) / 1e5;
    let sum = |weight: &dyn Fn(f64, f64) -> f64| -> f64 {
        let slices = (0..100_000).map(|slice| heights[0] + step * (f64::from(slice) + 0.5));
        slices.map(|z| PI * radius_squared(z) * step * weight(z, radius_squared(z))).sum()
    };
    let volume = sum(&|_, _| 1.0);
    let center = sum(&|z, _| z) / volume;
    let across = sum(&|z, squared| squared / 4.0 + (z - center).powi(2)) / volume;
    (volume, center, diagonal(across, across, sum(&|_, squared| squared / 2.0) / volume))
}

#[test]
fn simple_solids_have_their_closed_forms() {
    let block = Shape::cuboid(v(1.0, 2.0, 3.0)).unwrap();
    expect(&block, 6.0, diagonal(13.0, 10.0, 5.0) / 12.0, 1e-14);
    let cylinder = Shape::cylinder(2.0, 3.0).unwrap();
    expect(&cylinder, 12.0 * PI, diagonal(1.75, 1.75, 2.0), 1e-14);
    let ellipsoid = Shape::ellipsoid(v(1.0, 2.0, 3.0)).unwrap();
    expect(&ellipsoid, 8.0 * PI, diagonal(13.0, 10.0, 5.0) / 5.0, 1e-14);
    let capsule = Shape::capsule(1.0, 5.0).unwrap();
    let (volume, _, inertia) = sliced([-2.5, 2.5], |z| 1.0 - (z.abs() - 1.5).max(0.0).powi(2));
    expect(&capsule, volume, inertia, 1e-8);
    let sizes = [block, cylinder, ellipsoid, capsule].map(|it| [it.radius, it.thickness]);
    assert_eq!(sizes, [[3.5f64.sqrt(), 1.0], [2.5, 3.0], [3.0, 2.0], [2.5, 2.0]]);
}

#[test]
fn a_tetrahedron_is_thinnest_between_two_edges() {
    let offset = v(10.0, -20.0, 30.0);
    let points = [v(1.0, 1.0, 1.0), v(1.0, -1.0, -1.0), v(-1.0, 1.0, -1.0), v(-1.0, -1.0, 1.0)];
    let shape = Shape::hull(&points.map(|at| at + offset)).unwrap();
    expect(&shape, 8.0 / 3.0, diagonal(0.4, 0.4, 0.4), 1e-13);
    assert!((shape.center - offset).norm() < 1e-13);
    assert!((shape.thickness - 2.0).abs() < 1e-13);
}

#[test]
fn a_hull_has_whole_faces_whatever_points_are_on_them() {
    let counts = |shape: &Shape| match &shape.pieces[0].form {
        Form::Hull(hull) => (hull.faces.len(), hull.triangles().count()),
        _ => unreachable!(),
    };
    let mut random = seeded(2);
    for round in 0..40 {
        // Turned, and rounded as in a mesh file.
        let turn = if round == 0 { Turn::identity() } else { any_turn(&mut random) };
        let stored =
            |at: Vec3| (turn * at).map(|x| if round % 2 == 0 { x } else { f64::from(x as f32) });
        let lattice =
            (0..250).map(|i| v(f64::from(i % 5), f64::from(i / 5 % 5), f64::from(i / 25 % 5)));
        let cube = Shape::hull(&lattice.map(stored).collect::<Vec<_>>()).unwrap();
        expect(&cube, 64.0, diagonal(8.0, 8.0, 8.0) / 3.0, 1e-5);
        assert_eq!(counts(&cube), (6, 12));
        let angles = (0..96).map(|i| (TAU * f64::from(i / 2) / 48.0, f64::from(i % 2)));
        let rims: Vec<_> =
            angles.map(|(angle, z)| stored(v(angle.cos(), angle.sin(), z))).collect();
        let prism = Shape::hull(&rims).unwrap();
        assert!((prism.volume - 24.0 * (TAU / 48.0).sin()).abs() < 1e-5);
        assert_eq!(counts(&prism), (50, 188));
    }
}

#[test]
fn overlapping_pieces_count_once() {
    let (volume, center, inertia) =
        sliced([-1.0, 1.6], |z| (1.0 - z * z).max(0.49 - (z - 0.9).powi(2)));
    let turn = any_turn(&mut seeded(3));
    let spheres = [(Vec3::zeros(), 1.0), (turn * v(0.0, 0.0, 0.9), 0.7), (v(0.1, 0.0, 0.0), 0.5)];
    let (clump, axes) = (Shape::clump(&spheres).unwrap(), turn.to_rotation_matrix());
    expect(&clump, volume, axes * inertia * axes.transpose(), 2e-4);
    assert!((clump.center - turn * v(0.0, 0.0, center)).norm() < 2e-4);
    assert!((clump.radius - (1.6 - center)).abs() < 2e-4 && clump.thickness == 1.0);

    let part = |x| (Shape::cuboid(v(2.0, 1.0, 1.0)).unwrap(), v(x, 0.0, 0.0), Turn::identity());
    let bar = Shape::compound(&[part(0.0), part(1.0), part(3.0)]).unwrap();
    expect(&bar, 5.0, diagonal(2.0, 26.0, 26.0) / 12.0, 2e-4);
    for (name, shape) in convex_shapes() {
        let member = (shape.clone(), Vec3::zeros(), turn);
        let twice = Shape::compound(&[member.clone(), member]).unwrap();
        assert!((twice.volume / shape.volume - 1.0).abs() < 1e-3, "{name}");
    }
}

#[test]
fn many_overlapping_pieces_count_once() {
    let turn = any_turn(&mut seeded(6));
    let axes = turn.to_rotation_matrix();
    // Spheres so close that they all overlap, and a chain in which each meets only the next.
    for spacing in [0.004, 1.5] {
        let spheres: Vec<_> =
            (0..250).map(|at| (turn * v(0.0, 0.0, spacing * f64::from(at)), 1.0)).collect();
        let (volume, center, inertia) = sliced([-1.0, 249.0 * spacing + 1.0], |z| {
            1.0 - (z - spacing * (z / spacing).round().clamp(0.0, 249.0)).powi(2)
        });
        let clump = Shape::clump(&spheres).unwrap();
        expect(&clump, volume, axes * inertia * axes.transpose(), 2e-4);
        assert!((clump.center - turn * v(0.0, 0.0, center)).norm() < 2e-4 * clump.radius);
    }
    let block = Shape::cuboid(v(2.0, 1.0, 1.0)).unwrap();
    let part = |at| (block.clone(), v(f64::from(at) / 33.0, 0.0, 0.0), Turn::identity());
    let bar = Shape::compound(&(0..100).map(part).collect::<Vec<_>>()).unwrap();
    expect(&bar, 5.0, diagonal(2.0, 26.0, 26.0) / 12.0, 2e-4);
}

#[test]
fn the_radius_of_a_compound_is_its_farthest_reach() {
    let mut random = seeded(4);
    for (name, shape) in convex_shapes() {
        let far = (shape, v(3.0, 1.0, 0.5), any_turn(&mut random));
        let both =
            Shape::compound(&[(Shape::ball(1.2), Vec3::zeros(), Turn::identity()), far]).unwrap();
        let reaches = (0..20_000).map(|_| both.extent(&any_vector(&mut random).normalize()));
        let farthest = reaches.fold(0.0, f64::max);
        assert!((1.0..1.001).contains(&(both.radius / farthest)), "{name}");
    }
}

#[test]
fn a_closed_mesh_is_solid_and_an_open_one_is_a_sheet() {
    let mut faces = triangles(&Shape::cuboid(v(1.0, 2.0, 3.0)).unwrap());
    faces.iter_mut().flatten().for_each(|at| at.x += 5.0);
    for _ in 0..2 {
        let mesh = Shape::mesh(&faces).unwrap();
        expect(&mesh, 6.0, diagonal(13.0, 10.0, 5.0) / 12.0, 1e-13);
        assert!((mesh.center - v(5.0, 0.0, 0.0)).norm() < 1e-13);
        faces.iter_mut().for_each(|corners| corners.reverse());
    }
    let sheet = Shape::mesh(&faces[..2]).unwrap();
    assert_eq!(sheet.volume, 0.0);
    assert!((sheet.inertia - diagonal(4.0, 1.0, 5.0) / 12.0).norm() < 1e-13);
}

#[test]
fn surfaces_are_closed_and_face_outwards() {
    for (name, shape) in convex_shapes() {
        let faces = triangles(&shape);
        let volume: f64 = faces.iter().map(|[a, b, c]| a.cross(b).dot(c) / 6.0).sum();
        assert!(Shape::is_closed(&faces), "{name}");
        assert!((0.93..1.0 + 1e-9).contains(&(volume / shape.volume)), "{name}");
    }
}

#[test]
fn what_is_no_solid_is_refused() {
    let flaw = |shape: Result<Shape, Flaw>| shape.unwrap_err();
    assert_eq!(flaw(Shape::cuboid(v(1.0, 0.0, 1.0))), Flaw::Size);
    assert_eq!(flaw(Shape::ellipsoid(v(1.0, f64::NAN, 1.0))), Flaw::Size);
    assert_eq!(flaw(Shape::capsule(1.0, 1.9)), Flaw::ShortCapsule);
    assert_eq!(flaw(Shape::clump(&[])), Flaw::Empty);
    for points in
        [vec![], vec![Vec3::x(); 5], corners(v(1.0, 0.0, 0.0)), corners(v(1.0, 1.0, 1e-9))]
    {
        assert_eq!(flaw(Shape::hull(&points)), Flaw::FlatHull);
    }
    let mut random = seeded(5);
    let round: Vec<_> = (0..1100).map(|_| any_vector(&mut random).normalize()).collect();
    assert_eq!(flaw(Shape::hull(&round)), Flaw::LargeHull);
}
