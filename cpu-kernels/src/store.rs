//! The bodies and their columns and contact histories between steps, kept in order of place.
//!
//! Each body has a slot. A removed body leaves a hole and a new one goes to the end, until the
//! disorder has cost as much as a sort would.

use super::histories::Histories;
use super::tiling::{TILE, make_room, sort_in_space};
use bytemuck::Zeroable;
use rayon::prelude::*;
use scree_core::backend::{Motion, Place, Quantity, Summary};
use scree_core::geometry::Aabb;
use scree_core::geometry::tree::Centre;
use scree_core::grain::Inertias;
use scree_core::model::Columns;
use scree_core::state::{Entry, History, PointHistory};
use scree_core::{Error, Grain, Result, Snapshot, Vec3};

/// Slots are numbered in 27 bits, beside the marks of ghosts and lanes.
pub(super) const MOST_SLOTS: usize = 1 << 27;

/// A sort costs about as much as searching this many times the pairs of clusters.
const SORT_COST: u64 = 3;

#[inline(always)]
pub(super) fn summarise(bodies: &[Grain], gravity: &Vec3, inertias: &Inertias) -> Summary {
    let (mut motion, mut bounds) = (Motion::default(), Aabb::EMPTY);
    let mut top_squared = 0.0;
    for body in bodies {
        if !is_present(body) {
            continue;
        }
        let (squared, height) = (body.velocity.norm_squared(), -gravity.dot(&body.position));
        motion.bodies += 1;
        // A position that is not finite spoils the product with zero.
        motion.translational_energy += body.translational_energy() + 0.0 * height;
        let (spinning, fastest) = match inertias.get(body) {
            Some(inertia) => (inertia.rotational_energy(body), body.surface_speed().powi(2)),
            None => (body.rotational_energy(), squared),
        };
        motion.rotational_energy += spinning;
        motion.potential_energy += body.mass * height;
        motion.speed_squared += squared;
        top_squared = if fastest > top_squared { fastest } else { top_squared };
        bounds = bounds.union(&Aabb { min: body.position, max: body.position });
    }
    Summary { motion: Motion { top_speed: f64::sqrt(top_squared), ..motion }, bounds }
}

pub(super) fn mismatch() -> Error {
    Error::Failed("the stored grains and their layout do not match".into())
}

/// Whether a slot holds a body, not a hole.
#[inline]
pub(super) fn is_present(body: &Grain) -> bool {
    body.radius > 0.0
}

#[derive(Debug, Default)]
pub(super) struct Store {
    pub bodies: Vec<Grain>,
    /// For each tile.
    pub rows: Vec<Histories>,
    /// For each slot in turn, its value in each column.
    pub columns: Vec<f64>,
    /// Those of the columns.
    pub names: Vec<String>,
    /// For each tile.
    pub summaries: Vec<Summary>,
    /// Of two slots under this, the lower holds the history of their contact, unless the contact
    /// graph does.
    pub settled: usize,
    /// A point near the grains, which single precision measures them from.
    pub origin: Vec3,
    pub inertias: Inertias,
    gravity: Vec3,
    /// How many slots the last sort filled.
    sorted: usize,
    /// The pairs of clusters that the first search after it met; 0 before that search.
    tidy_work: u64,
    /// How many more the searches since have met, in all.
    wasted_work: u64,
}

impl Store {
    pub fn new(gravity: Vec3, inertias: Inertias) -> Self {
        Self { gravity, inertias, ..Self::default() }
    }

    #[inline]
    pub fn row(&self, slot: usize) -> &[History] {
        self.rows[slot / TILE].row(slot % TILE)
    }

    #[inline]
    pub fn points(&self, slot: usize) -> &[PointHistory] {
        self.rows[slot / TILE].points.row(slot % TILE)
    }

    #[inline]
    pub fn values(&self, slot: usize) -> &[f64] {
        &self.columns[slot * self.names.len()..][..self.names.len()]
    }

