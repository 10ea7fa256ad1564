//! What evidence is worth.

use serde::{Deserialize, Serialize};

/// The evidence at which a [`Calibration`]'s table ends.
pub(crate) const FULL_EVIDENCE: f32 = 1.25;
/// The evidence of a flawless performance. No threshold may ask for more.
const FLAWLESS: f32 = 1.0;

/// Measured on held-out takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// The confidence at evenly spaced evidence from 0 to [`FULL_EVIDENCE`], rising.
    pub confidences: Vec<f32>,
}

impl Calibration {
    pub fn confidence(&self, evidence: f32) -> f32 {
        let last = self.confidences.len() - 1;
        let place = (evidence / FULL_EVIDENCE).clamp(0.0, 1.0) * last as f32;
        let (low, high) =
            (self.confidences[place as usize], self.confidences[(place.ceil() as usize).min(last)]);
        low + (high - low) * place.fract()
    }

    /// The highest confidence that a label can be asked to reach.
    pub fn highest(&self) -> f32 {
        self.confidence(FLAWLESS)
    }

    /// The least evidence that has a confidence, if that can be reached.
    pub fn evidence(&self, confidence: f32) -> Option<f32> {
        let step = self.confidences.windows(2).position(|pair| pair[1] >= confidence)?;
        let (low, high) = (self.confidences[step], self.confidences[step + 1]);
        let place = step as f32 + ((confidence - low) / (high - low)).max(0.0);
        let evidence = place * FULL_EVIDENCE / (self.confidences.len() - 1) as f32;
        (confidence <= self.highest()).then_some(evidence.max(1e-3))
    }

    pub fn is_sound(&self) -> bool {
        (2..=1024).contains(&self.confidences.len())
            && self.confidences.iter().all(|confidence| (0.0..=1.0).contains(confidence))
    }
}
