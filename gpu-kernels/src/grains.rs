//! The store as the rest of the program sees it.

use crate::device::Device;
use crate::solver::Fields;
use crate::store::{BATCH, FrameCopier, Layout, Packer, Seen, Sorter, Store, Sums, Watcher};
use scree_core::backend::{Copying, Place, Quantity, Summary};
use scree_core::geometry::Aabb;
use scree_core::grain::Inertias;
use scree_core::migration::{hand_over, kept};
use scree_core::model::Field;
use scree_core::state::Entry;
use scree_core::{Error, Grain, Halo, Model, Result, Snapshot, Storage};
use std::cell::{RefCell, RefMut};
use std::collections::HashSet;
use std::sync::Arc;

pub(crate) struct Grains {
    pub model: Arc<Model>,
    pub store: Store,
    /// Those of the columns.
    pub names: Vec<String>,
    pub packer: RefCell<Packer>,
    pub watcher: RefCell<Watcher>,
    pub sorter: Sorter,
    /// Of the grains as they are, unless that must be found out.
    seen: RefCell<Option<Seen>>,
    /// Whether the columns in that may have changed on the device.
    stale_columns: bool,
    frames: RefCell<FrameCopier>,
    inertias: Inertias,
    /// The one that was last added to a column, here and on the device.
    field: Option<(Field, Fields)>,
    /// Last, so that it is dropped after its arrays.
    pub device: Device,
}

impl Grains {
    pub fn new(model: Arc<Model>, device: Device) -> Self {
        Self {
            store: Store::new(&device, &model),
            names: Vec::new(),
            packer: RefCell::default(),
            watcher: Watcher::new(&device, &model).into(),
            sorter: Sorter::new(2.0 * model.bulk_radius()),
            seen: RefCell::default(),
            stale_columns: false,
            frames: RefCell::default(),
            inertias: Inertias::of(&model),
            field: None,
            model,
            device,
        }
    }

    /// `value`, unless the device has failed.
    pub fn checked<V>(&self, value: V) -> Result<V> {
        self.device.status().map(|()| value)
    }

    /// It looks, if nothing is known or `place` is not covered.
    fn seen(&self, place: Option<Place>) -> RefMut<'_, Seen> {
        RefMut::map(self.seen.borrow_mut(), |seen| {
            seen.take_if(|seen| place.is_some_and(|place| !seen.covers(&place)));
            seen.get_or_insert_with(|| {
                self.watcher.borrow_mut().look(&self.device, &self.store, place)
            })
        })
    }

    pub fn sums(&self) -> Sums {
        self.seen(None).sums(&self.inertias, &self.model.gravity)
    }

    /// The grains in a place, in order, with their slots. It is not watched for that.
    pub fn find(&self, place: Place) -> Vec<(u32, Grain)> {
        if !place.meets(&self.sums().bounds()) {
            return Vec::new();
        }
        let seen = self.seen(Some(place));
        let inside = seen.grains.iter().filter(|it| place.contains(&it.grain.position));
        inside.map(|it| (it.slot, it.grain)).collect()
    }

    fn find_and_watch(&self, place: Place) -> Vec<(u32, Grain)> {
        let found = self.find(place);
        self.watcher.borrow_mut().keep_watching(place, found.len());
        found
    }

    /// Before a search. Returns whether the slots have changed.
    pub fn sort_if_due(&mut self) -> bool {
        self.store.drop_ghosts(&self.device);
        let spread = self.sums().bounds().size();
        let sorted = self.sorter.sort_if_due(&self.device, &mut self.store, spread);
        self.seen.get_mut().take_if(|_| sorted);
        sorted
    }

    /// Takes in what a step of so many seconds has left, and hands the grains that have left the
    /// home box to its neighbours. Returns the summary from before that.
    pub fn end_step(&mut self, seen: Seen, seconds: f64, halo: &mut dyn Halo) -> Result<Summary> {
        self.store.drop_ghosts(&self.device);
        (*self.seen.get_mut(), self.stale_columns) = (Some(seen), !self.model.fluxes.is_empty());
        self.watcher.get_mut().end_step();
        let summary = self.sums().summary(self.store.owned());
        self.sorter.note_travel(seconds * summary.motion.rms_speed());
        if !halo.links().is_empty() {
            let leaving = self.find_and_watch(Place::Outside(kept(halo)));
            let slots: Vec<u32> = leaving.into_iter().map(|(slot, _)| slot).collect();
            let gone = self.packer.get_mut().fetch(&self.device, &self.store, &slots);
            self.take_out(&slots);
            self.insert(&hand_over(gone.iter(), halo)?)?;
        }
        self.checked(summary)
    }

    /// The slots are in order, and of grains that have been seen.
    fn take_out(&mut self, slots: &[u32]) {
        if slots.is_empty() {
            return;
        }
        self.store.drop_ghosts(&self.device);
        let moves = self.packer.get_mut().remove(&self.device, &mut self.store, slots);
        self.sorter.misplace(moves.len(), self.store.owned());
        let Some(watched) = self.seen.get_mut().as_mut().map(Seen::change) else { return };
        watched.retain(|it| slots.binary_search(&it.slot).is_err());
        for it in watched.iter_mut() {
            if let Ok(at) = moves.binary_search_by_key(&it.slot, |&[_, from]| from) {
                it.slot = moves[at][0];
            }
        }
        watched.sort_unstable_by_key(|it| it.slot);
    }
}

