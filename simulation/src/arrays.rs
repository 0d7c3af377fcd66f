//! Reading and writing the grains' numbers by id, over all ranks.

use crate::flow::Flow;
use scree_core::backend::Quantity;
use scree_core::model::Columns;
use scree_core::record::Totals;
use scree_core::{Comm, Error, Model, Result, Storage};
use std::collections::HashMap;

/// This rank's numbers in the storage's order, with the run's clocks added to the times.
pub fn read_mine(storage: &dyn Storage, quantity: &Quantity, now: &Totals) -> Result<Vec<f64>> {
    let mut values = storage.read(quantity)?;
    if let Quantity::Columns(columns) = quantity {
        for (value, column) in values.iter_mut().zip(columns.clone().cycle()) {
            *value = Columns::aged(column, *value, now.time, now.day);
        }
    }
    Ok(values)
}

/// The same of the first `wanted` among all the columns of so many grains, in turn.
pub fn first_columns(all: &[f64], grains: usize, wanted: usize, now: &Totals) -> Vec<f64> {
    let rows = all.chunks((all.len() / grains.max(1)).max(1));
    let aged = |(column, value): (usize, &f64)| Columns::aged(column, *value, now.time, now.day);
    rows.flat_map(|row| row[..wanted].iter().enumerate().map(aged)).collect()
}

/// The ids of all ranks' grains, rising, and their numbers. Collective.
pub fn read(
    storage: &dyn Storage,
    quantity: &Quantity,
    now: &Totals,
    comm: &dyn Comm,
) -> Result<(Vec<u64>, Vec<f64>)> {
    let mine = storage.ids().and_then(|ids| Ok((ids, read_mine(storage, quantity, now)?)));
    let (ids, values) = comm.agree(mine)?;
    let (ids, values) = (comm.all_gather(&ids), comm.all_gather(&values));
    let mut rows: Vec<_> = ids.into_iter().zip(values.chunks(quantity.words().len())).collect();
    rows.sort_unstable_by_key(|(id, _)| *id);
    Ok((
        rows.iter().map(|(id, _)| *id).collect(),
        rows.iter().flat_map(|(_, row)| *row).copied().collect(),
    ))
}

/// New numbers for some grains, the same on every rank.
pub struct Change<'a> {
    quantity: Quantity,
    rows: HashMap<u64, &'a [f64]>,
}

impl<'a> Change<'a> {
    /// Refuses anything but finite numbers, as many as it takes, for distinct ids.
    pub fn new(quantity: Quantity, ids: &[u64], values: &'a [f64]) -> Result<Self> {
        let (width, mut rows) = (quantity.words().len(), HashMap::with_capacity(ids.len()));
        let refuse = |cause: String| Err(Error::BadInput(cause));
        if matches!(quantity, Quantity::Id | Quantity::Position) {
            return refuse("ids and positions can only be read".into());
        } else if values.len() != width * ids.len() {
            let (count, given) = (ids.len(), values.len());
            return refuse(format!("{count} ids take {} values, not {given}", width * count));
        }
        let in_range = |(word, value): (usize, &f64)| match quantity {
            Quantity::Columns(_) => Columns::aged(word, *value, 0.0, 0.0).is_finite(),
            _ => value.is_finite(),
        };
        for (&id, row) in ids.iter().zip(values.chunks(width)) {
            if !quantity.words().zip(row).all(in_range) {
                return refuse(format!(
                    "the value {row:?} for particle {id} is not finite, or too large"
                ));
            } else if rows.insert(id, row).is_some() {
                return refuse(format!("particle {id} is given twice"));
            }
        }
        Ok(Self { quantity, rows })
    }

    /// Its ids that are of no grain, rising. Those that wait at an inlet have columns, but no
    /// motion. Collective.
    pub fn unknown_ids(
        &self,
        storage: &dyn Storage,
        flow: &Flow,
        comm: &dyn Comm,
    ) -> Result<Vec<u64>> {
        let mut known = comm.agree(storage.ids())?;
        if let Quantity::Columns(_) = self.quantity {
            known.extend(flow.waiting().map(|(id, _)| id));
        }
        let mut ids: Vec<u64> = self.rows.keys().copied().collect();
        ids.sort_unstable();
        let mut found = vec![0u64; ids.len().div_ceil(64)];
        for at in known.iter().filter_map(|id| ids.binary_search(id).ok()) {
            found[at / 64] |= 1 << (at % 64);
        }
        comm.union(&mut found);
        Ok((0..ids.len())
            .filter(|at| found[at / 64] >> (at % 64) & 1 == 0)
            .map(|at| ids[at])
            .collect())
    }

    /// Passes over unknown ids. This rank's share only.
    pub fn apply(&self, storage: &mut dyn Storage, flow: &mut Flow, now: &Totals) -> Result<()> {
        let (words, is_column) =
            (self.quantity.words(), matches!(self.quantity, Quantity::Columns(_)));
        let set = |id: u64, old: &mut [f64], seconds: f64, days: f64| {
            let new = self.rows.get(&id).copied().unwrap_or_default();
            for ((old, &new), word) in old.iter_mut().zip(new).zip(words.clone()) {
                *old = if is_column { Columns::aged(word, new, -seconds, -days) } else { new };
            }
        };
        for (id, columns) in flow.waiting_mut().filter(|_| is_column) {
            columns.resize(columns.len().max(words.end), 0.0);
            set(id, &mut columns[words.clone()], 0.0, 0.0);
        }
        let mut values = storage.read(&self.quantity)?;
        for (id, old) in storage.ids()?.into_iter().zip(values.chunks_mut(words.len())) {
            set(id, old, now.time, now.day);
        }
        storage.write(&self.quantity, &values)
    }
}

/// Gives the scene's burnups to the grains, inside or waiting, unless they have had these
/// already. Returns a warning if some are for no grain. Collective.
pub fn load_burnups(
    flow: &mut Flow,
    model: &Model,
    comm: &dyn Comm,
    storage: &mut dyn Storage,
) -> Result<Option<String>> {
    let new = model.fuel.burnups.as_ref().filter(|new| Some(new.digest) != flow.burnups);
    let Some(burnups) = new else { return Ok(None) };
    let (ids, values): (Vec<u64>, Vec<f64>) =
        burnups.values.iter().map(|&(id, burnup)| (id, f64::from(burnup))).unzip();
    let change = Change::new(Quantity::column(Columns::BURNUP), &ids, &values)?;
    let unknown = change.unknown_ids(storage, flow, comm)?.len();
    comm.agree(change.apply(storage, flow, &Totals::default()))?;
    flow.burnups = Some(burnups.digest);
    let (source, listed) = (&burnups.source, ids.len());
    Ok((unknown > 0).then(|| {
            format!("{source}: {unknown} of its {listed} ids are of no particle that is here now, and were passed over")
        }))
}
