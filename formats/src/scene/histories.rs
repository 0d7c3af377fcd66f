//! `[particles.NAME.history]`: rules for what the first bodies have been through.

use super::fields::{Fields, Item};
use super::grids;
use crate::limits::LARGEST_NUMBER;
use crate::units::Quantity::Any;
use scree_core::Result;
use scree_core::model::{Columns, Field, HistoryPart, Placement, Rule};
use std::ops::RangeInclusive;
use std::path::Path;

/// All that a history may have, by name.
pub(super) fn parts(columns: &Columns) -> Vec<(String, HistoryPart)> {
    let columns = columns.names().into_iter().zip((0..).map(HistoryPart::Column));
    [("passes".into(), HistoryPart::Passes)].into_iter().chain(columns).collect()
}

/// The rules of a kind, in the order of `parts`.
pub(super) fn read(
    kind: &Fields,
    parts: &[(String, HistoryPart)],
    placement: &Placement,
    folder: &Path,
) -> Result<Vec<(HistoryPart, Rule)>> {
    let Some(item) = kind.get("history") else { return Ok(Vec::new()) };
    if matches!(placement, Placement::None) && kind.get("count").is_none() {
        return Err(item.error(
            "is for the bodies that the scene starts with, and this kind has none; an inlet's are \
             always fresh",
        ));
    }
    let fields = item.table(&Vec::from_iter(parts.iter().map(|(name, _)| name.as_str())))?;
    let rule = |item: &Item, part: HistoryPart| match part {
        HistoryPart::Passes => passes(item),
        HistoryPart::Column(index) => {
            let least = if index < Columns::STANDARD.len() { 0.0 } else { -LARGEST_NUMBER };
            amount(item, least..=LARGEST_NUMBER, folder)
        }
    };
    let given = parts.iter().filter_map(|(name, part)| Some((fields.get(name)?, *part)));
    given.map(|(item, part)| Ok((part, rule(&item, part)?))).collect()
}

/// A rule whose values are rounded down.
fn passes(item: &Item) -> Result<Rule> {
    let count = |item: &Item| item.whole(0..=u32::MAX.into()).map(|count| count as f64);
    match item.any_table() {
        Ok(fields) => {
            between(&fields, count).map(|[low, high]| Rule::Between { low, high: high + 1.0 })
        }
        Err(_) => (count(item).map(|count| Rule::Table(Field::uniform(count))))
            .map_err(|_| item.must_be("a whole number from 0, or like { between = [0, 4] }")),
    }
}

fn amount(item: &Item, range: RangeInclusive<f64>, folder: &Path) -> Result<Rule> {
    let number = |item: &Item| item.within(range.clone(), "");
    let Ok(fields) = item.any_table() else {
        return grids::read(item, Any, range, folder).map(Rule::Table);
    };
    fields.allow(&["between", "per_pass", "r", "z", "values", "file", "column"])?;
    if fields.get("between").is_some() {
        between(&fields, number).map(|[low, high]| Rule::Between { low, high })
    } else if let Some(gain) = fields.get("per_pass") {
        fields.allow(&["per_pass", "z"])?;
        let wanted = "two different heights: where a pass begins, and where it ends";
        let heights = fields.optional("z", |item| match item.array(wanted, Item::number)? {
            [from, to] if from == to => Err(item.must_be(wanted)),
            heights => Ok(heights),
        })?;
        Ok(Rule::PerPass { gain: number(&gain)?, heights })
    } else {
        grids::read(item, Any, range, folder).map(Rule::Table)
    }
}

fn between(fields: &Fields, number: impl Fn(&Item) -> Result<f64>) -> Result<[f64; 2]> {
    fields.allow(&["between"])?;
    let (item, wanted) = (fields.need("between", "[0, 4]")?, "[least, greatest]");
    match item.array(wanted, number)? {
        [low, high] if low > high => Err(item.must_be(wanted)),
        ends => Ok(ends),
    }
}
