//! Inlets that go by mass, and those with a face.

use super::*;
use scree_core::Vec3;

const KINDS: &str = "gravity = [0, 0, 0]
materials.light = { density = 500, friction = 0.3 }
particles.coarse = { material = 'm', radius = 0.02 }
particles.fine = { material = 'light', diameter = { distribution = 'uniform', min = 0.02, max = 0.04 } }
";

#[test]
fn an_inlet_delivers_its_mass_rate_in_its_shares_by_mass() {
    let case = case(&format!(
        "{KINDS}[inlets.feed]
        face = {{ center = [0, 0, 0], normal = [1, 0, -1], radius = 0.3, depth = 0.1 }}
        velocity = [1, 0, -1]
        mass_rate = 20
        mix = {{ coarse = 70, fine = 30 }}
        mix_by = 'mass'
        [[stages]]
        duration = 0.2
        [[stages]]
        duration = 0.1
        set.inlets.feed.mass_rate = 40"
    ));
    assert_eq!(case.run(&[])["waiting"], 0);
    let grains = case.bodies();
    let mass = |row: Row| {
        ball_mass(row.number("radius")) / if row.text("kind") == "fine" { 4.0 } else { 1.0 }
    };
    let mut sum = 0.0;
    for (grain, event) in grains.rows().zip(case.events().rows()) {
        let time = event.number("time");
        sum += mass(grain);
        assert!(sum <= 20.0 * time + 20.0 * (time - 0.2).max(0.0) + 1e-9, "{sum} kg by {time} s");
    }
    assert_near(sum, 8.0, ball_mass(0.02));
    let fine: f64 = grains.rows().filter(|row| row.text("kind") == "fine").map(mass).sum();
    assert_near(fine / sum, 0.3, 0.005);
    resumes(&case, 20, "events");
}

#[test]
fn every_body_passes_through_a_tilted_face_until_the_mass_is_delivered() {
    // An L of three squares of 0.2 m, in the plane z = x / 2.
    let outline = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]];
    let corners =
        outline.map(|[x, y]| [0.2 * f64::from(x), 0.2 * f64::from(y), 0.1 * f64::from(x)]);
    let case = case(&format!(
        "{KINDS}stages = [{{ duration = 0.5 }}]
        inlets.feed = {{ velocity = [0, 0.5, -2], mass_rate = 25, mass = 10, mix = 'coarse' }}"
    ));
    let vertices = corners.map(|[x, y, z]| format!("v {x} {y} {z}\n")).concat();
    case.write("face.obj", vertices + "f 1 2 3\nf 1 4 3\nf 1 4 5\nf 1 5 6\n");
    for face in [format!("corners = {corners:?}"), "file = 'face.obj'".into()] {
        let face = format!("inlets.feed.face={{ {face}, depth = 0.06 }}");
        let summary = case.run(&["--force", "--set", &face]);
        assert_near(number(&summary["inserted"]) * ball_mass(0.02), 10.0, 0.5 * ball_mass(0.02));
        let (events, mut squares) = (case.events(), [0.0; 4]);
        assert_near(events.rows().last().unwrap().number("time"), 0.4, 0.01);
        for start in events.rows().map(|event| Vec3::from(event.vector(""))) {
            let above = start.z - 0.5 * start.x;
            assert_near(above / 1.25_f64.sqrt(), 0.03, 0.01 + 1e-6);
            let [x, y] = [start.x, start.y + 0.25 * above];
            assert!(x.min(y) > 0.015 && x.max(y) < 0.385 && x.min(y) < 0.185, "{x}, {y}");
            squares[usize::from(x > 0.2) + 2 * usize::from(y > 0.2)] += 1.0 / events.len() as f64;
        }
        squares[..3].iter().for_each(|&share| assert_near(share, 1.0 / 3.0, 0.12));
    }
}

#[test]
fn an_inlet_that_cannot_work_is_refused_by_name() {
    let case = case(&format!(
        "{KINDS}stages = [{{ duration = 1 }}]
        [inlets.feed]
        face = {{ corners = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], depth = 0.1 }}
        velocity = [0, 0, -1]
        mass_rate = 1
        mix = 'coarse'"
    ));
    for (change, message) in [
        ("rate=5", "`inlets.feed.mass_rate` cannot go with `rate`"),
        ("velocity=[1, 0, 0]", "carries bodies through it"),
        ("face.depth=0.03", "`inlets.feed.face` is too small"),
        ("face.corners.2=[1, 1, 0.1]", "is not flat"),
        ("face.corners=[[0, 0, 0], [1, 0, 0]]", "encloses nothing"),
        ("mix_by='volume'", "unknown measure"),
        ("mass=0.001", "kg for these bodies"),
    ] {
        let option = format!("inlets.feed.{change}");
        case.scree(&["check", SCENE, "--set", &option]).expect(2).says(&[message]);
    }
    let stages = "stages=[{ duration = 1 }, { duration = 1, set.inlets.feed.mix = { coarse = 1, fine = 1 } }]";
    let options = ["check", SCENE, "--set", "inlets.feed.mass=3", "--set", stages];
    case.scree(&options).expect(2).says(&["cannot go with a `mix` that changes"]);
}
