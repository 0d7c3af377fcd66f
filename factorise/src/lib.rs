//! Sparse Cholesky and LU factorisations, by faer, on one thread.
//!
//! This is a crate of its own so that faer's generic code is compiled once, and not again
//! whenever a solver changes.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, LltRef, SymbolicCholesky, factorize_symbolic_cholesky,
};
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::sparse::linalg::{LuError, SupernodalThreshold};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};
use std::sync::Arc;

/// Why there are no factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Or, for Cholesky, not positive definite.
    Singular,
    OutOfMemory,
}

/// Where a square matrix has entries. Its orderings are found once, when first needed.
pub struct Pattern {
    entries: SymbolicSparseColMat<usize>,
    /// When Cholesky works on dense blocks.
    blocks: SupernodalThreshold,
    cholesky: Option<Arc<SymbolicCholesky<usize>>>,
    lu: Option<SymbolicLu<usize>>,
}

/// A factorised matrix.
pub struct Factors(Kind);

enum Kind {
    Cholesky(Arc<SymbolicCholesky<usize>>, Vec<f64>),
    Lu(Box<Lu<usize, f64>>),
}

impl Pattern {
    /// From compressed columns. It panics unless each column's rows are in range and ascend.
    pub fn new(starts: Vec<usize>, rows: Vec<usize>) -> Self {
        let size = starts.len() - 1;
        let entries = SymbolicSparseColMat::new_checked(size, size, starts, None, rows);
        Self { entries, blocks: SupernodalThreshold::AUTO, cholesky: None, lu: None }
    }

    /// The same for a matrix that is made of dense blocks, however small it is.
    pub fn of_blocks(starts: Vec<usize>, rows: Vec<usize>) -> Self {
        Self { blocks: SupernodalThreshold::FORCE_SUPERNODAL, ..Self::new(starts, rows) }
    }

    /// Reads only the lower triangle.
    pub fn cholesky(&mut self, values: &[f64]) -> Result<Factors, Failure> {
        let entries = self.entries.as_ref();
        let settings = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: self.blocks,
            ..Default::default()
        };
        let find = || {
            factorize_symbolic_cholesky(entries, Side::Lower, Default::default(), settings)
                .map(Arc::new)
        };
        let ordering =
            self.cholesky.clone().map_or_else(find, Ok).map_err(|_| Failure::OutOfMemory)?;
        let (ordering, mut factors) = (self.cholesky.insert(ordering).clone(), Vec::new());
        factors.try_reserve_exact(ordering.len_val()).map_err(|_| Failure::OutOfMemory)?;
        factors.resize(ordering.len_val(), 0.0);
        let room = ordering.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
        let done = ordering.factorize_numeric_llt(
            &mut factors,
            SparseColMatRef::new(entries, values),
            Side::Lower,
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::try_new(room).map_err(|_| Failure::OutOfMemory)?),
            Default::default(),
        );
        done.map_err(|_| Failure::Singular)?;
        Ok(Factors(Kind::Cholesky(ordering, factors)))
    }

    /// With partial pivoting. A pivot of zero shows only as a solution that is not finite.
    pub fn lu(&mut self, values: &[f64]) -> Result<Factors, Failure> {
        let entries = self.entries.as_ref();
        let ordering = self.lu.clone().map_or_else(|| SymbolicLu::try_new(entries), Ok);
        let ordering = self.lu.insert(ordering.map_err(|_| Failure::OutOfMemory)?).clone();
        match Lu::try_new_with_symbolic(ordering, SparseColMatRef::new(entries, values)) {
            Ok(factors) => Ok(Factors(Kind::Lu(Box::new(factors)))),
            Err(LuError::SymbolicSingular { .. }) => Err(Failure::Singular),
            Err(LuError::Generic(_)) => Err(Failure::OutOfMemory),
        }
    }
}

impl Factors {
    /// Replaces a right-hand side by the solution.
    pub fn solve(&self, vector: &mut [f64]) {
        let size = vector.len();
        let column = MatMut::from_column_major_slice_mut(vector, size, 1);
        match &self.0 {
            Kind::Cholesky(ordering, factors) => {
                let room = &mut MemBuffer::new(ordering.solve_in_place_scratch::<f64>(1, Par::Seq));
                LltRef::new(ordering, factors).solve_in_place_with_conj(
                    Conj::No,
                    column,
                    Par::Seq,
                    MemStack::new(room),
                )
            }
            Kind::Lu(factors) => factors.solve_in_place(column),
        }
    }
}
