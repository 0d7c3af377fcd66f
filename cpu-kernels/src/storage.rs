//! The grains between steps, as callers see them: the store, and the histories that the contact graph
//! keeps for it.

use crate::Cpu;
use crate::collision::Collision;
use crate::simd::Real;
use crate::solver::Solver;
use crate::store::{Store, is_present, mismatch};
use crate::tiling::TILE;
use rayon::prelude::*;
use scree_core::backend::{Place, Quantity, Storage, Summary};
use scree_core::geometry::Aabb;
use scree_core::migration::{hand_over, kept};
use scree_core::state::Entry;
use scree_core::{Grain, Halo, Result, Snapshot};
use std::collections::HashSet;

/// The first word of a layout that this back end wrote.
const LAYOUT: u64 = u64::from_le_bytes(*b"cpu-v002");

/// All that knows the grains by their slots.
pub(crate) struct Grains<'a, T> {
    pub store: &'a mut Store,
    pub collision: &'a mut Collision,
    pub solver: &'a mut Solver<T>,
}

impl<T: Real> Grains<'_, T> {
    /// Hands the grains that have left the home box to its neighbours.
    pub fn migrate(&mut self, halo: &mut dyn Halo) -> Result<()> {
        if halo.links().is_empty() {
            return Ok(());
        }
        let slots: Vec<usize> = self.store.find(Place::Outside(kept(halo))).collect();
        let in_graph = self.solver.histories_of(&slots, self.store);
        let (mut in_graph, mut leaving) = (in_graph.iter().peekable(), Snapshot::default());
        for (slot, entry) in slots.iter().zip(self.store.vacate(&slots).iter()) {
            let mut contacts = entry.contacts.to_vec();
            contacts.extend(std::iter::from_fn(|| Some(in_graph.next_if(|it| it.0 == *slot)?.1)));
            leaving.push(Entry { contacts: &contacts, ..entry });
        }
        self.store.append(&hand_over(leaving.iter(), halo)?)
    }

    /// Sorts the grains if that is due. The graph is then built anew, as it is for a further tile.
    pub fn tidy(&mut self) {
        let untidy = self.store.is_untidy();
        if untidy || self.solver.tiles() != self.store.rows.len() {
            let (store, histories) = (&*self.store, self.solver.histories());
            let tiles = store.rows.par_iter().enumerate();
            let rows = tiles.map(|(tile, rows)| rows.with(&histories.of(tile, store))).collect();
            (self.store.rows, self.store.settled) = (rows, 0);
            self.solver.forget();
            self.collision.forget_neighbours();
        }
        if untidy {
            self.store.sort();
        }
    }
}

impl<T: Real> Storage for Cpu<T> {
    fn load(&mut self, mut snapshot: Snapshot) -> Result<()> {
        self.solver.forget();
        self.collision.forget_neighbours();
        let layout = std::mem::take(&mut snapshot.layout);
        let [LAYOUT, words @ ..] = layout.as_slice() else {
            return self.store.load(snapshot, None);
        };
        let mut words = words;
        self.store.load(snapshot, Some(&mut words))?;
        let pairs = self.solver.load_lanes(words, &mut self.store, &self.model);
        self.collision.restored = pairs.ok_or_else(mismatch)?;
        Ok(())
    }

    fn save_in_pieces(&self, each: &mut dyn FnMut(Snapshot) -> Result<()>) -> Result<()> {
        const TILES: usize = 32;
        let (store, in_graph, mut layout) = (&self.store, self.solver.histories(), vec![LAYOUT]);
        store.save_layout(&mut layout);
        self.solver.save_lanes(&mut layout);
        (0..store.rows.len().max(1)).step_by(TILES).try_for_each(|first| {
            let (names, layout) = (store.names.clone(), std::mem::take(&mut layout));
            let mut piece = Snapshot { names, layout, ..Snapshot::default() };
            for tile in first..store.rows.len().min(first + TILES) {
                let rows = store.rows[tile].with(&in_graph.of(tile, store));
                for at in
                    (0..store.tile(tile).len()).filter(|&at| is_present(&store.tile(tile)[at]))
                {
                    piece.push(Entry { contacts: rows.row(at), ..store.entry(tile * TILE + at) });
                }
            }
            each(piece)
        })
    }

    fn select(&self, place: Place) -> Result<Vec<Grain>> {
        Ok(self.store.find(place).map(|slot| self.store.bodies[slot]).collect())
    }

    fn insert(&mut self, arrivals: &Snapshot) -> Result<()> {
        let Self { store, collision, solver, .. } = self;
        store.append(arrivals).map(|()| Grains { store, collision, solver }.tidy())
    }

    fn remove(&mut self, bodies: &[Grain]) -> Result<Snapshot> {
        let around = Place::Inside(Aabb::around(bodies.iter().map(|body| body.position)));
        let (store, ids) =
            (&mut self.store, HashSet::<u64>::from_iter(bodies.iter().map(|body| body.id)));
        let slots: Vec<usize> =
            store.find(around).filter(|&slot| ids.contains(&store.bodies[slot].id)).collect();
        Ok(store.vacate(&slots))
    }

    fn read(&self, quantity: &Quantity) -> Result<Vec<f64>> {
        Ok(self.store.read(quantity))
    }

    fn write(&mut self, quantity: &Quantity, values: &[f64]) -> Result<()> {
        self.store.write(quantity, values);
        Ok(())
    }

    fn summary(&self) -> Result<Summary> {
        Ok(self.store.whole())
    }
}
