//! `scree fclib`.

use super::crash;
use super::text::{aligned, print};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use scree_core::model::{FrictionLaw, Method};
use scree_core::solver::{Criterion, Limits, Solution, Status, Task};
use scree_core::{Error, Result};
use scree_formats::fclib;
use scree_formats::output::{self, Sink};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

#[derive(Debug, Args)]
#[command(args_override_self = true)]
pub struct FclibArguments {
    /// A local or global problem in three dimensions
    problem: PathBuf,
    /// Where to write the reactions, one number a line; - for standard output
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
    /// The solver [default: several in turn]
    #[arg(long, value_name = "M", value_parser = methods())]
    method: Option<Method>,
    /// The error to reach
    #[arg(long, value_name = "T", default_value = "1e-8", value_parser = positive)]
    tolerance: f64,
    /// Stop after this long, and write the best reactions so far
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = positive)]
    time_limit: f64,
    /// Likewise after this many iterations
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    iterations: Option<u32>,
    /// Exact friction, or its convex relaxation
    #[arg(long, value_enum, value_name = "LAW", default_value = "coulomb")]
    friction_law: Law,
    /// What the tolerance bounds
    #[arg(long, value_enum, default_value = "standard")]
    error: Measure,
    /// The factor on the steps of pgs, ssor and jacobi, under 2 [default: 1]
    #[arg(long, value_name = "W", value_parser = positive)]
    relaxation: Option<f64>,
    /// Let pdip or scip iterate on its linear systems instead of factorising them
    #[arg(long)]
    krylov: bool,
    /// Write the error against iterations and seconds, as CSV
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Law {
    Coulomb,
    Convex,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Measure {
    /// FCLIB's error of the natural map
    Standard,
    /// The residual of `scree run`
    Residual,
}

fn methods() -> impl TypedValueParser<Value = Method> {
    let named = |name: String| Method::ALL.into_iter().find(|method| method.name() == name);
    PossibleValuesParser::new(Method::ALL.map(Method::name))
        .try_map(move |name| named(name).ok_or("no such method"))
}

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("give a positive number")
}

/// Prints a report. It is an error to miss the tolerance, but the best reactions are written.
pub fn solve(arguments: &FclibArguments, launched: Instant) -> Result<()> {
    let task = arguments.task(launched)?;
    let problem = crash::blamed_on(&arguments.problem, || fclib::read(&arguments.problem))?;
    let is_problem = |path: &Path| arguments.problem.canonicalize().is_ok_and(|own| own == path);
    // Found out now, a bad path costs no solve.
    let paths = [("--output", Some(&arguments.output)), ("--history", arguments.history.as_ref())];
    let paths: Vec<_> =
        paths.into_iter().filter_map(|(option, path)| Some((option, path?))).collect();
    for (option, path) in &paths {
        output::check(option, path, ("the problem", &is_problem))?;
    }

    let law = match arguments.friction_law {
        Law::Coulomb => FrictionLaw::Coulomb,
        Law::Convex => FrictionLaw::Convex,
    };
    let criterion = match arguments.error {
        Measure::Standard => Criterion::Standard,
        Measure::Residual => Criterion::Residual,
    };
    let solution = problem.solve(&[], (law, criterion), &task)?;
    for ((_, path), write) in paths.iter().zip([reactions, history]) {
        output::deliver_checked(path, |sink| write(&solution, sink))?;
    }

    let report = describe(&solution);
    if paths.iter().any(|(_, path)| ["-", "/dev/stdout"].map(Path::new).contains(&path.as_path())) {
        let _ = io::stderr().write_all(report.as_bytes());
    } else {
        print(&report)?;
    }
    let remedy = match solution.report.status {
        Status::Converged => return Ok(()),
        Status::Stalled if task.method.is_some() => "try another --method, or none",
        Status::Stalled => "the problem may have no solution to that --tolerance",
        Status::OutOfIterations => "allow more --iterations",
        Status::OutOfTime => "allow a longer --time-limit",
    };
    Err(Error::Failed(format!(
        "the error is {:.2e}, over the tolerance {:e} ({}); the best reactions were written; {remedy}",
        solution.report.residual,
        arguments.tolerance,
        solution.report.status.name()
    )))
}

impl FclibArguments {
    fn task(&self, launched: Instant) -> Result<Task> {
        let refuse = |why: &str| Err(Error::BadInput(why.into()));
        if self.relaxation.is_some() && !self.method.is_some_and(Method::relaxes) {
            return refuse("--relaxation: needs --method pgs, ssor or jacobi");
        }
        if self.relaxation.is_some_and(|factor| factor >= 2.0) {
            return refuse("--relaxation: must be under 2");
        }
        if self.krylov && !self.method.is_some_and(Method::is_interior) {
            return refuse("--krylov: needs --method pdip or scip");
        }
        if self.history.as_ref() == Some(&self.output) {
            return refuse("--history: this is also the --output; choose another name");
        }
        let limit = Duration::try_from_secs_f64(self.time_limit).ok();
        Ok(Task {
            method: self.method,
            relaxation: self.relaxation.unwrap_or(1.0),
            krylov: self.krylov,
            limits: Limits {
                tolerance: self.tolerance,
                iterations: self.iterations.unwrap_or(u32::MAX),
                deadline: limit.and_then(|limit| launched.checked_add(limit)),
            },
        })
    }
}

fn reactions(solution: &Solution, to: &mut Sink) -> Result<()> {
    solution.impulses.iter().flatten().try_for_each(|number| to.line(format_args!("{number:e}")))
}

fn history(solution: &Solution, to: &mut Sink) -> Result<()> {
    to.table(|table| {
        table.row(["iterations", "seconds", "error"])?;
        let mut marks = solution.report.history.iter();
        marks.try_for_each(|mark| table.row((mark.iterations, mark.seconds, mark.residual)))
    })
}

fn describe(solution: &Solution) -> String {
    let Solution { impulses, report, methods, .. } = solution;
    let methods: Vec<_> = methods.iter().map(|method| method.name()).collect();
    aligned(&[
        ("contacts", impulses.len().to_string()),
        ("methods", if methods.is_empty() { "none needed".into() } else { methods.join(", ") }),
        ("status", report.status.name().into()),
        ("iterations", report.iterations.to_string()),
        ("seconds", format!("{:.4}", report.history.last().map_or(0.0, |mark| mark.seconds))),
        ("error", format!("{:.6e}", report.residual)),
    ])
}
