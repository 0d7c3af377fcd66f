//! The accuracy dial: from `max_overlap` to a step, its substeps and their contact law.
//!
//! One sweep a substep makes each contact a damped spring. Its stiffness is the material, so it
//! is kept in the state and changed slowly; the substep follows from it, and may be shorter for
//! a while without changing the material. `docs/method.md` has the reasoning.

use crate::backend::{Motion, Plan, Release, Search, SubstepLaw, Survey};
use crate::model::{EARTH, Method};
use crate::{Error, Model, Result};

/// The most stiffness, times the substep squared, that one sweep resolves with damping to spare.
/// Long waves meet a stiffness of 2 in a sweep of Gauss-Seidel, and are damped by the difference.
const RESOLVED: f64 = 1.3;

/// The same with general contacts. A part meets the grains all at once, which halves that 2.
const RESOLVED_IN_GENERAL: f64 = 0.83;

/// The same for a contact with a stated stiffness, which then has twenty substeps to its period.
const SPRUNG: f64 = 0.1;

/// A column `n` bodies deep overlaps by about this times `n g` over the stiffness.
const SAG: f64 = 10.0;

/// The softest contact still holds this many layers within the target.
const FEWEST_LAYERS: f64 = 20.0;

/// The stiffest is this many times stiffer. An overlap that is left then has no room to go.
const STIFFNESS_RANGE: f64 = 1e5;

/// The stiffness stays as it is while the worst overlap is between these shares of the target.
const BAND: [f64; 2] = [0.65, 0.85];

/// In a fall time, the stiffness rises by the excess overlap to this power.
const STIFFENING: f64 = 2.0;

/// And falls by at most this many factors of e.
const SOFTENING: f64 = 0.5;

/// And the worst overlap of late fades by this many, or ten times as many once it is far behind.
const FORGETTING: f64 = 0.2;

/// No body crosses more than this share of the smallest diameter in a step.
const TRAVEL: f64 = 0.25;

/// The same for plain spheres whose normals follow them, less what a rebound may add. It leaves a
/// little of the longest reach.
const FAR_TRAVEL: f64 = 0.4;

/// A step lasts at most this many fall times.
const STILL: f64 = 0.12;

/// No impact closes more than this many times the target in a substep.
const IMPACT: f64 = 2.0;

/// Rounding grows with the substeps that share a warm start.
const MOST_SUBSTEPS: f64 = 256.0;

/// How much longer than the last a substep may be. The warm start scales an impact by as much.
/// With less than 2, a step of the user's length could never go from two substeps to one.
const GROWTH: f64 = 2.0;

/// Impacts at a speed `v` count as a gravity of this times `v²` over the diameter.
const AGITATION: f64 = 0.1;

/// In a fall time, what they and turning walls have added to gravity fades by this many factors of e.
const CALMING: f64 = 0.5;

/// Under Earth's gravity, a stiffness that would hold more layers than this tells of another load.
const MOST_LAYERS: f64 = 200.0;

/// The springiness of Hertz contacts is taken to keep this share of itself from step to step. A
/// substep that grew faster as they calm down would spoil the impacts that are under way.
const LINGERING: f64 = 0.9;

/// The dial's part of a checkpoint. The same on every rank.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Dial {
    /// Of a contact, over its effective mass, 1/s².
    stiffness: f64,
    /// The worst overlap of late, as it would be at that stiffness.
    peak: f64,
    /// Seconds; 0 before the first.
    last_substep: f64,
    /// The gravity that impacts and turning walls have lately amounted to, if it is the greater, m/s².
    #[serde(default, skip_serializing_if = "Option::is_none")]
    agitation: Option<f64>,
    /// The least that the next step has, if the last had Hertz contacts, 1/s².
    #[serde(default, skip_serializing_if = "Option::is_none")]
    springiness: Option<f64>,
}

/// Reasons to take shorter substeps than the stiffness needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct SubstepLimits {
    /// See [`Survey::impact_rate`].
    impact_rate: f64,
    /// See [`Survey::springiness`].
    springiness: f64,
    /// By this factor.
    finer: f64,
    /// Seconds.
    pub longest: f64,
}

