//! The same bits, whatever runs them and wherever they are interrupted.

use crate::rig::*;
use scree_core::backend::Place;
use scree_core::geometry::Aabb;
use scree_core::halo::NoNeighbours;
use scree_core::model::{FrictionLaw, Kind, Laws, Materials, Precision};
use scree_core::shape::Shape;
use scree_core::step::StepReport;
use scree_core::{Grain, Model, Stepper, Vec3};
use std::sync::Arc;

/// A bed of several tiles that lands on the floor, bouncy and convex if `lively`.
fn scene(side: usize, precision: Precision, lively: bool) -> (Arc<Model>, Vec<Grain>) {
    let thrown = |body: Grain| Grain { velocity: -1.5 * Vec3::z(), ..body };
    let bodies: Vec<Grain> = block(side, 9).into_iter().map(thrown).collect();
    let mut model = model(bin(0.5 * side as f64 * PITCH), &bodies);
    model.solver.precision = precision;
    if lively {
        model.solver.friction_law = FrictionLaw::Convex;
        model = with_surface(model, 0.3, 0.4);
    }
    (Arc::new(model), bodies)
}

/// The same with every third body a brick and every third a sphere with all the laws of soil.
fn mixed(side: usize, precision: Precision) -> (Arc<Model>, Vec<Grain>) {
    let (model, mut bodies) = scene(side, precision, false);
    let mut model = with_surface((*model).clone(), 0.3, 0.4);
    model.materials = Materials::new(vec![model.materials.list()[0].clone(); 2]);
    let (rolling, spinning, cohesion_range) = (0.1 * RADIUS, 0.05 * RADIUS, 0.01 * RADIUS);
    let laws =
        Laws { rolling, spinning, cohesion: 1.0, cohesion_range, crushing: 500.0, ..Laws::NONE };
    model.materials.set_laws(0, 1, laws);
    let brick = Shape::cuboid(Vec3::new(1.0, 1.2, 1.25) * RADIUS).unwrap();
    let plain = model.kinds[0].clone();
    model.kinds.push(Kind { material: 1, ..plain.clone() });
    model.kinds.push(Kind { shape: Some(Arc::new(brick)), ..plain });
    model.smallest_radius = 0.5 * RADIUS;
    bodies.iter_mut().for_each(|body| body.kind = (body.id % 3) as u32);
    (Arc::new(model), bodies)
}

/// A step after which the bodies at the foot of one wall go back on top.
fn churn(rig: &mut Rig) -> StepReport {
    let report = rig.step(1.0);
    let corner = Aabb { min: Vec3::new(-0.1, -9.0, -1.0), max: Vec3::new(0.1, 9.0, 1.05 * RADIUS) };
    let mut taken = rig.backend.storage().select(Place::Inside(corner)).unwrap();
    taken.sort_by_key(|body| body.id);
    taken.truncate(1);
    rig.backend.storage_mut().remove(&taken).unwrap();
    let top = rig.backend.storage().summary().unwrap().bounds.max.z;
    taken.iter_mut().for_each(|body| body.position.z = top + PITCH);
    rig.backend.storage_mut().insert(&rig.model.columns.snapshot_of(&taken)).unwrap();
    StepReport { search_seconds: 0.0, sweep_seconds: 0.0, ..report }
}

fn outcome(mut rig: Rig, steps: usize) -> (Vec<StepReport>, Vec<Grain>) {
    let reports: Vec<StepReport> = (0..steps).map(|_| churn(&mut rig)).collect();
    assert!(reports.iter().any(|report| report.contacts > report.motion.bodies));
    (reports, rig.bodies())
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    for precision in [Precision::F32, Precision::F64] {
        for (model, bodies) in
            [scene(6, precision, false), scene(6, precision, true), mixed(4, precision)]
        {
            let run = |backend| outcome(Rig::on(backend, model.clone(), bodies.clone()), 15);
            let outcomes: Vec<_> = scree_cpu::backends(&model).into_iter().map(run).collect();
            assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
        }
    }
}

#[test]
fn every_thread_count_gives_the_same_bits() {
    for (model, bodies) in [scene(24, Precision::F32, true), mixed(16, Precision::F32)] {
        let outcomes = [1, 2, 3, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| outcome(Rig::new((*model).clone(), bodies.clone()), 20))
        });
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
    }
}

#[test]
fn saving_loading_and_looking_after_every_step_changes_nothing() {
    assert_resumes(scene(16, Precision::F32, true));
    assert_resumes(mixed(6, Precision::F32));
}

fn assert_resumes((model, bodies): (Arc<Model>, Vec<Grain>)) {
    let mut unbroken = Rig::new((*model).clone(), bodies.clone());
    let mut broken = Rig::new((*model).clone(), bodies);
    for step in 0..60 {
        assert_eq!(churn(&mut unbroken), churn(&mut broken), "step {step}");
        let snapshot = broken.backend.storage().save().unwrap();
        broken.backend = scree_cpu::backend(model.clone()).unwrap();
        broken.backend.storage_mut().load(snapshot).unwrap();
        broken.stepper = Stepper::resume(
            broken.model.clone(),
            broken.stepper.dial().clone(),
            broken.stepper.drive(),
        );
        broken.stepper.deepest_overlap(&mut *broken.backend, &mut NoNeighbours).unwrap();
    }
    assert!(unbroken.backend.storage().save().unwrap() == broken.backend.storage().save().unwrap());
}
