//! A report's numbers as JSON and CSV, and how each of those files is known again by its start.

use super::content::{Cell, Comparison, Report, Section, Table};
use super::pooled::Pool;
use scree_core::Result;
use scree_formats::output::{self, as_text};
use scree_formats::results::VERSION;
use serde_json::{Value, json};

/// The version of the layout of a report's numbers.
const FORMAT: u32 = 1;

const FACT_COLUMNS: [&str; 3] = ["section", "quantity", "meaning"];

/// One run's sections stand at the top level; several runs' in a list.
pub fn json(reports: &[Report], pools: &[Pool]) -> Value {
    let entries = |report: &Report| {
        let sections = report.sections.iter().map(|section| (section.key, object(section)));
        Vec::from_iter([("name", json!(report.name))].into_iter().chain(sections))
    };
    let runs = match reports {
        [only] => entries(only),
        _ => {
            let whole = |report| Value::from_iter(entries(report));
            let pool = |it: &Pool| {
                let [mean, deviation] =
                    [&it.mean, &it.deviation].map(|it| Value::from_iter(entries(it)));
                json!({ "runs": it.runs, "mean": mean, "standard_deviation": deviation })
            };
            vec![
                ("runs", reports.iter().map(whole).collect()),
                ("pooled", pools.iter().map(pool).collect()),
            ]
        }
    };
    [("format", json!(FORMAT)), ("version", json!(VERSION))].into_iter().chain(runs).collect()
}

pub fn is_json(start: &str) -> bool {
    let rest = start.strip_prefix(&format!(r#"{{"format":{FORMAT},"version":"#));
    let rest = rest.and_then(|rest| rest.split_once(',')).map_or("", |(_version, rest)| rest);
    rest.starts_with(r#""name":"#) || rest.starts_with(r#""runs":"#)
}

fn object(section: &Section) -> Value {
    let facts = section.facts.iter().map(|fact| (fact.key, fact.value.clone()));
    let tables = section.tables.iter().map(|table| {
        let column = |at: usize| table.rows.iter().map(|row| row[at].clone()).collect::<Value>();
        (table.key, (0..).zip(table.columns).map(|(at, name)| (*name, column(at))).collect())
    });
    facts.chain([("notes", json!(section.notes))]).chain(tables).collect()
}

fn fields<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<Cell> {
    let field = |cell: &Cell| cell.as_str().map_or_else(|| cell.clone(), |it| as_text(it).into());
    cells.into_iter().map(field).collect()
}

/// A row for each fact, and a column for each run.
pub fn facts(reports: &[&Report], csv: &mut output::Table) -> Result<()> {
    let names: Vec<_> = reports.iter().map(|report| as_text(&report.name)).collect();
    csv.row((FACT_COLUMNS, names))?;
    for all in Comparison::all(reports) {
        for (fact, cells) in all.facts() {
            csv.row((all.common.key, fact.key, &fact.label, fields(cells)))?;
        }
    }
    Ok(())
}

pub fn is_facts(start: &str) -> bool {
    start.starts_with(&FACT_COLUMNS.join(","))
}

/// One table of all runs, one after another.
pub fn table(all: &Comparison, table: &Table, csv: &mut output::Table) -> Result<()> {
    csv.row(("run", table.columns))?;
    all.rows(table).try_for_each(|(run, cells)| csv.row((as_text(run), fields(cells))))
}

pub fn is_table(start: &str, table: &Table) -> bool {
    start.starts_with(&format!("run,{}", table.columns.join(",")))
}
