//! What is learned for streams, and the stages from a normalised pose to scores.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::class::Class;
use super::features::history::History;
use super::features::{FeatureStream, Features};
use super::gate::GateInput;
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

thread_local! {
    /// Room for one decision. All the people on a thread share it, so that it stays in the cache.
    static SCRATCH: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// One person's features and scores. Nothing allocates after the first decision.
pub(crate) struct ScoreStream {
    stream: FeatureStream,
    /// How many features there are, and how many more numbers a decision needs.
    sizes: (usize, usize),
    inputs: Vec<GateInput>,
}

impl ScoreStream {
    pub fn new(embedding: &Embedding, live: &LiveModel) -> Self {
        // A gate may first be used at any time.
        for class in &live.classes {
            class.gate.whitening.pack();
        }
        Self {
            stream: FeatureStream::new(embedding, &live.features, 0),
            sizes: (live.features.len(), live.scorer.scratch_len().max(embedding.state_len())),
            inputs: vec![GateInput::default(); live.classes.len()],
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
    pub fn score(&mut self, live: &LiveModel) -> &[GateInput] {
        let Self { stream, sizes: (features, more), inputs } = self;
        SCRATCH.with_borrow_mut(|room| {
            room.resize(room.len().max(*features + inputs.len() + *more), 0.0);
            let (features, room) = room.split_at_mut(*features);
            let (scores, scratch) = room.split_at_mut(inputs.len());
            stream.write(features);
            live.scorer.score(features, scratch, scores);
            let (state, activity) = (stream.history.state(), stream.history.activity());
            for (input, &score, class) in itertools::izip!(&mut *inputs, &*scores, &live.classes) {
                *input = match score > NEGLIGIBLE {
                    true => GateInput { score, distance: class.gate.distance(state, scratch), activity },
                    false => GateInput::default(),
                };
            }
        });
        inputs
    }
}
