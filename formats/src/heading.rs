//! The cells of a header: the names and units of columns, in tables and particle files alike.

use crate::cells::Separator;
use crate::text::{self, quoted};
use crate::units::Quantity;

/// A header's cell.
#[derive(Clone, Debug)]
pub(crate) struct Heading<T> {
    /// As it was written.
    pub text: String,
    /// What the reader makes of its name. None for a column that it does not know.
    pub meaning: Option<(T, Quantity)>,
    pub unit: Option<String>,
}

impl<T> Heading<T> {
    /// Reads `x`, `X (cm)`, `x [cm]`, `x/cm`, `x_cm` and the like. `know` takes a name in lower case.
    pub(crate) fn parse(text: &str, know: &impl Fn(&str) -> Option<(T, Quantity)>) -> Self {
        let cell = text.to_lowercase();
        let bracketed = cell.split_once(['(', '[', '{']);
        let unit = bracketed.and_then(|(_, unit)| bare_unit(unit));
        let measures = |quantity: Quantity, unit: &str| {
            quantity != Quantity::Any && quantity.per_si(unit).is_ok()
        };
        let before_bracket = || Some((know(bracketed?.0.trim())?, unit.clone()));
        // Brackets may also hold a part of the name, as in `Points[0]`.
        let whole = || {
            let (meaning, quantity) = know(&cell)?;
            Some(((meaning, quantity), unit.clone().filter(|unit| measures(quantity, unit))))
        };
        // After anything but a stroke, only a unit that fits tells `x_cm` from `x_old`.
        let before_suffix = || {
            cell.match_indices(['/', '_', ' ', ',']).take(8).find_map(|(at, mark)| {
                let (meaning, unit) = (know(cell[..at].trim())?, bare_unit(&cell[at + 1..])?);
                (mark == "/" || measures(meaning.1, &unit)).then_some((meaning, Some(unit)))
            })
        };
        match before_bracket().or_else(whole).or_else(before_suffix) {
            Some((meaning, unit)) => Self { text: text.into(), meaning: Some(meaning), unit },
            None => Self { text: text.into(), meaning: None, unit },
        }
    }

    /// The cells of a line, with a bracketed unit kept beside its name.
    pub(crate) fn split(
        line: &str,
        separator: Separator,
        know: &impl Fn(&str) -> Option<(T, Quantity)>,
    ) -> Vec<Self> {
        let mut names: Vec<String> = Vec::new();
        let is_open =
            |name: &str| name.matches(['(', '[']).count() > name.matches([')', ']']).count();
        for cell in separator.split(line) {
            match names.last_mut().filter(|_| separator == Separator::Space) {
                Some(name) if cell.starts_with(['(', '[']) || name.len() < 40 && is_open(name) => {
                    name.extend([" ", &cell]);
                }
                _ => names.push(cell.into_owned()),
            }
        }
        names.iter().map(|name| Self::parse(name, know)).collect()
    }

    /// How many of its unit make the SI unit of `quantity`, if it states one; or the fault.
    pub(crate) fn per_si(&self, quantity: Quantity) -> Result<Option<f64>, String> {
        let convert = |unit: &String| {
            let fault = |remedy| format!("{} is in {}; {remedy}", quoted(&self.text), quoted(unit));
            quantity.per_si(unit).map_err(fault)
        };
        self.unit.as_ref().map(convert).transpose()
    }
}

/// Gives the headings the units of a line that stands under them, if it is a row of units.
pub(crate) fn take_units<T>(headings: &mut [Heading<T>], line: &str) -> bool {
    Separator::ALL.iter().any(|separator| {
        let units: Vec<_> = separator.split(line).iter().map(|cell| bare_unit(cell)).collect();
        let names_a_unit = |(heading, unit): (&Heading<T>, &Option<String>)| {
            heading.meaning.as_ref().zip(unit.as_ref()).is_some_and(|((_, quantity), unit)| {
                *quantity != Quantity::Any && quantity.per_si(unit).is_ok() && unit != "1"
            })
        };
        let fits = (2..=headings.len()).contains(&units.len())
            && units.iter().flatten().all(|unit| unit == "1" || text::number(unit).is_none())
            && headings.iter().zip(&units).any(names_a_unit);
        if fits {
            let stated = headings.iter_mut().zip(units).filter(|(_, unit)| unit.is_some());
            stated.for_each(|(heading, unit)| heading.unit = unit);
        }
        fits
    })
}

/// A unit without its brackets.
fn bare_unit(cell: &str) -> Option<String> {
    let unit = cell.trim_matches(['(', ')', '[', ']', '{', '}', ' ', '-']).to_lowercase();
    (!unit.is_empty()).then_some(unit)
}

/// Names the columns that are passed over, each given by its place from 0 and its heading.
pub(crate) fn unread<'a>(columns: impl Iterator<Item = (usize, &'a str)>) -> Option<String> {
    const SHOWN: usize = 20;
    let name = |(at, text): (usize, &str)| match text {
        "" => format!("number {}", at + 1),
        _ => quoted(text),
    };
    let names: Vec<_> = columns.map(name).collect();
    match names.len() {
        0 => None,
        1 => Some(format!("the column {} is not read", names[0])),
        2..=SHOWN => Some(format!("the columns {} are not read", names.join(", "))),
        all => Some(format!("{all} columns are not read, from {} on", names[..SHOWN].join(", "))),
    }
}
