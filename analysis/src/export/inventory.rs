//! A frame's pebbles as a neutronics code wants them: all of them, on the bed and clear of each other.

use super::landing::land;
use super::separate::separate;
use crate::bed::placement::Placement;
use crate::bed::{Bed, center};
use crate::run::Run;
use crate::statistics::mean;
use scree_core::geometry::{Aabb, Region};
use scree_core::model::Columns;
use scree_core::state::QueuedGrain;
use scree_core::{Grain, Result, Vec3};
use scree_formats::checkpoint::Checkpoint;
use scree_formats::results::{EventKind, Point};
use serde_json::Value;
use std::collections::HashSet;

pub struct Inventory {
    /// In id order.
    pub points: Vec<Point>,
    /// Each of the scene's, with a value for each point.
    pub fields: Vec<(String, Vec<f64>)>,
    /// The ids of those that were in the air or at an inlet, and have been laid on the bed.
    pub laid: HashSet<u64>,
    /// What was done, in words.
    pub adjustment: String,
}

/// A pebble with its fields.
type Row = (Point, Vec<f64>);

impl Inventory {
    /// With `as_is`, pebbles stay in the air, and those that wait at an inlet are left out.
    pub fn of_frame(run: &Run, frame: usize, as_is: bool) -> Result<Self> {
        let (names, mut points) = (&run.names().fields, run.results.frame(frame)?);
        let read = |name: &String| Ok((name.clone(), run.results.field(frame, name)?));
        let mut fields = names.iter().map(read).collect::<Result<Vec<_>>>()?;
        let state = run.records[frame];
        let lands = !as_is && !run.names().inlets.is_empty() && state.inserted + state.removed > 0;
        let mut arriving =
            if lands { waiting(run, frame, state.waiting, &points)? } else { vec![] };
        arriving.sort_by_key(|(point, _)| point.id);
        let mut indices = Vec::new();
        for (point, own) in arriving {
            let at = points.partition_point(|other| other.id < point.id);
            points.insert(at, point);
            fields.iter_mut().zip(own).for_each(|((_, all), value)| all.insert(at, value));
            indices.push(at);
        }
        Ok(Self { fields, ..Self::of_points(run, frame, points, lands.then_some(&indices))? })
    }

    /// Among the walls of a frame. With the indices of those `arriving`, none is left in the air.
    pub fn of_points(
        run: &Run,
        frame: usize,
        points: Vec<Point>,
        arriving: Option<&[usize]>,
    ) -> Result<Self> {
        // Without the walls there is no telling whether a pebble is in one.
        run.scene.walls.as_ref().map_err(Clone::clone)?;
        let walls = Placement::of_frame(run, frame)?.walls(run);
        let mut bed = Bed::new(points, walls, &run.scene.domain);
        let (mut laid, mut said) = (HashSet::new(), String::new());
        if let Some((arriving, down)) = arriving.zip(down(run, &bed)) {
            let moved = land(&mut bed, arriving, down);
            laid.extend(moved.iter().chain(arriving).map(|&at| bed.points[at].id));
            if !laid.is_empty() {
                let (waited, fell) = (arriving.len(), laid.len() - arriving.len());
                said = format!(
                    "{fell} pebbles in the air and {waited} at an inlet were laid on the bed; "
                );
            }
        }
        let separated = separate(&mut bed)?;
        let adjustment = format!("{said}{separated}");
        if separated.shrinkage > 0.0 {
            tracing::warn!("{adjustment}");
        } else {
            tracing::info!("{adjustment}");
        }
        Ok(Self { points: bed.points, fields: Vec::new(), laid, adjustment })
    }
}

/// The way that pebbles fall: along gravity, unless they float up from an inlet under the bed.
fn down(run: &Run, bed: &Bed) -> Option<Vec3> {
    let down = run.scene.gravity.try_normalize(0.0)?;
    let inlets = mean(run.scene.inlets.iter().map(|region| region.bounds().center().dot(&down)));
    let middle = mean(bed.points.iter().map(|point| center(point).dot(&down)));
    Some(if run.scene.has("coolant") && inlets > middle { -down } else { down })
}

/// Those that an outlet has sent to an inlet, each at a place in that inlet. The series says that
/// at most `count` wait.
fn waiting(run: &Run, frame: usize, count: u64, present: &[Point]) -> Result<Vec<Row>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let (entry, day) = (run.frames()[frame], run.records[frame].day);
    // One of a later version is as good as none.
    let head = Checkpoint::at(run.results.folder(), entry.step).read_head::<Value>().ok().flatten();
    if let Some(rows) = head.and_then(|head| in_queues(run, &head.content["state"]["flow"], day)) {
        return Ok(rows);
    }
    // They enter in their order, so they are the next that the frame lacks.
    let (mut rows, mut taken) = (Vec::new(), HashSet::new());
    run.visit_events(|kind, event| {
        let is_next = kind == EventKind::Inlet && event.time > entry.time;
        if is_next
            && (rows.len() as u64) < count
            && present.binary_search_by_key(&event.id, |point| point.id).is_err()
            && taken.insert(event.id)
            && let Some(like) = present.iter().find(|point| point.kind == event.kind)
        {
            let point = Point {
                id: event.id,
                passes: event.passes,
                position: event.position,
                residence: event.residence,
                exposure: event.exposure,
                wear: event.wear,
                days: event.days,
                burnup: event.burnup,
                ..*like
            };
            rows.push((point, vec![f64::NAN; run.names().fields.len()]));
        }
    })?;
    if (rows.len() as u64) < count {
        tracing::warn!(
            "{} pebbles that wait at an inlet are missing, since frame {frame} has no checkpoint \
             and they have not entered since; export the last frame",
            count - rows.len() as u64
        );
    }
    Ok(rows)
}

/// From the state of the inlets, as a checkpoint has it. Those whose `wait` is not over on this `day`
/// are outside the core.
fn in_queues(run: &Run, flow: &Value, day: f64) -> Option<Vec<Row>> {
    let (mut rows, first_field) = (Vec::new(), Columns::STANDARD.len());
    for (inlet, queue) in flow["queues"].as_array()?.iter().enumerate() {
        let grains: Vec<QueuedGrain> = serde_json::from_value(queue["returned"].clone()).ok()?;
        let mut places = places_in(run.scene.inlets.get(inlet)?, run.scene.domain.bounds);
        for QueuedGrain { id, kind, passes, radius, mut columns, .. } in
            grains.into_iter().filter(|grain| grain.ready <= day)
        {
            let body = Grain { passes, ..Grain::sphere(id?, kind, places(radius)?, radius, 0.0) };
            columns.truncate(first_field + run.names().carried().len());
            columns.resize(first_field + run.names().fields.len(), 0.0);
            rows.push((Point::of(&body, &columns), columns.split_off(first_field)));
        }
    }
    Some(rows)
}

/// Gives evenly spread places in a region, each for a sphere of some radius.
fn places_in(region: &Region, domain: Aabb) -> impl FnMut(f64) -> Option<Vec3> {
    const TRIES: usize = 10_000;
    let bounds = region.bounds().intersection(&domain);
    let mut shares = (0..).map(crate::statistics::spread_in_cube);
    move |radius| {
        let place = |share: [f64; 3]| region.place(&bounds, radius, &share.into());
        shares.by_ref().take(TRIES).map(place).find(|at| region.holds(at, 0.999 * radius))
    }
}
