//! A substep's contacts as rows, for the methods and files that need a matrix.

use super::super::records::MOBILITY;
use super::Operator;
use super::frame::Packet;
use super::walk::Access;
use crate::simd::{LANES, Real, Relative};
use scree_core::solver::{Criterion, Problem, Report, Row, Task, WALL};
use scree_core::{Result, Vec3};

/// Single precision holds this many bits of a slot's number exactly.
const HALF: u32 = 16;

/// The name and the inverse mass that a record carries in place of its velocity.
pub(in crate::solver) fn named<T: Real>(record: [T; 8]) -> (u64, f64) {
    let [rank, high, low, _, mobility, ..] = record.map(T::wide);
    (((rank as u64) << HALF | high as u64) << HALF | low as u64, mobility)
}

impl<T: Real> Operator<'_, T> {
    /// This rank's contacts, with the impulses of the substep before.
    pub fn rows(&mut self) -> Vec<Row> {
        let mut rows: Vec<_> = self.constraint_rows().into_iter().map(|(_, row)| row).collect();
        self.add_general_rows(&mut rows);
        rows
    }

    /// Each with the number of its constraint.
    fn constraint_rows(&mut self) -> Vec<(usize, Row)> {
        // In place of its velocity each grain carries its name and mass, which the seam then
        // hands on to its copies.
        let rank = self.halo.comm().rank();
        for (slot, record) in self.scratch.now.iter_mut().enumerate() {
            let name = [rank, slot >> HALF, slot % (1 << HALF)].map(|part| T::of(part as f64));
            record.0[..MOBILITY].copy_from_slice(&name);
            record.0[MOBILITY + 1] = record.0[MOBILITY];
        }
        let (frames, start, law) = (&self.frames, &self.start, &self.law);
        let mut rows = vec![Vec::new(); self.plain];
        self.solver.walk(
            &mut self.scratch,
            &mut rows[..],
            Access::Read,
            self.simd,
            self.halo,
            &|bound, first, rows| {
                let mut relative = Relative::default();
                for (at, (batch, rows)) in bound.group.batches.iter().zip(rows).enumerate() {
                    bound.gather_with_walls(at, &mut relative);
                    let (frame, rebounds) = (&frames[first + at], bound.group.rebounds(at));
                    for lane in (0..LANES).filter(|&lane| !frame.is_padding(lane)) {
                        let mut ends = bound.records_at(at * LANES + lane).map(|it| named(it.0));
                        if bound.walls {
                            ends[1] = (WALL, 0.0);
                        }
                        let (scale, axes) = (frame.scale(lane), frame.unit_axes(lane));
                        let mobilities = ends.map(|(_, mobility)| mobility);
                        let row = Row {
                            bodies: ends.map(|(name, _)| name),
                            mobilities,
                            axes,
                            turns: Row::turns_of_spheres(&axes, mobilities),
                            friction: batch.friction[lane].wide(),
                            compliance: frame.bias(
                                batch,
                                &relative,
                                lane,
                                rebounds.speed[lane],
                                law,
                            )[1],
                            free: Vec3::from(frame.free.get(lane)).component_mul(&scale),
                            impulse: Vec3::from(start[first + at].get(lane)).component_div(&scale),
                        };
                        rows.push(((first + at) * LANES + lane, row));
                    }
                }
            },
        );
        rows.concat()
    }

    pub(super) fn solve_assembled(&mut self, task: &Task) -> Result<(Report, Vec<Packet>)> {
        if self.halo.comm().size() > 1 {
            return Err(task.refusal("on several ranks"));
        }
        let (constraints, rows): (Vec<_>, Vec<_>) = self.constraint_rows().into_iter().unzip();
        let start: Vec<Vec3> = rows.iter().map(|row| row.impulse).collect();
        let terms = (self.friction_law(), Criterion::Residual);
        let solution = Problem::of_grains(&rows).solve(&start, terms, task)?;
        let mut x = vec![Packet::default(); self.frames.len()];
        for (constraint, impulse) in constraints.into_iter().zip(solution.impulses) {
            let (at, lane) = (constraint / LANES, constraint % LANES);
            let scaled = impulse.component_mul(&self.frames[at].scale(lane));
            x[at].0.iter_mut().zip(&scaled).for_each(|(lanes, part)| lanes[lane] = *part);
        }
        Ok((solution.report, x))
    }
}
