//! One line of a table or a particle file, cut into cells.
//!
//! The `csv` crate cannot do this job: it has no runs of white space as a separator, and the
//! separator is only known once several have been tried on the first lines.

use crate::text;
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Mark(char),
    /// Any run of white space.
    Space,
}

impl Separator {
    /// In the order to try them: a later one may stand inside the cells of an earlier one.
    pub(crate) const ALL: [Self; 5] =
        [Self::Mark(';'), Self::Mark('|'), Self::Mark(','), Self::Mark('\t'), Self::Space];

    fn is(self, letter: char) -> bool {
        match self {
            Self::Mark(mark) => letter == mark,
            Self::Space => letter.is_whitespace(),
        }
    }

    /// The cells, trimmed and unquoted, without a closing comment or empty cells at the end.
    pub(crate) fn split(self, line: &str) -> Vec<Cow<'_, str>> {
        self.split_with_labels(line, |_| false)
    }

    /// Likewise, where `is_label` tells the columns of text, in which `5#a` is not a commented 5.
    pub(crate) fn split_with_labels(
        self,
        line: &str,
        is_label: impl Fn(usize) -> bool,
    ) -> Vec<Cow<'_, str>> {
        let padding = |letter: char| letter.is_whitespace() && self != Self::Mark(letter);
        let mut cells = Vec::with_capacity(16);
        let mut rest = line.trim_start_matches(padding);
        while !(rest.is_empty() || (self == Self::Space && rest.starts_with('#'))) {
            let quoted = if rest.starts_with('"') { quoted_length(rest) } else { 0 };
            let end = rest[quoted..].find(|letter| self.is(letter)).map(|end| quoted + end);
            let (cell, after) = rest.split_at(end.unwrap_or(rest.len()));
            let ends_row = |value: &str| after.is_empty() && value.ends_with(' ');
            let is_value = |value: &str| {
                text::number(value.trim()).is_some() && (!is_label(cells.len()) || ends_row(value))
            };
            if quoted > 0 && cell[quoted..].trim().is_empty() {
                cells.push(cell[1..quoted - 1].trim().replace("\"\"", "\"").into());
            } else if let Some((value, _)) =
                cell.split_once('#').filter(|(value, _)| is_value(value))
            {
                cells.push(value.trim().into());
                break;
            } else {
                cells.push(cell.trim().into());
            }
            let mut letters = after.chars();
            letters.next();
            rest = letters.as_str().trim_start_matches(padding);
        }
        while cells.last().is_some_and(|cell: &Cow<str>| cell.is_empty()) {
            cells.pop();
        }
        cells
    }
}

/// The length of the quoted text that `text` starts with, quotes included; 0 if it never closes.
fn quoted_length(text: &str) -> usize {
    let mut quotes = text.match_indices('"').map(|(at, _)| at).skip(1).peekable();
    while let Some(at) = quotes.next() {
        if quotes.next_if_eq(&(at + 1)).is_none() {
            return at + 1;
        }
    }
    0
}

fn is_punctuation(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, ',' | ';' | '|' | '"')
}

/// Whether the line has nothing but separators, or is a rule drawn under a header.
pub(crate) fn is_blank(line: &str) -> bool {
    line.chars().all(|letter| is_punctuation(letter) || matches!(letter, '-' | '='))
}

/// The text of a comment line.
pub(crate) fn comment(line: &str) -> Option<&str> {
    // A row that starts with a spreadsheet's error value is a damaged body, not a remark.
    const FAILED_FORMULAS: [&str; 6] = ["#N/A", "#VALUE!", "#DIV/0!", "#NUM!", "#REF!", "#NAME?"];
    const MARKS: [char; 3] = ['#', '%', '!'];
    let line = line.trim_start().trim_start_matches('"');
    if line.starts_with(MARKS) && !FAILED_FORMULAS.iter().any(|value| line.starts_with(value)) {
        return Some(line.trim_start_matches(MARKS));
    }
    line.strip_prefix("//")
}

/// What a line above the first body looks like, before the separator is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineKind {
    Words,
    /// Too few numbers for a body, but too many to pass over if no header follows.
    SomeNumbers,
    Grain,
}

pub(crate) fn classify(line: &str) -> LineKind {
    let words = line.split(is_punctuation).filter(|word| !word.is_empty());
    let numeric: Vec<bool> = words.map(|word| text::number(word).is_some()).collect();
    let numbers = numeric.iter().filter(|&&numeric| numeric).count();
    if numbers >= 3 && 2 * numbers >= numeric.len() {
        LineKind::Grain
    } else if numeric.first() == Some(&true) || 2 * numbers > numeric.len() {
        LineKind::SomeNumbers
    } else {
        LineKind::Words
    }
}

/// The first lines that show each way of writing numbers. A file must keep to one.
#[derive(Default)]
pub(crate) struct DecimalMarks {
    point: Option<u64>,
    decimal_comma: Option<u64>,
    /// Like `1,234`.
    grouped: Option<u64>,
}

impl DecimalMarks {
    /// Refuses a file that has ended without showing what its commas mean.
    pub(crate) fn check(&self, separator: Separator, source: &str) -> scree_core::Result<()> {
        match self.grouped {
            Some(line) if self.decimal_comma.is_none() && separator != Separator::Mark(';') => {
                Err(text::at(source, line).error(
                    "the comma in a number here may mark decimals or thousands; save the file \
                     with decimal points and no thousands separators",
                ))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn note(&mut self, number: &str, line: u64) -> Result<(), String> {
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
