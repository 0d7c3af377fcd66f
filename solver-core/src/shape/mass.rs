//! Volume, centre of mass and inertia.

use super::{Form, Piece};
use crate::Vec3;
use crate::geometry::Aabb;
use nalgebra::Matrix3;
use std::f64::consts::PI;

/// The integrals of `1`, `x` and `x xᵀ` over a solid, or over a sheet, whose "volume" is its area.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    pub volume: f64,
    first: Vec3,
    second: Matrix3<f64>,
}

/// Lines through an overlap start from a Fibonacci lattice of this many points, with this stride.
const LATTICE: [usize; 2] = [28_657, 17_711];

/// Each pair of pieces that overlap costs a lattice. Beyond this many, all share one grid.
const MOST_PAIRS: usize = 100;

/// How many times a line of that grid is tried against a piece.
const CHORDS: f64 = 2.5e6;

impl Moments {
    pub fn center(&self) -> Vec3 {
        self.first / self.volume
    }

    /// About the centre, over the mass.
    pub fn inertia(&self) -> Matrix3<f64> {
        let spread = self.second / self.volume - self.center() * self.center().transpose();
        Matrix3::from_diagonal_element(spread.trace()) - spread
    }

    /// Adds a volume with this centre, and this mean of `x xᵀ` about it.
    fn add(&mut self, volume: f64, center: Vec3, spread: Matrix3<f64>) {
        self.volume += volume;
        self.first += volume * center;
        self.second += volume * (spread + center * center.transpose());
    }

    fn add_simplex(&mut self, volume: f64, corners: &[Vec3]) {
        let count = corners.len() as f64;
        let center = corners.iter().sum::<Vec3>() / count;
        let spread: Matrix3<f64> =
            corners.iter().map(|at| (at - center) * (at - center).transpose()).sum();
        self.add(volume, center, spread / (count * (count + 1.0)));
    }

    /// Of what a closed surface holds, whether its triangles all face out or all in.
    pub fn of_solid(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let mut sum = Self::default();
        for [a, b, c] in triangles {
            sum.add_simplex(a.cross(&b).dot(&c) / 6.0, &[a, b, c, Vec3::zeros()]);
        }
        let sign = sum.volume.signum();
        Self { volume: sign * sum.volume, first: sign * sum.first, second: sign * sum.second }
    }

    pub fn of_sheet(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let mut sum = Self::default();
        for [a, b, c] in triangles {
            sum.add_simplex(0.5 * (b - a).cross(&(c - a)).norm(), &[a, b, c]);
        }
        sum
    }

    /// Each piece counts in closed form, less what earlier pieces cover of it.
    pub fn of_union(pieces: &[Piece]) -> Self {
        let bounds = |piece: &Piece| Aabb {
            min: Vec3::from_fn(|axis, _| -piece.extent(&Vec3::ith(axis, -1.0))),
            max: Vec3::from_fn(|axis, _| piece.extent(&Vec3::ith(axis, 1.0))),
        };
        let boxes: Vec<Aabb> = pieces.iter().map(bounds).collect();
        let overlaps = |(index, piece): (usize, &Piece)| {
            let earlier = pieces[..index].iter().zip(&boxes);
            (earlier.map(|(other, bounds)| (other, bounds.intersection(&boxes[index]))))
                .filter(|(other, shared)| {
                    shared.size().min() > 1e-12 * piece.radius
                        && (other.position - piece.position).norm() < other.radius + piece.radius
                })
                .collect()
        };
        let overlaps: Vec<Vec<(&Piece, Aabb)>> = pieces.iter().enumerate().map(overlaps).collect();
        if overlaps.iter().map(Vec::len).sum::<usize>() > MOST_PAIRS {
            return Self::of_crowd(pieces, &boxes);
        }
        let mut sum = Self::default();
        for (piece, earlier) in pieces.iter().zip(overlaps) {
            let (volume, spread) = of_form(&piece.form);
            let turn = piece.rotation.matrix();
            sum.add(volume, piece.position, turn * spread * turn.transpose());
            if !earlier.is_empty() {
                sum.remove_covered(piece, &earlier);
            }
        }
        sum
    }

