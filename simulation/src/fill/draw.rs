//! Choosing and ordering sites that are spread over the ranks.

use super::sites::LatticeSite;
use scree_core::Comm;

/// This rank's part of the `count` sites of all ranks whose scores, all different, are least.
pub fn least(
    comm: &dyn Comm,
    mut sites: Vec<LatticeSite>,
    count: u64,
    score: impl Fn(&LatticeSite) -> u128,
) -> Vec<LatticeSite> {
    let mut scores: Vec<u128> = sites.iter().map(&score).collect();
    scores.sort_unstable();
    // The greatest bound that no more than `count` scores are under, found bit by bit.
    let mut bound = 0;
    for bit in (0..u128::BITS).rev() {
        let raised = bound | 1 << bit;
        let mut under = [scores.partition_point(|&score| score < raised) as u64];
        comm.sum_counts(&mut under);
        if under[0] <= count {
            bound = raised;
        }
    }
    sites.retain(|site| score(site) < bound);
    sites.shrink_to_fit();
    sites
}

/// Sorts the sites of all ranks by key. Returns this rank's run of them, and where it starts.
pub fn line_up(comm: &dyn Comm, sites: Vec<LatticeSite>) -> (usize, Vec<LatticeSite>) {
    let mut outgoing = vec![Vec::new(); comm.size()];
    for site in sites {
        let rank = (u128::from(site.key) * comm.size() as u128) >> 64;
        outgoing[rank as usize].extend_from_slice(bytemuck::bytes_of(&site));
    }
    let mut mine: Vec<LatticeSite> =
        bytemuck::pod_collect_to_vec(&comm.all_to_all(outgoing).concat());
    mine.sort_unstable_by_key(|site| site.key);
    (comm.all_gather(&[mine.len()])[..comm.rank()].iter().sum(), mine)
}
