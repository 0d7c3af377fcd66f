//! Parts against walls and each other.

use super::*;

/// A floor, of the material `m` with these keys.
fn floor(keys: &str) -> String {
    format!(
        "materials.m = {{ density = 1000, {keys} }}
         walls.floor = {{ material = 'm', shape = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }}\n"
    )
}

/// Of 1 kg, on the floor.
const CUBE: &str = "material = 'm', shape = 'box', size = [0.1, 0.1, 0.1], position = [0, 0, 0.05]";

/// Of 2 kg.
const BALL: &str = "material = 'm', shape = 'sphere', radius = 0.05, mass = 2";

#[test]
fn a_block_slides_its_distance_and_rests_on_the_floor() {
    let trace = run(
        &format!("{}bodies.it = {{ {CUBE}, velocity = [0.6, 0.8, 0] }}", floor("friction = 0.4")),
        1.0,
    );
    let (PartReading { state, contacts, .. }, far) = (trace.last_part("it"), 1.0 / (0.8 * G));
    assert_vector(state.position, [0.6 * far, 0.8 * far, 0.05], 5e-4);
    assert_vector(contacts.force, [0.0, 0.0, G], 1e-6);
    assert_vector(trace.samples.last().unwrap().step.wall_loads[0].force, [0.0, 0.0, -G], 1e-6);
}

#[test]
fn a_block_slips_or_tips_at_its_angle() {
    // It is twice as tall as it is wide.
    for (friction, critical) in [(0.3, 0.3), (0.9, 0.5)] {
        for factor in [0.97, 1.03] {
            let scene = format!(
                "gravity = [{}, 0, -10]\n{}
                 bodies.it = {{ material = 'm', shape = 'box', size = [0.1, 0.1, 0.2], position = [0, 0, 0.1] }}",
                10.0 * critical * factor,
                floor(&format!("friction = {friction}"))
            );
            let state = run(&scene, 1.0).last_part("it").state;
            assert_eq!(state.position.x > 1e-3, factor > 1.0, "{friction} {factor} {state:?}");
            assert_eq!(
                state.orientation.angle() > 0.1,
                factor > 1.0 && friction > 0.5,
                "{state:?}"
            );
        }
    }
}

#[test]
fn parts_rebound_by_their_restitution_and_keep_their_momentum() {
    let scene = format!(
        "{WEIGHTLESS}materials.m = {{ density = 1000, friction = 0.3, restitution = 0.6 }}
         bodies.a = {{ {BALL}, position = [-0.2, 0, 0.05], velocity = [1.5, 0, 0] }}
         bodies.b = {{ {CUBE} }}"
    );
    let trace = run(&scene, 0.2);
    assert_vector(trace.last_part("a").state.velocity, [0.7, 0.0, 0.0], 1e-6);
    assert_vector(trace.last_part("b").state.velocity, [1.6, 0.0, 0.0], 1e-6);
}

#[test]
fn a_light_block_carries_one_a_thousand_times_heavier() {
    let heavy = CUBE.replace("0.05]", "0.15]");
    let scene = format!(
        "{}bodies.low = {{ {CUBE} }}\nbodies.high = {{ {heavy}, mass = 1000 }}",
        floor("friction = 0.5")
    );
    let trace = run(&scene, 2.0);
    assert_vector(trace.last_part("high").state.position, [0.0, 0.0, 0.15], 1e-3);
    let last = &trace.samples.last().unwrap().step;
    assert!(last.overlap < 0.005 && last.motion.top_speed < 1e-3, "{last:?}");
    assert_near(last.wall_loads[0].force.z / (1001.0 * G), -1.0, 1e-3);
}

#[test]
fn a_slender_block_stands_still_on_any_face() {
    for [x, y, z] in [[0.04, 0.01, 0.02], [0.01, 0.02, 0.04], [0.02, 0.1, 0.01], [0.01, 0.03, 0.1]]
    {
        let block = format!(
            "material = 'm', shape = 'box', size = {:?}, position = [0, 0, {}]",
            [x, y, z],
            0.5 * z
        );
        let state = run(&format!("{}bodies.it = {{ {block} }}", floor("friction = 0.5")), 2.0)
            .last_part("it")
            .state;
        assert_vector(state.position, [0.0, 0.0, 0.5 * z], 1e-5);
        assert_vector(state.spin, [0.0; 3], 1e-6);
    }
}

#[test]
fn a_thrown_block_comes_to_rest_on_a_face_and_never_gains_energy() {
    let thrown = CUBE.replace("0.05]", "0.3], velocity = [1, 0.3, 0], spin = [9, -14, 20]");
    let trace = run(
        &format!("{}bodies.it = {{ {thrown} }}", floor("friction = 0.5, restitution = 0.3")),
        3.0,
    );
    let energies = trace.energies();
    // A step that ends within an impact holds some back.
    assert!(energies.windows(3).all(|it| it[2] < it[0].max(it[1]) + 1e-3 * energies[0]));
    assert!(greatest(trace.samples.iter().map(|sample| sample.step.overlap)) < 0.01);
    assert_near(trace.last_part("it").state.position.z, 0.05, 5e-4);
    assert_vector(trace.last_part("it").state.spin, [0.0; 3], 1e-3);
}

