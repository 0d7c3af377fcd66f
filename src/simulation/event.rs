//! Particles that come and go.

use scree_core::{Model, record};
use std::sync::Arc;

/// A particle's entry or exit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Simulated seconds.
    pub time: f64,
    /// Reactor days.
    pub day: f64,
    /// Where it came or went.
    pub passage: Passage,
    /// The particle's.
    pub id: u64,
    /// The name of its table under `[particles]`.
    pub kind: String,
    /// How often it has left through an outlet, this time included.
    pub passes: u32,
    /// Of its centre, m.
    pub position: [f64; 3],
    names: Arc<[String]>,
    values: Vec<f64>,
}

/// How a particle came or went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passage {
    /// Through the inlet of this name.
    Inlet(String),
    /// Through the outlet of this name.
    Outlet(String),
    /// Out of the domain.
    Escape,
}

impl Event {
    /// What the particle had in a history or a field, if there is one of this name.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.names
            .iter()
            .zip(&self.values)
            .find_map(|(known, &value)| (known == name).then_some(value))
    }

    pub(super) fn of(event: record::Event, model: &Model, names: &Arc<[String]>) -> Self {
        let passage = match event.passage {
            record::Passage::Inlet(index) => Passage::Inlet(model.inlets[index].name.clone()),
            record::Passage::Outlet(index) => Passage::Outlet(model.outlets[index].name.clone()),
            record::Passage::Escape => Passage::Escape,
        };
        let record::Event { time, day, id, kind, passes, position, columns: values, .. } = event;
        let (kind, names) = (model.kinds[kind as usize].name.clone(), names.clone());
        Self { time, day, passage, id, kind, passes, position: position.into(), names, values }
    }
}
