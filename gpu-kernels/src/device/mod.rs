//! One GPU, with all work on its default stream, so that everything happens in program order.
//!
//! After the first failure every call does nothing and every read gives zeros, until
//! [`Device::status`] reports it. A rank whose GPU fails thus keeps exchanging messages until the
//! ranks can agree to stop, instead of leaving them to wait for ever.

mod array;
mod gpu;
mod launch;
mod pinned;
pub(crate) mod ptx;
mod sys;

pub(crate) use array::Array;
pub use gpu::Gpu;
pub(crate) use launch::{Argument, BLOCK, Grid, arguments};
pub(crate) use pinned::Pinned;

use launch::Kernel;
use scree_core::{Error, Result};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::time::Instant;
use sys::CUresult;

const STREAM: sys::CUstream = null_mut();

/// It must outlive its arrays, and [`Self::wait`] must be called before they are dropped.
pub(crate) struct Device {
    pub gpu: Gpu,
    context: sys::CUcontext,
    modules: Vec<sys::CUmodule>,
    kernels: HashMap<&'static str, Kernel>,
    failure: OnceCell<String>,
    /// The counter of `sync_grid`.
    barrier: Array<u32>,
    /// Where each block of a reduction leaves its result.
    results: RefCell<Array<u8>>,
}

impl Device {
    /// The driver compiles the modules for this GPU, and keeps the result for the next run.
    pub fn open(gpu: &Gpu, modules: &[&'static str]) -> Result<Self> {
        let mut context = null_mut();
        // SAFETY: the handle is the driver's own, and the place is a live one.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, gpu.handle) }.result().map_err(
            |error| {
                Error::Failed(format!(
                    "GPU {} ({}) cannot be used ({}); see with nvidia-smi whether another process \
                     holds it or its memory",
                    gpu.ordinal,
                    gpu.name,
                    reason(error.0)
                ))
            },
        )?;
        let mut device = Self {
            gpu: gpu.clone(),
            context,
            modules: Vec::new(),
            kernels: HashMap::new(),
            failure: OnceCell::new(),
            barrier: Array::default(),
            results: RefCell::default(),
        };
        modules.iter().for_each(|module| device.load(module));
        let mut barrier = Array::default();
        barrier.reset(&device, 1, 0);
        device.barrier = barrier;
        device.status().map(|()| device)
    }

    /// The first failure, if there has been one. That of a kernel shows after the next read.
    pub fn status(&self) -> Result<()> {
        let Gpu { ordinal, name, .. } = &self.gpu;
        match self.failure.get() {
            None => Ok(()),
            Some(what) => Err(Error::Failed(format!("GPU {ordinal} ({name}): {what}"))),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Waits for all work so far, after a failure too.
    pub fn wait(&self) {
        // SAFETY: the context is retained.
        self.note("waiting", unsafe { sys::cuCtxSetCurrent(self.context) });
        // SAFETY: it takes no pointer.
        self.note("waiting", unsafe { sys::cuStreamSynchronize(STREAM) });
    }

    fn free_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the places are live ones.
        self.call("asking for its memory", || unsafe {
            sys::cuMemGetInfo_v2(&mut free, &mut total)
        });
        self.status().map(|()| free as u64)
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

    /// Makes a driver call in this GPU's context, unless one has failed.
    fn call(&self, doing: &str, call: impl FnOnce() -> CUresult) {
        if !self.has_failed() {
            // SAFETY: the context is retained.
            self.note(doing, unsafe { sys::cuCtxSetCurrent(self.context) });
        }
        if !self.has_failed() {
            self.note(doing, call());
        }
    }

    fn note(&self, doing: &str, result: CUresult) {
        match result {
            CUresult::CUDA_SUCCESS => {}
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => self.fail(format!(
                "out of memory while {doing}; spread the run over more GPUs with mpirun, \
                 or use --backend cpu"
            )),
            _ => self.fail(format!(
                "{} while {doing}; check the GPU with nvidia-smi, or use --backend cpu",
                reason(result)
            )),
        }
    }

    fn fail(&self, what: String) {
        self.failure.get_or_init(|| what);
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.wait();
        (self.barrier, self.results) = Default::default();
        // SAFETY: nothing is running, and nothing uses these again. Errors have nowhere to go.
        unsafe {
            for &module in &self.modules {
                sys::cuModuleUnload(module);
            }
            sys::cuDevicePrimaryCtxRelease_v2(self.gpu.handle);
        }
    }
}

/// In the driver's own words.
fn reason(error: CUresult) -> String {
    let mut text = null();
    // SAFETY: the place is a live one.
    if unsafe { sys::cuGetErrorString(error, &mut text) } != CUresult::CUDA_SUCCESS
        || text.is_null()
    {
        return format!("CUDA error {}: {error:?}", error as u32);
    }
    // SAFETY: the driver's texts end in a zero, and are never freed.
    format!("CUDA error {}: {}", error as u32, unsafe { CStr::from_ptr(text) }.to_string_lossy())
}
