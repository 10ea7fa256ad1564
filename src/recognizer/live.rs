//! What is learned for streams, and the stages from a normalised pose to gated scores.

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::class::Class;
use super::features::history::History;
use super::features::{FeatureStream, Features};
use super::projection::Embedding;
use super::score::Scorer;

/// Seconds of poses before the first decision.
pub(crate) const WARM_UP: f64 = 0.2;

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
            calibration: Calibration { confidences: vec![0.0, 1.0], level: 0.5, peak: 1.0 },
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

    /// Each class's gated score at the latest pose.
    pub fn scores(&mut self, live: &LiveModel) -> &[f32] {
        self.stream.write(&mut self.features);
        live.scorer.score(&self.features, &mut self.scratch, &mut self.scores);
        let history = &self.stream.history;
        for (score, class) in self.scores.iter_mut().zip(&live.classes) {
            *score =
                class.gain * class.gate.pass(*score, history.state(), history.activity(), &mut self.scratch);
        }
        &self.scores
    }
}
