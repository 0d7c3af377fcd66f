//! Small tables of numbers whose columns are named in a header.

use crate::cells::{self, DecimalMarks, LineKind, Separator};
use crate::heading::{self, Heading};
use crate::limits::{LARGEST_NUMBER, LONGEST_PREAMBLE, MOST_ROWS, TABLE};
use crate::text::{self, Lines, at, quoted};
use crate::units::{self, Quantity};
use scree_core::{Error, Result};
use std::path::Path;

/// A column's name, and what it measures.
pub(crate) type Wanted<'a> = (&'a str, Quantity);

/// Calls `each` with the line and the `wanted` columns of every row, in SI units. The header is a
/// line, comment or not, that names the first `needed` of them; the others are 0 if it lacks them.
/// There is at least one row.
pub(crate) fn visit<const N: usize>(
    path: &Path,
    wanted: [Wanted; N],
    needed: usize,
    mut each: impl FnMut(u64, [f64; N]) -> Result<()>,
) -> Result<()> {
    let source = path.display().to_string();
    let (header, start) = Header::read(path, &source, &wanted, needed)?;
    let columns = header.columns(&source, &wanted)?;
    let (mut lines, mut marks, mut rows) = (Lines::open(path, TABLE)?, DecimalMarks::default(), 0);
    while let Some((number, line)) = lines.next()? {
        // Joined files repeat the header.
        if number < start
            || cells::is_blank(line)
            || cells::comment(line).is_some()
            || line == header.text
        {
            continue;
        }
        let fault = |message: String| at(&source, number).error(message);
        if rows == MOST_ROWS {
            return Err(fault(format!("is past the limit of {MOST_ROWS} rows; thin the table")));
        }
        let (cells, mut row) = (header.separator.split(line), [0.0; N]);
        if cells.len() > header.headings.len() {
            return Err(fault(format!(
                "has {} cells, and the header only {}; name every column, and do not use commas \
                 both in numbers and between them",
                cells.len(),
                header.headings.len()
            )));
        }
        for ((value, column), (name, _)) in row.iter_mut().zip(columns).zip(wanted) {
            let Some((column, per_si)) = column else { continue };
            let cell = cells.get(column).map_or("", |cell| cell.as_ref());
            let found = text::number(cell).map(|it| it / per_si);
            *value = found.filter(|it| it.abs() <= LARGEST_NUMBER).ok_or_else(|| {
                fault(format!("has {} for {}; put a number there", quoted(cell), quoted(name)))
            })?;
            marks.note(cell, number).map_err(fault)?;
        }
        each(number, row)?;
        rows += 1;
    }
    marks.check(header.separator, &source)
}

struct Header {
    line: u64,
    text: String,
    separator: Separator,
    /// Each meaning is a place among the wanted columns.
    headings: Vec<Heading<usize>>,
    /// A unit of length that a line above the rows gives for the file.
    remarked_unit: Option<String>,
}

impl Header {
    /// The line above the rows that names the most wanted columns, and the line of the first row.
    fn read(path: &Path, source: &str, wanted: &[Wanted], needed: usize) -> Result<(Self, u64)> {
        let (mut lines, mut best) = (Lines::open(path, TABLE)?, None::<Self>);
        let mut remarked_unit = None;
        while let Some((number, line)) = lines.next()? {
            if best.is_none() && number > LONGEST_PREAMBLE + 1 {
                break;
            }
            let (comment, known) = (cells::comment(line), best.as_ref().map_or(0, Self::known));
            let text = comment.unwrap_or(line);
            if let Some(header) = Self::of(number, text, wanted, needed) {
                best = if header.known() >= known { Some(header) } else { best };
                continue;
            }
            if best.as_mut().is_some_and(|it| heading::take_units(&mut it.headings, text)) {
                continue;
            }
            // A title may well hold one of the names.
            let is_title = known < 2 && cells::classify(line) == LineKind::Words;
            if best.is_none() || comment.is_some() || is_title || cells::is_blank(line) {
                remarked_unit = remarked_unit.or(units::length_in_remark(line).map(|it| it.0));
            } else if let Some(header) = best.take() {
                return Ok((Self { remarked_unit, ..header }, number));
            }
        }
        Err(Error::BadInput(match best {
            Some(_) => format!("{source}: has no rows under its header; add some"),
            None => format!(
                "{source}: has no header that names the columns {}; add one above the rows, under \
                 at most {LONGEST_PREAMBLE} other lines",
                names(&wanted[..needed])
            ),
        }))
    }

    fn of(line: u64, text: &str, wanted: &[Wanted], needed: usize) -> Option<Self> {
        let know = |name: &str| {
            let place = wanted.iter().position(|(wanted, _)| wanted.to_lowercase() == name)?;
            Some((place, wanted[place].1))
        };
        let each = Separator::ALL.into_iter().rev().map(|separator| Self {
            line,
            text: text.into(),
            separator,
            headings: Heading::split(text, separator, &know),
            remarked_unit: None,
        });
        let complete = |it: &Self| (0..needed).all(|place| it.places_of(place).next().is_some());
        each.filter(complete).max_by_key(|it| (it.known(), it.headings.len() > 1))
    }

    fn known(&self) -> usize {
        self.headings.iter().filter(|heading| heading.meaning.is_some()).count()
    }

    fn places_of(&self, wanted: usize) -> impl Iterator<Item = usize> {
        let gives = move |&at: &usize| self.headings[at].meaning.is_some_and(|it| it.0 == wanted);
        (0..self.headings.len()).filter(gives)
    }

