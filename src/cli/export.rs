//! `scree export`.

use super::arguments::{CHANNELS, ExportArguments, Format, Frame, Units, Universes};
use scree_analysis::export::grid::Grid;
use scree_analysis::export::monte_carlo::{Pebbles, Split, is_table};
use scree_analysis::export::{continuum, dump, hxf, of_spheres, paraview, triangles};
use scree_analysis::run::Run;
use scree_analysis::{Bins, Channels};
use scree_core::{Error, Result};
use scree_formats::Folder;
use scree_formats::export::{self, Export};
use scree_formats::output::{Sink, check_beside, claim_beside, deliver};
use scree_formats::results::Results;

/// Of burnup or exposure.
const BINS: usize = 10;

pub fn write(arguments: &ExportArguments) -> Result<()> {
    refuse_stray_options(arguments)?;
    let &ExportArguments { ref dir, format, ref output, frame, units, every, channels, .. } =
        arguments;
    let in_cm = matches!(
        format,
        Format::Serpent | Format::Openmc | Format::Kugelpy | Format::KugelpyChannels
    );
    let scale = if units.map_or(in_cm, |units| units == Units::Cm) { 100.0 } else { 1.0 };
    let folder = Folder::new(dir)?;
    let results = Results::open(&folder)?;
    let (asked, last) = (frame, results.catalog().frames().len().saturating_sub(1));
    let (number, equal) = (asked.and_then(Frame::number), channels.unwrap_or(CHANNELS).into());
    let channels = &arguments.edges.clone().unwrap_or(Channels::Equal(equal));
    let cells = [arguments.radii.as_ref(), arguments.heights.as_ref()];
    let frame = number.unwrap_or(last);
    let frames = if asked == Some(Frame::All) { 0..last + 1 } else { frame..frame + 1 };
    let run = || Run::of(results.clone());
    let spheres = || run().and_then(of_spheres);
    let file = |write: &dyn Fn(&mut Sink) -> Result<()>| deliver(&folder, output, write);
    match format {
        Format::Csv => export::write(&results, Export::Bodies { frame, scale }, output),
        Format::Events => export::write(&results, Export::Events { scale }, output),
        Format::Series => export::write(&results, Export::Series, output),
        Format::Hxf if let Some(every) = every => {
            hxf::steps(&spheres()?, every, scale, arguments.as_is, output)
        }
        Format::Serpent | Format::Openmc | Format::Kugelpy | Format::Hxf => {
            monte_carlo(arguments, &spheres()?, &folder, frame, scale)
        }
        Format::Lammps => file(&|sink| dump::lammps(&spheres()?, frames.clone(), scale, sink)),
        Format::LammpsData => file(&|sink| dump::lammps_data(&spheres()?, frame, scale, sink)),
        Format::KugelpyChannels => file(&|sink| continuum::kugelpy(&run()?, channels, scale, sink)),
        Format::Griffin => file(&|sink| continuum::griffin(&run()?, channels, scale, sink)),
        Format::Moose => file(&|sink| continuum::moose(&run()?, frame, cells, scale, sink)),
        Format::Contacts => file(&|sink| dump::contacts(&run()?, number, scale, sink)),
        Format::Paraview => paraview::write(&run()?, frames, scale, output),
        Format::Triangles => file(&|sink| triangles::write(&run()?, frame, sink)),
        Format::Grid => {
            let ExportArguments { x, y, z, .. } = arguments;
            let grid = Grid::of(&run()?, frame, [x, y, z].map(Option::as_ref))?;
            let for_paraview = output.extension().is_some_and(|it| it.eq_ignore_ascii_case("vtk"));
            file(&|sink| if for_paraview { grid.vtk(sink) } else { grid.csv(sink) })
        }
    }
}

