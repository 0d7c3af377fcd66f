//! Plates against walls, single bodies, each other and themselves.

use super::*;

const FREE: &str = "plates.strip.clamped=[]";
const HELD: &str = "plates.strip.clamped=['x-', 'x+', 'y-', 'y+']";
const ICE: &str = "materials.ice={ density = 900, friction = 0 }";
const FLOOR: &str = "walls.floor={ material = 'steel', shape = 'plane', point = [0, 0, -0.005], normal = [0, 0, 1] }";

#[test]
fn a_plate_slides_as_far_as_its_friction_lets_it() {
    let thrown = [FREE, FLOOR, "plates.strip.velocity=[1, 0, 0]", "stages.0.duration=0.5"];
    for solver in ["solver={}", "solver.integrator='implicit-euler'", "solver.tolerance=1e-3"] {
        let (_, summary) = run(STRIP, &[&thrown[..], &[solver]].concat());
        assert_near(tip(&summary)[0] - 1.0, 1.0 / (2.0 * 0.3 * G), 0.002);
        assert_near(number(&summary["wall_forces"]["floor"][2]), -WEIGHT, 1e-3 * WEIGHT);
    }
}

/// Either way it falls behind by the distance that it would slide.
#[test]
fn a_moving_wall_and_a_belt_carry_it_along() {
    for wall in [
        &["motions.along.velocity=[1, 0, 0]", "walls.floor.motion='along'"][..],
        &["walls.floor.surface_velocity=[1, 0, 0]"],
    ] {
        let (_, summary) = run(STRIP, &[&[FREE, FLOOR, "stages.0.duration=0.5"], wall].concat());
        assert_near(tip(&summary)[0] - 1.0, 0.5 - 1.0 / (2.0 * 0.3 * G), 0.002);
    }
}

#[test]
fn without_friction_nothing_feels_the_elements() {
    let grain = |shape: &str, height: f64| {
        format!(
            "particles.a={{ material = 'ice', {shape}, positions = [[0.1, 0.04, {height}]], velocities = [[1, 0.02, 0]] }}"
        )
    };
    for (shape, height) in [
        ("radius = 0.02", 0.025),
        ("radius = 0.2", 0.205),
        ("shape = 'box', size = [0.02, 0.02, 0.02]", 0.015),
        ("shape = 'box', size = [0.15, 0.06, 0.04]", 0.025),
        ("shape = 'ellipsoid', radii = [0.02, 0.015, 0.01]", 0.015),
    ] {
        let (case, _) = run(STRIP, &[HELD, ICE, &grain(shape, height), "stages.0.duration=0.7"]);
        let bodies = case.bodies();
        assert_near(bodies.row(0).number("vx"), 1.0, 0.002);
        assert_near(bodies.row(0).number("z"), height, 0.005 * 0.1);
    }
}

#[test]
fn a_sliding_ball_comes_to_roll_at_five_sevenths_of_its_speed() {
    let ball = "particles.a={ material = 'steel', radius = 0.02, positions = [[0.1, 0.05, 0.025]], velocities = [[0.7, 0, 0]] }";
    let bodies = run(STRIP, &[HELD, ball, "stages.0.duration=0.5"]).0.bodies();
    assert_near(bodies.row(0).number("vx"), 0.5, 1e-3);
    assert_near(bodies.row(0).number("wy"), 0.5 / 0.02, 0.05);
}

#[test]
fn a_light_ball_rebounds_by_its_restitution() {
    let ball = "particles.a={ material = 'steel', radius = 0.002, positions = [[0.51, 0.05, 0.02]], velocities = [[0, 0, -1]] }";
    let sets = [
        HELD,
        ball,
        "materials.steel.restitution=0.6",
        "gravity=[0, 0, 0]",
        "stages.0.duration=0.03",
    ];
    assert_near(run(STRIP, &sets).0.bodies().row(0).number("vz"), 0.6, 0.006);
}

