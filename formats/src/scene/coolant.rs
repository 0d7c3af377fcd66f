//! `[coolant]`.

use super::fields::{Fields, Item};
use super::grids;
use crate::units::Quantity;
use scree_core::model::{Coolant, Kind};
use scree_core::{Result, Vec3};
use std::path::Path;

pub(super) fn read(
    root: &Fields,
    gravity: &Vec3,
    kinds: &[Kind],
    folder: &Path,
) -> Result<Option<Coolant>> {
    root.optional("coolant", |item| {
        let fields = item.table(&["density", "drag_r", "drag_z"])?;
        let table = |key, quantity, least| {
            fields.or(key, 0.0, |item: &Item| grids::read(item, quantity, least..=1e12, folder))
        };
        let drag = |key| table(key, Quantity::PressureGradient, -1e12);
        let tables = [table("density", Quantity::Density, 0.0)?, drag("drag_r")?, drag("drag_z")?];
        Ok(Coolant::new(tables, gravity, kinds))
    })
}