impl SubstepLimits {
    pub const NONE: Self =
        Self { impact_rate: 0.0, springiness: 0.0, finer: 1.0, longest: f64::INFINITY };

    pub fn of(survey: &Survey, finer: f64) -> Self {
        Self {
            impact_rate: survey.impact_rate,
            springiness: survey.springiness,
            finer,
            ..Self::NONE
        }
    }
}

/// How much a step has stirred the bodies.
pub(super) struct Stir {
    /// See [`Survey::impact_rate`].
    pub impact_rate: f64,
    /// m/s.
    pub rms_speed: f64,
    /// The fastest of any wall, rad/s.
    pub spin: f64,
    /// See [`Survey::springiness`].
    pub springiness: f64,
}

/// What the dial's numbers are measured in, so that none is tuned to a size of grain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scales {
    /// The overlap to stay under, over the smaller diameter.
    pub target: f64,
    /// The smallest of the [bulk](crate::model::Bulk), m.
    diameter: f64,
    /// The smallest of all, m.
    least_diameter: f64,
    /// Whether some grains are unlike the bulk.
    has_rare: bool,
    /// What the time scales are taken from, m/s²: see [`Dial::felt`].
    gravity: f64,
    /// The same of the scene at rest.
    still_gravity: f64,
    /// The true one, which may be 0.
    pull: f64,
    liveliest: f64,
    /// See [`RESOLVED`].
    resolved: f64,
    /// The widest gap that cohesion pulls across, m.
    range: f64,
    /// See [`FAR_TRAVEL`].
    far_travel: f64,
    rigid: bool,
    /// Whether any contact is Hertz's, whose stiffness is not known before it is loaded.
    hertzian: bool,
    /// Whether the solver can hold an impulse above a least value.
    repays: bool,
    /// The user's step, or step over substeps: a substep is never longer.
    given_substep: Option<f64>,
    given_substeps: Option<u32>,
    given_step: bool,
}

impl Scales {
    pub fn of(model: &Model) -> Self {
        let solver = &model.solver;
        let plain = model.bulk.map_or(model.general_features().is_empty(), |bulk| bulk.plain)
            && model.plates.is_empty();
        let rigid = solver.tolerance.is_some();
        let substeps = solver.substeps.or(rigid.then_some(1));
        Self {
            target: solver.max_overlap,
            diameter: 2.0 * model.bulk_radius(),
            least_diameter: 2.0 * model.smallest_radius,
            has_rare: model.bulk.is_some(),
            gravity: model.reference_gravity(),
            still_gravity: model.reference_gravity(),
            pull: model.strongest_pull(),
            repays: !rigid || solver.method == Method::Pgs && solver.relaxation == 1.0,
            liveliest: model.materials.liveliest(),
            range: model
                .materials
                .all_laws()
                .iter()
                .filter(|laws| laws.cohesion > 0.0)
                .map(|laws| laws.cohesion_range)
                .fold(0.0, f64::max),
            resolved: if plain { RESOLVED } else { RESOLVED_IN_GENERAL },
            // Wear is taken from a step's last substep, and normals turn only between substeps.
            far_travel: if plain && !model.fuel.wear && solver.substeps.is_none() && !rigid {
                TRAVEL.max(FAR_TRAVEL / (1.0 + model.materials.liveliest()))
            } else {
                TRAVEL
            },
            rigid,
            hertzian: model.materials.all_laws().iter().any(|laws| laws.hertz.is_some()),
            given_substep: solver.step.zip(substeps).map(|(step, count)| step / f64::from(count)),
            given_substeps: substeps,
            given_step: solver.step.is_some(),
        }
    }

    /// Whether the dial, not the user or a tolerance, answers for the overlap.
    pub fn adapts(&self) -> bool {
        !self.rigid && self.given_substep.is_none()
    }