/// A load `P` at `a` lowers the tip by `P a² (3 L - a) / 6 E I`.
#[test]
fn a_body_bends_a_strip_as_its_weight_would() {
    let body = "bodies.a={ material = 'steel', shape = 'sphere', radius = 0.03, mass = 10, position = [0.7, 0.05, 0.035] }";
    let guide = "joints.guide={ type = 'prismatic', body = 'a', axis = [0, 0, 1], damping = 200 }";
    let (case, summary) = run(STRIP, &[body, guide, "materials.steel.friction=0"]);
    let drop = (WEIGHT / 8.0 + 10.0 * G * 0.49 * 2.3 / 6.0) / RIGIDITY;
    assert_near(tip(&summary)[2], -drop, 0.005 * drop);
    assert_near(last(&case, "force_z.a"), 10.0 * G, 0.1);
    assert_near(last(&case, "grain_force_z.a"), 0.0, 1e-9);
    assert_near(number(&summary["plates"]["strip"]["reaction"][2]), WEIGHT + 10.0 * G, 0.2);
}

#[test]
fn a_fast_grain_does_not_pass_through_a_thin_plate() {
    for shape in ["radius = 0.005", "shape = 'box', size = [0.01, 0.01, 0.01]"] {
        let shot = format!(
            "particles.a={{ material = 'steel', {shape}, positions = [[0.47, 0.043, 0.02]], velocities = [[1, 0, -20]] }}"
        );
        let (case, _) =
            run(STRIP, &[HELD, &shot, "plates.strip.thickness=0.0005", "stages.0.duration=0.003"]);
        let bodies = case.bodies();
        assert!(bodies.row(0).number("z") > 0.0 && bodies.row(0).number("vz") > -1.0, "{bodies:?}");
    }
}

#[test]
fn a_plate_that_lands_flat_stops_dead() {
    let thrown = [
        "plates.strip.position=[0, 0, 0.02]",
        "plates.strip.velocity=[0, 0, -3]",
        "gravity=[0, 0, 0]",
    ];
    let (_, summary) =
        run(STRIP, &[&[FREE, FLOOR, "stages.0.duration=0.05"], &thrown[..]].concat());
    assert!(number(&summary["kinetic_energy"]) < 1e-4 * 0.5 * 7.8 * 9.0, "{summary}");
}

/// Nothing has any restitution, and a plate does not give across its thickness.
#[test]
fn a_light_mat_on_the_floor_does_not_throw_a_heavy_ball_back() {
    let ball = "particles.a={ material = 'steel', radius = 0.03, positions = [[0.45, 0.05, 0.04]], velocities = [[0, 0, -2]] }";
    let mat = [
        "materials.felt={ density = 300, friction = 0.3, young = 2e6, poisson = 0.3 }",
        "plates.strip.material='felt'",
    ];
    let (_, summary) = run(
        STRIP,
        &[&[FREE, FLOOR, ball, "gravity=[0, 0, 0]", "stages.0.duration=0.05"], &mat[..]].concat(),
    );
    let mass = 7800.0 * 4.0 / 3.0 * std::f64::consts::PI * 0.03f64.powi(3);
    assert!(number(&summary["kinetic_energy"]) < 0.01 * 0.5 * mass * 4.0, "{summary}");
}

#[test]
fn the_order_of_two_plates_does_not_matter() {
    let sheet = "[plates.sheet]\nmaterial = 'steel'\nsize = [0.06, 0.06]\nthickness = 0.004\nelements = [3, 3]\nposition = [0.4, 0.02, 0.01]\n";
    let orders = [
        STRIP.replace("[plates.strip]", &format!("{sheet}[plates.strip]")),
        format!("{STRIP}{sheet}"),
    ];
    let [a, b] = orders.map(|scene| {
        vector(&run(&scene, &[HELD, "stages.0.duration=0.1"]).1["plates"]["sheet"]["corners"][0])
    });
    assert_near(a[2], 0.007, 1e-4);
    assert_near(a[2], b[2], 1e-9);
}

