//! Mechanisms that are large enough to be dissected.

use super::*;
use crate::common::Case;

/// Links of 0.1 m and 1 kg along x from the origin, each hinged to the one before. `body` and
/// `joint` are more of their keys.
pub fn chain(links: usize, body: &str, joint: &str) -> String {
    let link = |n: usize| {
        let (x, to) = (0.1 * n as f64, n.checked_sub(1).map(|it| format!("to = 'b{it}',")));
        format!(
            "bodies.b{n} = {{ mass = 1, inertia = [1e-4, 9e-4, 9e-4], position = [{}, 0, 0] {body} }}
            joints.j{n} = {{ type = 'revolute', body = 'b{n}', {} at = [{x}, 0, 0], axis = [0, 1, 0] {joint} }}\n",
            x + 0.05,
            to.unwrap_or_default()
        )
    };
    (0..links).map(link).collect()
}

/// The same mechanism, with so many specks of no account fixed to its bodies that it is dissected.
pub fn with_specks(scene: &str) -> String {
    let text =
        if scene.contains("format = 1") { scene.into() } else { format!("format = 1\n{scene}") };
    let mut table: toml::Table = text.parse().unwrap();
    let model = Scene::parse(&text, "scene.toml".as_ref(), &[]).unwrap().model;
    let parts = model.mechanism.parts.iter().filter(|part| part.is_free());
    for (n, part) in parts.cycle().take(70).enumerate() {
        let (name, at) = (&part.name, <[f64; 3]>::from(part.start.position));
        let body = format!("mass = 1e-13\ninertia = [1e-19, 1e-19, 1e-19]\nposition = {at:?}");
        let joint = format!("type = 'fixed'\nbody = 'speck{n}'\nto = '{name}'");
        for (list, item) in [("bodies", body), ("joints", joint)] {
            let item = item.parse::<toml::Table>().unwrap().into();
            table[list].as_table_mut().unwrap().insert(format!("speck{n}"), item);
        }
    }
    table.to_string()
}

/// Its tip comes down on a floor, and it folds back onto itself.
pub fn folding_chain() -> String {
    chain(12, ", material = 'm', shape = 'sphere', radius = 0.045", ", damping = 0.01")
        .replace("axis = [0, 1, 0] ,", "axis = [0, 1, 0], collide = true, limits = [-0.9, 0.9],")
        + "materials.m = { density = 1000, friction = 0.3 }
        walls.floor = { material = 'm', shape = 'plane', point = [0, 0, -0.2], normal = [0, 0, 1] }
        motors.lift = { joint = 'j5', speed = -3, max_force = 20 }
        loads.press = { body = 'b11', force = ['-600 * t', 0, 0] }
        solver = { step = 0.002, substeps = 4 }
        stages = [{ duration = 0.5 }]\n"
}

/// The greatest differences that the specks make to a position, m, and to a joint's load, N or N m.
fn differences(scene: &str, overrides: &[&str]) -> [f64; 2] {
    let [dense, cut] = [scene, &with_specks(scene)].map(|it| try_run(it, overrides).unwrap());
    assert_eq!(dense.samples.len(), cut.samples.len());
    let (mut places, mut loads) = (Vec::new(), Vec::new());
    for name in dense.model.mechanism.parts.iter().map(|part| &part.name) {
        let pairs = dense.part(name).into_iter().zip(cut.part(name));
        places.extend(pairs.map(|((_, a), (_, b))| (a.state.position - b.state.position).norm()));
    }
    for name in dense.model.mechanism.joints.iter().map(|joint| &joint.name) {
        for ((_, a), (_, b)) in dense.joint(name).into_iter().zip(cut.joint(name)) {
            loads.extend([a.motor - b.motor, a.passive - b.passive]);
            loads.push((a.reaction.force - b.reaction.force).norm());
            loads.push((a.reaction.torque - b.reaction.torque).norm());
        }
    }
    println!("{:.1e} m, {:.1e} N", greatest(places.clone()), greatest(loads.clone()));
    [places, loads].map(greatest)
}

