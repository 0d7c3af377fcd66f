//! `scree report`: one page of answers, and its numbers as JSON and CSV.

mod chart;
mod content;
mod html;
mod numbers;
mod picture;
mod pooled;
mod sections;
mod snapshot;
mod svg;
mod view;

use crate::Channels;
use crate::run::Run;
use content::{Comparison, Report};
use scree_core::{Error, Result};
use scree_formats::output::{claim, deliver, make_folder};
use scree_formats::results::Results;
use scree_formats::{Folder, folder_of};
use snapshot::Snapshot;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Options {
    /// The frame to picture and measure; unset, the last.
    pub frame: Option<usize>,
    pub channels: Channels,
}

/// Writes the page, and beside it under the same stem `.json`, `.csv` and a folder `-tables`.
/// Returns the page's path, which is `output` or else in the first of `dirs`.
pub fn write(dirs: &[PathBuf], options: Options, output: Option<&Path>) -> Result<PathBuf> {
    let name = if dirs.len() > 1 { "comparison.html" } else { "report.html" };
    let page = output.map_or_else(|| dirs[0].join(name), Path::to_owned);
    let refuse = |why: &str| Err(Error::BadInput(format!("--output {}: {why}", page.display())));
    let Some(stem) = page.file_stem().filter(|_| page.extension() == Some("html".as_ref())) else {
        return refuse("name a file that ends in .html; the numbers go beside it");
    };
    let open = |dir: &PathBuf| Run::of(Results::open(&Folder::new(dir)?)?);
    let runs: Vec<Run> = dirs.iter().map(open).collect::<Result<_>>()?;
    let beside = Folder::new(folder_of(&page))?;
    if stem == "summary" && beside.holds_results()? {
        return refuse("its JSON would replace a run's summary.json; choose another name");
    }
    let mut reports = Vec::new();
    for (run, name) in runs.iter().zip(names(dirs)) {
        let snapshot = Snapshot::of(run, options.frame.unwrap_or(run.last_frame()))?;
        let sections = sections::of(&snapshot, &options.channels, &runs[0].scene.plots)?;
        reports.push(Report { name, scene: run.scene.keys().into_iter().collect(), sections });
    }

    let (json, facts) = (page.with_extension("json"), page.with_extension("csv"));
    let folder = page.with_file_name(format!("{}-tables", stem.display()));
    let (pools, runs) = (pooled::pools(&reports), Vec::from_iter(&reports));
    let statistics = Vec::from_iter(pools.iter().flat_map(|pool| [&pool.mean, &pool.deviation]));
    let pooled = (!pools.is_empty()).then(|| folder.join("pooled.csv"));
    let (sections, mut tables) = (Vec::from_iter(Comparison::all(&runs)), Vec::new());
    for all in &sections {
        for table in &all.common.tables {
            let path = folder.join(format!("{}-{}.csv", all.common.key, table.key));
            claim(&path, |start| numbers::is_table(start, table))?;
            tables.push((path, all, table));
        }
    }
    claim(&json, numbers::is_json)?;
    pooled.iter().chain([&facts]).try_for_each(|path| claim(path, numbers::is_facts))?;
    if output.is_none() {
        claim(&page, html::is_page)?;
    }

    deliver(&beside, &page, |sink| sink.line(html::page(&reports, &statistics).into_string()))?;
    deliver(&beside, &json, |sink| sink.line(numbers::json(&reports, &pools)))?;
    deliver(&beside, &facts, |sink| sink.table(|csv| numbers::facts(&runs, csv)))?;
    make_folder(&folder)?;
    if let Some(path) = pooled {
        deliver(&beside, &path, |sink| sink.table(|csv| numbers::facts(&statistics, csv)))?;
    }
    for (path, all, table) in tables {
        deliver(&beside, &path, |sink| sink.table(|csv| numbers::table(all, table, csv)))?;
    }
    Ok(page)
}

/// The folders' own names, or their paths if two have the same.
fn names(dirs: &[PathBuf]) -> Vec<String> {
    let short = |dir: &PathBuf| {
        let full = dir.canonicalize().unwrap_or_else(|_| dir.clone());
        full.file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    let names: Vec<String> = dirs.iter().map(short).collect();
    match names.iter().enumerate().any(|(at, name)| names[..at].contains(name)) {
        true => dirs.iter().map(|dir| dir.display().to_string()).collect(),
        false => names,
    }
}
