//! The module `gramline._native`. The Python files beside it name the arguments and document them.
//!
//! Settings cross as JSON, in the form that configuration files have, so that they are checked in one place.

#![forbid(unsafe_code)]

mod arrays;
mod dataset;
mod error;
mod geometry;
mod model;
mod recognizer;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::dataset::{load_dataset, save_clips};
    #[pymodule_export]
    use super::geometry::{Gram, alignment_costs, shape_distance, trajectory_mean};
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::recognizer::Recognizer;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let layouts = gramline::skeleton::Layouts::default();
        module.add("LAYOUTS", layouts.iter().map(|layout| layout.name()).collect::<Vec<_>>())
    }

    /// Runs the `gramline` command, and gives its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| gramline::cli::main(arguments))
    }
}
