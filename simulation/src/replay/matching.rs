//! Pairs the points of two like clouds, at about the least sum of squared distances.
//!
//! Halving both clouds at their medians, again and again, gives a pairing that is right on the
//! large scale. Then blocks of neighbouring pairs are paired anew exactly, with the blocks cut
//! along other planes in each round. The cost grows as `n log n`.

use crate::random;
use rayon::join;

pub type Point = [f32; 3];

/// The most pairs in a block.
const BLOCK: usize = 64;

/// The rounds end with one that gains less than this share of the sum.
const GAIN: f64 = 0.01;
const MOST_ROUNDS: u64 = 24;

/// A point, and its index in its cloud.
type Member = (Point, u32);

#[derive(Clone, Copy)]
struct Pair {
    from: Member,
    to: Member,
    /// Midway between the two, in the axes of the round.
    middle: Point,
}

/// For each of `from`, the index of its own one among as many `to`. No thread count changes it.
pub fn pair(from: &[Point], to: &[Point]) -> Vec<u32> {
    let [mut from, mut to] =
        [from, to].map(|cloud| Vec::from_iter(cloud.iter().copied().zip(0_u32..)));
    halve_both(&mut from, &mut to);
    let mut pairs: Vec<_> =
        from.into_iter().zip(to).map(|(from, to)| Pair { from, to, middle: from.0 }).collect();
    let mut sum = f64::INFINITY;
    for round in 0..MOST_ROUNDS {
        let [w, x, y, z] = random::orientation(&mut random::stream(0, [round, 0, 0]));
        let axes = [
            [w * w + x * x - y * y - z * z, 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
            [2.0 * (x * y + w * z), w * w - x * x + y * y - z * z, 2.0 * (y * z - w * x)],
            [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), w * w - x * x - y * y + z * z],
        ];
        for Pair { from, to, middle } in &mut pairs {
            let along =
                |axis: [f64; 3]| (0..3).map(|i| axis[i] as f32 * (from.0[i] + to.0[i])).sum();
            *middle = axes.map(along);
        }
        let before = std::mem::replace(&mut sum, improve(&mut pairs));
        if sum >= (1.0 - GAIN) * before {
            break;
        }
    }
    let mut partners = vec![0; pairs.len()];
    pairs.iter().for_each(|pair| partners[pair.from.1 as usize] = pair.to.1);
    partners
}

