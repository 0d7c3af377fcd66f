//! The units that users' files may state.

use std::f64::consts::PI;

/// Each with how many of it make the SI unit.
type Units = [(&'static [&'static str], f64)];

const LENGTHS: &Units = &[
    (&["m", "metre", "metres", "meter", "meters"], 1.0),
    (&["cm", "centimetres", "centimeters"], 100.0),
    (&["mm", "millimetre", "millimetres", "millimeter", "millimeters"], 1e3),
    (&["um", "micron", "microns", "micrometres", "micrometers"], 1e6),
    (&["nm"], 1e9),
    (&["km"], 1e-3),
    (&["in", "inch", "inches"], 1.0 / 0.0254),
    (&["ft", "feet"], 1.0 / 0.3048),
];
const TIMES: &Units = &[
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ms"], 1e3),
    (&["us"], 1e6),
    (&["ns"], 1e9),
    (&["min"], 1.0 / 60.0),
    (&["h"], 1.0 / 3600.0),
];
const ANGLES: &Units = &[
    (&["rad", "radians", "1"], 1.0),
    (&["deg", "degrees", "°"], 180.0 / PI),
    (&["rev", "turns"], 0.5 / PI),
];
/// Those with a name of their own. A g is standard gravity.
const ACCELERATIONS: &Units = &[(&["g"], 1.0 / 9.80665), (&["gal"], 100.0)];
const SPINS: &Units = &[(&["rpm"], 30.0 / PI)];
const DENSITIES: &Units = &[(&["kg/m3"], 1.0), (&["g/cm3", "g/cc", "kg/l", "t/m3"], 1e-3)];
const GRADIENTS: &Units =
    &[(&["n/m3", "pa/m"], 1.0), (&["kn/m3", "kpa/m"], 1e-3), (&["bar/m"], 1e-5)];

/// What a column measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Time,
    Length,
    Speed,
    Acceleration,
    Angle,
    Spin,
    AngularAcceleration,
    Density,
    PressureGradient,
    /// A number without a unit.
    Ratio,
    /// In whatever unit the user keeps it, such as burnup. It is never converted.
    Any,
}

impl Quantity {
    /// How many of `unit` make the SI unit, or the remedy if it is no unit of this quantity.
    pub(crate) fn per_si(self, unit: &str) -> Result<f64, String> {
        let unit = &plain(unit);
        let (found, known) = match self {
            Self::Time => (find(TIMES, unit), "s, ms, min or h"),
            Self::Length => (find(LENGTHS, unit), "m, cm, mm, um, in or ft"),
            Self::Speed => (rate(LENGTHS, unit, 1), "a length over a time, such as m/s"),
            Self::Acceleration => {
                (find(ACCELERATIONS, unit).or(rate(LENGTHS, unit, 2)), "m/s2, cm/s2, g or gal")
            }
            Self::Angle => (find(ANGLES, unit), "rad, deg or rev"),
            Self::Spin => (find(SPINS, unit).or(rate(ANGLES, unit, 1)), "rad/s, deg/s or rpm"),
            Self::AngularAcceleration => (rate(ANGLES, unit, 2), "rad/s2 or deg/s2"),
            Self::Density => (find(DENSITIES, unit), "kg/m3 or g/cm3"),
            Self::PressureGradient => (find(GRADIENTS, unit), "N/m3, Pa/m, kPa/m or bar/m"),
            Self::Ratio => (find(&[(&["1"], 1.0), (&["%"], 100.0)], unit), "plain numbers"),
            Self::Any => return Ok(1.0),
        };
        found.ok_or_else(|| format!("give it in {known}"))
    }
}

fn find(units: &Units, name: &str) -> Option<f64> {
    units.iter().find(|(names, _)| names.contains(&name)).map(|&(_, per_si)| per_si)
}

/// One of `units` over a time to the power `order`, which is 1 or 2.
fn rate(units: &Units, unit: &str, order: i32) -> Option<f64> {
    let (amount, time) = unit.split_once('/')?;
    let time = if order == 2 { time.strip_suffix('2')? } else { time };
    Some(find(units, amount)? / find(TIMES, time)?.powi(order))
}

/// Writes `m/s²`, `m/s^2`, `m/s/s`, `m s-2` and `m_s2` alike.
fn plain(unit: &str) -> String {
    let spellings = [
        ("^", ""),
        ("**", ""),
        ("²", "2"),
        ("³", "3"),
        ("\u{b5}", "u"),
        ("\u{3bc}", "u"),
        (" s-1", "/s"),
        (" s-2", "/s2"),
        (" m-3", "/m3"),
        ("_per_", "/"),
        ("_", "/"),
        (" ", ""),
        ("/s/s", "/s2"),
    ];
    spellings.iter().fold(unit.to_lowercase(), |unit, (from, to)| unit.replace(from, to))
}

/// A unit of length other than the metre that a title or comment gives for its file, as in
/// `units: mm` or `positions in cm`, with how many of it make a metre.
pub(crate) fn length_in_remark(remark: &str) -> Option<(String, f64)> {
    let remark = remark.to_lowercase();
    let words: Vec<_> =
        remark.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let of_units = words.iter().any(|word| matches!(*word, "unit" | "units"));
    words.windows(2).find_map(|pair| {
        let stated = pair[1] != "in" && (of_units || pair[0] == "in");
        let per_metre = Quantity::Length.per_si(pair[1]).ok().filter(|&it| stated && it != 1.0)?;
        Some((pair[1].into(), per_metre))
    })
}

#[cfg(test)]
mod tests {
    use super::{Quantity::*, *};

    #[test]
    fn units_have_their_defined_sizes() {
        for (quantity, unit, in_si) in [
            (Length, "µm", 1e-6),
            (Length, "in", 0.0254),
            (Time, "ms", 1e-3),
            (Speed, "km/h", 1.0 / 3.6),
            (Speed, "cm s^-1", 0.01),
            (Acceleration, "g", 9.80665),
            (Acceleration, "cm/s/s", 0.01),
            (Acceleration, "mm/ms²", 1e3),
            (Angle, "°", PI / 180.0),
            (Spin, "RPM", PI / 30.0),
            (Spin, "rev/min", PI / 30.0),
            (Density, "g/cm³", 1e3),
            (PressureGradient, "kPa/m", 1e3),
        ] {
            assert!((quantity.per_si(unit).unwrap() * in_si - 1.0).abs() < 1e-14, "{unit}");
        }
        for (quantity, unit) in [(Length, "g"), (Speed, "m/s2"), (Acceleration, "m/s")] {
            assert!(quantity.per_si(unit).is_err(), "{unit}");
        }
    }

    #[test]
    fn a_remark_states_a_unit_only_if_it_says_so() {
        for remark in ["UNITS=mm", "all lengths in mm", "This file uses millimeters as units"] {
            assert_eq!(length_in_remark(remark).unwrap().1, 1000.0, "{remark}");
        }
        for remark in ["60 mm pebbles", "units: in metres", "poured in May"] {
            assert_eq!(length_in_remark(remark), None, "{remark}");
        }
    }
}
