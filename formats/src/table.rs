//! Small tables of numbers whose columns are named in a header.

use crate::cells::{self, Separator};
use crate::limits::{LARGEST_NUMBER, LONGEST_PREAMBLE, MOST_ROWS, TABLE};
use crate::text::{self, Lines, at, quoted};
use scree_core::{Error, Result};
use std::path::Path;

/// Calls `each` with the line and the `wanted` columns of every row. The header is the first
/// line, comment or not, that names the first `needed` of them; the others are 0 if it lacks
/// them. There is at least one row.
pub(crate) fn visit<const N: usize>(
    path: &Path,
    wanted: [&str; N],
    needed: usize,
    mut each: impl FnMut(u64, [f64; N]) -> Result<()>,
) -> Result<()> {
    let source = path.display().to_string();
    let (mut lines, mut header, mut rows) = (Lines::open(path, TABLE)?, None, 0);
    while let Some((number, line)) = lines.next()? {
        let Some(Header { separator, columns, width, .. }) = &header else {
            if number > LONGEST_PREAMBLE + 1 {
                break;
            }
            header = Header::find(cells::comment(line).unwrap_or(line), wanted, needed);
            if let Some(name) = header.as_ref().and_then(|header| header.with_unit) {
                return Err(at(&source, number).error(format!(
                    "the header has more than the name `{name}` for that column; give it in SI \
                     units, under its bare name"
                )));
            }
            continue;
        };
        if cells::is_blank(line) || cells::comment(line).is_some() {
            continue;
        }
        if rows == MOST_ROWS {
            return Err(at(&source, number)
                .error(format!("is past the limit of {MOST_ROWS} rows; thin the table")));
        }
        let (cells, mut row) = (separator.split(line), [0.0; N]);
        if cells.len() > *width {
            return Err(at(&source, number).error(format!(
                "has {} cells, and the header only {width}; name every column, and do not use \
                 commas both in numbers and between them",
                cells.len()
            )));
        }
        for ((value, column), name) in row.iter_mut().zip(columns).zip(wanted) {
            let Some(column) = *column else { continue };
            let cell = cells.get(column).map_or("", |cell| cell.as_ref());
            *value = text::number(cell).filter(|x| x.abs() <= LARGEST_NUMBER).ok_or_else(|| {
                let (name, cell) = (quoted(name), quoted(cell));
                at(&source, number).error(format!("has {cell} for {name}; put a number there"))
            })?;
        }
        each(number, row)?;
        rows += 1;
    }
    match (header, rows) {
        (None, _) => Err(Error::BadInput(format!(
            "{source}: has no header that names the columns {}; add one above the rows, without \
             units, and under at most {LONGEST_PREAMBLE} other lines",
            wanted[..needed].iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
        ))),
        (_, 0) => Err(Error::BadInput(format!("{source}: has no rows under its header; add some"))),
        _ => Ok(()),
    }
}

struct Header<'a, const N: usize> {
    separator: Separator,
    columns: [Option<usize>; N],
    width: usize,
    /// An optional column written like `x (mm)`, which would pass for absent or for metres.
    with_unit: Option<&'a str>,
}

impl<'a, const N: usize> Header<'a, N> {
    fn find(line: &str, wanted: [&'a str; N], needed: usize) -> Option<Self> {
        Separator::ALL.into_iter().find_map(|separator| {
            let names = separator.split(line);
            let columns =
                wanted.map(|name| names.iter().position(|cell| cell.eq_ignore_ascii_case(name)));
            let complete = columns[..needed].iter().all(Option::is_some);
            let has_unit = |&at: &usize| match columns[at] {
                Some(column) => names.get(column + 1).is_some_and(|it| it.starts_with(['(', '['])),
                None => names.iter().any(|cell| {
                    let parts = cell.split_once([' ', '(', '[', '_', '/']);
                    parts.is_some_and(|(name, _)| name.eq_ignore_ascii_case(wanted[at]))
                }),
            };
            let with_unit = (needed..N).find(has_unit).map(|at| wanted[at]);
            complete.then_some(Self { separator, columns, width: names.len(), with_unit })
        })
    }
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
        visit(file.path(), ["id", "burnup", "spare"], 2, keep).map(|()| rows)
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
            ("id,burnup,Spare (mm)\n1,2,3\n", ":1: the header has more than the name `spare`"),
            ("id burnup spare [mm]\n1 2 3\n", ":1: the header has more than the name `spare`"),
            ("id,burnup\n1,2,5\n", ":2: has 3 cells"),
            ("id,burnup\n1,2\n3,nan\n", ":3: has `nan` for `burnup`"),
        ] {
            assert!(read(text).unwrap_err().to_string().contains(fault), "{text}");
        }
    }
}
