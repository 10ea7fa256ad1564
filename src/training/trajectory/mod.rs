//! Fits Szczapa et al.'s method, for clips and for streams.

mod clips;
mod live;
mod study;
mod svm;

use std::ops::RangeInclusive;

use itertools::Itertools;
use rayon::prelude::*;

use super::hankel::gate;
use super::quantile::{median, quantile};
use super::{Corpus, Fitted, Progress, Settings, TrainError};
use crate::geometry::fixed_rank::{Alignment, Trajectory};
use crate::recognizer::hankel::gate::Gate;
use crate::recognizer::trajectory::{MOST_WINDOW, Shaper, TrajectoryModel, usual_step};
use crate::recognizer::{Classifier, Method};

/// The bandwidths that are tried, in metres and in order of preference. The first is the paper's.
const SIGMAS: [f64; 3] = [0.3, 0.6, 0.15];
const SIGMA_RANGE: RangeInclusive<f64> = 1e-3..=1e3;
const SMOOTH_RANGE: RangeInclusive<f64> = 1e-6..=1e12;
const RATE: f64 = 15.0;
/// The live window is the median take's length, within these seconds.
const WINDOW_RANGE: RangeInclusive<f64> = 0.5..=1.5;
/// Every take is aligned with every other, so memory goes as the square of the takes, and time as
/// the square of their frames.
const MOST_TAKES: usize = 10_000;
const MOST_FRAMES: usize = 1_000_000;

/// The settings, checked and completed.
struct Plan {
    shaper: Shaper,
    /// The alignments to choose from.
    alignments: Vec<Alignment>,
    /// λ for frames as recorded, and the λ that smooths as much at `rate`.
    smooth: Option<f64>,
    live_smooth: Option<f64>,
    means: bool,
    rate: f64,
    /// In poses.
    window: usize,
}

/// A usable take.
struct Sample {
    /// An index into [`Corpus::takes`].
    take: usize,
    label: usize,
    subject: usize,
    trajectory: Trajectory,
}

