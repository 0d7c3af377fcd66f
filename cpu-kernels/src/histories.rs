//! The contact histories of a run of grains.

use crate::tiling::make_room;
use scree_core::state::{Entry, History, PointHistory};

/// A list for each grain.
#[derive(Clone, Debug)]
pub(super) struct Rows<T> {
    /// Where each grain's starts, and where the last one ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Rows<T> {
    fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    #[inline]
    pub fn row(&self, body: usize) -> &[T] {
        &self.items[self.starts[body] as usize..self.starts[body + 1] as usize]
    }

    pub fn row_mut(&mut self, body: usize) -> &mut [T] {
        &mut self.items[self.starts[body] as usize..self.starts[body + 1] as usize]
    }

    pub fn retain(&mut self, wanted: impl Fn(&T) -> bool) {
        let mut kept = Self::new();
        for body in 0..self.starts.len() - 1 {
            kept.items.extend(self.row(body).iter().filter(|item| wanted(item)));
            kept.push(&[]);
        }
        *self = kept;
    }

    fn push(&mut self, row: &[T]) {
        self.items.extend_from_slice(row);
        self.starts.push(self.items.len() as u32);
    }

    /// Replaces all rows. `holders` says whose each item is, and never falls.
    pub fn refill(&mut self, holders: &[u16], items: &[T]) {
        if self.items.is_empty() && items.is_empty() {
            return;
        }
        self.items.clear();
        make_room(&mut self.items, items.len());
        self.items.extend_from_slice(items);
        self.starts.fill(0);
        for (end, &holder) in (1..).zip(holders) {
            self.starts[usize::from(holder) + 1] = end;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end = end.max(*start);
            *start = end;
        }
    }
}

/// Those that the contact graph does not keep.
#[derive(Clone, Debug)]
pub(super) struct Histories {
    pub contacts: Rows<History>,
    pub points: Rows<PointHistory>,
}

impl Default for Histories {
    fn default() -> Self {
        Self { contacts: Rows::new(), points: Rows::new() }
    }
}

impl Histories {
    /// Those of some grains, with no more room than they need.
    pub fn of<'a>(entries: impl Iterator<Item = Entry<'a>> + Clone) -> Self {
        let mut all = Self::default();
        make_room(&mut all.contacts.items, entries.clone().map(|entry| entry.contacts.len()).sum());
        entries.for_each(|entry| all.push(&entry));
        all
    }

    #[inline]
    pub fn row(&self, body: usize) -> &[History] {
        self.contacts.row(body)
    }

    pub fn push(&mut self, entry: &Entry) {
        self.contacts.push(entry.contacts);
        self.points.push(entry.points);
    }

    /// The same with more histories, each given with its grain. They are in the order of those.
    pub fn with(&self, mut more: &[(u16, History)]) -> Self {
        let mut contacts = Rows::new();
        make_room(&mut contacts.items, self.contacts.items.len() + more.len());
        for grain in 0..self.contacts.starts.len() - 1 {
            let (row, own);
            (own, more) =
                more.split_at(more.iter().take_while(|it| usize::from(it.0) == grain).count());
            row = self.row(grain);
            // A try that was abandoned leaves a history both here and in the graph.
            let is_new = |new: &&History| row.iter().all(|old| old.partner != new.partner);
            contacts.items.extend(own.iter().map(|(_, history)| history).filter(is_new));
            contacts.push(row);
        }
        Self { contacts, points: self.points.clone() }
    }
}
