//! A GPU's context, in which the driver's calls are made, and their first failure.
//!
//! After the first failure every call does nothing and every read gives zeros, until
//! [`Context::status`] reports it. A rank whose GPU fails thus keeps exchanging messages until the
//! ranks can agree to stop, instead of leaving them to wait for ever.

use super::gpu::Gpu;
use super::staging::Staging;
use super::sys::{self, CUresult, reason};
use scree_core::{Error, Result};
use std::cell::OnceCell;
use std::ptr::null_mut;

pub(super) const STREAM: sys::CUstream = null_mut();

pub(crate) struct Context {
    pub gpu: Gpu,
    context: sys::CUcontext,
    failure: OnceCell<String>,
    pub(super) staging: Staging,
}

impl Gpu {
    /// The memory that is left once this process has a context on it, bytes.
    pub fn free_memory(&self) -> Result<u64> {
        Context::open(self)?.free_memory()
    }
}

impl Context {
    pub fn open(gpu: &Gpu) -> Result<Self> {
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
        Ok(Self {
            gpu: gpu.clone(),
            context,
            failure: OnceCell::new(),
            staging: Staging::default(),
        })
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
        self.staging.busy.set(false);
    }

    fn free_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the places are live ones.
        self.call("asking for its memory", || unsafe {
            sys::cuMemGetInfo_v2(&mut free, &mut total)
        });
        self.status().map(|()| free as u64)
    }

    /// Makes a driver call in this GPU's context, unless one has failed.
    pub(super) fn call(&self, doing: &str, call: impl FnOnce() -> CUresult) {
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

    pub fn fail(&self, what: String) {
        self.failure.get_or_init(|| what);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.staging.free();
        // SAFETY: it was retained, and nothing uses it again. An error has nowhere to go.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.gpu.handle) };
    }
}
