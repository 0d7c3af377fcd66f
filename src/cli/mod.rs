//! The command line. It is in the library for the Python package, and is no part of the Rust API.

mod arguments;
mod check;
mod choices;
mod crash;
mod export;
mod fclib;
mod info;
mod init;
mod log;
mod report;
mod status;
mod text;

use arguments::{Arguments, Command, RunArguments};
use clap::Parser;
use scree_core::{Error, Result};
use scree_driver::World;
use scree_formats::summary::Reason;
use scree_simulation::run::{self, Earlier, Options};
use status::{BAD_INPUT, FAILURE, RESUMABLE, SUCCESS};
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

/// Returns the exit status. The first word is the program's name.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let launched = Instant::now();
    let arguments = Arguments::try_parse_from(words);
    // Before MPI starts, which takes long enough for a signal to arrive.
    let caught = match arguments {
        Ok(Arguments { command: Command::Run(_) }) => run::catch_stop_signals(),
        _ => Ok(()),
    };
    let world = match caught.and_then(|()| World::start()) {
        Ok(world) => world,
        Err(error) => return report(&error, true),
    };
    // All ranks come to the same messages and errors, so one of them prints.
    let is_root = world.comm().rank() == 0;
    if is_root {
        log::install();
    }
    let status = match arguments {
        Ok(Arguments { command }) => {
            execute(command, &world, launched).unwrap_or_else(|error| report(&error, is_root))
        }
        Err(usage) => {
            if is_root {
                let _ = usage.print();
            }
            if usage.use_stderr() { BAD_INPUT } else { SUCCESS }
        }
    };
    // A launcher kills all ranks when one exits with an error, so none may leave before rank 0
    // has printed its own.
    world.comm().union(&mut [0]);
    status
}

/// Does `scree export` or `scree report` on a simulation's first rank and threads. The first word
/// is the command's name.
pub fn write(
    words: Vec<OsString>,
    simulation: &crate::Simulation,
) -> std::result::Result<(), crate::Error> {
    let work = || match Arguments::try_parse_from(["scree".into()].into_iter().chain(words)) {
        Ok(Arguments { command: Command::Export(arguments) }) => export::write(&arguments),
        Ok(Arguments { command: Command::Report(arguments) }) => {
            report::write(&arguments).map(drop)
        }
        Ok(_) => Err(Error::BadInput("only `export` and `report` are for programs".into())),
        Err(usage) => {
            let text = usage.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            Err(Error::BadInput(cause.trim_start_matches("error: ").into()))
        }
    };
    simulation.with(|session| session.simulation().world().comm().on_root(work).map(drop))
}

fn execute(command: Command, world: &World, launched: Instant) -> Result<u8> {
    let on_root =
        |work: &dyn Fn() -> Result<String>| world.comm().on_root(|| text::print(&work()?));
    match command {
        Command::Run(arguments) => return run(arguments, world, launched),
        Command::Check(scene) => {
            start_threads(world, None)?;
            let preview = run::check(&scene.scene, &scene.set, world)?;
            on_root(&|| Ok(check::describe(&scene.scene, &preview)))
        }
        Command::Init { name: None, .. } => on_root(&|| Ok(init::list())),
        Command::Init { name: Some(name), dir } => on_root(&|| init::write(&name, &dir)),
        Command::Fclib(arguments) => {
            on_root(&|| fclib::solve(&arguments, launched).map(|()| "".into()))
        }
        Command::Info { dir } => on_root(&|| info::describe(&dir)),
        Command::Export(arguments) => on_root(&|| export::write(&arguments).map(|()| "".into())),
        Command::Report(arguments) => on_root(&|| report::write(&arguments)),
    }
    .map(|_| SUCCESS)
}

fn run(arguments: RunArguments, world: &World, launched: Instant) -> Result<u8> {
    start_threads(world, arguments.threads.map(usize::from))?;
    let options = Options {
        scene: arguments.scene.scene,
        text: None,
        for_program: false,
        overrides: arguments.scene.set,
        out: Some(arguments.out),
        earlier: match (arguments.resume, arguments.force) {
            (true, _) => Earlier::Resume,
            (_, true) => Earlier::Replace,
            _ => Earlier::Refuse,
        },
        backend: arguments.backend.into(),
        max_steps: arguments.max_steps,
        walltime: arguments.walltime,
        save_fclib: arguments.save_fclib,
        launched,
        progress_bar: io::stderr().is_terminal(),
    };
    Ok(match run::run(&options, world)?.reason {
        Reason::Signal | Reason::Walltime => RESUMABLE,
        _ => SUCCESS,
    })
}

/// This thread, which alone may call MPI, becomes one of the pool's.
fn start_threads(world: &World, requested: Option<usize>) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(world.threads(requested));
    world.comm().agree(pool.use_current_thread().build_global().map_err(|error| {
        Error::Failed(format!("cannot start threads: {error}; ask for fewer with --threads"))
    }))
}

fn report(error: &Error, is_root: bool) -> u8 {
    if is_root {
        let _ = writeln!(io::stderr(), "error: {error}");
    }
    match error {
        Error::BadInput(_) => BAD_INPUT,
        Error::Failed(_) => FAILURE,
    }
}
