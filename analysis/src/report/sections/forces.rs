//! The load on the walls, and the forces between grains.

use crate::measure::contacts::{Contacts, Partner};
use crate::report::chart::Scale;
use crate::report::content::{Section, table};
use crate::report::picture::Cut;
use crate::report::snapshot::Snapshot;
use crate::statistics::{histogram, mean, quantiles};
use scree_core::geometry::WallShape;
use scree_core::model::Columns;
use scree_core::{Result, Vec3};
use scree_formats::results::Point;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// Wall loads are summed over bands of this many rows of the map.
const BAND: f64 = 3.0;

/// Bins of the force distribution in one mean force, and their number.
const BINS_IN_MEAN: f64 = 4.0;
const BINS: usize = 48;

pub fn sections(snapshot @ &Snapshot { run, frame, .. }: &Snapshot) -> Result<[Section; 2]> {
    // The last frame of a run in progress may be older than its newest checkpoint.
    let step = run.frames()[frame].step;
    let contacts = Contacts::of(run, |found| frame == run.last_frame() || found == step)?;
    let mut sections = [on_walls, between_grains].map(|make| make(snapshot, contacts.as_ref()));
    for section in &mut sections {
        match contacts.as_ref().map(|contacts| contacts.step) {
            None => section.note(
                "Forces come from a checkpoint, and there is no sound one for this frame. A run \
                 writes one when it ends or stops, and every output.checkpoint_seconds.",
            ),
            Some(other) if other != step => section.note(format!(
                "Forces are of the checkpoint at step {other}; the frame is of step {step}."
            )),
            Some(_) => {}
        }
    }
    Ok(sections)
}

/// Sums over the contacts of a wall.
#[derive(Clone, Default)]
struct Load {
    contacts: u64,
    force: Vec3,
    peak_force: f64,
    /// By their number from the bottom of the map.
    bands: BTreeMap<i64, Band>,
}

/// The same within a band of height, where the wall is not level.
#[derive(Clone, Default)]
struct Band {
    contacts: u64,
    force_per_height: f64,
    /// Each force over the area that the band would have with that contact's radius and slope.
    pressure: f64,
    shear: f64,
}

fn on_walls(snapshot: &Snapshot, contacts: Option<&Contacts>) -> Section {
    let method = "Forces of one instant, summed over bands of height. Pressure and shear are given \
        for round walls that are not level; a wall that is loaded on both sides has their sum.";
    let mut section = Section::new("walls", "Wall pressure", method);
    let (Snapshot { run, bed, straight, .. }, grid) = (snapshot, snapshot.map.grid);
    let (walls, height) = (contacts.map_or(&[][..], |all| &all.bed.walls), BAND * grid.cell);
    let vessel_is_round = straight.as_ref().is_some_and(|part| part.walls.is_some());
    let axis_of = |shape: &WallShape| match shape {
        WallShape::Plane { .. } | WallShape::Box(_) => None,
        WallShape::Mesh(_) => Some(shape.bounds().center())
            .filter(|middle| vessel_is_round && bed.offset(middle).norm() < 0.5 * bed.diameter),
        _ => Some(shape.bounds().center()),
    };
    let axes: Vec<_> = walls.iter().map(|wall| axis_of(&wall.shape)).collect();
    let mut loads = vec![Load::default(); walls.len()];
    for contact in contacts.into_iter().flat_map(Contacts::iter) {
        let Partner::Wall(wall) = contact.partner else { continue };
        let (load, push) = (&mut loads[wall], contact.normal_force());
        load.contacts += 1;
        load.force += contact.force;
        load.peak_force = load.peak_force.max(push);
        let slope = contact.normal.xy().norm();
        if slope > 0.05 {
            let radius = axes[wall].map_or(f64::NAN, |axis| (contact.point - axis).xy().norm());
            let area = TAU * radius * height / slope;
            let number = ((contact.point.z - grid.bottom) / height).floor() as i64;
            let band = load.bands.entry(number).or_default();
            band.contacts += 1;
            band.force_per_height += push / height;
            band.pressure += push / area;
            // Down the slope of the wall.
            band.shear += (contact.normal.z * push - contact.force.z) / slope / area;
        }
    }
    let middle = |number: &i64| grid.bottom + (*number as f64 + 0.5) * height;
    let bands = |wall: usize| loads[wall].bands.iter().map(|(number, band)| (middle(number), band));
    let all = || (0..walls.len()).flat_map(|wall| bands(wall).map(move |band| (wall, band)));
    let peak = all().map(|(_, (_, band))| band.pressure).reduce(f64::max);
    section.fact("peak_pressure", "Greatest pressure in a band (Pa)", peak);
    section.fact("band_height", "Height of a band (m)", contacts.map(|_| height));
    table!(section.totals "Force on each wall (N)", for (wall, load) in walls.iter().zip(&loads) =>
        wall: wall.name.as_str(), contacts: load.contacts,
        fx: load.force.x, fy: load.force.y, fz: load.force.z, peak_force: load.peak_force);
    table!(section.profile, for (wall, (z, band)) in all() =>
        wall: walls[wall].name.as_str(), z, contacts: band.contacts,
        force_per_height: band.force_per_height, pressure: band.pressure, shear: band.shear);

    let chart = section.chart("Pressure on round walls", "z (m)", "kPa");
    for (index, wall) in walls.iter().enumerate() {
        chart.curve(Some(&wall.name), bands(index).map(|(z, band)| [z, band.pressure / 1e3]));
    }
    let chart = section.chart("Normal force on other walls", "z (m)", "kN per m of height");
    for (index, wall) in walls.iter().enumerate().filter(|&(index, _)| axes[index].is_none()) {
        chart.curve(Some(&wall.name), bands(index).map(|(z, it)| [z, it.force_per_height / 1e3]));
    }
    if run.scene.walls.is_err() {
        section.note("The scene's walls could not be read.");
    }
    section
}

