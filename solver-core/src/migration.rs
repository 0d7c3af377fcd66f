//! Handing bodies that have left the home box to its neighbours.

use crate::geometry::Aabb;
use crate::state::Entry;
use crate::{Error, Halo, Result, Snapshot};

/// The centres that a rank keeps, faces included.
pub fn kept(halo: &dyn Halo) -> Aabb {
    let home = halo.home();
    Aabb { max: home.max.map(f64::next_down), ..home }
}

/// Sends off bodies that are outside [`kept`], and returns those that arrive. It is collective,
/// and fails only once no other rank is left waiting.
pub fn hand_over<'a>(
    leavers: impl Iterator<Item = Entry<'a>>,
    halo: &mut dyn Halo,
) -> Result<Snapshot> {
    let (home, links) = (kept(halo), halo.links());
    let (mut leaving, mut stray) = (vec![Snapshot::default(); links.len()], None);
    for entry @ Entry { body, .. } in leavers {
        let side = |axis: usize| {
            let at = body.position[axis];
            i8::from(at > home.max[axis]) - i8::from(at < home.min[axis])
        };
        match links.iter().zip(&mut leaving).find(|(link, _)| link.offset == [0, 1, 2].map(side)) {
            Some((link, sent)) => sent.push(entry.moved_to(body.position + link.shift)),
            None => stray = Some(body.id),
        }
    }
    let mut arrivals = Snapshot::default();
    for message in halo.exchange(leaving.iter().map(|sent| sent.to_message(&[])).collect()) {
        for entry in Snapshot::from_message(&message).0.iter() {
            // The shift across a periodic face can round a centre onto the wrong side of the box.
            arrivals.push(entry.moved_to(entry.body.position.sup(&home.min).inf(&home.max)));
        }
    }
    match stray {
        Some(id) => Err(Error::Failed(format!("body {id} left its rank's box for no other"))),
        None => Ok(arrivals),
    }
}
