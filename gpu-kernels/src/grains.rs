//! The store as the rest of the program sees it. Each call is a few launches and small reads.

use crate::device::Device;
use crate::store::{BATCH, Picker, Store, Summary};
use scree_core::backend::{self, Place, Quantity};
use scree_core::migration::{hand_over, kept};
use scree_core::{Error, Grain, Halo, Model, Result, Snapshot, Storage};
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

pub(crate) struct Grains {
    pub model: Arc<Model>,
    pub store: Store,
    pub picker: RefCell<Picker>,
    /// Those of the columns.
    pub names: Vec<String>,
    /// Of the grains as they are, once it has been asked for.
    summary: OnceCell<Summary>,
    /// Last, so that it is dropped after its arrays.
    pub device: Device,
}

impl Grains {
    pub fn new(model: Arc<Model>, device: Device) -> Self {
        let (picker, names, summary) = Default::default();
        Self { store: Store::new(&device, &model), model, picker, names, summary, device }
    }

    /// `value`, unless the device has failed.
    pub fn checked<V>(&self, value: V) -> Result<V> {
        self.device.status().map(|()| value)
    }

    pub fn whole(&self) -> Summary {
        *self.summary.get_or_init(|| self.store.summarise(&self.device, &self.model.gravity))
    }

    /// For whatever moves, adds or removes grains.
    pub fn change(&mut self) -> (&Device, &mut Store, &mut Picker) {
        self.summary.take();
        (&self.device, &mut self.store, self.picker.get_mut())
    }

    /// Hands the grains that have left the home box to its neighbours.
    pub fn migrate(&mut self, halo: &mut dyn Halo) -> Result<()> {
        if !halo.links().is_empty() {
            let (device, store, picker) = self.change();
            let slots = picker.by_place(device, store, &kept(halo), false);
            let arrivals = hand_over(picker.remove(device, store, &slots).iter(), halo)?;
            store.add(device, &arrivals);
        }
        Ok(())
    }
}

impl Storage for Grains {
    fn load(&mut self, snapshot: Snapshot) -> Result<()> {
        snapshot.check()?;
        if snapshot.bodies.iter().any(|body| body.kind as usize >= self.model.kinds.len()) {
            return Err(Error::Failed("the stored grains are not of this scene's kinds".into()));
        }
        let (device, store, _) = self.change();
        store.clear(device, snapshot.names.len());
        store.add(device, &snapshot);
        self.names = snapshot.names;
        self.checked(())
    }

    fn save_in_pieces(&self, each: &mut dyn FnMut(Snapshot) -> Result<()>) -> Result<()> {
        let owned = self.store.owned();
        (0..owned.max(1)).step_by(BATCH).try_for_each(|first| {
            let slots: Vec<u32> = (first as u32..owned.min(first + BATCH) as u32).collect();
            let piece = self.picker.borrow_mut().fetch(&self.device, &self.store, &slots);
            each(self.checked(Snapshot { names: self.names.clone(), ..piece })?)
        })
    }

    fn select(&self, place: Place) -> Result<Vec<Grain>> {
        if !place.meets(&self.whole().bounds) {
            return self.checked(Vec::new());
        }
        let (Place::Inside(bounds) | Place::Outside(bounds)) = place;
        let mut picker = self.picker.borrow_mut();
        let slots =
            picker.by_place(&self.device, &self.store, &bounds, matches!(place, Place::Inside(_)));
        self.checked(picker.fetch_grains(&self.device, &self.store, &slots))
    }

    fn insert(&mut self, arrivals: &Snapshot) -> Result<()> {
        let (device, store, _) = self.change();
        store.add(device, arrivals);
        self.checked(())
    }

    fn remove(&mut self, bodies: &[Grain]) -> Result<Snapshot> {
        let (device, store, picker) = self.change();
        let slots = picker.by_id(device, store, bodies.iter().map(|body| body.id).collect());
        let gone = picker.remove(device, store, &slots);
        self.checked(gone)
    }

    fn read(&self, quantity: &Quantity) -> Result<Vec<f64>> {
        self.checked(self.picker.borrow_mut().copy_words(&self.device, &self.store, quantity, None))
    }

    fn write(&mut self, quantity: &Quantity, values: &[f64]) -> Result<()> {
        if !matches!(quantity, Quantity::Columns(_)) {
            self.summary.take();
        }
        self.picker.get_mut().copy_words(&self.device, &self.store, quantity, Some(values));
        self.checked(())
    }

    fn summary(&self) -> Result<backend::Summary> {
        let Summary { motion, bounds, .. } = self.whole();
        self.checked(backend::Summary { motion, bounds })
    }
}
