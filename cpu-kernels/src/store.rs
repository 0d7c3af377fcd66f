//! The bodies and their contact memories between steps, kept in order of place.
//!
//! Each body has a slot. A removed body leaves a hole and a new one goes to the end, until the
//! disorder has cost as much as a sort would.

use super::simd::LANES;
use super::tiling::{TILE, clusters_before_cut, make_room};
use bytemuck::Zeroable;
use rayon::prelude::*;
use scree_core::backend::Motion;
use scree_core::geometry::Aabb;
use scree_core::geometry::tree::{Centre, order_in_space};
use scree_core::grain::Builds;
use scree_core::{Error, Grain, Memory, Result, Snapshot, Vec3};
use std::collections::HashSet;
use std::ops::Range;

/// Slots are numbered in 27 bits, beside the marks of ghosts and lanes.
pub(super) const MOST_SLOTS: usize = 1 << 27;

/// The first word of a layout that this store wrote.
const LAYOUT: u64 = u64::from_le_bytes(*b"cpu-v001");

/// A sort costs about as much as searching this many times the pairs of clusters.
const SORT_COST: u64 = 3;

/// The memories of a run of bodies.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    /// Where each body's row starts, and where the last one ends.
    starts: Vec<u32>,
    memories: Vec<Memory>,
    /// The low bits of each one's partner, and [`GLANCE`] spare words.
    tags: Vec<u32>,
}

/// How many memories are looked through at once.
const GLANCE: usize = 8;

impl Default for Rows {
    fn default() -> Self {
        Self { starts: vec![0], memories: Vec::new(), tags: vec![0; GLANCE] }
    }
}

impl Rows {
    #[inline]
    pub fn row(&self, body: usize) -> &[Memory] {
        &self.memories[self.starts[body] as usize..self.starts[body + 1] as usize]
    }

    /// A body's memory of a partner, or a blank one. Whether and where it has one is as good as
    /// random, so that is not branched on.
    #[inline(always)]
    pub fn memory(&self, body: usize, partner: u64) -> &Memory {
        static BLANK: Memory = Memory {
            partner: Memory::PLACE,
            force: Vec3::new(0.0, 0.0, 0.0),
            rebound: 0.0,
            inherited: 0.0,
        };
        let (row, start) = (self.row(body), self.starts[body] as usize);
        let tags = self.tags[start..start + GLANCE].iter().enumerate();
        let alike =
            tags.fold(0u32, |bits, (at, &tag)| bits | u32::from(tag == partner as u32) << at);
        let at = alike.trailing_zeros() as usize;
        let guess =
            std::hint::select_unpredictable(at < row.len(), row.as_ptr().wrapping_add(at), &BLANK);
        // SAFETY: it is in the row, or the blank one.
        let guess = unsafe { &*guess };
        if (row.len() > GLANCE) | ((at < row.len()) & (guess.partner != partner)) {
            return row.iter().find(|memory| memory.partner == partner).unwrap_or(&BLANK);
        }
        guess
    }

    fn tag_from(&mut self, first: usize) {
        self.tags.truncate(first);
        self.tags.extend(self.memories[first..].iter().map(|memory| memory.partner as u32));
        self.tags.extend([0; GLANCE]);
    }

    pub fn push(&mut self, row: &[Memory]) {
        self.memories.extend_from_slice(row);
        self.tag_from(self.memories.len() - row.len());
        self.starts.push(self.memories.len() as u32);
    }

    /// Replaces all rows. `holders` says whose each memory is, and never falls.
    pub fn refill(&mut self, holders: &[u16], memories: &[Memory]) {
        self.memories.clear();
        make_room(&mut self.memories, memories.len());
        self.memories.extend_from_slice(memories);
        self.tags.clear();
        make_room(&mut self.tags, memories.len() + GLANCE);
        self.tag_from(0);
        self.starts.fill(0);
        for (end, &holder) in (1..).zip(holders) {
            self.starts[usize::from(holder) + 1] = end;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end = end.max(*start);
            *start = end;
        }
    }
}

/// What is known of a tile without reading its bodies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    motion: Motion,
    /// Around the centres.
    bounds: Aabb,
}

