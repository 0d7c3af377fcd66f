//! Reads local and global problems, and trusts nothing in them.

use super::{COLUMNS, ROWS};
use crate::durable::gist;
use crate::limits::{MOST_FCLIB_NUMBERS, NUMBERS_A_BYTE};
use hdf5::types::TypeDescriptor;
use hdf5::{File, H5Type};
use scree_core::solver::{Cone, CooMatrix, CsrMatrix, Irreducible, Problem, reduce};
use scree_core::{Error, Result, Vec3};
use std::fmt::Display;
use std::path::Path;

/// The square of a larger number, and sums of those, could overflow.
const LARGEST: f64 = 1e100;

/// By how much of its diagonal a mass matrix may miss being symmetric, from rounding in a file.
const MASS_ASYMMETRY: f64 = 1e-9;

/// A global problem is reduced to a local one.
pub fn read(path: &Path) -> Result<Problem> {
    let bad = |why: String| Error::BadInput(format!("{}: {why}", path.display()));
    if !path.metadata().map_err(|error| bad(error.to_string()))?.is_file() {
        return Err(bad("this is not a file; name an FCLIB problem".into()));
    }
    let file = crate::h5::open(path).map_err(|error| {
        bad(format!("cannot be read as HDF5, which an FCLIB problem is: {}", gist(&error)))
    })?;
    let found = |root: &&str| file.link_exists(root);
    let Some(root) = ["/fclib_local", "/fclib_global"].into_iter().find(found) else {
        return Err(bad(match file.link_exists("/fclib_global_rolling") {
            true => "/fclib_global_rolling: rolling friction is not supported; a problem must be \
                     in /fclib_local or /fclib_global"
                .into(),
            false => "has neither /fclib_local nor /fclib_global, so it is not FCLIB".into(),
        }));
    };
    Source { path, file, root }.problem()
}

struct Source<'a> {
    path: &'a Path,
    file: File,
    root: &'static str,
}

