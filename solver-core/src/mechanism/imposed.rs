//! Loads and motions that a program gives to parts between two steps.

use super::build::Setup;
use super::joint::Six;
use super::machine::Now;
use super::{Mechanism, PartState, Rig, State, Wrench};
use crate::{Error, Result};

/// Refuses a part that is not free.
fn check_free(mechanism: &Mechanism, part: usize, verb: &str) -> Result<()> {
    let own = &mechanism.parts[part];
    match own.is_free() && !own.is_rotor {
        true => Ok(()),
        false => Err(Error::BadInput(format!(
            "cannot {verb} body `{}`: it is fixed, is driven by a motion, or is a shaft's rotor",
            own.name
        ))),
    }
}

impl State {
    /// It acts at the centre of mass, until it is set again.
    pub fn impose_load(&mut self, mechanism: &Mechanism, part: usize, load: &Wrench) -> Result<()> {
        check_free(mechanism, part, "load")?;
        self.imposed.resize(self.parts.len(), [0.0; 6]);
        self.imposed[part] = load.six().into();
        Ok(())
    }

    /// The part must be free, and have no joint, which this would tear.
    pub fn impose_motion(
        &mut self,
        mechanism: &Mechanism,
        part: usize,
        to: &PartState,
    ) -> Result<()> {
        check_free(mechanism, part, "move")?;
        let holds = |joint: &&super::Joint| joint.mounts.iter().any(|it| it.part == Some(part));
        if let Some(joint) = mechanism.joints.iter().find(holds) {
            return Err(Error::BadInput(format!(
                "cannot move body `{}`: joint `{}` holds it; drive that with a motor instead",
                mechanism.parts[part].name, joint.name
            )));
        }
        self.parts[part] = *to;
        Ok(())
    }
}

impl Now<'_> {
    pub(super) fn add_imposed_loads(&self, rig: &mut Rig, setup: &mut Setup) {
        for (part, load) in self.state.imposed.iter().enumerate() {
            if *load != [0.0; 6] && self.state.on.parts[part] {
                setup.applied[part] += Six::from(*load);
                rig.apply(part, &Six::from(*load), [1.0, 0.0], &setup.prediction.plan);
            }
        }
    }
}
