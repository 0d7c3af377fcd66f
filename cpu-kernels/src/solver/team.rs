//! Threads that go through a dissection together, thousands of times a second.
//!
//! A pass is too short to wake sleeping threads for, so helpers spin between passes. Each thread
//! takes leaves from its own share, which keeps them in its cache, and then from the far end of
//! the others'. Whoever finishes the second child of a node runs the node. Nobody waits for a
//! particular thread to turn up, and which thread runs a node cannot change the result.

use super::groups::Phase;
use super::records::{Record, Shift, Window};
use crate::simd::{Real, without_denormals};
use crate::tiling::{Dissection, TILE};
use scree_core::backend::Pass;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

pub(super) type Job = (Pass, Phase);

const PASSES: [Pass; 4] = [Pass::Warm, Pass::First, Pass::Next, Pass::Again];
const PHASES: [Phase; 2] = [Phase::Interior, Phase::Boundary];

/// A waiting thread offers its core to others after this many looks.
const SPINS: u32 = 2000;

/// Keeps what different threads write on different cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

struct Team<'a> {
    tree: &'a Dissection,
    work: &'a (dyn Fn(Job, usize) + Sync),
    /// For each thread, the tiles of its share that are left: the first, and above it the end.
    shares: Vec<Apart<AtomicU64>>,
    /// For each node, whether one of its children has finished in this pass.
    half_done: Vec<Apart<AtomicBool>>,
    job: AtomicUsize,
    begun: Apart<AtomicU64>,
    ended: Apart<AtomicU64>,
    disbanded: AtomicBool,
}

/// Records that threads take windows of. The compiler cannot see that those are disjoint, since
/// that follows from the order in which the team runs the nodes.
struct SharedRecords<'a, T> {
    now: *mut [Record<T>],
    before: *mut [Record<T>],
    shift: *mut [Shift<T>],
    turn: *mut [Shift<T>],
    lift: &'a [[T; 3]],
    gyration: &'a [[T; 3]],
    even: bool,
}

// SAFETY: the pointers are only followed in `window`, whose callers keep threads apart.
unsafe impl<T: Real> Sync for SharedRecords<'_, T> {}

impl<T> SharedRecords<'_, T> {
    /// Of these slots, as far as they exist.
    ///
    /// # Safety
    /// No other window has any of them while this one lives.
    unsafe fn window(&self, slots: Range<usize>) -> Window<'_, T> {
        fn part<R>(all: *mut [R], slots: &Range<usize>) -> *mut [R] {
            let count = slots.end.min(all.len()).saturating_sub(slots.start);
            std::ptr::slice_from_raw_parts_mut(all.cast::<R>().wrapping_add(slots.start), count)
        }
        let [now, before] = [self.now, self.before].map(|all| part(all, &slots));
        let [shift, turn] = [self.shift, self.turn].map(|all| part(all, &slots));
        // SAFETY: the parts are empty or within the slices that `run` holds, and the caller has
        // them to itself.
        let (now, before, shift, turn) =
            unsafe { (&mut *now, &mut *before, &mut *shift, &mut *turn) };
        Window {
            first: slots.start,
            now,
            before,
            shift,
            turn,
            lift: self.lift,
            gyration: self.gyration,
            even: self.even,
        }
    }
}

/// The thread that starts the passes.
pub(super) struct Leader<'a, T> {
    team: &'a Team<'a>,
    records: &'a SharedRecords<'a, T>,
}

impl<T> Leader<'_, T> {
    /// All of them, between passes.
    pub fn records(&mut self) -> Window<'_, T> {
        // SAFETY: helpers have windows only within `pass`, which cannot run while this one lives.
        unsafe { self.records.window(0..usize::MAX) }
    }

    /// Runs every node. `meanwhile` comes after a third of the leader's share, which gives
    /// messages time to arrive.
    pub fn pass(&mut self, job: Job, meanwhile: impl FnOnce()) {
        let team = self.team;
        team.begin(job);
        for _ in 0..team.tree.paths.len() / (3 * team.shares.len()) {
            team.do_one(0, true);
        }
        meanwhile();
        team.do_all(0);
        let ended = team.wait(|| team.ended.0.load(Acquire) == team.begun.0.load(Relaxed));
        assert!(ended, "a worker panicked");
    }
}

