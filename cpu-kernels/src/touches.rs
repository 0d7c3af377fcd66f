//! The pass that lists a step's [`Touch`]es.

use super::collision::{End, Found, Pair};
use super::simd::Real;
use super::step::Step;
use super::tiling::TILE;
use rayon::prelude::*;
use scree_core::Vec3;
use scree_core::touch::Touch;

impl<T: Real> Step<'_, T> {
    /// It comes before the grains move.
    pub(super) fn touches(&self) -> Vec<Touch> {
        if !self.model.wants_touches() {
            return Vec::new();
        }
        let (walls, bodies, solver, substep) =
            (&self.model.walls, &self.store.bodies, &*self.solver, self.law.substep);
        let (seconds, trajectories) =
            (substep * f64::from(solver.substeps()), &self.environment.trajectories);
        let of_tile = |(tile, found): (usize, &Found)| {
            let (mut touches, slot) =
                (Vec::new(), |it: &Pair| tile * TILE + usize::from(it.holder));
            let mut add = |pair, wall: usize, [start, normal]: [Vec3; 2], (impulse, rubbing)| {
                if impulse != Vec3::zeros() {
                    let point = start + 0.5 * solver.motion_of(slot(pair), substep)[0];
                    let (force, wall) = (impulse / seconds, wall as u64);
                    touches.push(Touch { point, normal, force, rubbing, wall });
                }
            };
            for pair in &found.pairs {
                if let End::Wall(index) = pair.partner()
                    && let contact = &found.walls[index]
                    && walls[contact.wall].wants_touches()
                {
                    let (body, solved) = (&bodies[slot(pair)], solver.solved(tile, pair, substep));
                    let start = body.position + contact.normal * body.radius - contact.shift;
                    let load = (solved.whole_impulse(), solved.wear_rate().unwrap_or(0.0));
                    add(pair, contact.wall, [start, contact.normal], load);
                }
            }
            for manifold in &found.manifolds.list {
                if let End::Wall(index) = manifold.pair.partner()
                    && let Some(wall) = walls.get(index).filter(|wall| wall.wants_touches())
                {
                    let pivot = wall.movement.map_or(Vec3::zeros(), |at| trajectories[at].pivot);
                    let points = &found.manifolds.points[manifold.points.clone()];
                    for (point, load) in points.iter().zip(solver.touches(tile, manifold, substep))
                    {
                        add(&manifold.pair, index, [pivot + point.arms[1], point.normal], load);
                    }
                }
            }
            touches
        };
        self.collision.found.par_iter().enumerate().flat_map_iter(of_tile).collect()
    }
}
