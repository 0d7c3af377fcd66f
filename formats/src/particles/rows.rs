//! The rows of a particle file as bodies.

use super::columns::Column;
use super::lammps;
use super::layout::Layout;
use super::options::Options;
use crate::cells::{self, Separator};
use crate::limits::{LARGEST_NUMBER, PARTICLES, RADII};
use crate::text::{self, Lines, at, quoted};
use scree_core::model::ListedBody;
use scree_core::{Result, Vec3};
use std::path::Path;

/// Given ids are below this, which leaves room for those that inlets hand out.
const ID_END: u64 = scree_core::state::ID_LIMIT / 2;

/// Calls `each` for every body that is wanted, and returns how many rows had radius 0.
pub(super) fn visit(
    path: &Path,
    layout: &Layout,
    options: &Options,
    each: &mut dyn FnMut(ListedBody),
) -> Result<u64> {
    let source = path.display().to_string();
    let mut lines = Lines::open(path, PARTICLES)?;
    let (mut next_id, mut absent, mut marks) = (options.first_id, 0, DecimalMarks::default());
    let (block, mut rows) = (layout.block.as_ref(), 0);
    let velocities =
        block.and_then(|block| block.velocities).map(|at| lammps::velocities(path, at));
    let velocities = velocities.transpose()?.unwrap_or_default();
    while let Some((line, text)) = lines.next()? {
        if line < layout.start
            || cells::is_blank(text)
            || cells::comment(text).is_some()
            || layout.header.as_deref() == Some(text)
        {
            continue;
        }
        match block {
            Some(block) if block.is_dump && lammps::is_item(text) && options.frame.is_none() => {
                return Err(at(&source, line).error(
                    "a second frame starts here; choose one in the scene, as in frame = \"last\"",
                ));
            }
            Some(block) if block.is_dump && lammps::is_item(text) => break,
            Some(block) if !block.is_dump && lammps::is_section(text) => break,
            _ => rows += 1,
        }
        let mut body = ListedBody {
            id: next_id,
            line,
            position: Vec3::zeros(),
            radius: options.radius.unwrap_or_default(),
            velocity: Vec3::zeros(),
            spin: Vec3::zeros(),
            orientation: [1.0, 0.0, 0.0, 0.0],
        };
        let wanted = read_row(text, layout, options, &mut marks, &mut body)
            .map_err(|fault| at(&source, line).error(fault))?;
        if let Some([min, max]) = block.and_then(|block| block.scaled_to) {
            body.position = min / layout.per_metre() + body.position.component_mul(&(max - min));
        }
        if let Some([velocity, spin]) = velocities.get(&body.id) {
            (body.velocity, body.spin) = (velocity / layout.per_metre(), *spin);
        }
        if wanted && body.radius == 0.0 {
            absent += 1;
        } else if wanted {
            next_id += 1;
            each(body);
        }
    }
    if let Some((count, line)) = block.and_then(|block| block.count).filter(|said| said.0 != rows) {
        return Err(at(&source, line).error(format!(
            "this says {count} atoms, but {rows} rows follow; if the file was not cut short, mend \
             the number"
        )));
    }
    match marks.grouped {
        Some(line) if marks.decimal_comma.is_none() && layout.separator != Separator::Mark(';') => {
            Err(at(&source, line).error(COMMA_IS_AMBIGUOUS))
        }
        _ => Ok(absent),
    }
}

const COMMA_IS_AMBIGUOUS: &str = "the comma in a number here may mark decimals or thousands; \
     save the file with decimal points and no thousands separators";

