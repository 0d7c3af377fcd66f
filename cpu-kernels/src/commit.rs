//! The end of a step: from the solver's arrays back to grains and contact histories.

use super::collision::{End, Found, Manifold, NarrowPhase, Pair};
use super::histories::Histories;
use super::simd::{LANES, Real, prefetch};
use super::step::Step;
use super::store::{is_present, summarise};
use super::tiling::{CLUSTERS, TILE};
use rayon::prelude::*;
use scree_core::Vec3;
use scree_core::backend::{Plan, WallLoad};
use scree_core::contact::ContactPoint;
use scree_core::contact::impact::rebound_of;
use scree_core::state::{History, Past, PointHistory};
use std::cell::Cell;

/// Makes `rows` of the histories that `history_of` gives for a tile's pairs, where it says to keep
/// them. `pasts_of` gives those of a manifold's points.
#[inline(always)]
fn rewrite<P: Iterator<Item = Past>>(
    rows: &mut Histories,
    narrow: &NarrowPhase,
    found: &Found,
    mut history_of: impl FnMut(&Pair) -> (History, bool),
    pasts_of: impl Fn(&Manifold) -> P,
) {
    thread_local! {
        static LISTS: Cell<(Vec<u16>, Vec<History>, Vec<PointHistory>)> = Cell::default();
    }
    let (mut holders, mut histories, mut points) = LISTS.take();
    holders.resize(holders.len().max(found.pairs.len()).max(found.manifolds.points.len()), 0);
    histories.resize(holders.len(), History::default());
    let mut count = 0;
    for pair in &found.pairs {
        let (history, keep) = history_of(pair);
        (holders[count], histories[count]) = (pair.holder, history);
        count += usize::from(keep);
    }
    rows.contacts.refill(&holders[..count], &histories[..count]);
    points.clear();
    for manifold in &found.manifolds.list {
        let (partner, all) =
            (narrow.manifold_name(manifold), &found.manifolds.points[manifold.points.clone()]);
        for (point, past) in all.iter().zip(pasts_of(manifold)).filter(|(_, past)| past.matters()) {
            holders[points.len()] = manifold.pair.holder;
            points.push(PointHistory { partner, arm: point.arms[0], past });
        }
    }
    rows.points.refill(&holders[..points.len()], &points);
    LISTS.set((holders, histories, points));
}

