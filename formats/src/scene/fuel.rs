//! `[fuel]`, the routes of outlets, and mixes of fresh bodies.

use super::fields::{Fields, Item};
use super::grids;
use crate::limits::{LARGEST_NUMBER, MOST_BODIES};
use crate::table;
use crate::text::{at, quoted};
use crate::units::Quantity::Any;
use scree_core::Result;
use scree_core::model::{Burnups, Fuel, Inlet, Kind, Mix, Moment, Phase, Route, Shares};
use std::mem::discriminant;
use std::path::Path;
use xxhash_rust::xxh3::Xxh3;

pub(super) const NO_CALENDAR: &str = "counts in reactor days; set `pebbles_per_day` under [fuel]";

pub(super) fn read(root: &Fields, folder: &Path) -> Result<Fuel> {
    let Some(item) = root.get("fuel") else { return Ok(Fuel::default()) };
    let fields = item.table(&["pebbles_per_day", "exposure", "wear", "peak_load", "burnup"])?;
    let pebbles_per_day =
        fields.optional("pebbles_per_day", |item| item.within(1e-6..=1e15, ""))?;
    // Without an outlet, days pass only in the stages that wait for them.
    if pebbles_per_day.is_none() && root.get("outlets").is_some() {
        fields.forbid(&["exposure"], NO_CALENDAR)?;
    }
    Ok(Fuel {
        pebbles_per_day,
        exposure: fields
            .optional("exposure", |item| grids::read(item, Any, 0.0..=LARGEST_NUMBER, folder))?,
        wear: fields.or("wear", false, |item| item.flag())?,
        peak_load: fields.optional("peak_load", Item::flag)?.unwrap_or(false),
        burnups: fields.optional("burnup", |item| burnups(item, folder))?,
    })
}

fn burnups(item: &Item, folder: &Path) -> Result<Burnups> {
    let fields = item.any_table().map_err(|_| item.must_be("like { file = \"burnup.csv\" }"))?;
    fields.allow(&["file", "column"])?;
    let column = fields.or("column", "burnup", |item| item.text().map(String::from))?;
    let path = fields.file(folder, "\"burnup.csv\"")?;
    let source = path.display().to_string();
    let mut rows = Vec::new();
    table::visit(&path, [("id", Any), (&column, Any)], 2, |line, [id, burnup]| {
        if id < 0.0 || id.fract() != 0.0 || burnup < 0.0 {
            return Err(at(&source, line).error(format!(
                "has id {id} and burnup {burnup}; an id is a whole number, and neither is negative"
            )));
        }
        rows.push((id as u64, line, burnup as f32));
        Ok(())
    })?;
    rows.sort_unstable_by_key(|&(id, line, _)| (id, line));
    if let Some([(id, first, _), (_, second, _)]) = rows.windows(2).find(|two| two[0].0 == two[1].0)
    {
        return Err(at(&source, *second)
            .error(format!("repeats id {id} of line {first}; keep one of the two")));
    }
    let (mut hash, mut values) = (Xxh3::new(), Vec::with_capacity(rows.len()));
    for (id, _, burnup) in rows {
        hash.update(&id.to_le_bytes());
        hash.update(&burnup.to_le_bytes());
        values.push((id, burnup));
    }
    Ok(Burnups { source, digest: hash.digest(), values })
}

/// An outlet's `routes`, and then its `to` as a route for all the rest.
pub(super) fn routes(
    outlet: &Fields,
    kinds: &[Kind],
    inlets: &[Inlet],
    fuel: &Fuel,
) -> Result<Vec<Route>> {
    let inlet = |item: &Item, name: &str| {
        item.look_up(name, "inlet", inlets.iter().map(|it| it.name.as_str()))
    };
    let way = |fields: &Fields| {
        if fields.get("to").is_none() {
            fields.forbid(&["replace"], "needs an inlet for the fresh bodies; name one in `to`")?;
            fields.forbid(&["wait"], "is for bodies that come back; name their inlet in `to`")?;
        }
        if fuel.pebbles_per_day.is_none() {
            fields.forbid(&["wait"], NO_CALENDAR)?;
        }
        let to = fields
            .optional("to", |it| shares(it, "inlet", "{ inner = 30, outer = 70 }", &inlet))?;
        let wait = fields.optional("wait", Item::not_negative)?;
        Ok(Route { to: to.unwrap_or_default(), wait: wait.unwrap_or(0.0), ..Route::default() })
    };
    let kind = |item: &Item| item.one_of("kind", kinds.iter().map(|kind| kind.name.as_str()));
    let known = ["kind", "passes", "exposure", "burnup", "to", "wait", "replace"];
    let mut routes: Vec<Route> = Vec::new();
    for fields in outlet.listed("routes", &known)? {
        let route = Route {
            kinds: fields.optional("kind", |item| match item.as_text() {
                Some(_) => Ok(vec![kind(item)?]),
                None => item.list("a kind's name, or a list of them")?.iter().map(kind).collect(),
            })?,
            passes: fields.or("passes", 0, |item| item.whole(0..=u32::MAX.into()))? as u32,
            exposure: fields.or("exposure", 0.0, |item| item.not_negative())?,
            burnup: fields.or("burnup", 0.0, |item| item.not_negative())? as f32,
            replace: fields.optional("replace", |item| mix(item, kinds, fuel))?,
            ..way(&fields)?
        };
        if fuel.exposure.is_none() && route.exposure > 0.0 {
            fields.forbid(&["exposure"], "is never reached; set `exposure` under [fuel]")?;
        }
        if let Some(earlier) = routes.iter().position(|earlier| shadows(earlier, &route)) {
            return Err(fields.item.error(format!(
                "is never taken, since route {earlier} takes all that it would; put the stricter \
                 route first"
            )));
        }
        routes.push(route);
    }
    routes.extend(Some(way(outlet)?).filter(|rest| !rest.to.is_empty()));
    Ok(routes)
}

