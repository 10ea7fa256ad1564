//! A run of frames of equal width.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A run of frames, each of `width` numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    width: usize,
    values: Vec<f32>,
}

impl Trajectory {
    /// A trajectory with no frame yet. Panics if `width` is zero.
    pub fn new(width: usize) -> Self {
        assert!(width > 0, "a frame needs at least one number");
        Self { width, values: Vec::new() }
    }

    /// A trajectory of these frames. Panics if one has another width.
    pub fn from_frames(width: usize, frames: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        let mut trajectory = Self::new(width);
        frames.into_iter().for_each(|frame| trajectory.push(frame.as_ref()));
        trajectory
    }

    /// Appends a frame. Panics if it has another width.
    pub fn push(&mut self, frame: &[f32]) {
        assert_eq!(frame.len(), self.width, "the frame's width is not the trajectory's");
        self.values.extend_from_slice(frame);
    }

    /// How many numbers a frame has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many frames there are.
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there is no frame.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// One frame.
    pub fn frame(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// Every frame, in order.
    pub fn frames(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }

    /// All frames, end to end.
    pub(super) fn values(&self) -> &[f32] {
        &self.values
    }

    /// A copy of some consecutive frames.
    pub fn segment(&self, frames: Range<usize>) -> Self {
        Self::from_frames(self.width, frames.map(|index| self.frame(index)))
    }

    /// So many evenly spaced frames, dropping or repeating as needed. Panics if it is empty.
    pub fn stretched(&self, frames: usize) -> Self {
        let source = |index: usize| (2 * index + 1) * self.len() / (2 * frames);
        Self::from_frames(self.width, (0..frames).map(|index| self.frame(source(index))))
    }

    /// Whether one that was read from outside is whole frames of this width: finite, and at least one.
    pub fn is_sound(&self, width: usize) -> bool {
        self.width == width
            && !self.is_empty()
            && self.values.len().is_multiple_of(width)
            && self.values.iter().all(|value| value.is_finite())
    }
}
