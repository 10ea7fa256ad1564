//! Training, storing and classifying.

use std::path::PathBuf;
use std::sync::Arc;

use gramline::builtin::open_model;
use gramline::formats::{Dataset, FileKind, ModelFault, model_from_bytes, model_to_bytes, save_model};
use gramline::recognizer;
use gramline::skeleton::{Frame, performer};
use gramline::teaching::{Retrained, Setup, check_destination, fit, overlay};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{self, Joints};
use crate::error::{forward_log, inaccessible, invalid, parse};

#[pyclass(frozen, module = "gramline._native")]
pub struct Model(pub Arc<recognizer::Model>);

impl Model {
    fn fit(py: Python<'_>, dataset: &Dataset, options: &str, setup: &Setup) -> PyResult<Self> {
        let options = parse(options)?;
        forward_log();
        let trained = py.detach(|| fit(dataset, &options, setup, &()));
        let Retrained { model, findings, corpus, recordings } = trained.map_err(invalid)?;
        findings.iter().for_each(|finding| log::warn!("{}", finding.explain(&corpus, &recordings)));
        Ok(Self(Arc::new(model)))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| model_from_bytes(bytes)).map(|model| Self(Arc::new(model))).map_err(invalid)
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (model_to_bytes(&self.0),)
    }

    #[staticmethod]
    fn open(py: Python<'_>, name: PathBuf) -> PyResult<Self> {
        py.detach(|| open_model(&name)).map(Self).map_err(|error| match error.fault {
            ModelFault::Io(_) => inaccessible(error),
            _ => invalid(error),
        })
    }

    /// As with the command, what the data set remembers holds wherever nothing else is asked for.
    #[staticmethod]
    fn of_dataset(
        py: Python<'_>,
        path: PathBuf,
        options: &str,
        camera: &str,
        settings: &str,
        afresh: bool,
    ) -> PyResult<Self> {
        let dataset = Dataset::open(&path).map_err(invalid)?;
        let remembered = Setup::remembered(dataset.folder()).map_err(invalid)?.unwrap_or_default();
        let (camera, settings) = (overlay(&remembered.camera, &arrays::camera(camera)?), parse(settings)?);
        let training = if afresh { settings } else { overlay(&remembered.training, &settings) };
        Self::fit(py, &dataset, options, &Setup { camera, training })
    }

    #[staticmethod]
    fn of_clips(
        py: Python<'_>,
        clips: Vec<Joints<'_>>,
        rows: Vec<(String, Option<String>)>,
        options: &str,
        camera: &str,
        settings: &str,
    ) -> PyResult<Self> {
        let clips = arrays::clips(&clips, options)?.into_iter().zip(rows);
        let dataset = Dataset::of_clips(clips.map(|(frames, (label, subject))| (frames, label, subject)));
        Self::fit(
            py,
            &dataset,
            options,
            &Setup { camera: arrays::camera(camera)?, training: parse(settings)? },
        )
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| {
            check_destination(&path, FileKind::Model, None).map_err(inaccessible)?;
            save_model(&self.0, &path).map_err(inaccessible)
        })
    }

    /// Each clip's score for each label, unless it has no usable frame.
    fn classify(
        &self,
        py: Python<'_>,
        clips: Vec<Joints<'_>>,
        options: &str,
        camera: &str,
    ) -> PyResult<Vec<Option<Vec<f32>>>> {
        let (clips, camera) = (arrays::clips(&clips, options)?, arrays::camera(camera)?);
        let classify = |frames: Vec<Frame>| {
            let motion = performer(frames, self.0.rig(), &camera).map_err(invalid)?;
            let scores = self.0.classify(motion.between(f64::NEG_INFINITY, f64::INFINITY));
            Ok(scores.map(|scores| scores.iter().map(|score| score.value).collect()))
        };
        py.detach(|| clips.into_par_iter().map(classify).collect())
    }

    #[getter]
    fn labels(&self) -> Vec<&str> {
        self.0.labels().iter().map(|label| &**label).collect()
    }

    #[getter]
    fn joints(&self) -> Vec<String> {
        self.0.rig().joints.clone()
    }

    #[getter]
    fn settings(&self) -> PyResult<String> {
        serde_json::to_string(self.0.settings()).map_err(invalid)
    }
}
