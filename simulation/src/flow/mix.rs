//! Dealing by shares: the kinds of fresh bodies, and the inlets of a route.

use scree_core::model::{Mix, Shares};
use scree_core::record::Totals;
use scree_core::{Grain, Model, Vec3};
use serde::{Deserialize, Serialize};

/// How far the dealing of some shares has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShareCounter {
    /// How many each share has had.
    drawn: Vec<u64>,
    /// The counts start again when these change. An earlier version's checkpoint has none.
    #[serde(default)]
    shares: Shares,
}

impl ShareCounter {
    /// The index that is farthest behind its share, so that the shares are exact at all times, and
    /// how many it has had with this one.
    pub fn draw(&mut self, shares: &Shares) -> Option<(usize, u64)> {
        if self.shares != *shares && !std::mem::replace(&mut self.shares, shares.clone()).is_empty()
        {
            self.drawn.clear();
        }
        let drawn = &mut self.drawn;
        drawn.resize(shares.len(), 0);
        let total = (drawn.iter().sum::<u64>() + 1) as f64;
        let behind = |part: &usize| shares[*part].1 * total - drawn[*part] as f64;
        let part = (0..drawn.len()).rev().max_by(|a, b| behind(a).total_cmp(&behind(b)))?;
        drawn[part] += 1;
        Some((shares[part].0, drawn[part]))
    }
}

/// How far a mix has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MixCounter {
    phase: usize,
    #[serde(flatten)]
    kinds: ShareCounter,
}

impl MixCounter {
    /// The next body of the mix. It has no id or place yet.
    pub fn draw(&mut self, model: &Model, mix: &Mix, now: &Totals) -> Option<Grain> {
        let phase = mix.phase_at(now);
        if phase != self.phase {
            *self = Self { phase, ..Self::default() };
        }
        let (kind, number) = self.kinds.draw(&mix.0[phase].shares)?;
        fresh(model, kind, number)
    }
}

/// The body of a kind that has this number in its feed, if the kind has a size.
pub fn fresh(model: &Model, kind: usize, number: u64) -> Option<Grain> {
    let radius = crate::random::radius(model, kind, number)?;
    Some(model.kinds[kind].body(0, kind as u32, Vec3::zeros(), radius))
}
