//! Subsampling, and the inner folds on which training makes its choices.

use itertools::Itertools;

/// At most `most` of the items, evenly spaced.
pub(super) fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = items.len().min(most);
    (0..count).map(move |index| &items[(2 * index + 1) * items.len() / (2 * count)])
}

/// A division of the takes, so that each can be scored by a model of the others.
pub(super) struct InnerFolds {
    pub of_takes: Vec<usize>,
    /// The subjects in the order in which they were dealt, if no two folds share one.
    pub subjects: Option<Vec<usize>>,
}

impl InnerFolds {
    /// Deals out the subjects, given each take's label and subject. If most takes' labels would then lie in
    /// one fold alone, it deals out each label's takes.
    pub fn of(takes: &[(usize, usize)], count: usize) -> Self {
        let subjects = takes.iter().map(|take| take.1).unique().collect_vec();
        let fold = |subject| subjects.iter().position(|&other| other == subject).unwrap_or(0) % count;
        let mut of_takes = takes.iter().map(|take| fold(take.1)).collect_vec();
        let folds_of_label = takes.iter().map(|take| take.0).zip(&of_takes).unique().counts_by(|pair| pair.0);
        if 2 * takes.iter().filter(|take| folds_of_label[&take.0] > 1).count() > takes.len() {
            return Self { of_takes, subjects: Some(subjects) };
        }
        for (turn, take) in (0..takes.len()).sorted_by_key(|&take| takes[take].0).enumerate() {
            of_takes[take] = turn % count;
        }
        Self { of_takes, subjects: None }
    }
}
