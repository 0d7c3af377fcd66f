//! The commands and their options.

use super::choices;
use clap::{Args, Parser, Subcommand, ValueEnum};
use scree_analysis::{Bins, Channels};
use scree_simulation::run::BackendChoice;
use std::path::PathBuf;
use std::time::Duration;

/// Rigid bodies in frictional contact, by the million.
#[derive(Debug, Parser)]
#[command(name = "scree", version, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 finished, or reached --max-steps; 2 bad input; \
    75 stopped by a signal or --walltime, and resumable; 1 anything else.";

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a starter scene, or list them
    Init {
        /// The starter; without it, list them
        name: Option<String>,
        /// Where to put it
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Validate a scene; print its counts, its step and a memory estimate
    Check(SceneArguments),
    /// Run a scene, alone or under mpirun
    #[command(after_help = EXIT_STATUS)]
    Run(RunArguments),
    /// Describe a result folder
    Info {
        /// The result folder
        dir: PathBuf,
    },
    /// Write a bed, its flow, its contacts or its history for another program
    Export(ExportArguments),
    /// Write a page of pictures and answers, and its numbers as JSON and CSV
    Report(ReportArguments),
    /// Solve a frictional contact problem in the FCLIB format
    Fclib(super::fclib::FclibArguments),
}

#[derive(Debug, Args)]
pub struct SceneArguments {
    /// The scene file
    pub scene: PathBuf,
    /// Override a key of the scene with a TOML value, as in solver.max_overlap=0.001
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Debug, Args)]
#[command(args_override_self = true)]
pub struct RunArguments {
    #[command(flatten)]
    pub scene: SceneArguments,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Threads on each rank [default: the rank's share of the cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// What to compute on
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: Backend,
    /// Go on from the newest sound checkpoint in DIR
    #[arg(long, conflicts_with = "force")]
    pub resume: bool,
    /// Replace the results in DIR
    #[arg(long)]
    pub force: bool,
    /// Checkpoint and stop after this many more steps
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Checkpoint and stop when this much wall-clock time is up
    #[arg(long, value_name = "HH:MM:SS", value_parser = walltime)]
    pub walltime: Option<Duration>,
    /// At the end, write the next step's contact problem in the FCLIB format
    #[arg(long, value_name = "FILE.hdf5")]
    pub save_fclib: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Backend {
    Auto,
    Cpu,
    Cuda,
}

impl From<Backend> for BackendChoice {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Auto => Self::Auto,
            Backend::Cpu => Self::Cpu,
            Backend::Cuda => Self::Cuda,
        }
    }
}

#[derive(Debug, Args)]
pub struct ExportArguments {
    /// The result folder
    pub dir: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "F")]
    pub format: Format,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    pub output: PathBuf,
    /// Which frame, counted from 0; for lammps and paraview also `all` [default: last]
    #[arg(long, value_name = "N|last", value_parser = frame)]
    pub frame: Option<Frame>,
    /// The unit of length [default: cm for serpent, openmc and kugelpy, otherwise m]
    #[arg(long, value_enum)]
    pub units: Option<Units>,
    /// For hxf: make FILE a folder, with a step for every N pebbles removed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1 << 60))]
    pub every: Option<u64>,
    /// For griffin and kugelpy-channels: how many flow channels [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=40))]
    pub channels: Option<u8>,
    /// In place of --channels: the radii at which channels meet where the bed is widest, in m
    #[arg(long, value_name = "R,R,...", value_parser = choices::radii, conflicts_with = "channels")]
    pub edges: Option<Channels>,
    /// For serpent and openmc: which pebbles of a kind share a universe [default: kind]
    #[arg(long, value_enum, value_name = "BY")]
    pub universes: Option<Universes>,
    /// For --universes burnup or exposure: how many bins, or their edges [default: 10]
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins_from_zero)]
    pub bins: Option<Bins>,
    /// For a Monte Carlo code: a CSV table of who is in each row [default with --universes: FILE.csv]
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// For a Monte Carlo code: leave pebbles in the air, and leave out those that wait at an inlet
    #[arg(long)]
    pub as_is: bool,
    /// For moose: how many cells along the radius, or their edges in m
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins_from_zero)]
    pub radii: Option<Bins>,
    /// For moose: how many cells along the height, or their edges in m
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins, allow_hyphen_values = true)]
    pub heights: Option<Bins>,
    /// For grid: how many cells along x, or their edges in m
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins, allow_hyphen_values = true)]
    pub x: Option<Bins>,
    /// For grid: how many cells along y, or their edges in m
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins, allow_hyphen_values = true)]
    pub y: Option<Bins>,
    /// For grid: how many cells along z, or their edges in m
    #[arg(long, value_name = "N|EDGES", value_parser = choices::bins, allow_hyphen_values = true)]
    pub z: Option<Bins>,
}

