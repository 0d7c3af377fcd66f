//! The bodies and their columns and contact histories between steps.
//!
//! A body's slot says nothing of its place, and changes only when bodies come and go. All that a
//! step does follows from the bodies in slot order, so a snapshot needs no layout.

use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::backend::{Motion, Quantity};
use scree_core::geometry::Aabb;
use scree_core::grain::Inertias;
use scree_core::state::{History, PointHistory};
use scree_core::{Grain, Model, Snapshot, Vec3};

/// So many bodies are packed at a time, which bounds the room that it takes.
pub(crate) const BATCH: usize = 1 << 18;

/// Where a grain's histories are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    start: u32,
    count: u32,
    first_point: u32,
    points: u32,
}

/// A [`scree_core::grain::Inertia`], or all zeros for a sphere.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Inertia {
    tensor: [[f64; 3]; 3],
    turning: [[f64; 3]; 3],
    leverage: f64,
    /// Over the radius.
    thickness: f64,
}

/// Within a step, ghosts and all that they carry follow this rank's own.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Store {
    bodies: Array<Grain>,
    /// For each slot in turn, `width` values.
    columns: Array<f64>,
    rows: Array<Row>,
    /// Those that the reach was planned for, m/s. A step that is tried again keeps them.
    pub speeds: Array<f32>,
    /// These two have gaps between the rows.
    contacts: Array<History>,
    points: Array<PointHistory>,
    /// For each kind. Empty if all are spheres.
    inertias: Array<Inertia>,
    owned: u32,
    owned_contacts: u32,
    owned_points: u32,
    width: u32,
}

arguments!(Store);

/// What is known of the bodies without fetching them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub motion: Motion,
    /// The greatest speed with its share of spin, m/s.
    pub top_drive: f64,
    /// Around the centres.
    pub bounds: Aabb,
}

impl Store {
    pub fn new(device: &Device, model: &Model) -> Self {
        let inertias = Inertias::of(model);
        let inertia = |kind: u32| {
            let unit = Grain::sphere(0, kind, Vec3::zeros(), 1.0, 1.0);
            inertias.get(&unit).map_or(Inertia::zeroed(), |inertia| Inertia {
                tensor: inertia.tensor.into(),
                turning: inertia.turning.into(),
                leverage: inertia.leverage,
                thickness: model.thickness_of(&unit),
            })
        };
        let kinds = if inertias.is_empty() { 0 } else { model.kinds.len() as u32 };
        let all: Vec<Inertia> = (0..kinds).map(inertia).collect();
        Self { inertias: Array::of(device, &all), ..Self::default() }
    }

    pub fn owned(&self) -> usize {
        self.owned as usize
    }

    /// Ghosts included.
    pub fn slots(&self) -> usize {
        self.bodies.len()
    }

    /// Empties it, for grains with so many columns.
    pub fn clear(&mut self, device: &Device, width: usize) {
        (self.owned, self.owned_contacts, self.owned_points, self.width) = (0, 0, 0, width as u32);
        self.drop_ghosts(device);
    }

    pub fn drop_ghosts(&mut self, device: &Device) {
        self.bodies.extend_to(device, self.owned());
        self.columns.extend_to(device, self.owned() * self.width as usize);
        self.rows.extend_to(device, self.owned());
        self.speeds.extend_to(device, self.owned());
        self.contacts.extend_to(device, self.owned_contacts as usize);
        self.points.extend_to(device, self.owned_points as usize);
    }

    pub fn add_ghosts(&mut self, device: &Device, ghosts: &Snapshot) {
        let ends = [self.contacts.len() as u32, self.points.len() as u32];
        self.rows.append(device, &rows_from(ends, ghosts).0);
        self.bodies.append(device, &ghosts.bodies);
        self.columns.append(device, &ghosts.columns);
        self.contacts.append(device, &ghosts.contacts.items);
        self.points.append(device, &ghosts.points.items);
        self.speeds.extend_to(device, self.bodies.len());
    }

    pub fn add(&mut self, device: &Device, arrivals: &Snapshot) {
        self.drop_ghosts(device);
        self.add_ghosts(device, arrivals);
        self.owned = self.bodies.len() as u32;
        (self.owned_contacts, self.owned_points) =
            (self.contacts.len() as u32, self.points.len() as u32);
    }

    /// Forgets all histories, for a kernel to write up to so many new ones.
    pub fn renew_histories(&mut self, device: &Device, contacts: usize, points: usize) {
        self.contacts.resize(device, contacts);
        self.points.resize(device, points);
        (self.owned_contacts, self.owned_points) = (contacts as u32, points as u32);
    }

    pub fn summarise(&self, device: &Device, gravity: &Vec3) -> Summary {
        let mut all = Summary { motion: Motion::default(), top_drive: 0.0, bounds: Aabb::EMPTY };
        for part in device.reduce::<[f64; 12]>("summarise", self.owned(), &[self, gravity]) {
            let [
                translational,
                rotational,
                potential,
                speed_squared,
                top_squared,
                top_drive,
                corners @ ..,
            ] = part;
            let [min, max]: [Vec3; 2] = bytemuck::cast(corners);
            all.motion = all.motion.and(Motion {
                bodies: 0,
                translational_energy: translational,
                rotational_energy: rotational,
                potential_energy: potential,
                speed_squared,
                top_speed: top_squared.sqrt(),
            });
            all.top_drive = all.top_drive.max(top_drive);
            all.bounds = all.bounds.union(&Aabb { min, max });
        }
        all.motion.bodies = self.owned.into();
        all
    }
}

