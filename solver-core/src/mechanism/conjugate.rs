//! Bounds that Gauss-Seidel does not settle, such as a chain of stiff springs or a light shaft
//! between two clutches. `kernels/general/conjugate.cuh` is its twin for CUDA.
//!
//! Conjugate gradients solve for those within their ranges, and one that comes to an end of its range
//! stays there. Then a round of Gauss-Seidel lets go of those that should leave theirs.

use super::block::add_times;
use super::rig::{MOST_ROUNDS, SETTLED};
use super::{AddedMass, Bound, Rig, Row};
use bytemuck::{Pod, Zeroable};

/// Of conjugate gradients, in one pass.
const MOST_ITERATIONS: u32 = 20_000;

/// Each bound yields by this share of its own mobility, so that those that conflict stay finite.
const YIELD: f64 = 1e-12;

/// A bound within its range.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Unknown {
    pub bound: u64,
    pub diagonal: f64,
    pub residual: f64,
    pub direction: f64,
    /// What the directions do to its residual.
    pub response: f64,
}

impl Bound {
    fn is_free(&self, row: &Row) -> bool {
        self.is_held == 0 && self.least < row.impulse && row.impulse < self.most
    }
}

impl Rig {
    /// Whether the iterations have run out in some pass.
    pub(super) fn is_unsettled(&self) -> bool {
        self.bounds.first().is_some_and(|bound| bound.is_unsettled > 0)
    }

    #[inline(never)]
    pub(super) fn settle_bounds(&mut self, added: &AddedMass) {
        let mut left = if self.is_unsettled() { return } else { MOST_ITERATIONS };
        let free = |rig: &Self| -> Vec<bool> {
            rig.bounds.iter().map(|it| it.is_free(&rig.rows[it.row as usize])).collect()
        };
        for _ in 0..MOST_ROUNDS {
            while self.descend(added, &mut left) {}
            if left == 0 {
                self.bounds[0].is_unsettled = 1;
                return;
            }
            let (were_free, before) = (free(self), self.speeds.clone());
            if self.sweep_rows(false, 1) || free(self) == were_free {
                return;
            }
            let mut change = self.speeds.clone();
            add_times(&mut change, &before, -1.0);
            added.resist(self, &mut change);
            self.speeds = before;
            add_times(&mut self.speeds, &change, 1.0);
        }
    }

    /// Returns whether it has stopped at the end of a range.
    fn descend(&mut self, added: &AddedMass, left: &mut u32) -> bool {
        let Self { rows, weights, speeds, bounds, substep, .. } = self;
        let (mut unknowns, mut size, mut misfit) = (Vec::new(), 0.0, 0.0);
        for (index, bound) in (0..).zip(&*bounds) {
            let row = &rows[bound.row as usize];
            if bound.is_free(row) {
                let speed = row.speed(f64::from(*substep), weights, speeds);
                let residual = -(speed + bound.bias() + bound.softness * row.impulse);
                let diagonal = row.mobility + bound.softness;
                let direction = residual / diagonal;
                unknowns.push(Unknown {
                    bound: index,
                    diagonal,
                    residual,
                    direction,
                    response: 0.0,
                });
                size += row.impulse * row.impulse * row.mobility;
                misfit += residual * direction;
            }
        }
        let (enough, mut moved) = (SETTLED * misfit.max(size), vec![0.0; speeds.len()]);
        while misfit > enough && *left > 0 {
            *left -= 1;
            moved.fill(0.0);
            let Self { rows, weights, bounds, windows, .. } = &*self;
            windows.spread(weights, &mut moved, |moved| {
                for it in &unknowns {
                    rows[bounds[it.bound as usize].row as usize].kick(it.direction, weights, moved);
                }
            });
            added.resist(self, &mut moved);
            let Self { rows, weights, speeds, bounds, .. } = self;
            let (mut curvature, mut room, mut stop) = (0.0, f64::INFINITY, (0, 0.0));
            for it in &mut unknowns {
                let Bound { row, least, most, softness, .. } = bounds[it.bound as usize];
                let at = row as usize;
                it.response = rows[at].response(weights, &moved)
                    + (softness + YIELD * it.diagonal) * it.direction;
                curvature += it.direction * it.response;
                let end = if it.direction > 0.0 { most } else { least };
                let way = ((end - rows[at].impulse) / it.direction).abs();
                if way < room {
                    (room, stop) = (way, (at, end));
                }
            }
            let (length, before) = ((misfit / curvature).min(room), std::mem::take(&mut misfit));
            add_times(speeds, &moved, length);
            for it in &mut unknowns {
                rows[bounds[it.bound as usize].row as usize].impulse += length * it.direction;
                it.residual -= length * it.response;
                misfit += it.residual * it.residual / it.diagonal;
            }
            if length == room {
                rows[stop.0].impulse = stop.1;
                return true;
            }
            for it in &mut unknowns {
                it.direction = it.residual / it.diagonal + misfit / before * it.direction;
            }
        }
        false
    }
}
