//! `--set KEY=VALUE` options.

use super::document::{Node, Place, Value};
use crate::text::{quoted, suggestion};
use scree_core::Result;
use toml::de::{DeTable, DeValue};

/// A value for the place that a path of keys names.
#[derive(Clone, Debug)]
pub(super) struct Assignment {
    /// Never empty.
    pub keys: Vec<String>,
    pub value: Node,
}

impl Assignment {
    pub(super) fn apply(&self, root: &mut Node) -> Result<()> {
        let place = &self.value.place;
        *self.keys.iter().try_fold(root, |node, key| descend(node, key, place))? =
            self.value.clone();
        Ok(())
    }

    /// What the document has in its place.
    pub(super) fn target<'a>(&self, root: &'a Node) -> Option<&'a Node> {
        self.keys.iter().try_fold(root, |node, key| match &node.value {
            Value::Table(table) => table.get(key),
            Value::List(list) => list.get(position(list, key).ok()?),
            Value::Plain(_) => None,
        })
    }
}

/// What it puts into a document blames the option in messages.
pub(super) fn parse(option: &str) -> Result<Assignment> {
    let place = Place { source: format!("--set {}", shortened(option)).into(), line: None };
    // A quoted name may hold an equals sign, so each one is tried in turn.
    let split = |(at, _)| Some((dotted_key(&option[..at])?, option[at + 1..].trim()));
    let (keys, text) = option.match_indices('=').find_map(split).ok_or_else(|| {
        place.origin().error("write a dotted key and a value, as in --set solver.max_overlap=0.001")
    })?;
    let value = match DeValue::parse(text) {
        Ok(value) => value.into_inner(),
        Err(_) if !text.is_empty() && !text.starts_with(['[', '{', '"', '\'']) => {
            DeValue::String(text.into())
        }
        Err(error) => {
            return Err(place.origin().error(format!(
                "the value is not valid TOML: {}; write it as in a scene, and quote the whole \
                 option for the shell",
                error.message()
            )));
        }
    };
    Ok(Assignment { keys, value: Node::convert(value, 0, &|_| place.clone())? })
}

/// An option for a message. It may hold a whole r-z table.
pub(super) fn shortened(option: &str) -> String {
    const LONGEST: usize = 200;
    match option.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &option[..end]),
        None => option.into(),
    }
}

/// The parts of a TOML key, in which `stages[0]` stands for `stages.0`.
pub(super) fn dotted_key(text: &str) -> Option<Vec<String>> {
    let parse = |text: &str| {
        let line = format!("{text} = 0");
        let mut value = DeValue::Table(DeTable::parse(&line).ok()?.into_inner());
        let mut keys = Vec::new();
        while let DeValue::Table(table) = value {
            let (key, inner) = table.into_iter().next()?;
            keys.push(key.into_inner().into_owned());
            value = inner.into_inner();
        }
        Some(keys)
    };
    let keys = parse(text).or_else(|| parse(&text.replace('[', ".").replace(']', "")));
    keys.filter(|keys| !keys.is_empty())
}

fn descend<'a>(node: &'a mut Node, key: &str, place: &Place) -> Result<&'a mut Node> {
    match &mut node.value {
        Value::Table(table) => {
            // An earlier reading may have spelled out the value that is now replaced.
            table.spelled.get_mut().remove(key);
            Ok(table.entry(key, place))
        }
        Value::List(list) => {
            let index = position(list, key).map_err(|fault| place.origin().error(fault))?;
            if index == list.len() {
                list.push(Node::of(toml::Table::new().into(), place));
            }
            Ok(&mut list[index])
        }
        Value::Plain(value) => Err(place.origin().error(format!(
            "{} is sought inside the single value {value}; set that value as a whole",
            quoted(key)
        ))),
    }
}

/// Where `key`, an index or an entry's name, is in a list. One past the end adds an entry.
fn position(list: &[Node], key: &str) -> std::result::Result<usize, String> {
    fn name(node: &Node) -> Option<&str> {
        let Value::Table(table) = &node.value else { return None };
        let Value::Plain(name) = &table.get("name")?.value else { return None };
        name.as_str()
    }
    let named: Vec<_> = (0..list.len()).filter(|&index| name(&list[index]) == Some(key)).collect();
    let names: Vec<_> = list.iter().filter_map(name).collect();
    match (key.parse::<usize>(), &named[..]) {
        (Ok(index), _) if index <= list.len() => Ok(index),
        (_, &[index]) => Ok(index),
        (_, [_, ..]) => {
            Err(format!("several entries are named {}; use an index from 0", quoted(key)))
        }
        (Err(_), []) if !names.is_empty() => {
            Err(format!("no entry is named {}; {}", quoted(key), suggestion(key, names)))
        }
        _ => Err(format!("the list has no entry {}; its {} count from 0", quoted(key), list.len())),
    }
}
