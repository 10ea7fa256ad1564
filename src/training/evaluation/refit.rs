//! Trains the model of each outer fold.

use super::folds::Folds;
use crate::recognizer::{Model, Settings};
use crate::skeleton::Rig;
use crate::training::collection::Collection;
use crate::training::error::TrainError;
use crate::training::train::train;

/// Calls `run` with each set of folds whose training rows choose the same joints, and the collection in those.
pub(super) fn for_each_rig(
    collection: &Collection,
    folds: &Folds,
    mut run: impl FnMut(&Collection, &[usize]) -> Result<(), TrainError>,
) -> Result<(), TrainError> {
    let mut sets: Vec<(Rig, Vec<usize>)> = Vec::new();
    for fold in 0..folds.count() {
        let rig = collection.rig_of(|entry| !folds.tests(fold, entry))?;
        match sets.iter_mut().find(|(other, _)| *other == rig) {
            Some((_, set)) => set.push(fold),
            None => sets.push((rig, vec![fold])),
        }
    }
    sets.into_iter().try_for_each(|(rig, set)| run(&*collection.in_rig(rig)?, &set))
}

/// The model that has seen all but one fold.
pub(super) fn train_without(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    fold: usize,
) -> Result<Model, TrainError> {
    let model = collection.corpus_of(|entry| !folds.tests(fold, entry)).and_then(|corpus| {
        // A label may be in the data set, and in this fold alone.
        let is_absent = |label: &str| {
            [&collection.labels, &corpus.labels].map(|all| all.iter().any(|own| **own == *label))
                == [true, false]
        };
        let mut settings = settings.clone();
        settings.strictness.labels.retain(|label, _| !is_absent(label));
        Ok(train(&corpus, &settings, &())?.model)
    });
    model.map_err(|error| match error {
        TrainError::Data(cause) => TrainError::Data(format!("without fold {}: {cause}", fold + 1)),
        other => other,
    })
}
