//! What valid scenes mean. What invalid ones are told is tested on the program itself.

use super::Scene;
use scree_core::geometry::{Region, WallShape};
use scree_core::model::{Placement, Precision, Until};
use scree_core::{Result, Vec3};
use std::fs;
use std::path::Path;

const SCENE: &str = r#"format = 1
[materials.graphite]
density = 1750
friction = 0.3
[materials.steel]
friction = 0.2
restitution = 0.5
[regions.core]
shape = "cylinder"
radius = 1
z = [0, 2]
[walls.plug]
material = "steel"
shape = "plane"
point = [0, 0, 0]
normal = [0, 0, 2]
[walls.step]
material = "steel"
shape = "box"
center = [3, 0, 0]
size = [1, 2, 4]
[particles.tracer]
material = "graphite"
radius = 0.01
positions = [[0, 0, 3],
             [0, 0, 4]]
[particles.fuel]
material = "graphite"
radius = 0.03
count = 1e2
region = "core"
[inlets.top]
region = { shape = "box", min = [0, 0, 2], max = [1, 1, 3] }
mix = { fuel = 3, tracer = 1 }
count = 10
[outlets.sink]
below = -1
to = "top"
[[stages]]
name = "fill"
until = "settled"
[[stages]]
name = "drain"
until = { removed = 500 }
without = ["plug"]
"#;

fn scene_at(path: &Path, overrides: &[&str]) -> Result<Scene> {
    let overrides: Vec<_> = overrides.iter().map(|text| text.to_string()).collect();
    Scene::parse(SCENE, path, &overrides)
}

fn scene(overrides: &[&str]) -> Scene {
    scene_at(Path::new("scene.toml"), overrides).unwrap()
}

/// The scene with its tracers read from `rows`, and the folder that holds them.
fn with_file(rows: &str) -> (Result<Scene>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bed.csv"), rows).unwrap();
    let table = r#"particles.tracer={ material = "graphite", radius = 0.01, file = "bed.csv" }"#;
    (scene_at(&folder.path().join("scene.toml"), &[table]), folder)
}

#[test]
fn every_table_reaches_the_model() {
    let model = scene(&[]).model;
    assert_eq!(model.gravity, Vec3::new(0.0, 0.0, -9.81));
    let pair = model.materials.pair(0, 1);
    assert_eq!((pair.friction, pair.restitution), (0.2, 0.0));
    assert!(matches!(model.walls[0].shape, WallShape::Plane { normal, .. } if normal == Vec3::z()));
    assert_eq!(model.walls[1].shape.bounds().min, Vec3::new(2.5, -1.0, -2.0));
    assert_eq!(model.walls[1].origin.to_string(), "scene.toml:17");
    let ids: Vec<_> = model.kinds.iter().map(|kind| (kind.first_id, kind.id_end())).collect();
    assert_eq!(ids, [(0, 2), (2, 102)]);
    let Placement::Listed { list, .. } = &model.kinds[0].placement else { panic!("not listed") };
    let mut lines = Vec::new();
    list.visit(&mut |body| lines.push(body.line)).unwrap();
    assert_eq!(lines, [25, 26]);
    assert!(matches!(
        model.kinds[1].placement,
        Placement::Fill { region: Region::Revolved(_), .. }
    ));
    assert_eq!((model.smallest_radius, model.largest_radius), (0.01, 0.03));
    assert_eq!(model.inlets[0].feed.as_ref().unwrap().mix.0[0].shares, [(0, 0.25), (1, 0.75)]);
    assert!(model.outlets[0].region.holds(&Vec3::new(1e9, 0.0, -1.001), 0.0));
    assert!(!model.outlets[0].region.holds(&Vec3::new(0.0, 0.0, -0.999), 0.0));
    assert_eq!(model.stages[1].until, Some(Until::Removed { count: 500 }));
    assert_eq!(model.stages[1].walls, [false, true]);
}

#[test]
fn overrides_reach_tables_stages_and_lists() {
    let model = scene(&[
        "solver.tolerance=1e-6",
        "stages.drain.duration = 2",
        "stages[0].name=pour in",
        "stages.2={ duration = 3 }",
        "walls.step.material=graphite",
        "walls.plug.point.2=-0.5",
        "parallel.grid=[1, 2, 3]",
    ])
    .model;
    assert_eq!(model.solver.precision, Precision::F64);
    let stages: Vec<_> = model.stages.iter().map(|s| (s.name.as_str(), s.duration)).collect();
    assert_eq!(stages, [("pour in", None), ("drain", Some(2.0)), ("stage2", Some(3.0))]);
    assert_eq!(model.walls[1].material, 0);
    assert!(matches!(model.walls[0].shape, WallShape::Plane { point, .. } if point.z == -0.5));
    assert_eq!(model.parallel.grid.as_ref().unwrap().0, [1, 2, 3]);
}

