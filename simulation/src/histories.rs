//! Gives the first grains their starting histories: from their files, and then by the scene's rules.

use crate::random;
use scree_core::model::{Columns, HistoryPart, Placement, Rule};
use scree_core::{Comm, Model, Result, Snapshot};
use std::collections::HashMap;

/// `first` is this rank's share, with true residences. Collective.
pub fn give(model: &Model, comm: &dyn Comm, first: &mut Snapshot) -> Result<()> {
    let mut rows: Option<HashMap<u64, usize>> = None;
    for (index, kind) in model.kinds.iter().enumerate() {
        if let Placement::Listed { list, .. } = &kind.placement {
            comm.agree(list.visit_histories(&mut |id, part, value| {
                let rows = rows
                    .get_or_insert_with(|| first.bodies.iter().map(|it| it.id).zip(0..).collect());
                rows.get(&id).into_iter().for_each(|&row| set(first, row, part, value));
            }))?;
        }
        for (part, rule) in &kind.history {
            let own =
                (0..first.bodies.len()).filter(|&row| first.bodies[row].kind as usize == index);
            let own: Vec<usize> = own.collect();
            let number =
                if let HistoryPart::Column(column) = part { 1 + *column as u64 } else { 0 };
            let lots: Vec<u64> = own
                .iter()
                .map(|&row| random::branch(model.seed, [5, number, first.bodies[row].id]))
                .collect();
            // A place in the order of all lots makes the shares exact, on any number of ranks.
            let mut order =
                comm.all_gather(if matches!(rule, Rule::Between { .. }) { &lots } else { &[] });
            order.sort_unstable();
            for (row, lot) in own.into_iter().zip(lots) {
                let share =
                    (order.partition_point(|&other| other < lot) as f64 + 0.5) / order.len() as f64;
                let body = first.bodies[row];
                set(first, row, *part, rule.value(&body.position, body.passes, share));
            }
        }
    }
    Ok(())
}

fn set(grains: &mut Snapshot, row: usize, part: HistoryPart, value: f64) {
    let width = grains.width();
    match part {
        HistoryPart::Passes => grains.bodies[row].passes = value as u32,
        HistoryPart::Column(column) => {
            grains.columns[row * width + column] = Columns::aged(column, value, 0.0, 0.0);
        }
    }
}
