//! The constants that the solver's kernels read.

use crate::device::arguments;
use scree_core::Model;
use scree_core::backend::SubstepLaw;
use scree_core::contact::law::Substep;
pub(crate) use scree_core::contact::scalar::Scalar as Real;
use scree_core::model::FrictionLaw;

/// A [`SubstepLaw`] in the sweep's precision.
#[repr(C)]
pub(crate) struct Law<T> {
    substep: Substep<T>, // flattened
    /// What gravity adds to a velocity in a substep.
    fall: [T; 3],
    /// 1 or 0.
    convex: T,
}

impl<T: Real> Law<T> {
    pub fn new(law: &SubstepLaw, model: &Model) -> Self {
        Self {
            substep: Substep::new(law),
            fall: [0, 1, 2].map(|axis| T::of(model.gravity[axis] * law.substep)),
            convex: T::of((model.solver.friction_law == FrictionLaw::Convex).into()),
        }
    }

    pub fn is_rigid(&self) -> bool {
        self.substep.keep == T::ONE
    }
}

arguments!(Law<T>);
