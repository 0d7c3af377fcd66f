//! The rows of a [`super::Rig`], and the laws of its contacts and bounds.

use crate::contact::YIELDING;
use crate::pass::SubstepLaw;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Stands for no limit in arithmetic, which infinity would spoil.
pub const HUGE: f64 = 1e150;

/// Some of the rig's speeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "Run")]
pub struct Span {
    pub first: u32,
    pub count: u32,
}

/// A direction in which an impulse acts. In substep `k` the speed along it is `rate + k ramp`,
/// plus the speeds of its spans times its weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "RigRow")]
pub struct Row {
    /// An empty one comes last.
    pub spans: [Span; 2],
    /// The first of its weights. Those of the second span follow those of the first.
    pub weights: u64,
    pub rate: f64,
    pub ramp: f64,
    /// At least the change of that speed for a unit impulse, and not 0.
    pub mobility: f64,
    /// In the current substep.
    pub impulse: f64,
    /// The sum over the substeps before.
    pub before: f64,
}

/// A point of contact of a part with another or with a wall. Its rows are the normal and two
/// tangents, and perhaps turns about those three. Impulses are those of one substep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[doc(alias = "RigTouch")]
pub struct Touch {
    pub row: u32,
    /// 3 or 6.
    pub count: u32,
    /// At the start of the current substep, m.
    pub gap: f64,
    /// What its overlap is measured against, m.
    pub diameter: f64,
    pub friction: f64,
    pub restitution: f64,
    /// The speed of approach in the substep before, m/s.
    pub approach: f64,
    /// The rebound that closing in the current substep would earn, m/s.
    pub armed: f64,
    /// The one that is due in it, m/s.
    pub rebound: f64,
    /// The greatest torques over the push, m.
    pub spinning: f64,
    pub rolling: f64,
    /// The impulse that pulls across a gap under `range`, m.
    pub cohesion: f64,
    pub range: f64,
    /// The greatest impulse that pushes.
    pub crushing: f64,
    /// The impulse for a unit overlap; 0 unless it is compliant.
    pub stiffness: f64,
    /// The dashpot over the stiffness, s.
    pub damping: f64,
    /// How far it has yielded in this step, m.
    pub set: f64,
    /// See [`crate::contact::ContactPoint::nudge`].
    pub nudge: f64,
}

/// A brake, limit, spring or weak motor. Within its bounds, the impulse is that for which
/// `speed + bias + softness impulse` is 0. The bias is `value` times a gain, and at most
/// `sqrt(braking |value|)` in size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bound {
    pub row: u64,
    /// How far its coordinate is from where it should be, at the start of the current substep.
    pub value: f64,
    /// For a value that is positive, and for one that is not, 1/s.
    pub gains: [f64; 2],
    pub braking: f64,
    pub softness: f64,
    pub least: f64,
    pub most: f64,
}

impl Span {
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

impl Row {
    #[inline(always)]
    pub fn speed(&self, substep: f64, weights: &[f64], speeds: &[f64]) -> f64 {
        let (mut sum, mut weights) =
            (self.rate + substep * self.ramp, &weights[self.weights as usize..]);
        for span in self.spans.iter().take_while(|span| span.count > 0) {
            sum = speeds[span.range()].iter().zip(weights).fold(sum, |sum, (z, w)| sum + z * w);
            weights = &weights[span.count as usize..];
        }
        sum
    }

    #[inline(always)]
    pub fn kick(&self, impulse: f64, weights: &[f64], speeds: &mut [f64]) {
        let mut weights = &weights[self.weights as usize..];
        for span in self.spans.iter().take_while(|span| span.count > 0) {
            speeds[span.range()].iter_mut().zip(weights).for_each(|(z, w)| *z += impulse * w);
            weights = &weights[span.count as usize..];
        }
    }

    #[inline(always)]
    pub fn set(&mut self, impulse: f64, weights: &[f64], speeds: &mut [f64]) {
        if impulse != self.impulse {
            self.kick(impulse - self.impulse, weights, speeds);
            self.impulse = impulse;
        }
    }
}

impl Touch {
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.row as usize..(self.row + self.count) as usize
    }

