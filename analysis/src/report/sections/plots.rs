//! The plots that the scene asks for.

use crate::measure::heap::Heap;
use crate::measure::trace::{Average, Trace};
use crate::report::content::{Section, table};
use crate::report::snapshot::Snapshot;
use crate::report::svg::shown;
use crate::run::{Run, StageSpan};
use scree_core::Result;
use scree_formats::scene::{Curves, Formula, Plot, Subject, Term};

/// A point of a curve.
struct Row<'a> {
    plot: &'a str,
    curve: &'a str,
    point: [f64; 2],
    /// If it is a mean over a stage: that stage, and the deviation of y in it.
    mean: Option<(&'a str, f64)>,
}

/// `plots` may be those of another run, which this one is compared with.
pub fn section(Snapshot { run, bed, .. }: &Snapshot, plots: &[Plot]) -> Result<Section> {
    let method = "Those that the scene asks for. Each point of a curve is a mean over a stretch of \
        time. A deviation is that of the values about their mean, not the mean's error.";
    let mut section = Section::new("plots", "Plots", method);
    section.left_out = plots.is_empty().then_some("The scene has no [[plots]].");
    let (mut rows, mut heaps) = (Vec::new(), Vec::new());
    for Plot { title: plot, subject } in plots {
        match subject {
            Subject::Series(curves) => rows.extend(series(run, plot, curves, &mut section)?),
            &Subject::Profile { along } => {
                let none = Heap { height: f64::NAN, ..Heap::default() };
                let heap = Heap::of(bed, along).unwrap_or(none);
                let row = |&point: &[f64; 2]| Row { plot, curve: "surface", point, mean: None };
                rows.extend(heap.profile.iter().map(row));
                draw_heap(plot, along, &heap, &mut section);
                heaps.push((plot.as_str(), heap));
            }
        }
    }
    let means = rows.iter().filter_map(|row| Some((row, row.mean?)));
    table!(section.means "Means", for (&Row { plot, curve, point: [x, y], .. }, (stage, deviation))
        in means => plot, curve, stage, x, y, deviation);
    table!(section.heaps "Heaps (degrees, m)", for (plot, heap) in heaps =>
        plot, angle: heap.angle(), height: heap.height);
    rows.retain(|row| row.mean.is_none());
    table!(section.curves, for Row { plot, curve, point: [x, y], .. } in rows => plot, curve, x, y);
    Ok(section)
}

fn draw_heap(title: &str, along: Option<usize>, heap: &Heap, section: &mut Section) {
    if heap.flanks.is_empty() {
        section.note(format!("{title}: this frame has no slope long enough to give an angle."));
    }
    let chart = section.chart(title, along.map_or("r (m)", |it| ["x (m)", "y (m)"][it]), "z (m)");
    chart.curve(Some("surface"), heap.profile.iter().copied());
    let name = format!("angle of repose {}°", shown((10.0 * heap.angle()).round() / 10.0));
    for (at, flank) in heap.flanks.iter().enumerate() {
        chart.reference((at == 0).then_some(&name), *flank);
    }
}

/// Where a term's value comes from.
#[derive(Clone, Copy)]
enum Source {
    Column(usize),
    First(usize),
    Constant(f64),
}

/// The error is the name of what the run lacks.
fn sources<'a>(run: &Run, formula: &'a Formula) -> std::result::Result<Vec<Source>, &'a str> {
    let columns = run.names().columns().concat();
    let column = |name: &'a str| columns.iter().position(|column| column == name).ok_or(name);
    let source = |term: &'a Term| match term {
        Term::Column(name) => column(name).map(Source::Column),
        Term::First(name) => column(name).map(Source::First),
        Term::Setting(key) => {
            let path: Vec<&str> = key.split('.').collect();
            run.scene.number(&path).map(Source::Constant).ok_or(key.as_str())
        }
    };
    formula.terms.iter().map(source).collect()
}

fn series<'a>(
    run: &'a Run,
    plot: &'a str,
    curves: &'a Curves,
    section: &mut Section,
) -> Result<Vec<Row<'a>>> {
    let Curves { x, y, labels, stages, points, mean } = curves;
    let chosen = |span: &&StageSpan| stages.iter().any(|stage| stage == run.stage_name(span));
    let spans: Vec<_> = run.stages.iter().filter(|it| stages.is_empty() || chosen(it)).collect();
    let formulas: Vec<&Formula> = [x].into_iter().chain(y).collect();
    let mut trace = Trace::new(spans.iter().map(|span| span.end - span.start).sum(), *points);
    let (mut averages, mut lost) = (vec![Average::default(); spans.len()], false);
    match formulas.iter().map(|formula| sources(run, formula)).collect() {
        Err(lack) => section.note(format!("{plot}: this run has no `{lack}`.")),
        Ok(_) if spans.is_empty() => section.note(format!("{plot}: its stages have not begun.")),
        Ok(sources) => visit(run, &spans, &formulas, sources, |at, [from, to], values| {
            let start = spans[at].end - mean.unwrap_or(1.0) * (spans[at].end - spans[at].start);
            if to > start && values.iter().all(|value| value.is_finite()) {
                trace.add(values, to - from);
                averages[at].add(values, to - from.max(start));
            } else {
                lost |= to > start;
            }
        })?,
    }
    if lost {
        section.note(format!("{plot}: steps at which a formula has no value are left out."));
    }
    let (chart, mut rows) = (section.chart(plot, &labels[0], &labels[1]), Vec::new());
    chart.of_means = mean.is_some();
    for (at, Formula { text: curve, .. }) in (1..).zip(y) {
        let row = |means: &[f64], mean| Row { plot, curve, point: [means[0], means[at]], mean };
        let first = rows.len();
        if chart.of_means {
            for (span, average) in spans.iter().zip(&averages).filter(|(_, it)| it.weight > 0.0) {
                rows.push(row(&average.means, Some((run.stage_name(span), average.deviation(at)))));
            }
        } else {
            rows.extend(trace.rows().map(|means| row(means, None)));
        }
        chart.curve((y.len() > 1).then_some(curve), rows[first..].iter().map(|row| row.point));
    }
    Ok(rows)
}

/// Calls `each` for every record in `spans`, with its span, its times and the formulas' values.
fn visit(
    run: &Run,
    spans: &[&StageSpan],
    formulas: &[&Formula],
    sources: Vec<Vec<Source>>,
    mut each: impl FnMut(usize, [f64; 2], &[f64]),
) -> Result<()> {
    let mut terms: Vec<Vec<f64>> = sources.iter().map(|all| vec![f64::NAN; all.len()]).collect();
    let mut is_first = true;
    run.visit_series(|row, readings| {
        // The stages begin where the record before them ends. The run's first has none before it.
        let early = std::mem::take(&mut is_first) || (row.stage as usize) < spans[0].stage;
        for (term, source) in terms.iter_mut().flatten().zip(sources.iter().flatten()) {
            *term = match *source {
                Source::First(_) if !early => *term,
                Source::Column(index) | Source::First(index) => readings.column(row, index),
                Source::Constant(value) => value,
            };
        }
        let holds =
            |span: &&StageSpan| span.stage == row.stage as usize && row.step <= span.last_step;
        if let Some(at) = spans.iter().position(holds) {
            let values = formulas.iter().zip(&terms).map(|(formula, terms)| formula.at(terms));
            each(at, [row.time - row.duration, row.time], &Vec::from_iter(values));
        }
    })
}
