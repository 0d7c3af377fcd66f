//! A plate for a [`super::Mechanism`]. `docs/plates.md` says what its keys mean.

use super::items::{Signal, Vector, keys, table};
use toml::{Table, Value};

/// One of a plate's four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// `x-`.
    XMin,
    /// `x+`.
    XMax,
    /// `y-`.
    YMin,
    /// `y+`.
    YMax,
}

fn names(edges: &[Edge]) -> Vec<&'static str> {
    edges.iter().map(|&edge| ["x-", "x+", "y-", "y+"][edge as usize]).collect()
}

fn rows(rows: &[[f64; 2]]) -> Vec<Vec<f64>> {
    rows.iter().map(|row| row.to_vec()).collect()
}

/// A thin elastic sheet of an [elastic material](super::Mechanism::elastic_material). It is free, and at
/// rest at the origin, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plate(pub(super) Table);

impl Plate {
    /// Along x and y.
    pub fn flat(material: &str, size: [f64; 2], thickness: f64, elements: [u32; 2]) -> Self {
        Self(
            table!(material: material, size: size.to_vec(), thickness: thickness, elements: elements.to_vec()),
        )
    }

    /// A smooth line through points `[radius, y]`, turned about the y axis. Its x leads round.
    pub fn revolved(
        material: &str,
        profile: &[[f64; 2]],
        thickness: f64,
        elements: [u32; 2],
    ) -> Self {
        Self(
            table!(material: material, profile: rows(profile), thickness: thickness, elements: elements.to_vec()),
        )
    }

    keys! {
        /// Of its own origin.
        position: Vector => position.to_vec();
        /// A quaternion, `[w, x, y, z]`.
        orientation: [f64; 4] => orientation.to_vec();
        /// At the start.
        velocity: Vector => velocity.to_vec();
        /// The edges that keep their places and their slopes.
        clamped: &[Edge] => names(clamped);
        /// Those that keep their places.
        pinned: &[Edge] => names(pinned);
        /// The nodes that keep theirs, each as two shares of the way along x and y.
        pins: &[[f64; 2]] => rows(pins);
        /// Rayleigh's factor on the stiffness, s.
        damping: f64 => damping;
        /// Along its normal, Pa.
        pressure: impl Into<Signal> => pressure.into().0;
    }

    /// Adds a force at a place, which is given as for [`Self::pins`].
    pub fn load(self, at: [f64; 2], force: [impl Into<Signal>; 3]) -> Self {
        self.add("loads", table!(at: at.to_vec(), force: force.map(|part| part.into().0).to_vec()))
    }

    /// Clamps edges to a body.
    pub fn clamped_to(self, body: &str, edges: &[Edge]) -> Self {
        self.add("ties", table!(body: body, clamped: names(edges)))
    }

    /// Pins edges to a body.
    pub fn pinned_to(self, body: &str, edges: &[Edge]) -> Self {
        self.add("ties", table!(body: body, pinned: names(edges)))
    }

    fn add(mut self, key: &str, entry: Table) -> Self {
        if let Value::Array(list) = self.0.entry(key).or_insert(Value::Array(Vec::new())) {
            list.push(entry.into());
        }
        self
    }
}
