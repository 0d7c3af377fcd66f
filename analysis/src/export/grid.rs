//! The packing, the velocity and the stress of a frame, averaged over the cells of a grid.

use crate::Bins;
use crate::bed::{Bed, center};
use crate::run::Run;
use scree_core::geometry::Aabb;
use scree_core::model::Columns;
use scree_core::{Error, Result, Vec3};
use scree_formats::output::Sink;
use std::f64::consts::PI;

/// Unless told, a cell is about this many mean diameters wide.
const WIDTH: f64 = 3.0;

/// And there are at most this many along an axis.
const MOST_ALONG: f64 = 200.0;

const MOST_CELLS: usize = 10_000_000;

/// Sums over the shares of grains that lie in a cell. Tensors are in the order of [`Columns::STRESS`].
#[derive(Clone, Copy, Default)]
struct Sums {
    volume: f64,
    mass: f64,
    momentum: Vec3,
    /// Stress times volume.
    contacts: [f64; 6],
    /// Mass times the products of the velocity's parts.
    flux: [f64; 6],
}

/// The means over one cell, in SI units.
struct Cell {
    packing: f64,
    density: f64,
    velocity: [f64; 3],
    stress: [f64; 6],
    kinetic: [f64; 6],
}

impl Cell {
    fn of(sums: &Sums, volume: f64) -> Self {
        let velocity = sums.momentum / sums.mass.max(f64::MIN_POSITIVE);
        let kinetic = std::array::from_fn(|at| {
            let (i, j) = Columns::STRESS_AXES[at];
            (sums.momentum[i] * velocity[j] - sums.flux[at]) / volume
        });
        Self {
            packing: sums.volume / volume,
            density: sums.mass / volume,
            velocity: velocity.into(),
            stress: sums.contacts.map(|sum| sum / volume),
            kinetic,
        }
    }

    fn pressure(&self) -> f64 {
        (0..3).fold(0.0, |sum, axis| sum - (self.stress[axis] + self.kinetic[axis]) / 3.0)
    }
}

pub struct Grid {
    /// Of the cells along each axis, m.
    edges: [Vec<f64>; 3],
    /// Along x, then y, then z.
    cells: Vec<Cell>,
}

/// Each slab between `edges` that a sphere or an image of it reaches into, with its share of the volume.
fn shares(edges: &[f64], center: f64, radius: f64, period: f64) -> Vec<(usize, f64)> {
    let images: &[f64] = if period > 0.0 { &[-period, 0.0, period] } else { &[0.0] };
    let of_image = |shift: &f64| {
        let center = center + shift;
        let under = move |edge: f64| {
            let height = ((edge - center) / radius).clamp(-1.0, 1.0);
            0.25 * height * (3.0 - height * height)
        };
        let first = edges.partition_point(|&edge| edge <= center - radius).saturating_sub(1);
        let slabs = (first..edges.len() - 1).take_while(move |&at| edges[at] < center + radius);
        slabs.map(move |at| (at, under(edges[at + 1]) - under(edges[at])))
    };
    images.iter().flat_map(of_image).collect()
}

/// Equal cells cover the grains, or the period.
fn edges(bed: &Bed, bins: [Option<&Bins>; 3]) -> [Vec<f64>; 3] {
    let boxes = bed.points.iter().map(|it| Aabb::around([center(it)]).grown(bed.equal_radius(it)));
    let around = boxes.reduce(|all, one| all.union(&one));
    let around = around.unwrap_or(Aabb::around([Vec3::zeros()]).grown(0.5));
    [0, 1, 2].map(|axis| {
        let bounds = if bed.domain.periodic[axis] { bed.domain.bounds } else { around };
        let count = (bounds.size()[axis] / (WIDTH * bed.diameter)).round().clamp(1.0, MOST_ALONG);
        bins[axis].unwrap_or(&Bins::Equal(count as usize)).edges(bounds.min[axis]..bounds.max[axis])
    })
}

