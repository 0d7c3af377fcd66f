//! Where a scene's keys come from.

use super::FORMAT;
use super::document::{NamedTable, Node};
use super::includes::{self, Texts};
use super::remembered::{Override, Overrides};
use crate::limits::SCENE;
use crate::text;
use scree_core::Result;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A scene before any override. It is kept, so that a run can read it again with changes.
#[derive(Clone, Debug)]
pub struct Source {
    keys: Arc<Keys>,
    included: Arc<Texts>,
    /// What its paths count from.
    pub(super) folder: PathBuf,
}

#[derive(Debug)]
enum Keys {
    /// `name` stands for it in messages.
    Text {
        text: String,
        name: String,
    },
    Tables(Vec<NamedTable>),
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        Ok(Self::text(&text::read(path, SCENE)?, path))
    }

    /// As if `text` were in the file at `path`.
    pub fn text(text: &str, path: &Path) -> Self {
        let keys = Keys::Text { text: text.into(), name: path.display().to_string() };
        let folder = path.parent().unwrap_or(Path::new("")).into();
        Self { keys: Arc::new(keys), included: Arc::default(), folder }
    }

    /// Tables that a program has made. They get one stage, which does not end.
    pub fn tables(tables: &[NamedTable]) -> Self {
        Self {
            keys: Arc::new(Keys::Tables(tables.into())),
            included: Arc::default(),
            folder: PathBuf::new(),
        }
    }

    /// One whose paths stay the same if the process changes its folder.
    pub(super) fn anchored(self) -> Self {
        Self {
            folder: std::path::absolute(Path::new(".").join(&self.folder)).unwrap_or(self.folder),
            ..self
        }
    }

    /// With all that it includes. Of the overrides, only those of `[include]` have their effect.
    pub(super) fn document(&self, stored: &[Override], options: &[String]) -> Result<Node> {
        let mut document = match &*self.keys {
            Keys::Text { text, name } => Node::parse(text, name)?,
            Keys::Tables(tables) => {
                let mut start = toml::toml! { stages = [{ duration = 1e12 }] };
                start.insert("format".into(), (FORMAT as i64).into());
                Node::of_tables(start, tables)?
            }
        };
        let changes = Overrides::of_includes(&document, stored, options)?;
        includes::expand(&mut document, &changes, &self.folder, &self.included)?;
        // Their defaults are spelled out even if the user wrote none of their keys.
        for key in ["solver", "domain", "output"] {
            document.table_at(key, &document.place.clone());
        }
        Ok(document)
    }
}
