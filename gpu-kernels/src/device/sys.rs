//! The calls of NVIDIA's driver, with cudarc's types.
//!
//! cudarc's own calls would load `libcuda.so` first. That is the name for linking, and where the
//! toolkit's `stubs` folder is on the library path it is a stub, in which every call fails.

pub(super) use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUevent_flags, CUfunction,
    CUfunction_attribute, CUmodule, CUresult, CUstream, CUstream_flags, CUuuid,
};
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::LazyLock;

/// cudarc's calls for CUDA 13. Drivers before 12.8 have only the first version of one of them.
mod bindings {
    pub use cudarc::driver::sys::{cuEventElapsedTime_v2 as cuEventElapsedTime, *};
}

/// None if the machine has no driver.
pub(super) static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: NVIDIA's library may be loaded at any time, and it is never unloaded.
    ["libcuda.so.1", "libcuda.so"].into_iter().find_map(|name| unsafe { Library::new(name) }.ok())
});

/// Each is unsafe as CUDA's manual says, and gives `CUDA_ERROR_NOT_FOUND` if the driver lacks it.
macro_rules! calls {
    ($($name:ident($($argument:ident: $kind:ty),*);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub(super) unsafe fn $name($($argument: $kind),*) -> CUresult {
            const _: unsafe fn($($kind),*) -> CUresult = bindings::$name;
            static CALL: LazyLock<Option<unsafe extern "C" fn($($kind),*) -> CUresult>> =
                LazyLock::new(|| {
                    // SAFETY: the constant above holds this type to cudarc's, which is made from
                    // CUDA's header.
                    unsafe { DRIVER.as_ref()?.get(stringify!($name)) }.ok().map(|call| *call)
                });
            // SAFETY: the caller answers for the arguments.
            CALL.map_or(CUresult::CUDA_ERROR_NOT_FOUND, |call| unsafe { call($($argument),*) })
        }
    )*};
}

calls! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorString(error: CUresult, text: *mut *const c_char);

    cuDeviceGetCount(count: *mut i32);
    cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    cuDeviceGetName(name: *mut c_char, length: i32, device: CUdevice);
    cuDeviceGetAttribute(value: *mut i32, which: CUdevice_attribute, device: CUdevice);
    cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxSetCurrent(context: CUcontext);

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(memory: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemFreeHost(memory: *mut c_void);
    cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, bytes: usize);
    cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(to: CUdeviceptr, byte: u8, bytes: usize, stream: CUstream);

    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
    cuStreamSynchronize(stream: CUstream);
    cuEventCreate(event: *mut CUevent, flags: u32);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut i32, which: CUfunction_attribute, function: CUfunction);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32, function: CUfunction, threads: i32, shared: usize
    );
    cuLaunchKernel(
        function: CUfunction, blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32, shared: u32, stream: CUstream,
        arguments: *mut *mut c_void, extra: *mut *mut c_void
    );
    cuLaunchCooperativeKernel(
        function: CUfunction, blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32, shared: u32, stream: CUstream,
        arguments: *mut *mut c_void
    );
}

/// In the driver's own words.
pub(super) fn reason(error: CUresult) -> String {
    let mut text = null();
    // SAFETY: the place is a live one.
    if unsafe { cuGetErrorString(error, &mut text) } != CUresult::CUDA_SUCCESS || text.is_null() {
        return format!("CUDA error {}: {error:?}", error as u32);
    }
    // SAFETY: the driver's texts end in a zero, and are never freed.
    format!("CUDA error {}: {}", error as u32, unsafe { CStr::from_ptr(text) }.to_string_lossy())
}
