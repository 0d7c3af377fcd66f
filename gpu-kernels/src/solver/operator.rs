//! A substep's contacts as a [`ConeProblem`] whose vectors stay on the device.

use super::Solver;
use super::law::{Law, Real};
use crate::device::{Argument, Array, Device, arguments};
use crate::search::{Coloured, Found};
use crate::store::Store;
use scree_core::backend::Trial;
use scree_core::solver::{self, ConeProblem, Order, Report, Task};
use scree_core::{Halo, Result, Vec3};

/// An array that may be dropped while kernels are still to use it.
pub(crate) struct Passing<'a, E>(Array<E>, &'a Device);

impl<'a, E> Passing<'a, E> {
    fn zeros(device: &'a Device, length: usize) -> Self {
        let mut array = Array::default();
        array.reset(device, length, 0);
        Self(array, device)
    }
}

impl<E> Drop for Passing<'_, E> {
    fn drop(&mut self) {
        self.1.wait();
    }
}

type Vector<'a> = Passing<'a, Vec3>;

/// See `operator.cu`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Tour {
    first: u32,
    end: u32,
    walls: u32,
    backward: u32,
    convex: u32,
    relaxes: u32,
    factor: f64,
}

arguments!(Tour);

/// It works on the solver's own records, which [`Self::solve`] puts back.
pub(crate) struct Operator<'a, T> {
    solver: &'a mut Solver<T>,
    device: &'a Device,
    step: (&'a Found, &'a Law<T>),
    halo: &'a mut dyn Halo,
    convex: u32,
    frames: Passing<'a, [f64; 14]>,
}

impl<'a, T: Real> Operator<'a, T> {
    pub fn new(
        (solver, device): (&'a mut Solver<T>, &'a Device),
        step: (&'a Found, &'a Law<T>),
        convex: bool,
        halo: &'a mut dyn Halo,
    ) -> Self {
        let frames = Passing::zeros(device, step.0.contacts());
        Self { solver, device, step, halo, convex: convex.into(), frames }
    }

    /// Runs the next substep, of this many seconds.
    pub fn solve(mut self, store: &Store, task: &Task, substep: f64) -> Result<Report> {
        let (device, [mut x, applied]) = (self.device, [(); 2].map(|()| self.zeros()));
        self.solver.refresh_copies(device, self.step, self.halo);
        let Solver { contacts, records, substeps, .. } = &*self.solver;
        let forces_for = if *substeps == 0 { substep } else { 0.0 };
        self.each_constraint(
            "make_frames",
            &[contacts, records, &forces_for, &self.frames.0, &x.0],
        );

        // Only a sweep can begin a substep. `r` is found by taking its impulses back.
        self.solver.sweep(device, store, self.step, 1, 1, self.halo);
        // It has also turned the normals of moving walls.
        let Solver { contacts, records, .. } = &*self.solver;
        self.each_constraint(
            "make_frames",
            &[contacts, records, &0.0f64, &self.frames.0, &applied.0],
        );
        self.push(&applied, -1.0);
        self.solver.refresh_copies(device, self.step, self.halo);
        let Solver { contacts, records, .. } = &*self.solver;
        self.each_constraint("note_free", &[contacts, records, self.step.1, &self.frames.0]);
        let mut free = Passing::zeros(device, records.now.len());
        free.0.copy_from(device, &records.now);

        let report = solver::iterate(&mut self, &mut x, task);
        self.solver.records.now.copy_from(device, &free.0);
        self.push(&x, 1.0);
        self.each_constraint("store_impulses", &[&self.solver.contacts, &self.frames.0, &x.0]);
        report
    }

    fn each_constraint(&self, kernel: &str, arguments: &[&dyn Argument]) {
        self.device.run(kernel, self.frames.0.len(), arguments);
    }

    /// The two sums of a kernel, over all ranks.
    fn sums(&self, kernel: &str, arguments: &[&dyn Argument]) -> [f64; 2] {
        let blocks: Vec<[f64; 2]> = self.device.reduce(kernel, self.frames.0.len(), arguments);
        let mut sums = [0, 1].map(|part| match self.device.has_failed() {
            true => f64::NAN,
            false => blocks.iter().map(|sums| sums[part]).sum(),
        });
        self.halo.comm().sum(&mut sums);
        sums
    }

