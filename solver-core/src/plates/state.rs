//! What a plate carries from one step to the next.

use super::NamedPlate;
use super::cells::{Along, farthest};
use crate::step::first_clocks;
use crate::{Model, Vec3};
use scree_flexible::{Carried, State};
use serde::{Deserialize, Serialize};

/// What a plate touches: a grain by its id, or else by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Other {
    Wall(usize),
    Part(usize),
    Grain(u64),
    Plate(usize),
}

/// A contact's partner, the piece of that, and the number of its slider.
pub(super) type Key = (Other, u32, u32);

/// Of one point of contact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    pub key: Key,
    pub at: Along,
    /// From the partner to the plate.
    pub outward: [f64; 3],
    /// On the partner, N.
    pub force: [f64; 3],
    /// From the centre of a partner that is a grain, m.
    pub arm: [f64; 3],
    /// See [`crate::state::Past`] for these two, m.
    pub inherited: f64,
    pub set: f64,
    /// See [`crate::contact::impact::Impact::owed`].
    pub owed: f64,
    /// See [`super::point::Point::crowd`].
    pub crowd: f64,
}

/// How the last step has left a plate's contacts and ties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Constraints {
    /// In the order of their keys.
    pub histories: Vec<History>,
    /// For each tie, its force and torque on its part.
    pub ties: Vec<[f64; 6]>,
    /// The mean force of its supports and ties on it, N.
    pub reaction: [f64; 3],
    /// That of its contacts.
    pub contact_force: [f64; 3],
}

/// A plate's part of a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlateState {
    /// The coordinates, their rates and their accelerations, and after a step with contacts or ties what
    /// is [`Carried`]. Empty before the first step.
    motion: Vec<Vec<[f64; 3]>>,
    /// Seconds.
    time: f64,
    /// The length that the next substep will try, s.
    substep: f64,
    /// See [`State::trend`].
    #[serde(default)]
    trend: Vec<[f64; 3]>,
    #[serde(default)]
    constraints: Constraints,
    #[serde(default)]
    present: Vec<Other>,
}

/// A point at which a plate presses on a grain.
pub struct OnGrain {
    pub id: u64,
    /// From its centre, m.
    pub arm: Vec3,
    /// From it to the plate.
    pub normal: Vec3,
    /// On it, N.
    pub force: Vec3,
}

impl Constraints {
    pub fn on_grains(&self) -> impl Iterator<Item = OnGrain> {
        self.histories.iter().filter_map(|it| {
            let Other::Grain(id) = it.key.0 else { return None };
            let [arm, normal, force] = [it.arm, it.outward, it.force].map(Vec3::from);
            Some(OnGrain { id, arm, normal, force })
        })
    }
}

impl PlateState {
    pub fn on_grains(&self) -> impl Iterator<Item = OnGrain> {
        self.constraints.on_grains()
    }
}

/// One plate on its way.
#[derive(Clone)]
pub(super) struct Moving {
    /// With anything `carried`, the rates are those of the last substep and the accelerations stale.
    pub state: State,
    pub carried: Option<Carried>,
    pub time: f64,
    /// See [`PlateState::substep`]. It is 0 while the accelerations are not known.
    pub substep: f64,
    pub constraints: Constraints,
    /// The walls and the parts that were on in the last step.
    pub present: Vec<Other>,
}

impl Moving {
    pub fn new(model: &Model, named: &NamedPlate, stored: PlateState) -> Self {
        let (PlateState { motion, time, substep, trend, constraints, present }, rest) =
            (stored, &named.plate.mesh.rest);
        let mut parts = motion.into_iter().map(|part| part.into_iter().map(Vec3::from).collect());
        let state = State {
            coordinates: parts.next().unwrap_or_else(|| rest.clone()),
            rates: parts.next().unwrap_or_else(|| first_rates(model, named)),
            accelerations: parts.next().unwrap_or_else(|| vec![Vec3::zeros(); rest.len()]),
            trend: trend.into_iter().map(Vec3::from).collect(),
        };
        let mut carried = || {
            Some(Carried {
                momenta: parts.next()?,
                smooth: parts.next()?,
                nonsmooth: parts.next()?,
            })
        };
        Self { state, carried: carried(), time, substep, constraints, present }
    }

    /// About the farthest that any point is from where these coordinates had it, m.
    pub fn distance_from(&self, earlier: &[Vec3]) -> f64 {
        farthest(self.state.coordinates.iter().zip(earlier).map(|(to, from)| to - from))
    }

    pub fn stored(&self) -> PlateState {
        let Self { state, carried, time, substep, constraints, present } = self.clone();
        let carried = carried.into_iter().flat_map(|it| [it.momenta, it.smooth, it.nonsmooth]);
        let parts =
            [state.coordinates, state.rates, state.accelerations].into_iter().chain(carried);
        let motion = parts.map(|part| part.into_iter().map(Into::into).collect()).collect();
        let trend = state.trend.into_iter().map(Into::into).collect();
        PlateState { motion, time, substep, trend, constraints, present }
    }
}

/// A plate that is tied moves with its first part.
fn first_rates(model: &Model, named: &NamedPlate) -> Vec<Vec3> {
    let part = named.ties.first().map(|tie| &model.mechanism.parts[tie.part]);
    let part = part.map(|part| part.driven(model, &first_clocks(model), 0.0).unwrap_or(part.start));
    let (center, velocity, spin) = part
        .map_or((Vec3::zeros(), named.velocity, Vec3::zeros()), |it| {
            (it.position, it.velocity, it.spin)
        });
    let rate = |(at, rest): (usize, &Vec3)| match at % 3 {
        0 => velocity + spin.cross(&(rest - center)),
        _ => spin.cross(rest),
    };
    let rigid: Vec<Vec3> = named.plate.mesh.rest.iter().enumerate().map(rate).collect();
    let mut rates = rigid.clone();
    named.plate.project(&mut rates);
    named.ties.iter().flat_map(|tie| &tie.coordinates).for_each(|&at| rates[at] = rigid[at]);
    rates
}
