//! The GPU against the CPU, call by call, from the same state.

use super::rig::StandIn::{Plain, Races};
use super::rig::on_gpu;
use crate::common::*;
use scree_core::backend::{
    Committed, Contact, Contacts, Environment, Partner, Place, Release, Search, SubstepLaw, Trial,
};
use scree_core::halo::NoNeighbours;
use scree_core::{Backend, Grain, Model, Snapshot, Vec3};
use scree_driver::World;
use scree_formats::scene::Scene;
use scree_gpu::Gpu;
use scree_simulation::Simulation;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Every type of wall and two sizes of sphere, enough of them for several blocks of threads.
pub const VESSEL: &str = r#"
format = 1
[materials]
grain = { density = 1750, friction = 0.3 }
steel = { friction = 0.2 }
[walls]
cone = { material = "steel", shape = "revolved", profile = [[0, -0.05], [0.35, 0.1], [0.35, 2]] }
side = { material = "steel", shape = "plane", point = [0.3, 0, 0], normal = [-1, 0, 0.05] }
ledge = { material = "grain", shape = "box", min = [-0.4, -0.1, 0.2], max = [-0.15, 0.1, 0.3] }
roof = { material = "steel", shape = "mesh", file = "roof.obj" }
[regions.fill]
shape = "cylinder"
radius = 0.35
z = [0.1, 1.2]
[particles]
large = { material = "grain", radius = 0.03, count = 500, region = "fill" }
small = { material = "grain", radius = 0.02, count = 200, region = "fill" }
[[stages]]
duration = 100
"#;

const ROOF: &str = "v 0 0 0.35\nv 0.1 0 0.25\nv 0 0.1 0.25\nv -0.1 0 0.25\nv 0 -0.1 0.25\n\
                    f 1 2 3\nf 1 3 4\nf 1 4 5\nf 1 5 2\n";

const PERIODIC: &str = r#"
format = 1
domain = { min = [0, 0, -1], max = [0.5, 0.5, 2], periodic = [true, true, false] }
materials.grain = { density = 1750, friction = 0.3 }
walls.floor = { material = "grain", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
[particles.grain]
material = "grain"
radius = 0.03
count = 600
region = { shape = "box", min = [0, 0, 0], max = [0.5, 0.5, 1] }
[[stages]]
duration = 100
"#;

/// The CPU's candidates are a padded superset, so pairs are compared within this gap, m.
/// It is the margin of the search for an input's overlaps at the default `max_overlap`.
const NEAR: f64 = 1e-4;

pub fn model_of(scene: &str, overrides: &[&str]) -> Arc<Model> {
    let case = Case::new(scene);
    case.write("roof.obj", ROOF);
    let overrides: Vec<String> = overrides.iter().map(|text| text.to_string()).collect();
    Scene::load(&case.path(SCENE), &overrides).unwrap().model
}

fn backends(model: &Arc<Model>) -> [Box<dyn Backend>; 2] {
    let gpu = &Gpu::all().unwrap()[0];
    [scree_cpu::backend(model.clone()).unwrap(), scree_gpu::backend(model.clone(), gpu).unwrap()]
}

/// Poured on the CPU for so many seconds.
fn poured(model: &Arc<Model>, world: &World, seconds: f64) -> Simulation {
    let mut bed =
        Simulation::start(model.clone(), world, scree_cpu::backend(model.clone()).unwrap())
            .unwrap();
    while bed.totals().time < seconds {
        bed.advance().unwrap();
    }
    bed
}

pub fn loaded(model: &Arc<Model>, snapshot: &Snapshot) -> [Box<dyn Backend>; 2] {
    backends(model).map(|mut backend| {
        backend.storage_mut().load(snapshot.clone()).unwrap();
        backend
    })
}

/// Those with gaps under `limit`, whichever body holds them, as gaps and normals.
pub fn contact_set(
    contacts: Vec<Contact>,
    limit: f64,
) -> BTreeMap<(u64, Partner), Vec<(f64, Vec3)>> {
    let mut set = BTreeMap::<_, Vec<_>>::new();
    for Contact { body, partner, normal, gap, .. } in contacts.into_iter().filter(|c| c.gap < limit)
    {
        match partner {
            Partner::Grain(other) if other < body => {
                set.entry((other, Partner::Grain(body))).or_default().push((gap, -normal))
            }
            _ => set.entry((body, partner)).or_default().push((gap, normal)),
        }
    }
    set
}

/// Returns the pairs.
#[track_caller]
fn assert_same_contacts(both: [Vec<Contact>; 2], limit: f64) -> Vec<(u64, Partner)> {
    let [cpu, gpu] = both.map(|contacts| contact_set(contacts, limit));
    assert_eq!(cpu.keys().collect::<Vec<_>>(), gpu.keys().collect::<Vec<_>>());
    for ((pair, cpu), gpu) in cpu.iter().zip(gpu.values()) {
        let same = |(a, b): (&(f64, Vec3), &(f64, Vec3))| {
            (a.0 - b.0).abs() < 1e-14 && (a.1 - b.1).norm() < 1e-12
        };
        assert!(
            cpu.len() == gpu.len() && cpu.iter().zip(gpu).all(same),
            "{pair:?}: {cpu:?}, {gpu:?}"
        );
    }
    cpu.into_keys().collect()
}

pub fn by_id(mut bodies: Vec<Grain>) -> Vec<Grain> {
    bodies.sort_by_key(|body| body.id);
    bodies
}

/// The greatest difference of a centre's or a surface's speed, m/s.
pub fn speed_difference([cpu, gpu]: &[Vec<Grain>; 2]) -> f64 {
    let apart = |(a, b): (&Grain, &Grain)| {
        assert_eq!(a.id, b.id);
        (a.velocity - b.velocity).norm() + (a.spin - b.spin).norm() * a.radius
    };
    cpu.iter().zip(gpu).map(apart).max_by(f64::total_cmp).unwrap()
}

/// Every body has the same reach, so both back ends must find the same pairs.
pub fn search(reach: f64) -> Search {
    Search { horizon: 0.004, margin: reach, longest: reach, again: false, knock: 0.75 }
}

pub fn find<'a>(
    backend: &'a mut dyn Backend,
    environment: &Environment,
    reach: f64,
) -> Box<dyn Contacts + 'a> {
    backend.find_contacts(environment, &search(reach), &mut NoNeighbours).unwrap()
}

