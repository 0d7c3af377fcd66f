//! A stretch of real flow, and whether it is fit to be replayed.

use super::matching::Point;
use super::stored::Packed;
use bytemuck::{Pod, Zeroable};
use scree_core::model::Pose;
use scree_core::{Model, Vec3};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A record of fewer turnovers mixes the bed falsely. Half a turnover is enough, however rounded.
const SHORTEST: f64 = 0.49;

/// A poured bed has not forgotten its start until so many turnovers have been drawn.
const SETTLING: f64 = 1.95;

/// A steady bed's centre moves by less than this many diameters.
const STILL: f64 = 0.25;

/// The number of grains in a bed may stray by this share without changing its flow.
const STRAY: f64 = 0.02;

/// That, as a count. A few may always be waiting at an inlet.
pub fn leeway(grains: usize) -> usize {
    ((STRAY * grains as f64) as usize).max(8)
}

/// A slot holds one grain at a time. When that leaves, the next to enter takes it over.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Exchange {
    /// Of the exit, s. No two have the same.
    pub time: f64,
    pub slot: u32,
    pub outlet: u32,
    pub inlet: u32,
    /// What the grain that leaves has worn since the last sample, N m.
    pub wear: f32,
    /// Where it leaves, and where the next enters.
    pub exit: Point,
    pub entry: Point,
}

/// All slots at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub time: f64,
    /// How many of the record's exchanges came before it.
    pub exchanges: usize,
    /// In the bed.
    pub grains: u64,
    /// How many had left the bed in simulated flow, since it was poured.
    pub drawn: u64,
    pub conditions: Conditions,
    pub positions: Packed<[u16; 3]>,
    /// What each slot's grain has worn since the last sample or its entry. Empty without wear.
    pub wear: Packed<f32>,
}

/// Digests of what shapes a flow.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// Of gravity, the coolant, the materials, the rates and the belts.
    operation: u64,
    /// Of where the moving walls are.
    poses: u64,
}

impl Conditions {
    pub fn of(model: &Model, poses: &[Pose]) -> Self {
        let outlets = Vec::from_iter(model.outlets.iter().map(|outlet| outlet.rate));
        let inlets = Vec::from_iter(model.inlets.iter().map(|inlet| inlet.velocity));
        let operation = (model.gravity, &model.coolant, &model.materials, outlets, inlets);
        let digest = |text: String| xxh3_64(text.as_bytes());
        let belts = model.has_belts().then(|| format!("{:?}", model.surface_velocities()));
        let operation = format!("{operation:?}{}", belts.unwrap_or_default());
        Self { operation: digest(operation), poses: digest(format!("{poses:?}")) }
    }
}

/// Positions as whole steps from a corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lattice {
    pub corner: Point,
    pub step: Point,
}

impl Lattice {
    pub fn site(&self, point: Point) -> [u16; 3] {
        [0, 1, 2].map(|axis| ((point[axis] - self.corner[axis]) / self.step[axis]).round() as u16)
    }

    pub fn point(&self, site: [u16; 3]) -> Point {
        [0, 1, 2].map(|axis| self.corner[axis] + f32::from(site[axis]) * self.step[axis])
    }
}

pub fn single(vector: Vec3) -> Point {
    vector.cast::<f32>().into()
}

pub fn double(point: Point) -> Vec3 {
    point.map(f64::from).into()
}

/// Which grains can take each other's places: those of one size, shape and group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Classes {
    /// For each kind, the first that is like it.
    pub of_kind: Vec<u32>,
    /// For each kind, m; 0 for one that has no size.
    pub radii: Vec<f64>,
}

impl Classes {
    pub fn new(model: &Model, radii: Vec<f64>) -> Self {
        let mut classes = Self { of_kind: Vec::new(), radii };
        for (index, kind) in model.kinds.iter().enumerate() {
            let is_like = |&other: &usize| {
                classes.fits(other as u32, classes.radii[index])
                    && kind.filter == model.kinds[other].filter
                    && (kind.shape.is_none() && model.kinds[other].shape.is_none())
            };
            let class = (0..index).find(is_like).unwrap_or(index);
            classes.of_kind.push(class as u32);
        }
        classes
    }

