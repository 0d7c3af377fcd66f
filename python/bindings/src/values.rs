//! Python's values as those of a scene.

use crate::errors::BadInput;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use std::path::PathBuf;
use toml::Value;

/// No scene comes near this, and a dictionary may hold itself.
const DEEPEST: usize = 32;

/// The text of a scene file with these keys.
pub fn document(scene: &Bound<PyAny>) -> PyResult<String> {
    toml::to_string(&convert(scene, "", 0)?).map_err(|error| BadInput::new_err(error.to_string()))
}

/// `key` says where the value stands, and is empty for a whole scene.
fn convert(value: &Bound<PyAny>, key: &str, depth: usize) -> PyResult<Value> {
    let refuse = |why: &str| match key {
        "" => BadInput::new_err(format!("the scene {why}")),
        _ => BadInput::new_err(format!("`{key}` {why}")),
    };
    let inner = |value: &Bound<PyAny>, name: &str| {
        convert(
            value,
            &if key.is_empty() { name.into() } else { format!("{key}.{name}") },
            depth + 1,
        )
    };
    if depth > DEEPEST {
        Err(refuse("is nested too deeply"))
    } else if let Ok(truth) = value.cast::<PyBool>() {
        Ok(truth.is_true().into())
    } else if value.is_instance_of::<PyInt>() {
        value.extract().map(Value::Integer).map_err(|_| refuse("is too large a whole number"))
    } else if let Ok(number) = value.cast::<PyFloat>() {
        Ok(number.value().into())
    } else if value.is_instance_of::<PyString>() {
        value.extract().map(Value::String)
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        let items = value.try_iter()?.enumerate();
        items
            .map(|(at, item)| inner(&item?, &at.to_string()))
            .collect::<PyResult<_>>()
            .map(Value::Array)
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let entry = |item: Bound<PyAny>| {
            let (name, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            let not_text = |_| refuse(&format!("has the key {name}, which is not a string"));
            let name: String = name.extract().map_err(not_text)?;
            inner(&value, &name).map(|value| (name, value))
        };
        mapping.items()?.iter().map(entry).collect::<PyResult<_>>().map(Value::Table)
    } else if value.hasattr("tolist")? {
        // NumPy's arrays and scalars.
        convert(&value.call_method0("tolist")?, key, depth + 1)
    } else if let Some(path) = value.extract::<PathBuf>().ok().as_deref().and_then(|it| it.to_str())
    {
        Ok(path.into())
    } else {
        Err(refuse(&format!(
            "is of the type {}; a scene has numbers, strings, paths, lists, arrays and dictionaries",
            value.get_type().name()?
        )))
    }
}

/// Each as the text of a `--set` option.
pub fn assignments(changes: &[(String, Bound<PyAny>)]) -> PyResult<Vec<String>> {
    changes.iter().map(|(key, value)| Ok(format!("{key}={}", convert(value, key, 0)?))).collect()
}