/// Calls `lead` on this thread, with the rest of the pool ready to run `work` on each node and the
/// records of its tiles.
pub(super) fn run<T: Real>(
    tree: &Dissection,
    Window { now, before, shift, turn, lift, gyration, even, .. }: Window<T>,
    work: impl Fn(Job, usize, Window<T>) + Sync,
    lead: impl FnOnce(&mut Leader<T>),
) {
    let records = &SharedRecords { now, before, shift, turn, lift, gyration, even };
    let work = &|job, node: usize| {
        let tiles = &tree.nodes[node].tiles;
        // SAFETY: only nodes above and under this one have any of its tiles. It runs after all
        // those under it, and before those above.
        work(job, node, unsafe { records.window(tiles.start * TILE..tiles.end * TILE) })
    };
    let threads = rayon::current_num_threads().min(tree.paths.len()).max(1);
    let team = &Team {
        tree,
        work,
        shares: (0..threads).map(|_| Apart::default()).collect(),
        half_done: tree.nodes.iter().map(|_| Apart::default()).collect(),
        job: AtomicUsize::new(0),
        begun: Apart::default(),
        ended: Apart::default(),
        disbanded: AtomicBool::new(false),
    };
    rayon::in_place_scope(|scope| {
        let _leaving = Disband(team);
        for thread in 1..threads {
            scope.spawn(move |_| without_denormals(|| team.help(thread)));
        }
        lead(&mut Leader { team, records });
    });
}

/// Ends all waiting when a member leaves, also by a panic.
struct Disband<'a>(&'a Team<'a>);

impl Drop for Disband<'_> {
    fn drop(&mut self) {
        self.0.disbanded.store(true, Relaxed);
    }
}

impl Team<'_> {
    /// Starts a pass. The one before must have been finished.
    fn begin(&self, (pass, phase): Job) {
        if self.tree.nodes.is_empty() {
            return;
        }
        self.job.store(pass as usize * PHASES.len() + phase as usize, Relaxed);
        let edge = |thread: usize| (thread * self.tree.paths.len() / self.shares.len()) as u64;
        for (thread, share) in self.shares.iter().enumerate() {
            share.0.store(edge(thread) | edge(thread + 1) << 32, Release);
        }
        self.begun.0.fetch_add(1, Release);
    }

    fn help(&self, thread: usize) {
        let _leaving = Disband(self);
        let mut seen = 0;
        while self.wait(|| self.begun.0.load(Acquire) != seen) {
            seen = self.begun.0.load(Acquire);
            self.do_all(thread);
        }
    }

    /// Returns false if the team was disbanded first.
    fn wait(&self, ready: impl Fn() -> bool) -> bool {
        let mut looks = 0;
        while !ready() {
            if self.disbanded.load(Relaxed) {
                return false;
            } else if looks < SPINS {
                looks += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
        true
    }

    fn do_all(&self, thread: usize) {
        for share in (thread..self.shares.len()).chain(0..thread) {
            while self.do_one(share, share == thread) {}
        }
    }

    /// Runs a leaf of a share, if one is left, and the nodes that it completes.
    fn do_one(&self, share: usize, from_front: bool) -> bool {
        let split = |left: u64| (left as u32 as usize, (left >> 32) as usize);
        let take = |left: u64| {
            let (first, end) = split(left);
            (first < end).then(|| if from_front { left + 1 } else { left - (1 << 32) })
        };
        let Ok((first, end)) = self.shares[share].0.try_update(Acquire, Relaxed, take).map(split)
        else {
            return false;
        };
        // The pass cannot end while this leaf is held, so this is its job.
        let job = self.job.load(Relaxed);
        let job = (PASSES[job / PHASES.len()], PHASES[job % PHASES.len()]);
        let mut node = self.tree.leaf(if from_front { first } else { end - 1 });
        loop {
            (self.work)(job, node);
            match self.tree.nodes[node].parent {
                Some(parent) if self.half_done[parent].0.fetch_not(AcqRel) => node = parent,
                Some(_) => return true,
                None => {
                    self.ended.0.fetch_add(1, Release);
                    return true;
                }
            }
        }
    }
}
