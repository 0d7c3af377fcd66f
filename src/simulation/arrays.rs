//! The particles' numbers, by name and id.

use scree_core::backend::Quantity;
use scree_core::{Error, Grain, Model, Result};
use scree_simulation::Simulation;

enum Array {
    /// A back end moves these alone.
    Stored(Quantity),
    /// One of each grain's constants, or its orientation.
    OfGrain(fn(&Grain) -> Vec<f64>),
}

const BUILT_IN: [(&str, Array); 8] = [
    ("position", Array::Stored(Quantity::Position)),
    ("velocity", Array::Stored(Quantity::Velocity)),
    ("spin", Array::Stored(Quantity::Spin)),
    ("orientation", Array::OfGrain(|grain| grain.orientation.to_vec())),
    ("radius", Array::OfGrain(|grain| vec![grain.radius])),
    ("mass", Array::OfGrain(|grain| vec![grain.mass])),
    ("kind", Array::OfGrain(|grain| vec![grain.kind.into()])),
    ("passes", Array::OfGrain(|grain| vec![grain.passes.into()])),
];

pub(super) fn names(model: &Model) -> Vec<String> {
    BUILT_IN.iter().map(|(name, _)| name.to_string()).chain(model.columns.names()).collect()
}

fn find(model: &Model, name: &str) -> Result<Array> {
    let built_in = BUILT_IN.into_iter().find_map(|(known, array)| (known == name).then_some(array));
    let column = model.columns.0.iter().position(|column| column.name == name);
    built_in.or(column.map(|index| Array::Stored(Quantity::column(index)))).ok_or_else(|| {
        Error::BadInput(format!(
            "the particles have no array `{name}`; they have {}, and [fields] adds more",
            names(model).join(", ")
        ))
    })
}

pub(super) fn read(simulation: &Simulation, name: &str, ids: &[u64]) -> Result<Vec<f64>> {
    let mut waiting = std::collections::HashMap::new();
    let (present, values) = match find(simulation.model(), name)? {
        Array::Stored(quantity) => {
            if let Quantity::Columns(columns) = &quantity {
                waiting.extend(
                    simulation.waiting().map(|(id, it)| (id, it.columns[columns.clone()].to_vec())),
                );
            }
            simulation.read(&quantity)?
        }
        Array::OfGrain(numbers) => {
            if name != "orientation" {
                waiting.extend(simulation.waiting().map(|(id, it)| (id, numbers(&it.body(id)))));
            }
            let mut all = simulation.world().comm().all_gather(&simulation.bodies()?);
            all.sort_unstable_by_key(|grain| grain.id);
            (all.iter().map(|grain| grain.id).collect(), all.iter().flat_map(numbers).collect())
        }
    };
    let width = values.len() / present.len().max(1);
    let mut chosen = Vec::with_capacity(width * ids.len());
    for id in ids {
        let inside = present.binary_search(id).ok().map(|at| &values[at * width..][..width]);
        let row = inside.or_else(|| waiting.get(id).map(Vec::as_slice));
        chosen.extend(row.ok_or_else(|| simulation.unknown(*id))?);
    }
    Ok(chosen)
}

pub(super) fn write(
    simulation: &mut Simulation,
    name: &str,
    ids: &[u64],
    values: &[f64],
) -> Result<()> {
    match find(simulation.model(), name)? {
        Array::OfGrain(_) | Array::Stored(Quantity::Position) => {
            Err(Error::BadInput(format!("`{name}` can only be read")))
        }
        Array::Stored(quantity) => {
            simulation.write(quantity, ids, values).map_err(|error| match error {
                Error::BadInput(cause) => {
                    Error::BadInput(format!("cannot write `{name}`: {cause}"))
                }
                other => other,
            })
        }
    }
}