    /// The union itself, exact along lines in z. One line goes through each cell of a square grid,
    /// and a piece is only tried in the cells under its box, so the cost is always [`CHORDS`].
    fn of_crowd(pieces: &[Piece], boxes: &[Aabb]) -> Self {
        let sizes = boxes.iter().map(Aabb::size);
        let (area, rim) = sizes.fold((0.0, 0.0), |(a, r), it| (a + it.x * it.y, r + it.x + it.y));
        let side = (area / CHORDS).sqrt().max(rim / CHORDS);
        let cells = |bounds: &Aabb, axis: usize| {
            let [first, last] = [bounds.min, bounds.max].map(|at| (at[axis] / side).floor() as i64);
            first..=last
        };
        // Shifts by the golden ratio, so that no straight face lies along a row of lines.
        let place = |cell: i64, across: i64| {
            side * (cell as f64 + (across as f64 * std::f64::consts::GOLDEN_RATIO).rem_euclid(1.0))
        };
        let line = |column, row| Vec3::new(place(column, row), place(row, column), 0.0);
        let in_rows =
            boxes.iter().enumerate().flat_map(|(at, it)| cells(it, 1).map(move |row| (row, at)));
        let mut in_rows: Vec<_> = in_rows.collect();
        in_rows.sort_unstable();
        let (mut sum, mut chords) = (Self::default(), Vec::new());
        for members in in_rows.chunk_by(|a, b| a.0 == b.0) {
            let row = members[0].0;
            chords.clear();
            for &(_, at) in members {
                let each = cells(&boxes[at], 0)
                    .map(|column| (column, chord(&pieces[at], &line(column, row))));
                chords.extend(each.filter(|(_, [start, end])| start < end));
            }
            chords.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));
            for along in chords.chunk_by(|a, b| a.0 == b.0) {
                let (from, all) = (line(along[0].0, row), [f64::NEG_INFINITY, f64::INFINITY]);
                sum.add_chords(side * side, &from, along.iter().map(|it| it.1), all);
            }
        }
        sum
    }

    /// Adds rods of this `area` along the line through `from`: what `chords`, in the order of their
    /// starts, cover between two heights.
    fn add_chords(
        &mut self,
        area: f64,
        from: &Vec3,
        chords: impl Iterator<Item = [f64; 2]>,
        [mut done, top]: [f64; 2],
    ) {
        for [start, end] in chords {
            let (start, end) = (start.max(done), end.min(top));
            if start < end {
                let spread = Vec3::z() * (end - start).powi(2) / 12.0;
                let center = from.xy().push(start.midpoint(end));
                self.add(area * (end - start), center, Matrix3::from_diagonal(&spread));
                done = end;
            }
        }
    }

    /// Exact along lines in z, and by quadrature across them. Each of `others` comes with a box
    /// around what it shares with `piece`.
    fn remove_covered(&mut self, piece: &Piece, others: &[(&Piece, Aabb)]) {
        let region = others.iter().fold(Aabb::EMPTY, |all, (_, shared)| all.union(shared));
        let ([count, stride], size) = (LATTICE, region.size());
        let area = size.x * size.y / count as f64;
        let mut covered = Vec::new();
        for line in 0..count {
            let [x, y] = [line, line * stride % count].map(|at| (at as f64 + 0.5) / count as f64);
            let from = Vec3::new(region.min.x + x * size.x, region.min.y + y * size.y, 0.0);
            let crosses = |shared: &Aabb| shared.contains(&from.xy().push(shared.min.z));
            covered.clear();
            covered.extend(others.iter().filter(|it| crosses(&it.1)).map(|it| chord(it.0, &from)));
            covered.sort_by(|a, b| a[0].total_cmp(&b[0]));
            self.add_chords(-area, &from, covered.iter().copied(), chord(piece, &from));
        }
    }
}

/// The heights between which the upright line through `from`, at z = 0, is in a piece.
fn chord(piece: &Piece, from: &Vec3) -> [f64; 2] {
    let local = |vector| piece.rotation.inverse_transform_vector(&vector);
    piece.form.chord(&local(from - piece.position), &local(Vec3::z()))
}

/// The volume, and the mean of `x xᵀ`.
fn of_form(form: &Form) -> (f64, Matrix3<f64>) {
    let ball = |radii: Vec3| (4.0 / 3.0 * PI * radii.product(), radii.component_mul(&radii) / 5.0);
    let cylinder =
        |r: f64, h: f64| (2.0 * PI * r * r * h, Vec3::new(r * r / 4.0, r * r / 4.0, h * h / 3.0));
    let solid = |moments: Moments| (moments.volume, moments.second / moments.volume);
    let (volume, diagonal) = match *form {
        Form::Ball { radius } => ball(Vec3::repeat(radius)),
        Form::Ellipsoid { radii } => ball(radii),
        Form::Box { half } => (8.0 * half.product(), half.component_mul(&half) / 3.0),
        Form::Cylinder { radius, half } => cylinder(radius, half),
        Form::Capsule { radius, half } => {
            let ((middle, of_middle), (ends, mut of_ends)) =
                (cylinder(radius, half), ball(Vec3::repeat(radius)));
            // A half ball's centre is 3/8 of the radius from its flat side.
            of_ends.z += half * (half + 0.75 * radius);
            (middle + ends, (middle * of_middle + ends * of_ends) / (middle + ends))
        }
        Form::Hull(ref hull) => {
            let corners = |triangle: [u32; 3]| triangle.map(|at| hull.vertices[at as usize]);
            return solid(Moments::of_solid(hull.triangles().map(corners)));
        }
        Form::Mesh(ref mesh) => return solid(Moments::of_solid(mesh.triangles().iter().copied())),
    };
    (volume, Matrix3::from_diagonal(&diagonal))
}
