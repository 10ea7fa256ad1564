//! One person's live state under the default recogniser.

use super::class::{Class, contest, distance};
use super::features::{Gauge, project, ticks};
use super::figure::Drafter;
use super::past::Past;
use super::{AutoModel, Score};
use crate::skeleton::Point;

/// Seconds of poses before the first decision.
pub(crate) const WARM_UP: f64 = 0.2;
/// A score of at least this is part of a performance, for finding its onset.
const RISING: f32 = 0.15;

/// Evidence is at most this many times the last three scores' mean, so it goes as soon as they do.
const FADING: f32 = 2.0;

/// One class's latest scores.
pub(crate) struct Evidence {
    scores: Past<f32>,
    /// For how many decisions the score has been up.
    run: usize,
}

impl Evidence {
    pub fn new(class: &Class) -> Self {
        Self { scores: Past::new(class.gathering - 1), run: 0 }
    }

    /// Takes the next score, and gives the evidence.
    pub fn gather(&mut self, class: &Class, score: f32) -> f32 {
        self.scores.push(score);
        self.run = if score >= RISING { self.run + 1 } else { 0 };
        let recent = self.scores.recent();
        let mean = recent.iter().sum::<f32>() / class.gathering as f32;
        let lately = (recent.ago(0) + recent.ago(1) + recent.ago(2)) / 3.0;
        class.gain * mean.min(FADING * lately)
    }

    fn clear(&mut self) {
        self.scores.clear();
        self.run = 0;
    }
}

/// One person's sliding state. Nothing allocates after [`new`](Self::new).
pub(crate) struct AutoWindow {
    drafter: Drafter,
    gauge: Gauge,
    evidence: Vec<Evidence>,
    features: Vec<f32>,
    raw: Vec<f32>,
    seen: Vec<bool>,
    /// The figures in all, and those since the last decision.
    figures: usize,
    undecided: usize,
}

impl AutoWindow {
    pub(crate) fn new(model: &AutoModel) -> Self {
        let live = &model.live;
        Self {
            drafter: Drafter::new(&model.build, model.rate),
            gauge: Gauge::new(&live.features, model.rate),
            evidence: live.classes.iter().map(Evidence::new).collect(),
            features: vec![0.0; live.features.len()],
            raw: vec![0.0; live.classes.len()],
            seen: vec![false; model.build.joints],
            figures: 0,
            undecided: 0,
        }
    }

    /// Takes the next pose, at the model's rate.
    pub(crate) fn push(&mut self, model: &AutoModel, pose: &[Option<Point>]) {
        self.seen.iter_mut().zip(pose).for_each(|(seen, joint)| *seen = joint.is_some());
        if let Some(figure) = self.drafter.draw(&model.build, pose) {
            self.gauge.push(&model.live.features, &project(&model.lens, figure));
            self.figures += 1;
            self.undecided += 1;
        }
    }

    /// Scores the window. Returns how many poses ago the best class began, or `None` to abstain.
    pub(crate) fn score(&mut self, model: &AutoModel, scores: &mut [Score]) -> Option<usize> {
        let live = &model.live;
        let visible = |class: &Class| class.needs.iter().all(|&joint| self.seen[joint]);
        if self.figures <= ticks(WARM_UP, model.rate) || !live.classes.iter().any(visible) {
            return None;
        }
        if std::mem::take(&mut self.undecided) > ticks(1.0, model.rate) {
            self.evidence.iter_mut().for_each(Evidence::clear);
        }
        self.gauge.measure(&live.features, &mut self.features);
        contest(&live.centres, &self.features, &mut self.raw);
        let (state, activity) = (self.gauge.state(), self.gauge.activity());
        let mut best = (0.0, 0);
        for (index, (class, evidence)) in live.classes.iter().zip(&mut self.evidence).enumerate() {
            let raw = if visible(class) { self.raw[index] } else { 0.0 };
            let score = class.gate.pass(raw, distance(&class.gate.whitening, &state), activity);
            let value = evidence.gather(class, score);
            scores[index] = Score { value, confidence: live.calibration.confidence(value), bound: false };
            if value > best.0 {
                best = (value, evidence.run + ticks(class.lead, model.rate));
            }
        }
        Some(best.1.min(self.figures - 1))
    }

    /// Forgets the poses, after a break in the stream.
    pub(crate) fn clear(&mut self) {
        self.drafter.clear();
        self.gauge.clear();
        self.evidence.iter_mut().for_each(Evidence::clear);
        self.figures = 0;
    }
}
