//! The load on the walls, and the forces between pebbles.

use super::State;
use crate::Run;
use crate::bed::quantile;
use crate::measure::contacts::{Contact, Contacts, Partner};
use crate::measure::mean;
use crate::report::content::{Section, row};
use scree_core::Result;
use scree_core::geometry::WallShape;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

/// Wall loads are summed over bands of this many rows of the map.
const BAND: usize = 3;

/// Bins of the force distribution in one mean force, and their number.
const BINS_IN_MEAN: f64 = 4.0;
const BINS: usize = 48;

pub fn sections(run: &Run, state: &State) -> Result<[Section; 2]> {
    // The last frame of a run in progress may be older than its newest checkpoint.
    let (step, is_last) = (run.frames()[state.frame].step, state.frame == run.last_frame());
    let contacts = Contacts::of(run, |found| is_last || found == step)?;
    let mut sections =
        [on_walls(run, state, contacts.as_ref()), between_pebbles(state, contacts.as_ref())];
    for section in &mut sections {
        match &contacts {
            None => section.note(
                "Forces come from a checkpoint, and there is no sound one for this frame. A run \
                 writes one when it ends or stops, and every output.checkpoint_seconds.",
            ),
            Some(other) if other.step != step => section.note(format!(
                "Forces are of the checkpoint at step {}; the frame is of step {step}.",
                other.step
            )),
            Some(_) => {}
        }
    }
    Ok(sections)
}

/// Sums over the contacts in a band of one wall.
#[derive(Default)]
struct Load {
    contacts: u64,
    normal: f64,
    /// Each force over the area that the band would have with that contact's radius and slope.
    pressure: f64,
    shear: f64,
}

fn on_walls(
    run: &Run,
    State { bed, map, straight, .. }: &State,
    contacts: Option<&Contacts>,
) -> Section {
    let method = "Forces of one instant, summed over bands of height. Pressure and shear are given \
        for round walls that are not level; a wall with pebbles on both sides has the sum of both.";
    let mut section = Section::new("walls", "Wall pressure", method);
    let (walls, height) =
        (contacts.map_or(&[][..], |all| &all.bed.walls), BAND as f64 * map.grid.cell);
    let vessel_is_round = straight.as_ref().is_some_and(|part| part.walls.is_some());
    let axis_of = |shape: &WallShape| match shape {
        WallShape::Plane { .. } | WallShape::Box(_) => None,
        WallShape::Mesh(_) => Some(shape.bounds().center())
            .filter(|middle| vessel_is_round && bed.offset(middle).norm() < 0.5 * bed.diameter),
        _ => Some(shape.bounds().center()),
    };
    let axes: Vec<_> = walls.iter().map(|wall| axis_of(&wall.shape)).collect();
    let mut bands = BTreeMap::<(usize, i64), Load>::new();
    let mut totals = vec![(0_u64, scree_core::Vec3::zeros(), 0.0_f64); walls.len()];
    for contact in contacts.into_iter().flat_map(Contacts::iter) {
        let Partner::Wall(wall) = contact.partner else { continue };
        let (count, force, peak) = totals[wall];
        totals[wall] = (count + 1, force + contact.force, peak.max(contact.normal_force()));
        let slope = contact.normal.xy().norm();
        if slope > 0.05 {
            let radius = axes[wall].map_or(f64::NAN, |axis| (contact.point - axis).xy().norm());
            let area = TAU * radius * height / slope;
            let band = ((contact.point.z - map.grid.bottom) / height).floor() as i64;
            let load = bands.entry((wall, band)).or_default();
            load.contacts += 1;
            load.normal += contact.normal_force();
            load.pressure += contact.normal_force() / area;
            // Down the slope of the wall.
            load.shear +=
                (contact.normal.z * contact.normal_force() - contact.force.z) / slope / area;
        }
    }
    let middle = |band: i64| map.grid.bottom + (band as f64 + 0.5) * height;
    let peak = bands.values().map(|load| load.pressure).reduce(f64::max);
    section.fact("peak_pressure", "Greatest pressure in a band (Pa)", peak);
    section.fact("band_height", "Height of a band (m)", contacts.map(|_| height));
    let rows = walls.iter().zip(&totals).map(|(wall, &(count, force, peak))| {
        row![wall.name.as_str(), count, force.x, force.y, force.z, peak]
    });
    section
        .table("totals", "wall contacts fx fy fz peak_force", rows)
        .show("Force on each wall (N)");
    let rows = bands.iter().map(|(&(wall, band), load)| {
        let name = walls[wall].name.as_str();
        row![name, middle(band), load.contacts, load.normal / height, load.pressure, load.shear]
    });
    section.table("profile", "wall z contacts force_per_height pressure shear", rows);

    let profile = |wall: usize, value: &dyn Fn(&Load) -> f64| {
        let mine = bands.range((wall, i64::MIN)..=(wall, i64::MAX));
        mine.map(|(&(_, band), load)| [middle(band), value(load)]).collect::<Vec<_>>()
    };
    let chart = section.chart("Pressure on round walls", "z (m)", "kPa");
    for (index, wall) in walls.iter().enumerate() {
        chart.curve(&wall.name, profile(index, &|load| load.pressure / 1e3));
    }
    let chart = section.chart("Normal force on other walls", "z (m)", "kN per m of height");
    for (index, wall) in walls.iter().enumerate().filter(|&(index, _)| axes[index].is_none()) {
        chart.curve(&wall.name, profile(index, &|load| load.normal / height / 1e3));
    }
    if run.scene.walls.is_err() {
        section.note("The scene's walls could not be read.");
    }
    section
}

