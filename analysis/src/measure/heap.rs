//! The surface of a heap, and its angle of repose.

use crate::bed::solids::bounds;
use crate::bed::{Bed, center};
use crate::statistics::{BinnedMeans, mean, quantiles};
use scree_core::geometry::Aabb;
use std::collections::BTreeMap;

/// The slope is fitted between these shares of the height, clear of the toe and the crest.
const FLANK: [f64; 2] = [0.2, 0.8];

/// The surface is sampled in at most this many columns along each axis.
const MOST_COLUMNS: f64 = 200.0;

#[derive(Clone, Debug, Default)]
pub struct Heap {
    /// The mean height of the surface at each x, y or radius, m.
    pub profile: Vec<[f64; 2]>,
    /// The two ends of the line through each flank.
    pub flanks: Vec<[[f64; 2]; 2]>,
    /// Of the profile's top over the lowest grain's underside, m.
    pub height: f64,
}

impl Heap {
    /// Along x (0) or y (1), or else outward from the middle of its upper half.
    pub fn of(bed: &Bed, along: Option<usize>) -> Option<Self> {
        let boxes: Vec<Aabb> = bed.points.iter().map(|point| bounds(&bed.placed(point))).collect();
        let [base] = quantiles(boxes.iter().map(|it| it.min.z), [0.005]);
        let ground = Some(bed.centers()).filter(|_| !boxes.is_empty())?;
        // A column this wide nearly always has a grain of the top layer.
        let side = (1.2 * bed.diameter).max(ground.size().xy().max() / MOST_COLUMNS);
        let counts = ground.size().xy().map(|length| (length / side).round().max(1.0));
        let sides = ground.size().xy().map(|length| length.max(side)).component_div(&counts);
        let mut tops = BTreeMap::<[usize; 2], f64>::new();
        for (point, around) in bed.points.iter().zip(&boxes) {
            let place = (center(point) - ground.min).xy().component_div(&sides);
            if (0..2).all(|axis| (0.0..=counts[axis]).contains(&place[axis])) {
                let column = [0, 1].map(|axis| place[axis].min(counts[axis] - 1.0) as usize);
                let top = tops.entry(column).or_insert(base);
                *top = top.max(around.max.z);
            }
        }
        let [half] = quantiles(bed.points.iter().map(|point| point.position[2]), [0.5]);
        let upper = || bed.points.iter().filter(|point| point.position[2] >= half);
        let axis = [0, 1].map(|axis| mean(upper().map(|point| point.position[axis])));

        let bins = 2 * MOST_COLUMNS as usize;
        let (mut places, mut heights) = (BinnedMeans::new(bins), BinnedMeans::new(bins));
        let [across, deep] = [0, 1].map(|axis| counts[axis] as usize);
        for column in (0..across).flat_map(|x| (0..deep).map(move |y| [x, y])) {
            let at =
                [0, 1].map(|axis| ground.min[axis] + (column[axis] as f64 + 0.5) * sides[axis]);
            let radius = (at[0] - axis[0]).hypot(at[1] - axis[1]);
            let (bin, place) =
                along.map_or(((radius / side) as usize, radius), |a| (column[a], at[a]));
            places.add(bin, place);
            heights.add(bin, tops.get(&column).copied().unwrap_or(base));
        }
        let profile = places.filled(1.0).zip(heights.filled(1.0));
        let profile: Vec<[f64; 2]> = profile.map(|((_, place), (_, z))| [place, z]).collect();
        let crest = (0..profile.len()).max_by(|a, b| profile[*a][1].total_cmp(&profile[*b][1]))?;
        let height = profile[crest][1] - base;
        let [low, high] = FLANK.map(|share| base + share * height);
        let flank = |outward: &mut dyn Iterator<Item = &[f64; 2]>| {
            let slope = outward.skip_while(|at| at[1] > high).take_while(|at| at[1] >= low);
            line_through(&slope.copied().collect::<Vec<_>>())
        };
        let before = along.and_then(|_| flank(&mut profile[..crest].iter().rev()));
        let flanks = before.into_iter().chain(flank(&mut profile[crest..].iter())).collect();
        Some(Self { profile, flanks, height })
    }

    /// The mean over its flanks, in degrees; NaN if none is long enough.
    pub fn angle(&self) -> f64 {
        let slope = |[from, to]: &[[f64; 2]; 2]| (to[1] - from[1]) / (to[0] - from[0]);
        mean(self.flanks.iter().map(|flank| slope(flank).abs().atan().to_degrees()))
    }
}

/// By least squares, if there are three points or more.
fn line_through(points: &[[f64; 2]]) -> Option<[[f64; 2]; 2]> {
    let [first, _, .., last] = points else { return None };
    let [x, y] = [0, 1].map(|axis| mean(points.iter().map(|point| point[axis])));
    let slope = mean(points.iter().map(|point| (point[0] - x) * (point[1] - y)))
        / mean(points.iter().map(|point| (point[0] - x).powi(2)));
    Some([first, last].map(|end| [end[0], y + slope * (end[0] - x)]))
}
