//! Particle files: CSV, plain columns and those of LAMMPS, read as a stream so that no rank holds the bed.

mod columns;
mod lammps;
mod layout;
mod options;
mod rows;
#[cfg(test)]
mod tests;
mod units;

pub(crate) use columns::{Column, UNITS, fault as fault_of_columns};
pub(crate) use options::{Frame, Options};

use layout::Layout;
use scree_core::model::{BodyList, ListedBody};
use scree_core::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use units::Sizes;
use xxhash_rust::xxh3::Xxh3;

#[derive(Debug)]
pub(crate) struct ParticleFile {
    path: PathBuf,
    source: String,
    layout: Layout,
    options: Options,
    /// Of the bodies that the first reading found; later ones must agree.
    digest: OnceLock<u128>,
}

impl ParticleFile {
    /// Looks at the top of the file. Faults further down show when it is visited.
    pub(crate) fn open(path: &Path, options: Options) -> Result<Self> {
        let layout = Layout::detect(path, &options)?;
        let source = path.display().to_string();
        Ok(Self { path: path.into(), source, layout, options, digest: OnceLock::new() })
    }

    pub(crate) fn has(&self, column: Column) -> bool {
        self.layout.has(column)
    }

    pub(crate) fn is_dump(&self) -> bool {
        self.layout.block.as_ref().is_some_and(|block| block.is_dump)
    }

    /// Warns of what a first reading has shown.
    fn warn(&self, absent: u64, sizes: &Sizes) {
        let Self { source, layout, options, .. } = self;
        if absent > 0 {
            tracing::warn!("{source}: skipped {absent} rows of radius 0");
        }
        let stated = options.per_metre.is_some() || layout.states_units;
        if let Some(mismatch) = sizes.unit_mismatch(options, layout.per_metre(), stated) {
            tracing::warn!("{source}: the units look wrong: {mismatch}");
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
        let absent = rows::visit(&self.path, &self.layout, &self.options, &mut |body| {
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
            self.warn(absent, &sizes);
        }
        if *self.digest.get_or_init(|| hash.digest128()) != hash.digest128() {
            return Err(Error::BadInput(format!(
                "{}: changed while it was being read; run again once it is complete",
                self.source
            )));
        }
        Ok(())
    }
}
