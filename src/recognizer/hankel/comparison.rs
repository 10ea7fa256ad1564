//! From divergences to scores.

use itertools::Itertools;

use super::gate::{Gate, Sighting, logistic};
use crate::geometry::spd::Divergence;
use crate::recognizer::Score;

/// The most confidence of a class that is not the nearest: enough to go on, but not to start.
const RUNNER_UP: f32 = 0.49;
/// A runner-up's odds fall by e for each such share of the window's own size that it lies behind.
const BEHIND: f64 = 0.3;

/// A clip or a window beside every class mean.
pub(crate) struct Comparison<'a> {
    pub divergences: &'a [Divergence],
    /// The divergence of each mean from the identity.
    pub sizes: &'a [f64],
    /// That of the clip or window.
    pub own: f64,
    pub motion: f32,
}

impl Comparison<'_> {
    /// A class's fit is the cosine of the angle between the matrix and the mean, seen from the
    /// identity: unlike the divergence, it does not favour motions of low rank, such as none at all.
    fn sighting(&self, class: usize) -> Sighting {
        let (own, size) = (self.own, self.sizes[class]);
        let shared = own + size - self.divergences[class].value;
        let fit = if own * size > 0.0 { shared / (2.0 * (own * size).sqrt()) } else { 0.0 };
        Sighting { class, fit: fit as f32, motion: self.motion }
    }

    /// The nearest class.
    pub fn best(&self) -> Sighting {
        let nearest = self.divergences.iter().position_min_by(|a, b| a.value.total_cmp(&b.value));
        self.sighting(nearest.unwrap_or(0))
    }

    /// A close runner-up keeps some confidence, so that a label does not end when it is briefly second.
    pub fn write(&self, gate: &Gate, scores: &mut [Score]) {
        let best = self.best().class;
        for (class, (score, &Divergence { value, bound })) in
            scores.iter_mut().zip(self.divergences).enumerate()
        {
            let lead = (self.divergences[best].value - value) / (BEHIND * self.own).max(f64::MIN_POSITIVE);
            let most = if class == best { 1.0 } else { logistic(lead as f32).min(RUNNER_UP) };
            *score = Score {
                value: -value as f32,
                confidence: gate.confidence(self.sighting(class)).min(most),
                bound,
            };
        }
    }
}
