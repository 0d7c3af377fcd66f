//! A floor acts the same however it is given, and whatever joins and rounding it has.

use super::lab::*;
use super::solids::*;
use crate::common::*;
use scree_core::Vec3;

/// A square metre at z = 0 of its own frame, from -0.1 m on.
struct Floor {
    name: &'static str,
    lab: Lab,
    origin: Vec3,
    turn: Turn,
}

/// Ten strips across x, of these forms in turn. Every other one is `step` higher.
fn strips(lab: Lab, forms: &[&str], step: f64) -> Lab {
    (0..10).fold(lab, |lab, nth| {
        let x = 0.1 * nth as f64;
        let corners = [Vec3::new(x - 0.1, -0.1, -0.1), Vec3::new(x, 0.9, step * (nth % 2) as f64)];
        lab.block_as(forms[nth % forms.len()], &format!("strip{nth}"), corners)
    })
}

/// Uneven triangles.
fn tiles(draws: &mut Draws) -> Vec<[Vec3; 3]> {
    const COUNT: usize = 20;
    let mut along = |index: usize| {
        let inner = !index.is_multiple_of(COUNT);
        (index as f64 + if inner { draws.between(-0.3, 0.3) } else { 0.0 }) / COUNT as f64 - 0.1
    };
    let points: Vec<Vec<_>> = (0..=COUNT)
        .map(|i| (0..=COUNT).map(|j| Vec3::new(along(i), along(j), 0.0)).collect())
        .collect();
    let halves = |cell: usize| {
        let (i, j) = (cell / COUNT, cell % COUNT);
        [points[i + 1][j], points[i][j + 1]].map(|it| [points[i][j], it, points[i + 1][j + 1]])
    };
    (0..COUNT * COUNT).flat_map(halves).collect()
}

fn level(name: &'static str, lab: Lab) -> Floor {
    Floor { name, lab, origin: Vec3::zeros(), turn: Turn::NONE }
}

/// Each is one wall or part, and the first is a plane.
fn floors(lab: &Lab, draws: &mut Draws) -> Vec<Floor> {
    let slab = [Vec3::repeat(-0.1), Vec3::new(0.9, 0.9, 0.0)];
    let mut rounded = |name, far: f64, write, header: &str, keys: &str| {
        let (origin, turn) = (draws.direction() * far, draws.turn());
        let triangles: Vec<_> =
            tiles(draws).iter().map(|it| it.map(|at| origin + turn.apply(&at))).collect();
        let keys = format!("material = 'stuff'\nshape = 'mesh'\nfile = 'floor.obj'\n{keys}");
        let lab = lab.clone().file("floor.obj", obj(&triangles, write)).table(header, &keys);
        Floor { name, lab, origin, turn }
    };
    vec![
        level("plane", lab.clone().wall("floor", FLOOR)),
        level("box", lab.clone().block_as("box", "floor", slab)),
        level("fixed part", lab.clone().block_as("fixed box", "floor", slab)),
        rounded("six digits", 3.0, six_digits, "walls.floor", ""),
        rounded("six digits, far off", 40.0, six_digits, "walls.floor", ""),
        rounded("single precision, far off", 700.0, single, "walls.floor", ""),
        rounded("a part of six digits", 3.0, six_digits, "bodies.floor", "fixed = true"),
    ]
}

impl Floor {
    /// With the same number of throws for each solid, and gravity, in its own frame.
    fn with(&self, throws: &[Throw], gravity: Vec3) -> Lab {
        println!("on {}", self.name);
        let place = |it: &Throw| Throw {
            position: self.origin + self.turn.apply(&it.position),
            turn: self.turn.after(&it.turn),
            velocity: self.turn.apply(&it.velocity),
        };
        let (throws, solids): (Vec<_>, _) = (throws.iter().map(place).collect(), solids());
        let lab = self.lab.clone().set(&format!("gravity={}", list(self.turn.apply(&gravity))));
        let kinds = solids.iter().zip(throws.chunks(throws.len() / solids.len()));
        kinds.fold(lab, |lab, (solid, throws)| lab.grains(solid, throws))
    }

    fn seen(&self, vector: Vec3) -> Vec3 {
        self.turn.inverse().apply(&vector)
    }
}

