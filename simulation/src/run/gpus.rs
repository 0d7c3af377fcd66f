//! Assigning a node's GPUs to its ranks.

use super::progress::size_in_words;
use scree_core::{Backend, Error, Model, Result};
use scree_driver::World;
use scree_gpu::Gpu;
use std::collections::HashSet;
use std::sync::Arc;

/// The GPUs that this rank sees. It is an error on every rank if any rank sees none.
pub(super) fn visible(world: &World) -> Result<Vec<Gpu>> {
    world.comm().agree(Gpu::all())
}

/// This rank's among those.
pub(super) fn own<'a>(gpus: &'a [Gpu], world: &World) -> &'a Gpu {
    &gpus[world.rank_on_node() % gpus.len()]
}

/// A back end on this rank's GPU, if its share of the scene fits there.
pub(super) fn backend(model: &Arc<Model>, gpus: &[Gpu], world: &World) -> Result<Box<dyn Backend>> {
    let (comm, gpu) = (world.comm(), own(gpus, world));
    // A batch system may show each rank other GPUs under the same numbers, so UUIDs are compared.
    let taken = comm.all_gather(&[gpu.uuid]);
    let seen = comm.all_gather(&gpus.iter().map(|gpu| gpu.uuid).collect::<Vec<_>>());
    let [used, all] = [&taken, &seen].map(|uuids| uuids.iter().collect::<HashSet<_>>().len());
    let ranks = comm.size();
    if used < all {
        tracing::warn!(
            "this run uses {used} of {all} GPUs and leaves the rest idle; start one rank for \
             each, as with `mpirun -n {all}`"
        );
    }
    if used < ranks {
        tracing::warn!(
            "{ranks} ranks share {used} of the GPUs and must take turns, which is slow; start one \
             rank for each GPU"
        );
    }
    if gpu.is_stand_in() {
        tracing::warn!("this is the tests' stand-in for a GPU, which runs on the CPU");
    }

    // Its context is made first, so that what is free is what is left for the bodies.
    let backend = comm.agree(scree_gpu::backend(model.clone(), gpu))?;
    let share = taken.iter().filter(|&&uuid| uuid == gpu.uuid).count() as f64 / ranks as f64;
    comm.agree(check_room(model, gpu, share)).map(|()| backend)
}

/// Refuses a scene of whose bodies `share` do not fit on a GPU.
fn check_room(model: &Model, gpu: &Gpu, share: f64) -> Result<()> {
    let bodies = model.kinds.iter().map(|kind| kind.count()).fold(0, u64::saturating_add);
    let needed = share * bodies as f64 * scree_gpu::bytes_per_body(model) as f64;
    let free = gpu.free_memory()? as f64;
    if needed <= free {
        return Ok(());
    }
    let message = format!(
        "{bodies} bodies need about {} on GPU {} ({}), which has {} free; lower the count, spread \
         the run over more GPUs with mpirun, or use --backend cpu",
        size_in_words(needed),
        gpu.ordinal,
        gpu.name,
        size_in_words(free)
    );
    Err(match model.kinds.iter().max_by_key(|kind| kind.count()) {
        Some(largest) => largest.origin.error(message),
        None => Error::BadInput(message),
    })
}
