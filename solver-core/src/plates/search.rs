//! What the plates may touch within a step.

use super::cells::{between, cells_between, farthest};
use super::find::{Finder, Found, Scope};
use super::nearest::MOVES;
use super::point::{Partner, Point};
use super::solids::Solid;
use super::state::{History, Moving, Other};
use super::{NamedPlate, middles};
use crate::backend::{Contacts, Environment};
use crate::contact::impact::Impact;
use crate::contact::law::PairLaws;
use crate::geometry::{Aabb, WallShape};
use crate::grain::Inertias;
use crate::mechanism::PartState;
use crate::pass::{Search, Survey};
use crate::{Comm, Grain, Model, Result, Vec3};

/// A plate may go this much faster within a step than it begins, or than in the last try.
const SPARE_SPEED: f64 = 1.25;

/// And farther by this share of the longest reach.
const SPARE_REACH: f64 = 0.1;

/// A plate's overlaps are measured against at most so many times its thickness.
const THICKNESSES: f64 = 10.0;

/// And against so little that the target is at most this share of its thickness.
const DEEPEST: f64 = 0.1;

/// About the most that an impulse changes the speed of a loose element's corner, over that of its middle.
const LEVERAGE: f64 = 100.0;

/// Something starts too deep in a plate if it is within this share of the thickness from the middle.
const MIDDLE: f64 = 0.02;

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
            .map(|it| it.touches.histories.iter().copied().map(Some).collect())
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
                let [own, far] = [plate, index].map(|at| &self.finders[at]);
                if !named.filter.meets(&other.filter)
                    || !own.cells.bounds().grown(margin).meets(&far.cells.bounds())
                {
                    continue;
                }
                for (found, slider) in own.with_plate(far, scope) {
                    let (partner, name) = (Partner::Plate(index, slider), Other::Plate(index));
                    self.add(
                        Pair { plate, partner, name, piece: 0, material: other.material, diameter },
                        &found,
                        scope,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Makes a point, with the history that is nearest to it.
    fn add(&mut self, pair: Pair, found: &Found, scope: Scope) -> Result<()> {
        let (Pair { plate, partner, name, piece, material, diameter }, model) = (pair, self.model);
        let (named, materials, moving) =
            (&model.plates[plate], &model.materials, &self.plates[plate]);
        let Found { cell, slider, nearest, keeps_face } = *found;
        let friction = materials.friction_at(named.material, material, &nearest.frame.position);
        let gap = nearest.distance - self.finders[plate].middle.half();
        let mut point = Point {
            plate,
            partner,
            key: (name, piece, cell as u32),
            slider,
            outward: nearest.outward,
            keeps_face,
            gap,
            diameter,
            friction: friction * self.friction_scale,
            laws: PairLaws::new(materials.laws(named.material, material), 1.0, self.friction_scale),
            impact: Impact::new(materials.pair(named.material, material).restitution, 0.0),
            impulse: Vec3::zeros(),
            inherited: 0.0,
            set: 0.0,
            safe_until: 0.0,
            live: None,
        };
        let is_new = match name {
            Other::Wall(_) | Other::Part(_) => !moving.present.contains(&name),
            Other::Grain(_) | Other::Plate(_) => moving.time == 0.0,
        };
        if let Some(History { at, force, inherited, set, owed, .. }) = self.recall(&point) {
            (point.impulse, point.set, point.impact.owed) = (force.into(), set, owed);
            if slider.is_tethered() {
                self.keep_place(&mut point, at, scope);
            }
            point.inherited = inherited.min((-point.gap - set).max(0.0));
        } else if is_new && gap < 0.0 {
            self.refuse_depth(&point, found)?;
            point.inherited = if point.laws.stiffness > 0.0 { 0.0 } else { -gap };
        }
        self.near.points.push(point);
        Ok(())
    }

    fn recall(&mut self, point: &Point) -> Option<History> {
        let (all, plate) =
            (&self.plates[point.plate].touches.histories, &self.model.plates[point.plate].plate);
        let same = all.partition_point(|it| it.key < point.key)
            ..all.partition_point(|it| it.key <= point.key);
        let way = |it: &History| cells_between(plate, it.at, point.slider.at);
        let alike = self.histories[point.plate][same].iter_mut().filter(|history| {
            history.is_some_and(|it| {
                way(&it) < 2.0 && point.outward.dot(&Vec3::from(it.outward)) > 0.7
            })
        });
        alike
            .min_by(|a, b| a.as_ref().map_or(0.0, way).total_cmp(&b.as_ref().map_or(0.0, way)))?
            .take()
    }

    /// A window may have several places that are about as near, and a load should not jump between them.
    fn keep_place(&self, point: &mut Point, at: [f64; 2], scope: Scope) {
        let (fresh, plate) =
            ((point.slider, point.partner, point.outward), &self.model.plates[point.plate].plate);
        let way = between(plate, point.slider.at, at);
        point.slider = point.slider.moved_to([0, 1].map(|axis| point.slider.at[axis] + way[axis]));
        let middles: Vec<_> = self.finders.iter().map(|it| it.middle).collect();
        let gap = point.follow(self.model, &middles, &self.near.solids, scope.margin, MOVES);
        if gap < point.gap + 0.2 * scope.allowance {
            point.gap = gap;
        } else {
            (point.slider, point.partner, point.outward) = fresh;
        }
    }

    /// Nothing says to which side of a plate something belongs that goes through its middle.
    fn refuse_depth(&self, point: &Point, found: &Found) -> Result<()> {
        let (model, named) = (self.model, &self.model.plates[point.plate]);
        let slack = MIDDLE * named.plate.section.thickness;
        let (other, least) = match (point.key.0, point.partner) {
            (Other::Wall(wall), _) => {
                let (wall, sides) = (&model.walls[wall], &model.walls[wall].shape);
                let is_solid = matches!(sides, WallShape::Plane { .. } | WallShape::Box(_));
                (format!("wall `{}`", wall.name), if is_solid { -slack } else { slack })
            }
            (Other::Part(part), _) => {
                let part = &model.mechanism.parts[part];
                let is_mesh = part.shape.as_ref().is_some_and(|shape| shape.is_mesh());
                (format!("body `{}`", part.name), if is_mesh { slack } else { -slack })
            }
            (Other::Grain(id), Partner::Solid(solid)) => {
                (format!("particle {id}"), -0.25 * self.near.solids[solid].thickness)
            }
            (Other::Plate(plate), _) => {
                let other = &model.plates[plate];
                (format!("plate `{}`", other.name), slack - 0.5 * other.plate.section.thickness)
            }
            (Other::Grain(_), Partner::Plate(..)) => unreachable!("a grain is a solid"),
        };
        if found.nearest.distance >= least {
            return Ok(());
        }
        Err(named.origin.error(format!(
            "{other} goes through the middle of plate `{}`, at {:.3?}; move one of them, or let them \
             pass through each other with `groups` and `ignores`",
            named.name,
            <[f64; 3]>::from(found.nearest.frame.position)
        )))
    }

    fn survey(&mut self, horizon: f64) {
        let Self { model, plates, finders, near: Near { solids, points, survey, .. }, .. } = self;
        let middles: Vec<_> = finders.iter().map(|it| it.middle).collect();
        let loosest = |plate: usize| {
            let plate = &model.plates[plate].plate;
            LEVERAGE * plate.mesh.elements.iter().product::<usize>() as f64 / plate.mass()
        };
        for point in points {
            survey.contacts += 1;
            survey.inherited_overlap =
                survey.inherited_overlap.max(point.inherited / point.diameter);
            if point.laws.stiffness > 0.0 {
                let other = match point.partner {
                    Partner::Solid(solid) => solids[solid].mobility[0],
                    Partner::Plate(plate, _) => loosest(plate),
                };
                survey.springiness =
                    survey.springiness.max(point.laws.stiffness * (loosest(point.plate) + other));
                continue;
            }
            survey.overlap = survey.overlap.max(-point.seen_gap() / point.diameter);
            point.follow(model, &middles, solids, 2.0 * point.gap.abs(), 0);
            let parting = point.parting(|plate| &plates[plate].state.rates, solids);
            if point.seen_gap() + parting * horizon < 0.0 {
                survey.impact_rate = survey.impact_rate.max(-parting / point.diameter);
            }
            point.live = None;
        }
    }
}

/// What the points of a plate with one piece have in common.
#[derive(Clone, Copy)]
struct Pair {
    plate: usize,
    partner: Partner,
    name: Other,
    piece: u32,
    /// The partner's.
    material: usize,
    diameter: f64,
}