    /// Whether the kind has this size.
    pub fn fits(&self, kind: u32, radius: f64) -> bool {
        (radius - self.radii[kind as usize]).abs() <= 1e-6 * radius
    }

    pub fn of(&self, kind: u32) -> usize {
        self.of_kind[kind as usize] as usize
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The stage that it is of.
    pub stage: usize,
    pub lattice: Lattice,
    pub classes: Classes,
    /// Each slot's class.
    pub slots: Packed<u32>,
    pub samples: Vec<Sample>,
    pub exchanges: Packed<Exchange>,
    /// Force and torque on each wall in its last step.
    pub wall_loads: Vec<[[f64; 3]; 2]>,
    /// Why it cannot be replayed, with the remedy.
    pub fault: Option<String>,
}

impl Record {
    pub fn last(&self) -> &Sample {
        &self.samples[self.samples.len() - 1]
    }

    pub fn turnovers(&self) -> f64 {
        self.exchanges.len() as f64 / self.last().grains as f64
    }

    pub fn class_of(&self, exchange: &Exchange) -> usize {
        self.slots[exchange.slot as usize] as usize
    }

    /// Why it cannot be replayed on a bed of so many grains.
    pub fn refusal(&self, grains: u64, now: Conditions) -> Option<String> {
        let (first, last) = (self.samples[0].grains, self.last().grains);
        let differs = |count: u64| count.abs_diff(last) > leeway(last as usize) as u64;
        Some(if let Some(fault) = &self.fault {
            fault.clone()
        } else if self.exchanges.is_empty() {
            "no particle left the bed and came back in it; let it run for a turnover".into()
        } else if self.samples.iter().any(|sample| sample.conditions.poses != now.poses) {
            "a wall has moved in it or since, and a replay needs the walls at rest".into()
        } else if differs(first) {
            format!(
                "its bed went from {first} to {last} particles, and a replay needs a steady one; \
                 send back or replace all that leave, and make the stage longer"
            )
        } else if differs(grains) {
            format!("its bed had {last} particles, and this one has {grains}; record this one")
        } else {
            return None;
        })
    }

    /// What makes a replay of it less than true.
    pub fn doubts(&self, now: Conditions) -> Vec<String> {
        let (first, last, mut doubts) = (&self.samples[0], self.last(), Vec::new());
        if self.turnovers() < SHORTEST {
            doubts.push(format!(
                "its record is too short: {:.2} of a turnover mixes the bed falsely, and distorts \
                 the residence times; record a whole turnover, or at least half",
                self.turnovers()
            ));
        }
        let centre = |sample: &Sample| {
            let points = sample.positions.iter().map(|&site| double(self.lattice.point(site)));
            points.sum::<Vec3>() / self.slots.len() as f64
        };
        let diameter = 2.0 * self.classes.radii.iter().copied().fold(0.0, f64::max);
        let (shift, before) =
            ((centre(last) - centre(first)).norm(), first.drawn as f64 / last.grains as f64);
        let unsteady = if before < SETTLING {
            Some(format!("only {before:.2} turnovers had been drawn before it, and that takes two"))
        } else if shift > STILL * diameter {
            Some(format!("the bed's centre moved by {shift:.3} m in it"))
        } else if self.samples.iter().any(|it| it.conditions.operation != last.conditions.operation)
        {
            Some("the operation changed in it".into())
        } else {
            None
        };
        doubts.extend(unsteady.map(|why| {
            format!("the flow in its record was not yet steady: {why}; make that stage longer")
        }));
        if now.operation != last.conditions.operation {
            doubts.push(
                "gravity, the coolant, a friction, an outlet's rate or an inlet's velocity has \
                 changed since, which a replay does not feel; record the flow again"
                    .into(),
            );
        }
        doubts
    }
}
