//! From normalised poses to the components that features are made of, among them the body's path.

use serde::{Deserialize, Serialize};

use super::affine::Affine;
use super::normalise::{Normaliser, ReferenceSkeleton};
use crate::geometry::fixed_rank::Trajectory;
use crate::skeleton::{Clip, MAX_JOINTS, Resampler};

/// The time constant, in seconds, of the running mean about which the path is taken.
const PATH_MEMORY: f32 = 0.8;
/// Seconds over which a velocity is taken.
const STRIDE: f64 = 0.13;

/// How many poses at this rate make about so many seconds; at least one.
pub(crate) fn ticks(seconds: f64, rate: f64) -> usize {
    ((seconds * rate).round() as usize).max(1)
}

/// How frames become components: resampled, normalised, given their path, and projected.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Embedding {
    /// Poses a second.
    pub rate: f64,
    pub skeleton: ReferenceSkeleton,
    /// From a normalised pose and its path to the components.
    pub projection: Affine,
    /// How many of the leading components describe the whole body. With their velocities they are its state.
    pub posture: usize,
}

impl Embedding {
    pub fn components(&self) -> usize {
        self.projection.outputs()
    }

    /// The poses over which a velocity is taken.
    pub fn stride(&self) -> usize {
        ticks(STRIDE, self.rate)
    }

    pub fn state_len(&self) -> usize {
        2 * self.posture
    }

    /// Writes the posture and its velocity, given the components of so many poses ago.
    pub fn write_state<'a>(&self, ago: impl Fn(usize) -> &'a [f32], state: &mut [f32]) {
        let (posture, velocity) = state.split_at_mut(self.posture);
        posture.copy_from_slice(&ago(0)[..self.posture]);
        for ((velocity, now), before) in velocity.iter_mut().zip(posture).zip(ago(self.stride())) {
            *velocity = 2.0 * (*now - before);
        }
    }

    /// The components of consecutive normalised poses.
    pub fn project<'a>(&self, poses: impl Iterator<Item = &'a [f32]>) -> Trajectory {
        let mut path = PathFilter::new(&self.skeleton, self.rate);
        let (mut all, mut components) = (Trajectory::new(self.components()), vec![0.0; self.components()]);
        for pose in poses {
            self.projection.apply(path.push(pose), &mut components);
            all.push(&components);
        }
        all
    }

    /// The components of a clip, from that clip alone.
    pub fn clip(&self, clip: Clip<'_>) -> Trajectory {
        let stretches = Resampler::stretches(clip, self.rate);
        let poses = stretches.iter().flat_map(|stretch| &stretch.poses);
        self.project(Normaliser::all(&self.skeleton, self.rate, poses).frames())
    }

    pub fn is_sound(&self, joints: usize) -> bool {
        (1.0..=1000.0).contains(&self.rate)
            && self.skeleton.is_sound(joints)
            && self.projection.is_sound(PathFilter::width(&self.skeleton))
            && (1..=self.components()).contains(&self.posture)
            && self.components() <= 8 * MAX_JOINTS
    }
}

/// Appends the path to each normalised pose: where the body is, about its exponential running mean.
pub(crate) struct PathFilter {
    period: f32,
    decay: f32,
    extended: Vec<f32>,
}

impl PathFilter {
    pub fn new(skeleton: &ReferenceSkeleton, rate: f64) -> Self {
        let period = rate.recip() as f32;
        Self { period, decay: (-period / PATH_MEMORY).exp(), extended: vec![0.0; Self::width(skeleton)] }
    }

    /// How many numbers it gives.
    pub fn width(skeleton: &ReferenceSkeleton) -> usize {
        skeleton.width() + 3
    }

    pub fn clear(&mut self) {
        self.extended.fill(0.0);
    }

    pub fn push(&mut self, pose: &[f32]) -> &[f32] {
        let (own, path) = self.extended.split_at_mut(pose.len());
        own.copy_from_slice(pose);
        for (path, velocity) in path.iter_mut().zip(&pose[pose.len() - 3..]) {
            // The offset keeps a body that stands still clear of slow subnormal numbers.
            *path = *path * self.decay + velocity * self.period + 1e-12;
        }
        &self.extended
    }
}
