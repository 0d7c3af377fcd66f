//! Random streams that are named, not stored: any rank can open any of them at any time.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use scree_core::Model;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type Stream = Pcg64Mcg;

/// A seed of its own for the thing that `path` names.
pub fn branch(seed: u64, path: [u64; 3]) -> u64 {
    xxh3_64_with_seed(path.map(u64::to_le_bytes).as_flattened(), seed)
}

pub fn stream(seed: u64, path: [u64; 3]) -> Stream {
    Stream::seed_from_u64(branch(seed, path))
}

/// A unit quaternion with no preferred turn.
pub fn orientation(stream: &mut Stream) -> [f64; 4] {
    loop {
        let parts = [0; 4].map(|_| stream.random_range(-1.0..1.0));
        let squared: f64 = parts.iter().map(|part| part * part).sum();
        if (0.01..1.0).contains(&squared) {
            return parts.map(|part| part / squared.sqrt());
        }
    }
}

/// Of mean 0 and standard deviation 1 (Box and Muller 1958).
pub fn normal(stream: &mut Stream) -> f64 {
    let [size, turn]: [f64; 2] = [stream.random(), stream.random()];
    (-2.0 * (1.0 - size).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
}

/// The radius of the grain of a kind that has this number in a fill or a feed, m. The numbers step
/// through the distribution by the golden ratio, so that even a short run of them follows it.
pub fn radius(model: &Model, kind: usize, number: u64) -> Option<f64> {
    let Some(sizes) = &model.kinds[kind].sizes else { return model.kinds[kind].radius };
    let start = branch(model.seed, [2, kind as u64, 0]);
    let share = start.wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Some(sizes.at((share >> 11) as f64 / (1u64 << 53) as f64))
}

/// Maps different numbers to different, evenly spread ones: the finaliser of SplitMix64
/// (Steele, Lea and Flood 2014).
pub fn scramble(mut number: u64) -> u64 {
    number = (number ^ (number >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    number = (number ^ (number >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ (number >> 31)
}
