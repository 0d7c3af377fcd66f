//! Finding what can touch within a step, afresh for every step.
//!
//! Everything is counted before it is listed, so arrays grow to fit and nothing is dropped.

mod cells;
mod colours;
mod ghosts;
pub(crate) mod pair_types;
mod report;
mod scan;
mod seam;
mod walls;

pub(crate) use cells::Cells;
pub(crate) use walls::{Node, grow_tree};

use crate::collision::{Collider, Manifolds};
use crate::device::{Array, Device, arguments};
use crate::store::{Picker, Store, Summary};
use cells::Sorted;
use colours::Colours;
use ghosts::Ghosts;
use scan::Scan;
use scree_core::backend::Search;
use scree_core::contact::Anchors;
use scree_core::{Halo, Model};
use seam::{Routes, Seam};
use std::sync::Arc;
use walls::{DeviceTool, Walls};

/// Pairs of grains, in the order of their holders' grains.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Pairs {
    /// Of plain pairs only: for each grain its first, and then their number.
    starts: Array<u32>,
    /// The grains of the holder and the partner.
    pub ends: Array<[u32; 2]>, // as Ends
    /// Where each is in the solver's arrays.
    constraints: Array<u32>,
}

/// The contacts with walls. Their constraints follow the pairs', in the order of their grains.
#[derive(Default)]
#[repr(C)]
pub(crate) struct WallContacts {
    /// For each grain, where it starts in `list`, which has room for the hidden pieces too.
    room: Array<u32>,
    /// For each grain its first contact, and then their number.
    pub starts: Array<u32>,
    list: Array<[u64; 18]>, // as WallContact
}

arguments!(Pairs, WallContacts);

impl Pairs {
    pub fn make_room(&mut self, device: &Device, count: usize) {
        self.ends.resize(device, count);
        self.constraints.resize(device, count);
    }
}

/// Pairs in groups, in which no two share a body.
#[derive(Default)]
pub(crate) struct Coloured {
    pub pairs: Pairs,
    /// For each group its first constraint, and then the number of pairs. There is a group for each
    /// colour, or with a seam, for each colour in each of the four parts of a pass.
    pub group_starts: Array<u32>,
    pub colours: u32,
}

/// What a search has found.
#[derive(Default)]
pub(crate) struct Found {
    pub walls: Walls,
    /// None without neighbours.
    pub ghosts: Option<Ghosts>,
    pub sorted: Sorted,
    pub plain: Coloured,
    pub wall_contacts: WallContacts,
    pub wall_contact_count: usize,
    pub tools: Array<DeviceTool>,
    pub manifolds: Manifolds,
    /// The pairs among those that have points.
    pub touching: Coloured,
    /// The number of general constraints with walls or tools.
    pub anchored: usize,
    /// The number of points in all manifolds.
    pub points: usize,
    pub seam: Seam,
    pub routes: Routes,
}

impl Found {
    /// The plain ones.
    pub fn contacts(&self) -> usize {
        self.plain.pairs.ends.len() + self.wall_contact_count
    }
}

/// What the later stages of a search share.
pub(crate) struct Searching<'a> {
    pub device: &'a Device,
    pub store: &'a Store,
    pub picker: &'a mut Picker,
    pub scan: &'a mut Scan,
    /// The length of the step, s.
    pub horizon: f64,
}

pub(crate) struct Searcher {
    pub found: Found,
    /// The greatest of the store's speeds, m/s.
    pub top_speed: f64,
    /// As the device has them.
    walls_on: Vec<bool>,
    /// None in a scene of plain spheres.
    pub collider: Option<Collider>,
    cells: Cells,
    colours: Colours,
    scan: Scan,
    largest_radius: f64,
}

impl Searcher {
    pub fn new(device: &Device, model: &Arc<Model>) -> Self {
        let (sorted, walls) = (Sorted::new(device, model), Walls::of(device, model));
        Self {
            found: Found { sorted, walls, ..Found::default() },
            top_speed: 0.0,
            walls_on: vec![true; model.walls.len()],
            collider: crate::is_general(model).then(|| Collider::new(device, model)),
            cells: Cells::default(),
            colours: Colours::default(),
            scan: Scan::default(),
            largest_radius: model.largest_radius,
        }
    }

