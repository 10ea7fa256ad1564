//! Szczapa et al.'s method: trajectories of shapes, aligned by GAK or DTW, classified by an SVM.
//!
//! A clip is aligned whole with the training takes. A stream is aligned, a frame at a time, with a
//! bounded set of short templates.

mod clips;
mod live;
mod machine;
mod shaper;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub(crate) use self::clips::{ClipClassifier, Rule, dissimilarity};
pub(crate) use self::live::{Follower, LiveClassifier, MOST_TEMPLATES, MOST_WINDOW, STILL, Watch};
pub(crate) use self::machine::{Duel, Machine, Weights, winner};
pub(crate) use self::shaper::{Shaper, usual_step};
use super::hankel::gate::{Gate, Sighting};
use super::{Method, Score};
use crate::geometry::fixed_rank::{Alignment, Metric, Templates, Trajectory};
use crate::skeleton::{Clip, Point, Rig};

/// For a while after a class has passed the gate, a fit that is this much worse keeps its label
/// going. A repeated gesture fits less well between strokes, and should not start again at each.
const SLACK: f32 = 1.5;
/// The slack lasts this many windows, or this part of one once the body has stopped moving.
const SLACK_WINDOWS: usize = 2;
const PAUSES_IN_WINDOW: usize = 3;
/// The most confidence that slack gives: too little to start a label.
const HOLDING: f32 = 0.4;

/// What the method learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrajectoryModel {
    pub(crate) clips: ClipClassifier,
    pub(crate) live: LiveClassifier,
    pub(crate) gate: Gate,
}

impl TrajectoryModel {
    pub(super) fn method(&self) -> Method {
        match self.clips.alignment {
            Alignment::Gak { .. } => Method::Gak,
            Alignment::Dtw => Method::Dtw,
        }
    }

    pub(super) fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        self.clips.classify(clip)
    }

    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = self.clips.settings();
        settings.extend(self.live.settings());
        settings.push(("gate", self.gate.describe()));
        settings
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.clips.check(rig, classes)?;
        self.live.check(rig, classes)?;
        self.gate.check(classes)
    }
}

/// Stored trajectories, laid out for this processor when first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bank {
    trajectories: Vec<Trajectory>,
    #[serde(skip)]
    templates: OnceLock<Arc<Templates>>,
}

impl Bank {
    pub(crate) fn new(trajectories: Vec<Trajectory>) -> Self {
        Self { trajectories, templates: OnceLock::new() }
    }

    fn len(&self) -> usize {
        self.trajectories.len()
    }

    fn templates(&self, metric: Metric) -> &Templates {
        let lay_out = || Templates::new(metric, &self.trajectories.iter().collect::<Vec<_>>());
        self.templates.get_or_init(|| Arc::new(lay_out()))
    }

    fn is_sound(&self, width: usize) -> bool {
        self.len() > 0 && self.trajectories.iter().all(|one| one.is_sound(width))
    }
}

/// Whether a bandwidth or a λ read from outside can be used.
fn is_positive(value: f64) -> bool {
    value.is_finite() && value > 0.0
}

/// Checks what clips and streams have in common.
fn check_alignment(alignment: Alignment, smooth: Option<f64>) -> Result<(), String> {
    match (alignment, smooth) {
        (Alignment::Gak { sigma }, _) if !is_positive(sigma) => Err(format!("its σ is {sigma}")),
        (_, Some(lambda)) if !is_positive(lambda) => Err(format!("its λ is {lambda}")),
        _ => Ok(()),
    }
}

/// One person's sliding state.
pub(crate) struct TrajectoryWindow {
    watch: Watch,
    /// The class that last passed the gate, and how many more poses it has slack for.
    passed: Option<(usize, usize)>,
}

impl TrajectoryWindow {
    pub(crate) fn new(model: &TrajectoryModel) -> Self {
        Self { watch: Watch::new(&model.live), passed: None }
    }

    /// Takes the next pose, at the model's rate. Short gaps are already bridged.
    pub(crate) fn push(&mut self, model: &TrajectoryModel, pose: &[Option<Point>]) {
        self.watch.push(&model.live, pose);
        self.passed = self.passed.and_then(|(class, left)| Some((class, left.checked_sub(1)?)));
    }

    /// Scores the window. Returns how many poses ago the best class's evidence began, or
    /// `None` to abstain (too few poses, joints missing).
    pub(crate) fn score(&mut self, model: &TrajectoryModel, scores: &mut [Score]) -> Option<usize> {
        let verdict = self.watch.judge(&model.live)?;
        for (score, &value) in scores.iter_mut().zip(verdict.values) {
            *score = Score { value, confidence: 0.0, bound: false };
        }
        if let Some((class, left)) = &mut self.passed {
            if !verdict.moves_enough(*class) {
                *left = (*left).min(model.live.window / PAUSES_IN_WINDOW);
            }
            let seen = verdict.sighting(*class);
            scores[*class].confidence =
                model.gate.confidence(Sighting { fit: seen.fit + SLACK, ..seen }).min(HOLDING);
        }
        if let Some(seen @ Sighting { class, .. }) = verdict.leader() {
            let confidence = model.gate.confidence(seen);
            scores[class].confidence = scores[class].confidence.max(confidence);
            // A rival that passes for a moment does not take the slack from the label that is going.
            if confidence >= 0.5
                && self.passed.is_none_or(|(old, _)| old == class || scores[old].confidence < HOLDING)
            {
                self.passed = Some((class, SLACK_WINDOWS * model.live.window));
            }
        }
        Some(verdict.onset)
    }

    /// Forgets the poses, after a break in the stream.
    pub(crate) fn clear(&mut self) {
        self.watch.clear();
        self.passed = None;
    }
}
