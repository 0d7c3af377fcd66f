//! The convex hull of points, by Barber, Dobkin and Huhdanpaa's Quickhull.

use super::Flaw;
use crate::Vec3;

pub(super) const MOST_VERTICES: usize = 1000;

struct Facet {
    corners: [u32; 3],
    normal: Vec3,
    offset: f64,
    /// Points that are over it, and listed with no other.
    outside: Vec<Vec3>,
}

impl Facet {
    fn new(vertices: &[Vec3], corners: [u32; 3]) -> Self {
        let [a, b, c] = corners.map(|at| vertices[at as usize]);
        let normal = (b - a).cross(&(c - a)).normalize();
        Self { corners, normal, offset: normal.dot(&a), outside: Vec::new() }
    }

    fn height(&self, point: &Vec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// Vertices, and triangles that are anticlockwise from outside. No point is outside them by more
/// than about `slack`.
pub(super) fn wrap(points: &[Vec3], slack: f64) -> Result<(Vec<Vec3>, Vec<[u32; 3]>), Flaw> {
    let mut vertices = tetrahedron(points, 100.0 * slack).ok_or(Flaw::FlatHull)?;
    let (mut facets, mut loose) = (Vec::new(), points.to_vec());
    let mut fresh = vec![[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]];
    loop {
        facets.extend(fresh.drain(..).map(|corners| Facet::new(&vertices, corners)));
        for point in loose.drain(..) {
            if let Some(facet) = facets.iter_mut().rev().find(|it| it.height(&point) > slack) {
                facet.outside.push(point);
            }
        }
        let over = facets.iter().flat_map(|it| it.outside.iter().map(|at| (it.height(at), *at)));
        let Some((_, apex)) = over.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        if facets.len() >= 2 * MOST_VERTICES - 4 {
            return Err(Flaw::LargeHull);
        }
        let mut sides = Vec::new();
        for mut facet in facets.extract_if(.., |facet| facet.height(&apex) > 1e-5 * slack) {
            let [a, b, c] = facet.corners;
            sides.extend([[a, b], [b, c], [c, a]]);
            loose.append(&mut facet.outside);
        }
        let horizon = sides.iter().filter(|&&[from, to]| !sides.contains(&[to, from]));
        fresh.extend(horizon.map(|&[from, to]| [from, to, vertices.len() as u32]));
        vertices.push(apex);
    }
    let mut used: Vec<u32> = facets.iter().flat_map(|facet| facet.corners).collect();
    used.sort_unstable();
    used.dedup();
    let renumbered = |old: u32| used.partition_point(|&at| at < old) as u32;
    let triangles = facets.iter().map(|facet| facet.corners.map(renumbered)).collect();
    Ok((used.iter().map(|&at| vertices[at as usize]).collect(), triangles))
}

/// Four of the points, far apart and right-handed, unless all are within `least` of a plane.
fn tetrahedron(points: &[Vec3], least: f64) -> Option<Vec<Vec3>> {
    let longest =
        |all: &[Vec3]| (0..all.len()).max_by(|&a, &b| all[a].norm().total_cmp(&all[b].norm()));
    let mut corners = vec![points[longest(points)?]];
    let mut rest: Vec<Vec3> = points.iter().map(|at| at - corners[0]).collect();
    for _ in 0..3 {
        let index = longest(&rest)?;
        let axis = rest[index].try_normalize(least)?;
        rest.iter_mut().for_each(|at| *at -= axis * axis.dot(at));
        corners.push(points[index]);
    }
    let [a, b, c] = [1, 2, 3].map(|index| corners[index] - corners[0]);
    if a.cross(&b).dot(&c) < 0.0 {
        corners.swap(1, 2);
    }
    Some(corners)
}
