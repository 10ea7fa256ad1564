//! The papers' distances and means. The Python side has checked the arrays' shapes.

use gramline::geometry::fixed_rank::{self, Alignment, Templates, Trajectory};
use gramline::geometry::spd::{self, Hankel, TOLERANCE};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::{invalid, parse};

/// A regularised Gram matrix, in units of σ.
#[pyclass(frozen, module = "gramline._native")]
pub struct Gram(spd::Gram);

#[pymethods]
impl Gram {
    #[new]
    fn new(py: Python<'_>, series: PyReadonlyArray2<'_, f64>, rows: usize, sigma: f64) -> PyResult<Self> {
        let (hankel, series) = (Hankel { width: series.shape()[1], rows, sigma }, series.as_slice()?);
        py.detach(|| hankel.gram(series)).map(Self).map_err(invalid)
    }

    #[staticmethod]
    fn mean(py: Python<'_>, grams: Vec<Py<Self>>, metric: &str) -> PyResult<Self> {
        let (metric, grams): (spd::Metric, Vec<_>) =
            (parse(metric)?, grams.iter().map(|gram| &gram.get().0).collect());
        py.detach(|| metric.mean(&grams, TOLERANCE)).map(Self).map_err(invalid)
    }

    fn divergence(&self, py: Python<'_>, other: &Self, metric: &str) -> PyResult<f64> {
        let metric: spd::Metric = parse(metric)?;
        py.detach(|| metric.divergence(&self.0, &other.0)).map_err(invalid)
    }

    /// The matrix, one row after another.
    fn dense<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, py.detach(|| self.0.to_dense()).as_slice())
    }
}

/// Each from an array with a row for each frame.
fn trajectories(arrays: &[PyReadonlyArray2<'_, f32>]) -> PyResult<Vec<Trajectory>> {
    let trajectory = |array: &PyReadonlyArray2<'_, f32>| {
        let width = array.shape()[1];
        Ok(Trajectory::from_frames(width, array.as_slice()?.chunks_exact(width)))
    };
    arrays.iter().map(trajectory).collect()
}

#[pyfunction]
pub fn shape_distance(
    one: PyReadonlyArray1<'_, f32>,
    other: PyReadonlyArray1<'_, f32>,
    metric: &str,
) -> PyResult<f64> {
    Ok(parse::<fixed_rank::Metric>(metric)?.distance(one.as_slice()?, other.as_slice()?))
}

/// The cost of aligning each query with each template: by GAK if there is a `sigma`, or else by DTW.
#[pyfunction]
pub fn alignment_costs(
    py: Python<'_>,
    queries: Vec<PyReadonlyArray2<'_, f32>>,
    templates: Vec<PyReadonlyArray2<'_, f32>>,
    metric: &str,
    sigma: Option<f64>,
) -> PyResult<Vec<Vec<f64>>> {
    let (queries, templates, metric) = (trajectories(&queries)?, trajectories(&templates)?, parse(metric)?);
    let alignment = sigma.map_or(Alignment::Dtw, |sigma| Alignment::Gak { sigma });
    Ok(py.detach(|| {
        let templates = Templates::new(metric, &templates.iter().collect::<Vec<_>>());
        queries.par_iter().map(|query| templates.align(alignment, query)).collect()
    }))
}

/// The mean's frames, end to end.
#[pyfunction]
pub fn trajectory_mean(
    py: Python<'_>,
    members: Vec<PyReadonlyArray2<'_, f32>>,
    metric: &str,
    frames: usize,
) -> PyResult<Vec<f32>> {
    let (members, metric) = (trajectories(&members)?, parse(metric)?);
    let mean = py.detach(|| fixed_rank::mean(metric, &members.iter().collect::<Vec<_>>(), frames));
    Ok(mean.frames().flatten().copied().collect())
}
