//! Beds without overlap, for Serpent, OpenMC, kugelpy and HxF, and the table of their pebbles.

use super::inventory::Inventory;
pub use super::universes::Split;
use super::universes::{Universes, words};
use crate::run::Run;
use scree_core::Result;
use scree_formats::output::{Sink, as_text, deliver};
use scree_formats::results::Point;
use scree_formats::spheres::Spheres;
use std::path::Path;

const TABLE_COLUMNS: [&str; 10] =
    ["row", "id", "kind", "universe", "laid", "passes", "days", "exposure", "wear", "burnup"];

/// One frame's pebbles, ready to be written.
pub struct Pebbles<'a> {
    run: &'a Run,
    frame: usize,
    scale: f64,
    inventory: Inventory,
    universes: Universes,
}

impl<'a> Pebbles<'a> {
    /// With `as_is`, pebbles stay in the air, and those that wait at an inlet are left out.
    pub fn of(run: &'a Run, frame: usize, scale: f64, split: &Split, as_is: bool) -> Result<Self> {
        let inventory = Inventory::of_frame(run, frame, as_is)?;
        let universes = Universes::new(&inventory.points, &run.names().kinds, split);
        Ok(Self { run, frame, scale, inventory, universes })
    }

    /// Each one's place among the rows, itself, its centre and its radius.
    fn rows(&self) -> impl Iterator<Item = (usize, &Point, [f64; 3], f64)> {
        let points = self.inventory.points.iter().enumerate();
        points.map(|(at, it)| (at, it, it.position.map(|x| x * self.scale), it.radius * self.scale))
    }

    /// `x y z r universe`.
    pub fn serpent(&self, sink: &mut Sink) -> Result<()> {
        let kinds = &self.run.names().kinds;
        for (kind, word) in kinds.iter().zip(&words(kinds)).filter(|(kind, word)| kind != word) {
            tracing::info!("kind {kind:?} is written as universe {word}");
        }
        self.rows().try_for_each(|(at, _, [x, y, z], radius)| {
            sink.line(format_args!("{x} {y} {z} {radius} {}", self.universes.name_of(at)))
        })
    }

    /// An HDF5 file if the name of `output` asks for one, and otherwise a Python module.
    pub fn openmc(&self, output: &Path) -> Result<()> {
        let Self { run, frame, scale, inventory, universes } = self;
        if !Spheres::suits(output) {
            return deliver(run.results.folder(), output, |sink| self.module(sink));
        }
        let spheres = Spheres {
            points: &inventory.points,
            universe: &universes.of,
            universes: &universes.names,
            kinds: &run.names().kinds,
            fields: &inventory.fields,
            scale: *scale,
            frame: *frame,
            day: run.records[*frame].day,
            adjustment: &inventory.adjustment,
        };
        spheres.write(run.results.folder(), output)
    }

    /// The rows are one string, since Python takes far longer to compile as many tuples.
    fn module(&self, sink: &mut Sink) -> Result<()> {
        let (frame, adjustment) = (self.frame, &self.inventory.adjustment);
        let unit = if self.scale == 1.0 { "m" } else { "cm" };
        sink.line(format_args!(
            "# A bed from Scree, frame {frame}, in {unit}.\n# Overlaps: {adjustment}."
        ))?;
        // A JSON list of strings is a Python one too, whatever the names hold.
        sink.line(format_args!("kinds = {}", serde_json::json!(self.run.names().kinds)))?;
        sink.line("_ROWS = \"\"\"\\")?;
        for (at, Point { id, kind, .. }, [x, y, z], radius) in self.rows() {
            let universe = self.universes.name_of(at);
            sink.line(format_args!("{id} {kind} {x} {y} {z} {radius} {universe}"))?;
        }
        sink.line(
            "\"\"\".splitlines()\n\
             # id, kind, (x, y, z), radius\n\
             pebbles = [\n    \
                 (int(n), int(k), (float(x), float(y), float(z)), float(r))\n    \
                 for n, k, x, y, z, r, _ in map(str.split, _ROWS)\n\
             ]\n\
             centers = [pebble[2] for pebble in pebbles]\n\
             universes = [row.rpartition(\" \")[2] for row in _ROWS]",
        )
    }

    /// `x y z`.
    pub fn kugelpy(&self, sink: &mut Sink) -> Result<()> {
        warn_of_sizes(&self.inventory.points);
        self.rows().try_for_each(|(_, _, [x, y, z], _)| sink.line(format_args!("{x} {y} {z}")))
    }

    /// `x,y,z`, under that header.
    pub fn hxf(&self, sink: &mut Sink) -> Result<()> {
        warn_of_sizes(&self.inventory.points);
        super::hxf::write(&self.inventory.points, self.scale, sink)
    }

    /// Who is in each row of any of those, and what it carries.
    pub fn table(&self, sink: &mut Sink) -> Result<()> {
        let Inventory { fields, laid, .. } = &self.inventory;
        sink.table(|csv| {
            csv.row((TABLE_COLUMNS, &self.run.names().fields))?;
            self.rows().try_for_each(|(at, it, ..)| {
                csv.row((
                    (at, it.id, as_text(self.run.kind_name(it.kind as usize))),
                    (self.universes.name_of(at), u8::from(laid.contains(&it.id))),
                    (it.passes, it.days, it.exposure, it.wear, it.burnup),
                    Vec::from_iter(fields.iter().map(|(_, values)| values[at])),
                ))
            })
        })
    }
}

/// Whether a file that starts like this is such a table.
pub fn is_table(start: &str) -> bool {
    start.starts_with(&TABLE_COLUMNS.join(","))
}

/// For a format that has no radii.
pub(super) fn warn_of_sizes(points: &[Point]) {
    if points.iter().any(|point| point.radius != points[0].radius) {
        tracing::warn!("the pebbles differ in size, and this format has no radii; `serpent` has");
    }
}
