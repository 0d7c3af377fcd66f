//! Kinds whose bodies are listed, in the scene or in a file.

use super::extremes::Extremes;
use super::fields::{Fields, Item};
use super::grains::Grain;
use super::ids::{self, Ids};
use super::solids;
use crate::limits::MOST_BODIES;
use crate::particles::{self, Column, Frame, ParticleFile, UNITS};
use scree_core::geometry::Aabb;
use scree_core::model::{BodyList, HistoryPart, Kind, ListedBody, Placement};
use scree_core::{Result, Vec3};
use std::path::Path;
use std::sync::Arc;

/// A kind that is being listed, and what its bodies add to.
pub(super) struct Listing<'a> {
    pub grain: &'a Grain,
    pub earlier: &'a [Kind],
    pub ids: &'a mut Ids,
    pub extremes: &'a mut Extremes,
}

impl Listing<'_> {
    pub(super) fn positions(&mut self, fields: &Fields) -> Result<Placement> {
        if self.grain.sizes.is_some() {
            fields.forbid(&["diameter"], "varies, which is for fills and inlets; give one size")?;
        }
        let (radius, first_id) = (self.grain.needed_radius(fields)?, self.ids.next());
        let item = fields.need("positions", "")?;
        let positions = item.list("a list of [x, y, z]")?;
        let vectors =
            |key| per_body((fields, key), positions.len(), Vec3::zeros(), |it| it.vector());
        let (velocities, spins) = (vectors("velocities")?, vectors("spins")?);
        let turn = |item: &Item| solids::orientation(item).map(|q| [q.w, q.i, q.j, q.k]);
        let turns =
            per_body((fields, "orientations"), positions.len(), [1.0, 0.0, 0.0, 0.0], turn)?;
        let mut bodies = Vec::new();
        for (index, position) in positions.iter().enumerate() {
            bodies.push(ListedBody {
                id: first_id + index as u64,
                line: position.origin().line.unwrap_or(index as u64 + 1),
                position: position.vector()?,
                radius,
                velocity: velocities[index],
                spin: spins[index],
                orientation: turns[index],
            });
        }
        self.count(Arc::new(WrittenList { source: item.origin().source, bodies }), false)
    }

    pub(super) fn file(
        &mut self,
        fields: &Fields,
        parts: &[(String, HistoryPart)],
        folder: &Path,
    ) -> Result<Placement> {
        let options = particles::Options {
            columns: fields.optional("columns", |item| columns(item, parts))?,
            histories: parts.to_vec(),
            per_metre: fields.optional("units", |item| item.choice("unit", &UNITS))?,
            radius: self.grain.radius.filter(|_| self.grain.sizes.is_none()),
            shaped: self.grain.shape.is_some(),
            clump: false,
            body_axes: fields.optional("spin_axes", |item| {
                item.choice("axes", &[("world", false), ("body", true)])
            })?,
            only: fields.optional("only", Item::text)?.map(String::from),
            frame: fields.optional("frame", frame)?,
            first_id: self.ids.next(),
        };
        let file = Arc::new(ParticleFile::open(&fields.file(folder, "")?, options.clone())?);
        if !file.has(Column::Radius) && !file.has(Column::Diameter) && options.radius.is_none() {
            fields.forbid(&["diameter"], "varies, but the file gives no radii; give one size")?;
            fields.need("radius", "0.03 (in metres), since the file gives no radii")?;
        }
        let turn = [0, 1, 2, 3].map(Column::Orientation);
        if let Some(missing) = turn.iter().find(|part| !file.has(**part))
            && options.shaped
            && turn.iter().any(|part| file.has(*part))
        {
            let fault = format!("has no column `{}`; give all four or none", missing.name());
            fields.forbid(&["file"], &fault)?;
        }
        if options.shaped && file.has(Column::Diameter) {
            fields.forbid(
                &["file"],
                "gives diameters, which only spheres have; give each grain's `radius`, of the \
                 sphere about its centre that holds it, or skip the column with `columns`",
            )?;
        }
        if !file.is_dump() {
            fields.forbid(&["frame"], "is for a LAMMPS dump, which this file is not; remove it")?;
        }
        if !file.has(Column::Kind) {
            fields.forbid(&["only"], "needs a `kind` column in the file; name one in `columns`")?;
        }
        if options.per_metre.is_none() && !file.states_units() {
            fields.spell("units", "m");
        }
        let placement = self.count(file.clone(), file.has(Column::Id))?;
        fields.table.digest.replace(file.digest());
        if matches!(placement, Placement::None) {
            let remedy = file.suggest_kind(options.only.as_deref().unwrap_or_default());
            fields.forbid(&["only"], &format!("matches no row of the file; {remedy}"))?;
            fields.forbid(
                &["file"],
                "has only comments and rows of radius 0; check which column is the radius",
            )?;
        }
        Ok(placement)
    }

    /// Reads a list once through, to count, bound and check it.
    fn count(&mut self, list: Arc<dyn BodyList>, brings_ids: bool) -> Result<Placement> {
        let radius = self.grain.radius.filter(|_| self.grain.sizes.is_none());
        let (mut count, mut extent, mut id_end, mut repeated) = (0, Aabb::EMPTY, 0, None);
        let mut resized = 0_u64;
        list.visit(&mut |body| {
            count += 1;
            resized += u64::from(radius.is_some_and(|r| (body.radius / r - 1.0).abs() > 1e-6));
            extent = extent.union(&Aabb::around([body.position]));
            id_end = id_end.max(body.id + 1);
            self.extremes.include(body.radius, self.grain.shape.as_deref());
            self.extremes.fastest =
                self.extremes.fastest.max(body.velocity.norm() + body.radius * body.spin.norm());
            if brings_ids && !self.ids.claim(body.id) {
                repeated.get_or_insert(body);
            }
        })?;
        if let Some(body) = repeated {
            return Err(ids::duplicate(body.id, body.line, list.as_ref(), self.earlier));
        }
        if resized > 0 {
            let source = list.source();
            tracing::warn!("{source}: {resized} bodies keep the file's radius, not the scene's");
        }
        if !brings_ids {
            self.ids.count_on(count);
        }
        Ok(if count == 0 {
            Placement::None
        } else {
            Placement::Listed { count, extent, id_end, list }
        })
    }
}

