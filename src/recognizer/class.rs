//! What the detector knows of each label.

use serde::{Deserialize, Serialize};

use super::calibration::FULL_EVIDENCE;
use super::decide::Rule;
use super::gate::Gate;
use super::projection::Embedding;

/// Each step of strictness under 0 multiplies the level by this.
const LENIENCE: f32 = 0.75;
/// The most seconds over which scores are smoothed.
const LONGEST_SMOOTHING: f64 = 10.0;

/// How a gesture goes on in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It is performed once, and two in a row are two performances.
    Single,
    /// It goes round for as long as the performer likes.
    Repeated,
    /// It is a pose, kept for as long as the performer likes.
    Held,
}

impl Kind {
    /// The refractory period of a gesture whose takes last so long.
    pub(crate) fn refractory(self, duration: f64) -> f64 {
        if self == Self::Single { 0.7 * duration } else { 0.0 }
    }
}

/// A label ends once its evidence has been under this share of the usual level for so many seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Release {
    pub share: f32,
    pub patience: f64,
}

/// One label's part of the detector. Times are in seconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Class {
    pub kind: Kind,
    pub gate: Gate,
    /// The evidence at which it starts at strictness 0, and that at the peak of a typical performance.
    pub level: f32,
    pub peak: f32,
    /// It does not start again so soon after it started.
    pub refractory: f64,
    /// Nor so soon after another label was at its level.
    pub wait: f64,
    /// The length of the moving average that makes its scores into evidence.
    pub smoothing: f64,
    pub release: Release,
    /// Whether it also ends as soon as the body is at rest.
    pub ends_at_rest: bool,
    /// How far into a performance its score usually begins to rise.
    pub lead: f64,
    /// The joints without which it is never reported.
    pub needs: Vec<usize>,
    /// The frames a second under which it is never reported.
    pub least_rate: f64,
}

impl Class {
    /// Its level at a strictness.
    pub fn level_at(&self, strictness: f32) -> f32 {
        match strictness < 0.0 {
            true => self.level * LENIENCE.powf(-strictness),
            false => self.peak - (self.peak - self.level) * (-strictness).exp2(),
        }
    }

    /// Its event rule if it starts at `level`. Asking more than its usual level does not make it end sooner.
    pub fn rule(&self, level: f32) -> Rule {
        let Self { kind, refractory, wait, ends_at_rest, release: Release { share, patience }, .. } = *self;
        Rule {
            level,
            release: (share * self.level).min(0.9 * level),
            patience,
            refractory,
            wait,
            yields: kind == Kind::Single,
            ends_at_rest,
        }
    }

    pub fn is_sound(&self, embedding: &Embedding) -> bool {
        self.gate.is_sound(embedding.state_len())
            && (0.0..=LONGEST_SMOOTHING).contains(&self.smoothing)
            && [self.refractory, self.wait, self.least_rate, self.lead, self.release.patience]
                .iter()
                .all(|value| (0.0..1e9).contains(value))
            && (0.0..=1.0).contains(&self.release.share)
            && (1e-3..=self.peak).contains(&self.level)
            && self.peak <= FULL_EVIDENCE
            && self.needs.iter().all(|&joint| joint < embedding.skeleton.joints)
    }
}
