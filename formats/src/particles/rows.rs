//! The rows of a particle file as bodies.

use super::columns::Column;
use super::layout::Layout;
use super::options::Options;
use super::preamble::is_marked_row;
use super::{histories, lammps};
use crate::cells::{self, DecimalMarks, Separator};
use crate::limits::{LARGEST_NUMBER, PARTICLES, RADII};
use crate::output::as_text;
use crate::text::{self, Lines, at, quoted};
use crate::units::Quantity;
use nalgebra::{Quaternion, UnitQuaternion};
use scree_core::model::{HistoryPart, ListedBody};
use scree_core::{Result, Vec3};
use std::collections::BTreeSet;
use std::path::Path;

/// Given ids are below this, which leaves room for those that inlets hand out.
const ID_END: u64 = scree_core::state::ID_LIMIT / 2;

/// What a reading met and made no use of.
#[derive(Default)]
pub(super) struct PassedOver {
    /// Rows of radius 0.
    pub absent: u64,
    /// How many comments may be rows, and the line of the first.
    pub marked: Option<(u64, u64)>,
    /// The first few different cells of the `kind` column.
    pub kinds: BTreeSet<String>,
}

/// What a row says that its body has been through.
type History = [(HistoryPart, f64)];

/// Calls `each` for every body that is wanted.
pub(super) fn visit(
    path: &Path,
    layout: &Layout,
    options: &Options,
    each: &mut dyn FnMut(ListedBody, &History),
) -> Result<PassedOver> {
    let source = path.display().to_string();
    let mut lines = Lines::open(path, PARTICLES)?;
    let (mut next_id, mut marks) = (options.first_id, DecimalMarks::default());
    let mut passed_over = PassedOver::default();
    let (block, mut rows) = (layout.block.as_ref(), 0);
    let velocities =
        block.and_then(|block| block.velocities).map(|at| lammps::velocities(path, at));
    let velocities = velocities.transpose()?.unwrap_or_default();
    while let Some((line, text)) = lines.next()? {
        if line < layout.start || cells::is_blank(text) || layout.header.as_deref() == Some(text) {
            continue;
        }
        if cells::comment(text).is_some() {
            if !is_marked_row(text, layout.separator, &layout.columns) {
                continue;
            }
            // Otherwise it may as well be a row that the user has put out of use.
            let first = layout.separator.split(text).into_iter().next();
            let is_asked_for = first.is_some_and(|cell| is_wanted(&cell, options));
            if !is_asked_for && !text.trim_start().starts_with('"') {
                passed_over.marked.get_or_insert((0, line)).0 += 1;
                continue;
            }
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
        let mut history = Vec::new();
        let row = (&mut body, &mut history);
        let wanted = read_row(text, layout, options, &mut marks, &mut passed_over.kinds, row)
            .map_err(|fault| at(&source, line).error(fault))?;
        for (axis, ends) in block.into_iter().flat_map(|block| block.scaled_to).enumerate() {
            if let Some([min, max]) = ends {
                body.position[axis] = min / layout.per_metre() + body.position[axis] * (max - min);
            }
        }
        if let Some([velocity, spin]) = velocities.get(&body.id) {
            let style = block.and_then(|block| block.style);
            body.velocity =
                velocity / style.map_or(layout.per_metre(), |it| it.per_si(Quantity::Speed));
            body.spin = spin / style.map_or(1.0, |it| it.per_si(Quantity::Spin));
        }
        if wanted && body.radius == 0.0 {
            passed_over.absent += 1;
        } else if wanted {
            next_id += 1;
            each(body, &history);
        }
    }
    if let Some((count, line)) = block.and_then(|block| block.count).filter(|said| said.0 != rows) {
        return Err(at(&source, line).error(format!(
            "this says {count} atoms, but {rows} rows follow; if the file was not cut short, mend \
             the number"
        )));
    }
    marks.check(layout.separator, &source).map(|()| passed_over)
}

/// Fills in `body` and its `history`, and tells whether the row is of the wanted kind.
fn read_row(
    text: &str,
    layout: &Layout,
    options: &Options,
    marks: &mut DecimalMarks,
    kinds: &mut BTreeSet<String>,
    (body, history): (&mut ListedBody, &mut Vec<(HistoryPart, f64)>),
) -> std::result::Result<bool, String> {
    let is_label = |at: usize| layout.columns.get(at).is_some_and(|it| it.is_label());
    let cells = layout.separator.split_with_labels(text, is_label);
    let width = layout.columns.len();
    // Between marks an empty last cell is simply absent; between spaces a lost one shifts the rest.
    let fits = match layout.columns.get(cells.len()..) {
        Some([]) => true,
        Some(missing) => {
            layout.separator != Separator::Space && missing.iter().all(|it| it.is_label())
        }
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
    for ((cell, &column), per_si) in cells.iter().zip(&layout.columns).zip(&layout.per_si) {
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
            Column::Kind => {
                wanted |= is_wanted(cell, options);
                if kinds.len() < 20 && !kinds.contains(&**cell) {
                    kinds.insert(cell.to_string());
                }
            }
            Column::Position(axis) => body.position[axis] = value()?,
            Column::Velocity(axis) => body.velocity[axis] = value()?,
            Column::Spin(axis) => body.spin[axis] = value()?,
            Column::Radius => body.radius = value()?,
            Column::Diameter => body.radius = 0.5 * value()?,
            Column::Orientation(part) if options.shaped || layout.body_axes => {
                body.orientation[part] = value()?
            }
            Column::Orientation(_) | Column::History(_) | Column::Skip => {}
        }
    }
    if wanted && body.radius != 0.0 {
        for ((cell, column), per_si) in cells.iter().zip(&layout.columns).zip(&layout.per_si) {
            if let &Column::History(part) = column {
                history.push((part, histories::value(cell, part, options)? / per_si));
                marks.note(cell, body.line)?;
            }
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
    if layout.body_axes {
        let [w, x, y, z] = body.orientation;
        body.spin = UnitQuaternion::new_unchecked(Quaternion::new(w, x, y, z)) * body.spin;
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

/// Whether a cell of the `kind` column is the scene's `only`, as written or as exported.
fn is_wanted(cell: &str, options: &Options) -> bool {
    options.only.as_ref().is_some_and(|only| cell == only.trim() || cell == as_text(only).trim())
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