impl Summary {
    #[inline]
    pub fn of(bodies: &[Grain], gravity: &Vec3, builds: &Builds) -> Self {
        let (mut motion, mut bounds) = (Motion::default(), Aabb::EMPTY);
        let mut top_squared = 0.0;
        for body in bodies.iter().filter(|body| is_present(body)) {
            let (squared, height) = (body.velocity.norm_squared(), -gravity.dot(&body.position));
            motion.bodies += 1;
            // A position that is not finite spoils the product with zero.
            motion.translational_energy += body.translational_energy() + 0.0 * height;
            let (spinning, fastest) = match builds.get(body) {
                Some(build) => (build.rotational_energy(body), body.surface_speed().powi(2)),
                None => (body.rotational_energy(), squared),
            };
            motion.rotational_energy += spinning;
            motion.potential_energy += body.mass * height;
            motion.speed_squared += squared;
            top_squared = if fastest > top_squared { fastest } else { top_squared };
            bounds = bounds.union(&Aabb { min: body.position, max: body.position });
        }
        Self { motion: Motion { top_speed: f64::sqrt(top_squared), ..motion }, bounds }
    }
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
    pub rows: Vec<Rows>,
    /// For each tile.
    pub summaries: Vec<Summary>,
    /// Among the slots under this, the lower of two holds the memory of their contact.
    pub settled: usize,
    pub builds: Builds,
    gravity: Vec3,
    /// How many slots the last sort filled.
    sorted: usize,
    /// The pairs of clusters that the first search after it met; 0 before that search.
    tidy_work: u64,
    /// How many more the searches since have met, in all.
    wasted_work: u64,
}

impl Store {
    pub fn new(gravity: Vec3, builds: Builds) -> Self {
        Self { gravity, builds, ..Self::default() }
    }

    pub fn load(&mut self, snapshot: Snapshot) -> Result<()> {
        let damaged = || Error::Failed("the stored bodies and contacts do not match".into());
        let held: usize = snapshot.held.iter().map(|&held| held as usize).sum();
        if snapshot.held.len() != snapshot.bodies.len() || held != snapshot.memories.len() {
            return Err(damaged());
        }
        *self = Self::new(self.gravity, self.builds.clone());
        let (arranged, mut holes) = match snapshot.layout.as_slice() {
            [LAYOUT, sorted, tidy_work, wasted_work, holes @ ..] => {
                (self.sorted, self.tidy_work, self.wasted_work) =
                    (*sorted as usize, *tidy_work, *wasted_work);
                (true, holes)
            }
            _ => (false, [].as_slice()),
        };
        self.reserve(snapshot.bodies.len() + holes.len())?;
        let mut bodies = snapshot.iter();
        loop {
            if holes.first() == Some(&(self.bodies.len() as u64)) {
                holes = &holes[1..];
                self.push(Grain::zeroed(), &[]);
            } else if let Some((body, row)) = bodies.next() {
                self.push(*body, row);
            } else {
                break;
            }
        }
        if !holes.is_empty() || self.sorted > self.bodies.len() {
            return Err(damaged());
        }
        drop(bodies);
        drop(snapshot);
        if arranged {
            self.summarise_from(0)
        } else {
            self.sort()
        }
        Ok(())
    }

    /// The part of a snapshot that these tiles make.
    pub fn save(&self, tiles: Range<usize>) -> Snapshot {
        let slots = tiles.start * TILE..self.bodies.len().min(tiles.end * TILE);
        let heading = [LAYOUT, self.sorted as u64, self.tidy_work, self.wasted_work];
        let mut snapshot = Snapshot {
            bodies: Vec::with_capacity(slots.len()),
            held: Vec::with_capacity(slots.len()),
            layout: if tiles.start == 0 { heading.to_vec() } else { Vec::new() },
            memories: Vec::with_capacity(
                self.rows[tiles].iter().map(|rows| rows.memories.len()).sum(),
            ),
        };
        for (slot, body) in slots.clone().zip(&self.bodies[slots]) {
            if is_present(body) {
                snapshot.push(*body, self.row(slot));
            } else {
                snapshot.layout.push(slot as u64);
            }
        }
        snapshot
    }

    #[inline]
    pub fn row(&self, slot: usize) -> &[Memory] {
        self.rows[slot / TILE].row(slot % TILE)
    }

    pub fn tile(&self, tile: usize) -> &[Grain] {
        &self.bodies[tile * TILE..self.bodies.len().min((tile + 1) * TILE)]
    }

    pub fn sorted_tiles(&self) -> usize {
        self.sorted.div_ceil(TILE)
    }

    pub fn motion(&self) -> Motion {
        self.summaries.iter().fold(Motion::default(), |all, tile| all.and(tile.motion))
    }

    pub fn extent(&self) -> Aabb {
        self.summaries.iter().fold(Aabb::EMPTY, |all, tile| all.union(&tile.bounds))
    }