    #[inline]
    pub fn entry(&self, slot: usize) -> Entry<'_> {
        Entry {
            body: self.bodies[slot],
            columns: self.values(slot),
            contacts: self.row(slot),
            points: self.points(slot),
        }
    }

    /// The first of [`Columns::FORCE`], if it has them.
    pub fn forces(&self) -> Option<usize> {
        self.names.iter().position(|name| name == Columns::FORCE[0])
    }

    pub fn tile(&self, tile: usize) -> &[Grain] {
        &self.bodies[tile * TILE..self.bodies.len().min((tile + 1) * TILE)]
    }

    pub fn sorted_tiles(&self) -> usize {
        self.sorted.div_ceil(TILE)
    }

    /// The slots of the grains in a place.
    pub fn find(&self, place: Place) -> impl Iterator<Item = usize> {
        (0..self.summaries.len())
            .filter(move |&tile| place.meets(&self.summaries[tile].bounds))
            .flat_map(|tile| tile * TILE..self.bodies.len().min((tile + 1) * TILE))
            .filter(move |&slot| {
                is_present(&self.bodies[slot]) && place.contains(&self.bodies[slot].position)
            })
    }

    pub fn append(&mut self, arrivals: &Snapshot) -> Result<()> {
        if arrivals.bodies.is_empty() {
            return Ok(());
        }
        let first_tile = self.bodies.len() / TILE;
        self.reserve(self.bodies.len() + arrivals.bodies.len())?;
        arrivals.iter().for_each(|entry| self.push(&entry));
        self.summarise_from(first_tile);
        Ok(())
    }

    /// Makes holes of these slots, which are in order, and returns what was in them.
    pub fn vacate(&mut self, slots: &[usize]) -> Snapshot {
        let mut gone = Snapshot::default();
        gone.extend(slots.iter().map(|&slot| self.entry(slot)));
        for slots in slots.chunk_by(|a, b| a / TILE == b / TILE) {
            slots.iter().for_each(|&slot| self.bodies[slot] = Grain::zeroed());
            let tile = slots[0] / TILE;
            self.summaries[tile] = summarise(self.tile(tile), &self.gravity, &self.inertias);
        }
        gone
    }

    pub fn whole(&self) -> Summary {
        self.summaries.iter().copied().fold(Summary::empty(), Summary::and)
    }

    /// Notes how many pairs of clusters a step's search met.
    pub fn note_work(&mut self, work: u64) {
        if self.tidy_work == 0 {
            self.tidy_work = work;
        }
        self.wasted_work += work.saturating_sub(self.tidy_work);
    }

    pub fn is_untidy(&self) -> bool {
        let holes = self.bodies.len() - self.whole().motion.bodies as usize;
        let strays = holes + self.bodies.len() - self.sorted;
        self.wasted_work > SORT_COST * self.tidy_work || strays > self.sorted / 8
    }

    pub fn sort(&mut self) {
        let present = || (0..).zip(&self.bodies).filter(|(_, body)| is_present(body));
        let origin = present().next().map_or(Vec3::zeros(), |(_, body)| body.position);
        let mut centres = Vec::with_capacity(self.bodies.len());
        centres.extend(
            present()
                .map(|(index, body)| Centre { at: (body.position - origin).cast().into(), index }),
        );
        let diameters: f64 = present().map(|(_, body)| 2.0 * body.radius).sum();
        let diameter = diameters / centres.len() as f64;
        sort_in_space(&mut centres, diameter as f32);
        let slot = |centre: &Centre| centre.index as usize;
        let rows_of =
            |tile: &[Centre]| Histories::of(tile.iter().map(|centre| self.entry(slot(centre))));
        self.rows = centres.par_chunks(TILE).map(rows_of).collect();
        let mut columns = Vec::new();
        make_room(&mut columns, centres.len() * self.names.len());
        centres.iter().for_each(|centre| columns.extend_from_slice(self.values(slot(centre))));
        self.columns = columns;
        let mut bodies = Vec::new();
        make_room(&mut bodies, centres.len());
        bodies.par_extend(centres.par_iter().map(|centre| self.bodies[slot(centre)]));
        self.bodies = bodies;
        (self.sorted, self.settled) = (centres.len(), 0);
        (self.tidy_work, self.wasted_work) = (0, 0);
        self.summarise_from(0);
        self.origin = self.bodies.get(self.sorted / 2).map_or(origin, |body| body.position);
    }

    /// Adds how the grains are arranged to a [`Snapshot::layout`].
    pub fn save_layout(&self, words: &mut Vec<u64>) {
        words.extend([self.sorted as u64, self.tidy_work, self.wasted_work]);
        words.extend(self.origin.iter().map(|part| part.to_bits()));
        words.push(self.bodies.len() as u64 - self.whole().motion.bodies);
        words.extend(
            (0..).zip(&self.bodies).filter(|(_, body)| !is_present(body)).map(|(slot, _)| slot),
        );
    }

    /// Replaces all grains. With `layout`, it reads their arrangement off its front.
    pub fn load(&mut self, snapshot: Snapshot, layout: Option<&mut &[u64]>) -> Result<()> {
        snapshot.check()?;
        *self = Self {
            names: snapshot.names.clone(),
            ..Self::new(self.gravity, self.inertias.clone())
        };
        let (arranged, mut holes) = (layout.is_some(), [].as_slice());
        if let Some(words) = layout {
            let Some(&[sorted, tidy_work, wasted_work, x, y, z, count]) = words.split_off(..7)
            else {
                return Err(mismatch());
            };
            (self.sorted, self.tidy_work, self.wasted_work) =
                (sorted as usize, tidy_work, wasted_work);
            self.origin = [x, y, z].map(f64::from_bits).into();
            holes = words.split_off(..count as usize).ok_or_else(mismatch)?;
        }
        self.reserve(snapshot.bodies.len() + holes.len())?;
        let (mut entries, zeros) = (snapshot.iter(), vec![0.0; self.names.len()]);
        loop {
            if holes.first() == Some(&(self.bodies.len() as u64)) {
                holes = &holes[1..];
                self.push(&Entry::new(Grain::zeroed(), &zeros));
            } else if let Some(entry) = entries.next() {
                self.push(&entry);
            } else {
                break;
            }
        }
        if !holes.is_empty() || self.sorted > self.bodies.len() {
            return Err(mismatch());
        }
        drop(entries);
        drop(snapshot);
        if arranged {
            self.summarise_from(0)
        } else {
            self.sort()
        }
        Ok(())
    }

    /// See [`scree_core::Storage::read`].
    pub fn read(&self, quantity: &Quantity) -> Vec<f64> {
        let words = quantity.words();
        let mut values = Vec::with_capacity(self.bodies.len() * words.len());
        for (slot, body) in self.bodies.iter().enumerate().filter(|(_, body)| is_present(body)) {
            let all = match quantity {
                Quantity::Columns(_) => self.values(slot),
                _ => bytemuck::cast_slice(std::slice::from_ref(body)),
            };
            values.extend(all[words.clone()].iter().copied());
        }
        values
    }

    pub fn write(&mut self, quantity: &Quantity, values: &[f64]) {
        let (words, width) = (quantity.words(), self.names.len());
        let present = self.bodies.iter_mut().enumerate().filter(|(_, body)| is_present(body));
        for ((slot, body), new) in present.zip(values.chunks(words.len())) {
            let all = match quantity {
                Quantity::Columns(_) => &mut self.columns[slot * width..][..width],
                _ => bytemuck::cast_slice_mut(std::slice::from_mut(body)),
            };
            all[words.clone()].iter_mut().zip(new).for_each(|(old, new)| *old = *new);
        }
        if !matches!(quantity, Quantity::Columns(_)) {
            self.summarise_from(0);
        }
    }

    fn reserve(&mut self, slots: usize) -> Result<()> {
        if slots > MOST_SLOTS {
            return Err(Error::Failed(format!(
                "one process can hold {MOST_SLOTS} bodies and was given {slots}; use more ranks"
            )));
        }
        make_room(&mut self.bodies, slots);
        make_room(&mut self.columns, slots * self.names.len());
        Ok(())
    }

    fn push(&mut self, entry: &Entry) {
        let tile = self.bodies.len() / TILE;
        self.rows.resize_with(tile + 1, Histories::default);
        self.rows[tile].push(entry);
        self.bodies.push(entry.body);
        self.columns.extend_from_slice(entry.columns);
    }

    fn summarise_from(&mut self, first_tile: usize) {
        self.summaries.truncate(first_tile);
        let tiles = self.bodies[first_tile * TILE..].par_chunks(TILE);
        self.summaries
            .par_extend(tiles.map(|bodies| summarise(bodies, &self.gravity, &self.inertias)));
    }
}