fn squared_distance(a: &Point, b: &Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

/// That along which the points vary most.
fn widest_axis(points: impl Iterator<Item = Point>) -> usize {
    let (mut count, mut sums, mut squares) = (0.0, [0.0; 3], [0.0; 3]);
    for point in points {
        count += 1.0;
        for (axis, x) in point.map(f64::from).into_iter().enumerate() {
            (sums[axis], squares[axis]) = (sums[axis] + x, squares[axis] + x * x);
        }
    }
    let spread = |axis: &usize| squares[*axis] - sums[*axis].powi(2) / count;
    (0..3).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(0)
}

/// Orders both so that points of the same index lie in the same half, of the same half, and so on.
fn halve_both(from: &mut [Member], to: &mut [Member]) {
    if from.len() <= BLOCK / 8 {
        return;
    }
    let (axis, half) = (widest_axis(to.iter().map(|member| member.0)), from.len() / 2);
    let [(from_low, from_high), (to_low, to_high)] = [from, to].map(|cloud| {
        cloud.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        cloud.split_at_mut(half)
    });
    join(|| halve_both(from_low, to_low), || halve_both(from_high, to_high));
}

/// One round. Returns the sum of squared distances after it.
fn improve(pairs: &mut [Pair]) -> f64 {
    if pairs.len() <= BLOCK {
        return solve(pairs);
    }
    let (axis, half) = (widest_axis(pairs.iter().map(|pair| pair.middle)), pairs.len() / 2);
    pairs.select_nth_unstable_by(half, |a, b| a.middle[axis].total_cmp(&b.middle[axis]));
    let (low, high) = pairs.split_at_mut(half);
    let (low, high) = join(|| improve(low), || improve(high));
    low + high
}

/// The best pairing of a block, by shortest augmenting paths (Jonker and Volgenant 1987). Rows are
/// the `from` points and columns the `to` points. Returns its sum.
fn solve(pairs: &mut [Pair]) -> f64 {
    const FREE: usize = usize::MAX;
    let (count, columns) = (pairs.len(), Vec::from_iter(pairs.iter().map(|pair| pair.to)));
    // Whole rows without branches are vectorised. The columns that a block lacks are out of reach.
    let mut costs = [[f32::INFINITY; BLOCK]; BLOCK];
    for (row, pair) in costs.iter_mut().zip(pairs.iter()) {
        row.iter_mut()
            .zip(&columns)
            .for_each(|(it, to)| *it = squared_distance(&pair.from.0, &to.0));
    }
    let (mut price, mut row_of, mut column_of) = ([0.0; BLOCK], [FREE; BLOCK], [FREE; BLOCK]);
    for first in 0..count {
        let (mut distance, mut came_from) = ([f32::INFINITY; BLOCK], [first as u32; BLOCK]);
        // Infinite for the columns that have been reached.
        let (mut closed, mut row, mut so_far) = ([0.0; BLOCK], first, 0.0);
        let mut column = loop {
            let mut open = [0.0; BLOCK];
            for column in 0..BLOCK {
                let through = so_far + costs[row][column] - price[column] + closed[column];
                let is_nearer = through < distance[column];
                distance[column] = if is_nearer { through } else { distance[column] };
                came_from[column] = if is_nearer { row as u32 } else { came_from[column] };
                open[column] = distance[column] + closed[column];
            }
            let nearest = index_of_least(&open);
            closed[nearest] = f32::INFINITY;
            if row_of[nearest] == FREE {
                break nearest;
            }
            row = row_of[nearest];
            so_far = distance[nearest] - (costs[row][nearest] - price[nearest]);
        };
        for other in (0..count).filter(|&other| closed[other] > 0.0) {
            price[other] += distance[other] - distance[column];
        }
        while column != FREE {
            row_of[column] = came_from[column] as usize;
            column = std::mem::replace(&mut column_of[row_of[column]], column);
        }
    }
    let sum = (0..count).map(|row| f64::from(costs[row][column_of[row]])).sum();
    pairs.iter_mut().zip(column_of).for_each(|(pair, column)| pair.to = columns[column]);
    sum
}

fn index_of_least(values: &[f32; BLOCK]) -> usize {
    const LANES: usize = 8;
    let lesser = |a: f32, b: f32| if b < a { b } else { a };
    let mut least = [f32::INFINITY; LANES];
    for chunk in values.as_chunks::<LANES>().0 {
        least.iter_mut().zip(chunk).for_each(|(least, &value)| *least = lesser(*least, value));
    }
    let all = least.into_iter().fold(f32::INFINITY, lesser);
    let lane = least.iter().position(|&value| value == all).unwrap_or(0);
    (lane..BLOCK).step_by(LANES).find(|&at| values[at] == all).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::RngExt;
    use rand::seq::SliceRandom;

    fn sum(from: &[Point], to: &[Point], partners: &[u32]) -> f32 {
        from.iter().zip(partners).map(|(a, &b)| squared_distance(a, &to[b as usize])).sum()
    }

    fn least(from: &[Point], to: &mut [Point]) -> f32 {
        let Some((first, rest)) = from.split_first() else { return 0.0 };
        let with = |at: usize| {
            to.swap(0, at);
            let sum = squared_distance(first, &to[0]) + least(rest, &mut to[1..]);
            to.swap(0, at);
            sum
        };
        (0..from.len()).map(with).fold(f32::INFINITY, f32::min)
    }

    #[test]
    fn a_small_cloud_gets_the_best_of_all_pairings() {
        let mut stream = random::stream(1, [0; 3]);
        for count in (0..8).cycle().take(40) {
            let mut cloud = || Vec::from_iter((0..count).map(|_| [0; 3].map(|_| stream.random())));
            let (from, mut to): (Vec<Point>, Vec<Point>) = (cloud(), cloud());
            let found = sum(&from, &to, &pair(&from, &to));
            assert!((found - least(&from, &mut to)).abs() < 1e-5);
        }
    }

    /// A stretch with a shift is the gradient of a convex function, and so the best map (Brenier).
    #[test]
    fn a_large_cloud_finds_its_stretched_image() {
        let mut stream = random::stream(2, [0; 3]);
        let site = |n: u32| [n % 16, n / 16 % 16, n / 256].map(|x| x as f32);
        let mut shaken = |site: Point| site.map(|x| x + stream.random_range(-0.3..0.3));
        let from: Vec<Point> = (0..16 * 16 * 30).map(|n| shaken(site(n))).collect();
        let image = |&[x, y, z]: &Point| [x + 0.1 * y + 0.4, y + 0.1 * x, 1.05 * z - 1.0];
        let mut to: Vec<Point> = from.iter().map(image).collect();
        let best = sum(&from, &to, &Vec::from_iter(0..to.len() as u32));
        to.shuffle(&mut stream);
        let mut partners = pair(&from, &to);
        let excess = (sum(&from, &to, &partners) - best) / from.len() as f32;
        assert!((-1e-3..0.25).contains(&excess), "{excess} square spacings a point");
        partners.sort_unstable();
        assert!(partners.into_iter().eq(0..to.len() as u32));
    }
}
