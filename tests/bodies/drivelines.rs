//! Shafts, gears, differentials, clutches, engines, converters and gearboxes.

use super::{WEIGHTLESS, assert_near, assert_vector, greatest, run, try_run};

const AXLE: &str = "
    shafts.drive = { inertia = 0.1 }
    shafts.left = { inertia = 2, damping = 10 }
    shafts.right = { inertia = 5, damping = 30 }
    joints.axle = { type = 'differential', joints = ['drive', 'left', 'right'], reduction = 4 }
    motors.drive = { joint = 'drive', force = 60 }
";

#[test]
fn a_differential_halves_torque_and_averages_speed() {
    for split in [0.5, 0.3] {
        let trace = run(&AXLE.replace("= 4", &format!("= 4, split = {split}")), 6.0);
        let [drive, left, right, axle] =
            ["drive", "left", "right", "axle"].map(|it| trace.joint(it));
        let (mut speed_error, mut torque_error) = (0.0f64, 0.0f64);
        for at in 1..drive.len() {
            let mean = split * left[at].1.speed + (1.0 - split) * right[at].1.speed;
            speed_error = speed_error.max((drive[at].1.speed / 4.0 - mean).abs());
            // Each side's torque, from its own balance.
            for (side, inertia, share) in [(&left, 2.0, split), (&right, 5.0, 1.0 - split)] {
                let gain =
                    (side[at].1.speed - side[at - 1].1.speed) / (side[at].0 - side[at - 1].0);
                let torque = inertia * gain - side[at].1.passive;
                torque_error = torque_error.max((torque / axle[at].1.motor - share).abs());
            }
        }
        println!(
            "split {split}: speed off by {speed_error:.1e} rad/s, share by {torque_error:.1e}"
        );
        assert!(speed_error < 1e-9 && torque_error < 1e-9);
        assert_near(trace.last_joint("left").speed, split * 240.0 / 10.0, 1e-6);
        assert_near(trace.last_joint("right").speed, (1.0 - split) * 240.0 / 30.0, 1e-6);
    }
}

#[test]
fn a_clutch_locks_at_its_time_with_its_loss() {
    let scene = "
        shafts = { engine = { inertia = 2, speed = 310 }, load = { inertia = 3, speed = 10 } }
        joints.clutch = { type = 'clutch', joints = ['engine', 'load'], torque = 250 }";
    let (trace, reduced) = (run(scene, 2.0), 2.0 * 3.0 / 5.0);
    let readings = trace.joint("clutch");
    let locked = readings.iter().position(|(_, it)| it.speed.abs() < 1e-9).unwrap();
    assert!(greatest(readings[..locked].iter().map(|(_, it)| it.passive - 250.0)) < 1e-9);
    assert!(
        greatest(readings[locked + 1..].iter().flat_map(|(_, it)| [it.speed, it.passive])) < 1e-9
    );
    // It slips for that share of the step in which it locks.
    let [(before, _), (after, last)] = [readings[locked - 1], readings[locked]];
    let time = before + (after - before) * last.passive / 250.0;
    let loss =
        0.5 * (2.0 * 310.0f64.powi(2) + 3.0 * 10.0f64.powi(2)) - trace.energies().pop().unwrap();
    println!("locks at {time:.12} s, in a step of {:.4} s, and loses {loss:.6} J", after - before);
    assert_near(time, reduced * 300.0 / 250.0, 1e-9);
    assert_near(loss, 0.5 * reduced * 300.0 * 300.0, 1e-6);
    assert_near(trace.last_joint("load").speed, 130.0, 1e-9);
}

#[test]
fn an_engine_follows_its_curves() {
    let scene = "
        shafts.crank = { inertia = 1.5 }
        [motors.engine]
        joint = 'crank'
        throttle = 0.25
        full_throttle = [[0, 400], [800, 0]]
        closed_throttle = [[0, 0], [800, -80]]";
    // The torque is 100 - 0.2 ω.
    let trace = run(scene, 10.0);
    let exact = |time: f64| 500.0 * (1.0 - (-time * 0.2 / 1.5).exp());
    let error =
        greatest(trace.joint("crank").iter().map(|(time, it)| it.speed / exact(*time) - 1.0));
    println!("speed off by {error:.1e}");
    assert!(error < 2e-3);
    let work: f64 = trace.samples.iter().map(|it| it.step.work.motors).sum();
    assert_near(work / trace.energies().pop().unwrap(), 1.0, 5e-3);
}

