//! The force between two gears' teeth, and what it does to their bearings.
//!
//! One body carries both bearings, so the force changes no motion beyond what the gear's equation does.

use crate::mechanism::machine::Now;
use crate::mechanism::{Readings, State};
use crate::model::driveline::Teeth;

impl Now<'_> {
    /// The readings have the gear's torques as a part of its two joints' reactions.
    pub(super) fn load_bearings(
        &self,
        gear: usize,
        teeth: &Teeth,
        state: &State,
        readings: &mut Readings,
    ) {
        let (joints, torque) = (&self.mechanism().joints, readings.joints[gear].motor);
        let (point, axes) = teeth.pitch_point.placed(&state.parts);
        let force = axes * (teeth.tangential * torque + teeth.separating * torque.abs());
        readings.joints[gear].reaction.force = force;
        for (&bearing, force) in joints[gear].kind.linked().iter().zip([-force, force]) {
            let arm = point - joints[bearing].mounts[1].placed(&state.parts).0;
            let reaction = &mut readings.joints[bearing].reaction;
            reaction.force -= force;
            reaction.torque -= arm.cross(&force);
        }
    }
}
