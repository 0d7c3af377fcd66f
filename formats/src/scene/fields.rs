//! Typed reading of a document, with messages that name the key and its place.

use super::document::{Node, Table, Value};
use crate::limits::{LARGEST_NUMBER, most_tables};
use crate::text::{quoted, suggestion};
use scree_core::{Error, Origin, Result, Vec3};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// A value with its dotted key.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub node: &'a Node,
    key: String,
}

/// A table with its dotted key.
#[derive(Clone)]
pub(super) struct Fields<'a> {
    pub item: Item<'a>,
    pub table: &'a Table,
}

impl<'a> Item<'a> {
    pub(super) fn root(node: &'a Node) -> Self {
        Self { node, key: String::new() }
    }

    fn child(&self, name: impl Display, node: &'a Node) -> Self {
        let dot = if self.key.is_empty() { "" } else { "." };
        Self { node, key: format!("{}{dot}{name}", self.key) }
    }

    pub(super) fn origin(&self) -> Origin {
        self.node.place.origin()
    }

    /// `predicate` goes on from the key, as in "must be positive".
    pub(super) fn error(&self, predicate: impl Display) -> Error {
        let subject = if self.key.is_empty() { "the scene".into() } else { quoted(&self.key) };
        self.origin().error(format!("{subject} {predicate}"))
    }

    pub(super) fn must_be(&self, wanted: impl Display) -> Error {
        let found = match &self.node.value {
            Value::Plain(toml::Value::String(text)) => format!("the text {}", quoted(text)),
            Value::Plain(toml::Value::Float(number)) => format!("{number:?}"),
            Value::Plain(value) => value.to_string(),
            Value::List(list) => format!("a list of {}", list.len()),
            Value::Table(_) => "a table".into(),
        };
        self.error(format!("is {found}; it must be {wanted}"))
    }

    fn plain(&self) -> Option<&'a toml::Value> {
        match &self.node.value {
            Value::Plain(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn as_text(&self) -> Option<&'a str> {
        self.plain()?.as_str()
    }

    pub(super) fn text(&self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.must_be("text in quotes"))
    }

    /// Text that names something in results and messages.
    pub(super) fn label(&self, name: &'a str) -> Result<&'a str> {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(self.error("needs a name that is not blank and has no control characters"));
        }
        Ok(name)
    }

    pub(super) fn flag(&self) -> Result<bool> {
        self.plain().and_then(toml::Value::as_bool).ok_or_else(|| self.must_be("true or false"))
    }

    pub(super) fn number(&self) -> Result<f64> {
        let number = match self.plain() {
            Some(&toml::Value::Integer(number)) => number as f64,
            Some(&toml::Value::Float(number)) if number.is_finite() => number,
            _ => return Err(self.must_be("a finite number")),
        };
        if number.abs() > LARGEST_NUMBER {
            return Err(self.must_be(format!("no larger than {LARGEST_NUMBER:e}")));
        }
        Ok(number)
    }

    pub(super) fn positive(&self) -> Result<f64> {
        match self.number()? {
            ..=0.0 => Err(self.must_be("positive")),
            tiny if tiny < 1e-30 => Err(self.must_be("at least 1e-30")),
            number => Ok(number),
        }
    }

    pub(super) fn not_negative(&self) -> Result<f64> {
        match self.number()? {
            ..0.0 => Err(self.must_be("0 or more")),
            number => Ok(number),
        }
    }

    /// `meaning` follows the range in a message: a unit or a reminder.
    pub(super) fn within(&self, range: RangeInclusive<f64>, meaning: &str) -> Result<f64> {
        let number = if *range.start() > 0.0 { self.positive()? } else { self.number()? };
        if !range.contains(&number) {
            return Err(self.must_be(format!(
                "from {:?} to {:?}{meaning}",
                range.start(),
                range.end()
            )));
        }
        Ok(number)
    }

    /// A whole number, which may be written like `1e6`.
    pub(super) fn whole(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let number = match self.plain() {
            Some(&toml::Value::Integer(number)) => u64::try_from(number).ok(),
            Some(&toml::Value::Float(number)) if number.fract() == 0.0 && number >= 0.0 => {
                Some(number as u64)
            }
            _ => None,
        };
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.must_be(format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// `wanted` describes the list in a message.
    pub(super) fn list(&self, wanted: &str) -> Result<Vec<Self>> {
        match &self.node.value {
            Value::List(list) => {
                Ok(list.iter().enumerate().map(|(index, node)| self.child(index, node)).collect())
            }
            _ => Err(self.must_be(wanted)),
        }
    }

    /// Refuses a value that stands for more than `most` of `things`.
    pub(super) fn at_most(&self, most: usize, found: usize, things: &str) -> Result<()> {
        if found > most {
            return Err(
                self.error(format!("has {found} {things}, over the limit of {most}; use fewer"))
            );
        }
        Ok(())
    }

    /// A list of exactly `N` values that `read` accepts.
    pub(super) fn array<T, const N: usize>(
        &self,
        wanted: &str,
        read: impl Fn(&Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let values = self.list(wanted)?.iter().map(read).collect::<Result<Vec<T>>>()?;
        values.try_into().map_err(|_| self.must_be(wanted))
    }

    pub(super) fn vector(&self) -> Result<Vec3> {
        self.array("three numbers, [x, y, z]", Self::number).map(Vec3::from)
    }

    /// Of unit length.
    pub(super) fn direction(&self) -> Result<Vec3> {
        let unit = self.vector()?.try_normalize(1e-100);
        unit.ok_or_else(|| self.error("has no direction; give one like [0, 0, 1]"))
    }

    /// The index of this text among the names of the scene's `things`.
    pub(super) fn one_of<'n>(
        &self,
        things: &str,
        names: impl IntoIterator<Item = &'n str> + Clone,
    ) -> Result<usize> {
        self.look_up(self.text()?, things, names)
    }

    pub(super) fn look_up<'n>(
        &self,
        name: &str,
        things: &str,
        names: impl IntoIterator<Item = &'n str> + Clone,
    ) -> Result<usize> {
        names.clone().into_iter().position(|known| known == name).ok_or_else(|| {
            self.error(format!(
                "names the unknown {things} {}; {}",
                quoted(name),
                suggestion(name, names)
            ))
        })
    }

    /// The value that this text stands for.
    pub(super) fn choice<T: Copy>(&self, things: &str, choices: &[(&str, T)]) -> Result<T> {
        Ok(choices[self.one_of(things, choices.iter().map(|(name, _)| *name))?].1)
    }

    /// A table whose keys are not checked yet.
    pub(super) fn any_table(&self) -> Result<Fields<'a>> {
        match &self.node.value {
            Value::Table(table) => Ok(Fields { item: self.clone(), table }),
            _ => Err(self.must_be(format!("a table, as under [{}]", self.key))),
        }
    }