#[test]
fn a_plate_that_falls_across_another_rests_on_it() {
    let other = "plates.other={ material = 'steel', size = [0.3, 0.5], thickness = 0.01, elements = [2, 3], \
        position = [0.33, -0.2, 0.04], damping = 0.01 }";
    let (_, summary) = run(STRIP, &[FREE, FLOOR, other, "stages.0.duration=1.4"]);
    assert_near(number(&summary["plates"]["other"]["corners"][0][2]), 0.01, 0.001);
    assert_near(number(&summary["wall_forces"]["floor"][2]), -2.5 * WEIGHT, 0.01 * WEIGHT);
}

#[test]
fn a_soft_ring_sinks_until_it_lies_on_itself() {
    let ring = STRIP
        .replace("size = [1, 0.1]", "profile = [[0.1, 0], [0.1, 0.05]]")
        .replace("[8, 1]", "[16, 1]");
    let soft = [
        "materials.steel.young=3e5",
        "plates.strip.damping=0.03",
        "plates.strip.position=[0, 0, 0.1]",
    ];
    let (_, summary) = run(&ring, &[&[FREE, FLOOR, "stages.0.duration=1"], &soft[..]].concat());
    assert_near(tip(&summary)[2], 0.01, 0.001);
}

/// Each face of a groove of 90° bears its weight over the root of 2.
#[test]
fn a_plate_on_edge_stands_in_the_groove_of_a_mesh() {
    let case = Case::new(STRIP);
    let corners = "v -1 -1 1\nv 2 -1 1\nv -1 0 0\nv 2 0 0\nv -1 1 1\nv 2 1 1\n";
    case.write("groove.obj", format!("{corners}f 1 2 4\nf 1 4 3\nf 3 4 6\nf 3 6 5\n"));
    let sets = [
        FREE,
        "walls.groove={ material = 'steel', shape = 'mesh', file = 'groove.obj' }",
        "plates.strip.position=[0, 0, 0.004]",
        "plates.strip.orientation={ axis = [1, 0, 0], angle = 1.5707963267948966 }",
        "stages.0.duration=0.2",
    ];
    let summary = case.run(&options(&sets));
    assert_near(tip(&summary)[2], 0.005 * (2f64.sqrt() - 1.0), 1e-4);
    assert_near(number(&summary["wall_forces"]["groove"][2]), -WEIGHT, 0.01 * WEIGHT);
}

#[test]
fn a_ball_rests_on_both_sides_of_a_plates_groove() {
    let scene = "format = 1
        materials.steel = { density = 7800, friction = 0.3, young = 2e11, poisson = 0 }
        particles.ball = { material = 'steel', radius = 0.02, positions = [[0, 0.004, 0.385]] }
        stages = [{ duration = 0.15 }]
        [plates.pulley]
        material = 'steel'
        profile = [[0.4, -0.04], [0.35, -0.022], [0.31, -0.006], [0.3, 0], [0.31, 0.006], [0.35, 0.022], [0.4, 0.04]]
        thickness = 0.002
        elements = [6, 4]
        clamped = ['y-', 'y+']";
    let (case, summary) = run(scene, &[]);
    assert!(number(&summary["max_overlap"]) < 0.01, "{summary}");
    assert_near(case.bodies().row(0).number("y"), 0.0, 1e-4);
}

/// Its wear is its weight times the distance that it slides.
#[test]
fn it_loads_and_wears_the_triangles_of_a_mesh() {
    let floor = "walls.floor={ material = 'steel', shape = 'mesh', file = 'floor.obj', triangle_loads = true }";
    let case = Case::new(STRIP);
    case.write(
        "floor.obj",
        "v -1 -1 -0.005\nv 2 -1 -0.005\nv 2 1 -0.005\nv -1 1 -0.005\nf 1 2 3 4\n",
    );
    case.run(&options(&[FREE, floor, "plates.strip.velocity=[1, 0, 0]", "stages.0.duration=0.5"]));
    let triangles = case.export(&["--format", "triangles"]);
    let sum = |column| triangles.numbers(column).iter().sum::<f64>();
    assert_near(sum("fz"), -WEIGHT, 1e-3 * WEIGHT);
    // A substep takes it 0.5 mm at first.
    assert_near(sum("wear") / WEIGHT, 1.0 / (2.0 * 0.3 * G), 5e-4);
}

