//! `scree export`.

use super::arguments::{CHANNELS, ExportArguments, Format, Frame, Units};
use scree_analysis::export::{continuum, dump, hxf, monte_carlo, of_spheres, paraview};
use scree_analysis::run::Run;
use scree_core::{Error, Result};
use scree_formats::Folder;
use scree_formats::export::{self, Export};
use scree_formats::output::{Sink, deliver};
use scree_formats::results::Results;

pub fn write(arguments: &ExportArguments) -> Result<()> {
    refuse_stray_options(arguments)?;
    let &ExportArguments { ref dir, format, ref output, frame, units, every, channels } = arguments;
    let in_cm = matches!(
        format,
        Format::Serpent | Format::Openmc | Format::Kugelpy | Format::KugelpyChannels
    );
    let scale = if units.map_or(in_cm, |units| units == Units::Cm) { 100.0 } else { 1.0 };
    let folder = Folder::new(dir)?;
    let results = Results::open(&folder)?;
    let (asked, last) = (frame, results.catalog().frames().len().saturating_sub(1));
    let (number, channels) = (asked.and_then(Frame::number), channels.unwrap_or(CHANNELS).into());
    let frame = number.unwrap_or(last);
    let frames = if asked == Some(Frame::All) { 0..last + 1 } else { frame..frame + 1 };
    let run = || Run::of(results.clone());
    let spheres = || run().and_then(of_spheres);
    let file = |write: &dyn Fn(&mut Sink) -> Result<()>| deliver(&folder, output, write);
    match format {
        Format::Csv => export::write(&results, Export::Bodies { frame, scale }, output),
        Format::Events => export::write(&results, Export::Events { scale }, output),
        Format::Series => export::write(&results, Export::Series, output),
        Format::Serpent => file(&|sink| monte_carlo::serpent(&spheres()?, frame, scale, sink)),
        Format::Openmc => file(&|sink| monte_carlo::openmc(&spheres()?, frame, scale, sink)),
        Format::Kugelpy => file(&|sink| monte_carlo::kugelpy(&spheres()?, frame, scale, sink)),
        Format::Hxf => match every {
            Some(every) => hxf::steps(&spheres()?, every, scale, output),
            None => file(&|sink| hxf::frame(&spheres()?, frame, scale, sink)),
        },
        Format::Lammps => file(&|sink| dump::lammps(&spheres()?, frames.clone(), scale, sink)),
        Format::LammpsData => file(&|sink| dump::lammps_data(&spheres()?, frame, scale, sink)),
        Format::KugelpyChannels => file(&|sink| continuum::kugelpy(&run()?, channels, scale, sink)),
        Format::Griffin => file(&|sink| continuum::griffin(&run()?, channels, scale, sink)),
        Format::Moose => file(&|sink| continuum::moose(&run()?, frame, scale, sink)),
        Format::Contacts => file(&|sink| dump::contacts(&run()?, number, scale, sink)),
        Format::Paraview => paraview::write(&run()?, frames, scale, output),
    }
}

fn refuse_stray_options(arguments: &ExportArguments) -> Result<()> {
    let &ExportArguments { format, frame, units, every, channels, .. } = arguments;
    let of_flow = matches!(format, Format::Griffin | Format::KugelpyChannels);
    let whole_run = of_flow || every.is_some() || matches!(format, Format::Events | Format::Series);
    let faults = [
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