impl Storage for Grains {
    fn load(&mut self, mut snapshot: Snapshot) -> Result<()> {
        snapshot.check()?;
        if snapshot.bodies.iter().any(|body| body.kind as usize >= self.model.kinds.len()) {
            return Err(Error::Failed("the stored grains are not of this scene's kinds".into()));
        }
        let Layout { disorder, colours } =
            Layout::restore(&mut snapshot).unwrap_or(Layout { disorder: 1.0, colours: Vec::new() });
        self.store.clear(&self.device, snapshot.names.len());
        self.packer.get_mut().append(&self.device, &mut self.store, &snapshot, &colours);
        self.store.adopt_ghosts();
        (self.names, self.sorter.disorder, *self.seen.get_mut()) = (snapshot.names, disorder, None);
        self.checked(())
    }

    fn save_in_pieces(&self, each: &mut dyn FnMut(Snapshot) -> Result<()>) -> Result<()> {
        let (owned, mut heading) =
            (self.store.owned(), Layout::heading(self.sorter.disorder).to_vec());
        (0..owned.max(1)).step_by(BATCH).try_for_each(|first| {
            let range = first..owned.min(first + BATCH);
            let mut piece = self.packer.borrow_mut().fetch_range(&self.device, &self.store, range);
            piece.layout.splice(..0, heading.drain(..));
            each(self.checked(Snapshot { names: self.names.clone(), ..piece })?)
        })
    }

    fn select(&self, place: Place) -> Result<Vec<Grain>> {
        self.checked(match place {
            Place::Inside(bounds) if bounds == Aabb::EVERYWHERE => {
                self.packer.borrow_mut().all_grains(&self.device, &self.store)
            }
            _ => self.find_and_watch(place).into_iter().map(|(_, grain)| grain).collect(),
        })
    }

    fn insert(&mut self, arrivals: &Snapshot) -> Result<()> {
        self.store.drop_ghosts(&self.device);
        if let Some(seen) = self.seen.get_mut() {
            let slots = self.store.owned()..;
            slots.zip(arrivals.iter()).for_each(|(slot, it)| seen.add(slot, it.body, it.columns));
        }
        self.packer.get_mut().append(&self.device, &mut self.store, arrivals, &[]);
        self.store.adopt_ghosts();
        self.sorter.misplace(arrivals.bodies.len(), self.store.owned());
        self.checked(())
    }

    fn remove(&mut self, bodies: &[Grain]) -> Result<Snapshot> {
        let centers = || bodies.iter().map(|body| body.position);
        let stale = std::mem::take(&mut self.stale_columns);
        self.seen.get_mut().take_if(|seen| stale || !centers().all(|it| seen.covers_point(&it)));
        let unknown = self.seen.get_mut().is_none().then(|| Place::Inside(Aabb::around(centers())));
        let (ids, mut gone, mut slots) = (
            HashSet::<u64>::from_iter(bodies.iter().map(|body| body.id)),
            Snapshot::default(),
            Vec::new(),
        );
        for it in self.seen(unknown).grains.iter().filter(|it| ids.contains(&it.grain.id)) {
            gone.push(Entry::new(it.grain, &it.columns));
            slots.push(it.slot);
        }
        self.take_out(&slots);
        self.checked(gone)
    }

    fn read(&self, quantity: &Quantity) -> Result<Vec<f64>> {
        self.checked(self.packer.borrow_mut().copy_words(&self.device, &self.store, quantity, None))
    }

    fn write(&mut self, quantity: &Quantity, values: &[f64]) -> Result<()> {
        match quantity {
            Quantity::Columns(_) => self.stale_columns = true,
            _ => *self.seen.get_mut() = None,
        }
        self.packer.get_mut().copy_words(&self.device, &self.store, quantity, Some(values));
        self.checked(())
    }

    fn add_field(&mut self, column: usize, field: &Field, factor: f64) -> Result<()> {
        let Self { device, store, .. } = self;
        if self.field.as_ref().is_some_and(|(last, _)| last != field) {
            device.wait();
            self.field = None;
        }
        let (_, fields) =
            self.field.get_or_insert_with(|| (field.clone(), Fields::of(device, &[field])));
        device.run("add_field", store.owned(), &[&*store, &(column as u32), &*fields, &factor]);
        for it in self.seen.get_mut().iter_mut().flat_map(|seen| &mut seen.grains) {
            it.columns[column] += factor * field.at(&it.grain.position);
        }
        self.checked(())
    }

    fn start_copy(&self) -> Result<Option<Copying>> {
        if FrameCopier::has_room_for(&self.store) {
            return self.frames.borrow_mut().start(&self.device, &self.store).map(Some);
        }
        let bodies = self.select(Place::Inside(Aabb::EVERYWHERE))?;
        let columns = self.read(&Quantity::Columns(0..self.store.width()))?;
        Ok(Some(Box::new(|| Ok((bodies, columns)))))
    }

    fn summary(&self) -> Result<Summary> {
        self.checked(self.sums().summary(self.store.owned()))
    }
}
