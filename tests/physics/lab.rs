//! Builds the small scenes of these tests, and runs them.

use crate::common::*;
use scree_core::Vec3;
use scree_formats::{Folder, checkpoint};
use serde_json::Value;
use std::f64::consts::PI;

pub const G: f64 = 9.81;
pub const RADIUS: f64 = 0.03;
pub const DENSITY: f64 = 1750.0;
pub const MASS: f64 = DENSITY * 4.0 / 3.0 * PI * RADIUS * RADIUS * RADIUS;
pub const WEIGHT: f64 = MASS * G;

pub const FLOOR: &str = "shape = 'plane'\npoint = [0, 0, 0]\nnormal = [0, 0, 1]";

/// A scene in the making. Its walls and balls are of the material `stuff` unless told otherwise.
#[derive(Clone)]
pub struct Lab {
    scene: String,
    files: Vec<(String, String)>,
    options: Vec<String>,
}

impl Lab {
    pub fn new(friction: f64, restitution: f64) -> Self {
        let lab = Self { scene: "format = 1\n".into(), files: Vec::new(), options: Vec::new() };
        lab.material("stuff", friction, restitution)
    }

    pub fn table(mut self, header: &str, keys: &str) -> Self {
        self.scene += &format!("[{header}]\n{keys}\n");
        self
    }

    pub fn set(mut self, option: &str) -> Self {
        self.options.extend(["--set".into(), option.into()]);
        self
    }

    pub fn file(mut self, name: &str, content: String) -> Self {
        self.files.push((name.into(), content));
        self
    }

    pub fn material(self, name: &str, friction: f64, restitution: f64) -> Self {
        let keys =
            format!("density = {DENSITY}\nfriction = {friction}\nrestitution = {restitution}");
        self.table(&format!("materials.{name}"), &keys)
    }

    pub fn wall(self, name: &str, shape: &str) -> Self {
        self.table(&format!("walls.{name}"), &format!("material = 'stuff'\n{shape}"))
    }

    pub fn block(self, name: &str, min: [f64; 3], max: [f64; 3]) -> Self {
        self.wall(name, &format!("shape = 'box'\nmin = {min:?}\nmax = {max:?}"))
    }

    pub fn plane(self, name: &str, point: Vec3, normal: Vec3) -> Self {
        let [point, normal] = [point, normal].map(<[f64; 3]>::from);
        self.wall(name, &format!("shape = 'plane'\npoint = {point:?}\nnormal = {normal:?}"))
    }

    pub fn revolved(self, name: &str, profile: &[[f64; 2]]) -> Self {
        self.wall(name, &format!("shape = 'revolved'\nprofile = {profile:?}"))
    }

    /// Triangles that share no vertex records, as in an STL file from a CAD program.
    pub fn mesh(mut self, name: &str, triangles: &[[[f64; 3]; 3]]) -> Self {
        let mut stl = "solid\n".to_string();
        for corners in triangles {
            let corners = corners.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
            stl += &format!("facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n");
        }
        self.files.push((format!("{name}.stl"), stl + "endsolid\n"));
        self.wall(name, &format!("shape = 'mesh'\nfile = '{name}.stl'"))
    }

    /// The wall `floor`: eight triangles at z = 0 that meet at the origin and reach 1 m out.
    pub fn mesh_floor(self) -> Self {
        let rim = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1], [1, 0]]
            .map(|[x, y]| [f64::from(x), f64::from(y), 0.0]);
        let fan: Vec<_> = rim.windows(2).map(|edge| [[0.0; 3], edge[0], edge[1]]).collect();
        self.mesh("floor", &fan)
    }

    /// A kind with these positions and velocities.
    pub fn balls(self, name: &str, material: &str, radius: f64, balls: &[[[f64; 3]; 2]]) -> Self {
        let (positions, velocities): (Vec<_>, Vec<_>) = balls.iter().map(|&[p, v]| (p, v)).unzip();
        let keys = format!(
            "material = '{material}'\nradius = {radius}\npositions = {positions:?}\n\
             velocities = {velocities:?}"
        );
        self.table(&format!("particles.{name}"), &keys)
    }

    /// The kind `ball`, with one body.
    pub fn ball(self, position: [f64; 3], velocity: [f64; 3]) -> Self {
        self.balls("ball", "stuff", RADIUS, &[[position, velocity]])
    }

    /// Runs for `duration` seconds in each precision, and yields what came of it.
    pub fn run(self, duration: f64) -> impl Iterator<Item = Run> {
        let lab = self.table("[stages]", &format!("duration = {duration}"));
        ["f32", "f64"].into_iter().map(move |precision| {
            let Self { scene, files, options } =
                lab.clone().set(&format!("solver.precision={precision}"));
            // Shown if the test fails.
            println!("running with {options:?}");
            let case = match std::env::var("SCREE_TEST_RANKS") {
                Ok(ranks) => Case::new(&scene).on_ranks(ranks.parse().unwrap()),
                Err(_) => Case::new(&scene),
            };
            files.iter().for_each(|(name, content)| case.write(name, content));
            let summary = case.run(&options.iter().map(String::as_str).collect::<Vec<_>>());
            assert_eq!(summary["escaped"], 0);
            assert_near(number(&summary["time"]), duration, 1e-9);
            Run { bodies: case.bodies(), case, options, summary }
        })
    }
}

