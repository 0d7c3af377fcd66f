//! The grains, parts, plates and walls of a bed as triangles.

use super::solids::{Part, bounds};
use super::{Bed, outline};
use scree_core::Vec3;
use scree_core::geometry::{Aabb, WallShape};
use scree_core::shape::{BALL, Placed};
use scree_formats::results::Point;
use scree_formats::scene::wall_triangles;

/// Whose surface is meant.
#[derive(Clone, Copy, Debug)]
pub enum Owner<'a> {
    Grain(&'a Point),
    Part(&'a Part),
    /// Index into the bed's plates.
    Plate(usize),
    /// Likewise for its walls.
    Wall(usize),
}

impl Bed {
    /// What a picture should show: the parts, the plates, the grains but for a few strays, and the near walls.
    pub fn bounds(&self) -> Aabb {
        let grains = (!self.points.is_empty()).then(|| self.centers().grown(self.largest_radius));
        let parts = self.parts.iter().map(|part| bounds(&part.placed()));
        let plates = self.plates.iter().map(|plate| Aabb::around(plate.vertices()));
        let solids =
            parts.chain(plates).chain(grains).fold(Aabb::EMPTY, |all, one| all.union(&one));
        if solids.is_empty() {
            return solids;
        }
        let near = solids.grown(0.15 * solids.size().max());
        let walls = self.walls.iter().map(|wall| wall.shape.bounds());
        let walls = walls.filter(|wall| wall.size().max().is_finite() && wall.meets(&near));
        walls.fold(solids, |all, wall| all.union(&wall.intersection(&near)))
    }

    /// The walls as lines of `[r, z]`, in the half-plane from the axis along x. Dimples are left out.
    pub fn wall_outlines(&self) -> Vec<Vec<[f64; 2]>> {
        let profile = |wall: usize| match &self.walls[wall].shape {
            WallShape::Revolved(it) | WallShape::Dimpled(it, _) => Some(it)
                .filter(|it| self.offset(&it.bounds().center()).norm() < 1e-6 * self.diameter),
            _ => None,
        };
        let profiles = (0..self.walls.len()).filter_map(profile);
        let mut lines: Vec<_> = profiles.map(|profile| profile.points.clone()).collect();
        let wanted = |owner: Owner| matches!(owner, Owner::Wall(wall) if profile(wall).is_none());
        self.visit_surfaces(wanted, |_, vertices, triangles| {
            for line in outline::at(self.axis.y, vertices, triangles) {
                lines.push(line.iter().map(|[x, z]| [x - self.axis.x, *z]).collect());
            }
        });
        lines
    }

    /// Calls `each` with the vertices and the triangles of all that is `wanted`, the walls last.
    pub fn visit_surfaces(
        &self,
        wanted: impl Fn(Owner) -> bool,
        mut each: impl FnMut(Owner, &[Vec3], &[[u32; 3]]),
    ) {
        let kinds: Vec<_> =
            self.shapes.iter().map(|it| it.as_ref().map(|it| it.surface())).collect();
        let (ball, mut vertices) = (BALL.surface(), Vec::new());
        let mut place = |owner, solid: Placed, (own, triangles): &(Vec<Vec3>, Vec<[u32; 3]>)| {
            let axes = solid.orientation.to_rotation_matrix().into_inner() * solid.scale;
            vertices.clear();
            vertices.extend(own.iter().map(|vertex| solid.position + axes * vertex));
            each(owner, &vertices, triangles);
        };
        for point in self.points.iter().filter(|point| wanted(Owner::Grain(point))) {
            let surface = kinds.get(point.kind as usize).and_then(Option::as_ref);
            place(Owner::Grain(point), self.placed(point), surface.unwrap_or(&ball));
        }
        for part in self.parts.iter().filter(|part| wanted(Owner::Part(part))) {
            place(Owner::Part(part), part.placed(), &part.shape.surface());
        }
        for (index, plate) in self.plates.iter().enumerate().filter(|it| wanted(Owner::Plate(it.0)))
        {
            each(Owner::Plate(index), &plate.vertices().collect::<Vec<_>>(), &plate.triangles);
        }
        let near = Some(self.bounds()).filter(|near| !near.is_empty());
        let near = near.unwrap_or(Aabb::around([Vec3::zeros()]).grown(0.5));
        let near = near.grown(0.03 * near.size().max());
        for index in (0..self.walls.len()).filter(|&index| wanted(Owner::Wall(index))) {
            let corners = wall_triangles(&self.walls[index].shape, &near);
            let numbers = Vec::from_iter(0..3 * corners.len() as u32);
            each(Owner::Wall(index), corners.as_flattened(), numbers.as_chunks().0);
        }
    }
}
