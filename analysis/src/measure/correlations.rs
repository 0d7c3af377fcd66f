//! Published fits to measured beds of equal spheres.

use std::f64::consts::PI;

/// Benyahia and O'Neill's mean porosity in a cylinder that is `ratio` grains wide. NaN outside
/// the ratios that it was fitted to.
pub fn mean_porosity(ratio: f64) -> f64 {
    if (1.5..=50.0).contains(&ratio) { 0.390 + 1.740 / (ratio + 1.140).powi(2) } else { f64::NAN }
}

/// De Klerk's porosity at `z` diameters from the wall of a bed whose interior has `bulk`.
pub fn radial_porosity(z: f64, bulk: f64) -> f64 {
    if z <= 0.637 {
        2.14 * z * z - 2.53 * z + 1.0
    } else {
        bulk + 0.29 * (-0.6 * z).exp() * (2.3 * PI * (z - 0.16)).cos() + 0.15 * (-0.9 * z).exp()
    }
}

/// The `bulk` with which [`radial_porosity`] has this mean over equal shells `[radius, z]`.
pub fn bulk_porosity(shells: impl Iterator<Item = [f64; 2]> + Clone, mean: f64) -> f64 {
    let volume: f64 = shells.clone().map(|[radius, _]| radius).sum();
    let [none, all] = [0.0, 1.0].map(|bulk| {
        shells.clone().map(|[radius, z]| radius * radial_porosity(z, bulk)).sum::<f64>() / volume
    });
    (mean - none) / (all - none)
}
