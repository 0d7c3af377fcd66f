//! The bed as a porous medium and its flow as channels, for Griffin, kugelpy and MOOSE.

use crate::bed::Bed;
use crate::measure::flow::{Channel, Flow};
use crate::measure::porosity::Map;
use crate::run::Run;
use scree_core::{Error, Result};
use scree_formats::output::Sink;

fn channels(run: &Run, count: usize) -> Result<Vec<Channel>> {
    if let Err(error) = &run.scene.walls {
        tracing::warn!("the channels end where the pebbles do, not at the walls: {error}");
    }
    let channels = Flow::of(run)?.map_or(Vec::new(), |flow| flow.channels(count));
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
pub fn griffin(run: &Run, count: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let channels = channels(run, count)?;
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
pub fn kugelpy(run: &Run, count: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    let channels = channels(run, count)?;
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

/// Gridded data for a `PiecewiseMultilinear` function of radius and height.
pub fn moose(run: &Run, frame: usize, scale: f64, sink: &mut Sink) -> Result<()> {
    run.require_geometry()?;
    let bed = Bed::of_frame(run, frame)?;
    if bed.points.is_empty() {
        return Err(Error::BadInput(format!(
            "frame {frame} has no pebbles; choose another --frame"
        )));
    }
    let Map { grid, cells, .. } = Map::of(&bed);
    let radii = joined((0..grid.columns).map(|column| grid.radius(column) * scale), " ");
    let heights = joined((0..grid.rows).map(|row| grid.height(row) * scale), " ");
    sink.line(format_args!("AXIS X\n{radii}\nAXIS Y\n{heights}\nDATA"))?;
    // Where there is no bed the porosity is NaN, of which `min` makes 1.
    let mut rows = cells.chunks(grid.columns);
    rows.try_for_each(|row| sink.line(joined(row.iter().map(|cell| cell.porosity().min(1.0)), " ")))
}
