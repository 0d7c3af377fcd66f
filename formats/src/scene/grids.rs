//! Quantities that are given as a number or as a table over r and z.

use super::fields::{Fields, Item};
use crate::table;
use crate::text::{at, quoted};
use crate::units::Quantity;
use scree_core::model::Field;
use scree_core::{Error, Result};
use std::ops::RangeInclusive;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_128;

/// Every value must be in `range`.
pub(super) fn read(
    item: &Item,
    quantity: Quantity,
    range: RangeInclusive<f64>,
    folder: &Path,
) -> Result<Field> {
    let Ok(fields) = item.any_table() else {
        return item.within(range, ", or an r-z table").map(Field::uniform);
    };
    if fields.get("file").is_some() {
        fields.allow(&["file", "column"])?;
        return from_file(&fields, quantity, range, folder);
    }
    fields.allow(&["r", "z", "values", "file"])?;
    let r = knots(&fields.need("r", "[0, 0.9]")?, Item::not_negative)?;
    let z = knots(&fields.need("z", "[0, 1, 2]")?, Item::number)?;
    let rows = fields.need("values", "[[1, 1], [3, 2], [1, 1]]")?;
    let shape =
        format!("{} lists, one for each z, of {} numbers, one for each r", z.len(), r.len());
    let mut values = Vec::new();
    for row in rows.list(&shape)? {
        match row.list(&shape)? {
            row if row.len() != r.len() => return Err(rows.must_be(shape)),
            row => {
                for value in row {
                    values.push(value.within(range.clone(), "")?);
                }
            }
        }
    }
    if values.len() != r.len() * z.len() {
        return Err(rows.must_be(shape));
    }
    Ok(Field { r, z, values })
}

fn knots<'a>(item: &Item<'a>, read: impl Fn(&Item<'a>) -> Result<f64>) -> Result<Vec<f64>> {
    const WANTED: &str = "a list of lengths that rise";
    let knots = item.list(WANTED)?.iter().map(read).collect::<Result<Vec<_>>>()?;
    if knots.is_empty() || !knots.is_sorted_by(|a, b| a < b) {
        return Err(item.must_be(WANTED));
    }
    Ok(knots)
}

fn from_file(
    fields: &Fields,
    quantity: Quantity,
    range: RangeInclusive<f64>,
    folder: &Path,
) -> Result<Field> {
    let column = fields.or("column", "value", |item| item.text().map(String::from))?;
    let path = fields.file(folder, "\"flux.csv\"")?;
    let source = path.display().to_string();
    let mut rows = Vec::new();
    let wanted = [("r", Quantity::Length), ("z", Quantity::Length), (&column, quantity)];
    table::visit(&path, wanted, 3, |line, [r, z, value]| {
        if r < 0.0 || !range.contains(&value) {
            return Err(at(&source, line).error(format!(
                "has r = {r} and {} = {value}; r must be 0 or more, and the value from {:?} to {:?}",
                quoted(&column),
                range.start(),
                range.end()
            )));
        }
        rows.push(([z + 0.0, r + 0.0], value, line));
        Ok(())
    })?;
    rows.sort_by(|([z, r], ..), ([y, s], ..)| z.total_cmp(y).then(r.total_cmp(s)));
    if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(at(&source, pair[1].2)
            .error(format!("repeats the r and z of line {}; keep one of the two", pair[0].2)));
    }
    let [z, r] = [0, 1].map(|axis| {
        let mut knots: Vec<f64> = rows.iter().map(|(place, ..)| place[axis]).collect();
        knots.sort_by(f64::total_cmp);
        knots.dedup();
        knots
    });
    let mut given = rows.iter().map(|(place, ..)| *place);
    let grid = z.iter().flat_map(|&z| r.iter().map(move |&r| [z, r]));
    if let Some([z, r]) = { grid }.find(|&place| given.next() != Some(place)) {
        return Err(Error::BadInput(format!(
            "{source}: has no row for r = {r} and z = {z}; give a value for every r at every z"
        )));
    }
    let values: Vec<f64> = rows.iter().map(|&(_, value, _)| value).collect();
    let all = [r.as_slice(), &z, &values].concat();
    fields.table.digest.replace(Some(xxh3_128(bytemuck::cast_slice(&all))));
    Ok(Field { r, z, values })
}
