//! Takes that stand out, and labels that cannot be told apart.

use itertools::Itertools;

use crate::training::quantile::median;
use crate::training::{Corpus, Finding};

/// A take is named if another label's score beats its own by this.
const MARGIN: f32 = 0.3;
/// Two labels are named if more than this share of their held-out takes go to the other.
const CONFUSED: f64 = 0.15;
/// A take is named if its nearest kin is so many times as far as is usual for its label.
const APART: f32 = 2.5;

/// From the held-out scores of takes, and their distances to their nearest kin.
pub(super) fn findings(corpus: &Corpus, scores: &[(usize, Vec<f32>)], kin: &[(usize, f32)]) -> Vec<Finding> {
    let label = |take: usize| corpus.takes[take].label;
    let counts = scores.iter().counts_by(|(take, _)| label(*take));
    let (mut mistakes, mut outliers) = (Vec::new(), Vec::new());
    for (take, scores) in scores.iter().filter(|(take, _)| counts[&label(*take)] > 1) {
        let own = label(*take);
        let best = scores.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(own);
        if best != own {
            mistakes.push((own.min(best), own.max(best)));
            outliers.extend((scores[best] - scores[own] > MARGIN).then_some((*take, Some(best))));
        }
    }
    let mut findings = Vec::new();
    for (labels, count) in mistakes.into_iter().counts().into_iter().sorted() {
        let share = count as f64
            / [labels.0, labels.1].iter().filter_map(|label| counts.get(label)).sum::<usize>() as f64;
        if share > CONFUSED && count > 1 {
            findings.push(Finding::Confusable { labels, share });
            outliers.retain(|&(take, like)| {
                like.map(|like| (like.min(label(take)), like.max(label(take)))) != Some(labels)
            });
        }
    }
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
