//! What the points of a general contact carry from step to step, as [`Memory`]s with annexes.

use super::ContactPoint;
use crate::{Memory, Vec3};
use bytemuck::{Pod, Zeroable};

/// A point takes over a history only from within this share of its body's radius.
pub const SAME_PLACE: f64 = 0.77;

/// One point's history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Past {
    /// On the partner, N.
    pub force: Vec3,
    /// On the partner, against rolling and spinning, N m.
    pub torque: Vec3,
    /// See [`Memory::rebound`].
    pub rebound: f32,
    /// See [`Memory::inherited`].
    pub inherited: f32,
    /// How far the contact has yielded for good, m.
    pub set: f32,
    pub spare: f32,
}

/// The contacts in a body's row of memories: each one's partner, its place from the body's centre
/// unless it is a plain sphere's, and its history.
#[inline]
pub fn read(row: &[Memory]) -> impl Iterator<Item = (u64, Option<Vec3>, Past)> {
    row.chunk_by(|_, next| next.is_annex()).map(|all| {
        let Memory { partner, force, rebound, inherited } = all[0];
        let (mut place, mut past) = (None, Past { force, rebound, inherited, ..Past::default() });
        for annex in &all[1..] {
            match annex.partner {
                Memory::PLACE => (place, past.set) = (Some(annex.force), annex.inherited),
                _ => past.torque = annex.force,
            }
        }
        (partner, place, past)
    })
}

/// Hands over the memories of a point, unless it has nothing to remember.
#[inline]
pub fn write(partner: u64, place: &Vec3, past: &Past, mut keep: impl FnMut(Memory)) {
    let Past { force, torque, rebound, inherited, set, .. } = *past;
    let twisted = torque != Vec3::zeros();
    if force != Vec3::zeros() || twisted || inherited > 0.0 || set > 0.0 {
        keep(Memory { partner, force, rebound, inherited });
        keep(Memory { partner: Memory::PLACE, force: *place, rebound: 0.0, inherited: set });
        if twisted {
            keep(Memory { partner: Memory::TORQUE, force: torque, ..Memory::default() });
        }
    }
}

/// Gives each history that `row` has of `partner` to the nearest of `points` within `range`, so that
/// the load is kept as points merge or part. The row is the holder's for `end` 0, and for 1 the
/// partner's. Returns whether it had any.
#[inline]
pub fn recall(
    points: &mut [ContactPoint],
    (row, end): (&[Memory], usize),
    partner: u64,
    range: f64,
) -> bool {
    let Some(first) = row.iter().position(|memory| memory.partner == partner) else { return false };
    let sign = if end == 0 { 1.0 } else { -1.0 };
    for (_, place, past) in read(&row[first..]).take_while(|(name, ..)| *name == partner) {
        let Some(place) = place else { continue };
        let (mut heir, mut least) = (None, range * range);
        for point in &mut *points {
            let distance = (point.arms[end] - place).norm_squared();
            if distance < least {
                (heir, least) = (Some(&mut point.past), distance);
            }
        }
        if let Some(heir) = heir {
            heir.force += past.force * sign;
            heir.torque += past.torque * sign;
            heir.rebound = heir.rebound.max(past.rebound);
            heir.inherited = heir.inherited.max(past.inherited);
            heir.set = heir.set.max(past.set);
        }
    }
    true
}
