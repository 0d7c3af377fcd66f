//! Projected Gauss-Seidel over coloured batches of contacts.

mod batch;
mod bounce;
mod colouring;
mod gather;
mod general;
mod geometry;
mod graph;
mod groups;
mod host;
mod kept;
mod kernel;
#[cfg(target_arch = "x86_64")]
mod kernel_512;
mod law;
mod operator;
mod records;
mod schedule;
mod seam;
mod solved;
mod split;
mod standby;
mod stored;
mod team;
mod tracking;
mod wall_motion;
mod wavefront;

pub(super) use law::Law;
pub(super) use operator::Operator;
pub(super) use solved::Solved;

use super::collision::{End, Found, Manifold, NarrowPhase, Pair, Slots};
use super::simd::{LANES, Real, Simd, without_denormals};
use super::tiling::{Dissection, TILE};
use general::{Anchors, GeneralConstraints};
use groups::{Groups, Phase};
use kept::Ending;
use rayon::prelude::*;
use records::{RADIUS, Records, Window};
use schedule::{Bucket, Schedule};
use scree_core::backend::{Pass, Release, Survey, Trial, WallLoad};
use scree_core::contact::history::Past;
use scree_core::mechanism::Rig;
use scree_core::{Halo, Vec3};
use seam::Seam;
use std::sync::{Mutex, RwLock};
use wavefront::Wavefront;

/// The contact graph, the other contacts of one step, and the velocities that they act on.
#[derive(Default)]
pub(super) struct Solver<T> {
    /// For each slot.
    records: Records<T>,
    tree: Dissection,
    schedule: Schedule<T>,
    seam: Seam<T>,
    anchors: Anchors<T>,
    /// Whether the scene may have general contacts. Every rank then joins in summing their loads,
    /// also one that has no grain.
    general: bool,
    /// Swept since the contacts were set up.
    substeps: u32,
    /// The slots of the grains that the host has contacts with, once it has had the warm start run.
    shared: Option<Vec<u32>>,
}

impl<T: Real> Solver<T> {
    pub fn substeps(&self) -> u32 {
        self.substeps
    }

    /// Sets up constraints for the pairs that were found, with the forces that they last had.
    pub fn set_up(
        &mut self,
        narrow: &NarrowPhase,
        found: &mut [Found],
        simd: Simd,
        halo: &mut dyn Halo,
    ) -> Survey {
        (self.substeps, self.general, self.shared) = (0, narrow.is_general(), None);
        self.anchors.set_up(narrow);
        self.records.start(
            &narrow.store.bodies,
            narrow.reach.as_flattened(),
            narrow.is_general(),
            simd,
        );
        self.records.accelerate(narrow.store, narrow.model);
        if self.tree.nodes.is_empty() {
            self.tree = Dissection::new(found.len(), narrow.store.sorted_tiles());
        }
        assert_eq!(self.tiles(), found.len(), "the graph is of other tiles");
        self.seam.share(&mut self.records, narrow.is_general(), narrow.ghosts, found, halo);
        let survey =
            self.schedule.fill(narrow, found, &self.tree, &self.records, &mut self.seam, simd);
        self.seam.find_split_contacts(narrow.ghosts);
        survey
    }

    /// See [`scree_core::backend::Contacts::begin`].
    pub fn couple(&mut self, rig: Rig) {
        self.anchors.loads.rig = rig;
        if self.anchors.loads.rig.feels_grains() {
            let (mobilities, nodes) = (self.anchors.mobilities(), &mut self.schedule.nodes);
            nodes.par_iter_mut().for_each(|groups| groups.anchored.couple(&mobilities));
        }
    }

    pub fn rig(&self) -> &Rig {
        &self.anchors.loads.rig
    }

    /// What the general contacts did to each wall, if there are any.
    pub fn wall_loads(&self, substep: f64) -> impl Iterator<Item = WallLoad> {
        self.anchors.loads.wall_loads(substep * f64::from(self.substeps))
    }

    /// See [`scree_core::backend::Substeps::sweep`].
    pub fn sweep(
        &mut self,
        law: &Law<T>,
        count: u32,
        sweeps: u32,
        simd: Simd,
        halo: &mut dyn Halo,
    ) {
        let (done, warmed) = (self.substeps, usize::from(self.shared.is_some()));
        self.substeps += count;
        let substep = |index: u32| {
            let opening: &[Pass] =
                if index == 0 { &[Pass::Warm, Pass::First][warmed..] } else { &[Pass::Next] };
            opening.iter().copied().chain((1..sweeps).map(|_| Pass::Again))
        };
        let further = (0..if count == 0 { sweeps } else { 0 }).map(|_| Pass::Again);
        let passes: Vec<_> = (done..done + count).flat_map(substep).chain(further).collect();
        self.run(&passes, law, simd, halo);
    }

