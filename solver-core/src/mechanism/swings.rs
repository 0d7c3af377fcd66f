//! Substeps short enough for the swing of a joint's spring.
//!
//! [`super::Bound::sprung`] damps what the substeps cannot follow. That suits a spring so stiff that it
//! hardly moves, but it must not swallow a swing that shows.

use super::Rig;
use super::build::{BoundSource, Setup};
use super::fault::Fault;
use super::finish::Outcome;
use super::machine::Now;

/// A swing is followed if it goes on by at most this angle in a substep, rad.
const FOLLOWED: f64 = 0.1;

/// One that is smaller than this share of `max_overlap` does not show, in radians or island sizes.
const FAINT: f64 = 0.1;

/// The next substeps are this share of what is needed, since a linkage's frequencies change.
const SPARE: f64 = 0.9;

impl Now<'_> {
    /// Gives the outcome its longest substep, and a fault if this step's was too long.
    pub(super) fn follow_swings(&self, setup: &Setup, rig: &Rig, outcome: &mut Outcome) {
        let (layout, substep) = (self.layout(), rig.law.substep);
        let (mut longest, mut before) = (f64::INFINITY, None);
        for (source, bound) in setup.sources.iter().zip(&rig.bounds) {
            let &BoundSource::Passive(index, 0) = source else { continue };
            let (joint, row) = (&self.mechanism().joints[index], &rig.rows[bound.row as usize]);
            // Nor is there harm where the joint's own damper is the stronger.
            let (lag, frequency) =
                (joint.damping / joint.stiffness, (joint.stiffness * row.mobility).sqrt());
            let needed = (FOLLOWED / frequency).max((lag / frequency.powi(2)).cbrt()).max(lag);
            if bound.is_held > 0 || needed >= longest.min(4.0 * substep) {
                continue;
            }
            let before: &Vec<_> =
                before.get_or_insert_with(|| rig.coordinates.iter().map(|it| it.before).collect());
            let [speed, earlier] = [(0.0, &rig.speeds), (1.0, before)].map(|(back, speeds)| {
                row.speed(f64::from(rig.substep) - back, &rig.weights, speeds)
            });
            let way = outcome.state.joints[index].coordinate - self.state.joints[index].coordinate;
            let fastest = speed.hypot((speed - earlier) / (frequency * substep));
            let amplitude = fastest.max(way.abs() / setup.prediction.plan.step) / frequency;

            let node = joint.mounts.iter().find_map(|mount| layout.nodes[mount.part?]);
            let node = node.filter(|_| joint.kind.is_angular() != Some(true));
            let size = node.map_or(1.0, |[island, _]| layout.islands[island].size);
            if amplitude > FAINT * self.model().solver.max_overlap * size {
                longest = needed;
                if substep > needed {
                    outcome.fault = outcome.fault.or(Some(Fault::Swing(index)));
                }
            }
        }
        outcome.state.longest_substep = Some(SPARE * longest).filter(|it| it.is_finite());
    }
}
