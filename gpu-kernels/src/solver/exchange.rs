//! The states of a seam's grains on their way between ranks.

use super::law::Real;
use crate::device::{Array, Device, Event, Pinned, arguments};
use crate::search::{Found, Runs};
use scree_core::halo::Buffer;
use scree_core::{Halo, Model};
use std::ops::Range;

/// All of it is empty without a contact on a seam.
#[derive(Default)]
#[repr(C)]
pub(super) struct SeamBuffers<T> {
    /// A state for each entry.
    states: Array<T>,
    /// For each plain pair of ghosts, the sum of inverse masses that its impulse is stored over, or 0.
    mobilities: Array<T>,
    /// For each ghost, whether it came into this pass with a load.
    loaded: Array<u32>,
}

arguments!(SeamBuffers<T>);

pub(super) struct Exchange<T> {
    pub buffers: SeamBuffers<T>,
    /// The numbers in a state: velocity, surface spin, shift, perhaps a turn, and inverse mass.
    size: usize,
    /// The states' twin on the host. None if MPI takes them from the device.
    pinned: Option<Pinned>,
    /// Follows the making of the states that go out.
    ready: Event,
}

impl<T: Real> Exchange<T> {
    pub fn new(device: &Device, model: &Model) -> Self {
        Self {
            buffers: SeamBuffers::default(),
            size: if crate::is_general(model) { 13 } else { 10 },
            pinned: (!model.parallel.cuda_aware).then(Pinned::default),
            ready: Event::new(device),
        }
    }

    pub fn has_entries(&self) -> bool {
        self.buffers.states.len() > 0
    }

    /// For what a search has found among so many ghosts.
    pub fn make_room(&mut self, device: &Device, found: &Found, ghosts: usize) {
        let (buffers, [_, entries]) = (&mut self.buffers, found.entries.ends());
        buffers.states.resize(device, entries * self.size);
        buffers.mobilities.reset(
            device,
            if entries > 0 { found.tally.seam_pairs as usize } else { 0 },
            0,
        );
        buffers.loaded.resize(device, ghosts);
        if let Some(pinned) = self.pinned.as_mut().filter(|_| found.entries.is_remote()) {
            pinned.make_room(device, entries * self.size * size_of::<T>());
        }
    }

    /// Readies the states that go out, once the work so far has made them.
    pub fn start(&mut self, device: &Device, entries: &Runs) {
        if let Some(pinned) = &mut self.pinned {
            pinned.fetch(device, &self.buffers.states, 0..entries.ends()[0] * self.size);
        }
        self.ready.mark(device);
    }

    /// Waits for that, but not for the work since, and swaps them for those that come in. The work
    /// that follows finds them in place.
    pub fn finish(&mut self, device: &Device, entries: &Runs, halo: &mut dyn Halo) {
        self.ready.wait(device);
        let (bytes, [sent, all]) = (self.size * size_of::<T>(), entries.ends());
        // The neighbours wait for messages of the agreed lengths, whatever has become of this GPU.
        let mut zeros = vec![0; if device.has_failed() { all * bytes } else { 0 }];
        let start = match &self.pinned {
            _ if device.has_failed() => zeros.as_mut_ptr(),
            Some(pinned) => pinned.address(),
            None => self.buffers.states.address(),
        };
        let buffer = |run: Range<usize>| Buffer {
            start: start.wrapping_add(run.start * bytes),
            bytes: run.len() * bytes,
        };
        let buffers: Vec<_> = entries.messages().map(|runs| runs.map(buffer)).collect();
        // SAFETY: the runs lie apart within the states or their twin. The copy of the last pass's and
        // the kernels that use them came before the event, and the work since leaves them alone.
        unsafe { halo.swap_in_place(&buffers) };
        if let Some(pinned) = &mut self.pinned {
            pinned.send(device, &self.buffers.states, sent * self.size..all * self.size);
        }
    }
}
