//! Some grains with all that they carry. Migration, ghosts and checkpoints all move these.

use super::grain::Grain;
use super::history::{History, PointHistory};
use crate::{Error, Result};
use bytemuck::{cast_slice, pod_collect_to_vec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub bodies: Vec<Grain>,
    /// For each grain in turn, its value in each column.
    pub columns: Vec<f64>,
    pub contacts: Ragged<History>,
    pub points: Ragged<PointHistory>,
    /// Those of the columns. Grains that only pass between back ends do without.
    pub names: Vec<String>,
    /// How the back end had arranged these very grains, which fixes the order of its sweeps.
    /// Only a bit-identical resume needs it: empty it when the grains are dealt out anew.
    /// A back end ignores a layout that another kind of back end wrote.
    pub layout: Vec<u64>,
}

/// One grain of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub body: Grain,
    pub columns: &'a [f64],
    pub contacts: &'a [History],
    pub points: &'a [PointHistory],
}

impl<'a> Entry<'a> {
    /// Without contacts.
    pub fn new(body: Grain, columns: &'a [f64]) -> Self {
        Self { body, columns, contacts: &[], points: &[] }
    }

    pub fn moved_to(self, position: crate::Vec3) -> Self {
        Self { body: Grain { position, ..self.body }, ..self }
    }
}

/// A list for each grain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ragged<T> {
    pub counts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy> Ragged<T> {
    fn push(&mut self, list: &[T]) {
        self.counts.push(list.len() as u32);
        self.items.extend_from_slice(list);
    }

    fn iter(&self) -> impl Iterator<Item = &[T]> {
        let mut rest = self.items.as_slice();
        self.counts.iter().map_while(move |&count| rest.split_off(..count as usize))
    }

    fn fits(&self, grains: usize) -> bool {
        let items: usize = self.counts.iter().map(|&count| count as usize).sum();
        self.counts.len() == grains && items == self.items.len()
    }
}

impl Snapshot {
    pub fn push(&mut self, entry: Entry) {
        self.bodies.push(entry.body);
        self.columns.extend_from_slice(entry.columns);
        self.contacts.push(entry.contacts);
        self.points.push(entry.points);
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len().checked_div(self.bodies.len()).unwrap_or(self.names.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        let (width, lists) = (self.width(), self.contacts.iter().zip(self.points.iter()));
        self.bodies.iter().zip(lists).enumerate().map(move |(at, (&body, (contacts, points)))| {
            Entry { body, columns: &self.columns[at * width..][..width], contacts, points }
        })
    }

    /// Refuses it unless its lists belong together.
    pub fn check(&self) -> Result<()> {
        let count = self.bodies.len();
        let sound = self.columns.len() == count * self.names.len()
            && self.contacts.fits(count)
            && self.points.fits(count);
        sound
            .then_some(())
            .ok_or_else(|| Error::Failed("the stored grains and contacts do not match".into()))
    }

    /// Adds the grains of `more`, and goes on with its layout.
    pub fn append(&mut self, more: Self) {
        self.extend(more.iter());
        self.layout.extend(more.layout);
        self.names = more.names;
    }

    /// The grains as a message to another rank of the same run, with a `tail` of the sender's own.
    pub fn to_message(&self, tail: &[u8]) -> Vec<u8> {
        let Self { bodies, columns, contacts, points, .. } = self;
        let lists: [&[u8]; 6] = [
            cast_slice(bodies),
            cast_slice(columns),
            cast_slice(&contacts.counts),
            cast_slice(&contacts.items),
            cast_slice(&points.counts),
            cast_slice(&points.items),
        ];
        [&[cast_slice(&lists.map(<[u8]>::len))], &lists[..], &[tail]].concat().concat()
    }

    /// The inverse of [`Self::to_message`].
    pub fn from_message(message: &[u8]) -> (Self, &[u8]) {
        let (lengths, mut rest) = message.split_at(size_of::<[usize; 6]>());
        let lists = bytemuck::pod_read_unaligned::<[usize; 6]>(lengths)
            .map(|length| rest.split_off(..length).expect("a whole message"));
        let snapshot = Self {
            bodies: pod_collect_to_vec(lists[0]),
            columns: pod_collect_to_vec(lists[1]),
            contacts: Ragged {
                counts: pod_collect_to_vec(lists[2]),
                items: pod_collect_to_vec(lists[3]),
            },
            points: Ragged {
                counts: pod_collect_to_vec(lists[4]),
                items: pod_collect_to_vec(lists[5]),
            },
            ..Self::default()
        };
        (snapshot, rest)
    }
}

impl<'a> Extend<Entry<'a>> for Snapshot {
    fn extend<I: IntoIterator<Item = Entry<'a>>>(&mut self, entries: I) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }
}
