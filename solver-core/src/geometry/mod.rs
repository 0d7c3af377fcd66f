//! Boxes, regions and the shapes of walls.

mod aabb;
mod dimples;
pub(crate) mod mesh;
pub(crate) mod profile;
mod region;
pub mod tree;
mod wall;

pub use aabb::Aabb;
pub use dimples::Dimples;
pub use mesh::Mesh;
pub use profile::Profile;
pub use region::Region;
pub use wall::{WallPoint, WallShape, wall_points};