    /// Adds `factor x` to the bodies.
    fn push(&mut self, x: &Vector, factor: f64) {
        self.tour(x, Tour { factor, ..Tour::default() });
    }

    /// Gives the bodies the velocities of `x` alone.
    fn impose(&mut self, x: &Vector) {
        let records = &self.solver.records;
        self.device.run("stop_bodies", records.now.len(), &[records]);
        self.push(x, 1.0);
    }

    /// Goes over all contacts, in the parts of the default sweep: the seam's are the second.
    fn tour(&mut self, x: &Vector, plan: Tour) {
        let Found { sorted, wall_contacts, plain, seam, routes, .. } = self.step.0;
        let Coloured { group_starts, colours, .. } = plain;
        let (device, groups) = (self.device, group_starts.len().saturating_sub(1) as u32);
        let edge = |part: u32| groups.min(part * colours);
        let mut legs = match seam.is_empty() {
            true => vec![(0, groups, 1, false)],
            false => vec![
                (0, edge(1), 0, false),
                (edge(1), edge(2), 0, true),
                (edge(2), groups, 1, false),
            ],
        };
        if plan.backward != 0 {
            legs.reverse();
        }
        for (first, end, walls, on_copies) in legs {
            if on_copies {
                self.solver.refresh_copies(device, self.step, self.halo);
            }
            let Solver { contacts, records, buffers, staging, .. } = &mut *self.solver;
            let (contacts, records, buffers) = (&*contacts, &*records, &*buffers);
            let leg = Tour { first, end, walls, ..plan };
            device.run_together(
                "tour",
                sorted.len(),
                &[
                    contacts,
                    records,
                    group_starts,
                    &wall_contacts.starts,
                    &self.frames.0,
                    &x.0,
                    &leg,
                ],
            );
            if on_copies {
                device.run("send_all_changes", seam.copies.len(), &[records, seam, buffers]);
                if !routes.sent.is_empty() {
                    let entries = (&buffers.changes, &routes.received[..], &routes.sent[..]);
                    staging.swap(device, entries, 1, || (), self.halo);
                }
                device.run(
                    "add_all_changes",
                    seam.shared.len(),
                    &[records, seam, buffers, self.step.1],
                );
            }
        }
    }
}

impl<'a, T: Real> ConeProblem for Operator<'a, T> {
    type Vector = Vector<'a>;

    fn zeros(&mut self) -> Vector<'a> {
        Passing::zeros(self.device, self.frames.0.len())
    }

    fn combine(
        &mut self,
        sum: &mut Vector<'a>,
        (a, x): (f64, &Vector<'a>),
        (b, y): (f64, &Vector<'a>),
    ) {
        self.each_constraint("combine", &[&sum.0, &a, &x.0, &b, &y.0]);
    }

    fn dot(&mut self, x: &Vector<'a>, y: &Vector<'a>) -> f64 {
        self.sums("inner_product", &[&x.0, &y.0])[0]
    }

    fn velocity(&mut self, x: &Vector<'a>, u: &mut Vector<'a>) {
        self.impose(x);
        self.solver.refresh_copies(self.device, self.step, self.halo);
        let Solver { contacts, records, .. } = &*self.solver;
        self.each_constraint("read_velocities", &[contacts, records, &self.frames.0, &u.0]);
    }

    fn anti_relaxation(&mut self, u: &Vector<'a>, a: &mut Vector<'a>) {
        self.each_constraint("anti_relax", &[&self.frames.0, &self.convex, &u.0, &a.0]);
    }

    fn project(&mut self, x: &mut Vector<'a>) {
        self.each_constraint("project", &[&self.frames.0, &x.0]);
    }

    fn residual(&mut self, x: &Vector<'a>, u: &Vector<'a>) -> f64 {
        let [misfit, effort] = self.sums("misfits", &[&self.frames.0, &self.convex, &x.0, &u.0]);
        Trial { misfit, effort, ..Trial::default() }.residual()
    }

    fn sweep(&mut self, x: &mut Vector<'a>, factor: f64, orders: &[Order]) {
        self.impose(x);
        for &order in orders {
            let backward = u32::from(order == Order::Backward);
            self.tour(
                x,
                Tour { backward, convex: self.convex, relaxes: 1, factor, ..Tour::default() },
            );
        }
    }
}