    /// A table that has no keys but `known`.
    pub(super) fn table(&self, known: &[&str]) -> Result<Fields<'a>> {
        let fields = self.any_table()?;
        fields.allow(known)?;
        Ok(fields)
    }
}

impl<'a> Fields<'a> {
    pub(super) fn entries(&self) -> impl Iterator<Item = (&'a str, Item<'a>)> {
        self.table.entries.iter().map(|(key, node)| (key.as_str(), self.item.child(key, node)))
    }

    pub(super) fn allow(&self, known: &[&str]) -> Result<()> {
        let Some((key, item)) = self.entries().find(|(key, _)| !known.contains(key)) else {
            return Ok(());
        };
        let remedy = match key {
            "format" | "gravity" | "seed" => "move it above the first [table]".into(),
            _ => suggestion(key, known.iter().copied()),
        };
        Err(item.origin().error(format!("unknown key {}; {remedy}", quoted(&item.key))))
    }

    /// Refuses any of `keys`, for the reason in `predicate`.
    pub(super) fn forbid(&self, keys: &[&str], predicate: &str) -> Result<()> {
        keys.iter().find_map(|key| self.get(key)).map_or(Ok(()), |item| Err(item.error(predicate)))
    }

    pub(super) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.table.get(key).map(|node| self.item.child(key, node))
    }

    /// `example` is a value to show in the remedy.
    pub(super) fn need(&self, key: &str, example: &str) -> Result<Item<'a>> {
        self.get(key).ok_or_else(|| {
            self.item.error(format!("lacks `{key}`; add it, as in {key} = {example}"))
        })
    }

    pub(super) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Item<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// Reads a key, or else its default, which then shows in the resolved scene.
    pub(super) fn or<T>(
        &self,
        key: &str,
        default: impl Into<toml::Value>,
        read: impl FnOnce(&Item) -> Result<T>,
    ) -> Result<T> {
        let default = default.into();
        self.table.defaults.borrow_mut().insert(key.into(), default.clone());
        if let Some(item) = self.get(key) {
            return read(&item);
        }
        self.spell(key, default.clone());
        let node = Node::of(default, &self.item.node.place);
        read(&Item { node: &node, key: key.into() })
    }

    /// Sets what the resolved scene says for `key`.
    pub(super) fn spell(&self, key: &str, value: impl Into<toml::Value>) {
        self.table.spelled.borrow_mut().insert(key.into(), value.into());
    }

    /// The `[key.NAME]` tables in the order written.
    pub(super) fn named(&self, key: &str) -> Result<Vec<(&'a str, Fields<'a>)>> {
        let Some(group) = self.get(key) else { return Ok(Vec::new()) };
        let misplaced = |item: &Item| item.must_be(format!("a named table, as under [{key}.NAME]"));
        let group = group.any_table().map_err(|_| misplaced(&group))?;
        group.item.at_most(most_tables(key), group.table.entries.len(), "tables")?;
        let member = |(name, item): (&'a str, Item<'a>)| {
            Ok((item.label(name)?, item.any_table().map_err(|_| misplaced(&item))?))
        };
        group.entries().map(member).collect()
    }

    /// The `[[key]]` tables.
    pub(super) fn listed(&self, key: &str, known: &[&str]) -> Result<Vec<Fields<'a>>> {
        let Some(list) = self.get(key) else { return Ok(Vec::new()) };
        let tables = list.list(&format!("a list of tables, each under [[{key}]]"))?;
        list.at_most(most_tables(key), tables.len(), "tables")?;
        tables.iter().map(|item| item.table(known)).collect()
    }

    /// The path that `file` names, from the scene's `folder`.
    pub(super) fn file(&self, folder: &Path, example: &str) -> Result<PathBuf> {
        let item = self.need("file", example)?;
        let written = item.text()?;
        // A scene written on Windows has backslashes between folders.
        let [path, from_windows] = [folder.join(written), folder.join(written.replace('\\', "/"))];
        let Some(path) = [&path, &from_windows].into_iter().find(|path| path.is_file()) else {
            return Err(item.error(format!(
                "names {}, but {} is not a file; give its path from the scene's folder, with / \
                 between folders",
                quoted(written),
                path.display().to_string().escape_debug()
            )));
        };
        let full = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        self.spell("file", full.display().to_string());
        Ok(path.clone())
    }
}
