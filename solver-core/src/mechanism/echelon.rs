//! Gaussian elimination of linear equations that may repeat each other or leave variables free.

use std::ops::Range;

/// Equations, each with two right-hand sides.
#[derive(Clone, Debug, Default)]
pub(super) struct Echelon {
    width: usize,
    entries: Vec<f64>,
    lines: Vec<Line>,
    /// Each is 1, and has only zeros in the lines that come after it.
    pivots: Vec<Pivot>,
    /// What was done, in order: a line, a pivot, and how many times that pivot's line was taken
    /// from it, or what it was divided by if it is that line.
    log: Vec<(usize, usize, f64)>,
    /// The lines before this one have been eliminated.
    done: usize,
}

#[derive(Clone, Debug)]
struct Line {
    /// Its entries are zero outside these.
    columns: Range<usize>,
    sides: [f64; 2],
    is_pivot: bool,
    /// The first line that was eliminated with it, and how long the log then became.
    batch: (usize, usize),
}

#[derive(Clone, Copy, Debug)]
struct Pivot {
    line: usize,
    column: usize,
}

impl Echelon {
    pub fn new(width: usize, lines: usize) -> Self {
        Self {
            width,
            entries: vec![0.0; width * lines],
            lines: Vec::with_capacity(lines),
            pivots: Vec::with_capacity(width.min(lines)),
            log: Vec::with_capacity(4 * lines),
            done: 0,
        }
    }

    /// Begins an equation.
    pub fn open(&mut self, sides: [f64; 2]) {
        self.lines.push(Line {
            columns: Range { start: self.width, end: 0 },
            sides,
            is_pivot: false,
            batch: (self.done, 0),
        });
    }

    /// Adds a term to the last equation.
    #[inline]
    pub fn add(&mut self, column: usize, entry: f64) {
        let line = self.lines.len() - 1;
        let columns = &mut self.lines[line].columns;
        *columns = columns.start.min(column)..columns.end.max(column + 1);
        self.entries[line * self.width + column] += entry;
    }

    /// Takes these from the last equation's right-hand sides.
    #[inline]
    pub fn take(&mut self, known: [f64; 2]) {
        if let Some(Line { sides, .. }) = self.lines.last_mut() {
            *sides = [sides[0] - known[0], sides[1] - known[1]];
        }
    }

    /// Eliminates the new equations, greatest entry first. One that is left with none over
    /// `least` says nothing new, and is dropped.
    pub fn eliminate(&mut self, least: f64) {
        let new = std::mem::replace(&mut self.done, self.lines.len())..self.lines.len();
        for line in new.clone() {
            for pivot in 0..self.pivots.len() {
                if self.entries[line * self.width + self.pivots[pivot].column] != 0.0 {
                    self.subtract(line, pivot);
                }
            }
        }
        loop {
            let (mut best, mut greatest) = (None, least);
            for line in new.clone().filter(|&line| !self.lines[line].is_pivot) {
                for column in self.lines[line].columns.clone() {
                    let size = self.entries[line * self.width + column].abs();
                    if size > greatest {
                        (best, greatest) = (Some(Pivot { line, column }), size);
                    }
                }
            }
            let Some(pivot @ Pivot { line, column }) = best else {
                return self.lines[new].iter_mut().for_each(|it| it.batch.1 = self.log.len());
            };
            let Line { columns, sides, is_pivot, .. } = &mut self.lines[line];
            let entries = &mut self.entries[line * self.width..];
            let (value, index) = (entries[column], self.pivots.len());
            let factor = value.recip();
            entries[columns.clone()].iter_mut().chain(sides).for_each(|entry| *entry *= factor);
            (entries[column], *is_pivot) = (1.0, true);
            self.log.push((line, index, value));
            self.pivots.push(pivot);
            for other in new.clone() {
                if !self.lines[other].is_pivot {
                    self.subtract(other, index);
                }
            }
        }
    }

