//! A tyre on hard ground, and the laws of its grip.
//!
//! Pairs of numbers are along its heading and across it. The slip is the velocity of its tread over
//! the ground where they touch, m/s.

use super::mechanism::Mount;

/// A disc on a wheel, which is a spring where it meets the ground.
#[derive(Clone, Debug)]
pub struct Tyre {
    /// Its centre. The z axis is the axle.
    pub hub: Mount,
    /// Indices into [`crate::Model::walls`].
    pub ground: Vec<usize>,
    /// Without a load, m.
    pub radius: f64,
    /// N/m.
    pub stiffness: f64,
    /// N s/m.
    pub damping: f64,
    /// The torque against rolling over the load, m.
    pub rolling_resistance: f64,
    pub grip: Grip,
}

#[derive(Clone, Debug)]
pub enum Grip {
    Pacejka(Pacejka),
    Lugre(Lugre),
}

/// The magic formula, `D sin(C atan(B s - E (B s - atan(B s))))`, as a force over the load. Combined
/// slips share one `B s`: the length of the vector of the two.
#[derive(Clone, Debug)]
pub struct Pacejka {
    /// `[B, C, D, E]`, for the slip ratio and for the slip angle in radians.
    pub factors: [[f64; 4]; 2],
    /// Slips are measured against at least this speed, m/s.
    pub low_speed: f64,
}

/// The lumped model: bristles that are bent by `z`, with `z' = v - (σ0 |v| / g(v) + κ |ω r|) z`, give a
/// force over the load of `-(σ0 z + σ1 z' + σ2 v)`. `v` is the slip, and
/// `g = μc + (μs - μc) exp(-sqrt(|v| / vs))`.
#[derive(Clone, Debug)]
pub struct Lugre {
    /// σ0, 1/m.
    pub stiffness: f64,
    /// σ1, s/m.
    pub damping: f64,
    /// σ2, s/m.
    pub viscosity: f64,
    /// μs.
    pub static_friction: f64,
    /// μc.
    pub friction: f64,
    /// vs, m/s.
    pub stribeck_speed: f64,
    /// κ: the share of the bristles that a metre of rolling replaces, 1/m.
    pub renewal: f64,
}

/// How a tyre moves as a step begins, m/s.
#[derive(Clone, Copy, Debug)]
pub struct Rolling {
    pub slip: [f64; 2],
    /// Of the hub, along the heading.
    pub speed: f64,
}

/// Within a step, the force over the load in one direction is `force - damping slip`, and at most
/// `most` in size. The slip in that is solved for, so no stiffness of the law limits the step.
#[derive(Clone, Copy, Debug)]
pub struct Traction {
    pub force: f64,
    pub damping: f64,
    pub most: f64,
}

impl Grip {
    /// For a step of so many seconds. `bent` is how far any bristles are, m.
    pub fn traction(&self, rolling: &Rolling, bent: [f64; 2], step: f64) -> [Traction; 2] {
        match self {
            Self::Pacejka(law) => law.traction(rolling),
            Self::Lugre(law) => law.traction(rolling, bent, step),
        }
    }

    /// `bent` after that step, in which `rolling` has the mean slip.
    pub fn bent_after(&self, rolling: &Rolling, bent: [f64; 2], step: f64) -> [f64; 2] {
        let Self::Lugre(law) = self else { return [0.0; 2] };
        let kept = (1.0 + law.relaxation(rolling) * step).recip();
        [0, 1].map(|way| (bent[way] + step * rolling.slip[way]) * kept)
    }
}

/// `value / of`, which tends to 1 where both vanish.
fn ratio(value: f64, of: f64) -> f64 {
    if of.abs() < 1e-9 { 1.0 } else { value / of }
}

impl Pacejka {
    fn traction(&self, Rolling { slip, speed }: &Rolling) -> [Traction; 2] {
        let speed = speed.abs().max(self.low_speed);
        let tangent = slip[1] / speed;
        // Each `B s` over its slip.
        let gains = [self.factors[0][0], self.factors[1][0] * ratio(tangent.atan(), tangent)]
            .map(|gain| gain / speed);
        let whole = (gains[0] * slip[0]).hypot(gains[1] * slip[1]);
        [0, 1].map(|way| {
            let [_, c, d, e] = self.factors[way];
            let formula = (c * (whole - e * (whole - whole.atan())).atan()).sin();
            Traction {
                force: 0.0,
                damping: d * c * ratio(formula / c, whole) * gains[way],
                most: d,
            }
        })
    }
}

impl Lugre {
    /// The rate at which the bristles straighten, 1/s.
    fn relaxation(&self, Rolling { slip, speed }: &Rolling) -> f64 {
        let sliding = slip[0].hypot(slip[1]);
        let peak = (-(sliding / self.stribeck_speed).sqrt()).exp();
        let friction = self.friction + (self.static_friction - self.friction) * peak;
        self.stiffness * sliding / friction + self.renewal * (speed - slip[0]).abs()
    }

    /// By implicit Euler.
    fn traction(&self, rolling: &Rolling, bent: [f64; 2], step: f64) -> [Traction; 2] {
        let rate = self.relaxation(rolling);
        let kept = (1.0 + rate * step).recip();
        [0, 1].map(|way| Traction {
            force: -(self.stiffness - self.damping * rate) * kept * bent[way],
            damping: (self.stiffness * step + self.damping) * kept + self.viscosity,
            most: self.static_friction + self.viscosity * rolling.slip[way].abs(),
        })
    }
}
