//! Handing the histories of a general contact's points on to those of the next step.

use super::ContactPoint;
pub use crate::state::Past;
use crate::state::{PartnerKey, PointHistory};

/// A point takes over a history only from within this share of its body's radius.
pub const SAME_PLACE: f64 = 0.77;

/// Gives each history that `row` has of `partner` to the nearest of `points` within `range`, so that
/// the load is kept as points merge or part. The row is the holder's for `end` 0, and for 1 the
/// partner's. Returns whether it had any.
#[inline]
pub fn recall(
    points: &mut [ContactPoint],
    (row, end): (&[PointHistory], usize),
    partner: PartnerKey,
    range: f64,
) -> bool {
    let Some(first) = row.iter().position(|old| old.partner == partner) else { return false };
    let sign = if end == 0 { 1.0 } else { -1.0 };
    for PointHistory { arm, past, .. } in
        row[first..].iter().take_while(|old| old.partner == partner)
    {
        let (mut nearest, mut least) = (None, range * range);
        for point in &mut *points {
            let distance = (point.arms[end] - arm).norm_squared();
            if distance < least {
                (nearest, least) = (Some(&mut point.past), distance);
            }
        }
        if let Some(nearest) = nearest {
            nearest.merge(past, sign);
        }
    }
    true
}
