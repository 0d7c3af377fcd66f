//! Boxes, regions and the shapes of walls.

mod aabb;
mod dimples;
mod flatten;
mod images;
pub(crate) mod mesh;
pub(crate) mod planes;
mod prism;
pub(crate) mod profile;
mod region;
pub mod tree;
mod wall;
mod wall_points;

pub use aabb::Aabb;
pub use dimples::Dimples;
pub use flatten::flatten;
pub use images::Images;
pub use mesh::Mesh;
pub use planes::Plane;
pub use prism::Prism;
pub use profile::Profile;
pub use region::Region;
pub use wall::WallShape;
pub use wall_points::{Flight, WallPoint, aimed_points, wall_points};
