//! Two simulations that exchange force and motion, and a program's other commands to a mechanism.

use super::{G, assert_near};
use scree::{Body, Joint, Mechanism, Simulation};

/// A foot, which stands on four soft grains if there is `soil`, and carries a sprung mass if there is
/// a `vehicle`.
fn start(soil: bool, vehicle: bool, step: f64) -> Simulation {
    let foot = Body::cuboid("rock", [0.4, 0.4, 0.05]).position([0.0, 0.0, 0.125]);
    let mut mechanism = Mechanism::new().material("rock", 1000.0, 0.5).body("foot", foot);
    if soil {
        let places = "[[0.1, 0.1, 0.05], [-0.1, 0.1, 0.05], [0.1, -0.1, 0.05], [-0.1, -0.1, 0.05]]";
        mechanism = mechanism
            .plane("floor", "rock", [0.0; 3], [0.0, 0.0, 1.0])
            .set("materials.rock.stiffness=1e5")
            .set(format!(
                "particles.soil={{ material = 'rock', radius = 0.05, positions = {places} }}"
            ));
    }
    if vehicle {
        mechanism = mechanism
            .body("chassis", Body::new(40.0, [1.0; 3]).position([0.0, 0.0, 0.5]))
            .joint("spring", Joint::prismatic("foot", [0.0, 0.0, 0.125], [0.0, 0.0, 1.0]))
            .set("joints.spring.to=chassis")
            .set("joints.spring.stiffness=2e4")
            .set("joints.spring.damping=200");
    }
    let substeps = (step / 2.5e-5).round();
    let solver = format!("solver={{ step = {step}, substeps = {substeps}, precision = 'f64' }}");
    mechanism.set(solver).start().unwrap()
}

/// The chassis's height every 20 ms, with vehicle and soil apart if they exchange at an `interval`.
fn heights(interval: Option<f64>) -> Vec<f64> {
    let step = interval.unwrap_or(1e-3);
    let mut vehicle = start(interval.is_none(), true, step);
    let mut soil = interval.map(|_| start(true, false, step));
    let mut height = || {
        for _ in 0..(0.02 / step).round() as usize {
            if let Some(soil) = &mut soil {
                let (foot, held) =
                    (vehicle.body("foot").unwrap(), vehicle.joint("spring").unwrap());
                soil.move_body("foot", foot.position, foot.orientation, foot.velocity, foot.spin)
                    .unwrap();
                soil.load_body("foot", held.force, held.torque).unwrap();
                soil.advance(step).unwrap();
                let copy = soil.body("foot").unwrap();
                vehicle.load_body("foot", copy.force, copy.torque).unwrap();
            }
            vehicle.advance(step).unwrap();
        }
        vehicle.body("chassis").unwrap().position[2]
    };
    (0..15).map(|_| height()).collect()
}

#[test]
fn cosimulation_converges_on_the_joint_solve() {
    let joint = heights(None);
    let stroke = 0.5 - joint.iter().copied().fold(0.5, f64::min);
    let errors = [4e-3, 2e-3, 1e-3, 5e-4].map(|interval| {
        let apart = heights(Some(interval));
        super::greatest(apart.iter().zip(&joint).map(|(a, b)| a - b)) / stroke
    });
    println!("errors over the stroke of {stroke:.4} m: {errors:?}");
    // At least first order.
    assert!(errors.windows(2).all(|pair| pair[1] < 0.55 * pair[0]), "{errors:?}");
}

#[test]
fn a_program_loads_and_moves_a_body() {
    let mut loose = start(false, false, 0.01);
    loose
        .move_body("foot", [1.0, 0.0, 0.0], [0.0, 0.0, 0.0, 2.0], [0.5, 0.0, 0.0], [0.0; 3])
        .unwrap();
    assert_eq!(loose.body("foot").unwrap().orientation, [0.0, 0.0, 0.0, 1.0]);
    loose.load_body("foot", [4.0, 0.0, 8.0 * G], [0.0, 0.0, 0.1]).unwrap();
    loose.advance(1.0).unwrap();
    let foot = loose.body("foot").unwrap();
    assert_near(foot.position[0], 1.75, 1e-4);
    assert_near(foot.position[2], 0.0, 1e-9);
    assert_near(foot.spin[2], 0.1 / (8.0 * 0.32 / 12.0), 1e-6);

    let mut held = start(false, true, 0.01);
    let refusal = held.move_body("foot", [0.0; 3], [1.0; 4], [0.0; 3], [0.0; 3]).unwrap_err();
    assert!(refusal.to_string().contains("joint `spring` holds it"));
    assert!(held.load_body("foot", [f64::NAN; 3], [0.0; 3]).is_err());
    assert!(held.load_body("hand", [0.0; 3], [0.0; 3]).is_err());
}

#[test]
fn a_program_sets_throttle_clutch_and_brake() {
    let mut line = Mechanism::new()
        .set("shafts={ crank = { inertia = 1 }, load = { inertia = 3, brake = 0 } }")
        .set("joints.clutch={ type = 'clutch', joints = ['crank', 'load'], torque = 0 }")
        .set("motors.engine={ joint = 'crank', throttle = 0, full_throttle = [[0, 80]] }")
        .start()
        .unwrap();
    let speeds = |line: &mut Simulation, expected: [f64; 2]| {
        line.advance(1.0).unwrap();
        assert_near(line.joint("crank").unwrap().speed, expected[0], 1e-6);
        assert_near(line.joint("load").unwrap().speed, expected[1], 1e-6);
    };
    line.drive("engine", 0.5, 0.0).unwrap();
    speeds(&mut line, [40.0, 0.0]);
    line.set(&["joints.clutch.torque=500"]).unwrap();
    speeds(&mut line, [20.0, 20.0]);
    line.set(&["shafts.load.brake=60"]).unwrap();
    speeds(&mut line, [15.0, 15.0]);
    assert!(line.drive("engine", 1.5, 0.0).is_err());
    assert!(
        line.set(&["shafts.crank.brake=1"]).unwrap_err().to_string().contains("cannot be added")
    );
}