/// A finished run.
pub struct Run {
    pub case: Case,
    pub options: Vec<String>,
    pub summary: Value,
    bodies: Table,
}

impl Run {
    pub fn position(&self, id: usize) -> Vec3 {
        self.bodies.row(id).vector("").into()
    }

    pub fn velocity(&self, id: usize) -> Vec3 {
        self.bodies.row(id).vector("v").into()
    }

    pub fn spin(&self, id: usize) -> Vec3 {
        self.bodies.row(id).vector("w").into()
    }

    /// `[w, x, y, z]`.
    pub fn orientation(&self, id: usize) -> [f64; 4] {
        ["qw", "qx", "qy", "qz"].map(|column| self.bodies.row(id).number(column))
    }

    /// On the wall, over the last step.
    pub fn force(&self, wall: &str) -> Vec3 {
        Vec3::from_fn(|axis, _| number(&self.summary["wall_forces"][wall][axis]))
    }

    /// The size of each contact's force at the end, from the last checkpoint, N, in rising order.
    pub fn contact_forces(&self) -> Vec<f64> {
        let checkpoints = checkpoint::list(&Folder::new(&self.case.path(OUT)).unwrap()).unwrap();
        let ranks = number(&self.summary["ranks"]) as usize;
        let parts = (0..ranks).map(|rank| checkpoints[0].read_part(rank).unwrap());
        let mut forces: Vec<_> = parts
            .flat_map(|part| part.contacts.items)
            .map(|history| history.force.norm())
            .collect();
        forces.sort_by(f64::total_cmp);
        forces
    }

    /// The time, position and velocity in each frame of a scene with one body.
    pub fn track(&self) -> Vec<(f64, Vec3, Vec3)> {
        let index = hdf5::File::open(self.case.path(OUT).join("results.vtkhdf")).unwrap();
        let [positions, velocities] = ["VTKHDF/Points", "VTKHDF/PointData/velocity"].map(|name| {
            let numbers: Vec<f64> = index.dataset(name).unwrap().read_raw().unwrap();
            numbers.chunks(3).map(Vec3::from_column_slice).collect::<Vec<_>>()
        });
        let times = self.case.frame_times();
        assert_eq!(times.len(), positions.len());
        times.into_iter().zip(positions).zip(velocities).map(|((t, p), v)| (t, p, v)).collect()
    }

    pub fn part_position(&self, name: &str) -> Vec3 {
        Vec3::from_fn(|axis, _| number(&self.summary["parts"][name]["position"][axis]))
    }

    /// Kinetic and potential, after each step, J.
    pub fn energies(&self) -> Vec<f64> {
        let energy = |row: Row| row.number("kinetic_energy") + row.number("potential_energy");
        self.case.series().rows().map(energy).collect()
    }

    /// The most that the energy has risen over any time, J. An impact that is under way holds some
    /// back, so each step counts with the greatest of the last few.
    pub fn rise(&self) -> f64 {
        let greatest = |steps: &[f64]| steps.iter().copied().fold(f64::MIN, f64::max);
        let (mut lowest, mut rise) = (f64::INFINITY, 0.0f64);
        for energy in self.energies().windows(4).map(greatest) {
            lowest = lowest.min(energy);
            rise = rise.max(energy - lowest);
        }
        rise
    }

    /// The greatest height of the one body from time `from` on.
    pub fn peak(&self, from: f64) -> f64 {
        let later = self.track().into_iter().filter(|&(time, ..)| time >= from);
        later.map(|(_, position, _)| position.z).reduce(f64::max).unwrap()
    }
}

/// The vector `NAME_x.WALL`, ... in a row of the series; `name` is `force` or `torque`.
pub fn load(row: Row, name: &str, wall: &str) -> Vec3 {
    ["x", "y", "z"].map(|axis| row.number(&format!("{name}_{axis}.{wall}"))).into()
}

#[track_caller]
pub fn assert_vector(found: Vec3, expected: impl Into<Vec3>, tolerance: f64) {
    let expected = expected.into();
    assert!((found - expected).norm() <= tolerance, "{found:?} is not {expected:?} ± {tolerance}");
}
