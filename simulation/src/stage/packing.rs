//! Packing a bed to a stated fraction, by letting its friction down until it has sunk that far.

use super::status::Status;
use crate::flow::StepContext;
use crate::periodic;
use crate::scales::grain_time;
use scree_core::backend::Place;
use scree_core::model::{Gauge, Until};
use scree_core::{Grain, Result};
use serde::{Deserialize, Serialize};

/// Friction falls only while the rms speed is under this, in units of `sqrt(g d)`, so that the bed
/// stops soon after its friction is back.
const CREEP: f64 = 0.02;

/// In grain times: how long friction takes to fall to nothing, and how long a bed without any is
/// then waited for.
const RAMP: f64 = 20.0;

/// A bed that starts this much denser than asked is warned of.
const TOO_DENSE: f64 = 0.003;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packing {
    /// The time spent creeping, in ramps.
    crept: f64,
}

impl Packing {
    /// What friction is multiplied by.
    pub fn friction_scale(&self) -> f64 {
        // Packing hardly changes until friction is small, so most of the time is spent there.
        (1.0 - self.crept).max(0.0).powi(2)
    }

    /// Takes in a step, if its stage packs. Collective.
    pub fn assess(
        &mut self,
        context: &StepContext,
        rms_speed: f64,
        out_of_time: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Status> {
        let StepContext { model, stage, duration, .. } = context;
        let (Some(Until::Packed { fraction }), Some(gauge)) = (stage.until, &stage.gauge) else {
            return Ok(Status::Running);
        };
        let (found, name) = (solid_fraction(context, gauge)?, &stage.name);
        if found > fraction + TOO_DENSE && self.crept == 0.0 {
            warnings.push(format!(
                "stage `{name}` found the bed packed to {found:.4} already, not {fraction}; only \
                 pouring it with more friction makes it looser"
            ));
        } else if out_of_time && found < fraction {
            warnings.push(format!(
                "stage `{name}` ran out of time at a packing of {found:.4}, not {fraction}"
            ));
        }
        if rms_speed < CREEP * (model.reference_gravity() * 2.0 * model.smallest_radius).sqrt() {
            self.crept += duration / (RAMP * grain_time(model));
        }
        Ok(if found >= fraction || out_of_time {
            Status::Ended
        } else if self.crept > 2.0 && stage.duration.is_none() {
            Status::Stuck(format!(
                "without any friction the region is packed to {found:.4}, not {fraction}; keep the \
                 region inside the bed and under its surface, or ask for less"
            ))
        } else {
            Status::Running
        })
    }
}

fn solid_fraction(context: &StepContext, gauge: &Gauge) -> Result<f64> {
    let StepContext { model, comm, storage, .. } = context;
    let around = Place::Inside(periodic::cover(&model.domain, gauge.region.bounds()));
    let (near, shifts) = (comm.agree(storage.select(around))?, periodic::shifts(&model.domain));
    let inside = near.iter().filter(|body| {
        shifts.iter().any(|shift| gauge.region.holds(&(body.position + shift), 0.0))
    });
    // In whole parts of the gauge, so that the order of the bodies does not matter.
    const PARTS: f64 = (1u64 << 50) as f64;
    let volume = |body: &Grain| model.kinds[body.kind as usize].volume(body.radius);
    let parts = |body: &Grain| (volume(body) / gauge.volume).min(1.0) * PARTS;
    let mut solid = [inside.map(|body| parts(body) as u64).fold(0, u64::saturating_add)];
    comm.sum_counts(&mut solid);
    Ok(solid[0] as f64 / PARTS)
}
