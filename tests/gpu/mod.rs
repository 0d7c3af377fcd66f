//! The CUDA back end, through the stand-in for the driver. `SCREE_TEST_GPU=real` uses a real GPU.

mod agreement;
mod budgets;
mod choice;
mod general;
mod planted;
mod rig;
mod runs;
mod shapes;

pub use rig::{StandIn, on_gpu, rerun};
