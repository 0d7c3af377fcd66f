//! A scene in motion: fills, inlets, outlets, fuel and stages around the step, and the run loop.

mod arrays;
mod fill;
#[cfg(test)]
mod fixture;
mod flow;
mod listed;
mod obstacles;
mod periodic;
mod random;
pub mod run;
mod scales;
mod simulation;
mod sphere_grid;
mod stage;
mod stored;

pub use flow::{Choice, Router};
pub use simulation::{Advance, Aim, Simulation, State};
