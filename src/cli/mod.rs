//! The command line.

mod arguments;
mod check;
mod crash;
mod export;
mod fclib;
mod info;
mod init;
mod log;
mod report;

use arguments::{Arguments, Command, RunArguments};
use clap::Parser;
use scree_core::{Error, Result};
use scree_driver::World;
use scree_formats::summary::Reason;
use scree_simulation::run::{self, Earlier, Options};
use std::io::{self, IsTerminal, Write};
use std::time::Instant;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;
const BAD_INPUT: u8 = 2;
/// `EX_TEMPFAIL` of `sysexits.h`.
const RESUMABLE: u8 = 75;

/// Returns the exit status.
pub fn main() -> u8 {
    let launched = Instant::now();
    let arguments = Arguments::try_parse();
    // Before MPI starts, which takes long enough for a signal to arrive.
    let caught = match arguments {
        Ok(Arguments { command: Command::Run(_) }) => run::catch_stop_signals(),
        _ => Ok(()),
    };
    let world = match caught.and_then(|()| World::start()) {
        Ok(world) => world,
        Err(error) => return report(&error, true),
    };
    // All ranks come to the same messages and errors, so one of them speaks.
    let speaks = world.comm().rank() == 0;
    if speaks {
        log::install();
    }
    let status = match arguments {
        Ok(Arguments { command }) => {
            execute(command, &world, launched).unwrap_or_else(|error| report(&error, speaks))
        }
        Err(usage) => {
            if speaks {
                let _ = usage.print();
            }
            if usage.use_stderr() { BAD_INPUT } else { SUCCESS }
        }
    };
    // A launcher kills all ranks when one exits with an error, so none may leave before rank 0
    // has spoken.
    world.comm().union(&mut [0]);
    status
}

fn execute(command: Command, world: &World, launched: Instant) -> Result<u8> {
    let comm = world.comm();
    let on_root = |work: &dyn Fn() -> Result<String>| {
        comm.agree(if comm.rank() == 0 { work().and_then(|text| print(&text)) } else { Ok(()) })
    };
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
    .map(|()| SUCCESS)
}

fn run(arguments: RunArguments, world: &World, launched: Instant) -> Result<u8> {
    start_threads(world, arguments.threads.map(usize::from))?;
    let options = Options {
        scene: arguments.scene.scene,
        overrides: arguments.scene.set,
        out: arguments.out,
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

fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

fn report(error: &Error, speaks: bool) -> u8 {
    if speaks {
        let _ = writeln!(io::stderr(), "error: {error}");
    }
    match error {
        Error::BadInput(_) => BAD_INPUT,
        Error::Failed(_) => FAILURE,
    }
}

/// Lines of a label and a value, with the values under one another.
fn aligned(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}\n")).collect()
}

/// A user's name, with nothing in it that a terminal would obey.
fn shown(name: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    name.chars().map(escape).collect()
}
