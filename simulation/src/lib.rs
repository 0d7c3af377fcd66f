//! A scene in motion: fills, inlets, outlets, fuel and stages around the step, and the run loop.

mod arrays;
mod fill;
#[cfg(test)]
mod fixture;
mod flow;
mod histories;
mod listed;
mod obstacles;
mod peak_load;
mod periodic;
mod random;
mod replay;
pub mod run;
mod scales;
mod simulation;
mod sphere_grid;
mod stage;
mod stored;
mod stress;
mod triangles;

pub use flow::{Choice, Router};
pub use simulation::{Advance, Aim, Simulation, State};