    fn run(&mut self, passes: &[Pass], law: &Law<T>, simd: Simd, halo: &mut dyn Halo) {
        // Threads, seams, general contacts and a mechanism all need whole passes.
        let is_plain = !self.general && self.rig().parts() == 0;
        if rayon::current_num_threads() == 1 && self.seam.is_empty() && is_plain {
            return self.sweep_in_fronts(passes, law, simd);
        }
        let (tree, seam) = (&self.tree, &mut self.seam);
        let (anchors, loads) = (RwLock::new(&mut self.anchors.records), &mut self.anchors.loads);
        let groups: Vec<_> = self.schedule.nodes.iter_mut().map(Mutex::new).collect();
        let boundary = seam.boundary(tree);
        let work = |(pass, phase): (Pass, Phase), node: usize, mut records: Window<T>| {
            let mut groups = groups[node].lock().expect("a worker panicked");
            let prepares = phase == Phase::Interior && tree.nodes[node].tiles.len() == 1;
            let sweeps = boundary[node] == (phase == Phase::Boundary);
            groups.pass(&mut records, [prepares, sweeps], law, pass, simd);
            if sweeps && !groups.anchored.is_empty() {
                let anchors = anchors.read().expect("a worker panicked");
                let tables = [records.table(), anchors.view().table()];
                simd.run(
                    #[inline(always)]
                    // SAFETY: they were set up for these anchors and this window's records.
                    |simd| unsafe { groups.anchored.run::<1>(tables, law, pass, simd) },
                );
            }
        };
        let is_loading = |groups: &&Mutex<&mut Groups<T>>| {
            groups.lock().is_ok_and(|groups| !groups.anchored.is_empty())
        };
        let loading: Vec<_> = groups.iter().filter(is_loading).collect();
        team::run(tree, self.records.window(), work, |leader| {
            without_denormals(|| {
                for &pass in passes {
                    let table = anchors.write().expect("a worker panicked").table();
                    // SAFETY: between passes no other thread touches the anchors.
                    unsafe { loads.open(table, pass, law.substep.wide()) };
                    if seam.is_empty() {
                        leader.pass((pass, Phase::Interior), || ());
                    } else {
                        let substep = (pass == Pass::Next).then_some(law.substep);
                        seam.send_states(&leader.records(), substep, halo);
                        leader.pass((pass, Phase::Interior), || seam.solve(pass, law, simd, halo));
                        seam.add_changes(leader.records(), halo);
                        if !law.is_rigid() {
                            seam.resplit();
                        }
                        leader.pass((pass, Phase::Boundary), || ());
                    }
                    for groups in &loading {
                        loads.collect(&groups.lock().expect("a worker panicked").anchored);
                    }
                    loads.close(pass, halo.comm());
                }
            })
        });
    }

    fn sweep_in_fronts(&mut self, passes: &[Pass], law: &Law<T>, simd: Simd) {
        let (tree, nodes, mut all) = (&self.tree, &mut self.schedule.nodes, self.records.window());
        let front = Wavefront::new(tree, nodes);
        without_denormals(|| {
            front.run(passes.len(), &mut |pass, node| {
                let tiles = &tree.nodes[node].tiles;
                let mut up_to = all.split_at(all.now.len().min(tiles.end * TILE)).0;
                let mut records = up_to.split_at(tiles.start * TILE).1;
                nodes[node].pass(&mut records, [tiles.len() == 1, true], law, passes[pass], simd);
            })
        });
    }

    /// The pairs that the last set-up found to be out of reach. The graph has let them go.
    pub fn dismissed(&mut self) -> impl Iterator<Item = Slots> {
        self.schedule.nodes.iter_mut().flat_map(|groups| groups.graph.traded.drain(..))
    }

    /// Those that it has, in lanes or on standby.
    pub fn pairs(&self) -> Vec<Slots> {
        let mut pairs = Vec::new();
        for Groups { spheres, standby, .. } in &self.schedule.nodes {
            pairs.extend(spheres.pairs().map(|(_, slots)| slots));
            standby.list(&mut pairs, Simd::widest());
        }
        pairs
    }

    /// Makes the graph's histories those that the substeps have come to.
    pub fn keep(&mut self, law: &Law<T>, release: Release, simd: Simd) {
        let ending = Ending { records: &self.records, law, release, substeps: self.substeps };
        self.schedule.nodes.par_iter_mut().with_max_len(8).for_each(
            |Groups { spheres, graph, .. }| {
                simd.run(
                    #[inline(always)]
                    |simd| graph.keep(spheres, &ending, simd),
                )
            },
        );
    }

    /// Gives every pair a constraint.
    fn admit_all(&mut self, law: &Law<T>, simd: Simd) {
        if self.substeps == 0 {
            self.records.before.copy_from_slice(&self.records.now);
        }
        for Groups { spheres, standby, .. } in &mut self.schedule.nodes {
            standby.admit_all(spheres, &mut self.records.window(), law, simd);
        }
    }

