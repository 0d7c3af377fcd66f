//! The grains of a frame on their way to rank 0's writer, perhaps while steps go on.

use super::gather;
use rayon::{ThreadPool, ThreadPoolBuilder};
use scree_core::backend::Copying;
use scree_core::comm::Alone;
use scree_core::{Comm, Error, Grain, Result};
use scree_formats::results::Writer;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Rank 0 gets about this many bodies of a frame at a time.
const BATCH: usize = 1 << 14;

/// Rank 0's writer, which the thread that writes a frame shares.
#[derive(Clone)]
pub(super) struct SharedWriter(Option<Arc<Mutex<Writer>>>);

impl SharedWriter {
    pub fn new(writer: Option<Writer>) -> Self {
        Self(writer.map(|writer| Arc::new(writer.into())))
    }

    pub fn get(&self) -> Option<MutexGuard<'_, Writer>> {
        self.0.as_ref().map(|writer| writer.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn discard(&self) {
        self.get().iter_mut().for_each(|writer| writer.discard());
    }

    /// Gives the newest frame all ranks' grains with their columns. Collective.
    pub fn add_grains(&self, mine: Result<(Vec<Grain>, Vec<f64>)>, comm: &dyn Comm) -> Result<()> {
        let added = comm.agree(mine).and_then(|(bodies, columns)| {
            gather::in_batches((&bodies, &columns), comm, [BATCH, 1], |_, points, fields| {
                let mut writer = self.get().expect("only rank 0 takes batches");
                let (width, mut all) = (fields.len() / points.len(), points.iter().enumerate());
                all.try_for_each(|(at, point)| {
                    writer.add_point(point, &fields[at * width..][..width])
                })
            })
        });
        added.inspect_err(|_| self.discard())
    }
}

enum Progress {
    /// On several ranks, which gather the grains after the next step.
    Copying(Copying),
    /// On one, where a thread waits for them and writes them.
    Writing(Receiver<Result<()>>),
}

/// The newest frame, if its grains are still on their way from a device. The calls are collective.
#[derive(Default)]
pub(super) struct Unfinished {
    progress: Option<Progress>,
    /// Of that one thread, once it is needed.
    pool: Option<ThreadPool>,
}

impl Unfinished {
    /// The frame before must be finished.
    pub fn start(
        &mut self,
        copying: Copying,
        writer: &SharedWriter,
        comm: &dyn Comm,
    ) -> Result<()> {
        if comm.size() > 1 {
            self.progress = Some(Progress::Copying(copying));
            return Ok(());
        }
        let pool =
            self.pool.take().map_or_else(|| ThreadPoolBuilder::new().num_threads(1).build(), Ok);
        let pool = pool.map_err(|error| {
            writer.discard();
            Error::Failed(format!("cannot start a thread to write frames: {error}"))
        })?;
        let (writer, (sender, done)) = (writer.clone(), channel());
        self.pool.insert(pool).spawn(move || {
            let written = writer.add_grains(copying(), &Alone);
            // The files must close with the recorder.
            drop(writer);
            let _ = sender.send(written);
        });
        self.progress = Some(Progress::Writing(done));
        Ok(())
    }

    /// Comes between two steps, and does not wait for the thread.
    pub fn catch_up(&mut self, writer: &SharedWriter, comm: &dyn Comm) -> Result<()> {
        let Some(Progress::Writing(done)) = &self.progress else {
            return self.finish(writer, comm);
        };
        let Ok(written) = done.try_recv() else { return Ok(()) };
        self.progress = None;
        written
    }

    pub fn finish(&mut self, writer: &SharedWriter, comm: &dyn Comm) -> Result<()> {
        match self.progress.take() {
            None => Ok(()),
            Some(Progress::Copying(copying)) => writer.add_grains(copying(), comm),
            Some(Progress::Writing(done)) => {
                done.recv().expect("a panic in a pool ends the process")
            }
        }
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(Progress::Writing(done)) = self.progress.take() {
            // The frame was never sealed, so nothing is lost with its error.
            let _ = done.recv();
        }
    }
}
