//! Forced choice for clips that someone has cut. The papers' methods are here as published.

pub(crate) mod bones;
mod gaps;
pub(crate) mod hankel;
pub(crate) mod kernel;
pub(crate) mod shaper;
pub(crate) mod svm;
pub(crate) mod trajectory;

use serde::{Deserialize, Serialize};

use self::hankel::HankelClassifier;
use self::kernel::KernelClassifier;
use self::trajectory::TrajectoryClassifier;
use super::event::Score;
use super::projection::Embedding;
use crate::skeleton::{Clip, Rig};

/// The inverse temperature of the softmax over SVM margins: a lead of one margin gives odds of e⁴ to 1.
const SHARPNESS: f32 = 2.0;
/// The same for divergences, in units of the least one.
const DIVERGENCE_SHARPNESS: f32 = 20.0;

/// One method's classifier of clips.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ClipClassifier {
    Kernel(KernelClassifier),
    Hankel(HankelClassifier),
    Trajectory(TrajectoryClassifier),
}

impl ClipClassifier {
    pub fn classify(&self, embedding: &Embedding, clip: Clip<'_>) -> Option<Vec<Score>> {
        let exact = |value| Score { value, ..Score::default() };
        Some(match self {
            Self::Kernel(classifier) => {
                let score = |value: f32| Score { confidence: value.clamp(0.0, 1.0), ..exact(value) };
                classifier.values(embedding, clip)?.into_iter().map(score).collect()
            }
            Self::Hankel(classifier) => {
                let scores = classifier.scores(clip)?;
                let least = scores.iter().map(|score| -score.value).fold(f32::MAX, f32::min);
                softmax(scores, DIVERGENCE_SHARPNESS / least.max(1e-6))
            }
            Self::Trajectory(classifier) => {
                softmax(classifier.values(clip)?.into_iter().map(exact).collect(), SHARPNESS)
            }
        })
    }

    pub fn describe(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Kernel(classifier) => vec![("takes kept for clips", classifier.takes.len().to_string())],
            Self::Hankel(classifier) => classifier.describe(),
            Self::Trajectory(classifier) => classifier.describe(),
        }
    }

    pub fn check(&self, rig: &Rig, embedding: &Embedding, classes: usize) -> Result<(), String> {
        match self {
            Self::Kernel(classifier) if classifier.is_sound(embedding, classes) => Ok(()),
            Self::Kernel(_) => Err("its clip classifier is unsound".into()),
            Self::Hankel(classifier) => classifier.check(rig, classes),
            Self::Trajectory(classifier) => classifier.check(rig, classes),
        }
    }
}

/// Sets the confidences to the softmax of the values.
fn softmax(mut scores: Vec<Score>, sharpness: f32) -> Vec<Score> {
    let best = scores.iter().map(|score| score.value).fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| score.confidence = (sharpness * (score.value - best)).exp());
    let total: f32 = scores.iter().map(|score| score.confidence).sum();
    scores.iter_mut().for_each(|score| score.confidence /= total);
    scores
}
