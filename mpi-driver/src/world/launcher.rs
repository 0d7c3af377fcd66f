//! What started this process, told from the variables that launchers set.
//!
//! `MPI_Init` without a launcher costs up to half a second and can fail, so it is only called
//! under one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Launch {
    Direct,
    /// As one of this many MPI ranks, where the launcher says how many.
    Ranks(Option<usize>),
    /// As one of at least this many, where it only says how many share the node.
    AtLeast(usize),
    /// As one of this many Slurm tasks, with no interface through which MPI could join them.
    Copies(usize),
}

impl Launch {
    pub fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let has_terminal = || std::fs::File::open("/dev/tty").is_ok();
        Self::of(&variable, std::process::id() as usize, has_terminal)
    }

    fn of(
        variable: &dyn Fn(&str) -> Option<String>,
        pid: usize,
        has_terminal: impl Fn() -> bool,
    ) -> Self {
        let has = |name| variable(name).is_some();
        let number = |name: &str| variable(name)?.parse::<usize>().ok();
        if let Some(count) = number("OMPI_COMM_WORLD_SIZE").or(number("MV2_COMM_WORLD_SIZE")) {
            return Self::Ranks(Some(count));
        }
        // These are of Hydra, the `mpiexec` of MPICH and Intel MPI; the first two with `-pmi-port`.
        if let (true, Some(id)) = (has("PMI_PORT"), number("PMI_ID")) {
            return Self::AtLeast(number("MPI_LOCALNRANKS").unwrap_or(0).max(id + 1));
        } else if has("MPI_LOCALNRANKS") && has("PMI_SIZE") {
            return Self::Ranks(number("PMI_SIZE"));
        }
        // The shell of `srun --pty` is a step, whose variables all that it starts inherit: what the
        // user types, which has its terminal, and further steps and jobs, which have none.
        let (inherits, is_task) = (has("SLURM_PTY_PORT"), number("SLURM_TASK_PID") == Some(pid));
        if inherits && !is_task && has_terminal() {
            return Self::Direct;
        }
        // Slurm's plugins say which step they serve, as `JOB.STEP`.
        let step = variable("SLURM_JOB_ID").zip(variable("SLURM_STEP_ID"));
        let step = step.filter(|_| inherits).map(|(job, step)| format!("{job}.{step}"));
        let is_stale = |name, prefix| {
            let served = variable(name).and_then(|it| it.strip_prefix(prefix).map(String::from));
            served
                .zip(step.clone())
                .is_some_and(|(served, own)| served.contains('.') && served != own)
        };
        let tasks = number("SLURM_STEP_NUM_TASKS");
        if (has("PMI_SIZE") || has("PMI_RANK")) && !is_stale("PMI_JOBID", "") {
            return Self::Ranks(number("PMI_SIZE").or(tasks));
        } else if has("PMIX_RANK") && !is_stale("PMIX_NAMESPACE", "slurm.pmix.") {
            return Self::Ranks(tasks);
        }
        // A batch script is its job's task 0, and keeps the shell's count of tasks.
        let in_batch = variable("ENVIRONMENT").is_some_and(|it| it == "BATCH");
        let is_in_step = !inherits || is_task && !in_batch || number("SLURM_PROCID") > Some(0);
        tasks.filter(|&count| count > 1 && is_in_step).map_or(Self::Direct, Self::Copies)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of process 7. A later variable replaces an earlier one.
    fn launch(variables: &str, has_terminal: bool) -> Launch {
        let pairs = || variables.split(' ').rev().filter_map(|pair| pair.split_once('='));
        let variable = |name: &str| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.into());
        Launch::of(&variable, 7, || has_terminal)
    }

    #[test]
    fn launchers_are_told_apart() {
        for (variables, expected) in [
            ("", Launch::Direct),
            ("SLURM_NTASKS=4", Launch::Direct),
            ("SLURM_STEP_NUM_TASKS=4", Launch::Copies(4)),
            ("SLURM_STEP_NUM_TASKS=4 PMIX_RANK=3", Launch::Ranks(Some(4))),
            ("PMIX_RANK=3", Launch::Ranks(None)),
            // mpirun starts its daemons through srun, one task to a node.
            ("SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=64", Launch::Ranks(Some(64))),
            ("PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=2", Launch::Ranks(Some(2))),
            ("PMI_ID=0 PMI_PORT=node:38455 MPI_LOCALNRANKS=2", Launch::AtLeast(2)),
        ] {
            assert_eq!(launch(variables, true), expected, "{variables}");
        }
    }

    /// The variables are as Slurm 22.05 sets them.
    #[test]
    fn what_an_interactive_shell_hands_down_is_seen_through() {
        for plugin in
            ["", "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.1.0", "PMI_RANK=0 PMI_SIZE=4 PMI_JOBID=1.0"]
        {
            let shell = "SLURM_PTY_PORT=4000 SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4";
            let under = |more: &str, has_terminal| {
                launch(
                    &format!("{shell} SLURM_PROCID=0 SLURM_TASK_PID=5 {plugin} {more}"),
                    has_terminal,
                )
            };
            assert_eq!(under("", true), Launch::Direct);
            assert_eq!(under("PMI_SIZE=3 MPI_LOCALNRANKS=3", true), Launch::Ranks(Some(3)));
            assert_eq!(
                under("SLURM_JOB_ID=2 ENVIRONMENT=BATCH SLURM_TASK_PID=7", false),
                Launch::Direct
            );
            let step = "SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=2";
            assert_eq!(under(&format!("{step} SLURM_TASK_PID=7"), false), Launch::Copies(2));
            // Through a script, which is then the task.
            let joined = format!("{step} PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.1.1");
            assert_eq!(under(&joined, false), Launch::Ranks(Some(2)));
        }
    }
}
