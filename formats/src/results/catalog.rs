//! What the segments of a result folder hold.

use super::share::SharedFrame;
use crate::Folder;
use crate::durable::{DRAFT_SUFFIX, digits, names_in};
use hdf5::H5Type;
use scree_core::mechanism::{Joint, Mechanism};
use scree_core::model::Columns;
use scree_core::plates::SurfaceGrid;
use scree_core::{Model, Result};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The sealed segments and their frames, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub(super) segments: Vec<SegmentEntry>,
    pub(super) frames: Vec<FrameEntry>,
    /// The bits of the steps that no record of the series stands for yet.
    pub(super) unrecorded: Vec<Vec<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, H5Type, Serialize, Deserialize)]
#[repr(C)]
pub struct FrameEntry {
    /// Simulated seconds.
    pub time: f64,
    /// How many steps came before it.
    pub step: u64,
    pub bodies: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, H5Type, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct SegmentEntry {
    pub number: u64,
    /// The last that it tells of.
    pub step: u64,
    pub frames: u64,
    /// Summed over its frames.
    pub points: u64,
    pub samples: u64,
    pub events: u64,
    /// The file's length.
    pub bytes: u64,
}

impl SegmentEntry {
    pub fn file_name(&self) -> String {
        format!("{:06}-{}.h5", self.number, self.step)
    }

    pub fn path(&self, folder: &Folder) -> PathBuf {
        folder.frames().join(self.file_name())
    }

    /// Whether it is whole, with any shares that it has.
    pub fn is_present(&self, folder: &Folder) -> bool {
        let path = self.path(folder);
        // One that holds its bodies itself is longer than their positions.
        let holds_bodies = self.bytes / 24 > self.points;
        let has_shares = || {
            crate::h5::open(&path).and_then(|file| SharedFrame::of(self).are_present(&file, folder))
        };
        path.metadata().is_ok_and(|file| file.len() == self.bytes)
            && (holds_bodies || has_shares().unwrap_or(false))
    }
}

/// A segment that is gone, or not of the length that it was written with.
#[derive(Clone, Debug)]
pub struct Lost {
    pub path: PathBuf,
    /// The last that it told of.
    pub step: u64,
    pub frames: Range<usize>,
}

impl Catalog {
    pub fn frames(&self) -> &[FrameEntry] {
        &self.frames
    }

    /// The segments that are gone, or not of the length that they were written with.
    pub fn missing(&self, folder: &Folder) -> Vec<PathBuf> {
        let missing = self.segments.iter().filter(|segment| !segment.is_present(folder));
        missing.map(|segment| segment.path(folder)).collect()
    }
}

/// The number and the step of the segment that a file is named like, or is a share of.
pub(super) fn segment_of(path: &Path) -> Option<[u64; 2]> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix(DRAFT_SUFFIX).unwrap_or(name).strip_suffix(".h5")?;
    let (number, rest) = stem.split_once('-').filter(|(number, _)| number.len() >= 6)?;
    let (step, share) = rest.split_once('-').unwrap_or((rest, "0"));
    digits(share).and(Some([digits(number)?, digits(step)?]))
}

/// The files that are named like segments or their shares, sealed or not.
pub(crate) fn segment_files(folder: &Folder) -> Result<Vec<PathBuf>> {
    let paths = names_in(&folder.frames())?.into_iter().map(|name| folder.frames().join(name));
    Ok(paths.filter(|path| segment_of(path).is_some()).collect())
}

/// Whether those are of more than the first frame.
pub(crate) fn has_later_segments(folder: &Folder) -> Result<bool> {
    let numbers: HashSet<_> =
        segment_files(folder)?.iter().filter_map(|path| segment_of(path)).collect();
    Ok(numbers.len() > 1)
}

/// What the indices in stored rows refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    pub kinds: Vec<String>,
    pub walls: Vec<String>,
    pub inlets: Vec<String>,
    pub outlets: Vec<String>,
    pub stages: Vec<String>,
    #[serde(default)]
    pub parts: Vec<String>,
    #[serde(default)]
    pub joints: Vec<String>,
    /// That of each joint's coordinate: `rad`, `m`, or nothing if it has none.
    #[serde(default)]
    pub joint_units: Vec<String>,
    /// The columns beyond the standard ones, and then with `stress` [`Columns::STRESS`].
    #[serde(default)]
    pub fields: Vec<String>,
    /// The indices of the stages that replay another.
    #[serde(default)]
    pub replayed: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plates: Vec<SurfaceGrid>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub meshes: Vec<LoadedMesh>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stress: bool,
}

/// A wall with `triangle_loads`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadedMesh {
    /// Index into [`Names::walls`].
    pub wall: usize,
    /// How many it has.
    pub triangles: usize,
}

impl Names {
    /// Those of the fields that the grains carry, and that checkpoints therefore have.
    pub fn carried(&self) -> &[String] {
        let derived = usize::from(self.stress) * Columns::STRESS.len();
        &self.fields[..self.fields.len().saturating_sub(derived)]
    }

    pub fn of(model: &Model) -> Self {
        let Mechanism { parts, joints, .. } = &model.mechanism;
        let unit =
            |joint: &Joint| joint.kind.is_angular().map_or("", |it| if it { "rad" } else { "m" });
        let stress = model.output.stress;
        let columns = model.columns.clone().and(if stress { &Columns::STRESS } else { &[] });
        let meshes = model.loaded_meshes();
        Self {
            meshes: meshes
                .map(|(wall, it)| LoadedMesh { wall, triangles: it.triangles().len() })
                .collect(),
            stress,
            parts: parts.iter().map(|part| part.name.clone()).collect(),
            plates: model.plates.iter().map(SurfaceGrid::of).collect(),
            joints: joints.iter().map(|joint| joint.name.clone()).collect(),
            joint_units: joints.iter().map(|joint| unit(joint).into()).collect(),
            fields: columns.names().split_off(Columns::STANDARD.len()),
            kinds: model.kinds.iter().map(|kind| kind.name.clone()).collect(),
            walls: model.walls.iter().map(|wall| wall.name.clone()).collect(),
            inlets: model.inlets.iter().map(|inlet| inlet.name.clone()).collect(),
            outlets: model.outlets.iter().map(|outlet| outlet.name.clone()).collect(),
            replayed: (0..model.stages.len())
                .filter(|&at| model.stages[at].fast_forward.is_some())
                .collect(),
            stages: model.stages.iter().map(|stage| stage.name.clone()).collect(),
        }
    }
}