pub fn step(
    found: Box<dyn Contacts + '_>,
    law: &SubstepLaw,
    count: u32,
    sweeps: u32,
) -> (Trial, Committed) {
    let mut substeps = found.begin(law, None);
    substeps.sweep(count, sweeps, &mut NoNeighbours);
    (substeps.measure(&mut NoNeighbours).unwrap(), substeps.commit(&mut NoNeighbours).unwrap())
}

#[test]
fn contacts_and_their_survey_are_the_cpus() {
    on_gpu(Races, || {
        let (model, world) = (model_of(VESSEL, &["solver.precision=f64"]), World::alone());
        let snapshot = poured(&model, &world, 0.25).save().unwrap().1;
        let mut both = loaded(&model, &snapshot);
        let [cpu, gpu] = both.each_ref().map(|one| one.storage().summary().unwrap());
        assert_eq!(cpu.bounds, gpu.bounds);
        let [cpu, gpu] = [cpu.motion, gpu.motion];
        assert_near(gpu.kinetic_energy(), cpu.kinetic_energy(), 1e-12 * cpu.kinetic_energy());
        assert_near(gpu.potential_energy, cpu.potential_energy, 1e-12 * cpu.potential_energy);
        let both = both.each_mut().map(|one| find(one.as_mut(), &Environment::of(&model), 0.01));
        let [cpu, gpu] = both.each_ref().map(|one| one.survey());
        let pairs = assert_same_contacts(both.each_ref().map(|one| one.list().unwrap()), 0.01999);
        assert!(pairs.len() > 2000);
        assert!((0..4).all(|wall| pairs.iter().any(|pair| pair.1 == Partner::Wall(wall))));
        assert!(cpu.overlap > 0.0 && cpu.impact_rate > 0.0 && cpu.centripetal > 0.0);
        for (cpu, gpu) in [
            (cpu.overlap, gpu.overlap),
            (cpu.impact_rate, gpu.impact_rate),
            (cpu.centripetal, gpu.centripetal),
        ] {
            assert_near(gpu, cpu, 1e-9 * cpu);
        }
        let [cpu, gpu] = both.each_ref().map(|one| one.deepest().unwrap().unwrap().overlap());
        assert_near(gpu, cpu, 1e-12);
    });
}

