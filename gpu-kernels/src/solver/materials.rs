//! The model's materials, and its quantities that vary over a core, as the kernels read them.

use crate::device::{Array, Device, arguments};
use bytemuck::{Pod, Zeroable};
use scree_core::Model;
use scree_core::model::Field;

#[repr(C)]
pub(crate) struct Fields {
    /// Where each starts in `numbers`, and how many radii and heights it has.
    list: Array<[u32; 3]>, // as Field
    /// Each one's radii, heights and values.
    numbers: Array<f64>,
}

impl Fields {
    pub fn of(device: &Device, fields: &[&Field]) -> Self {
        let (mut list, mut numbers) = (Vec::new(), Vec::new());
        for Field { r, z, values } in fields {
            list.push([numbers.len(), r.len(), z.len()].map(|count| count as u32));
            numbers.extend([r, z, values].into_iter().flatten());
        }
        Self { list: Array::of(device, &list), numbers: Array::of(device, &numbers) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Surface {
    friction: f64,
    restitution: f64,
    /// The range of the tables whose least value is the friction, if there are any.
    first_table: u32,
    end_table: u32,
}

#[repr(C)]
pub(super) struct Materials {
    of_kind: Array<u32>,
    of_wall: Array<u32>,
    /// For each pair, row by row.
    surfaces: Array<Surface>,
    /// Likewise, as [`scree_core::model::Laws`] has them.
    laws: Array<[f64; 11]>, // as Laws
    per_mass_of_part: Array<f64>,
    tables: Fields,
    pub friction_scale: f64,
    /// 1 or 0: see [`scree_core::backend::Environment::is_cold`].
    pub is_cold: u64,
    max_overlap: f64,
    count: u64,
}

arguments!(Materials, Fields);

impl Materials {
    pub fn of(device: &Device, model: &Model) -> Self {
        let (count, mut tables) = (model.materials.list().len(), Vec::<&Field>::new());
        let surface = |index| {
            let (a, b, first) = (index / count, index % count, tables.len() as u32);
            tables.extend(model.materials.friction_tables(a, b).iter().map(|table| &**table));
            let pair = model.materials.pair(a, b);
            let (first_table, end_table) = (first, tables.len() as u32);
            Surface {
                friction: pair.friction,
                restitution: pair.restitution,
                first_table,
                end_table,
            }
        };
        let surfaces: Vec<Surface> = (0..count * count).map(surface).collect();
        let laws = (0..count * count).map(|index| {
            let laws = model.materials.laws(index / count, index % count);
            let hertz = laws.hertz.unwrap_or_default();
            [
                laws.rolling,
                laws.spinning,
                laws.cohesion,
                laws.cohesion_range,
                laws.stiffness,
                laws.tangential_stiffness,
                laws.damping,
                laws.crushing,
                hertz.modulus,
                hertz.shear_modulus,
                hertz.damping_ratio,
            ]
        });
        let of_kind: Vec<u32> = model.kinds.iter().map(|kind| kind.material as u32).collect();
        let of_wall: Vec<u32> = model.walls.iter().map(|wall| wall.material as u32).collect();
        let parts: Vec<f64> = model.mechanism.parts.iter().map(|part| part.per_mass()).collect();
        Self {
            per_mass_of_part: Array::of(device, &parts),
            of_kind: Array::of(device, &of_kind),
            of_wall: Array::of(device, &of_wall),
            surfaces: Array::of(device, &surfaces),
            laws: Array::of(device, &laws.collect::<Vec<_>>()),
            tables: Fields::of(device, &tables),
            friction_scale: 1.0,
            is_cold: 0,
            max_overlap: model.solver.max_overlap,
            count: count as u64,
        }
    }
}
