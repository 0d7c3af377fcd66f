//! What a contact carries from a step to the next. It is kept with one of its two grains, the
//! holder, and goes wherever the holder goes.

use super::grain::ID_LIMIT;
use crate::Vec3;
use bytemuck::{Pod, Zeroable};

/// Of a contact of plain spheres, or of one with a wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct History {
    pub partner: PartnerKey,
    /// On the partner, in world axes, N. A force, unlike an impulse, outlives a change of substep.
    pub force: Vec3,
    /// The energy that an impact has still to give back, as a speed of the pair's reduced mass, m/s.
    /// Negative if it has given too much.
    pub rebound: f32,
    /// What is left of an overlap that the input had, m.
    pub inherited: f32,
}

/// Of one point of a general contact. The points of a pair follow each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PointHistory {
    pub partner: PartnerKey,
    /// From the holder's centre to the point, m.
    pub arm: Vec3,
    pub past: Past,
}

/// What the law has made of a contact point, wherever it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Past {
    /// On the partner, N.
    pub force: Vec3,
    /// On the partner, against rolling and spinning, N m.
    pub torque: Vec3,
    /// See [`History::rebound`].
    pub rebound: f32,
    /// See [`History::inherited`].
    pub inherited: f32,
    /// How far the contact has yielded for good, m.
    pub set: f32,
    pub spare: f32,
}

impl Past {
    /// Whether there is anything to carry over.
    #[inline]
    pub fn matters(&self) -> bool {
        let loaded = self.force != Vec3::zeros() || self.torque != Vec3::zeros();
        loaded || self.inherited > 0.0 || self.set > 0.0 || self.rebound != 0.0
    }

    /// Takes over another point's, whose loads count times `sign`.
    #[inline]
    pub fn merge(&mut self, other: &Self, sign: f64) {
        self.force += other.force * sign;
        self.torque += other.torque * sign;
        self.rebound = merged(self.rebound, other.rebound);
        self.inherited = self.inherited.max(other.inherited);
        self.set = self.set.max(other.set);
    }
}

impl History {
    /// As the other grain would hold it, but for `partner`.
    #[inline]
    pub fn reversed(&self) -> Self {
        // Subtracting from zero, unlike negating, gives the bits that that grain would have.
        Self { force: Vec3::zeros() - self.force, ..*self }
    }

    /// Takes over another contact's.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.force += other.force;
        self.rebound = merged(self.rebound, other.rebound);
        self.inherited = self.inherited.max(other.inherited);
    }
}

/// The rebound with the energy of both.
#[inline]
fn merged(a: f32, b: f32) -> f32 {
    let sum = a * a.abs() + b * b.abs();
    sum.abs().sqrt().copysign(sum)
}

/// Whom a history is with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Other {
    /// By id.
    Grain(u64),
    /// The wall that a sphere has in this direction. So known, the contact outlives a move to the
    /// next triangle or the next wall.
    WallToward(Vec3),
    /// Any wall, for a point that is known by its arm.
    Walls,
    /// By its number in the mechanism.
    Part(usize),
}

/// An [`Other`] in one word, which a search compares whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct PartnerKey(pub u64);

const WALLS: u64 = ID_LIMIT | 1 << 61;
const PARTS: u64 = ID_LIMIT | 1 << 62;

/// Steps of a packed direction's components, which take 20 bits each.
const STEPS: f64 = ((1 << 19) - 1) as f64;

impl Other {
    #[inline]
    pub fn key(self) -> PartnerKey {
        PartnerKey(match self {
            Self::Grain(id) => id,
            Self::WallToward(normal) => {
                let packed =
                    |axis: usize| (((normal[axis] + 1.0) * STEPS + 0.5) as u64) << (20 * axis);
                ID_LIMIT | packed(0) | packed(1) | packed(2)
            }
            Self::Walls => WALLS,
            Self::Part(part) => PARTS + part as u64,
        })
    }
}

impl PartnerKey {
    #[inline]
    pub fn other(self) -> Other {
        let unpacked = |axis, _| (self.0 >> (20 * axis) & 0xf_ffff) as f64 / STEPS - 1.0;
        match self.0 {
            id @ ..ID_LIMIT => Other::Grain(id),
            ID_LIMIT..WALLS => Other::WallToward(Vec3::from_fn(unpacked)),
            WALLS..PARTS => Other::Walls,
            part => Other::Part((part - PARTS) as usize),
        }
    }
}
