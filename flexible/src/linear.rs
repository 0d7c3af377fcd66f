//! The solvers of Newton's linear systems.

use crate::matrix::{Matrix, dot, plus};
use crate::{Block, Fault, Vec3};
use scree_factorise::{Factors, Pattern};

/// MINRES stops once the residual is this share of the right-hand side.
const TOLERANCE: f64 = 1e-11;

/// Or fails, after this many iterations for each unknown.
const MOST_ITERATIONS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinearSolver {
    /// Sparse Cholesky, whose ordering is found once. The matrix must be positive definite.
    Direct,
    /// The matrix may be indefinite, and singular too if the system has a solution.
    Minres,
}

/// A matrix that is ready to be solved with.
pub(crate) enum Prepared {
    Direct(Factors),
    /// With the inverses of its diagonal blocks.
    Minres(Matrix, Vec<Block>),
}

impl LinearSolver {
    pub(crate) fn prepare(self, matrix: Matrix, pattern: &mut Pattern) -> Result<Prepared, Fault> {
        if self == Self::Direct {
            return pattern
                .cholesky(&matrix.numbers())
                .map(Prepared::Direct)
                .map_err(|_| Fault::Singular);
        }
        // The row of a constraint has nothing on the diagonal.
        let inverse =
            |at| matrix.diagonal(at).cholesky().map_or(Block::identity(), |it| it.inverse());
        let inverses = (0..matrix.size()).map(inverse).collect();
        Ok(Prepared::Minres(matrix, inverses))
    }

    /// Solves one system. An iterative solver starts from `guess`.
    pub fn solve(self, matrix: Matrix, side: &[Vec3], guess: &[Vec3]) -> Result<Vec<Vec3>, Fault> {
        let (starts, rows) = matrix.pattern();
        self.prepare(matrix, &mut Pattern::new(starts, rows))?.solve(side, Some(guess))
    }
}

impl Prepared {
    pub fn solve(&self, side: &[Vec3], guess: Option<&[Vec3]>) -> Result<Vec<Vec3>, Fault> {
        match self {
            Self::Direct(factors) => {
                let mut numbers: Vec<f64> = side.iter().flatten().copied().collect();
                factors.solve(&mut numbers);
                Ok(numbers.chunks_exact(3).map(Vec3::from_column_slice).collect())
            }
            Self::Minres(matrix, inverses) => {
                let start = guess.map_or_else(|| vec![Vec3::zeros(); side.len()], <[Vec3]>::to_vec);
                minres(matrix, inverses, side, start)
            }
        }
    }
}

/// Paige and Saunders's (1975) method: Lanczos's process, whose tridiagonal matrix is factorised by
/// plane rotations as it grows.
fn minres(
    matrix: &Matrix,
    inverses: &[Block],
    side: &[Vec3],
    mut solution: Vec<Vec3>,
) -> Result<Vec<Vec3>, Fault> {
    let scaled = |vector: &[Vec3]| -> Vec<Vec3> {
        inverses.iter().zip(vector).map(|(it, v)| it * v).collect()
    };
    let zeros = vec![Vec3::zeros(); side.len()];
    let mut basis = plus(side, -1.0, &matrix.times(&solution));
    let mut dual = scaled(&basis);
    let mut length = dot(&basis, &dual).sqrt();
    let enough = TOLERANCE * dot(side, &scaled(side)).sqrt().max(1e-3 * length);
    let (mut last_basis, mut directions, mut residual) =
        (zeros.clone(), [zeros.clone(), zeros], length);
    let ([mut cosine, mut last_cosine], [mut sine, mut last_sine]) = ([1.0; 2], [0.0; 2]);
    for _ in 0..MOST_ITERATIONS * 3 * side.len() {
        if residual.abs() <= enough {
            return Ok(solution);
        }
        basis.iter_mut().chain(&mut dual).for_each(|it| *it /= length);
        let product = matrix.times(&dual);
        let diagonal = dot(&product, &dual);
        let next = plus(&plus(&product, -diagonal, &basis), -length, &last_basis);
        let next_dual = scaled(&next);
        let next_length = dot(&next, &next_dual).max(0.0).sqrt();

        let pivot = cosine * diagonal - last_cosine * sine * length;
        let (above, top) = (sine * diagonal + last_cosine * cosine * length, last_sine * length);
        let turned = pivot.hypot(next_length);
        (last_cosine, last_sine, cosine, sine) =
            (cosine, sine, pivot / turned, next_length / turned);
        let mut direction = plus(&plus(&dual, -above, &directions[1]), -top, &directions[0]);
        direction.iter_mut().for_each(|it| *it /= turned);
        (solution, residual) = (plus(&solution, cosine * residual, &direction), -sine * residual);

        directions = [std::mem::take(&mut directions[1]), direction];
        (last_basis, basis, dual, length) = (basis, next, next_dual, next_length);
    }
    Err(Fault::Singular)
}
