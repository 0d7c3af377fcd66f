//! `[motions.NAME]`.

use super::fields::{Fields, Item};
use super::signals;
use crate::table;
use crate::text::at;
use crate::units::Quantity;
use scree_core::model::{Movement, Signal, Spline};
use scree_core::{Origin, Result, Vec3};
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

/// What the rows of a motion give.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Displacements,
    Velocities,
    Accelerations,
}

impl Rows {
    const NAMED: [(&str, Self); 3] = [
        ("displacement", Self::Displacements),
        ("velocity", Self::Velocities),
        ("acceleration", Self::Accelerations),
    ];

    /// Those of a file.
    fn columns(self) -> [table::Wanted<'static>; 5] {
        let ([x, y, z], along, about) = match self {
            Self::Displacements => (["x", "y", "z"], Quantity::Length, ("angle", Quantity::Angle)),
            Self::Velocities => (["vx", "vy", "vz"], Quantity::Speed, ("spin", Quantity::Spin)),
            Self::Accelerations => (
                ["ax", "ay", "az"],
                Quantity::Acceleration,
                ("alpha", Quantity::AngularAcceleration),
            ),
        };
        [("time", Quantity::Time), (x, along), (y, along), (z, along), about]
    }

    /// A spline for each column that is not all zeros, with the shift and the angle that it scales.
    fn splines(self, rows: &[[f64; 5]]) -> impl Iterator<Item = (Spline, Vec3, f64)> {
        let make = match self {
            Self::Displacements => Spline::through,
            Self::Velocities => Spline::of_rates,
            Self::Accelerations => Spline::of_accelerations,
        };
        let column = move |at: usize| rows.iter().map(|row| row[at]).collect();
        let ways = [(Vec3::x(), 0.0), (Vec3::y(), 0.0), (Vec3::z(), 0.0), (Vec3::zeros(), 1.0)];
        let used = (1..).zip(ways).filter(|&(at, _)| rows.iter().any(|row| row[at] != 0.0));
        used.map(move |(at, (along, about))| (make(column(0), column(at)), along, about))
    }
}

pub(super) fn read(root: &Fields, folder: &Path) -> Result<Vec<Movement>> {
    let movement = |(name, fields): (&str, Fields)| {
        fields.allow(&[
            "velocity",
            "amplitude",
            "frequency",
            "spin",
            "axis",
            "about",
            "table",
            "file",
            "shift",
            "angle",
            "quantity",
            "interpolation",
        ])?;
        let vector = |key| fields.or(key, vec![0.0; 3], |item| item.vector());
        // A resolved scene spells out an amplitude of zero, and no frequency.
        if vector("amplitude")? != Vec3::zeros() || fields.get("frequency").is_some() {
            fields.need("amplitude", "[0.01, 0, 0]")?;
            fields.need("frequency", "5 (in Hz)")?;
        }
        let axis = fields.or("axis", vec![0.0, 0.0, 1.0], |item| item.direction())?;
        let smooth = signals::is_smooth(&fields)?;
        let quantity =
            fields.or("quantity", "displacement", |it| it.choice("quantity", &Rows::NAMED))?;
        let mut rows = rows(&fields, quantity, folder)?;
        if quantity != Rows::Displacements && rows.is_empty() {
            fields.forbid(&["quantity"], "says what the rows are; give a `table` or a `file`")?;
        }
        let shifts = fields.optional("shift", signals::vector)?.into_iter().flatten();
        let angle = fields.optional("angle", signals::read)?.map(|it| (it, Vec3::zeros(), 1.0));
        let given = shifts.map(|(signal, along)| (signal, along, 0.0)).chain(angle);
        let mut signals: Vec<_> =
            given.map(|(it, along, about)| (signals::joined(it, smooth), along, about)).collect();
        if smooth || quantity != Rows::Displacements {
            let splines = quantity.splines(&rows);
            signals.extend(
                splines.map(|(it, along, about)| (Signal::Spline(it.into()), along, about)),
            );
            rows.clear();
        }
        Ok(Movement {
            signals,
            name: name.into(),
            velocity: vector("velocity")?,
            amplitude: vector("amplitude")?,
            frequency: fields
                .optional("frequency", |item| item.within(1e-9..=1e5, " Hz"))?
                .unwrap_or(0.0),
            about: vector("about")?,
            axis,
            spin: fields.or("spin", 0.0, |item| item.within(-1e5..=1e5, " rad/s"))?,
            times: rows.iter().map(|row| row[0]).collect(),
            path: rows.iter().map(|&[_, x, y, z, angle]| (Vec3::new(x, y, z), angle)).collect(),
        })
    };
    root.named("motions")?.into_iter().map(movement).collect()
}

/// Each a time, three numbers along the axes and one about the motion's own.
fn rows(fields: &Fields, quantity: Rows, folder: &Path) -> Result<Vec<[f64; 5]>> {
    let mut rows: Vec<[f64; 5]> = Vec::new();
    let mut add = |origin: Origin, row: [f64; 5]| {
        let in_order = signals::check_order(rows.last().map(|last| &last[0]), row[0]);
        in_order.map_err(|fault| origin.error(format!("this row {fault}")))?;
        rows.push(row);
        Ok(())
    };
    if let Some(item) = fields.get("table") {
        const ROW: &str = "[time, x, y, z] or [time, x, y, z, angle]";
        fields.forbid(&["file"], "cannot go with `table`; keep one of the two")?;
        for row in item.list(&format!("a list of {ROW}"))? {
            match row.list(ROW)?.iter().map(Item::number).collect::<Result<Vec<_>>>()?[..] {
                [time, x, y, z] => add(row.origin(), [time, x, y, z, 0.0])?,
                [time, x, y, z, angle] => add(row.origin(), [time, x, y, z, angle])?,
                _ => return Err(row.must_be(ROW)),
            }
        }
    } else if fields.get("file").is_some() {
        let path = fields.file(folder, "")?;
        let source = path.display().to_string();
        let columns = quantity.columns();
        table::visit(&path, columns, 1, |line, row| add(at(&source, line), row))?;
        if rows.iter().all(|row| row[1..] == [0.0; 4]) {
            let [_, x, y, z, angle] = columns.map(|(name, _)| name);
            let remedy = format!("name its columns `{x}`, `{y}`, `{z}` or `{angle}`");
            let fault = format!("moves nothing; {remedy}, or say in `quantity` what its rows are");
            fields.forbid(&["file"], &fault)?;
        }
        fields.table.digest.replace(Some(xxh3_128(bytemuck::cast_slice(&rows))));
    }
    Ok(rows)
}
