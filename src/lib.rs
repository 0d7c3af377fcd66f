//! Rigid bodies in frictional contact, by the million.
//!
//! [`Run`] does what `scree run` does, within the calling process:
//!
//! ```no_run
//! let outcome = scree::Run::new("htr10.toml", "runs/slippery")
//!     .set("materials.graphite.friction=0.2")
//!     .execute()?;
//! println!("{} bodies after {} s", outcome.bodies, outcome.time);
//! # Ok::<(), scree::Error>(())
//! ```
//!
//! [`Run::start`] gives a [`Simulation`] instead, which the program advances, reads and changes.
//! [`Mechanism`] builds one of bodies, joints and plates without a file.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
mod error;
mod mechanics;
mod run;
mod simulation;
mod world;

pub use error::Error;
pub use mechanics::{Body, Edge, Joint, Load, Mechanism, Motor, Plate, Signal, Vector};
pub use run::{Backend, Run};
pub use simulation::{
    BodyState, Event, JointState, Outcome, Passage, PlateState, Route, Simulation, Span,
};
pub use world::World;
