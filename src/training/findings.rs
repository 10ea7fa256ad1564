//! What training notices in its data: takes that stand out, and labels that cannot be told apart.

use itertools::Itertools;

use super::corpus::{Corpus, Span};
use super::quantile::median;
use crate::recognizer::Score;

/// A take is named if another label's score beats its own by this.
const MARGIN: f32 = 0.3;
/// Two labels are named if more than this share of their held-out takes go to the other.
const CONFUSED: f64 = 0.15;
/// A take is named if its nearest kin is so many times as far as is usual for its label.
const APART: f32 = 2.5;

/// Something in the training data that the user should look at.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// A take is unlike the others of its label.
    Outlier {
        /// An index into [`Corpus::takes`].
        take: usize,
        /// The label that it resembles more, if any.
        like: Option<usize>,
    },
    /// Two labels are often taken for each other.
    Confusable {
        /// Indices into [`Corpus::labels`].
        labels: (usize, usize),
        /// The share of their held-out takes that went to the other.
        share: f64,
    },
    /// Unmarked time holds what looks like a performance. It was not taught as background.
    Unmarked {
        /// Where it is.
        span: Span,
        /// An index into [`Corpus::labels`].
        label: usize,
    },
    /// The model will not work: on held-out takes it is wrong more often than right.
    Weak {
        /// The takes that were played.
        takes: usize,
        /// Those that started their own label.
        hits: usize,
        /// All other starts.
        false_events: usize,
    },
}

/// The class with the highest score; of equals, the first.
pub fn best_class(scores: &[Score]) -> Option<usize> {
    (0..scores.len()).rev().max_by(|&a, &b| scores[a].value.total_cmp(&scores[b].value))
}

/// The confusable labels, from the true label and the answer of each held-out take.
pub(super) fn confusions(answers: &[(usize, usize)]) -> Vec<Finding> {
    let swaps =
        answers.iter().filter(|(truth, answer)| truth != answer).counts_by(|&(a, b)| (a.min(b), a.max(b)));
    let finding = |(labels, count): ((usize, usize), usize)| {
        let takes = answers.iter().filter(|(truth, _)| [labels.0, labels.1].contains(truth)).count();
        let share = count as f64 / takes as f64;
        (count > 1 && share > CONFUSED).then_some(Finding::Confusable { labels, share })
    };
    swaps.into_iter().sorted().filter_map(finding).collect()
}

/// From the held-out scores of takes, and their distances to the nearest other take of their label.
pub(super) fn findings(corpus: &Corpus, scores: &[(usize, Vec<f32>)], kin: &[(usize, f32)]) -> Vec<Finding> {
    let label = |take: usize| corpus.takes[take].label;
    let counts = scores.iter().counts_by(|(take, _)| label(*take));
    let (mut answers, mut outliers) = (Vec::new(), Vec::new());
    for (take, scores) in scores.iter().filter(|(take, _)| counts[&label(*take)] > 1) {
        let own = label(*take);
        let best = scores.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(own);
        answers.push((own, best));
        outliers.extend((scores[best] - scores[own] > MARGIN).then_some((*take, Some(best))));
    }
    let mut findings = confusions(&answers);
    let is_explained = |&(take, like): &(usize, Option<usize>)| {
        let pair = like.map(|like| (like.min(label(take)), like.max(label(take))));
        findings
            .iter()
            .any(|found| matches!(found, Finding::Confusable { labels, .. } if Some(*labels) == pair))
    };
    outliers.retain(|outlier| !is_explained(outlier));
    for own in kin.iter().into_group_map_by(|(take, _)| label(*take)).into_values() {
        let usual = median(own.iter().map(|(_, distance)| *distance)).unwrap_or(0.0).max(0.1);
        outliers.extend(
            own.iter().filter(|(_, distance)| *distance > APART * usual).map(|(take, _)| (*take, None)),
        );
    }
    outliers.sort_by_key(|&(take, like)| (take, like.is_none()));
    outliers.dedup_by_key(|(take, _)| *take);
    findings.extend(outliers.into_iter().map(|(take, like)| Finding::Outlier { take, like }));
    findings
}

impl Finding {
    /// In words, given the corpus that was trained on and the names of its recordings.
    pub fn explain(&self, corpus: &Corpus, recordings: &[String]) -> String {
        let labels = &corpus.labels;
        match *self {
            Finding::Outlier { take, like } => {
                let take = &corpus.takes[take];
                let like =
                    like.map(|other| format!(", and more like {:?}", labels[other])).unwrap_or_default();
                format!("{} is unlike the other takes of {:?}{like}", take.name, labels[take.label])
            }
            Finding::Confusable { labels: (one, other), share } => format!(
                "{:?} and {:?} are hard to tell apart: {:.0}% of their takes were taken for the other",
                labels[one],
                labels[other],
                100.0 * share
            ),
            Finding::Unmarked { span, label } => format!(
                "{} from {:.1} to {:.1} s looks like {:?} and is not marked: it was not taught as background",
                recordings[span.recording], span.start, span.end, labels[label]
            ),
            Finding::Weak { takes, hits, false_events } => format!(
                "this model will not work: of {takes} held-out takes it found {hits}, with {false_events} false. Check the labels, or teach more takes"
            ),
        }
    }
}
