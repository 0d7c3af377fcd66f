//! Handing bodies that have left the home box to its neighbours.

use super::store::Store;
use scree_core::migration::{hand_over, kept};
use scree_core::{Halo, Result, Vec3};

pub(super) fn migrate(store: &mut Store, halo: &mut dyn Halo) -> Result<()> {
    if halo.links().is_empty() {
        return Ok(());
    }
    let home = kept(halo);
    let is_out = |point: &Vec3| {
        (0..3).any(|axis| point[axis] < home.min[axis] || point[axis] > home.max[axis])
    };
    let slots: Vec<usize> = store
        .find(|tile| is_out(&tile.min) || is_out(&tile.max), |body| is_out(&body.position))
        .collect();
    let arrivals =
        hand_over(slots.iter().map(|&slot| (&store.bodies[slot], store.row(slot))), halo)?;
    store.vacate(&slots);
    store.append(&arrivals)
}
