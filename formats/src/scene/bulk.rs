//! Telling the rare kinds of grain, such as a few broken pebbles, from the bulk of a bed.

use super::extremes::Extremes;
use scree_core::Model;
use scree_core::model::{Bulk, Mix};

/// The rare kinds together are at most this share of the grains.
const RARE: f64 = 0.05;

/// The bulk counts as at most this many times thicker than the thinnest grain, which could otherwise
/// pass too many others in a step.
const WIDEST_RATIO: f64 = 4.0;

/// Ghosts then come from farther away. A periodic axis must have room for this many of those widths,
/// so that it still holds as many ranks as it would be given.
const PERIODIC_ROOM: f64 = 16.0;

/// `thinnest` has half the least thickness of each kind's first bodies, and `parts` that of the parts.
pub(super) fn of(model: &Model, thinnest: &[f64], parts: f64) -> Option<Bulk> {
    let fresh = model.inlets.iter().flat_map(|inlet| &inlet.feed).map(|feed| &feed.mix);
    let routes = model.outlets.iter().flat_map(|outlet| &outlet.routes);
    let mixes = fresh.chain(routes.flat_map(|route| &route.replace));
    let fed: Vec<usize> = mixes.flat_map(Mix::kinds).collect();
    let mut bulk = Extremes { smallest_radius: parts, ..Extremes::NONE };
    fed.iter().for_each(|&kind| bulk.include_kind(&model.kinds[kind]));

    let mut kinds: Vec<_> = model.kinds.iter().enumerate().collect();
    kinds.sort_by_key(|(_, kind)| kind.count());
    let mut room = RARE * model.kinds.iter().map(|kind| kind.count() as f64).sum::<f64>();
    let mut plain = model.materials.all_laws().is_empty() && model.mechanism.parts.is_empty();
    for (index, kind) in kinds {
        if !fed.contains(&index) && kind.count() as f64 <= room {
            room -= kind.count() as f64;
        } else {
            bulk.include_width(2.0 * thinnest[index]);
            plain &= kind.shape.is_none();
        }
    }
    let mut radius = bulk.smallest_radius.min(WIDEST_RATIO * model.smallest_radius);
    let (domain, shortest) = (&model.domain, PERIODIC_ROOM * 2.0 * (model.largest_radius + radius));
    if (0..3).any(|axis| domain.periodic[axis] && domain.bounds.size()[axis] < shortest) {
        radius = model.smallest_radius;
    }
    let differs = radius > model.smallest_radius || plain != model.general_features().is_empty();
    differs.then_some(Bulk { radius, plain })
}
