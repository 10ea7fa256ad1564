//! What is learned for streams, and the stages from a normalised pose to scores.

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::class::Class;
use super::features::history::History;
use super::features::{FeatureStream, Features};
use super::gate::Reading;
use super::projection::Embedding;
use super::score::Scorer;

/// Seconds of poses before the first decision.
pub(crate) const WARM_UP: f64 = 0.2;
/// A score under this counts as 0, which saves measuring its distance.
const NEGLIGIBLE: f32 = 0.005;

/// Scores the windows of a stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LiveModel {
    pub features: Features,
    pub scorer: Scorer,
    /// Empty in a model that was trained for clips only, which always abstains.
    pub classes: Vec<Class>,
    pub calibration: Calibration,
}

impl LiveModel {
    /// One with no classes.
    pub fn none() -> Self {
        Self {
            features: Features::default(),
            scorer: Scorer(Vec::new()),
            classes: Vec::new(),
            calibration: Calibration { confidences: vec![0.0, 1.0] },
        }
    }

    /// Names the part that is unsound, in one that was read from outside.
    pub fn unsound_part(&self, embedding: &Embedding, labels: usize) -> Option<&'static str> {
        if ![0, labels].contains(&self.classes.len())
            || !self.classes.iter().all(|class| class.is_sound(embedding))
        {
            Some("list of classes")
        } else if !self.features.is_sound(embedding) {
            Some("list of features")
        } else if !self.scorer.is_sound(self.features.len(), labels) {
            Some("scorer")
        } else {
            (!self.calibration.is_sound()).then_some("calibration")
        }
    }
}

/// One person's features and scores. Nothing allocates after [`new`](Self::new).
pub(crate) struct ScoreStream {
    stream: FeatureStream,
    features: Vec<f32>,
    scratch: Vec<f32>,
    scores: Vec<f32>,
}

impl ScoreStream {
    pub fn new(embedding: &Embedding, live: &LiveModel) -> Self {
        Self {
            stream: FeatureStream::new(embedding, &live.features, 0),
            features: vec![0.0; live.features.len()],
            scratch: vec![0.0; live.scorer.scratch_len().max(embedding.state_len())],
            scores: vec![0.0; live.classes.len()],
        }
    }

    pub fn history(&self) -> &History {
        &self.stream.history
    }

    pub fn clear(&mut self) {
        self.stream.clear();
    }

    /// Takes the next normalised pose.
    pub fn push(&mut self, embedding: &Embedding, pose: &[f32]) {
        self.stream.push(embedding, pose);
    }

    /// What each class's gate is shown at the latest pose.
    pub fn readings(&mut self, live: &LiveModel) -> impl Iterator<Item = Reading> {
        self.stream.write(&mut self.features);
        live.scorer.score(&self.features, &mut self.scratch, &mut self.scores);
        let (history, scratch) = (&self.stream.history, &mut self.scratch);
        self.scores.iter().zip(&live.classes).map(move |(&score, class)| match score > NEGLIGIBLE {
            true => Reading {
                score,
                distance: class.gate.distance(history.state(), scratch),
                activity: history.activity(),
            },
            false => Reading::default(),
        })
    }
}
