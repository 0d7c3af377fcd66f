//! What a scene says of engines, and of the couplings between shafts.

use super::Signal;
use super::field::bracket;
use super::mechanism::Mount;
use super::tyre::Tyre;
use crate::Vec3;

/// What a joint has besides its kind.
#[derive(Clone, Debug)]
pub enum Element {
    /// The greatest torque that it carries, N m.
    Clutch(Signal),
    Converter(Converter),
    Gearbox(Gearbox),
    Teeth(Teeth),
    Tyre(Tyre),
}

/// Rows that are joined by straight lines. The first and the last value hold beyond them.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// Rising, and at least one.
    pub knots: Vec<f64>,
    pub values: Vec<f64>,
}

/// Torques in N m, against its speed in rad/s.
#[derive(Clone, Debug)]
pub struct Engine {
    pub full_throttle: Curve,
    pub closed_throttle: Curve,
}

/// Both curves are against the speed ratio: the turbine's speed over the pump's.
#[derive(Clone, Debug)]
pub struct Converter {
    /// The pump's speed over the root of its torque, rad/s / sqrt(N m).
    pub capacity_factor: Curve,
    /// The turbine's torque over the pump's.
    pub torque_ratio: Curve,
}

#[derive(Clone, Debug)]
pub struct Gearbox {
    /// For each forward gear, the input's speed over the output's.
    pub reductions: Vec<f64>,
    /// The same for gear -1, as a positive number.
    pub reverse: Option<f64>,
    /// Rounded, it is the gear, or the highest that an automatic box may take. 0 is neutral.
    pub gear: Signal,
    /// The input's speeds at which an automatic box shifts down and up, rad/s.
    pub shifts: Option<[f64; 2]>,
    /// The most on its output, which may be infinite, N m.
    pub strength: f64,
}

/// Where two gears meet, in the axes of what carries both.
#[derive(Clone, Debug)]
pub struct Teeth {
    pub pitch_point: Mount,
    /// The force on the second gear for a unit torque on it: along its pitch circle, and the part
    /// that pushes the two apart whichever way they turn.
    pub tangential: Vec3,
    pub separating: Vec3,
}

impl Element {
    /// Its time is that of its joint.
    pub fn signal(&self) -> Option<&Signal> {
        match self {
            Self::Clutch(signal) | Self::Gearbox(Gearbox { gear: signal, .. }) => Some(signal),
            _ => None,
        }
    }
}

impl Curve {
    pub fn at(&self, knot: f64) -> f64 {
        let ([from, to], share) = bracket(&self.knots, knot);
        self.values[from] + (self.values[to] - self.values[from]) * share
    }

    /// The greatest size of its slope.
    pub fn steepest(&self) -> f64 {
        let spans = self.knots.windows(2).zip(self.values.windows(2));
        spans.map(|(x, y)| ((y[1] - y[0]) / (x[1] - x[0])).abs()).fold(0.0, f64::max)
    }
}

impl Engine {
    pub fn torque(&self, speed: f64, throttle: f64) -> f64 {
        let (open, closed) = (self.full_throttle.at(speed), self.closed_throttle.at(speed));
        closed + (open - closed) * throttle.clamp(0.0, 1.0)
    }
}

impl Converter {
    /// At these speeds of the pump and the turbine: the size of the torque that the fluid carries
    /// from the faster to the slower, and what the stator adds on the turbine, N m.
    pub fn torques(&self, [pump, turbine]: [f64; 2]) -> [f64; 2] {
        let drives = pump.abs() >= turbine.abs();
        let [fast, slow] = if drives { [pump, turbine] } else { [turbine, pump] };
        if fast == 0.0 {
            return [0.0; 2];
        }
        let carried = (fast / self.capacity_factor.at(slow / fast)).powi(2);
        // The stator runs free when the turbine overruns the pump.
        let gain = if drives { self.torque_ratio.at(slow / fast) - 1.0 } else { 0.0 };
        [carried, gain * carried * fast.signum()]
    }

    /// At least how fast either torque changes with either speed near these, N m s/rad.
    pub fn steepest(&self, speeds: [f64; 2]) -> f64 {
        const SAMPLES: u8 = 20;
        let fast = speeds[0].abs().max(speeds[1].abs());
        let at =
            |nth: u8| self.torques([1.0, f64::from(nth) / f64::from(SAMPLES)]).iter().sum::<f64>();
        let slope = |nth| 2.0 * at(nth) + (at(nth + 1) - at(nth)).abs() * f64::from(SAMPLES);
        fast * (0..SAMPLES).map(slope).fold(0.0, f64::max)
    }
}

impl Gearbox {
    /// The gear that is in after `last`, with `chosen` selected and the output at this speed.
    pub fn engaged(&self, chosen: i32, last: i32, speed: f64) -> i32 {
        let Some([down, up]) = self.shifts.filter(|_| chosen > 0) else { return chosen };
        let input = |gear: i32| speed * self.reductions[gear as usize - 1];
        let mut gear = last.clamp(1, chosen);
        while gear < chosen && input(gear) > up {
            gear += 1;
        }
        while gear > 1 && input(gear) < down {
            gear -= 1;
        }
        gear
    }

    /// The input's speed over the output's. None in neutral, and for a gear that it lacks.
    pub fn reduction(&self, gear: i32) -> Option<f64> {
        match gear {
            -1 => self.reverse.map(|reduction| -reduction),
            _ => self.reductions.get(usize::try_from(gear).ok()?.checked_sub(1)?).copied(),
        }
    }
}
