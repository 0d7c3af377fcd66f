//! The records that are stored. Units are SI; `docs/results.md` describes each field.

use bytemuck::{Pod, Zeroable};
use hdf5::H5Type;
use scree_core::Grain;
use scree_core::backend::WallLoad;
use scree_core::model::Columns;
use scree_core::record::{Event, Passage, Sample};

/// One body in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    pub id: u64,
    pub kind: u32,
    pub passes: u32,
    pub radius: f64,
    pub position: [f64; 3],
    pub velocity: [f64; 3],
    pub spin: [f64; 3],
    pub orientation: [f64; 4],
    pub residence: f64,
    pub exposure: f64,
    pub wear: f64,
    pub days: f32,
    pub burnup: f32,
}

impl Point {
    /// `columns` begins with the standard ones.
    pub fn of(body: &Grain, columns: &[f64]) -> Self {
        Self {
            id: body.id,
            kind: body.kind,
            passes: body.passes,
            radius: body.radius,
            position: body.position.into(),
            velocity: body.velocity.into(),
            spin: body.spin.into(),
            orientation: body.orientation,
            residence: columns[Columns::RESIDENCE],
            exposure: columns[Columns::EXPOSURE],
            wear: columns[Columns::WEAR],
            days: columns[Columns::DAYS] as f32,
            burnup: columns[Columns::BURNUP] as f32,
        }
    }
}

/// See [`scree_core::plates::SurfacePoint`].
#[derive(Clone, Copy, Debug, PartialEq, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct PlateRow {
    pub position: [f64; 3],
    pub velocity: [f64; 3],
    pub strain: [f64; 3],
    pub curvature: [f64; 3],
}

/// One triangle of a wall in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct TriangleRow {
    /// Averaged over the last step.
    pub force: [f64; 3],
    /// These two are since the start.
    pub impulse: [f64; 3],
    pub wear: f64,
}

/// One step or a stretch of them, and the totals after it.
#[derive(Clone, Copy, Debug, PartialEq, H5Type, Pod, Zeroable, serde::Serialize)]
#[repr(C)]
pub struct SeriesRow {
    pub time: f64,
    pub step: u64,
    pub duration: f64,
    pub bodies: u64,
    pub inserted: u64,
    pub removed: u64,
    pub escaped: u64,
    pub waiting: u64,
    pub kinetic_energy: f64,
    pub rotational_energy: f64,
    pub potential_energy: f64,
    pub rms_speed: f64,
    pub top_speed: f64,
    pub overlap: f64,
    pub input_overlap: f64,
    pub residual: f64,
    pub contacts: u64,
    pub sweeps: u64,
    pub substeps: u32,
    pub unconverged: u32,
    pub retries: u32,
    /// The stage that the step was taken in.
    pub stage: u32,
    pub day: f64,
    pub discarded: u64,
}

impl SeriesRow {
    pub(super) fn new(Sample { totals, step }: &Sample, stage: usize) -> Self {
        Self {
            time: totals.time,
            step: totals.steps,
            duration: step.duration,
            bodies: totals.bodies,
            inserted: totals.inserted,
            removed: totals.removed,
            escaped: totals.escaped,
            waiting: totals.waiting,
            kinetic_energy: step.motion.kinetic_energy(),
            rotational_energy: step.motion.rotational_energy,
            potential_energy: step.motion.potential_energy,
            rms_speed: step.motion.rms_speed(),
            top_speed: step.motion.top_speed,
            overlap: step.overlap,
            input_overlap: step.inherited_overlap,
            residual: step.residual,
            contacts: step.contacts,
            sweeps: step.sweeps,
            substeps: step.substeps,
            unconverged: step.unconverged,
            retries: step.retries,
            stage: stage as u32,
            day: totals.day,
            discarded: totals.discarded,
        }
    }
}

/// The mean load on one wall in one step.
#[derive(Clone, Copy, Debug, PartialEq, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct LoadRow {
    pub force: [f64; 3],
    pub torque: [f64; 3],
}

impl LoadRow {
    /// As for a part.
    pub(super) const COLUMNS: [&str; 2] =
        ["", "force_x force_y force_z torque_x torque_y torque_z"];
}

impl From<&WallLoad> for LoadRow {
    fn from(load: &WallLoad) -> Self {
        Self { force: load.force.into(), torque: load.torque.into() }
    }
}

/// What was done on the bodies in the steps of one record, J.
#[derive(Clone, Copy, Debug, PartialEq, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct WorkRow {
    pub walls: f64,
    pub motors: f64,
}

impl WorkRow {
    pub(super) const COLUMNS: [&str; 2] = ["wall_work", "motor_work"];
    /// Of a record from a version that did not keep it.
    pub(super) const UNKNOWN: Self = Self { walls: f64::NAN, motors: f64::NAN };
}

/// One entry or exit.
#[derive(Clone, Copy, Debug, PartialEq, H5Type, Pod, Zeroable)]
#[repr(C)]
pub struct EventRow {
    pub time: f64,
    pub id: u64,
    pub position: [f64; 3],
    /// An [`EventKind`].
    pub event: u32,
    /// Which inlet or outlet.
    pub place: u32,
    pub kind: u32,
    pub passes: u32,
    pub day: f64,
    pub residence: f64,
    pub exposure: f64,
    pub wear: f64,
    pub days: f32,
    pub burnup: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Inlet = 0,
    Outlet = 1,
    Escape = 2,
}

impl EventRow {
    /// None for a code that this version does not know.
    pub fn event_kind(&self) -> Option<EventKind> {
        [EventKind::Inlet, EventKind::Outlet, EventKind::Escape]
            .into_iter()
            .find(|&kind| kind as u32 == self.event)
    }
}

impl From<&Event> for EventRow {
    fn from(event: &Event) -> Self {
        let (kind, place) = match event.passage {
            Passage::Inlet(inlet) => (EventKind::Inlet, inlet),
            Passage::Outlet(outlet) => (EventKind::Outlet, outlet),
            Passage::Escape => (EventKind::Escape, 0),
        };
        Self {
            time: event.time,
            id: event.id,
            position: event.position.into(),
            event: kind as u32,
            place: place as u32,
            kind: event.kind,
            passes: event.passes,
            day: event.day,
            residence: event.columns[Columns::RESIDENCE],
            exposure: event.columns[Columns::EXPOSURE],
            wear: event.columns[Columns::WEAR],
            days: event.columns[Columns::DAYS] as f32,
            burnup: event.columns[Columns::BURNUP] as f32,
        }
    }
}