    /// Refuses a stated stiffness that the substeps cannot follow.
    pub fn resolves(&self, springiness: f64) -> Result<()> {
        let needed = (SPRUNG / springiness).sqrt();
        let advice = match self.given_substep {
            _ if self.hertzian && springiness > self.stiffest() => {
                return Err(Error::BadInput(format!(
                    "a contact needs substeps of at most {needed:.2e} s, and a run would take for \
                     ever. Lower `young`, or use `contact = \"complementarity\"`"
                )));
            }
            // One hard knock shortens the user's substep for a while, and does not end the run.
            _ if self.hertzian => return Ok(()),
            Some(substep) if substep > needed => format!(
                "`solver.step` and `solver.substeps` make them {substep:.2e} s. Shorten them or leave them out"
            ),
            None if springiness > self.stiffest() => {
                "a run would take for ever. Leave `stiffness` out for contact as stiff as `max_overlap` needs".into()
            }
            _ => return Ok(()),
        };
        Err(Error::BadInput(format!(
            "a contact's `stiffness` needs substeps of at most {needed:.2e} s, and {advice}, or lower the stiffness"
        )))
    }

    /// The target as a length, m.
    pub fn allowance(&self) -> f64 {
        self.target * self.diameter
    }

    /// The same for the thinnest grain.
    pub fn least_allowance(&self) -> f64 {
        self.target * self.least_diameter
    }

    /// The longest step for the impacts that were found, s. The top speed sets it for the bulk, but not
    /// for a rare grain that strikes or is struck.
    pub fn step_for_impacts(&self, survey: &Survey) -> f64 {
        if self.has_rare {
            FAR_TRAVEL / (1.0 + self.liveliest) / survey.impact_rate
        } else {
            f64::INFINITY
        }
    }

    /// In this many seconds a grain falls half its diameter.
    fn fall_time(&self) -> f64 {
        (self.diameter / self.gravity).sqrt()
    }

    /// The least stiffness under a gravity.
    fn softest(&self, gravity: f64) -> f64 {
        SAG * FEWEST_LAYERS * gravity / self.allowance()
    }

    /// The longest substep for a plate in contact, s. Rigid contact would otherwise take whole steps, in
    /// which the plate sags between its points.
    pub fn substep_for_plates(&self) -> f64 {
        let is_free = self.rigid && !self.given_step;
        if is_free { (self.resolved / self.softest(self.gravity)).sqrt() } else { f64::INFINITY }
    }

    fn stiffest(&self) -> f64 {
        STIFFNESS_RANGE * self.softest(self.gravity.max(EARTH))
    }

    /// The rate at which a contact's force relaxes, 1/s. It damps best near a bed's lowest
    /// angular frequency, which its sag under its own weight sets.
    fn damping(&self) -> f64 {
        0.2 * (self.gravity / self.allowance()).sqrt()
    }

    /// The longest step for one search, s. In a longer one a still body could fall so far that
    /// the extra contacts would cost more than the search saves.
    pub fn longest_step(&self, top_speed: f64) -> f64 {
        let still = if self.given_step { 0.5 } else { STILL } * self.fall_time();
        still.min(self.far_travel * self.diameter / top_speed)
    }

    /// The farthest that a wall or a part may move in a step, m.
    pub fn travel(&self) -> f64 {
        TRAVEL * self.diameter
    }

    pub fn search(&self, plan: &Plan, again: bool) -> Search {
        let fall = 0.5 * self.gravity * plan.step * (plan.step + plan.substep());
        Search {
            horizon: plan.step,
            margin: fall + 0.5 * self.allowance() + self.range,
            longest: 0.5 * self.diameter,
            again,
            knock: 0.75 * (1.0 + self.liveliest),
        }
    }

    /// The longest step for a body that slides along a hollow wall, s. It goes straight on and cuts
    /// into the wall by `centripetal step² / 2`, which adds up from step to step. That may take half of
    /// the room that is left, or as much as an overlap within the band relaxes in that time.
    /// Where a point passes from a face to an edge, the turning of shapes adds to its overlap too. That
    /// may be three quarters of the target, or less while the overlap is high.
    pub fn step_for_turning(&self, survey: &Survey) -> f64 {
        let [low, high] = BAND.map(|share| share * self.target);
        let relaxed = 2.0 * self.resolved * self.damping() * low / survey.centripetal;
        let swerving = relaxed.max(((high - survey.overlap) / survey.centripetal).sqrt());
        let room = (1.5 * self.target - survey.overlap).clamp(0.25 * self.target, self.target);
        swerving.min((1.5 * room / survey.whirl).sqrt())
    }
}

