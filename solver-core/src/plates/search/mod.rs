//! What the plates may touch within a step.

mod points;

use super::cells::farthest;
use super::find::{Finder, Found, Scope};
use super::point::{Partner, Point};
use super::solids::Solid;
use super::state::{History, Moving, Other};
use super::{NamedPlate, middles};
use crate::backend::{Contacts, Environment};
use crate::geometry::{Aabb, WallShape};
use crate::grain::Inertias;
use crate::mechanism::PartState;
use crate::pass::{Search, Survey};
use crate::{Comm, Grain, Model, Result, Vec3};
use points::Pair;

/// A plate may go this much faster within a step than it begins, or than in the last try.
const SPARE_SPEED: f64 = 1.25;

/// And farther by this share of the longest reach.
const SPARE_REACH: f64 = 0.1;

/// A plate's overlaps are measured against at most so many times its thickness.
const THICKNESSES: f64 = 10.0;

/// And against so little that the target is at most this share of its thickness.
const DEEPEST: f64 = 0.1;

/// What is around the plates as a step begins.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub environment: &'a Environment,
    pub parts: &'a [PartState],
    pub grains: &'a dyn Contacts,
    pub comm: &'a dyn Comm,
}

/// What a search has found. It is the same on every rank, but for the slots.
#[derive(Default)]
pub(super) struct Near {
    /// Those that have a point or a tie.
    pub solids: Vec<Solid>,
    pub points: Vec<Point>,
    /// For each plate, m.
    pub reaches: Vec<f64>,
    /// This rank's grains among the solids, and where the back end has them.
    pub slots: Vec<(usize, u32)>,
    /// See [`Moving::present`].
    pub present: Vec<Other>,
    pub survey: Survey,
}

struct Searcher<'a> {
    model: &'a Model,
    plates: &'a [Moving],
    finders: Vec<Finder<'a>>,
    diameters: Vec<f64>,
    /// For each plate, the histories that no point has taken yet.
    histories: Vec<Vec<Option<History>>>,
    friction_scale: f64,
    near: Near,
}

/// `reached` has the speeds of an earlier try, if any. Collective.
pub(super) fn search(
    (model, plates): (&Model, &[Moving]),
    Surroundings { environment, parts, grains, comm }: Surroundings,
    search: &Search,
    reached: &[f64],
) -> Result<Near> {
    let reach = |(index, plate): (usize, &Moving)| {
        let speed =
            farthest(plate.state.rates.iter().copied()).max(*reached.get(index).unwrap_or(&0.0));
        SPARE_SPEED * speed * search.horizon + search.margin + SPARE_REACH * search.longest
    };
    let mut searcher = Searcher {
        model,
        plates,
        finders: middles(model, plates.iter().map(|it| &it.state.coordinates[..]))
            .map(Finder::new)
            .collect(),
        histories: plates
            .iter()
            .map(|it| it.constraints.histories.iter().copied().map(Some).collect())
            .collect(),
        diameters: model.plates.iter().map(|named| named.diameter(model)).collect(),
        friction_scale: environment.friction_scale,
        near: Near { reaches: plates.iter().enumerate().map(reach).collect(), ..Near::default() },
    };
    let each = searcher.finders.iter().zip(&searcher.near.reaches);
    let bounds =
        each.fold(Aabb::EMPTY, |all, (it, &reach)| all.union(&it.cells.bounds().grown(reach)));

    for (index, wall) in model.walls.iter().enumerate().filter(|it| environment.walls_on[it.0]) {
        let trajectory = wall.movement.map(|at| &environment.trajectories[at]);
        let around = (bounds.center(), 0.5 * bounds.size().norm());
        searcher.near.present.push(Other::Wall(index));
        searcher.meet(Solid::wall(model, (index, trajectory), around, search.horizon))?;
    }
    for tool in &environment.tools {
        searcher.near.present.push(Other::Part(tool.part));
        searcher.meet(Solid::tool(tool))?;
    }
    for tie in model.plates.iter().flat_map(|named| &named.ties) {
        if !searcher.near.solids.iter().any(|solid| solid.name == Other::Part(tie.part)) {
            searcher.near.solids.push(Solid::part(tie.part, &parts[tie.part]));
        }
    }
    if !model.kinds.is_empty() {
        let mine = grains.grains_in(&bounds.grown(model.largest_radius + search.longest));
        searcher.meet_grains(comm.agree(mine)?, search.longest, comm)?;
    }
    searcher.meet_plates()?;
    searcher.survey(search.horizon);
    Ok(searcher.near)
}