#[test]
fn a_dissection_moves_and_loads_its_joints_as_dense_columns_do() {
    let fixed = ["solver.step=0.002", "solver.substeps=4", "stages.0.duration=0.3"];
    let staged = |scene: String| scene + "stages = [{ duration = 1 }]";
    let geared = chain(6, "", "")
        + "joints.gear = { type = 'gear', joints = ['j1', 'j5'], ratio = -2 }
        joints.stay = { type = 'distance', body = 'b4', to = 'b0', to_at = [0, 0, 0.1] }
        motors.bend = { joint = 'j3', position = 't * t' }\n";
    let scenes = [
        staged(
            chain(12, ", velocity = [0, 1, 0]", "")
                .replace("'revolute'", "'spherical'")
                .replace(", axis = [0, 1, 0]", ""),
        ),
        staged(chain(12, "", ", stiffness = 5, damping = 0.01")),
        staged(geared),
        include_str!("../../configs/mechanisms/slider-crank.toml").into(),
        include_str!("../../configs/mechanisms/four-bar.toml").into(),
    ];
    for scene in scenes {
        let [place, load] = differences(&scene, &fixed);
        assert!(place < 1e-8 && load < 1e-5, "{place} m, {load} N in {scene}");
    }
}

/// The two sweep their rows in different orders, so each substep is iterated.
#[test]
fn a_dissection_meets_contacts_limits_and_weak_motors_as_dense_columns_do() {
    let [place, _] = differences(&folding_chain(), &["solver.tolerance=1e-9"]);
    assert!(place < 1e-6, "{place} m");
    let trace = try_run(&folding_chain(), &[]).unwrap();
    assert!(greatest(trace.part("b11").iter().map(|(_, it)| it.contacts.force.z)) > G);
}

#[test]
fn each_joint_of_a_hanging_chain_of_a_thousand_links_carries_those_below_it() {
    let trace =
        run(&format!("gravity = [{G}, 0, 0]\n{}", chain(1000, "", ", damping = 0.01")), 0.002);
    for (joint, reading) in trace.samples.last().unwrap().step.mechanism.joints.iter().enumerate() {
        let number: f64 = trace.model.mechanism.joints[joint].name[1..].parse().unwrap();
        assert_vector(reading.reaction.force, [(number - 1000.0) * G, 0.0, 0.0], 1e-5);
    }
    assert!(trace.worst_drift() < 1e-12);
}

/// More of them than are tested pair by pair, across a periodic face too.
#[test]
fn a_ring_of_many_loose_balls_finds_each_contact() {
    let ball = |n: i32| {
        let x = 0.05 + 0.1 * f64::from(n * 37 % 80);
        format!(
            "bodies.b{n} = {{ material = 'm', shape = 'sphere', radius = 0.0501, position = [{x}, 0, 0] }}\n"
        )
    };
    let scene = format!(
        "{WEIGHTLESS}materials.m = {{ density = 1000, friction = 0 }}
        domain = {{ min = [0, -1, -1], max = [8, 1, 1], periodic = [true, false, false] }}\n{}",
        (0..80).map(ball).collect::<String>()
    );
    assert_eq!(run(&scene, 0.001).samples[0].step.contacts, 80);
}

#[test]
fn a_dissection_among_grains_keeps_its_bits_across_a_resume_and_its_answer_on_ranks() {
    let scene = with_specks(&beds::roller());
    let (whole, broken) = (Case::new(&scene).run(&[]), Case::new(&scene));
    broken.run(&["--max-steps", "30"]);
    assert_eq!(whole["state_hash"], broken.run(&["--resume"])["state_hash"]);
    beds::check_roller(&whole);
    if cfg!(feature = "mpi") {
        beds::check_roller(&Case::new(&scene).on_ranks(2).run(&[]));
    }
}
