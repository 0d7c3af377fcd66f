//! Shapes, parts and joints under the gradient methods, which run on the CPU.

use super::beds::press;
use super::chains::{folding_chain, with_specks};
use super::*;
use crate::common::{Case, number};
use serde_json::Value;

const METHODS: [&str; 3] = ["apgd", "jacobi", "spg"];

const FLOOR: &str = "format = 1
    materials.m = { density = 1000, friction = 0.3 }
    walls.floor = { material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }\n";

/// Every substep must converge.
#[track_caller]
fn solve(case: &Case, method: &str, keys: &[&str]) -> Value {
    let method = format!("solver.method={method}");
    let sets = keys.iter().copied().chain([&method[..]]).flat_map(|key| ["--set", key]);
    let summary = case.run(&sets.chain(["--force", "--backend", "cpu"]).collect::<Vec<_>>());
    assert_eq!(summary["unconverged_substeps"], 0, "{method}");
    summary
}

#[test]
fn a_box_slides_by_coulombs_law_as_a_grain_and_as_a_body() {
    let case = Case::new(&format!(
        "{FLOOR}solver = {{ step = 0.005, tolerance = 1e-8 }}\nstages = [{{ duration = 0.1 }}]
        particles.a = {{ material = 'm', shape = 'box', size = [0.2, 0.2, 0.1], positions = [[0, 1, 0.05]], velocities = [[1, 0, 0]] }}
        bodies.b = {{ material = 'm', shape = 'box', size = [0.2, 0.2, 0.1], position = [0, 0, 0.05], velocity = [1, 0, 0] }}"
    ));
    for method in METHODS {
        let summary = solve(&case, method, &[]);
        assert_near(number(&summary["parts"]["b"]["velocity"][0]), 1.0 - 0.03 * G, 1e-6);
        assert_near(case.bodies().row(0).number("vx"), 1.0 - 0.03 * G, 1e-6);
        assert_near(*case.series().numbers("force_z.floor").last().unwrap(), -8.0 * G, 1e-4);
    }
    solve(&case, "apgd", &["walls.floor.surface_velocity=[2, 0, 0]"]);
    assert_near(case.bodies().row(0).number("vx"), 1.0 + 0.03 * G, 1e-6);
}

#[test]
fn a_ball_rebounds_from_a_free_body() {
    let case = Case::new(
        "format = 1\ngravity = [0, 0, 0]\nstages = [{ duration = 0.05 }]
        materials.m = { density = 1000, friction = 0, restitution = 0.5 }
        particles.a = { material = 'm', radius = 0.05, positions = [[-0.12, 0, 0]], velocities = [[1, 0, 0]] }
        bodies.b = { material = 'm', shape = 'box', size = [0.1, 0.1, 0.1] }",
    );
    let ball = std::f64::consts::PI / 6.0;
    for method in METHODS {
        let speed = number(&solve(&case, method, &[])["parts"]["b"]["velocity"][0]);
        assert_near(speed, 1.5 * ball / (1.0 + ball), 1e-4);
    }
}

#[test]
fn a_bed_carries_a_lid_that_a_lever_presses() {
    let keys = ["solver.step=0.005", "solver.tolerance=1e-6", "stages.1.duration=0.06"];
    let check = |summary: &Value| {
        assert_near(
            number(&summary["parts"]["lid"]["grain_force"][2]) / (40.0 + 0.5 * G),
            1.0,
            1e-3,
        );
        assert_near(number(&summary["joints"]["link"]["force"][2]), -40.0, 0.02);
    };
    let case = Case::new(&press(0.5));
    METHODS.iter().for_each(|method| check(&solve(&case, method, &keys)));
    check(&solve(&Case::new(&with_specks(&press(0.5))), "apgd", &keys));
    if cfg!(feature = "mpi") {
        check(&solve(&Case::new(&press(0.5)).on_ranks(4), "apgd", &keys));
    }
}

/// Without friction the velocities are unique.
#[test]
fn limits_springs_and_weak_motors_act_as_under_gauss_seidel() {
    let case = Case::new(&format!("format = 1\n{}", folding_chain()));
    let keys = [
        "materials.m.friction=0",
        "solver={ step = 0.002, tolerance = 1e-8, iterations = 1000000 }",
    ];
    let tip = |method| {
        let summary = solve(&case, method, &keys);
        Vec3::from_fn(|axis, _| number(&summary["parts"]["b11"]["position"][axis]))
    };
    assert_vector(tip("apgd"), tip("pgs").into(), 1e-5);
}

