//! `[inlets.NAME]` and `[outlets.NAME]`.

use super::fields::{Fields, Item};
use super::kinds::Kinds;
use super::regions::{self, Regions};
use super::{faces, fuel};
use crate::limits::MOST_BODIES;
use scree_core::Result;
use scree_core::geometry::{Aabb, Region};
use scree_core::model::{Feed, Fuel, Inlet, Kind, Mix, Outlet, Shares};
use std::path::Path;

/// Also counts the radii of the kinds that are fed among those of `kinds`.
pub(super) fn inlets(
    root: &Fields,
    regions: &Regions,
    kinds: &mut Kinds,
    fuel: &Fuel,
    folder: &Path,
) -> Result<Vec<Inlet>> {
    let mut inlets = Vec::new();
    for (name, fields) in root.named("inlets")? {
        fields.allow(&[
            "region",
            "face",
            "velocity",
            "rate",
            "mass_rate",
            "mix",
            "mix_by",
            "count",
            "mass",
        ])?;
        let region = faces::region(&fields, regions, folder)?;
        let rate = fields.optional("rate", Item::positive)?;
        let mass_rate = fields.optional("mass_rate", Item::positive)?;
        if rate.is_some() {
            fields.forbid(&["mass_rate"], "cannot go with `rate`; keep one of the two")?;
        }
        let feed = feed(&fields, &kinds.list, fuel)?;
        if rate.or(mass_rate).is_none() && feed.as_ref().is_some_and(|feed| feed.count.is_none()) {
            fields.forbid(
                &["mix"],
                "would pour without limit; give the inlet a `rate` or a `count`, or a `mass_rate` \
                 or a `mass`",
            )?;
        }
        for kind in feed.iter().flat_map(|feed| feed.mix.kinds()) {
            let radius = kinds.list[kind].radius.unwrap_or_default();
            regions::check_width(&fields, &region, radius)?;
            kinds.extremes.include_kind(&kinds.list[kind]);
        }
        inlets.push(Inlet {
            name: name.into(),
            origin: fields.item.origin(),
            region,
            velocity: faces::velocity(&fields)?,
            rate,
            mass_rate,
            feed,
        });
    }
    Ok(inlets)
}

/// Shares and amounts by mass become counts, by the mean mass of each kind.
fn feed(inlet: &Fields, kinds: &[Kind], fuel: &Fuel) -> Result<Option<Feed>> {
    let mut count = inlet.optional("count", |item| item.whole(1..=MOST_BODIES))?;
    let Some(mut mix) = inlet.optional("mix", |item| fuel::mix(item, kinds, fuel))? else {
        inlet.forbid(&["count"], "counts fresh bodies; say which, as in mix = { fuel = 1 }")?;
        inlet.forbid(
            &["mass", "mix_by"],
            "is for fresh bodies; say which, as in mix = { fuel = 1 }",
        )?;
        return Ok(None);
    };
    let mass_of = |kind: usize| kinds[kind].density * kinds[kind].mean_volume();
    let measures = [("number", false), ("mass", true)];
    if inlet.optional("mix_by", |item| item.choice("measure", &measures))? == Some(true) {
        for shares in mix.0.iter_mut().map(|phase| &mut phase.shares) {
            let total: f64 = shares.iter().map(|&(kind, share)| share / mass_of(kind)).sum();
            shares.iter_mut().for_each(|(kind, share)| *share /= mass_of(*kind) * total);
        }
    }
    if let Some(item) = inlet.get("mass") {
        inlet.forbid(&["count"], "cannot go with `mass`; keep one of the two")?;
        let [phase] = &mix.0[..] else {
            return Err(item.error("cannot go with a `mix` that changes; give a `count`"));
        };
        let mean = |shares: &Shares| shares.iter().map(|it| it.1 * mass_of(it.0)).sum::<f64>();
        let each = mean(&phase.shares);
        let mass = item.within(0.5 * each..=MOST_BODIES as f64 * each, " kg for these bodies")?;
        count = Some((mass / each).round() as u64);
    }
    Ok(Some(Feed { mix, count }))
}

/// Refuses a new mix for an inlet with a `mass`, since the bodies so far are only counted.
pub(super) fn check_masses(root: &Fields, old: &[Inlet], new: &[Inlet]) -> Result<()> {
    for ((_, fields), (old, new)) in root.named("inlets")?.iter().zip(old.iter().zip(new)) {
        if old.feed.as_ref().zip(new.feed.as_ref()).is_some_and(|(old, new)| old.mix != new.mix) {
            fields.forbid(&["mass"], "cannot go with a `mix` that changes; give a `count`")?;
        }
    }
    Ok(())
}

