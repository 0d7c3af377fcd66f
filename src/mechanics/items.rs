//! The things that a [`super::Mechanism`] is built from. Each is a table of a scene file, and
//! `docs/mechanisms.md` says what its keys mean.

use toml::{Table, Value};

/// In world axes and SI units.
pub type Vector = [f64; 3];

/// The keys of a table, each with its value.
macro_rules! table {
    ($($key:ident: $value:expr),*) => {
        toml::Table::from_iter([$((stringify!($key).to_string(), $value.into())),*])
    };
}
pub(super) use table;

/// Gives an item methods that each set the key of their own name.
macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident: $kind:ty => $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $key(mut self, $key: $kind) -> Self {
            self.0.insert(stringify!($key).into(), $value.into());
            self
        }
    )*};
}
pub(super) use keys;

/// A function of time: a number, a formula in `t`, or rows of a time and a value.
#[derive(Clone, Debug)]
pub struct Signal(pub(super) Value);

impl From<f64> for Signal {
    fn from(value: f64) -> Self {
        Self(value.into())
    }
}

impl From<&str> for Signal {
    fn from(formula: &str) -> Self {
        Self(formula.into())
    }
}

impl From<&[[f64; 2]]> for Signal {
    fn from(rows: &[[f64; 2]]) -> Self {
        Self(rows.iter().map(|row| row.to_vec()).collect::<Vec<_>>().into())
    }
}

/// A rigid body. It is free, and at rest at the origin, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Body(pub(super) Table);

impl Body {
    /// One without a shape, which touches nothing. The moments of inertia are about its centre of
    /// mass and its own axes.
    pub fn new(mass: f64, inertia: Vector) -> Self {
        Self(table!(mass: mass, inertia: inertia.to_vec()))
    }

    /// A solid ball of one of the mechanism's materials.
    pub fn sphere(material: &str, radius: f64) -> Self {
        Self(table!(shape: "sphere", material: material, radius: radius))
    }

    /// A solid box. `size` has its three whole sides.
    pub fn cuboid(material: &str, size: Vector) -> Self {
        Self(table!(shape: "box", material: material, size: size.to_vec()))
    }

    /// A solid cylinder along `axis`.
    pub fn cylinder(material: &str, radius: f64, length: f64, axis: Vector) -> Self {
        let mut keys = Self::sphere(material, radius).0;
        keys.extend(table!(shape: "cylinder", length: length, axis: axis.to_vec()));
        Self(keys)
    }

    keys! {
        /// In place of its material's density times its volume.
        mass: f64 => mass;
        /// Of its centre.
        position: Vector => position.to_vec();
        /// A quaternion, `[w, x, y, z]`.
        orientation: [f64; 4] => orientation.to_vec();
        /// Of its centre, at the start.
        velocity: Vector => velocity.to_vec();
        /// The angular velocity at the start, rad/s.
        spin: Vector => spin.to_vec();
        /// Whether it never moves.
        fixed: bool => fixed;
    }
}

/// Holds a body to the ground, or [`Self::to`] another. Points and axes are those of the world
/// as the bodies are first placed.
#[derive(Clone, Debug)]
#[must_use]
pub struct Joint(pub(super) Table);

impl Joint {
    fn of(kind: &str, body: &str, at: Vector) -> Self {
        Self(table!(type: kind, body: body, at: at.to_vec()))
    }

    fn with(mut self, key: &str, value: Vector) -> Self {
        self.0.insert(key.into(), value.to_vec().into());
        self
    }

    /// Leaves all three turns about `at` free.
    pub fn spherical(body: &str, at: Vector) -> Self {
        Self::of("spherical", body, at)
    }

    /// A hinge. Its coordinate is the angle about `axis`.
    pub fn revolute(body: &str, at: Vector, axis: Vector) -> Self {
        Self::of("revolute", body, at).with("axis", axis)
    }

    /// A rail. Its coordinate is the slide along `axis`.
    pub fn prismatic(body: &str, at: Vector, axis: Vector) -> Self {
        Self::of("prismatic", body, at).with("axis", axis)
    }

    /// Leaves the turn about `axis` free, and the slide along it, which is its coordinate.
    pub fn cylindrical(body: &str, at: Vector, axis: Vector) -> Self {
        Self::of("cylindrical", body, at).with("axis", axis)
    }

    /// The two axes are the pins of its cross: the body's, and the other's.
    pub fn universal(body: &str, at: Vector, axis: Vector, to_axis: Vector) -> Self {
        Self::of("universal", body, at).with("axis", axis).with("to_axis", to_axis)
    }

    /// Leaves nothing free.
    pub fn fixed(body: &str, at: Vector) -> Self {
        Self::of("fixed", body, at)
    }

    /// A rigid bar, unless it gets a spring, a damper, limits, a brake or a motor.
    pub fn distance(body: &str, at: Vector, to_at: Vector) -> Self {
        Self::of("distance", body, at).with("to_at", to_at)
    }

    /// Leaves three turns free, and the slide along `axis`, which is its coordinate.
    pub fn point_on_line(body: &str, at: Vector, axis: Vector) -> Self {
        Self::of("point_on_line", body, at).with("axis", axis)
    }

    /// Keeps the second joint's coordinate at `ratio` times the first's.
    pub fn gear(first: &str, second: &str, ratio: f64) -> Self {
        Self(table!(type: "gear", joints: vec![first, second], ratio: ratio))
    }

    keys! {
        /// The other body.
        to: &str => to;
        /// The least and greatest coordinate.
        limits: [f64; 2] => limits.to_vec();
        /// Of a spring on the coordinate.
        stiffness: f64 => stiffness;
        /// The coordinate at which the spring is slack.
        rest: f64 => rest;
        /// Force or torque over the coordinate's speed.
        damping: f64 => damping;
        /// The greatest force or torque with which it sticks.
        brake: impl Into<Signal> => brake.into().0;
        /// Whether its two bodies touch each other.
        collide: bool => collide;
    }
}

/// Drives a joint's angle or slide.
#[derive(Clone, Debug)]
#[must_use]
pub struct Motor(pub(super) Table);

impl Motor {
    /// Makes the joint's coordinate follow a signal.
    pub fn position(joint: &str, position: impl Into<Signal>) -> Self {
        Self(table!(joint: joint, position: position.into().0))
    }

    /// Makes the coordinate's rate of change follow a signal.
    pub fn speed(joint: &str, speed: impl Into<Signal>) -> Self {
        Self(table!(joint: joint, speed: speed.into().0))
    }

    /// Applies a force along the coordinate, or a torque if that is an angle.
    pub fn force(joint: &str, force: impl Into<Signal>) -> Self {
        Self(table!(joint: joint, force: force.into().0))
    }

    keys! {
        /// The most that it uses to keep a position or a speed.
        max_force: f64 => max_force;
    }
}

/// A force or torque on a free body, in world axes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Load(pub(super) Table);

impl Load {
    /// N, along x, y and z.
    pub fn force(body: &str, force: [impl Into<Signal>; 3]) -> Self {
        Self(table!(body: body, force: force.map(|it| it.into().0).to_vec()))
    }

    /// N m, about x, y and z.
    pub fn torque(body: &str, torque: [impl Into<Signal>; 3]) -> Self {
        Self(table!(body: body, torque: torque.map(|it| it.into().0).to_vec()))
    }

    keys! {
        /// Where on the body the force acts, in place of its centre of mass.
        at: Vector => at.to_vec();
    }
}