pub(super) fn fit(
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Fitted, TrainError> {
    let plan = Plan::new(corpus, settings)?;
    let samples = samples(&plan, corpus)?;
    if let Some(class) = (0..corpus.labels.len()).find(|&class| samples.iter().all(|one| one.label != class))
    {
        return Err(TrainError::Data(format!("no take of {:?} has a usable frame", corpus.labels[class])));
    }
    let (clips, findings) = clips::fit(&plan, &samples, progress);
    let fit_live = |takes: &[usize]| live::fit(&plan, clips.alignment, corpus, takes);
    let live = fit_live(&samples.iter().map(|sample| sample.take).collect_vec())?;
    let gate = match settings.clips_only {
        true => Gate::closed(corpus.labels.len()),
        false => gate::calibrate(corpus, plan.rate, plan.seconds(), progress, fit_live, live::watch)?,
    };
    let classifier = Classifier::Trajectory(Box::new(TrajectoryModel { clips, live, gate }));
    Ok(Fitted { classifier, rate: plan.rate, thresholds: vec![0.5; corpus.labels.len()], findings })
}

/// For each fold of takes, trains on the first list and labels each take of the second, or gives
/// `None` if it has no usable frame. Takes are aligned with each other once, for all folds.
pub(super) fn cross_validate(
    corpus: &Corpus,
    settings: &Settings,
    folds: &[(Vec<usize>, Vec<usize>)],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Option<usize>>>, TrainError> {
    let plan = Plan::new(corpus, settings)?;
    Ok(clips::cross_validate(&plan, corpus, &samples(&plan, corpus)?, folds, progress))
}

impl Plan {
    /// The window's duration.
    fn seconds(&self) -> f64 {
        self.window as f64 / self.rate
    }

    /// `--align` needs nothing done: turning a frame does not change its shape.
    fn new(corpus: &Corpus, settings: &Settings) -> Result<Self, TrainError> {
        let refuse = |message: String| Err(TrainError::Settings(message));
        if settings.rows.is_some() {
            return refuse("--rows is for the Hankel methods, not gak or dtw".into());
        }
        let ranges = [
            ("sigma", settings.sigma, SIGMA_RANGE),
            ("smooth", settings.smooth, SMOOTH_RANGE),
            ("rate", settings.rate, 1.0..=1000.0),
        ];
        for (flag, value, range) in ranges {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return refuse(format!("--{flag} is {value}, not from {} to {}", range.start(), range.end()));
            }
        }
        let alignments = match (settings.method, settings.sigma) {
            (Method::Dtw, Some(_)) => return refuse("--sigma is the bandwidth of gak; dtw has none".into()),
            (Method::Dtw, None) => vec![Alignment::Dtw],
            (_, Some(sigma)) => vec![Alignment::Gak { sigma }],
            (_, None) => SIGMAS.map(|sigma| Alignment::Gak { sigma }).into(),
        };

        let clips = || corpus.takes.iter().map(|take| corpus.clip(take.span).times);
        let rate = settings.rate.unwrap_or(RATE);
        let usual = median(clips().filter_map(|times| Some((times.last()? - times.first()?) as f32)))
            .map_or(0.0, f64::from);
        let window = match settings.window.map(|seconds| (seconds, (seconds * rate).round())) {
            None => (usual.clamp(*WINDOW_RANGE.start(), *WINDOW_RANGE.end()) * rate)
                .round()
                .clamp(2.0, MOST_WINDOW as f64),
            Some((_, poses)) if (2.0..=MOST_WINDOW as f64).contains(&poses) => poses,
            Some((seconds, poses)) => {
                return refuse(format!(
                    "--window {seconds} is {poses} poses at {rate} Hz, not 2 to {MOST_WINDOW}"
                ));
            }
        };
        // The bending term goes as the step's third power, and the count of data as its first.
        let step = median(clips().filter_map(usual_step).map(|step| step as f32));
        let stride = step.map_or(1.0, |step| 1.0 / (f64::from(step) * rate));
        let live_smooth = settings
            .smooth
            .map(|lambda| (lambda * stride.powi(4)).clamp(*SMOOTH_RANGE.start(), *SMOOTH_RANGE.end()));

        let shaper = Shaper::new(&corpus.rig).ok_or_else(|| {
            let (found, fewest) = (corpus.rig.joints.len(), Shaper::FEWEST_JOINTS);
            TrainError::Data(format!(
                "gak and dtw compare shapes of {fewest} joints or more, and the takes have {found}"
            ))
        })?;
        Ok(Self {
            shaper,
            alignments,
            smooth: settings.smooth,
            live_smooth,
            means: settings.means,
            rate,
            window: window as usize,
        })
    }
}

/// The usable takes, in order. There is at least one.
fn samples(plan: &Plan, corpus: &Corpus) -> Result<Vec<Sample>, TrainError> {
    let within = |count: usize, most: usize, what: &str| match count <= most {
        true => Ok(()),
        false => Err(TrainError::Data(format!(
            "gak and dtw learn from at most {most} {what}, and there are {count}"
        ))),
    };
    within(corpus.takes.len(), MOST_TAKES, "takes")?;
    within(
        corpus.takes.iter().map(|take| corpus.clip(take.span).times.len()).sum(),
        MOST_FRAMES,
        "frames in takes",
    )?;
    let samples = corpus.takes.par_iter().enumerate().filter_map(|(index, take)| {
        let Some(trajectory) = plan.shaper.trajectory(corpus.clip(take.span), plan.smooth) else {
            log::warn!("skipped {}: no frame has half of the body's joints", take.name);
            return None;
        };
        Some(Sample { take: index, label: take.label, subject: take.span.subject, trajectory })
    });
    let samples: Vec<Sample> = samples.collect();
    if samples.is_empty() { Err(TrainError::Data("no take has a usable frame".into())) } else { Ok(samples) }
}

/// At most `most` of the items, evenly spaced.
fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = items.len().min(most);
    (0..count).map(move |index| &items[(2 * index + 1) * items.len() / (2 * count)])
}
