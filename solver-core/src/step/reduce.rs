//! From each rank's share of a result to the whole, which every rank gets alike. A failure on
//! one rank rides along with the numbers, so that a sound step pays nothing to hear of none.

use crate::backend::{Committed, Contact, Motion, Partner, Summary, Survey, Trial, WallLoad};
use crate::geometry::Aabb;
use crate::{Comm, Error, Result, Vec3};
use bytemuck::{Pod, Zeroable};

/// The greatest over the ranks of each of `parts` of a result. NaN counts as infinite.
fn greatest<T: Default, const N: usize>(
    mine: Result<T>,
    parts: impl Fn(&T) -> [f64; N],
    comm: &dyn Comm,
) -> Result<(T, [f64; N])> {
    let numbers = mine.as_ref().map_or([0.0; N], parts);
    let mut all =
        numbers.map(|number| if number.is_nan() { f64::INFINITY } else { number }).to_vec();
    all.push(f64::from(u8::from(mine.is_err())));
    comm.max(&mut all);
    let mine = if all[N] > 0.0 { comm.agree(mine)? } else { mine.unwrap_or_default() };
    Ok((mine, std::array::from_fn(|index| all[index])))
}

/// Only the top speed is that of all ranks.
pub(super) fn motion(mine: Result<Summary>, comm: &dyn Comm) -> Result<Motion> {
    let mine = mine.map(|summary| summary.motion);
    let (mine, [top_speed, energy]) = greatest(mine, |m| [m.top_speed, m.kinetic_energy()], comm)?;
    if energy.is_finite() { Ok(Motion { top_speed, ..mine }) } else { Err(not_finite()) }
}

/// The number of bodies, and the box around their centres.
pub(super) fn bed(mine: Result<Summary>, comm: &dyn Comm) -> Result<(u64, Aabb)> {
    let Summary { motion, bounds: Aabb { min, max } } = comm.agree(mine)?;
    let (mut count, mut faces) = ([motion.bodies], [max.x, max.y, max.z, -min.x, -min.y, -min.z]);
    comm.sum_counts(&mut count);
    comm.max(&mut faces);
    let (max, min) = (Vec3::from_column_slice(&faces[..3]), -Vec3::from_column_slice(&faces[3..]));
    Ok((count[0], Aabb { min, max }))
}

/// The count of contacts stays this rank's.
pub(super) fn survey(mine: Result<Survey>, comm: &dyn Comm) -> Result<Survey> {
    let (mine, all) = greatest(mine, Survey::maxima, comm)?;
    if all.contains(&f64::INFINITY) {
        return Err(not_finite());
    }
    Ok(Survey::of(mine.contacts, all))
}

pub(super) fn trial(mine: Result<Trial>, comm: &dyn Comm) -> Result<Trial> {
    let (mine, [overlap, overshoot]) = greatest(mine, |t| [t.overlap, t.overshoot], comm)?;
    let mut sums = [mine.misfit, mine.effort, mine.spared as f64];
    comm.sum(&mut sums);
    Ok(Trial { overlap, overshoot, misfit: sums[0], effort: sums[1], spared: sums[2] as u64 })
}

/// Also sums the ranks' counts of contacts. The touches stay this rank's.
pub(super) fn committed(
    mine: Result<Committed>,
    contacts: u64,
    comm: &dyn Comm,
) -> Result<(Committed, u64)> {
    let (Committed { motion: mine, wall_loads: loads, touches }, [top_speed]) =
        greatest(mine, |it| [it.motion.top_speed], comm)?;
    let mut sums = vec![
        mine.bodies as f64,
        contacts as f64,
        mine.translational_energy,
        mine.rotational_energy,
        mine.potential_energy,
        mine.speed_squared,
    ];
    sums.extend(loads.iter().flat_map(|load| load.force.iter().chain(&load.torque)));
    comm.sum(&mut sums);
    if !sums.iter().all(|sum| sum.is_finite()) {
        return Err(not_finite());
    }
    let motion = Motion {
        bodies: sums[0] as u64,
        translational_energy: sums[2],
        rotational_energy: sums[3],
        potential_energy: sums[4],
        speed_squared: sums[5],
        top_speed,
    };
    let vector = |at: usize| Vec3::from_column_slice(&sums[at..at + 3]);
    let load = |wall: usize| WallLoad { force: vector(6 + 6 * wall), torque: vector(9 + 6 * wall) };
    let wall_loads = (0..loads.len()).map(load).collect();
    Ok((Committed { motion, wall_loads, touches }, sums[1] as u64))
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SentContact {
    body: u64,
    sort: u64,
    partner: u64,
    normal: Vec3,
    gap: f64,
    diameter: f64,
}

/// None unless one overlaps.
pub(super) fn deepest(mine: Result<Option<Contact>>, comm: &dyn Comm) -> Result<Option<Contact>> {
    let mine = comm.agree(mine)?.filter(|contact| contact.gap < 0.0);
    let sent = mine.map(|Contact { body, partner, normal, gap, diameter }| {
        let (sort, partner) = match partner {
            Partner::Grain(id) => (0, id),
            Partner::Wall(index) => (1, index as u64),
            Partner::Part(index) => (2, index as u64),
        };
        SentContact { body, sort, partner, normal, gap, diameter }
    });
    let received = |SentContact { body, sort, partner, normal, gap, diameter }| {
        let partner = match sort {
            0 => Partner::Grain(partner),
            1 => Partner::Wall(partner as usize),
            _ => Partner::Part(partner as usize),
        };
        Contact { body, partner, normal, gap, diameter }
    };
    let all = comm.all_gather(sent.as_slice()).into_iter().map(received);
    Ok(all.max_by(|a, b| a.overlap().total_cmp(&b.overlap())))
}

pub(super) fn not_finite() -> Error {
    Error::Failed(
        "the state is no longer finite; look for extreme speeds, sizes or densities in the scene, \
         or set solver.precision = \"f64\""
            .into(),
    )
}
