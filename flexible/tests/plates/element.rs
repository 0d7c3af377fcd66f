//! The forces are the energy's gradient, and the stiffness is theirs.

use super::*;
use nalgebra::Rotation3;

/// A torus's outer half, whose edges are held.
fn tyre(section: Section) -> Plate {
    let node = |at: usize| {
        let (turn, (sine, cosine)) =
            (std::f64::consts::PI / 4.0, (std::f64::consts::PI / 4.0 * at as f64).sin_cos());
        [[0.2 + 0.1 * sine, -0.1 * cosine], [0.1 * turn * cosine, 0.1 * turn * sine]]
    };
    let supports = [2, 3].map(|at| Support::Pinned(edges()[at]));
    Plate::new(Mesh::revolved(&[0, 1, 2, 3, 4].map(node), 8), section, &supports).unwrap()
}

fn rough(plate: &Plate, seed: f64, size: f64) -> Vec<Vec3> {
    let part = |at: usize| size * (seed * (at * at) as f64).sin();
    let mut all: Vec<_> =
        (0..plate.mesh.rest.len()).map(|at| Vec3::from_fn(|axis, _| part(3 * at + axis))).collect();
    plate.project(&mut all);
    all
}

fn moved(all: &[Vec3], by: f64, way: &[Vec3]) -> Vec<Vec3> {
    all.iter().zip(way).map(|(at, way)| at + way * by).collect()
}

#[test]
fn rigid_motion_makes_no_force_however_damped() {
    let plate = tyre(Section { damping: 1.0, ..STEEL });
    let (turn, spin) = (Rotation3::new(Vec3::new(1.0, -2.0, 0.5)), Vec3::new(3.0, 1.0, 2.0));
    let shift = |at: usize| Vec3::repeat(f64::from(at.is_multiple_of(3)));
    let coordinates: Vec<_> =
        plate.mesh.rest.iter().enumerate().map(|(at, it)| turn * it + shift(at)).collect();
    let rates: Vec<_> =
        coordinates.iter().enumerate().map(|(at, it)| spin.cross(it) + shift(at)).collect();
    let forces = plate.forces([&coordinates, &rates], &Loads::default());
    assert!(forces.iter().all(|force| force.norm() < 1e-12 * STEEL.young * STEEL.thickness));
}

#[test]
fn forces_and_stiffness_are_derivatives() {
    // Thick and soft, so that bending and pressure count beside stretching.
    let plate = tyre(Section { thickness: 0.1, young: 1e5, ..STEEL });
    let (at, way) =
        (moved(&plate.mesh.rest, 1.0, &rough(&plate, 1.0, 0.004)), rough(&plate, 2.0, 1.0));
    let (rates, [behind, ahead]) = (still(&plate), [-1e-7, 1e-7].map(|by| moved(&at, by, &way)));
    let energy = |at: &[Vec3]| plate.energies([at, &rates], &Vec3::zeros())[1];
    let power: f64 = plate
        .forces([&at, &rates], &Loads::default())
        .iter()
        .zip(&way)
        .map(|(f, v)| f.dot(v))
        .sum();
    assert_near((energy(&behind) - energy(&ahead)) / 2e-7, power, 1e-6);

    // Gauss's rule keeps the pressure's stiffness symmetric only nearly.
    for (pressure, share) in [(0.0, 1e-6), (2e4, 1e-3)] {
        let loads = Loads { pressure, ..Loads::default() };
        let mut change = moved(
            &plate.forces([&behind, &rates], &loads),
            -1.0,
            &plate.forces([&ahead, &rates], &loads),
        );
        plate.project(&mut change);
        let found = plate
            .matrix([&at, &rates], &loads, Weights { mass: 0.0, material: 1.0, geometric: 1.0 })
            .times(&way);
        let size = |all: &[Vec3]| all.iter().map(Vec3::norm_squared).sum::<f64>().sqrt();
        let error = size(&moved(&found, -1.0 / 2e-7, &change)) / size(&found);
        assert!(error < share, "{error}");
    }
}

#[test]
fn only_rigid_motions_are_free_of_strain() {
    let plate = Plate::new(Mesh::flat([0.1, 0.15], [1, 1]), STEEL, &[]).unwrap();
    let matrix = plate.matrix(
        [&plate.mesh.rest, &still(&plate)],
        &Loads::default(),
        Weights { material: 1.0, ..Weights::default() },
    );
    let dense = nalgebra::DMatrix::from_fn(36, 36, |row, column| {
        let mut unit = still(&plate);
        unit[column / 3][column % 3] = 1.0;
        matrix.times(&unit)[row / 3][row % 3]
    });
    let values = dense.symmetric_eigenvalues();
    assert_eq!(values.iter().filter(|&&value| value < 1e-10 * values.max()).count(), 6);
}

#[test]
fn bad_plates_are_refused_by_cause() {
    let square = || Mesh::flat([1.0; 2], [2; 2]);
    for section in [Section { poisson: 0.6, ..STEEL }, Section { young: f64::NAN, ..STEEL }] {
        assert_eq!(Plate::new(square(), section, &[]).err(), Some(Fault::Material));
    }
    assert_eq!(
        Plate::new(Mesh::flat([1.0, 0.0], [2; 2]), STEEL, &[]).err(),
        Some(Fault::Degenerate([0, 0]))
    );
    let mut folded = square();
    folded.rest[3 * 8].x = -1.0;
    assert_eq!(Plate::new(folded, STEEL, &[]).err(), Some(Fault::Degenerate([1, 1])));
}