/// Spheres, boxes and ellipsoids that touch and close in on each other, and on a ram.
fn crowd() -> String {
    let site = |k: usize| [(k % 6 + 2) % 7, k / 6 % 6, k / 36].map(|cell| 0.05 + 0.1 * cell as f64);
    let throw = |k: usize| [0, 1, 2].map(|axis| 0.1 * ((3 * k + axis).pow(2) as f64).sin());
    let shapes = ["radius = 0.05", "radius = 0.05", "shape = 'box', size = [0.1, 0.09, 0.1]"];
    let kind = |(first, keys): (usize, &&str)| {
        let [sites, throws, spins] = [&site as &dyn Fn(_) -> _, &throw, &|k| throw(k + 50)]
            .map(|of| (first..72).step_by(3).map(of).collect::<Vec<_>>());
        format!(
            "particles.k{first} = {{ material = 'm', {keys}, positions = {sites:?}, velocities = {throws:?}, spins = {spins:?} }}\n"
        )
    };
    shapes.iter().enumerate().map(kind).fold(FLOOR.to_string(), |all, kind| all + &kind)
        + "bodies.ram = { material = 'm', shape = 'box', size = [0.2, 0.2, 0.1], position = [0.4, 0.3, 0.25], velocity = [0, 0, -0.1] }
        domain = { min = [0, -1, -1], max = [0.7, 1, 1], periodic = [true, false, false] }
        solver = { step = 0.002, tolerance = 1e-6, iterations = 100000 }
        stages = [{ duration = 0.002 }]\n"
}

#[test]
fn a_crowd_of_shapes_moves_as_under_gauss_seidel_on_any_ranks() {
    let velocities = |case: Case, method| {
        solve(&case, method, &["materials.m.friction=0"]);
        let bodies = case.bodies();
        let mut rows: Vec<_> =
            bodies.rows().map(|it| (it.number("id") as u64, it.vector("v"))).collect();
        rows.sort_by_key(|row| row.0);
        rows
    };
    let expected = velocities(Case::new(&crowd()), "pgs");
    let ranks = cfg!(feature = "mpi").then(|| (Case::new(&crowd()).on_ranks(2), "apgd"));
    for (case, method) in METHODS.map(|it| (Case::new(&crowd()), it)).into_iter().chain(ranks) {
        for (found, expected) in velocities(case, method).into_iter().zip(&expected) {
            assert_vector(found.1.into(), expected.1, 1e-5);
        }
    }
}

#[test]
fn a_resume_and_the_thread_count_change_no_bit() {
    let scene = crowd()
        .replace("tolerance = 1e-6", "method = 'apgd', tolerance = 1e-3")
        .replace("duration = 0.002", "duration = 0.006");
    let (whole, broken) = (Case::new(&scene).run(&["--backend", "cpu"]), Case::new(&scene));
    broken.run(&["--backend", "cpu", "--max-steps", "1"]);
    assert_eq!(
        whole["state_hash"],
        broken.run(&["--backend", "cpu", "--resume", "--threads", "2"])["state_hash"]
    );
    broken.try_run(&["--force", "--backend", "cuda"]).expect(2).says(&["cuda", "apgd", "`shape`"]);
    broken
        .try_run(&["--force", "--set", "solver.method=ssor"])
        .expect(2)
        .says(&["ssor", "`shape`", "apgd"]);
    broken
        .try_run(&["--force", "--set", "materials.m.cohesion=1"])
        .expect(2)
        .says(&["apgd", "laws beyond"]);
}

/// Under the convex law the objective is the energy that the impulses take away, and is unique.
#[test]
fn a_saved_step_has_the_energy_of_the_step_itself() {
    let case = Case::new(&crowd());
    let keys = ["solver.friction_law=convex", "gravity=[0, 0, 0]"];
    let after = number(&solve(&case, "apgd", &keys)["kinetic_energy"]);
    let mut options: Vec<_> = keys.iter().flat_map(|key| ["--set", key]).collect();
    options.extend(["--set", "solver.method=apgd", "--force", "--backend", "cpu"]);
    options.extend(["--max-steps", "0", "--save-fclib", "step.hdf5"]);
    let before = number(&case.run(&options)["kinetic_energy"]);
    case.scree(&["fclib", "step.hdf5", "--friction-law", "convex", "--output", "r.txt"]).expect(0);
    let file = hdf5::File::open(case.path("step.hdf5")).unwrap();
    let free: Vec<f64> = file.dataset("fclib_local/vectors/q").unwrap().read_raw().unwrap();
    let impulses = std::fs::read_to_string(case.path("r.txt")).unwrap();
    let work: f64 = impulses.lines().zip(free).map(|(x, r)| x.parse::<f64>().unwrap() * r).sum();
    assert_near(0.5 * work / (after - before), 1.0, 1e-5);
}
