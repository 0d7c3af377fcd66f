//! Triangle meshes.

use super::Aabb;
use super::profile::nearest_on_segment;
use super::tree::{BoxTree, Centre, order_in_space};
use crate::Vec3;
use std::cell::Cell;

/// Loose triangles with a tree to find them by. They need not join up or face one way.
#[derive(Clone, Debug)]
pub struct Mesh {
    triangles: Vec<[Vec3; 3]>,
    /// For each of those, its place among those that were given.
    numbers: Vec<u32>,
    tree: BoxTree,
}

impl Mesh {
    /// The corners must be finite. A triangle without area acts as its edges.
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let centre = |([a, b, c], index): (&[Vec3; 3], u32)| Centre {
            at: ((a + b + c) / 3.0).cast().into(),
            index,
        };
        let mut centres: Vec<Centre> = triangles.iter().zip(0..).map(centre).collect();
        order_in_space(&mut centres, 1, |count| count / 2);
        let triangles: Vec<_> =
            centres.iter().map(|centre| triangles[centre.index as usize]).collect();
        let mut tree = BoxTree::default();
        tree.rebuild(triangles.len(), &|all| all.start.midpoint(all.end), &|index| {
            Aabb::around(triangles[index])
        });
        Self { triangles, numbers: centres.iter().map(|centre| centre.index).collect(), tree }
    }

    /// The triangles in the order in which they were given.
    pub fn as_given(&self) -> Vec<[Vec3; 3]> {
        let mut given = self.triangles.clone();
        self.numbers.iter().zip(&self.triangles).for_each(|(&at, it)| given[at as usize] = *it);
        given
    }

    /// The place in that order of the triangle that is nearest to a point.
    pub fn nearest(&self, point: &Vec3) -> usize {
        let (least, mut nearest) = (Cell::new(f64::INFINITY), 0);
        // A narrow search soon finds a triangle, which cuts the wide one short.
        for range in [0.0, 1e-4, 1e-2, f64::INFINITY].map(|it| it * self.bounds().size().max()) {
            let may_be_nearer = |bounds: &Aabb| {
                (point.sup(&bounds.min).inf(&bounds.max) - point).norm() <= least.get().min(range)
            };
            self.tree.visit(0, &may_be_nearer, &mut |index| {
                let distance = (nearest_on_triangle(&self.triangles[index], point) - point).norm();
                if distance < least.get() {
                    least.set(distance);
                    nearest = self.numbers[index] as usize;
                }
            });
            if least.get() <= range {
                break;
            }
        }
        nearest
    }

    /// In the order of the tree.
    pub fn triangles(&self) -> &[[Vec3; 3]] {
        &self.triangles
    }

    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// The greatest product of a corner with `direction`.
    pub(crate) fn extent(&self, direction: &Vec3) -> f64 {
        let most = Cell::new(f64::MIN);
        let may_pass = |bounds: &Aabb| bounds.farthest(direction).dot(direction) > most.get();
        self.tree.visit(0, &may_pass, &mut |index| {
            most.set(
                self.triangles[index].iter().map(|at| at.dot(direction)).fold(most.get(), f64::max),
            )
        });
        most.get()
    }

    /// Whether the box of any triangle meets `near`.
    pub(crate) fn may_meet(&self, near: &Aabb) -> bool {
        let met = Cell::new(false);
        self.tree.visit(0, &|bounds| !met.get() && bounds.meets(near), &mut |_| met.set(true));
        met.get()
    }

    /// Calls `each` with every triangle whose box meets `near`.
    pub fn visit<'a>(&'a self, near: &Aabb, mut each: impl FnMut(&'a [Vec3; 3])) {
        self.tree.visit(0, &|bounds| bounds.meets(near), &mut |index| each(&self.triangles[index]));
    }
}

/// The point of a triangle that is nearest to `point`.
pub(crate) fn nearest_on_triangle(&[a, b, c]: &[Vec3; 3], point: &Vec3) -> Vec3 {
    let normal = (b - a).cross(&(c - a));
    let edges = [[a, b], [b, c], [c, a]];
    let over_face =
        edges.iter().all(|[from, to]| (to - from).cross(&(point - from)).dot(&normal) > 0.0);
    // The normal of a sliver is rounding noise.
    let sliver = normal.norm_squared() <= 1e-20 * (b - a).norm_squared() * (c - a).norm_squared();
    if over_face && !sliver {
        return point - normal * ((point - a).dot(&normal) / normal.norm_squared());
    }
    let nearer = |p: Vec3, q: Vec3| {
        if (q - point).norm_squared() < (p - point).norm_squared() { q } else { p }
    };
    let [p, q, r] = edges.map(|edge| nearest_on_segment(&edge, point));
    nearer(nearer(p, q), r)
}
