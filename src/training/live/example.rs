//! What the scorer learns from.

use super::augment::Provenance;

/// A trace is so many states, so many seconds apart.
pub(super) const TRACE: (usize, f64) = (4, 0.3);

/// One window that is learned from.
pub(super) struct Example {
    pub label: Option<usize>,
    pub fold: usize,
    pub activity: f32,
    pub provenance: Provenance,
    /// The latest states, by which windows are compared. One without a label does not keep them.
    pub trace: Vec<f32>,
}

impl Example {
    pub fn state(&self) -> &[f32] {
        &self.trace[..self.trace.len() / TRACE.0]
    }
}

/// An example, with all the features of its window.
pub(super) type Measured<'a> = (Example, &'a [f32]);
