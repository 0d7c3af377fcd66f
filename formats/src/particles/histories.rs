//! The columns of a particle file that give its bodies a history.

use super::columns::{self, Column, Heading};
use super::options::Options;
use crate::limits::LARGEST_NUMBER;
use crate::text::{self, quoted};
use scree_core::model::{Columns, HistoryPart};

/// Gives their meaning to the columns that nothing else has claimed.
pub(super) fn recognise(
    columns: &mut [Column],
    headings: &[Heading],
    options: &Options,
) -> Result<(), String> {
    let plain = |name: &str| name.trim().to_lowercase().replace([' ', '-'], "_");
    let know = |name: &str| {
        let found = options.histories.iter().find(|(known, _)| plain(known) == plain(name));
        found.map(|&(_, part)| (Column::History(part), Column::History(part).quantity()))
    };
    for (column, heading) in columns.iter_mut().zip(headings) {
        // Fields may differ only in case.
        let exact = options.histories.iter().find(|(known, _)| *known == heading.text);
        if *column == Column::Skip {
            let like = || Heading::parse(&heading.text, &know).column();
            *column = exact.map_or_else(like, |&(_, part)| Column::History(part));
        }
    }
    columns::fault(columns).map_or(Ok(()), Err)
}

pub(super) fn value(cell: &str, part: HistoryPart, options: &Options) -> Result<f64, String> {
    let (is_good, wanted): (fn(&f64) -> bool, _) = match part {
        HistoryPart::Passes => (
            |value| value.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(value),
            "a whole number from 0",
        ),
        HistoryPart::Column(index) if index < Columns::STANDARD.len() => {
            (|value| (0.0..=LARGEST_NUMBER).contains(value), "a finite number from 0")
        }
        HistoryPart::Column(_) => (|value| value.abs() <= LARGEST_NUMBER, "a finite number"),
    };
    text::number(cell).filter(is_good).ok_or_else(|| {
        let name = options.histories.iter().find(|(_, known)| *known == part);
        format!(
            "`{}` is {}; it must be {wanted}, or be skipped with `columns`",
            name.map_or("", |(name, _)| name),
            if cell.is_empty() { "empty".into() } else { quoted(cell) }
        )
    })
}
