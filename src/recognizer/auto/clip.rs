//! Whole clips under the default recogniser: Gram matrices and aligned trajectories, weighed together.

use serde::{Deserialize, Serialize};

use super::gram::{Components, View};
use super::linear::Linear;
use super::segments::{POSTURE, STATE, Segments, state};
use crate::geometry::fixed_rank::{Alignment, Trajectory};

/// A clip's trajectory has so many frames, however long it lasts.
const FRAMES: usize = 16;
/// The share of a clip's mean posture that its trajectory leaves out, as much of it is the person's own.
const CENTRING: f32 = 0.6;

/// Classifies clips.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClipScorer {
    pub views: Vec<View>,
    pub takes: Segments,
    /// From the Gram matrices' logarithms and the likenesses to the takes, to each class's score.
    pub centres: Linear,
}

impl ClipScorer {
    pub fn score(&self, sketch: Sketch) -> Vec<f32> {
        let Sketch { grams: mut features, trajectory } = sketch;
        let costs = self.takes.templates().align(Alignment::Dtw, &trajectory);
        features.extend(costs.iter().enumerate().map(|(take, &cost)| self.takes.likeness(take, cost as f32)));
        let mut scores = vec![0.0; self.centres.outputs()];
        self.centres.apply(&features, &mut scores);
        scores
    }

    pub fn is_sound(&self, classes: usize) -> bool {
        self.views.len() <= 16
            && self.views.iter().all(|view| view.is_sound(false))
            && self.takes.is_sound()
            && self.centres.outputs() == classes
            && self.centres.is_sound(self.views.iter().map(View::features).sum::<usize>() + self.takes.len())
    }
}

/// What is measured of a clip.
pub(crate) struct Sketch {
    pub grams: Vec<f32>,
    pub trajectory: Trajectory,
}

impl Sketch {
    /// The sketch of at least one figure. Velocities are taken over `stride` of them.
    pub fn of(clip: &[Components], views: &[View], stride: usize) -> Self {
        let mut grams = Vec::new();
        views.iter().for_each(|view| view.of_clip(clip, &mut grams));

        let mean = |i: usize| clip.iter().map(|figure| figure[i]).sum::<f32>() / clip.len() as f32;
        let centre: [f32; STATE] =
            std::array::from_fn(|i| if i < POSTURE { CENTRING * mean(i) } else { 0.0 });
        let state_at = |at: usize| state(&clip[at], &clip[at.saturating_sub(stride)]);
        let frames = (0..FRAMES).map(|frame| -> [f32; STATE] {
            let place = (frame * (clip.len() - 1)) as f32 / (FRAMES - 1) as f32;
            let (low, high) =
                (state_at(place as usize), state_at((place.ceil() as usize).min(clip.len() - 1)));
            std::array::from_fn(|i| low[i] + (high[i] - low[i]) * place.fract() - centre[i])
        });
        Self { grams, trajectory: Trajectory::from_frames(STATE, frames) }
    }
}
