//! Warnings of tables that move a wall otherwise than their author is likely to mean.

use super::fields::Fields;
use scree_core::model::{Movement, Signal};
use scree_core::{Model, Result, Vec3};

/// A sudden change of speed is a jolt if, spread over a step, it is this share of gravity.
const JOLT: f64 = 0.2;

/// A turn is judged at this many diameters from its axis.
const ARM: f64 = 10.0;

/// A record of accelerations drifts if it ends with this share of its top speed.
const DRIFT: f64 = 0.05;

/// The model has its stages.
pub(super) fn warn(root: &Fields, model: &Model) -> Result<()> {
    let (gravity, diameter) = (model.reference_gravity(), 2.0 * model.smallest_radius);
    // About the length of a step: the time of a fall through the overlap that is allowed.
    let step = (model.solver.max_overlap * diameter / gravity).sqrt();
    for (index, (_, fields)) in root.named("motions")?.iter().enumerate() {
        let movement = &model.movements[index];
        let stages = model.stages.iter().filter(|stage| stage.movements[index]);
        let end: f64 = stages.map(|stage| stage.duration.unwrap_or(f64::INFINITY)).sum();
        let text = |key| fields.get(key).and_then(|item| item.as_text());
        let jolts = corners(movement, ARM * diameter, step).into_iter();
        let jolts: Vec<_> =
            jolts.filter(|&(time, jump)| time < end && jump > JOLT * gravity * step).collect();
        let worst = jolts.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((time, jump)) = worst.filter(|_| text("interpolation") != Some("linear")) {
            let remedy = match text("interpolation") {
                Some(_) => "add rows that bring it to rest",
                None => "set interpolation = \"smooth\", or \"linear\" if that is meant",
            };
            tracing::warn!(
                "{}",
                fields.item.error(format!(
                    "jolts the bed at {} of its rows: its speed jumps by {jump:.3} m/s at t = {time}; {remedy}",
                    jolts.len()
                ))
            );
        }
        for (signal, ..) in
            movement.signals.iter().filter(|_| text("quantity") == Some("acceleration"))
        {
            let Signal::Spline(spline) = signal else { continue };
            let top = spline.slopes.iter().fold(0.0, |top: f64, slope| top.max(slope.abs()));
            if spline.final_slope.abs() > DRIFT * top {
                tracing::warn!(
                    "{}",
                    fields.item.error(format!(
                        "does not end at rest, but goes on at a speed of {:.3e}; if it is the record \
                         of a quake, correct its baseline",
                        spline.final_slope
                    ))
                );
            }
        }
    }
    Ok(())
}

/// The time of each corner, and the change of speed there at `arm` from the axis, m/s. Rows that
/// are less than a `step` apart are left out, since the bed cannot tell them from a curve.
fn corners(movement: &Movement, arm: f64, step: f64) -> Vec<(f64, f64)> {
    let mut all = Vec::new();
    let mut add = |times: &[f64], value: &dyn Fn(usize) -> (Vec3, f64)| {
        let rate = |row: usize| match times.get(row + 1) {
            Some(next) => {
                let [from, to] =
                    [row, row + 1].map(value).map(|(shift, angle)| shift.push(arm * angle));
                (to - from) / (next - times[row])
            }
            None => Default::default(),
        };
        let apart =
            |&row: &usize| times.get(row + 1).is_none_or(|next| next - times[row - 1] > 2.0 * step);
        all.extend(
            (1..times.len())
                .filter(apart)
                .map(|row| (times[row], (rate(row) - rate(row - 1)).norm())),
        );
    };
    add(&movement.times, &|row| movement.path[row]);
    for (signal, along, about) in &movement.signals {
        if let Signal::Table { times, values } = signal {
            add(times, &|row| (along * values[row], about * values[row]));
        }
    }
    for (signal, along, about) in &movement.signals {
        let Signal::Spline(spline) = signal else { continue };
        let last = spline.times.len() - 1;
        let jump = (spline.final_slope - spline.slopes[last]).abs();
        all.push((spline.times[last], jump * (along.norm() + arm * about)));
    }
    all
}
