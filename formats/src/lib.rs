//! Scene files, results and checkpoints.

mod cells;
pub mod checkpoint;
mod durable;
mod earlier_run;
pub mod export;
pub mod fclib;
mod folder;
mod h5;
mod heading;
mod limits;
mod mesh;
pub mod output;
mod particles;
pub mod results;
pub mod scene;
pub mod spheres;
pub mod summary;
mod table;
mod text;
mod units;

pub use durable::folder_of;
pub use folder::{Folder, Lock};
