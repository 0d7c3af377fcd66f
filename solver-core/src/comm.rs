//! Collective operations over all ranks.

use crate::{Error, Result};
use bytemuck::Pod;

/// The ranks of a run. Every rank must make the same calls in the same order.
pub trait Comm: Send + Sync {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    /// Every rank's bytes, in rank order. Their lengths may differ.
    fn all_gather_bytes(&self, mine: &[u8]) -> Vec<Vec<u8>>;
    /// Sends `outgoing[r]` to rank `r`, and returns what each rank sent to this one.
    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>>;
    /// Replaces each value by its largest over the ranks. None may be NaN.
    fn max(&self, values: &mut [f64]);
    /// Replaces each value by its sum over the ranks, with the same bits on every rank and run.
    fn sum(&self, values: &mut [f64]);
    /// Replaces each value by its wrapping sum over the ranks.
    fn sum_counts(&self, values: &mut [u64]);
    /// Replaces each word by its bitwise or over the ranks.
    fn union(&self, words: &mut [u64]);
}

impl dyn Comm + '_ {
    /// Every rank's items, joined in rank order.
    pub fn all_gather<T: Pod>(&self, mine: &[T]) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.all_gather_bytes(bytemuck::cast_slice(mine)).concat())
    }

    /// Does `work` on rank 0 alone, and tells all ranks if it failed.
    pub fn on_root<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.agree((self.rank() == 0).then(work).transpose())
    }

    /// Does `work` on rank 0 alone, and gives its result to all ranks.
    pub fn broadcast<T: Pod>(&self, work: impl FnOnce() -> Result<Vec<T>>) -> Result<Vec<T>> {
        Ok(self.all_gather(&self.on_root(work)?.unwrap_or_default()))
    }

    /// Makes a local failure everyone's: all ranks get the error of the lowest rank that had one.
    pub fn agree<T>(&self, local: Result<T>) -> Result<T> {
        let mut failed = [u64::from(local.is_err())];
        self.union(&mut failed);
        if failed == [0] {
            return local;
        }
        let mine = match &local {
            Ok(_) => String::new(),
            Err(Error::BadInput(text)) => format!("i{text}"),
            Err(Error::Failed(text)) => format!("f{text}"),
        };
        let all = self.all_gather_bytes(mine.as_bytes());
        match all.iter().find_map(|message| message.split_first()) {
            Some((b'i', text)) => Err(Error::BadInput(String::from_utf8_lossy(text).into())),
            Some((_, text)) => Err(Error::Failed(String::from_utf8_lossy(text).into())),
            None => local,
        }
    }
}

/// A run of one process.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone;

impl Comm for Alone {
    fn rank(&self) -> usize {
        0
    }
    fn size(&self) -> usize {
        1
    }
    fn all_gather_bytes(&self, mine: &[u8]) -> Vec<Vec<u8>> {
        vec![mine.to_vec()]
    }
    fn all_to_all(&self, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        outgoing
    }
    fn max(&self, _: &mut [f64]) {}
    fn sum(&self, _: &mut [f64]) {}
    fn sum_counts(&self, _: &mut [u64]) {}
    fn union(&self, _: &mut [u64]) {}
}
