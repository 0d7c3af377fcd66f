//! Convex polyhedra.

use super::Flaw;
use super::wrap::wrap;
use crate::Vec3;
use crate::geometry::Aabb;
use std::collections::BTreeMap;

/// A convex polyhedron about its centre of mass.
#[derive(Clone, Debug)]
pub struct Hull {
    pub vertices: Vec<Vec3>,
    pub faces: Vec<Face>,
    pub edges: Vec<Edge>,
    /// The least distance between two parallel planes that hold it, m.
    pub width: f64,
}

#[derive(Clone, Debug)]
pub struct Face {
    /// Of unit length, outwards.
    pub normal: Vec3,
    /// Of its plane from the origin, m.
    pub offset: f64,
    /// Anticlockwise from outside.
    pub corners: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub ends: [u32; 2],
    /// The first has the ends in this order among its corners.
    pub faces: [u32; 2],
}

/// Triangles make one face if they are in one plane to this share of the hull's size, which covers
/// the rounding in mesh files.
const FLAT: f64 = 1e-6;

impl Hull {
    /// The hull of finite points, and where its centre of mass was among them.
    pub(super) fn around(
        points: &[Vec3],
        center_of: fn(Vec<[Vec3; 3]>) -> Vec3,
    ) -> Result<(Self, Vec3), Flaw> {
        let bounds = Aabb::around(points.iter().copied());
        let slack = FLAT * bounds.size().max();
        let points: Vec<Vec3> = points.iter().map(|at| at - bounds.center()).collect();
        let (vertices, triangles) = wrap(&points, slack)?;
        let corners = |triangle: &[u32; 3]| triangle.map(|at| vertices[at as usize]);
        let center = center_of(triangles.iter().map(corners).collect());
        let vertices = vertices.iter().map(|at| at - center).collect();
        let mut hull =
            Self::of_triangles(vertices, triangles, slack).ok_or(Flaw::DegenerateHull)?;
        let holds = |face: &Face| {
            let within = |at: &Vec3| face.normal.dot(&(at - center)) <= face.offset + 10.0 * slack;
            face.offset > 0.0 && points.iter().all(within)
        };
        if !hull.faces.iter().all(holds) {
            return Err(Flaw::DegenerateHull);
        }
        hull.width = hull.least_width();
        Ok((hull, bounds.center() + center))
    }

    /// Joins triangles into faces, from the largest on. None unless they make a closed surface.
    fn of_triangles(vertices: Vec<Vec3>, mut triangles: Vec<[u32; 3]>, slack: f64) -> Option<Self> {
        let at = |index: u32| vertices[index as usize];
        let area = |&[a, b, c]: &[u32; 3]| (at(b) - at(a)).cross(&(at(c) - at(a)));
        let sides = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
        triangles.sort_by(|a, b| area(b).norm_squared().total_cmp(&area(a).norm_squared()));
        let owners: BTreeMap<[u32; 2], usize> = (triangles.iter().enumerate())
            .flat_map(|(index, triangle)| sides(*triangle).map(|side| (side, index)))
            .collect();
        let across = |[from, to]: [u32; 2]| owners.get(&[to, from]).copied();
        let (mut faces, mut labels) = (Vec::new(), vec![None; triangles.len()]);
        for seed in 0..triangles.len() {
            if labels[seed].is_some() {
                continue;
            }
            let normal = area(&triangles[seed]).try_normalize(0.0)?;
            let offset = normal.dot(&at(triangles[seed][0]));
            let flush = |&corner: &u32| (normal.dot(&at(corner)) - offset).abs() <= slack;
            let (mut open, mut corners) = (vec![seed], Vec::new());
            while let Some(index) = open.pop() {
                if labels[index].is_none() && triangles[index].iter().all(flush) {
                    labels[index] = Some(faces.len() as u32);
                    corners.extend(triangles[index]);
                    for side in sides(triangles[index]) {
                        open.push(across(side)?);
                    }
                }
            }
            faces.push(Face {
                normal,
                offset,
                corners: outline(&vertices, corners, &normal, slack),
            });
        }
        let mut edges = Vec::new();
        for (&ends, &owner) in owners.iter().filter(|(ends, _)| ends[0] < ends[1]) {
            let faces = [labels[owner]?, labels[across(ends)?]?];
            if faces[0] != faces[1] {
                edges.push(Edge { ends, faces });
            }
        }
        Some(Self { vertices, faces, edges, width: 0.0 })
    }

    /// The planes touch a face, or else two edges.
    fn least_width(&self) -> f64 {
        let width = |direction: Vec3| {
            let heights = self.vertices.iter().map(|at| at.dot(&direction));
            heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min)
        };
        let mut least = self.faces.iter().map(|face| width(face.normal)).fold(f64::MAX, f64::min);
        let normals = |edge: &Edge| edge.faces.map(|face| self.faces[face as usize].normal);
        for (index, edge) in self.edges.iter().enumerate() {
            let ([a, b], along) = (normals(edge), self.along(edge));
            for other in &self.edges[..index] {
                let ([c, d], across) = (normals(other), self.along(other));
                if c.dot(&along) * d.dot(&along) < 0.0 && a.dot(&across) * b.dot(&across) < 0.0 {
                    least = along.cross(&across).try_normalize(0.0).map_or(least, width).min(least);
                }
            }
        }
        least
    }

    /// From an edge's first end to its second.
    pub(super) fn along(&self, edge: &Edge) -> Vec3 {
        self.vertices[edge.ends[1] as usize] - self.vertices[edge.ends[0] as usize]
    }

    /// The faces, cut up.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        self.faces.iter().flat_map(|Face { corners, .. }| {
            corners[1..].windows(2).map(|side| [corners[0], side[0], side[1]])
        })
    }
}

/// Those of a face's vertices that are corners of it, anticlockwise.
fn outline(vertices: &[Vec3], mut corners: Vec<u32>, normal: &Vec3, slack: f64) -> Vec<u32> {
    corners.sort_unstable();
    corners.dedup();
    let at = |index: u32| vertices[index as usize];
    let center = corners.iter().map(|&index| at(index)).sum::<Vec3>() / corners.len() as f64;
    let [x, y] = super::tangents(normal);
    let angle = |index: u32| (at(index) - center).dot(&y).atan2((at(index) - center).dot(&x));
    corners.sort_by(|&a, &b| angle(a).total_cmp(&angle(b)));
    while corners.len() > 3 {
        let blunt = |&index: &usize| {
            let [a, b, c] = [0, 1, 2].map(|next| at(corners[(index + next) % corners.len()]));
            (b - a).cross(&(c - b)).dot(normal) <= slack * (c - a).norm()
        };
        let Some(before) = (0..corners.len()).find(blunt) else { break };
        corners.remove((before + 1) % corners.len());
    }
    corners
}
