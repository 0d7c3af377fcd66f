//! The cores that a rank may use, and whom it shares them with.

/// One bit for each of 1,024 cores, as many as the C library's `cpu_set_t` has.
type Mask = [u64; 16];

#[derive(Clone, Debug)]
pub(super) struct Cores {
    pub ranks_on_node: usize,
    pub rank_on_node: usize,
    /// What binding and any container's quota leave this process.
    usable: usize,
    /// What binding alone leaves it.
    bound_to: usize,
    /// The ranks that are bound to any of those cores, this one included.
    sharers: usize,
    /// What the launcher itself may use; 0 without one.
    launcher_cores: usize,
}

impl Cores {
    pub fn of_process() -> Self {
        let usable = std::thread::available_parallelism().map_or(1, usize::from);
        let bound_to = count(&affinity(0)).max(usable);
        Self { ranks_on_node: 1, rank_on_node: 0, usable, bound_to, sharers: 1, launcher_cores: 0 }
    }

    pub fn of_rank() -> Self {
        // Slurm's daemons may use the whole node, whatever the job was given.
        let allotted = std::env::var("SLURM_CPUS_ON_NODE").ok().and_then(|text| text.parse().ok());
        let launcher = count(&affinity(std::os::unix::process::parent_id()));
        Self { launcher_cores: launcher.min(allotted.unwrap_or(launcher)), ..Self::of_process() }
    }

    #[cfg(feature = "mpi")]
    pub fn mask(&self) -> Mask {
        affinity(0)
    }

    /// Takes note of the masks of all ranks on the node, of which this one's is at `place`.
    #[cfg(feature = "mpi")]
    pub fn share(&mut self, place: usize, masks: &[Mask]) {
        let meets = |other: &&Mask| masks[place].iter().zip(*other).any(|(a, b)| a & b != 0);
        self.rank_on_node = place;
        self.ranks_on_node = masks.len();
        self.sharers = match masks.iter().filter(meets).count() {
            0 => masks.len(),
            sharers => sharers,
        };
    }

    pub fn fair_share(&self) -> usize {
        // A quota is for all ranks together, however they are bound.
        let among = if self.usable < self.bound_to { self.ranks_on_node } else { self.sharers };
        let most = if self.launcher_cores == 0 {
            usize::MAX
        } else {
            self.launcher_cores / self.ranks_on_node
        };
        (self.usable / among).min(most).max(1)
    }

    /// A warning, if binding keeps this rank from cores that it wants and the launcher has.
    pub fn binding_warning(&self, requested: Option<usize>) -> Option<String> {
        let wanted = requested.unwrap_or(self.launcher_cores / self.ranks_on_node);
        let cores = if self.bound_to == 1 { "core" } else { "cores" };
        (self.bound_to < wanted.min(self.launcher_cores)).then(|| {
            format!(
                "the launcher bound this rank to {} {cores}, too few for {wanted} threads; give \
                 mpirun `--bind-to none` or `--map-by slot:PE={wanted}`, or srun \
                 `--cpus-per-task={wanted}`",
                self.bound_to
            )
        })
    }
}

fn count(mask: &Mask) -> usize {
    mask.iter().map(|word| word.count_ones() as usize).sum()
}

/// The cores that a process is bound to, 0 meaning this one. Empty if the system does not say.
#[cfg(target_os = "linux")]
fn affinity(process: u32) -> Mask {
    let mut mask = Mask::default();
    // SAFETY: the call writes at most the stated size, and `Mask` is aligned like `cpu_set_t`.
    unsafe { libc::sched_getaffinity(process as _, size_of::<Mask>(), mask.as_mut_ptr().cast()) };
    mask
}

#[cfg(not(target_os = "linux"))]
fn affinity(_: u32) -> Mask {
    Mask::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_16_cores(ranks_on_node: usize, bound_to: usize, sharers: usize) -> Cores {
        Cores {
            ranks_on_node,
            rank_on_node: 0,
            usable: bound_to,
            bound_to,
            sharers,
            launcher_cores: 16,
        }
    }

    #[test]
    fn ranks_share_the_cores_that_they_have_in_common() {
        assert_eq!(on_16_cores(4, 16, 4).fair_share(), 4, "unbound");
        assert_eq!(on_16_cores(4, 8, 2).fair_share(), 4, "bound to sockets");
        assert_eq!(on_16_cores(4, 4, 1).fair_share(), 4, "bound to their own cores");
        assert_eq!(on_16_cores(32, 16, 32).fair_share(), 1, "oversubscribed");
        assert_eq!(Cores { usable: 4, ..on_16_cores(2, 8, 1) }.fair_share(), 2, "under a quota");
    }

    #[test]
    fn only_binding_that_wastes_cores_is_warned_of() {
        assert!(on_16_cores(2, 1, 1).binding_warning(None).unwrap().contains("PE=8"));
        assert!(on_16_cores(2, 1, 1).binding_warning(Some(4)).unwrap().contains("PE=4"));
        assert_eq!(on_16_cores(2, 1, 1).binding_warning(Some(1)), None);
        assert_eq!(on_16_cores(16, 1, 1).binding_warning(None), None);
        assert_eq!(on_16_cores(2, 16, 2).binding_warning(Some(32)), None);
    }
}
