//! The paths of moving walls.

use super::Signal;
use super::field::bracket;
use crate::Vec3;
use nalgebra::{Isometry3, Translation3, UnitQuaternion};
use std::f64::consts::TAU;

/// Takes a point of a wall as the scene gives it to where it is now.
pub type Pose = Isometry3<f64>;

/// A turn about an axis and then a shift, each the sum of its parts. Its time is a clock of its
/// own, which runs in the stages that have it on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Movement {
    pub name: String,
    /// m/s.
    pub velocity: Vec3,
    /// Of a shift that goes as the sine of time, m.
    pub amplitude: Vec3,
    /// Hz.
    pub frequency: f64,
    /// A point of the axis.
    pub about: Vec3,
    /// Of unit length.
    pub axis: Vec3,
    /// rad/s.
    pub spin: f64,
    /// Rising from 0, s.
    pub times: Vec<f64>,
    /// For each of `times`, a shift and an angle. They are joined by straight lines.
    pub path: Vec<(Vec3, f64)>,
    /// Each times a shift and an angle.
    pub signals: Vec<(Signal, Vec3, f64)>,
}

/// A movement during one step, as a parabola in time through its start, middle and end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trajectory {
    /// At the start.
    pub pose: Pose,
    /// Where the axis is then.
    pub pivot: Vec3,
    /// The first and second derivatives of the shift.
    pub linear: [Vec3; 2],
    /// Those of the angle, along the axis.
    pub angular: [Vec3; 2],
}

impl Trajectory {
    /// The velocity of the wall at `point`, and its rate of change. That leaves out the
    /// centripetal part: a wall that turns in itself comes no nearer.
    pub fn rates_at(&self, point: &Vec3) -> [Vec3; 2] {
        [0, 1].map(|order| self.linear[order] + self.angular[order].cross(&(point - self.pivot)))
    }

    /// The farthest that the wall moves in `seconds` within `radius` of `point`, m.
    pub fn travel(&self, point: &Vec3, radius: f64, seconds: f64) -> f64 {
        let rates = self.rates_at(point);
        let [speed, gain] = [0, 1].map(|n| rates[n].norm() + radius * self.angular[n].norm());
        seconds * (speed + 0.5 * gain * seconds)
    }
}

impl Movement {
    /// The shift and the angle.
    fn at(&self, time: f64) -> (Vec3, f64) {
        let shaken = self.amplitude * (TAU * self.frequency * time).sin();
        let (mut shift, mut angle) = (self.velocity * time + shaken, self.spin * time);
        if !self.path.is_empty() {
            let (rows, share) = bracket(&self.times, time);
            let [from, to] = rows.map(|row| self.path[row]);
            shift += from.0.lerp(&to.0, share);
            angle += from.1 + (to.1 - from.1) * share;
        }
        for (signal, along, about) in &self.signals {
            let value = signal.at(time);
            (shift, angle) = (shift + along * value, angle + about * value);
        }
        (shift, angle)
    }

    /// Whether it ever turns a direction into another.
    pub fn turns_away(&self, direction: &Vec3) -> bool {
        self.axis.cross(direction).norm() > 1e-9
            && (self.spin != 0.0
                || self.signals.iter().any(|(.., about)| *about != 0.0)
                || self.path.iter().any(|(_, angle)| *angle != 0.0))
    }

    pub fn pose(&self, time: f64) -> Pose {
        let (shift, angle) = self.at(time);
        let turn = UnitQuaternion::from_scaled_axis(self.axis * angle);
        Translation3::from(shift) * Pose::rotation_wrt_point(turn, self.about.into())
    }

    /// From `time` on for `seconds`. With 0 seconds the wall stands still.
    pub fn trajectory(&self, time: f64, seconds: f64) -> Trajectory {
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|share| self.at(time + share * seconds));
        let per_second = if seconds > 0.0 { seconds.recip() } else { 0.0 };
        let fit = |half: Vec3, whole: Vec3| {
            [(4.0 * half - whole) * per_second, (4.0 * whole - 8.0 * half) * per_second.powi(2)]
        };
        Trajectory {
            pose: self.pose(time),
            pivot: self.about + start.0,
            linear: fit(middle.0 - start.0, end.0 - start.0),
            angular: fit(self.axis * (middle.1 - start.1), self.axis * (end.1 - start.1)),
        }
    }

    /// A step of at most `longest` from `time` in which the wall shifts by at most `travel` and
    /// turns by at most `turn`, and the time to a table's next corner, which no parabola can follow, s.
    pub fn limits(&self, time: f64, mut longest: f64, [travel, turn]: [f64; 2]) -> (f64, f64) {
        const STEPS_A_CYCLE: f64 = 20.0;
        let mut speed = self.velocity.norm() + TAU * self.frequency * self.amplitude.norm();
        let (mut spin, mut to_corner) = (self.spin.abs(), f64::INFINITY);
        // A corner this near has been reached, but for rounding.
        let next = self.times.partition_point(|&corner| corner <= time + 1e-7).max(1);
        if next < self.times.len() {
            let (from, to) = (self.path[next - 1], self.path[next]);
            let span = self.times[next] - self.times[next - 1];
            speed += (to.0 - from.0).norm() / span;
            spin += (to.1 - from.1).abs() / span;
            to_corner = self.times[next] - time;
        }
        for (signal, along, about) in &self.signals {
            longest = signal.smooth_for(time, longest);
            to_corner = to_corner.min(signal.to_corner(time));
            let span = longest.min(to_corner);
            let rate = ((signal.at(time + span) - signal.at(time)) / span).abs();
            (speed, spin) = (speed + rate * along.norm(), spin + rate * about.abs());
        }
        let cycle = (STEPS_A_CYCLE * self.frequency).recip();
        (longest.min(cycle).min(travel / speed).min(turn / spin), to_corner)
    }
}
