//! The state of the bodies, in the form that crosses back ends, ranks and checkpoints.

use crate::Vec3;
use bytemuck::{Pod, Zeroable};
use nalgebra::Quaternion;
use std::f64::consts::PI;

/// Ids are below this, which leaves the top bit to mark walls in a [`Memory`].
pub const ID_LIMIT: u64 = 1 << 63;

/// A grain: a solid sphere, or of its kind's shape.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Grain {
    /// Of the centre, m.
    pub position: Vec3,
    /// Of the least sphere about the centre that holds it, m.
    pub radius: f64,
    /// m/s.
    pub velocity: Vec3,
    /// kg.
    pub mass: f64,
    /// Permanent, and below [`ID_LIMIT`].
    pub id: u64,
    /// Index into [`crate::Model::kinds`].
    pub kind: u32,
    /// How many times it has left through an outlet.
    pub passes: u32,
    /// In world axes, rad/s.
    pub spin: Vec3,
    /// The unit quaternion `[w, x, y, z]` that turns body axes into world axes.
    pub orientation: [f64; 4], // as Quaternion
    pub history: History, // flattened
}

/// What a body has been through, over all its passes.
///
/// In a back end, the two times are kept less the run's clock, so that no step has to add to them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, serde::Serialize, serde::Deserialize,
)]
#[repr(C)]
pub struct History {
    /// Simulated seconds in the scene, without those spent waiting at an inlet.
    pub residence: f64,
    /// See [`crate::model::Fuel::exposure`].
    pub exposure: f64,
    /// Normal force times distance slid, over all its contacts, N m.
    pub wear: f64,
    /// The residence in reactor days.
    pub days: f32,
    /// As last loaded, in the user's unit.
    pub burnup: f32,
}

impl Grain {
    /// A sphere at rest.
    pub fn sphere(id: u64, kind: u32, position: Vec3, radius: f64, density: f64) -> Self {
        Self {
            position,
            radius,
            velocity: Vec3::zeros(),
            mass: density * 4.0 / 3.0 * PI * radius.powi(3),
            id,
            kind,
            passes: 0,
            spin: Vec3::zeros(),
            orientation: [1.0, 0.0, 0.0, 0.0],
            history: History::default(),
        }
    }

    /// With this many seconds and reactor days more of residence.
    pub fn aged(mut self, seconds: f64, days: f64) -> Self {
        self.history.residence += seconds;
        self.history.days += days as f32;
        self
    }

    /// Kinetic energy of the centre's motion, J.
    pub fn translational_energy(&self) -> f64 {
        0.5 * self.mass * self.velocity.norm_squared()
    }

    /// Moves and turns the body as a step of `seconds` has, after which it has these rates.
    #[inline(always)]
    pub fn advance(&mut self, shift: Vec3, velocity: Vec3, spin: Vec3, seconds: f64) {
        let half_turn = 0.25 * seconds * (self.spin + spin);
        let squared = half_turn.norm_squared();
        // For the small turns of nearly all bodies, this series for tan(x)/x is exact to rounding.
        let (w, axis) = if squared < 1e-5 {
            (1.0, half_turn * (1.0 + squared * (1.0 / 3.0 + squared * (2.0 / 15.0))))
        } else {
            let (sine, cosine) = squared.sqrt().sin_cos();
            (cosine, half_turn * (sine / squared.sqrt()))
        };
        let [a, b, c, d] = self.orientation;
        let turned = Quaternion::from_parts(w, axis) * Quaternion::new(a, b, c, d);
        let turned = turned * turned.norm().recip();
        self.orientation = [turned.w, turned.i, turned.j, turned.k];
        self.position += shift;
        (self.velocity, self.spin) = (velocity, spin);
    }

    /// Kinetic energy of the spin, J.
    pub fn rotational_energy(&self) -> f64 {
        0.2 * self.mass * self.radius * self.radius * self.spin.norm_squared()
    }
}

/// What one contact carries from a step to the next. It is kept with one of the two bodies,
/// its holder, and goes wherever the holder goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Memory {
    /// The other body's id, or for a wall [`ID_LIMIT`] plus the packed contact normal.
    pub partner: u64,
    /// On the partner, in world axes, N. A force, unlike an impulse, outlives a change of substep.
    pub force: Vec3,
    /// The separation speed that an impact in the last substep has earned, m/s.
    pub rebound: f32,
    /// What is left of an overlap that the input had, m.
    pub inherited: f32,
}

