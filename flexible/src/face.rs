//! A plate's middle surface about a place, and the points of its faces that contacts push on.

use crate::Vec3;
use crate::mesh::{Place, combine};
use crate::shape_functions::Factors;

/// The middle surface at a place. Its derivatives are by elements along x and y.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub position: Vec3,
    pub tangents: [Vec3; 2],
    /// By xx, yy and xy.
    pub seconds: [Vec3; 3],
}

/// A point of one of its faces, which turns with the normal.
#[derive(Clone, Copy, Debug, Default)]
pub struct FacePoint {
    /// Elements count along x first.
    pub element: usize,
    /// The numbers of that element's in the plate.
    pub coordinates: [usize; 12],
    pub position: Vec3,
    /// The plate's.
    pub normal: Vec3,
    value: Factors,
    first: [Factors; 2],
    /// How far it moves back for a unit slope along each direction.
    leans: [Vec3; 2],
}

impl Frame {
    /// Toward the side on which x turns anticlockwise into y.
    #[inline]
    pub fn normal(&self) -> Vec3 {
        self.tangents[0].cross(&self.tangents[1]).normalize()
    }
}

impl Place {
    #[inline]
    pub fn frame(&self, coordinates: &[Vec3]) -> Frame {
        let (own, functions) = (self.coordinates.map(|at| coordinates[at]), &self.functions);
        Frame {
            position: combine(&functions.value, &own),
            tangents: functions.first.each_ref().map(|factors| combine(factors, &own)),
            seconds: functions.second.each_ref().map(|factors| combine(factors, &own)),
        }
    }

    /// Where it is touched along the unit vector `outward`, in a plate of half this thickness. A force along
    /// that vector goes through the middle surface, as it does on a rounded edge.
    #[inline]
    pub fn face_point(&self, frame: &Frame, outward: &Vec3, half: f64) -> FacePoint {
        let [x, y] = &frame.tangents;
        let per_area = x.cross(y).norm().recip();
        let normal = x.cross(y) * per_area;
        let height = half * outward.dot(&normal);
        let lean = |dual: Vec3| (dual - outward * outward.dot(&dual)) * (height * per_area);
        FacePoint {
            element: self.element,
            coordinates: self.coordinates,
            position: frame.position + outward * (height * outward.dot(&normal)),
            value: self.functions.value,
            first: self.functions.first,
            normal,
            leans: [lean(y.cross(&normal)), lean(normal.cross(x))],
        }
    }
}

impl FacePoint {
    /// From the rates of its element's coordinates.
    #[inline]
    pub fn velocity(&self, rates: &[Vec3; 12]) -> Vec3 {
        let [x, y] = self.first.each_ref().map(|factors| self.normal.dot(&combine(factors, rates)));
        combine(&self.value, rates) - self.leans[0] * x - self.leans[1] * y
    }

    /// What a force on it does to those coordinates.
    #[inline]
    pub fn spread(&self, force: &Vec3) -> [Vec3; 12] {
        let [x, y] = self.leans.map(|lean| lean.dot(force));
        std::array::from_fn(|at| {
            force * self.value[at] - self.normal * (x * self.first[0][at] + y * self.first[1][at])
        })
    }
}
