//! Materials, and how each pair of them behaves in contact.

use super::{Field, Laws};
use crate::Vec3;
use std::sync::Arc;

/// How two things behave where they touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    pub friction: f64,
    pub restitution: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    /// kg/m³. A material that only walls use needs none.
    pub density: Option<f64>,
    /// Against itself.
    pub surface: Surface,
}

/// The materials of a scene with the table of their pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Materials {
    list: Vec<Material>,
    pairs: Vec<Surface>,
    /// For each pair, tables whose least value is its friction in place of the constant.
    /// Empty if no friction varies.
    tables: Vec<Vec<Arc<Field>>>,
    /// For each pair. Empty if none has any.
    laws: Vec<Laws>,
}

impl Materials {
    /// Every pair starts with the smaller of each of its two materials' values.
    pub fn new(list: Vec<Material>) -> Self {
        let weaker = |a: &Material, b: &Material| Surface {
            friction: a.surface.friction.min(b.surface.friction),
            restitution: a.surface.restitution.min(b.surface.restitution),
        };
        let pairs = list.iter().flat_map(|a| list.iter().map(move |b| weaker(a, b))).collect();
        Self { list, pairs, tables: Vec::new(), laws: Vec::new() }
    }

    pub fn list(&self) -> &[Material] {
        &self.list
    }

    #[inline]
    pub fn pair(&self, a: usize, b: usize) -> Surface {
        self.pairs[a * self.list.len() + b]
    }

    pub fn set_pair(&mut self, a: usize, b: usize, surface: Surface) {
        self.pairs[a * self.list.len() + b] = surface;
        self.pairs[b * self.list.len() + a] = surface;
    }

    /// Makes a pair's friction the least of `tables`.
    pub fn vary_friction(&mut self, a: usize, b: usize, tables: Vec<Arc<Field>>) {
        self.tables.resize(self.pairs.len(), Vec::new());
        self.tables[a * self.list.len() + b] = tables.clone();
        self.tables[b * self.list.len() + a] = tables;
    }

    #[inline]
    pub fn friction_varies(&self) -> bool {
        !self.tables.is_empty()
    }

    #[inline(never)]
    pub fn friction_at(&self, a: usize, b: usize, point: &Vec3) -> f64 {
        let tables = self.friction_tables(a, b).iter();
        tables.map(|table| table.at(point)).reduce(f64::min).unwrap_or(self.pair(a, b).friction)
    }

    pub fn friction_tables(&self, a: usize, b: usize) -> &[Arc<Field>] {
        self.tables.get(a * self.list.len() + b).map_or(&[], Vec::as_slice)
    }

    pub fn set_laws(&mut self, a: usize, b: usize, laws: Laws) {
        if laws != *self.laws(a, b) {
            self.laws.resize(self.pairs.len(), Laws::NONE);
            self.laws[a * self.list.len() + b] = laws;
            self.laws[b * self.list.len() + a] = laws;
        }
    }

    #[inline]
    pub fn laws(&self, a: usize, b: usize) -> &Laws {
        self.laws.get(a * self.list.len() + b).unwrap_or(&Laws::NONE)
    }

    /// Those of every pair, or nothing if no pair has any.
    pub fn all_laws(&self) -> &[Laws] {
        &self.laws
    }

    /// Whether any pair [stretches](Laws::stretches).
    pub fn any_stretch(&self) -> bool {
        self.laws.iter().any(Laws::stretches)
    }

    /// The greatest restitution of any pair.
    pub fn liveliest(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.restitution).fold(0.0, f64::max)
    }
}
