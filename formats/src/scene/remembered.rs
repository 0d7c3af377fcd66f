//! The overrides of a run, which its checkpoints keep so that a resume need not repeat them.

use super::changeable::{Role, overlap, role};
use super::document::{Files, Node, Value, canonical};
use super::includes;
use super::overrides::{self, Assignment, shortened};
use scree_core::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A `--set` option, or a program's change of a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    option: String,
    /// How many stages had begun, unless it was given at the start.
    stages_begun: Option<usize>,
    /// A hash of what the scene's file had in its place, if anything.
    replaced: Option<u64>,
}

struct Entry {
    stored: Override,
    assignment: Assignment,
    is_new: bool,
}

impl Entry {
    /// Whether it changes the model that the run began with, instead of being a part of it.
    fn is_late(&self) -> bool {
        self.stored.stages_begun.is_some()
            && matches!(role(&self.assignment.keys), Role::Operation | Role::Signal)
    }

    fn loads_burnups(&self) -> bool {
        self.assignment.keys.iter().take(2).eq(["fuel", "burnup"])
    }
}

/// In the order in which they apply.
pub(super) struct Overrides(Vec<Entry>);

impl Overrides {
    /// Those of `stored` whose key has not been edited in the `file` since, which is the later word.
    pub(super) fn kept(file: &Node, stored: &[Override]) -> Result<Self> {
        let mut entries = Vec::new();
        for stored in stored {
            let assignment = overrides::parse(&stored.option)?;
            if hash_in(file, &assignment) == stored.replaced {
                entries.push(Entry { stored: stored.clone(), assignment, is_new: false });
            }
        }
        Ok(Self(entries))
    }

    /// What the stored ones that are kept, and then `options`, assign to `[include]`.
    pub(super) fn of_includes(
        file: &Node,
        stored: &[Override],
        options: &[String],
    ) -> Result<Vec<Assignment>> {
        let kept = Self::kept(file, stored)?.0.into_iter().map(|entry| Ok(entry.assignment));
        let all = kept.chain(options.iter().map(|option| overrides::parse(option)));
        all.filter(|it| it.as_ref().map_or(true, |it| it.keys[0] == includes::KEY)).collect()
    }

    /// Drops a list of stages that only cut the file's short, once all in it have begun. A resume
    /// then goes on with the rest of the file's.
    pub(super) fn drop_cut_stages(&mut self, file: &Node, stages_begun: usize) {
        let of_stages = |entry: &Entry| entry.assignment.keys[0] == "stages";
        let [Entry { assignment, .. }] =
            self.0.iter().filter(|it| of_stages(it)).collect::<Vec<_>>()[..]
        else {
            return;
        };
        let list = |node: &Node| {
            Some(node.to_toml(Files::ByPath).as_array()?.iter().map(canonical).collect::<Vec<_>>())
        };
        if let Some((cut, all)) =
            list(&assignment.value).zip(assignment.target(file).and_then(list))
            && assignment.keys.len() == 1
            && cut.len() <= stages_begun
            && all.starts_with(&cut)
        {
            self.0.retain(|entry| !of_stages(entry));
        }
    }

    /// Drops the stored options of the solver's method, if `options` choose another.
    pub(super) fn drop_options_of_method(&mut self, options: &[String]) {
        let is_new_method = |option: &String| {
            overrides::parse(option).is_ok_and(|it| it.keys == ["solver", "method"])
                && self
                    .0
                    .iter()
                    .rfind(|it| it.assignment.keys == ["solver", "method"])
                    .is_none_or(|last| last.stored.option != *option)
        };
        if options.iter().any(is_new_method) {
            let of_method =
                |keys: &[String]| keys == ["solver", "relaxation"] || keys == ["solver", "krylov"];
            self.0.retain(|entry| !of_method(&entry.assignment.keys));
        }
    }

