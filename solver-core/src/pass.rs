//! What the passes of a step are told, and what they report.

use crate::Vec3;

/// How a step is cut up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plan {
    /// Seconds.
    pub step: f64,
    pub substeps: u32,
}

impl Plan {
    /// Seconds.
    pub fn substep(&self) -> f64 {
        self.step / f64::from(self.substeps)
    }
}

/// One pass over all contacts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Applies gravity and the last step's forces for one substep.
    Warm,
    /// The first sweep of the first substep.
    First,
    /// Ends a substep, and is the first sweep of the next.
    Next,
    /// A further sweep of the same substep.
    Again,
}

/// Sums and extremes over bodies.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub bodies: u64,
    /// J. Not finite if any part of any body's state is not.
    pub translational_energy: f64,
    /// J.
    pub rotational_energy: f64,
    /// In gravity, from the world's origin, J.
    pub potential_energy: f64,
    /// Summed over the bodies, m²/s².
    pub speed_squared: f64,
    /// m/s.
    pub top_speed: f64,
}

impl Motion {
    /// Of both sets of bodies together.
    pub fn and(self, other: Self) -> Self {
        Self {
            bodies: self.bodies + other.bodies,
            translational_energy: self.translational_energy + other.translational_energy,
            rotational_energy: self.rotational_energy + other.rotational_energy,
            potential_energy: self.potential_energy + other.potential_energy,
            speed_squared: self.speed_squared + other.speed_squared,
            top_speed: self.top_speed.max(other.top_speed),
        }
    }

    /// J.
    pub fn kinetic_energy(&self) -> f64 {
        self.translational_energy + self.rotational_energy
    }

    /// Kinetic and potential, J.
    pub fn energy(&self) -> f64 {
        self.kinetic_energy() + self.potential_energy
    }

    /// m/s.
    pub fn rms_speed(&self) -> f64 {
        (self.speed_squared / self.bodies.max(1) as f64).sqrt()
    }
}

/// How far to look for contacts. Each body gets a reach: the distance that its centre may move
/// without meeting anything that was not found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// Seconds for which speeds are projected.
    pub horizon: f64,
    /// Added to every reach, m.
    pub margin: f64,
    /// No reach is longer, m. With neighbours, at most the model's smallest radius.
    pub longest: f64,
    /// Whether this step has been tried already. Bodies then keep the speeds they reached in it.
    pub again: bool,
    /// The share of a near body's speed that an impact is expected to pass on.
    pub knock: f64,
}

impl Search {
    /// Whether it only looks at the bodies as they stand. Such a search changes no later result. Any
    /// other is part of a step, and may change the order of the sweeps.
    pub fn is_instant(&self) -> bool {
        self.horizon == 0.0
    }

    /// The reach of a body with this speed, where the fastest near it, itself included, has
    /// `speed_around`. Relative speeds would not do, since a neighbour can stop dead.
    #[inline]
    pub fn reach(&self, speed: f64, speed_around: f64) -> f64 {
        (self.horizon * (0.5 * speed + self.knock * speed_around) + self.margin).min(self.longest)
    }
}

/// What the contacts look like before a step. Lengths are over the smaller diameter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Survey {
    pub contacts: u64,
    /// The worst overlap, leaving out those that came with the input.
    pub overlap: f64,
    /// The worst of those that did.
    pub inherited_overlap: f64,
    /// The fastest approach of a contact that will close within the horizon, 1/s.
    pub impact_rate: f64,
    /// The greatest `(bend · velocity)²` of such a contact with a hollow wall, 1/s².
    pub centripetal: f64,
    /// About the most that the turning of shapes accelerates the gap of such a contact, 1/s².
    pub whirl: f64,
    /// The greatest stiffness of a compliant contact over its effective mass, 1/s².
    pub springiness: f64,
    /// The worst overlap of such a contact.
    pub indentation: f64,
}

impl Survey {
    /// All but the count. Each is the greatest over the contacts.
    pub fn maxima(&self) -> [f64; 7] {
        [
            self.overlap,
            self.inherited_overlap,
            self.impact_rate,
            self.centripetal,
            self.whirl,
            self.springiness,
            self.indentation,
        ]
    }

    pub fn of(contacts: u64, maxima: [f64; 7]) -> Self {
        let [overlap, inherited_overlap, impact_rate, centripetal, whirl, springiness, indentation] =
            maxima;
        Self {
            contacts,
            overlap,
            inherited_overlap,
            impact_rate,
            centripetal,
            whirl,
            springiness,
            indentation,
        }
    }

