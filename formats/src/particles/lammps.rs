//! Where the bodies are in a LAMMPS or LIGGGHTS dump or data file.

use super::columns::{self, Column, Heading};
use super::options::{Frame, Options};
use crate::cells::{self, Separator};
use crate::limits::{LARGEST_NUMBER, LONGEST_PREAMBLE, PARTICLES};
use crate::text::{self, Lines, at, quoted};
use crate::units::Quantity;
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
    /// The names that the file or its atom style gives them.
    pub headings: Vec<Heading>,
    /// For each axis whose positions are given as shares of the box, its ends.
    pub scaled_to: [Option<[f64; 2]>; 3],
    /// The units that the file says it is in.
    pub style: Option<Style>,
    /// The line of a data file's `Velocities`.
    pub velocities: Option<u64>,
    pub is_dump: bool,
}

/// A set of units of LAMMPS's `units` command.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub name: &'static str,
    pub per_metre: f64,
    per_second: f64,
}

impl Style {
    /// The others are for atoms, or have no scale.
    const FOR_GRAINS: [Self; 4] = [
        Self { name: "si", per_metre: 1.0, per_second: 1.0 },
        Self { name: "cgs", per_metre: 100.0, per_second: 1.0 },
        Self { name: "micro", per_metre: 1e6, per_second: 1e6 },
        Self { name: "nano", per_metre: 1e9, per_second: 1e9 },
    ];

    fn named(name: &str, source: &str, options: &Options) -> Option<Self> {
        let style = Self::FOR_GRAINS.into_iter().find(|style| style.name == name);
        if style.is_none() && options.per_metre.is_none() {
            tracing::warn!(
                "{source}: says that its units are {}, but is read in m and s; set `units` to the \
                 length that its 1 stands for",
                quoted(name)
            );
        }
        style
    }

    pub(super) fn per_si(self, quantity: Quantity) -> f64 {
        match quantity {
            Quantity::Length => self.per_metre,
            Quantity::Speed => self.per_metre / self.per_second,
            Quantity::Spin => self.per_second.recip(),
            _ => 1.0,
        }
    }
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
    let (mut count, mut units) = (None, None);
    while let Some((number, text)) = lines.next()?.filter(|line| line.0 <= LONGEST_PREAMBLE) {
        if is_item(text) {
            return dump(path, &source, options).map(Some);
        }
        match &words(text).iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [atoms, "atoms"] | [atoms, "atoms", "#", ..] => {
                count = atoms.parse().ok().zip(Some(number))
            }
            ["atoms", ..] | ["velocities"] if count.is_some() => {
                let style = units.and_then(|name: String| Style::named(&name, &source, options));
                return Ok(Some(Block { style, ..data(path, &source, count, options)? }));
            }
            // `write_data` ends its title with this.
            [.., "units", "=", name] => units = Some(name.to_string()),
            _ => {}
        }
    }
    Ok(None)
}

fn dump(path: &Path, source: &str, options: &Options) -> Result<Block> {
    let mut lines = Lines::open(path, PARTICLES)?;
    // The last ITEM line, the box, and the frame whose first row is awaited.
    let (mut item, mut bounds, mut begun) = (Vec::new(), Vec::new(), None);
    let (mut count, mut style, mut frames, mut found) = (None, None, 0, None);
    while let Some((number, text)) = lines.next()? {
        if is_item(text) {
            item = words(text);
            begun = None;
            match item.get(1).map(String::as_str) {
                Some("box") => bounds.clear(),
                Some("atoms") => {
                    let block = dump_columns(&item[2..], &bounds, options)
                        .map_err(|fault| at(source, number).error(fault))?;
                    begun = Some(Block { count, style, ..block });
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
        } else if item.get(1).is_some_and(|name| name == "units") {
            style = words(text).first().and_then(|name| Style::named(name, source, options));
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

fn upright_box(rows: &[Vec<f64>]) -> Option<[[f64; 2]; 3]> {
    let upright = |row: &Vec<f64>| {
        row.len() >= 2
            && row.iter().all(|x| x.abs() <= LARGEST_NUMBER)
            && row[2..].iter().all(|&tilt| tilt == 0.0)
    };
    (rows.len() == 3 && rows.iter().all(upright))
        .then(|| [0, 1, 2].map(|axis| [rows[axis][0], rows[axis][1]]))
}

fn heading(name: &str) -> Heading {
    Heading::parse(name, &columns::know)
}

/// The axis of `xs`, `xsu` and the like, which are shares of the box.
fn scaled_axis(name: &str) -> Option<usize> {
    let axis = name.strip_suffix('s').or(name.strip_suffix("su"))?;
    ["x", "y", "z"].iter().position(|known| *known == axis)
}

/// What the names after `ITEM: ATOMS` say of a frame whose box has these `bounds`.
fn dump_columns(
    names: &[String],
    bounds: &[Vec<f64>],
    options: &Options,
) -> std::result::Result<Block, String> {
    let headings: Vec<_> = names.iter().map(|name| heading(name)).collect();
    let has = |column| headings.iter().any(|heading| heading.column() == column);
    let mut columns = Vec::new();
    for heading in &headings {
        let scaled = scaled_axis(&heading.text).map(Column::Position).filter(|it| !has(*it));
        let column = scaled.unwrap_or(heading.column());
        // A dump may repeat a column.
        let spare = columns.contains(&column) || column == Column::Diameter && has(Column::Radius);
        columns.push(if spare { Column::Skip } else { column });
    }
    let columns = options.columns.clone().unwrap_or(columns);
    if let Some(fault) = columns::fault(&columns) {
        return Err(format!(
            "{fault} in this dump; write it with x, y and z, or name its `columns`"
        ));
    }
    let mut scaled_to = [None; 3];
    for (column, name) in columns.iter().zip(names) {
        if let (Column::Position(axis), Some(side)) = (column, scaled_axis(name)) {
            let sides = upright_box(bounds)
                .ok_or("xs, ys and zs need a box without tilt; dump x, y and z")?;
            scaled_to[*axis] = Some(sides[side]);
        }
    }
    Ok(Block { columns, headings, scaled_to, is_dump: true, ..Block::default() })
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
                    block.headings = ["id", "type", "diameter", "density"].map(heading).into();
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

/// The velocity and the spin, in the file's units, of each id in the section at line `start`.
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
