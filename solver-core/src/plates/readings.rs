//! What the plates tell between steps.

use super::find::Finder;
use super::state::{Moving, OnGrain};
use super::{NamedPlate, Plates, SurfacePoint, middles, surface};
use crate::model::Filter;
use crate::pass::Motion;
use crate::shape::Placed;
use crate::{Model, Vec3};
use serde::Serialize;

/// Where a plate stands. In a step with contacts or ties, forces are means over that.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlateReading {
    /// In the order (x-, y-), (x+, y-), (x+, y+), (x-, y+), m.
    pub corners: [[f64; 3]; 4],
    /// The sum of the forces of its supports and ties on it, N.
    pub reaction: [f64; 3],
    /// That of all that touches it, N.
    pub contact_force: [f64; 3],
    pub kinetic_energy: f64,
    pub elastic_energy: f64,
}

/// The plates as a new grain must keep clear of them.
pub struct PlateObstacles<'a>(Vec<(Filter, Finder<'a>)>);

impl<'a> PlateObstacles<'a> {
    fn of(model: &'a Model, coordinates: impl Iterator<Item = &'a [Vec3]>) -> Self {
        let finders = middles(model, coordinates).map(Finder::new);
        Self(model.plates.iter().map(|named| named.filter).zip(finders).collect())
    }

    pub fn at_rest(model: &'a Model) -> Self {
        Self::of(model, model.plates.iter().map(|named| &named.plate.mesh.rest[..]))
    }

    /// What would take a grain out of one that it overlaps, m.
    pub fn way_out(&self, grain: &Placed, filter: &Filter) -> Option<Vec3> {
        self.0
            .iter()
            .filter(|(own, _)| own.meets(filter))
            .find_map(|(_, plate)| plate.way_out(grain))
    }
}

impl Plates {
    fn each(&self) -> impl Iterator<Item = (&NamedPlate, &Moving)> {
        self.model.plates.iter().zip(&self.all)
    }

    /// Every coordinate and rate of them all.
    pub fn numbers(&self) -> Vec<f64> {
        self.all.iter().flat_map(|it| it.state.both()).flatten().flatten().copied().collect()
    }

    /// Each one's points in turn.
    pub fn surfaces(&self) -> Vec<SurfacePoint> {
        (0..self.all.len()).flat_map(|plate| self.surface(plate)).collect()
    }

    pub fn surface(&self, plate: usize) -> impl Iterator<Item = SurfacePoint> {
        surface::points(&self.model.plates[plate].plate, &self.all[plate].state)
    }

    pub fn readings(&self) -> Vec<PlateReading> {
        let reading =
            |(named, Moving { state, time, carried, constraints, .. }): (&NamedPlate, &Moving)| {
                let (plate, gravity) = (&named.plate, self.model.gravity);
                let [kinetic_energy, elastic_energy, _] = plate.energies(state.both(), &gravity);
                let corner = |shares| plate.mesh.place(shares).of(&state.coordinates).into();
                let alone = || {
                    plate.reaction(state.both(), &state.accelerations, &named.loads(gravity, *time))
                };
                PlateReading {
                    corners: [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner),
                    reaction: if carried.is_some() { constraints.reaction } else { alone().into() },
                    contact_force: constraints.contact_force,
                    kinetic_energy,
                    elastic_energy,
                }
            };
        self.each().map(reading).collect()
    }

    /// A plate is not counted as a body. Its elastic energy is part of the potential one.
    pub fn motion(&self) -> Motion {
        let motion = |(named, Moving { state, .. }): (&NamedPlate, &Moving)| {
            let [kinetic, elastic, weight] =
                named.plate.energies(state.both(), &self.model.gravity);
            let top_speed = state.rates.iter().step_by(3).map(Vec3::norm).fold(0.0, f64::max);
            Motion {
                translational_energy: kinetic,
                potential_energy: elastic + weight,
                speed_squared: 2.0 * kinetic / named.plate.mass(),
                top_speed,
                ..Motion::default()
            }
        };
        self.each().map(motion).fold(Motion::default(), Motion::and)
    }

    /// In the last substep.
    pub fn on_grains(&self) -> impl Iterator<Item = OnGrain> {
        self.all.iter().flat_map(|plate| plate.constraints.on_grains())
    }

    pub fn obstacles(&self) -> PlateObstacles<'_> {
        PlateObstacles::of(&self.model, self.all.iter().map(|it| &it.state.coordinates[..]))
    }
}
