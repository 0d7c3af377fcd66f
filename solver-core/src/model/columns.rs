//! Columns: named numbers that every grain carries, and the fluxes that its contacts add to them.

use crate::state::{Entry, Grain, Snapshot};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// What a new grain has.
    pub first: f64,
}

/// Those of a scene, in order: [`Columns::STANDARD`], and then its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns(pub Vec<Column>);

impl Default for Columns {
    fn default() -> Self {
        Self(Vec::new()).and(&Self::STANDARD)
    }
}

impl Columns {
    pub const STANDARD: [&str; 5] = ["residence", "exposure", "wear", "days", "burnup"];
    /// Simulated seconds in the scene, without those spent waiting at an inlet. A back end holds
    /// it less the run's clock, so that no step has to add to it.
    pub const RESIDENCE: usize = 0;
    /// See [`super::Fuel::exposure`].
    pub const EXPOSURE: usize = 1;
    /// Normal force times distance slid, over all its contacts, N m.
    pub const WEAR: usize = 2;
    /// The residence in reactor days, held likewise. It is stored in single precision.
    pub const DAYS: usize = 3;
    /// As last loaded, in the user's unit and in single precision.
    pub const BURNUP: usize = 4;

    /// See [`super::Fuel::peak_load`].
    pub const PEAK_LOAD: &str = "peak_load";

    /// With [`super::Output::stress`], frames have these after the columns, Pa.
    pub const STRESS: [&str; 6] =
        ["stress_xx", "stress_yy", "stress_zz", "stress_xy", "stress_yz", "stress_xz"];

    /// The two axes of each of those.
    pub const STRESS_AXES: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)];

    /// A back end that has these columns applies them to the grains as a force, N.
    pub const FORCE: [&str; 3] = ["force_x", "force_y", "force_z"];

    /// With more columns, which start at 0.
    pub fn and(mut self, names: &[&str]) -> Self {
        self.0.extend(names.iter().map(|&name| Column { name: name.into(), first: 0.0 }));
        self
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|column| column.name.clone()).collect()
    }

    /// The values of a new grain.
    pub fn firsts(&self) -> Vec<f64> {
        self.0.iter().map(|column| column.first).collect()
    }

    /// A column's value after so many more seconds and reactor days, in the column's precision.
    pub fn aged(column: usize, value: f64, seconds: f64, days: f64) -> f64 {
        match column {
            Self::RESIDENCE => value + seconds,
            Self::DAYS => (value as f32 + days as f32).into(),
            Self::BURNUP => (value as f32).into(),
            _ => value,
        }
    }

    /// The same for all of a grain's values.
    pub fn age(values: &mut [f64], seconds: f64, days: f64) {
        (0..)
            .zip(values)
            .for_each(|(column, value)| *value = Self::aged(column, *value, seconds, days));
    }

    /// New grains, with no contacts yet.
    pub fn snapshot_of(&self, bodies: &[Grain]) -> Snapshot {
        let (mut snapshot, firsts) =
            (Snapshot { names: self.names(), ..Snapshot::default() }, self.firsts());
        snapshot.extend(bodies.iter().map(|&body| Entry::new(body, &firsts)));
        snapshot
    }

    /// Gives a snapshot just these columns: those that it has of the same name, or new ones.
    pub fn impose_on(&self, snapshot: &mut Snapshot) {
        let (width, names) =
            (snapshot.width(), std::mem::replace(&mut snapshot.names, self.names()));
        if names == snapshot.names {
            return;
        }
        let source =
            |column: &Column| (names.iter().position(|name| *name == column.name), column.first);
        let (sources, old): (Vec<_>, _) = (self.0.iter().map(source).collect(), &snapshot.columns);
        let values = |at: usize| {
            sources
                .iter()
                .map(move |&(from, first)| from.map_or(first, |from| old[at * width + from]))
        };
        snapshot.columns = (0..snapshot.bodies.len()).flat_map(values).collect();
    }
}

/// What the contacts add to a column in every step. The last substep stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Flux {
    /// The column that gains it.
    pub into: u32,
    /// The column whose differences drive conduction. It may be the same.
    pub potential: u32,
    /// Both grains of a contact gain this times its normal force times the distance slid.
    pub rubbing: f64,
    /// Between grains that press on each other with a force `N`, this times `N` to the `exponent`
    /// times the difference in potential passes each second, from the higher to the lower.
    pub conductance: f64,
    pub exponent: f64,
}

impl Flux {
    /// Wear is proportional to rubbing (Archard 1953).
    pub fn wear() -> Self {
        Self { into: Columns::WEAR as u32, rubbing: 1.0, ..Self::default() }
    }

    /// What the holder of a contact gains each second by conduction, and its partner loses, when
    /// the partner's potential is higher by `rise`.
    #[inline]
    pub fn conducted(&self, normal_force: f64, rise: f64) -> f64 {
        if normal_force > 0.0 {
            self.conductance * normal_force.powf(self.exponent) * rise
        } else {
            0.0
        }
    }
}
