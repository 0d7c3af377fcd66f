//! Collision groups: `groups` and `ignores` of particles, walls, bodies and plates.

use super::fields::{Fields, Item};
use scree_core::Result;
use scree_core::model::Filter;

pub(super) const KEYS: [&str; 2] = ["groups", "ignores"];

/// The groups that anything is in, in the order of their bits.
pub(super) struct Groups<'a>(Vec<&'a str>);

impl<'a> Groups<'a> {
    pub(super) fn read(root: &Fields<'a>) -> Result<Self> {
        let mut known = Vec::new();
        for tables in ["particles", "walls", "bodies", "plates"] {
            for (_, fields) in root.named(tables)? {
                for item in names(&fields, "groups")? {
                    let name = item.label(item.text()?)?;
                    if known.contains(&name) {
                        continue;
                    }
                    if known.len() == u64::BITS as usize {
                        return Err(item.error("is a 65th group; a scene may have 64"));
                    }
                    known.push(name);
                }
            }
        }
        Ok(Self(known))
    }

    pub(super) fn of(&self, fields: &Fields) -> Result<Filter> {
        let bits = |key| {
            let bit = |item: &Item| Ok(1 << item.one_of("group", self.0.iter().copied())?);
            names(fields, key)?.iter().try_fold(0, |all, item| bit(item).map(|bit: u64| all | bit))
        };
        Ok(Filter { groups: bits("groups")?, ignores: bits("ignores")? })
    }
}

/// A list of names, or one alone.
fn names<'a>(fields: &Fields<'a>, key: &str) -> Result<Vec<Item<'a>>> {
    match fields.get(key) {
        None => Ok(Vec::new()),
        Some(item) if item.as_text().is_some() => Ok(vec![item]),
        Some(item) => item.list("a list of names, as in [\"wheels\"]"),
    }
}
