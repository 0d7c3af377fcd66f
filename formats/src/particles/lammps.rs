//! Where the bodies are in a LAMMPS or LIGGGHTS dump or data file.

use super::columns::{self, Column, Heading};
use super::options::{Frame, Options};
use crate::cells::{self, Separator};
use crate::limits::{LARGEST_NUMBER, LONGEST_PREAMBLE, PARTICLES};
use crate::text::{self, Lines, at, quoted};
use scree_core::{Error, Result, Vec3};
use std::collections::HashMap;
use std::path::Path;

/// One frame's rows.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    /// The number and text of its first row.
    pub start: u64,
    pub first_row: String,
    /// How many rows the file says there are, and on which line.
    pub count: Option<(u64, u64)>,
    pub columns: Vec<Column>,
    /// The box, if positions are given as shares of it.
    pub scaled_to: Option<[Vec3; 2]>,
    /// The line of a data file's `Velocities`.
    pub velocities: Option<u64>,
    pub is_dump: bool,
}

/// In lower case, whatever separates them.
fn words(line: &str) -> Vec<String> {
    let words = line.split(|letter: char| letter.is_whitespace() || ",;|\"".contains(letter));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether a line starts a part of a dump.
pub(super) fn is_item(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '"']);
    line.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("item:"))
}

/// Whether a line starts a section of a data file.
pub(super) fn is_section(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '"']).starts_with(char::is_alphabetic)
}

fn is_filler(line: &str) -> bool {
    cells::is_blank(line) || cells::comment(line).is_some()
}

/// None if the file is neither a dump nor a data file.
pub(super) fn find(path: &Path, options: &Options) -> Result<Option<Block>> {
    let (source, mut lines) = (path.display().to_string(), Lines::open(path, PARTICLES)?);
    let mut count = None;
    while let Some((number, text)) = lines.next()?.filter(|line| line.0 <= LONGEST_PREAMBLE) {
        if is_item(text) {
            return dump(path, &source, options).map(Some);
        }
        match &words(text).iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [atoms, "atoms"] | [atoms, "atoms", "#", ..] => {
                count = atoms.parse().ok().zip(Some(number))
            }
            ["atoms", ..] | ["velocities"] if count.is_some() => {
                return data(path, &source, count, options).map(Some);
            }
            _ => {}
        }
    }
    Ok(None)
}

fn dump(path: &Path, source: &str, options: &Options) -> Result<Block> {
    let mut lines = Lines::open(path, PARTICLES)?;
    // The last ITEM line, the box, and the frame whose first row is awaited.
    let (mut item, mut bounds, mut begun) = (Vec::new(), Vec::new(), None);
    let (mut count, mut frames, mut found) = (None, 0, None);
    while let Some((number, text)) = lines.next()? {
        if is_item(text) {
            item = words(text);
            begun = None;
            match item.get(1).map(String::as_str) {
                Some("box") => bounds.clear(),
                Some("atoms") => {
                    let (columns, scaled) = dump_columns(&item[2..], options)
                        .map_err(|fault| at(source, number).error(fault))?;
                    let scaled_to = scaled.then(|| {
                        upright_box(&bounds).ok_or_else(|| {
                            at(source, number)
                                .error("xs, ys and zs need a box without tilt; dump x, y and z")
                        })
                    });
                    let scaled_to = scaled_to.transpose()?;
                    begun = Some(Block {
                        count,
                        columns,
                        scaled_to,
                        is_dump: true,
                        ..Block::default()
                    });
                    (frames, found) = (frames + 1, None);
                }
                _ => {}
            }
        } else if is_filler(text) {
        } else if let Some(block) = begun.take() {
            found = Some(Block { start: number, first_row: text.into(), ..block });
            if options.frame.unwrap_or(Frame::Number(0)) == Frame::Number(frames - 1) {
                return found.ok_or_else(|| no_bodies(source));
            }
        } else if item.get(1).is_some_and(|name| name == "number") {
            count = words(text).first().and_then(|word| word.parse().ok()).zip(Some(number));
        } else if item.get(1).is_some_and(|name| name == "box") && bounds.len() <= 3 {
            bounds.push(numbers(text));
        }
    }
    match options.frame {
        Some(Frame::Last) => found.ok_or_else(|| no_bodies(source)),
        Some(Frame::Number(number)) if number >= frames => Err(Error::BadInput(format!(
            "{source}: has no frame {number}; its {frames} frames count from 0"
        ))),
        _ => Err(no_bodies(source)),
    }
}

fn no_bodies(source: &str) -> Error {
    Error::BadInput(format!("{source}: holds no bodies in this frame; choose another with `frame`"))
}

