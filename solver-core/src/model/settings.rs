//! Settings that say how a scene is computed and stored, not what is in it.

use crate::Origin;
use crate::plates::Integration;
use crate::shape::Narrow;

/// How contacts are solved.
#[derive(Clone, Debug, PartialEq)]
pub struct SolverSettings {
    /// The accuracy dial: the worst overlap allowed, over the smaller diameter.
    pub max_overlap: f64,
    /// Any but the default comes with a `tolerance`, and so does a `relaxation` other than 1.
    pub method: Method,
    /// The factor on the steps of Jacobi and Gauss-Seidel.
    pub relaxation: f64,
    /// Whether an interior-point method iterates on its linear systems.
    pub krylov: bool,
    pub friction_law: FrictionLaw,
    pub narrow_phase: Narrow,
    pub precision: Precision,
    /// Seconds; the dial chooses where this and the next two are unset.
    pub step: Option<f64>,
    /// Per step.
    pub substeps: Option<u32>,
    /// Sweeps per substep; with a `tolerance`, the most that a substep may take.
    pub iterations: Option<u32>,
    /// Asks for fully rigid contact, iterated to this relative residual.
    pub tolerance: Option<f64>,
    pub integration: Integration,
    /// The same, if the mechanism is to be stepped by it. Otherwise that is half-implicit.
    pub implicit_mechanism: Option<Integration>,
}

impl Default for SolverSettings {
    fn default() -> Self {
        Self {
            max_overlap: 0.005,
            method: Method::Pgs,
            relaxation: 1.0,
            krylov: false,
            friction_law: FrictionLaw::Coulomb,
            narrow_phase: Narrow::Gjk,
            precision: Precision::F32,
            step: None,
            substeps: None,
            iterations: None,
            tolerance: None,
            integration: Integration::default(),
            implicit_mechanism: None,
        }
    }
}

impl SolverSettings {
    /// Whether substeps take only the sweep that each back end has tuned.
    pub fn is_plain_gauss_seidel(&self) -> bool {
        self.method == Method::Pgs && self.relaxation == 1.0
    }

    /// What the method needs besides, for five contacts a body. Factors come on top.
    pub fn method_bytes_per_body(&self) -> u64 {
        match self.method.is_direct() {
            true => 40_000,
            false if self.is_plain_gauss_seidel() => 0,
            false => 2500,
        }
    }
}

/// The solvers of [`crate::solver`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Pgs,
    Ssor,
    Jacobi,
    Apgd,
    Spg,
    Pdip,
    Scip,
    Admm,
}

impl Method {
    pub const ALL: [Self; 8] = {
        use Method::*;
        [Pgs, Ssor, Jacobi, Apgd, Spg, Pdip, Scip, Admm]
    };

    pub fn name(self) -> &'static str {
        ["pgs", "ssor", "jacobi", "apgd", "spg", "pdip", "scip", "admm"][self as usize]
    }

    /// Whether it needs the Delassus operator as a matrix.
    pub fn is_direct(self) -> bool {
        self.is_interior() || self == Self::Admm
    }

    /// Whether it needs only products with the Delassus operator.
    pub fn is_gradient(self) -> bool {
        matches!(self, Self::Jacobi | Self::Apgd | Self::Spg)
    }

    pub fn is_interior(self) -> bool {
        matches!(self, Self::Pdip | Self::Scip)
    }

    /// Whether it takes a relaxation factor.
    pub fn relaxes(self) -> bool {
        matches!(self, Self::Pgs | Self::Ssor | Self::Jacobi)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrictionLaw {
    Coulomb,
    /// Anitescu's relaxation, which lifts a sliding contact by friction times slip per substep.
    Convex,
}

/// Of velocities and impulses within a step. Positions are always `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    F32,
    F64,
}

/// How the domain is shared among ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parallel {
    /// Ranks along each axis, and where that was asked for; unset, the bed's shape decides.
    pub grid: Option<([usize; 3], Origin)>,
    /// Whether MPI is handed a GPU's own memory.
    pub cuda_aware: bool,
}

/// What is stored and when. None of it changes the trajectory.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// Simulated seconds between frames; unset, only the first and last states are stored.
    pub every: Option<f64>,
    /// Simulated seconds between records of the series; unset, each step has one.
    pub series_every: Option<f64>,
    /// Wall-clock seconds between checkpoints.
    pub checkpoint_seconds: f64,
    /// Whether frames have each grain's stress.
    pub stress: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self { every: None, series_every: None, checkpoint_seconds: 600.0, stress: false }
    }
}
