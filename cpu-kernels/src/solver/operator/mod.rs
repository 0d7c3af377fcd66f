//! A substep's contacts as a [`ConeProblem`], without a matrix.
//!
//! `N x` is a pass that gives the impulses to bodies at rest, and one that reads their velocities
//! at the contacts. Both use the batches, the tree and the seam of the default sweep. Vectors are
//! always `f64`.

mod frame;
mod rows;
mod walk;

use super::Solver;
use super::law::Law;
use super::records::{Records, Relative};
use crate::simd::{Real, Simd, without_denormals};
use frame::{Frame, Packet};
use rayon::prelude::*;
use scree_core::backend::Trial;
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
    frames: Vec<Frame>,
    /// The bodies, to be stopped and pushed at will.
    scratch: Records<T>,
    /// The impulses that the solver's own bodies have had.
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
        solver.call_everyone(&law, simd);
        let (frames, scratch) = (vec![Frame::default(); solver.batches()], solver.records.clone());
        let mut this =
            Self { solver, halo, law, simd, frames, scratch, applied: vec![], start: vec![] };
        let everything = (&mut this.scratch, &mut this.frames[..]);
        this.solver.walk(everything, (Access::Read, simd), this.halo, &|crew, _, frames| {
            let mut relative = Relative::default();
            for (batch, frame) in crew.group.batches.iter().zip(frames) {
                crew.gather(batch, &mut relative);
                *frame = Frame::new(batch, &relative);
            }
        });
        this.start =
            this.impulses(if this.solver.substeps == 0 { law.substep.wide() } else { 1.0 });

        // Only a sweep can begin a substep. `r` is found by taking its impulses back. A rigid one
        // leaves the seam's masses as the frames have them.
        this.solver.sweep(&law.made_rigid(), 1, 1, simd, this.halo);
        this.scratch.clone_from(&this.solver.records);
        this.applied = this.impulses(1.0);
        let undo = this.applied.iter().map(|x| x.combined(-1.0, 0.0, x)).collect::<Vec<_>>();
        this.push(&undo);
        let (mut free, frames) = (this.zeros(), &this.frames);
        let everything = (&mut this.scratch, &mut free[..]);
        this.solver.walk(everything, (Access::Read, simd), this.halo, &|crew, first, free| {
            let mut relative = Relative::default();
            for (at, (batch, free)) in crew.group.batches.iter().zip(free).enumerate() {
                crew.gather_with_walls(at, &mut relative);
                let (frame, rebounds) = (&frames[first + at], crew.group.rebounds(at));
                *free = frame.slips(batch, &relative);
                for lane in rebounds.into_iter().enumerate() {
                    free.0[0][lane.0] += frame.bias((batch, &relative), lane, &law)[0];
                }
            }
        });
        this.frames.iter_mut().zip(free).for_each(|(frame, free)| frame.free = free);
        this
    }

    /// Ends it with the impulses that the task's method comes to.
    pub fn solve(mut self, task: &Task) -> Result<Report> {
        let (report, x) = if task.method.is_some_and(|method| !method.is_direct()) {
            let mut x = std::mem::take(&mut self.start);
            (solver::iterate(&mut self, &mut x, task)?, x)
        } else {
            self.solve_assembled(task)?
        };
        let mut change = std::mem::take(&mut self.applied);
        update(&mut change, self.simd, |at, applied| x[at].combined(1.0, -1.0, applied));
        self.scratch.clone_from(&self.solver.records);
        self.push(&change);
        std::mem::swap(&mut self.scratch, &mut self.solver.records);

        let nodes = self.solver.schedule.phases.iter_mut().flatten();
        let groups = nodes.chain([&mut self.solver.seam.groups]);
        let batches =
            groups.flat_map(|node| node.bodies.batches.iter_mut().chain(&mut node.walls.batches));
        let all: Vec<_> = batches.zip(&self.frames).zip(&x).collect();
        all.into_par_iter()
            .with_min_len(CHUNK)
            .for_each(|((batch, frame), x)| frame.store(batch, x));
        Ok(report)
    }

    fn friction_law(&self) -> FrictionLaw {
        if self.law.convex { FrictionLaw::Convex } else { FrictionLaw::Coulomb }
    }

    fn impulses(&self, factor: f64) -> Vec<Packet> {
        let groups = self.solver.schedule.phases.iter().flatten().chain([&self.solver.seam.groups]);
        let batches: Vec<_> =
            groups.flat_map(|node| node.bodies.batches.iter().chain(&node.walls.batches)).collect();
        let (frames, mut x) = (&self.frames, vec![Packet::default(); batches.len()]);
        update(&mut x, self.simd, |at, _| frames[at].impulses(batches[at], factor));
        x
    }

    /// Adds the impulses `x` to the scratch bodies.
    fn push(&mut self, x: &[Packet]) {
        let (frames, everything) = (&self.frames, (&mut self.scratch, &mut vec![(); x.len()][..]));
        self.solver.walk(everything, (Access::Add, self.simd), self.halo, &|crew, first, _| {
            let all = crew.group.batches.iter().zip(&frames[first..]).zip(&x[first..]);
            crew.simd.run(
                #[inline(always)]
                |_| {
                    for ((batch, frame), x) in all {
                        crew.push(batch, frame, x);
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
        let (frames, everything) = (&self.frames, (&mut self.scratch, &mut u[..]));
        self.solver.walk(everything, (Access::Read, self.simd), self.halo, &|crew, first, u| {
            let mut relative = Relative::default();
            crew.simd.run(
                #[inline(always)]
                |_| {
                    for ((batch, frame), u) in
                        crew.group.batches.iter().zip(&frames[first..]).zip(u)
                    {
                        crew.gather(batch, &mut relative);
                        *u = frame.slips(batch, &relative).combined(1.0, 1.0, &frame.free);
                    }
                },
            );
        });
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
        let (frames, convex) = (&self.frames, self.law.convex);
        let [misfit, effort, _] = self.sum(
            #[inline(always)]
            |at| match convex {
                true => frames[at].misfits::<true>(&x[at], &u[at]),
                false => frames[at].misfits::<false>(&x[at], &u[at]),
            },
        );
        Trial { misfit, effort, ..Trial::default() }.residual()
    }

    fn sweep(&mut self, x: &mut Vec<Packet>, relaxation: f64, orders: &[Order]) {
        self.scratch.stop();
        self.push(x);
        let (frames, law) = (&self.frames, self.friction_law());
        for &order in orders {
            let (everything, how) =
                ((&mut self.scratch, &mut x[..]), (Access::Update(order), self.simd));
            self.solver.walk(everything, how, self.halo, &|crew, first, x| {
                crew.simd.run(
                    #[inline(always)]
                    |_| crew.sweep((&frames[first..], x), (relaxation, order), law),
                )
            });
        }
    }
}
