//! A substep's contacts as a [`ConeProblem`] whose vectors stay on the device.

use super::law::Real;
use super::{Solver, Sweeping};
use crate::device::{Argument, Array, Device, arguments};
use crate::search::Found;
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
    on: Sweeping<'a, T>,
    halo: &'a mut dyn Halo,
    convex: u32,
    frames: Passing<'a, [f64; 14]>,
}

impl<'a, T: Real> Operator<'a, T> {
    pub fn new(
        solver: &'a mut Solver<T>,
        on: Sweeping<'a, T>,
        convex: bool,
        halo: &'a mut dyn Halo,
    ) -> Self {
        let (device, frames) = (on.device, Passing::zeros(on.device, on.found.tally.contacts()));
        Self { solver, device, on, halo, convex: convex.into(), frames }
    }

    /// Runs the next substep.
    pub fn solve(mut self, task: &Task) -> Result<Report> {
        let (device, [mut x, applied]) = (self.device, [(); 2].map(|()| self.zeros()));
        self.solver.refresh_copies(self.on, self.halo);
        let Solver { contacts, records, substeps, .. } = &*self.solver;
        let forces_for = if *substeps == 0 { self.on.substep } else { 0.0 };
        self.each_constraint(
            "make_frames",
            &[contacts, records, &forces_for, &self.frames.0, &x.0],
        );

        // Only a sweep can begin a substep. `r` is found by taking its impulses back.
        self.solver.sweep(self.on, 1, 1, self.halo);
        // It has also turned the normals of moving walls.
        let Solver { contacts, records, .. } = &*self.solver;
        self.each_constraint(
            "make_frames",
            &[contacts, records, &0.0f64, &self.frames.0, &applied.0],
        );
        self.push(&applied, -1.0);
        self.solver.refresh_copies(self.on, self.halo);
        let Solver { contacts, records, .. } = &*self.solver;
        self.each_constraint("note_free", &[contacts, records, self.on.law, &self.frames.0]);
        let mut free = Passing::zeros(device, records.now.len());
        free.0.copy_from(device, &records.now);

        let report = solver::iterate(&mut self, &mut x, task);
        self.solver.records.now.copy_from(device, &free.0);
        self.push(&x, 1.0);
        self.each_constraint("store_impulses", &[&self.solver.contacts, &self.frames.0, &x.0]);
        report
    }

    fn each_constraint(&self, kernel: &'static str, arguments: &[&dyn Argument]) {
        self.device.run(kernel, self.frames.0.len(), arguments);
    }

    /// The two sums of a kernel, over all ranks.
    fn sums(&self, kernel: &'static str, arguments: &[&dyn Argument]) -> [f64; 2] {
        let arguments =
            [&[&self.solver.contacts.ends as &dyn Argument, &self.on.found.seam], arguments]
                .concat();
        let blocks: Vec<[f64; 2]> = self.device.reduce(kernel, self.frames.0.len(), &arguments);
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
        let Found { wall_contacts, plain, seam, .. } = self.on.found;
        let (device, grains, each) = (self.device, self.on.store.slots(), plain.colours.count);
        let mut legs =
            vec![(each, 2 * each, 0, false), (2 * each, 3 * each, 0, true), (0, each, 1, false)];
        legs.retain(|&(_, _, walls, on_copies)| {
            walls == 1
                || if on_copies { self.solver.exchange.has_entries() } else { seam.has_ghosts() }
        });
        if plan.backward != 0 {
            legs.reverse();
        }
        for (first, end, walls, on_copies) in legs {
            if on_copies {
                self.solver.refresh_copies(self.on, self.halo);
            }
            let Solver { contacts, records, exchange, .. } = &*self.solver;
            let (groups, leg) = (&plain.colours.group_starts, Tour { first, end, walls, ..plan });
            device.run_together(
                "tour",
                grains,
                &[contacts, records, groups, &wall_contacts.starts, &self.frames.0, &x.0, &leg],
            );
            if on_copies {
                let copies = seam.copied as usize - self.on.store.owned();
                device.run(
                    "add_all_changes",
                    copies,
                    &[records, seam, &exchange.buffers, self.on.law],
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
        self.solver.refresh_copies(self.on, self.halo);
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