    /// The slots of the bodies that `wanted` holds of, in the tiles whose boxes `likely` holds of.
    pub fn find(
        &self,
        likely: impl Fn(&Aabb) -> bool,
        wanted: impl Fn(&Grain) -> bool,
    ) -> impl Iterator<Item = usize> {
        (0..self.summaries.len())
            .filter(move |&tile| likely(&self.summaries[tile].bounds))
            .flat_map(|tile| tile * TILE..self.bodies.len().min((tile + 1) * TILE))
            .filter(move |&slot| is_present(&self.bodies[slot]) && wanted(&self.bodies[slot]))
    }

    pub fn append(&mut self, arrivals: &Snapshot) -> Result<()> {
        if arrivals.bodies.is_empty() {
            return Ok(());
        }
        let first_tile = self.bodies.len() / TILE;
        self.reserve(self.bodies.len() + arrivals.bodies.len())?;
        arrivals.iter().for_each(|(body, row)| self.push(*body, row));
        self.summarise_from(first_tile);
        Ok(())
    }

    pub fn remove(&mut self, bodies: &[Grain]) {
        let around = Aabb::around(bodies.iter().map(|body| body.position));
        let ids: HashSet<u64> = bodies.iter().map(|body| body.id).collect();
        let is_meant = |body: &Grain| around.contains(&body.position) && ids.contains(&body.id);
        let slots: Vec<usize> = self.find(|tile| tile.meets(&around), is_meant).collect();
        self.vacate(&slots);
    }

    /// Makes holes of these slots, which are in order.
    pub fn vacate(&mut self, slots: &[usize]) {
        for slots in slots.chunk_by(|a, b| a / TILE == b / TILE) {
            slots.iter().for_each(|&slot| self.bodies[slot] = Grain::zeroed());
            let tile = slots[0] / TILE;
            self.summaries[tile] = Summary::of(self.tile(tile), &self.gravity, &self.builds);
        }
    }

    /// Notes how many pairs of clusters a step's search met.
    pub fn note_work(&mut self, work: u64) {
        if self.tidy_work == 0 {
            self.tidy_work = work;
        }
        self.wasted_work += work.saturating_sub(self.tidy_work);
    }

    pub fn sort_if_due(&mut self) {
        let holes = self.bodies.len() - self.motion().bodies as usize;
        let strays = holes + self.bodies.len() - self.sorted;
        if self.wasted_work > SORT_COST * self.tidy_work || strays > self.sorted / 8 {
            self.sort();
        }
    }

    fn sort(&mut self) {
        let present = || (0..).zip(&self.bodies).filter(|(_, body)| is_present(body));
        let origin = present().next().map_or(Vec3::zeros(), |(_, body)| body.position);
        let mut centres = Vec::with_capacity(self.bodies.len());
        centres.extend(
            present()
                .map(|(index, body)| Centre { at: (body.position - origin).cast().into(), index }),
        );
        order_in_space(&mut centres, LANES, clusters_before_cut);
        let rows_of = |tile: &[Centre]| {
            let old_rows = || tile.iter().map(|centre| self.row(centre.index as usize));
            let mut rows = Rows::default();
            rows.starts.reserve_exact(tile.len());
            make_room(&mut rows.memories, old_rows().map(<[_]>::len).sum());
            make_room(&mut rows.tags, rows.memories.capacity());
            old_rows().for_each(|row| rows.push(row));
            rows
        };
        self.rows = centres.par_chunks(TILE).map(rows_of).collect();
        let mut bodies = Vec::new();
        make_room(&mut bodies, centres.len());
        bodies.par_extend(centres.par_iter().map(|centre| self.bodies[centre.index as usize]));
        self.bodies = bodies;
        (self.sorted, self.settled) = (centres.len(), 0);
        (self.tidy_work, self.wasted_work) = (0, 0);
        self.summarise_from(0);
    }

    fn reserve(&mut self, slots: usize) -> Result<()> {
        if slots > MOST_SLOTS {
            return Err(Error::Failed(format!(
                "one process can hold {MOST_SLOTS} bodies and was given {slots}; use more ranks"
            )));
        }
        make_room(&mut self.bodies, slots);
        Ok(())
    }

    fn push(&mut self, body: Grain, row: &[Memory]) {
        let tile = self.bodies.len() / TILE;
        self.rows.resize_with(tile + 1, Rows::default);
        self.rows[tile].push(row);
        self.bodies.push(body);
    }

    fn summarise_from(&mut self, first_tile: usize) {
        self.summaries.truncate(first_tile);
        let tiles = self.bodies[first_tile * TILE..].par_chunks(TILE);
        self.summaries
            .par_extend(tiles.map(|bodies| Summary::of(bodies, &self.gravity, &self.builds)));
    }
}
