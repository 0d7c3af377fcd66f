//! One GPU, with all work on its default stream, so that everything happens in program order.

mod array;
mod context;
mod gpu;
mod grid;
mod launch;
mod pinned;
mod profile;
pub(crate) mod ptx;
mod staging;
mod sys;

pub(crate) use array::Array;
pub(crate) use context::Context;
pub use gpu::Gpu;
pub(crate) use grid::Grid;
pub(crate) use launch::{Argument, arguments};
pub(crate) use pinned::{Event, Pinned, SideStream};

use grid::Kernel;
use profile::Profile;
use scree_core::Result;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Deref;
use std::time::Instant;

/// It must outlive its arrays, and [`Self::wait`] must be called before they are dropped.
pub(crate) struct Device {
    modules: Vec<sys::CUmodule>,
    kernels: HashMap<&'static str, Kernel>,
    /// The counter of `sync_grid`, and a word for each block of `scan_grid`.
    barrier: Array<u32>,
    /// Where each block of a reduction leaves its result.
    results: RefCell<Array<u8>>,
    profile: Option<RefCell<Profile>>,
    /// Last, so that it outlives the arrays.
    context: Context,
}

impl Device {
    /// The driver compiles the modules for this GPU, and keeps the result for the next run.
    pub fn open(gpu: &Gpu, modules: &[&'static str]) -> Result<Self> {
        let mut device = Self {
            context: Context::open(gpu)?,
            modules: Vec::new(),
            kernels: HashMap::new(),
            barrier: Array::default(),
            results: RefCell::default(),
            profile: Profile::if_asked_for().map(RefCell::new),
        };
        modules.iter().for_each(|module| device.load(module));
        let mut barrier = Array::default();
        let blocks = device.kernels.values().map(|kernel| kernel.resident.blocks).max();
        barrier.reset(&device, 1 + blocks.unwrap_or(0), 0);
        device.barrier = barrier;
        device.status().map(|()| device)
    }

    pub fn copy_rate(&self, bytes: usize) -> Result<f64> {
        const COPIES: u32 = 20;
        let (mut from, mut to) = (Array::<u8>::default(), Array::default());
        from.reset(self, bytes, 1);
        to.reset(self, bytes, 0);
        self.wait();
        let start = Instant::now();
        (0..COPIES).for_each(|_| to.copy_from(self, &from));
        self.wait();
        let rate = 2.0 * bytes as f64 * f64::from(COPIES) / start.elapsed().as_secs_f64();
        self.status().map(|()| rate)
    }
}

impl Deref for Device {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.wait();
        if let Some(profile) = self.profile.take() {
            eprint!("{}", profile.into_inner().report(self));
        }
        for &module in &self.modules {
            // SAFETY: nothing is running, and nothing uses it again. An error has nowhere to go.
            unsafe { sys::cuModuleUnload(module) };
        }
    }
}
