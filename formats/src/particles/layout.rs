//! How a particle file is laid out, judged from its first lines.

use super::columns::{self, Column, Heading, UNITS};
use super::lammps::{self, Block};
use super::options::Options;
use crate::cells::{self, LineKind, Separator};
use crate::limits::{LONGEST_PREAMBLE, PARTICLES};
use crate::text::{self, Lines, at, quoted};
use scree_core::{Error, Result};
use std::borrow::Cow;
use std::path::Path;

/// How many rows are looked at to tell what unnamed columns mean.
const SAMPLE: usize = 50;

const NAME_THEM: &str =
    "name the columns in the scene, as in columns = [\"id\", \"x\", \"y\", \"z\", \"skip\"]";

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The line of the first body.
    pub start: u64,
    pub separator: Separator,
    /// Each with how many of its unit make the SI unit.
    pub columns: Vec<(Column, f64)>,
    /// The header's own line, which joined files repeat.
    pub header: Option<String>,
    pub states_units: bool,
    /// For a file of LAMMPS.
    pub block: Option<Block>,
}

struct Line {
    number: u64,
    text: String,
}

struct Header {
    line: u64,
    text: String,
    headings: Vec<Heading>,
    commented: bool,
}

/// The top of a file.
#[derive(Default)]
struct Preamble {
    header: Option<Header>,
    /// The last line of words that is neither header nor comment.
    title: Option<Line>,
    rows: Vec<Line>,
}

impl Layout {
    pub(super) fn detect(path: &Path, options: &Options) -> Result<Self> {
        let source = path.display().to_string();
        if let Some(block) = lammps::find(path, options)? {
            let mut layout = Self {
                start: block.start,
                separator: separator_of(&block.first_row, Some(block.columns.len())),
                columns: block.columns.iter().map(|&column| (column, 1.0)).collect(),
                header: None,
                states_units: false,
                block: Some(block),
            };
            return layout.set_units(None, options, &source).map(|()| layout);
        }
        let Preamble { header, title, rows } = Preamble::read(path)?;
        let Some(first) = rows.first() else {
            return Err(Error::BadInput(format!(
                "{source}: holds no bodies; each needs a row with at least x, y and z, and the first \
                 may have {LONGEST_PREAMBLE} lines of text above it"
            )));
        };
        let width = options.columns.as_ref().map(Vec::len);
        let named = header.as_ref().filter(|header| !header.commented);
        let separator = separator_of(&first.text, width.or(named.map(|h| h.headings.len())));
        let found = separator.split(&first.text).len();
        let header = header.filter(|header| !header.commented || header.headings.len() == found);

        let columns = match (&options.columns, &header) {
            (Some(columns), _) => columns.clone(),
            (None, Some(header)) => header.columns(&source)?,
            (None, None) => {
                if let Some(title) = title.filter(|title| names_columns(title, separator, found)) {
                    return Err(at(&source, title.number).error(format!(
                        "the header {} does not name x, y and z; {NAME_THEM}",
                        quoted(&title.text)
                    )));
                }
                unnamed_columns(&rows, separator, options).ok_or_else(|| {
                    at(&source, first.number).error(if found < 3 {
                        format!("{} is not a body; a row needs x, y and z", quoted(&first.text))
                    } else {
                        format!(
                            "without a header, these {found} columns are ambiguous; {NAME_THEM}"
                        )
                    })
                })?
            }
        };
        let mut layout = Self {
            start: first.number,
            separator,
            columns: columns.into_iter().map(|column| (column, 1.0)).collect(),
            header: header.as_ref().map(|header| header.text.clone()),
            states_units: false,
            block: None,
        };
        layout.set_units(header.as_ref(), options, &source)?;
        Ok(layout)
    }

    pub(super) fn has(&self, wanted: Column) -> bool {
        self.columns.iter().any(|&(column, _)| column == wanted)
    }

    /// How many of the positions' unit make a metre.
    pub(super) fn per_metre(&self) -> f64 {
        let x = self.columns.iter().find(|(column, _)| *column == Column::Position(0));
        x.map_or(1.0, |&(_, per_metre)| per_metre)
    }

    fn set_units(
        &mut self,
        header: Option<&Header>,
        options: &Options,
        source: &str,
    ) -> Result<()> {
        let (line, headings) = header.map_or((0, &[][..]), |h| (h.line, &h.headings[..]));
        let mut stated = vec![None; self.columns.len()];
        for ((&(column, _), heading), stated) in self.columns.iter().zip(headings).zip(&mut stated)
        {
            let Some(unit) = &heading.unit else { continue };
            let per_si = column.per_si(unit).ok_or_else(|| {
                at(source, line).error(format!(
                    "`{}` is in {}; give lengths in m, cm or mm, speeds in these per s, and \
                     spins in rad/s",
                    column.name(),
                    quoted(unit)
                ))
            })?;
            *stated = column.has_length().then_some(per_si);
        }
        let mut units = stated.iter().flatten().copied();
        let first = units.next();
        self.states_units = first.is_some();
        let common = options.per_metre.or(first).unwrap_or(1.0);
        let mixed = first.into_iter().chain(units).any(|per_si| per_si != common);
        for ((column, per_si), stated) in self.columns.iter_mut().zip(stated) {
            if column.has_length() {
                *per_si = stated.unwrap_or(common);
                if mixed && (stated.is_none() || options.per_metre.is_some()) {
                    return Err(at(source, line).error(
                        "the header's units disagree with each other or with the scene's `units`; \
                         give every column its unit, and leave `units` out",
                    ));
                }
            }
        }
        Ok(())
    }
}

