//! The sliders that watch a plate's nearest places to one piece of a solid, or to a plate.

use super::cells::{CELL, Cells, Middle, between, cells_between, ends};
use super::nearest::{Ball, MOVES, Nearest, Slider};
use super::point::{FOLD, Stretch};
use super::solids::{Face, Piece, SAME_FACE};
use crate::Vec3;
use crate::shape::{Form, Placed};

/// A cell's slider goes so many cells from its middle, so that the windows overlap.
const WINDOW: f64 = 0.75;

/// It goes so far only to come nearer by this share of the overlap that is allowed. That much overlap
/// may go unfelt, but with much less a loaded slider chatters.
const TETHER: f64 = 0.5;

/// Two feet of a ball are one if they are within this share of its radius.
const SAME_FOOT: f64 = 0.03;

/// A ball's feet are up to so many radii from a crease, whose sides then make 37°.
const CREASE: f64 = 3.0;

/// A plate is folded between two cells if the way along it is this many times the straight one.
const DETOUR: f64 = 1.25;

/// A plate as a search has it.
pub(super) struct Finder<'a> {
    pub middle: Middle<'a>,
    pub cells: Cells,
}

/// How far to look, and how closely.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The greatest gap, m.
    pub margin: f64,
    /// The overlap that is allowed, m.
    pub allowance: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    /// See [`super::state::Key`].
    pub cell: usize,
    pub slider: Slider,
    pub nearest: Nearest,
    /// See [`super::point::Point::keeps_face`].
    pub keeps_face: bool,
}

impl<'a> Finder<'a> {
    pub fn new(middle: Middle<'a>) -> Self {
        Self { cells: middle.cells(), middle }
    }

    /// A cell's own, and those that keep to the edges and the corner of the plate that it has. An edge can
    /// dig in while the rest of the cell holds up the first. Each comes with its number.
    fn sliders_of(&self, cell: usize, scope: Scope) -> impl Iterator<Item = (usize, Slider)> {
        let (plate, at, range) = (self.middle.plate, self.cells.list[cell].at, WINDOW * CELL);
        let [least, most] = ends(plate);
        let beyond = [0, 1].map(|axis| match at[axis] {
            at if at - least[axis] < 0.6 * CELL => Some(least[axis] - range),
            at if most[axis] - at < 0.6 * CELL => Some(most[axis] + range),
            _ => None,
        });
        (0..4).filter_map(move |nth| {
            let home =
                |axis: usize| if nth >> axis & 1 == 1 { beyond[axis] } else { Some(at[axis]) };
            let slider =
                Slider::tethered(plate, [home(0)?, home(1)?], [range; 2], TETHER * scope.allowance);
            Some((4 * cell + nth, slider))
        })
    }

    fn is_near(&self, nearest: &Nearest, scope: Scope) -> bool {
        nearest.distance < self.middle.half() + scope.margin
    }

    /// With one piece of a part or a grain.
    pub fn with_piece(&self, placed: &Placed, index: usize, scope: Scope) -> Vec<Found> {
        let (own, piece) = (&placed.shape.pieces[index], Piece::of(placed, index));
        let center = placed.position + placed.orientation * own.position * placed.scale;
        let radius = own.radius * placed.scale;
        let near = self.cells.near(&center, radius + scope.margin, 0);
        let is_mesh = matches!(own.form, Form::Mesh(_));
        let is_small =
            |&cell: &usize| self.cells.list[cell].sides.iter().all(|side| radius <= *side);
        if is_mesh || !near.iter().any(is_small) {
            return self.in_cells(near.into_iter(), &piece, is_mesh, scope);
        }

        // A small piece has sliders of its own, about the feet of its centre.
        let (plate, mut found) = (self.middle.plate, Vec::<Found>::new());
        let range = 4.0 * (radius + self.middle.half()) + 2.0 * scope.margin;
        for (foot, nearest) in self.feet(Ball(center, radius), near, scope) {
            let size = nearest.frame.tangents.map(|tangent| radius / tangent.norm());
            let corner = |nth: usize| {
                let home = [0, 1].map(|axis| {
                    foot.at[axis] + size[axis] * ((nth >> axis & 1) as f64 * 1.4 - 0.7)
                });
                Slider::tethered(plate, home, size, TETHER * scope.allowance)
            };
            let is_round = matches!(own.form, Form::Ball { .. } | Form::Ellipsoid { .. });
            for cell in 0..if is_round { 1 } else { 4 } {
                let mut slider = if is_round { foot } else { corner(cell) };
                let nearest = slider.settle(
                    &self.middle,
                    &mut Face { piece: &piece, facing: None, range },
                    MOVES,
                );
                found.extend(self.is_near(&nearest, scope).then_some(Found {
                    cell,
                    slider,
                    nearest,
                    keeps_face: false,
                }));
            }
        }
        found
    }

    /// The places at which a ball comes nearest, from the cells that are `near` it.
    fn feet(&self, mut ball: Ball, near: Vec<usize>, scope: Scope) -> Vec<(Slider, Nearest)> {
        let (plate, mut feet) = (self.middle.plate, Vec::<(Slider, Nearest)>::new());
        let nearest = self.cells.nearest_of_stretches(plate, &ball.0, near).into_iter();
        let mut starts: Vec<_> = nearest.rev().map(|cell| self.cells.list[cell].at).collect();
        while let Some(start) = starts.pop() {
            let mut foot = Slider::free(plate, start).moved_to(start);
            let nearest = foot.settle(&self.middle, &mut ball, MOVES);
            let is_same = |(_, it): &(Slider, Nearest)| {
                (it.frame.position - nearest.frame.position).norm() < SAME_FOOT * ball.1
            };
            if !self.is_near(&nearest, scope) || feet.iter().any(is_same) {
                continue;
            }
            // In a crease or a groove, it has a foot on each of two elements.
            let apart = CREASE * (ball.1 + self.middle.half() + scope.margin);
            for axis in 0..2 {
                let to_side = foot.at[axis].round() - foot.at[axis];
                if to_side.abs() * nearest.frame.tangents[axis].norm() < apart {
                    starts.push_mut(foot.at)[axis] += 2.0 * to_side;
                }
            }
            feet.push((foot, nearest));
        }
        feet
    }

