//! One person's latest components, and what every stage reads from them.

use crate::recognizer::projection::{Embedding, PathFilter};

/// The time constant, in seconds, over which activity is averaged.
const ACTIVITY_MEMORY: f32 = 0.25;

/// The product of the two overlapping displacements among four postures, to which independent jitter adds nothing.
pub(crate) fn covariance([a, b, c, d]: [&[f32]; 4]) -> f32 {
    itertools::izip!(a, b, c, d).map(|(a, b, c, d)| (a - c) * (b - d)).sum()
}

/// A ring of the latest components.
pub(crate) struct History {
    path: PathFilter,
    width: usize,
    frames: Vec<f32>,
    /// Where the latest lies, and how many there are.
    latest: usize,
    len: usize,
    state: Vec<f32>,
    activity: f32,
}

impl History {
    /// One that reaches at least `reach` poses back from the latest.
    pub fn new(embedding: &Embedding, reach: usize) -> Self {
        let width = embedding.components();
        Self {
            path: PathFilter::new(&embedding.skeleton, embedding.rate),
            width,
            frames: vec![0.0; width * (reach.max(3 * embedding.stride()) + 1)],
            latest: 0,
            len: 0,
            state: vec![0.0; embedding.state_len()],
            activity: 0.0,
        }
    }

    pub fn clear(&mut self) {
        self.path.clear();
        (self.len, self.activity) = (0, 0.0);
    }

    /// Takes the next normalised pose.
    pub fn push(&mut self, embedding: &Embedding, pose: &[f32]) {
        self.latest += self.width;
        if self.latest == self.frames.len() {
            self.latest = 0;
        }
        self.len = (self.len + self.width).min(self.frames.len());
        embedding.projection.apply(self.path.push(pose), &mut self.frames[self.latest..]);

        let mut state = std::mem::take(&mut self.state);
        embedding.write_state(|ago| self.ago(ago), &mut state);
        self.state = state;

        let covariance =
            covariance([0, 1, 2, 3].map(|steps| &self.ago(steps * embedding.stride())[..embedding.posture]));
        let share = (ACTIVITY_MEMORY * embedding.rate as f32).recip().min(1.0);
        self.activity += (covariance + 1e-12 - self.activity) * share;
    }

    /// The components so many poses before the latest. The oldest stand in for all before them.
    pub fn ago(&self, poses: usize) -> &[f32] {
        let back = (poses * self.width).min(self.len.saturating_sub(self.width));
        let start = self.latest.checked_sub(back).unwrap_or_else(|| self.latest + self.frames.len() - back);
        &self.frames[start..][..self.width]
    }

    /// The posture and its velocity.
    pub fn state(&self) -> &[f32] {
        &self.state
    }

    /// How far the body has lately moved in a quarter of a second, leaving out jitter.
    pub fn activity(&self) -> f32 {
        self.activity.max(0.0).sqrt()
    }
}
