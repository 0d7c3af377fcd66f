//! The CUDA back end: the host side of the kernels under `kernels/`.
//!
//! The driver is loaded when it is first asked for, and compiles the PTX that is embedded here, so
//! neither building nor running needs the CUDA toolkit. A `#[repr(C)]` struct of arrays is passed
//! to kernels as it is, and `scripts/kernel_structs.py` writes its fields into their source.

mod backend;
mod collision;
mod device;
mod grains;
mod search;
mod solver;
mod store;

pub use device::Gpu;

use backend::Cuda;
use device::{Device, ptx};
use scree_core::model::Precision;
use scree_core::{Backend, Model, Result};
use std::sync::Arc;

/// Whether the model can have contacts other than those of plain spheres, or has a mechanism.
fn is_general(model: &Model) -> bool {
    !model.general_features().is_empty()
}

/// Whether any of its grains or parts has a shape.
fn has_shapes(model: &Model) -> bool {
    model.kinds.iter().any(|kind| kind.shape.is_some())
        || model.mechanism.parts.iter().any(|part| part.shape.is_some())
}

/// An empty back end of the model's precision on this GPU.
pub fn backend(model: Arc<Model>, gpu: &Gpu) -> Result<Box<dyn Backend>> {
    let open = |solver, general| {
        let modules = [ptx::SEARCH, solver, ptx::COLLISION, general, ptx::SHAPES];
        Device::open(
            gpu,
            &modules[..2 + 2 * usize::from(is_general(&model)) + usize::from(has_shapes(&model))],
        )
    };
    Ok(match model.solver.precision {
        Precision::F32 => {
            Box::new(Cuda::<f32>::new(model.clone(), open(ptx::SOLVER_F32, ptx::GENERAL_F32)?)?)
        }
        Precision::F64 => {
            Box::new(Cuda::<f64>::new(model.clone(), open(ptx::SOLVER_F64, ptx::GENERAL_F64)?)?)
        }
    })
}

/// The device memory that a dense, flowing bed needs for each body, bytes.
pub fn bytes_per_body(model: &Model) -> u64 {
    let bouncy = u64::from(model.materials.liveliest() > 0.0);
    // Shapes have about three times the points that spheres have.
    let shaped = model.kinds.iter().any(|kind| kind.shape.is_some());
    let general =
        if shaped { 10_000 } else { 3500 * u64::from(!model.materials.all_laws().is_empty()) };
    model.solver.method_bytes_per_body()
        + general
        + match model.solver.precision {
            Precision::F32 => 1600 + 200 * bouncy,
            Precision::F64 => 2000 + 400 * bouncy,
        }
}

/// Measures how fast a GPU copies `bytes` within its memory: bytes read and written a second.
pub fn copy_rate(gpu: &Gpu, bytes: usize) -> Result<f64> {
    Device::open(gpu, &[])?.copy_rate(bytes)
}
