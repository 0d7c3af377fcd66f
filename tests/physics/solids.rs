//! A solid of every kind, poses drawn at random, and meshes as files have them.

use super::lab::*;
use scree_core::Vec3;
use scree_core::shape::Shape;

/// Half the thickness of every solid, which is also its half height in its own axes, m.
pub const HALF: f64 = 0.005;

pub struct Solid {
    pub name: &'static str,
    pub keys: String,
    shape: Shape,
}

pub fn solids() -> Vec<Solid> {
    let corners = [Vec3::new(1.4, 0.0, 0.0), Vec3::new(-0.7, 1.4, 0.0), Vec3::new(-0.7, -1.4, 0.0)];
    let prism: Vec<_> =
        [1.0, -1.0].iter().flat_map(|z| corners.map(|it| (it + Vec3::z() * *z) * HALF)).collect();
    let vertices: Vec<[f64; 3]> = prism.iter().map(|&it| it.into()).collect();
    let balls = [-0.003, 0.003].map(|x| (Vec3::x() * x, HALF));
    let solid = |name, keys: &str, shape: Option<Shape>| Solid {
        name,
        keys: format!("material = 'stuff'\nshape = '{name}'\n{keys}"),
        shape: shape.unwrap(),
    };
    vec![
        solid("sphere", "radius = 0.005", Some(Shape::ball(HALF))),
        solid(
            "box",
            "size = [0.015, 0.012, 0.01]",
            Shape::cuboid(Vec3::new(0.015, 0.012, 0.01)).ok(),
        ),
        solid("cylinder", "radius = 0.007\nlength = 0.01", Shape::cylinder(0.007, 0.01).ok()),
        solid(
            "ellipsoid",
            "radii = [0.008, 0.006, 0.005]",
            Shape::ellipsoid(Vec3::new(0.008, 0.006, HALF)).ok(),
        ),
        solid("hull", &format!("vertices = {vertices:?}"), Shape::hull(&prism).ok()),
        solid(
            "clump",
            "spheres = [[-0.003, 0, 0, 0.005], [0.003, 0, 0, 0.005]]",
            Shape::clump(&balls).ok(),
        ),
    ]
}

impl Solid {
    /// With all lengths times `factor`. Only its keys are of that size.
    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |piece: &str| {
            let word = piece.trim_end_matches([' ', ',', ']', '[', '\n']);
            word.parse().map_or(piece.into(), |it: f64| {
                format!("{:e}{}", it * factor, &piece[word.len()..])
            })
        };
        let keys = self.keys.split_inclusive([' ', ',', ']', '[', '\n']).map(scale).collect();
        Self { name: self.name, keys, shape: self.shape.clone() }
    }

    /// N.
    pub fn weight(&self) -> f64 {
        self.shape.volume * DENSITY * G
    }

    /// How far it reaches along a unit vector, m.
    pub fn extent(&self, turn: &Turn, direction: &Vec3) -> f64 {
        self.shape.extent(&turn.inverse().apply(direction))
    }
}

/// A unit quaternion.
#[derive(Clone, Copy)]
pub struct Turn(f64, Vec3);

impl Turn {
    pub const NONE: Self = Self(1.0, Vec3::new(0.0, 0.0, 0.0));

    pub fn about(axis: Vec3, angle: f64) -> Self {
        Self((0.5 * angle).cos(), axis.normalize() * (0.5 * angle).sin())
    }

    pub fn apply(&self, vector: &Vec3) -> Vec3 {
        let twice = 2.0 * self.1.cross(vector);
        vector + self.0 * twice + self.1.cross(&twice)
    }

    pub fn inverse(&self) -> Self {
        Self(self.0, -self.1)
    }

    pub fn after(&self, Self(w, axis): &Self) -> Self {
        Self(self.0 * w - self.1.dot(axis), self.0 * axis + *w * self.1 + self.1.cross(axis))
    }

    pub fn numbers(&self) -> [f64; 4] {
        [self.0, self.1.x, self.1.y, self.1.z]
    }
}

