//! The point that a manifold lacks by the end of a step.
//!
//! A manifold has the points of one side of each piece. As the two turn and slide, a corner, an edge
//! or a rim beside those sides can come down too. So they are met again where they will be.

use super::aim::{AimedPoint, Travel};
use super::convex::{Convex, Kind};
use super::{Point, pair, seams};
use nalgebra::Rotation3;

/// An overlap of this share of the thickness is worth a point.
const NOTABLE: f64 = 2e-3;

/// Of a solid's piece on another piece. `points` are those that hold the first.
#[inline]
pub(super) fn point(
    pieces: [&Convex; 2],
    travels: [&Travel; 2],
    points: &[Point],
) -> Option<AimedPoint> {
    let ([a, b], lowest) = (pieces, seams::lowest(points)?);
    // One point tells all of a round piece, and no other side of a box is near the one that it shows.
    if a.is_round()
        || b.is_round()
        || matches!((a.kind, b.kind), (Kind::Box(_), Kind::Box(_) | Kind::Plane))
    {
        return None;
    }
    let slip = |point: &Point| travels[1].at(&point.flipped().at) - travels[0].at(&point.at);
    let left = points.iter().map(|it| it.gap + it.normal.dot(&slip(it))).fold(f64::MAX, f64::min);
    let turning = (travels[1].turn - travels[0].turn).norm()
        * a.radius.max(if b.thickness.is_finite() { b.radius } else { 0.0 });
    let travel = slip(lowest).cross(&lowest.normal).norm() + turning;
    let notable = NOTABLE * a.thickness.min(b.thickness);
    if travel < left.max(0.0) + 2.0 * notable {
        return None;
    }

    // Where the first will be as the second sees it. The points that it has will hold the two apart.
    let [own, other] = travels.map(|travel| Rotation3::new(travel.turn));
    let end = travels[0].center + travels[0].shift + own * (a.position - travels[0].center);
    let end =
        end - lowest.normal * (notable - left.min(0.0)) - travels[1].center - travels[1].shift;
    let (position, turn) = (travels[1].center + other.inverse() * end, other.inverse() * own);
    let moved = Convex { position, axes: turn * a.axes, ..*a };
    let there = pair::nearest(&moved, b, 0.0).filter(|point| point.gap < 0.0)?;
    let (at, far) = (a.position + turn.inverse() * (there.at - position), there.flipped().at);
    // A corner that is among the points already has only turned, which they follow.
    let is_known = |it: &Point| (it.at - at).norm().min((it.flipped().at - far).norm()) < notable;
    if points.iter().any(is_known) {
        return None;
    }
    let gap = there.normal.dot(&(far - at)).max(lowest.gap.min(0.0).next_up());
    Some(AimedPoint {
        obstacle: 0,
        point: Point { normal: there.normal, at, gap },
        far,
        true_gap: lowest.gap,
    })
}