fn between_pebbles(State { straight, .. }: &State, contacts: Option<&Contacts>) -> Section {
    let method = "Contacts that carry a force. Statics alone does not fix the forces in a frictional \
        bed: single peak forces depend on the contact stiffness, which solver.max_overlap sets \
        here and which is far below graphite's. Sums and means are much less sensitive.";
    let mut section = Section::new("contacts", "Contact forces", method);
    let points = contacts.map_or(&[][..], |all| &all.bed.points);
    let (mut forces, mut mobilised, mut held) = (Vec::new(), 0.0, vec![0_u32; points.len()]);
    for contact in contacts.into_iter().flat_map(Contacts::pairs) {
        let Contact { body, partner, .. } = contact;
        held[body] += 1;
        if let Partner::Grain(other) = partner {
            held[other] += 1;
            forces.push(contact.normal_force());
            mobilised += contact.tangential_force();
        }
    }
    let inside = |height: &f64| straight.as_ref().is_some_and(|part| part.heights.contains(height));
    let counts = points.iter().zip(&held).filter(|(point, _)| inside(&point.position[2]));
    let (average, count) = (mean(forces.iter().copied()), forces.len() as f64);
    section.fact("step", "Step", contacts.map(|all| all.step));
    section.fact("count", "Contacts between pebbles", contacts.map(|_| count));
    let label = "Contacts a pebble in the straight part, walls included";
    section.fact("contact_number", label, mean(counts.map(|(_, &held)| held.into())));
    section.fact("mean", "Mean normal force (N)", average);
    section.fact("p99", "99 % are under (N)", quantile(&mut forces, 0.99));
    section.fact("peak", "Greatest (N)", quantile(&mut forces, 1.0));
    section.fact(
        "friction_ratio",
        "Mean tangential over mean normal force",
        mobilised / count / average,
    );

    let mut bins = [0_u64; BINS];
    for force in &forces {
        bins.get_mut((force / average * BINS_IN_MEAN) as usize)
            .into_iter()
            .for_each(|bin| *bin += 1);
    }
    let filled = || bins.iter().enumerate().filter(|(_, hits)| **hits > 0);
    let density = |(bin, &hits): (usize, &u64)| {
        [(bin as f64 + 0.5) / BINS_IN_MEAN, hits as f64 / count * BINS_IN_MEAN]
    };
    let rows = filled().map(density).map(|[ratio, density]| row![ratio, ratio * average, density]);
    section.table("distribution", "force_over_mean force density", rows);
    let chart = section.chart("Normal forces", "force over the mean", "probability density");
    chart.logarithmic().curve("", filled().map(density));
    section
}
