//! What must stay the same for a run to be resumed, key by key so that a change has a name.

use super::document::{canonical, leaves};
use crate::text::quoted;
use scree_core::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_128;

/// The tables that may change freely.
const SETTINGS: [&str; 4] = ["solver", "output", "parallel", "plots"];

/// The groups whose members a checkpoint knows by their position.
const ORDERED: [&str; 9] =
    ["walls", "motions", "bodies", "joints", "motors", "loads", "particles", "inlets", "outlets"];

/// A longer value is stored as its hash.
const LONGEST_VALUE: usize = 80;

/// Dotted keys with their values, written so that equal values have equal text.
type Keys = BTreeMap<String, String>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    fixed: Keys,
    pub stages: Vec<Keys>,
}

/// From a resolved scene that has its files' contents in place of their paths.
pub(super) fn of(scene: &toml::Table) -> Result<String> {
    let mut print = Fingerprint::default();
    for (key, value) in scene.iter().filter(|(key, _)| !SETTINGS.contains(&key.as_str())) {
        match value {
            toml::Value::Array(stages) if key == "stages" => {
                for (index, stage) in stages.iter().enumerate() {
                    flatten(format!("stages.{index}"), stage, print.stages.push_mut(Keys::new()));
                }
            }
            _ => flatten(key.clone(), value, &mut print.fixed),
        }
        if let Some(group) = value.as_table().filter(|_| ORDERED.contains(&key.as_str())) {
            let names: Vec<_> = group.keys().cloned().collect();
            flatten(format!("[{key}] in order"), &names.into(), &mut print.fixed);
        }
    }
    print.fixed.retain(|key, _| !key.starts_with("fuel.burnup."));
    serde_json::to_string(&print).map_err(|cause| Error::Failed(cause.to_string()))
}

fn flatten(key: String, value: &toml::Value, keys: &mut Keys) {
    leaves(key, value, &mut |key, leaf| {
        let mut text = canonical(leaf);
        if text.len() > LONGEST_VALUE {
            text = format!("contents {:032x}", xxh3_128(text.as_bytes()));
        }
        keys.insert(key, text);
    });
}

pub(super) fn parse(text: &str) -> Result<Fingerprint> {
    serde_json::from_str(text).map_err(|cause| {
        Error::BadInput(format!(
            "cannot resume: the checkpoint's record of its scene is unreadable ({cause}); start \
             afresh with --force"
        ))
    })
}

pub(super) fn check(stored: &str, current: &str, stages_begun: usize) -> Result<()> {
    const SHOWN: usize = 6;
    let binding = |text| {
        let print = parse(text)?;
        let begun = print.stages.into_iter().take(stages_begun).flatten();
        Ok::<_, Error>(print.fixed.into_iter().chain(begun).collect::<Keys>())
    };
    let (old, new) = (binding(stored)?, binding(current)?);
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    let mut changed: Vec<_> = keys.filter(|key| old.get(*key) != new.get(*key)).collect();
    if changed.is_empty() {
        return Ok(());
    }
    // The default domain and the orders follow from other keys, so those come first.
    changed.sort_by_key(|key| key.starts_with("domain.") || key.starts_with('['));
    let describe = |key: &&String| {
        let change = match (old.get(*key), new.get(*key)) {
            (Some(old), Some(_)) if old.starts_with("contents ") => "has other contents".into(),
            (Some(old), Some(new)) => format!("was {old} and is now {new}"),
            (Some(_), None) => "is gone".into(),
            (None, _) => "is new".into(),
        };
        format!("{} {change}", quoted(key))
    };
    let mut changes: Vec<String> = changed.iter().take(SHOWN).map(describe).collect();
    if changed.len() > SHOWN {
        changes.push(format!("{} more keys differ", changed.len() - SHOWN));
    }
    Err(Error::BadInput(format!(
        "cannot resume with a changed scene: {}. Only [solver], [output], [parallel], \
         [[plots]], `fuel.burnup` and stages that have not begun may change; undo the change, or \
         start a new run in another folder",
        changes.join("; ")
    )))
}