#[test]
fn a_converter_keeps_to_its_curves_and_brakes_on_the_overrun() {
    let at = |pump: f64, turbine: f64| {
        let scene = format!(
            "shafts = {{ pump = {{ inertia = 1 }}, turbine = {{ inertia = 1 }} }}
            motors.pump = {{ joint = 'pump', speed = {pump} }}
            motors.turbine = {{ joint = 'turbine', speed = {turbine} }}
            [joints.converter]
            type = 'converter'
            joints = ['pump', 'turbine']
            capacity_factor = [[0, 10], [1, 20]]
            torque_ratio = [[0, 2], [0.8, 1]]"
        );
        let trace = run(&scene, 0.1);
        assert_near(
            trace.last_joint("converter").passive,
            -trace.last_joint("turbine").motor,
            1e-6,
        );
        [trace.last_joint("pump").motor, trace.last_joint("converter").passive]
    };
    let carried = (200.0f64 / 14.0).powi(2);
    for ([pump, turbine], expected) in [
        ([200.0, 0.0], [400.0, 800.0]),
        ([200.0, 80.0], [carried, 1.5 * carried]),
        ([-200.0, -80.0], [-carried, -1.5 * carried]),
        ([80.0, 200.0], [-carried, -carried]),
    ] {
        at(pump, turbine)
            .into_iter()
            .zip(expected)
            .for_each(|(found, it)| assert_near(found, it, 1e-4));
    }
}

const GEARBOX: &str = "
    shafts = { input = { inertia = 0.5 }, output = { inertia = 8 } }
    motors.engine = { joint = 'input', force = 100 }
    [joints.box]
    type = 'gearbox'
    joints = ['input', 'output']
    reductions = [4, 2]
    reverse = 3
";

#[test]
fn a_gearbox_takes_the_gear_that_is_chosen_or_shifts_by_itself() {
    let gain = |reduction: f64| 100.0 * reduction / (8.0 + 0.5 * reduction * reduction);
    for (gear, expected) in [(1, gain(4.0)), (2, gain(2.0)), (0, 0.0), (-1, gain(-3.0))] {
        let trace = run(&format!("{GEARBOX}gear = {gear}"), 1.0);
        assert_near(trace.last_joint("output").speed, expected, 1e-9);
        assert_near(trace.last_joint("box").passive, 8.0 * expected, 1e-6);
    }
    // The shift at 2 s is an impact, which keeps the momentum about the output.
    let trace = run(&format!("{GEARBOX}upshift = 200\ndownshift = 80"), 3.0);
    let (shifted, _) = *trace.joint("box").iter().rfind(|(_, it)| it.coordinate == 1.0).unwrap();
    assert_near(shifted, 2.0, 0.01);
    let after = gain(4.0) * shifted * (8.0 + 0.5 * 4.0 * 2.0) / (8.0 + 0.5 * 2.0 * 2.0);
    assert_near(trace.last_joint("output").speed, after + gain(2.0) * (3.0 - shifted), 1e-9);
}

#[test]
fn a_long_train_of_shafts_turns_as_one() {
    let mut scene =
        "motors.drive = { joint = 's0', force = 80 }\nshafts.s0.inertia = 1\n".to_owned();
    for nth in 1..80 {
        let link = match nth {
            2.. if nth % 3 == 0 => {
                format!("'differential', joints = ['s{nth}', 's{}', 's{}']", nth - 1, nth - 2)
            }
            _ => format!("'gear', ratio = 1, joints = ['s{}', 's{nth}']", nth - 1),
        };
        scene += &format!("shafts.s{nth}.inertia = 1\njoints.j{nth} = {{ type = {link} }}\n");
    }
    // It is cut into pieces, and the clutch bears on two of those.
    scene += "shafts.end.inertia = 20
        joints.idle = { type = 'clutch', joints = ['s3', 's70'], torque = 1 }
        joints.clutch = { type = 'clutch', joints = ['s79', 'end'], torque = 100 }";
    let trace = run(&scene, 0.1);
    assert_near(trace.last_joint("end").speed, 0.08, 1e-9);
    assert_near(trace.last_joint("clutch").passive, 16.0, 1e-6);
}

