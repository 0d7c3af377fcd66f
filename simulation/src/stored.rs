//! Bodies that the scene takes from an earlier run.

use crate::periodic;
use scree_core::backend::Contact;
use scree_core::model::{Columns, Laws};
use scree_core::step::{Dial, Drive};
use scree_core::{Backend, Comm, Error, Halo, Model, Result, Snapshot, Stepper};
use serde::Deserialize;
use std::sync::Arc;

/// This rank's share of them, wherever they lie. The ranks take them in turns.
pub fn read(model: &Model, comm: &dyn Comm, warnings: &mut Vec<String>) -> Result<Snapshot> {
    let (mut mine, mut turns) = (model.columns.snapshot_of(&[]), (0..comm.size()).cycle());
    let (Some(bed), mut left_out) = (&model.bed, Vec::new()) else { return Ok(mine) };
    let known = model.columns.clone().and(&Columns::FORCE).names();
    bed.visit(&mut |mut some| {
        left_out = some.names.iter().filter(|name| !known.contains(name)).cloned().collect();
        model.columns.impose_on(&mut some);
        let entries = some.iter().filter(|_| turns.next() == Some(comm.rank()));
        mine.extend(
            entries.map(|entry| entry.moved_to(periodic::wrap(&model.domain, entry.body.position))),
        );
    })?;
    warnings.extend(left_out.iter().map(|name| {
        let folder = bed.folder().display();
        format!("the bed from {folder} has the field `{name}`, which is left out; list it in [fields] to keep it")
    }));
    Ok(mine)
}

/// As much of that run's state as this one takes over.
#[derive(Deserialize)]
struct Earlier {
    dial: Dial,
}

/// As [`Stepper::start`], but a stored bed keeps its contact forces and its stiffness, so that it
/// feels no jolt. One that overlaps more than a run may must start cold, to be eased apart.
pub fn start(
    model: &Arc<Model>,
    backend: &mut dyn Backend,
    halo: &mut dyn Halo,
    warnings: &mut Vec<String>,
) -> Result<(Stepper, Option<Contact>)> {
    if let Some(bed) = &model.bed {
        let Earlier { dial } = serde_json::from_str(&bed.state())
            .map_err(|cause| Error::BadInput(format!("{}: {cause}", bed.folder().display())))?;
        let mut stepper = Stepper::resume(model.clone(), dial, Drive::new(model));
        let worst = stepper.deepest_overlap(backend, halo)?;
        let mut overlap = worst.map_or(0.0, |contact| contact.overlap());
        // That of a spring is the material's own.
        if model.materials.all_laws().iter().any(Laws::is_compliant) {
            let survey = stepper.contacts(backend, halo)?.survey();
            let mut rigid = [survey.overlap + survey.inherited_overlap];
            halo.comm().max(&mut rigid);
            overlap = overlap.min(rigid[0]);
        }
        if overlap <= 2.0 * model.solver.max_overlap {
            return Ok((stepper, worst));
        }
        warnings.push(format!(
            "the bed from {} overlaps by {overlap:.2e} of a diameter in this scene, over twice \
             `max_overlap`; it starts without its contact forces, and is eased apart",
            bed.folder().display()
        ));
    }
    Stepper::start(model.clone(), backend, halo)
}
