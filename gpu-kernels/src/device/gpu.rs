//! Finding the driver and its GPUs, and saying what is wrong when there is none to use.

use super::sys::{self, CUdevice_attribute::*, CUresult, reason};
use scree_core::Error;
use std::ffi::CStr;

/// The driver that reads the embedded PTX, as 1000 times major plus 10 times minor.
const OLDEST_DRIVER: i32 = 12_000;

/// The compute capability that the PTX is for.
const OLDEST_GPU: i32 = 7;

/// A GPU that can run the kernels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// As CUDA counts those that this process may see.
    pub ordinal: i32,
    pub name: String,
    /// The same in every process.
    pub uuid: [u8; 16],
    pub(super) handle: sys::CUdevice,
    pub(super) multiprocessors: u32,
}

impl Gpu {
    /// At least one, or why there is none and what to do about it.
    pub fn all() -> scree_core::Result<Vec<Self>> {
        start_driver().map_err(Error::BadInput)?;
        // SAFETY: the place is a live one.
        let count = ask(0, |count| unsafe { sys::cuDeviceGetCount(count) });
        let count = count.map_err(|error| Error::BadInput(unusable(error)))?;
        let mut refusal = unusable(CUresult::CUDA_ERROR_NO_DEVICE);
        let mut usable = Vec::new();
        for ordinal in 0..count {
            match Self::at(ordinal) {
                Ok(Ok(gpu)) => usable.push(gpu),
                Ok(Err(why)) => refusal = why,
                Err(error) => refusal = unusable(error),
            }
        }
        if usable.is_empty() { Err(Error::BadInput(refusal)) } else { Ok(usable) }
    }

    /// Whether this machine has NVIDIA's driver at all.
    pub fn has_driver() -> bool {
        sys::DRIVER.is_some()
    }

    /// Whether this is the tests' imitation of a GPU.
    pub fn is_stand_in(&self) -> bool {
        self.name == "Scree stand-in"
    }

    fn at(ordinal: i32) -> Result<Result<Self, String>, CUresult> {
        // SAFETY: the place is a live one.
        let handle = ask(0, |handle| unsafe { sys::cuDeviceGet(handle, ordinal) })?;
        // SAFETY: the handle is the driver's own, and the place has room for what is asked.
        let name =
            ask([0_u8; 256], |name| unsafe { sys::cuDeviceGetName(name.cast(), 255, handle) })?;
        let name =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        // SAFETY: likewise.
        let attribute =
            |which| ask(0, |it| unsafe { sys::cuDeviceGetAttribute(it, which, handle) });
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        if major < OLDEST_GPU || attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? == 0 {
            let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
            return Ok(Err(format!(
                "the GPU {name} has compute capability {major}.{minor}, and Scree needs \
                 {OLDEST_GPU}.0 or later with cooperative launches; use a newer GPU"
            )));
        }
        // SAFETY: likewise. This version tells MIG instances apart.
        let uuid = ask([0; 16], |uuid| unsafe { sys::cuDeviceGetUuid_v2(uuid.cast(), handle) })?;
        let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32;
        Ok(Ok(Self { ordinal, name, uuid, handle, multiprocessors }))
    }
}

/// What `call` leaves in a place that holds `answer` before.
fn ask<T>(mut answer: T, call: impl FnOnce(*mut T) -> CUresult) -> Result<T, CUresult> {
    match call(&mut answer) {
        CUresult::CUDA_SUCCESS => Ok(answer),
        error => Err(error),
    }
}

/// The version is asked first, since an old driver lacks some of the calls.
fn start_driver() -> Result<(), String> {
    if !Gpu::has_driver() {
        return Err("no NVIDIA driver was found (libcuda.so.1); install one, or in a container \
                    pass the GPU through"
            .into());
    }
    // SAFETY: the place is a live one.
    let version = ask(0, |it| unsafe { sys::cuDriverGetVersion(it) }).map_err(unusable)?;
    if version < OLDEST_DRIVER {
        return Err(format!(
            "the NVIDIA driver is for CUDA {}.{}, and Scree needs CUDA 12.0 or later; \
             install driver 525 or later",
            version / 1000,
            version % 1000 / 10
        ));
    }
    // SAFETY: it takes no pointer.
    ask((), |_| unsafe { sys::cuInit(0) }).map_err(unusable)
}

fn unusable(error: CUresult) -> String {
    match error {
        CUresult::CUDA_ERROR_NO_DEVICE => {
            "the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, \
             or ask the batch system for one"
                .into()
        }
        CUresult::CUDA_ERROR_STUB_LIBRARY => {
            "the only libcuda found is the toolkit's stub; take its `stubs` folder off \
             LD_LIBRARY_PATH, and see with nvidia-smi whether this machine has a driver"
                .into()
        }
        _ => format!("the NVIDIA driver does not start ({}); check nvidia-smi", reason(error)),
    }
}
