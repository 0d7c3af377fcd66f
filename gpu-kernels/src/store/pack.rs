//! Grains on their way between the host and the store.

use super::{Layout, Row, Store};
use crate::device::{Array, Device, arguments};
use scree_core::backend::Quantity;
use scree_core::state::{History, PointHistory};
use scree_core::{Grain, Snapshot};
use std::ops::Range;

/// So many grains are packed at a time, which bounds the room that it takes.
pub(crate) const BATCH: usize = 1 << 18;

/// Some grains as the host has them, without gaps.
#[derive(Default)]
#[repr(C)]
pub(super) struct Packed {
    pub grains: Array<Grain>,
    /// Empty if they go without their histories.
    rows: Array<Row>,
    pub columns: Array<f64>,
    contacts: Array<History>,
    colours: Array<u32>,
    points: Array<PointHistory>,
}

arguments!(Packed);

impl Packed {
    /// The grains in `slots`, or if that is empty, in `range`.
    fn take(&mut self, device: &Device, store: &Store, slots: &Array<u32>, range: &Range<usize>) {
        self.grains.resize(device, range.len());
        self.columns.resize(device, range.len() * store.width());
        device.run("pack_grains", range.len(), &[store, slots, &(range.start as u32), &*self]);
    }

    /// All of the store's own.
    pub fn take_all(&mut self, device: &Device, store: &Store) {
        self.take(device, store, &Array::default(), &(0..store.owned()));
    }
}

#[derive(Default)]
pub(crate) struct Packer {
    packed: Packed,
    slots: Array<u32>,
}

/// Rows for these counts of contacts and points, without gaps from `ends` on, and where they end.
fn rows_from(mut ends: [u32; 2], [contacts, points]: [&[u32]; 2]) -> (Vec<Row>, [u32; 2]) {
    let row = |(&count, &points): (&u32, &u32)| {
        let [start, first_point] = ends;
        ends = [start.saturating_add(count), first_point.saturating_add(points)];
        Row { start, count, first_point, points }
    };
    (contacts.iter().zip(points).map(row).collect(), ends)
}

impl Packer {
    /// Adds grains to the store as ghosts. `colours` are those of their contacts, or none.
    pub fn append(&mut self, device: &Device, store: &mut Store, new: &Snapshot, colours: &[u32]) {
        let (first, ends) = (store.slots(), [store.contacts.len(), store.points.len()]);
        let rows =
            rows_from(ends.map(|end| end as u32), [&new.contacts.counts, &new.points.counts]).0;
        store.extend_to(device, first + new.bodies.len());
        store.columns.write(device, first * store.width as usize, &new.columns);
        store.contacts.append(device, &new.contacts.items);
        store.points.append(device, &new.points.items);
        store.colours.append(device, colours);
        let coloured = store.colours.len();
        store.colours.extend_to(device, store.contacts.len());
        store.colours.fill(device, coloured..store.contacts.len(), u8::MAX);
        for (nth, (grains, rows)) in new.bodies.chunks(BATCH).zip(rows.chunks(BATCH)).enumerate() {
            self.packed.grains.assign(device, grains);
            self.packed.rows.assign(device, rows);
            let first = (first + nth * BATCH) as u32;
            device.run("unpack_grains", grains.len(), &[&*store, &first, &self.packed]);
        }
    }

    /// The grains in `self.slots`, or if that is empty, in `range`.
    fn pack(&mut self, device: &Device, store: &Store, range: &Range<usize>) {
        self.packed.rows.resize(device, range.len());
        self.packed.take(device, store, &self.slots, range);
    }

    /// All of the store's own, without what they carry.
    pub fn all_grains(&mut self, device: &Device, store: &Store) -> Vec<Grain> {
        let mut all = Vec::with_capacity(store.owned());
        self.slots.resize(device, 0);
        for first in (0..store.owned()).step_by(BATCH) {
            self.pack(device, store, &(first..store.owned().min(first + BATCH)));
            all.extend(self.packed.grains.to_vec(device));
        }
        all
    }

    /// With the colours of their contacts as its layout. Empty if the device has failed.
    pub fn fetch_range(&mut self, device: &Device, store: &Store, range: Range<usize>) -> Snapshot {
        self.slots.resize(device, 0);
        self.fetch_packed(device, store, range)
    }

    /// Without a layout.
    pub fn fetch(&mut self, device: &Device, store: &Store, slots: &[u32]) -> Snapshot {
        let mut all = Snapshot::default();
        for slots in slots.chunks(BATCH) {
            self.slots.assign(device, slots);
            all.extend(self.fetch_packed(device, store, 0..slots.len()).iter());
        }
        all
    }

    fn fetch_packed(&mut self, device: &Device, store: &Store, range: Range<usize>) -> Snapshot {
        self.pack(device, store, &range);
        let Self { packed, slots } = self;
        let (bodies, columns) =
            (packed.grains.request_all(device), packed.columns.request_all(device));
        let mut some = Snapshot::default();
        let counts = packed.rows.to_vec(device).into_iter().map(|row| (row.count, row.points));
        (some.contacts.counts, some.points.counts) = counts.unzip();
        (some.bodies, some.columns) = (bodies.take(), columns.take());

        let (rows, ends) = rows_from([0; 2], [&some.contacts.counts, &some.points.counts]);
        packed.rows.assign(device, &rows);
        packed.contacts.resize(device, ends[0] as usize);
        packed.colours.resize(device, ends[0] as usize);
        packed.points.resize(device, ends[1] as usize);
        device.run(
            "pack_histories",
            range.len(),
            &[store, &*slots, &(range.start as u32), &*packed],
        );
        let (contacts, points) =
            (packed.contacts.request_all(device), packed.points.request_all(device));
        let colours = packed.colours.to_vec(device);
        (some.contacts.items, some.points.items) = (contacts.take(), points.take());
        if device.has_failed() {
            return Snapshot::default();
        }
        Layout::take_colours(&mut some, &colours);
        some
    }

    /// Writes `new` over a quantity of all grains, or else returns it.
    pub fn copy_words(
        &mut self,
        device: &Device,
        store: &Store,
        quantity: &Quantity,
        new: Option<&[f64]>,
    ) -> Vec<f64> {
        let (words, values) = (quantity.words(), &mut self.packed.columns);
        values.resize(device, store.owned() * words.len());
        values.write(device, 0, new.unwrap_or_default());
        let [first, count] = [words.start as u32, words.len() as u32];
        let [of_columns, inward] =
            [matches!(quantity, Quantity::Columns(_)), new.is_some()].map(u32::from);
        device.run(
            "copy_words",
            values.len(),
            &[store, &of_columns, &first, &count, &inward, &*values],
        );
        if new.is_some() { Vec::new() } else { values.to_vec(device) }
    }

    /// Takes out the grains in these slots, which are in order. The last grains fill the holes:
    /// it returns each hole with the slot that it was filled from, which is in order too.
    pub fn remove(&mut self, device: &Device, store: &mut Store, slots: &[u32]) -> Vec<[u32; 2]> {
        let left = store.owned - slots.len() as u32;
        let staying = (left..store.owned).filter(|slot| slots.binary_search(slot).is_err());
        let moves: Vec<_> = slots.iter().zip(staying).map(|(&hole, from)| [hole, from]).collect();
        self.slots.assign(device, moves.as_flattened());
        device.run("fill_holes", moves.len(), &[&*store, &self.slots]);
        store.owned = left;
        store.drop_ghosts(device);
        moves
    }
}
