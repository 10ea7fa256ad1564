//! The seam between a method and the detector.

use std::sync::Arc;

use super::history::History;
use crate::recognizer::projection::Embedding;

/// The longest that a feature may look back, in poses.
pub(super) const LONGEST: usize = 4096;

/// A group of features, as a model stores it.
pub(crate) trait Specification {
    /// How many numbers it gives.
    fn len(&self) -> usize;
    /// How many poses back they look.
    fn reach(&self) -> usize;
    /// Whether one that was read from outside can be used after so many earlier features.
    fn is_sound(&self, embedding: &Embedding, earlier: usize) -> bool;
    /// One person's state.
    fn extractor(self: Arc<Self>) -> Box<dyn Extractor>;
}

/// Computes a group of features for one person, incrementally. Nothing allocates.
pub(crate) trait Extractor: Send {
    /// Takes the pose that the history has just been given.
    fn push(&mut self, _history: &History) {}
    /// Writes the features of the latest pose, given those of the groups before it.
    fn write(&mut self, history: &History, earlier: &[f32], out: &mut [f32]);
    /// Forgets the poses.
    fn clear(&mut self) {}
}

/// Whether a range of components that was read from outside lies among so many.
pub(super) fn is_among(range: &std::ops::Range<usize>, components: usize) -> bool {
    range.start < range.end && range.end <= components
}
