//! The page. It has no scripts, and refers to nothing outside itself.

use super::chart;
use super::content::{Cell, Comparison, Report};
use super::svg::shown;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};
use scree_formats::results::VERSION;
use std::collections::BTreeSet;

const TITLE_END: &str = ": Scree report";
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/// A scene's value is cut short after this many letters.
const LONGEST_VALUE: usize = 120;

/// The `statistics` of pooled runs stand beside the runs.
pub fn page(reports: &[Report], statistics: &[&Report]) -> Markup {
    let names: Vec<&str> = reports.iter().map(|report| report.name.as_str()).collect();
    let columns = Vec::from_iter(reports.iter().chain(statistics.iter().copied()));
    let (left_out, kept): (Vec<_>, Vec<_>) = Comparison::all(&columns)
        .partition(|all| all.runs.iter().all(|(_, section)| section.left_out.is_some()));
    let reasons =
        left_out.iter().map(|all| row(Some(all.common.title), [&all.common.left_out.into()]));
    let headings = [&["key"], &names[..]].concat();
    html! {
        (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (names.join(", ")) (TITLE_END) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (names.join(", ")) }
                nav { @for it in &kept { a href={ "#" (it.common.key) } { (it.common.title) } } }
                (table("Where the scenes differ", &headings, differences(reports)))
                @for all in &kept { (section(all)) }
                (table("Left out", &["section", "why"], reasons))
                footer { "Scree " (VERSION) ". Units are SI unless stated." }
            }
        }
    }
}

/// Whether a file that starts like this is a report.
pub fn is_page(start: &str) -> bool {
    start.contains(&format!("{TITLE_END}</title>"))
}

fn section(all @ Comparison { common, runs }: &Comparison) -> Markup {
    let (names, several) = (Vec::from_iter(runs.iter().map(|(name, _)| *name)), runs.len() > 1);
    let known = all.facts().filter(|(_, values)| !values.iter().all(|value| value.is_null()));
    let facts = known.map(|(fact, values)| row(Some(&fact.label), values));
    html! {
        section id=(common.key) {
            h2 { (common.title) }
            p.method { (common.method) }
            @for (name, section) in runs {
                @for note in &section.notes { p.note { @if several { b { (name) } ": " } (note) } }
            }
            div.row {
                (table("", &if several { [&[""], &names[..]].concat() } else { Vec::new() }, facts))
                @for one in &common.tables {
                    @let Some(caption) = one.caption else { continue };
                    @let run = several.then(|| "run".into());
                    @let rows = all.rows(one).map(|(run, it)| row(several.then_some(run), it));
                    (table(caption, &[run.as_slice(), &one.headings].concat(), rows))
                }
            }
            div.row {
                @for at in 0..common.charts.len() {
                    (chart::draw(runs.iter().map(|(name, it)| (*name, &it.charts[at])).collect()))
                }
                @for (name, section) in runs.iter().filter(|(_, it)| !it.pictures.is_empty()) {
                    @if several { h3 { (name) } }
                    @for picture in &section.pictures { (picture) }
                }
            }
        }
    }
}

/// A row for each key in which the scenes of a sweep differ.
fn differences(reports: &[Report]) -> impl Iterator<Item = Markup> {
    let short = |text: &String| match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.clone(),
    };
    let keys: BTreeSet<&String> = reports.iter().flat_map(|report| report.scene.keys()).collect();
    keys.into_iter().filter_map(move |key| {
        let values = || reports.iter().map(|report| report.scene.get(key));
        let cells: Vec<Cell> = values().map(|value| value.map(short).into()).collect();
        values().any(|value| value != reports[0].scene.get(key)).then(|| row(Some(key), &cells))
    })
}

fn row<'a>(name: Option<&str>, cells: impl IntoIterator<Item = &'a Cell>) -> Markup {
    html! {
        tr {
            @if let Some(name) = name { td { (name) } }
            @for cell in cells {
                @match cell.as_str() {
                    Some(text) => td { (text) },
                    None => td.number { (shown(cell.as_f64().unwrap_or(f64::NAN))) },
                }
            }
        }
    }
}

/// Nothing if there are no rows.
fn table(caption: &str, headings: &[impl Render], rows: impl Iterator<Item = Markup>) -> Markup {
    let mut rows = rows.peekable();
    html! {
        @if rows.peek().is_some() {
            div.table { table {
                caption { (caption) }
                tr { @for heading in headings { th { (heading) } } }
                @for row in rows { (row) }
            } }
        }
    }
}
