//! Beds of a stated packing, and beds from earlier runs.

use super::*;
use std::f64::consts::PI;

const CUP: &str = "
walls.cup = { material = 'm', shape = 'revolved', profile = [[0, 0], [0.24, 0], [0.24, 2]] }
regions.cup = { shape = 'cylinder', radius = 0.24, z = [0, 2] }
particles.a = { material = 'm', radius = 0.03, count = 500, region = 'cup' }
particles.b = { material = 'm', radius = 0.027, count = 400, region = 'cup' }
fuel.wear = true
";

#[test]
fn a_bed_is_packed_to_a_stated_fraction_and_stays_there() {
    let case = case(&format!(
        "{CUP}regions.gauge = {{ shape = 'cylinder', radius = 0.24, z = [0.06, 0.6] }}
        stages = [{{ duration = 1.2 }}, {{ until = {{ packing = 0.59, region = 'gauge' }} }}, {{ duration = 0.5 }}]"
    ));
    let packing = |case: &Case| {
        let bodies = case.bodies();
        let inside = bodies.rows().filter(|body| (0.06..0.6).contains(&body.number("z")));
        let solid: f64 = inside.map(|body| 4.0 / 3.0 * PI * body.number("radius").powi(3)).sum();
        solid / (PI * 0.24 * 0.24 * 0.54)
    };
    case.run(&["--set", "stages=[{ duration = 1.2 }]"]);
    assert!(packing(&case) < 0.58, "{}", packing(&case));
    case.run(&["--resume"]);
    assert_near(packing(&case), 0.59, 0.004);
    let series = case.series();
    let packed = series.rows().rfind(|step| step.number("stage") == 1.0).unwrap();
    repeats(&case, packed.number("step") as u64 - 20);

    let exit = case.try_run(&["--force", "--set", "stages.1.until.packing=0.7"]);
    exit.expect(1).says(&["without any friction", "not 0.7"]);
    let exit = case.try_run(&["--force", "--set", "stages.1.until.packing=0.5"]);
    exit.expect(0).says(&["already"]);
}

#[test]
fn a_new_scene_takes_a_stored_bed_with_its_forces_and_histories() {
    let case = case(&format!("{CUP}stages = [{{ duration = 1.5 }}]"));
    case.run(&[]);
    let stored = case.bodies();
    std::fs::rename(case.path(OUT), case.path("filled")).unwrap();
    let weight = G * MASS * (500.0 + 400.0 * 0.9_f64.powi(3));
    let scene = std::fs::read_to_string(case.path(SCENE)).unwrap();
    let extra =
        "particles.c = { material = 'm', radius = 0.03, positions = [[0, 0, 9]] }\nparticles.a";
    case.write(
        SCENE,
        scene.replace("particles.a", extra).replace("1.5", "0.1") + "\nbed.from = 'filled'",
    );

    let check = |case: &Case| {
        case.run(&["--force"]);
        let first = case.frame(0);
        assert_eq!((first.len(), first.row(900).text("id")), (901, "900"));
        for (before, now) in stored.rows().zip(first.rows()) {
            for column in ["id", "kind", "x", "z", "wx", "qw", "residence", "wear"] {
                assert_eq!(before.text(column), now.text(column));
            }
        }
        for load in case.series().numbers("force_z.cup") {
            assert_near(-load, weight, 0.01 * weight);
        }
    };
    check(&case);
    repeats(&case, 5);
    let tighter = case.try_run(&["--force", "--set", "solver.max_overlap=0.0002"]);
    tighter.expect(0).says(&["without its contact forces"]);
    case.scree(&["run", SCENE, "--out", "filled", "--force"]).expect(2).says(&["another --out"]);
    refuses(
        &case,
        &[
            ("bed.from=nowhere", "holds no results"),
            ("particles={ a = { material = 'm' } }", "the kind `b`, which this scene lacks"),
        ],
    );
    #[cfg(feature = "mpi")]
    check(&case.on_ranks(2));
}

/// Pebbles 0 and 1 rest, 2 and 3 are sent to an inlet that is off, and 4 is discarded.
const UNLOADING: &str = "
fuel = { pebbles_per_day = 2, exposure = 10 }
fields.heat = 7
particles.a = { material = 'm', radius = 0.03, positions = [[0, 0, 0.03], [1, 0, 0.03]] }
particles.b = { material = 'm', radius = 0.05, positions = [[0, 0, 5], [1, 0, 5.5]] }
particles.c = { material = 'm', radius = 0.03, positions = [[0, 0, 6]] }
outlets.out = { above = 4, routes = [{ kind = 'b', to = 'top' }] }
inlets.top.region = { shape = 'box', min = [2, 0, 1], max = [3, 1, 2] }
stages = [{ duration = 0.05, without = ['top'] }]
";

const RELOADING: &str = "
bed.from = 'first'
fuel = { pebbles_per_day = 4, exposure = 10 }
fields = { cold = 1, heat = 2 }
particles.new = { material = 'm', radius = 0.03, positions = [[0, 0, 6]] }
particles.b.material = 'm'
particles.a = { material = 'm', radius = 0.03 }
outlets.out.above = 4
inlets.feed = { region = { shape = 'box', min = [4, 0, 1], max = [5, 1, 2] }, mix = 'a', count = 1 }
inlets.top.region = { shape = 'box', min = [2, 0, 1], max = [3, 1, 2] }
stages = [{ duration = 0.05 }]
";

#[test]
fn ids_days_and_waiting_pebbles_carry_over_to_a_new_scene() {
    let (first, second) =
        (case(&format!("{FLOOR}{UNLOADING}")), case(&format!("{FLOOR}{RELOADING}")));
    assert_eq!(first.run(&[])["day"], 1.5);
    std::fs::rename(first.path(OUT), second.path("first")).unwrap();
    let check = |case: &Case| {
        let start = case.run(&["--force", "--max-steps", "0"]);
        assert_eq!(["day", "bodies", "waiting"].map(|key| number(&start[key])), [1.5, 3.0, 2.0]);
        assert_eq!(case.bodies().numbers("id"), [0.0, 1.0, 5.0]);
        assert_eq!(case.run(&["--resume"])["day"], 1.75);
        let bodies = case.bodies();
        assert_eq!(bodies.numbers("id"), [0.0, 1.0, 2.0, 3.0, 6.0]);
        assert_eq!(bodies.numbers("days"), [1.75, 1.75, 1.5, 1.5, 0.0]);
        assert_eq!(bodies.numbers("exposure"), [17.5, 17.5, 15.0, 15.0, 0.0]);
        assert_eq!(bodies.numbers("passes"), [0.0, 0.0, 1.0, 1.0, 0.0]);
        assert_eq!(bodies.numbers("heat"), [7.0, 7.0, 7.0, 7.0, 2.0]);
        assert_eq!((bodies.row(2).text("kind"), bodies.row(2).number("radius")), ("b", 0.05));
    };
    check(&second);
    let exit = second.scree(&[
        "check",
        SCENE,
        "--set",
        "inlets={}",
        "--set",
        "particles.b.count=0",
        "--set",
        "particles.b.radius=0.05",
        "--set",
        "particles.b.region={ shape = 'box', min = [0, 0, 0], max = [1, 1, 1] }",
    ]);
    exit.expect(0).says(&["2 particles were waiting at inlet `top`, and are left behind"]);
    #[cfg(feature = "mpi")]
    check(&second.on_ranks(2));
}
