//! The nodes of a profile that is given by points.

use nalgebra::Vector2;

/// Cuts the line through some points into elements of equal length, and gives each node its point
/// and its slope. The line is smooth: between two points it is a cubic, and at each it runs along the
/// parabola through that point and its neighbours.
pub fn profile_nodes(points: &[[f64; 2]], elements: usize) -> Vec<[[f64; 2]; 2]> {
    let points: Vec<Vector2<f64>> = points.iter().map(|&point| point.into()).collect();
    let chords: Vec<_> = points.windows(2).map(|two| two[1] - two[0]).collect();
    let slope = |at: usize| {
        let Some(first) = chords.len().checked_sub(2).map(|last| at.saturating_sub(1).min(last))
        else {
            return chords[0].normalize();
        };
        let (a, b) = (chords[first], chords[first + 1]);
        let bend = (b.normalize() - a.normalize()) / (a.norm() + b.norm());
        a.normalize() + bend * [-a.norm(), a.norm(), a.norm() + 2.0 * b.norm()][at - first]
    };
    let length = chords.iter().map(Vector2::norm).sum::<f64>() / elements as f64;
    let node = |node: usize| {
        let (mut at, mut left) = (0, node as f64 * length);
        while at + 1 < chords.len() && left > chords[at].norm() {
            (at, left) = (at + 1, left - chords[at].norm());
        }
        let (chord, span) = (chords[at], chords[at].norm());
        let (t, [from, to]) = (left / span, [at, at + 1].map(|end| slope(end) * span - chord));
        let point = points[at] + chord * t + (from * (1.0 - t) - to * t) * (t * (1.0 - t));
        let rate = chord + from * ((1.0 - t) * (1.0 - 3.0 * t)) + to * (t * (3.0 * t - 2.0));
        [point.into(), (rate * (length / span)).into()]
    };
    (0..=elements).map(node).collect()
}
