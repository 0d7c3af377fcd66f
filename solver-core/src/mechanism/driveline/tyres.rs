//! A tyre's contact with hard ground, as bounds on its wheel.

use super::disc::Disc;
use super::forces;
use crate::Vec3;
use crate::mechanism::finish::Outcome;
use crate::mechanism::joint::{Six, halves, moved, six};
use crate::mechanism::machine::Now;
use crate::mechanism::points::triad;
use crate::mechanism::prediction::Prediction;
use crate::mechanism::{Bound, JointReading, PartState, Rig, State, Wrench};
use crate::model::driveline::Element;
use crate::model::tyre::{Rolling, Tyre};
use crate::pass::WallLoad;

/// Where a tyre meets the ground, or is about to.
struct Patch {
    hub: Vec3,
    /// The ground's normal, the heading, and the direction across that.
    axes: [Vec3; 3],
    axle: Vec3,
    /// Negative while it is clear of the ground, m.
    deflection: f64,
    /// From the hub, m.
    arm: Vec3,
    /// The walls, with their shares of the load.
    walls: Vec<(usize, f64)>,
}

/// One of a tyre's forces.
struct Push {
    /// Into its joint's `forces`: the load, the two of its grip, and the torque against rolling.
    slot: usize,
    row: usize,
    /// What a unit of it does to the wheel.
    wrench: Six,
    /// What acts besides the bound.
    given: f64,
}

pub(super) struct Prepared {
    joint: usize,
    wheel: usize,
    contact: Option<(Patch, Rolling)>,
    pushes: Vec<Push>,
}

impl Patch {
    /// A unit force on the wheel along one of its axes.
    fn wrench(&self, axis: usize, wheel: &PartState) -> Six {
        let way = self.axes[axis];
        six(way, (self.hub - wheel.position + self.arm).cross(&way))
    }

    fn rolling(&self, wheel: &PartState) -> Rolling {
        let hub = wheel.velocity + wheel.spin.cross(&(self.hub - wheel.position));
        let tread = hub + wheel.spin.cross(&self.arm);
        Rolling {
            slip: [1, 2].map(|axis| tread.dot(&self.axes[axis])),
            speed: hub.dot(&self.axes[1]),
        }
    }
}

