//! `[particles.NAME]`.

use super::bed::Bed;
use super::extremes::Extremes;
use super::fields::Fields;
use super::grains::{self, Grain};
use super::groups::{self, Groups};
use super::ids::Ids;
use super::listed::Listing;
use super::regions::{self, Regions};
use super::{columns, histories, materials};
use crate::limits::MOST_BODIES;
use crate::text::quoted;
use scree_core::geometry::Aabb;
use scree_core::model::{Kind, Materials, Placement, StoredBed};
use scree_core::{Result, Vec3};
use std::collections::BTreeMap;
use std::path::Path;

/// The ways to place bodies: the key that chooses each, and the keys that go with it.
const PLACEMENTS: [(&str, &[&str]); 3] = [
    ("file", &["units", "columns", "only", "frame", "spin_axes"]),
    ("positions", &["velocities", "spins", "orientations"]),
    ("count", &["region"]),
];

/// The share of space that equal spheres fill at their densest (Hales 2005).
const DENSEST_PACKING: f64 = 0.7405;

/// The kinds, and the extremes among the bodies that they start with.
pub(super) struct Kinds {
    pub list: Vec<Kind>,
    pub extremes: Extremes,
    /// For each kind, half the least thickness among those bodies, m.
    pub thinnest: Vec<f64>,
    pub ids: Ids,
}

/// A kind of the bed.
struct Stored {
    /// In the earlier run.
    index: usize,
    /// The least and the greatest, m.
    radii: [f64; 2],
    placement: Placement,
}

impl Kinds {
    pub(super) fn read(
        root: &Fields,
        materials: &Materials,
        regions: &Regions,
        bed: Option<&Bed>,
        folder: &Path,
    ) -> Result<Self> {
        let mut kinds = Self {
            list: Vec::new(),
            extremes: Extremes::NONE,
            thinnest: Vec::new(),
            ids: Ids::default(),
        };
        let tables = root.named("particles")?;
        let mut stored = bed.map(|bed| kinds.stored(root, bed)).transpose()?.unwrap_or_default();
        let (groups, parts) = (Groups::read(root)?, histories::parts(&columns::read(root)?));
        for (name, fields) in &tables {
            let way = placement_key(fields)?;
            let grain = Grain::read(fields, folder)?;
            let material = materials::of(fields, materials)?;
            let density = materials.list()[material].density.ok_or_else(|| {
                let name = quoted(&materials.list()[material].name);
                fields
                    .item
                    .error(format!("is of {name}, which has no `density`; give it one, in kg/m³"))
            })?;
            let first_id = kinds.ids.next();
            let earlier = std::mem::replace(&mut kinds.extremes.smallest_radius, f64::INFINITY);
            let placement = match (bed.zip(stored.remove(*name)), way) {
                (Some((bed, stored)), _) => {
                    if !bed.had_shape(stored.index, grain.shape.as_deref())? {
                        return Err(fields.item.error(
                            "has another shape than its bodies in the [bed]; give it theirs",
                        ));
                    }
                    stored
                        .radii
                        .iter()
                        .for_each(|&radius| kinds.extremes.include(radius, grain.shape.as_deref()));
                    stored.placement
                }
                (_, Some("file")) => kinds.listing(&grain).file(fields, &parts, folder)?,
                (_, Some("positions")) => kinds.listing(&grain).positions(fields)?,
                (_, Some(_)) => kinds.fill(fields, &grain, regions)?,
                (_, None) => Placement::None,
            };
            let (Grain { shape, radius, sizes }, filled) =
                (grain, matches!(placement, Placement::Fill { .. }));
            kinds.list.push(Kind {
                name: name.to_string(),
                origin: fields.item.origin(),
                material,
                density,
                radius,
                sizes,
                shape,
                filter: groups.of(fields)?,
                first_id,
                history: histories::read(fields, &parts, &placement, folder)?,
                placement,
            });
            if filled {
                kinds.extremes.include_kind(&kinds.list[kinds.list.len() - 1]);
            }
            kinds.thinnest.push(kinds.extremes.smallest_radius);
            kinds.extremes.include_width(2.0 * earlier);
        }
        if let Some(name) = stored.keys().next() {
            return Err(root.need("bed", "")?.error(format!(
                "has bodies of the kind {}, which this scene lacks; add it under [particles], with \
                 a `material`",
                quoted(name)
            )));
        }
        for (kind, (_, fields)) in kinds.list.iter().zip(&tables) {
            kinds.check_room(kind, fields)?;
        }
        Ok(kinds)
    }