/// The vessel has dimples, and its ledge is caught turning and shaking.
#[test]
fn contacts_with_dimples_and_moving_walls_are_the_cpus() {
    on_gpu(Races, || {
        let keys = [
            "walls.cone.dimples={ diameter = 0.12, depth = 0.012, spacing = 0.13, z = [0.1, 1.5] }",
            "walls.ledge.motion='stir'",
            "motions.stir={ spin = 2, amplitude = [0.01, 0, 0.01], frequency = 3 }",
            "fuel.wear=true",
            "solver.precision=f64",
        ];
        let (model, world) = (model_of(VESSEL, &keys), World::alone());
        let bed = poured(&model, &world, 0.25);
        let trajectory = model.movements[0].trajectory(bed.totals().time, 0.004);
        let mut both = loaded(&model, &bed.save().unwrap().1);
        let environment = Environment { trajectories: vec![trajectory], ..Environment::of(&model) };
        let both = both.each_mut().map(|one| find(one.as_mut(), &environment, 0.01));
        let [cpu, gpu] = both.each_ref().map(|one| one.survey());
        let contacts = both.each_ref().map(|one| one.list().unwrap());
        let in_dimple = |c: &&Contact| {
            c.partner == Partner::Wall(0) && (1e-3..0.5).contains(&c.normal.z) && c.gap < 0.009
        };
        assert!(contacts[1].iter().filter(in_dimple).count() > 5);
        let pairs = assert_same_contacts(contacts, 0.00999);
        assert!(pairs.iter().any(|pair| pair.1 == Partner::Wall(2)));
        assert_near(gpu.impact_rate, cpu.impact_rate, 1e-9 * cpu.impact_rate);
        assert_near(gpu.centripetal, cpu.centripetal, 1e-9 * cpu.centripetal);
        let [_, gpu] = both;
        step(gpu, &LAW, 2, 1);
    });
}

/// A sphere with hundreds of neighbours, far from the origin, and one stray a long way off.
#[test]
fn a_crowded_body_loses_no_contact() {
    on_gpu(Races, || {
        let model = model_of(
            VESSEL,
            &["particles.large.radius=0.2", "particles.large.count=1", "gravity=[0, 0, 0]"],
        );
        let center = Vec3::new(-1e4, 0.0, 50.0);
        let mut bodies = vec![
            Grain::sphere(0, 0, center, 0.2, 1750.0),
            Grain::sphere(1, 1, Vec3::new(-1e9, 1e9, 0.0), 0.02, 1750.0),
        ];
        bodies.extend((0..200).map(|index| {
            let (z, turn) = (1.0 - (f64::from(index) + 0.5) / 100.0, 2.399963 * f64::from(index));
            let outward =
                Vec3::new((1.0 - z * z).sqrt() * turn.cos(), (1.0 - z * z).sqrt() * turn.sin(), z);
            Grain {
                velocity: -outward,
                ..Grain::sphere(2 + index as u64, 1, center + 0.22 * outward, 0.02, 1750.0)
            }
        }));
        let mut both = loaded(&model, &model.columns.snapshot_of(&bodies));
        let both = both.each_mut().map(|one| find(one.as_mut(), &Environment::of(&model), 0.001));
        assert_eq!(
            assert_same_contacts(both.each_ref().map(|one| one.list().unwrap()), NEAR).len(),
            200
        );
        let [_, gpu] = both;
        let (_, left) = step(gpu, &SubstepLaw { keep: 1.0, ..LAW }, 1, 10);
        assert!(left.motion.top_speed < 0.01, "the shell of spheres has stopped");
    });
}

/// Soft enough to converge in some hundreds of sweeps.
pub const LAW: SubstepLaw = SubstepLaw {
    substep: 0.001,
    keep: 0.95,
    recovery: 0.01,
    slop: 0.0,
    fastest_push: 0.5,
    slowest_bounce: 0.02,
    jolt: 0.02,
    repays: true,
    last_substep: 1e-4,
    release: Release { rate: 1.0, floor: 1e-4, fastest: 1.0 },
};

