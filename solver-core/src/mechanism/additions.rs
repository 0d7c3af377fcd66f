//! Adding forces and rows to a [`Rig`] that is being set up.

use super::block::dot;
use super::joint::Six;
use super::rig::{Rig, RigPart};
use super::rows::Row;
use crate::contact::scalar::greater;
use crate::pass::Plan;

/// The joints forbid a motion whose mobility is under this share of what it would be without them.
pub(super) const FORBIDDEN: f64 = 1e-14;

impl Rig {
    /// Adds a wrench on a part, times a factor with this mean and rate of change.
    pub(super) fn apply(&mut self, part: usize, wrench: &Six, [mean, rate]: [f64; 2], plan: &Plan) {
        let (RigPart { span, column, stride, .. }, substep) = (self.parts[part], self.law.substep);
        let first = mean - 0.5 * rate * (plan.step - substep);
        for (nth, coordinate) in self.coordinates[span.range()].iter_mut().enumerate() {
            let share = substep * self.columns[column as usize + nth * stride as usize].dot(wrench);
            coordinate.gain += share * first;
            coordinate.ramp += share * rate * substep;
        }
    }

    /// `terms` are what a unit impulse does to parts of at most two islands, and `rates` what other motion adds.
    pub(super) fn add_row(
        &mut self,
        terms: &[Option<(usize, Six)>],
        [rate, ramp]: [f64; 2],
        force: f64,
    ) {
        let first = self.weights.len();
        let impulse = force * self.law.substep;
        let mut row = Row { weights: first as u64, rate, ramp, impulse, ..Row::default() };
        for (part, wrench) in terms.iter().flatten() {
            let RigPart { base, ramp, span, column, stride, .. } = &self.parts[*part];
            row.rate += base.dot(wrench);
            row.ramp += ramp.dot(wrench);
            let each = (0..span.count)
                .map(|nth| self.columns[(column + nth * stride) as usize].dot(wrench));
            if span.count == 0 {
                continue;
            }
            if let Some(nth) = row.spans.iter().position(|known| known == span) {
                self.weights[first + nth * row.spans[0].count as usize..]
                    .iter_mut()
                    .zip(each)
                    .for_each(|(weight, more)| *weight += more);
            } else {
                row.spans[usize::from(row.spans[0].count > 0)] = *span;
                self.weights.extend(each);
            }
        }
        row.mobility = self.weights[first..].iter().map(|weight| weight * weight).sum();
        self.rows.push(row);
        if self.windows.are_two(&row) {
            let last = self.rows.len() - 1;
            self.rows[last].mobility = self.coupling(last, last);
        }
    }

    /// What a unit impulse along a row adds to the speed along a later one of the same parts.
    pub(super) fn coupling(&self, row: usize, later: usize) -> f64 {
        if self.windows.are_two(&self.rows[row]) {
            let [a, b] = [row, later].map(|at| self.windows.lift(&self.rows[at], &self.weights).0);
            return dot(&a, &b);
        }
        let [from, to, other] = [row, row + 1, later].map(|at| self.rows[at].weights as usize);
        self.weights[from..to].iter().zip(&self.weights[other..]).map(|(a, b)| a * b).sum()
    }

    /// Gives two rows the greatest mobility of any direction between them, and returns it.
    pub(super) fn share_mobility(&mut self, first: usize) -> f64 {
        let [a, b] = [first, first + 1].map(|at| self.rows[at].mobility);
        let greatest = greater([a, b, self.coupling(first, first + 1)]);
        self.rows[first..first + 2].iter_mut().for_each(|row| row.mobility = greatest);
        greatest
    }
}
