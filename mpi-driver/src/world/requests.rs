//! MPI's nonblocking calls, on buffers that outlive any one scope.

use mpi::ffi;
use scree_core::halo::Buffer;

/// MPI counts in `int`, so a longer message goes in pieces. Pieces arrive in the order sent.
const PIECE: usize = 1 << 30;

fn pieces(Buffer { start, bytes }: Buffer) -> impl Iterator<Item = (*mut std::ffi::c_void, i32)> {
    let piece = move |at: usize| (start.wrapping_add(at).cast(), PIECE.min(bytes - at) as i32);
    (0..bytes).step_by(PIECE).map(piece)
}

/// Sends and receives in flight on the world's communicator.
#[derive(Default)]
pub(super) struct Requests(Vec<ffi::MPI_Request>);

// SAFETY: a request is a handle that any thread may wait on, since MPI is started with
// `MPI_THREAD_SERIALIZED`.
unsafe impl Send for Requests {}

impl Requests {
    /// # Safety
    /// MPI must be running, and the buffer stay alive and unchanged until [`Self::wait`] returns.
    pub unsafe fn send(&mut self, buffer: Buffer, rank: usize, tag: i32) {
        for (start, length) in pieces(buffer) {
            // SAFETY: the caller keeps the piece valid, and the request is written before use.
            unsafe {
                let (byte, world) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_COMM_WORLD);
                let mut request = ffi::RSMPI_REQUEST_NULL;
                ffi::MPI_Isend(start, length, byte, rank as i32, tag, world, &mut request);
                self.0.push(request);
            }
        }
    }

    /// # Safety
    /// MPI must be running, and the buffer stay alive and untouched until [`Self::wait`] returns.
    pub unsafe fn receive(&mut self, buffer: Buffer, rank: usize, tag: i32) {
        for (start, length) in pieces(buffer) {
            // SAFETY: the caller keeps the piece valid, and the request is written before use.
            unsafe {
                let (byte, world) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_COMM_WORLD);
                let mut request = ffi::RSMPI_REQUEST_NULL;
                ffi::MPI_Irecv(start, length, byte, rank as i32, tag, world, &mut request);
                self.0.push(request);
            }
        }
    }

    /// MPI's default handler ends the run on any error, so there is no status to look at.
    pub fn wait(&mut self) {
        if !self.0.is_empty() {
            let (count, requests) = (self.0.len() as i32, self.0.as_mut_ptr());
            // SAFETY: these are `count` live requests.
            unsafe { ffi::MPI_Waitall(count, requests, ffi::RSMPI_STATUSES_IGNORE) };
            self.0.clear();
        }
    }
}

impl Drop for Requests {
    fn drop(&mut self) {
        self.wait();
    }
}
