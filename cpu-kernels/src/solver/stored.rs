//! The contact graph outside the solver: its histories with their grains, and its lanes as words.

use super::Solver;
use super::batch::{Kind, RUN, Run};
use super::groups::Groups;
use super::kept::Kept;
use crate::collision::{Slots, is_plain};
use crate::simd::{LANES, Real};
use crate::store::{Store, is_present};
use crate::tiling::{Dissection, TILE};
use rayon::prelude::*;
use scree_core::Model;
use scree_core::state::History;

/// The graph's histories, to be read tile by tile.
pub(crate) struct TileHistories<'a, T> {
    solver: &'a Solver<T>,
    /// For each tile, the nodes and the constraints above its leaf whose holders it has.
    above: Vec<Vec<[u32; 2]>>,
}

impl<T: Real> Groups<T> {
    /// What one end of a constraint would hold, unless either grain has gone.
    fn history(&self, constraint: usize, end: usize, store: &Store) -> Option<History> {
        let grains = self.spheres.records_at(constraint).map(|slot| &store.bodies[slot]);
        let history = self.graph.histories.get(constraint).history(grains[1 - end].id)?;
        grains
            .into_iter()
            .all(is_present)
            .then(|| if end == 0 { history } else { history.reversed() })
    }
}

impl<T: Real> TileHistories<'_, T> {
    /// Those that a tile's grains hold, in the order of their slots within it and of their partners.
    pub fn of(&self, tile: usize, store: &Store) -> Vec<(u16, History)> {
        let Some(above) = self.above.get(tile) else { return Vec::new() };
        let (nodes, leaf) = (&self.solver.schedule.nodes, self.solver.tree.leaf(tile));
        let own = nodes[leaf].spheres.pairs().map(|(constraint, _)| [leaf, constraint]);
        let all = own.chain(above.iter().map(|place| place.map(|index| index as usize)));
        let held = |[node, constraint]: [usize; 2]| {
            let holder = nodes[node].spheres.records_at(constraint)[0] % TILE;
            Some((holder as u16, nodes[node].history(constraint, 0, store)?))
        };
        let mut histories: Vec<_> = all.filter_map(held).collect();
        histories.sort_unstable_by_key(|(holder, history)| (*holder, history.partner));
        histories
    }
}

impl<T: Real> Solver<T> {
    /// How many tiles the graph is of.
    pub fn tiles(&self) -> usize {
        self.tree.paths.len()
    }

    /// Drops the graph, and all that is built on the order of the slots.
    pub fn forget(&mut self) {
        *self = Self::default();
    }

