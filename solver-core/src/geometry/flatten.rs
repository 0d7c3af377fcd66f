//! Making the flat faces of a mesh flat again, after a file has rounded their corners.

use crate::Vec3;
use nalgebra::Matrix3;
use std::collections::{BTreeMap, HashMap};

/// No error is taken to be over this share of the median side of the triangles.
const COARSEST: f64 = 0.02;

/// Holds a corner back from sliding far along planes that are all but parallel.
const DAMPING: f64 = 1e-6;

/// Moves the corners of every stretch of triangles that is flat to within `error` into one plane.
/// `error` is the most that rounding can have changed a coordinate, for each axis. A stretch that
/// curves, however gently, stays as it is.
pub fn flatten(triangles: &mut [[Vec3; 3]], error: Vec3) {
    let mut sides: Vec<f64> = triangles.iter().map(|[a, b, _]| (b - a).norm()).collect();
    if sides.is_empty() || error == Vec3::zeros() {
        return;
    }
    let median = *sides.select_nth_unstable_by(triangles.len() / 2, f64::total_cmp).1;
    let error = error.map(|it| it.min(COARSEST * median).max(1e-9 * median));
    let vertices = weld(triangles, &error);

    let mut planes: HashMap<u32, Vec<(Vec3, f64)>> = HashMap::new();
    for stretch in stretches(triangles, &vertices, &error).values().filter(|it| it.len() > 1) {
        let Some(plane) = fit(stretch.iter().map(|&index| &triangles[index]), &error) else {
            continue;
        };
        for vertex in stretch.iter().flat_map(|&index| vertices[index]) {
            let of_vertex = planes.entry(vertex).or_default();
            of_vertex.extend((of_vertex.last() != Some(&plane)).then_some(plane));
        }
    }
    for (corner, vertex) in triangles.as_flattened_mut().iter_mut().zip(vertices.as_flattened()) {
        let Some(planes) = planes.get(vertex) else { continue };
        let (mut spread, mut pull) = (Matrix3::identity() * DAMPING, Vec3::zeros());
        for (normal, level) in planes {
            spread += normal * normal.transpose();
            pull += normal * (level - normal.dot(corner));
        }
        if pull.norm() > 1e-6 * error.max() {
            *corner += spread.try_inverse().unwrap_or_default() * pull;
        }
    }
}

/// Numbers the corners, alike if they may be one point that was rounded two ways.
fn weld(triangles: &[[Vec3; 3]], error: &Vec3) -> Vec<[u32; 3]> {
    let (apart, mut points) = (2.01 * error, Vec::<Vec3>::new());
    let (mut known, mut cells) = (HashMap::new(), HashMap::<[i64; 3], Vec<u32>>::new());
    let cell = |at: Vec3| at.component_div(&(16.0 * apart)).map(|it| it.round() as i64);
    let mut number = |at: Vec3| {
        let (low, high) = (cell(at - apart), cell(at + apart));
        let is_same = |&&it: &&u32| (points[it as usize] - at).abs() <= apart;
        let near = (low.x..=high.x).flat_map(|x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z]))
        });
        near.filter_map(|it| cells.get(&it)).flatten().find(is_same).copied().unwrap_or_else(|| {
            cells.entry(cell(at).into()).or_default().push(points.len() as u32);
            points.push(at);
            points.len() as u32 - 1
        })
    };
    let mut look_up = |at: Vec3| *known.entry(at.map(f64::to_bits)).or_insert_with(|| number(at));
    triangles.iter().map(|corners| corners.map(&mut look_up)).collect()
}

