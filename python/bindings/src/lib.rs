//! `scree._native`: the Rust API as Python can call it. The package around it, in `python/scree/`,
//! checks arguments and makes NumPy arrays.

mod errors;
mod log;
mod route;
mod simulation;
mod values;
mod world;

#[pyo3::pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::{
        log::take_log,
        simulation::Simulation,
        world::{leave, ranks},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The `scree` command. It takes over the process's signals, threads and log.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| scree::cli::main(words))
    }
}
