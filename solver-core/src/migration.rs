//! Handing bodies that have left the home box to its neighbours.

use crate::geometry::Aabb;
use crate::{Error, Grain, Halo, Memory, Result, Snapshot};

/// The centres that a rank keeps, faces included.
pub fn kept(halo: &dyn Halo) -> Aabb {
    let home = halo.home();
    Aabb { max: home.max.map(f64::next_down), ..home }
}

/// Sends off bodies that are outside [`kept`], and returns those that arrive. It is collective,
/// and fails only once no other rank is left waiting.
pub fn hand_over<'a>(
    leavers: impl Iterator<Item = (&'a Grain, &'a [Memory])>,
    halo: &mut dyn Halo,
) -> Result<Snapshot> {
    let (home, links) = (kept(halo), halo.links());
    let (mut leaving, mut stray) = (vec![Snapshot::default(); links.len()], None);
    for (body, memories) in leavers {
        let side = |axis: usize| {
            let at = body.position[axis];
            i8::from(at > home.max[axis]) - i8::from(at < home.min[axis])
        };
        match links.iter().zip(&mut leaving).find(|(link, _)| link.offset == [0, 1, 2].map(side)) {
            Some((link, sent)) => {
                sent.push(Grain { position: body.position + link.shift, ..*body }, memories)
            }
            None => stray = Some(body.id),
        }
    }
    let mut arrivals = Snapshot::default();
    for message in halo.exchange(leaving.iter().map(Snapshot::to_message).collect()) {
        for (body, memories) in Snapshot::from_message(&message).iter() {
            // The shift across a periodic face can round a centre onto the wrong side of the box.
            let position = body.position.sup(&home.min).inf(&home.max);
            arrivals.push(Grain { position, ..*body }, memories);
        }
    }
    match stray {
        Some(id) => Err(Error::Failed(format!("body {id} left its rank's box for no other"))),
        None => Ok(arrivals),
    }
}
