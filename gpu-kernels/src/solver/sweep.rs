//! The substep loop: one launch, or between ranks, five for each pass with the exchanges among them.

use super::Solver;
use super::law::{Law, Real};
use super::rig::Coupling;
use crate::device::{Argument, Array, Device, Pinned, arguments};
use crate::search::Found;
use crate::store::Store;
use scree_core::Halo;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
enum Pass {
    /// Applies gravity and the last step's forces for one substep.
    Warm,
    /// The first sweep of the first substep.
    First,
    /// Ends a substep, and is the first sweep of the next.
    Next,
    /// A further sweep of the same substep.
    Again,
    /// Only makes the copies what their bodies are now.
    Refresh,
}

/// The parts of a pass, which `passes.cuh` describes.
const OPENING: u32 = 1 << 4;
const EARLY: u32 = 1 << 0;
const SEAM: u32 = 1 << 1;
const LATE: u32 = 1 << 2;
const SKIN: u32 = 1 << 3;
const GATHER: u32 = 1 << 5;
const CLOSING: u32 = 1 << 6;

#[derive(Clone, Copy)]
#[repr(C)]
struct Program {
    /// Of the first substep's first sweep.
    pass: Pass,
    substeps: u32,
    sweeps: u32,
    parts: u32,
    colours: u32,
    /// Of the first substep, from 0.
    number: u32,
}

/// The numbers in a state: velocity, surface spin, shift, perhaps a turn, inverse mass and radius.
pub(super) fn state_size(general: bool) -> usize {
    if general { 14 } else { 11 }
}

/// What a seam needs; all of it is empty without one.
#[derive(Default)]
#[repr(C)]
pub(super) struct SeamBuffers<T> {
    /// A state for each entry.
    pub states: Array<T>,
    /// For each entry: of velocity and surface spin, and whether the copy carries a load.
    pub changes: Array<[T; 7]>, // as Change
    /// For each pair's constraint, the sum of inverse masses that its impulse is stored over, or 0.
    pub mobilities: Array<T>,
    /// For each record, whether it came into this pass with a load.
    pub loaded: Array<u32>,
}

arguments!(Program, SeamBuffers<T>);

/// Carries entries between this GPU and the halo.
#[derive(Default)]
pub(super) struct Staging {
    outgoing: Pinned,
    incoming: Pinned,
}

impl Staging {
    /// Sends some entries and receives others, while the work that `meanwhile` launches runs.
    /// A entry is `size` elements.
    pub fn swap<B>(
        &mut self,
        device: &Device,
        (entries, sent, received): (&Array<B>, &[Range<usize>], &[Range<usize>]),
        size: usize,
        meanwhile: impl FnOnce(),
        halo: &mut dyn Halo,
    ) {
        let span =
            |links: &[Range<usize>]| size * links[0].start..size * links[links.len() - 1].end;
        let bytes = |entries: &Range<usize>| entries.len() * size * size_of::<B>();
        self.outgoing.start_reading(device, entries, span(sent));
        meanwhile();

        // The neighbours wait for messages of the agreed lengths, whatever has become of this GPU.
        let zeros;
        let mut rest = match self.outgoing.finish_reading(device) {
            Some(read) => read,
            None => {
                zeros = vec![0; span(sent).len() * size_of::<B>()];
                &zeros
            }
        };
        let messages: Vec<&[u8]> =
            sent.iter().filter_map(|link| rest.split_off(..bytes(link))).collect();
        halo.start(&messages, &received.iter().map(bytes).collect::<Vec<_>>());
        self.incoming.write(device, entries, span(received), halo.finish());
    }
}

