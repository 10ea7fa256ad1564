//! From a data set to a model file, with nothing lost to a slip or to a second program.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::takes::taught_labels;
use super::{Setup, TeachError, check_camera};
use crate::formats::{
    BACKGROUND, Dataset, FileKind, ReadOptions, WriteError, folder, load_model, lock_folder, save_model,
};
use crate::recognizer::Model;
use crate::training::{Collection, Corpus, Finding, Progress, Reading, Trained, train};

/// The file in a data set that is locked from reading its rows until their model is saved.
const LOCK_FILE: &str = ".training.lock";

/// A model, and what it was made from.
pub struct Retrained {
    /// The model.
    pub model: Model,
    /// What training noticed.
    pub findings: Vec<Finding>,
    /// What it was trained on, to which the findings refer.
    pub corpus: Corpus,
    /// The names of the corpus's recordings.
    pub recordings: Vec<String>,
}

/// Refuses, before any long work, a file that cannot be written, is one of the data set's, or is of another kind.
pub fn check_destination(file: &Path, kind: FileKind, dataset: Option<&Dataset>) -> Result<(), TeachError> {
    let refuse =
        |why: String| Err(WriteError::Io { path: file.to_owned(), cause: io::Error::other(why) }.into());
    if crate::builtin::is_builtin(file) {
        return refuse("a name that begins with builtin: is kept for the built-in models".into());
    }
    if file.is_dir() {
        return refuse("it is a folder".into());
    }
    if !folder(file).is_dir() {
        return refuse(format!("there is no folder {}", folder(file).display()));
    }
    let mut inputs = dataset
        .into_iter()
        .flat_map(|set| set.recordings.iter().map(|source| &source.path).chain([&set.file]));
    let real = file.canonicalize();
    if real.is_ok_and(|real| inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real))) {
        return Err(TeachError::PartOfDataset(file.to_owned()));
    }
    Ok(kind.check(file)?)
}

/// The model that [`retrain`] would replace, after checking that it can, and that no label would be lost.
pub fn outgoing_model(file: &Path, dataset: &Path) -> Result<Option<Model>, TeachError> {
    // The data set's folder is made with its first take.
    if dataset.exists() || folder(file) != dataset {
        check_destination(file, FileKind::Model, None)?;
    }
    let old = file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0).then(|| load_model(file));
    let old = old.transpose().map_err(TeachError::OldModel)?;
    // Read after the model, whose labels were in the data set before it was saved.
    let taught = taught_labels(dataset)?;
    let known = old.iter().flat_map(|model| model.labels().iter()).map(|label| label.to_string());
    let labels: Vec<_> = known.filter(|label| !taught.contains(label)).collect();
    if labels.is_empty() {
        return Ok(old);
    }
    Err(TeachError::WouldForget { model: file.to_owned(), dataset: dataset.to_owned(), labels })
}

/// Trains on a data set to which takes were added, and replaces its model. `None` if it has no gesture yet.
///
/// `options` may be those of the live input. A model that would forget a label is not replaced.
pub fn retrain(
    dataset: &Path,
    file: &Path,
    options: &ReadOptions,
    setup: &Setup,
    progress: &dyn Progress,
) -> Result<Option<Retrained>, TeachError> {
    let _lock = lock_training(dataset);
    check_camera(dataset, &setup.camera)?;
    if taught_labels(dataset)?.iter().all(|label| label == BACKGROUND) {
        return setup.save(dataset).map(|()| None);
    }
    // Takes are saved in seconds, whatever the publisher counts in.
    let options = ReadOptions { time_unit: None, ..options.clone() };
    let trained = fit(&Dataset::open(dataset)?, &options, setup, progress)?;
    // Another data set's lesson may have made this file meanwhile.
    let _lock = lock_folder(folder(file));
    outgoing_model(file, dataset)?;
    save_model(&trained.model, file)?;
    setup.save(dataset)?;
    Ok(Some(trained))
}

/// Trains on any data set, and replaces any model. A data set that has a memory remembers `setup`;
/// nothing is written to another.
pub fn train_and_save(
    dataset: &Path,
    file: &Path,
    options: &ReadOptions,
    setup: &Setup,
    progress: &dyn Progress,
) -> Result<Retrained, TeachError> {
    let home = if dataset.is_dir() { dataset } else { folder(dataset) };
    let remembers = Setup::remembered(home)?.is_some();
    let _lock = remembers.then(|| lock_training(home));
    let trained = fit(&Dataset::open(dataset)?, options, setup, progress)?;
    FileKind::Model.check(file)?;
    save_model(&trained.model, file)?;
    if remembers && let Err(error) = setup.save(home) {
        log::warn!("the data set will not remember these settings: {error}");
    }
    Ok(trained)
}

/// Trains on a data set, and saves nothing.
pub fn fit(
    dataset: &Dataset,
    options: &ReadOptions,
    setup: &Setup,
    progress: &dyn Progress,
) -> Result<Retrained, TeachError> {
    let reading = Reading { options: options.clone(), camera: setup.camera.clone() };
    let collection = Collection::load(dataset, &reading, setup.training.method, progress)?;
    let corpus = collection.corpus()?;
    let names = corpus.motions.iter().filter_map(|motion| Some(collection.footage_of(motion)?.name.clone()));
    let recordings = names.collect();
    let Trained { model, findings } = train(&corpus, &setup.training, progress)?;
    Ok(Retrained { model: model.with_camera(reading.camera), findings, corpus, recordings })
}

/// Waits until nobody else trains on a data set, so that the model saved last has the most takes.
/// `None` where no lock can be had, as on a read-only disk.
fn lock_training(dataset: &Path) -> Option<File> {
    let file = File::options().read(true).append(true).create(true).open(dataset.join(LOCK_FILE)).ok()?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        log::info!("waiting for another training on {}", dataset.display());
        file.lock().ok()?;
    }
    Some(file)
}
