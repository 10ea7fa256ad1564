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

/// A part of the default recogniser that the accuracy benchmark can leave out.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Grams,
    ClassMeans,
    Segments,
    Path,
    Ridge,
    Network,
    Gate,
    Augmentation,
    SyntheticNegatives,
    EverydayLife,
    HardNegatives,
    UnmarkedSearch,
}

impl Part {
    /// Every one.
    pub const ALL: [Self; 12] = {
        use Part::*;
        [
            Grams,
            ClassMeans,
            Segments,
            Path,
            Ridge,
            Network,
            Gate,
            Augmentation,
            SyntheticNegatives,
            EverydayLife,
            HardNegatives,
            UnmarkedSearch,
        ]
    };
}

/// How to learn from a simulated corpus. Its takes are plentiful and exactly marked, but held-out
/// simulated people say little of real ones, so what is otherwise calibrated is given. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulated {
    /// How many windows are learned from.
    pub examples: usize,
    /// How often each network sees each of them.
    pub epochs: usize,
    /// How many networks are averaged. They agree on simulated people, but each errs in its own way on real ones.
    pub networks: usize,
    /// The share of the windows that are synthetic negatives.
    pub synthetic: f32,
    /// The noise on the network's standardised inputs.
    pub noise: f32,
    /// The shrinkage of those inputs' variances.
    pub shrinkage: f32,
    /// How far into a take its label is wanted.
    pub lead: f64,
    /// How long before its take a performance usually begins.
    pub onset: f64,
    /// How many times wider than usual the gates are.
    pub gate: f32,
    /// The evidence at which labels start.
    pub level: f32,
    /// The evidence of a typical real performance.
    pub peak: f32,
    /// The length of the moving average of scores.
    pub smoothing: f64,
    /// The share of the level under which a label ends.
    pub release: f32,
    /// How long it must stay under that.
    pub patience: f64,
    /// The same for a repeated gesture, which also ends once the body is at rest.
    pub pause: f64,
    /// If its labels are single gestures, how soon one may start again. Otherwise they are repeated or held.
    pub refractory: Option<f64>,
    /// The labels that need more than the others.
    pub cautions: &'static [Caution],
}

/// What one label of a simulated corpus needs, to be told from something that is much like it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caution {
    /// Its name.
    pub label: &'static str,
    /// The evidence at which it starts.
    pub level: f32,
    /// The length of the moving average of its scores.
    pub smoothing: f64,
    /// How long no other label must have been at its level.
    pub wait: f64,
    /// The frames a second under which it is never reported.
    pub least_rate: f64,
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
    #[doc(hidden)]
    #[serde(skip)]
    pub ablated: Option<Part>,
    #[doc(hidden)]
    #[serde(skip)]
    pub simulated: Option<Simulated>,
}

impl Settings {
    pub(crate) fn uses(&self, part: Part) -> bool {
        // A simulated corpus has its own everyday life, and examples enough for the network alone.
        let needless = self.simulated.is_some() && matches!(part, Part::EverydayLife | Part::Ridge);
        self.ablated != Some(part) && !needless
    }
}