#[test]
fn a_cart_on_a_slope_is_held_by_its_brakes_or_rolls_against_them() {
    let travel = |brake: f64| {
        let mut scene = format!("gravity = [2, 0, -10]\n{}", floor("friction = 0.8"));
        scene += "bodies.frame = { mass = 16, inertia = [1, 2, 2], position = [0, 0, 0.1] }\n";
        for (wheel, [x, y]) in
            [[0.4, 0.3], [0.4, -0.3], [-0.4, 0.3], [-0.4, -0.3]].iter().enumerate()
        {
            scene += &format!(
                "bodies.w{wheel} = {{ material = 'm', shape = 'cylinder', radius = 0.1, length = 0.05, \
                 axis = [0, 1, 0], mass = 1, position = [{x}, {y}, 0.1] }}
                 joints.a{wheel} = {{ type = 'revolute', body = 'w{wheel}', to = 'frame', axis = [0, 1, 0], brake = {brake} }}\n"
            );
        }
        run(&scene, 2.0).last_part("frame").state.position.x
    };
    // The slope pulls with 40 N, and each wheel counts as one and a half times its mass.
    assert_near(travel(1.1), 0.0, 2e-5);
    assert_near(travel(0.5), 0.5 * (40.0 - 20.0) / 22.0 * 4.0, 5e-3);
}

#[test]
fn a_moving_floor_drags_a_block_along() {
    let belt =
        floor("friction = 0.5").replace("shape = 'plane'", "motion = 'belt', shape = 'plane'");
    let scene = format!("{belt}motions.belt = {{ shift = ['t', 0, 0] }}\nbodies.it = {{ {CUBE} }}");
    let state = run(&scene, 0.5).last_part("it").state;
    assert_vector(state.velocity, [1.0, 0.0, 0.0], 1e-5);
    assert_near(state.position.x, 0.5 - 1.0 / G, 1e-3);
}

#[test]
fn jointed_or_grouped_parts_pass_through_each_other_unless_asked() {
    let fall = |joint: &str, groups: &str| {
        let scene = format!(
            "materials.m = {{ density = 1000, friction = 0 }}
             bodies.base = {{ {CUBE}, fixed = true, groups = 'frame' }}
             bodies.it = {{ {BALL}, position = [0, 0, 0.16]{groups} }}
             joints.rail = {{ type = 'prismatic', body = 'it', axis = [0, 0, 1]{joint} }}"
        );
        run(&scene, 0.3).last_joint("rail").coordinate
    };
    assert_near(fall("", ""), -0.01, 5e-4);
    assert_near(fall(", to = 'base', collide = true", ""), -0.01, 5e-4);
    assert_near(fall(", to = 'base'", ""), -0.045 * G, 2e-3);
    assert_near(fall("", ", ignores = 'frame'"), -0.045 * G, 2e-3);
}

#[test]
fn parts_obey_the_laws_of_soil() {
    let ball = |laws: &str, keys: &str, more: &str, seconds| {
        let scene = format!(
            "{}bodies.it = {{ {BALL}, position = [0, 0, 0.05]{keys} }}\n{more}",
            floor(&format!("friction = 0.6, {laws}"))
        );
        run(&scene, seconds).last_part("it").state
    };
    // Rolling resistance slows it by 5/7 of `g` times its length over the radius.
    let rolled =
        ball("rolling_resistance = 0.005", ", velocity = [0.5, 0, 0], spin = [0, 10, 0]", "", 1.0);
    assert_near(rolled.position.x, 0.125 * 1.4 / (0.1 * G), 1e-3);
    assert_vector(rolled.spin, [0.0; 3], 1e-6);
    let spun = ball("spinning_resistance = 0.001", ", spin = [0, 0, 20]", "", 1.0);
    assert_near(spun.spin.z, 20.0 - 0.001 * G / 0.001, 0.02);

    let spring = "stiffness = 1e5, damping = 0.005";
    assert_near(ball(spring, "", "", 0.5).position.z, 0.05 - 2.0 * G / 1e5, 1e-9);
    for (share, holds) in [(0.97, true), (1.03, false)] {
        let lift =
            format!("loads.lift = {{ body = 'it', force = [0, 0, {}] }}", 2.0 * G + 5.0 * share);
        assert_eq!(ball("cohesion = 5", "", &lift, 0.4).position.z < 0.0501, holds);
    }
    // A blow yields it by its energy over the excess of the limit over the weight.
    let crushed = ball("crushing = 200", ", velocity = [0, 0, -1]", "", 0.3);
    assert_near(0.05 - crushed.position.z, 1.0 / (200.0 - 2.0 * G), 3e-4);
}

#[test]
fn rigid_contact_holds_a_part_without_overlap() {
    let scene =
        format!("{}solver.tolerance = 1e-8\nbodies.it = {{ {CUBE} }}", floor("friction = 0.4"));
    let trace = run(&scene, 0.3);
    assert_vector(trace.last_part("it").state.position, [0.0, 0.0, 0.05], 1e-7);
    assert!(trace.samples.iter().all(|sample| sample.step.unconverged == 0));
}
