//! Each grain's mean stress: the sum over its contacts of arm times force, over its volume (Love and
//! Weber). The forces are those of the last substep, as the contacts keep them.

use bytemuck::{Pod, Zeroable};
use scree_core::model::Columns;
use scree_core::plates::Plates;
use scree_core::state::Other;
use scree_core::{Comm, Grain, Model, Result, Storage, Vec3};
use std::collections::HashMap;

/// In the order of [`Columns::STRESS`].
type Tensor = [f64; 6];

/// The symmetric part of arm times force.
fn moment(arm: &Vec3, force: &Vec3) -> Tensor {
    Columns::STRESS_AXES.map(|(i, j)| 0.5 * (arm[i] * force[j] + arm[j] * force[i]))
}

/// A point of contact of two grains, as the one that holds it knows it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Held {
    holder: u64,
    partner: u64,
    center: Vec3,
    radius: f64,
    /// Zero between plain spheres.
    arm: Vec3,
    /// On the partner.
    force: Vec3,
}

/// What a grain gets of one contact.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Share {
    grain: u64,
    moment: Tensor,
}

impl Held {
    fn shares(&self, partner: &Grain, model: &Model) -> [Share; 2] {
        let apart = model.domain.nearest_image(partner.position - self.center);
        let midway = || {
            let distance = apart.norm().max(f64::MIN_POSITIVE);
            apart / distance * (0.5 * (distance + self.radius - partner.radius))
        };
        let arm = if self.arm == Vec3::zeros() { midway() } else { self.arm };
        [
            Share { grain: self.holder, moment: moment(&arm, &-self.force) },
            Share { grain: self.partner, moment: moment(&(arm - apart), &self.force) },
        ]
    }
}

/// For each of this rank's `grains`, Pa. Tension is positive. Collective.
pub fn of(
    grains: &[Grain],
    (storage, plates): (&dyn Storage, &Plates),
    model: &Model,
    comm: &dyn Comm,
) -> Result<Vec<Tensor>> {
    let rows: HashMap<u64, usize> = grains.iter().map(|grain| grain.id).zip(0..).collect();
    let mut sums = vec![Tensor::default(); grains.len()];
    let mut add = |Share { grain, moment }: Share| {
        if let Some(&row) = rows.get(&grain) {
            sums[row].iter_mut().zip(moment).for_each(|(sum, part)| *sum += part);
        }
    };
    plates
        .on_grains()
        .for_each(|it| add(Share { grain: it.id, moment: moment(&it.arm, &it.force) }));
    let shares = |held: &Held| Some(held.shares(&grains[*rows.get(&held.partner)?], model));
    // Those whose partner is on another rank, or has just left.
    let mut open = Vec::new();
    comm.agree(storage.save_in_pieces(&mut |piece| {
        for entry in piece.iter() {
            let Grain { id: holder, position: center, radius, .. } = entry.body;
            let plain = entry.contacts.iter().map(|it| (it.partner, Vec3::zeros(), it.force));
            let general = entry.points.iter().map(|it| (it.partner, it.arm, it.past.force));
            for (partner, arm, force) in plain.chain(general).filter(|it| it.2 != Vec3::zeros()) {
                let arm = match partner.other() {
                    Other::Grain(partner) => {
                        let held = Held { holder, partner, center, radius, arm, force };
                        match shares(&held) {
                            Some(both) => both.into_iter().for_each(&mut add),
                            None => open.push(held),
                        }
                        continue;
                    }
                    Other::WallToward(normal) => normal.normalize() * radius,
                    _ => arm,
                };
                add(Share { grain: holder, moment: moment(&arm, &-force) });
            }
        }
        Ok(())
    }))?;
    let mut returned = Vec::new();
    for [holder, partner] in comm.all_gather(&open).iter().filter_map(shares) {
        add(partner);
        returned.push(holder);
    }
    comm.all_gather(&returned).into_iter().for_each(add);
    let volumes = grains.iter().map(|it| model.kinds[it.kind as usize].volume(it.radius));
    Ok(sums.into_iter().zip(volumes).map(|(sum, volume)| sum.map(|it| it / volume)).collect())
}
