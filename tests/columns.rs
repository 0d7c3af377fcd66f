//! Columns: a scene's own fields, a flux through the contacts, and reading and writing by id.

use crate::common::*;
use crate::gpu::{StandIn, on_gpu};
use scree_core::backend::Quantity;
use scree_core::model::{Columns, Flux};
use scree_core::{Model, Vec3};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_simulation::Simulation;
use std::sync::Arc;

const HEAT: usize = Columns::STANDARD.len();

const FLOOR: &str = r#"
format = 1
fields.heat = 0
materials.m = { density = 1750, friction = 0.3 }
materials.clay = { density = 1750, friction = 0.3, rolling_resistance = 1e-4 }
walls.floor = { material = "m", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
stages = [{ duration = 100 }]
"#;

fn conducting(scene: &str, conductance: f64, exponent: f64, world: &World) -> Simulation {
    let scene = Scene::parse(&format!("{FLOOR}{scene}"), SCENE.as_ref(), &[]).unwrap();
    let flux =
        Flux { into: HEAT as u32, potential: HEAT as u32, conductance, exponent, rubbing: 0.0 };
    let model = Arc::new(Model { fluxes: vec![flux], ..(*scene.model).clone() });
    Simulation::start(model.clone(), world, backend(&model)).unwrap()
}

fn advance(simulation: &mut Simulation, mut seconds: f64) {
    while seconds > 0.0 {
        seconds -= simulation.advance_within(seconds).unwrap().sample.step.duration;
    }
}

/// A periodic bed slides down a slope, so that its grains cross faces and cuts as they conduct.
pub fn a_bed_conducts_and_conserves(world: &World) {
    let scene = format!(
        r#"
        gravity = [5, 0, -8]
        domain = {{ min = [0, 0, -1], max = [0.54, 0.18, 1], periodic = [true, true, false] }}
        parallel.grid = [{}, 1, 1]
        regions.bed = {{ shape = "box", min = [0, 0, 0], max = [0.54, 0.18, 0.2] }}
        particles.plain = {{ material = "m", radius = 0.02, count = 120, region = "bed" }}
        particles.general = {{ material = "clay", radius = 0.02, count = 40, region = "bed" }}"#,
        world.comm().size()
    );
    let mut bed = conducting(&scene, 10.0, 1.0 / 3.0, world);
    let (ids, before) = bed.read(&Quantity::Position).unwrap();
    let heat: Vec<f64> =
        before.chunks(3).map(|at| if at[2] < 0.06 { 100.0 } else { 0.0 }).collect();
    bed.write(Quantity::column(HEAT), &ids, &heat).unwrap();
    advance(&mut bed, 0.4);

    let (after, total) = (bed.read(&Quantity::column(HEAT)).unwrap().1, heat.iter().sum::<f64>());
    assert_near(after.iter().sum(), total, 1e-12 * total);
    let spread = |all: &[f64]| all.iter().map(|it| (it - total / 160.0).powi(2)).sum::<f64>();
    assert!(spread(&after) < 0.25 * spread(&heat), "{} of {}", spread(&after), spread(&heat));
    assert!(after.iter().all(|it| (0.0..=100.0).contains(it)));
    let moved = bed.read(&Quantity::Position).unwrap().1;
    assert!(moved.iter().zip(&before).step_by(3).filter(|(now, was)| now < was).count() > 20);
}

/// The difference across a contact that bears the weight `W` decays at the rate `2 G W^e`.
fn two_stacked_spheres_even_out(material: &str) {
    let stack = format!(
        "particles.p = {{ material = '{material}', radius = 0.03, positions = [[0, 0, 0.03], [0, 0, 0.09]] }}"
    );
    let (world, weight) =
        (World::alone(), 9.81 * 1750.0 * 4.0 / 3.0 * std::f64::consts::PI * 27e-6);
    let mut stack = conducting(&stack, 0.3, 0.5, &world);
    advance(&mut stack, 0.1);
    stack.write(Quantity::column(HEAT), &[1], &[1.0]).unwrap();
    advance(&mut stack, 0.5);
    let heat = stack.read(&Quantity::column(HEAT)).unwrap().1;
    // The steps are explicit, and about a hundredth of the time constant.
    assert_near(heat[1] - heat[0], (-2.0 * 0.3 * weight.sqrt() * 0.5).exp(), 3e-3);
}

#[test]
fn a_scalar_is_conducted_and_conserved() {
    a_bed_conducts_and_conserves(&World::alone());
    ["m", "clay"].into_iter().for_each(two_stacked_spheres_even_out);
}

#[test]
fn a_scalar_is_conducted_and_conserved_on_the_gpu() {
    on_gpu(StandIn::Plain, a_scalar_is_conducted_and_conserved);
}

#[test]
fn forces_and_velocities_are_written_by_id() {
    let pair = "gravity = [0, 0, 0]\nparticles.p = { material = 'm', radius = 0.03, positions = [[0, 0, 1], [0, 1, 1]] }";
    let world = World::alone();
    let mut pair = conducting(pair, 0.0, 0.0, &world);
    let mass = pair.bodies().unwrap()[0].mass;
    pair.write(Quantity::Velocity, &[0], &[0.0, 0.0, 0.5]).unwrap();
    pair.apply_forces(&[1], &[3.0 * mass, 0.0, 0.0]).unwrap();
    for (ids, values) in
        [(&[0, 7][..], &[1.0; 6][..]), (&[0], &[1.0]), (&[0], &[f64::NAN; 3]), (&[0, 0], &[1.0; 6])]
    {
        assert!(
            pair.write(Quantity::Velocity, ids, values).is_err()
                && pair.apply_forces(ids, values).is_err()
        );
    }
    advance(&mut pair, 0.1);
    let velocities = pair.read(&Quantity::Velocity).unwrap().1;
    for (found, expected) in velocities.chunks(3).zip([0.5 * Vec3::z(), 0.3 * Vec3::x()]) {
        assert_near((Vec3::from_column_slice(found) - expected).norm(), 0.0, 1e-4);
    }
}

#[test]
fn forces_and_velocities_are_written_by_id_on_the_gpu() {
    on_gpu(StandIn::Races, forces_and_velocities_are_written_by_id);
}

#[test]
fn fields_reach_frames_and_exports_through_outlets_and_a_resume() {
    let case = Case::new(&format!("{REFUELLING}\n[fields]\ntemperature = 300\nenrichment = 0.17"));
    case.run(&["--max-steps", "80"]);
    let summary = case.run(&["--resume", "--max-steps", "80"]);
    assert!(number(&summary["inserted"]) > 10.0);
    let bodies = case.bodies();
    assert!(
        bodies
            .rows()
            .all(|row| row.number("temperature") == 300.0 && row.number("enrichment") == 0.17)
    );
    let index = hdf5::File::open(case.path(OUT).join("results.vtkhdf")).unwrap();
    let read = |name| {
        index.dataset(&format!("VTKHDF/PointData/{name}")).unwrap().read_raw::<f64>().unwrap()
    };
    assert_eq!(read("temperature"), vec![300.0; read("radius").len()]);
    case.try_run(&["--resume", "--set", "fields.temperature=400"])
        .expect(2)
        .says(&["fields.temperature"]);
    for (key, cause) in [
        ("fields.Burnup=1", "has already"),
        ("fields.'a/b'=1", "ASCII"),
        ("fields.t=nan", "fields.t"),
    ] {
        case.try_run(&["--force", "--set", key]).expect(2).says(&[cause]);
    }
}
