//! One message each way over a fixed set of routes, between ranks or within one.

use scree_core::halo::Buffer;

/// Where one message of a swap goes, and where the one that takes its place comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Route {
    /// Within this process: it arrives on the route with this index.
    Local(usize),
    /// The tags tell apart several routes between the same two ranks.
    Remote { rank: usize, send_tag: i32, receive_tag: i32 },
}

/// Routes with their buffers, which are kept so that a swap allocates nothing.
pub(crate) struct Swap {
    /// First, so that it is dropped, and waited for, before the buffers that it points into.
    #[cfg(feature = "mpi")]
    requests: super::requests::Requests,
    routes: Vec<Route>,
    outgoing: Vec<Vec<u8>>,
    incoming: Vec<Vec<u8>>,
}

impl Swap {
    /// Remote routes must lead to other ranks of a running [`super::World`].
    pub fn new(routes: Vec<Route>) -> Self {
        Self {
            #[cfg(feature = "mpi")]
            requests: Default::default(),
            outgoing: vec![Vec::new(); routes.len()],
            incoming: vec![Vec::new(); routes.len()],
            routes,
        }
    }

    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    /// Starts a swap whose lengths both ends know. Empty messages are not sent.
    pub fn start(&mut self, outgoing: &[&[u8]], incoming_lengths: &[usize]) {
        self.finish();
        for (index, route) in self.routes.iter().enumerate() {
            let buffer = match *route {
                Route::Local(arrival) => &mut self.incoming[arrival],
                Route::Remote { .. } => {
                    self.incoming[index].resize(incoming_lengths[index], 0);
                    &mut self.outgoing[index]
                }
            };
            buffer.clear();
            buffer.extend_from_slice(outgoing[index]);
        }
        self.post();
    }

    /// Waits for the swap that [`Self::start`] began.
    pub fn finish(&mut self) -> &[Vec<u8>] {
        #[cfg(feature = "mpi")]
        self.requests.wait();
        &self.incoming
    }

    /// A whole swap whose lengths both ends know. It copies nothing and keeps no buffer.
    pub fn exchange(&mut self, mut outgoing: Vec<Vec<u8>>, lengths: &[usize]) -> Vec<Vec<u8>> {
        self.finish();
        let mut incoming = vec![Vec::new(); self.routes.len()];
        for (index, route) in self.routes.iter().enumerate() {
            match *route {
                Route::Local(arrival) => incoming[arrival] = std::mem::take(&mut outgoing[index]),
                Route::Remote { .. } => incoming[index] = vec![0; lengths[index]],
            }
        }
        std::mem::swap(&mut self.outgoing, &mut outgoing);
        std::mem::swap(&mut self.incoming, &mut incoming);
        self.post();
        self.finish();
        self.outgoing = outgoing;
        std::mem::replace(&mut self.incoming, incoming)
    }

    /// A whole swap over the remote routes, from and to the caller's own memory.
    ///
    /// # Safety
    /// See [`scree_core::Halo::swap_in_place`].
    pub unsafe fn in_place(&mut self, buffers: &[[Buffer; 2]]) {
        self.finish();
        // SAFETY: they are the caller's until the wait.
        unsafe { self.post_buffers(|_, route| buffers[route]) };
        self.finish();
    }

    fn post(&mut self) {
        let buffer = |bytes: &mut Vec<u8>| Buffer { start: bytes.as_mut_ptr(), bytes: bytes.len() };
        let own = |this: &mut Self, route: usize| {
            [buffer(&mut this.outgoing[route]), buffer(&mut this.incoming[route])]
        };
        // SAFETY: the buffers are private, and every method waits before it touches them.
        unsafe { self.post_buffers(own) };
    }

    /// Receives go first, so that what arrives is written in place and not queued.
    ///
    /// # Safety
    /// What `of_route` gives to send and to receive must be left alone until [`Self::finish`].
    #[cfg(feature = "mpi")]
    unsafe fn post_buffers(&mut self, of_route: impl Fn(&mut Self, usize) -> [Buffer; 2]) {
        for sending in [false, true] {
            for route in 0..self.routes.len() {
                let Route::Remote { rank, send_tag, receive_tag } = self.routes[route] else {
                    continue;
                };
                let [outgoing, incoming] = of_route(self, route);
                // SAFETY: the caller answers for the buffers.
                unsafe {
                    if sending {
                        self.requests.send(outgoing, rank, send_tag);
                    } else {
                        self.requests.receive(incoming, rank, receive_tag);
                    }
                }
            }
        }
    }

    /// Without MPI there is one rank, and so nothing to post.
    #[cfg(not(feature = "mpi"))]
    unsafe fn post_buffers(&mut self, _: impl Fn(&mut Self, usize) -> [Buffer; 2]) {
        for route in &self.routes {
            if let Route::Remote { rank, send_tag, receive_tag } = route {
                unreachable!("a route to rank {rank}, tagged {send_tag} and {receive_tag}");
            }
        }
    }
}