    /// Of both sets of contacts together.
    pub fn and(self, other: Self) -> Self {
        let (own, others) = (self.maxima(), other.maxima());
        Self::of(self.contacts + other.contacts, std::array::from_fn(|at| own[at].max(others[at])))
    }
}

/// One contact, for tests and messages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    pub body: u64,
    pub partner: Partner,
    /// From the body to its partner.
    pub normal: Vec3,
    /// m; negative for an overlap.
    pub gap: f64,
    /// The smaller diameter, m.
    pub diameter: f64,
}

impl Contact {
    /// Over the smaller diameter; negative for a gap.
    pub fn overlap(&self) -> f64 {
        -self.gap / self.diameter
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Partner {
    /// By id.
    Grain(u64),
    /// By index into [`crate::Model::walls`].
    Wall(usize),
    /// By its number in the mechanism.
    Part(usize),
}

/// The constants of one substep's contact law. A contact's normal impulse `p`, with effective
/// mass `m` and separation speed `u`, becomes `max(0, p - m (u + gap / h))` across an open gap
/// and `max(0, keep (p - m (u - push)))` in overlap, where
/// `push = min(recovery (overlap - slop) / h, fastest_push)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SubstepLaw {
    /// The substep `h`, s.
    pub substep: f64,
    /// 1 for rigid contact.
    pub keep: f64,
    pub recovery: f64,
    /// m.
    pub slop: f64,
    /// m/s.
    pub fastest_push: f64,
    /// Slower impacts do not rebound, m/s.
    pub slowest_bounce: f64,
    /// A sweep that changes a point's speed by more than this has met an impact, m/s.
    pub jolt: f64,
    /// Whether later substeps pay the energy that a rebound has left over.
    pub repays: bool,
    /// That of the step before, s. It is 0 if there was none, or nothing rebounds.
    pub last_substep: f64,
    pub release: Release,
}

/// The law does not see an overlap that came with the input, which would throw the bodies
/// apart. It is handed over bit by bit, at `rate (overlap + floor)` but at most `fastest`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Release {
    /// 1/s.
    pub rate: f64,
    /// m.
    pub floor: f64,
    /// m/s.
    pub fastest: f64,
}

impl Release {
    /// What is still hidden of `inherited` after `seconds`, m.
    pub fn left_of(&self, inherited: f64, seconds: f64) -> f64 {
        (inherited - seconds * (self.rate * (inherited + self.floor)).min(self.fastest)).max(0.0)
    }
}

/// What the substeps have come to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trial {
    /// The worst overlap as the sweep sees it, over the smaller diameter, leaving out those
    /// that came with the input. A general contact counts no more than twice what its load would
    /// give and the substeps have added, since a stiffer contact does nothing for the rest.
    pub overlap: f64,
    /// The farthest that any body has gone beyond its reach, m. Infinite if any is not finite.
    pub overshoot: f64,
    /// The sum over contacts of the squared change that solving each alone would make to its
    /// impulse, over its effective mass, m²/s².
    pub misfit: f64,
    /// The same sum for the impulses themselves.
    pub effort: f64,
    /// How many updates of a contact the sweeps since the search have left out, since its bodies
    /// were too far apart to meet.
    pub spared: u64,
}

impl Trial {
    /// Of both parts of a bed together.
    pub fn and(self, other: Self) -> Self {
        Self {
            overlap: self.overlap.max(other.overlap),
            overshoot: self.overshoot.max(other.overshoot),
            misfit: self.misfit + other.misfit,
            effort: self.effort + other.effort,
            spared: self.spared + other.spared,
        }
    }

    /// The misfit relative to the effort, without units: 0 for a solution, and at most 1.
    pub fn residual(&self) -> f64 {
        if self.misfit == 0.0 { 0.0 } else { (self.misfit / self.effort.max(self.misfit)).sqrt() }
    }
}

/// What has been done on the bodies, J.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// By walls and driven parts.
    pub walls: f64,
    /// By motors and loads.
    pub motors: f64,
}

/// What the bodies do to a wall.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WallLoad {
    /// N.
    pub force: Vec3,
    /// About the world's origin, N m.
    pub torque: Vec3,
}

impl std::ops::AddAssign for WallLoad {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
    }
}
