//! One message each way over a fixed set of routes, between ranks or within one.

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

    /// Receives go first, so that what arrives is written in place and not queued.
    #[cfg(feature = "mpi")]
    fn post(&mut self) {
        for (route, buffer) in self.routes.iter().zip(&mut self.incoming) {
            if let Route::Remote { rank, receive_tag, .. } = *route {
                // SAFETY: the buffers are private, and every method waits before it touches them.
                unsafe { self.requests.receive(buffer, rank, receive_tag) };
            }
        }
        for (route, buffer) in self.routes.iter().zip(&self.outgoing) {
            if let Route::Remote { rank, send_tag, .. } = *route {
                // SAFETY: as above.
                unsafe { self.requests.send(buffer, rank, send_tag) };
            }
        }
    }

    /// Without MPI there is one rank, and so nothing to post.
    #[cfg(not(feature = "mpi"))]
    fn post(&mut self) {
        for route in &self.routes {
            if let Route::Remote { rank, send_tag, receive_tag } = route {
                unreachable!("a route to rank {rank}, tagged {send_tag} and {receive_tag}");
            }
        }
    }
}