    /// The overlap and misfit of the contacts after the substeps so far.
    pub fn measure(
        &mut self,
        law: &Law<T>,
        least_radius: f64,
        simd: Simd,
        halo: &mut dyn Halo,
    ) -> Trial {
        self.seam.refresh(&mut self.records, halo);
        self.anchors.refresh();
        if self.general {
            let nodes = self.schedule.nodes.par_iter_mut().with_max_len(8);
            nodes.for_each(|groups| {
                groups.general.balls.conclude(&self.records, &law.general, simd)
            });
        }
        let anchors = &self.anchors.records;
        let interior = self.schedule.nodes.iter().map(|groups| (groups, &self.records));
        let measure = |(groups, records): (&Groups<T>, &Records<T>)| {
            simd.run(
                #[inline(always)]
                |simd| groups.measure([records, anchors], law, least_radius, simd),
            )
        };
        let all: Vec<_> = interior.chain([(&self.seam.groups, &self.seam.copies)]).collect();
        let parts: Vec<Trial> =
            all.into_par_iter().with_min_len(4).with_max_len(8).map(measure).collect();
        parts.into_iter().fold(Trial::default(), Trial::and)
    }

    /// The shift, velocity and surface spin (spin times radius) that a slot has come to.
    #[inline(always)]
    pub fn motion_of(&self, slot: usize, substep: f64) -> [Vec3; 3] {
        self.records.motion_of(slot, substep)
    }

    /// How far its surface has turned, in a scene with general contacts, m.
    #[inline(always)]
    pub fn turn_of(&self, slot: usize, substep: f64) -> Vec3 {
        self.records.turn_of(slot, substep)
    }

    /// [`Self::motion_of`] for the lanes of a cluster that are not holes.
    #[inline(always)]
    pub fn motions_in(
        &self,
        cluster: usize,
        substep: f64,
    ) -> impl Iterator<Item = (usize, [Vec3; 3])> {
        (cluster * LANES..self.records.now.len().min((cluster + 1) * LANES))
            .filter(|&slot| self.records.now[slot].0[RADIUS] != T::ZERO)
            .map(move |slot| (slot % LANES, self.motion_of(slot, substep)))
    }

    /// The group of one of a tile's manifolds, and the records at its ends.
    #[inline(always)]
    fn general(&self, tile: usize, pair: &Pair) -> (&GeneralConstraints<T>, [&Records<T>; 2]) {
        let node = |node: usize| &self.schedule.nodes[node];
        match Bucket::of(tile, pair, &self.tree) {
            Bucket::Seam => (&self.seam.groups.general, [&self.seam.copies; 2]),
            Bucket::Walls => {
                (&node(self.tree.leaf(tile)).anchored, [&self.records, &self.anchors.records])
            }
            Bucket::Grains(depth) => {
                (&node(self.tree.paths[tile][depth] as usize).general, [&self.records; 2])
            }
        }
    }

    /// The history of each of its points, but for what they inherited.
    #[inline(always)]
    pub fn pasts(
        &self,
        tile: usize,
        manifold: &Manifold,
        law: &Law<T>,
    ) -> impl Iterator<Item = Past> + use<'_, T> {
        let ((general, records), law) = (self.general(tile, &manifold.pair), law.general);
        let constraint = manifold.pair.constraint as usize;
        (0..manifold.points.len()).map(move |point| general.past(constraint, point, records, &law))
    }

    /// Its normal force times its speed of slip, W.
    pub fn wear_rate(&self, tile: usize, manifold: &Manifold, substep: f64) -> f64 {
        let (general, records) = self.general(tile, &manifold.pair);
        general.wear_rate(manifold.pair.constraint as usize, records, substep)
    }

    /// For each point of one with a wall that wants touches, its whole impulse and its share of that.
    pub fn touches(
        &self,
        tile: usize,
        manifold: &Manifold,
        substep: f64,
    ) -> impl Iterator<Item = (Vec3, f64)> + use<'_, T> {
        let ((general, records), at) =
            (self.general(tile, &manifold.pair), manifold.pair.constraint as usize);
        general.whole_impulses(at).zip(general.wear_rates(at, records, substep))
    }

    /// What one of a tile's pairs with a wall or a ghost has come to.
    #[inline(always)]
    pub fn solved(&self, tile: usize, pair: &Pair, substep: f64) -> Solved<'_, T> {
        let (group, records) = match pair.partner() {
            End::Wall(_) => (&self.schedule.nodes[self.tree.leaf(tile)].walls, &self.records),
            _ => (&self.seam.groups.spheres, &self.seam.copies),
        };
        Solved { group, records, constraint: pair.constraint as usize, substep }
    }

    /// The same for the graph's pairs, node by node.
    pub fn solved_in_graph(
        &self,
        substep: f64,
    ) -> impl IndexedParallelIterator<Item = impl Iterator<Item = (Slots, Solved<'_, T>)>> {
        self.schedule.nodes.par_iter().map(move |Groups { spheres: group, .. }| {
            let records = &self.records;
            group.pairs().map(move |(constraint, slots)| {
                (slots, Solved { group, records, constraint, substep })
            })
        })
    }
}
