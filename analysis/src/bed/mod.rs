//! One state of the grains, among its walls.

pub mod neighbours;
pub mod outline;
pub mod placement;
pub mod plates;
pub mod solids;
pub mod surfaces;

use crate::run::Run;
use crate::statistics::crowded_box;
use neighbours::Neighbours;
use placement::Placement;
use plates::Plate;
use scree_core::geometry::{Aabb, Flight, WallPoint, WallShape, aimed_points};
use scree_core::model::{Domain, Wall};
use scree_core::shape::{BALL, Placed, Shape};
use scree_core::{Result, Vec3};
use scree_formats::results::Point;
use solids::Part;
use std::sync::Arc;

pub struct Bed {
    /// In id order.
    pub points: Vec<Point>,
    /// Those that are on.
    pub walls: Vec<Wall>,
    /// For each kind; none for spheres.
    shapes: Vec<Option<Arc<Shape>>>,
    pub parts: Vec<Part>,
    /// Only a frame has them.
    pub plates: Vec<Plate>,
    pub domain: Domain,
    pub neighbours: Neighbours,
    /// The vertical line that radii count from, as its point at height 0.
    pub axis: Vec3,
    /// Six times the solid's volume over its surface (Sauter's mean), m; 1 for an empty bed.
    /// A shaped grain counts as the sphere of its volume.
    pub diameter: f64,
    /// m.
    pub largest_radius: f64,
}

impl Bed {
    pub fn of_frame(run: &Run, frame: usize) -> Result<Self> {
        let points = run.results.frame(frame)?;
        let bed = Self::at(run, &Placement::of_frame(run, frame)?, points);
        Ok(Self { plates: Plate::all(run, frame)?, ..bed })
    }

    /// Grains among the walls and parts of a step. It has none whose shapes cannot be read.
    pub fn at(run: &Run, placement: &Placement, mut points: Vec<Point>) -> Self {
        if run.scene.shapes.is_err() {
            points.clear();
        }
        let spheres = Self::new(points, placement.walls(run), &run.scene.domain);
        let shapes = run.scene.shapes.clone().unwrap_or_default();
        let bed = Self { shapes, parts: placement.parts(run), ..spheres };
        Self { diameter: sauter(bed.points.iter().map(|point| bed.equal_radius(point))), ..bed }
    }

    /// Of spheres, without parts.
    pub fn new(points: Vec<Point>, walls: Vec<Wall>, domain: &Domain) -> Self {
        let diameter = sauter(points.iter().map(|point| point.radius));
        let centers: Vec<Vec3> = points.iter().map(center).collect();
        Self {
            neighbours: Neighbours::new(&centers, diameter, domain),
            axis: axis_of(&walls, &crowded_box(&centers)),
            largest_radius: points.iter().map(|point| point.radius).fold(0.0, f64::max),
            diameter,
            points,
            walls,
            domain: domain.clone(),
            shapes: Vec::new(),
            parts: Vec::new(),
            plates: Vec::new(),
        }
    }

    /// None for a sphere.
    pub fn shape_of(&self, point: &Point) -> Option<&Shape> {
        self.shapes.get(point.kind as usize)?.as_deref()
    }

    pub fn placed(&self, point: &Point) -> Placed<'_> {
        let shape = self.shape_of(point).unwrap_or_else(|| &BALL);
        let (position, orientation) = (center(point), solids::turn(point.orientation));
        Placed { shape, scale: point.radius / shape.radius, position, orientation }
    }

    /// That of the sphere of its volume, m.
    pub fn equal_radius(&self, point: &Point) -> f64 {
        let share = |shape: &Shape| (shape.volume / BALL.volume).cbrt() / shape.radius;
        point.radius * self.shape_of(point).map_or(1.0, share)
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        self.points.binary_search_by_key(&id, |point| point.id).ok()
    }

    /// The box around the centres, but for a few strays.
    pub fn centers(&self) -> Aabb {
        crowded_box(&self.points.iter().map(center).collect::<Vec<_>>())
    }

    /// The horizontal vector from the axis to a point.
    pub fn offset(&self, point: &Vec3) -> Vec3 {
        (point - self.axis).xy().push(0.0)
    }

    pub fn radial(&self, point: &Point) -> f64 {
        self.offset(&center(point)).norm()
    }

    pub fn is_at_wall(&self, point: &Point) -> bool {
        self.has_wall_within(&center(point), 1.2 * point.radius)
    }

    pub fn has_wall_within(&self, point: &Vec3, range: f64) -> bool {
        let mut images = self.wall_images(point, range).into_iter();
        images.any(|(wall, shift)| self.walls[wall].shape.is_within(&(point - shift), range))
    }

    /// The walls, and the shifts of their images, that may be within `range` of a point.
    pub fn wall_images(&self, point: &Vec3, range: f64) -> Vec<(usize, Vec3)> {
        let (near, mut found) = (Aabb::around([*point]).grown(range), Vec::new());
        for (index, wall) in self.walls.iter().enumerate() {
            let images = self.domain.wall_images(&wall.shape, None);
            images.visit(&near, |shift| found.push((index, shift)));
        }
        found
    }

    /// Fills `found` with the pieces of wall within `range` of a point, nearest first.
    pub fn walls_near<'a>(&'a self, point: &Vec3, range: f64, found: &mut Vec<WallPoint<'a>>) {
        let images = self.wall_images(point, range);
        let flight = |&(wall, shift): &(usize, Vec3)| Flight {
            wall: &self.walls[wall].shape,
            center: point - shift,
            reach: 0.0,
            travel: Vec3::zeros(),
        };
        aimed_points(&images.iter().map(flight).collect::<Vec<_>>(), range, found);
        found.iter_mut().for_each(|point| point.wall = images[point.wall].0);
    }
}

fn sauter(radii: impl Iterator<Item = f64>) -> f64 {
    let [cubes, squares] = radii.fold([0.0; 2], |[a, b], r: f64| [a + r.powi(3), b + r.powi(2)]);
    if squares == 0.0 { 1.0 } else { 2.0 * cubes / squares }
}

pub fn center(point: &Point) -> Vec3 {
    point.position.into()
}

/// The middle of the wall around the bed that is best centred on it, or else that of the bed.
fn axis_of(walls: &[Wall], bed: &Aabb) -> Vec3 {
    let middle = bed.center();
    let around = |bounds: &Aabb| {
        (0.8 * bed.size().x..f64::INFINITY).contains(&bounds.size().x)
            && (0..2).all(|a| (bounds.min[a]..bounds.max[a]).contains(&middle[a]))
    };
    let hollow = walls.iter().filter(|wall| !matches!(wall.shape, WallShape::Box(_)));
    let vessels = hollow.map(|wall| wall.shape.bounds()).filter(around);
    let off = |center: &Vec3| (center - middle).xy().norm();
    let best = vessels.map(|bounds| bounds.center()).min_by(|a, b| off(a).total_cmp(&off(b)));
    best.unwrap_or(middle).xy().push(0.0)
}
