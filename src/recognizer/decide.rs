//! From evidence to one start and one end a performance, with hysteresis.

/// A label does not start while another has over this share of its evidence.
const DOUBT: f32 = 0.8;
/// Absorbs the rounding of times.
const SLACK: f64 = 1e-6;

/// When one label starts and ends. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rule {
    /// It starts once it has this much evidence, and no other label comes near it.
    pub level: f32,
    /// It ends once its evidence has been under this for `patience`.
    pub release: f32,
    pub patience: f64,
    /// It does not start again so soon after it started.
    pub refractory: f64,
    /// Nor so soon after another label was at its level.
    pub wait: f64,
    /// Whether another label's start ends it even while it is over its own level.
    pub yields: bool,
    /// Whether it also ends as soon as the body is at rest.
    pub ends_at_rest: bool,
}

/// What one decision changed. An end comes before a start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Change {
    pub ended: Option<usize>,
    pub started: Option<usize>,
}

/// Applies the rules to one person's evidence. At most one label is active.
#[derive(Clone, Debug)]
pub(crate) struct Decider {
    rules: Vec<Rule>,
    /// When each label last started.
    started: Vec<f64>,
    /// When each was last at its level.
    reached: Vec<f64>,
    /// The label being performed, and when it was last supported.
    active: Option<(usize, f64)>,
}

impl Decider {
    pub fn new(rules: Vec<Rule>) -> Self {
        let never = vec![f64::NEG_INFINITY; rules.len()];
        Self { started: never.clone(), reached: never, rules, active: None }
    }

    pub fn active(&self) -> Option<usize> {
        self.active.map(|(label, _)| label)
    }

    /// Forgets everything, and gives the label that was active.
    pub fn clear(&mut self) -> Option<usize> {
        self.started.fill(f64::NEG_INFINITY);
        self.reached.fill(f64::NEG_INFINITY);
        self.active.take().map(|(label, _)| label)
    }

    pub fn decide(&mut self, t: f64, evidence: &[f32], at_rest: bool) -> Change {
        let mut change = Change::default();
        if at_rest && self.active().is_some_and(|label| self.rules[label].ends_at_rest) {
            change.ended = self.clear();
        }
        for (reached, rule, &own) in itertools::izip!(&mut self.reached, &self.rules, evidence) {
            *reached = if own >= rule.level { t } else { *reached };
        }
        let ready = (0..evidence.len()).find(|&label| {
            let (own, Rule { level, refractory, wait, .. }) = (evidence[label], self.rules[label]);
            own >= level
                && t - self.started[label] >= refractory - SLACK
                && self
                    .reached
                    .iter()
                    .enumerate()
                    .all(|(other, reached)| other == label || t - reached >= wait - SLACK)
                && evidence.iter().filter(|&&other| other > DOUBT * own).count() == 1
        });
        if let Some((label, supported)) = &mut self.active {
            let rule = self.rules[*label];
            if evidence[*label] >= rule.release {
                *supported = t;
            }
            let displaced =
                ready.is_some_and(|other| other != *label) && (rule.yields || evidence[*label] < rule.level);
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

    const RULE: Rule = Rule {
        level: 0.5,
        release: 0.25,
        patience: 0.2,
        refractory: 0.0,
        wait: 0.0,
        yields: false,
        ends_at_rest: false,
    };

    /// The changes at ten decisions a second.
    fn changes<const N: usize>(rule: Rule, evidence: &[[f32; N]]) -> Vec<Change> {
        let mut decider = Decider::new(vec![rule; N]);
        (0..).zip(evidence).map(|(at, now)| decider.decide(f64::from(at) / 10.0, now, false)).collect()
    }

    fn starts(changes: &[Change]) -> Vec<(usize, usize)> {
        changes.iter().enumerate().filter_map(|(at, change)| Some((at, change.started?))).collect()
    }

    #[test]
    fn a_short_dip_does_not_split_a_performance() {
        let changes = changes(RULE, &[[0.9], [0.1], [0.9], [0.3], [0.3], [0.3], [0.1], [0.1]]);
        assert_eq!(starts(&changes), [(0, 0)]);
        assert_eq!(changes.iter().position(|change| change.ended.is_some()), Some(7));
    }

    #[test]
    fn a_doubt_between_two_labels_gives_neither() {
        assert_eq!(starts(&changes(RULE, &[[0.7, 0.6], [0.6, 0.5], [0.3, 0.8]])), [(2, 1)]);
    }

    #[test]
    fn a_label_that_waits_does_not_start_on_the_heels_of_another() {
        let evidence = [[0.9, 0.0], [0.1, 0.9], [0.1, 0.9], [0.1, 0.9], [0.1, 0.9]];
        assert_eq!(starts(&changes(Rule { wait: 0.4, ..RULE }, &evidence)), [(0, 0), (4, 1)]);
    }

    #[test]
    fn only_a_label_that_yields_gives_way_while_it_is_over_its_level() {
        let evidence = [[0.9, 0.0], [0.55, 1.0], [0.4, 1.0]];
        assert_eq!(starts(&changes(RULE, &evidence)), [(0, 0), (2, 1)]);
        assert_eq!(starts(&changes(Rule { yields: true, ..RULE }, &evidence)), [(0, 0), (1, 1)]);
    }

    #[test]
    fn rest_ends_only_a_label_whose_rule_says_so() {
        for (ends_at_rest, ended) in [(true, Some(0)), (false, None)] {
            let mut decider = Decider::new(vec![Rule { ends_at_rest, ..RULE }]);
            decider.decide(0.0, &[0.9], false);
            assert_eq!(decider.decide(0.1, &[0.3], true), Change { ended, started: None });
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn events_pair_up_and_keep_their_rule(
            evidence in prop::collection::vec(prop::array::uniform3(0f32..1.0), 0..200),
            (refractory, yields) in (0usize..9, any::<bool>()),
        ) {
            let rule = Rule { refractory: refractory as f64 / 10.0, yields, ..RULE };
            let (mut active, mut last) = (None, [None; 3]);
            for (at, change) in changes(rule, &evidence).into_iter().enumerate() {
                if change.ended.is_some() {
                    prop_assert_eq!(change.ended, active.take());
                }
                if let Some(label) = change.started {
                    let own = evidence[at][label];
                    prop_assert_eq!(active.replace(label), None);
                    prop_assert!(own >= rule.level);
                    prop_assert!((0..3).all(|other| other == label || evidence[at][other] <= DOUBT * own));
                    prop_assert!(last[label].replace(at).is_none_or(|before| at - before >= refractory));
                }
                if let Some(label) = active {
                    prop_assert!(evidence[at.saturating_sub(1)..=at].iter().any(|now| now[label] >= rule.release));
                }
            }
        }
    }
}
