//! What the columns of a particle file without a header mean.

use super::columns::{Column, UNITS};
use super::options::Options;
use super::preamble::{Line, SAMPLE};
use crate::cells::Separator;
use crate::text;
use std::borrow::Cow;

/// `x y z`, `x y z r` or Serpent's `x y z r universe`, with or without an id before them, if the
/// rows can be nothing else.
pub(super) fn columns(
    rows: &[Line],
    separator: Separator,
    options: &Options,
) -> Option<Vec<Column>> {
    let rows: Vec<_> = rows.iter().map(|row| separator.split(&row.text)).collect();
    if options.clump && rows.first()?.len() == 4 {
        return Some([0, 1, 2].map(Column::Position).into_iter().chain([Column::Radius]).collect());
    }
    if !starts_with_ids(&rows) {
        return after_id(&rows, options);
    }
    let rest: Vec<_> = rows.iter().map(|row| row[1..].to_vec()).collect();
    Some([vec![Column::Id], after_id(&rest, options)?].concat())
}

/// Ids count the rows. The columns after them must look like positions, and so the fourth must not
/// look like the one radius of `x y z r` in a lattice.
fn starts_with_ids(rows: &[Vec<Cow<str>>]) -> bool {
    let column = |index: usize| {
        rows.iter().map(move |row| row.get(index).and_then(|cell| text::number(cell)))
    };
    let whole =
        |value: Option<f64>| value.filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as u64);
    rows.len() >= 3
        && counts_rows(column(0).map(whole).collect())
        && column(1).flatten().any(|x| x.fract() != 0.0)
        && column(3)
            .flatten()
            .filter(|&z| z != 0.0)
            .any(|z| column(3).flatten().any(|other| other != z && other != 0.0))
}

fn after_id(rows: &[Vec<Cow<str>>], options: &Options) -> Option<Vec<Column>> {
    let column = |index: usize| rows.iter().filter_map(move |row| row.get(index));
    let width = rows.first()?.len();
    // In any unit: a wrong one is flagged later, with a better message than one about columns.
    let is_scenes = |value: f64, radius: f64| {
        value == 0.0
            || UNITS.iter().any(|(_, per_metre)| (value / per_metre / radius - 1.0).abs() < 1e-6)
    };
    let fourth_is_radius = match options.radius {
        Some(radius) => {
            column(3).filter_map(|cell| text::number(cell)).all(|value| is_scenes(value, radius))
        }
        None => {
            let one_size = width == 4 && column(3).all(|cell| Some(cell) == column(3).next());
            one_size || !counts_rows(column(0).map(|cell| cell.parse().ok()).collect())
        }
    };
    let fifth_is_label = column(4).all(|cell| text::number(cell).is_none_or(|n| n.fract() == 0.0));
    let all = [0, 1, 2].map(Column::Position).into_iter().chain([Column::Radius, Column::Kind]);
    (width == 3 || ((4..=5).contains(&width) && fourth_is_radius && fifth_is_label))
        .then(|| all.take(width).collect())
}

/// Whether a column's whole numbers look like ids: they count up, or many of them all differ.
fn counts_rows(values: Option<Vec<u64>>) -> bool {
    let Some(mut values) = values.filter(|values| values.len() > 1) else { return false };
    values.sort_unstable();
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    steps().all(|step| step == 1) || (values.len() == SAMPLE && steps().all(|step| step > 0))
}