impl Grid {
    /// A grain is shared among the cells as the sphere of its volume is among the slabs of each axis.
    pub fn of(run: &Run, frame: usize, bins: [Option<&Bins>; 3]) -> Result<Self> {
        if !run.names().stress {
            return Err(Error::BadInput(
                "this run has kept no stress; set stress = true under [output], and run it again"
                    .into(),
            ));
        }
        run.scene.shapes.as_ref().map_err(Clone::clone)?;
        let bed = Bed::of_frame(run, frame)?;
        let (edges, period) = (edges(&bed, bins), bed.domain.period());
        let [nx, ny, nz] = edges.each_ref().map(|edges| edges.len() - 1);
        if nx * ny * nz > MOST_CELLS {
            return Err(Error::BadInput(format!(
                "--x, --y and --z make {nx} by {ny} by {nz} cells, over the limit of {MOST_CELLS}; \
                 ask for fewer"
            )));
        }
        let stresses = Columns::STRESS.iter().map(|name| run.results.field(frame, name));
        let (stresses, densities) = (stresses.collect::<Result<Vec<_>>>()?, run.densities()?);
        let mut sums = vec![Sums::default(); nx * ny * nz];
        for (row, point) in bed.points.iter().enumerate() {
            let (radius, velocity) = (bed.equal_radius(point), Vec3::from(point.velocity));
            let [xs, ys, zs] =
                [0, 1, 2].map(|at| shares(&edges[at], point.position[at], radius, period[at]));
            let rows = zs.iter().flat_map(|z| ys.iter().map(move |y| (z.0 * ny + y.0, z.1 * y.1)));
            let cells = rows.flat_map(|it| xs.iter().map(move |x| (it.0 * nx + x.0, it.1 * x.1)));
            for (cell, share) in cells {
                let (sums, volume) = (&mut sums[cell], share * 4.0 / 3.0 * PI * radius.powi(3));
                let mass = volume * densities[point.kind as usize];
                (sums.volume, sums.mass) = (sums.volume + volume, sums.mass + mass);
                sums.momentum += velocity * mass;
                for (at, (i, j)) in Columns::STRESS_AXES.into_iter().enumerate() {
                    sums.contacts[at] += volume * stresses[at][row];
                    sums.flux[at] += mass * velocity[i] * velocity[j];
                }
            }
        }
        let mut grid = Self { edges, cells: Vec::new() };
        let volumes = grid.boxes().map(|cell| cell.size().product());
        grid.cells =
            sums.iter().zip(volumes).map(|(sums, volume)| Cell::of(sums, volume)).collect();
        Ok(grid)
    }

    fn boxes(&self) -> impl Iterator<Item = Aabb> {
        let [xs, ys, zs] = &self.edges;
        let rows = zs.windows(2).flat_map(|z| ys.windows(2).map(move |y| (y, z)));
        rows.flat_map(|(y, z)| {
            xs.windows(2)
                .map(move |x| Aabb::around([0, 1].map(|at| Vec3::new(x[at], y[at], z[at]))))
        })
    }

    pub fn csv(&self, sink: &mut Sink) -> Result<()> {
        let kinetic = Columns::STRESS.map(|name| name.replace("stress", "kinetic"));
        let header = ["x", "y", "z", "packing", "density", "vx", "vy", "vz", "pressure"];
        sink.table(|csv| {
            csv.row((header, Columns::STRESS, kinetic))?;
            self.boxes().zip(&self.cells).try_for_each(|(bounds, cell)| {
                let (Cell { packing, density, velocity, stress, kinetic }, middle) =
                    (cell, <[f64; 3]>::from(bounds.center()));
                csv.row((middle, packing, density, velocity, cell.pressure(), stress, kinetic))
            })
        })
    }

    /// A rectilinear grid in VTK's legacy format.
    pub fn vtk(&self, sink: &mut Sink) -> Result<()> {
        let words = |all: &[f64]| Vec::from_iter(all.iter().map(|it| format!("{it:e}"))).join(" ");
        let ([nx, ny, nz], count) = (self.edges.each_ref().map(Vec::len), self.cells.len());
        sink.line("# vtk DataFile Version 3.0\nScree\nASCII\nDATASET RECTILINEAR_GRID")?;
        sink.line(format_args!("DIMENSIONS {nx} {ny} {nz}"))?;
        for (axis, edges) in ["X", "Y", "Z"].iter().zip(&self.edges) {
            sink.line(format_args!("{axis}_COORDINATES {} double\n{}", edges.len(), words(edges)))?;
        }
        sink.line(format_args!("CELL_DATA {count}\nFIELD means 6"))?;
        let mut array = |name: &str, values: fn(&Cell) -> Vec<f64>| {
            sink.line(format_args!("{name} {} {count} double", values(&self.cells[0]).len()))?;
            self.cells.iter().try_for_each(|cell| sink.line(words(&values(cell))))
        };
        array("packing", |cell| vec![cell.packing])?;
        array("density", |cell| vec![cell.density])?;
        array("velocity", |cell| cell.velocity.into())?;
        array("pressure", |cell| vec![cell.pressure()])?;
        array("stress", |cell| cell.stress.into())?;
        array("kinetic", |cell| cell.kinetic.into())
    }
}