/// What `read` makes of the list under `key`, which has an entry for each of `count` positions.
fn per_body<T: Clone>(
    (fields, key): (&Fields, &str),
    count: usize,
    default: T,
    read: impl Fn(&Item) -> Result<T>,
) -> Result<Vec<T>> {
    let Some(item) = fields.get(key) else { return Ok(vec![default; count]) };
    let wanted = format!("a list with an entry for each of {count} positions");
    match item.list(&wanted)? {
        list if list.len() == count => list.iter().map(read).collect(),
        _ => Err(item.must_be(wanted)),
    }
}

fn frame(item: &Item) -> Result<Frame> {
    match item.as_text() {
        Some("last") => Ok(Frame::Last),
        _ => (item.whole(0..=MOST_BODIES).map(Frame::Number))
            .map_err(|_| item.must_be("a number from 0, or \"last\"")),
    }
}

pub(super) fn columns(item: &Item, parts: &[(String, HistoryPart)]) -> Result<Vec<Column>> {
    let names = item.list("a list of names, as in [\"x\", \"y\", \"z\", \"radius\"]")?;
    let histories = parts.iter().map(|(name, part)| (name.as_str(), Column::History(*part)));
    let known = Vec::from_iter(Column::NAMED.into_iter().chain(histories));
    let columns: Vec<_> =
        names.iter().map(|name| name.choice("column", &known)).collect::<Result<_>>()?;
    match particles::fault_of_columns(&columns) {
        Some(fault) => Err(item.error(format!("will not do: {fault}; name each column once"))),
        None => Ok(columns),
    }
}

/// Bodies written in the scene itself.
#[derive(Debug)]
struct WrittenList {
    source: String,
    bodies: Vec<ListedBody>,
}

impl BodyList for WrittenList {
    fn source(&self) -> &str {
        &self.source
    }

    fn visit(&self, each: &mut dyn FnMut(ListedBody)) -> Result<()> {
        self.bodies.iter().copied().for_each(each);
        Ok(())
    }
}
