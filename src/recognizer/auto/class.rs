//! What each label asks of a window besides its score, and how its evidence becomes a confidence.

use serde::{Deserialize, Serialize};

use super::linear::Linear;
use super::segments::{STATE, State};
use crate::recognizer::decider::Rule;

/// The share of the other classes' scores that is taken from a score.
const RIVALRY: f32 = 0.15;
/// A label ends once its evidence has been under this share of its level for so many seconds.
/// A repeated signal is given more rope, as it must not end between two of its beats.
const RELEASE: (f32, f64) = (0.65, 0.1);
const SUSTAINED_RELEASE: (f32, f64) = (0.28, 0.25);
/// A single gesture does not start again within this share of its duration.
const REST: f64 = 0.7;
/// The most decisions over which evidence is gathered.
pub(crate) const LONGEST_GATHERING: usize = 1024;

/// Writes each class's score, less a share of the others': a window that looks like two gestures is neither yet.
pub(crate) fn contest(centres: &Linear, features: &[f32], scores: &mut [f32]) {
    centres.apply(features, scores);
    let all: f32 = scores.iter().map(|score| score * score).sum();
    scores.iter_mut().for_each(|score| *score -= RIVALRY * (all - *score * *score).max(0.0).sqrt());
}

/// How far a posture and its velocity may lie from a class's mean.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gate {
    /// Whitens a state by the class's covariance.
    pub whitening: Linear,
    /// The squared Mahalanobis distance that halves a score.
    pub limit: f32,
    /// The activity that halves a score; 0 for a held pose.
    pub activity: f32,
}

/// The squared Mahalanobis distance of a state from the mean that `whitening` is centred on.
pub(crate) fn distance(whitening: &Linear, state: &State) -> f32 {
    let mut white = [0.0; STATE];
    whitening.apply(state, &mut white);
    white.iter().map(|number| number * number).sum()
}

impl Gate {
    /// What is left of a class's score, from 0 to about 1, at this distance and activity.
    pub fn pass(&self, score: f32, distance: f32, activity: f32) -> f32 {
        let (far, still) = (distance / self.limit, self.activity / activity.max(1e-6));
        let left = score.clamp(0.0, 1.2) / (1.0 + far.powi(4) + still.powi(4));
        if left.is_nan() { 0.0 } else { left }
    }
}

/// One label's part of the live recogniser.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Class {
    pub gate: Gate,
    /// Seconds that a take usually lasts.
    pub duration: f64,
    /// Whether it is repeated or held for as long as the performer likes.
    pub sustained: bool,
    /// Its evidence is the mean of its latest scores, so many of them, times the gain.
    pub gathering: usize,
    pub gain: f32,
    /// Seconds into a performance at which its score usually begins to rise.
    pub lead: f64,
    /// The joints without which it is never reported.
    pub needs: Vec<usize>,
}

impl Class {
    /// Its event rule, if it starts at an evidence of `level`, in the unit into which `scale` turns evidence.
    pub fn rule(&self, level: f32, scale: impl Fn(f32) -> f32) -> Rule {
        let (release, patience) = if self.sustained { SUSTAINED_RELEASE } else { RELEASE };
        let rest = if self.sustained { 0.0 } else { REST * self.duration };
        Rule {
            threshold: scale(level),
            dwell: 0.0,
            release: scale(release * level),
            patience,
            rest,
            yields: !self.sustained,
        }
    }

    pub fn is_sound(&self, joints: usize) -> bool {
        let Gate { whitening, limit, activity, .. } = &self.gate;
        whitening.outputs() <= STATE
            && whitening.is_sound(STATE)
            && (1e-6..1e12).contains(limit)
            && (0.0..1e3).contains(activity)
            && (1..=LONGEST_GATHERING).contains(&self.gathering)
            && (0.0..100.0).contains(&self.gain)
            && [self.duration, self.lead].iter().all(|seconds| (0.0..1e9).contains(seconds))
            && self.needs.iter().all(|&joint| joint < joints)
    }
}

/// The evidence at which a [`Calibration`] ends.
pub(crate) const FULL_EVIDENCE: f32 = 1.25;

/// How often a label was right, on held-out people, once its evidence had reached a level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// The confidence at evenly spaced levels from 0 to [`FULL_EVIDENCE`], rising.
    pub confidences: Vec<f32>,
    /// The level at which labels start by default.
    pub level: f32,
}

impl Calibration {
    pub fn confidence(&self, evidence: f32) -> f32 {
        let last = self.confidences.len() - 1;
        let place = (evidence / FULL_EVIDENCE).clamp(0.0, 1.0) * last as f32;
        let (low, high) = (self.confidences[place as usize], self.confidences[place.ceil() as usize]);
        low + (high - low) * place.fract()
    }

    pub fn is_sound(&self) -> bool {
        let probability = |number: &f32| (0.0..=1.0).contains(number);
        !self.confidences.is_empty() && self.confidences.iter().all(probability) && self.level.is_finite()
    }
}
