//! Fits the Hankel methods: a reference body, one mean for each class, and the gate.

mod body;
pub(super) mod gate;

use rayon::prelude::*;

use super::quantile::median;
use super::{Align, Corpus, Fitted, Progress, Settings, Take, TrainError};
use crate::geometry::spd::{Gram, Metric, TOLERANCE};
use crate::recognizer::hankel::gate::Gate;
use crate::recognizer::hankel::{Embedding, HankelModel, HankelWindow};
use crate::recognizer::{Classifier, Method};
use crate::skeleton::{Clip, Pose, Resampler};

const DEFAULT_ROWS: usize = 5;
const DEFAULT_SIGMA: f64 = 0.01;
/// The default window is a typical take, within these seconds.
const DEFAULT_WINDOW: (f64, f64) = (0.7, 1.5);
/// The default rate is the takes' own, within these Hz.
const DEFAULT_RATE: (f64, f64) = (5.0, 30.0);
/// A take is as good as resampled if its rate is within this factor of the live one.
const SAME_RATE: f64 = 1.2;
/// Means that only serve to calibrate the gate need no more than this.
const ROUGH: f64 = 0.1;

pub(super) fn fit(
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Fitted, TrainError> {
    let own_rates = || corpus.takes.iter().filter_map(|take| frame_rate(corpus.clip(take.span)));
    let own_rate = median(own_rates()).map_or(DEFAULT_RATE.1, |rate| f64::from(rate).round());
    let rate = settings.rate.unwrap_or(own_rate.clamp(DEFAULT_RATE.0, DEFAULT_RATE.1));
    let embedding = embedding(corpus, settings, rate)?;
    let (classes, all) = (corpus.labels.len(), Vec::from_iter(0..corpus.takes.len()));

    let recorded = |take: &Take| embedding.gram(&embedding.normaliser.clip(corpus.clip(take.span)));
    let mut grams: Vec<Option<Gram>> = corpus.takes.par_iter().map(recorded).collect();
    for (take, _) in corpus.takes.iter().zip(&grams).filter(|(_, gram)| gram.is_none()) {
        log::warn!("{}: skipped, because no frame has all the joints in use", take.name);
    }
    let class_means = |grams: &[Option<Gram>], takes: &[usize], tolerance, progress: &dyn Progress| {
        let mean = |label| {
            let mean = class_mean(corpus, embedding.metric, grams, takes, label, tolerance);
            progress.step();
            mean
        };
        (0..classes).into_par_iter().map(mean).collect::<Result<Vec<_>, _>>()
    };
    progress.stage("class means", classes);
    let means = class_means(&grams, &all, TOLERANCE, progress)?;

    let (mut resampled_means, mut gate) = (None, Gate::closed(classes));
    if !settings.clips_only {
        let unlike = own_rates().filter(|&own| (f64::from(own) / rate).ln().abs() > SAME_RATE.ln()).count();
        if 4 * unlike > corpus.takes.len() {
            grams.par_iter_mut().zip(&corpus.takes).for_each(|(gram, take)| {
                *gram = resampled(&embedding, corpus.clip(take.span), rate).or(gram.take());
            });
            progress.stage("class means at the live rate", classes);
            resampled_means = Some(class_means(&grams, &all, TOLERANCE, progress)?);
        }
        let rough_model = |takes: &[usize]| {
            let means = class_means(&grams, takes, ROUGH, &())?;
            Ok(HankelModel::new(embedding.clone(), means, None, Gate::closed(classes)))
        };
        gate = gate::calibrate(corpus, rate, embedding.window as f64 / rate, progress, rough_model, watch)?;
    }
    let classifier = Classifier::Hankel(Box::new(HankelModel::new(embedding, means, resampled_means, gate)));
    Ok(Fitted { classifier, rate, thresholds: vec![0.5; classes], findings: Vec::new() })
}

/// What the user chose, with defaults for the rest.
fn embedding(corpus: &Corpus, settings: &Settings, rate: f64) -> Result<Embedding, TrainError> {
    let refuse = |why: String| Err(TrainError::Settings(why));
    let metric = match settings.method {
        Method::Jbld => Metric::Jbld,
        Method::Airm => Metric::Airm,
        Method::Lerm => Metric::Lerm,
        Method::Kldm => Metric::Kldm,
        Method::Auto | Method::Gak | Method::Dtw => unreachable!("other methods have their own trainers"),
    };
    if settings.smooth.is_some() || settings.means {
        return refuse("--smooth and --means go with gak and dtw, not with a Hankel method".into());
    }
    if !(1.0..=1000.0).contains(&rate) {
        return refuse(format!("rate is {rate} Hz, and must be 1 to 1000"));
    }
    let rows = settings.rows.unwrap_or(DEFAULT_ROWS);
    let window = match settings.window {
        Some(seconds) => (seconds * rate).round() as usize,
        None => {
            let lengths = corpus.takes.iter().map(|take| (take.span.end - take.span.start) as f32);
            let seconds = f64::from(median(lengths).unwrap_or(0.0)).clamp(DEFAULT_WINDOW.0, DEFAULT_WINDOW.1);
            ((seconds * rate).round() as usize).max(rows.saturating_mul(2).saturating_add(2))
        }
    };
    let normaliser = body::normaliser(corpus, settings.align.unwrap_or(Align::None))?;
    let embedding =
        Embedding { metric, normaliser, rows, sigma: settings.sigma.unwrap_or(DEFAULT_SIGMA), window };
    embedding.check().map_err(TrainError::Settings)?;
    Ok(embedding)
}

/// The mean of one label's takes among `takes`, or of all its takes if none of those is usable.
fn class_mean(
    corpus: &Corpus,
    metric: Metric,
    grams: &[Option<Gram>],
    takes: &[usize],
    label: usize,
    tolerance: f64,
) -> Result<Gram, TrainError> {
    let name = &corpus.labels[label];
    let usable = |take: usize| grams[take].as_ref().filter(|_| corpus.takes[take].label == label);
    let mut points: Vec<&Gram> = takes.iter().copied().filter_map(usable).collect();
    if points.is_empty() {
        points = (0..grams.len()).filter_map(usable).collect();
    }
    if points.is_empty() {
        return Err(TrainError::Data(format!("no take of {name:?} has a frame with all the joints in use")));
    }
    // A take in which nothing moves says nothing of the class, unless all are like it.
    if points.iter().any(|gram| gram.rank() > 0) {
        points.retain(|gram| gram.rank() > 0);
    }
    let mean = metric.mean(&points, tolerance);
    mean.map(Gram::rounded).map_err(|error| TrainError::Data(format!("{name:?}: {error}")))
}

/// The Gram matrix of a clip's poses as a live window would get them.
fn resampled(embedding: &Embedding, clip: Clip<'_>, rate: f64) -> Option<Gram> {
    let stretches = Resampler::stretches(clip, rate);
    let clips = stretches.iter().map(|stretch| Clip { times: &stretch.times, poses: &stretch.poses });
    embedding.gram(&clips.flat_map(|clip| embedding.normaliser.clip(clip)).collect::<Vec<_>>())
}

fn watch(model: &HankelModel, poses: &[Pose], decisions: &[usize]) -> Vec<Option<gate::Sighting>> {
    let mut window = HankelWindow::new(model);
    let mut pushed = 0;
    let decide = |&at: &usize| {
        poses[pushed..=at].iter().for_each(|pose| window.push(model, pose));
        pushed = at + 1;
        window.compare(model).map(|comparison| comparison.best())
    };
    decisions.iter().map(decide).collect()
}

fn frame_rate(Clip { times, .. }: Clip<'_>) -> Option<f32> {
    let seconds = times.last()? - times.first()?;
    (seconds > 0.0).then(|| ((times.len() - 1) as f64 / seconds) as f32)
}
