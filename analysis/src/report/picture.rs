//! The bed cut by a vertical plane, and maps over radius and height.

use super::svg::{Axes, Colour, Pen, shown};
use crate::bed::surfaces::Owner;
use crate::bed::{Bed, outline};
use crate::measure::grid::Grid;
use crate::statistics::quantiles;
use maud::{Markup, html};
use scree_core::Vec3;
use scree_core::geometry::{Aabb, WallShape, wall_points};
use scree_formats::results::Point;
use std::collections::{BTreeMap, BTreeSet};

/// The most pixels across and up, for a vessel and for any other scene.
const TALL: [f64; 2] = [305.0, 620.0];
const WIDE: [f64; 2] = [510.0, 430.0];
const SHADES: usize = 16;

/// A vertical plane through the axis, along x.
pub struct Cut<'a> {
    bed: &'a Bed,
    /// Its point at the axes' origin.
    origin: Vec3,
    axes: Axes<'static>,
    walls_and_parts: Markup,
}

/// Axes with one scale for both, as large as fits.
fn to_scale(x: &'static str, ranges: [[f64; 2]; 2], room: [f64; 2]) -> Axes<'static> {
    let size = ranges.map(|[low, high]| high - low);
    let scale = (room[0] / size[0]).min(room[1] / size[1]);
    Axes { labels: [x, "z (m)"], ranges, pixels: size.map(|it| it * scale), logarithmic: false }
}

impl<'a> Cut<'a> {
    /// Across the whole bed.
    pub fn of_vessel(bed: &'a Bed, grid: &Grid) -> Self {
        let [[_, radius], heights] = grid.with_rim();
        Self::new(
            bed,
            bed.axis,
            to_scale("x from the axis (m)", [[-radius, radius], heights], TALL),
        )
    }

    /// From the axis outward.
    pub fn meridian(bed: &'a Bed, grid: &Grid) -> Self {
        Self::new(bed, bed.axis, to_scale("r (m)", grid.with_rim(), TALL))
    }

    /// Across the grains and the parts, wherever the axis is.
    pub fn of_rig(bed: &'a Bed) -> Self {
        let bounds = bed.bounds();
        let Aabb { min, max } = bounds.grown(0.03 * bounds.size().max());
        let axes = to_scale("x (m)", [[min.x, max.x], [min.z, max.z]], WIDE);
        Self::new(bed, Vec3::y() * bed.axis.y, axes)
    }

    fn new(bed: &'a Bed, origin: Vec3, axes: Axes<'static>) -> Self {
        let cut = Self { bed, origin, axes, walls_and_parts: Markup::default() };
        let (mut dots, mut parts) = (String::new(), Vec::new());
        bed.walls.iter().for_each(|wall| cut.dot(&wall.shape, [0.0; 2], 1024.0, &mut dots));
        let add = |_: Owner, vertices: &[Vec3], triangles: &[_]| {
            parts.push(outline::at(origin.y, vertices, triangles))
        };
        bed.visit_surfaces(|owner| matches!(owner, Owner::Part(_) | Owner::Plate(_)), add);
        let walls_and_parts = html! {
            g stroke-linecap="round" { (Pen::solid(Colour::INK, 1.6).draw(&dots)) }
            @for lines in &parts {
                @let closed = lines.iter().all(|line| line.first() == line.last());
                path d=(cut.steps(lines)) fill=(if closed { "#aeb6bf" } else { "none" })
                    stroke=(Colour::INK) stroke-width="0.8" {}
            }
        };
        Self { walls_and_parts, ..cut }
    }

    /// Of lines through points `[x, z]`.
    fn steps(&self, lines: &[Vec<[f64; 2]>]) -> String {
        let from_origin = |&[x, z]: &[f64; 2]| [x - self.origin.x, z];
        lines.iter().map(|line| self.axes.through(line.iter().map(from_origin))).collect()
    }

    /// Pixels to a metre.
    fn scale(&self) -> f64 {
        self.axes.pixels[0] / (self.axes.ranges[0][1] - self.axes.ranges[0][0])
    }

    /// Dots the pixels of a square that a wall's surface passes. Any shape can be drawn that way.
    fn dot(&self, wall: &WallShape, [x, y]: [f64; 2], side: f64, dots: &mut String) {
        let (half, scale, [[left, _], [_, top]]) = (0.5 * side, self.scale(), self.axes.ranges);
        let middle =
            self.origin + Vec3::new(left + (x + half) / scale, 0.0, top - (y + half) / scale);
        let range = if side > 1.0 { 0.71 * side } else { 0.55 } / scale;
        if x > self.axes.pixels[0] || y > self.axes.pixels[1] || !wall.is_within(&middle, range) {
            return;
        } else if side > 1.0 {
            let quarters = [[x, y], [x + half, y], [x, y + half], [x + half, y + half]];
            return quarters.into_iter().for_each(|corner| self.dot(wall, corner, half, dots));
        }
        let mut found = Vec::new();
        wall_points([(0, wall)], &middle, range, 0.0, &mut found);
        if found.iter().any(|touch| touch.distance > -range) {
            *dots += &format!("M{x} {y}h1");
        }
    }

    /// The grains that the plane may cut. A shaped one counts as the sphere around it.
    fn grains(&self) -> impl Iterator<Item = &'a Point> {
        self.bed.points.iter().filter(|point| self.depth(point) < point.radius)
    }

    fn depth(&self, point: &Point) -> f64 {
        (point.position[1] - self.origin.y).abs()
    }

    fn figure(&self, title: &str, colour: impl Fn(&Point) -> Colour, legend: Markup) -> Markup {
        let (mut fills, is_shaped) =
            (Fills::default(), |it: &Point| self.bed.shape_of(it).is_some());
        let is_cut = |it: &Point| is_shaped(it) && self.depth(it) < it.radius;
        let add = |owner: Owner, vertices: &[Vec3], triangles: &[_]| {
            if let Owner::Grain(point) = owner {
                fills.add(
                    colour(point),
                    self.steps(&outline::at(self.origin.y, vertices, triangles)),
                );
            }
        };
        self.bed.visit_surfaces(|owner| matches!(owner, Owner::Grain(it) if is_cut(it)), add);
        for point in self.grains().filter(|point| !is_shaped(point)) {
            let radius = (point.radius.powi(2) - self.depth(point).powi(2)).sqrt();
            let left = point.position[0] - radius - self.origin.x;
            let ([x, y], r) = (self.axes.place([left, point.position[2]]), radius * self.scale());
            // An arc that all but closes.
            fills.add(colour(point), format!("M{x} {y}a{r:.1} {r:.1} 0 1 0 0-.01z"));
        }
        self.axes.figure(title, html! { (fills.draw()) (self.walls_and_parts) }, legend)
    }

    /// The cut grains, each in the colour of its category.
    pub fn by_category<Name: AsRef<str>>(
        &self,
        title: &str,
        category: impl Fn(&Point) -> usize,
        name: impl Fn(usize) -> Name,
    ) -> Markup {
        let present: BTreeSet<usize> = self.grains().map(&category).collect();
        let legend =
            html! { @for it in present { (Colour::of_category(it).swatch(name(it).as_ref())) } };
        self.figure(title, |point| Colour::of_category(category(point)), legend)
    }

    /// By a count, as categories while there are colours enough.
    pub fn by_count(&self, title: &str, count: impl Fn(&Point) -> usize) -> Markup {
        match self.bed.points.iter().all(|point| count(point) < Colour::CATEGORIES.len()) {
            true => self.by_category(title, count, |count| count.to_string()),
            false => self.by_value(title, |point| count(point) as f64),
        }
    }

    /// The cut grains, each in the shade of its value.
    pub fn by_value(&self, title: &str, value: impl Fn(&Point) -> f64) -> Markup {
        let shades = Shades::over(self.grains().map(&value));
        self.figure(title, |point| shades.of(value(point)), shades.legend())
    }

    /// A grid's cells, blank where `value` is NaN, under lines of `[r, z]` points.
    pub fn map(
        &self,
        title: &str,
        grid: &Grid,
        value: impl Fn(usize) -> f64,
        lines: &[&[[f64; 2]]],
    ) -> Markup {
        let shades = Shades::over((0..grid.cells()).map(&value));
        let (mut fills, side) = (Fills::default(), grid.cell * self.scale() + 0.2);
        for cell in (0..grid.cells()).filter(|&cell| value(cell).is_finite()) {
            let [x, y] = self.axes.place(grid.middle(cell)).map(|middle| middle - 0.5 * side);
            let square = format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z");
            fills.add(shades.of(value(cell)), square);
        }
        let lines: String = lines.iter().map(|it| self.axes.through(it.iter().copied())).collect();
        let drawing = html! {
            g shape-rendering="crispEdges" { (fills.draw()) }
            (Pen::solid(Colour::INK, 3.0).draw(&lines))
            (Pen::solid(Colour(0xffffff), 1.6).draw(&lines))
            (self.walls_and_parts)
        };
        self.axes.figure(title, drawing, shades.legend())
    }
}

