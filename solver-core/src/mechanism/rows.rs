//! The rows of a [`super::Rig`], and its contact points and bounds.

use crate::contact::impact::Impact;
use crate::contact::law::{PairLaws, PointState, Substep, TwistState};
use crate::contact::spring::Spring;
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

/// A contact point of a part with another or with a wall. Its rows are the normal and two
/// tangents, and perhaps turns about those three.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RigPoint {
    pub row: u32,
    /// 3 or 6.
    pub count: u32,
    /// Before the current substep, without the set, m.
    pub gap: f64,
    /// The same at the start of the step.
    pub first_gap: f64,
    /// How far it has yielded for good, m.
    pub set: f64,
    /// What its overlap is measured against, m.
    pub diameter: f64,
    pub friction: f64,
    /// See [`crate::contact::ContactPoint::nudge`].
    pub nudge: f64,
    /// What a unit impulse along the normal adds to the speeds along the two tangents.
    pub coupling: [f64; 2],
    /// The share of its normal row's `rate` and `ramp` that comes of turning. No impulse works on it.
    pub turning: [f64; 2],
    pub laws: PairLaws<f64>, // as RigLaws
    pub spring: Spring<f64>, // as RigSpring
    pub impact: Impact<f64>, // as RigImpact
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
    /// 1 if the joints allow no motion along its row.
    pub is_held: u32,
    /// 1 in the first bound once the iterations of a pass have run out.
    pub is_unsettled: u32,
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

    /// What a `change` of the speeds adds to that.
    #[inline(always)]
    pub fn response(&self, weights: &[f64], change: &[f64]) -> f64 {
        Self { rate: 0.0, ..*self }.speed(0.0, weights, change)
    }

    /// [`Self::speed`] of the first three rows, which have the same spans.
    #[inline(always)]
    pub fn speeds(rows: &[Self], substep: f64, weights: &[f64], speeds: &[f64]) -> [f64; 3] {
        let start = |row: &Self| (row.rate + substep * row.ramp, &weights[row.weights as usize..]);
        let [(mut x, of_x), (mut y, of_y), (mut z, of_z)] =
            [start(&rows[0]), start(&rows[1]), start(&rows[2])];
        let mut weights = of_x.iter().zip(of_y).zip(of_z);
        for span in rows[0].spans {
            for (speed, ((a, b), c)) in speeds[span.range()].iter().zip(&mut weights) {
                (x, y, z) = (x + speed * a, y + speed * b, z + speed * c);
            }
        }
        [x, y, z]
    }

    /// [`Self::set`] for the same three.
    #[inline(always)]
    fn set_all(rows: &mut [Self], impulses: [f64; 3], weights: &[f64], speeds: &mut [f64]) {
        let mut change = |at: usize| {
            let old = std::mem::replace(&mut rows[at].impulse, impulses[at]);
            (impulses[at] - old, &weights[rows[at].weights as usize..])
        };
        let [(x, of_x), (y, of_y), (z, of_z)] = [change(0), change(1), change(2)];
        if (x, y, z) == (0.0, 0.0, 0.0) {
            return;
        }
        let mut weights = of_x.iter().zip(of_y).zip(of_z);
        for span in rows[0].spans {
            for (speed, ((a, b), c)) in speeds[span.range()].iter_mut().zip(&mut weights) {
                *speed = *speed + x * a + y * b + z * c;
            }
        }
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

impl RigPoint {
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.row as usize..(self.row + self.count) as usize
    }

    /// Begins the first substep. `normal` is its first row.
    #[inline]
    pub fn begin(&mut self, normal: &Row, law: &Substep<f64>) {
        let push = self.laws.push(normal.impulse, self.gap + self.set, law);
        self.impact.begin(push, normal.mobility.recip(), law);
    }

    /// Comes before [`Self::end_substep`], with the speed along each of its `rows`.
    #[inline]
    pub fn stretch(&mut self, rows: &[Row], speed: impl Fn(&Row) -> f64, law: &Substep<f64>) {
        if self.spring.exists() {
            let (gap, slip) =
                (self.gap + self.set, [0, 1, 2].map(|at| law.substep * speed(&rows[at])));
            let grip = self.friction * self.laws.push(rows[0].impulse, gap, law);
            self.spring.end_substep([1.0, 0.0, 0.0], slip, [gap, grip], law);
        }
    }

    /// Ends substep `number`, in which it had this speed along the normal.
    #[inline]
    pub fn end_substep(&mut self, normal: &Row, number: f64, speed: f64, law: &Substep<f64>) {
        let push = self.laws.push(normal.impulse, self.gap + self.set, law);
        self.impact.settle(
            speed - self.turning[0] - number * self.turning[1],
            push,
            normal.mobility.recip(),
            law,
        );
        self.gap += law.substep * speed;
        self.laws.end_substep(&mut self.set, &mut self.impact, [self.gap, normal.impulse], law);
    }

    /// In the axes of its `rows`, along which it has this velocity.
    #[inline(always)]
    pub fn state(&self, rows: &[Row], velocity: [f64; 3]) -> PointState<f64> {
        PointState {
            normal: [1.0, 0.0, 0.0],
            velocity,
            gap: self.gap + self.set,
            rebound: self.impact.rebound,
            least: self.impact.least,
            nudge: self.nudge,
            friction: self.friction,
            impulse: [rows[0].impulse, rows[1].impulse, rows[2].impulse],
            response: [rows[0].mobility, self.coupling[0], self.coupling[1]],
            normal_mass: rows[0].mobility.recip(),
            sliding_mass: rows[1].mobility.recip(),
        }
    }

    /// Solves its own `rows` in substep `number`, with everything else held. Returns the push.
    #[inline(always)]
    pub fn solve(
        &self,
        rows: &mut [Row],
        number: f64,
        law: &Substep<f64>,
        weights: &[f64],
        speeds: &mut [f64],
    ) -> f64 {
        let (pushes, twists) = rows.split_at_mut(3);
        let state = self.state(pushes, Row::speeds(pushes, number, weights, speeds));
        let (impulse, push) = match self.spring.exists() {
            true => self.spring.solve(&state, &self.laws, law),
            false => state.solve::<true>(&self.laws, law),
        };
        Row::set_all(pushes, impulse, weights, speeds);
        if let [about, across, _] = &*twists {
            let state = TwistState {
                normal: state.normal,
                spin: Row::speeds(twists, number, weights, speeds),
                torque: [0, 1, 2].map(|at| twists[at].impulse),
                rolling_mass: across.mobility.recip(),
                spinning_mass: about.mobility.recip(),
            };
            let torque = state.solve(push, &self.laws);
            Row::set_all(twists, torque, weights, speeds);
        }
        push
    }
}

impl Bound {
    #[inline]
    pub fn bias(&self) -> f64 {
        let (size, gain) = (self.value.abs(), self.gains[usize::from(self.value <= 0.0)]);
        (size * gain).min((self.braking * size).sqrt()).copysign(self.value)
    }

    /// The new impulse of its row, which has this speed.
    #[inline]
    pub fn answer(&self, row: &Row, speed: f64) -> f64 {
        let wanted =
            (row.mobility * row.impulse - speed - self.bias()) / (row.mobility + self.softness);
        wanted.max(self.least).min(self.most)
    }
}