/// The stress of a ball at rest is its weight times its radius, over its volume.
#[test]
fn it_stresses_a_grain_that_lies_on_it() {
    let ball =
        "particles.a={ material = 'steel', radius = 0.02, positions = [[0.3, 0.05, 0.025]] }";
    let (case, _) = run(STRIP, &[HELD, ball, "output.stress=true", "stages.0.duration=0.5"]);
    assert_near(case.bodies().row(0).number("stress_zz"), -7800.0 * G * 0.02, 2.0);
    let (contacts, mass) = (case.export(&["--format", "contacts"]), 7800.0 * 4.188790 * 8e-6);
    assert_eq!((contacts.len(), contacts.row(0).text("plate")), (1, "strip"));
    assert_near(contacts.row(0).number("fz"), -mass * G, 0.005);
    assert_near(contacts.row(0).number("normal_force"), mass * G, 0.005);
}

#[test]
fn the_cloth_rests_on_its_sphere_and_its_pin() {
    let cloth = include_str!("../../configs/plates/cloth.toml");
    let (case, summary) = run(cloth, &["plates.cloth.elements=[4, 4]", "stages.0.duration=4"]);
    let borne = number(&summary["plates"]["cloth"]["reaction"][2]) - last(&case, "force_z.sphere");
    assert_near(borne, 72.0 * G, 0.01 * 72.0 * G);
    case.scree(&["report", OUT]).expect(0);
    let report: Value =
        serde_json::from_slice(&std::fs::read(case.path("out/report.json")).unwrap()).unwrap();
    assert_eq!(
        report["plates"]["ends"]["reaction_z"][0],
        summary["plates"]["cloth"]["reaction"][2]
    );
}

#[test]
fn a_plate_that_starts_half_in_the_floor_is_eased_out() {
    let sets = [
        "--set",
        FREE,
        "--set",
        FLOOR,
        "--set",
        "walls.floor.point=[0, 0, 0]",
        "--set",
        "stages.0.duration=3",
    ];
    let case = Case::new(STRIP);
    assert_near(tip(&case.run(&sets))[2], 0.005, 1e-4);
    assert!(
        case.series().numbers("kinetic_energy").iter().all(|&energy| energy < 0.1 * WEIGHT * 0.005)
    );
}

#[test]
fn what_plates_cannot_do_is_refused_by_name() {
    for (sets, words) in [
        (
            &[FLOOR, "walls.floor.normal=[1, 0, 0]", "walls.floor.point=[0.3, 0, 0]"][..],
            "wall `floor` goes through",
        ),
        (&[FLOOR, "materials.steel.rolling_resistance=0.001"], "rolling_resistance"),
        (&[FLOOR, "materials.steel.contact='hertz'"], "hertz"),
        (
            &["domain={ min = [-2, -2, -2], max = [2, 2, 2], periodic = [true, false, false] }"],
            "periodic",
        ),
        (&["solver={ method = 'apgd', tolerance = 1e-3 }"], "`plates`"),
        (&["bodies.a.fixed=true", "plates.strip.ties=[{ body = 'a' }]"], "holds nothing"),
        (
            &["bodies.a.fixed=true", "plates.strip.ties=[{ body = 'a', pinned = ['y-'] }]"],
            "holds already",
        ),
        (
            &[
                "bodies.a.fixed=true",
                "plates.strip.ties=[{ body = 'a', pinned = ['x+'] }]",
                "stages.0.without=['a']",
            ],
            "off in stage",
        ),
    ] {
        Case::new(STRIP).try_run(&options(sets)).expect(2).says(&[words]);
    }
}
