//! Ranks, their subdomains, and the balance of load between them.

mod subdomain;
mod world;

pub use subdomain::{Balance, Partition, Subdomain, Traffic, choose, deal, work_of};
pub use world::World;