/// Also counts the radii of replacements among those of `kinds`.
pub(super) fn outlets(
    root: &Fields,
    regions: &Regions,
    kinds: &mut Kinds,
    inlets: &[Inlet],
    fuel: &Fuel,
) -> Result<Vec<Outlet>> {
    let outlet = |(name, fields): (&str, Fields)| {
        fields.allow(&[
            "below",
            "above",
            "region",
            "rate",
            "to",
            "wait",
            "routes",
            "measurement_error",
        ])?;
        let region = if fields.get("region").is_some() {
            fields.forbid(&["below", "above"], "cannot go with `region`; keep one of the two")?;
            regions.of(&fields)?
        } else if let Some(height) = fields.get("above") {
            fields.forbid(&["below"], "cannot go with `above`; keep one of the two")?;
            let mut over = Aabb::EVERYWHERE;
            over.min.z = height.number()?;
            Region::Box(over)
        } else {
            let mut under = Aabb::EVERYWHERE;
            under.max.z = fields.need("below", "-0.2, or give a `region`")?.number()?;
            Region::Box(under)
        };
        let routes = fuel::routes(&fields, &kinds.list, inlets, fuel)?;
        for kind in routes.iter().flat_map(|route| &route.replace).flat_map(Mix::kinds) {
            kinds.extremes.include_kind(&kinds.list[kind]);
        }
        Ok(Outlet {
            name: name.into(),
            origin: fields.item.origin(),
            region,
            rate: fields.optional("rate", Item::positive)?,
            routes,
            measurement_error: fields
                .optional("measurement_error", |it| {
                    it.within(0.0..=1.0, ", a share of the true value")
                })?
                .unwrap_or(0.0),
        })
    };
    root.named("outlets")?.into_iter().map(outlet).collect()
}

/// Refuses a scene without bodies, and kinds that none would ever be of, unless a `later` mix may
/// bring them.
pub(super) fn check_kinds(
    root: &Fields,
    kinds: &Kinds,
    inlets: &[Inlet],
    outlets: &[Outlet],
    later: bool,
) -> Result<()> {
    let mut routes = outlets.iter().flat_map(|outlet| &outlet.routes);
    let fed = later && !inlets.is_empty()
        || inlets.iter().any(|inlet| inlet.feed.is_some())
        || routes.any(|r| r.replace.is_some());
    let tables = root.named("particles")?;
    let places =
        |fields: &Fields| ["file", "positions", "count"].iter().any(|k| fields.get(k).is_some());
    // With a feed about, a kind that has no bodies may be one whose share is swept down to 0.
    let mut empty = tables.iter().zip(&kinds.list).filter(|(_, kind)| kind.count() == 0);
    if let Some(((_, fields), _)) = empty.find(|((_, fields), _)| !fed && !places(fields)) {
        return Err(fields.item.error(
            "has no bodies; give it `file`, `positions`, or `count` and `region`, or name it in \
             an inlet's `mix`",
        ));
    }
    if kinds.extremes.largest_radius == 0.0
        && root.named("bodies")?.is_empty()
        && root.named("shafts")?.is_empty()
        && root.named("plates")?.is_empty()
    {
        return Err(root.item.error("has no bodies; add some under [particles.NAME]"));
    }
    Ok(())
}

/// Refuses inlets that are too narrow for what is sent to them, and those that no body would ever
/// come from, unless they may be `spare`: for a later route, or for those that wait in a stored bed.
pub(super) fn check_sources(
    root: &Fields,
    kinds: &Kinds,
    inlets: &[Inlet],
    outlets: &[Outlet],
    spare: bool,
) -> Result<()> {
    for (index, (_, fields)) in root.named("inlets")?.iter().enumerate() {
        if outlets.iter().flat_map(Outlet::destinations).any(|to| to == index) {
            regions::check_width(fields, &inlets[index].region, kinds.extremes.smallest_radius)?;
        } else if inlets[index].feed.is_none() && !spare {
            return Err(fields
                .item
                .error("has no supply; give it a `mix`, or name it in an outlet's `to`"));
        }
    }
    Ok(())
}
