//! What the detector knows of each label.

use serde::{Deserialize, Serialize};

use super::decide::Rule;
use super::gate::Gate;
use super::projection::Embedding;

/// The refractory period of a single gesture, as a share of its duration.
const REFRACTORY: f64 = 0.7;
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
    /// What its gated score is multiplied by, so that all labels reach about the same evidence.
    pub gain: f32,
    /// How long a take usually lasts.
    pub duration: f64,
    /// The length of the moving average that makes its scores into evidence.
    pub smoothing: f64,
    pub release: Release,
    /// How far into a performance its score usually begins to rise.
    pub lead: f64,
    /// The joints without which it is never reported.
    pub needs: Vec<usize>,
}

impl Class {
    /// Its event rule if it starts at `level`. Asking more than the `usual` level does not make it end sooner.
    pub fn rule(&self, level: f32, usual: f32) -> Rule {
        let (single, Release { share, patience }) = (self.kind == Kind::Single, self.release);
        let refractory = if single { REFRACTORY * self.duration } else { 0.0 };
        Rule { level, release: (share * usual).min(0.9 * level), patience, refractory, yields: single }
    }

    pub fn is_sound(&self, embedding: &Embedding) -> bool {
        self.gate.is_sound(embedding.state_len())
            && (0.0..=LONGEST_SMOOTHING).contains(&self.smoothing)
            && [self.duration, self.lead, self.release.patience]
                .iter()
                .all(|seconds| (0.0..1e9).contains(seconds))
            && (0.0..=1.0).contains(&self.release.share)
            && (0.0..100.0).contains(&self.gain)
            && self.needs.iter().all(|&joint| joint < embedding.skeleton.joints)
    }
}
