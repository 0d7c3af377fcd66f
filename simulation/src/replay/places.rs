//! The real bed that a replay stands on. Its places and contacts stay, and the grains change places.

use super::matching::{self, Point};
use super::record::{Classes, single};
use super::stored::Cache;
use bytemuck::{Pod, cast_slice};
use scree_core::state::{Entry, Other, PartnerKey};
use scree_core::{Comm, Error, Grain, Result, Snapshot, Storage};
use scree_driver::Partition;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// A place whose grain has left, and to which none has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vacant {
    kind: u32,
    radius: f64,
    position: [f64; 3],
    velocity: [f64; 3],
    spin: [f64; 3],
    orientation: [f64; 4],
}

impl Vacant {
    fn of(&Grain { kind, radius, position, velocity, spin, orientation, .. }: &Grain) -> Self {
        let [position, velocity, spin] = [position, velocity, spin].map(Into::into);
        Self { kind, radius, position, velocity, spin, orientation }
    }

    fn place(&self) -> Grain {
        let Self { kind, radius, position, velocity, spin, orientation } = *self;
        let sphere = Grain::sphere(0, kind, position.into(), radius, 0.0);
        Grain { velocity: velocity.into(), spin: spin.into(), orientation, ..sphere }
    }
}

/// Grains with their columns as a back end holds them. Each is known by its row.
pub struct Rows {
    pub grains: Vec<Grain>,
    columns: Vec<f64>,
    width: usize,
}

impl Rows {
    pub fn columns(&mut self, row: u32) -> &mut [f64] {
        &mut self.columns[row as usize * self.width..][..self.width]
    }

    pub fn push(&mut self, grain: Grain, columns: &[f64]) -> u32 {
        self.grains.push(grain);
        self.columns.extend_from_slice(columns);
        self.grains.len() as u32 - 1
    }
}

/// For each class, the digest of the two clouds that were paired last, and their pairing.
pub type Pairings = Cache<HashMap<usize, (u128, Vec<u32>)>>;

/// All ranks' places. A place has the index of the row that is in it, and vacant ones follow.
pub struct Places {
    mine: Snapshot,
    /// Where all are.
    points: Vec<Point>,
    /// How many are not vacant, and the others.
    held: usize,
    vacant: Vec<Grain>,
    /// By id.
    rows: HashMap<u64, u32>,
    /// For each class, its places in an order that depends on nothing but where they are.
    by_class: Vec<Vec<u32>>,
}

impl Places {
    /// With the grains that are in them. Collective.
    pub fn gather(
        storage: &dyn Storage,
        comm: &dyn Comm,
        vacant: &[Vacant],
        classes: &Classes,
    ) -> Result<(Self, Rows)> {
        let mine = comm.agree(storage.save())?;
        let (grains, columns) = (joined(comm, &mine.bodies), joined(comm, &mine.columns));
        if let Some(grain) = grains.iter().find(|it| !classes.fits(it.kind, it.radius)) {
            return Err(Error::Failed(format!(
                "particle {} is not of the size that its kind has in the record of the flow",
                grain.id
            )));
        }
        let vacant: Vec<Grain> = vacant.iter().map(Vacant::place).collect();
        let all = || grains.iter().chain(&vacant);
        let key = |place: &Grain| [2, 1, 0].map(|axis| place.position[axis].to_bits());
        let mut order: Vec<_> = all().zip(0_u32..).map(|(it, at)| (key(it), at, it.kind)).collect();
        order.sort_unstable();
        let mut by_class = vec![Vec::new(); classes.of_kind.len()];
        order.into_iter().for_each(|(_, at, kind)| by_class[classes.of(kind)].push(at));
        let points = all().map(|place| single(place.position)).collect();
        let (held, width) = (grains.len(), mine.names.len());
        let rows = grains.iter().map(|grain| grain.id).zip(0..).collect();
        Ok((Self { mine, points, held, vacant, rows, by_class }, Rows { grains, columns, width }))
    }

    pub fn row_of(&self, id: u64) -> Option<u32> {
        self.rows.get(&id).copied()
    }

