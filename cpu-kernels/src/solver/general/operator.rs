//! General contacts as cones of the [operator](crate::solver::operator), a packet to each batch of
//! points. They have no laws beyond friction.

use super::bodies::Bodies;
use super::sides::{Change, Side, get, put, vector};
use super::walls::Belts;
use super::{GeneralConstraints, Pairs, Points};
use crate::simd::{LANES, Real, Simd};
use crate::solver::batch::FAR;
use crate::solver::operator::{Frame, Packet, named};
use crate::solver::records::{END_SCALE, Table};
use nalgebra::Matrix3;
use scree_core::Vec3;
use scree_core::contact::law::{PointState, Substep};
use scree_core::contact::scalar::{cross, plus, times};
use scree_core::solver::{Row, WALL};
use std::array::from_fn;

impl<T: Real> Points<T> {
    fn is_padding(&self, lane: usize) -> bool {
        self.gap[lane].wide() > 0.5 * FAR
    }
}

impl<T: Real> GeneralConstraints<T> {
    pub fn packets(&self) -> usize {
        self.points.len()
    }

    /// Each batch of points with its number and its pairs.
    fn each(&self) -> impl Iterator<Item = (usize, &Pairs<T>, &Points<T>)> {
        self.pairs
            .iter()
            .flat_map(move |it| it.points.clone().map(move |at| (at, it, &self.points[at])))
    }

    /// Each with the impulses that it has.
    pub fn frames(&self) -> impl Iterator<Item = (Frame, Packet)> {
        self.each().map(|(_, pairs, points)| {
            let normals = Packet::of(|lane| match points.is_padding(lane) {
                true => [0.0; 3],
                false => vector(&points.normal, lane).normalize().into(),
            });
            let block = [&points.normal_mass, &points.sliding_mass].map(|masses| {
                from_fn(|lane| match points.is_padding(lane) {
                    true => 1.0,
                    false => (masses[lane].wide() * pairs.unit[lane].wide()).recip(),
                })
            });
            let friction = from_fn(|lane| {
                pairs.friction[lane].wide() * (block[1][lane] / block[0][lane]).sqrt()
            });
            let frame = Frame::of(&normals, block, friction);
            let impulses = Packet::of(|lane| {
                let impulse = vector(&points.impulse, lane) * pairs.unit[lane].wide();
                let ([n, s, t], [normal, sliding]) =
                    (frame.onto_axes(lane, impulse.into()), frame.block(lane));
                [n * normal, s * sliding, t * sliding]
            });
            (frame, impulses)
        })
    }

    pub fn store(&mut self, frames: &[Frame], x: &[Packet]) {
        for pairs in &self.pairs {
            for (at, lane) in
                pairs.points.clone().flat_map(|at| (0..LANES).map(move |lane| (at, lane)))
            {
                let impulse = frames[at].in_world(lane, x[at].get(lane));
                put(
                    &mut self.points[at].impulse,
                    lane,
                    impulse.map(|it| T::of(it / pairs.unit[lane].wide())),
                );
            }
        }
    }

    /// As its law sees it.
    fn state(
        &self,
        bodies: &Bodies<T>,
        (at, pairs): (usize, &Pairs<T>),
        lane: usize,
    ) -> PointState<T> {
        let rebound = self.impacts.get(at).map_or(T::ZERO, |it| it.get(lane).rebound);
        PointState { rebound, ..bodies.state(pairs, &self.points[at], lane) }
    }

