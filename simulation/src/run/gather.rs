//! Views of all ranks' bodies that do not depend on how they are shared out.

use bytemuck::{Pod, bytes_of, cast_slice, pod_collect_to_vec};
use rayon::slice::ParallelSliceMut;
use scree_core::model::Columns;
use scree_core::{Comm, Grain, Result};
use scree_formats::results::Point;
use xxhash_rust::xxh3::xxh3_128;

/// A grain as a frame has it, and its fields. `columns` has those of each of `bodies` in turn.
fn point<'a>(bodies: &[Grain], columns: &'a [f64], at: usize) -> (Point, &'a [f64]) {
    let width = columns.len() / bodies.len();
    let own = &columns[at * width..][..width];
    (Point::of(&bodies[at], own), &own[Columns::STANDARD.len()..])
}

/// Cuts the grains of all ranks into batches by id, of about `size` and never twice as many. Each of
/// the first `takers` ranks gets one in turn, and hands it to `store` in id order, with its number
/// and with its grains' fields.
pub(super) fn in_batches(
    (bodies, columns): (&[Grain], &[f64]),
    comm: &dyn Comm,
    [size, takers]: [usize; 2],
    mut store: impl FnMut(usize, &[Point], &[f64]) -> Result<()>,
) -> Result<()> {
    let mut order: Vec<(u64, usize)> = bodies.iter().map(|body| body.id).zip(0..).collect();
    order.par_sort_unstable();

    // Sorting by regular sampling: each id that a rank offers stands for `stride` of its bodies.
    let stride = (size / comm.size()).max(1);
    let offered: Vec<u64> = order.chunks_exact(stride).map(|run| run[stride - 1].0).collect();
    let mut samples = comm.all_gather(&offered);
    samples.sort_unstable();
    let last_ids = samples.chunks_exact(comm.size()).map(|run| run[run.len() - 1]);
    let last_ids: Vec<u64> = last_ids.chain([u64::MAX]).collect();

    let (mut rest, mut stored) = (order.as_slice(), Ok(()));
    for (round, last_ids) in last_ids.chunks(takers).enumerate() {
        let (mut points, mut fields) =
            (vec![Vec::new(); comm.size()], vec![Vec::new(); comm.size()]);
        for (taker, &last_id) in last_ids.iter().enumerate() {
            let batch;
            (batch, rest) = rest.split_at(rest.partition_point(|&(id, _)| id <= last_id));
            for (point, own) in batch.iter().map(|&(_, at)| point(bodies, columns, at)) {
                points[taker].push(point);
                fields[taker].extend_from_slice(own);
            }
        }
        let (mut points, fields) = (hand_over(points, comm), hand_over(fields, comm));
        let (mut order, width) =
            (Vec::from_iter(0..points.len()), fields.len() / points.len().max(1));
        order.sort_by_key(|&at| points[at].id);
        let fields: Vec<f64> =
            order.iter().flat_map(|&at| &fields[at * width..][..width]).copied().collect();
        points.sort_by_key(|point| point.id);
        // After a failure the rounds go on, since the other ranks are in them.
        if stored.is_ok() && !points.is_empty() {
            stored = store(round * takers + comm.rank(), &points, &fields);
        }
    }
    comm.agree(stored)
}

/// Sends each rank its list, and returns all that this one gets.
fn hand_over<T: Pod>(mut lists: Vec<Vec<T>>, comm: &dyn Comm) -> Vec<T> {
    if comm.size() == 1 {
        return lists.swap_remove(0);
    }
    let outgoing = lists.into_iter().map(|list| cast_slice(&list).to_vec()).collect();
    comm.all_to_all(outgoing)
        .into_iter()
        .flat_map(|bytes| pod_collect_to_vec::<u8, T>(&bytes))
        .collect()
}

/// A hash of every bit of every body, and of the `others`: parts and plates. Each body's hash covers its id, so their sum tells
/// as much as a hash in id order would, and needs no sorting.
pub(super) fn state_hash(
    bodies: &[Grain],
    columns: &[f64],
    others: &[f64],
    comm: &dyn Comm,
) -> String {
    let mut sums = [0_u64; 2];
    let mut bytes = Vec::new();
    for (at, body) in bodies.iter().enumerate() {
        let (Point { residence, exposure, wear, days, burnup, .. }, fields) =
            point(bodies, columns, at);
        bytes.clear();
        bytes.extend(bytes_of(body).iter().chain(bytes_of(&[residence, exposure, wear])));
        bytes.extend(bytes_of(&[days, burnup]).iter().chain(cast_slice(fields)));
        let hash = xxh3_128(&bytes);
        sums = [sums[0].wrapping_add((hash >> 64) as u64), sums[1].wrapping_add(hash as u64)];
    }
    comm.sum_counts(&mut sums);
    if !others.is_empty() {
        let hash = xxh3_128(cast_slice(others));
        sums = [sums[0] ^ (hash >> 64) as u64, sums[1] ^ hash as u64];
    }
    format!("{:016x}{:016x}", sums[0], sums[1])
}

#[cfg(test)]
mod tests {
    use super::*;
    use scree_core::Vec3;
    use scree_core::comm::Alone;

    fn scattered(count: u64) -> Vec<Grain> {
        let body = |n: u64| Grain::sphere(n * 7919 % count, 0, Vec3::x() * n as f64, 0.03, 1750.0);
        (0..count).map(body).collect()
    }

    #[test]
    fn grains_come_in_id_order_with_their_fields() {
        let count = 305;
        let mut ids = Vec::new();
        let bodies = scattered(count);
        let columns: Vec<f64> = bodies.iter().flat_map(|body| [body.id as f64; 6]).collect();
        in_batches((&bodies, &columns), &Alone, [100, 1], |batch, points, fields| {
            assert_eq!(ids.len(), 100 * batch);
            assert!(points.iter().map(|point| point.id as f64).eq(fields.iter().copied()));
            ids.extend(points.iter().map(|point| point.id));
            Ok(())
        })
        .unwrap();
        assert_eq!(ids, (0..count).collect::<Vec<_>>());
    }

    #[test]
    fn the_hash_ignores_order_and_nothing_else() {
        let (mut bodies, mut columns) = (scattered(10), [1.0; 60]);
        let hash = state_hash(&bodies, &columns, &[], &Alone);
        bodies.reverse();
        assert_eq!(state_hash(&bodies, &columns, &[], &Alone), hash);

        for byte in 0..size_of::<Grain>() {
            let mut changed = bodies.clone();
            bytemuck::bytes_of_mut(&mut changed[3])[byte] ^= 1;
            assert_ne!(state_hash(&changed, &columns, &[], &Alone), hash);
        }
        for column in 0..6 {
            columns[column] = 2.0;
            assert_ne!(state_hash(&bodies, &columns, &[], &Alone), hash);
            columns[column] = 1.0;
        }
        (bodies[0].id, bodies[1].id) = (bodies[1].id, bodies[0].id);
        assert_ne!(state_hash(&bodies, &columns, &[], &Alone), hash);
    }
}
