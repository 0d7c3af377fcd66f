//! Quantities that a scene gives as functions of time.

use super::field::bracket;
use super::spline::Spline;
use exmex::{Express, FlatEx, FloatOpsFactory, MatchLiteral};
use std::sync::Arc;

/// No signal shortens a step below this, s.
pub const FINEST_TIME: f64 = 1e-5;

/// A formula gets about this many steps for each of its cycles.
const STEPS_A_CYCLE: f64 = 20.0;

/// A function of time in seconds.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    Constant(f64),
    Formula(Arc<Formula>),
    /// Joined by straight lines. The times rise from 0, and the last value holds.
    Table {
        times: Vec<f64>,
        values: Vec<f64>,
    },
    Spline(Arc<Spline>),
}

/// Arithmetic on `t` and `pi`.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    expression: FlatEx<f64, FloatOpsFactory<f64>, Numbers>,
    /// Whether `pi` is a variable of the expression, which sorts it before `t`.
    has_pi: bool,
}

/// Reads numbers that have exponents too.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Numbers;

impl MatchLiteral for Numbers {
    fn is_literal(text: &str) -> Option<&str> {
        let part = |c: char| c.is_ascii_digit() || ".eE+-".contains(c);
        let longest = text.find(|c| !part(c)).unwrap_or(text.len()).min(400);
        let mut starts = (1..=longest).rev().map(|end| &text[..end]);
        starts.find(|start| !start.starts_with(['+', '-']) && start.parse::<f64>().is_ok())
    }
}

/// The parser takes `-t^2` for `(-t)^2`, so each sign becomes a factor.
pub(super) fn with_plain_signs(text: &str) -> String {
    let mut plain = String::new();
    for c in text.chars() {
        match (c, plain.trim_end().chars().next_back()) {
            ('-', None | Some('(' | ',' | '+' | '-' | '*')) => plain.push_str("(0-1)*"),
            ('-', Some('/')) => plain.push_str("(0-1)/"),
            _ => plain.push(c),
        }
    }
    plain
}

impl Default for Signal {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl Signal {
    /// The error reads on from the name of a key.
    pub fn formula(text: &str) -> Result<Self, String> {
        const LONGEST: usize = 2000;
        if text.len() > LONGEST {
            return Err(format!("is longer than {LONGEST} characters; use a table"));
        }
        let expression = FlatEx::parse(&with_plain_signs(text)).map_err(|cause| {
            format!("is not a formula ({cause}); write it as in \"0.1 * sin(2 * pi * t)\"")
        })?;
        let names = expression.var_names();
        if let Some(name) = names.iter().find(|name| !["t", "pi"].contains(&name.as_str())) {
            return Err(format!("has the unknown name `{name}`; a formula knows `t` and `pi`"));
        }
        let has_pi = names.iter().any(|name| name == "pi");
        Ok(Self::Formula(Arc::new(Formula { expression, has_pi })))
    }

    pub fn at(&self, time: f64) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Formula(formula) => {
                let values = &[std::f64::consts::PI, time][usize::from(!formula.has_pi)..];
                formula.expression.eval_relaxed(values).unwrap_or(f64::NAN)
            }
            Self::Table { times, values } => {
                let ([from, to], share) = bracket(times, time);
                values[from] + (values[to] - values[from]) * share
            }
            Self::Spline(spline) => spline.at(time),
        }
    }

    /// The mean over `seconds` from `time`, and the rate of change, by Gauss's two points.
    pub fn line(&self, time: f64, seconds: f64) -> [f64; 2] {
        let apart = seconds / 3f64.sqrt();
        let [early, late] = [-0.5, 0.5].map(|side| self.at(time + 0.5 * seconds + side * apart));
        [0.5 * (early + late), (late - early) / apart]
    }

    /// The time until its slope next changes at once, s.
    pub fn to_corner(&self, time: f64) -> f64 {
        let times = match self {
            Self::Table { times, .. } => &times[..],
            Self::Spline(spline) => &spline.times[spline.times.len() - 1..],
            _ => &[],
        };
        // A corner this near has been reached, but for rounding.
        let next = times.partition_point(|&corner| corner <= time + 1e-7);
        times.get(next).map_or(f64::INFINITY, |corner| corner - time)
    }

    /// A step of at most `longest` seconds from `time` in which a parabola follows it well.
    pub fn smooth_for(&self, time: f64, longest: f64) -> f64 {
        if let Self::Spline(spline) = self {
            return spline.finest_spacing(time, longest);
        }
        // These are spaced unevenly, so that no frequency passes for a slow one.
        const SHARES: [f64; 5] = [0.0, 0.2137, 0.4472, 0.7391, 1.0];
        let mut span = longest;
        while matches!(self, Self::Formula(_)) && span > FINEST_TIME {
            let mut differences = SHARES.map(|share| self.at(time + share * span));
            let noise = 1e-11 * differences[0].abs();
            // The greatest derivative of each order, times the span to that power.
            let [first, second, third, fourth] = [1, 2, 3, 4].map(|order| {
                (0..5 - order).fold(0.0, |most: f64, at| {
                    let rise = order as f64 * (differences[at + 1] - differences[at]);
                    differences[at] = rise / (SHARES[at + order] - SHARES[at]);
                    most.max(differences[at].abs())
                })
            });
            let phase = std::f64::consts::TAU / STEPS_A_CYCLE;
            let size = (first / phase).max(second / phase.powi(2));
            if third <= size * phase.powi(3) + noise && fourth <= size * phase.powi(4) + noise {
                break;
            }
            span *= 0.5;
        }
        span
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    #[test]
    fn a_formula_follows_the_usual_rules() {
        for (text, value) in [
            ("-t^2", -9.0),
            ("1 - -t^2", 10.0),
            ("18 / -t^2 * 2", -4.0),
            ("2^-t", 0.125),
            ("1e-3*t + 2.5E+2-1", 249.003),
            ("t - 1 + 2", 4.0),
            ("t / 2 * 4", 6.0),
            ("min(t, 2) * pi + PI", 3.0 * PI),
            ("exp(-(t - 1)^2)", (-4f64).exp()),
            ("pi", PI),
        ] {
            assert!((Signal::formula(text).unwrap().at(3.0) - value).abs() < 1e-12, "{text}");
        }
        for text in ["", "x", "sin(t", "2 t", "t +", "é", "1e"] {
            assert!(Signal::formula(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_fast_formula_gets_short_steps_at_any_phase() {
        let signal = Signal::formula("5 + sin(2 * pi * 400 * t)").unwrap();
        for phase in 0..100 {
            let steps = 1.0 / 400.0 / signal.smooth_for(f64::from(phase) * 2.5e-5, 0.01);
            assert!((10.0..70.0).contains(&steps), "{steps} steps a cycle");
        }
    }
}