    #[inline]
    pub fn pull(&self) -> f64 {
        if self.gap < self.range { self.cohesion } else { 0.0 }
    }

    /// Whether its overlap is the material's own, and no error.
    pub fn gives_way(&self, normal: &Row) -> bool {
        self.stiffness > 0.0 || normal.impulse + self.cohesion >= YIELDING * self.crushing
    }

    /// Ends a substep in which it parted at this speed.
    #[inline]
    pub fn advance(&mut self, parting: f64, law: &SubstepLaw) {
        (self.gap, self.approach) = (self.gap + law.substep * parting, -parting);
        if -self.gap * self.stiffness > self.crushing {
            let yielded = -self.gap - self.crushing / self.stiffness;
            (self.gap, self.set) = (self.gap + yielded, self.set + yielded);
        }
    }

    /// Newton's law of impact, as for grains: a contact that closed in the last substep parts in
    /// this one, at its restitution times its speed of approach in the one before that.
    #[inline]
    pub fn arm(&mut self, rows: &[Row], law: &SubstepLaw) {
        let closed = rows[self.row as usize].impulse + self.pull() > 0.0;
        let strikes = !closed && self.approach > law.slowest_bounce;
        self.rebound = if closed { self.armed } else { 0.0 };
        self.armed = if strikes { self.restitution * self.approach } else { 0.0 };
    }

    /// Solves its own `rows` in turn, with everything else held.
    #[inline]
    pub fn solve(
        &self,
        rows: &mut [Row],
        (substep, law): (f64, &SubstepLaw),
        weights: &[f64],
        speeds: &mut [f64],
    ) {
        let Row { mobility, impulse, .. } = rows[0];
        // As it would be without the push.
        let parting = rows[0].speed(substep, weights, speeds) - mobility * (impulse + self.pull());
        let push = if self.stiffness > 0.0 {
            let closed = if self.gap > 0.0 { 0.0 } else { self.stiffness };
            -closed * (self.gap + self.damping * parting) / (1.0 + closed * self.damping * mobility)
        } else if self.rebound > 0.0 {
            (self.rebound - parting) / mobility
        } else if self.gap > 0.0 {
            -(parting + self.gap / law.substep) / mobility
        } else {
            let out = (-(self.gap + law.slop) * law.recovery / law.substep).max(0.0);
            law.keep * (out.min(law.fastest_push) + self.nudge - parting) / mobility
        };
        let push = push.max(0.0).min(self.crushing);
        rows[0].set(push - self.pull(), weights, speeds);
        resist(&mut rows[1..3], self.friction * push, substep, weights, speeds);
        if self.count > 3 {
            resist(&mut rows[3..4], self.spinning * push, substep, weights, speeds);
            resist(&mut rows[4..6], self.rolling * push, substep, weights, speeds);
        }
    }
}

/// Coulomb's law on one or two rows of the same mobility, whose impulse is at most `limit` long.
#[inline(always)]
fn resist(rows: &mut [Row], limit: f64, substep: f64, weights: &[f64], speeds: &mut [f64]) {
    let (mut grip, mut scale) = ([0.0; 2], 1.0);
    if limit > 0.0 {
        for (grip, row) in grip.iter_mut().zip(&*rows) {
            *grip = row.impulse - row.speed(substep, weights, speeds) / row.mobility;
        }
        let squared = grip[0] * grip[0] + grip[1] * grip[1];
        if squared > limit * limit {
            scale = limit / squared.sqrt();
        }
    }
    rows.iter_mut().zip(grip).for_each(|(row, grip)| row.set(grip * scale, weights, speeds));
}

impl Bound {
    /// The new impulse of its row, which has this speed.
    #[inline]
    pub fn answer(&self, row: &Row, speed: f64) -> f64 {
        let (size, gain) = (self.value.abs(), self.gains[usize::from(self.value <= 0.0)]);
        let bias = (size * gain).min((self.braking * size).sqrt()).copysign(self.value);
        let wanted = (row.mobility * row.impulse - speed - bias) / (row.mobility + self.softness);
        wanted.max(self.least).min(self.most)
    }
}