/// Steps of a packed normal's components, which take 20 bits each.
const NORMAL_STEPS: f64 = ((1 << 19) - 1) as f64;

impl Memory {
    /// The partner that stands for all walls in a general contact, which is known by its place.
    pub const WALLS: u64 = ID_LIMIT | 1 << 61;

    /// Plus a part's number, the partner that stands for it.
    pub const PART: u64 = ID_LIMIT | 1 << 62;

    /// Marks an annex to the memory before it, which every contact has but a plain sphere's. Its
    /// `force` is the point of contact from the holder's centre, m, and its `inherited` the
    /// permanent set, m. A pair with several points has a memory and an annex for each.
    pub const PLACE: u64 = u64::MAX;

    /// Marks a second annex, whose `force` is the torque on the partner that resists rolling and
    /// spinning, N m.
    pub const TORQUE: u64 = u64::MAX - 1;

    pub fn is_annex(&self) -> bool {
        self.partner >= Self::TORQUE
    }

    /// The partner that stands for a wall in the direction `normal`. A wall contact is known by
    /// its direction, so that it outlives a move to the next triangle or the next wall.
    pub fn wall_partner(normal: &Vec3) -> u64 {
        let packed =
            |axis: usize| (((normal[axis] + 1.0) * NORMAL_STEPS + 0.5) as u64) << (20 * axis);
        ID_LIMIT | packed(0) | packed(1) | packed(2)
    }

    /// That direction, if the partner is a wall.
    pub fn wall_normal(&self) -> Option<Vec3> {
        let unpacked =
            |axis, _| (self.partner >> (20 * axis) & 0xf_ffff) as f64 / NORMAL_STEPS - 1.0;
        (ID_LIMIT..Self::WALLS).contains(&self.partner).then(|| Vec3::from_fn(unpacked))
    }
}

/// Everything that a back end holds for one rank between steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub bodies: Vec<Grain>,
    /// For each body, how many of `memories` it holds.
    pub held: Vec<u32>,
    /// Grouped by holder, in the order of `bodies`.
    pub memories: Vec<Memory>,
    /// How the back end had arranged these very bodies, which fixes the order of its sweeps.
    /// Only a bit-identical resume needs it: empty it when the bodies are dealt out anew.
    /// A back end ignores a layout that another kind of back end wrote.
    pub layout: Vec<u64>,
}

impl Snapshot {
    /// Bodies that have no contact history yet.
    pub fn of_bodies(bodies: Vec<Grain>) -> Self {
        Self { held: vec![0; bodies.len()], bodies, ..Self::default() }
    }

    /// Adds a body with the memories that it holds.
    pub fn push(&mut self, body: Grain, memories: &[Memory]) {
        self.bodies.push(body);
        self.held.push(memories.len() as u32);
        self.memories.extend_from_slice(memories);
    }

    /// Each body with the memories that it holds.
    pub fn iter(&self) -> impl Iterator<Item = (&Grain, &[Memory])> {
        let mut rest = self.memories.as_slice();
        self.bodies.iter().zip(&self.held).map(move |(body, &held)| {
            let (mine, others) = rest.split_at(held as usize);
            rest = others;
            (body, mine)
        })
    }

    /// The bodies and their memories as a message to another rank of the same run.
    pub fn to_message(&self) -> Vec<u8> {
        let count = self.bodies.len() as u64;
        [
            bytemuck::bytes_of(&count),
            bytemuck::cast_slice(&self.bodies),
            bytemuck::cast_slice(&self.held),
            bytemuck::cast_slice(&self.memories),
        ]
        .concat()
    }

    /// How many bodies are in a message that starts as those of [`Self::to_message`] do.
    pub fn bodies_in(message: &[u8]) -> usize {
        bytemuck::pod_read_unaligned::<u64>(&message[..size_of::<u64>()]) as usize
    }

    /// The inverse of [`Self::to_message`].
    pub fn from_message(message: &[u8]) -> Self {
        let (count, rest) = (Self::bodies_in(message), &message[size_of::<u64>()..]);
        let (bodies, rest) = rest.split_at(count * size_of::<Grain>());
        let (held, memories) = rest.split_at(count * size_of::<u32>());
        Self {
            bodies: bytemuck::pod_collect_to_vec(bodies),
            held: bytemuck::pod_collect_to_vec(held),
            memories: bytemuck::pod_collect_to_vec(memories),
            layout: Vec::new(),
        }
    }
}
