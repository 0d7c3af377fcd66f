//! Cases with known answers, each in both precisions.
//!
//! `SCREE_TEST_BACKEND=cuda` runs them on another back end, and `SCREE_TEST_RANKS=2` under MPI.

mod elastic;
mod friction;
mod hertz;
mod impact;
mod lab;
mod laws;
mod passing;
mod periodic;
mod properties;
mod seams;
mod solids;
mod stacks;
mod statics;
mod tunnelling;
mod turning;
