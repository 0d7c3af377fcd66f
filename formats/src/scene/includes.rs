//! `[include.NAME]`: the tables of other files, renamed and placed, as if written in the scene.

use super::FORMAT;
use super::document::{Node, Table, Value};
use super::fields::{Fields, Item};
use super::overrides::{Assignment, dotted_key};
use super::placing::Placement;
use crate::limits::{LONGEST_KEY, MOST_INCLUDES, SCENE};
use crate::text::{self, quoted};
use scree_core::Result;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) const KEY: &str = "include";

/// The groups that an included file may have.
const GROUPS: [&str; 11] = [
    "materials",
    "regions",
    "motions",
    "walls",
    "bodies",
    "shafts",
    "joints",
    "tyres",
    "motors",
    "loads",
    "particles",
];

const PAIRS: &str = "material_pairs";

/// The keys that name something, and the groups that it may be in.
const REFERENCES: [(&str, &[&str]); 9] = [
    ("material", &["materials"]),
    ("between", &["materials"]),
    ("region", &["regions"]),
    ("motion", &["motions"]),
    ("ground", &["walls"]),
    ("body", &["bodies"]),
    ("to", &["bodies"]),
    ("joint", &["joints", "shafts"]),
    ("joints", &["joints", "shafts"]),
];

/// The included files as they were first read, so that a run does not depend on them afterwards.
#[derive(Debug, Default)]
pub(super) struct Texts(Mutex<HashMap<PathBuf, Text>>);

#[derive(Clone, Debug)]
struct Text {
    text: Arc<str>,
    /// The path that it was read from, and that without any link or detour.
    path: PathBuf,
    identity: PathBuf,
}

impl Texts {
    fn get(&self, fields: &Fields, folder: &Path) -> Result<Text> {
        let written = folder.join(fields.need("file", "\"corner.toml\"")?.text()?);
        let key = std::path::absolute(&written).unwrap_or(written);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(text) = known.get(&key) {
            return Ok(text.clone());
        }
        let path = fields.file(folder, "")?;
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        let text = Text { text: text::read(&path, SCENE)?.into(), path, identity };
        Ok(known.entry(key).or_insert(text).clone())
    }
}

struct Expansion<'a> {
    texts: &'a Texts,
    /// The files that are being included, the outermost first.
    open: Vec<PathBuf>,
    files: usize,
    bytes: u64,
}

/// Adds to a scene all that it includes, with `changes` made to its `[include]`. That table stays as
/// the file has it.
pub(super) fn expand(
    document: &mut Node,
    changes: &[Assignment],
    folder: &Path,
    texts: &Texts,
) -> Result<()> {
    Expansion { texts, open: Vec::new(), files: 0, bytes: 0 }.expand(document, changes, folder)
}

/// Takes away the `[include]` of an expanded document.
pub(super) fn forget(document: &mut Node) {
    if let Value::Table(root) = &mut document.value {
        root.entries.retain(|(key, _)| key != KEY);
    }
}

impl Expansion<'_> {
    fn expand(&mut self, document: &mut Node, changes: &[Assignment], folder: &Path) -> Result<()> {
        let Value::Table(root) = &document.value else { return Ok(()) };
        let entries = root.entries.iter().filter(|(key, _)| key == KEY).cloned().collect();
        let value = Value::Table(Box::new(Table { entries, ..Table::default() }));
        let mut wanted = Node { value, place: document.place.clone() };
        changes.iter().filter(|it| it.keys[0] == KEY).try_for_each(|it| it.apply(&mut wanted))?;
        for (name, fields) in Item::root(&wanted).any_table()?.named(KEY)? {
            let included = self.read(name, &fields, folder)?;
            merge(document, included, &fields.item)?;
        }
        Ok(())
    }

    fn read(&mut self, name: &str, fields: &Fields, folder: &Path) -> Result<Node> {
        fields.allow(&["file", "prefix", "position", "orientation", "mirror", "set"])?;
        let Text { text, path, identity } = self.texts.get(fields, folder)?;
        let file = fields.need("file", "")?;
        if self.open.contains(&identity) {
            let name = quoted(file.text()?);
            return Err(file.error(format!("has {name} include itself; take out one include")));
        }
        (self.files, self.bytes) = (self.files + 1, self.bytes + text.len() as u64);
        if self.open.len() >= MOST_INCLUDES.deep
            || self.files > MOST_INCLUDES.files
            || self.bytes > SCENE.file
        {
            return Err(file.error(format!(
                "is over the limit of {} includes, {} deep and {} MiB in all; use fewer",
                MOST_INCLUDES.files,
                MOST_INCLUDES.deep,
                SCENE.file >> 20
            )));
        }
        let mut document = Node::parse(&text, &path.display().to_string())?;
        let mut changes = Vec::new();
        if let Some(set) = fields.optional("set", Item::any_table)? {
            assignments(&[], &set, &mut changes);
        }
        // A path that is written on Windows has backslashes between folders.
        let written = file.text()?.replace('\\', "/");
        let within = Path::new(&written).parent().unwrap_or(Path::new(""));
        self.open.push(identity);
        self.expand(&mut document, &changes, &folder.join(within))?;
        self.open.pop();
        forget(&mut document);
        changes.iter().filter(|it| it.keys[0] != KEY).try_for_each(|it| it.apply(&mut document))?;

        let root = Item::root(&document).any_table()?;
        check_keys(&root)?;
        let prefix = fields.or("prefix", format!("{name}_"), |it| it.text().map(String::from))?;
        let mut edits = Placement::read(fields)?.map_or(Ok(Vec::new()), |it| it.edits(&root))?;
        edits.extend(references(&root, &prefix)?);
        edits.iter().try_for_each(|edit| edit.apply(&mut document))?;
        lead_paths(&mut document, within);
        rename(&mut document, &prefix)?;
        Ok(document)
    }
}

