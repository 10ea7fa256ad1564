//! What a user may choose when a model is trained.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A way to recognise gestures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The default: Hankel Gram matrices and fixed-rank trajectories together.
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

/// Whether frames are turned before they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// As recorded.
    None,
    /// So that the hips face the sensor.
    Hips,
}

/// How much more evidence than usual a label needs to start. 0 is the model as calibrated.
///
/// Each step up halves the distance from that to the evidence of a typical held-out performance,
/// so it is measured on each model's own scale, and can always be reached.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Strictness {
    /// For every label that has none of its own.
    pub all: Option<f32>,
    /// By label.
    pub labels: BTreeMap<String, f32>,
}

impl Strictness {
    /// The values that it may have.
    pub const RANGE: RangeInclusive<f32> = -3.0..=5.0;

    /// The same for every label.
    pub fn uniform(strictness: f32) -> Self {
        Self { all: Some(strictness), labels: BTreeMap::new() }
    }

    /// That of one label.
    pub fn of(&self, label: &str) -> f32 {
        self.labels.get(label).copied().or(self.all).unwrap_or(0.0)
    }

    /// Takes what `other` sets. A value for all labels replaces those of single labels too.
    pub fn override_with(&mut self, other: &Self) {
        if other.all.is_some() {
            self.clone_from(other);
        }
        self.labels.extend(other.labels.clone());
    }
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
    /// How readily labels start.
    pub strictness: Strictness,
}
