//! Line charts.

use super::svg::{Axes, Colour, Pen};
use crate::statistics::quantiles;
use maud::{Markup, html};

const PIXELS: [f64; 2] = [510.0, 250.0];

/// With several runs, colours tell the runs apart and these the curves of each.
const DASHES: [&str; 6] = ["none", "7 3", "9 3 2 3", "3 3", "14 4", "9 3 2 3 2 3"];
const REFERENCE_DASHES: &str = "1.5 3";

/// Curves over common axes. Those of several runs are drawn together.
#[derive(Clone, Default)]
pub struct Chart {
    pub title: String,
    pub labels: [String; 2],
    pub scale: Scale,
    /// Whether each point is a mean of its own. Those of several runs then make one curve.
    pub of_means: bool,
    pub curves: Vec<Curve>,
}

/// Of the y axis.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    /// For shares of a whole, whose noise would otherwise look like a trend.
    FromZero,
    Logarithmic,
}

#[derive(Clone)]
pub struct Curve {
    name: Option<String>,
    /// As they are drawn: on a logarithmic scale, y is the exponent.
    points: Vec<[f64; 2]>,
    /// A correlation or a target rather than a result.
    reference: bool,
}

impl Chart {
    pub fn scale(&mut self, scale: Scale) -> &mut Self {
        self.scale = scale;
        self
    }

    pub fn curve(&mut self, name: Option<&str>, points: impl IntoIterator<Item = [f64; 2]>) {
        self.add(name, points.into_iter().collect(), false);
    }

    pub fn reference(&mut self, name: Option<&str>, points: impl IntoIterator<Item = [f64; 2]>) {
        self.add(name, points.into_iter().collect(), true);
    }

    /// Keeps only what can be drawn.
    fn add(&mut self, name: Option<&str>, mut points: Vec<[f64; 2]>, reference: bool) {
        if self.scale == Scale::Logarithmic {
            points.iter_mut().for_each(|[_, y]| *y = y.log10());
        }
        points.retain(|[x, y]| x.is_finite() && y.is_finite());
        let name = name.map(String::from);
        self.curves.extend((!points.is_empty()).then_some(Curve { name, points, reference }));
    }
}

/// The same chart of one or several runs, each with its name. Nothing if there is no curve.
pub fn draw(charts: Vec<(&str, &Chart)>) -> Markup {
    let first = charts[0].1;
    let means = first.of_means.then(|| Chart { curves: joined(&charts), ..first.clone() });
    let charts = means.as_ref().map_or(charts, |means| vec![("", means)]);
    let (curves, several) = (|| charts.iter().flat_map(|(_, it)| &it.curves), charts.len() > 1);
    if curves().all(|curve| curve.reference) {
        return Markup::default();
    }
    let [x, [low, high]] = [0, 1].map(|axis| {
        quantiles(curves().flat_map(|curve| &curve.points).map(|point| point[axis]), [0.0, 1.0])
    });
    let y = match first.scale {
        Scale::Linear => widened([low, high], 0.04),
        Scale::FromZero => widened([0.0, high], 0.04),
        Scale::Logarithmic => [low.floor().max(high.floor() - 12.0), high.floor() + 1.0],
    };
    let axes = Axes {
        labels: first.labels.each_ref().map(String::as_str),
        ranges: [widened(x, if first.of_means { 0.04 } else { 0.0 }), y],
        pixels: PIXELS,
        logarithmic: first.scale == Scale::Logarithmic,
    };
    let mut lines = Vec::new();
    for (run, &(name, chart)) in charts.iter().enumerate() {
        for (index, curve) in chart.curves.iter().enumerate() {
            let (colour, dashes) = match (several, curve.reference) {
                (true, true) => (Colour::of_category(run), Some(REFERENCE_DASHES)),
                (true, false) => (Colour::of_category(run), Some(DASHES[index % DASHES.len()])),
                (false, true) => (Colour::INK, Some(REFERENCE_DASHES)),
                (false, false) => (Colour::of_category(index), None),
            };
            let label = match &curve.name {
                Some(own) if several => Some(format!("{name}: {own}")),
                None if several && !curve.reference => Some(name.into()),
                own => own.clone(),
            };
            lines.push((Pen { colour, width: 1.7, dashes }, label, &curve.points));
        }
    }
    let drawing = html! {
        @for (pen, _, points) in &lines {
            (pen.draw(&axes.through(points.iter().copied())))
            @if first.of_means || points.len() == 1 {
                @for [x, y] in points.iter().map(|&point| axes.place(point)) {
                    circle cx=(x) cy=(y) r="3" fill=(pen.colour) {}
                }
            }
        }
    };
    let legend =
        html! { @for (pen, label, _) in &lines { @if let Some(it) = label { (pen.sample(it)) } } };
    axes.figure(&first.title, drawing, legend)
}

/// By a share of its length at each end, or by more if it has next to none.
fn widened([low, high]: [f64; 2], share: f64) -> [f64; 2] {
    let flat = high - low <= 1e-3 * high.abs();
    let margin = if flat { 0.1 * high.abs().max(1e-3) } else { share * (high - low) };
    [low - margin, high + margin]
}

/// Makes one curve of those that have the same name, from left to right.
fn joined(charts: &[(&str, &Chart)]) -> Vec<Curve> {
    let mut all = Vec::<Curve>::new();
    for curve in charts.iter().flat_map(|(_, chart)| &chart.curves) {
        match all.iter_mut().find(|known| known.name == curve.name) {
            Some(known) => known.points.extend(&curve.points),
            None => all.push(curve.clone()),
        }
    }
    all.iter_mut().for_each(|curve| curve.points.sort_by(|a, b| a[0].total_cmp(&b[0])));
    all
}
