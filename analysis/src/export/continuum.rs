//! The bed as a porous medium and its flow as channels, for Griffin, kugelpy and MOOSE.

use crate::bed::Bed;
use crate::measure::flow::{Channel, Channels, Flow};
use crate::measure::grid::Grid;
use crate::measure::porosity::{self, Map};
use crate::run::Run;
use crate::statistics::Bins;
use scree_core::{Error, Result};
use scree_formats::output::Sink;

fn channels(run: &Run, choice: &Channels) -> Result<Vec<Channel>> {
    if let Err(error) = &run.scene.walls {
        tracing::warn!("the channels end where the pebbles do, not at the walls: {error}");
    }
    let channels = Flow::of(run)?.map_or(Ok(Vec::new()), |flow| flow.channels(choice))?;
    if channels.is_empty() {
        return Err(Error::BadInput(format!(
            "{} has too little flow to trace; it needs a stage that discharges, with frames in it \
             (output.every)",
            run.results.folder().path().display()
        )));
    }
    Ok(channels)
}

fn joined(numbers: impl IntoIterator<Item = f64>, separator: &str) -> String {
    numbers.into_iter().map(|number| format!("{number:.6}")).collect::<Vec<_>>().join(separator)
}

/// Lines for a `[DepletionScheme]` block. The height is Griffin's y.
pub fn griffin(run: &Run, choice: &Channels, scale: f64, sink: &mut Sink) -> Result<()> {
    let channels = channels(run, choice)?;
    let line = |channel: &Channel| {
        joined(channel.middle.iter().flat_map(|&[r, z]| [r * scale, z * scale, 0.0]), " ")
    };
    let lines: Vec<_> = channels.iter().map(line).collect();
    let fractions: Vec<_> = channels.iter().map(|channel| channel.fraction.to_string()).collect();
    sink.line("major_streamline_axis = y")?;
    sink.line(format_args!("streamline_points = '{}'", lines.join(";\n                     ")))?;
    // Points are a cell of the map apart, so no segment needs dividing.
    let ones = |channel: &Channel| vec!["1"; channel.middle.len() - 1].join(" ");
    let subdivisions = Vec::from_iter(channels.iter().map(ones)).join("; ");
    sink.line(format_args!("streamline_segment_subdivisions = '{subdivisions}'"))?;
    sink.line(format_args!("pebble_flow_rate_distribution = '{}'", fractions.join(" ")))
}

/// A Python module with the channels' edges, each as a list of heights and one of radii.
pub fn kugelpy(run: &Run, choice: &Channels, scale: f64, sink: &mut Sink) -> Result<()> {
    let channels = channels(run, choice)?;
    sink.line("chcurvs = [")?;
    for edge in [&channels[0].inner].into_iter().chain(channels.iter().map(|one| &one.outer)) {
        let [radii, heights] =
            [0, 1].map(|part| joined(edge.iter().map(|at| at[part] * scale), ", "));
        sink.line(format_args!("    [[{heights}],\n     [{radii}]],"))?;
    }
    let fractions = joined(channels.iter().map(|channel| channel.fraction), ", ");
    let pebbles = joined(channels.iter().map(|channel| channel.grains), ", ");
    sink.line(format_args!("]\nflow_fractions = [{fractions}]\npebbles_in_channels = [{pebbles}]"))
}

/// Gridded data for a `PiecewiseMultilinear` function of radius and height. `chosen` are the bins
/// of those two, in m; without either, they are the report's.
pub fn moose(
    run: &Run,
    frame: usize,
    chosen: [Option<&Bins>; 2],
    scale: f64,
    sink: &mut Sink,
) -> Result<()> {
    run.require_geometry()?;
    let bed = Bed::of_frame(run, frame)?;
    if bed.points.is_empty() {
        return Err(Error::BadInput(format!(
            "frame {frame} has no pebbles; choose another --frame"
        )));
    }
    let grid = Grid::over(&bed);
    let radii = chosen[0].unwrap_or(&Bins::Equal(grid.columns)).edges(0.0..grid.width());
    let heights = chosen[1].unwrap_or(&Bins::Equal(grid.rows)).edges(grid.bottom..grid.top());
    let cells = match chosen {
        [None, None] => Map::of(&bed).cells,
        _ => porosity::between(&bed, &radii, &heights),
    };
    if cells.iter().any(|cell| cell.share_in_bed().is_nan()) {
        let why = "--radii and --heights: some cells are too small to measure; choose larger ones";
        return Err(Error::BadInput(why.into()));
    } else if cells.iter().all(|cell| cell.porosity().is_nan()) {
        return Err(Error::BadInput(format!(
            "--radii and --heights: the bed, within r = {:.3} m from z = {:.3} to {:.3} m, is in \
             none of the cells; give their edges in metres",
            grid.width(),
            grid.bottom,
            grid.top()
        )));
    }
    let columns = radii.len() - 1;
    let [radii, heights] = [radii, heights]
        .map(|edges| joined(edges.array_windows().map(|[a, b]| a.midpoint(*b) * scale), " "));
    sink.line(format_args!("AXIS X\n{radii}\nAXIS Y\n{heights}\nDATA"))?;
    // Where there is no bed the porosity is NaN, of which `min` makes 1.
    let mut rows = cells.chunks(columns);
    rows.try_for_each(|row| sink.line(joined(row.iter().map(|cell| cell.porosity().min(1.0)), " ")))
}