    /// Where each wanted column is, and how many of its unit make the SI unit. It warns of the rest.
    fn columns<const N: usize>(
        &self,
        source: &str,
        wanted: &[Wanted; N],
    ) -> Result<[Option<(usize, f64)>; N]> {
        let (origin, mut columns) = (at(source, self.line), [None; N]);
        let mut unstated = None;
        for (index, &(name, quantity)) in wanted.iter().enumerate() {
            let mut places: Vec<_> = self.places_of(index).collect();
            if places.len() > 1 {
                // As `flux` beside `flux (error)`.
                places.retain(|&at| self.headings[at].text.eq_ignore_ascii_case(name));
                if places.len() != 1 {
                    return Err(
                        origin.error(format!("two columns give {}; rename one", quoted(name)))
                    );
                }
            }
            let Some(&place) = places.first() else { continue };
            let per_si = self.headings[place].per_si(quantity).map_err(|it| origin.error(it))?;
            columns[index] = Some((place, per_si.unwrap_or(1.0)));
            let of_length =
                matches!(quantity, Quantity::Length | Quantity::Speed | Quantity::Acceleration);
            unstated = unstated.or((of_length && per_si.is_none()).then_some((name, quantity)));
        }
        if let Some((name, quantity)) = unstated {
            let converted = |&&(at, per_si): &&(usize, f64)| {
                per_si != 1.0 && self.headings[at].meaning.is_some_and(|it| it.1 == quantity)
            };
            let beside = columns.iter().flatten().find(converted);
            let beside = beside.and_then(|&(at, _)| self.headings[at].unit.as_ref());
            if let Some(unit) = beside.or(self.remarked_unit.as_ref()) {
                tracing::warn!(
                    "{origin}: the file speaks of {}, but {} has no unit and is read in SI units; \
                     put its unit after its name, in brackets",
                    quoted(unit),
                    quoted(name)
                );
            }
        }
        let is_read = |at: usize| columns.iter().flatten().any(|column| column.0 == at);
        let all = self.headings.iter().map(|heading| heading.text.as_str()).enumerate();
        if let Some(unread) = heading::unread(all.filter(|&(at, _)| !is_read(at))) {
            tracing::warn!("{origin}: {unread}; this table takes {}", names(wanted));
        }
        Ok(columns)
    }
}

fn names(columns: &[Wanted]) -> String {
    columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<[f64; 3]>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut rows = Vec::new();
        let keep = |_, row| {
            rows.push(row);
            Ok(())
        };
        let wanted =
            [("id", Quantity::Any), ("burnup", Quantity::Any), ("spare", Quantity::Length)];
        visit(file.path(), wanted, 2, keep).map(|()| rows)
    }

    #[test]
    fn a_table_has_a_limit_on_its_rows_and_on_the_lines_above_them() {
        let under = |lines| read(&format!("{}id,burnup\n1,2\n", "title\n".repeat(lines)));
        assert_eq!(under(1000).unwrap(), [[1.0, 2.0, 0.0]]);
        assert!(under(1001).unwrap_err().to_string().contains("at most 1000 other lines"));
        let long = read(&format!("id,burnup\n{}", "1,2\n".repeat(MOST_ROWS + 1)));
        assert!(long.unwrap_err().to_string().contains(":10000002: is past the limit"));
    }

    #[test]
    fn units_are_converted_however_the_header_states_them() {
        for text in [
            "id,burnup (MWd/kg),Spare (mm)\n1,2,500\n",
            "id burnup [MWd / kg] spare [cm]\n1 2 50\n",
            "id;burnup;spare_mm\n1;2;500\n",
            "id,burnup,spare/cm\n1,2,50\n",
            "id,burnup,\"spare, mm\"\n1,2,500\n",
            "id,burnup,spare\n-,%FIMA,mm\n1,2,500\n",
            "# id burnup spare\n# [-] [-] [mm]\n1 2 500\n",
        ] {
            assert_eq!(read(text).unwrap(), [[1.0, 2.0, 0.5]], "{text}");
        }
    }

    #[test]
    fn a_table_reads_alike_however_it_was_saved_and_a_damaged_one_is_refused() {
        for text in [
            "id,burnup\n1,2.5\n3,4\n",
            "\u{feff}Cycle 7\r\n\"Burnup\";note;ID\r\n2,5;a, b;1\r\n;;\r\n4;;3",
            "# id  burnup\n  1\t2.5D0\n# more\n3 4 # last\n",
        ] {
            assert_eq!(read(text).unwrap(), [[1.0, 2.5, 0.0], [3.0, 4.0, 0.0]], "{text}");
        }
        for (text, fault) in [
            ("1,2.5\n", "no header"),
            ("id,burnup\n", "no rows"),
            ("id,burnup,Spare (kg)\n1,2,3\n", ":1: `Spare (kg)` is in `kg`; give it in m, cm"),
            ("id,burnup,id\n1,2,3\n", ":1: two columns give `id`"),
            ("id\tburnup\n1\t1,234\n", ":2: the comma"),
            ("id,burnup\n1,2,5\n", ":2: has 3 cells"),
            ("id,burnup\n1,2\n3,nan\n", ":3: has `nan` for `burnup`"),
        ] {
            assert!(read(text).unwrap_err().to_string().contains(fault), "{text}");
        }
    }
}