pub const CHANNELS: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Universes {
    Kind,
    Pebble,
    Pass,
    Burnup,
    Exposure,
}

#[derive(Debug, Args)]
pub struct ReportArguments {
    /// The result folder, or several to overlay
    #[arg(required = true, value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    /// The page to write [default: report.html in DIR; for several, comparison.html in the first]
    #[arg(long, value_name = "FILE.html")]
    pub output: Option<PathBuf>,
    /// The frame to picture and measure, counted from 0
    #[arg(long, value_name = "N|last", value_parser = frame, default_value = "last")]
    pub frame: Frame,
    /// How many flow channels
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=40))]
    #[arg(default_value_t = CHANNELS)]
    pub channels: u8,
    /// In place of --channels: the radii at which channels meet where the bed is widest, in m
    #[arg(long, value_name = "R,R,...", value_parser = choices::radii, conflicts_with = "channels")]
    pub edges: Option<Channels>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The bodies of one frame
    Csv,
    /// Every entry and exit, as CSV
    Events,
    /// Energy, overlap, counts, wall loads, parts and joints for every step, as CSV
    Series,
    /// Contacts and their forces, as CSV
    Contacts,
    /// A Serpent pbed file, free of overlap
    Serpent,
    /// Spheres for OpenMC, free of overlap: arrays in FILE.h5, or else a Python module
    Openmc,
    /// Centres for HxF, free of overlap
    Hxf,
    /// Centres for kugelpy, free of overlap
    Kugelpy,
    /// The edges of the flow channels for kugelpy
    KugelpyChannels,
    /// Streamlines and their shares of the flow for Griffin
    Griffin,
    /// Porosity over radius and height, as MOOSE's gridded data
    Moose,
    /// A LAMMPS dump, which OVITO opens
    Lammps,
    /// A data file for LAMMPS's read_data, with each id greater by 1
    LammpsData,
    /// Grains, parts and walls in their real shapes, as a VTKHDF file
    Paraview,
    /// The force and the wear of each triangle of a mesh wall, as CSV
    Triangles,
    /// Stress, packing and velocity averaged on a grid: for ParaView in FILE.vtk, or else as CSV
    Grid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Units {
    M,
    Cm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Number(usize),
    Last,
    All,
}

impl Frame {
    pub fn number(self) -> Option<usize> {
        match self {
            Self::Number(number) => Some(number),
            Self::Last | Self::All => None,
        }
    }
}

fn frame(text: &str) -> Result<Frame, &'static str> {
    match text {
        "last" => Ok(Frame::Last),
        "all" => Ok(Frame::All),
        _ => match text.parse::<u32>() {
            Ok(number) => Ok(Frame::Number(number as usize)),
            Err(_) => Err("give a number from 0, or `last`"),
        },
    }
}

/// Two fields are refused: Slurm would read them as minutes and seconds, a person may mean hours
/// and minutes.
fn walltime(text: &str) -> Result<Duration, &'static str> {
    let seconds = || {
        let (days, clock) = text.split_once('-').unwrap_or(("0", text));
        let fields = [days].into_iter().chain(clock.split(':'));
        let fields: Vec<u64> =
            fields.map(|field| field.parse::<u32>().ok().map(u64::from)).collect::<Option<_>>()?;
        match fields[..] {
            [days, hours, minutes @ 0..60, seconds @ 0..60] => {
                Some(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
            }
            _ => None,
        }
    };
    seconds().map(Duration::from_secs).ok_or("write HH:MM:SS or D-HH:MM:SS, as in 01:30:00")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn walltime_is_read_as_slurm_writes_it() {
        for (text, seconds) in [("01:30:05", 5405), ("48:00:00", 172_800), ("1-00:00:01", 86_401)] {
            assert_eq!(walltime(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "90", "1:30", "1:60:00", "-1:00:00", "1:2:3:4", "a:00:00"] {
            assert!(walltime(text).is_err(), "{text}");
        }
    }
}
