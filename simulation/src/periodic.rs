//! Positions in a domain whose faces may be periodic.

use scree_core::Vec3;
use scree_core::geometry::Aabb;
use scree_core::model::Domain;

/// The image of `position` that is in the domain's half-open box on every periodic axis.
pub fn wrap(domain: &Domain, mut position: Vec3) -> Vec3 {
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        let (min, max) = (domain.bounds.min[axis], domain.bounds.max[axis]);
        if !(min..max).contains(&position[axis]) {
            let wrapped = min + (position[axis] - min).rem_euclid(max - min);
            position[axis] = if wrapped < max { wrapped } else { min };
        }
    }
    position
}

/// What takes a position to itself and to each of its nearest images.
pub fn shifts(domain: &Domain) -> Vec<Vec3> {
    let mut shifts = vec![Vec3::zeros()];
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        let period = Vec3::ith(axis, domain.bounds.size()[axis]);
        shifts = shifts.iter().flat_map(|&shift| [shift, shift - period, shift + period]).collect();
    }
    shifts
}

/// A box that holds the wrapped image of every point of `bounds`.
pub fn cover(domain: &Domain, mut bounds: Aabb) -> Aabb {
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        if bounds.min[axis] < domain.bounds.min[axis] || bounds.max[axis] > domain.bounds.max[axis]
        {
            (bounds.min[axis], bounds.max[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
    }
    bounds
}

/// The part of `bounds` that bodies can be put in. It may straddle a periodic face, but is no
/// longer than the period, so that no place is in it twice.
pub fn clip(domain: &Domain, bounds: &Aabb) -> Aabb {
    let mut clipped = bounds.intersection(&domain.bounds);
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        let meets = clipped.min[axis] <= clipped.max[axis];
        if meets && bounds.size()[axis] <= domain.bounds.size()[axis] {
            (clipped.min[axis], clipped.max[axis]) = (bounds.min[axis], bounds.max[axis]);
        }
    }
    clipped
}

/// The domain, endless along its periodic axes. A centre outside it has escaped.
pub fn confines(domain: &Domain) -> Aabb {
    let mut bounds = domain.bounds;
    for axis in (0..3).filter(|&axis| domain.periodic[axis]) {
        (bounds.min[axis], bounds.max[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
    }
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_never_lands_on_the_upper_face() {
        let bounds = Aabb { min: Vec3::zeros(), max: Vec3::repeat(1.0) };
        let domain = Domain { bounds, periodic: [true, true, false] };
        assert_eq!(wrap(&domain, Vec3::new(-1e-20, 1.0, 7.0)), Vec3::new(0.0, 0.0, 7.0));
        assert_eq!(wrap(&domain, Vec3::new(-2.25, 3.5, 0.0)), Vec3::new(0.75, 0.5, 0.0));
        assert_eq!(shifts(&domain).len(), 9);
    }
}
