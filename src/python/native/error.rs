//! From the library's errors to Python's exceptions.

use std::fmt::Display;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

/// For an argument or a file's contents that cannot be used.
pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// For a file that cannot be read or written.
pub fn inaccessible(cause: impl Display) -> PyErr {
    PyOSError::new_err(cause.to_string())
}

/// Settings from JSON that the Python side wrote. A place in that text would tell the user nothing.
pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).and_then(serde_json::from_value).map_err(invalid)
}

/// Sends the library's warnings to Python's `logging` from now on. The command has a log of its own.
pub fn forward_log() {
    // It fails only if it has been done.
    let _ = pyo3_log::try_init();
}
