//! The package's exceptions.

use pyo3::{PyErr, import_exception};

import_exception!(scree.errors, BadInput);
import_exception!(scree.errors, Failed);
import_exception!(scree.errors, Stalled);

pub fn raise(error: scree::Error) -> PyErr {
    match error {
        scree::Error::BadInput(text) => BadInput::new_err(text),
        scree::Error::Stalled(text) => Stalled::new_err(text),
        other => Failed::new_err(other.to_string()),
    }
}
