//! Fits the trajectory method.

use super::{Corpus, Fitted, Progress, Settings, TrainError};

pub(super) fn fit(
    _corpus: &Corpus,
    _settings: &Settings,
    _progress: &dyn Progress,
) -> Result<Fitted, TrainError> {
    todo!()
}
