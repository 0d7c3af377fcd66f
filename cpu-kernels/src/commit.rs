//! The end of a step: from the solver's arrays back to bodies and memories.

use super::Cpu;
use super::collision::{End, Found, Manifold, Manifolds, NarrowPhase, Pair};
use super::simd::{LANES, Real};
use super::store::{Rows, Summary, is_present};
use super::tiling::{CLUSTERS, TILE};
use rayon::prelude::*;
use scree_core::backend::{SubstepLaw, WallLoad};
use scree_core::contact::ContactPoint;
use scree_core::contact::history::{self, Past};
use scree_core::{Memory, Result, Vec3};
use std::cell::Cell;

/// Makes `rows` of the memories that `memory_of` gives for a tile's pairs, where it says to keep
/// them. Whether it does is as good as random, so that is counted rather than branched on.
/// `pasts_of` gives the histories of a manifold's points.
#[inline(always)]
fn rewrite<P: Iterator<Item = Past>>(
    (rows, narrow, found): (&mut Rows, &NarrowPhase, &Found),
    mut memory_of: impl FnMut(&Pair) -> (Memory, bool),
    pasts_of: impl Fn(&Manifold) -> P,
) {
    thread_local! {
        static LISTS: Cell<(Vec<u16>, Vec<Memory>)> = Cell::default();
    }
    let (mut holders, mut memories) = LISTS.take();
    let Manifolds { list, points } = &found.manifolds;
    holders.resize(holders.len().max(found.pairs.len() + 3 * points.len()), 0);
    memories.resize(holders.len(), Memory::default());
    let (mut count, mut pairs) = (0, found.pairs.as_slice());
    for manifold in list.iter().map(Some).chain([None]) {
        let before = |pair: &&Pair| manifold.is_none_or(|next| pair.holder < next.pair.holder);
        let length =
            if manifold.is_some() { pairs.iter().take_while(before).count() } else { pairs.len() };
        for pair in pairs.split_off(..length).unwrap_or_default() {
            let (memory, keep) = memory_of(pair);
            (holders[count], memories[count]) = (pair.holder, memory);
            count += usize::from(keep);
        }
        let Some(manifold) = manifold else { break };
        let name = narrow.manifold_name(manifold);
        for (point, past) in points[manifold.points.clone()].iter().zip(pasts_of(manifold)) {
            history::write(name, &point.arms[0], &past, |memory| {
                (holders[count], memories[count]) = (manifold.pair.holder, memory);
                count += 1;
            });
        }
    }
    rows.refill(&holders[..count], &memories[..count]);
    LISTS.set((holders, memories));
}

impl<T: Real> Cpu<T> {
    /// See [`scree_core::Backend::inherit_overlaps`].
    pub(super) fn keep_overlaps(&mut self) -> Result<()> {
        self.search()?;
        let mut rows = std::mem::take(&mut self.store.rows);
        let narrow = self.narrow_phase()?;
        let tiles = (&mut rows, &self.collision.found).into_par_iter().enumerate();
        tiles.for_each(|(tile, (rows, found))| {
            let memory = |pair: &Pair| {
                let gap =
                    narrow.contact(tile * TILE + usize::from(pair.holder), pair, &found.walls).gap;
                let partner = narrow.partner_name(pair, &found.walls);
                (Memory { partner, inherited: -gap as f32, ..Memory::default() }, gap < 0.0)
            };
            let past = |point: &ContactPoint| {
                let Past { set, .. } = point.past;
                Past { inherited: (-point.true_gap as f32 - set).max(0.0), set, ..Past::default() }
            };
            let pasts = |manifold: &Manifold| {
                found.manifolds.points[manifold.points.clone()].iter().map(past)
            };
            rewrite((rows, &narrow, found), memory, pasts);
        });
        self.store.rows = rows;
        self.store.settled = self.store.bodies.len();
        Ok(())
    }

