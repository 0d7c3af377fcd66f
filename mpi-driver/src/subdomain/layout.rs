//! Choosing the grid of ranks from the bed's shape, and the cuts that share the work evenly.

use super::partition::Partition;
use scree_core::geometry::Aabb;
use scree_core::model::Domain;
use scree_core::{Comm, Error, Grain, Model, Result, Vec3};

const BINS: usize = 2048;

/// The share of the bodies at each end of an axis that may be strays.
const TAIL: f64 = 0.05;

/// Boxes are this much wider than they must be, so that rounding leaves none too narrow.
const SPARE: f64 = 1.0 + 1e-9;

/// A grid is given up only for one that promises to cost less than this share of it.
const WORTH_REGRIDDING: f64 = 0.9;

/// Where the work of all ranks is, axis by axis.
struct Distribution {
    bounds: Aabb,
    histograms: [Vec<u64>; 3],
}

/// Bodies, and the work that each makes.
type Load<'a> = (&'a [Grain], &'a [u64]);

/// The partition that shares out the work of all ranks most evenly. Collective.
pub fn choose(
    model: &Model,
    comm: &dyn Comm,
    bodies: Load,
    present_grid: Option<[usize; 3]>,
) -> Result<Partition> {
    let (domain, width) = (&model.domain, model.ghost_width() * SPARE);
    if let Some((grid, origin)) = &model.parallel.grid {
        check(domain, width, *grid, comm.size()).map_err(|fault| origin.error(fault))?;
    }
    if comm.size() == 1 {
        return Ok(Partition::default());
    }
    let inlets = model.inlets.iter().map(|inlet| inlet.region.bounds());
    let expected = inlets.reduce(|a, b| a.union(&b)).unwrap_or(model.domain.bounds);
    let distribution = Distribution::of(expected, comm, bodies);
    let grid = match &model.parallel.grid {
        Some((grid, _)) => *grid,
        None => best_grid(domain, width, distribution.extent(), comm.size(), present_grid)?,
    };
    let cuts = [0, 1, 2].map(|axis| {
        let even =
            (1..grid[axis]).map(|k| distribution.quantile(axis, k as f64 / grid[axis] as f64));
        let faces = (domain.bounds.min[axis], domain.bounds.max[axis]);
        keep_apart(even.collect(), width, domain.periodic[axis].then_some(faces))
    });
    Ok(Partition { cuts })
}

/// How many boxes an axis has room for. One that is not periodic has no end.
fn room(domain: &Domain, width: f64, axis: usize) -> usize {
    match domain.periodic[axis] {
        true => ((domain.bounds.size()[axis] / width) as usize).max(1),
        false => usize::MAX,
    }
}

fn check(
    domain: &Domain,
    width: f64,
    grid: [usize; 3],
    ranks: usize,
) -> std::result::Result<(), String> {
    let boxes = grid.iter().fold(1usize, |boxes, &along| boxes.saturating_mul(along));
    if boxes != ranks {
        return Err(format!(
            "the grid {grid:?} is for {boxes} ranks, but this run has {ranks}; start it with \
             `mpirun -n {boxes}`, or leave `grid` out"
        ));
    }
    match (0..3).find(|&axis| grid[axis] > room(domain, width, axis)) {
        None => Ok(()),
        Some(axis) => Err(format!(
            "the periodic {} axis has room for {} ranks, not {}, since each needs {width:.4} m; \
             put fewer along it",
            ["x", "y", "z"][axis],
            room(domain, width, axis),
            grid[axis]
        )),
    }
}

