//! The work that motors, loads and driven parts do in a step.

use super::build::Setup;
use super::joint::{Six, moved, six};
use super::machine::Now;
use super::{Readings, Role, State};
use crate::Vec3;
use crate::pass::Work;

impl Now<'_> {
    /// Of a step that has led to `end`, with these readings.
    pub(super) fn work(&self, setup: &Setup, end: &State, readings: &Readings) -> Work {
        let (mechanism, mut work) = (self.mechanism(), Work::default());
        let displacement = |part: usize| -> Six {
            let (from, to) = (&self.state.parts[part], &end.parts[part]);
            six(to.position - from.position, (to.orientation / from.orientation).scaled_axis())
        };
        let is_driven = |part: usize| matches!(mechanism.parts[part].role, Role::Driven(_));
        for (index, part) in mechanism.parts.iter().enumerate().filter(|it| end.on.parts[it.0]) {
            let own = &readings.parts[index];
            if is_driven(index) {
                work.walls -= (own.grains.six() + own.contacts.six()).dot(&displacement(index));
            } else if part.is_free() && !(mechanism.loads.is_empty() && end.imposed.is_empty()) {
                let weight = six(self.model().gravity * part.mass, Vec3::zeros());
                // A lone ball may turn by more than half a turn in a step.
                let spin = 0.5 * (self.state.parts[index].spin + end.parts[index].spin);
                let moved = six(displacement(index).xyz(), spin * setup.prediction.plan.step);
                work.motors += (setup.applied[index] - weight).dot(&moved);
            }
        }
        for (index, joint) in mechanism.joints.iter().enumerate().filter(|it| end.on.joints[it.0]) {
            let reading = &readings.joints[index];
            work.motors +=
                reading.motor * (reading.coordinate - self.state.joints[index].coordinate);
            for (mount, sign) in joint.mounts.iter().zip([1.0, -1.0]) {
                let Some(part) = mount.part.filter(|&part| is_driven(part)) else { continue };
                let middle = &setup.prediction.middle;
                let offset = middle[part].position - joint.mounts[1].placed(middle).0;
                work.walls +=
                    sign * moved(&reading.reaction.six(), &offset).dot(&displacement(part));
            }
        }
        work
    }
}
