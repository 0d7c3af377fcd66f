//! `[solver]`, `[parallel]` and `[output]`.

use super::fields::{Fields, Item};
use super::integration;
use scree_core::Result;
use scree_core::model::{FrictionLaw, Method, Narrow, Output, Parallel, Precision, SolverSettings};

/// The tolerance of a method that needs one and is given none.
const TOLERANCE: f64 = 1e-6;

const LAWS: [(&str, FrictionLaw); 2] =
    [("coulomb", FrictionLaw::Coulomb), ("convex", FrictionLaw::Convex)];

const NARROW: [(&str, Narrow); 2] = [("gjk", Narrow::Gjk), ("ratio", Narrow::Ratio)];

const PRECISIONS: [(&str, Precision); 2] = [("f32", Precision::F32), ("f64", Precision::F64)];

pub(super) fn solver(root: &Fields) -> Result<SolverSettings> {
    let fields = root.need("solver", "{}")?.any_table()?;
    let keys = [
        "max_overlap",
        "method",
        "relaxation",
        "krylov",
        "friction_law",
        "narrow_phase",
        "precision",
        "step",
        "substeps",
        "iterations",
        "tolerance",
    ];
    fields.allow(&[&keys[..], &integration::KEYS].concat())?;
    let max_overlap = fields.or("max_overlap", SolverSettings::default().max_overlap, |item| {
        item.within(1e-6..=0.2, ", as a fraction of a diameter: 0.005 is 0.5 %")
    })?;
    let methods = Method::ALL.map(|method| (method.name(), method));
    let method = fields.or("method", "pgs", |item| item.choice("method", &methods))?;
    let relaxation = fields.optional("relaxation", |item| match method.relaxes() {
        true => item.within(0.01..=1.99, ""),
        false => Err(item.error("is only for the methods \"pgs\", \"ssor\" and \"jacobi\"")),
    })?;
    let relaxation = relaxation.unwrap_or(1.0);
    let krylov = fields.optional("krylov", |item| match item.flag()? {
        true if !method.is_interior() => {
            Err(item.error("is only for the methods \"pdip\" and \"scip\""))
        }
        krylov => Ok(krylov),
    })?;
    let read = |item: &Item| item.within(1e-16..=1.0, "");
    let tolerance = match method == Method::Pgs && relaxation == 1.0 {
        true => fields.optional("tolerance", read)?,
        false => Some(fields.or("tolerance", TOLERANCE, read)?),
    };
    let precision = if tolerance.is_some() { "f64" } else { "f32" };
    let count = |item: &Item| item.whole(1..=1_000_000_000).map(|count| count as u32);
    let (integration, implicit_mechanism) = integration::read(root, &fields)?;
    Ok(SolverSettings {
        narrow_phase: fields
            .or("narrow_phase", "gjk", |item| item.choice("narrow phase", &NARROW))?,
        max_overlap,
        method,
        relaxation,
        krylov: krylov.unwrap_or(false),
        friction_law: fields.or("friction_law", "coulomb", |item| item.choice("law", &LAWS))?,
        precision: fields
            .or("precision", precision, |item| item.choice("precision", &PRECISIONS))?,
        step: fields.optional("step", |item| item.within(1e-12..=1e6, " s"))?,
        substeps: fields.optional("substeps", count)?,
        iterations: fields.optional("iterations", count)?,
        tolerance,
        integration,
        implicit_mechanism,
    })
}

pub(super) fn parallel(root: &Fields) -> Result<Parallel> {
    let Some(fields) = root.optional("parallel", |item| item.table(&["grid", "cuda_aware"]))?
    else {
        return Ok(Parallel::default());
    };
    let grid = fields.optional("grid", |item| {
        let ranks = |item: &Item| item.whole(1..=100_000).map(|ranks| ranks as usize);
        Ok((item.array("the ranks along each axis, as in [2, 2, 4]", ranks)?, item.origin()))
    })?;
    Ok(Parallel { grid, cuda_aware: fields.optional("cuda_aware", Item::flag)?.unwrap_or(false) })
}

pub(super) fn output(root: &Fields) -> Result<Output> {
    let fields = root.need("output", "{}")?.table(&[
        "every",
        "series_every",
        "checkpoint_seconds",
        "stress",
    ])?;
    let seconds = Output::default().checkpoint_seconds;
    Ok(Output {
        every: fields.optional("every", Item::positive)?,
        series_every: fields.optional("series_every", Item::positive)?,
        checkpoint_seconds: fields.or("checkpoint_seconds", seconds, |item| item.not_negative())?,
        stress: fields.optional("stress", Item::flag)?.unwrap_or(false),
    })
}