/// The grid whose boxes hold the least of a bed of this extent, ghosts included.
fn best_grid(
    domain: &Domain,
    width: f64,
    extent: Vec3,
    ranks: usize,
    present: Option<[usize; 3]>,
) -> Result<[usize; 3]> {
    let cost = |grid: [usize; 3]| {
        let length = |axis: usize| {
            let whole = extent[axis] + width;
            let faces = if domain.periodic[axis] { 2 } else { (grid[axis] - 1).min(2) };
            (whole / grid[axis] as f64).max(width) + 0.5 * width * faces as f64
        };
        let discount = if present == Some(grid) { WORTH_REGRIDDING } else { 1.0 };
        discount * length(0) * length(1) * length(2)
    };
    let divisors = |of: usize| (1..=of).rev().filter(move |&by| of.is_multiple_of(by));
    let room = [0, 1, 2].map(|axis| room(domain, width, axis));
    divisors(ranks)
        .flat_map(|x| divisors(ranks / x).map(move |y| [x, y, ranks / x / y]))
        .filter(|grid| (0..3).all(|axis| grid[axis] <= room[axis]))
        .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
        .ok_or_else(|| {
            Error::BadInput(format!(
                "the periodic domain cannot be cut into {ranks} boxes: each must be {width:.4} m \
                 wide, which leaves room for {} x {} x {}; use a number of ranks that such a grid \
                 holds, or a larger domain",
                room[0], room[1], room[2]
            ))
        })
}

/// Moves rising cuts until they are `width` from each other and from any periodic faces.
fn keep_apart(mut cuts: Vec<f64>, width: f64, faces: Option<(f64, f64)>) -> Vec<f64> {
    let (low, high) = faces.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
    // Pushing them up and pushing them down both give cuts far enough apart, so the mean does.
    let push = |cuts: &mut Vec<f64>, up: bool| {
        let mut last = if up { low } else { high };
        let mut each = |cut: &mut f64| {
            *cut = if up { cut.max(last + width) } else { cut.min(last - width) };
            last = *cut;
        };
        if up { cuts.iter_mut().for_each(&mut each) } else { cuts.iter_mut().rev().for_each(each) }
    };
    let mut lowered = cuts.clone();
    for up in [true, false] {
        push(&mut cuts, up);
        push(&mut lowered, !up);
    }
    cuts.iter().zip(lowered).map(|(raised, lowered)| 0.5 * (raised + lowered)).collect()
}

impl Distribution {
    /// If there are no bodies yet, they count as spread evenly over `expected`.
    fn of(expected: Aabb, comm: &dyn Comm, bodies: Load) -> Self {
        let mine = Aabb::around(bodies.0.iter().map(|body| body.position));
        let mut corners: [[f64; 3]; 2] = [(-mine.min).into(), mine.max.into()];
        comm.max(corners.as_flattened_mut());
        let bounds = Aabb { min: -Vec3::from(corners[0]), max: corners[1].into() };
        if bounds.is_empty() {
            return Self { bounds: expected, histograms: [0; 3].map(|_| vec![1; BINS]) };
        }
        // A few bodies far away would leave the whole bed in one bin, so look again more closely.
        let rough = Self::within(bounds, comm, bodies);
        let tail = (0.5 / comm.size() as f64).min(TAIL);
        let corner = |share| Vec3::from_fn(|axis, _| rough.quantile(axis, share));
        let bin = bounds.size() / BINS as f64;
        Self::within(Aabb { min: corner(tail) - bin, max: corner(1.0 - tail) + bin }, comm, bodies)
    }

    /// Bodies beyond `bounds` count in the end bins.
    fn within(bounds: Aabb, comm: &dyn Comm, bodies: Load) -> Self {
        let histograms = [0, 1, 2].map(|axis| {
            let mut counts = vec![0; BINS];
            let per_metre = BINS as f64 / bounds.size()[axis].max(f64::EPSILON);
            for (body, work) in bodies.0.iter().zip(bodies.1) {
                let bin = (body.position[axis] - bounds.min[axis]) * per_metre;
                counts[(bin as usize).min(BINS - 1)] += work;
            }
            comm.sum_counts(&mut counts);
            counts
        });
        Self { bounds, histograms }
    }