    /// Puts the walls and the tools where the next search is to find them.
    fn place(&mut self, device: &Device, anchors: &Anchors) {
        if self.walls_on != anchors.walls_on {
            self.walls_on = anchors.walls_on.to_vec();
            self.found.walls.switch(device, anchors.walls_on);
        }
        self.found.walls.set_in_motion(device, anchors.trajectories);
        self.found.walls.repeat(device, anchors);
        let tools: Vec<_> =
            anchors.tools.iter().map(|tool| DeviceTool::of(tool, anchors)).collect();
        self.found.tools.assign(device, &tools);
    }

    pub fn search(
        &mut self,
        device: &Device,
        (store, summary, picker): (&mut Store, &Summary, &mut Picker),
        anchors: &Anchors,
        search: &Search,
        halo: &mut dyn Halo,
    ) {
        self.place(device, anchors);
        let linked = !halo.links().is_empty();
        store.drop_ghosts(device);
        device.run("note_speeds", store.owned(), &[&*store, &u32::from(search.again)]);
        self.top_speed = summary.top_drive.max(if search.again { self.top_speed } else { 0.0 });
        let tools = anchors.tools.iter();
        let speeds = tools.map(|tool| tool.velocity.norm() + tool.spin.norm() * tool.shape.radius);
        let mut top = [speeds.fold(self.top_speed, f64::max)];
        halo.comm().max(&mut top);
        let search = Search { longest: search.reach(top[0], top[0]), ..*search };
        let range = 2.0 * (self.largest_radius + search.longest);

        let ghosts = linked.then(|| Ghosts::swap(device, store, picker, range, halo));
        self.cells.solved = ghosts.as_ref().map_or(store.owned() as u32, |ghosts| ghosts.solved);
        self.cells.lay_out(store.slots(), summary.bounds.size(), range);
        let Found { sorted, tools, .. } = &mut self.found;
        self.cells.sort(device, store, sorted, tools, &search, &mut self.scan);
        if let Some(ghosts) = &ghosts {
            ghosts.swap_reach(device, &mut self.found.sorted.reach, picker, halo);
        }
        self.list(device, store, picker.begin(device, store), search.horizon);

        let Found { sorted, seam, routes, .. } = &mut self.found;
        if let Some(ghosts) = &ghosts {
            *routes =
                seam.share(device, sorted, ghosts, &picker.finish(device), store.owned(), halo);
        } else {
            seam.clear(device);
            *routes = Routes::default();
        }
        self.found.ghosts = ghosts;
        let Self { found, collider, cells, colours, scan, .. } = self;
        let with = &mut Searching { device, store, picker, scan, horizon: search.horizon };
        colours.set_up(with, &found.sorted, &found.seam, &mut found.plain);
        if let Some(collider) = collider {
            collider.search(with, found, cells, anchors);
            colours.set_up(with, &found.sorted, &found.seam, &mut found.touching);
        }
        self.found.wall_contact_count = self.found.wall_contacts.starts.last(device) as usize;
    }

    /// Lists the pairs and the wall contacts, and picks the slots that are on the seam.
    fn list(&mut self, device: &Device, store: &Store, picked: &Array<u32>, horizon: f64) {
        let Self { found: Found { sorted, plain, wall_contacts, walls, .. }, cells, scan, .. } =
            self;
        let pairs = &mut plain.pairs;
        let (count, sorted, walls, cells) = (sorted.len(), &*sorted, &*walls, &*cells);
        for starts in [&mut pairs.starts, &mut wall_contacts.room, &mut wall_contacts.starts] {
            starts.resize(device, count + 1);
        }
        device.run("place_balls", count, &[store, sorted, cells]);
        device.run("count_pairs", count, &[store, sorted, cells, &*pairs, picked]);
        device.run("count_pieces", count, &[store, sorted, walls, &*wall_contacts, &horizon]);
        scan.run(device, &pairs.starts);
        scan.run(device, &wall_contacts.room);

        pairs.make_room(device, pairs.starts.last(device) as usize);
        wall_contacts.list.resize(device, wall_contacts.room.last(device) as usize);
        device.run("list_pairs", count, &[store, sorted, cells, &*pairs]);
        device.run("list_wall_contacts", count, &[store, sorted, walls, &*wall_contacts, &horizon]);
        scan.run(device, &wall_contacts.starts);
    }
}
