//! A scene's keys and values, from a file or a program. Each knows where it was written.

use crate::limits::LONGEST_KEY;
use crate::text::{at, quoted};
use scree_core::{Origin, Result};
use std::cell::RefCell;
use std::panic::Location;
use std::rc::Rc;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub place: Place,
}

/// An [`Origin`] that is cheap to keep for each number of a long list.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub source: Rc<str>,
    pub line: Option<u64>,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Neither a list nor a table.
    Plain(toml::Value),
    List(Vec<Node>),
    Table(Box<Table>),
}

/// What the user wrote, and what reading it has added.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    pub entries: Vec<(String, Node)>,
    /// Defaults and full paths, for the resolved scene.
    pub spelled: RefCell<toml::Table>,
    /// The default of each key that has one, whether it was written or not.
    pub defaults: RefCell<toml::Table>,
    /// Stands for the contents of the file that the table's `file` or `from` names.
    pub digest: RefCell<Option<u128>>,
}

/// What a `[group.name]` table would say, from a program.
#[derive(Clone, Debug)]
pub struct NamedTable {
    pub group: &'static str,
    pub name: String,
    pub keys: toml::Table,
    /// The call that made it, which its errors blame.
    pub call: &'static Location<'static>,
}

/// How a table's `file` is written out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Files {
    ByPath,
    /// And keys that are at their default are left out, so that a later version can add keys.
    ByContents,
}

impl Place {
    pub(super) fn origin(&self) -> Origin {
        Origin { source: self.source.to_string(), line: self.line }
    }
}

impl Node {
    /// All of it at one place.
    pub(super) fn of(value: toml::Value, place: &Place) -> Self {
        let value = match value {
            toml::Value::Array(list) => {
                Value::List(list.into_iter().map(|item| Self::of(item, place)).collect())
            }
            toml::Value::Table(table) => {
                let entries = table.into_iter().map(|(key, item)| (key, Self::of(item, place)));
                Value::Table(Box::new(Table { entries: entries.collect(), ..Table::default() }))
            }
            plain => Value::Plain(plain),
        };
        Self { value, place: place.clone() }
    }

    pub(super) fn of_tables(start: toml::Table, tables: &[NamedTable]) -> Result<Self> {
        let mut root = Self::of(start.into(), &Place { source: "Mechanism".into(), line: None });
        for NamedTable { group, name, keys, call } in tables {
            let place = Place { source: call.file().into(), line: Some(call.line().into()) };
            check_length(name, &place)?;
            let Some(members) = root.table_at(group, &place) else { continue };
            if members.get(name).is_some() {
                return Err(place.origin().error(format!(
                    "the mechanism has two of its {group} named {}; rename one",
                    quoted(name)
                )));
            }
            members.entries.push((name.clone(), Self::of(keys.clone().into(), &place)));
        }
        Ok(root)
    }

    /// The table under `key`, made at `place` if need be. None if another value is in the way.
    pub(super) fn table_at(&mut self, key: &str, place: &Place) -> Option<&mut Table> {
        let Value::Table(table) = &mut self.value else { return None };
        let Value::Table(inner) = &mut table.entry(key, place).value else { return None };
        Some(inner)
    }

    pub(super) fn parse(text: &str, source: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |offset: usize| ends.partition_point(|&end| end < offset);
        let table = DeTable::parse(text).map_err(|error| {
            let index = line_of(error.span().map_or(0, |span| span.start));
            let line = text.lines().nth(index).unwrap_or_default().trim();
            at(source, index as u64 + 1).error(format!(
                "{} is not valid TOML: {}; {}",
                quoted(line),
                error.message(),
                syntax_remedy(line, error.message())
            ))
        })?;
        let source: Rc<str> = source.into();
        let place =
            |offset| Place { source: source.clone(), line: Some(line_of(offset) as u64 + 1) };
        Self::convert(DeValue::Table(table.into_inner()), 0, &place)
    }

