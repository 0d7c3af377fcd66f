//! The grains and their columns and contact histories between steps.
//!
//! Each property is an array of its own, so that a pass reads only those that it needs. A grain's
//! slot is its index in all of them. It changes when grains come and go, and at a sort.

mod frame;
mod layout;
mod pack;
mod sort;
mod sums;
mod watch;

pub(crate) use frame::FrameCopier;
pub(crate) use layout::Layout;
pub(crate) use pack::{BATCH, Packer};
pub(crate) use sort::Sorter;
pub(crate) use sums::Sums;
pub(crate) use watch::{Loads, Measure, Outcome, Seen, Watcher};

use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::grain::Inertias;
use scree_core::state::{History, PointHistory};
use scree_core::{Grain, Model, Vec3};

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

#[repr(C)]
pub(crate) struct Tag {
    id: u64,
    kind: u32,
    passes: u32,
}

/// Within a step, ghosts and all that they carry follow this rank's own.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Store {
    /// The centre and the radius.
    spheres: Array<[f64; 4]>, // as Ball
    /// The velocity and the mass.
    translations: Array<[f64; 4]>, // as Translation
    spins: Array<Vec3>,
    orientations: Array<[f64; 4]>, // as Quaternion
    pub tags: Array<Tag>,
    /// For each slot in turn, `width` values.
    columns: Array<f64>,
    rows: Array<Row>,
    /// Those that the reach was planned for, m/s. A step that is tried again keeps them.
    speeds: Array<f32>,
    /// See `neighbours.cuh`.
    skins: Array<[f64; 4]>, // as Ball
    /// These three have gaps between the rows.
    contacts: Array<History>,
    /// For each of those, the colour that its pair was swept with, or all ones.
    colours: Array<u32>,
    points: Array<PointHistory>,
    /// For each kind. Empty if all are spheres.
    inertias: Array<Inertia>,
    owned: u32,
    owned_contacts: u32,
    owned_points: u32,
    width: u32,
}

arguments!(Store);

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

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width as usize
    }

    /// Ghosts included.
    pub fn slots(&self) -> usize {
        self.spheres.len()
    }

    /// Empties it, for grains with so many columns.
    pub fn clear(&mut self, device: &Device, width: usize) {
        (self.owned, self.owned_contacts, self.owned_points, self.width) = (0, 0, 0, width as u32);
        self.drop_ghosts(device);
    }

    /// Keeps the grains that it has, as far as they fit.
    pub fn extend_to(&mut self, device: &Device, slots: usize) {
        for array in
            [&mut self.spheres, &mut self.translations, &mut self.orientations, &mut self.skins]
        {
            array.extend_to(device, slots);
        }
        self.spins.extend_to(device, slots);
        self.tags.extend_to(device, slots);
        self.columns.extend_to(device, slots * self.width as usize);
        self.rows.extend_to(device, slots);
        self.speeds.extend_to(device, slots);
    }

    pub fn drop_ghosts(&mut self, device: &Device) {
        self.extend_to(device, self.owned());
        self.contacts.extend_to(device, self.owned_contacts as usize);
        self.colours.extend_to(device, self.owned_contacts as usize);
        self.points.extend_to(device, self.owned_points as usize);
    }

    /// Makes the ghosts its own.
    pub fn adopt_ghosts(&mut self) {
        self.owned = self.slots() as u32;
        (self.owned_contacts, self.owned_points) =
            (self.contacts.len() as u32, self.points.len() as u32);
    }

    /// Forgets all histories, for a kernel to write up to so many new ones.
    pub fn renew_histories(&mut self, device: &Device, contacts: usize, points: usize) {
        self.contacts.resize(device, contacts);
        self.colours.resize(device, contacts);
        self.points.resize(device, points);
        (self.owned_contacts, self.owned_points) = (contacts as u32, points as u32);
    }
}
