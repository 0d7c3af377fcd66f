//! What a contact may do besides push and rub, and who touches whom.

/// The contact laws of soil and powder, for one pair of materials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Laws {
    /// The greatest torque against rolling, over the normal force, m.
    pub rolling: f64,
    /// The same about the normal, m.
    pub spinning: f64,
    /// The pull between surfaces that are within `cohesion_range`, N.
    pub cohesion: f64,
    /// m.
    pub cohesion_range: f64,
    /// Along the normal, N/m. Infinite for contact as stiff as the solver makes it.
    pub stiffness: f64,
    /// Across it, N/m. Infinite likewise, and always without a `stiffness`.
    pub tangential_stiffness: f64,
    /// Rayleigh's: the dashpot over the stiffness, s.
    pub damping: f64,
    /// The push at which the contact yields for good, N. It may be infinite.
    pub crushing: f64,
    /// It comes with no `stiffness` and no `crushing`.
    pub hertz: Option<Hertz>,
}

/// The constants of Hertz-Mindlin contact, for one pair of materials.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hertz {
    /// `E*`, Pa.
    pub modulus: f64,
    /// `G*`, Pa.
    pub shear_modulus: f64,
    /// From 0 for a restitution of 1, to 1 for none.
    pub damping_ratio: f64,
}

impl Hertz {
    /// Of the Young's modulus and Poisson's ratio of each material that is not rigid.
    pub fn new(materials: &[[f64; 2]], restitution: f64) -> Self {
        let in_series = |factor: fn(f64) -> f64| {
            materials.iter().map(|&[young, poisson]| factor(poisson) / young).sum::<f64>().recip()
        };
        Self {
            modulus: in_series(|poisson| 1.0 - poisson * poisson),
            shear_modulus: in_series(|poisson| 2.0 * (2.0 - poisson) * (1.0 + poisson)),
            damping_ratio: (std::f64::consts::PI / restitution.ln()).hypot(1.0).recip(),
        }
    }
}

impl Laws {
    pub const NONE: Self = Self {
        rolling: 0.0,
        spinning: 0.0,
        cohesion: 0.0,
        cohesion_range: 0.0,
        stiffness: f64::INFINITY,
        tangential_stiffness: f64::INFINITY,
        damping: 0.0,
        crushing: f64::INFINITY,
        hertz: None,
    };

    /// Whether an overlap is the material's own.
    #[inline]
    pub fn is_compliant(&self) -> bool {
        self.stiffness.is_finite() || self.hertz.is_some()
    }

    /// Whether it is a spring across the normal too.
    #[inline]
    pub fn stretches(&self) -> bool {
        self.tangential_stiffness.is_finite() || self.hertz.is_some()
    }

    /// The greater of the stated stiffnesses, or 0, N/m.
    #[inline]
    pub fn stiffest(&self) -> f64 {
        let stated = |stiffness: f64| if stiffness.is_finite() { stiffness } else { 0.0 };
        stated(self.stiffness).max(stated(self.tangential_stiffness))
    }
}

/// Collision groups, a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub groups: u64,
    /// Those that it passes through.
    pub ignores: u64,
}

impl Filter {
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (self.groups & other.ignores) | (self.ignores & other.groups) == 0
    }
}
