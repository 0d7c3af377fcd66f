//! What must stay the same for a run to be resumed, key by key so that a change has a name.

use super::changeable::{OPERATION, Role, role};
use super::document::{canonical, leaves};
use crate::text::quoted;
use scree_core::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_128;

/// The tables that may change freely.
const SETTINGS: [&str; 4] = ["solver", "output", "parallel", "plots"];

/// The groups whose members a checkpoint knows by their position.
const ORDERED: [&str; 12] = [
    "walls",
    "motions",
    "bodies",
    "plates",
    "shafts",
    "joints",
    "tyres",
    "motors",
    "loads",
    "particles",
    "inlets",
    "outlets",
];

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
            _ if key == "stages" => print.stages = of_stages(value),
            _ => flatten(key.clone(), value, &mut print.fixed),
        }
        if let Some(group) = value.as_table().filter(|_| ORDERED.contains(&key.as_str())) {
            let names: Vec<_> = group.keys().cloned().collect();
            flatten(format!("[{key}] in order"), &names.into(), &mut print.fixed);
        }
    }
    let stress = scene.get("output").and_then(|output| output.get("stress"));
    if let Some(stress) = stress.filter(|it| it.as_bool() == Some(true)) {
        flatten("output.stress".into(), stress, &mut print.fixed);
    }
    print.fixed.retain(|key, _| !key.starts_with("fuel.burnup."));
    print.text()
}

/// The fingerprint `stored` with other stages, unless they change one that has begun.
pub(super) fn with_stages(stored: &str, stages: &toml::Value, begun: usize) -> Result<String> {
    let old = parse(stored)?;
    let new = Fingerprint { fixed: old.fixed.clone(), stages: of_stages(stages) };
    match differences(&old.begun(begun), &new.begun(begun))[..] {
        [] => new.text(),
        ref changes => Err(Error::BadInput(format!(
            "a stage that has begun cannot change: {}; add another after it",
            listed(changes)
        ))),
    }
}

impl Fingerprint {
    fn text(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|cause| Error::Failed(cause.to_string()))
    }

    /// The keys of the first `count` stages, but for what they `set`.
    fn begun(&self, count: usize) -> Keys {
        let all = self.stages.iter().take(count).flatten();
        let own = all.filter(|(key, _)| key.split('.').nth(2) != Some("set"));
        own.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

fn of_stages(stages: &toml::Value) -> Vec<Keys> {
    let mut all = Vec::new();
    for (index, stage) in stages.as_array().into_iter().flatten().enumerate() {
        flatten(format!("stages.{index}"), stage, all.push_mut(Keys::new()));
    }
    all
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

/// Returns the changes of operation.
pub(super) fn check(stored: &str, current: &str, stages_begun: usize) -> Result<Vec<String>> {
    let split = |text| {
        let print = parse(text)?;
        let keys = print.begun(stages_begun).into_iter().chain(print.fixed);
        let operates = |key: &str| role(&key.split('.').collect::<Vec<_>>()) == Role::Operation;
        Ok::<(Keys, Keys), Error>(keys.partition(|(key, _)| operates(key)))
    };
    let ((old_operation, old), (new_operation, new)) = (split(stored)?, split(current)?);
    match differences(&old, &new)[..] {
        [] => Ok(differences(&old_operation, &new_operation)),
        ref changes => Err(Error::BadInput(format!(
            "cannot resume with a changed scene: {}. Only [solver], [output] but for its `stress`, \
             [parallel], [[plots]], `fuel.burnup`, stages that have not begun, {OPERATION} may change, and \
             by `--set` the signal of a motor, a load or a joint under its own name; \
             undo the change, or start a new run in another folder",
            listed(changes)
        ))),
    }
}

/// In words.
fn differences(old: &Keys, new: &Keys) -> Vec<String> {
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    let mut changed: Vec<_> = keys.filter(|key| old.get(*key) != new.get(*key)).collect();
    // The default domain and the orders follow from other keys, so those come first.
    changed.sort_by_key(|key| key.starts_with("domain.") || key.starts_with('['));
    let describe = |key: &String| {
        let change = match (old.get(key), new.get(key)) {
            (Some(old), Some(_)) if old.starts_with("contents ") => "has other contents".into(),
            (Some(old), Some(new)) => format!("was {old} and is now {new}"),
            (Some(_), None) => "is gone".into(),
            (None, _) => "is new".into(),
        };
        format!("{} {change}", quoted(key))
    };
    changed.into_iter().map(describe).collect()
}

fn listed(changes: &[String]) -> String {
    const SHOWN: usize = 6;
    match changes.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => {
            format!("{}; {} more keys differ", shown.join("; "), rest.len())
        }
        _ => changes.join("; "),
    }
}