fn between_grains(snapshot: &Snapshot, contacts: Option<&Contacts>) -> Section {
    let method = "Contacts that carry a force. Statics alone does not fix the forces in a frictional \
        bed: single peak forces depend on the contact stiffness, which solver.max_overlap sets \
        here and which is far below graphite's. Sums and means are much less sensitive.";
    let mut section = Section::new("contacts", "Contact forces", method);
    let Snapshot { straight, grain, .. } = snapshot;
    let points = contacts.map_or(&[][..], |all| &all.bed.points);
    let (mut forces, mut tangential, mut counts) = (Vec::new(), 0.0, vec![0.0; points.len()]);
    for contact in contacts.into_iter().flat_map(Contacts::pairs) {
        counts[contact.grain] += 1.0;
        if let Partner::Grain(other) = contact.partner {
            counts[other] += 1.0;
            forces.push(contact.normal_force());
            tangential += contact.tangential_force();
        }
    }
    let inside = |height: &f64| straight.as_ref().is_some_and(|part| part.heights.contains(height));
    let counts = points.iter().zip(counts).filter(|(point, _)| inside(&point.position[2]));
    let (average, count) = (mean(forces.iter().copied()), forces.len() as f64);
    let [p99, peak] = quantiles(forces.iter().copied(), [0.99, 1.0]);
    section.fact("step", "Step", contacts.map(|all| all.step));
    section.fact("count", &format!("Contacts between {grain}s"), contacts.map(|_| forces.len()));
    let label = &format!("Contacts a {grain} in the straight part, walls included");
    section.fact("contact_number", label, mean(counts.map(|(_, count)| count)));
    section.fact("mean", "Mean normal force (N)", average);
    section.fact("p99", "99 % are under (N)", p99);
    section.fact("peak", "Greatest (N)", peak);
    let label = "Mean tangential over mean normal force";
    section.fact("friction_ratio", label, tangential / count / average);

    let shares = histogram(forces.iter().map(|force| force / average), 1.0 / BINS_IN_MEAN, BINS);
    let filled = shares.iter().filter(|[_, share]| *share > 0.0);
    let densities = filled.map(|[ratio, share]| [*ratio, share * BINS_IN_MEAN]);
    table!(section.distribution, for [ratio, density] in densities.clone() =>
        force_over_mean: ratio, force: ratio * average, density);
    let chart = section.chart("Normal forces", "force over the mean", "probability density");
    chart.scale(Scale::Logarithmic).curve(None, densities);
    section
}

pub fn peak_loads(Snapshot { run, bed, map, frame, .. }: &Snapshot) -> Result<Section> {
    const LISTED: usize = 5;
    let method = "The greatest force of any one contact on each pebble of the frame, over all the \
        simulated steps of its life. Like any single force, it depends on the contact stiffness.";
    let mut section = Section::new("peak_load", "Peak loads", method);
    let mut loads = Vec::new();
    if run.scene.is_set(&["fuel", Columns::PEAK_LOAD]) && !bed.points.is_empty() {
        loads = run.results.field(*frame, Columns::PEAK_LOAD)?;
    } else {
        section.note("None were gathered. The scene asks for them with fuel.peak_load = true.");
    }
    // One that has entered in a replay has met no contact yet.
    let mut all =
        Vec::from_iter(bed.points.iter().zip(loads.iter().copied()).filter(|it| it.1 > 0.0));
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let [median, p99, peak] = quantiles(all.iter().map(|it| it.1), [0.5, 0.99, 1.0]);
    section.fact("pebbles", "Pebbles that have one", (!loads.is_empty()).then_some(all.len()));
    section.fact("median", "Half of them are under (N)", median);
    section.fact("p99", "99 % are under (N)", p99);
    section.fact("peak", "Greatest (N)", peak);
    table!(section.greatest "The most loaded", for &(point, load) in all.iter().take(LISTED) =>
        id: point.id, load as "load (N)", passes: point.passes);
    let ranks =
        (0..).map(|power| 1.25_f64.powi(power) as usize).take_while(|&rank| rank <= all.len());
    let mut shares =
        Vec::from_iter(ranks.map(|rank| [all[rank - 1].1, rank as f64 / all.len() as f64]));
    shares.dedup();
    table!(section.distribution, for &[load, share_reaching] in &shares => load, share_reaching);
    let chart = section.chart("Pebbles that have had such a load", "N", "share");
    chart.scale(Scale::Logarithmic).curve(None, shares);
    if !all.is_empty() {
        let load = |point: &Point| bed.index_of(point.id).map_or(f64::NAN, |at| loads[at]);
        section.pictures.push(Cut::of_vessel(bed, &map.grid).by_value("Peak load (N)", load));
    }
    Ok(section)
}
