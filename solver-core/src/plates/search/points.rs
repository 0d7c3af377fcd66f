//! From what the sliders have found to points with their histories.

use super::{Near, Searcher};
use crate::contact::impact::Impact;
use crate::contact::law::PairLaws;
use crate::geometry::WallShape;
use crate::plates::cells::{between, cells_between};
use crate::plates::find::{Found, Scope};
use crate::plates::nearest::MOVES;
use crate::plates::point::{Partner, Point};
use crate::plates::state::{History, Other};
use crate::{Result, Vec3};

/// About the most that an impulse changes the speed of a loose element's corner, over that of its middle.
const LEVERAGE: f64 = 100.0;

/// Something starts too deep in a plate if it is within this share of the thickness from the middle.
const MIDDLE: f64 = 0.02;

/// What the points of a plate with one piece have in common.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub plate: usize,
    pub partner: Partner,
    pub name: Other,
    pub piece: u32,
    /// The partner's.
    pub material: usize,
    pub diameter: f64,
}

impl Searcher<'_> {
    /// Makes a point, with the history that is nearest to it.
    pub(super) fn add(&mut self, pair: Pair, found: &Found, scope: Scope) -> Result<()> {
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
            found: 0.0,
            crowd: 1.0,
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
        if let Some(History { at, force, inherited, set, owed, crowd, .. }) = self.recall(&point) {
            (point.impulse, point.set, point.impact.owed, point.crowd) =
                (force.into(), set, owed, crowd);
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
        let (all, plate) = (
            &self.plates[point.plate].constraints.histories,
            &self.model.plates[point.plate].plate,
        );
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
        if gap < point.gap + 0.5 * scope.allowance {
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

    pub(super) fn survey(&mut self, horizon: f64) {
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