/// Rows for a snapshot's counts, without gaps from `ends` on, and where they end.
fn rows_from(mut ends: [u32; 2], snapshot: &Snapshot) -> (Vec<Row>, [u32; 2]) {
    let row = |(&count, &points): (&u32, &u32)| {
        let [start, first_point] = ends;
        ends = [start.saturating_add(count), first_point.saturating_add(points)];
        Row { start, count, first_point, points }
    };
    (snapshot.contacts.counts.iter().zip(&snapshot.points.counts).map(row).collect(), ends)
}

/// The arrays through which a few of the bodies reach the host.
#[derive(Default)]
pub(crate) struct Picker {
    /// A count, and then so many slots.
    picked: Array<u32>,
    ids: Array<u64>,
    slots: Array<u32>,
    /// The grains at those slots, without gaps.
    packed: Store,
    floats: Array<f32>,
}

impl Picker {
    /// An empty list, for a kernel to `pick` slots into.
    pub fn begin(&mut self, device: &Device, store: &Store) -> &Array<u32> {
        self.picked.begin_picking(device, store.slots());
        &self.picked
    }

    /// The slots that it picked, in order.
    pub fn finish(&self, device: &Device) -> Vec<u32> {
        self.picked.picks(device)
    }

    /// Of the bodies whose centres are in `bounds`, or of those whose centres are not.
    pub fn by_place(
        &mut self,
        device: &Device,
        store: &Store,
        bounds: &Aabb,
        inside: bool,
    ) -> Vec<u32> {
        let (corners, inside) = ([bounds.min, bounds.max], u32::from(inside));
        let picked = self.begin(device, store);
        device.run("pick_by_place", store.owned(), &[store, &corners, &inside, picked]);
        self.finish(device)
    }

    pub fn by_id(&mut self, device: &Device, store: &Store, mut ids: Vec<u64>) -> Vec<u32> {
        ids.sort_unstable();
        // No grain has this one, which spares the kernel an empty list.
        ids.push(u64::MAX);
        self.ids.assign(device, &ids);
        self.begin(device, store);
        device.run("pick_by_id", store.owned(), &[store, &self.ids, &self.picked]);
        self.finish(device)
    }

    /// Without what they carry.
    pub fn fetch_grains(&mut self, device: &Device, store: &Store, slots: &[u32]) -> Vec<Grain> {
        let mut bodies = Vec::with_capacity(slots.len());
        for slots in slots.chunks(BATCH) {
            self.slots.assign(device, slots);
            self.packed.bodies.resize(device, slots.len());
            self.packed.rows.resize(device, slots.len());
            device.run("pack_grains", slots.len(), &[store, &self.slots, &self.packed]);
            bodies.extend(self.packed.bodies.to_vec(device));
        }
        bodies
    }

    /// Empty if the device has failed.
    pub fn fetch(&mut self, device: &Device, store: &Store, slots: &[u32]) -> Snapshot {
        let mut all = Snapshot::default();
        for slots in slots.chunks(BATCH) {
            let mut some =
                Snapshot { bodies: self.fetch_grains(device, store, slots), ..Snapshot::default() };
            let packed = &mut self.packed;
            let counts = packed.rows.to_vec(device).into_iter().map(|row| (row.count, row.points));
            (some.contacts.counts, some.points.counts) = counts.unzip();
            let (rows, [contacts, points]) = rows_from([0; 2], &some);
            packed.rows.assign(device, &rows);
            packed.renew_histories(device, contacts as usize, points as usize);
            packed.columns.resize(device, slots.len() * store.width as usize);
            device.run("pack_rows", slots.len(), &[store, &self.slots, &*packed]);
            some.columns = packed.columns.to_vec(device);
            (some.contacts.items, some.points.items) =
                (packed.contacts.to_vec(device), packed.points.to_vec(device));
            all.append(some);
        }
        if device.has_failed() { Snapshot::default() } else { all }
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

    /// The values at these slots.
    pub fn floats(&mut self, device: &Device, values: &Array<f32>, slots: &[u32]) -> Vec<f32> {
        self.slots.assign(device, slots);
        self.floats.resize(device, slots.len());
        device.run("pack_floats", slots.len(), &[values, &self.slots, &self.floats]);
        self.floats.read(device, 0..slots.len())
    }

    /// Takes out and returns the grains in these slots, which are in order. The last bodies fill the holes.
    pub fn remove(&mut self, device: &Device, store: &mut Store, slots: &[u32]) -> Snapshot {
        let gone = self.fetch(device, store, slots);
        let left = store.owned - slots.len() as u32;
        let staying = (left..store.owned).filter(|slot| slots.binary_search(slot).is_err());
        let moves: Vec<u32> =
            slots.iter().zip(staying).flat_map(|(&hole, from)| [hole, from]).collect();
        self.slots.assign(device, &moves);
        device.run("fill_holes", moves.len() / 2, &[&*store, &self.slots]);
        store.owned = left;
        store.drop_ghosts(device);
        gone
    }
}
