//! The numbers. NaN stands for one that a run does not give.

pub mod contacts;
pub mod correlations;
pub mod cycle;
pub mod discharge;
pub mod evolution;
pub mod flow;
pub mod grid;
pub mod heap;
mod matter;
pub mod mixing;
pub mod order;
pub mod population;
pub mod porosity;
pub mod residence;
#[cfg(test)]
mod tests;
pub mod trace;
