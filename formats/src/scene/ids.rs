//! Hands out ids, and finds those that files give twice.

use crate::text::at;
use scree_core::Error;
use scree_core::model::{BodyList, Kind, Placement};
use std::collections::HashMap;
use std::ops::Range;

/// The ids in use. Those from files cost a few bits each when they lie close together.
#[derive(Default)]
pub(super) struct Ids {
    counted: Vec<Range<u64>>,
    given: HashMap<u64, u64>,
    end: u64,
}

impl Ids {
    /// The id above all that are in use.
    pub(super) fn next(&self) -> u64 {
        self.end
    }

    /// Uses up the next `count` ids.
    pub(super) fn count_on(&mut self, count: u64) {
        self.counted.push(self.end..self.end + count);
        self.end += count;
    }

    /// Counts on from no lower than `id`.
    pub(super) fn skip_to(&mut self, id: u64) {
        self.end = self.end.max(id);
    }

    /// Uses an id from a file, and tells whether it was free.
    pub(super) fn claim(&mut self, id: u64) -> bool {
        let (word, bit) = (self.given.entry(id / 64).or_default(), 1 << (id % 64));
        let free = *word & bit == 0 && !self.counted.iter().any(|range| range.contains(&id));
        *word |= bit;
        self.end = self.end.max(id + 1);
        free
    }
}

/// Names both holders of an id that `list` repeats on `line`. The first is in `list` too, or
/// belongs to one of the `earlier` kinds.
pub(super) fn duplicate(id: u64, line: u64, list: &dyn BodyList, earlier: &[Kind]) -> Error {
    let search = |list: &dyn BodyList| {
        let mut found = None;
        list.visit(&mut |body| found = found.or((body.id == id).then_some(body.line))).ok()?;
        found.map(|line| at(list.source(), line))
    };
    let holder = |kind: &Kind| match &kind.placement {
        Placement::Listed { list, .. } => search(list.as_ref()),
        _ => (kind.first_id..kind.id_end()).contains(&id).then(|| kind.origin.clone()),
    };
    let first = earlier.iter().find_map(holder).or_else(|| search(list)).unwrap_or_default();
    at(list.source(), line).error(format!(
        "duplicate id {id}, already used at {first}; renumber one, or skip the file's ids with \
         `columns`"
    ))
}