impl Now<'_> {
    /// With the ground that the hub can reach by moving so far, m. Where it presses on several
    /// faces, they count as one plane: the deepest, with their normals weighted by depth.
    fn patch(&self, tyre: &Tyre, state: &State, reach: f64) -> Option<Patch> {
        let (hub, axes) = tyre.hub.placed(&state.parts);
        let (axle, mut faces) = (axes * Vec3::z(), Vec::new());
        let disc = Disc { hub, axle, radius: tyre.radius, reach };
        for &wall in tyre.ground.iter().filter(|&&wall| state.walls[wall]) {
            let met = disc.meet(&self.model().walls[wall].shape);
            faces.extend(met.iter().map(|face| (disc.depth(face), (face.normal, wall))));
        }
        let (deflection, deepest) = *faces.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        faces.retain(|(depth, _)| *depth > 0.0);
        if faces.is_empty() {
            faces.push((1.0, deepest));
        }
        let whole: f64 = faces.iter().map(|(depth, _)| depth).sum();
        let normal = faces.iter().map(|(depth, (normal, _))| normal * *depth).sum::<Vec3>();
        let normal = normal.try_normalize(0.0).unwrap_or(deepest.0);
        let heading = axle.cross(&normal).try_normalize(1e-9).unwrap_or(triad(&normal)[1]);
        let rim = if axle.cross(&normal).norm() > 1e-9 {
            axle.cross(&heading) * tyre.radius
        } else {
            Vec3::zeros()
        };
        Some(Patch {
            hub,
            axes: [normal, heading, normal.cross(&heading)],
            axle,
            deflection,
            arm: rim + normal * deflection.max(0.0),
            walls: faces.iter().map(|(depth, (_, wall))| (*wall, depth / whole)).collect(),
        })
    }

    pub(super) fn add_tyre(
        &self,
        rig: &mut Rig,
        prediction: &Prediction,
        joint: usize,
        tyre: &Tyre,
    ) -> Prepared {
        let wheel = tyre.hub.part.unwrap_or_default();
        let (own, start) = (&self.state.joints[joint], &self.state.parts[wheel]);
        let (step, substep) = (prediction.plan.step, rig.law.substep);
        let mut prepared = Prepared { joint, wheel, contact: None, pushes: Vec::new() };
        let reach = 2.0 * start.velocity.norm() * step + 0.1 * tyre.radius;
        let Some(patch) = self.patch(tyre, self.state, reach) else { return prepared };
        let free = six(prediction.middle[wheel].velocity, prediction.middle[wheel].spin);
        let mut add =
            |slot: usize, wrench: Six, given: f64, finish: &dyn Fn(Bound, f64) -> Bound| {
                let (terms, rates) = ([Some((wheel, wrench))], [wrench.dot(&free), 0.0]);
                let (bound, mobility) =
                    self.open_bound(rig, prediction, &terms, rates, own.forces[slot] - given);
                rig.apply(wheel, &wrench, [given, 0.0], &prediction.plan);
                prepared.pushes.push(Push {
                    slot,
                    row: rig.add_bound(finish(bound, mobility)),
                    wrench,
                    given,
                });
            };

        let (wrench, damping) =
            (patch.wrench(0, start), if patch.deflection > 0.0 { tyre.damping } else { 0.0 });
        add(0, wrench, 0.0, &|bound, mobility| Bound {
            value: -patch.deflection,
            least: 0.0,
            ..bound.sprung([tyre.stiffness, damping], substep, mobility)
        });
        // The load that its grip goes by is the one expected in the middle of the step.
        let rise = wrench.dot(&six(start.velocity, start.spin));
        let load = tyre.stiffness
            * (patch.deflection - rise * Prediction::middle_time(&prediction.plan))
            - damping * rise;
        let rolling = patch.rolling(start);
        if load > 0.0 {
            for (way, law) in
                tyre.grip.traction(&rolling, own.internal, step).into_iter().enumerate()
            {
                let impulse = load * substep;
                add(1 + way, patch.wrench(1 + way, start), load * law.force, &|bound, _| Bound {
                    softness: (impulse * law.damping).recip(),
                    least: impulse * (-law.most - law.force),
                    most: impulse * (law.most - law.force),
                    ..bound
                });
            }
            let most = tyre.rolling_resistance * load * substep;
            if most > 0.0 {
                add(3, six(Vec3::zeros(), patch.axle), 0.0, &|bound, _| bound.within(most));
            }
        }
        Prepared { contact: Some((patch, rolling)), ..prepared }
    }

    pub(super) fn keep_tyre(
        &self,
        prepared: &Prepared,
        rig: &Rig,
        prediction: &Prediction,
        outcome: &mut Outcome,
    ) {
        let (&Prepared { joint, wheel, .. }, step) = (prepared, prediction.plan.step);
        let own = &mut outcome.state.joints[joint];
        let bent = std::mem::take(&mut own.internal);
        own.forces = [0.0; 4];
        let (Some((patch, rolling)), Some(Element::Tyre(tyre))) =
            (&prepared.contact, &self.mechanism().joints[joint].element)
        else {
            return;
        };
        let (mut whole, mut slip) = (Six::zeros(), [0.0; 2]);
        for &Push { slot, row, wrench, given } in &prepared.pushes {
            let [last, mean] = forces(rig, row, step).map(|force| force + given);
            own.forces[slot] = last;
            whole += wrench * mean;
            if let 1 | 2 = slot {
                // The bound's value has summed the slip of all substeps but the last.
                let bound = rig.bounds.iter().find(|bound| bound.row as usize == row);
                let value = bound.map_or(0.0, |bound| bound.value);
                let speed = rig.rows[row].speed(rig.substep.into(), &rig.weights, &rig.speeds);
                slip[slot - 1] = (value + speed * rig.law.substep) / step;
            }
        }
        if prepared.pushes.len() > 1 {
            own.internal = tyre.grip.bent_after(&Rolling { slip, ..*rolling }, bent, step);
        }
        let (center, readings) = (self.state.parts[wheel].position, &mut outcome.readings);
        let contacts = &mut readings.parts[wheel].contacts;
        *contacts = Wrench::of(&(contacts.six() + whole));
        readings.joints[joint].reaction = Wrench::of(&moved(&whole, &(patch.hub - center)));
        readings.joints[joint].passive = whole.xyz().dot(&patch.axes[0]);
        for &(wall, share) in &patch.walls {
            let [force, torque] =
                halves(&moved(&(whole * -share), &-prediction.middle[wheel].position));
            outcome.wall_loads[wall] += WallLoad { force, torque };
        }
    }

    pub(super) fn read_tyre(&self, tyre: &Tyre, state: &State, reading: &mut JointReading) {
        let patch = self.patch(tyre, state, 0.0).filter(|patch| patch.deflection > 0.0);
        if let Some((patch, wheel)) = patch.zip(tyre.hub.part) {
            reading.coordinate = patch.deflection;
            reading.speed = -patch.rolling(&state.parts[wheel]).slip[0];
        }
    }
}
