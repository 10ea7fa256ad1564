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
    /// Whether a better label ends it even while it is over its own threshold.
    pub yields: bool,
}

impl Rule {
    /// The rule for confidences that are each of one window alone.
    pub fn plain(threshold: f32) -> Self {
        Self { threshold, dwell: 0.2, release: threshold / 2.0, patience: 0.3, rest: 0.0, yields: true }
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
            let displaced = ready.is_some_and(|other| other != *label)
                && (rule.yields || scores[*label].confidence < rule.threshold);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const RULE: Rule =
        Rule { threshold: 0.8, dwell: 0.0, release: 0.4, patience: 0.2, rest: 0.0, yields: false };

    /// The changes at ten decisions a second.
    fn changes<const N: usize>(rule: Rule, confidences: &[[f32; N]]) -> Vec<Change> {
        let mut decider = Decider::new(vec![rule; N]);
        let score = |confidence| Score { confidence, ..Score::default() };
        (0..)
            .zip(confidences)
            .map(|(at, now)| decider.decide(f64::from(at) / 10.0, &now.map(score)))
            .collect()
    }

    fn starts(changes: &[Change]) -> Vec<(usize, usize)> {
        changes.iter().enumerate().filter_map(|(at, change)| Some((at, change.started?))).collect()
    }

    #[test]
    fn a_short_dip_does_not_split_a_performance() {
        let changes = changes(RULE, &[[0.9], [0.1], [0.9], [0.5], [0.5], [0.5], [0.1], [0.1]]);
        assert_eq!(starts(&changes), [(0, 0)]);
        assert_eq!(changes.iter().position(|change| change.ended.is_some()), Some(7));
    }

    #[test]
    fn only_a_label_that_yields_gives_way_while_it_is_over_its_threshold() {
        let confidences = [[0.9, 0.0], [0.85, 0.95], [0.5, 0.95]];
        assert_eq!(starts(&changes(RULE, &confidences)), [(0, 0), (2, 1)]);
        assert_eq!(starts(&changes(Rule { yields: true, ..RULE }, &confidences)), [(0, 0), (1, 1)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn events_pair_up_and_keep_their_rule(
            confidences in prop::collection::vec(prop::array::uniform3(0f32..1.0), 0..200),
            (dwell, rest, yields) in (0usize..3, 0usize..9, any::<bool>()),
        ) {
            let rule = Rule { dwell: dwell as f64 / 10.0, rest: rest as f64 / 10.0, yields, ..RULE };
            let (mut active, mut last) = (None, [None; 3]);
            for (at, change) in changes(rule, &confidences).into_iter().enumerate() {
                if change.ended.is_some() {
                    prop_assert_eq!(change.ended, active.take());
                }
                if let Some(label) = change.started {
                    prop_assert_eq!(active.replace(label), None);
                    prop_assert!(confidences[at - dwell..=at].iter().all(|now| now[label] >= rule.threshold));
                    prop_assert!(last[label].replace(at).is_none_or(|before| at - before >= rest));
                }
                if let Some(label) = active {
                    prop_assert!(confidences[at.saturating_sub(1)..=at].iter().any(|now| now[label] >= rule.release));
                }
            }
        }
    }
}
