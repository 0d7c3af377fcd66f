//! Packing a bed to a stated fraction, by letting its friction down until it has sunk that far.

use super::{Progress, Verdict, grain_time};
use crate::periodic;
use scree_core::backend::{Motion, Place};
use scree_core::model::{Stage, Until};
use scree_core::{Comm, Grain, Model, Result, Storage};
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

impl Progress {
    /// What friction is multiplied by.
    pub fn friction_scale(&self) -> f64 {
        // Packing hardly changes until friction is small, so most of the time is spent there.
        (1.0 - self.packing.crept).max(0.0).powi(2)
    }

    /// Takes in a step of a stage that packs. Returns the verdict if it is not the usual one, and
    /// a warning. Collective.
    pub fn judge_packing(
        &mut self,
        (model, stage): (&Model, &Stage),
        (duration, motion): (f64, &Motion),
        storage: &dyn Storage,
        comm: &dyn Comm,
    ) -> Result<Option<(Verdict, Option<String>)>> {
        let (Some(Until::Packed { fraction }), Some(gauge)) = (stage.until, &stage.gauge) else {
            return Ok(None);
        };
        let near = comm.agree(
            storage.select(Place::Inside(periodic::cover(&model.domain, gauge.region.bounds()))),
        )?;
        let shifts = periodic::shifts(&model.domain);
        let inside = near.iter().filter(|body| {
            shifts.iter().any(|shift| gauge.region.holds(&(body.position + shift), 0.0))
        });
        // In whole parts of the gauge, so that the order of the bodies does not matter.
        const PARTS: f64 = (1u64 << 50) as f64;
        let volume = |body: &Grain| model.kinds[body.kind as usize].volume(body.radius);
        let parts = |body: &Grain| (volume(body) / gauge.volume).min(1.0) * PARTS;
        let mut solid = [inside.map(|body| parts(body) as u64).fold(0, u64::saturating_add)];
        comm.sum_counts(&mut solid);
        let found = solid[0] as f64 / PARTS;

        let scale = (model.reference_gravity() * 2.0 * model.smallest_radius).sqrt();
        let eased = self.packing.crept > 0.0;
        if motion.rms_speed() < CREEP * scale {
            self.packing.crept += duration / (RAMP * grain_time(model));
        }
        let (name, ended) = (&stage.name, self.time_left(stage) <= 0.0);
        let warning = if found > fraction + TOO_DENSE && !eased {
            Some(format!(
                "stage `{name}` found the bed packed to {found:.4} already, not {fraction}; only \
                 pouring it with more friction makes it looser"
            ))
        } else {
            (ended && found < fraction).then(|| {
                format!("stage `{name}` ran out of time at a packing of {found:.4}, not {fraction}")
            })
        };
        let verdict = if found >= fraction || ended {
            Verdict::Ended
        } else if self.packing.crept > 2.0 && stage.duration.is_none() {
            Verdict::Stuck(self.describe(stage, &format!(
                "without any friction the region is packed to {found:.4}, not {fraction}; keep the \
                 region inside the bed and under its surface, or ask for less"
            )))
        } else {
            return Ok(None);
        };
        Ok(Some((verdict, warning)))
    }
}
