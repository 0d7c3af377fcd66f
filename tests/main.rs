//! End-to-end tests of the `scree` command, in one binary because each takes long to link.

mod api;
mod bad_input;
mod bodies;
mod checkpoint_2;
mod columns;
mod commands;
pub mod common;
mod files;
mod format_1;
mod gpu;
mod grains;
mod handling;
mod includes;
mod interruptions;
mod limits;
mod mills;
mod physics;
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
mod pinned;
mod plates;
#[cfg(feature = "mpi")]
mod ranks;
mod rare_grains;
mod reactor;
mod resume;
mod soil;
mod solvers;
mod truck;