fn shadows(earlier: &Route, later: &Route) -> bool {
    let covers = |all: &Vec<usize>| {
        later.kinds.as_ref().is_some_and(|some| some.iter().all(|kind| all.contains(kind)))
    };
    earlier.kinds.as_ref().is_none_or(covers)
        && earlier.passes <= later.passes.max(1)
        && earlier.exposure <= later.exposure
        && earlier.burnup <= later.burnup
}

/// Shares of kinds, or a list of them that each hold from some moment on.
pub(super) fn mix(item: &Item, kinds: &[Kind], fuel: &Fuel) -> Result<Mix> {
    let Some(list) = item.list("").ok().filter(|list| !list.is_empty()) else {
        return Ok(Mix(vec![Phase { from: Moment::Time(0.0), shares: fresh(item, kinds)? }]));
    };
    let mut phases: Vec<Phase> = Vec::new();
    for item in list {
        let fields = item.table(&["kinds", "day", "removed", "time"])?;
        if fuel.pebbles_per_day.is_none() {
            fields.forbid(&["day"], NO_CALENDAR)?;
        }
        let moments = [
            fields.optional("day", Item::positive)?.map(Moment::Day),
            fields.optional("removed", |item| item.whole(1..=MOST_BODIES))?.map(Moment::Removed),
            fields.optional("time", Item::positive)?.map(Moment::Time),
        ];
        let follows =
            |from: Moment, last: Moment| discriminant(&from) == discriminant(&last) && from > last;
        let from = match (&phases[..], &moments.into_iter().flatten().collect::<Vec<_>>()[..]) {
            ([], []) => Moment::Time(0.0),
            ([], _) => return Err(item.error("holds from the start; give it only `kinds`")),
            ([_], &[from]) => from,
            ([.., last], &[from]) if follows(from, last.from) => from,
            _ => {
                return Err(item.error(
                    "must begin after the entry before it; give each one `day`, `removed` or \
                     `time`, the same for all, and rising",
                ));
            }
        };
        phases.push(Phase { from, shares: fresh(&fields.need("kinds", "{ fuel = 1 }")?, kinds)? });
    }
    Ok(Mix(phases))
}

/// The shares of the kinds among fresh bodies.
fn fresh(item: &Item, kinds: &[Kind]) -> Result<Shares> {
    shares(item, "kind", "{ fuel = 57, graphite = 43 }", &|item, name| {
        let index = item.look_up(name, "kind", kinds.iter().map(|kind| kind.name.as_str()))?;
        let sizeless = || format!("feeds {}, which has no `radius`; give it one", quoted(name));
        kinds[index].radius.map(|_| index).ok_or_else(|| item.error(sizeless()))
    })
}

/// The name of a `thing`, or a table of names with their shares in any proportion.
fn shares(
    item: &Item,
    thing: &str,
    example: &str,
    find: &dyn Fn(&Item, &str) -> Result<usize>,
) -> Result<Shares> {
    if let Some(name) = item.as_text() {
        return Ok(vec![(find(item, name)?, 1.0)]);
    }
    let table = item.any_table().map_err(|_| item.must_be(format!("a name, or like {example}")))?;
    let mut shares = Vec::new();
    for (name, share) in table.entries() {
        shares.push((find(&share, name)?, share.not_negative()?));
    }
    shares.retain(|&(_, share)| share > 0.0);
    if shares.is_empty() {
        return Err(item.error(format!("is empty; give at least one {thing} a positive share")));
    }
    // The order of the keys must not change which are drawn.
    shares.sort_by_key(|&(index, _)| index);
    let total: f64 = shares.iter().map(|(_, share)| share).sum();
    Ok(shares.into_iter().map(|(index, share)| (index, share / total)).collect())
}