impl Preamble {
    fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut top) = (Lines::open(path, PARTICLES)?, Self::default());
        let (mut bodies_seen, mut preamble) = (false, 0);
        while let Some((number, text)) = lines.next()? {
            if cells::is_blank(text) {
                continue;
            }
            let (comment, line) = (cells::comment(text), Line { number, text: text.into() });
            if bodies_seen {
                top.rows.extend(comment.is_none().then_some(line));
                if top.rows.len() >= SAMPLE {
                    break;
                }
                continue;
            }
            let named = top.header.as_ref().is_some_and(|header| !header.commented);
            if let Some(comment) = comment {
                let known = |h: &Vec<Heading>| h.iter().all(|h| h.column != Column::Skip);
                if let Some(headings) = headings(comment).filter(known).filter(|_| !named) {
                    let text = line.text;
                    top.header = Some(Header { line: number, text, headings, commented: true });
                }
                continue;
            }
            preamble += 1;
            if preamble > LONGEST_PREAMBLE {
                break;
            }
            let kind = cells::classify(text);
            if let Some(headings) = headings(text) {
                let header = Header { line: number, text: line.text, headings, commented: false };
                top = Self { header: Some(header), ..Self::default() };
            } else if kind == LineKind::Words && !named && top.rows.is_empty() {
                top.title = Some(line);
            } else if kind == LineKind::Grain || !top.take_units(text) {
                bodies_seen = kind == LineKind::Grain;
                top.rows.push(line);
            }
        }
        Ok(top)
    }

    /// Takes a row of units that stands right under the header.
    fn take_units(&mut self, text: &str) -> bool {
        let Some(header) = self.header.as_mut().filter(|_| self.rows.is_empty()) else {
            return false;
        };
        Separator::ALL.iter().any(|separator| {
            let units: Vec<_> =
                separator.split(text).iter().map(|cell| columns::bare_unit(cell)).collect();
            let is_length = |(heading, unit): &(&Heading, &Option<String>)| {
                matches!(heading.column, Column::Position(_))
                    && unit.as_ref().is_some_and(|unit| heading.column.per_si(unit).is_some())
            };
            let fits = header.headings.iter().zip(&units).filter(is_length).count() == 3;
            if fits {
                header.headings.iter_mut().zip(units).for_each(|(h, unit)| h.unit = unit);
            }
            fits
        })
    }
}

impl Header {
    fn columns(&self, source: &str) -> Result<Vec<Column>> {
        let mut columns: Vec<Column> = Vec::new();
        let has_radius = self.headings.iter().any(|heading| heading.column == Column::Radius);
        for &Heading { column, .. } in &self.headings {
            // Nothing hangs on a second label.
            let repeats = column == Column::Kind && columns.contains(&column);
            let spare = repeats || (column == Column::Diameter && has_radius);
            columns.push(if spare { Column::Skip } else { column });
        }
        match columns::fault(&columns) {
            Some(fault) => Err(at(source, self.line).error(format!("{fault}; {NAME_THEM}"))),
            None => Ok(columns),
        }
    }
}

/// The line as a header, if it names x, y and z.
fn headings(line: &str) -> Option<Vec<Heading>> {
    Separator::ALL.iter().find_map(|&separator| {
        let mut names: Vec<String> = Vec::new();
        for cell in separator.split(line) {
            match names.last_mut() {
                Some(name) if separator == Separator::Space && cell.starts_with(['(', '[']) => {
                    name.push_str(&cell);
                }
                _ => names.push(cell.into_owned()),
            }
        }
        let headings: Vec<_> = names.iter().map(|name| Heading::parse(name)).collect();
        let names_axis = |axis| headings.iter().any(|h| h.column == Column::Position(axis));
        (0..3).all(names_axis).then_some(headings)
    })
}

/// Whether a line of words is a header that was not understood, rather than a title.
fn names_columns(title: &Line, separator: Separator, width: usize) -> bool {
    let cells = separator.split(&title.text);
    let known = cells.iter().any(|cell| Heading::parse(cell).column != Column::Skip);
    let single_words = cells.iter().all(|cell| !cell.is_empty() && !cell.contains(' '));
    cells.len() == width && (known || (single_words && separator != Separator::Space))
}

/// The separator that finds the most numbers in a row; among equals, one that fits `width`.
fn separator_of(row: &str, width: Option<usize>) -> Separator {
    let score = |separator: &Separator| {
        let cells = separator.split(row);
        let numbers = cells.iter().filter(|cell| text::number(cell).is_some()).count();
        // Several tabs in a row line columns up, unless a header says that cells are empty.
        let gapless = cells.iter().all(|cell| !cell.is_empty());
        let fits = width.map_or(gapless, |width| width == cells.len());
        (numbers.min(3), fits, *separator == Separator::Space && width.is_none(), numbers)
    };
    Separator::ALL.into_iter().rev().max_by_key(score).unwrap_or(Separator::Space)
}

/// `x y z`, `x y z r` or Serpent's `x y z r universe`, with or without an id before them, if the
/// rows can be nothing else.
fn unnamed_columns(rows: &[Line], separator: Separator, options: &Options) -> Option<Vec<Column>> {
    let rows: Vec<_> = rows.iter().map(|row| separator.split(&row.text)).collect();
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
