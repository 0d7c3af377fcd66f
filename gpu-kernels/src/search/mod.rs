//! Finding what can touch within a step.

mod cells;
mod colours;
mod ghosts;
mod pair_types;
mod report;
mod seam;
mod tally;
mod walls;

pub(crate) use cells::Level;
pub(crate) use seam::Runs;
pub(crate) use tally::{Room, Tally};
pub(crate) use walls::{Node, grow_tree};
#[cfg(test)]
pub(crate) use {colours::Pairs, seam::Seam};

use crate::collision::{Collider, Manifolds};
use crate::device::{Array, Device, arguments};
use crate::grains::Grains;
use crate::store::Store;
use cells::{Cells, Reaches};
use colours::Coloured;
use scree_core::backend::Search;
use scree_core::contact::Anchors;
use scree_core::{Halo, Model};
use walls::{DeviceTool, Walls};

/// The gaps of the pairs on standby are checked so many times in a step.
pub(crate) const CHECKS: f64 = 10.0;

/// See `neighbours.cuh`.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Neighbours {
    /// For each grain its first, and then their number.
    starts: Array<u32>,
    partners: Array<u32>,
}

/// The contacts with walls. Their constraints follow the pairs', in the order of their grains.
#[derive(Default)]
#[repr(C)]
pub(crate) struct WallContacts {
    /// For each grain, where it starts in `list`, which has room for the hidden pieces too.
    room: Array<u32>,
    /// For each grain its first contact, and then their number.
    pub starts: Array<u32>,
    pub list: Array<[u64; 18]>, // as WallContact
}

/// The numbers of [`Search::reach`].
#[repr(C)]
struct ReachRule {
    horizon: f64,
    margin: f64,
    longest: f64,
    knock: f64,
    again: u32,
}

#[repr(C)]
struct PairRule {
    /// The longest reach, m.
    longest: f64,
    /// A pair whose gap is over this share of its reaches goes on standby.
    near_share: f64,
    /// 1 if anything rebounds.
    bouncy: u32,
}

arguments!(Neighbours, WallContacts, ReachRule, PairRule);

/// What a search has found. Until its tally is read, the arrays are as long as their room.
#[derive(Default)]
pub(crate) struct Found {
    pub walls: Walls,
    pub tools: Array<DeviceTool>,
    pub reaches: Reaches,
    pub neighbours: Neighbours,
    pub plain: Coloured,
    pub wall_contacts: WallContacts,
    pub manifolds: Manifolds,
    /// The pairs among those that have points.
    pub touching: Coloured,
    pub seam: seam::Seam,
    /// The runs of the seam's entries.
    pub entries: Runs,
    /// One, on the device.
    pub tallies: Array<Tally>,
    pub tally: Tally,
    /// The length of the step, s.
    pub horizon: f64,
}

pub(crate) struct Searcher {
    pub found: Found,
    /// The greatest of the store's speeds, m/s.
    pub top_speed: f64,
    /// None in a scene of plain spheres.
    pub collider: Option<Collider>,
    cells: Cells,
    /// Those of the search before, and the arrays of the next.
    last_neighbours: Neighbours,
    neighbour_room: Room,
    piece_room: Room,
}

impl Searcher {
    pub fn new(device: &Device, model: &Model) -> Self {
        let (reaches, walls) = (Reaches::new(device, model), Walls::of(device, model));
        let tallies = Array::of(device, &[Tally::default()]);
        Self {
            found: Found { reaches, walls, tallies, ..Found::default() },
            top_speed: 0.0,
            collider: crate::is_general(model).then(|| Collider::new(device, model)),
            cells: Cells::default(),
            last_neighbours: Neighbours::default(),
            neighbour_room: Room::default(),
            piece_room: Room::default(),
        }
    }

    /// Searches, and has `set_up` queue its work on what is found before the host waits to hear
    /// how much that is. All is done again if there was too little room.
    pub fn search(
        &mut self,
        grains: &mut Grains,
        anchors: &Anchors,
        search: &Search,
        halo: &mut dyn Halo,
        mut set_up: impl FnMut(&Device, &Store, &Self),
    ) {
        let (model, sums) = (anchors.model, grains.sums());
        if grains.sort_if_due() {
            self.found.neighbours.starts.resize(&grains.device, 0);
        }
        self.top_speed = sums.top_drive.max(if search.again { self.top_speed } else { 0.0 });
        let tools = anchors.tools.iter();
        let speeds = tools.map(|tool| tool.velocity.norm() + tool.spin.norm() * tool.shape.radius);
        let mut top = [speeds.fold(self.top_speed, f64::max)];
        halo.comm().max(&mut top);
        let search = &Search { longest: search.reach(top[0], top[0]), ..*search };
        let slots =
            self.found.seam.fill(grains, 2.0 * (model.largest_radius + search.longest), halo);

        let Grains { device, store, .. } = grains;
        self.found.place(device, anchors);
        self.cells.lay_out(device, model, store.slots(), sums.bounds().size(), search.longest);
        self.found.reaches.resize(device, store.slots());
        self.find_reaches(device, store, search);
        if !halo.links().is_empty() {
            seam::swap_reaches(device, &mut self.found.reaches.lengths, &slots, halo);
        }
        loop {
            self.find_plain(device, store, model, search);
            if let Some(collider) = &mut self.collider {
                collider.search(device, store, &mut self.found);
            }
            set_up(device, store, self);
            if self.read_tally(device, &slots) {
                return;
            }
            self.found.neighbours.starts.resize(device, 0);
            self.find_reaches(device, store, search);
        }
    }

