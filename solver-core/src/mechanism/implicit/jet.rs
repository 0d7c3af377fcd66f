//! A joint's motions with their first and second derivatives.
//!
//! They are by twelve changes: the shift of its first part in world axes and a turn in that part's
//! own axes, and the same of its second.

use crate::Vec3;
use crate::mechanism::joint::Six;
use crate::mechanism::{Joint, JointKind, PartState};
use nalgebra::{Matrix3, SMatrix, SVector};

#[derive(Clone, Copy)]
pub(super) struct Jet {
    pub value: f64,
    pub slopes: SVector<f64, 12>,
    pub bends: SMatrix<f64, 12, 12>,
}

/// A vector in world axes: so many times each part's centre, plus an arm that turns with each.
#[derive(Clone, Copy, Default)]
struct Carried {
    value: Vec3,
    centres: [f64; 2],
    arms: [Vec3; 2],
}

/// The two parts' own axes, as columns.
struct Pair([Matrix3<f64>; 2]);

impl Pair {
    fn slopes(&self, of: &Carried) -> SMatrix<f64, 3, 12> {
        let mut slopes = SMatrix::<f64, 3, 12>::zeros();
        for (end, axes) in self.0.iter().enumerate() {
            slopes.fixed_columns_mut::<3>(6 * end).fill_diagonal(of.centres[end]);
            slopes
                .fixed_columns_mut::<3>(6 * end + 3)
                .copy_from(&(-of.arms[end].cross_matrix() * axes));
        }
        slopes
    }

    fn dot(&self, a: &Carried, b: &Carried) -> Jet {
        let (of_a, of_b) = (self.slopes(a), self.slopes(b));
        let mut half = of_a.tr_mul(&of_b);
        for (end, axes) in self.0.iter().enumerate() {
            for (arm, other) in [(a.arms[end], b.value), (b.arms[end], a.value)] {
                // A turn `t` adds `t x (t x arm) / 2` to an arm.
                let (arm, other) = (axes.tr_mul(&arm), axes.tr_mul(&other));
                let mut block = half.fixed_view_mut::<3, 3>(6 * end + 3, 6 * end + 3);
                block += 0.5 * (arm * other.transpose() - Matrix3::identity() * arm.dot(&other));
            }
        }
        Jet {
            value: a.value.dot(&b.value),
            slopes: of_a.tr_mul(&b.value) + of_b.tr_mul(&a.value),
            bends: half + half.transpose(),
        }
    }
}

impl Jet {
    /// Of one of a joint's six motions, as [`crate::mechanism::joint::JointPose`] measures it, but
    /// for the whole turns of an angle.
    pub fn of_motion(joint: &Joint, motion: usize, parts: &[PartState]) -> Self {
        let states = joint.mounts.map(|it| it.part.map_or_else(PartState::default, |at| parts[at]));
        let pair = Pair(states.map(|it| it.orientation.to_rotation_matrix().into_inner()));
        let placed = joint.mounts.map(|mount| mount.placed(parts));
        let apart = Carried {
            value: placed[1].0 - placed[0].0,
            centres: [-1.0, 1.0],
            arms: [states[0].position - placed[0].0, placed[1].0 - states[1].position],
        };
        let axis = |end: usize, axis: usize, sign: f64| {
            let mut carried =
                Carried { value: placed[end].1 * Vec3::ith(axis, sign), ..Carried::default() };
            carried.arms[end] = carried.value;
            carried
        };
        match motion {
            _ if matches!(joint.kind, JointKind::Distance { .. }) => {
                pair.dot(&apart, &apart).root()
            }
            0..3 => pair.dot(&axis(0, motion, 1.0), &apart),
            3 => pair.dot(&axis(0, 1, -1.0), &axis(1, 2, 1.0)),
            4 => pair.dot(&axis(0, 0, 1.0), &axis(1, 2, 1.0)),
            _ => {
                let sine = pair.dot(&axis(0, 0, -1.0), &axis(1, 1, 1.0));
                match joint.kind.gauged() {
                    Some(5) => sine.angle(&pair.dot(&axis(0, 0, 1.0), &axis(1, 0, 1.0))),
                    _ => sine,
                }
            }
        }
    }

    /// Of the work of a force on a point of a part, which is the first of the two.
    pub fn of_force(part: &PartState, point: &Vec3, force: Vec3) -> Self {
        let pair = Pair([part.orientation.to_rotation_matrix().into_inner(); 2]);
        let arm = part.orientation * point;
        let point = Carried { value: arm, centres: [1.0, 0.0], arms: [arm, Vec3::zeros()] };
        pair.dot(&point, &Carried { value: force, ..Carried::default() })
    }

    /// Its slopes by one part's changes.
    pub fn on(&self, end: usize) -> Six {
        self.slopes.fixed_rows::<6>(6 * end).into_owned()
    }

    /// A spring whose ends meet has no direction.
    fn root(&self) -> Self {
        let value = self.value.sqrt();
        let per = if value > 0.0 { value.recip() } else { 0.0 };
        let slopes = self.slopes * (0.5 * per);
        Self { value, slopes, bends: (0.5 * self.bends - slopes * slopes.transpose()) * per }
    }

    /// The angle with this sine and that cosine.
    fn angle(&self, cosine: &Self) -> Self {
        let (s, c) = (self.value, cosine.value);
        let per = (s * s + c * c).recip();
        let slopes = (self.slopes * c - cosine.slopes * s) * per;
        let mixed = slopes * ((self.slopes * s + cosine.slopes * c) * per).transpose();
        let bends = (self.bends * c - cosine.bends * s) * per - mixed - mixed.transpose();
        Self { value: s.atan2(c), slopes, bends }
    }
}
