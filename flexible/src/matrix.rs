//! A sparse symmetric matrix of 3 x 3 blocks, whose pattern stays as it is.

use crate::{Block, Vec3};

/// It stores the blocks on and under the diagonal, column by column.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// Where each column's blocks begin, and after those where the last ends.
    starts: Vec<usize>,
    rows: Vec<usize>,
    pub(crate) blocks: Vec<Block>,
}

impl Matrix {
    /// All zeros. It has room for the diagonal, and for these rows and columns.
    pub fn new(size: usize, entries: impl Iterator<Item = [usize; 2]>) -> Self {
        let lower = entries.map(|[a, b]| [a.min(b), a.max(b)]);
        let mut entries: Vec<_> = lower.chain((0..size).map(|at| [at; 2])).collect();
        entries.sort_unstable();
        entries.dedup();
        Self {
            starts: (0..=size).map(|column| entries.partition_point(|it| it[0] < column)).collect(),
            rows: entries.iter().map(|entry| entry[1]).collect(),
            blocks: vec![Block::zeros(); entries.len()],
        }
    }

    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// Adds a block, and so its transpose across the diagonal. It panics where there is no room.
    #[inline]
    pub fn add(&mut self, place: [usize; 2], block: &Block) {
        self.add_at(self.slot(place), place, block);
    }

    /// Where the block of a row and a column is stored, or its transpose.
    pub(crate) fn slot(&self, [row, column]: [usize; 2]) -> usize {
        let found = self.rows_in(row.min(column)).binary_search(&row.max(column));
        self.starts[row.min(column)] + found.expect("it is in the pattern")
    }

    #[inline]
    pub(crate) fn add_at(&mut self, slot: usize, [row, column]: [usize; 2], block: &Block) {
        self.blocks[slot] += if row >= column { *block } else { block.transpose() };
    }

    /// The row and the column of each stored block.
    pub(crate) fn places(&self) -> impl Iterator<Item = [usize; 2]> {
        let column = |column: usize| self.rows_in(column).iter().map(move |&row| [row, column]);
        (0..self.size()).flat_map(column)
    }

    fn rows_in(&self, column: usize) -> &[usize] {
        &self.rows[self.starts[column]..self.starts[column + 1]]
    }

    pub(crate) fn diagonal(&self, at: usize) -> &Block {
        &self.blocks[self.starts[at]]
    }

    pub fn times(&self, vector: &[Vec3]) -> Vec<Vec3> {
        self.product(&self.blocks, vector, |block, it| block * it, |block, it| block.tr_mul(it))
    }

    /// That of a matrix with this pattern and these `entries`, and their transposes.
    #[inline]
    pub(crate) fn product<E>(
        &self,
        entries: &[E],
        vector: &[Vec3],
        times: impl Fn(&E, &Vec3) -> Vec3,
        transposed: impl Fn(&E, &Vec3) -> Vec3,
    ) -> Vec<Vec3> {
        let mut product = vec![Vec3::zeros(); vector.len()];
        for (column, factor) in vector.iter().enumerate() {
            let own = &entries[self.starts[column]..self.starts[column + 1]];
            let mut sum = times(&own[0], factor);
            for (&row, entry) in self.rows_in(column).iter().zip(own).skip(1) {
                product[row] += times(entry, factor);
                sum += transposed(entry, &vector[row]);
            }
            product[column] += sum;
        }
        product
    }

    /// The starts and the rows of its numbers, in compressed columns.
    pub(crate) fn pattern(&self) -> (Vec<usize>, Vec<usize>) {
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for column in 0..3 * self.size() {
            rows.extend(self.rows_in(column / 3).iter().flat_map(|row| 3 * row..3 * row + 3));
            starts.push(rows.len());
        }
        (starts, rows)
    }

    /// The numbers, in that order.
    pub(crate) fn numbers(&self) -> Vec<f64> {
        let mut numbers = Vec::with_capacity(9 * self.blocks.len());
        for column in 0..3 * self.size() {
            for block in &self.blocks[self.starts[column / 3]..self.starts[column / 3 + 1]] {
                numbers.extend_from_slice(&block.as_slice()[3 * (column % 3)..][..3]);
            }
        }
        numbers
    }
}

pub(crate) fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

/// `a + factor b`.
pub(crate) fn plus(a: &[Vec3], factor: f64, b: &[Vec3]) -> Vec<Vec3> {
    a.iter().zip(b).map(|(a, b)| a + b * factor).collect()
}
