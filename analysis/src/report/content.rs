//! What a report says, before it is laid out as a page, JSON or CSV.
//!
//! Every run has the same sections, facts and tables. Those that it cannot fill are null or empty,
//! so that runs line up and scripts find their keys.

use super::chart::Chart;
use maud::Markup;
use std::collections::BTreeMap;

/// A number, a text, or null, which NaN and `None` become.
pub type Cell = serde_json::Value;

/// All that is said of one run.
pub struct Report {
    /// Tells the run from the others.
    pub name: String,
    /// Its scene's dotted keys, with their values.
    pub scene: BTreeMap<String, String>,
    pub sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    pub key: &'static str,
    pub title: &'static str,
    /// What holds for any run.
    pub method: String,
    /// What holds for this one.
    pub notes: Vec<String>,
    /// Why it means nothing for this run, and is left off the page.
    pub left_out: Option<&'static str>,
    pub facts: Vec<Fact>,
    pub tables: Vec<Table>,
    pub charts: Vec<Chart>,
    /// Figures, shown run by run.
    pub pictures: Vec<Markup>,
}

pub struct Fact {
    pub key: &'static str,
    pub label: String,
    pub value: Cell,
}

pub struct Table {
    pub key: &'static str,
    /// A table with a caption is short enough for the page.
    pub caption: Option<&'static str>,
    pub columns: &'static [&'static str],
    /// What the page calls the columns.
    pub headings: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// Adds a table: `table!(section.key "Caption", for item in items => column: value, ...)`.
///
/// The caption is optional. As in a struct, a column without a value takes the variable of its
/// name. `column as "heading"` names it otherwise on the page.
macro_rules! table {
    (
        $section:ident.$key:ident $($caption:literal)?, for $item:pat in $items:expr =>
        $($column:ident $(as $heading:literal)? $(: $value:expr)?),+
    ) => {
        $section.tables.push($crate::report::content::Table {
            key: stringify!($key),
            caption: table!(@first $(Some($caption),)? None),
            columns: &[$(stringify!($column)),+],
            headings: vec![$(table!(@first $($heading,)? stringify!($column)).replace('_', " ")),+],
            rows: ($items.into_iter())
                .map(|$item| vec![$(table!(@first $($value,)? $column).into()),+])
                .collect(),
        })
    };
    (@first $first:expr $(, $otherwise:expr)?) => { $first };
}
pub(super) use table;

impl Section {
    pub fn new(key: &'static str, title: &'static str, method: &str) -> Self {
        Self { key, title, method: method.into(), ..Self::default() }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn fact(&mut self, key: &'static str, label: &str, value: impl Into<Cell>) {
        self.facts.push(Fact { key, label: label.into(), value: value.into() });
    }

    pub fn chart(&mut self, title: &str, x: &str, y: &str) -> &mut Chart {
        let labels = [x, y].map(String::from);
        self.charts.push_mut(Chart { title: title.into(), labels, ..Chart::default() })
    }

    /// Empties it if there is a reason to leave it out.
    pub fn unless(mut self, left_out: Option<&'static str>) -> Self {
        let Some(reason) = left_out else { return self };
        self.facts.iter_mut().for_each(|fact| fact.value = Cell::Null);
        self.tables.iter_mut().for_each(|table| table.rows.clear());
        self.charts.iter_mut().for_each(|chart| chart.curves.clear());
        Self { notes: vec![reason.into()], pictures: Vec::new(), left_out, ..self }
    }
}

/// One section of all the runs.
pub struct Comparison<'a> {
    /// The first run's, for what they have in common.
    pub common: &'a Section,
    /// Each with its run's name.
    pub runs: Vec<(&'a str, &'a Section)>,
}

impl<'a> Comparison<'a> {
    pub fn all(reports: &[&'a Report]) -> impl Iterator<Item = Self> {
        reports[0].sections.iter().enumerate().map(|(at, common)| Self {
            common,
            runs: reports.iter().map(|run| (run.name.as_str(), &run.sections[at])).collect(),
        })
    }

    /// Each fact, with its value in each run.
    pub fn facts(&self) -> impl Iterator<Item = (&'a Fact, Vec<&'a Cell>)> {
        self.common.facts.iter().enumerate().map(|(at, fact)| {
            (fact, self.runs.iter().map(|(_, section)| &section.facts[at].value).collect())
        })
    }

    /// The rows that the runs have in a table, each with its run's name.
    pub fn rows(&self, table: &Table) -> impl Iterator<Item = (&'a str, &'a Vec<Cell>)> {
        self.runs.iter().flat_map(|&(name, section)| {
            let same = section.tables.iter().filter(|other| other.key == table.key);
            same.flat_map(|same| &same.rows).map(move |row| (name, row))
        })
    }
}
