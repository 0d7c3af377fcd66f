//! The points of general contacts on the GPU against the CPU's, for grains strewn at random.

use super::agreement::{
    LAW, VESSEL, by_id, contact_set, find, loaded, model_of, speed_difference, step,
};
use super::rig::StandIn::{Plain, Races};
use super::rig::on_gpu;
use crate::common::*;
use scree_core::backend::{Contact, Environment, Partner, SubstepLaw};
use scree_core::geometry::Aabb;
use scree_core::mechanism::{Part, PartState, Tool};
use scree_core::model::{Columns, Domain};
use scree_core::{Grain, Model, Vec3};
use std::collections::BTreeSet;
use std::sync::Arc;

/// In [`VESSEL`], whose spheres get laws with some of what they meet, and whose ledge moves.
const SOLIDS: &str = r#"
[particles.egg]
material = "grain"
shape = "ellipsoid"
radii = [0.03, 0.018, 0.014]
count = 1
region = "fill"
[particles.peanut]
material = "grain"
shape = "clump"
spheres = [[0, 0, 0, 0.015], [0.02, 0, 0, 0.012], [0, 0.015, 0.005, 0.01]]
count = 1
region = "fill"
[particles.die]
material = "grain"
shape = "box"
size = [0.03, 0.03, 0.04]
count = 1
region = "fill"
groups = ["dice"]
[particles.rod]
material = "grain"
shape = "capsule"
radius = 0.012
length = 0.04
count = 1
region = "fill"
[particles.tablet]
material = "grain"
shape = "cylinder"
radius = 0.022
length = 0.02
count = 1
region = "fill"
[particles.chip]
material = "grain"
shape = "hull"
vertices = [[0, 0, 0], [0.04, 0, 0], [0, 0.04, 0], [0.04, 0.04, 0], [0.01, 0.02, 0.03], [0.03, 0.02, 0.025]]
count = 1
region = "fill"
[particles.bead]
material = "clay"
radius = 0.02
count = 1
region = "fill"
[materials.clay]
density = 2000
friction = 0.5
rolling_resistance = 0.002
spinning_resistance = 0.001
cohesion = 0.1
[[material_pairs]]
between = ["clay", "steel"]
rolling_resistance = 0.002
[motions.stir]
spin = 2
amplitude = [0.01, 0, 0.01]
frequency = 3
[walls.post]
material = "steel"
shape = "revolved"
axis_at = [0, -0.2]
profile = [[0, 0.6], [0.05, 0.55], [0.05, 0.3], [0, 0.3]]
[bodies]
ball = { material = "steel", mass = 1, shape = "sphere", radius = 0.07, position = [-0.15, 0, 0.5] }
pill = { material = "steel", mass = 1, shape = "capsule", radius = 0.04, length = 0.2, axis = [1, 1, 0], position = [0.1, 0.1, 0.5] }
drum = { material = "steel", mass = 1, shape = "cylinder", radius = 0.07, length = 0.1, axis = [0, 1, 1], position = [-0.15, 0, 0.75], spin = [1, 2, 3] }
lens = { material = "steel", mass = 1, shape = "ellipsoid", radii = [0.1, 0.07, 0.04], position = [0.1, 0.1, 0.75], ignores = ["dice"] }
gem = { material = "steel", mass = 1, shape = "hull", vertices = [[0, 0, 0], [0.2, 0, 0], [0, 0.2, 0], [0, 0, 0.15], [0.1, 0.1, 0.1]], position = [-0.2, -0.1, 0.95] }
tent = { material = "steel", fixed = true, shape = "mesh", file = "roof.obj", position = [0.1, 0.1, 0.7] }
[bodies.bench]
material = "steel"
mass = 1
shape = "compound"
pieces = [{ shape = "box", size = [0.1, 0.1, 0.05] }, { shape = "box", size = [0.1, 0.1, 0.05], position = [0.1, 0, 0] }]
position = [0, -0.15, 0.8]
"#;

