//! A substep's contacts as a [`ConeProblem`], without a matrix.
//!
//! `N x` is a pass that gives the impulses to grains at rest, and one that reads their velocities
//! at the contacts. Both use the batches, the tree and the seam of the default sweep. Vectors are
//! always `f64`.

mod frame;
mod general;
mod rows;
mod walk;

pub(super) use frame::{Frame, Packet};
pub(super) use rows::named;

use super::Solver;
use super::law::Law;
use super::records::Records;
use crate::simd::{Real, Relative, Simd, without_denormals};
use rayon::prelude::*;
use scree_core::backend::Trial;
use scree_core::mechanism::Bed;
use scree_core::model::FrictionLaw;
use scree_core::solver::{self, ConeProblem, Order, Report, Task};
use scree_core::{Halo, Result};
use walk::Access;

/// The batches that one thread takes at a time. Sums are formed over these and then in order.
const CHUNK: usize = 256;

pub(crate) struct Operator<'a, T> {
    solver: &'a mut Solver<T>,
    halo: &'a mut dyn Halo,
    law: Law<T>,
    simd: Simd,
    /// Those of plain spheres, and then those of the general contacts' points.
    frames: Vec<Frame>,
    /// How many are of plain spheres.
    plain: usize,
    /// The walls, which stand still, and the parts with their changes of velocity.
    anchors: Records<T>,
    /// The grains, to be stopped and pushed at will.
    scratch: Records<T>,
    /// The impulses that the solver's own grains have had.
    applied: Vec<Packet>,
    /// Those of the substep before.
    start: Vec<Packet>,
}

impl<'a, T: Real> Operator<'a, T> {
    /// Begins the next substep.
    pub fn open(
        solver: &'a mut Solver<T>,
        law: Law<T>,
        simd: Simd,
        halo: &'a mut dyn Halo,
    ) -> Self {
        solver.admit_all(&law, simd);
        let (frames, scratch) = (vec![Frame::default(); solver.batches()], solver.records.clone());
        let (plain, anchors) = (frames.len(), Records::default());
        let (applied, start) = Default::default();
        let mut this =
            Self { solver, halo, law, simd, frames, plain, anchors, scratch, applied, start };
        this.find_frames();
        this.start =
            this.impulses(if this.solver.substeps == 0 { law.substep.wide() } else { 1.0 });

        // Only a sweep can begin a substep. `r` is found by taking its impulses back. A rigid one
        // leaves the seam's masses as the frames have them.
        this.solver.sweep(&law.made_rigid(), 1, 1, simd, this.halo);
        this.scratch.clone_from(&this.solver.records);
        // It has also turned the normals of moving walls.
        this.find_frames();
        this.applied = this.impulses(1.0);
        this.add_general();
        let undo = this.applied.iter().map(|x| x.combined(-1.0, 0.0, x)).collect::<Vec<_>>();
        this.push(&undo);
        let (mut free, frames) = (this.zeros(), &this.frames);
        this.solver.walk(
            &mut this.scratch,
            &mut free[..plain],
            Access::Read,
            simd,
            this.halo,
            &|bound, first, free| {
                let mut relative = Relative::default();
                for (at, (batch, free)) in bound.group.batches.iter().zip(free).enumerate() {
                    bound.gather_with_walls(at, &mut relative);
                    let (frame, rebounds) = (&frames[first + at], bound.group.rebounds(at));
                    *free = frame.slips(batch, &relative);
                    for (lane, rebound) in rebounds.speed.into_iter().enumerate() {
                        free.0[0][lane] += frame.bias(batch, &relative, lane, rebound, &law)[0];
                    }
                }
            },
        );
        this.frames.iter_mut().zip(free).for_each(|(frame, free)| frame.free = free);
        this.find_general_free();
        this
    }

    fn find_frames(&mut self) {
        let Self { solver, scratch, frames, simd, halo, .. } = self;
        solver.walk(scratch, &mut frames[..], Access::Read, *simd, *halo, &|bound, _, frames| {
            let mut relative = Relative::default();
            for (at, (batch, frame)) in bound.group.batches.iter().zip(frames).enumerate() {
                bound.gather(at, &mut relative);
                *frame = Frame::new(batch, &relative);
            }
        });
    }

    /// Ends it with the impulses that the task's method comes to.
    pub fn solve(mut self, task: &Task) -> Result<Report> {
        let (report, x) = if task.method.is_some_and(|method| !method.is_direct()) {
            let mut x = std::mem::take(&mut self.start);
            match self.solver.general {
                true => (self.solve_with_rig(&mut x, task)?, x),
                false => (solver::iterate(&mut self, &mut x, task)?, x),
            }
        } else {
            self.solve_assembled(task)?
        };
        let mut change = std::mem::take(&mut self.applied);
        update(&mut change, self.simd, |at, applied| x[at].combined(1.0, -1.0, applied));
        self.scratch.clone_from(&self.solver.records);
        self.push(&change);
        std::mem::swap(&mut self.scratch, &mut self.solver.records);

        let nodes = self.solver.schedule.nodes.iter_mut();
        let groups = nodes.chain([&mut self.solver.seam.groups]);
        let batches =
            groups.flat_map(|node| node.spheres.batches.iter_mut().chain(&mut node.walls.batches));
        let all: Vec<_> = batches.zip(&self.frames).zip(&x).collect();
        all.into_par_iter()
            .with_min_len(CHUNK)
            .for_each(|((batch, frame), x)| frame.store(batch, x));
        self.store_general(&x);
        Ok(report)
    }

    fn friction_law(&self) -> FrictionLaw {
        if self.law.convex { FrictionLaw::Convex } else { FrictionLaw::Coulomb }
    }