/// Random numbers from a seed.
pub struct Draws(pub u64);

impl Draws {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (high - low) * (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn direction(&mut self) -> Vec3 {
        Vec3::from_fn(|_, _| self.between(-1.0, 1.0)).normalize()
    }

    pub fn turn(&mut self) -> Turn {
        Turn::about(self.direction(), self.between(0.0, 6.0))
    }
}

/// How a grain or a part starts.
#[derive(Clone, Copy)]
pub struct Throw {
    pub position: Vec3,
    pub turn: Turn,
    pub velocity: Vec3,
}

pub fn list(vector: Vec3) -> String {
    format!("{:?}", <[f64; 3]>::from(vector))
}

impl Lab {
    /// A kind of grain. The ids go on from those of the kind before.
    pub fn grains(self, solid: &Solid, throws: &[Throw]) -> Self {
        let all = |of: fn(&Throw) -> String| throws.iter().map(of).collect::<Vec<_>>().join(", ");
        let keys = format!(
            "{}\npositions = [{}]\nvelocities = [{}]\norientations = [{}]",
            solid.keys,
            all(|it| list(it.position)),
            all(|it| list(it.velocity)),
            all(|it| format!("{:?}", it.turn.numbers()))
        );
        self.table(&format!("particles.{}", solid.name), &keys)
    }

    pub fn part(self, name: &str, keys: &str, throw: &Throw) -> Self {
        let [position, velocity] = [throw.position, throw.velocity].map(list);
        let turn = throw.turn.numbers();
        let start = format!("position = {position}\nvelocity = {velocity}\norientation = {turn:?}");
        self.table(&format!("bodies.{name}"), &format!("{keys}\n{start}"))
    }

    /// A block in one of four forms: `box` or `mesh` for a wall, and `fixed box` or `fixed mesh`.
    pub fn block_as(self, form: &str, name: &str, [min, max]: [Vec3; 2]) -> Self {
        let mesh = format!("shape = 'mesh'\nfile = '{name}.obj'");
        let solid = format!(
            "shape = 'box'\nsize = {}\nposition = {}",
            list(max - min),
            list(0.5 * (min + max))
        );
        let fixed = |lab: Lab, keys| {
            lab.table(
                &format!("bodies.{name}"),
                &format!("material = 'stuff'\nfixed = true\n{keys}"),
            )
        };
        let lab = self.file(&format!("{name}.obj"), obj(&cuboid([min, max]), exact));
        match form {
            "box" => lab.block(name, min.into(), max.into()),
            "mesh" => lab.wall(name, &mesh),
            "fixed box" => fixed(lab, solid),
            "fixed mesh" => fixed(lab, mesh),
            _ => panic!("no form {form}"),
        }
    }
}

impl Run {
    pub fn part_velocity(&self, name: &str) -> Vec3 {
        let series = self.case.series();
        let last = series.row(series.len() - 1);
        ["vx", "vy", "vz"].map(|column| last.number(&format!("{column}.{name}"))).into()
    }
}

pub fn cuboid([min, max]: [Vec3; 2]) -> Vec<[Vec3; 3]> {
    let (vertices, faces) = Shape::cuboid(max - min).unwrap().surface();
    faces.iter().map(|face| face.map(|at| vertices[at as usize] + 0.5 * (min + max))).collect()
}

pub fn obj(triangles: &[[Vec3; 3]], write: fn(f64) -> String) -> String {
    let triangle = |corners: &[Vec3; 3]| {
        let line = |at: Vec3| format!("v {} {} {}\n", write(at.x), write(at.y), write(at.z));
        corners.map(line).concat() + "f -3 -2 -1\n"
    };
    triangles.iter().map(triangle).collect()
}

pub fn exact(number: f64) -> String {
    number.to_string()
}

pub fn six_digits(number: f64) -> String {
    format!("{number:.5e}")
}

pub fn single(number: f64) -> String {
    exact((number as f32).into())
}
