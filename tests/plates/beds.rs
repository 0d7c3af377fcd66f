//! Plates in beds of grains, on ranks and on the GPU.

use super::*;
use crate::gpu::{StandIn, on_gpu};

/// A steel tray, which is tied to a sprung body, is the floor of a box.
const TRAY: &str = r#"
format = 1
materials.steel = { density = 7800, friction = 0, young = 2e11, poisson = 0.3 }
materials.stone = { density = 2600, friction = 0.4 }
material_pairs = [{ between = ["steel", "stone"], friction = 0 }]
stages = [{ duration = 0.8 }]

bodies.post = { mass = 1, inertia = [0.01, 0.01, 0.01], position = [0.1, 0.1, 0] }
joints.spring = { type = "prismatic", body = "post", axis = [0, 0, 1], stiffness = 2e4, damping = 400 }

[walls]
a = { material = "steel", shape = "plane", point = [0, 0, 0], normal = [1, 0, 0] }
b = { material = "steel", shape = "plane", point = [0, 0, 0], normal = [0, 1, 0] }
c = { material = "steel", shape = "plane", point = [0.2, 0, 0], normal = [-1, 0, 0] }
d = { material = "steel", shape = "plane", point = [0, 0.2, 0], normal = [0, -1, 0] }

[plates.tray]
material = "steel"
size = [0.2, 0.2]
thickness = 0.004
elements = [3, 3]
ties = [{ body = "post", clamped = ["x-", "x+"] }]

[particles.stones]
material = "stone"
radius = 0.02
count = 60
region = { shape = "box", min = [0, 0, -0.01], max = [0.2, 0.2, 0.2] }
"#;

const STONES: f64 = 60.0 * 2600.0 * 4.0 / 3.0 * std::f64::consts::PI * 8e-6 * G;

/// It is stopped on the way, to be resumed.
fn bears_its_stones(case: &Case) -> Value {
    case.run(&["--max-steps", "30"]);
    let summary = case.run(&["--resume"]);
    assert_near(number(&summary["plates"]["tray"]["contact_force"][2]), -STONES, 0.02 * STONES);
    let sag = (STONES + (1.0 + 7800.0 * 0.04 * 0.004) * G) / 2e4;
    assert_near(last(case, "z.post"), -sag, 0.01 * sag);
    assert!(case.bodies().numbers("z").iter().all(|z| z + sag > 0.0218));
    assert!(number(&summary["max_overlap"]) < 0.01, "{summary}");
    summary
}

#[test]
fn a_tray_bears_a_bed_at_the_beds_own_pace() {
    let summary = bears_its_stones(&Case::new(TRAY));
    assert_eq!(Case::new(TRAY).run(&["--threads", "2"])["state_hash"], summary["state_hash"]);
    // An explicit step would be 0.198 elements over the speed of sound.
    let explicit = 0.198 * (0.2 / 3.0) / (2e11 / 7800.0 / 0.91f64).sqrt();
    assert!(0.8 / number(&summary["timing"]["sweeps"]) > 30.0 * explicit, "{summary}");
}

#[cfg(feature = "mpi")]
#[test]
fn so_it_does_on_three_ranks() {
    bears_its_stones(&Case::new(TRAY).on_ranks(3));
}

#[test]
fn a_falling_bed_meets_it_on_the_gpu_as_on_the_cpu() {
    on_gpu(StandIn::Plain, || {
        let scene = format!("solver = {{ precision = 'f64', step = 0.002, substeps = 10 }}{TRAY}")
            .replace("count = 60", "positions = [[0.05, 0.06, 0.023], [0.15, 0.12, 0.025]]\nvelocities = [[0.3, 0, 0], [0, -0.2, 0]]")
            .replace("region =", "# ")
            .replace("friction = 0 }]", "friction = 0.3 }]");
        let ends = |case: Case, backend: &str| {
            case.run(&["--backend", backend, "--max-steps", "10"]);
            case.run(&["--backend", backend, "--resume", "--max-steps", "15"]);
            let bodies = case.bodies();
            let of = |column| bodies.numbers(column);
            [of("vx"), of("z"), of("wy"), vec![last(&case, "z.post")]].concat()
        };
        let case = Case::new(&scene);
        #[cfg(feature = "mpi")]
        let case = case.on_ranks(2);
        for (cpu, gpu) in ends(Case::new(&scene), "cpu").into_iter().zip(ends(case, "cuda")) {
            assert_near(gpu, cpu, 1e-6);
        }
    });
}

#[test]
fn a_stored_run_with_contacts_and_a_tie_resumes() {
    let case = Case::copy_of("plates-touching-1");
    let stored = case.summary();
    assert_eq!(case.run(&["--resume", "--max-steps", "0"])["state_hash"], stored["state_hash"]);
    let force = |summary: &Value| number(&summary["plates"]["strip"]["contact_force"][2]);
    assert_near(force(&case.run(&["--resume", "--max-steps", "1"])), force(&stored), 0.01);
}
