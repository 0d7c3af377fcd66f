//! Quantities that are given as a number, a formula in time or a table.

use super::fields::{Fields, Item};
use scree_core::model::{FINEST_TIME, Signal, Spline};
use scree_core::{Result, Vec3};

pub(super) fn read(item: &Item) -> Result<Signal> {
    const WANTED: &str =
        "a number, a formula like \"2 * sin(t)\", or a table like [[0, 0], [1, 2]]";
    if let Some(text) = item.as_text() {
        return Signal::formula(text).map_err(|flaw| item.error(flaw));
    }
    let Ok(rows) = item.list(WANTED) else {
        return item.number().map(Signal::Constant).map_err(|_| item.must_be(WANTED));
    };
    let (mut times, mut values) = (Vec::<f64>::new(), Vec::new());
    for row in rows {
        let [time, value] = row.array("two numbers, [time, value]", Item::number)?;
        check_order(times.last(), time).map_err(|fault| row.error(fault))?;
        times.push(time);
        values.push(value);
    }
    if times.is_empty() { Err(item.must_be(WANTED)) } else { Ok(Signal::Table { times, values }) }
}

/// One for each of the world's axes, with that axis. Those that are plainly zero are left out.
pub(super) fn vector(item: &Item) -> Result<Vec<(Signal, Vec3)>> {
    let signals: [Signal; 3] = item.array("three numbers, formulas or tables, [x, y, z]", read)?;
    let each = signals.into_iter().zip([Vec3::x(), Vec3::y(), Vec3::z()]);
    Ok(each.filter(|(signal, _)| *signal != Signal::Constant(0.0)).collect())
}

/// Why a row cannot follow the one at the time `last`, if it cannot.
pub(super) fn check_order(last: Option<&f64>, time: f64) -> std::result::Result<(), String> {
    match last.map_or(time == 0.0, |last| time >= last + FINEST_TIME) {
        true => Ok(()),
        false => Err(format!(
            "has the time {time} out of order; start at 0, and go up by at least {FINEST_TIME} s a row"
        )),
    }
}

/// Whether the table's `interpolation` asks for curves between rows.
pub(super) fn is_smooth(fields: &Fields) -> Result<bool> {
    let choices = [("linear", false), ("smooth", true)];
    fields.or("interpolation", "linear", |item| item.choice("interpolation", &choices))
}

/// With a table's rows joined by curves, if it is to be `smooth`.
pub(super) fn joined(signal: Signal, smooth: bool) -> Signal {
    match signal {
        Signal::Table { times, values } if smooth => {
            Signal::Spline(Spline::through(times, values).into())
        }
        other => other,
    }
}