/// The values of a `set`. A key in quotes is read as `--set` reads it, and replaces a whole table.
fn assignments(above: &[String], set: &Fields, all: &mut Vec<Assignment>) {
    for (key, item) in set.entries() {
        let dotted = dotted_key(key).filter(|keys| keys[..] != [key]);
        let group = item.any_table().ok().filter(|_| dotted.is_none());
        let keys = [above, &dotted.unwrap_or(vec![key.into()])].concat();
        match group {
            Some(group) => assignments(&keys, &group, all),
            None => all.push(Assignment { keys, value: item.node.clone() }),
        }
    }
}

fn check_keys(root: &Fields) -> Result<()> {
    root.optional("format", |item| item.whole(FORMAT..=FORMAT))?;
    let known = [&GROUPS[..], &[PAIRS, KEY, "format"]].concat();
    match root.entries().find(|(key, _)| !known.contains(key)) {
        Some((_, item)) => Err(item.error(format!(
            "cannot be in an included file, which may have {}; move it to the scene",
            known.join(", ")
        ))),
        None => Ok(()),
    }
}

/// Each table of the included groups, with the name of its group and its own.
pub(super) fn tables<'a>(root: &Fields<'a>) -> Result<Vec<([&'a str; 2], Fields<'a>)>> {
    let mut all = Vec::new();
    for group in GROUPS {
        all.extend(root.named(group)?.into_iter().map(|(name, fields)| ([group, name], fields)));
    }
    Ok(all)
}

/// Puts the prefix on the names of what the file itself defines, where its keys use them.
fn references(root: &Fields, prefix: &str) -> Result<Vec<Assignment>> {
    let tables = tables(root)?;
    let mut users: Vec<_> =
        tables.iter().map(|(at, it)| (at.map(String::from), it.clone())).collect();
    let pairs = root.optional(PAIRS, |it| it.list("a list of tables"))?.unwrap_or_default();
    for (index, pair) in pairs.iter().enumerate() {
        users.push(([PAIRS.into(), index.to_string()], pair.any_table()?));
    }
    let mut edits = Vec::new();
    for (at, fields) in users {
        for (key, groups) in REFERENCES {
            let Some(item) = fields.get(key) else { continue };
            let mut value = item.node.clone();
            let names = match &mut value.value {
                Value::List(list) => list.iter_mut().map(|node| &mut node.value).collect(),
                one => vec![one],
            };
            for name in names {
                if let Value::Plain(toml::Value::String(name)) = name
                    && tables.iter().any(|([group, own], _)| own == name && groups.contains(group))
                {
                    name.insert_str(0, prefix);
                }
            }
            edits.push(Assignment { keys: [&at[..], &[key.into()]].concat(), value });
        }
    }
    Ok(edits)
}

/// Makes the paths that count from the folder `within` count from the one that holds it.
fn lead_paths(node: &mut Node, within: &Path) {
    match &mut node.value {
        Value::Plain(_) => {}
        Value::List(list) => list.iter_mut().for_each(|item| lead_paths(item, within)),
        Value::Table(table) => {
            for (key, item) in &mut table.entries {
                match &mut item.value {
                    Value::Plain(toml::Value::String(path)) if key == "file" => {
                        *path = within.join(&path).display().to_string();
                    }
                    _ => lead_paths(item, within),
                }
            }
        }
    }
}

fn rename(document: &mut Node, prefix: &str) -> Result<()> {
    let Value::Table(root) = &mut document.value else { return Ok(()) };
    for (_, group) in &mut root.entries {
        let Value::Table(group) = &mut group.value else { continue };
        for (name, table) in &mut group.entries {
            name.insert_str(0, prefix);
            if name.len() > LONGEST_KEY {
                return Err(table.place.origin().error(format!(
                    "the name {} is over the limit of {LONGEST_KEY} bytes; shorten its `prefix`",
                    quoted(name)
                )));
            }
        }
    }
    Ok(())
}

/// What is included comes after what is there.
fn merge(document: &mut Node, included: Node, include: &Item) -> Result<()> {
    let (Value::Table(root), Value::Table(included)) = (&mut document.value, included.value) else {
        return Ok(());
    };
    for (key, group) in included.entries.into_iter().filter(|(key, _)| key != "format") {
        let Some((_, own)) = root.entries.iter_mut().find(|(name, _)| *name == key) else {
            root.entries.push((key, group));
            continue;
        };
        match (&mut own.value, group.value) {
            (Value::List(own), Value::List(more)) => own.extend(more),
            (Value::Table(own), Value::Table(more)) => {
                for (name, table) in more.entries {
                    if let Some(first) = own.get(&name) {
                        return Err(include.error(format!(
                            "brings a second of the {key} named {}, after that of {}; rename one, \
                             or give another `prefix`",
                            quoted(&name),
                            first.place.origin()
                        )));
                    }
                    own.entries.push((name, table));
                }
            }
            // The scene's own has the wrong form, which its reader reports.
            _ => {}
        }
    }
    Ok(())
}