/// Areas as one path for each colour, which keeps the page small.
#[derive(Default)]
struct Fills(BTreeMap<Colour, String>);

impl Fills {
    fn add(&mut self, colour: Colour, steps: String) {
        *self.0.entry(colour).or_default() += &steps;
    }

    fn draw(&self) -> Markup {
        html! { @for (colour, steps) in &self.0 { path fill=(colour) d=(steps) {} } }
    }
}

/// Over the range that most values lie in, so that a few extremes do not flatten the rest.
pub struct Shades([f64; 2]);

impl Shades {
    pub fn over(values: impl Iterator<Item = f64>) -> Self {
        Self(quantiles(values.filter(|value| value.is_finite()), [0.03, 0.97]))
    }

    fn step(step: usize) -> Colour {
        Colour::of_share(step.min(SHADES - 1) as f64 / (SHADES - 1) as f64)
    }

    pub fn of(&self, value: f64) -> Colour {
        let [low, high] = self.0;
        Self::step(((value - low) / (high - low) * SHADES as f64) as usize)
    }

    pub fn legend(&self) -> Markup {
        let [low, high] = self.0.map(shown);
        let step = |at| html! { rect x=(5 * at) width="6" height="10" fill=(Self::step(at)) {} };
        let bar =
            html! { svg width=(5 * SHADES) height="10" { @for at in 0..SHADES { (step(at)) } } };
        html! { span { "≤ " (low) " " (bar) "≥ " (high) } }
    }
}
