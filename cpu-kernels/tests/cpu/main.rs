//! The CPU back end on its own: collision against brute force, motion against closed forms, and the
//! promises about identical bits.

mod beds;
mod broad_phase;
mod impacts;
mod repeatable;
mod rig;
