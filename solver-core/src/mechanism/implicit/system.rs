//! The linear system of one of Newton's iterations, and its two solvers.

use crate::Vec3;
use crate::plates::LinearSolver;
use nalgebra::{Matrix3, Matrix6};
use scree_factorise::Pattern;
use scree_flexible::Matrix;

/// Six unknowns for each free part, and then a multiplier for each equation. As long as there are
/// as many entries, they must be the same and in the same order, zeros too.
#[derive(Default)]
pub(super) struct System {
    /// Rows, columns and numbers to be summed.
    entries: Vec<(usize, usize, f64)>,
    pub side: Vec<f64>,
    /// The direct solver's, with each entry's place among its numbers and the count of those.
    pattern: Option<(Pattern, Vec<usize>, usize)>,
}

impl System {
    pub fn begin(&mut self, size: usize) {
        self.entries.clear();
        self.side.clear();
        self.side.resize(size, 0.0);
    }

    pub fn add(&mut self, row: usize, column: usize, number: f64) {
        self.entries.push((row, column, number));
    }

    pub fn add_block(&mut self, row: usize, column: usize, block: &Matrix6<f64>) {
        (0..36).for_each(|at| self.add(row + at % 6, column + at / 6, block[at]));
    }

    /// `masses` has one for each of the parts' unknowns. MINRES starts from `guess`, and needs a
    /// symmetric matrix. None if there is no solution.
    pub fn solve(
        &mut self,
        solver: LinearSolver,
        masses: &[f64],
        guess: &[f64],
    ) -> Option<Vec<f64>> {
        let scales = self.scales(masses);
        self.entries.iter_mut().for_each(|(row, column, it)| *it *= scales[*row] * scales[*column]);
        let side = self.side.iter().zip(&scales).map(|(side, scale)| side * scale).collect();
        let solution = match solver {
            LinearSolver::Direct => self.factorise(side)?,
            LinearSolver::Minres => {
                let guess = guess.iter().zip(&scales).map(|(guess, scale)| guess / scale);
                self.iterate(side, guess.collect())?
            }
        };
        let solution: Vec<_> = solution.iter().zip(&scales).map(|(it, scale)| it * scale).collect();
        solution.iter().all(|it| it.is_finite()).then_some(solution)
    }

    /// They give the parts a unit diagonal, and the equations rows of unit length.
    fn scales(&self, masses: &[f64]) -> Vec<f64> {
        let (parts, mut squares) = (masses.len(), vec![0.0; self.side.len()]);
        let diagonal = self.entries.iter().filter(|it| it.0 == it.1);
        diagonal.for_each(|&(row, _, number)| squares[row] += number);
        squares.iter_mut().zip(masses).for_each(|(square, &mass)| *square = mass.max(*square));
        for &(row, column, number) in self.entries.iter().filter(|it| it.0 >= parts && it.1 < parts)
        {
            squares[row] += number * number / squares[column];
        }
        squares.into_iter().map(|square| square.sqrt().recip()).collect()
    }

    fn factorise(&mut self, mut side: Vec<f64>) -> Option<Vec<f64>> {
        let entries = &self.entries;
        self.pattern.take_if(|(_, places, _)| places.len() != entries.len());
        let (pattern, places, count) = self.pattern.get_or_insert_with(|| {
            let mut all: Vec<_> = entries.iter().map(|it| (it.1, it.0)).collect();
            all.sort_unstable();
            all.dedup();
            let starts = (0..=side.len()).map(|column| all.partition_point(|it| it.0 < column));
            let places =
                entries.iter().map(|it| all.partition_point(|&other| other < (it.1, it.0)));
            let rows = all.iter().map(|it| it.1).collect();
            (Pattern::new(starts.collect(), rows), places.collect(), all.len())
        });
        let mut numbers = vec![0.0; *count];
        places.iter().zip(entries).for_each(|(&place, entry)| numbers[place] += entry.2);
        pattern.lu(&numbers).ok()?.solve(&mut side);
        Some(side)
    }

    fn iterate(&self, side: Vec<f64>, guess: Vec<f64>) -> Option<Vec<f64>> {
        let size = side.len().div_ceil(3);
        let padding = (side.len()..3 * size).map(|row| (row, row, 1.0));
        let lower = self.entries.iter().copied().filter(|it| it.0 / 3 >= it.1 / 3 && it.2 != 0.0);
        let mut matrix = Matrix::new(size, lower.clone().map(|it| [it.0 / 3, it.1 / 3]));
        for (row, column, number) in lower.chain(padding) {
            let mut block = Matrix3::zeros();
            block[(row % 3, column % 3)] = number;
            matrix.add([row / 3, column / 3], &block);
        }
        let [side, guess] = [side, guess].map(|mut numbers| {
            numbers.resize(3 * size, 0.0);
            numbers.chunks_exact(3).map(Vec3::from_column_slice).collect::<Vec<_>>()
        });
        let solution = LinearSolver::Minres.solve(matrix, &side, &guess).ok()?;
        Some(solution.iter().flatten().copied().collect())
    }
}