#[test]
fn teeth_load_the_bearings() {
    let slope = 0.35f64.tan();
    // The pinion's pitch radius is 0.1 m and its torque 20 N m, so 200 N act on the other along y.
    for (other, gear, on_other, torque) in [
        (
            "'revolute', at = [0.4, 0, 0], axis = [0, 0, 1]",
            "ratio = -0.33333333333",
            [slope, 1.0, 0.0],
            [0.0; 3],
        ),
        (
            "'revolute', at = [-0.3, 0, 0], axis = [0, 0, 1]",
            "ratio = 0.25",
            [slope, 1.0, 0.0],
            [0.0; 3],
        ),
        (
            "'prismatic', at = [0.1, 0, 0], axis = [0, 1, 0]",
            "ratio = 0.1",
            [slope, 1.0, 0.0],
            [0.0; 3],
        ),
        (
            "'revolute', at = [0.1, 0, 0.1], axis = [1, 0, 0]",
            "ratio = 1, at = [0.1, 0, 0]",
            [slope * 0.5f64.sqrt(), 1.0, slope * 0.5f64.sqrt()],
            [0.0, 20.0 * slope * 0.5f64.sqrt(), 0.0],
        ),
    ] {
        let scene = format!(
            "{WEIGHTLESS}
            bodies.pinion = {{ mass = 1, inertia = [1, 1, 1] }}
            bodies.other = {{ mass = 1, inertia = [1, 1, 1] }}
            joints.first = {{ type = 'revolute', body = 'pinion', axis = [0, 0, 1] }}
            joints.second = {{ body = 'other', type = {other} }}
            joints.teeth = {{ type = 'gear', joints = ['first', 'second'], pressure_angle = 0.35, {gear} }}
            motors.drive = {{ joint = 'first', force = 20 }}
            motors.hold = {{ joint = 'second', speed = 0 }}"
        );
        let (trace, force) = (run(&scene, 0.1), on_other.map(|share| 200.0 * share));
        assert_vector(trace.last_joint("teeth").reaction.force, force, 1e-6);
        assert_vector(trace.last_joint("first").reaction.force, force, 1e-6);
        let second = trace.last_joint("second");
        assert_vector(-second.reaction.force, force, 1e-6);
        // About its axis a bearing carries only its motor's torque.
        assert_vector(
            trace.last_joint("first").reaction.torque,
            [0.0, -0.1 * force[2], 20.0],
            1e-6,
        );
        assert_near(second.reaction.torque.y, torque[1], 1e-6);
    }
}

#[test]
fn bad_drivelines_are_refused_by_name() {
    let scene = format!("stages = [{{ duration = 0.1 }}]\n{GEARBOX}");
    let converter =
        "{ type = 'converter', joints = ['input', 'output'], capacity_factor = [[0, 9]]";
    for (sets, part) in [
        (&["joints.box.gear=3"][..], "`joints.box.gear` is 3; it must be from -1.0 to 2.0"),
        (&["joints.box.gear='1 + 40 * t'"], "gearbox `box` has no gear 3"),
        (&["joints.box.upshift=200", "joints.box.downshift=100"], "shift back at once"),
        (&["joints.box.joints=['input', 'input']"], "two different joints"),
        (&["shafts.box={ inertia = 1 }"], "`box` is also the name"),
        (&["shafts.input.inertia=0"], "shafts.input.inertia"),
        (&[&format!("joints.box={converter}, torque_ratio = [[0, 2]] }}")], "would make power"),
        (
            &[&format!("joints.box={converter}, torque_ratio = [[1, 1], [0, 2]] }}")],
            "sort the rows",
        ),
        (&["motors.engine={ joint = 'input', throttle = 2 }"], "motors.engine.throttle"),
        (&["motors.engine={ joint = 'input', throttle = 1 }"], "lacks `full_throttle`"),
        (
            &[
                "joints.box={ type = 'gear', joints = ['input', 'output'], ratio = 2, pressure_angle = 0.3 }",
            ],
            "needs two bodies' joints",
        ),
        (&["solver.integrator='hht'"], "integrator"),
    ] {
        let error = try_run(&scene, sets).err().unwrap().to_string();
        assert!(error.contains(part), "{sets:?}: {error}");
    }
}