/// The convex problem has one answer for the velocities, whatever the order of the sweep.
#[test]
fn converged_velocities_and_wall_loads_are_the_cpus() {
    on_gpu(Plain, || {
        let world = World::alone();
        let mut snapshot = poured(&model_of(VESSEL, &[]), &world, 0.25).save().unwrap().1;
        // A blow leaves a gap of 0 but for rounding, which would then choose between two laws.
        snapshot.bodies.iter_mut().for_each(|body| body.radius *= 1.0 - 2e-5);
        for (precision, tolerance) in [("f64", 1e-6), ("f32", 1e-4)] {
            let precision = format!("solver.precision={precision}");
            let model = model_of(
                VESSEL,
                &[&precision, "solver.friction_law=convex", "materials.grain.restitution=0.4"],
            );
            let mut loads = Vec::new();
            let bodies = loaded(&model, &snapshot).map(|mut one| {
                let found = find(one.as_mut(), &Environment::of(&model), 0.006);
                let (trial, left) = step(found, &LAW, 1, 1200);
                assert!(trial.residual() < tolerance);
                loads.push(left.wall_loads);
                by_id(one.storage().save().unwrap().bodies)
            });
            assert_near(speed_difference(&bodies), 0.0, tolerance);
            for (cpu, gpu) in loads[0].iter().zip(&loads[1]) {
                let off = (cpu.force - gpu.force).norm() + (cpu.torque - gpu.torque).norm();
                assert_near(off, 0.0, 100.0 * tolerance * cpu.force.norm());
            }
        }
    });
}

/// A body in a corner of the box has three copies, which split its mass.
#[test]
fn contacts_and_velocities_across_periodic_faces_are_the_cpus() {
    on_gpu(Plain, || {
        let world = World::alone();
        let (state, snapshot) = poured(&model_of(PERIODIC, &[]), &world, 0.2).save().unwrap();
        let model = model_of(
            PERIODIC,
            &["solver.friction_law=convex", "solver.tolerance=1e-8", "solver.step=2e-4"],
        );
        let mut both = backends(&model).map(|backend| {
            Simulation::resume(model.clone(), &world, backend, state.clone(), 1, &mut |_| {
                Ok(snapshot.clone())
            })
            .unwrap()
        });
        let contacts =
            both.each_mut().map(|one| one.overlap_now().and_then(|_| one.contacts()).unwrap());
        let at: BTreeMap<_, _> =
            snapshot.bodies.iter().map(|body| (body.id, body.position)).collect();
        let wraps = |pair: &(u64, Partner)| matches!(pair.1, Partner::Grain(other) if (at[&pair.0] - at[&other]).norm() > 0.3);
        assert!(
            assert_same_contacts(contacts, NEAR).iter().filter(|pair| wraps(pair)).count() > 10
        );
        let bodies =
            both.map(|mut one| one.advance().and_then(|_| one.bodies()).map(by_id).unwrap());
        assert_near(speed_difference(&bodies), 0.0, 1e-5);
    });
}

#[test]
fn a_seam_has_no_races() {
    on_gpu(Races, || {
        let (model, world) =
            (model_of(PERIODIC, &["materials.grain.restitution=0.3"]), World::alone());
        let (state, snapshot) = poured(&model, &world, 0.2).save().unwrap();
        let [_, gpu] = backends(&model);
        let mut bed =
            Simulation::resume(model.clone(), &world, gpu, state, 1, &mut |_| Ok(snapshot.clone()))
                .unwrap();
        bed.advance().unwrap();
        assert_eq!(bed.motion().unwrap().bodies, 600);
    });
}

#[test]
fn a_snapshot_comes_back_as_it_was_loaded_and_bodies_come_and_go() {
    on_gpu(Races, || {
        let (model, world) = (model_of(VESSEL, &[]), World::alone());
        let snapshot =
            Snapshot { layout: Vec::new(), ..poured(&model, &world, 0.25).save().unwrap().1 };
        let both = loaded(&model, &snapshot);
        let saved = Snapshot { layout: Vec::new(), ..both[1].storage().save().unwrap() };
        assert!(snapshot.contacts.items.len() > 100 && saved == snapshot);
        let low =
            scree_core::geometry::Aabb { min: Vec3::repeat(-1.0), max: Vec3::new(1.0, 1.0, 0.2) };
        let [cpu, gpu] = both.map(|mut one| {
            let one = one.storage_mut();
            let taken = by_id(one.select(Place::Inside(low)).unwrap());
            assert_eq!(by_id(one.remove(&taken).unwrap().bodies), taken);
            one.insert(&model.columns.snapshot_of(&taken[..5])).unwrap();
            let left = one.save().unwrap();
            let rows: BTreeMap<_, _> = left
                .iter()
                .map(|it| (it.body.id, (it.body, it.columns.to_vec(), it.contacts.to_vec())))
                .collect();
            (taken, by_id(one.select(Place::Outside(low)).unwrap()), rows)
        });
        assert!(cpu.0.len() > 50 && cpu == gpu);
    });
}