const KEYS: [&str; 3] = ["walls.ledge.motion='stir'", "solver.precision=f64", "fuel.wear=true"];

fn model() -> Arc<Model> {
    model_of(&format!("{VESSEL}{SOLIDS}"), &KEYS)
}

/// Of every kind in turn, wherever they happen to fall: half through the vessel and its walls, and
/// half about the parts, the roof and the post.
fn strewn(model: &Model, count: u64) -> Vec<Grain> {
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    let mut haunts: Vec<Vec3> = model.mechanism.parts.iter().map(|it| it.start.position).collect();
    haunts.extend([Vec3::new(0.0, 0.0, 0.28), Vec3::new(0.0, -0.2, 0.45)]);
    let grain = |id: u64| {
        let [place, velocity, spin, axis] = [(); 4].map(|()| Vec3::from_fn(|_, _| random()));
        let index = id as usize % model.kinds.len();
        let kind = &model.kinds[index];
        let position = match haunts.get(id as usize / model.kinds.len() % (2 * haunts.len())) {
            Some(haunt) => haunt + 0.12 * place,
            None => place.component_mul(&Vec3::new(0.37, 0.37, 0.6)) + Vec3::z() * 0.55,
        };
        let orientation = axis.push(random()).normalize().into();
        let body = kind.body(id, index as u32, position, kind.radius.unwrap());
        Grain { velocity, spin: 10.0 * spin, orientation, ..body }
    };
    (0..count).map(grain).collect()
}

fn with_tools(model: &Model) -> Environment {
    let trajectories = vec![model.movements[0].trajectory(0.2, 0.004)];
    let tool = |(part, it): (usize, &Part)| {
        let PartState { position, orientation, velocity, spin } = it.start;
        let (shape, material, filter) = (it.shape.clone().unwrap(), it.material, it.filter);
        Tool { part, shape, material, filter, position, orientation, velocity, spin, reach: 0.001 }
    };
    let tools: Vec<_> = model.mechanism.parts.iter().enumerate().map(tool).collect();
    Environment { tools, trajectories, ..Environment::of(model) }
}

/// Iterations find the points on a cylinder's curved side and rims, and rounding decides where along
/// those they end.
fn is_cylinder(model: &Model, id: u64) -> bool {
    model.kinds[id as usize % model.kinds.len()].name == "tablet"
}

/// Whether a pair has the same gaps and normals in two lists.
fn are_alike(model: &Model, pair: &(u64, Partner), [cpu, gpu]: [&[(f64, Vec3)]; 2]) -> bool {
    let iterated = is_cylinder(model, pair.0)
        || match pair.1 {
            Partner::Grain(other) => is_cylinder(model, other),
            Partner::Part(part) => model.mechanism.parts[part].name == "drum",
            _ => false,
        };
    let (gap, turn) = if iterated { (1e-5, 1e-3) } else { (1e-9, 1e-4) };
    let same =
        |a: &(f64, Vec3), b: &(f64, Vec3)| (a.0 - b.0).abs() < gap && (a.1 - b.1).norm() < turn;
    let alike = cpu.len() == gpu.len() && cpu.iter().all(|a| gpu.iter().any(|b| same(a, b)));
    if !alike {
        println!("{pair:?}: {cpu:?}, {gpu:?}");
    }
    alike
}

