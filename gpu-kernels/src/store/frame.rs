//! A copy of all grains that reaches the host while steps go on.

use super::Store;
use super::pack::Packed;
use crate::device::{Context, Device, Pinned, SideStream};
use scree_core::backend::Copying;
use scree_core::{Grain, Result};
use std::sync::{Arc, Mutex, PoisonError};

/// A larger frame would take too much of the device's memory, and is fetched at once in batches.
const MOST_BYTES: usize = 1 << 30;

/// The grains on the device as they were, and on their way from there.
struct Buffers {
    packed: Packed,
    grains: Pinned,
    columns: Pinned,
    stream: SideStream,
    /// Its own, since another thread waits in it, perhaps once the back end has gone. It is last, so
    /// that it outlives the rest.
    context: Context,
}

// SAFETY: the driver's handles are of a context, not of a thread, and `Context` makes that current
// before each call.
unsafe impl Send for Buffers {}

impl Drop for Buffers {
    fn drop(&mut self) {
        self.stream.wait(&self.context);
    }
}

#[derive(Default)]
pub(crate) struct FrameCopier(Option<Arc<Mutex<Buffers>>>);

impl FrameCopier {
    pub fn has_room_for(store: &Store) -> bool {
        store.owned() * (size_of::<Grain>() + store.width() * size_of::<f64>()) <= MOST_BYTES
    }

    /// See [`scree_core::Storage::start_copy`].
    pub fn start(&mut self, device: &Device, store: &Store) -> Result<Copying> {
        let shared = match self.0.take().filter(|last| Arc::strong_count(last) == 1) {
            Some(last) => last,
            None => {
                let context = Context::open(&device.gpu)?;
                let (packed, grains, columns) = Default::default();
                let stream = SideStream::new(&context);
                Arc::new(Mutex::new(Buffers { packed, grains, columns, stream, context }))
            }
        };
        {
            let mut buffers =
                self.0.insert(shared.clone()).lock().unwrap_or_else(PoisonError::into_inner);
            let Buffers { packed, grains, columns, stream, context } = &mut *buffers;
            stream.wait(context);
            packed.take_all(device, store);
            device.status()?;
            stream.follow(context);
            grains.fetch_beside(context, &packed.grains, stream);
            columns.fetch_beside(context, &packed.columns, stream);
        }
        Ok(Box::new(move || {
            let buffers = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let Buffers { packed, grains, columns, stream, context } = &*buffers;
            stream.wait(context);
            context.status()?;
            // SAFETY: so many have been copied into each, and no copy is under way.
            Ok(unsafe {
                (grains.to_vec::<Grain>(packed.grains.len()), columns.to_vec(packed.columns.len()))
            })
        }))
    }
}
