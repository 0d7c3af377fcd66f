//! A stage's `fast_forward`.

use super::fields::{Fields, Item};
use crate::text::quoted;
use scree_core::model::{Stage, Until};
use scree_core::{Model, Result};

/// The index of the stage that it names, among the `earlier` ones.
pub(super) fn recorded(item: &Item, earlier: &[Stage], model: &Model) -> Result<usize> {
    if earlier.is_empty() {
        return Err(item.error("replays an earlier stage, and this is the first; put it last"));
    }
    let index = item.one_of("earlier stage", earlier.iter().map(|stage| stage.name.as_str()))?;
    let stage = &earlier[index];
    let refuse = |why: &str| Err(item.error(format!("names {}, {why}", quoted(&stage.name))));
    if earlier[index + 1..].iter().any(|other| other.name == stage.name) {
        refuse("but two stages have that name; rename one")
    } else if stage.fast_forward.is_some() {
        refuse("which is a replay itself; name the stage that it replays")
    } else if !stage.drains() {
        refuse("which has no flow, since no outlet is on in it; name a stage that refuels")
    } else if !stage.inlets.contains(&true) {
        refuse("which has no steady flow, since no inlet is on in it; name a stage that refuels")
    } else if !model.mechanism.is_empty() {
        refuse("but a scene with [bodies] cannot be replayed")
    } else if !model.plates.is_empty() {
        refuse("but a scene with [plates] cannot be replayed")
    } else if model.loaded_meshes().next().is_some() {
        refuse("but a replay has no forces on walls, which `triangle_loads` asks for")
    } else if model.domain.periodic.contains(&true) {
        refuse("but a periodic domain cannot be replayed")
    } else if let Some(kind) = model.kinds.iter().find(|kind| kind.sizes.is_some()) {
        let kind = quoted(&kind.name);
        refuse(&format!(
            "but the sizes of {kind} vary, so its particles cannot take each other's places"
        ))
    } else {
        Ok(index)
    }
}

/// What is off in the stage that `fields` is of.
pub(super) fn without(fields: &Fields) -> Result<Vec<String>> {
    let names = fields.optional("without", |list| list.list("a list of names"))?;
    names.iter().flatten().map(|name| name.text().map(String::from)).collect()
}

/// Refuses a replay that asks for more than its record can give.
pub(super) fn check(fields: &Fields, stage: &Stage, recorded: &Stage) -> Result<()> {
    let switches = |it: &Stage| [it.walls.clone(), it.inlets.clone(), it.outlets.clone()];
    if switches(stage) != switches(recorded) {
        fields.forbid(&["without"], "must be that of the stage that is replayed; leave it out")?;
    }
    if let Some(Until::Settled { .. } | Until::Packed { .. }) = stage.until {
        fields.forbid(&["until"], "is never met in a replay; give `removed`, `day` or `days`")?;
    }
    Ok(())
}