impl Dial {
    /// For a bed this deep that is about to take up its weight, which doubles its sag for a moment.
    pub(super) fn for_layers(layers: f64, scales: &Scales) -> Self {
        let stiffness = match scales.given_substep {
            Some(substep) => scales.resolved / (substep * substep),
            None => 1.7 * SAG * layers * scales.gravity / scales.allowance(),
        };
        Self { stiffness, ..Self::default() }
    }

    /// Keeps the stiffness within what `max_overlap` allows, which may be new on a resume.
    pub(super) fn fit(&mut self, scales: &Scales) {
        if scales.given_substep.is_none() {
            let softest = scales.softest(scales.still_gravity);
            self.stiffness = self.stiffness.clamp(softest, scales.stiffest());
        }
    }

    /// The scales of a still scene, with the gravity that its speeds and loads now amount to.
    pub(super) fn felt(&self, scales: &Scales) -> Scales {
        let load = self.stiffness * scales.allowance() / (SAG * MOST_LAYERS);
        let gravity = self.agitation.unwrap_or(0.0).max(load.min(EARTH));
        Scales { gravity: gravity.max(scales.still_gravity), ..*scales }
    }

    /// Notes the impacts of a step that was kept.
    pub(super) fn feel(&mut self, scales: &Scales, plan: &Plan, stir: &Stir) {
        // One fast pebble that drops on a still bed does not change its pace.
        let speed = (stir.impact_rate * scales.diameter).min(2.0 * stir.rms_speed);
        let now = (AGITATION * speed * speed / scales.diameter).max(stir.spin * stir.rms_speed);
        let fading = (-CALMING * plan.step / scales.fall_time()).exp();
        let agitation = now.max(self.agitation.unwrap_or(0.0) * fading);
        self.agitation = Some(agitation).filter(|&it| it > scales.still_gravity);
        let springiness = LINGERING * stir.springiness.max(self.springiness.unwrap_or(0.0));
        self.springiness = (scales.hertzian && stir.springiness > 0.0).then_some(springiness);
    }

    /// That of the substeps. Agitation raises it only for as long as it lasts.
    fn stiffness(&self, scales: &Scales) -> f64 {
        match scales.given_substep {
            Some(_) => self.stiffness,
            None => self.stiffness.max(scales.softest(scales.gravity)),
        }
    }

    /// Whether no step has been taken yet, so that no contact has a force to start from.
    pub(super) fn is_cold(&self) -> bool {
        self.last_substep == 0.0
    }

    /// Seconds.
    fn longest_substep(&self, scales: &Scales, limits: SubstepLimits) -> f64 {
        let grown = if self.is_cold() { f64::INFINITY } else { GROWTH * self.last_substep };
        let resolved = if scales.rigid {
            grown
        } else {
            (scales.resolved / self.stiffness(scales)).sqrt().min(grown)
        };
        let springiness = limits.springiness.max(self.springiness.unwrap_or(0.0));
        let resolved = resolved.min((SPRUNG / springiness).sqrt()).min(limits.longest);
        let impact = IMPACT * scales.target / limits.impact_rate;
        match scales.given_substep {
            Some(substep) => substep.min(resolved),
            // Impacts in one substep are one, and the livelier they are the more that loses.
            None if scales.rigid => resolved.min(2.0 * impact / scales.liveliest.powi(2)),
            None => resolved.min(impact) / limits.finer,
        }
    }