    fn impulses(&self, factor: f64) -> Vec<Packet> {
        let groups = self.solver.schedule.nodes.iter().chain([&self.solver.seam.groups]);
        let batches: Vec<_> = groups
            .flat_map(|node| node.spheres.batches.iter().chain(&node.walls.batches))
            .collect();
        let (frames, mut x) = (&self.frames, vec![Packet::default(); batches.len()]);
        update(&mut x, self.simd, |at, _| frames[at].impulses(batches[at], factor));
        x
    }

    /// Adds the impulses `x` to the scratch grains.
    fn push(&mut self, x: &[Packet]) {
        self.push_general(x);
        let none = &mut vec![(); self.plain];
        let Self { solver, scratch, frames, simd, halo, .. } = self;
        solver.walk(scratch, none, Access::Add, *simd, *halo, &|bound, first, none| {
            simd.run(
                #[inline(always)]
                |_| {
                    for at in 0..none.len() {
                        bound.push(at, &frames[first + at], &x[first + at]);
                    }
                },
            );
        });
    }
}

/// Replaces each packet by what `new` makes of its number and itself.
fn update(x: &mut [Packet], simd: Simd, new: impl Fn(usize, &Packet) -> Packet + Sync) {
    x.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, x)| {
        without_denormals(|| {
            simd.run(
                #[inline(always)]
                |_| {
                    for (at, packet) in (chunk * CHUNK..).zip(x) {
                        *packet = new(at, packet);
                    }
                },
            )
        })
    });
}

impl<T: Real> Operator<'_, T> {
    /// Each of the three parts of `term`, summed over all contacts of all ranks.
    fn sum(&self, term: impl Fn(usize) -> Packet + Sync) -> [f64; 3] {
        let (count, simd) = (self.frames.len(), self.simd);
        let of_chunk = |first: usize| {
            let mut sum = Packet::default();
            without_denormals(|| {
                simd.run(
                    #[inline(always)]
                    |_| {
                        for at in first..count.min(first + CHUNK) {
                            sum = sum.combined(1.0, 1.0, &term(at));
                        }
                    },
                )
            });
            sum.0.map(|lanes| lanes.iter().sum())
        };
        let chunks: Vec<[f64; 3]> =
            (0..count).into_par_iter().step_by(CHUNK).map(of_chunk).collect();
        let mut sums = [0, 1, 2].map(|part| chunks.iter().map(|sums| sums[part]).sum());
        self.halo.comm().sum(&mut sums);
        sums
    }
}

impl<T: Real> ConeProblem for Operator<'_, T> {
    type Vector = Vec<Packet>;

    fn zeros(&mut self) -> Vec<Packet> {
        vec![Packet::default(); self.frames.len()]
    }

    fn combine(
        &mut self,
        sum: &mut Vec<Packet>,
        (a, x): (f64, &Vec<Packet>),
        (b, y): (f64, &Vec<Packet>),
    ) {
        update(
            sum,
            self.simd,
            #[inline(always)]
            |at, _| x[at].combined(a, b, &y[at]),
        );
    }

    fn dot(&mut self, x: &Vec<Packet>, y: &Vec<Packet>) -> f64 {
        let [n, s, t] = self.sum(
            #[inline(always)]
            |at| {
                let mut products = x[at];
                let parts = products.0.as_flattened_mut().iter_mut().zip(y[at].0.as_flattened());
                parts.for_each(|(x, y)| *x *= y);
                products
            },
        );
        n + s + t
    }

    fn velocity(&mut self, x: &Vec<Packet>, u: &mut Vec<Packet>) {
        self.scratch.stop();
        self.push(x);
        let Self { solver, scratch, frames, plain, simd, halo, .. } = self;
        solver.walk(scratch, &mut u[..*plain], Access::Read, *simd, *halo, &|bound, first, u| {
            let mut relative = Relative::default();
            simd.run(
                #[inline(always)]
                |_| {
                    for (at, u) in u.iter_mut().enumerate() {
                        let (batch, frame) = (&bound.group.batches[at], &frames[first + at]);
                        bound.gather(at, &mut relative);
                        *u = frame.slips(batch, &relative).combined(1.0, 1.0, &frame.free);
                    }
                },
            );
        });
        self.read_general(u);
    }

    fn anti_relaxation(&mut self, u: &Vec<Packet>, a: &mut Vec<Packet>) {
        let (frames, share) = (&self.frames, if self.law.convex { 0.0 } else { 1.0 });
        update(
            a,
            self.simd,
            #[inline(always)]
            |at, _| {
                let (frame, u) = (&frames[at], &u[at]);
                Packet::of(|lane| [share * frame.cone(lane).lift(u.get(lane)), 0.0, 0.0])
            },
        );
    }

    fn project(&mut self, x: &mut Vec<Packet>) {
        let frames = &self.frames;
        update(
            x,
            self.simd,
            #[inline(always)]
            |at, x| {
                let frame = &frames[at];
                Packet::of(|lane| frame.cone(lane).project(x.get(lane)))
            },
        );
    }

    fn residual(&mut self, x: &Vec<Packet>, u: &Vec<Packet>) -> f64 {
        let [misfit, effort] = self.misfit(x, u);
        Trial { misfit, effort, ..Trial::default() }.residual()
    }

    fn sweep(&mut self, x: &mut Vec<Packet>, relaxation: f64, orders: &[Order]) {
        self.scratch.stop();
        self.push(x);
        let (law, Self { solver, scratch, frames, simd, halo, .. }) = (self.friction_law(), self);
        for &order in orders {
            solver.walk(scratch, x, Access::Update(order), *simd, *halo, &|bound, first, x| {
                simd.run(
                    #[inline(always)]
                    |_| bound.sweep(&frames[first..], x, relaxation, order, law),
                )
            });
        }
    }
}