/// Two of each solid, side by side on the floor.
fn sliders(draws: &mut Draws) -> Vec<Throw> {
    let throw = |nth: usize| Throw {
        position: Vec3::new(draws.between(-0.05, 0.0), 0.07 * nth as f64, HALF),
        turn: Turn::about(Vec3::z(), draws.between(0.0, 6.0) * (nth % 2) as f64),
        velocity: Vec3::x() * draws.between(0.5, 2.0),
    };
    (0..2 * solids().len()).map(throw).collect()
}

#[test]
fn every_shape_slides_down_every_floor_without_a_trip() {
    let (mut draws, slope, seconds) = (Draws(1), 0.35_f64, 0.25);
    let gravity = G * Vec3::new(slope.sin(), 0.0, -slope.cos());
    let lab = Lab::new(0.0, 0.0);
    let joined = [
        level("boxes", strips(lab.clone(), &["box"], 0.0)),
        level("fixed parts", strips(lab.clone(), &["fixed box"], 0.0)),
        level("all forms", strips(lab.clone(), &["box", "fixed box", "mesh", "fixed mesh"], 0.0)),
    ];
    for floor in floors(&lab, &mut draws).into_iter().chain(joined) {
        let throws = sliders(&mut draws);
        for run in floor.with(&throws, gravity).run(seconds) {
            for (id, throw) in throws.iter().enumerate() {
                let expected = throw.velocity + Vec3::x() * gravity.x * seconds;
                assert_vector(floor.seen(run.velocity(id)), expected, 1e-3);
            }
        }
    }
}

#[test]
fn shapes_in_any_pose_strike_every_floor_as_they_do_a_plane() {
    let (mut draws, mut throws) = (Draws(2), Vec::new());
    for (row, solid) in solids().iter().enumerate() {
        for nth in 0..6 {
            let (turn, velocity) = (draws.turn(), draws.direction().xy().push(-1.0));
            let place =
                Vec3::new(0.1 * f64::from(nth), 0.1 * row as f64, solid.extent(&turn, &-Vec3::z()));
            throws.push(Throw { position: place - velocity * 0.005, turn, velocity });
        }
    }
    let mut on_plane = Vec::new();
    for floor in floors(&Lab::new(0.3, 0.5), &mut draws) {
        for run in floor.with(&throws, Vec3::zeros()).run(0.0056) {
            let motion = |id| [run.velocity(id), run.spin(id) * HALF].map(|it| floor.seen(it));
            if on_plane.is_empty() {
                on_plane = (0..throws.len()).map(motion).collect();
                assert!(on_plane.iter().all(|[velocity, _]| velocity.z > -0.9));
            }
            for (id, expected) in on_plane.iter().enumerate() {
                (0..2).for_each(|it| assert_vector(motion(id)[it], expected[it], 0.02));
            }
        }
    }
}

#[test]
fn steps_of_micrometres_trip_nothing() {
    let mut draws = Draws(3);
    for forms in [["mesh", "mesh"], ["box", "fixed box"]] {
        let floor = level(forms[0], strips(Lab::new(0.0, 0.0), &forms, 2e-6));
        let throws = sliders(&mut draws);
        for run in floor.with(&throws, -G * Vec3::z()).run(0.4) {
            for (id, throw) in throws.iter().enumerate() {
                assert_near(run.velocity(id).x, throw.velocity.x, 1e-5);
                assert_near(run.position(id).z, HALF, 1e-5);
            }
        }
    }
}

#[test]
fn parts_slide_over_the_joins_of_walls_and_fixed_parts() {
    let mut all: Vec<_> = solids().into_iter().map(|it| (it.name, it.keys)).collect();
    all.push(("sled", "material = 'stuff'\nshape = 'mesh'\nfile = 'sled.obj'".into()));
    let half = Vec3::new(0.01, 0.01, HALF);
    let lab = Lab::new(0.0, 0.0).file("sled.obj", obj(&cuboid([-half, half]), exact));
    let (mut lab, velocity) =
        (strips(lab, &["box", "fixed box", "fixed box"], 0.0), Vec3::x() * 1.5);
    for (nth, (name, keys)) in all.iter().enumerate() {
        let (position, turn) =
            (Vec3::new(-0.05, 0.1 * nth as f64, HALF), Turn::about(Vec3::z(), 0.4));
        lab = lab.part(name, keys, &Throw { position, turn, velocity });
    }
    for run in lab.run(0.4) {
        all.iter().for_each(|(name, _)| assert_vector(run.part_velocity(name), velocity, 1e-3));
    }
}

