//! `summary.json`: where a run stands.

use crate::Folder;
use crate::durable::{self, cannot};
use crate::limits::{self, SUMMARY_BYTES};
use scree_core::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The keys are described in `docs/results.md`. Lengths of overlap are over the smaller diameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub format: u32,
    pub version: String,
    pub status: Status,
    pub reason: Reason,
    pub error: Option<String>,
    pub time: f64,
    pub day: f64,
    pub steps: u64,
    /// The stage under way; none once all have ended.
    pub stage: Option<String>,
    pub bodies: u64,
    pub inserted: u64,
    pub removed: u64,
    /// Those of them whose exits were replayed.
    #[serde(default)]
    pub replayed: u64,
    pub discarded: u64,
    pub escaped: u64,
    pub waiting: u64,
    #[serde(default)]
    pub held: u64,
    pub max_overlap: f64,
    pub final_overlap: Option<f64>,
    pub input_overlap: f64,
    pub unconverged_substeps: u64,
    /// Those of them that more iterations would not have helped.
    #[serde(default)]
    pub stalled_substeps: u64,
    pub retried_steps: u64,
    pub kinetic_energy: f64,
    pub rms_speed: f64,
    /// By wall name, in the scene's order.
    pub wall_forces: Map<String, Value>,
    pub wall_torques: Map<String, Value>,
    /// By name, likewise: the last step's row of each.
    #[serde(default)]
    pub parts: Map<String, Value>,
    #[serde(default)]
    pub joints: Map<String, Value>,
    #[serde(default)]
    pub plates: Map<String, Value>,
    /// None for a state that a failed step has left in doubt.
    pub state_hash: Option<String>,
    pub frames: u64,
    pub checkpoint_step: Option<u64>,
    pub warnings: Vec<String>,
    #[serde(default)]
    pub changes: Vec<Change>,
    #[serde(default)]
    pub draws: Vec<Draw>,
    pub backend: String,
    pub ranks: usize,
    pub threads: usize,
    pub grid: [usize; 3],
    pub timing: Timing,
    /// For each rank.
    pub peak_memory_bytes: Vec<u64>,
    /// For each rank.
    pub traffic: Vec<Value>,
}

/// How fast an outlet drew in a simulated stage, from its first exit. Rates are in bodies a second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub stage: String,
    pub outlet: String,
    pub asked: Option<f64>,
    pub delivered: f64,
    /// None until enough have left to tell.
    pub inertial_number: Option<f64>,
    /// The acceleration of a body in free flight there, m/s².
    pub pull: f64,
}

/// A change of operation that a resume or a program has made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub time: f64,
    pub day: f64,
    /// In words.
    pub change: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Finished,
    Stopped,
    Failed,
}

/// Why the summary was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The run was going on. If no process is left, it was killed.
    InProgress,
    LastStageEnded,
    MaxSteps,
    Walltime,
    Signal,
    /// A program that drives the run asked for it.
    Saved,
    /// A stage's condition will never be met.
    Stuck,
    Error,
}

impl Reason {
    pub fn status(self) -> Status {
        match self {
            Self::LastStageEnded => Status::Finished,
            Self::InProgress | Self::MaxSteps | Self::Walltime | Self::Signal | Self::Saved => {
                Status::Stopped
            }
            Self::Stuck | Self::Error => Status::Failed,
        }
    }
}

/// What the steps that were kept have cost, over all resumes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub wall_seconds: f64,
    pub stepping_seconds: f64,
    /// Of those, in finding contacts and setting them up.
    #[serde(default)]
    pub search_seconds: f64,
    /// And in the substeps.
    #[serde(default)]
    pub sweep_seconds: f64,
    pub sweeps: u64,
    /// The sum over sweeps of the contacts swept.
    pub contact_sweeps: u64,
}

impl Summary {
    pub fn write(&self, folder: &Folder) -> Result<()> {
        let path = folder.summary();
        let json = serde_json::to_string_pretty(self).map_err(cannot("write", &path))?;
        durable::replace(path, format!("{json}\n").as_bytes())
    }

    pub fn read(folder: &Folder) -> Result<Self> {
        let path = folder.summary();
        let file = limits::open(&path, SUMMARY_BYTES).map_err(cannot("read", &path))?;
        serde_json::from_reader(std::io::BufReader::new(file)).map_err(cannot("read", &path))
    }
}
