//! Whole runs on the GPU with shapes, contact laws and mechanisms.

use super::rig::StandIn::{Plain, Races};
use super::rig::{on_gpu, rerun};
use crate::bodies::beds::{check_roller, roller};
use crate::bodies::chains::{folding_chain, with_specks};
use crate::common::*;
use crate::grains::springs;

/// A paddle stirs sticky grains of four shapes in a periodic box, and a loose block rides on them.
const STIRRED: &str = r#"
format = 1
domain = { min = [0, 0, -1], max = [0.24, 0.24, 1], periodic = [true, true, false] }
fuel.wear = true
materials.soil = { density = 2000, friction = 0.4, restitution = 0.2, rolling_resistance = 0.001, cohesion = 0.02, crushing = 30 }
materials.glass = { density = 2500, friction = 0.2 }
motions.shake = { amplitude = [0.002, 0, 0.001], frequency = 8 }
walls.floor = { material = "soil", motion = "shake", shape = "plane", point = [0, 0, 0], normal = [0, 0, 1] }
regions.bed = { shape = "box", min = [0, 0, 0], max = [0.24, 0.24, 0.13] }
[particles]
egg = { material = "soil", shape = "ellipsoid", radii = [0.024, 0.016, 0.016], count = 14, region = "bed" }
peanut = { material = "soil", shape = "clump", spheres = [[0, 0, 0, 0.014], [0.016, 0, 0, 0.014]], count = 8, region = "bed" }
die = { material = "soil", shape = "box", size = [0.026, 0.026, 0.026], count = 6, region = "bed" }
lump = { material = "soil", radius = 0.016, count = 10, region = "bed" }
bead = { material = "glass", radius = 0.016, count = 14, region = "bed" }
[bodies]
paddle = { material = "glass", shape = "box", size = [0.12, 0.026, 0.04], position = [0.12, 0.12, 0.025] }
block = { material = "glass", shape = "box", size = [0.06, 0.06, 0.03], position = [0.12, 0.12, 0.07] }
[joints]
shaft = { type = "revolute", body = "paddle", axis = [0, 0, 1] }
[motors]
drive = { joint = "shaft", speed = 6, max_force = 0.5 }
[[stages]]
duration = 100
"#;

/// The second half has its threads in another order.
fn stir_in_two_halves(case: &Case) {
    let whole = case.run(&["--max-steps", "40"]);
    case.run(&["--force", "--max-steps", "30"]);
    let mut second = case.run_command(&["--max-steps", "10", "--resume"]);
    Exit::from(second.env("SCREE_STAND_IN_SEED", "2").output().unwrap()).expect(0);
    let summary = case.summary();
    assert!(summary["backend"].as_str().unwrap().starts_with("cuda"));
    assert_eq!(summary["state_hash"], whole["state_hash"]);
    assert!(summary["bodies"] == 52 && number(&summary["max_overlap"]) < 0.01, "{summary}");
    assert!(case.series().numbers("grain_torque_z.paddle").iter().any(|torque| *torque < -1e-3));
}

#[test]
fn a_stirred_bed_resumes_bit_for_bit() {
    on_gpu(Plain, || stir_in_two_halves(&Case::new(STIRRED)));
}

#[cfg(feature = "mpi")]
#[test]
fn a_stirred_bed_resumes_bit_for_bit_on_two_ranks() {
    on_gpu(Plain, || stir_in_two_halves(&Case::new(STIRRED).on_ranks(2)));
}

#[test]
fn a_stirred_bed_has_no_races() {
    on_gpu(Races, || {
        let case = Case::new(STIRRED);
        case.run(&["--backend", "cpu", "--max-steps", "60"]);
        let summary = case.run(&["--resume", "--max-steps", "1"]);
        assert!(summary["backend"].as_str().unwrap().starts_with("cuda"));
    });
}

#[test]
fn hertz_contact_resumes_bit_for_bit() {
    on_gpu(Plain, || springs::resumes_bit_for_bit(&Case::new(springs::TRAY)));
}

#[test]
fn joints_motors_and_tools_meet_their_closed_forms() {
    let cases = [
        "a_pendulum_has_the_period",
        "a_slider_crank_moves",
        "a_brake_sticks_exactly",
        "a_weak_motor",
        "parts_obey_the_laws_of_soil",
        "parts_rebound",
        "a_grain_that_strikes_a_hinged_bar",
    ];
    rerun(Plain, &cases);
}

/// Without grains, both back ends do the same arithmetic in the same order.
#[test]
fn mechanisms_move_as_on_the_cpu() {
    let hexapod = include_str!("../../configs/mechanisms/hexapod.toml");
    let weak = include_str!("../../configs/mechanisms/slider-crank.toml").replace(
        "[motors.drive]",
        "limits = [-0.15, 0.1]\nbrake = 2\ndamping = 1\n[motors.drive]\nmax_force = 3",
    );
    let dissected = with_specks(&folding_chain().replace("-0.2]", "-0.06]"));
    on_gpu(Plain, || {
        for (scene, part) in [(hexapod, "trunk"), (&weak, "slider"), (&dissected, "b11")] {
            let case = Case::new(scene);
            let [cpu, gpu] = ["cpu", "cuda"].map(|backend| {
                case.run(&["--force", "--max-steps", "60", "--backend", backend]);
                ["x", "z", "vx"]
                    .map(|column| case.series().numbers(&format!("{column}.{part}")))
                    .concat()
            });
            assert!(cpu.len() == gpu.len() && cpu.iter().rev().take(60).any(|vx| vx.abs() > 0.01));
            cpu.iter().zip(gpu).for_each(|(&cpu, gpu)| assert_near(gpu, cpu, 1e-9));
            let left_to_itself = case.run(&["--force", "--max-steps", "1", "--backend", "auto"]);
            assert_eq!(left_to_itself["backend"], "cpu");
        }
    });
}

#[test]
fn bounds_in_a_row_settle() {
    rerun(Plain, &["a_chain_of_stiff_springs", "a_clutch_sticks_on", "a_gearbox_that_is_made"]);
}

#[test]
fn a_dissection_is_pushed_by_grains() {
    on_gpu(Plain, || {
        check_roller(&Case::new(&with_specks(&roller())).run(&["--backend", "cuda"]));
    });
}

/// Where the loose block on the lid ends, m.
fn rider(backend: &str, ranks: usize) -> [f64; 3] {
    let case = Case::new(&roller());
    let case = if ranks > 1 { case.on_ranks(ranks) } else { case };
    let grid = if ranks > 1 { "parallel.grid=[2, 2, 1]" } else { "parallel.grid=[1, 1, 1]" };
    let summary = case.run(&["--backend", backend, "--set", grid]);
    check_roller(&summary);
    [0, 1, 2].map(|axis| number(&summary["parts"]["rider"]["position"][axis]))
}

fn rides_as_on_the_cpu(ranks: usize) {
    for (cpu, gpu) in rider("cpu", 1).into_iter().zip(rider("cuda", ranks)) {
        println!("{:.1e} m apart", gpu - cpu);
        assert_near(gpu, cpu, 1e-5);
    }
}

#[test]
fn a_mechanism_in_a_bed_gives_the_cpus_answer() {
    on_gpu(Plain, || rides_as_on_the_cpu(1));
}

#[cfg(feature = "mpi")]
#[test]
fn a_mechanism_in_a_bed_gives_it_on_four_ranks() {
    on_gpu(Plain, || rides_as_on_the_cpu(4));
}