    /// The position on `axis` that `share` of the work lies below.
    fn quantile(&self, axis: usize, share: f64) -> f64 {
        let counts = &self.histograms[axis];
        let mut left = share * counts.iter().sum::<u64>() as f64;
        let mut bins = 0.0;
        for &count in counts {
            if left < count as f64 {
                bins += left / count as f64;
                break;
            }
            left -= count as f64;
            bins += 1.0;
        }
        self.bounds.min[axis] + bins / BINS as f64 * self.bounds.size()[axis]
    }

    /// The size of the bulk of the bed, which strays and a falling stream do not change.
    fn extent(&self) -> Vec3 {
        let bulk = |axis| self.quantile(axis, 1.0 - TAIL) - self.quantile(axis, TAIL);
        Vec3::from_fn(|axis, _| bulk(axis) / (1.0 - 2.0 * TAIL))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(periodic: bool) -> Domain {
        let bounds = Aabb { min: Vec3::zeros(), max: Vec3::repeat(1.0) };
        Domain { bounds, periodic: [periodic; 3] }
    }

    #[test]
    fn the_grid_follows_the_shape_of_the_bed() {
        let grid = |extent: [f64; 3], ranks| {
            best_grid(&cube(false), 0.12, extent.into(), ranks, None).unwrap()
        };
        assert_eq!(grid([0.4, 0.4, 10.0], 4), [1, 1, 4]);
        assert_eq!(grid([5.0, 5.0, 0.2], 4), [2, 2, 1]);
        assert_eq!(grid([3.0, 3.0, 3.0], 8), [2, 2, 2]);
        assert_eq!(grid([1.0, 7.0, 1.0], 7), [1, 7, 1]);
    }

    #[test]
    fn a_periodic_domain_refuses_more_ranks_than_it_has_room_for() {
        let grid = |ranks| best_grid(&cube(true), 0.4, Vec3::repeat(1.0), ranks, None);
        assert_eq!(grid(8), Ok([2, 2, 2]));
        assert!(grid(3).unwrap_err().to_string().contains("room for 2 x 2 x 2"));
        assert!(check(&cube(true), 0.4, [1, 3, 1], 3).unwrap_err().contains("periodic y axis"));
    }

    #[test]
    fn cuts_keep_their_distance_and_stay_put_when_they_have_it() {
        assert_eq!(keep_apart(vec![0.0, 1.0, 5.0], 1.0, None), [0.0, 1.0, 5.0]);
        assert_eq!(keep_apart(vec![2.0; 3], 1.0, None), [1.0, 2.0, 3.0]);
        assert_eq!(keep_apart(vec![0.0; 3], 1.0, Some((0.0, 9.0))), [1.0, 2.0, 3.0]);
        assert_eq!(keep_apart(vec![9.0; 3], 1.0, Some((0.0, 9.0))), [6.0, 7.0, 8.0]);
    }

    #[test]
    fn quantiles_share_an_uneven_bed_evenly_whatever_strays() {
        let body = |k: u64| Grain::sphere(k, 0, Vec3::repeat((k as f64 / 1e4).powi(2)), 0.01, 1.0);
        let bodies: Vec<Grain> = (0..10_000).chain([300_000]).map(body).collect();
        let distribution =
            Distribution::of(Aabb::EMPTY, &scree_core::comm::Alone, (&bodies, &[1; 10_001]));
        assert!((distribution.quantile(0, 0.5) - 0.25).abs() < 1e-3);

        // The first fifth makes four times the work, which is half of it all.
        let work: Vec<u64> = bodies.iter().map(|body| if body.id < 2000 { 4 } else { 1 }).collect();
        let distribution =
            Distribution::of(Aabb::EMPTY, &scree_core::comm::Alone, (&bodies, &work));
        assert!((distribution.quantile(0, 0.5) - 0.04).abs() < 1e-3);
    }
}
