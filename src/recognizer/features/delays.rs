//! A delay embedding of the posture or of the path: what Gram matrices and shapes are blind to.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::extractor::{Extractor, LONGEST, Specification, is_among};
use super::history::History;
use crate::recognizer::projection::Embedding;

/// Activity counts in proportion up to about this, which is the sway of someone who keeps still.
pub(crate) const STILL: f32 = 0.08;

/// The logarithm of the activity, some components now, and their changes from each lag to the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Delays {
    pub components: Range<usize>,
    /// In poses, rising.
    pub lags: Vec<usize>,
}

impl Specification for Delays {
    fn len(&self) -> usize {
        1 + self.components.len() * (1 + self.lags.len())
    }

    fn reach(&self) -> usize {
        self.lags.iter().copied().max().unwrap_or(0)
    }

    fn is_sound(&self, embedding: &Embedding, _: usize) -> bool {
        is_among(&self.components, embedding.components()) && self.lags.len() <= 64 && self.reach() <= LONGEST
    }

    fn extractor(self: Arc<Self>) -> Box<dyn Extractor> {
        Box::new(self)
    }
}

impl Extractor for Arc<Delays> {
    fn write(&mut self, history: &History, _: &[f32], out: &mut [f32]) {
        out[0] = (1.0 + history.activity() / STILL).ln();
        let (now, changes) = out[1..].split_at_mut(self.components.len());
        let mut later = &history.ago(0)[self.components.clone()];
        now.copy_from_slice(later);
        for (changes, &lag) in changes.chunks_exact_mut(now.len()).zip(&self.lags) {
            let earlier = &history.ago(lag)[self.components.clone()];
            for ((change, later), earlier) in changes.iter_mut().zip(later).zip(earlier) {
                *change = later - earlier;
            }
            later = earlier;
        }
    }
}
