//! Changes of operation: a stage's `set`, and overrides that come once the run has begun.

use super::changeable::{OPERATION, Role, overlap, role};
use super::document::{Node, Value};
use super::extremes::Extremes;
use super::fields::{Fields, Item};
use super::ids::Ids;
use super::kinds::Kinds;
use super::overrides::{Assignment, dotted_key};
use super::regions::Regions;
use super::remembered::forget_burnups;
use super::stages::Ends;
use super::{coolant, driveline, flow, fuel, joints, laws, materials, parts, walls};
use crate::text::{quoted, suggestion};
use scree_core::{Model, Result};
use std::path::Path;
use std::sync::Arc;

/// The keys of the top level that [`read`] reads.
pub(super) const SECTIONS: [&str; 11] = [
    "gravity",
    "coolant",
    "materials",
    "material_pairs",
    "fuel",
    "inlets",
    "outlets",
    "shafts",
    "joints",
    "motors",
    "loads",
];

/// Reads the operation and the signals anew, into a model that has the rest of the document.
pub(super) fn read(root: &Fields, model: &mut Model, folder: &Path) -> Result<()> {
    model.gravity = super::gravity(root)?;
    model.coolant = coolant::read(root, &model.gravity, &model.kinds, folder)?;
    model.materials = materials::read(root, folder)?;
    laws::read(root, model)?;
    walls::read_belts(root, model)?;
    model.fuel = fuel::read(root, folder)?;
    let Model { smallest_radius, largest_radius, .. } = *model;
    let extremes = Extremes { smallest_radius, largest_radius, fastest: 0.0 };
    let mut kinds =
        Kinds { list: model.kinds.clone(), extremes, thinnest: Vec::new(), ids: Ids::default() };
    let regions = Regions::read(root)?;
    let inlets = flow::inlets(root, &regions, &mut kinds, &model.fuel, folder)?;
    flow::check_masses(root, &model.inlets, &inlets)?;
    model.inlets = inlets;
    model.outlets = flow::outlets(root, &regions, &mut kinds, &model.inlets, &model.fuel)?;
    flow::check_sources(root, &kinds, &model.inlets, &model.outlets, true)?;
    let sizes = [kinds.extremes.smallest_radius, kinds.extremes.largest_radius];
    if sizes != [smallest_radius, largest_radius] {
        return Err(root.item.error(
            "cannot change a `mix` or `replace` to particles that are larger or smaller than all \
             it began with; write the mix as a list that changes on a `day` from the start",
        ));
    }
    driveline::signals(root, &mut model.mechanism)?;
    model.mechanism.motors = joints::motors(root, &model.mechanism.joints)?;
    // Their points are those of the parts as first placed, before they were assembled.
    let loads = parts::loads(root, &model.mechanism.parts)?;
    for (load, new) in model.mechanism.loads.iter_mut().zip(loads) {
        (load.forces, load.torques) = (new.forces, new.torques);
    }
    Ok(())
}

/// Applies a change that came when so many stages had begun. If one of those has set the same key,
/// the change goes into that stage's `set`, so that it has the last word.
pub(super) fn apply_late(document: &mut Node, change: &Assignment, begun: usize) -> Result<()> {
    let sets = sets(document)?;
    let sets_it = |set: &Vec<Assignment>| set.iter().any(|it| overlap(&it.keys, &change.keys));
    let Some(stage) = sets[..begun.min(sets.len())].iter().rposition(sets_it) else {
        return apply(document, change);
    };
    let quote = |key: &String| toml::Value::from(key.as_str()).to_string();
    let key = change.keys.iter().map(quote).collect::<Vec<_>>().join(".");
    let mut keys = vec!["stages".into(), stage.to_string(), "set".into()];
    let own = Assignment { keys: keys.clone(), value: change.value.clone() };
    let Some(mut set) = own.target(document).cloned() else { return Ok(()) };
    if let Value::Table(table) = &mut set.value {
        table.entries.retain(|(other, _)| *other != key);
    }
    Assignment { value: set, ..own }.apply(document)?;
    keys.push(key);
    Assignment { keys, value: change.value.clone() }.apply(document)
}

/// A misspelt name would otherwise make a new table.
fn apply(document: &mut Node, change: &Assignment) -> Result<()> {
    if let [group, name, _, ..] = &change.keys[..]
        && ["materials", "walls", "inlets", "outlets", "shafts", "joints", "motors", "loads"]
            .contains(&group.as_str())
    {
        let members = Item::root(document).any_table()?.named(group)?;
        let names = members.iter().map(|(known, _)| *known);
        if !names.clone().any(|known| known == name) {
            return Err(change.value.place.origin().error(format!(
                "none of the {group} is named {}; {}",
                quoted(name),
                suggestion(name, names)
            )));
        }
    }
    change.apply(document)
}

