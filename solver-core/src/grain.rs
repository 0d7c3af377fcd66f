//! What a grain's shape makes of its size, its inertia and its turning.

use crate::pass::Plan;
use crate::shape::{BALL, Placed, Shape};
use crate::{Grain, Model, Vec3};
use nalgebra::{Matrix3, Quaternion, UnitQuaternion};

/// A solid sphere's moment of inertia, over its mass and its radius squared.
const SPHERE: f64 = 0.4;

impl Model {
    /// None for a sphere.
    #[inline]
    pub fn shape_of(&self, body: &Grain) -> Option<&Shape> {
        self.kinds[body.kind as usize].shape.as_deref()
    }

    /// The body's shape where it is, a sphere's too.
    #[inline]
    pub fn placed(&self, body: &Grain) -> Placed<'_> {
        let shape = self.shape_of(body).unwrap_or_else(|| &BALL);
        let (position, orientation) = (body.position, body.attitude());
        Placed { shape, scale: body.radius / shape.radius, position, orientation }
    }

    /// What its overlaps are measured against: a sphere's diameter, m.
    #[inline]
    pub fn thickness_of(&self, body: &Grain) -> f64 {
        body.radius * self.shape_of(body).map_or(2.0, |shape| shape.thickness / shape.radius)
    }

    /// The scene's features that make contacts other than those of plain spheres.
    pub fn general_features(&self) -> Vec<&'static str> {
        let features = [
            ("grains with a `shape`", self.kinds.iter().any(|kind| kind.shape.is_some())),
            ("contact laws beyond friction", !self.materials.all_laws().is_empty()),
            ("`bodies`", !self.mechanism.parts.is_empty()),
        ];
        features.into_iter().filter(|(_, used)| *used).map(|(name, _)| name).collect()
    }
}

impl Grain {
    /// The most that any point within its radius moves at, m/s.
    #[inline]
    pub fn surface_speed(&self) -> f64 {
        self.velocity.norm() + self.spin.norm() * self.radius
    }

    /// Its orientation.
    #[inline]
    pub fn attitude(&self) -> UnitQuaternion<f64> {
        let [w, x, y, z] = self.orientation;
        UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z))
    }
}

/// How a shape's mass is spread, at any size. In its own axes, and without units.
#[derive(Clone, Copy, Debug)]
pub struct Inertia {
    /// The inertia over the mass and the radius squared.
    pub tensor: Matrix3<f64>,
    /// Its inverse.
    pub turning: Matrix3<f64>,
    /// About the most that an impulse changes the speed of its point, over that of the centre.
    pub leverage: f64,
}

/// The inertia of each kind that is not a sphere.
#[derive(Clone, Debug, Default)]
pub struct Inertias(Vec<Option<Inertia>>);

impl Inertias {
    pub fn of(model: &Model) -> Self {
        let inertia = |shape: &Shape| {
            let tensor = shape.inertia / (shape.radius * shape.radius);
            let turning = tensor.try_inverse().unwrap_or_default();
            // A long grain turns easily about its length, but has no long arm about that.
            let mut moments: [f64; 3] = tensor.symmetric_eigenvalues().into();
            moments.sort_by(f64::total_cmp);
            Inertia { tensor, turning, leverage: 1.0 + moments[1].recip() }
        };
        let all: Vec<_> =
            model.kinds.iter().map(|kind| kind.shape.as_deref().map(inertia)).collect();
        Self(if all.iter().any(Option::is_some) { all } else { Vec::new() })
    }

