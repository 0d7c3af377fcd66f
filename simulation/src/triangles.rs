//! What each triangle of the walls with `triangle_loads` has borne. The same on every rank.

use scree_core::touch::TriangleLoad;
use scree_core::{Model, Vec3};
use scree_formats::results::TriangleRow;
use serde::{Deserialize, Serialize};

/// Triangles count as in [`TriangleLoad`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Triangles {
    /// Each one's impulse and wear since the start, up to the last that has been touched.
    sums: Vec<([f64; 3], f64)>,
    /// Those that were touched in the last step, with the mean force on them.
    forces: Vec<(u64, [f64; 3])>,
}

impl Triangles {
    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    /// Takes in a step of `seconds`.
    pub fn add(&mut self, loads: &[TriangleLoad], seconds: f64) {
        self.forces.clear();
        for &TriangleLoad { triangle, impulse, wear } in loads {
            self.sums.resize(self.sums.len().max(triangle as usize + 1), Default::default());
            let (sum, worn) = &mut self.sums[triangle as usize];
            (*sum, *worn) = ((Vec3::from(*sum) + impulse).into(), *worn + wear);
            self.forces.push((triangle, (impulse / seconds).into()));
        }
    }

    /// As a frame has them.
    pub fn rows(&self, model: &Model) -> Vec<TriangleRow> {
        let count = model.loaded_meshes().map(|(_, mesh)| mesh.triangles().len()).sum();
        let row = |&(impulse, wear)| TriangleRow { force: [0.0; 3], impulse, wear };
        let mut rows: Vec<_> = self.sums.iter().map(row).collect();
        rows.resize(count, TriangleRow::default());
        for &(triangle, force) in &self.forces {
            if let Some(row) = rows.get_mut(triangle as usize) {
                row.force = (Vec3::from(row.force) + Vec3::from(force)).into();
            }
        }
        rows
    }
}