    fn listing<'a>(&'a mut self, grain: &'a Grain) -> Listing<'a> {
        Listing { grain, earlier: &self.list, ids: &mut self.ids, extremes: &mut self.extremes }
    }

    /// Each kind that has bodies in the bed, by name.
    fn stored(&mut self, root: &Fields, bed: &Bed) -> Result<BTreeMap<String, Stored>> {
        let mut tallies = vec![(0, Aabb::EMPTY, 0, [f64::INFINITY, 0.0]); bed.kind_names.len()];
        let mut sound = true;
        let mut count_in = |id: u64, kind: u32, radius: f64, place: Option<Vec3>| {
            let Some((count, extent, id_end, radii)) = tallies.get_mut(kind as usize) else {
                return sound = false;
            };
            *count += 1;
            *extent = extent.union(&Aabb::around(place));
            *id_end = u64::max(*id_end, id + 1);
            *radii = [radius.min(radii[0]), radius.max(radii[1])];
            sound &= self.ids.claim(id);
        };
        bed.visit_stored(|some| {
            for body in some.bodies {
                count_in(body.id, body.kind, body.radius, Some(body.position));
                self.extremes.fastest = self.extremes.fastest.max(body.surface_speed());
            }
        })?;
        for grain in bed.queues.iter().flatten() {
            count_in(grain.id.unwrap_or_default(), grain.kind, grain.radius, None);
        }
        self.ids.skip_to(bed.next_id());
        if !sound {
            return Err(root
                .need("bed", "")?
                .error("has checkpoints of another run than its results; restore the folder"));
        }
        let present = tallies.into_iter().enumerate().filter(|(_, (count, ..))| *count > 0);
        Ok(present
            .map(|(index, (count, extent, id_end, radii))| {
                let placement = Placement::Stored { count, extent, id_end };
                (bed.kind_names[index].clone(), Stored { index, radii, placement })
            })
            .collect())
    }

    fn fill(&mut self, fields: &Fields, grain: &Grain, regions: &Regions) -> Result<Placement> {
        let count = fields.need("count", "1000")?.whole(0..=MOST_BODIES)?;
        let (radius, region) = (grain.needed_radius(fields)?, regions.of(fields)?);
        if count == 0 {
            return Ok(Placement::None);
        }
        let slimness =
            grain.shape.as_ref().map_or(1.0, |shape| 0.5 * shape.thickness / shape.radius);
        regions::check_width(fields, &region, slimness * radius)?;
        self.ids.count_on(count);
        Ok(Placement::Fill { count, region })
    }

    /// Refuses a fill that no arrangement could hold, counting the kinds that share its region.
    fn check_room(&self, kind: &Kind, fields: &Fields) -> Result<()> {
        let Placement::Fill { region, .. } = &kind.placement else { return Ok(()) };
        let shares = |other: &&Kind| matches!(&other.placement, Placement::Fill { region: r, .. } if r == region);
        let mixed = || self.list.iter().filter(shares);
        let solid = |kind: &Kind| kind.count() as f64 * kind.mean_volume();
        let fraction = mixed().map(solid).sum::<f64>() / regions::volume(region);
        let equal = mixed().all(|other| {
            other.radius == kind.radius && other.shape.is_none() && other.sizes.is_none()
        });
        if fraction > if equal { DENSEST_PACKING } else { 1.0 } {
            return Err(fields.need("count", "")?.error(format!(
                "does not fit: the region is too small for its {} bodies, which have {:.0} % of \
                 its volume; enlarge the region or lower the count",
                mixed().map(Kind::count).sum::<u64>(),
                100.0 * fraction
            )));
        }
        Ok(())
    }
}

/// Checks a kind's keys, and tells which of [`PLACEMENTS`] it uses.
fn placement_key(fields: &Fields) -> Result<Option<&'static str>> {
    let keys = PLACEMENTS.iter().flat_map(|(key, companions)| [key].into_iter().chain(*companions));
    let own = [&["material", "history"], &grains::keys(fields)?[..], &groups::KEYS].concat();
    fields.allow(&keys.copied().chain(own).collect::<Vec<_>>())?;
    let chosen = PLACEMENTS.iter().map(|(key, _)| *key).find(|key| fields.get(key).is_some());
    for (key, companions) in PLACEMENTS.iter().filter(|(key, _)| Some(*key) != chosen) {
        fields.forbid(&[key], "is a second way to place this kind; keep one, or make two kinds")?;
        fields.forbid(companions, &format!("only goes with `{key}`; add that, or remove this"))?;
    }
    Ok(chosen)
}