impl Source<'_> {
    fn problem(&self) -> Result<Problem> {
        let dimensions = self.integer("spacedim")?;
        if dimensions != 3 {
            let why = format!("is {dimensions}; only 3, a normal and two tangents, is supported");
            return Err(self.error("spacedim", why));
        }
        if let Some(name) = ["V", "R", "G"].into_iter().find(|name| self.has(name)) {
            return Err(self.error(name, "problems with equality constraints are not supported"));
        }
        let frictions = self.reals("vectors/mu")?;
        if let Some(at) = frictions.iter().position(|&friction| friction < 0.0) {
            return Err(self.error("vectors/mu", format!("entry {at} is a negative friction")));
        }
        let unknowns = 3 * frictions.len();
        let (delassus, free) = if self.root == "/fclib_local" {
            self.local(unknowns)?
        } else {
            self.global(unknowns)?
        };
        Ok(Problem {
            delassus,
            free: free.chunks_exact(3).map(Vec3::from_column_slice).collect(),
            cones: frictions.into_iter().map(Cone::with_friction).collect(),
        })
    }

    fn local(&self, unknowns: usize) -> Result<(CsrMatrix<f64>, Vec<f64>)> {
        let q = self.contact_vector("vectors/q", unknowns)?;
        let w = self.matrix("W", [(unknowns, "vectors/q"); 2])?;
        let diagonal = w.diagonal_as_csr();
        let noise = 1e-12 * diagonal.values().iter().fold(0.0, |most: f64, &entry| most.max(entry));
        if let Some((row, ..)) = diagonal.triplet_iter().find(|&(.., &entry)| entry < -noise) {
            let why = format!("the diagonal is negative in row {row}; W must be semi-definite");
            return Err(self.error("W/x", why));
        }
        Ok((w, q))
    }

    fn global(&self, unknowns: usize) -> Result<(CsrMatrix<f64>, Vec<f64>)> {
        let (f, w) = (self.reals("vectors/f")?, self.contact_vector("vectors/w", unknowns)?);
        let mass = self.matrix("M", [(f.len(), "vectors/f"); 2])?;
        let h = self.matrix("H", [(f.len(), "vectors/f"), (unknowns, "vectors/w")])?;
        let entry = |row, column| mass.get_entry(row, column).map_or(0.0, |at| at.into_value());
        let lopsided = |&(row, column, value): &(usize, usize, &f64)| {
            let size = (entry(row, row) * entry(column, column)).abs().sqrt();
            (value - entry(column, row)).abs() > MASS_ASYMMETRY * size
        };
        if let Some((row, column, _)) = mass.triplet_iter().find(lopsided) {
            let why = format!("is not symmetric at ({row}, {column}); store both triangles");
            return Err(self.error("M", why));
        }
        let (delassus, free) = reduce(&mass, &h, &f).map_err(|why| match why {
            Irreducible::NotPositiveDefinite(row) => {
                self.error("M", format!("is not positive definite in the block from row {row}"))
            }
            Irreducible::TooDense => self.error("M", "joins too many contacts to be eliminated"),
        })?;
        if !delassus.values().iter().chain(&free).all(|value| value.abs() <= LARGEST) {
            return Err(self.error("M", "is too nearly singular to be inverted"));
        }
        Ok((delassus, free.iter().zip(w).map(|(free, w)| free + w).collect()))
    }

    fn contact_vector(&self, name: &str, unknowns: usize) -> Result<Vec<f64>> {
        let vector = self.reals(name)?;
        if vector.len() != unknowns {
            let (found, root) = (vector.len(), self.root);
            let why = format!("has {found} entries, but {root}/vectors/mu calls for {unknowns}");
            return Err(self.error(name, why));
        }
        Ok(vector)
    }

    /// `shape` has the rows and the columns, each with the vector that calls for them.
    /// `nzmax` is ignored: in real files it can exceed the arrays.
    fn matrix(&self, name: &str, shape: [(usize, &str); 2]) -> Result<CsrMatrix<f64>> {
        let part = |part: &str| format!("{name}/{part}");
        for (side, (wanted, vector)) in ["m", "n"].into_iter().zip(shape) {
            let found = self.integer(&part(side))?;
            if usize::try_from(found) != Ok(wanted) {
                let why = format!("is {found}, but {}/{vector} has {wanted} entries", self.root);
                return Err(self.error(&part(side), why));
            }
        }
        let [(rows, _), (columns, _)] = shape;
        let storage = self.integer(&part("nz"))?;
        let (row_of, column_of) = match storage {
            COLUMNS => {
                let column_of = self.expand(&part("p"), columns, &part("i"))?;
                (self.indices(&part("i"), column_of.len(), rows)?, column_of)
            }
            ROWS => {
                let row_of = self.expand(&part("p"), rows, &part("i"))?;
                let column_of = self.indices(&part("i"), row_of.len(), columns)?;
                (row_of, column_of)
            }
            // Real files keep the row in `i`, whatever the library's header says.
            count @ 0.. => (
                self.indices(&part("i"), count as usize, rows)?,
                self.indices(&part("p"), count as usize, columns)?,
            ),
            _ => {
                let why = format!("is {storage}; it must be -1, -2 or a count of triplets");
                return Err(self.error(&part("nz"), why));
            }
        };
        let values = self.first(&part("x"), row_of.len(), self.numbers(&part("x"), false)?)?;
        let values = self.finite(&part("x"), values)?;
        let entries = CooMatrix::try_from_triplets(rows, columns, row_of, column_of, values);
        Ok(CsrMatrix::from(&entries.map_err(|error| self.error(name, error))?))
    }

    /// From where each of `lines` starts in the dataset `entries`, the line of each entry.
    fn expand(&self, name: &str, lines: usize, entries: &str) -> Result<Vec<usize>> {
        let stored = self.numbers::<i64>(entries, true)?.len();
        let starts = self.first(name, lines + 1, self.numbers::<i64>(name, true)?)?;
        if starts[0] != 0 || !starts.is_sorted() {
            return Err(self.error(name, "must start at 0 and never fall"));
        }
        if starts[lines] as usize > stored {
            let why = format!(
                "ends at {}, but {}/{entries} has {stored} entries",
                starts[lines], self.root
            );
            return Err(self.error(name, why));
        }
        Ok((0..lines)
            .flat_map(|line| (starts[line]..starts[line + 1]).map(move |_| line))
            .collect())
    }

    fn indices(&self, name: &str, count: usize, limit: usize) -> Result<Vec<usize>> {
        let index = |(at, index): (usize, i64)| {
            usize::try_from(index).ok().filter(|&index| index < limit).ok_or_else(|| {
                self.error(
                    name,
                    format!("entry {at} is {index}; it must be from 0 and under {limit}"),
                )
            })
        };
        self.first(name, count, self.numbers(name, true)?)?
            .into_iter()
            .enumerate()
            .map(index)
            .collect()
    }

    fn first<T>(&self, name: &str, count: usize, mut all: Vec<T>) -> Result<Vec<T>> {
        if all.len() < count {
            return Err(self.error(name, format!("has {} entries, but needs {count}", all.len())));
        }
        all.truncate(count);
        Ok(all)
    }

    fn integer(&self, name: &str) -> Result<i64> {
        match self.numbers(name, true)?[..] {
            [number] => Ok(number),
            _ => Err(self.error(name, "must be one whole number")),
        }
    }

    fn reals(&self, name: &str) -> Result<Vec<f64>> {
        self.finite(name, self.numbers(name, false)?)
    }

    fn finite(&self, name: &str, values: Vec<f64>) -> Result<Vec<f64>> {
        match values.iter().position(|value| value.is_nan() || value.abs() > LARGEST) {
            None => Ok(values),
            Some(at) => {
                let why = format!("entry {at} is {:e}; it must be within ±{LARGEST:e}", values[at]);
                Err(self.error(name, why))
            }
        }
    }

    fn numbers<T: H5Type>(&self, name: &str, whole: bool) -> Result<Vec<T>> {
        if !self.has(name) {
            return Err(self.error(name, "is missing"));
        }
        let unreadable =
            |error: hdf5::Error| self.error(name, format!("cannot be read: {}", gist(&error)));
        let dataset = self.file.dataset(&format!("{}/{name}", self.root)).map_err(unreadable)?;
        match dataset.dtype().and_then(|kind| kind.to_descriptor()).map_err(unreadable)? {
            TypeDescriptor::Integer(_) | TypeDescriptor::Unsigned(_) => {}
            TypeDescriptor::Float(_) if !whole => {}
            _ if whole => return Err(self.error(name, "must hold whole numbers")),
            _ => return Err(self.error(name, "must hold numbers")),
        }
        let count = dataset.shape().into_iter().fold(1, usize::saturating_mul);
        if count > MOST_FCLIB_NUMBERS {
            Err(self.error(name, format!("is over the limit of {MOST_FCLIB_NUMBERS} entries")))
        } else if count as u64 / NUMBERS_A_BYTE > self.file.size() {
            Err(self.error(name, format!("claims {count} entries, which the file cannot hold")))
        } else {
            dataset.read_raw().map_err(unreadable)
        }
    }

    fn has(&self, name: &str) -> bool {
        self.file.link_exists(&format!("{}/{name}", self.root))
    }

    fn error(&self, name: &str, why: impl Display) -> Error {
        Error::BadInput(format!("{}: {}/{name}: {why}", self.path.display(), self.root))
    }
}
