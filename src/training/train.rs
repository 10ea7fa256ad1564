//! From a corpus and settings to a model.

use serde::{Deserialize, Serialize};

use super::{Corpus, auto, hankel, trajectory};
use crate::recognizer::{Classifier, Method, Model};

/// Whether frames are turned before they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// As recorded.
    None,
    /// So that the hips face the sensor.
    Hips,
}

/// What the user chose. The method chooses whatever is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The recogniser.
    pub method: Method,
    /// Hankel block rows.
    pub rows: Option<usize>,
    /// The regulariser of the Hankel methods, or the bandwidth of GAK.
    pub sigma: Option<f64>,
    /// λ of the spline fit, for GAK and DTW.
    pub smooth: Option<f64>,
    /// Whether frames are turned.
    pub align: Option<Align>,
    /// The live window in seconds.
    pub window: Option<f64>,
    /// The rate in Hz to which live frames are resampled.
    pub rate: Option<f64>,
    /// For GAK and DTW: classify against each class's mean trajectory, and not by SVM.
    pub means: bool,
    /// Whether only clips will be classified, so that the live recogniser need not be fitted.
    pub clips_only: bool,
}

/// Hears how training advances, from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// A stage of so many steps begins.
    fn stage(&self, _name: &str, _steps: usize) {}
    /// One step is done.
    fn step(&self) {}
}

impl Progress for () {}

/// Something in the training data that the user should look at.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// A take is unlike the others of its label.
    Outlier {
        /// An index into [`Corpus::takes`].
        take: usize,
        /// The label that it resembles more, if any.
        like: Option<usize>,
    },
    /// Two labels are often taken for each other.
    Confusable {
        /// Indices into [`Corpus::labels`].
        labels: (usize, usize),
        /// The share of their held-out takes that went to the other.
        share: f64,
    },
}

/// Why no model could be made.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// A setting is out of range, or does not go with the method.
    #[error("{0}")]
    Settings(String),
    /// The data does not suffice.
    #[error("{0}")]
    Data(String),
}

/// What one method's trainer returns.
pub(super) struct Fitted {
    pub classifier: Classifier,
    pub rate: f64,
    pub thresholds: Vec<f32>,
    pub findings: Vec<Finding>,
}

/// A model, and what training noticed.
pub struct Trained {
    /// The model.
    pub model: Model,
    /// Outlying takes and confusable labels.
    pub findings: Vec<Finding>,
}

/// Trains and calibrates a model on all cores. The same input gives the same model.
pub fn train(corpus: &Corpus, settings: &Settings, progress: &dyn Progress) -> Result<Trained, TrainError> {
    let fit = match settings.method {
        Method::Auto => auto::fit,
        Method::Jbld | Method::Airm | Method::Lerm | Method::Kldm => hankel::fit,
        Method::Gak | Method::Dtw => trajectory::fit,
    };
    let Fitted { classifier, rate, thresholds, findings } = fit(corpus, settings, progress)?;
    let model = Model {
        rig: corpus.rig.clone(),
        labels: corpus.labels.as_slice().into(),
        thresholds,
        rate,
        classifier,
    };
    Ok(Trained { model, findings })
}