/// The sets of triangles that join along sides whose creases rounding explains.
fn stretches(
    triangles: &[[Vec3; 3]],
    vertices: &[[u32; 3]],
    error: &Vec3,
) -> BTreeMap<usize, Vec<usize>> {
    // Its normal, and the most that rounding can have tilted that.
    let facing = |[a, b, c]: &[Vec3; 3]| {
        let (across, around) =
            ((b - a).cross(&(c - a)), (b - a).norm() + (c - b).norm() + (a - c).norm());
        let normal = across.try_normalize(0.0)?;
        Some((normal, normal.abs().dot(error) * around / across.norm())).filter(|it| it.1 < 0.3)
    };
    let facings: Vec<_> = triangles.iter().map(facing).collect();
    let mut leaders: Vec<usize> = (0..triangles.len()).collect();
    let leader = |leaders: &mut [usize], mut index: usize| {
        while leaders[index] != index {
            leaders[index] = leaders[leaders[index]];
            index = leaders[index];
        }
        index
    };
    let mut sides: Vec<([u32; 2], usize)> = Vec::new();
    for (index, &[a, b, c]) in vertices.iter().enumerate() {
        sides.extend([[a, b], [b, c], [c, a]].map(|[p, q]| ([p.min(q), p.max(q)], index)));
    }
    sides.sort_unstable();
    for shared in sides.chunk_by(|a, b| a.0 == b.0) {
        for (nth, &(_, one)) in shared.iter().enumerate() {
            for &(_, other) in shared[nth + 1..].iter().take(8) {
                if let (Some(a), Some(b)) = (facings[one], facings[other])
                    && a.0.cross(&b.0).norm() <= a.1 + b.1
                {
                    let joined = leader(&mut leaders, one);
                    leaders[joined] = leader(&mut leaders, other);
                }
            }
        }
    }
    let mut all = BTreeMap::<usize, Vec<usize>>::new();
    (0..triangles.len()).for_each(|it| all.entry(leader(&mut leaders, it)).or_default().push(it));
    all
}

/// The normal and level of the plane that fits the corners best, if it has them all within rounding.
fn fit<'a>(
    triangles: impl Iterator<Item = &'a [Vec3; 3]> + Clone,
    error: &Vec3,
) -> Option<(Vec3, f64)> {
    let corners = triangles.flatten();
    let first = corners.clone().next()?;
    let mean = corners.clone().map(|at| at - first).sum::<Vec3>() / corners.clone().count() as f64;
    let arms = corners.map(|at| at - first - mean);
    let axes =
        arms.clone().map(|arm| arm * arm.transpose()).sum::<Matrix3<f64>>().symmetric_eigen();
    let normal: Vec3 = axes.eigenvectors.column(axes.eigenvalues.imin()).into();
    let worst = arms.map(|arm| arm.dot(&normal).abs()).fold(0.0, f64::max);
    (worst <= 2.0 * normal.abs().dot(error)).then(|| (normal, normal.dot(&(first + mean))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A strip over these points of x and z, rounded to `1e-5`, and what flattening makes of it.
    fn strip(section: impl Fn(f64) -> [f64; 2]) -> [Vec<[Vec3; 3]>; 2] {
        let at = |nth: u32, y: f64| {
            let [x, z] = section(nth.into());
            Vec3::new(x, y, z).map(|it| (it * 1e5).round() / 1e5)
        };
        let quad = |n| [at(n + 1, 0.0), at(n, 0.1)].map(|it| [at(n, 0.0), it, at(n + 1, 0.1)]);
        let rounded: Vec<_> = (0..200).flat_map(quad).collect();
        let mut flat = rounded.clone();
        flatten(&mut flat, Vec3::repeat(5e-6));
        [rounded, flat]
    }

    #[test]
    fn both_sides_of_a_valley_become_flat_and_still_join() {
        let [rounded, flat] = strip(|nth| [0.0123456 * nth, 0.00456789 * (nth - 100.0).abs()]);
        for side in flat.chunks(200) {
            let [a, b, c] = side[0];
            let normal = (b - a).cross(&(c - a)).normalize();
            assert!(side.as_flattened().iter().all(|at| normal.dot(&(at - a)).abs() < 1e-9));
        }
        assert_eq!(flat[198][2], flat[201][1]);
        let moves =
            rounded.as_flattened().iter().zip(flat.as_flattened()).map(|(a, b)| (a - b).norm());
        assert!(moves.fold(0.0, f64::max) < 1e-5);
    }

    #[test]
    fn a_gentle_curve_is_left_alone() {
        let [rounded, flat] = strip(|nth| [0.01 * nth, 1e-6 * nth * nth]);
        assert_eq!(rounded, flat);
    }
}
