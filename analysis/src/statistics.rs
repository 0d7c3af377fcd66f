//! Means, quantiles and ranges. Those of no values are NaN.

use scree_core::Vec3;
use scree_core::geometry::Aabb;
use std::ops::Range;

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let [sum, count] = values.into_iter().fold([0.0; 2], |[sum, n], value| [sum + value, n + 1.0]);
    sum / count
}

/// Bins as a user chooses them.
#[derive(Clone, Debug, PartialEq)]
pub enum Bins {
    /// So many of equal width, at least one.
    Equal(usize),
    /// Two or more, rising.
    Edges(Vec<f64>),
}

impl Bins {
    /// Equal bins cover `range`.
    pub(crate) fn edges(&self, Range { start, end }: Range<f64>) -> Vec<f64> {
        match *self {
            Self::Equal(count) => {
                (0..=count).map(|edge| start + (end - start) * edge as f64 / count as f64).collect()
            }
            Self::Edges(ref edges) => edges.clone(),
        }
    }
}

/// One of a sequence of points that fill the unit cube evenly, and never repeat.
pub fn spread_in_cube(number: usize) -> [f64; 3] {
    // The powers of 1/x for x⁴ = x + 1.
    const STRIDES: [f64; 3] = [0.8191725133961645, 0.6710436067037893, 0.5497004779019703];
    STRIDES.map(|stride| (0.5 + number as f64 * stride).fract())
}

/// Means of values that fall into numbered bins.
pub struct BinnedMeans(Vec<[f64; 2]>);

impl BinnedMeans {
    pub fn new(bins: usize) -> Self {
        Self(vec![[0.0; 2]; bins])
    }

    /// A value beyond the last bin is left out.
    pub fn add(&mut self, bin: usize, value: f64) {
        if let Some([sum, count]) = self.0.get_mut(bin) {
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
    }

    /// The number and mean of each bin that has at least `fewest` values.
    pub fn filled(&self, fewest: f64) -> impl Iterator<Item = (usize, f64)> {
        let bins = self.0.iter().enumerate().filter(move |(_, [_, count])| *count >= fewest);
        bins.map(|(bin, [sum, count])| (bin, sum / count))
    }
}

/// For each share, the value that so much of `values` lies under.
pub fn quantiles<const N: usize>(all: impl IntoIterator<Item = f64>, shares: [f64; N]) -> [f64; N] {
    let mut values = Vec::from_iter(all);
    let Some(last) = values.len().checked_sub(1) else { return [f64::NAN; N] };
    let ranks = shares.map(|share| (share * last as f64).round() as usize);
    ranks.map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// For each of `count` bins from 0 up, its middle and the share of `values` that is in it.
pub fn histogram(values: impl Iterator<Item = f64>, width: f64, count: usize) -> Vec<[f64; 2]> {
    // One more takes all that lie beyond.
    let mut hits = vec![0.0; count + 1];
    values.for_each(|value| hits[((value / width) as usize).min(count)] += 1.0);
    let all: f64 = hits.iter().sum();
    (0..count).map(|bin| [(bin as f64 + 0.5) * width, hits[bin] / all]).collect()
}

/// The least and greatest of `values`, but for the few that are far from all others; 0 for none.
pub fn crowded_range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let [least, low, high, most] = quantiles(values, [0.0, 0.005, 0.995, 1.0]);
    let allowance = 0.3 * (high - low);
    if least.is_nan() { [0.0; 2] } else { [least.max(low - allowance), most.min(high + allowance)] }
}

/// The same along each axis.
pub fn crowded_box(points: &[Vec3]) -> Aabb {
    let ranges = [0, 1, 2].map(|axis| crowded_range(points.iter().map(|point| point[axis])));
    let [min, max] = [0, 1].map(|end| ranges.map(|range| range[end]).into());
    Aabb { min, max }
}

/// The longest stretch of consecutive indices below `count` of which `holds` is true.
pub fn longest_stretch(count: usize, holds: impl Fn(usize) -> bool) -> Range<usize> {
    let (mut longest, mut start) = (0..0, 0);
    for index in 0..count {
        if !holds(index) {
            start = index + 1;
        } else if index + 1 - start > longest.len() {
            longest = start..index + 1;
        }
    }
    longest
}