#[test]
fn the_resolved_scene_reads_back_the_same_from_anywhere() {
    let (first, _folder) = with_file("0 0 3\n0 0 4\n");
    let first = first.unwrap();
    for spelled in ["max_overlap = 0.005", "seed = 1", "units = \"m\"", "inner_radius = 0.0"] {
        assert!(first.resolved.contains(spelled), "{spelled} in {}", first.resolved);
    }
    let second = Scene::parse(&first.resolved, Path::new("elsewhere/copy.toml"), &[]).unwrap();
    assert_eq!(second.fingerprint, first.fingerprint);
    assert_eq!(second.model.domain.bounds, first.model.domain.bounds);
}

#[test]
fn a_resume_may_change_settings_operation_and_later_stages_and_nothing_else() {
    let stored = scene(&[]).fingerprint;
    let allowed = [
        "solver.max_overlap=0.001",
        "output.every=1",
        "parallel.grid=[1, 1, 2]",
        "stages.drain.until.removed=7",
        "stages.2.duration=1",
        "materials.graphite.density=1750.0",
        "seed=1",
    ];
    assert_eq!(scene(&allowed).check_resume(&stored, 1).unwrap(), [""; 0]);
    let changes = scene(&["materials.graphite.friction=0.4"]).check_resume(&stored, 1).unwrap();
    assert_eq!(changes, ["`materials.graphite.friction` was 0.3 and is now 0.4"]);
    for (change, named) in [
        ("materials.graphite.density=9", "`materials.graphite.density` was 1750 and is now 9"),
        ("stages.fill.duration=9", "`stages.0.duration` is new"),
        ("regions.core.radius=1.5", "`regions.core.radius`"),
        ("seed=2", "`seed`"),
    ] {
        let message = scene(&[change]).check_resume(&stored, 1).unwrap_err().to_string();
        assert!(message.contains(named), "{message}");
    }
    let longer = scene(&["stages.2.duration=1"]).fingerprint;
    assert!(scene(&[]).check_resume(&longer, 3).unwrap_err().to_string().contains("is gone"));
}

#[test]
fn the_fingerprint_leaves_out_defaults_whether_written_or_not() {
    let plain = scene(&[]).fingerprint;
    for key in ["seed", "gravity", "inner_radius", "domain", "graphite.restitution"] {
        assert!(!plain.contains(key), "{key} in {plain}");
    }
    assert_eq!(scene(&["fuel.wear=false", "gravity=[0, 0, -9.81]"]).fingerprint, plain);
}

#[test]
fn a_file_is_known_by_its_bodies() {
    let stored = with_file("0 0 3\n").0.unwrap().fingerprint;
    with_file("x,y,z\r\n0,0,3.0\r\n").0.unwrap().check_resume(&stored, 1).unwrap();
    let refusal = with_file("0 0 2.9\n").0.unwrap().check_resume(&stored, 1).unwrap_err();
    assert!(refusal.to_string().contains("`particles.tracer.file` has other contents"));
}

#[test]
fn counted_ids_go_on_above_those_of_a_file() {
    let model = with_file("id,x,y,z\n70,0,0,3\n5,0,0,4\n").0.unwrap().model;
    assert_eq!((model.kinds[0].id_end(), model.kinds[1].first_id), (71, 71));
}

#[test]
fn the_default_domain_holds_a_throw_and_a_long_roll() {
    let bounds =
        scene(&["particles.tracer.velocities=[[200, 0, 200], [0, 0, 0]]"]).model.domain.bounds;
    let (height, range) = (200.0 * 200.0 / (2.0 * 9.81), 2.0 * 200.0 * 200.0 / 9.81);
    assert!(bounds.contains(&Vec3::new(range + 60.0 * 200.0, 0.0, height)));
}

#[test]
fn the_bundled_scenes_are_valid() {
    let configs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../configs");
    for (name, bodies) in [
        ("htr10", 27_000),
        ("htr-pm", 419_384),
        ("pbmr400", 452_000),
        ("mpbr", 440_000),
        ("gfhr", 250_190),
        ("pbr180k", 180_000),
        ("hopper", 1_000),
        ("benchmarks/bed_flow", 10_000),
        ("benchmarks/column_rest", 8_000),
    ] {
        let scene = Scene::load(&configs.join(name).with_extension("toml"), &[]).unwrap();
        assert_eq!(scene.model.kinds.iter().map(|kind| kind.count()).sum::<u64>(), bodies);
    }
}
