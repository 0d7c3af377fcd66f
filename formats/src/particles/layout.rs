//! How a particle file is laid out, judged from its first lines.

use super::columns::{self, Column, Heading};
use super::lammps::{self, Block};
use super::options::Options;
use super::preamble::{Header, Line, Preamble};
use super::{histories, unnamed};
use crate::cells::Separator;
use crate::heading;
use crate::limits::LONGEST_PREAMBLE;
use crate::text::{self, at, quoted};
use crate::units::Quantity;
use scree_core::{Error, Result};
use std::path::Path;

const NAME_THEM: &str =
    "name the columns in the scene, as in columns = [\"id\", \"x\", \"y\", \"z\", \"skip\"]";

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The line of the first body.
    pub start: u64,
    pub separator: Separator,
    pub columns: Vec<Column>,
    /// For each column, how many of its unit make the SI unit.
    pub per_si: Vec<f64>,
    /// The header's own line, which joined files repeat.
    pub header: Option<String>,
    pub states_units: bool,
    /// Whether spins are in each body's own axes.
    pub body_axes: bool,
    /// For a file of LAMMPS.
    pub block: Option<Block>,
}

impl Layout {
    /// It warns of what the file says and will not be read.
    pub(super) fn detect(path: &Path, options: &Options) -> Result<Self> {
        let source = path.display().to_string();
        let (mut layout, line, headings) = match lammps::find(path, options)? {
            Some(block) => {
                let separator = separator_of(&block.first_row, Some(block.columns.len()));
                let layout = Self::new(block.start, separator, block.columns.clone());
                let (line, headings) = (block.start - 1, block.headings.clone());
                (Self { block: Some(block), ..layout }, line, headings)
            }
            None => Self::of_plain_file(path, &source, options)?,
        };
        if options.columns.is_none() {
            histories::recognise(&mut layout.columns, &headings, options)
                .map_err(|fault| at(&source, line).error(format!("{fault}; {NAME_THEM}")))?;
        }
        layout.set_units(&headings, options).map_err(|fault| at(&source, line).error(fault))?;
        layout.set_axes(&headings, options, &source)?;
        let names = headings.iter().map(|heading| heading.text.as_str()).enumerate();
        let skipped = names.filter(|&(at, _)| layout.columns.get(at) == Some(&Column::Skip));
        if let Some(unread) = heading::unread(skipped).filter(|_| options.columns.is_none()) {
            tracing::warn!(
                "{source}: {unread}; `columns` in the scene says what each is, or \"skip\""
            );
        }
        Ok(layout)
    }

    fn new(start: u64, separator: Separator, columns: Vec<Column>) -> Self {
        let (per_si, header, block) = (vec![1.0; columns.len()], None, None);
        Self {
            start,
            separator,
            columns,
            per_si,
            header,
            states_units: false,
            body_axes: false,
            block,
        }
    }

    /// With the header's line and cells, if there is one.
    fn of_plain_file(
        path: &Path,
        source: &str,
        options: &Options,
    ) -> Result<(Self, u64, Vec<Heading>)> {
        let Preamble { header, title, remarked_unit, rows } = Preamble::read(path, options)?;
        let Some(first) = rows.first() else {
            return Err(Error::BadInput(format!(
                "{source}: holds no bodies; each needs a row with at least x, y and z, and the first \
                 may have {LONGEST_PREAMBLE} lines of text above it"
            )));
        };
        let width = options.columns.as_ref().map(Vec::len);
        let named = header.as_ref().filter(|header| !header.commented);
        let row = first.text.trim_start().trim_start_matches('#');
        let separator = separator_of(row, width.or(named.map(|h| h.headings.len())));
        let found = separator.split(row).len();
        let header = header.filter(|header| !header.commented || header.headings.len() == found);
        // The scene's `columns` may stand for names that are not known here, but not for their units.
        let header =
            header.or_else(|| {
                let line = title.clone().filter(|_| width.is_some())?;
                let headings = Heading::split(&line.text, separator, &columns::know);
                let is_length = |it: &Heading| matches!(it.per_si(Quantity::Length), Ok(Some(_)));
                (Some(headings.len()) == width && headings.iter().any(is_length))
                    .then_some(Header { line, headings, commented: false })
            });
        let columns = match (&options.columns, &header) {
            (Some(columns), _) => columns.clone(),
            (None, Some(header)) => named_columns(&header.headings).map_err(|fault| {
                at(source, header.line.number).error(format!("{fault}; {NAME_THEM}"))
            })?,
            (None, None) => {
                if let Some(title) = title.filter(|title| names_columns(title, separator, found)) {
                    return Err(at(source, title.number).error(format!(
                        "the header {} does not name x, y and z; {NAME_THEM}",
                        quoted(&title.text)
                    )));
                }
                unnamed::columns(&rows, separator, options).ok_or_else(|| {
                    at(source, first.number).error(if found < 3 {
                        format!("{} is not a body; a row needs x, y and z", quoted(&first.text))
                    } else {
                        format!(
                            "without a header, these {found} columns are ambiguous; {NAME_THEM}"
                        )
                    })
                })?
            }
        };
        let mut layout = Self::new(first.number, separator, columns);
        let (line, headings) = header.map_or((0, Vec::new()), |header| {
            layout.header = Some(header.line.text);
            (header.line.number, header.headings)
        });
        let mut lengths = headings.iter().zip(&layout.columns).filter(|it| it.1.has_length());
        let stated = options.per_metre.is_some() || lengths.any(|it| it.0.unit.is_some());
        if let Some(unit) = remarked_unit.filter(|_| !stated) {
            tracing::warn!(
                "{source}: a line above the rows speaks of {}, but they are read in m; set `units`, \
                 or put units in the header",
                quoted(&unit)
            );
        }
        Ok((layout, line, headings))
    }

