//! Choosing the kinds of fresh bodies.

use scree_core::model::Mix;
use scree_core::record::Totals;
use scree_core::{Grain, Model, Vec3};
use serde::{Deserialize, Serialize};

/// How far a mix has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MixCounter {
    phase: usize,
    /// How many of each of that phase's kinds have been drawn.
    drawn: Vec<u64>,
}

impl MixCounter {
    /// A body of the kind that is farthest behind its share, so that the mix is exact at all
    /// times. It has no id or place yet.
    pub fn draw(&mut self, model: &Model, mix: &Mix, now: &Totals) -> Option<Grain> {
        let phase = mix.phase_at(now);
        if phase != self.phase {
            *self = Self { phase, drawn: Vec::new() };
        }
        let (shares, drawn) = (&mix.0[phase].shares, &mut self.drawn);
        drawn.resize(shares.len(), 0);
        let total = (drawn.iter().sum::<u64>() + 1) as f64;
        let behind = |part: &usize| shares[*part].1 * total - drawn[*part] as f64;
        let part = (0..drawn.len()).rev().max_by(|a, b| behind(a).total_cmp(&behind(b)))?;
        drawn[part] += 1;
        let index = shares[part].0;
        let radius = crate::random::radius(model, index, drawn[part])?;
        Some(model.kinds[index].body(0, index as u32, Vec3::zeros(), radius))
    }
}
