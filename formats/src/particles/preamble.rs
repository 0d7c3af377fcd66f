//! The top of a particle file: its titles, its header and its first rows.

use super::columns::{self, Column, Heading};
use super::options::Options;
use crate::cells::{self, LineKind, Separator};
use crate::limits::{LONGEST_PREAMBLE, PARTICLES};
use crate::text::{self, Lines};
use crate::{heading, units};
use scree_core::Result;
use std::path::Path;

/// How many rows are looked at to tell what unnamed columns mean.
pub(super) const SAMPLE: usize = 50;

#[derive(Clone)]
pub(super) struct Line {
    pub number: u64,
    pub text: String,
}

pub(super) struct Header {
    pub line: Line,
    pub headings: Vec<Heading>,
    pub commented: bool,
}

#[derive(Default)]
pub(super) struct Preamble {
    pub header: Option<Header>,
    /// The last line of words that is neither header nor comment.
    pub title: Option<Line>,
    /// A unit of length that a title or a comment gives for the file.
    pub remarked_unit: Option<String>,
    pub rows: Vec<Line>,
}

impl Preamble {
    pub(super) fn read(path: &Path, options: &Options) -> Result<Self> {
        let (mut lines, mut top) = (Lines::open(path, PARTICLES)?, Self::default());
        let (mut bodies_seen, mut length) = (false, 0);
        let mut columns = options.columns.clone().unwrap_or_default();
        while let Some((number, text)) = lines.next()? {
            if cells::is_blank(text) {
                continue;
            }
            let (comment, line) = (cells::comment(text), Line { number, text: text.into() });
            let is_marked_row = Separator::ALL.iter().any(|&separator| {
                let fits = |header: &Header| separator.split(&header.line.text).len() > 1;
                is_marked_row(text, separator, &columns) && top.header.as_ref().is_none_or(fits)
            });
            if bodies_seen || is_marked_row {
                bodies_seen = true;
                top.rows.extend((comment.is_none() || is_marked_row).then_some(line));
                if top.rows.len() >= SAMPLE {
                    break;
                }
                continue;
            }
            top.remarked_unit = top.remarked_unit.or(units::length_in_remark(text).map(|it| it.0));
            let named = top.header.as_ref().is_some_and(|header| !header.commented);
            if let Some(comment) = comment {
                // A remark may speak of x, y and z too, but not with its other words all behind them.
                let likely = |all: &Vec<Heading>| {
                    let mut rest = all.iter().skip_while(|it| it.meaning.is_some());
                    rest.all(|it| !matches!(it.column(), Column::Position(_)))
                };
                match headings(comment).filter(likely).filter(|_| !named) {
                    Some(headings) => top.header = Some(Header { line, headings, commented: true }),
                    None => drop(top.take_units(comment)),
                }
                continue;
            }
            length += 1;
            if length > LONGEST_PREAMBLE {
                break;
            }
            let kind = cells::classify(text);
            if let Some(headings) = headings(text) {
                columns = options
                    .columns
                    .clone()
                    .unwrap_or(headings.iter().map(Heading::column).collect());
                let header = Some(Header { line, headings, commented: false });
                top = Self { header, remarked_unit: top.remarked_unit, ..Self::default() };
            } else if kind != LineKind::Grain && top.take_units(text) {
            } else if kind == LineKind::Words && !named && top.rows.is_empty() {
                top.title = Some(line);
            } else {
                bodies_seen = kind == LineKind::Grain;
                top.rows.push(line);
            }
        }
        Ok(top)
    }

    /// Takes a row of units that stands right under the header.
    fn take_units(&mut self, text: &str) -> bool {
        let header = self.header.as_mut().filter(|_| self.rows.is_empty());
        header.is_some_and(|header| heading::take_units(&mut header.headings, text))
    }
}

/// Whether a line starts as a comment does, but may be a row whose first cell is a label like `#1`.
pub(super) fn is_marked_row(line: &str, separator: Separator, columns: &[Column]) -> bool {
    let may_be = |_: &&str| columns.first().is_some_and(|column| column.is_label());
    let Some(unmarked) = cells::comment(line).filter(may_be) else { return false };
    let is_label = |at: usize| columns.get(at).is_none_or(|column| column.is_label());
    let line = if line.trim_start().starts_with('"') { line } else { unmarked };
    let cells = separator.split_with_labels(line, is_label);
    let has_number = |at: usize| cells.get(at).and_then(|cell| text::number(cell)).is_some();
    cells.len() <= columns.len() && (0..columns.len()).all(|at| is_label(at) || has_number(at))
}

/// The line as a header, if it names x, y and z.
fn headings(line: &str) -> Option<Vec<Heading>> {
    Separator::ALL.iter().find_map(|&separator| {
        let headings = Heading::split(line, separator, &columns::know);
        let names_axis = |axis| headings.iter().any(|it| it.column() == Column::Position(axis));
        (0..3).all(names_axis).then_some(headings)
    })
}
