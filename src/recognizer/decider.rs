//! From confidences to one start and one end a performance.

use super::Score;

/// When one label starts and ends. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rule {
    /// It starts once it has had the best confidence, and at least this, for `dwell`.
    pub threshold: f32,
    pub dwell: f64,
    /// It ends once its confidence has been under this for `patience`.
    pub release: f32,
    pub patience: f64,
    /// It does not start again so soon after it started.
    pub rest: f64,
}

impl Rule {
    /// The rule for confidences that are each of one window alone.
    pub fn plain(threshold: f32) -> Self {
        Self { threshold, dwell: 0.2, release: threshold / 2.0, patience: 0.3, rest: 0.0 }
    }
}

/// Absorbs the rounding of times.
const SLACK: f64 = 1e-6;

/// What one decision changed. An end comes before a start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Change {
    pub ended: Option<usize>,
    pub started: Option<usize>,
}

/// Applies the rules to one person's scores. At most one label is active.
#[derive(Clone, Debug)]
pub(crate) struct Decider {
    rules: Vec<Rule>,
    /// When each label last started.
    started: Vec<f64>,
    /// The label being performed, and when it was last supported.
    active: Option<(usize, f64)>,
    /// The label that leads over its threshold, and since when.
    leader: Option<(usize, f64)>,
}

impl Decider {
    pub fn new(rules: Vec<Rule>) -> Self {
        Self { started: vec![f64::NEG_INFINITY; rules.len()], rules, active: None, leader: None }
    }

    pub fn active(&self) -> Option<usize> {
        self.active.map(|(label, _)| label)
    }

    /// Forgets everything, and gives the label that was active.
    pub fn clear(&mut self) -> Option<usize> {
        self.started.fill(f64::NEG_INFINITY);
        self.leader = None;
        self.active.take().map(|(label, _)| label)
    }

    pub fn decide(&mut self, t: f64, scores: &[Score]) -> Change {
        let mut change = Change::default();
        let best = (0..scores.len())
            .max_by(|&a, &b| scores[a].confidence.total_cmp(&scores[b].confidence))
            .filter(|&label| scores[label].confidence >= self.rules[label].threshold);
        self.leader = best.map(|label| self.leader.filter(|leader| leader.0 == label).unwrap_or((label, t)));
        let ready = self.leader.and_then(|(label, since)| {
            let Rule { dwell, rest, .. } = self.rules[label];
            (t - since >= dwell - SLACK && t - self.started[label] >= rest - SLACK).then_some(label)
        });
        if let Some((label, supported)) = &mut self.active {
            let rule = self.rules[*label];
            if scores[*label].confidence >= rule.release {
                *supported = t;
            }
            let displaced = ready.is_some_and(|other| other != *label);
            if displaced || t - *supported >= rule.patience - SLACK {
                change.ended = self.active.take().map(|(label, _)| label);
            }
        }
        if let (None, Some(label)) = (self.active, ready) {
            change.started = ready;
            self.started[label] = t;
            self.active = Some((label, t));
        }
        change
    }
}
