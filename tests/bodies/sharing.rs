//! Redundant joints share their load.

use super::chains::chain;
use super::*;

/// Each hinge carries half the weight. They are equally stiff against a turn and against a shift of
/// `size`, which says how much of the moment is a couple of forces.
#[test]
fn a_door_hangs_on_both_its_hinges() {
    let scene = "
        bodies.door = { mass = 20, inertia = [7, 8, 1], position = [0.4, 0, 1] }
        joints.low = { type = 'revolute', body = 'door', at = [0, 0, 0.2], axis = [0, 0, 1] }
        joints.high = { type = 'revolute', body = 'door', at = [0, 0, 1.8], axis = [0, 0, 1] }";
    let (trace, weight, size_squared) = (run(scene, 0.1), 20.0 * G, 0.4 * 0.4 + 0.8 * 0.8);
    let pull = 0.4 * weight * 0.8 / (2.0 * (0.8 * 0.8 + size_squared));
    for (hinge, sign) in [("low", 1.0), ("high", -1.0)] {
        let reaction = trace.last_joint(hinge).reaction;
        assert_vector(reaction.force, [sign * pull, 0.0, 0.5 * weight], 1e-9);
        assert_vector(reaction.torque, [0.0, 0.8 * pull - 0.2 * weight, 0.0], 1e-9);
    }
}

#[test]
fn doubled_hinges_change_no_motion_and_halve_each_load() {
    for links in [3, 70] {
        let single = format!("gravity = [0, 3, -9]\n{}", chain(links, "", ""));
        let twins = single.lines().filter(|line| line.contains("joints."));
        let twins: String = twins.map(|line| line.replace("joints.j", "joints.k") + "\n").collect();
        let [one, two] = [single.clone(), single + &twins].map(|scene| run(&scene, 0.2));
        assert_eq!(one.samples.len(), two.samples.len());
        for link in 0..links {
            let [a, b] = [&one, &two].map(|it| it.last_part(&format!("b{link}")).state.position);
            assert_vector(a, b.into(), 1e-9);
            let whole = one.last_joint(&format!("j{link}")).reaction;
            for half in ["j", "k"].map(|it| two.last_joint(&format!("{it}{link}")).reaction) {
                assert_vector(2.0 * half.force, whole.force.into(), 1e-5);
                assert_vector(2.0 * half.torque, whole.torque.into(), 1e-5);
            }
        }
    }
}

#[test]
fn two_motors_on_one_shaft_each_give_half_the_torque() {
    let scene = "
        bodies.drum = { mass = 1, inertia = [2, 2, 2] }
        joints.left = { type = 'revolute', body = 'drum', at = [-1, 0, 0], axis = [1, 0, 0] }
        joints.right = { type = 'revolute', body = 'drum', at = [1, 0, 0], axis = [1, 0, 0] }
        motors.a = { joint = 'left', speed = '3 * t' }
        motors.b = { joint = 'right', speed = '3 * t' }
        solver = { step = 0.01, substeps = 4 }";
    let trace = run(scene, 0.5);
    for bearing in ["left", "right"].map(|name| trace.last_joint(name)) {
        assert_near(bearing.motor, 3.0, 1e-6);
        assert_near(bearing.reaction.force.z, 0.5 * G, 1e-9);
    }
}
