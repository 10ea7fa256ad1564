//! Open-set rejection: takes away the score of a window that a class's takes never came near.

use serde::{Deserialize, Serialize};

use super::affine::Affine;

/// The highest score that passes.
const HIGHEST: f32 = 1.2;

/// What a class's gate is shown of one window.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GateInput {
    pub score: f32,
    /// The squared Mahalanobis distance of the state from the class's mean.
    pub distance: f32,
    pub activity: f32,
}

/// How far the state may lie from a class's mean, and how much the body must move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gate {
    /// Whitens a state by the class's covariance. With no outputs, any state passes.
    pub whitening: Affine,
    /// The squared Mahalanobis distance that halves a score.
    pub limit: f32,
    /// The activity that halves a score; 0 for a held pose.
    pub activity: f32,
}

impl Gate {
    /// One that lets everything pass.
    pub fn open() -> Self {
        Self { whitening: Affine::default(), limit: 1.0, activity: 0.0 }
    }

    /// The squared Mahalanobis distance of a state from the class's mean. `scratch` is as long as the state.
    pub fn distance(&self, state: &[f32], scratch: &mut [f32]) -> f32 {
        self.whitening.apply(state, scratch);
        scratch[..self.whitening.outputs()].iter().map(|number| number * number).sum()
    }

    /// What is left of a score, from 0 to about 1.
    pub fn pass(&self, GateInput { score, distance, activity }: GateInput) -> f32 {
        let (far, still) = (distance / self.limit, self.activity / activity.max(1e-6));
        (score.min(HIGHEST) / (1.0 + far.powi(4) + still.powi(4))).max(0.0)
    }

    pub fn is_sound(&self, state: usize) -> bool {
        self.whitening.outputs() <= state
            && self.whitening.is_sound(state)
            && (1e-6..1e12).contains(&self.limit)
            && (0.0..1e3).contains(&self.activity)
    }
}
