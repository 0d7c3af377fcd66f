//! Beds at rest, under the dial and under a tolerance.

use crate::rig::*;
use scree_core::backend::{Environment, Search, SubstepLaw};
use scree_core::halo::NoNeighbours;
use scree_core::model::Precision;
use scree_core::{Grain, Model, Vec3};

/// A chain of pebbles on the floor, each pressed `overlap` of a diameter into the one below.
fn chain(count: usize, overlap: f64) -> Vec<Grain> {
    let height = |id: usize| RADIUS * (1.0 + 2.0 * (1.0 - overlap) * id as f64);
    (0..count).map(|id| pebble(id, height(id) * Vec3::z())).collect()
}

fn weight(bodies: &[Grain]) -> f64 {
    bodies.iter().map(|body| body.mass * G).sum()
}

#[test]
fn a_change_of_substep_under_a_still_bed_leaves_its_floor_load() {
    let bodies = block(4, 30);
    let weight = weight(&bodies);
    let mut rig = Rig::new(model(bin(2.0 * PITCH), &bodies), bodies);
    let still = rig.run(3.0).pop().unwrap();
    let floor = still.wall_loads[0].force.z;
    assert!(still.motion.rms_speed() < 1e-3);
    assert!(
        (still.wall_loads.iter().map(|load| load.force.z).sum::<f64>() / -weight - 1.0).abs()
            < 1e-3
    );

    // A limit under one substep forces a shorter one, which then grows back.
    let substep = rig.stepper.plan().substep();
    for fraction in [0.5, 0.2, 0.05] {
        let mut reports: Vec<_> = (0..400).map(|_| rig.step(fraction * substep)).collect();
        reports.extend(rig.run(0.2));
        for report in reports {
            let share = report.wall_loads[0].force.z / floor;
            assert!((share - 1.0).abs() < 0.01, "{share} of the load at {fraction} of the substep");
        }
    }
}

#[test]
fn a_still_chain_overlaps_by_its_load_over_the_stiffness() {
    // It drops into place, since a contact at a gap of exactly nothing may rest there.
    let bodies = chain(20, -1e-4);
    let mut rig = Rig::new(model(bin(1.0), &bodies), bodies);
    let (substep, keep, recovery) = (1e-4, 0.99, 0.005);
    let release = Default::default();
    let law = SubstepLaw {
        substep,
        keep,
        recovery,
        slop: 0.0,
        fastest_push: 1.0,
        slowest_bounce: 1.0,
        jolt: 1.0,
        repays: true,
        last_substep: 0.0,
        release,
    };
    let search = Search { horizon: 5e-3, margin: 1e-3, longest: RADIUS, again: false, knock: 1.0 };
    for _ in 0..200 {
        let found =
            rig.backend.find_contacts(&Environment::of(&rig.model), &search, &mut NoNeighbours);
        let mut substeps = found.unwrap().begin(&law, None);
        substeps.sweep(50, 1, &mut NoNeighbours);
        substeps.commit(&mut NoNeighbours).unwrap();
    }
    // Between equal spheres the effective mass is half of one.
    let stiffness = 0.5 * keep * recovery / (1.0 - keep) / (substep * substep);
    for (below, pair) in rig.bodies().windows(2).enumerate() {
        let overlap = 2.0 * RADIUS - (pair[1].position.z - pair[0].position.z);
        let expected = (19 - below) as f64 * G / stiffness;
        assert!((overlap / expected - 1.0).abs() < 0.02, "{overlap} for {expected}");
    }
}

#[test]
fn a_deep_chain_comes_to_rest_within_each_target_and_never_passes_twice_it() {
    for target in [0.01, 0.001] {
        let bodies = chain(150, 0.0);
        let (weight, mut model) = (weight(&bodies), model(bin(1.0), &bodies));
        model.solver.max_overlap = target;
        let reports = Rig::new(model, bodies).run(6.0);
        let last = &reports[reports.len() - 1];
        assert!(reports.iter().all(|report| report.overlap < 2.0 * target));
        assert!(last.overlap < target, "{}", last.overlap);
        assert!(last.motion.rms_speed() < 1e-3, "{}", last.motion.rms_speed());
        assert!((last.wall_loads[0].force.z / -weight - 1.0).abs() < 0.01);
    }
}