    /// With a piece that is larger than these cells. Unless it `has_faces`, it is convex.
    pub fn in_cells(
        &self,
        cells: impl Iterator<Item = usize>,
        piece: &Piece,
        has_faces: bool,
        scope: Scope,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        for cell in cells {
            let own = &self.cells.list[cell];
            let (range, mut is_near) = (own.radius + scope.margin, false);
            piece.visit(&own.center, range, |_, distance| is_near |= distance < range);
            let face = &mut Face { piece, facing: None, range: range + own.radius };
            for (cell, mut slider) in self.sliders_of(cell, scope).filter(|_| is_near) {
                if has_faces {
                    slider = self.lowest_of_nine(slider, face);
                }
                let nearest = slider.settle(&self.middle, face, MOVES);
                if !self.is_near(&nearest, scope) {
                    continue;
                }
                let others = if has_faces {
                    self.other_faces(piece, &nearest, own.radius, scope)
                } else {
                    Vec::new()
                };
                found.push(Found { cell, slider, nearest, keeps_face: !others.is_empty() });
                for facing in others.into_iter().map(Some) {
                    let mut slider = slider;
                    let nearest = slider.settle(&self.middle, &mut Face { facing, ..*face }, MOVES);
                    let other = Found { cell, slider, nearest, keeps_face: true };
                    found.extend(self.is_near(&nearest, scope).then_some(other));
                }
            }
        }
        found
    }

    /// A start for a slider on something that may have several peaks.
    fn lowest_of_nine(&self, slider: Slider, face: &mut Face) -> Slider {
        let start = |nth: usize| {
            let offset = [nth % 3, nth / 3].map(|it| (it as f64 - 1.0) * CELL / 3.0);
            let start = slider.moved_to([0, 1].map(|axis| slider.at[axis] + offset[axis]));
            (start.cost(&start.look(&self.middle, face)), start)
        };
        (0..9).map(start).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(slider, |it| it.1)
    }

    /// The normals of those within `size` more than the margin that rise from the nearest, as in a groove.
    fn other_faces(&self, piece: &Piece, nearest: &Nearest, size: f64, scope: Scope) -> Vec<Vec3> {
        let (mut faces, mut near) = (vec![(nearest.outward, nearest.distance)], Vec::new());
        piece.visit(&nearest.frame.position, size + scope.margin, |outward, distance| {
            near.push((outward, distance))
        });
        near.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (outward, distance) in near {
            let is_hidden = |&(normal, height): &(Vec3, f64)| {
                let cosine = normal.dot(&outward);
                cosine > SAME_FACE || height - distance * cosine < scope.allowance
            };
            if distance < size + scope.margin && !faces.iter().any(is_hidden) {
                faces.push((outward, distance));
            }
        }
        faces.into_iter().skip(1).map(|(outward, _)| outward).collect()
    }

    /// With another plate or with itself. Each comes with its slider on that.
    pub fn with_plate(&self, other: &Self, scope: Scope) -> Vec<(Found, Slider)> {
        let (is_own, plate, mut found) = (std::ptr::eq(self, other), self.middle.plate, Vec::new());
        for (cell, own) in self.cells.list.iter().enumerate() {
            let mut near = other.cells.near(
                &own.center,
                own.radius + scope.margin,
                if is_own { cell } else { 0 },
            );
            near.retain(|&far| {
                let far = &other.cells.list[far];
                let way = between(plate, own.at, far.at);
                let [x, y] =
                    [0, 1].map(|axis| way[axis] / CELL * own.sides[axis].min(far.sides[axis]));
                let straight = (far.center - own.center).norm().max(plate.section.thickness * 4.0);
                !is_own
                    || cells_between(plate, own.at, far.at) > FOLD
                        && x * x + y * y > (DETOUR * straight).powi(2)
            });
            for far in other.cells.nearest_of_stretches(other.middle.plate, &own.center, near) {
                let start = Slider::free(other.middle.plate, other.cells.list[far].at);
                for (cell, mut slider) in self.sliders_of(cell, scope) {
                    let fold = is_own.then_some(slider.home);
                    let mut stretch =
                        Stretch { middle: &other.middle, slider: start, fold, moves: MOVES };
                    let nearest = slider.settle(&self.middle, &mut stretch, MOVES);
                    if self.is_near(&nearest, scope) {
                        found.push((
                            Found { cell, slider, nearest, keeps_face: false },
                            stretch.slider,
                        ));
                    }
                }
            }
        }
        found
    }

    /// What would take a grain out of the plate, if it overlaps that, m.
    pub fn way_out(&self, grain: &Placed) -> Option<Vec3> {
        let scope = Scope { margin: 0.0, allowance: 1e-3 * self.middle.half() };
        let found =
            (0..grain.shape.pieces.len()).flat_map(|piece| self.with_piece(grain, piece, scope));
        let deepest =
            found.map(|it| it.nearest).min_by(|a, b| a.distance.total_cmp(&b.distance))?;
        Some(deepest.outward * (deepest.distance - self.middle.half()))
    }
}
