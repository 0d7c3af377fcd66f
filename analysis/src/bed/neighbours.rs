//! Which centres are near a point.

use crate::statistics::crowded_box;
use scree_core::Vec3;
use scree_core::model::Domain;

/// Centres sorted into cells. The outermost cells of an open axis reach to infinity.
pub struct Neighbours {
    origin: Vec3,
    cell: Vec3,
    counts: [i64; 3],
    periodic: [bool; 3],
    /// Where each cell starts in `sorted`, and where the last ends.
    starts: Vec<u32>,
    sorted: Vec<(Vec3, u32)>,
}

impl Neighbours {
    /// `spacing` is about the range that will be asked for, m.
    pub fn new(centers: &[Vec3], spacing: f64, domain: &Domain) -> Self {
        let (mut bounds, periodic) = (crowded_box(centers).grown(0.5 * spacing), domain.periodic);
        for axis in (0..3).filter(|&axis| periodic[axis]) {
            (bounds.min[axis], bounds.max[axis]) =
                (domain.bounds.min[axis], domain.bounds.max[axis]);
        }
        let size = bounds.size().map(|length| length.max(f64::MIN_POSITIVE));
        let counts_at = |spacing: f64| size.map(|length| (length / spacing).floor().max(1.0));
        let mut spacing = spacing;
        while counts_at(spacing).product() > 8.0 * centers.len() as f64 + 1.0 {
            spacing *= 1.25;
        }
        let counts = counts_at(spacing);
        let mut cells = Self {
            origin: bounds.min,
            cell: size.component_div(&counts),
            counts: counts.map(|count| count as i64).into(),
            periodic,
            starts: vec![0; counts.product() as usize + 1],
            sorted: vec![(Vec3::zeros(), 0); centers.len()],
        };
        let homes: Vec<_> = centers.iter().map(|center| cells.home(cells.place(center))).collect();
        homes.iter().for_each(|&(cell, _)| cells.starts[cell] += 1);
        (1..cells.starts.len()).for_each(|cell| cells.starts[cell] += cells.starts[cell - 1]);
        for (index, &(cell, shift)) in homes.iter().enumerate().rev() {
            cells.starts[cell] -= 1;
            cells.sorted[cells.starts[cell] as usize] = (centers[index] - shift, index as u32);
        }
        cells
    }

    /// A point's cell, counted on without end along periodic axes.
    fn place(&self, point: &Vec3) -> [i64; 3] {
        [0, 1, 2].map(|axis| {
            let place = ((point[axis] - self.origin[axis]) / self.cell[axis]).floor() as i64;
            if self.periodic[axis] { place } else { place.clamp(0, self.counts[axis] - 1) }
        })
    }

    /// The stored cell that a place is an image of, and what takes that cell to the place.
    fn home(&self, mut place: [i64; 3]) -> (usize, Vec3) {
        let mut shift = Vec3::zeros();
        for axis in (0..3).filter(|&axis| self.periodic[axis]) {
            let home = place[axis].rem_euclid(self.counts[axis]);
            shift[axis] = (place[axis] - home) as f64 * self.cell[axis];
            place[axis] = home;
        }
        let [x, y, z] = place;
        (((z * self.counts[1] + y) * self.counts[0] + x) as usize, shift)
    }

    /// Whether `wanted` holds of any centre within `range`, given its index and the vector to it.
    pub fn any(
        &self,
        point: &Vec3,
        range: f64,
        mut wanted: impl FnMut(usize, Vec3) -> bool,
    ) -> bool {
        let [low, high] = [-range, range].map(|by| self.place(&point.add_scalar(by)));
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                for x in low[0]..=high[0] {
                    let (cell, shift) = self.home([x, y, z]);
                    let held = self.starts[cell] as usize..self.starts[cell + 1] as usize;
                    for (center, index) in &self.sorted[held] {
                        let apart = center + shift - point;
                        if apart.norm_squared() <= range * range && wanted(*index as usize, apart) {
                            return true;
                        }
                    }
                }
            }
        }
        false
    }

    pub fn visit(&self, point: &Vec3, range: f64, mut each: impl FnMut(usize, Vec3)) {
        self.any(point, range, |index, apart| {
            each(index, apart);
            false
        });
    }
}
