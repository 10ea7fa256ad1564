//! From confidences to one start and one end a performance.

use super::Score;

/// Seconds for which a label must lead before it starts.
const DWELL: f64 = 0.2;
/// Seconds of doubt after which a label ends.
const PATIENCE: f64 = 0.3;
/// The share of its threshold under which a label is in doubt.
const RELEASE: f32 = 0.5;

/// What one decision changed. An end comes before a start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Change {
    pub ended: Option<usize>,
    pub started: Option<usize>,
}

/// The event rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decider {
    /// The label being performed, and when it was last supported.
    active: Option<(usize, f64)>,
    /// The label that leads over its threshold, and since when.
    leader: Option<(usize, f64)>,
}

impl Decider {
    pub fn active(&self) -> Option<usize> {
        self.active.map(|(label, _)| label)
    }

    pub fn decide(&mut self, t: f64, scores: &[Score], thresholds: &[f32]) -> Change {
        let mut change = Change::default();
        let best = (0..scores.len())
            .max_by(|&a, &b| scores[a].confidence.total_cmp(&scores[b].confidence))
            .filter(|&label| scores[label].confidence >= thresholds[label]);
        self.leader = best.map(|label| self.leader.filter(|leader| leader.0 == label).unwrap_or((label, t)));
        let ready = self.leader.filter(|&(_, since)| t - since >= DWELL - 1e-6).map(|(label, _)| label);
        if let Some((label, supported)) = &mut self.active {
            if scores[*label].confidence >= RELEASE * thresholds[*label] {
                *supported = t;
            }
            if t - *supported >= PATIENCE - 1e-6 || ready.is_some_and(|other| other != *label) {
                change.ended = self.active.take().map(|(label, _)| label);
            }
        }
        if self.active.is_none() {
            change.started = ready;
            self.active = ready.map(|label| (label, t));
        }
        change
    }
}