    /// Adds the options of a command. One that only repeats an earlier command's changes nothing,
    /// so that a job script may pass the same ones each time, whatever the stages have set since.
    pub(super) fn add_unless_repeated(
        &mut self,
        file: &Node,
        options: &[String],
        stages_begun: Option<usize>,
    ) -> Result<()> {
        for (index, option) in options.iter().enumerate() {
            let last = self.0.iter().rposition(|entry| entry.stored.option == *option);
            let is_repeated = last.is_some_and(|last| {
                let (same, later) = (&self.0[last], &self.0[last + 1..]);
                !same.loads_burnups()
                    && later.iter().all(|entry| {
                        !overlap(&entry.assignment.keys, &same.assignment.keys)
                            || options[index + 1..].contains(&entry.stored.option)
                    })
            });
            if !is_repeated {
                self.add(file, option, stages_begun)?;
            }
        }
        Ok(())
    }

    pub(super) fn add(
        &mut self,
        file: &Node,
        option: &str,
        stages_begun: Option<usize>,
    ) -> Result<()> {
        let assignment = overrides::parse(option)?;
        let replaced = hash_in(file, &assignment);
        let stored = Override { option: option.into(), stages_begun, replaced };
        let new = Entry { stored, assignment, is_new: true };
        // One that has added an entry to a list must stay, for those that count on from it.
        let is_indexed = new.assignment.keys.iter().any(|key| key.parse::<usize>().is_ok());
        self.0.retain(|old| {
            let is_replaced = old.stored.stages_begun.is_some()
                && old.assignment.keys.starts_with(&new.assignment.keys);
            !(is_replaced && (!is_indexed || old.is_late() && !new.is_late()))
        });
        self.0.push(new);
        Ok(())
    }

    /// Applies all but the late ones. Those of `[include]` have had their effect, and go with it.
    pub(super) fn apply_early(&self, document: &mut Node) -> Result<()> {
        for entry in self.0.iter().filter(|entry| !entry.is_late()) {
            entry.assignment.apply(document)?;
        }
        includes::forget(document);
        // The particles have had the burnups of an earlier resume, and that file may be gone.
        let loads = || self.0.iter().filter(|entry| entry.loads_burnups());
        if loads().any(|it| it.stored.stages_begun.is_some()) && !loads().any(|it| it.is_new) {
            forget_burnups(document);
        }
        Ok(())
    }

    /// The changes of operation and of signals since the start, each with how many stages had begun.
    pub(super) fn late(&self) -> impl Iterator<Item = (&Assignment, usize)> {
        let late = self.0.iter().filter(|entry| entry.is_late());
        late.filter_map(|entry| Some((&entry.assignment, entry.stored.stages_begun?)))
    }

    /// Those that were not stored.
    pub(super) fn added(&self) -> impl Iterator<Item = &Assignment> {
        self.0.iter().filter(|entry| entry.is_new).map(|entry| &entry.assignment)
    }

    /// Those of them that change the operation of a run under way, for the summary.
    pub(super) fn changes(&self) -> Vec<String> {
        let new = self.0.iter().filter(|entry| entry.is_new && entry.is_late());
        let of_operation = new.filter(|entry| role(&entry.assignment.keys) == Role::Operation);
        of_operation.map(|entry| shortened(&entry.stored.option)).collect()
    }

    /// Logs the stored ones that hold though they are not among `options`.
    pub(super) fn log_kept(&self, options: &[String]) {
        let kept = self.0.iter().filter(|it| !it.loads_burnups()).map(|it| &it.stored.option);
        for option in kept.filter(|option| !options.contains(option)) {
            tracing::info!("keeping --set {}", shortened(option));
        }
    }

    pub(super) fn stored(self) -> Vec<Override> {
        self.0.into_iter().map(|entry| entry.stored).collect()
    }
}

pub(super) fn forget_burnups(document: &mut Node) {
    let Value::Table(root) = &mut document.value else { return };
    if let Some((_, Node { value: Value::Table(fuel), .. })) =
        root.entries.iter_mut().find(|(key, _)| key == "fuel")
    {
        fuel.entries.retain(|(key, _)| key != "burnup");
    }
}

fn hash_in(file: &Node, assignment: &Assignment) -> Option<u64> {
    let written = assignment.target(file)?.to_toml(Files::ByPath);
    Some(xxh3_64(canonical(&written).as_bytes()))
}
