//! Switching walls and parts between stages, when one may come on right through the bodies.

use scree_core::backend::Partner;
use scree_core::state::{Entry, Other, PartnerKey};
use scree_core::{Backend, Halo, Model, Result, Snapshot, Stepper};
use std::collections::HashSet;

/// Answers the walls and parts that stage `index` has switched on, and the one before had off.
/// Collective.
///
/// A gate that closes on a stream cuts through some bodies. The solver would take that for its own
/// error and stiffen without end, so these overlaps are relaxed like the input's, with a warning.
pub fn ease_out(
    model: &Model,
    index: usize,
    stepper: &mut Stepper,
    backend: &mut dyn Backend,
    halo: &mut dyn Halo,
) -> Result<Option<String>> {
    let (before, stage) = (&model.stages[index - 1], &model.stages[index]);
    // The parts are numbered after the walls.
    let [now, earlier] = [stage, before].map(|it| [&it.walls[..], &it.mechanism.parts].concat());
    let is_new = |wall: usize| now[wall] && !earlier[wall];
    if !(0..now.len()).any(is_new) {
        return Ok(None);
    }
    let history = halo.comm().agree(backend.storage().save())?;
    let contacts = stepper.contacts(backend, halo)?;
    let comm = halo.comm();
    let (mut cut, mut walls) = (HashSet::new(), vec![0; now.len()]);
    for contact in comm.agree(contacts.list())? {
        let wall = match contact.partner {
            Partner::Wall(wall) => wall,
            Partner::Part(part) => model.walls.len() + part,
            Partner::Grain(_) => continue,
        };
        if is_new(wall) && contact.overlap() > model.solver.max_overlap {
            cut.insert(contact.body);
            walls[wall] += 1;
        }
    }
    comm.sum_counts(&mut walls);
    if walls.iter().all(|&count| count == 0) {
        return Ok(None);
    }

    // The back end notes overlaps only in place of all history, so take its notes and put that back.
    let noted = comm.agree(contacts.inherit_overlaps().and_then(|()| backend.storage().save()))?;
    let mut merged = Snapshot { names: history.names.clone(), ..Snapshot::default() };
    for (old, notes) in history.iter().zip(noted.iter()) {
        let is_noted = |partner: PartnerKey| {
            cut.contains(&old.body.id)
                && match partner.other() {
                    Other::Grain(_) => false,
                    Other::Part(part) => is_new(model.walls.len() + part),
                    Other::Walls | Other::WallToward(_) => true,
                }
        };
        let (mut contacts, mut points) = (old.contacts.to_vec(), old.points.to_vec());
        contacts.extend(notes.contacts.iter().filter(|note| is_noted(note.partner)));
        points.extend(notes.points.iter().filter(|note| is_noted(note.partner)));
        // The points that a shaped body has on the walls must follow each other.
        points.sort_by_key(|point| point.partner.other() == Other::Walls);
        merged.push(Entry { contacts: &contacts, points: &points, ..old });
    }
    drop((history, noted));
    comm.agree(backend.storage_mut().load(merged))?;

    let parts = model.mechanism.parts.iter().map(|part| &part.name);
    let counts = model
        .walls
        .iter()
        .map(|wall| &wall.name)
        .chain(parts)
        .zip(walls)
        .filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(name, count)| format!("{count} in `{name}`")).collect();
    Ok(Some(format!(
        "stage `{}` switched walls or bodies on through particles ({}), which are now eased out; a plane \
         lifts all that are behind it, so a thin box makes a better gate",
        stage.name,
        counts.join(", ")
    )))
}
