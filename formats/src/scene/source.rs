//! Where a scene's keys come from.

use super::FORMAT;
use super::document::{NamedTable, Node};
use crate::limits::SCENE;
use crate::text;
use scree_core::Result;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A scene before any override. It is kept, so that a run can read it again with changes.
#[derive(Clone, Debug)]
pub struct Source {
    keys: Arc<Keys>,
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
        Self { keys: Arc::new(keys), folder: path.parent().unwrap_or(Path::new("")).into() }
    }

    /// Tables that a program has made. They get one stage, which does not end.
    pub fn tables(tables: &[NamedTable]) -> Self {
        Self { keys: Arc::new(Keys::Tables(tables.into())), folder: PathBuf::new() }
    }

    /// One whose paths stay the same if the process changes its folder.
    pub(super) fn anchored(self) -> Self {
        Self {
            folder: std::path::absolute(Path::new(".").join(&self.folder)).unwrap_or(self.folder),
            ..self
        }
    }

    pub(super) fn document(&self) -> Result<Node> {
        let mut document = match &*self.keys {
            Keys::Text { text, name } => Node::parse(text, name)?,
            Keys::Tables(tables) => {
                let mut start = toml::toml! { stages = [{ duration = 1e12 }] };
                start.insert("format".into(), (FORMAT as i64).into());
                Node::of_tables(start, tables)?
            }
        };
        // Their defaults are spelled out even if the user wrote none of their keys.
        for key in ["solver", "domain", "output"] {
            document.table_at(key, &document.place.clone());
        }
        Ok(document)
    }
}
