//! `--set KEY=VALUE` options.

use super::document::{Node, Place, Value};
use crate::text::{quoted, suggestion};
use scree_core::Result;
use toml::de::{DeTable, DeValue};

/// Changes the document as `option` says. What it puts there blames the option in messages.
pub(super) fn apply(root: &mut Node, option: &str) -> Result<()> {
    let place = Place { source: format!("--set {option}").into(), line: None };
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
    let mut node = root;
    for key in &keys {
        node = descend(node, key, &place)?;
    }
    *node = Node::convert(value, 0, &|_| place.clone())?;
    Ok(())
}

/// The parts of a TOML key, in which `stages[0]` stands for `stages.0`.
fn dotted_key(text: &str) -> Option<Vec<String>> {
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
    parse(text).or_else(|| parse(&text.replace('[', ".").replace(']', "")))
}

fn descend<'a>(node: &'a mut Node, key: &str, place: &Place) -> Result<&'a mut Node> {
    match &mut node.value {
        Value::Table(table) => Ok(table.entry(key, place)),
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
