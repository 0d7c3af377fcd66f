//! What the columns of a particle file mean, from their names.

use crate::heading;
use crate::units::Quantity;
use scree_core::model::{Columns, HistoryPart};

/// The choices of a scene's `units`, with how many of each make a metre.
pub(crate) const UNITS: [(&str, f64); 3] = [("m", 1.0), ("cm", 100.0), ("mm", 1000.0)];

/// The meaning of a column. Vectors have an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Id,
    Kind,
    Position(usize),
    Velocity(usize),
    Spin(usize),
    /// Of the quaternion `[w, x, y, z]`.
    Orientation(usize),
    Radius,
    Diameter,
    History(HistoryPart),
    Skip,
}

impl Column {
    /// The names that a scene's `columns` key uses.
    pub(crate) const NAMED: [(&str, Self); 18] = [
        ("id", Self::Id),
        ("kind", Self::Kind),
        ("x", Self::Position(0)),
        ("y", Self::Position(1)),
        ("z", Self::Position(2)),
        ("vx", Self::Velocity(0)),
        ("vy", Self::Velocity(1)),
        ("vz", Self::Velocity(2)),
        ("wx", Self::Spin(0)),
        ("wy", Self::Spin(1)),
        ("wz", Self::Spin(2)),
        ("qw", Self::Orientation(0)),
        ("qx", Self::Orientation(1)),
        ("qy", Self::Orientation(2)),
        ("qz", Self::Orientation(3)),
        ("radius", Self::Radius),
        ("diameter", Self::Diameter),
        ("skip", Self::Skip),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, column)| *column == self).map_or("history", |(name, _)| name)
    }

    /// From a header's name in lower case, as other programs write it too.
    fn recognise(name: &str) -> Self {
        let name: String = name.chars().filter(|letter| letter.is_alphanumeric()).collect();
        match name.as_str() {
            "id" | "ids" | "particleid" | "pebbleid" => return Self::Id,
            "kind" | "type" | "clumptype" | "universe" | "uni" => return Self::Kind,
            "r" | "rad" | "radius" | "radii" => return Self::Radius,
            "d" | "dia" | "diam" | "diameter" => return Self::Diameter,
            "qw" | "quatw" | "orientation0" => return Self::Orientation(0),
            "qx" | "quati" | "orientation1" => return Self::Orientation(1),
            "qy" | "quatj" | "orientation2" => return Self::Orientation(2),
            "qz" | "quatk" | "orientation3" => return Self::Orientation(3),
            _ => {}
        }
        for (axis, (letter, digit)) in [('x', '0'), ('y', '1'), ('z', '2')].into_iter().enumerate()
        {
            let stem = name.strip_suffix([letter, digit]).or_else(|| name.strip_prefix(letter));
            match stem {
                Some("" | "p" | "u" | "v" | "w") if name.ends_with(digit) => {}
                Some(
                    "" | "u" | "pos" | "position" | "points" | "center" | "centre" | "coord"
                    | "coordinate",
                ) if name != format!("u{letter}") => return Self::Position(axis),
                Some("v" | "vel" | "velocity") => return Self::Velocity(axis),
                Some("w" | "omega" | "spin" | "angularvelocity") => return Self::Spin(axis),
                _ => {}
            }
        }
        Self::Skip
    }

    pub(super) fn quantity(self) -> Quantity {
        match self {
            Self::Position(_) | Self::Radius | Self::Diameter => Quantity::Length,
            Self::Velocity(_) => Quantity::Speed,
            Self::Spin(_) => Quantity::Spin,
            Self::History(HistoryPart::Column(Columns::RESIDENCE)) => Quantity::Time,
            _ => Quantity::Any,
        }
    }

    /// Whether its cells may be any text.
    pub(super) fn is_label(self) -> bool {
        matches!(self, Self::Skip | Self::Kind)
    }

    pub(super) fn has_length(self) -> bool {
        matches!(self, Self::Position(_) | Self::Velocity(_) | Self::Radius | Self::Diameter)
    }
}

pub(super) type Heading = heading::Heading<Column>;

/// What a name in lower case means.
pub(super) fn know(name: &str) -> Option<(Column, Quantity)> {
    Some(Column::recognise(name)).filter(|it| *it != Column::Skip).map(|it| (it, it.quantity()))
}

impl Heading {
    pub(super) fn column(&self) -> Column {
        self.meaning.map_or(Column::Skip, |(column, _)| column)
    }
}

/// Why these columns cannot describe bodies, if they cannot.
pub(crate) fn fault(columns: &[Column]) -> Option<String> {
    for (index, column) in columns.iter().enumerate() {
        if *column != Column::Skip && columns[..index].contains(column) {
            return Some(match column {
                Column::History(_) => format!("column {} repeats an earlier one", index + 1),
                _ => format!("two columns give `{}`", column.name()),
            });
        }
    }
    for vector in [Column::Position, Column::Velocity, Column::Spin] {
        let parts = [0, 1, 2].map(vector);
        let needed = parts[0] == Column::Position(0) || parts.iter().any(|p| columns.contains(p));
        if let Some(missing) = parts.iter().find(|part| needed && !columns.contains(part)) {
            return Some(format!("no column gives `{}`", missing.name()));
        }
    }
    None
}