impl<T: Real> Step<'_, T> {
    /// See [`scree_core::backend::Contacts::inherit_overlaps`].
    pub(super) fn keep_overlaps(&mut self) {
        let mut rows = std::mem::take(&mut self.store.rows);
        let narrow = self.narrow_phase();
        let tiles = (&mut rows, &self.collision.found).into_par_iter().enumerate();
        tiles.for_each(|(tile, (rows, found))| {
            let history = |pair: &Pair| {
                let gap =
                    narrow.contact(tile * TILE + usize::from(pair.holder), pair, &found.walls).gap;
                let partner = narrow.partner_name(pair, &found.walls);
                (History { partner, inherited: -gap as f32, ..History::default() }, gap < 0.0)
            };
            let past = |point: &ContactPoint| {
                let Past { set, .. } = point.past;
                Past { inherited: (-point.true_gap as f32 - set).max(0.0), set, ..Past::default() }
            };
            let pasts = |manifold: &Manifold| {
                found.manifolds.points[manifold.points.clone()].iter().map(past)
            };
            rewrite(rows, &narrow, found, history, pasts);
        });
        (self.store.rows, self.store.settled) = (rows, 0);
        self.solver.forget();
        self.collision.forget_neighbours();
    }

    /// Keeps the contacts that carry a force, and returns the mean loads on the walls.
    pub(super) fn keep_forces(&mut self) -> Vec<WallLoad> {
        let (law, lane_law, simd) = (&self.law, &self.lane_law(), self.simd);
        let bouncy = self.model.materials.liveliest() > 0.0;
        let mut rows = std::mem::take(&mut self.store.rows);
        let (narrow, solver) = (self.narrow_phase(), &*self.solver);
        let seconds = law.substep * f64::from(solver.substeps());
        let tiles = (&mut rows, &self.collision.found).into_par_iter().enumerate();
        let keep = |(tile, (rows, found)): (usize, (&mut Histories, &Found))| {
            let mut loads: Vec<(usize, WallLoad)> = Vec::new();
            let solved = |pair: &Pair| solver.solved(tile, pair, law.substep);
            let mut load_wall = |pair: &Pair, index: usize| {
                let (contact, slot) = (&found.walls[index], tile * TILE + usize::from(pair.holder));
                let force = solved(pair).whole_impulse() / seconds;
                let (body, [shift, ..]) =
                    (&narrow.store.bodies[slot], solver.motion_of(slot, law.substep));
                let point =
                    body.position + 0.5 * shift + contact.normal * body.radius - contact.shift;
                let load = WallLoad { force, torque: point.cross(&force) };
                match loads.iter_mut().find(|(wall, _)| *wall == contact.wall) {
                    Some((_, sum)) => *sum += load,
                    None => loads.push((contact.wall, load)),
                }
            };
            simd.run(
                #[inline(always)]
                |_| {
                    rewrite(
                        rows,
                        &narrow,
                        found,
                        #[inline(always)]
                        |pair| {
                            if let End::Wall(index) = pair.partner() {
                                load_wall(pair, index);
                            }
                            let (force, mut rebound) = (solved(pair).force(), 0.0);
                            let owed = if bouncy { solved(pair).owed(lane_law) } else { 0.0 };
                            if owed != 0.0 {
                                let slot = tile * TILE + usize::from(pair.holder);
                                rebound = rebound_of(owed * narrow.mobility(slot, pair));
                            }
                            let mut inherited = pair.inherited;
                            if inherited > 0.0 {
                                inherited = law.release.left_of(inherited.into(), seconds) as f32;
                            }
                            let partner = narrow.partner_name(pair, &found.walls);
                            let keep =
                                (force.abs().sum() > 0.0) | (inherited > 0.0) | (owed != 0.0);
                            (History { partner, force, rebound, inherited }, keep)
                        },
                        #[inline(always)]
                        |manifold| {
                            let points = found.manifolds.points[manifold.points.clone()].iter();
                            points.zip(solver.pasts(tile, manifold, lane_law)).map(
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
        self.solver.keep(lane_law, self.law.release, simd);
        (self.store.rows, self.store.settled) = (rows, self.store.bodies.len());
        loads
    }

    pub(super) fn move_bodies(&mut self) {
        let (substep, simd) = (self.law.substep, self.simd);
        let (solver, gravity, inertias) =
            (&*self.solver, &self.model.gravity, &self.store.inertias);
        let seconds = substep * f64::from(solver.substeps());
        let tiles = self.store.bodies.par_chunks_mut(TILE).zip(&mut self.store.summaries);
        tiles.with_max_len(1).enumerate().for_each(|(tile, (bodies, summary))| {
            simd.run(
                #[inline(always)]
                |_| {
                    for (slot, body) in (tile * TILE..).zip(bodies.iter_mut()) {
                        prefetch(std::ptr::from_ref(body).wrapping_add(12));
                        if is_present(body) {
                            let [shift, velocity, spin] = solver.motion_of(slot, substep);
                            let spin = spin * body.radius.recip();
                            if let Some(inertia) = inertias.get(body) {
                                inertia.tumble(
                                    body,
                                    &(solver.turn_of(slot, substep) / body.radius),
                                    &spin,
                                    &Plan { step: seconds, substeps: solver.substeps() },
                                );
                                (body.position, body.velocity) = (body.position + shift, velocity);
                            } else {
                                body.advance(shift, velocity, spin, seconds);
                            }
                        }
                    }
                    *summary = summarise(bodies, gravity, inertias);
                },
            )
        });
    }

    /// See [`scree_core::backend::Trial::overshoot`]. It also raises the speeds that the search keeps
    /// for another try to those that the bodies really had.
    pub(super) fn overshoot(&mut self) -> f64 {
        let (solver, store, substep) = (&*self.solver, &*self.store, self.law.substep);
        let seconds = (substep * f64::from(solver.substeps())) as f32;
        let reaches = &mut self.collision.reaches;
        let clusters = (&mut reaches.speeds, &reaches.reach).into_par_iter();
        let farthest = |(cluster, (speeds, reach)): (usize, (&mut [f32; LANES], &[f32; LANES]))| {
            let mut farthest = 0.0f32;
            for (lane, [shift, _, spin]) in solver.motions_in(cluster, substep) {
                let (mut squared, slot) = (shift.norm_squared(), cluster * LANES + lane);
                if !store.inertias.is_empty() && store.inertias.get(&store.bodies[slot]).is_some() {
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