    /// `place` tells where a byte offset is.
    pub(super) fn convert(
        value: DeValue,
        offset: usize,
        place: &dyn Fn(usize) -> Place,
    ) -> Result<Self> {
        let too_large =
            || place(offset).origin().error("this number is too large; use a smaller one");
        let value = match value {
            DeValue::String(text) => Value::Plain(text.as_ref().into()),
            DeValue::Boolean(flag) => Value::Plain(flag.into()),
            DeValue::Datetime(time) => Value::Plain(time.to_string().into()),
            DeValue::Integer(number) => Value::Plain(
                i64::from_str_radix(number.as_str(), number.radix())
                    .map_err(|_| too_large())?
                    .into(),
            ),
            DeValue::Float(number) => {
                Value::Plain(number.as_str().parse::<f64>().map_err(|_| too_large())?.into())
            }
            DeValue::Array(list) => {
                let mut nodes = Vec::new();
                for item in list {
                    let start = item.span().start;
                    nodes.push(Self::convert(item.into_inner(), start, place)?);
                }
                Value::List(nodes)
            }
            DeValue::Table(table) => {
                let mut entries = Vec::new();
                for (key, item) in table {
                    check_length(key.get_ref(), &place(key.span().start))?;
                    let node = Self::convert(item.into_inner(), key.span().start, place)?;
                    entries.push((key.into_inner().into_owned(), node));
                }
                Value::Table(Box::new(Table { entries, ..Table::default() }))
            }
        };
        Ok(Self { value, place: place(offset) })
    }

    pub(super) fn to_toml(&self, files: Files) -> toml::Value {
        match &self.value {
            Value::Plain(value) => value.clone(),
            Value::List(list) => {
                list.iter().map(|node| node.to_toml(files)).collect::<Vec<_>>().into()
            }
            Value::Table(table) => table.to_toml(files).into(),
        }
    }
}

impl Table {
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The entry under `key`, which is made an empty table at `place` if there is none.
    pub(super) fn entry(&mut self, key: &str, place: &Place) -> &mut Node {
        let index = self.entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            self.entries.push((key.into(), Node::of(toml::Table::new().into(), place)));
            self.entries.len() - 1
        });
        &mut self.entries[index].1
    }

    pub(super) fn to_toml(&self, files: Files) -> toml::Table {
        let written = self.entries.iter().map(|(key, node)| (key.clone(), node.to_toml(files)));
        let mut table: toml::Table = written.chain(self.spelled.borrow().clone()).collect();
        if files == Files::ByPath {
            return table;
        }
        let defaults = self.defaults.borrow();
        table.retain(|key, value| defaults.get(key).map(canonical) != Some(canonical(value)));
        if let Some(digest) = *self.digest.borrow() {
            // The digest is of the contents in metres.
            table.remove("units");
            table.remove("from");
            table.insert("file".into(), format!("contents {digest:032x}").into());
        }
        table
    }
}

fn check_length(name: &str, place: &Place) -> Result<()> {
    if name.len() > LONGEST_KEY {
        return Err(place.origin().error(format!(
            "the name {} is over the limit of {LONGEST_KEY} bytes; shorten it",
            quoted(name)
        )));
    }
    Ok(())
}

/// Calls `each` with the dotted key of every value under `key` that holds no table.
pub(super) fn leaves(
    key: String,
    value: &toml::Value,
    each: &mut impl FnMut(String, &toml::Value),
) {
    match value {
        toml::Value::Table(table) => {
            table.iter().for_each(|(name, item)| leaves(format!("{key}.{name}"), item, each));
        }
        toml::Value::Array(list) if list.iter().any(toml::Value::is_table) => {
            (0..).zip(list).for_each(|(at, item)| leaves(format!("{key}.{at}"), item, each));
        }
        _ => each(key, value),
    }
}

/// Writes `1`, `1.0` and `1e0` alike, and in a way that no library's version can change.
pub(super) fn canonical(value: &toml::Value) -> String {
    match value {
        toml::Value::Float(number) => (number + 0.0).to_string(),
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(list) => {
            format!("[{}]", list.iter().map(canonical).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Among the keys, a number is a place in a list.
pub(super) fn number_at<'a>(
    scene: &toml::Table,
    mut keys: impl Iterator<Item = &'a str>,
) -> Option<f64> {
    let first = scene.get(keys.next()?)?;
    let value = keys.try_fold(first, |value, key| match value {
        toml::Value::Array(list) => list.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })?;
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

/// The likely slip behind a syntax error.
fn syntax_remedy(line: &str, message: &str) -> &'static str {
    let value = line.split_once('=').map_or("", |(_, value)| value.trim());
    if message.contains("duplicate") {
        "keep one of the two, or write a list's tables with double brackets, as in [[stages]]"
    } else if line.contains(['\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}', '\u{2212}', '\u{a0}'])
    {
        "retype its quotes, minus signs and spaces as plain ones"
    } else if value.contains('\\') {
        "write paths with / between folders"
    } else if value.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        "write numbers like 0.5 or 5e-1, in SI units and without a unit's name"
    } else {
        "write key = value, with text in \"quotes\" and lists in [brackets]"
    }
}
