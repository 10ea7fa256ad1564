//! Fits Zhang et al.'s classifier of clips: a reference body, and one mean for each class.

use rayon::prelude::*;

use super::bones::chain;
use crate::geometry::spd::{Gram, Hankel, Metric, TOLERANCE};
use crate::recognizer::clips::hankel::{HankelClassifier, gram_of_velocities};
use crate::recognizer::features::divergences::ClassMeans;
use crate::recognizer::{Align, Settings};
use crate::training::corpus::{Corpus, Take};
use crate::training::error::TrainError;
use crate::training::progress::Progress;

const ROWS: usize = 5;
const SIGMA: f64 = 0.01;

pub(in crate::training) fn fit(
    corpus: &Corpus,
    metric: Metric,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<HankelClassifier, TrainError> {
    let chain = chain(corpus, settings.align.unwrap_or(Align::None))?;
    let (rows, sigma) = (settings.rows.unwrap_or(ROWS), settings.sigma.unwrap_or(SIGMA));
    let hankel = Hankel { width: chain.width(), rows, sigma };
    ClassMeans { metric, hankel, grams: Vec::new() }.check(chain.width()).map_err(TrainError::Settings)?;

    let gram = |take: &Take| gram_of_velocities(hankel, &chain.clip(corpus.clip(take.span)));
    let grams: Vec<Option<Gram>> = corpus.takes.par_iter().map(gram).collect();
    for (take, _) in corpus.takes.iter().zip(&grams).filter(|(_, gram)| gram.is_none()) {
        log::warn!("{}: skipped, because no frame has all the joints in use", take.name);
    }
    progress.stage("class means", corpus.labels.len());
    let mean = |label: usize| {
        let own = corpus.takes.iter().zip(&grams).filter(|(take, _)| take.label == label);
        let mean =
            class_mean(metric, own.flat_map(|(_, gram)| gram).collect(), TOLERANCE, &corpus.labels[label]);
        progress.step();
        mean
    };
    let grams = (0..corpus.labels.len()).into_par_iter().map(mean).collect::<Result<_, _>>()?;
    Ok(HankelClassifier::new(chain, ClassMeans { metric, hankel, grams }))
}

/// The mean of one label's Gram matrices, as it will be stored.
pub(in crate::training) fn class_mean(
    metric: Metric,
    mut grams: Vec<&Gram>,
    tolerance: f64,
    label: &str,
) -> Result<Gram, TrainError> {
    if grams.is_empty() {
        return Err(TrainError::Data(format!("no take of {label:?} has a frame with all the joints in use")));
    }
    // A take in which nothing moves says nothing of the class, unless all are like it.
    if grams.iter().any(|gram| gram.rank() > 0) {
        grams.retain(|gram| gram.rank() > 0);
    }
    let mean = metric.mean(&grams, tolerance);
    mean.map(Gram::rounded).map_err(|error| TrainError::Data(format!("{label:?}: {error}")))
}
