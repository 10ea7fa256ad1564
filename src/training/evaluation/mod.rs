//! Cross-validation: of [`clips`] that someone has cut, and of [`streams`] through the live code.

mod clips;
mod folds;
mod streams;
mod tally;

pub use clips::{ClipFigures, ClipResults, Guess, LabelAccuracy, clips};
pub use folds::{Folds, Protocol, Unit};
pub use streams::{StreamResults, streams};
pub use tally::{GRACE, Playback, Start, StreamFigures, Truth};

use super::{Collection, Settings, TrainError, train};
use crate::recognizer::Model;
use crate::skeleton::Rig;

/// Calls `run` with each set of folds whose training rows choose the same joints, and the collection in those.
fn for_each_rig(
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
fn train_without(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    fold: usize,
) -> Result<Model, TrainError> {
    let model = collection
        .corpus_of(|entry| !folds.tests(fold, entry))
        .and_then(|corpus| Ok(train(&corpus, settings, &())?.model));
    model.map_err(|error| match error {
        TrainError::Data(cause) => TrainError::Data(format!("without fold {}: {cause}", fold + 1)),
        other => other,
    })
}

/// `part / whole`, or `None` for nothing out of nothing.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Shows a figure, or a dash where there is none.
pub(crate) struct Figure(pub Option<f64>);

impl std::fmt::Display for Figure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Some(value) => value.fmt(out),
            None => out.write_str("-"),
        }
    }
}
