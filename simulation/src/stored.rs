//! Bodies that the scene takes from an earlier run.

use scree_core::backend::Contact;
use scree_core::{Backend, Comm, Halo, Model, Result, Snapshot, Stepper};
use std::sync::Arc;

/// This rank's share of them, wherever they lie. The ranks take them in turns.
pub fn read(model: &Model, comm: &dyn Comm) -> Result<Snapshot> {
    let (mut mine, mut turns) = (Snapshot::default(), (0..comm.size()).cycle());
    if let Some(bed) = &model.bed {
        bed.visit(&mut |mut body, memories| {
            if turns.next() == Some(comm.rank()) {
                body.position = crate::periodic::wrap(&model.domain, body.position);
                mine.push(body, memories);
            }
        })?;
    }
    Ok(mine)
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
        let stepper = Stepper::resume(model.clone(), bed.dial());
        let worst = stepper.deepest_overlap(backend, halo)?;
        let overlap = worst.map_or(0.0, |contact| contact.overlap());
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