#[test]
fn the_points_of_every_pair_of_shapes_are_the_cpus() {
    on_gpu(Races, || {
        let model = model();
        let mut both = loaded(&model, &model.columns.snapshot_of(&strewn(&model, 3000)));
        let [cpu, gpu] = both.each_ref().map(|one| one.storage().summary().unwrap().motion);
        assert_near(gpu.kinetic_energy(), cpu.kinetic_energy(), 1e-12 * cpu.kinetic_energy());
        assert_near(gpu.top_speed, cpu.top_speed, 1e-12);
        let both = both.each_mut().map(|one| find(one.as_mut(), &with_tools(&model), 0.004));
        let surveys = both.each_ref().map(|one| one.survey());
        // Which of two shapes with edges holds their pair has a say in its points, so they are
        // compared where both back ends chose alike.
        let edged = ["die", "rod", "tablet", "chip"];
        let has_edges =
            |id: u64| edged.contains(&&*model.kinds[id as usize % model.kinds.len()].name);
        let held = both.each_ref().map(|one| {
            BTreeSet::from_iter(one.list().unwrap().iter().map(|it| (it.body, it.partner)))
        });
        let [cpu, gpu] = both.each_ref().map(|one| {
            let mut set = contact_set(one.list().unwrap(), 0.0039);
            set.values_mut().for_each(|points| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
            set
        });
        let (mut met, mut unlike) = (BTreeSet::new(), 0);
        for pair in BTreeSet::from_iter(cpu.keys().chain(gpu.keys())) {
            if matches!(pair.1, Partner::Grain(other) if has_edges(pair.0) && has_edges(other))
                && held[0].contains(pair) != held[1].contains(pair)
            {
                continue;
            }
            let points = [&cpu, &gpu].map(|set| set.get(pair).map_or(&[][..], Vec::as_slice));
            let kind = |id: u64| id % model.kinds.len() as u64;
            met.insert(match pair.1 {
                Partner::Grain(other) => (kind(pair.0), Partner::Grain(kind(other))),
                anchor => (kind(pair.0), anchor),
            });
            unlike += usize::from(!are_alike(&model, pair, points));
        }
        assert_eq!(unlike, 0, "of {} pairs", cpu.len());
        let (kinds, anchors) = (model.kinds.len(), model.walls.len() + model.mechanism.parts.len());
        assert_eq!(met.len(), kinds * (kinds + anchors) - 1, "all but dice with the lens");
        let [cpu, gpu] = surveys.map(|it| [it.overlap, it.impact_rate, it.centripetal, it.whirl]);
        cpu.iter().zip(gpu).for_each(|(&cpu, gpu)| assert_near(gpu, cpu, 1e-4 * cpu));
    });
}

/// The walls and the parts reach through the faces of a small domain, and two fixed parts join the floor.
#[test]
fn the_points_on_images_and_joins_are_the_cpus() {
    on_gpu(Races, || {
        let more = "
            [bodies.sill]
            material = 'steel'\nfixed = true\nshape = 'box'\nsize = [0.2, 0.3, 0.1]\nposition = [0.1, 0, 0.2]
            [bodies.step]
            material = 'steel'\nfixed = true\nshape = 'box'\nsize = [0.2, 0.3, 0.1]\nposition = [0.3, 0, 0.2]";
        let mut model = model_of(&format!("{VESSEL}{SOLIDS}{more}"), &KEYS).as_ref().clone();
        let (min, max) = (Vec3::new(-0.1, -0.15, -1.0), Vec3::new(0.6, 0.55, 2.0));
        model.domain = Domain { bounds: Aabb { min, max }, periodic: [true, true, false] };
        let (mut grains, model) = (strewn(&model, 1500), Arc::new(model));
        for grain in &mut grains {
            grain.position +=
                grain.position.zip_map(&min, |at, min| if at < min { 0.7 } else { 0.0 });
        }
        let [cpu, gpu] = loaded(&model, &model.columns.snapshot_of(&grains)).map(|mut one| {
            let mut contacts = find(one.as_mut(), &with_tools(&model), 0.004).list().unwrap();
            contacts.retain(|it| !matches!(it.partner, Partner::Grain(_)));
            contact_set(contacts, 0.0039)
        });
        assert_eq!(cpu.keys().collect::<Vec<_>>(), gpu.keys().collect::<Vec<_>>());
        let wrapped = cpu.keys().filter(|(id, _)| grains[*id as usize].position.x > 0.45).count();
        assert!(wrapped > 100, "{wrapped}");
        let unlike = cpu.iter().filter(|(pair, cpu)| !are_alike(&model, pair, [cpu, &gpu[pair]]));
        assert_eq!(unlike.count(), 0, "of {} pairs", cpu.len());
    });
}

/// Grains that, among themselves, each have just one point, which touches lightly.
fn lone(contacts: &[Contact], grains: usize) -> BTreeSet<u64> {
    let ends = |contact: &Contact| match contact.partner {
        Partner::Grain(other) => vec![contact.body, other],
        _ => vec![contact.body],
    };
    let mut near = vec![Vec::new(); grains];
    contacts.iter().for_each(|it| ends(it).iter().for_each(|&id| near[id as usize].push(it)));
    let (mut kept, mut light) = (BTreeSet::new(), contacts.to_vec());
    light.retain(|contact| (-0.003..0.0).contains(&contact.gap));
    light.sort_by_key(|contact| ends(contact).len());
    for contact in &light {
        let new = ends(contact);
        let stays =
            |it: &&&Contact| ends(it).iter().all(|id| kept.contains(id) || new.contains(id));
        if new
            .iter()
            .all(|id| !kept.contains(id) && near[*id as usize].iter().filter(stays).count() == 1)
        {
            kept.extend(new);
        }
    }
    kept
}

/// Where a grain has only one point, the order of the sweep cannot matter.
#[test]
fn lone_contacts_end_three_steps_as_on_the_cpu() {
    on_gpu(Plain, || {
        let model = model();
        let mut bodies = strewn(&model, 3000);
        bodies.retain(|body| !is_cylinder(&model, body.id));
        let [mut cpu, _] = loaded(&model, &model.columns.snapshot_of(&bodies));
        let moving = |from: f64, seconds: f64| Environment {
            trajectories: vec![model.movements[0].trajectory(from, seconds)],
            ..Environment::of(&model)
        };
        let kept = lone(&find(cpu.as_mut(), &moving(0.2, 0.004), 0.006).list().unwrap(), 3000);
        bodies.retain(|body| kept.contains(&body.id));

        let [cpu, gpu] = loaded(&model, &model.columns.snapshot_of(&bodies)).map(|mut one| {
            let mut numbers = Vec::new();
            for nth in 0..3 {
                let found = find(one.as_mut(), &moving(0.2 + 6e-4 * f64::from(nth), 6e-4), 0.003);
                // So soft that the blows last.
                let law = SubstepLaw { substep: 2e-4, keep: 0.3, ..LAW };
                let (trial, left) = step(found, &law, 3, 2);
                numbers.extend([trial.overlap, trial.effort]);
                for load in left.wall_loads {
                    numbers.extend(load.force.iter().chain(&load.torque));
                }
            }
            let snapshot = one.storage().save().unwrap();
            numbers.push(snapshot.iter().map(|entry| entry.columns[Columns::WEAR]).sum());
            let points = snapshot.points.items.len();
            assert!(points > 20, "{points} of {} grains", snapshot.bodies.len());
            numbers.extend([points as f64, snapshot.contacts.items.len() as f64]);
            (by_id(snapshot.bodies), numbers)
        });
        for (cpu, gpu) in cpu.0.iter().zip(&gpu.0) {
            assert_near((cpu.position - gpu.position).norm(), 0.0, 1e-9);
            assert_near(cpu.attitude().angle_to(&gpu.attitude()), 0.0, 1e-7);
        }
        cpu.1
            .iter()
            .zip(gpu.1)
            .for_each(|(&cpu, gpu)| assert_near(gpu, cpu, 1e-5 * cpu.abs() + 1e-9));
        assert_near(speed_difference(&[cpu.0, gpu.0]), 0.0, 1e-6);
    });
}