    pub(super) fn has(&self, wanted: Column) -> bool {
        self.columns.contains(&wanted)
    }

    /// How many of the positions' unit make a metre.
    pub(super) fn per_metre(&self) -> f64 {
        let x = self.columns.iter().position(|column| *column == Column::Position(0));
        x.map_or(1.0, |at| self.per_si[at])
    }

    /// A length without a unit takes the one that the others share.
    fn set_units(
        &mut self,
        headings: &[Heading],
        options: &Options,
    ) -> std::result::Result<(), String> {
        if let Some(style) = self.block.as_ref().and_then(|block| block.style) {
            if options.per_metre.is_some_and(|given| given != style.per_metre) {
                return Err(format!(
                    "this file says that its units are `{}`, and the scene's `units` disagrees; \
                     leave `units` out",
                    style.name
                ));
            }
            self.per_si = self.columns.iter().map(|it| style.per_si(it.quantity())).collect();
            self.states_units = true;
            return Ok(());
        }
        let mut stated = vec![None; self.columns.len()];
        for ((column, heading), stated) in self.columns.iter().zip(headings).zip(&mut stated) {
            *stated = heading.per_si(column.quantity())?;
        }
        let lengths = self.columns.iter().zip(&stated).filter(|(column, _)| column.has_length());
        let units: Vec<f64> = lengths.filter_map(|(_, stated)| *stated).collect();
        self.states_units = !units.is_empty();
        let common = options.per_metre.or(units.first().copied()).unwrap_or(1.0);
        let mixed = units.iter().any(|&per_si| per_si != common);
        for ((column, per_si), stated) in self.columns.iter().zip(&mut self.per_si).zip(stated) {
            *per_si = stated.unwrap_or(if column.has_length() { common } else { 1.0 });
            if column.has_length() && mixed && (stated.is_none() || options.per_metre.is_some()) {
                return Err("the header's units disagree with each other or with the scene's \
                            `units`; give every column its unit, and leave `units` out"
                    .into());
            }
        }
        Ok(())
    }

    /// DEM-Engine's `w_x`, `w_y` and `w_z` are in the axes of the clump. Only its files of clumps,
    /// which have a `clump_type`, say how those are turned.
    fn set_axes(&mut self, headings: &[Heading], options: &Options, source: &str) -> Result<()> {
        let names = |name: &str| headings.iter().any(|it| it.text.eq_ignore_ascii_case(name));
        let (spins, turns) =
            (self.has(Column::Spin(0)), (0..4).all(|at| self.has(Column::Orientation(at))));
        self.body_axes =
            spins && options.body_axes.unwrap_or(turns && names("w_x") && names("clump_type"));
        if self.body_axes && !turns {
            return Err(Error::BadInput(format!(
                "{source}: spins in body axes need the columns `qw`, `qx`, `qy` and `qz`; add \
                 them, or remove `spin_axes`"
            )));
        }
        if spins && !self.body_axes && names("w_x") && options.body_axes.is_none() {
            tracing::warn!(
                "{source}: spins are read in world axes, but DEM-Engine's `w_x` is in each body's \
                 own; set spin_axes = \"world\" or \"body\""
            );
        }
        Ok(())
    }
}

fn named_columns(headings: &[Heading]) -> std::result::Result<Vec<Column>, String> {
    let mut columns: Vec<Column> = Vec::new();
    let has_radius = headings.iter().any(|heading| heading.column() == Column::Radius);
    for column in headings.iter().map(Heading::column) {
        // Nothing hangs on a second label.
        let repeats = column == Column::Kind && columns.contains(&column);
        let spare = repeats || (column == Column::Diameter && has_radius);
        columns.push(if spare { Column::Skip } else { column });
    }
    columns::fault(&columns).map_or(Ok(columns), Err)
}

/// Whether a line of words is a header that was not understood, rather than a title.
fn names_columns(title: &Line, separator: Separator, width: usize) -> bool {
    let cells = separator.split(&title.text);
    let known = cells.iter().any(|cell| Heading::parse(cell, &columns::know).meaning.is_some());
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