    fn find_reaches(&self, device: &Device, store: &Store, search: &Search) {
        let Found { reaches, seam, tools, tallies, .. } = &self.found;
        let Search { horizon, margin, longest, knock, again } = *search;
        let rule = ReachRule { horizon, margin, longest, knock, again: again.into() };
        device.run_together(
            "find_reaches",
            store.slots(),
            &[store, reaches, &self.cells, seam, tools, &rule, tallies],
        );
    }

    /// Lists the neighbours, the plain pairs with their colours, and the plain wall contacts.
    fn find_plain(&mut self, device: &Device, store: &Store, model: &Model, search: &Search) {
        let Found {
            reaches, neighbours, plain, wall_contacts, walls, seam, tallies, horizon, ..
        } = &mut self.found;
        let (count, last) = (store.slots(), &mut self.last_neighbours);
        std::mem::swap(neighbours, last);
        plain.open(device, count);
        plain.pairs.histories.open(device, plain.pairs.ends.len());
        neighbours.partners.open(device, self.neighbour_room.get());
        wall_contacts.list.open(device, self.piece_room.get());
        let WallContacts { room, starts, .. } = wall_contacts;
        for starts in [&mut neighbours.starts, &mut plain.pairs.starts, room, starts] {
            starts.resize(device, count + 1);
        }

        let rule = PairRule {
            longest: search.longest,
            near_share: if !search.again && model.allows_standby() { CHECKS.recip() } else { 1.0 },
            bouncy: (model.materials.liveliest() > 0.0).into(),
        };
        let (reaches, Coloured { pairs, colours, .. }, tallies) = (&*reaches, &*plain, &*tallies);
        device.run_together(
            "find_pairs",
            count,
            &[
                store,
                reaches,
                &self.cells,
                &*seam,
                &*last,
                &*neighbours,
                pairs,
                colours,
                &rule,
                tallies,
            ],
        );
        device.run_together(
            "find_walls",
            count,
            &[store, reaches, &*walls, &*wall_contacts, &*horizon, tallies],
        );
    }

    /// Waits for the search, and makes more room if it needs any. Returns whether all had room.
    fn read_tally(&mut self, device: &Device, slots: &Runs) -> bool {
        let Found { plain, touching, seam, entries, tallies, tally, .. } = &mut self.found;
        let borders = seam.borders.request_all(device);
        let [of_plain, of_touching] =
            [&*plain, &*touching].map(|it| it.colours.progress.request_all(device));
        *tally = tallies.to_vec(device)[0];
        let fits = tally.overflow == 0;
        self.neighbour_room.hold(tally.neighbours);
        self.piece_room.hold(tally.pieces);
        plain.close(device, tally.pairs, &of_plain.take()[0], fits);
        if let Some(progress) = of_touching.take().first() {
            touching.close(device, tally.touching, progress, fits);
        }
        self.collider.iter_mut().for_each(|collider| collider.hold(tally));
        *entries = slots.clone();
        entries.borders = borders.take();
        entries.borders.resize(slots.borders.len(), 0);
        fits
    }
}

impl Found {
    /// Puts the walls and the tools where the next search is to find them.
    fn place(&mut self, device: &Device, anchors: &Anchors) {
        self.horizon = anchors.horizon;
        self.walls.switch(device, anchors.walls_on);
        self.walls.set_in_motion(device, anchors.trajectories);
        self.walls.repeat(device, anchors);
        let tools: Vec<_> =
            anchors.tools.iter().map(|tool| DeviceTool::of(tool, anchors)).collect();
        self.tools.assign(device, &tools);
    }

    /// Forgets the store's histories, for a kernel to write new ones where `new_row` says.
    pub fn renew_histories(&self, device: &Device, store: &mut Store) {
        store.renew_histories(device, self.tally.contacts(), self.tally.points as usize);
        if self.seam.has_ghosts() {
            let (pairs, points) = (&self.plain.pairs, &self.manifolds.points_of_grain);
            device.run_together(
                "place_rows",
                store.owned(),
                &[pairs, &self.wall_contacts, points, &self.seam],
            );
        }
    }
}
