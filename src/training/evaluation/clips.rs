//! Forced choice: each held-out clip gets the label that fits it best.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::folds::Folds;
use super::refit::{for_each_rig, train_without};
use crate::recognizer::Method;
use crate::training::clips::trajectory;
use crate::training::tally::share;
use crate::training::train::check;
use crate::training::{Collection, Entry, Progress, Role, Settings, TrainError, best_class};

/// One held-out clip and the answer for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guess {
    /// An index into [`Collection::entries`].
    pub entry: usize,
    /// Its label, as an index into [`Collection::labels`].
    pub truth: usize,
    /// The label that it was given. With no usable frame it gets none, which counts as wrong.
    pub label: Option<usize>,
}

impl Guess {
    /// Whether the answer is right.
    pub fn is_right(&self) -> bool {
        self.label == Some(self.truth)
    }
}

/// Every answer of a cross-validation on clips.
#[derive(Clone, Debug)]
pub struct ClipResults {
    /// The collection's labels.
    pub labels: Vec<Arc<str>>,
    /// The answers of each fold.
    pub folds: Vec<Vec<Guess>>,
    /// Whether a clip can be in several folds.
    pub overlap: bool,
}

/// How well clips are told apart.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClipFigures {
    /// The share of right answers: over all clips, or the mean of the splits if these overlap.
    pub accuracy: f64,
    /// The sample standard deviation of the folds' accuracies.
    pub deviation: Option<f64>,
    /// Each fold's accuracy.
    pub folds: Vec<f64>,
    /// The answers given.
    pub clips: usize,
    /// The right answers.
    pub right: usize,
    /// The same for each label.
    pub labels: BTreeMap<Arc<str>, LabelAccuracy>,
}

/// How well one label's clips are told from the others.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LabelAccuracy {
    /// The answers given for its clips.
    pub clips: usize,
    /// The share of the clips given this label that have it.
    pub precision: Option<f64>,
    /// The share of its clips that were given it.
    pub recall: Option<f64>,
    /// How often its clips were given each other label.
    pub taken_for: BTreeMap<Arc<str>, usize>,
}

/// Trains without each fold, and classifies that fold's clips.
pub fn clips(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    progress: &dyn Progress,
) -> Result<ClipResults, TrainError> {
    check(settings)?;
    let settings = &Settings { clips_only: true, ..settings.clone() };
    let mut guesses = vec![Vec::new(); folds.count()];
    progress.stage("folds", folds.count());
    for_each_rig(collection, folds, |collection, set| {
        let answers = match settings.method {
            Method::Gak | Method::Dtw => on_one_kernel(collection, settings, folds, set, progress)?,
            _ => (set.par_iter().map(|&fold| on_own_model(collection, settings, folds, fold)))
                .inspect(|_| progress.step())
                .collect::<Result<_, _>>()?,
        };
        set.iter().zip(answers).for_each(|(&fold, answers)| guesses[fold] = answers);
        Ok(())
    })?;
    guesses.retain(|fold| !fold.is_empty());
    Ok(ClipResults { labels: collection.labels.clone(), folds: guesses, overlap: folds.overlap() })
}

/// A fold's clips, not yet answered.
fn questions(collection: &Collection, folds: &Folds, fold: usize) -> Vec<Guess> {
    (collection.entries.iter().enumerate())
        .filter(|&(index, _)| folds.tests(fold, index))
        .filter_map(|(index, entry)| Some(Guess { entry: index, truth: entry.label()?, label: None }))
        .collect()
}

fn on_own_model(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    fold: usize,
) -> Result<Vec<Guess>, TrainError> {
    let model = train_without(collection, settings, folds, fold)?;
    let mut guesses = questions(collection, folds, fold);
    guesses.par_iter_mut().for_each(|guess| {
        let best = model.classify(collection.clip(guess.entry)).as_deref().and_then(best_class);
        guess.label = best.map(|class| collection.label_index(&model.labels()[class]));
    });
    Ok(guesses)
}

/// Aligns the takes with each other once, and not again in every fold of `set`.
fn on_one_kernel(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    set: &[usize],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Guess>>, TrainError> {
    let corpus = collection.corpus()?;
    let is_take = |entry: &Entry| matches!(entry.role, Role::Take(_));
    let entry_of_take = collection.entries.iter().positions(is_take).collect_vec();
    let divide = |&fold| (0..entry_of_take.len()).partition(|&take| !folds.tests(fold, entry_of_take[take]));
    let takes: Vec<(Vec<usize>, Vec<usize>)> = set.iter().map(divide).collect();

    let answers = trajectory::cross_validate(&corpus, settings, &takes, progress)?;
    let fill_in = |(&fold, answers): (&usize, Vec<Option<usize>>)| {
        let mut guesses = questions(collection, folds, fold);
        let usable = guesses.iter_mut().filter(|guess| is_take(&collection.entries[guess.entry]));
        for (guess, class) in usable.zip(answers) {
            guess.label = class.map(|class| collection.label_index(&corpus.labels[class]));
        }
        guesses
    };
    Ok(set.iter().zip(answers).map(fill_in).collect())
}

impl ClipResults {
    /// The answers of all folds.
    pub fn guesses(&self) -> impl Iterator<Item = &Guess> {
        self.folds.iter().flatten()
    }

    /// Sums the answers up.
    pub fn figures(&self) -> ClipFigures {
        let right_in = |fold: &Vec<Guess>| fold.iter().filter(|guess| guess.is_right()).count();
        let folds: Vec<f64> =
            self.folds.iter().filter_map(|fold| share(right_in(fold), fold.len())).collect();
        let count = folds.len() as f64;
        let mean = folds.iter().sum::<f64>() / count.max(1.0);
        let squares: f64 = folds.iter().map(|accuracy| (accuracy - mean).powi(2)).sum();
        let (clips, right) = (self.guesses().count(), self.folds.iter().map(right_in).sum());
        ClipFigures {
            accuracy: if self.overlap { mean } else { share(right, clips).unwrap_or(0.0) },
            deviation: (folds.len() > 1).then(|| (squares / (count - 1.0)).sqrt()),
            folds,
            clips,
            right,
            labels: (0..self.labels.len())
                .map(|label| (self.labels[label].clone(), self.of(label)))
                .collect(),
        }
    }

    fn of(&self, label: usize) -> LabelAccuracy {
        let mut answers = self.guesses().filter(|guess| guess.truth == label).counts_by(|guess| guess.label);
        let clips = answers.values().sum();
        let right = answers.remove(&Some(label)).unwrap_or(0);
        let given = self.guesses().filter(|guess| guess.label == Some(label)).count();
        LabelAccuracy {
            clips,
            precision: share(right, given),
            recall: share(right, clips),
            taken_for: (answers.into_iter())
                .filter_map(|(other, count)| Some((self.labels[other?].clone(), count)))
                .collect(),
        }
    }
}
