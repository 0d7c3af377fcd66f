//! The substep loop: one launch, or between ranks, two for each pass with one exchange.

use super::Solver;
use super::law::{Law, Real};
use super::rig::Coupling;
use crate::device::{Argument, Device, arguments};
use crate::search::{CHECKS, Found};
use crate::store::Store;
use scree_core::Halo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
enum Pass {
    /// The first sweep of the first substep. The kernels' warm start is 0.
    First = 1,
    /// Ends a substep, and is the first sweep of the next.
    Next,
    /// A further sweep of the same substep.
    Again,
    /// Only makes the copies what their grains are now.
    Refresh,
}

/// Some of the stages of a pass, which `passes.cuh` describes, and their number.
const INTERIOR: u32 = 1;
const SEAM: u32 = 2;
const CLOSING: u32 = 5;
const STAGES: u32 = 6;

/// Some passes: perhaps the warm start, and then substeps of so many sweeps each.
#[derive(Clone, Copy)]
#[repr(C)]
struct Program {
    /// The stages of all those passes are counted through, and a launch runs these.
    first_stage: u32,
    end_stage: u32,
    /// 1 or 0.
    warms: u32,
    /// Of the first substep's first sweep.
    pass: Pass,
    sweeps: u32,
    /// Of the first substep, from 0.
    number: u32,
    /// The substeps before which the pairs on standby are checked.
    first_check: u32,
    check_every: u32,
    /// The share of its reaches that a pair's gap may lose between two checks.
    check_share: f64,
    /// Seconds.
    horizon: f64,
}

arguments!(Program);

/// What the sweeps of one try at a step work on.
#[derive(Clone, Copy)]
pub(crate) struct Sweeping<'a, T> {
    pub device: &'a Device,
    pub store: &'a Store,
    pub found: &'a Found,
    pub law: &'a Law<T>,
    /// Seconds.
    pub substep: f64,
}

impl<T: Real> Solver<T> {
    /// See [`scree_core::backend::Substeps::sweep`].
    pub fn sweep(&mut self, on: Sweeping<T>, count: u32, sweeps: u32, halo: &mut dyn Halo) {
        let (done, sweeps) = (self.substeps, sweeps.max(count.min(1)));
        self.substeps += count;
        let mut program = match (done, count) {
            (_, 0) => self.program(on, Pass::Again, done.saturating_sub(1), [1, sweeps]),
            (0, _) => self.program(on, Pass::First, 0, [count, sweeps]),
            _ => self.program(on, Pass::Next, done, [count, sweeps]),
        };
        if program.pass == Pass::First && !self.shared.is_warm {
            if self.accelerates() {
                self.warm(on, halo);
            } else {
                self.weigh(on);
                (program.warms, program.end_stage) = (1, program.end_stage + STAGES);
            }
        }
        self.run(on, program, halo);
    }

    fn weigh(&mut self, on: Sweeping<T>) {
        if self.is_general {
            self.weigh_general(on.device, on.law);
        }
    }

    /// The warm start as a launch of its own.
    pub(super) fn warm(&mut self, on: Sweeping<T>, halo: &mut dyn Halo) {
        self.weigh(on);
        self.run(on, Program { warms: 1, ..self.program(on, Pass::First, 0, [1, 1]) }, halo);
        self.accelerate(on);
    }

    pub(super) fn refresh_copies(&mut self, on: Sweeping<T>, halo: &mut dyn Halo) {
        if self.exchange.has_entries() {
            self.run(on, self.program(on, Pass::Refresh, 0, [1, 1]), halo);
        }
    }

    fn program(
        &self,
        on: Sweeping<T>,
        pass: Pass,
        number: u32,
        [substeps, sweeps]: [u32; 2],
    ) -> Program {
        let horizon = on.found.horizon;
        let between = horizon / CHECKS / on.substep;
        let every = between.round().max(1.0);
        Program {
            first_stage: 0,
            end_stage: substeps.saturating_mul(sweeps).min(u32::MAX / STAGES - 1) * STAGES,
            warms: 0,
            pass,
            sweeps: sweeps.max(1),
            number,
            first_check: if self.is_rigid() { u32::MAX } else { between as u32 },
            check_every: every as u32,
            check_share: every * on.substep / horizon,
            horizon,
        }
    }

    fn run(&mut self, on: Sweeping<T>, program: Program, halo: &mut dyn Halo) {
        let Sweeping { device, store, found, law, .. } = on;
        let Found { wall_contacts, plain, touching, manifolds, walls, seam, entries, .. } = found;
        let Self { contacts, records, general, exchange, coupling, is_general, .. } = self;
        let mut first_stage = 0;
        let mut launch_until = |end_stage: u32, buffers: &dyn Argument, coupling: &Coupling| {
            let program = Program { first_stage, end_stage, ..program };
            if std::mem::replace(&mut first_stage, end_stage) == end_stage {
                return;
            }
            let of_spheres: [&dyn Argument; _] = [
                &*contacts,
                &*records,
                &plain.colours,
                &store.tags,
                &wall_contacts.starts,
                seam,
                buffers,
                law,
                &program,
            ];
            if !*is_general {
                return device.run_together("sweep", store.slots(), &of_spheres);
            }
            let Coupling { arrays, part_loads, .. } = coupling;
            let more: [&dyn Argument; _] = [
                &*general,
                &touching.colours,
                &manifolds.anchored_of_grain,
                walls,
                arrays,
                part_loads,
            ];
            let items = store.slots().max(coupling.parts());
            device.run_together("sweep_general", items, &[&of_spheres[..], &more].concat());
        };

        let shares_loads = program.pass != Pass::Refresh && coupling.is_shared(halo.comm());
        let is_remote = entries.is_remote();
        let stops = if is_remote || shares_loads { program.end_stage } else { 0 };
        for start in (0..stops).step_by(STAGES as usize) {
            if is_remote && (start >= program.warms * STAGES || law.is_rigid()) {
                launch_until(start + INTERIOR, &exchange.buffers, coupling);
                exchange.start(device, entries);
                launch_until(start + SEAM, &exchange.buffers, coupling);
                exchange.finish(device, entries, halo);
            }
            if shares_loads {
                launch_until(start + CLOSING, &exchange.buffers, coupling);
                coupling.share(device, halo.comm());
            }
        }
        launch_until(program.end_stage, &exchange.buffers, coupling);
    }
}