/// The cells of a line as numbers, by the separator that finds the most.
fn numbers(line: &str) -> Vec<f64> {
    let by = |separator: &Separator| {
        separator.split(line).iter().map_while(|cell| text::number(cell)).collect::<Vec<_>>()
    };
    Separator::ALL.iter().map(by).max_by_key(Vec::len).unwrap_or_default()
}

fn upright_box(rows: &[Vec<f64>]) -> Option<[Vec3; 2]> {
    let upright = |row: &Vec<f64>| {
        row.len() >= 2
            && row.iter().all(|x| x.abs() <= LARGEST_NUMBER)
            && row[2..].iter().all(|&tilt| tilt == 0.0)
    };
    (rows.len() == 3 && rows.iter().all(upright))
        .then(|| [0, 1].map(|end| Vec3::from_fn(|axis, _| rows[axis][end])))
}

/// Also tells whether the positions are scaled.
fn dump_columns(
    names: &[String],
    options: &Options,
) -> std::result::Result<(Vec<Column>, bool), String> {
    if let Some(columns) = &options.columns {
        return Ok((columns.clone(), false));
    }
    let meaning = |name: &str| Heading::parse(name).column;
    let scaled = !names.iter().any(|name| meaning(name) == Column::Position(0));
    let has_radius = names.iter().any(|name| meaning(name) == Column::Radius);
    let mut all = Vec::new();
    for name in names {
        let column = match name.strip_suffix('s').or(name.strip_suffix("su")) {
            Some(axis @ ("x" | "y" | "z")) if scaled => meaning(axis),
            _ => meaning(name),
        };
        // A dump may repeat a column.
        let spare = all.contains(&column) || column == Column::Diameter && has_radius;
        all.push(if spare { Column::Skip } else { column });
    }
    match columns::fault(&all) {
        Some(fault) => {
            Err(format!("{fault} in this dump; write it with x, y and z, or name its `columns`"))
        }
        None => Ok((all, scaled)),
    }
}

fn data(path: &Path, source: &str, count: Option<(u64, u64)>, options: &Options) -> Result<Block> {
    let (mut lines, mut block) =
        (Lines::open(path, PARTICLES)?, Block { count, ..Block::default() });
    let mut style = None;
    while let Some((number, text)) = lines.next()? {
        if is_section(text) {
            let words = words(&text.replace('#', " "));
            match words.first().map(String::as_str) {
                Some("atoms") if words.len() == 1 || text.contains('#') => {
                    style = Some(words.get(1).cloned())
                }
                Some("velocities") => block.velocities = Some(number),
                _ => style = None,
            }
        } else if let Some(style) = style.take_if(|_| !is_filler(text)) {
            let [x, y, z] = [0, 1, 2].map(Column::Position);
            let width = numbers(text).len();
            // Three more numbers are image flags.
            block.columns = match (&options.columns, style.as_deref(), width) {
                (Some(columns), ..) => columns.clone(),
                (_, None | Some("sphere" | "granular"), 7 | 10) => {
                    vec![Column::Id, Column::Kind, Column::Diameter, Column::Skip, x, y, z]
                }
                (_, None | Some("atomic"), 5 | 8) => vec![Column::Id, Column::Kind, x, y, z],
                _ => {
                    return Err(at(source, number).error(format!(
                        "{} is not of the atom style sphere, `id type diameter density x y z`; name \
                         the columns in the scene with `columns`",
                        quoted(text)
                    )));
                }
            };
            block.columns.resize(block.columns.len().max(width), Column::Skip);
            (block.start, block.first_row) = (number, text.into());
        }
    }
    if block.start == 0 {
        return Err(Error::BadInput(format!(
            "{source}: holds no bodies; it needs a section `Atoms`"
        )));
    }
    Ok(block)
}

/// The velocity, in the file's units, and the spin of each id in the section at line `start`.
pub(super) fn velocities(path: &Path, start: u64) -> Result<HashMap<u64, [Vec3; 2]>> {
    let (mut lines, mut all) = (Lines::open(path, PARTICLES)?, HashMap::new());
    while let Some((number, text)) = lines.next()? {
        if number <= start || is_filler(text) {
            continue;
        } else if is_section(text) {
            break;
        }
        let mut row = numbers(text);
        if !matches!(row.len(), 4 | 7) || !row.iter().all(|value| value.abs() <= LARGEST_NUMBER) {
            return Err(at(&path.display().to_string(), number).error(format!(
                "{} is not `id vx vy vz wx wy wz` in finite numbers; mend the row, or put # before it",
                quoted(text)
            )));
        }
        row.resize(7, 0.0);
        all.insert(row[0] as u64, [1, 4].map(|at| Vec3::from_column_slice(&row[at..at + 3])));
    }
    Ok(all)
}
