//! The greatest force that any one contact has put on each grain.

use scree_core::backend::Quantity;
use scree_core::state::{Other, PartnerKey};
use scree_core::{Comm, Result, Storage, Vec3};
use std::collections::HashMap;

/// Raises `column` to the forces of the last substep. The points of a pair count as one contact.
/// Collective.
pub fn note(storage: &mut dyn Storage, column: usize, comm: &dyn Comm) -> Result<()> {
    let column = Quantity::column(column);
    let (ids, mut peaks) =
        comm.agree(storage.ids().and_then(|ids| Ok((ids, storage.read(&column)?))))?;
    let rows: HashMap<u64, usize> = ids.into_iter().zip(0..).collect();
    // Other ranks' grains, each with the bits of a force.
    let mut others = Vec::new();
    let mut raise = |id: u64, force: f64| match rows.get(&id) {
        Some(&row) => peaks[row] = peaks[row].max(force),
        None => others.push([id, force.to_bits()]),
    };
    comm.agree(storage.save_in_pieces(&mut |piece| {
        for entry in piece.iter() {
            let plain = entry.contacts.iter().map(|contact| (contact.partner, contact.force));
            let pairs = entry.points.chunk_by(|a, b| a.partner == b.partner);
            let general =
                pairs.map(|all| (all[0].partner, all.iter().map(|it| it.past.force).sum()));
            let mut greatest = 0.0_f64;
            plain.chain(general).for_each(|(partner, force): (PartnerKey, Vec3)| {
                greatest = greatest.max(force.norm());
                if let Other::Grain(id) = partner.other() {
                    raise(id, force.norm());
                }
            });
            raise(entry.body.id, greatest);
        }
        Ok(())
    }))?;
    for [id, force] in comm.all_gather(&others) {
        rows.get(&id)
            .into_iter()
            .for_each(|&row| peaks[row] = peaks[row].max(f64::from_bits(force)));
    }
    comm.agree(storage.write(&column, &peaks))
}
