//! The depth of an overlap, by van den Bergen's expanding polytope.
//!
//! The polytope need not start around the origin: its lowest face is pushed out first, even if the
//! origin is in front of it. So bodies that just touch, or just do not, are no special case.

use super::convex::direction;
use crate::Vec3;
use crate::shape::tangents;

/// A point of the set of differences, and the first body's share in it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Corner {
    pub at: Vec3,
    pub on_first: Vec3,
}

/// The weights of three corners where the line along `normal` through the origin meets their plane,
/// times their sum, which for their own cross product is `|normal|²`.
#[inline]
pub(super) fn weights([a, b, c]: [&Vec3; 3], normal: &Vec3) -> Vec3 {
    let (of_b, of_c) = ((c - a).cross(a).dot(normal), a.cross(&(b - a)).dot(normal));
    Vec3::new((b - a).cross(&(c - a)).dot(normal) - of_b - of_c, of_b, of_c)
}

const CORNERS: usize = 64;
const FACES: usize = 2 * CORNERS;

#[derive(Clone, Copy, Default)]
struct Face {
    corners: [u8; 3],
    normal: Vec3,
    offset: f64,
}

impl Face {
    fn new(all: &[Corner], corners: [u8; 3]) -> Self {
        let [a, b, c] = corners.map(|at| all[at as usize].at);
        match direction((b - a).cross(&(c - a))) {
            (_, 0.0) => Self { corners, normal: Vec3::zeros(), offset: f64::INFINITY },
            (normal, _) => Self { corners, normal, offset: normal.dot(&a) },
        }
    }

    /// Of its corners, where the line along `direction` through the origin meets it.
    fn weights(&self, all: &[Corner], direction: &Vec3) -> Vec3 {
        let weights = weights(self.corners.map(|at| &all[at as usize].at), direction);
        weights / weights.sum()
    }
}

/// The normal, the point on the first body, and the gap.
pub(super) fn deepest(
    corner: impl Fn(&Vec3) -> Corner,
    guess: &Vec3,
    size: f64,
) -> (Vec3, Vec3, f64) {
    let first = corner(&direction(*guess).0);
    // The corner that is farthest from the first, one way or the other.
    let across = |axis: &Vec3| {
        let [ahead, behind] = [corner(axis), corner(&-axis)];
        if axis.dot(&(ahead.at - first.at)) > axis.dot(&(first.at - behind.at)) {
            ahead
        } else {
            behind
        }
    };
    let second = across(&direction(*guess).0);
    let along = direction(second.at - first.at).0;
    let [one, other] = tangents(&along).map(|axis| across(&axis));
    let area = |third: &Corner| along.cross(&(third.at - first.at));
    let third = if area(&one).norm() > area(&other).norm() { one } else { other };
    let normal = area(&third).try_normalize(1e-9 * size).unwrap_or(tangents(&along)[0]);
    let fourth = across(&normal);
    let height = normal.dot(&(fourth.at - first.at));
    if height.abs() <= 1e-9 * size {
        return (normal, first.on_first, -normal.dot(&first.at));
    }
    let mut corners = [first; CORNERS];
    corners[1..4].copy_from_slice(&if height > 0.0 {
        [second, third, fourth]
    } else {
        [third, second, fourth]
    });
    let (mut faces, mut count) = ([Face::default(); FACES], 4);
    for (face, of) in faces.iter_mut().zip([[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]]) {
        *face = Face::new(&corners, of);
    }
    let (mut best, mut depth) = (faces[0], f64::INFINITY);
    for new in 4..CORNERS {
        let lower = |a: Face, b: &Face| if b.offset < a.offset { *b } else { a };
        let lowest = faces[1..count].iter().fold(faces[0], lower);
        corners[new] = corner(&lowest.normal);
        let reach = lowest.normal.dot(&corners[new].at);
        if reach < depth {
            (best, depth) = (lowest, reach);
        }
        if reach - lowest.offset < 1e-9 * size {
            break;
        }
        let seen = |face: &Face| face.normal.dot(&corners[new].at) - face.offset > 1e-11 * size;
        // Bit `to` of entry `from` is set for each side of a face that goes.
        let (mut sides, mut kept) = ([0u64; CORNERS], 0);
        for index in 0..count {
            let [a, b, c] = faces[index].corners.map(usize::from);
            if seen(&faces[index]) {
                [(a, b), (b, c), (c, a)].iter().for_each(|&(from, to)| sides[from] |= 1 << to);
            } else {
                faces[kept] = faces[index];
                kept += 1;
            }
        }
        count = kept;
        for from in 0..new {
            let mut rest = sides[from];
            while rest != 0 && count < FACES {
                let to = rest.trailing_zeros() as usize;
                if sides[to] >> from & 1 == 0 {
                    faces[count] = Face::new(&corners, [from as u8, to as u8, new as u8]);
                    count += 1;
                }
                rest &= rest - 1;
            }
        }
    }
    // The triangle that the normal passes through may be another, in or near the same plane.
    let near = faces[..count].iter().filter(|face| face.normal.dot(&best.normal) > 0.9);
    let weighed = near.chain([&best]).map(|face| (face, face.weights(&corners, &best.normal)));
    let (under, weights) = weighed.max_by(|a, b| a.1.min().total_cmp(&b.1.min())).expect("one");
    let weights = weights.sup(&Vec3::zeros());
    let share = |index: usize| corners[under.corners[index] as usize].on_first * weights[index];
    (best.normal, (0..3).map(share).sum::<Vec3>() / weights.sum(), -depth)
}
