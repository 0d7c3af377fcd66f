//! Switching walls and parts between stages, when one may come on right through the bodies.

use scree_core::backend::Partner;
use scree_core::body::ID_LIMIT;
use scree_core::{Backend, Halo, Memory, Model, Result, Snapshot, Stepper};
use std::collections::HashMap;

/// Each memory with its annexes.
fn contacts(memories: &[Memory]) -> impl Iterator<Item = &[Memory]> {
    memories.chunk_by(|_, next| next.is_annex())
}

/// Goes from the walls of the stage before `index` to that stage's, whose parts the stepper must
/// have on already. Collective.
///
/// A gate that closes on a stream cuts through some bodies. The solver would take that for its own
/// error and stiffen without end, so these overlaps are relaxed like the input's, with a warning.
pub fn switch_walls(
    model: &Model,
    index: usize,
    stepper: &Stepper,
    backend: &mut dyn Backend,
    halo: &mut dyn Halo,
) -> Result<Option<String>> {
    let (before, stage) = (&model.stages[index - 1], &model.stages[index]);
    backend.switch_walls(&stage.walls);
    // The parts are numbered after the walls.
    let [now, earlier] = [stage, before].map(|it| [&it.walls[..], &it.mechanism.parts].concat());
    let is_new = |wall: usize| now[wall] && !earlier[wall];
    if !(0..now.len()).any(is_new) {
        return Ok(None);
    }
    let history = halo.comm().agree(backend.save())?;
    stepper.deepest_overlap(backend, halo)?;
    let comm = halo.comm();
    let (mut cut, mut walls) = (HashMap::new(), vec![0; now.len()]);
    for contact in comm.agree(backend.contacts())? {
        let wall = match contact.partner {
            Partner::Wall(wall) => wall,
            Partner::Part(part) => model.walls.len() + part,
            Partner::Grain(_) => continue,
        };
        if is_new(wall) && contact.overlap() > model.solver.max_overlap {
            cut.insert(contact.body, Vec::new());
            walls[wall] += 1;
        }
    }
    comm.sum_counts(&mut walls);
    if walls.iter().all(|&count| count == 0) {
        return Ok(None);
    }

    // The back end notes overlaps only in place of all history, so take its notes and put that back.
    let noted = comm.agree(backend.inherit_overlaps().and_then(|()| backend.save()))?;
    for (body, memories) in noted.iter() {
        if let Some(notes) = cut.get_mut(&body.id) {
            let at_wall = |contact: &&[Memory]| match contact[0].partner.checked_sub(Memory::PART) {
                Some(part) => is_new(model.walls.len() + part as usize),
                None => contact[0].partner >= ID_LIMIT,
            };
            notes.extend(contacts(memories).filter(at_wall).flatten());
        }
    }
    drop(noted);
    let mut merged = Snapshot::default();
    for (body, memories) in history.iter() {
        let notes: &[Memory] = cut.get(&body.id).map_or(&[], Vec::as_slice);
        let mut all: Vec<&[Memory]> = contacts(memories).chain(contacts(notes)).collect();
        // The points that a shaped body has on the walls must follow each other.
        all.sort_by_key(|contact| contact[0].partner == Memory::WALLS);
        merged.push(*body, &all.concat());
    }
    comm.agree(backend.load(merged))?;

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
