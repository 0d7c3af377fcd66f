//! Plates against closed forms and published values.

mod dynamics;
mod element;
mod statics;

use scree_flexible::*;

const STEEL: Section =
    Section { thickness: 0.01, density: 7800.0, young: 2e11, poisson: 0.3, damping: 0.0 };

const ROOT: Edge = Edge { across: 0, far: false };

fn edges() -> [Edge; 4] {
    [0, 1, 2, 3].map(|at| Edge { across: at / 2, far: at % 2 == 1 })
}

/// N m.
fn rigidity(section: &Section) -> f64 {
    section.young * section.thickness.powi(3) / (12.0 * (1.0 - section.poisson.powi(2)))
}

fn still(plate: &Plate) -> Vec<Vec3> {
    vec![Vec3::zeros(); plate.mesh.rest.len()]
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() < share, "{found} is not {expected} within {share}");
}

/// The modes across a flat plate, lowest first: each one's angular frequency and its coordinates.
fn modes(plate: &Plate) -> Vec<(f64, Vec<Vec3>)> {
    let mut free = vec![Vec3::z(); plate.mesh.rest.len()];
    plate.project(&mut free);
    let free: Vec<usize> = (0..free.len()).filter(|&at| free[at].z > 0.5).collect();
    let spread = |values: &[f64]| {
        let mut all = still(plate);
        free.iter().zip(values).for_each(|(&at, &value)| all[at].z = value);
        all
    };
    let dense = |weights: Weights| {
        let matrix = plate.matrix([&plate.mesh.rest, &still(plate)], &Loads::default(), weights);
        let mut dense = nalgebra::DMatrix::<f64>::identity(free.len(), free.len());
        for mut column in dense.column_iter_mut() {
            let product = matrix.times(&spread(column.as_slice()));
            column.iter_mut().zip(&free).for_each(|(entry, &at)| *entry = product[at].z);
        }
        dense
    };
    let mass = dense(Weights { mass: 1.0, ..Weights::default() });
    let whitening = mass.cholesky().unwrap().l().try_inverse().unwrap();
    let stiffness =
        &whitening * dense(Weights { material: 1.0, ..Weights::default() }) * whitening.transpose();
    let eigen = stiffness.symmetric_eigen();
    let shapes = whitening.transpose() * eigen.eigenvectors;
    let mode =
        |at: usize| (eigen.eigenvalues[at].max(0.0).sqrt(), spread(shapes.column(at).as_slice()));
    let mut modes: Vec<_> = (0..free.len()).map(mode).collect();
    modes.sort_by(|a, b| a.0.total_cmp(&b.0));
    modes
}
