//! A trained model: joints, labels and one method's classifier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Score;
use super::auto::AutoModel;
use super::decider::Rule;
use super::hankel::HankelModel;
use super::trajectory::TrajectoryModel;
use crate::skeleton::{Clip, Rig};

/// A way to recognise gestures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The default recogniser.
    #[default]
    Auto,
    /// Hankel Gram matrices under the Jensen-Bregman LogDet divergence.
    Jbld,
    /// Hankel Gram matrices under the affine-invariant Riemannian metric.
    Airm,
    /// Hankel Gram matrices under the log-Euclidean metric.
    Lerm,
    /// Hankel Gram matrices under the symmetric Kullback-Leibler divergence.
    Kldm,
    /// Fixed-rank trajectories under the Global Alignment Kernel.
    Gak,
    /// Fixed-rank trajectories under dynamic time warping.
    Dtw,
}

/// What one method learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Classifier {
    /// The default recogniser.
    Auto(Box<AutoModel>),
    /// Zhang et al.'s nearest class mean.
    Hankel(Box<HankelModel>),
    /// Szczapa et al.'s trajectories.
    Trajectory(Box<TrajectoryModel>),
}

/// Everything needed to label clips and streams.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// The joints that it needs.
    pub rig: Rig,
    /// The classes, in the order of every list of scores.
    pub labels: Arc<[Arc<str>]>,
    /// The confidence at which each label starts.
    pub thresholds: Vec<f32>,
    /// The rate in Hz to which live frames are resampled.
    pub rate: f64,
    /// The method and what it learned.
    pub classifier: Classifier,
}

impl Model {
    /// The method that it was trained with.
    pub fn method(&self) -> Method {
        match &self.classifier {
            Classifier::Auto(_) => Method::Auto,
            Classifier::Hankel(model) => model.method(),
            Classifier::Trajectory(model) => model.method(),
        }
    }

    /// Every class's score for a clip in the model's rig, or `None` if it has no usable frame.
    pub fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        match &self.classifier {
            Classifier::Auto(model) => model.classify(clip),
            Classifier::Hankel(model) => model.classify(clip),
            Classifier::Trajectory(model) => model.classify(clip),
        }
    }

    /// When each label starts and ends.
    pub(super) fn rules(&self) -> Vec<Rule> {
        let rule = |(label, &threshold)| match &self.classifier {
            Classifier::Auto(model) => model.rule(label, threshold),
            _ => Rule::plain(threshold),
        };
        self.thresholds.iter().enumerate().map(rule).collect()
    }

    /// The method's settings and calibration, by name, for people to read.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        match &self.classifier {
            Classifier::Auto(model) => model.settings(&self.labels),
            Classifier::Hankel(model) => model.settings(),
            Classifier::Trajectory(model) => model.settings(),
        }
    }

    /// Checks that the parts of a model read from outside fit each other.
    pub fn check(&self) -> Result<(), String> {
        let classes = self.labels.len();
        if classes == 0 || self.thresholds.len() != classes {
            return Err(format!("it has {classes} labels and {} thresholds", self.thresholds.len()));
        }
        if !(1.0..=1000.0).contains(&self.rate) {
            return Err(format!("its rate is {} Hz, not 1 to 1000", self.rate));
        }
        match &self.classifier {
            Classifier::Auto(model) => model.check(&self.rig, classes),
            Classifier::Hankel(model) => model.check(&self.rig, classes),
            Classifier::Trajectory(model) => model.check(&self.rig, classes),
        }
    }
}
