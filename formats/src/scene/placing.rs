//! Mirrors, turns and shifts the tables of an included file.

use super::document::{Files, Node};
use super::fields::{Fields, Item};
use super::overrides::Assignment;
use super::{includes, signals, solids, walls};
use nalgebra::{Matrix3, Quaternion, UnitQuaternion};
use scree_core::{Result, Vec3};
use toml::Value;

/// What a key holds, which says how it changes.
#[derive(Clone, Copy)]
enum Sort {
    Point,
    Vector,
    /// About which something turns. A mirror reverses it too, so that angles keep their meaning.
    Axis,
    /// Three signals.
    Force,
    Torque,
    /// The edges of a box that lies along the axes.
    Size,
    Unchanged,
}

type Changes = Vec<(&'static str, Value)>;

pub(super) struct Placement {
    /// 1 for each axis, or -1 for the one that is mirrored.
    signs: Vec3,
    turn: UnitQuaternion<f64>,
    /// The mirror and then the turn.
    matrix: Matrix3<f64>,
    shift: Vec3,
}

fn list(vector: Vec3) -> Value {
    vector.iter().map(|number| number + 0.0).collect::<Vec<_>>().into()
}

impl Placement {
    /// None if the include leaves all where it is.
    pub(super) fn read(include: &Fields) -> Result<Option<Self>> {
        let mut signs = Vec3::repeat(1.0);
        if let Some(axis) = include.optional("mirror", |it| it.one_of("axis", ["x", "y", "z"]))? {
            signs[axis] = -1.0;
        }
        let turn = include.optional("orientation", solids::orientation)?.unwrap_or_default();
        let shift = include.optional("position", Item::vector)?.unwrap_or_default();
        // A quarter turn then takes an axis to just another.
        let tidy =
            |entry: f64| if (entry - entry.round()).abs() < 1e-14 { entry.round() } else { entry };
        let matrix = turn.to_rotation_matrix().matrix().map(tidy) * Matrix3::from_diagonal(&signs);
        let moves = matrix != Matrix3::identity() || shift != Vec3::zeros();
        Ok(moves.then_some(Self { signs, turn, matrix, shift }))
    }

    /// -1 with a mirror.
    fn handedness(&self) -> f64 {
        self.signs.product()
    }

    /// The new values of a file's keys.
    pub(super) fn edits(&self, root: &Fields) -> Result<Vec<Assignment>> {
        let mut edits = Vec::new();
        for ([group, name], fields) in includes::tables(root)? {
            for (key, value) in self.table(group, &fields)? {
                let place = &fields.table.get(key).unwrap_or(fields.item.node).place;
                let keys = [group, name, key].map(String::from).into();
                edits.push(Assignment { keys, value: Node::of(value, place) });
            }
        }
        Ok(edits)
    }

    fn table(&self, group: &str, fields: &Fields) -> Result<Changes> {
        use Sort::{Axis, Force, Point, Size, Torque, Unchanged, Vector};
        let says = |key, text| fields.get(key).and_then(|item| item.as_text()) == Some(text);
        match group {
            "materials" => {
                let table = fields.get("friction").filter(|it| it.any_table().is_ok());
                table.map_or(Ok(Vec::new()), |item| Err(unplaceable(&item)))
            }
            "shafts" | "motors" => Ok(Vec::new()),
            "bodies" => self.body(fields),
            "tyres" => self.keys(fields, &[("at", Point), ("axis", Axis)]),
            "joints" => {
                let turns = says("type", "revolute") || says("coordinate", "angle");
                let axis = if turns { Axis } else { Vector };
                self.keys(
                    fields,
                    &[("at", Point), ("to_at", Point), ("axis", axis), ("to_axis", axis)],
                )
            }
            "loads" => {
                let sorts =
                    [("at", Point), ("force", Force), ("torque", Torque), ("direction", Vector)];
                let mut changes = self.keys(fields, &sorts)?;
                if fields.get("pressure").is_some() && fields.get("direction").is_none() {
                    changes.push(("direction", list(self.matrix * -Vec3::z())));
                }
                Ok(changes)
            }
            "walls" if matches!(walls::shape_name(fields)?, "plane" | "box") => {
                let common = ["shape", "material", "motion", "groups", "ignores"];
                let own = [
                    ("point", Point),
                    ("normal", Vector),
                    ("center", Point),
                    ("size", Size),
                    ("surface_velocity", Vector),
                ];
                let corners = [("min", Point), ("max", Point)];
                let sorts = [&common.map(|key| (key, Unchanged))[..], &own].concat();
                let known = |key: &str| sorts.iter().chain(&corners).any(|(name, _)| *name == key);
                if let Some((_, item)) = fields.entries().find(|(key, _)| !known(key)) {
                    return Err(unplaceable(&item));
                }
                let mut changes = self.keys(fields, &sorts)?;
                if let Some((min, max)) = fields.get("min").zip(fields.get("max")) {
                    self.keep_square(&min)?;
                    let [a, b] = [min.vector()?, max.vector()?].map(|it| self.point(it));
                    changes.extend([("min", list(a.inf(&b))), ("max", list(a.sup(&b)))]);
                }
                Ok(changes)
            }
            _ => Err(unplaceable(&fields.item)),
        }
    }

    fn point(&self, point: Vec3) -> Vec3 {
        self.matrix * point + self.shift
    }

    /// Refuses a turn that takes a box off the axes.
    fn keep_square(&self, item: &Item) -> Result<()> {
        match self.matrix.iter().all(|entry| entry.fract() == 0.0) {
            true => Ok(()),
            false => Err(item.error(
                "is of a box wall, which an include turns only by quarter turns; write such an \
                 angle in full, as 1.5707963267948966, or use a fixed body",
            )),
        }
    }

    fn keys(&self, fields: &Fields, sorts: &[(&'static str, Sort)]) -> Result<Changes> {
        let (mut changes, axial) = (Vec::new(), self.matrix * self.handedness());
        for &(key, sort) in sorts {
            let Some(item) = fields.get(key) else { continue };
            let value = match sort {
                Sort::Point => list(self.point(item.vector()?)),
                Sort::Vector => list(self.matrix * item.vector()?),
                Sort::Axis => list(axial * item.vector()?),
                Sort::Force => turned_signals(&item, &self.matrix)?,
                Sort::Torque => turned_signals(&item, &axial)?,
                Sort::Size => {
                    self.keep_square(&item)?;
                    list(self.matrix.abs() * item.vector()?)
                }
                Sort::Unchanged => continue,
            };
            changes.push((key, value));
        }
        Ok(changes)
    }

    fn body(&self, fields: &Fields) -> Result<Changes> {
        let mut changes = self.keys(fields, &[("velocity", Sort::Vector), ("spin", Sort::Axis)])?;
        changes.extend(self.solid(fields)?);
        let rows = fields.get("inertia").and_then(|it| it.array::<_, 3>("", Item::vector).ok());
        changes.extend(rows.map(|rows| {
            let row = |at: usize| list(rows[at].component_mul(&self.signs) * self.signs[at]);
            ("inertia", Vec::from([0, 1, 2].map(row)).into())
        }));
        Ok(changes)
    }

    /// Of a body, or a piece of one. Its shape is mirrored in its own axes, which stay right-handed.
    fn solid(&self, fields: &Fields) -> Result<Changes> {
        let position = fields.optional("position", Item::vector)?.unwrap_or_default();
        let own = fields.optional("orientation", solids::orientation)?.unwrap_or_default();
        let mirrored = Quaternion::from_parts(
            own.w,
            own.imag().component_mul(&self.signs) * self.handedness(),
        );
        let turn = self.turn.quaternion() * mirrored;
        let mut changes = vec![
            ("position", list(self.point(position))),
            ("orientation", [turn.w, turn.i, turn.j, turn.k].map(|it| it + 0.0).to_vec().into()),
        ];
        if self.handedness() > 0.0 {
            return Ok(changes);
        }
        let matrix = Matrix3::from_diagonal(&self.signs);
        let mirror =
            Self { matrix, turn: UnitQuaternion::identity(), shift: Vec3::zeros(), ..*self };
        const NO_MIRROR: &str = "is a shape from a file, which cannot be mirrored; \
            write that body outside the include, with a mirrored file";
        fields.forbid(&["file"], NO_MIRROR)?;
        changes.extend(mirror.keys(fields, &[("axis", Sort::Vector)])?);
        for key in ["vertices", "spheres", "pieces"] {
            let Some(item) = fields.get(key) else { continue };
            if item.any_table().is_ok() {
                return Err(item.error(NO_MIRROR));
            }
            let members = item.list("a list")?;
            let each = members.iter().map(|member| mirror.member(member));
            changes.push((key, each.collect::<Result<Vec<_>>>()?.into()));
        }
        Ok(changes)
    }

    /// A mirrored vertex, sphere or piece.
    fn member(&self, member: &Item) -> Result<Value> {
        if let Ok(piece) = member.any_table() {
            let mut table = piece.table.to_toml(Files::ByPath);
            table.extend(self.solid(&piece)?.into_iter().map(|(key, value)| (key.into(), value)));
            return Ok(table.into());
        }
        let numbers = member.list("a list of numbers")?;
        let signs = self.signs.iter().chain(std::iter::repeat(&1.0));
        let each = numbers.iter().zip(signs).map(|(item, sign)| Ok(item.number()? * sign + 0.0));
        Ok(each.collect::<Result<Vec<f64>>>()?.into())
    }
}

fn unplaceable(item: &Item) -> scree_core::Error {
    item.error(
        "cannot be moved by an include; move it to a file that is included without `position`, \
         `orientation` and `mirror`",
    )
}

fn turned_signals(item: &Item, matrix: &Matrix3<f64>) -> Result<Value> {
    signals::vector(item)?;
    let given = item.list("")?;
    let along = |row: usize| {
        let terms =
            given.iter().enumerate().map(|(column, signal)| (matrix[(row, column)], signal));
        let terms: Vec<_> =
            terms.filter(|(by, it)| *by != 0.0 && !matches!(it.number(), Ok(0.0))).collect();
        if let Ok(sum) = terms.iter().map(|(by, it)| Ok(by * it.number()?)).sum::<Result<f64>>() {
            return Ok(Value::from(sum + 0.0));
        }
        if let [(by, signal)] = terms[..]
            && let Ok(rows) = signal.list("")
        {
            let scaled =
                |row: &Item| row.array("", Item::number).map(|[t, it]| vec![t, by * it + 0.0]);
            return Ok(rows.iter().map(scaled).collect::<Result<Vec<_>>>()?.into());
        }
        let formula = |(by, signal): &(f64, &Item)| match (signal.as_text(), signal.number()) {
            (Some(text), _) => Ok(format!("({by:?}) * ({text})")),
            (_, Ok(number)) => Ok(format!("({:?})", by * number)),
            _ => Err(signal.error(
                "is a table, which the include's turn would add to another signal; give it a load \
                 of its own",
            )),
        };
        Ok(terms.iter().map(formula).collect::<Result<Vec<_>>>()?.join(" + ").into())
    };
    Ok((0..3).map(along).collect::<Result<Vec<Value>>>()?.into())
}
