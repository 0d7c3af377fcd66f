//! The contact histories of a run of grains.

use crate::tiling::make_room;
use scree_core::Vec3;
use scree_core::state::{Entry, History, PartnerKey, PointHistory};

/// How many histories are looked through at once.
const AT_ONCE: usize = 8;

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

#[derive(Clone, Debug)]
pub(super) struct Histories {
    contacts: Rows<History>,
    /// The low bits of each one's partner, and [`AT_ONCE`] spare words.
    tags: Vec<u32>,
    pub points: Rows<PointHistory>,
}

impl Default for Histories {
    fn default() -> Self {
        Self { contacts: Rows::new(), tags: vec![0; AT_ONCE], points: Rows::new() }
    }
}

impl Histories {
    /// Those of some grains, with no more room than they need.
    pub fn of<'a>(entries: impl Iterator<Item = Entry<'a>> + Clone) -> Self {
        let mut all = Self::default();
        make_room(&mut all.contacts.items, entries.clone().map(|entry| entry.contacts.len()).sum());
        make_room(&mut all.tags, all.contacts.items.capacity());
        entries.for_each(|entry| all.push(&entry));
        all
    }

    #[inline]
    pub fn row(&self, body: usize) -> &[History] {
        self.contacts.row(body)
    }

    /// A grain's history with another, or a blank one. Whether and where it has one is as good as
    /// random, so that is not branched on.
    #[inline(always)]
    pub fn find(&self, body: usize, partner: u64) -> &History {
        static BLANK: History = History {
            partner: PartnerKey(u64::MAX),
            force: Vec3::new(0.0, 0.0, 0.0),
            rebound: 0.0,
            inherited: 0.0,
        };
        let (row, start) = (self.row(body), self.contacts.starts[body] as usize);
        let tags = self.tags[start..start + AT_ONCE].iter().enumerate();
        let alike =
            tags.fold(0u32, |bits, (at, &tag)| bits | u32::from(tag == partner as u32) << at);
        let at = alike.trailing_zeros() as usize;
        let guess =
            std::hint::select_unpredictable(at < row.len(), row.as_ptr().wrapping_add(at), &BLANK);
        // SAFETY: it is in the row, or the blank one.
        let guess = unsafe { &*guess };
        if (row.len() > AT_ONCE) | ((at < row.len()) & (guess.partner.0 != partner)) {
            return row.iter().find(|history| history.partner.0 == partner).unwrap_or(&BLANK);
        }
        guess
    }

    fn tag_from(&mut self, first: usize) {
        self.tags.truncate(first);
        self.tags
            .extend(self.contacts.items[first..].iter().map(|history| history.partner.0 as u32));
        self.tags.extend([0; AT_ONCE]);
    }

    pub fn push(&mut self, entry: &Entry) {
        self.contacts.push(entry.contacts);
        self.tag_from(self.contacts.items.len() - entry.contacts.len());
        self.points.push(entry.points);
    }

    /// [`Rows::refill`] for the contacts of plain spheres.
    pub fn refill(&mut self, holders: &[u16], histories: &[History]) {
        self.contacts.refill(holders, histories);
        self.tags.clear();
        make_room(&mut self.tags, histories.len() + AT_ONCE);
        self.tag_from(0);
    }
}