    /// Gives the frames the velocities of these records, with the gaps' terms.
    ///
    /// # Safety
    /// The pairs were set up for such tables, and no thread writes them.
    pub unsafe fn find_free(
        &self,
        tables: [Table<T>; 2],
        frames: &mut [Frame],
        law: &Substep<T>,
        simd: Simd,
    ) {
        let mut bodies = Bodies::default();
        for (index, pairs) in self.pairs.iter().enumerate() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather(pairs, tables, simd) };
            let belts = Belts::of(self.belts.get(index), &bodies);
            for at in pairs.points.clone() {
                belts.iter().for_each(|belts| belts.run(&self.points[at], &mut bodies));
                let frame = &mut frames[at];
                frame.free = Packet::of(|lane| {
                    let state = self.state(&bodies, (at, pairs), lane);
                    let [n, s, t] = frame.onto_axes(lane, state.velocity.map(T::wide));
                    let bias = if frame.is_padding(lane) { 0.0 } else { state.bias(law)[0].wide() };
                    [n + bias / frame.mobility[lane].sqrt(), s, t]
                });
            }
        }
    }

    /// Adds the velocities of these records to the free ones.
    ///
    /// # Safety
    /// As for [`Self::find_free`].
    pub unsafe fn read(
        &self,
        tables: [Table<T>; 2],
        frames: &[Frame],
        u: &mut [Packet],
        simd: Simd,
    ) {
        simd.run(
            #[inline(always)]
            |simd| {
                let mut bodies = Bodies::default();
                for pairs in &self.pairs {
                    // SAFETY: the caller vouches for the ends.
                    unsafe { bodies.gather(pairs, tables, simd) };
                    for at in pairs.points.clone() {
                        let slips = Packet::of(
                            #[inline(always)]
                            |lane| {
                                let [x, y, z] =
                                    bodies.state(pairs, &self.points[at], lane).velocity;
                                frames[at].onto_axes(lane, [x.wide(), y.wide(), z.wide()])
                            },
                        );
                        u[at] = slips.combined(1.0, 1.0, &frames[at].free);
                    }
                }
            },
        );
    }

    /// Gives the first so many `ends` of each pair the impulses `x`.
    ///
    /// # Safety
    /// The pairs were set up for such a table, and no other thread touches their grains.
    pub unsafe fn push(
        &self,
        (table, ends): (Table<T>, usize),
        frames: &[Frame],
        x: &[Packet],
        simd: Simd,
    ) {
        simd.run(
            #[inline(always)]
            |simd| {
                let mut side = Side::default();
                for (pairs, end) in
                    self.pairs.iter().flat_map(|it| (0..ends).map(move |end| (it, end)))
                {
                    // SAFETY: the caller vouches for the ends.
                    unsafe { side.gather(table, &pairs.ends[end], simd) };
                    let (mut change, sign) = (Change::default(), T::of([-1.0, 1.0][end]));
                    for at in pairs.points.clone() {
                        for lane in 0..LANES {
                            let [a, b, c] = frames[at].in_world(lane, x[at].get(lane));
                            let kick =
                                times(sign * side.linear[3][lane], [T::of(a), T::of(b), T::of(c)]);
                            let spin = pairs.turned(
                                end,
                                lane,
                                cross(get(&self.points[at].arms[end], lane), kick),
                            );
                            let linear = plus(get(&change.linear, lane), T::ONE, kick);
                            let angular = plus(get(&change.angular, lane), T::ONE, spin);
                            put(&mut change.linear, lane, linear);
                            put(&mut change.angular, lane, angular);
                        }
                    }
                    // SAFETY: likewise.
                    unsafe { change.scatter(table.now, &pairs.ends[end], simd) };
                }
            },
        );
    }

    /// Adds the impulses `x` and their moments to those on the anchors.
    pub fn add_loads(&self, frames: &[Frame], x: &[Packet], loads: &mut [[f64; 6]]) {
        for (at, pairs, points) in self.each() {
            for lane in (0..LANES).filter(|&lane| x[at].get(lane) != [0.0; 3]) {
                let impulse = Vec3::from(frames[at].in_world(lane, x[at].get(lane)));
                let moment = vector(&points.arms[1], lane).cross(&impulse);
                let sums = loads[pairs.ends[1][lane] as usize / END_SCALE].iter_mut();
                sums.zip(impulse.iter().chain(&moment)).for_each(|(sum, part)| *sum += part);
            }
        }
    }

    /// If the partners are anchors, so many of those are `walls`.
    ///
    /// # Safety
    /// As for [`Self::find_free`]. The grains' records are [`named`].
    pub unsafe fn add_rows(
        &self,
        (tables, walls): ([Table<T>; 2], Option<usize>),
        (frames, x): (&[Frame], &[Packet]),
        law: &Substep<T>,
        simd: Simd,
        rows: &mut Vec<Row>,
    ) {
        let mut bodies = Bodies::default();
        for (at, pairs, points) in self.each() {
            // SAFETY: the caller vouches for the ends.
            unsafe { bodies.gather(pairs, tables, simd) };
            for lane in (0..LANES).filter(|&lane| !points.is_padding(lane)) {
                let (frame, axes) = (&frames[at], frames[at].unit_axes(lane));
                let ends = [0, 1].map(|end| {
                    let moments = axes.map(|it| vector(&points.arms[end], lane).cross(&it));
                    if let Some(walls) = walls.filter(|_| end == 1) {
                        let part = (pairs.ends[1][lane] as usize / END_SCALE).checked_sub(walls);
                        return (part.map_or(WALL, Row::body_of_part), 0.0, moments);
                    }
                    let Side { linear, angular } = &bodies.sides[end];
                    let (name, mobility) =
                        named(from_fn(|it| [linear, angular][it / 4][it % 4][lane]));
                    let [xx, yy, zz, yz, zx, xy] =
                        pairs.turning[end].map(|it| it[lane].wide() * mobility);
                    let root = Matrix3::new(xx, xy, zx, xy, yy, yz, zx, yz, zz).cholesky();
                    let root = root.map_or(Matrix3::zeros(), |it| it.l()) * [-1.0, 1.0][end];
                    (name, mobility, moments.map(|it| root.tr_mul(&it)))
                });
                rows.push(Row {
                    bodies: ends.map(|end| end.0),
                    mobilities: ends.map(|end| end.1),
                    axes,
                    turns: ends.map(|end| end.2),
                    friction: pairs.friction[lane].wide(),
                    compliance: self.state(&bodies, (at, pairs), lane).bias(law)[1].wide()
                        * frame.mobility[lane],
                    free: Vec3::from(frame.free.get(lane)).component_mul(&frame.scale(lane)),
                    impulse: Vec3::from(x[at].get(lane)).component_div(&frame.scale(lane)),
                });
            }
        }
    }
}