    pub fn of_class(&self, class: usize) -> &[u32] {
        &self.by_class[class]
    }

    /// Where those are.
    pub fn points(&self, class: usize) -> Vec<Point> {
        self.by_class[class].iter().map(|&at| self.points[at as usize]).collect()
    }

    /// How many of them are vacant.
    pub fn room(&self, class: usize) -> usize {
        self.by_class[class].iter().filter(|&&at| at as usize >= self.held).count()
    }

    /// For each place, the row that comes to it. Each class has as many `wishes` as places: where
    /// a row, or nobody, would like to be.
    pub fn assign(
        &self,
        wishes: Vec<Vec<(Point, Option<u32>)>>,
        pairings: &mut Pairings,
    ) -> Vec<Option<u32>> {
        let mut rows = vec![None; self.points.len()];
        for (class, wishes) in wishes.into_iter().enumerate() {
            let (from, to) = (Vec::from_iter(wishes.iter().map(|wish| wish.0)), self.points(class));
            let digest = xxh3_128_with_seed(cast_slice(&from), xxh3_128(cast_slice(&to)) as u64);
            let known = pairings.0.get_or_insert_default().entry(class).or_default();
            if known.0 != digest {
                *known = (digest, matching::pair(&from, &to));
            }
            for ((_, row), &place) in wishes.into_iter().zip(&known.1) {
                rows[self.by_class[class][place as usize] as usize] = row;
            }
        }
        rows
    }

    /// Puts those rows into the back end, and returns the places that are left vacant. Collective.
    pub fn store(
        self,
        (assigned, rows): (&[Option<u32>], &mut Rows),
        storage: &mut dyn Storage,
        (comm, partition): (&dyn Comm, &Partition),
    ) -> Result<Vec<Vacant>> {
        let ids: Vec<_> =
            assigned.iter().map(|row| Some(rows.grains[(*row)? as usize].id)).collect();
        let renamed = |partner: PartnerKey| match partner.other() {
            Other::Grain(id) => Some(Other::Grain(ids[self.row_of(id)? as usize]?).key()),
            _ => Some(partner),
        };
        let first: usize = comm.all_gather(&[self.mine.bodies.len()])[..comm.rank()].iter().sum();
        let vacant = (self.held..).zip(self.vacant.iter().map(|&place| Entry::new(place, &[])));
        let vacant = vacant.filter(|(_, it)| partition.owner(&it.body.position) == comm.rank());
        let mut mine = Snapshot { names: self.mine.names.clone(), ..Snapshot::default() };
        let (mut contacts, mut points) = (Vec::new(), Vec::new());
        for (at, place) in (first..).zip(self.mine.iter()).chain(vacant) {
            let Some(row) = assigned[at] else { continue };
            let Grain { id, kind, passes, radius, mass, .. } = rows.grains[row as usize];
            place.contacts.clone_into(&mut contacts);
            place.points.clone_into(&mut points);
            contacts.retain_mut(|it| renamed(it.partner).map(|new| it.partner = new).is_some());
            points.retain_mut(|it| renamed(it.partner).map(|new| it.partner = new).is_some());
            let body = Grain { id, kind, passes, radius, mass, ..place.body };
            mine.push(Entry {
                body,
                columns: rows.columns(row),
                contacts: &contacts,
                points: &points,
            });
        }
        comm.agree(storage.load(mine))?;
        let vacant = rows.grains[..self.held]
            .iter()
            .chain(&self.vacant)
            .zip(assigned)
            .filter(|(_, row)| row.is_none());
        Ok(vacant.map(|(place, _)| Vacant::of(place)).collect())
    }
}

/// All ranks' items, with room for those of as many grains as a step lets in.
fn joined<T: Pod>(comm: &dyn Comm, mine: &[T]) -> Vec<T> {
    if comm.size() > 1 {
        return comm.all_gather(mine);
    }
    let mut all = Vec::with_capacity(3 * mine.len());
    all.extend_from_slice(mine);
    all
}
