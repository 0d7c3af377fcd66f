//! Which pebbles share a universe, and so a fuel composition, in a Monte Carlo model.

use crate::statistics::Bins;
use scree_formats::results::Point;
use std::collections::BTreeMap;

/// What tells the universes of one kind apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Split {
    /// Nothing.
    #[default]
    Kind,
    Pebble,
    Pass,
    Burnup(Bins),
    Exposure(Bins),
}

pub struct Universes {
    /// Those that some pebble has, by kind and then by number. Serpent reads each as one word.
    pub names: Vec<String>,
    /// For each pebble, an index into `names`.
    pub of: Vec<u32>,
}

impl Universes {
    pub fn new(points: &[Point], kinds: &[String], split: &Split) -> Self {
        let binned = |bins: &Bins, what: &str, value: fn(&Point) -> f64| -> Vec<u64> {
            let top = points.iter().map(value).fold(0.0, f64::max);
            let edges = bins.edges(0.0..top);
            if top == 0.0 {
                tracing::warn!("no pebble has any {what}, so all of a kind share one universe");
            } else {
                tracing::info!("the bins of {what} have the edges {edges:?}");
            }
            let inner = if top == 0.0 { &[] } else { &edges[1..edges.len() - 1] };
            points
                .iter()
                .map(|it| inner.partition_point(|&edge| edge <= value(it)) as u64)
                .collect()
        };
        let (tag, numbers) = match split {
            Split::Kind => (None, vec![0; points.len()]),
            Split::Pebble => (Some(""), points.iter().map(|it| it.id).collect()),
            Split::Pass => (Some("p"), points.iter().map(|it| it.passes.into()).collect()),
            Split::Burnup(bins) => (Some("b"), binned(bins, "burnup", |it| it.burnup.into())),
            Split::Exposure(bins) => (Some("e"), binned(bins, "exposure", |it| it.exposure)),
        };
        let keys = || points.iter().map(|point| point.kind).zip(numbers.iter().copied());
        let mut indices: BTreeMap<_, u32> = keys().map(|key| (key, 0)).collect();
        indices.values_mut().zip(0..).for_each(|(index, next)| *index = next);
        let words = words(kinds);
        let name = |&(kind, number): &(u32, u64)| {
            let word = words.get(kind as usize).map_or("unknown", String::as_str);
            tag.map_or(word.into(), |tag| format!("{word}_{tag}{number}"))
        };
        Self {
            names: indices.keys().map(name).collect(),
            of: keys().map(|it| indices[&it]).collect(),
        }
    }

    pub fn name_of(&self, pebble: usize) -> &str {
        &self.names[self.of[pebble] as usize]
    }
}

/// A word of its own for each kind. Universe 0 is Serpent's whole geometry.
pub fn words(kinds: &[String]) -> Vec<String> {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let mut names: Vec<String> = Vec::new();
    for kind in kinds {
        let mut name: String = kind.chars().map(plain).collect();
        while name == "0" || names.contains(&name) || name != *kind && kinds.contains(&name) {
            name.push('_');
        }
        names.push(name);
    }
    names
}
