//! Filling with grains that no lattice suits: shaped ones, and those of many sizes.
//!
//! The largest first, they are strewn over a slab and then pushed apart, so the fill has no order
//! and no segregation. The slab grows until they fit. Every rank makes all of it.

use super::filling::{Class, Filling};
use super::heap::Heap;
use crate::{periodic, random};
use scree_core::{Grain, Result, Vec3};

/// The share of the first slab's volume that the grains have.
const PACKING: f64 = 0.36;

/// A slab that proves too full grows by at least this factor.
const GROWTH: f64 = 1.15;

impl Filling<'_> {
    /// All the grains of `classes`, the same on every rank.
    pub(super) fn scatter(&self, classes: &[Class]) -> Result<Vec<Grain>> {
        let model = self.model;
        let mut grains = Vec::new();
        for &index in classes.iter().flat_map(|class| &class.kinds) {
            let kind = &model.kinds[index];
            grains.extend((0..kind.count()).filter_map(|number| {
                let radius = random::radius(model, index, number)?;
                Some(kind.body(kind.first_id + number, index as u32, Vec3::zeros(), radius))
            }));
        }
        let tie = |body: &Grain| random::scramble(body.id ^ self.seed);
        grains.sort_unstable_by(|a, b| b.radius.total_cmp(&a.radius).then(tie(a).cmp(&tie(b))));
        let solid = |grains: &[Grain]| -> f64 {
            grains.iter().map(|body| model.kinds[body.kind as usize].volume(body.radius)).sum()
        };
        if self.bounds.is_empty() {
            return Err(self.refusal(classes, "none".into()));
        }
        let (earlier, size) = (self.earlier_nearby(), self.bounds.size());
        let height = size[self.vertical];
        let mut depth = match self.pull[self.vertical] {
            0.0 => height,
            // The slab's top and bottom each leave about half a grain's room unused.
            _ => solid(&grains) / (PACKING * size.product()) * height + grains[0].radius,
        };
        depth = depth.max(2.01 * grains[0].radius);
        loop {
            let share = match Heap::new(self, self.slab(depth), &earlier).take(&grains) {
                Ok(placed) => {
                    let wrap = |position| periodic::wrap(&model.domain, position);
                    let wrapped = |body: Grain| Grain { position: wrap(body.position), ..body };
                    return Ok(placed.into_iter().map(wrapped).collect());
                }
                Err(fitted) => solid(&grains[..fitted]) / solid(&grains),
            };
            if depth >= height {
                let enough = match (share * grains.len() as f64) as u64 {
                    0 => "none".into(),
                    count => format!("at least {count}"),
                };
                return Err(self.refusal(classes, enough));
            }
            depth *= (0.8 / share).clamp(GROWTH, 2.0);
        }
    }

    /// All ranks' earlier bodies, and their images, that reach into the bounds, in a fixed order.
    fn earlier_nearby(&self) -> Vec<Grain> {
        let shifts = periodic::shifts(&self.model.domain);
        let images = self.earlier.iter().flat_map(|body| {
            shifts.iter().map(|shift| Grain { position: body.position + shift, ..*body })
        });
        let near = images.filter(|body| self.bounds.grown(body.radius).contains(&body.position));
        let mut all = self.comm.all_gather(&near.collect::<Vec<_>>());
        all.sort_by_key(|body| body.id);
        all
    }
}