/// One frame for a Monte Carlo code, and the table of its pebbles.
fn monte_carlo(
    arguments: &ExportArguments,
    run: &Run,
    folder: &Folder,
    frame: usize,
    scale: f64,
) -> Result<()> {
    let ExportArguments { format, output, universes, table, .. } = arguments;
    let bins = arguments.bins.clone().unwrap_or(Bins::Equal(BINS));
    let split = match universes {
        None | Some(Universes::Kind) => Split::Kind,
        Some(Universes::Pebble) => Split::Pebble,
        Some(Universes::Pass) => Split::Pass,
        Some(Universes::Burnup) => Split::Burnup(bins),
        Some(Universes::Exposure) => Split::Exposure(bins),
    };
    let table = match table {
        Some(table) => {
            check_beside(folder, output, ("--table", table)).map(|()| Some(table.clone()))?
        }
        None if universes.is_none() => None,
        None => claim_beside(output, "csv", is_table)?,
    };
    let pebbles = Pebbles::of(run, frame, scale, &split, arguments.as_is)?;
    match format {
        Format::Openmc => pebbles.openmc(output),
        Format::Serpent => deliver(folder, output, |sink| pebbles.serpent(sink)),
        Format::Kugelpy => deliver(folder, output, |sink| pebbles.kugelpy(sink)),
        _ => deliver(folder, output, |sink| pebbles.hxf(sink)),
    }?;
    let Some(table) = table else { return Ok(()) };
    deliver(folder, &table, |sink| pebbles.table(sink))?;
    tracing::info!("the table of ids is in {}", table.display());
    Ok(())
}

fn refuse_stray_options(arguments: &ExportArguments) -> Result<()> {
    let &ExportArguments { format, frame, units, every, channels, .. } = arguments;
    let of_flow = matches!(format, Format::Griffin | Format::KugelpyChannels);
    let whole_run = of_flow || every.is_some() || matches!(format, Format::Events | Format::Series);
    let has_universes = matches!(format, Format::Serpent | Format::Openmc);
    let is_cleared = has_universes || matches!(format, Format::Kugelpy | Format::Hxf);
    let ExportArguments { edges, universes, bins, table, as_is, radii, heights, .. } = arguments;
    let faults = [
        (
            edges.is_some() && !of_flow,
            "--edges: it is for --format griffin and kugelpy-channels; omit it",
        ),
        (
            universes.is_some() && !has_universes,
            "--universes: it is for --format serpent and openmc; omit it",
        ),
        (
            bins.is_some() && !matches!(universes, Some(Universes::Burnup | Universes::Exposure)),
            "--bins: it is for --universes burnup and exposure; add one, or omit it",
        ),
        (
            table.is_some() && (!is_cleared || every.is_some()),
            "--table: it is for one frame of --format serpent, openmc, kugelpy or hxf; omit it",
        ),
        (
            *as_is && !is_cleared,
            "--as-is: it is for --format serpent, openmc, kugelpy and hxf; omit it",
        ),
        (
            (radii.is_some() || heights.is_some()) && format != Format::Moose,
            "--radii and --heights: they are for --format moose; omit them",
        ),
        (
            [&arguments.x, &arguments.y, &arguments.z].iter().any(|it| it.is_some())
                && format != Format::Grid,
            "--x, --y and --z: they are for --format grid; omit them",
        ),
        (
            matches!(format, Format::Triangles | Format::Grid) && units == Some(Units::Cm),
            "--units: this export is always in SI units; omit it",
        ),
        (every.is_some() && format != Format::Hxf, "--every: it is for --format hxf; omit it"),
        (frame.is_some() && whole_run, "--frame: this export covers the whole run; omit it"),
        (
            frame == Some(Frame::All) && !matches!(format, Format::Lammps | Format::Paraview),
            "--frame all: only --format lammps and paraview hold several; give a number, or `last`",
        ),
        (
            format == Format::Series && units == Some(Units::Cm),
            "--units: the series is always in SI units; omit it",
        ),
        (
            channels.is_some() && !of_flow,
            "--channels: it is for --format griffin and kugelpy-channels; omit it",
        ),
    ];
    match faults.iter().find(|(present, _)| *present) {
        Some((_, fault)) => Err(Error::BadInput((*fault).into())),
        None => Ok(()),
    }
}
