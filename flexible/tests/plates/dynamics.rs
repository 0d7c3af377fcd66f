//! Frequencies, and the integrators' orders and damping.

use super::*;

/// The limits are Leissa's.
#[test]
fn a_square_has_its_frequencies() {
    let unit = (STEEL.density * STEEL.thickness / rigidity(&STEEL)).sqrt();
    let lowest = |supports: &[Support], count: usize| {
        let plate = Plate::new(Mesh::flat([1.0; 2], [count; 2]), STEEL, supports).unwrap();
        modes(&plate)
            .into_iter()
            .map(|mode| mode.0 * unit)
            .filter(|&it| it > 0.1)
            .collect::<Vec<_>>()
    };
    for (supports, expected) in [
        (edges().map(Support::Pinned).to_vec(), vec![19.579, 48.738]),
        (edges().map(Support::Clamped).to_vec(), vec![35.454]),
        (vec![Support::Clamped(ROOT)], vec![3.471, 8.510]),
        (vec![], vec![13.486, 19.617]),
    ] {
        lowest(&supports, 8)
            .into_iter()
            .zip(expected)
            .for_each(|(found, it)| assert_near(found, it, 2e-4));
    }
    let [coarse, fine] =
        [4, 8].map(|count| 19.739 - lowest(&edges().map(Support::Pinned), count)[0]);
    assert_near(coarse / fine, 4.0, 0.1);
}

/// A cantilever that swings a little in its lowest mode, which is one harmonic oscillator.
struct Swing {
    integrator: Integrator,
    state: State,
    frequency: f64,
    tip: Place,
    amplitude: f64,
}

impl Swing {
    fn new(method: Method, solver: LinearSolver, damping: f64) -> Self {
        let section = Section { thickness: 0.1, damping, ..STEEL };
        let plate =
            Plate::new(Mesh::flat([1.0, 0.5], [2, 1]), section, &[Support::Clamped(ROOT)]).unwrap();
        let ((frequency, mode), tip) = (modes(&plate).swap_remove(0), plate.mesh.place([1.0, 0.5]));
        let start: Vec<_> =
            plate.mesh.rest.iter().zip(&mode).map(|(rest, by)| rest + by * 1e-5).collect();
        let (amplitude, rates) = (tip.of(&start).z, still(&plate));
        let integrator = Integrator::new(plate.into(), method, solver, 1e-14).unwrap();
        let state = integrator.state(start, rates, &Loads::default()).unwrap();
        Self { integrator, state, frequency, tip, amplitude }
    }

    /// Takes a step of so many radians, and returns where the tip is over where it began.
    fn step(&mut self, phase: f64) -> f64 {
        self.state = self
            .integrator
            .step(&self.state, phase / self.frequency, [&Loads::default(); 2])
            .unwrap();
        self.tip.of(&self.state.coordinates).z / self.amplitude
    }
}

#[test]
fn each_integrator_has_its_order_with_either_solver() {
    for (method, order) in [
        (Method::HalfImplicit, 1.0),
        (Method::ImplicitEuler, 1.0),
        (Method::LinearisedEuler, 1.0),
        (Method::Trapezoidal, 2.0),
        (Method::Newmark { gamma: 0.5 }, 2.0),
        (Method::Newmark { gamma: 0.6 }, 1.0),
        (Method::Hht { alpha: -0.2 }, 2.0),
    ] {
        for solver in [LinearSolver::Direct, LinearSolver::Minres] {
            let [coarse, fine] = [500, 1000].map(|count| {
                let mut swing = Swing::new(method, solver, 0.0);
                (0..count).fold(0.0, |_, _| swing.step(2.0 / f64::from(count))) - 2f64.cos()
            });
            assert!(
                ((coarse / fine).log2() - order).abs() < 0.05,
                "{method:?}: {coarse} and {fine}"
            );
        }
    }
}

/// Of a swing `A r^n cos(n b + c)`, `x(n)² - x(n - 1) x(n + 1)` falls by `r²` in a step.
fn spectral_radius(mut swing: Swing, phase: f64) -> f64 {
    let x: Vec<f64> = (0..14).map(|_| swing.step(phase)).collect();
    let measure = |n: usize| x[n] * x[n] - x[n - 1] * x[n + 1];
    (measure(12) / measure(11)).sqrt()
}

#[test]
fn integrators_and_material_damp_as_they_should() {
    let radius =
        |method, phase| spectral_radius(Swing::new(method, LinearSolver::Direct, 0.0), phase);
    assert_near(radius(Method::Hht { alpha: -0.2 }, 1.0), 0.990607, 1e-6);
    assert_near(radius(Method::Hht { alpha: -0.2 }, 1e3), 0.8 / 1.2, 0.01);
    assert_near(radius(Method::ImplicitEuler, 1.0), 0.5f64.sqrt(), 1e-6);
    assert_near(radius(Method::Trapezoidal, 1.0), 1.0, 1e-6);

    let swing = Swing::new(Method::Trapezoidal, LinearSolver::Direct, 2e-4);
    let ratio = 0.5 * 2e-4 * swing.frequency;
    assert_near(-spectral_radius(swing, 0.05).ln() / 0.05, ratio, 0.002);
}

#[test]
fn the_half_implicit_step_is_stable_and_near_its_limit() {
    let cloth =
        Section { thickness: 0.01, density: 7200.0, young: 2e6, poisson: 0.3, damping: 0.0 };
    let plate = Plate::new(Mesh::flat([1.0; 2], [4; 2]), cloth, &[Support::Node([4, 4])]).unwrap();
    let loads = Loads { gravity: Vec3::z() * -9.81, ..Loads::default() };
    let mut integrator =
        Integrator::new(plate.clone().into(), Method::HalfImplicit, LinearSolver::Direct, 0.0)
            .unwrap();
    let start = integrator.state(plate.mesh.rest.clone(), still(&plate), &loads).unwrap();
    let step = integrator.stable_step(&start, &loads).unwrap();
    let mut balance = |step: f64| {
        let end = (0..40)
            .fold(start.clone(), |state, _| integrator.step(&state, step, [&loads; 2]).unwrap());
        let energies = plate.energies(end.both(), &loads.gravity);
        energies.iter().sum::<f64>() / energies[2]
    };
    let (safe, beyond) = (balance(step), balance(1.3 * step));
    assert!(safe.abs() < 0.05 && (beyond.is_nan() || beyond.abs() > 1.0), "{safe} and {beyond}");
}

/// A mass is held by the same constraint twice, and the two share the load.
#[test]
fn minres_bears_a_redundant_constraint() {
    let mut matrix = Matrix::new(3, [[1, 0], [2, 0]].into_iter());
    matrix.add([0, 0], &(Block::identity() * 5.0));
    [1, 2].into_iter().for_each(|row| matrix.add([row, 0], &Block::identity()));
    let (force, zero) = (Vec3::new(2.0, 4.0, -6.0), Vec3::zeros());
    let found = LinearSolver::Minres.solve(matrix, &[force, zero, zero], &[zero; 3]).unwrap();
    assert!(
        found[0].norm() < 1e-9 && found[1..].iter().all(|it| (it - 0.5 * force).norm() < 1e-9),
        "{found:?}"
    );
}