/// Gives the stages their operations, and refuses one that cannot end. Returns the model as it is
/// in the last of the stages that have begun, or else in the first.
pub(super) fn plan(
    mut document: Node,
    mut model: Model,
    stages_begun: Option<usize>,
    folder: &Path,
) -> Result<Model> {
    let (sets, present) = (sets(&document)?, stages_begun.unwrap_or(0).max(1) - 1);
    forget_burnups(&mut document);
    let (mut ends, mut changed) = (Ends::new(&model, stages_begun), None::<Model>);
    let mut is_read = true;
    for (index, set) in sets.iter().enumerate() {
        set.iter().try_for_each(|change| apply(&mut document, change))?;
        is_read &= set.is_empty();
        // The files of an operation that is over may be gone.
        if index < present {
            continue;
        }
        let root = Item::root(&document).any_table()?;
        if !std::mem::replace(&mut is_read, true) {
            let changed = changed.get_or_insert_with(|| model.clone());
            read(&root, changed, folder)?;
            model.stages[index].operation = Some(Arc::new(changed.operation()));
        }
        ends.check(&root, index, changed.as_ref().unwrap_or(&model))?;
    }
    let operation = model.stages.get(present).and_then(|stage| stage.operation.clone());
    Ok(operation.map(|operation| model.under(&operation)).unwrap_or(model))
}

/// Whether any stage has a `set`.
pub(super) fn is_staged(document: &Node) -> bool {
    sets(document).map_or(true, |sets| sets.iter().any(|set| !set.is_empty()))
}

/// Has the resolved scene name the files in the stages' `set` in full.
pub(super) fn spell_files(root: &Fields, folder: &Path) -> Result<()> {
    fn spell(fields: &Fields, folder: &Path) {
        for (key, item) in fields.entries() {
            let is_file = dotted_key(key).is_some_and(|keys| keys[keys.len() - 1] == "file");
            if let Some(path) = item.as_text().filter(|_| is_file).map(|text| folder.join(text)) {
                fields.spell(key, std::path::absolute(&path).unwrap_or(path).display().to_string());
            }
            item.any_table().iter().for_each(|inner| spell(inner, folder));
        }
    }
    tables(root)?.iter().flatten().for_each(|set| spell(set, folder));
    Ok(())
}

/// Each stage's `set`.
fn tables<'a>(root: &Fields<'a>) -> Result<Vec<Option<Fields<'a>>>> {
    let Some(stages) = root.get("stages") else { return Ok(Vec::new()) };
    let set = |stage: &Item<'a>| stage.any_table()?.optional("set", Item::any_table);
    stages.list("a list of tables, each under [[stages]]")?.iter().map(set).collect()
}

/// For each stage, what it sets.
fn sets(document: &Node) -> Result<Vec<Vec<Assignment>>> {
    let assignments = |set: Option<Fields>| {
        let mut all = Vec::new();
        for (key, item) in set.iter().flat_map(Fields::entries) {
            // A key in quotes is read as `--set` reads it.
            match dotted_key(key).filter(|keys| keys[..] != [key]) {
                Some(keys) => all.push(assignment(keys, &item)?),
                None => collect(vec![key.into()], &item, &mut all)?,
            }
        }
        Ok(all)
    };
    tables(&Item::root(document).any_table()?)?.into_iter().map(assignments).collect()
}

/// Goes down through the tables that only group keys. Any other, such as an r-z table, is one value.
fn collect(keys: Vec<String>, item: &Item, all: &mut Vec<Assignment>) -> Result<()> {
    let is_group = role(&keys) != Role::Operation
        || keys == ["coolant"]
        || keys.len() <= 4 && keys.get(2).is_some_and(|key| key == "routes");
    match item.any_table().ok().filter(|_| is_group) {
        Some(group) => group
            .entries()
            .try_for_each(|(key, inner)| collect([&keys[..], &[key.into()]].concat(), &inner, all)),
        None => assignment(keys, item).map(|one| all.push(one)),
    }
}

fn assignment(keys: Vec<String>, item: &Item) -> Result<Assignment> {
    if role(&keys) != Role::Operation {
        return Err(
            item.error(format!("cannot change between stages; a stage may set {OPERATION}"))
        );
    }
    Ok(Assignment { keys, value: item.node.clone() })
}
