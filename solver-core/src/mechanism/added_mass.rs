//! The bounds of a rig whose parts drag something along, as a rim does the tyre that is tied to it.
//!
//! A sweep sees only the parts' own masses. Were it to alternate with the ties, a brake on a light rim
//! would slip and a spring would be unstable.

use super::{Rig, Six};
use nalgebra::{DMatrix, DVector};

#[derive(Default)]
pub struct AddedMass {
    pub parts: Vec<usize>,
    /// The impulses with which it resists a change that their twists would have without it.
    pub resistance: DMatrix<f64>,
}

impl AddedMass {
    /// Adds what it does about a `change` of a rig's speeds.
    pub(super) fn resist(&self, rig: &Rig, change: &mut [f64]) {
        if self.parts.is_empty() {
            return;
        }
        let twist = |&part: &usize| -> [f64; 6] {
            rig.columns_of(part).map(|(at, column)| column * change[at]).sum::<Six>().into()
        };
        let twists = DVector::from_vec(self.parts.iter().flat_map(twist).collect());
        let impulses = &self.resistance * twists;
        rig.windows.spread(&rig.weights, change, |change| {
            for (nth, &part) in self.parts.iter().enumerate() {
                let impulse = impulses.fixed_rows::<6>(6 * nth);
                rig.columns_of(part).for_each(|(at, column)| change[at] -= column.dot(&impulse));
            }
        });
    }
}

impl Rig {
    /// One for each bound.
    pub fn bound_impulses(&self) -> Vec<f64> {
        self.bounds.iter().map(|bound| self.rows[bound.row as usize].impulse).collect()
    }

    /// With none given, they stay.
    pub fn set_bound_impulses(&mut self, impulses: &[f64]) {
        if impulses.is_empty() {
            return;
        }
        let Self { windows, weights, speeds, rows, bounds, .. } = self;
        windows.spread(weights, speeds, |speeds| {
            for (bound, &impulse) in bounds.iter().zip(impulses) {
                rows[bound.row as usize].set(impulse, weights, speeds);
            }
        });
    }

    /// Those that meet the bounds once `added` has had its share of their changes.
    pub fn bound_impulses_with(&self, added: &AddedMass) -> Vec<f64> {
        let mut rig = self.clone();
        rig.settle_bounds(added);
        rig.bound_impulses()
    }
}
