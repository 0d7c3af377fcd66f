//! Keeping the grains in order of place.

use super::Store;
use crate::device::{Array, Device, arguments};
use crate::search::Level;
use scree_core::Vec3;

/// They are sorted once this share of them has been put out of place.
const MISPLACED: f64 = 0.25;

/// Or once they have moved so many diameters, at their rms speed.
const TRAVELLED: f64 = 4.0;

#[derive(Default)]
#[repr(C)]
struct Sorting {
    /// For each cell its first grain, and then their number.
    starts: Array<u32>,
    /// The slots by cell: in any order within each, and in order.
    unordered: Array<u32>,
    order: Array<u32>,
    /// One of the store's arrays in the new order.
    words: Array<u64>,
}

arguments!(Sorting);

pub(crate) struct Sorter {
    /// They are due to be sorted at 1. It is part of the state.
    pub disorder: f64,
    /// The smallest of the bulk, m.
    diameter: f64,
    sorting: Sorting,
}

impl Sorter {
    pub fn new(diameter: f64) -> Self {
        Self { disorder: 1.0, diameter, sorting: Sorting::default() }
    }

    /// Notes that some of all grains are in slots that have nothing to do with their places.
    pub fn misplace(&mut self, some: usize, all: usize) {
        self.disorder += some as f64 / (MISPLACED * all.max(1) as f64);
    }

    pub fn note_travel(&mut self, metres: f64) {
        self.disorder += metres / (TRAVELLED * self.diameter);
    }

    /// For grains that spread this far. Returns whether their slots have changed. Their histories
    /// stay where they are, and their skins are no longer theirs.
    pub fn sort_if_due(&mut self, device: &Device, store: &mut Store, spread: Vec3) -> bool {
        if self.disorder < 1.0 || store.owned == 0 {
            return false;
        }
        self.disorder = 0.0;
        let (grid, sorting) =
            (Level::new(0, 0.0, 2.0 * self.diameter, spread, store.owned()), &mut self.sorting);
        sorting.starts.resize(device, grid.end() + 1);
        sorting.unordered.resize(device, store.owned());
        sorting.order.resize(device, store.owned());
        device.run_together("order_grains", store.owned(), &[&*store, &grid, &*sorting]);

        let Store { spheres, translations, spins, orientations, tags, columns, rows, .. } = &*store;
        for mut array in [
            spheres.view::<u64>(),
            translations.view(),
            spins.view(),
            orientations.view(),
            tags.view(),
            columns.view(),
            rows.view(),
        ] {
            let words = (array.len() / store.owned()) as u32;
            sorting.words.resize(device, array.len());
            device.run("gather_words", array.len(), &[&*array, &words, &*sorting]);
            array.copy_from(device, &sorting.words);
        }
        true
    }
}
