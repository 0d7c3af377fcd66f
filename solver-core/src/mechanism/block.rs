//! A small dense matrix whose columns are turned by Householder's reflections.

use std::ops::{Index, IndexMut, Range};

/// What is left of a row is rounding if it is under this share of the row.
const NOISE: f64 = 1e-14;

/// A square under this counts as zero, well before it would underflow.
pub(super) const TINY: f64 = 1e-200;

/// It is indexed by row.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub width: usize,
    pub entries: Vec<f64>,
}

/// In four sums, which the processor adds side by side.
#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let count = a.len().min(b.len());
    let ((a, rest_of_a), (b, rest_of_b)) =
        (a[..count].as_chunks::<4>(), b[..count].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    let sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    rest_of_a.iter().zip(rest_of_b).fold(sum, |sum, (a, b)| sum + a * b)
}

#[inline(always)]
pub(super) fn add_times(sum: &mut [f64], terms: &[f64], factor: f64) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

impl Block {
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { width, entries: vec![0.0; height * width] }
    }

    /// So many rows of zeros, and under them the identity. That then records the reflections.
    pub fn over_identity(height: usize, width: usize) -> Self {
        let mut block = Self::zeros(height + width, width);
        (0..width).for_each(|at| block[height + at][at] = 1.0);
        block
    }

    /// Turns the columns from `column` on so that `row` has only zeros after that one. The greatest
    /// entry goes first, which keeps light and heavy parts apart (Powell and Reid 1969).
    pub fn reflect(&mut self, row: usize, column: usize) {
        let mut mirror = self[row][column..].to_vec();
        let greatest =
            (0..mirror.len()).fold(0, |a, b| if mirror[b].abs() > mirror[a].abs() { b } else { a });
        mirror.swap(0, greatest);
        let length = dot(&mirror, &mirror).sqrt().copysign(mirror[0]);
        mirror[0] += length;
        let scale = (length * mirror[0]).recip();
        for other in self.entries.chunks_exact_mut(self.width).map(|it| &mut it[column..]) {
            other.swap(0, greatest);
            add_times(other, &mirror, -scale * dot(other, &mirror));
        }
        self[row][column + 1..].fill(0.0);
    }

    /// Turns the columns from `first` on so that these rows need only a few of them, and returns
    /// those.
    pub fn compress(&mut self, rows: impl Iterator<Item = usize>, first: usize) -> Range<usize> {
        let mut end = first;
        for row in rows {
            let (whole, rest) = (&self[row], &self[row][end..]);
            if dot(rest, rest) > (NOISE * NOISE * dot(whole, whole)).max(TINY) {
                self.reflect(row, end);
                end += 1;
            }
        }
        first..end
    }
}

impl Index<usize> for Block {
    type Output = [f64];

    #[inline]
    fn index(&self, row: usize) -> &[f64] {
        &self.entries[row * self.width..][..self.width]
    }
}

impl IndexMut<usize> for Block {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.entries[row * self.width..][..self.width]
    }
}
