//! Tables in time whose rows are joined without corners.

use super::field::bracket;

/// A cubic between each two rows, with their values and slopes (Hermite's form).
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    /// Rising from 0, s.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    pub slopes: Vec<f64>,
    /// Beyond the last row.
    pub final_slope: f64,
}

impl Spline {
    /// The natural cubic spline: its curvature is continuous, and 0 at both ends. The last value holds.
    pub fn through(times: Vec<f64>, values: Vec<f64>) -> Self {
        // Row i of the tridiagonal system, over the intervals of widths h and chords' slopes d on
        // its two sides: the sum of (2 m[i] + m[other end]) / h is the sum of 3 d / h.
        let count = times.len();
        let (mut diagonal, mut slopes) = (vec![0.0; count], vec![0.0; count]);
        let weight = |row: usize| (times[row + 1] - times[row]).recip();
        for row in 0..count - 1 {
            let (weight, rise) = (weight(row), values[row + 1] - values[row]);
            diagonal[row] += 2.0 * weight;
            slopes[row] += 3.0 * rise * weight * weight;
            // Thomas's elimination, as soon as the row is complete.
            let factor = weight / diagonal[row];
            diagonal[row + 1] = (2.0 - factor) * weight;
            slopes[row + 1] = 3.0 * rise * weight * weight - factor * slopes[row];
        }
        for row in (0..count).rev().filter(|_| count > 1) {
            let later = slopes.get(row + 1).map_or(0.0, |slope| slope * weight(row));
            slopes[row] = (slopes[row] - later) / diagonal[row];
        }
        Self { times, values, slopes, final_slope: 0.0 }
    }

    /// What starts at 0 and has these `rates`, joined by straight lines. The last rate holds.
    pub fn of_rates(times: Vec<f64>, rates: Vec<f64>) -> Self {
        let values = integral(&times, |row, span| 0.5 * span * (rates[row] + rates[row + 1]));
        Self { final_slope: rates[rates.len() - 1], times, values, slopes: rates }
    }

    /// What starts at rest at 0 and has these `accelerations`, joined by straight lines. Beyond
    /// them its rate holds.
    pub fn of_accelerations(times: Vec<f64>, accelerations: Vec<f64>) -> Self {
        let Self { times, values: rates, slopes: a, .. } = Self::of_rates(times, accelerations);
        let values = integral(&times, |row, span| {
            span * (rates[row] + span * (2.0 * a[row] + a[row + 1]) / 6.0)
        });
        Self { final_slope: rates[rates.len() - 1], times, values, slopes: rates }
    }

    pub fn at(&self, time: f64) -> f64 {
        let ([from, to], share) = bracket(&self.times, time);
        if from == to {
            return self.values[to] + self.final_slope * (time - self.times[to]).max(0.0);
        }
        let (span, rise) = (self.times[to] - self.times[from], self.values[to] - self.values[from]);
        let [early, late] = [from, to].map(|row| span * self.slopes[row] - rise);
        self.values[from] + share * (rise + (1.0 - share) * (early - share * (early + late)))
    }

    /// A step of at most `longest` from `time`, and no longer than any interval that it meets, s.
    pub(super) fn finest_spacing(&self, time: f64, longest: f64) -> f64 {
        let first = self.times.partition_point(|&row| row <= time).saturating_sub(1);
        let mut step = longest;
        for pair in self.times[first..].windows(2) {
            if pair[0] >= time + step {
                break;
            }
            step = step.min((pair[1] - pair[0]).max(pair[0] - time));
        }
        step
    }
}

/// The running sum of what each interval adds, given its first row and its width.
fn integral(times: &[f64], gain: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (row, pair) in times.windows(2).enumerate() {
        sums.push(sums[row] + gain(row, pair[1] - pair[0]));
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMES: [f64; 4] = [0.0, 1.0, 1.5, 3.0];

    #[test]
    fn a_natural_spline_is_the_shape_of_a_beam_under_a_point_load() {
        // On supports at 0 and 3, loaded in the middle.
        let beam = |x: f64| {
            let x = x.min(3.0 - x);
            x * (27.0 - 4.0 * x * x)
        };
        let spline = Spline::through(TIMES.into(), TIMES.map(beam).into());
        for x in [0.0, 0.3, 1.2, 1.5, 2.9] {
            assert!((spline.at(x) - beam(x)).abs() < 1e-12, "{x}");
        }
        assert_eq!(spline.at(7.0), 0.0);
        assert_eq!(Spline::through(vec![0.0], vec![2.0]).at(1.0), 2.0);
    }

    #[test]
    fn rates_and_accelerations_are_integrated_exactly() {
        let ramp = || TIMES.map(|t| 1.0 + 6.0 * t).to_vec();
        let once = Spline::of_rates(TIMES.into(), ramp());
        let twice = Spline::of_accelerations(TIMES.into(), ramp());
        for t in [0.0, 0.3, 1.2, 2.9] {
            assert!((once.at(t) - (t + 3.0 * t * t)).abs() < 1e-12, "{t}");
            assert!((twice.at(t) - (0.5 * t * t + t * t * t)).abs() < 1e-12, "{t}");
        }
        assert_eq!([once.at(4.0), twice.at(4.0)], [30.0 + 19.0, 31.5 + 30.0]);
    }
}