    fn subtract(&mut self, line: usize, pivot: usize) {
        let Pivot { line: from, column } = self.pivots[pivot];
        let factor = self.entries[line * self.width + column];
        let Line { columns, sides, .. } = self.lines[from].clone();
        for column in columns.clone() {
            self.entries[line * self.width + column] -=
                factor * self.entries[from * self.width + column];
        }
        let mine = &mut self.lines[line];
        mine.columns = mine.columns.start.min(columns.start)..mine.columns.end.max(columns.end);
        mine.sides = [0, 1].map(|side| mine.sides[side] - factor * sides[side]);
        self.log.push((line, pivot, factor));
    }

    /// The least that a line was divided by, or 1.
    pub fn least_pivot(&self) -> f64 {
        let divisions =
            self.log.iter().filter(|(line, pivot, _)| self.pivots[*pivot].line == *line);
        divisions.map(|(.., value)| value.abs()).fold(1.0, f64::min)
    }

    /// How many equations were not dropped.
    pub fn rank(&self) -> usize {
        self.pivots.len()
    }

    /// The equations that were.
    pub fn repeats(&self) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(|&line| !self.lines[line].is_pivot)
    }

    /// For one of those, adds to `multipliers` the multiple of each equation that makes their sum
    /// vanish. They must all be zero before. Returns the equations beyond which they still are.
    pub fn cancel(&self, repeat: usize, multipliers: &mut [f64]) -> Range<usize> {
        let ((mut first, end), mut last) = (self.lines[repeat].batch, repeat);
        multipliers[repeat] = 1.0;
        for &(line, pivot, factor) in self.log[..end].iter().rev() {
            if line < first {
                break;
            }
            let (multiplier, from) = (multipliers[line], self.pivots[pivot].line);
            if multiplier == 0.0 {
                continue;
            } else if from == line {
                multipliers[line] /= factor;
            } else {
                multipliers[from] -= factor * multiplier;
                (first, last) = (first.min(self.lines[from].batch.0), last.max(from));
            }
        }
        first..last + 1
    }

    /// How many variables are free.
    pub fn freedom(&self) -> usize {
        self.width - self.pivots.len()
    }

    /// For each variable, its value in each of [`Self::freedom`] solutions without a right-hand
    /// side, and then in one for each side.
    pub fn solutions(&self) -> Vec<f64> {
        let count = self.freedom() + 2;
        let (mut values, mut bound) = (vec![0.0; self.width * count], vec![false; self.width]);
        self.pivots.iter().for_each(|pivot| bound[pivot.column] = true);
        for (solution, column) in (0..self.width).filter(|&column| !bound[column]).enumerate() {
            values[column * count + solution] = 1.0;
        }
        for &Pivot { line, column } in self.pivots.iter().rev() {
            values[(column + 1) * count - 2..][..2].copy_from_slice(&self.lines[line].sides);
            for other in self.lines[line].columns.clone().filter(|&other| other != column) {
                let entry = self.entries[line * self.width + other];
                for solution in 0..if entry == 0.0 { 0 } else { count } {
                    values[column * count + solution] -= entry * values[other * count + solution];
                }
            }
        }
        values
    }

    /// The multiple of each equation that makes their left-hand sides add up to `sum`. Those that
    /// were dropped get none.
    pub fn multipliers(&self, mut sum: Vec<f64>) -> Vec<f64> {
        let mut shares = Vec::with_capacity(self.pivots.len());
        for &Pivot { line, column } in &self.pivots {
            let share = *shares.push_mut(sum[column]);
            for column in self.lines[line].columns.clone() {
                sum[column] -= share * self.entries[line * self.width + column];
            }
        }
        let mut multipliers = vec![0.0; self.lines.len()];
        for &(line, pivot, factor) in self.log.iter().rev() {
            if self.pivots[pivot].line == line {
                multipliers[line] = shares[pivot] / factor;
            } else {
                shares[pivot] -= factor * multipliers[line];
            }
        }
        multipliers
    }
}