impl<T: Real> Solver<T> {
    /// See [`scree_core::backend::Substeps::sweep`].
    pub fn sweep(
        &mut self,
        device: &Device,
        store: &Store,
        (found, law): (&Found, &Law<T>),
        count: u32,
        sweeps: u32,
        halo: &mut dyn Halo,
    ) {
        let done = self.substeps;
        self.substeps += count;
        let passes = match (done, count) {
            (_, 0) => (Pass::Again, sweeps.min(1), sweeps),
            (0, _) => {
                if self.is_general {
                    self.weigh_general(device, law);
                }
                self.run(device, (found, law), (Pass::Warm, 1, 1), halo);
                if self.model.kinds.iter().any(|kind| kind.shape.is_some()) {
                    device.run(
                        "add_gyration",
                        store.owned(),
                        &[store, &found.sorted, &self.records, law],
                    );
                }
                if let Some(coolant) = &self.coolant {
                    let Self { records, .. } = &*self;
                    device.run(
                        "add_lift",
                        store.owned(),
                        &[store, &found.sorted, records, coolant, law],
                    );
                }
                if let Some(first) = &self.forces {
                    device.run(
                        "add_forces",
                        store.owned(),
                        &[store, &found.sorted, &self.records, first, law],
                    );
                }
                (Pass::First, count, sweeps.max(1))
            }
            _ => (Pass::Next, count, sweeps.max(1)),
        };
        self.run(device, (found, law), passes, halo);
    }

    pub(super) fn refresh_copies(
        &mut self,
        device: &Device,
        step: (&Found, &Law<T>),
        halo: &mut dyn Halo,
    ) {
        if !step.0.seam.is_empty() {
            self.run(device, step, (Pass::Refresh, 1, 1), halo);
        }
    }

    fn run(
        &mut self,
        device: &Device,
        (found, law): (&Found, &Law<T>),
        (pass, substeps, sweeps): (Pass, u32, u32),
        halo: &mut dyn Halo,
    ) {
        let Found {
            sorted, wall_contacts, plain, touching, manifolds, walls, seam, routes, ..
        } = found;
        let whole = Program {
            pass,
            substeps,
            sweeps,
            parts: OPENING | EARLY | SEAM | LATE | SKIN | GATHER | CLOSING,
            colours: plain.colours,
            number: if pass == Pass::Warm { 0 } else { self.substeps.saturating_sub(substeps) },
        };

        let Self { contacts, records, general, buffers, staging, coupling, is_general, .. } = self;
        let (contacts, records, general, buffers) = (&*contacts, &*records, &*general, &*buffers);
        let launch = |coupling: &Coupling, program: Program| {
            let Coupling { arrays, part_loads, .. } = coupling;
            let of_spheres: [&dyn Argument; _] = [
                contacts,
                records,
                &plain.group_starts,
                &wall_contacts.starts,
                seam,
                buffers,
                law,
                &program,
            ];
            if !*is_general {
                return device.run_together("sweep", sorted.len(), &of_spheres);
            }
            let (groups, anchored) = (&touching.group_starts, &manifolds.anchored_of_grain);
            let more: [&dyn Argument; _] =
                [general, groups, &touching.colours, anchored, walls, arrays, part_loads];
            let items = sorted.len().max(coupling.parts());
            device.run_together("sweep_general", items, &[&of_spheres[..], &more].concat());
        };
        let shared = pass != Pass::Refresh && coupling.is_shared(halo.comm());
        if routes.sent.is_empty() && !shared {
            return launch(coupling, whole);
        }
        let closing = if shared { 0 } else { CLOSING };
        for nth in 0..substeps * sweeps {
            let pass = match (nth, nth % sweeps) {
                (0, _) => pass,
                (_, 0) => Pass::Next,
                _ => Pass::Again,
            };
            let number = whole.number + nth / sweeps;
            let one = Program { pass, substeps: 1, sweeps: 1, number, ..whole };
            let part = |parts| launch(coupling, Program { parts, ..one });
            if routes.sent.is_empty() {
                part(whole.parts & !CLOSING);
            } else {
                part(OPENING);
                let states = (&buffers.states, &routes.sent[..], &routes.received[..]);
                staging.swap(device, states, state_size(*is_general), || part(EARLY), halo);
                part(SEAM);
                if pass != Pass::Refresh {
                    let changes = (&buffers.changes, &routes.received[..], &routes.sent[..]);
                    staging.swap(device, changes, 1, || part(LATE), halo);
                    part(SKIN | GATHER | closing);
                }
            }
            if shared {
                coupling.share(device, halo.comm());
                launch(coupling, Program { parts: CLOSING, ..one });
            }
        }
    }
}
