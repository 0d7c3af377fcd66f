//! What only some walls need of their general contacts: a running surface, and each point's load.

use super::bodies::Bodies;
use super::sides::{Quads, get, put, vector};
use super::{GeneralConstraints, Points, Vectors};
use crate::simd::{LANES, Real};
use scree_core::Vec3;
use scree_core::contact::scalar::{Triple, plus};
use scree_core::model::along_surface;

/// The belts that a batch's pairs are on.
pub(super) struct Belts<'a, T> {
    velocities: &'a Vectors<T>,
    /// The velocities of the walls themselves.
    carried: Quads<T>,
}

#[inline(always)]
fn running<T: Real>(velocities: &Vectors<T>, points: &Points<T>, lane: usize) -> Triple<T> {
    along_surface(get(velocities, lane), get(&points.normal, lane))
}

impl<'a, T: Real> Belts<'a, T> {
    /// For bodies that have just been gathered.
    #[inline(always)]
    pub fn of(velocities: Option<&'a Vectors<T>>, bodies: &Bodies<T>) -> Option<Self> {
        Some(Self { velocities: velocities?, carried: bodies.sides[1].linear })
    }

    /// How their surfaces run at these points.
    #[inline(always)]
    pub fn running(&self, points: &Points<T>) -> Vectors<T> {
        let mut all = Vectors::default();
        for lane in 0..LANES {
            put(&mut all, lane, running(self.velocities, points, lane));
        }
        all
    }

    /// Gives the walls the velocities of their surfaces at these points.
    #[inline(always)]
    pub fn run(&self, points: &Points<T>, bodies: &mut Bodies<T>) {
        for lane in 0..LANES {
            let running = running(self.velocities, points, lane);
            put(&mut bodies.sides[1].linear, lane, plus(get(&self.carried, lane), T::ONE, running));
        }
    }
}

impl<T: Real> GeneralConstraints<T> {
    /// See [`scree_core::model::Wall::running`].
    pub(super) fn running(&self, constraint: usize, points: &Points<T>) -> Option<Vec3> {
        let velocities = self.belts.get(constraint / LANES)?;
        Some(running(velocities, points, constraint % LANES).map(T::wide).into())
    }

    /// Comes between two substeps.
    #[inline(always)]
    pub(super) fn sum_impulses(&mut self) {
        for (sums, points) in self.earlier.iter_mut().zip(&self.points) {
            let pairs = sums.as_flattened_mut().iter_mut().zip(points.impulse.as_flattened());
            pairs.for_each(|(sum, &impulse)| *sum += impulse);
        }
    }

    /// On each of a constraint's points over all substeps, if its wall wants touches, N s.
    pub fn whole_impulses(&self, constraint: usize) -> impl Iterator<Item = Vec3> {
        let (pairs, lane) = (&self.pairs[constraint / LANES], constraint % LANES);
        pairs.points.clone().map(move |at| {
            (vector(&self.earlier[at], lane) + vector(&self.points[at].impulse, lane))
                * pairs.unit[lane].wide()
        })
    }
}