    /// Keeps the contacts that carry a force, and returns the mean loads on the walls.
    pub(super) fn keep_forces(&mut self, law: &SubstepLaw) -> Result<Vec<WallLoad>> {
        let mut rows = std::mem::take(&mut self.store.rows);
        let (narrow, solver) = (self.narrow_phase()?, &self.solver);
        let seconds = law.substep * f64::from(solver.substeps());
        let tiles = (&mut rows, &self.collision.found).into_par_iter().enumerate();
        let keep = |(tile, (rows, found)): (usize, (&mut Rows, &Found))| {
            let mut loads: Vec<(usize, WallLoad)> = Vec::new();
            let outcomes = solver.outcomes(tile, law.substep);
            let mut load_wall = |pair: &Pair, index: usize| {
                let (contact, slot) = (&found.walls[index], tile * TILE + usize::from(pair.holder));
                let force = outcomes.whole_impulse(pair) / seconds;
                let (body, [shift, ..]) =
                    (&narrow.store.bodies[slot], solver.motion_of(slot, law.substep));
                let point = body.position + 0.5 * shift + contact.normal * body.radius;
                let load = WallLoad { force, torque: point.cross(&force) };
                match loads.iter_mut().find(|(wall, _)| *wall == contact.wall) {
                    Some((_, sum)) => *sum += load,
                    None => loads.push((contact.wall, load)),
                }
            };
            self.simd.run(
                #[inline(always)]
                |_| {
                    rewrite(
                        (rows, &narrow, found),
                        #[inline(always)]
                        |pair| {
                            if let End::Wall(index) = pair.partner() {
                                load_wall(pair, index);
                            }
                            let (force, rebound) = outcomes.force_and_rebound(pair);
                            let mut inherited = pair.inherited;
                            if inherited > 0.0 {
                                inherited = law.release.left_of(inherited.into(), seconds) as f32;
                            }
                            let partner = narrow.partner_name(pair, &found.walls);
                            let keep = (force.abs().sum() > 0.0) | (inherited > 0.0);
                            (Memory { partner, force, rebound, inherited }, keep)
                        },
                        #[inline(always)]
                        |manifold| {
                            let points = found.manifolds.points[manifold.points.clone()].iter();
                            points.zip(solver.pasts(tile, manifold, law.substep)).map(
                                |(point, past)| {
                                    let inherited =
                                        law.release.left_of(point.past.inherited.into(), seconds)
                                            as f32;
                                    Past { inherited, ..past }
                                },
                            )
                        },
                    )
                },
            );
            loads
        };
        let parts: Vec<_> = tiles.with_max_len(1).map(keep).collect();
        let mut loads = vec![WallLoad::default(); self.model.walls.len()];
        parts.into_iter().flatten().for_each(|(wall, load)| loads[wall] += load);
        loads.iter_mut().zip(solver.wall_loads(law.substep)).for_each(|(sum, load)| *sum += load);
        self.store.rows = rows;
        self.store.settled = self.store.bodies.len();
        Ok(loads)
    }

    pub(super) fn move_bodies(&mut self, substep: f64) {
        let (solver, gravity, builds) = (&self.solver, &self.model.gravity, &self.store.builds);
        let seconds = substep * f64::from(solver.substeps());
        let tiles = self.store.bodies.par_chunks_mut(TILE).zip(&mut self.store.summaries);
        tiles.with_max_len(1).enumerate().for_each(|(tile, (bodies, summary))| {
            self.simd.run(
                #[inline(always)]
                |_| {
                    for (slot, body) in (tile * TILE..).zip(bodies.iter_mut()) {
                        if is_present(body) {
                            let [shift, velocity, spin] = solver.motion_of(slot, substep);
                            let spin = spin * body.radius.recip();
                            if let Some(build) = builds.get(body) {
                                build.tumble(
                                    body,
                                    &(solver.turn_of(slot, substep) / body.radius),
                                    &spin,
                                );
                                (body.position, body.velocity) = (body.position + shift, velocity);
                            } else {
                                body.advance(shift, velocity, spin, seconds);
                            }
                        }
                    }
                    *summary = Summary::of(bodies, gravity, builds);
                },
            )
        });
    }

    /// See [`scree_core::backend::Trial::overshoot`]. It also raises the speeds that the search keeps
    /// for another try to those that the bodies really had.
    pub(super) fn overshoot(&mut self, substep: f64) -> f64 {
        let (solver, store) = (&self.solver, &self.store);
        let seconds = (substep * f64::from(solver.substeps())) as f32;
        let clusters = (&mut self.collision.speeds, &self.collision.reach).into_par_iter();
        let farthest = |(cluster, (speeds, reach)): (usize, (&mut [f32; LANES], &[f32; LANES]))| {
            let mut farthest = 0.0f32;
            for (lane, [shift, _, spin]) in solver.motions_in(cluster, substep) {
                let (mut squared, slot) = (shift.norm_squared(), cluster * LANES + lane);
                if !store.builds.is_empty() && store.builds.get(&store.bodies[slot]).is_some() {
                    squared = (squared.sqrt() + solver.turn_of(slot, substep).norm()).powi(2);
                }
                let travel = (squared + 0.0 * spin.dot(&Vec3::repeat(1.0))) as f32;
                if travel <= reach[lane] * reach[lane] {
                    continue;
                } else if !travel.is_finite() {
                    return f32::INFINITY;
                }
                farthest = farthest.max(travel.sqrt() - reach[lane]);
                speeds[lane] = speeds[lane].max(2.0 * travel.sqrt() / seconds);
            }
            farthest
        };
        clusters
            .enumerate()
            .with_min_len(4 * CLUSTERS)
            .map(farthest)
            .reduce(|| 0.0, f32::max)
            .into()
    }
}
