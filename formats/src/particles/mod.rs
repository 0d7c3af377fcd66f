//! Particle files: CSV, plain columns and those of LAMMPS, read as a stream so that no rank holds the bed.

mod columns;
mod histories;
mod lammps;
mod layout;
mod options;
mod preamble;
mod rows;
mod sizes;
#[cfg(test)]
mod tests;
mod unnamed;

pub(crate) use columns::{Column, UNITS, fault as fault_of_columns};
pub(crate) use options::{Frame, Options};
pub(crate) use sizes::LARGEST_LIKELY_RADIUS;

use crate::text::{at, quoted, suggestion};
use layout::Layout;
use rows::PassedOver;
use scree_core::model::{BodyList, HistoryPart, ListedBody};
use scree_core::{Error, Result};
use sizes::Sizes;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use xxhash_rust::xxh3::Xxh3;

#[derive(Debug)]
pub(crate) struct ParticleFile {
    path: PathBuf,
    source: String,
    layout: Layout,
    options: Options,
    /// Of the bodies that the first reading found; later ones must agree.
    digest: OnceLock<u128>,
    /// Some of the cells that it found in the `kind` column.
    kinds: OnceLock<BTreeSet<String>>,
}

impl ParticleFile {
    /// Looks at the top of the file. Faults further down show when it is visited.
    pub(crate) fn open(path: &Path, options: Options) -> Result<Self> {
        let layout = Layout::detect(path, &options)?;
        let source = path.display().to_string();
        let (digest, kinds) = Default::default();
        Ok(Self { path: path.into(), source, layout, options, digest, kinds })
    }

    pub(crate) fn has(&self, column: Column) -> bool {
        self.layout.has(column)
    }

    pub(crate) fn is_dump(&self) -> bool {
        self.layout.block.as_ref().is_some_and(|block| block.is_dump)
    }

    /// Warns of what a first reading has shown.
    fn warn(&self, passed_over: &PassedOver, sizes: &Sizes) {
        let Self { source, layout, options, .. } = self;
        let PassedOver { absent, marked, kinds } = passed_over;
        if let Some((count, line)) = marked {
            tracing::warn!(
                "{}: {count} lines from here on look like bodies, but start as comments do and are \
                 not read; put their first cells in quotes to have them read",
                at(source, *line)
            );
        }
        if kinds.len() > 1 && options.only.is_none() {
            let [first, second] =
                [kinds.first(), kinds.last()].map(|it| quoted(it.map_or("", |it| it)));
            tracing::warn!(
                "{source}: rows of several kinds, such as {first} and {second}, all become one; \
                 give each a table with `only`, or \"skip\" that column with `columns`"
            );
        }
        if *absent > 0 {
            tracing::warn!("{source}: skipped {absent} rows of radius 0");
        }
        let stated = options.per_metre.is_some() || layout.states_units;
        let mismatch = sizes.unit_mismatch(options, layout.per_metre(), stated);
        if let Some(mismatch) = mismatch.filter(|_| !options.clump) {
            tracing::warn!("{source}: the units look wrong: {mismatch}");
        }
    }

    /// The remedy for an `only` that no row has.
    pub(crate) fn suggest_kind(&self, only: &str) -> String {
        match self.kinds.get().filter(|kinds| !kinds.is_empty()) {
            Some(kinds) => suggestion(only, kinds.iter().map(String::as_str)),
            None => "its `kind` column is empty".into(),
        }
    }

    pub(crate) fn states_units(&self) -> bool {
        self.layout.states_units
    }

    /// Stands for the bodies, however they were written. There is one after the first visit.
    pub(crate) fn digest(&self) -> Option<u128> {
        self.digest.get().copied()
    }
}

impl BodyList for ParticleFile {
    fn source(&self) -> &str {
        &self.source
    }

    fn visit(&self, each: &mut dyn FnMut(ListedBody)) -> Result<()> {
        let (mut hash, mut sizes) = (Xxh3::new(), Sizes::NONE);
        let passed_over = rows::visit(&self.path, &self.layout, &self.options, &mut |body, _| {
            hash.update(&body.id.to_le_bytes());
            let vectors = body.position.iter().chain(&body.velocity).chain(&body.spin);
            vectors.chain([&body.radius]).for_each(|value| hash.update(&value.to_le_bytes()));
            if self.options.shaped {
                hash.update(body.orientation.map(f64::to_le_bytes).as_flattened());
            }
            sizes.add(&body);
            each(body);
        })?;
        if self.digest().is_none() {
            self.warn(&passed_over, &sizes);
            self.kinds.get_or_init(|| passed_over.kinds);
        }
        if *self.digest.get_or_init(|| hash.digest128()) != hash.digest128() {
            return Err(Error::BadInput(format!(
                "{}: changed while it was being read; run again once it is complete",
                self.source
            )));
        }
        Ok(())
    }

    fn visit_histories(&self, each: &mut dyn FnMut(u64, HistoryPart, f64)) -> Result<()> {
        if !self.layout.columns.iter().any(|column| matches!(column, Column::History(_))) {
            return Ok(());
        }
        let read = rows::visit(&self.path, &self.layout, &self.options, &mut |body, history| {
            history.iter().for_each(|&(part, value)| each(body.id, part, value));
        });
        read.map(drop)
    }
}
