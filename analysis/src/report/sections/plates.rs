//! The plates over the run.

use crate::bed::plates::{Plate, principal};
use crate::report::content::{Section, table};
use crate::run::Run;
use scree_core::{Result, Vec3};
use scree_formats::results::PlateRow;
use scree_formats::summary::Summary;

/// One plate in one frame.
struct Moment {
    time: f64,
    /// These three are the greatest over its points.
    strain: f64,
    curvature: f64,
    speed: f64,
    /// m.
    lowest: f64,
}

impl Moment {
    fn of(plate: &Plate, time: f64) -> Self {
        let most = |of: fn(&PlateRow) -> f64| plate.points.iter().map(of).fold(f64::NAN, f64::max);
        Self {
            time,
            strain: most(|point| principal(point.strain)),
            curvature: most(|point| principal(point.curvature)),
            speed: most(|point| Vec3::from(point.velocity).norm()),
            lowest: -most(|point| -point.position[2]),
        }
    }
}

pub fn section(run: &Run) -> Result<Section> {
    let method = "A strain is the greatest principal one of the middle surface, and a curvature the \
        greatest principal one beyond that at rest. Both are from the frames. A face is strained by \
        half the thickness times the curvature besides. The reaction is the force of the supports and \
        ties on the plate, and the contact force that of all that touches it.";
    let (mut section, grids) = (Section::new("plates", "Plates", method), &run.names().plates);
    let mut plates: Vec<(&str, Vec<Moment>)> =
        grids.iter().map(|grid| (grid.name.as_str(), Vec::new())).collect();
    for frame in run.kept_frames().filter(|_| !grids.is_empty()) {
        for ((_, moments), plate) in plates.iter_mut().zip(Plate::all(run, frame)?) {
            moments.push(Moment::of(&plate, run.frames()[frame].time));
        }
    }
    let history =
        || plates.iter().flat_map(|(name, moments)| moments.iter().map(move |it| (*name, it)));
    let peak = |of: fn(&Moment) -> f64| history().map(|(_, it)| of(it)).reduce(f64::max);
    section.fact("plate_count", "Plates", plates.len());
    section.fact("peak_strain", "Greatest strain", peak(|it| it.strain));
    section.fact("peak_curvature", "Greatest curvature (1/m)", peak(|it| it.curvature));

    let readings =
        Summary::read(run.results.folder()).map(|summary| summary.plates).unwrap_or_default();
    table!(section.ends "Plates at the end (N, J)", for (name, it) in &readings =>
        plate: name.as_str(),
        reaction_x: it["reaction"][0].clone(), reaction_y: it["reaction"][1].clone(),
        reaction_z: it["reaction"][2].clone(), contact_x: it["contact_force"][0].clone(),
        contact_y: it["contact_force"][1].clone(), contact_z: it["contact_force"][2].clone(),
        kinetic_energy: it["kinetic_energy"].clone(), elastic_energy: it["elastic_energy"].clone());
    table!(section.history, for (plate, &Moment { time, strain, curvature, speed, lowest }) in history() =>
        plate, time, strain, curvature, speed, lowest);

    let mut chart = |title, unit, of: fn(&Moment) -> f64| {
        let chart = section.chart(title, "time (s)", unit);
        for (name, moments) in &plates {
            chart.curve(Some(name), moments.iter().map(|it| [it.time, of(it)]));
        }
    };
    chart("Greatest strain", "", |it| it.strain);
    chart("Greatest curvature", "1/m", |it| it.curvature);
    chart("Greatest speed", "m/s", |it| it.speed);
    chart("Lowest point", "z (m)", |it| it.lowest);
    Ok(section)
}
