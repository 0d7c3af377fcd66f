//! A contact problem with its matrix, as FCLIB keeps one.

use super::{Cone, Report};
use crate::Vec3;
use crate::model::Method;
use nalgebra_sparse::CsrMatrix;

/// `u = delassus x + free`, with three numbers for each contact, the normal one first.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Positive semi-definite, with three rows and columns for each cone.
    pub delassus: CsrMatrix<f64>,
    /// The velocities without impulses, one for each cone.
    pub free: Vec<Vec3>,
    pub cones: Vec<Cone>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub impulses: Vec<Vec3>,
    pub velocities: Vec<Vec3>,
    pub report: Report,
    /// The methods that ran, in the order in which they first did.
    pub methods: Vec<Method>,
}
