//! The points at which grains have pressed on the walls that want them.

use super::law::Real;
use super::{Solver, Sweeping};
use crate::device::{Array, Device, arguments};
use crate::search::Found;
use scree_core::Model;
use scree_core::backend::Release;
use scree_core::touch::Touch;

#[repr(C)]
pub(super) struct TouchList {
    /// For each wall, 1 or 0.
    wanted: Array<u32>,
    count: Array<u32>,
    /// In any order.
    list: Array<Touch>,
}

arguments!(TouchList);

impl TouchList {
    pub fn of(device: &Device, model: &Model) -> Option<Self> {
        let wanted: Vec<u32> = model.walls.iter().map(|it| it.wants_touches().into()).collect();
        model.wants_touches().then(|| Self {
            wanted: Array::of(device, &wanted),
            count: Array::default(),
            list: Array::default(),
        })
    }
}

impl<T: Real> Solver<T> {
    /// It comes before the grains move, and waits for the device twice.
    pub fn touches(&mut self, on: Sweeping<T>, release: &Release) -> Vec<Touch> {
        let (Sweeping { device, store, found, .. }, ending) =
            (on, self.ending(on.substep, release));
        let Self { touches: Some(touches), contacts, general, records, .. } = self else {
            return Vec::new();
        };
        let Found { wall_contacts, manifolds, walls, tally, .. } = found;
        touches.count.reset(device, 1, 0);
        touches.list.resize(device, tally.wall_contacts as usize + tally.points as usize);
        let (touches, records, grains) = (&*touches, &*records, store.owned());
        device.run(
            "list_touches",
            grains,
            &[store, wall_contacts, &*contacts, records, &ending, touches],
        );
        if tally.anchored > 0 {
            device.run(
                "list_general_touches",
                grains,
                &[store, manifolds, walls, &*general, records, &ending, touches],
            );
        }
        let count = touches.count.to_vec(device).first().map_or(0, |&count| count as usize);
        let mut list = touches.list.read(device, 0..count.min(touches.list.len()));
        list.sort_unstable_by(|a, b| bytemuck::bytes_of(a).cmp(bytemuck::bytes_of(b)));
        list
    }
}
