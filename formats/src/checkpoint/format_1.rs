//! A piece of format 1: four arrays, of grains, of how many records each holds, of those records
//! of contact history, and of the layout.

use super::file::{Source, require};
use bytemuck::{Pod, Zeroable};
use scree_core::model::Columns;
use scree_core::state::{Entry, History, PartnerKey, Past, PointHistory};
use scree_core::{Grain, Snapshot, Vec3};
use std::io;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct StoredGrain {
    position: Vec3,
    radius: f64,
    velocity: Vec3,
    mass: f64,
    id: u64,
    kind: u32,
    passes: u32,
    spin: Vec3,
    orientation: [f64; 4],
    /// The standard columns.
    doubles: [f64; 3],
    singles: [f32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    partner: u64,
    vector: Vec3,
    numbers: [f32; 2],
}

/// The partners of records that add to the one before: a point's arm and set, and its torque.
const ARM: u64 = u64::MAX;
const TORQUE: u64 = u64::MAX - 1;

pub fn read(source: &mut Source) -> io::Result<Snapshot> {
    let (grains, held) = (source.array::<StoredGrain>()?, source.array::<u32>()?);
    let (records, layout) = (source.array::<Record>()?, source.array()?);
    let total: usize = held.iter().map(|&held| held as usize).sum();
    require(held.len() == grains.len() && total == records.len())?;
    let mut piece = Snapshot { names: Columns::default().names(), layout, ..Snapshot::default() };
    let mut rest = records.as_slice();
    for (stored, held) in grains.into_iter().zip(held) {
        let (mut contacts, mut points) = (Vec::new(), Vec::new());
        let own = rest.split_off(..held as usize).unwrap_or_default();
        for all in own.chunk_by(|_, next| next.partner >= TORQUE) {
            let Record { partner, vector: force, numbers: [rebound, inherited] } = all[0];
            let (partner, more) =
                (PartnerKey(partner), |mark| all.iter().find(|it| it.partner == mark));
            let Some(&Record { vector: arm, numbers: [_, set], .. }) = more(ARM) else {
                contacts.push(History { partner, force, rebound, inherited });
                continue;
            };
            let torque = more(TORQUE).map_or(Vec3::zeros(), |record| record.vector);
            let past = Past { force, torque, rebound, inherited, set, ..Past::default() };
            points.push(PointHistory { partner, arm, past });
        }
        let StoredGrain {
            position,
            radius,
            velocity,
            mass,
            id,
            kind,
            passes,
            spin,
            orientation,
            ..
        } = stored;
        let body = Grain { position, radius, velocity, mass, id, kind, passes, spin, orientation };
        let columns = &[&stored.doubles[..], &stored.singles.map(f64::from)].concat();
        piece.push(Entry { body, columns, contacts: &contacts, points: &points });
    }
    Ok(piece)
}

/// Returns how many grains it had.
pub fn skip(source: &mut Source) -> io::Result<u64> {
    let count = source.skip_array()? / size_of::<StoredGrain>() as u64;
    (0..3).try_for_each(|_| source.skip_array().map(drop)).map(|()| count)
}
