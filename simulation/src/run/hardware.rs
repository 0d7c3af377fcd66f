//! What a run is to run on, and whether it fits there.

use super::gpus;
use super::progress::size_in_words;
use scree_core::{Backend, Error, Model, Result};
use scree_driver::World;
use scree_gpu::Gpu;
use std::fs;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendChoice {
    /// A GPU if every rank has one, and otherwise the CPU.
    Auto,
    Cpu,
    Cuda,
}

impl BackendChoice {
    /// The choice that is left for a run with this model, which may also save a step.
    pub(super) fn narrowed(self, model: &Model, saves_step: bool) -> Result<Self> {
        let what = match model.solver.method {
            method if method.is_direct() => {
                format!("solver.method = \"{}\" assembles a matrix", method.name())
            }
            _ if saves_step => "--save-fclib assembles a matrix".into(),
            method if method.is_gradient() && !model.general_features().is_empty() => {
                format!(
                    "solver.method = \"{}\" is to solve for {}",
                    method.name(),
                    model.general_features()[0]
                )
            }
            // A mechanism alone is the work of one block of threads.
            _ if self == Self::Auto && model.kinds.is_empty() => return Ok(Self::Cpu),
            _ => return Ok(self),
        };
        if self == Self::Cuda {
            return Err(Error::BadInput(format!(
                "--backend cuda: {what}, which only the CPU does; use \
                 --backend cpu"
            )));
        }
        Ok(Self::Cpu)
    }

    /// The one place where a back end is chosen. All ranks get the same kind, or the same error.
    pub(super) fn create(self, model: &Arc<Model>, world: &World) -> Result<Box<dyn Backend>> {
        if self != Self::Cpu {
            match gpus::visible(world) {
                Ok(visible) => return gpus::backend(model, &visible, world),
                Err(why) if self == Self::Cuda => {
                    return Err(Error::BadInput(format!(
                        "--backend cuda: {why}; or use --backend cpu"
                    )));
                }
                Err(why) if Gpu::has_driver() => {
                    tracing::info!("--backend auto takes the CPU: {why}")
                }
                Err(_) => {}
            }
        }
        world.comm().agree(scree_cpu::backend(model.clone()))
    }
}

/// An empty back end for a changed model, on the hardware of one that is running.
pub(crate) fn backend_like(
    running: &dyn Backend,
    model: &Arc<Model>,
    world: &World,
) -> Result<Box<dyn Backend>> {
    if running.name() == "cpu" {
        return BackendChoice::Cpu.create(model, world);
    }
    BackendChoice::Cuda.narrowed(model, false)?;
    let visible = gpus::visible(world)?;
    world.comm().agree(scree_gpu::backend(model.clone(), gpus::own(&visible, world)))
}

/// An estimate of a run's peak memory, for a run that has been found to fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemoryNeed {
    /// Over all ranks.
    pub bytes: f64,
}

impl MemoryNeed {
    pub(super) fn at_start(model: &Model, world: &World) -> Result<Self> {
        let bodies = model.kinds.iter().map(|kind| kind.count()).fold(0, u64::saturating_add);
        Self::of(bodies, model, world)
    }

    pub(super) fn of(bodies: u64, model: &Model, world: &World) -> Result<Self> {
        let bytes = bodies as f64 * scree_cpu::bytes_per_body(model) as f64;
        let ranks_here = world.ranks_on_node() as f64;
        let here = bytes * ranks_here / world.comm().size() as f64;
        let address_space = proc_number("/proc/self/limits", "Max address space");
        let limits = [
            (proc_number("/proc/meminfo", "MemTotal:").map(|kb| kb * 1024.0), "it has"),
            (cgroup_limit(), "its control group allows"),
            (address_space.map(|each| each * ranks_here), "`ulimit -v` allows"),
        ];
        let exceeded = limits
            .into_iter()
            .find_map(|(limit, source)| Some((limit.filter(|&limit| limit < here)?, source)));
        world.comm().agree(match exceeded {
            None => Ok(Self { bytes }),
            Some((limit, source)) => {
                let message = format!(
                    "{bodies} bodies need about {} of memory on this machine, and {source} {}; \
                     lower the count, or run on more machines with mpirun",
                    size_in_words(here),
                    size_in_words(limit)
                );
                Err(match model.kinds.iter().max_by_key(|kind| kind.count()) {
                    Some(largest) => largest.origin.error(message),
                    None => Error::BadInput(message),
                })
            }
        })
    }
}

/// The most that this process has had in memory, bytes; 0 where the system does not say.
pub(super) fn peak_memory() -> u64 {
    proc_number("/proc/self/status", "VmHWM:").map_or(0, |kb| kb as u64 * 1024)
}

/// The number after `label` at the start of a line.
fn proc_number(file: &str, label: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// Containers and batch systems set these.
fn cgroup_limit() -> Option<f64> {
    tightest_limit(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// The least memory limit of a process's control groups and their ancestors, in either version.
fn tightest_limit(memberships: &str, mount: &Path) -> Option<f64> {
    let limit_of = |membership: &str| {
        let (controllers, group) = membership.split_once(':')?.1.split_once(':')?;
        let (hierarchy, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group: &Path| {
            fs::read_to_string(hierarchy.join(group).join(file)).ok()?.trim().parse::<f64>().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).reduce(f64::min)
    };
    memberships.lines().filter_map(limit_of).reduce(f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_group_limits_its_children() {
        let mount = tempfile::TempDir::new().unwrap();
        for (file, limit) in [
            ("job/memory.max", "3000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "2000\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |memberships| tightest_limit(memberships, mount.path());
        assert_eq!(limit("0::/job/step\n"), Some(3000.0));
        assert_eq!(limit("5:cpu:/job\n4:memory:/old\n0::/\n"), Some(2000.0));
        assert_eq!(limit("0::/elsewhere\n"), None);
    }
}