/// Each crease takes only the part of the velocity that is across the next face.
#[test]
fn spheres_follow_a_gently_faceted_slope() {
    let (crease, speed) = (0.02_f64, 1.0);
    let (mut edge, mut triangles) = (Vec3::new(-0.05, -0.1, 0.0), Vec::new());
    for nth in 0..6 {
        let (sine, cosine) = (crease * f64::from(nth)).sin_cos();
        let next = edge + Vec3::new(cosine, 0.0, sine) * if nth < 5 { 0.06 } else { 1.0 };
        triangles
            .extend([[edge, next, next + Vec3::y()], [edge, next + Vec3::y(), edge + Vec3::y()]]);
        edge = next;
    }
    for (header, more) in [("walls.slope", ""), ("bodies.slope", "fixed = true")] {
        let keys = format!("material = 'stuff'\nshape = 'mesh'\nfile = 'slope.obj'\n{more}");
        let lab = Lab::new(0.0, 0.0).file("slope.obj", obj(&triangles, exact));
        let throw = |nth: usize| Throw {
            position: Vec3::new(0.0003 * nth as f64, 0.1 * nth as f64, HALF),
            turn: Turn::NONE,
            velocity: Vec3::x() * speed,
        };
        let throws: Vec<_> = (0..8).map(throw).collect();
        let lab = lab.table(header, &keys).grains(&solids()[0], &throws);
        for run in lab.run(0.33) {
            for id in 0..throws.len() {
                let energy =
                    run.velocity(id).norm_squared() + 2.0 * G * (run.position(id).z - HALF);
                assert_near(energy, (speed * crease.cos().powi(5)).powi(2), 0.002);
            }
        }
    }
}

/// Four triangles that are flat to 2 µm meet over or under a sphere, as a wall or a part.
fn at_vertex(is_part: bool, side: f64) -> Lab {
    let rim = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0]];
    let rim = rim.map(|[x, y]| Vec3::new(x, y, 0.0) * 0.05);
    let fan: Vec<_> = rim.windows(2).map(|it| [Vec3::z() * -2e-6 * side, it[0], it[1]]).collect();
    let keys = "material = 'stuff'\nshape = 'mesh'\nfile = 'fan.obj'";
    let lab = Lab::new(0.5, 0.0).file("fan.obj", obj(&fan, exact));
    let lab = match is_part {
        true => lab.table("bodies.fan", &format!("{keys}\nfixed = true")),
        false => lab.table("walls.fan", keys),
    };
    lab.balls("ball", "stuff", HALF, &[[[0.0, 0.0, (HALF - 2e-6) * side], [0.0; 3]]])
}

#[test]
fn the_triangles_at_a_vertex_pull_push_and_yield_as_one() {
    let weight = WEIGHT * (HALF / RADIUS).powi(3);
    for is_part in [false, true] {
        let with = |side, law: &str, value: f64| {
            at_vertex(is_part, side).set(&format!("materials.stuff.{law}={value:e}"))
        };
        for run in with(-1.0, "cohesion", 0.9 * weight).run(0.1) {
            assert!(run.position(0).z < -0.02, "{:?}", run.position(0));
        }
        for run in with(-1.0, "cohesion", 1.1 * weight).run(0.1) {
            assert_near(run.position(0).z, -HALF, 1e-5);
        }
        for run in
            with(1.0, "stiffness", weight / 1e-4).set("materials.stuff.damping=0.005").run(0.2)
        {
            assert_near(run.position(0).z, HALF - 1e-4, 3e-6);
        }
        // It sinks under a tenth of its weight.
        for run in with(1.0, "crushing", 0.9 * weight).run(0.03) {
            assert_near(run.velocity(0).z, -0.1 * G * 0.03, 0.003);
        }
    }
}
