//! Zhang et al.'s method: the Gram matrix of a clip's Hankel of velocities, and the nearest class mean.

mod comparison;
pub(crate) mod gate;
mod normalise;
mod window;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use self::comparison::Comparison;
use self::gate::Gate;
pub(crate) use self::normalise::{Link, Normaliser};
pub(crate) use self::window::HankelWindow;
use super::{Method, Score};
use crate::geometry::spd::{Bank, Gram, Hankel, Metric};
use crate::skeleton::{Clip, Rig};

/// The most rows of a Gram matrix: coordinates times block rows.
const MOST_SIZE: usize = 4096;
/// The most poses in a live window.
const MOST_POSES: usize = 600;
/// Outside these regularisers, the live path's single precision no longer gives three digits.
const LEAST_SIGMA: f64 = 1e-5;
const MOST_SIGMA: f64 = 10.0;

/// How poses become Gram matrices, and how those are compared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Embedding {
    pub metric: Metric,
    pub normaliser: Normaliser,
    /// Block rows.
    pub rows: usize,
    pub sigma: f64,
    /// The poses in a live window.
    pub window: usize,
}

impl Embedding {
    fn hankel(&self) -> Hankel {
        Hankel { width: self.normaliser.width(), rows: self.rows, sigma: self.sigma }
    }

    /// The Gram matrix of normalised poses, or `None` if there are none. Too few for one column
    /// count as standing still in the last.
    pub fn gram(&self, poses: &[f32]) -> Option<Gram> {
        let later = poses.get(self.normaliser.width()..)?;
        let velocities: Vec<f64> = later.iter().zip(poses).map(|(to, from)| f64::from(to - from)).collect();
        self.hankel().gram(&velocities).ok()
    }

    /// Names the setting that is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let Self { rows, sigma, window, .. } = *self;
        let width = self.normaliser.width();
        let most_rows = (MOST_SIZE / width).min(MOST_POSES - 1);
        if !(1..=most_rows).contains(&rows) {
            Err(format!("rows is {rows}, and must be 1 to {most_rows} for poses of {width} coordinates"))
        } else if !(LEAST_SIGMA..=MOST_SIGMA).contains(&sigma) {
            Err(format!("sigma is {sigma}, and must be {LEAST_SIGMA} to {MOST_SIGMA}"))
        } else if !(rows + 1..=MOST_POSES).contains(&window) {
            Err(format!(
                "window times rate is {window} frames, and must be {} to {MOST_POSES} with {rows} rows",
                rows + 1
            ))
        } else {
            Ok(())
        }
    }
}

/// What the method learned: one mean for each class, and when to stay silent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HankelModel {
    embedding: Embedding,
    /// Of the takes as recorded.
    means: Vec<Gram>,
    /// Of the takes at the live rate, if they were recorded at another.
    resampled_means: Option<Vec<Gram>>,
    gate: Gate,
    #[serde(skip)]
    bank: OnceLock<Arc<Bank>>,
}

impl HankelModel {
    pub(crate) fn new(
        embedding: Embedding,
        means: Vec<Gram>,
        resampled_means: Option<Vec<Gram>>,
        gate: Gate,
    ) -> Self {
        Self { embedding, means, resampled_means, gate, bank: OnceLock::new() }
    }

    pub(super) fn method(&self) -> Method {
        match self.embedding.metric {
            Metric::Jbld => Method::Jbld,
            Metric::Airm => Method::Airm,
            Metric::Lerm => Method::Lerm,
            Metric::Kldm => Method::Kldm,
        }
    }

    pub(super) fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        let Embedding { metric, normaliser, .. } = &self.embedding;
        let poses = normaliser.clip(clip);
        let gram = self.embedding.gram(&poses)?;
        let divergences = metric.divergences(&gram, &self.means).ok()?;
        let motion = gate::motion(&poses, normaliser.width());
        let sizes: Vec<f64> = self.means.iter().map(|mean| metric.size_of(mean)).collect();
        let mut scores = vec![Score::default(); self.means.len()];
        Comparison { divergences: &divergences, sizes: &sizes, own: metric.size_of(&gram), motion }
            .write(&self.gate, &mut scores);
        Some(scores)
    }

    /// The means as live windows need them, made at first use and shared by every window.
    fn bank(&self) -> &Bank {
        self.bank.get_or_init(|| {
            let means = self.resampled_means.as_ref().unwrap_or(&self.means);
            let bank = Bank::new(self.embedding.metric, self.embedding.hankel(), means);
            Arc::new(bank.expect("the means of a checked model have its size"))
        })
    }

    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        let Embedding { normaliser, rows, sigma, window, .. } = &self.embedding;
        vec![
            ("rows", rows.to_string()),
            ("sigma", sigma.to_string()),
            ("align", if normaliser.hips.is_some() { "hips" } else { "none" }.into()),
            ("window", format!("{window} frames")),
            ("coordinates", normaliser.width().to_string()),
            ("gate", self.gate.describe()),
        ]
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.embedding.normaliser.check(rig)?;
        self.embedding.check()?;
        let size = self.embedding.hankel().size();
        for means in [&self.means].into_iter().chain(&self.resampled_means) {
            if means.len() != classes {
                return Err(format!("it has {classes} labels and {} class means", means.len()));
            }
            if let Some(mean) = means.iter().find(|mean| mean.size() != size) {
                return Err(format!("a class mean has {} rows, not {size}", mean.size()));
            }
        }
        self.gate.check(classes)
    }
}