#[test]
fn the_dial_does_the_same_for_sand_as_for_boulders() {
    let steps = [1e-3f64, 1e2].map(|scale| {
        let scaled =
            |body: Grain| Grain::sphere(body.id, 0, body.position * scale, RADIUS * scale, DENSITY);
        let bodies: Vec<Grain> = block(3, 8).into_iter().map(scaled).collect();
        let reports = Rig::new(model(bin(1.5 * PITCH * scale), &bodies), bodies).run(scale.sqrt());
        assert!(reports.iter().all(|report| report.overlap < 0.01));
        reports.iter().map(|report| report.sweeps).sum::<u64>() as f64
    });
    assert!((steps[0] / steps[1] - 1.0).abs() < 0.2, "{steps:?}");
}

#[test]
fn overlap_in_the_input_is_told_apart_and_let_out_without_a_jump() {
    let bodies = chain(10, 0.1);
    let mut rig = Rig::new(model(bin(1.0), &bodies), bodies);
    let reports = rig.run(4.0);
    assert!((reports[0].inherited_overlap - 0.1).abs() < 1e-6);
    assert!(reports.iter().all(|report| report.overlap < 0.005));
    // Slower than this, no pebble can rise by a tenth of its diameter.
    assert!(reports.iter().all(|report| report.motion.top_speed < (0.4 * G * RADIUS).sqrt()));
    let left = rig.stepper.deepest_overlap(&mut *rig.backend, &mut NoNeighbours).unwrap();
    assert!(left.unwrap().overlap() < 0.005);
}

#[test]
fn with_a_tolerance_a_chain_is_rigid_and_its_error_follows_the_tolerance() {
    let errors = [1e-3, 1e-6, 1e-9].map(|tolerance| {
        let bodies = chain(10, 0.0);
        let (weight, mut model) = (weight(&bodies), model(bin(1.0), &bodies));
        (model.solver.tolerance, model.solver.precision) = (Some(tolerance), Precision::F64);
        let report = Rig::new(model, bodies).step(1.0);
        assert!(report.residual <= tolerance && report.unconverged == 0);
        let error = (report.wall_loads[0].force.z / -weight - 1.0).abs();
        assert!(error < 200.0 * tolerance && report.overlap < 10.0 * tolerance, "{report:?}");
        error
    });
    assert!(errors[0] > errors[1] && errors[1] > errors[2]);
}

#[test]
fn a_substep_that_runs_out_of_sweeps_is_counted() {
    let bodies = chain(30, 0.0);
    let mut model = model(bin(1.0), &bodies);
    (model.solver.tolerance, model.solver.iterations) = (Some(1e-6), Some(20));
    let report = Rig::new(model, bodies).step(1.0);
    assert_eq!((report.unconverged, report.sweeps), (1, 20));
}

#[test]
fn a_step_of_the_users_length_is_kept_however_fast_a_body_is() {
    let bodies = vec![Grain { velocity: -30.0 * Vec3::z(), ..pebble(0, Vec3::z()) }];
    let mut model: Model = model(bin(1.0), &bodies);
    (model.solver.step, model.solver.substeps) = (Some(0.01), Some(2));
    let mut rig = Rig::new(model, bodies);
    let reports: Vec<_> = (0..10).map(|_| rig.step(1.0)).collect();
    assert!(reports.iter().all(|report| report.duration == 0.01));
    assert!(reports[0].splits >= 12 && reports[9].splits == 0 && reports[9].substeps == 2);
    assert!((rig.bodies()[0].position.z - RADIUS).abs() < 0.01 * RADIUS);
}

#[test]
fn a_state_that_overflows_is_an_error() {
    let bodies = vec![Grain { velocity: 1e200 * Vec3::x(), ..pebble(0, Vec3::z()) }];
    let mut rig = Rig::new(model(Vec::new(), &bodies), bodies);
    let error = rig.stepper.step(&mut *rig.backend, &mut NoNeighbours, 1.0).unwrap_err();
    assert!(error.to_string().contains("finite"));
}