impl NamedPlate {
    /// What its overlaps are measured against, unless the partner is thinner, m.
    fn diameter(&self, model: &Model) -> f64 {
        let thicknesses = THICKNESSES.min(DEEPEST / model.solver.max_overlap);
        self.scale().min(thicknesses * self.plate.section.thickness)
    }
}

impl Searcher<'_> {
    /// Every rank meets all grains that are near a plate, in the order of their ids.
    fn meet_grains(
        &mut self,
        mut mine: Vec<(u32, Grain)>,
        reach: f64,
        comm: &dyn Comm,
    ) -> Result<()> {
        mine.retain(|(_, grain)| {
            let mut each = self.finders.iter().zip(&self.near.reaches);
            each.any(|(it, own)| {
                !it.cells.near(&grain.position, grain.radius + reach + own, 0).is_empty()
            })
        });
        mine.sort_unstable_by_key(|(_, grain)| grain.id);
        let mut all = comm.all_gather(&mine.iter().map(|&(_, grain)| grain).collect::<Vec<_>>());
        all.sort_unstable_by_key(|grain| grain.id);
        let inertias = Inertias::of(self.model);
        for grain in &all {
            let index = self.near.solids.len();
            self.meet(Solid::grain(self.model, grain, &inertias.turning(grain), reach))?;
            if let Ok(at) = mine.binary_search_by_key(&grain.id, |(_, own)| own.id)
                && self.near.solids.len() > index
            {
                self.near.slots.push((index, mine[at].0));
            }
        }
        Ok(())
    }

    /// It joins the solids if it gets any point.
    fn meet(&mut self, solid: Solid) -> Result<()> {
        let (model, index, before) = (self.model, self.near.solids.len(), self.near.points.len());
        self.near.solids.push(solid);
        for (plate, named) in model.plates.iter().enumerate() {
            let (solid, finder) = (&self.near.solids[index], &self.finders[plate]);
            let is_tied = named.ties.iter().any(|tie| Other::Part(tie.part) == solid.name);
            if is_tied || !named.filter.meets(&solid.filter) {
                continue;
            }
            let diameter = self.diameters[plate].min(solid.thickness);
            let scope = Scope {
                margin: self.near.reaches[plate] + solid.reach,
                allowance: model.solver.max_overlap * diameter,
            };
            let found: Vec<Vec<Found>> = if let Other::Wall(wall) = solid.name {
                let has_faces =
                    !matches!(model.walls[wall].shape, WallShape::Plane { .. } | WallShape::Box(_));
                vec![finder.in_cells(
                    0..finder.cells.list.len(),
                    &solid.piece(model, 0),
                    has_faces,
                    scope,
                )]
            } else {
                let placed = solid.placed();
                (0..placed.shape.pieces.len())
                    .map(|piece| finder.with_piece(&placed, piece, scope))
                    .collect()
            };
            let (name, material) = (solid.name, solid.material);
            for (piece, found) in (0..).zip(found) {
                for found in found {
                    let pair = Pair {
                        plate,
                        partner: Partner::Solid(index),
                        name,
                        piece,
                        material,
                        diameter,
                    };
                    self.add(pair, &found, scope)?;
                }
            }
        }
        self.near.solids.truncate(index + usize::from(self.near.points.len() > before));
        Ok(())
    }

    fn meet_plates(&mut self) -> Result<()> {
        let model = self.model;
        for (plate, named) in model.plates.iter().enumerate() {
            for (index, other) in model.plates.iter().enumerate().skip(plate) {
                let diameter = self.diameters[plate].min(self.diameters[index]);
                let margin = self.near.reaches[plate] + self.near.reaches[index];
                let scope = Scope { margin, allowance: model.solver.max_overlap * diameter };
                // The finer one has the sliders, since the coarser has too few for what that can do.
                let size = |at: usize| {
                    model.plates[at].plate.mesh.rest[1..3].iter().map(Vec3::norm).sum::<f64>()
                };
                let [plate, index] =
                    if size(index) < size(plate) { [index, plate] } else { [plate, index] };
                let [own, far] = [plate, index].map(|at| &self.finders[at]);
                if !named.filter.meets(&other.filter)
                    || !own.cells.bounds().grown(margin).meets(&far.cells.bounds())
                {
                    continue;
                }
                for (found, slider) in own.with_plate(far, scope) {
                    let (partner, name) = (Partner::Plate(index, slider), Other::Plate(index));
                    let material = model.plates[index].material;
                    self.add(
                        Pair { plate, partner, name, piece: 0, material, diameter },
                        &found,
                        scope,
                    )?;
                }
            }
        }
        Ok(())
    }
}
