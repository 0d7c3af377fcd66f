//! The mean and the spread of runs whose scenes differ only in their seeds.

use super::chart::Chart;
use super::content::{Cell, Fact, Report, Section, Table};
use crate::statistics::mean;

/// Two or more such runs.
pub struct Pool<'a> {
    pub runs: Vec<&'a str>,
    /// These two have the numbers, and the page's tables whose rows are alike in all the runs.
    pub mean: Report,
    pub deviation: Report,
}

pub fn pools(reports: &[Report]) -> Vec<Pool<'_>> {
    const SEED: &str = "seed";
    let is_like = |a: &Report, b: &Report| {
        let [ours, theirs] = [a, b].map(|it| it.scene.iter().filter(|(key, _)| *key != SEED));
        ours.eq(theirs)
    };
    let mut groups: Vec<Vec<&Report>> = Vec::new();
    for report in reports {
        match groups.iter_mut().find(|group| is_like(group[0], report)) {
            // The same seed again tells nothing of the spread.
            Some(group) if group.iter().any(|it| it.scene.get(SEED) == report.scene.get(SEED)) => {}
            Some(group) => group.push(report),
            None => groups.push(vec![report]),
        }
    }
    let pool = |group: Vec<&'_ Report>| {
        let seeds = format!("{} seeds like {}", group.len(), group[0].name);
        let [mean, deviation] = [("mean", centre as Statistic), ("standard deviation", spread)]
            .map(|(word, statistic)| Report {
                name: format!("{word} of {seeds}"),
                scene: Default::default(),
                sections: (0..group[0].sections.len())
                    .map(|at| {
                        section(&Vec::from_iter(group.iter().map(|it| &it.sections[at])), statistic)
                    })
                    .collect(),
            });
        (mean, deviation)
    };
    let mut pools = Vec::new();
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let runs = group.iter().map(|report| report.name.as_str()).collect();
        let (mean, deviation) = pool(group);
        pools.push(Pool { runs, mean, deviation });
    }
    pools
}

type Statistic = fn(&[f64]) -> f64;

fn centre(values: &[f64]) -> f64 {
    values[0] + mean(values.iter().map(|value| value - values[0]))
}

/// The sample's standard deviation.
fn spread(values: &[f64]) -> f64 {
    let centre = centre(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / (values.len() - 1) as f64).sqrt()
}

/// Null unless every run has a number, or all have the same text.
fn cell<'a>(cells: impl Iterator<Item = &'a Cell>, statistic: Statistic) -> Cell {
    let cells = Vec::from_iter(cells);
    match cells.iter().map(|cell| cell.as_f64()).collect::<Option<Vec<_>>>() {
        Some(values) => statistic(&values).into(),
        None if cells.iter().all(|cell| *cell == cells[0]) => cells[0].clone(),
        None => Cell::Null,
    }
}

fn section(all: &[&Section], statistic: Statistic) -> Section {
    let fact = |(at, fact): (usize, &Fact)| Fact {
        key: fact.key,
        label: fact.label.clone(),
        value: cell(all.iter().map(|it| &it.facts[at].value), statistic),
    };
    let table = |(at, first): (usize, &Table)| {
        let own = Vec::from_iter(all.iter().map(|section| &section.tables[at].rows));
        // A row's first cell says what it is of.
        let lines_up = own
            .iter()
            .all(|rows| rows.iter().map(|it| &it[0]).eq(first.rows.iter().map(|it| &it[0])));
        let row = |row: usize| {
            let pooled = |column| cell(own.iter().map(|rows| &rows[row][column]), statistic);
            [first.rows[row][0].clone()]
                .into_iter()
                .chain((1..first.columns.len()).map(pooled))
                .collect()
        };
        let count = if lines_up && first.caption.is_some() { first.rows.len() } else { 0 };
        Table { headings: first.headings.clone(), rows: (0..count).map(row).collect(), ..*first }
    };
    let Section { key, title, left_out, facts, tables, charts, .. } = all[0];
    Section {
        key,
        title,
        left_out: *left_out,
        facts: facts.iter().enumerate().map(fact).collect(),
        tables: tables.iter().enumerate().map(table).collect(),
        charts: vec![Chart::default(); charts.len()],
        ..Section::default()
    }
}
