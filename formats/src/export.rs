//! Stored results as files for other programs.

use crate::output::{self, Table, as_text};
use crate::results::{EventKind, Results};
use scree_core::{Error, Result};
use std::borrow::Cow;
use std::path::Path;

const HISTORY: [&str; 5] = ["residence", "days", "exposure", "wear", "burnup"];

/// What to export.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Export {
    /// The bodies of a frame, with lengths and velocities in metres times `scale`.
    Bodies { frame: usize, scale: f64 },
    /// Every entry and exit, with positions in metres times `scale`.
    Events { scale: f64 },
    /// Every step, in SI units.
    Series,
}

/// Writes `export` to `output`, as [`output::deliver`] does.
pub fn write(results: &Results, export: Export, output: &Path) -> Result<()> {
    output::deliver(results.folder(), output, |sink| {
        sink.table(|table| match export {
            Export::Bodies { frame, scale } => bodies(results, frame, scale, table),
            Export::Events { scale } => events(results, scale, table),
            Export::Series => series(results, table),
        })
    })
}

fn bodies(results: &Results, frame: usize, scale: f64, table: &mut Table) -> Result<()> {
    let header = "id,kind,x,y,z,vx,vy,vz,wx,wy,wz,radius,qw,qx,qy,qz,passes";
    let names = &results.names().fields;
    table.row((header.split(',').collect::<Vec<_>>(), HISTORY, names))?;
    let fields = names.iter().map(|name| Ok(results.field(frame, name)?.into_iter()));
    let mut fields = fields.collect::<Result<Vec<_>>>()?;
    results.visit_frame(frame, |point| {
        table.row((
            point.id,
            name(&results.names().kinds, point.kind)?,
            point.position.map(|x| x * scale),
            point.velocity.map(|x| x * scale),
            point.spin,
            point.radius * scale,
            point.orientation,
            point.passes,
            (point.residence, point.days, point.exposure, point.wear, point.burnup),
            fields.iter_mut().map(Iterator::next).collect::<Vec<_>>(),
        ))
    })
}

fn events(results: &Results, scale: f64, table: &mut Table) -> Result<()> {
    let names = results.names();
    let header = ["time", "event", "place", "id", "kind", "passes", "x", "y", "z", "day"];
    // Only a run with a replay has the last column.
    let marks = !names.replayed.is_empty();
    table.row((header, HISTORY, Vec::from_iter(marks.then_some("replayed"))))?;
    // When each stage ended.
    let mut ends: Vec<(u32, f64)> = Vec::new();
    results.visit_series(|row, _| {
        ends.pop_if(|(stage, _)| *stage == row.stage);
        ends.push((row.stage, row.time));
        Ok(())
    })?;
    let is_replayed = |time: f64| {
        let stage = ends.get(ends.partition_point(|&(_, end)| end < time)).or(ends.last());
        u8::from(stage.is_some_and(|&(stage, _)| names.replayed.contains(&(stage as usize))))
    };
    results.visit_events(|row| {
        let (event, place) = match row.event_kind().ok_or_else(unnamed)? {
            EventKind::Inlet => ("inlet", name(&names.inlets, row.place)?),
            EventKind::Outlet => ("outlet", name(&names.outlets, row.place)?),
            EventKind::Escape => ("escape", "".into()),
        };
        let kind = name(&names.kinds, row.kind)?;
        table.row((
            row.time,
            event,
            place,
            row.id,
            kind,
            row.passes,
            row.position.map(|x| x * scale),
            row.day,
            (row.residence, row.days, row.exposure, row.wear, row.burnup),
            Vec::from_iter(marks.then(|| is_replayed(row.time))),
        ))
    })
}

fn series(results: &Results, table: &mut Table) -> Result<()> {
    let names = results.names();
    let [own, readings] = names.columns();
    table.row((own, "stage_name", readings))?;
    results.visit_series(|row, readings| {
        table.row((row, name(&names.stages, row.stage)?, readings.numbers()))
    })
}

fn name(names: &[String], index: u32) -> Result<Cow<'_, str>> {
    names.get(index as usize).map(|name| as_text(name)).ok_or_else(unnamed)
}

fn unnamed() -> Error {
    Error::Failed("the segments in frames/ do not belong to this results.vtkhdf".into())
}
