//! The zone in which a central column of one kind gives way to the rest.

use crate::bed::Bed;
use crate::statistics::{BinnedMeans, mean};
use std::ops::Range;

/// A shell with fewer grains tells nothing of their shares.
const FEWEST: f64 = 5.0;

/// The kind that lies nearest to the axis on average, if there are several.
pub fn central_kind(bed: &Bed, heights: &Range<f64>, kinds: usize) -> Option<usize> {
    let mut radii = BinnedMeans::new(kinds);
    for point in bed.points.iter().filter(|point| heights.contains(&point.position[2])) {
        radii.add(point.kind as usize, bed.radial(point));
    }
    let nearest = radii.filled(1.0).min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.filter(|_| radii.filled(1.0).count() > 1).map(|(kind, _)| kind)
}

/// Radius, and the share of the grains there that are of `kind`.
pub fn shares(bed: &Bed, heights: &Range<f64>, kind: usize, width: f64) -> Vec<[f64; 2]> {
    let shell = (0.5 * bed.diameter).max(width / 200.0);
    let mut shares = BinnedMeans::new((width / shell) as usize + 1);
    for point in bed.points.iter().filter(|point| heights.contains(&point.position[2])) {
        shares.add((bed.radial(point) / shell) as usize, f64::from(point.kind as usize == kind));
    }
    shares.filled(FEWEST).map(|(bin, share)| [(bin as f64 + 0.5) * shell, share]).collect()
}

/// The radii between which the share falls from 0.9 to 0.1; NaN if there are no two such zones.
pub fn zone(shares: &[[f64; 2]]) -> [f64; 2] {
    let crossing = |after: usize, level: f64| {
        let ([near, high], [far, low]) = (shares[after], shares[after + 1]);
        near + (far - near) * (high - level) / (high - low)
    };
    let ends = || {
        let start = shares.iter().position(|&[_, share]| share >= 0.9)?;
        let rare = start + shares[start..].iter().position(|&[_, share]| share <= 0.1)?;
        let pure = shares[..rare].iter().rposition(|&[_, share]| share >= 0.9)?;
        // Thinly filled shells of a mixed bed can cross both levels by chance.
        let level = |part: &[[f64; 2]]| mean(part.iter().map(|&[_, share]| share));
        let apart = level(&shares[..=pure]) > 0.8 && level(&shares[rare..]) < 0.2;
        apart.then(|| [crossing(pure, 0.9), crossing(rare - 1, 0.1)])
    };
    ends().unwrap_or([f64::NAN; 2])
}