    /// A step of at most `longest` seconds, on the way to an end `left` seconds away.
    pub(super) fn plan(
        &self,
        scales: &Scales,
        longest: f64,
        left: f64,
        limits: SubstepLimits,
    ) -> Plan {
        const HAIR: f64 = 1.0 + 1e-6;
        let substep = self.longest_substep(scales, limits);
        let longest = longest.min(scales.given_substeps.map_or(MOST_SUBSTEPS, f64::from) * substep);
        let fixed_count = scales.given_substeps.filter(|_| scales.given_substep.is_none());
        let step = if left <= longest * HAIR {
            left
        } else if left < 2.0 * longest {
            // A sliver of a last step would turn what is left unsolved into a huge force.
            0.5 * left
        } else if fixed_count.is_none() && substep < longest {
            (longest / substep * HAIR).floor() * substep
        } else {
            longest
        };
        let needed = (step / substep / (HAIR * HAIR)).ceil().max(1.0);
        Plan { step, substeps: fixed_count.unwrap_or(needed as u32) }
    }

    pub(super) fn law(&self, scales: &Scales, substep: f64) -> SubstepLaw {
        let (allowance, speed) = (scales.allowance(), scales.diameter / scales.fall_time());
        let (keep, recovery, slop) = if scales.rigid {
            (1.0, 0.2, 0.1 * scales.least_allowance())
        } else {
            let loss = (scales.damping() * substep).min(0.05);
            (1.0 - loss, self.stiffness(scales) * substep * substep * loss / (1.0 - loss), 0.0)
        };
        let slow =
            |gravity: f64| (0.02 * (gravity * scales.diameter).sqrt()).max(2.0 * gravity * substep);
        SubstepLaw {
            substep,
            keep,
            recovery,
            slop,
            fastest_push: 0.5 * speed,
            slowest_bounce: slow(scales.pull),
            jolt: slow(scales.gravity),
            repays: scales.repays,
            last_substep: if scales.liveliest > 0.0 { self.last_substep } else { 0.0 },
            release: Release {
                rate: 0.15 / scales.fall_time(),
                floor: scales.least_allowance(),
                fastest: 0.25 * scales.damping() * allowance,
            },
        }
    }

    /// Answers an overlap that a step is taken again for. Returns false if nothing can be done.
    pub(super) fn stiffen_now(&mut self, scales: &Scales) -> bool {
        self.scale(scales, 1.5)
    }

    /// Follows the overlap of a step that was kept.
    pub(super) fn follow(&mut self, scales: &Scales, plan: &Plan, overlap: f64, motion: &Motion) {
        self.last_substep = plan.substep();
        if scales.rigid {
            return;
        }
        let elapsed = plan.step / scales.fall_time();
        let forgetting = if overlap < 0.1 * self.peak { 10.0 * FORGETTING } else { FORGETTING };
        self.peak = overlap.max(self.peak * (-forgetting * elapsed).exp());

        // A bed sinks as it softens and rises as it stiffens. Unless the overlap is at stake, it
        // may do so only at a speed that is lost in its own motion or barely changes its load.
        let depth = overlap * scales.diameter;
        let sag = 0.5 * depth * (depth * self.stiffness / (SAG * scales.gravity));
        let gentle = |speed: f64| (speed * plan.step / sag).min(SOFTENING * elapsed);
        let unnoticed = 0.1 * motion.rms_speed();

        let [low, high] = BAND.map(|share| share * scales.target);
        let factor = if let Some(substep) = scales.given_substep {
            let most = gentle(unnoticed.max(0.005 * (scales.gravity * sag).sqrt())).exp();
            (scales.resolved / (substep * substep) / self.stiffness).clamp(most.recip(), most)
        } else if overlap > high {
            (overlap / high).powf((STIFFENING * elapsed).min(1.0))
        } else if self.peak < low {
            (-gentle(unnoticed).min((low / self.peak).ln() * SOFTENING * elapsed)).exp()
        } else {
            1.0
        };
        self.scale(scales, factor);
    }

    /// Returns whether the stiffness rose.
    fn scale(&mut self, scales: &Scales, factor: f64) -> bool {
        let before = self.stiffness(scales);
        self.stiffness = factor * if factor > 1.0 { before } else { self.stiffness };
        self.fit(scales);
        self.peak *= before / self.stiffness(scales);
        self.stiffness > before
    }
}