    pub fn histories(&self) -> TileHistories<'_, T> {
        let mut above = vec![Vec::new(); self.tiles()];
        for (index, (node, groups)) in self.tree.nodes.iter().zip(&self.schedule.nodes).enumerate()
        {
            for (constraint, [holder, _]) in
                groups.spheres.pairs().take_while(|_| node.tiles.len() > 1)
            {
                above[holder as usize / TILE].push([index as u32, constraint as u32]);
            }
        }
        TileHistories { solver: self, above }
    }

    /// The histories that the grains in some slots take with them, in the order of those.
    pub fn histories_of(&self, slots: &[usize], store: &Store) -> Vec<(usize, History)> {
        let mut leaves = vec![false; store.bodies.len()];
        slots.iter().for_each(|&slot| leaves[slot] = true);
        let mut nodes: Vec<u32> = slots
            .chunk_by(|a, b| a / TILE == b / TILE)
            .flat_map(|slots| self.tree.paths[slots[0] / TILE].iter().copied())
            .collect();
        nodes.sort_unstable();
        nodes.dedup();
        let of_node = |&node: &u32| {
            let (groups, leaves) = (&self.schedule.nodes[node as usize], &leaves);
            groups.spheres.pairs().filter_map(move |(constraint, slots)| {
                let end = slots.iter().position(|&slot| leaves[slot as usize])?;
                Some((slots[end] as usize, groups.history(constraint, end, store)?))
            })
        };
        let mut histories: Vec<_> = nodes.par_iter().flat_map_iter(of_node).collect();
        histories.sort_unstable_by_key(|(slot, history)| (*slot, history.partner));
        histories
    }

    /// Which pair has which lane, and what decides when they are next dealt out.
    pub fn save_lanes(&self, words: &mut Vec<u64>) {
        words.push(self.tiles() as u64);
        for Groups { spheres, graph, .. } in &self.schedule.nodes {
            words.extend([graph.tidy_padding, graph.waste, spheres.runs.len() as u64]);
            words.extend(spheres.runs.iter().map(|run| u64::from(run.batches)));
            let ends = (0..spheres.batches.len() * LANES).map(|lane| spheres.records_at(lane));
            words.extend(ends.map(|[a, b]| (a as u64) << 32 | b as u64));
        }
    }

    /// The inverse. The graph takes over its histories from the store, and its pairs are returned.
    /// None if the words are not of these grains.
    pub fn load_lanes(
        &mut self,
        mut words: &[u64],
        store: &mut Store,
        model: &Model,
    ) -> Option<Vec<Slots>> {
        let tiles = *words.split_off_first()? as usize;
        if tiles > store.rows.len() {
            return None;
        }
        self.tree = Dissection::new(tiles, store.sorted_tiles());
        self.schedule.nodes.resize_with(self.tree.nodes.len(), Groups::default);
        let mut pairs = Vec::new();
        for (node, Groups { spheres, graph, .. }) in
            self.tree.nodes.iter().zip(&mut self.schedule.nodes)
        {
            let &[tidy_padding, waste, runs] = words.split_off(..3)? else { return None };
            (graph.tidy_padding, graph.waste) = (tidy_padding, waste);
            let slots = node.tiles.start * TILE..store.bodies.len().min(node.tiles.end * TILE);
            spheres.ends.reset(slots.clone());
            for &batches in words.split_off(..runs as usize)? {
                let batches = Some(batches as usize).filter(|it| (1..=RUN).contains(it))?;
                let (first, mut run) = (
                    spheres.ends.batches().len(),
                    Run { batches: batches as u8, ..Run::default() },
                );
                spheres.ends.grow_to(first + batches);
                graph.histories.grow_to(first + batches);
                for (constraint, &word) in
                    (first * LANES..).zip(words.split_off(..batches * LANES)?)
                {
                    let [a, b] = [(word >> 32) as usize, word as u32 as usize];
                    if !(slots.contains(&a) && slots.contains(&b)) {
                        return None;
                    }
                    // A resumed scene may have given the pair another law.
                    let grains = [a, b].map(|slot| &store.bodies[slot]);
                    let is_pair =
                        a != b && (is_plain(model, grains) || !grains.into_iter().all(is_present));
                    spheres.ends.set(constraint, [a, if is_pair { b } else { a }]);
                    run.free += u8::from(!is_pair);
                    if is_pair {
                        pairs.push([a as u32, b as u32]);
                        let is_its = |it: &&mut History| {
                            it.partner.0 == grains[1].id && is_present(grains[1])
                        };
                        let row = store.rows[a / TILE].contacts.row_mut(a % TILE);
                        if let Some(history) = row.iter_mut().find(is_its) {
                            graph.histories.set(constraint, &Kept::of(history));
                            *history = History::default();
                        }
                    }
                }
                spheres.runs.push(run);
            }
            spheres.link_runs(false, |_| false);
            spheres.clear_lanes(Kind { walls: false, bouncy: model.materials.liveliest() > 0.0 });
        }
        store
            .rows
            .par_iter_mut()
            .for_each(|rows| rows.contacts.retain(|it| *it != History::default()));
        words.is_empty().then_some(pairs)
    }
}
