//! How coarsely a mesh file has rounded its coordinates.

use super::Triangle;
use scree_core::Vec3;

/// A file with fewer digits is taken to have round numbers, not rounded ones.
const FEWEST_DIGITS: i32 = 6;

/// So many coordinates tell how all are written.
const SAMPLE: usize = 3000;

/// The most that a coordinate can be off, for each axis. A file keeps so many significant digits, or
/// so many decimals, or single precision.
pub(crate) fn error(triangles: &[Triangle]) -> Vec3 {
    let corners = triangles.as_flattened();
    let sample = || corners.iter().step_by(corners.len() / SAMPLE + 1).flatten();
    let single = sample().all(|&it| f64::from(it as f32) == it);
    let (mut digits, mut decimals) = (FEWEST_DIGITS, FEWEST_DIGITS);
    for &value in sample() {
        let value = value.abs();
        let text = if single { format!("{:e}", value as f32) } else { format!("{value:e}") };
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let count = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
        digits = digits.max(count);
        decimals = decimals.max(count - 1 - exponent.parse().unwrap_or(0));
    }
    let largest = corners.iter().fold(Vec3::zeros(), |most, at| most.sup(&at.abs()));
    let last_digit = |value: f64| {
        10_f64.powf((value.log10().floor() + f64::from(1 - digits)).max(f64::from(-decimals)))
    };
    let was_single = sample().all(|&it| (f64::from(it as f32) - it).abs() <= last_digit(it.abs()));
    let precision = if was_single { f32::EPSILON.into() } else { 0.0 };
    largest.map(|largest| 0.5 * (last_digit(largest) + largest * precision))
}