    /// Whether all grains are spheres.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(&self, body: &Grain) -> Option<&Inertia> {
        self.0.get(body.kind as usize)?.as_ref()
    }

    /// About the most that a push along a normal changes the speed of its point, 1/kg.
    #[inline]
    pub fn mobility(&self, body: &Grain) -> f64 {
        self.get(body).map_or(1.0, |inertia| inertia.leverage) / body.mass
    }

    /// [`Inertia::turning`] in world axes.
    #[inline]
    pub fn turning(&self, body: &Grain) -> Matrix3<f64> {
        self.get(body).map_or(Matrix3::from_diagonal_element(SPHERE.recip()), |inertia| {
            let axes = body.attitude().to_rotation_matrix().into_inner();
            let half = axes * inertia.turning;
            let at = |row: usize, column: usize| half.row(row).dot(&axes.row(column));
            let (yz, zx, xy) = (at(1, 2), at(2, 0), at(0, 1));
            Matrix3::new(at(0, 0), xy, zx, xy, at(1, 1), yz, zx, yz, at(2, 2))
        })
    }

    /// Its entries xx, yy, zz, yz, zx and xy.
    #[inline]
    pub fn packed_turning(&self, body: &Grain) -> [f64; 6] {
        let turning = self.turning(body);
        [0, 4, 8, 5, 2, 1].map(|at| turning[at])
    }
}

impl Inertia {
    /// J.
    #[inline]
    pub fn rotational_energy(&self, body: &Grain) -> f64 {
        let spin = body.attitude().inverse_transform_vector(&body.spin);
        0.5 * body.mass * body.radius * body.radius * spin.dot(&(self.tensor * spin))
    }

    /// The angular acceleration of a free grain with this spin, both in its own axes.
    #[inline]
    fn gyration(&self, spin: &Vec3) -> Vec3 {
        self.turning * (self.tensor * spin).cross(spin)
    }

    /// The same in world axes, for a grain as it is. The substeps give it that.
    #[inline]
    pub fn gyration_of(&self, grain: &Grain) -> Vec3 {
        grain.attitude() * self.gyration(&grain.attitude().inverse_transform_vector(&grain.spin))
    }

    /// Turns a grain at the end of a step whose substeps, with the inertia held as it was at the
    /// start, came to `turn` and `spin`. The turn is that of the implicit midpoint rule, so a free
    /// grain keeps its angular momentum and its energy. Any other gains the work done on it.
    #[inline]
    pub fn tumble(&self, body: &mut Grain, turn: &Vec3, spin: &Vec3, plan: &Plan) {
        const MOST_ROUNDS: usize = 12;
        let (start, step) = (body.attitude(), plan.step);
        let [first, turn, spin] =
            [&body.spin, turn, spin].map(|world| start.inverse_transform_vector(world));
        let gyration = self.gyration(&first);
        let spin = spin - gyration * (step - 0.5 * plan.substep());
        let mut turn = turn - gyration * (0.5 * step * step);
        let twice_energy = spin.dot(&(self.tensor * spin))
            + 2.0 * gyration.dot(&(self.tensor * (spin * step - turn)));
        // Cayley's map turns by twice the arctangent of half its argument, which this undoes.
        turn *= 1.0 + turn.norm_squared() * (1.0 / 12.0 + turn.norm_squared() / 120.0);
        let (swept, momentum) = (self.tensor * turn, self.tensor * spin);
        for _ in 0..MOST_ROUNDS {
            // The mean of `swept` in the body's axes before the turn and after it.
            let half = 0.5 * turn;
            let mean = swept - half.cross(&swept) + half * half.dot(&swept);
            let next = self.turning * mean * (1.0 + half.norm_squared()).recip();
            let change = (next - std::mem::replace(&mut turn, next)).norm_squared();
            if change <= 1e-13 * turn.norm_squared() + 1e-22 {
                break;
            }
        }
        let step = UnitQuaternion::new_normalize(Quaternion::from_parts(2.0, turn));
        let end = UnitQuaternion::new_normalize((start * step).into_inner());
        let momentum = step.inverse_transform_vector(&momentum);
        let spin = self.turning * momentum;
        let ratio = twice_energy / spin.dot(&momentum).max(f64::MIN_POSITIVE);
        body.spin = end * spin * ratio.clamp(0.8, 1.25).sqrt();
        body.orientation = [end.w, end.i, end.j, end.k];
    }
}
