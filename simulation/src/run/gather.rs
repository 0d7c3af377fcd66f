//! Views of all ranks' bodies that do not depend on how they are shared out.

use rayon::slice::ParallelSliceMut;
use scree_core::mechanism::PartState;
use scree_core::{Comm, Grain, Result};
use scree_formats::results::Point;
use xxhash_rust::xxh3::xxh3_128;

/// Rank 0 gets about this many bodies at a time, and never over twice as many.
const BATCH: usize = 1 << 14;

/// Hands all bodies to `store` on rank 0, in id order and in batches of bounded size.
pub(super) fn in_id_order(
    bodies: &[Grain],
    comm: &dyn Comm,
    mut store: impl FnMut(&[Point]) -> Result<()>,
) -> Result<()> {
    let mut order: Vec<(u64, usize)> = bodies.iter().map(|body| body.id).zip(0..).collect();
    order.par_sort_unstable();

    // Sorting by regular sampling: each id that a rank offers stands for `stride` of its bodies.
    let stride = (BATCH / comm.size()).max(1);
    let offered: Vec<u64> = order.chunks_exact(stride).map(|run| run[stride - 1].0).collect();
    let mut samples = comm.all_gather(&offered);
    samples.sort_unstable();
    let last_ids = samples.chunks_exact(comm.size()).map(|run| run[run.len() - 1]);

    let mut rest = order.as_slice();
    let mut stored = Ok(());
    for last_id in last_ids.chain([u64::MAX]) {
        let batch;
        (batch, rest) = rest.split_at(rest.partition_point(|&(id, _)| id <= last_id));
        let mut points: Vec<Point> = batch.iter().map(|&(_, at)| (&bodies[at]).into()).collect();
        if comm.size() > 1 {
            let mut outgoing = vec![Vec::new(); comm.size()];
            outgoing[0] = bytemuck::cast_slice(&points).to_vec();
            points = bytemuck::pod_collect_to_vec(&comm.all_to_all(outgoing).concat());
            points.sort_by_key(|point| point.id);
        }
        // After a failure the rounds go on, since the other ranks are in them.
        stored = stored.and_then(|()| store(&points));
    }
    comm.agree(stored)
}

/// A hash of every bit of every body and part. Each body's hash covers its id, so their sum tells
/// as much as a hash in id order would, and needs no sorting.
pub(super) fn state_hash(bodies: &[Grain], parts: &[PartState], comm: &dyn Comm) -> String {
    let mut sums = [0_u64; 2];
    for body in bodies {
        let hash = xxh3_128(bytemuck::bytes_of(body));
        sums = [sums[0].wrapping_add((hash >> 64) as u64), sums[1].wrapping_add(hash as u64)];
    }
    comm.sum_counts(&mut sums);
    if !parts.is_empty() {
        let hash = xxh3_128(bytemuck::cast_slice(parts));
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
    fn batches_are_bounded_and_in_id_order() {
        let count = 3 * BATCH as u64 + 5;
        let mut ids = Vec::new();
        in_id_order(&scattered(count), &Alone, |points| {
            assert!(points.len() <= BATCH);
            ids.extend(points.iter().map(|point| point.id));
            Ok(())
        })
        .unwrap();
        assert_eq!(ids, (0..count).collect::<Vec<_>>());
    }

    #[test]
    fn the_hash_ignores_order_and_nothing_else() {
        let mut bodies = scattered(10);
        let hash = state_hash(&bodies, &[], &Alone);
        bodies.reverse();
        assert_eq!(state_hash(&bodies, &[], &Alone), hash);

        for byte in 0..size_of::<Grain>() {
            let mut changed = bodies.clone();
            bytemuck::bytes_of_mut(&mut changed[3])[byte] ^= 1;
            assert_ne!(state_hash(&changed, &[], &Alone), hash);
        }
        (bodies[0].id, bodies[1].id) = (bodies[1].id, bodies[0].id);
        assert_ne!(state_hash(&bodies, &[], &Alone), hash);
    }
}