/// Fills in `body`, and tells whether the row is of the wanted kind.
fn read_row(
    text: &str,
    layout: &Layout,
    options: &Options,
    marks: &mut DecimalMarks,
    body: &mut ListedBody,
) -> std::result::Result<bool, String> {
    let cells = layout.separator.split(text);
    let width = layout.columns.len();
    // Between marks an empty last cell is simply absent; between spaces a lost one shifts the rest.
    let is_label = |&(column, _): &(Column, f64)| matches!(column, Column::Skip | Column::Kind);
    let fits = match layout.columns.get(cells.len()..) {
        Some([]) => true,
        Some(missing) => layout.separator != Separator::Space && missing.iter().all(is_label),
        None => false,
    };
    if !fits {
        return Err(format!(
            "{} has {} values, not {width}; mend the row, or put # before it",
            quoted(text),
            cells.len()
        ));
    }
    let mut wanted = options.only.is_none();
    for (cell, &(column, per_si)) in cells.iter().zip(&layout.columns) {
        let mut value = || match text::number(cell) {
            Some(value) if value.abs() <= LARGEST_NUMBER => {
                marks.note(cell, body.line).map(|()| value / per_si)
            }
            _ => Err(format!(
                "`{}` is {}; it must be a finite number, without units or thousands separators",
                column.name(),
                if cell.is_empty() { "empty".into() } else { quoted(cell) }
            )),
        };
        match column {
            Column::Id => body.id = id(cell)?,
            Column::Kind => wanted |= options.only.as_deref() == Some(cell),
            Column::Position(axis) => body.position[axis] = value()?,
            Column::Velocity(axis) => body.velocity[axis] = value()?,
            Column::Spin(axis) => body.spin[axis] = value()?,
            Column::Radius => body.radius = value()?,
            Column::Diameter => body.radius = 0.5 * value()?,
            Column::Orientation(part) if options.shaped => body.orientation[part] = value()?,
            Column::Orientation(_) | Column::Skip => {}
        }
    }
    // One that is of unit length to rounding keeps its bits, so that an export reads back exactly.
    let length = body.orientation.iter().map(|part| part * part).sum::<f64>().sqrt();
    if (length - 1.0).abs() > 0.05 && wanted && body.radius != 0.0 {
        return Err(format!(
            "`qw`, `qx`, `qy` and `qz` have a length of {length:.3}; they must be a unit quaternion"
        ));
    } else if (length - 1.0).abs() > 1e-14 {
        body.orientation = body.orientation.map(|part| part / length);
    }
    if body.radius != 0.0 && !RADII.contains(&body.radius) {
        return Err(format!(
            "the radius is {:?} m; it must be positive, from {:e} to {:e} m, or 0 for an absent body",
            body.radius,
            RADII.start(),
            RADII.end()
        ));
    }
    Ok(wanted)
}

fn id(cell: &str) -> std::result::Result<u64, String> {
    // Array libraries write every column as floating point.
    let whole = |value: &f64| value.fract() == 0.0 && (0.0..=LARGEST_NUMBER).contains(value);
    let id = cell.parse().ok().or_else(|| text::number(cell).filter(whole).map(|id| id as u64));
    let grouped = cell.split_once([',', '.']).is_some_and(|(_, rest)| rest.len() == 3);
    id.filter(|&id| id < ID_END && !grouped).ok_or_else(|| {
        format!(
            "`id` is {}; it must be a whole number from 0 to 2^62, or be skipped with `columns`",
            quoted(cell)
        )
    })
}

/// The first lines that show each way of writing numbers. A file must keep to one.
#[derive(Default)]
struct DecimalMarks {
    point: Option<u64>,
    decimal_comma: Option<u64>,
    /// Like `1,234`.
    grouped: Option<u64>,
}

impl DecimalMarks {
    fn note(&mut self, number: &str, line: u64) -> std::result::Result<(), String> {
        let seen = match number.trim_start_matches(['-', '+']).split_once(',') {
            Some((whole, part))
                if part.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') =>
            {
                &mut self.grouped
            }
            Some(_) => &mut self.decimal_comma,
            None if number.contains('.') => &mut self.point,
            None => return Ok(()),
        };
        seen.get_or_insert(line);
        match (self.point, self.decimal_comma.or(self.grouped)) {
            (Some(point), Some(comma)) => Err(format!(
                "numbers have a point on line {point} and a comma on line {comma}; save the file \
                 with one decimal mark and no thousands separators"
            )),
            _ => Ok(()),
        }
    }
}
