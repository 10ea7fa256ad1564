//! Calibrates a [`Gate`] for any method, on held-out takes and background as they are seen live.

use itertools::Itertools;
use rayon::prelude::*;

pub(in crate::training) use crate::recognizer::hankel::gate::Sighting;
use crate::recognizer::hankel::gate::{Gate, Limits, logistic};
use crate::skeleton::{Pose, Resampler};
use crate::training::quantile::{median, quantile};
use crate::training::{Corpus, Progress, Span, TrainError};

/// Seconds between the decisions that are played.
const PACE: f64 = 0.1;
/// Seconds for which a class must lead before its label starts.
const PERSISTENCE: f64 = 0.2;
/// Seconds after a take in which its label is still right.
const GRACE: f64 = 0.5;
/// The seconds of a take, or of a piece of background, that are played.
const LONGEST: f64 = 4.0;
/// The most takes of one class, and pieces of background, that are played.
const MOST_TAKES: usize = 24;
const MOST_BACKGROUND: usize = 120;
/// Less motion than this, in body lengths, is never a gesture.
const LEAST_MOTION: f32 = 0.03;
/// A class needs this share of the motion that its quieter takes reach.
const MOTION_SHARE: f32 = 0.6;
/// The softness is at most this share of a typical fit, so that a label ends well before the fit is gone.
const SOFTEST: f32 = 0.25;
/// How many missed gestures are as bad as one false label.
const COST_OF_FALSE: f32 = 4.0;

/// A stretch to play to the model of the half that it is not in.
struct Trial {
    span: Span,
    /// `None` for background.
    label: Option<usize>,
    half: usize,
    /// How many stretches it stands for.
    weight: f32,
}

/// Finds each class's limits.
///
/// `fit` trains on some takes, among which is every class. `watch` pushes poses at `rate` into a
/// fresh window of `window` seconds, and gives what it sees after each of the rising indices.
pub(in crate::training) fn calibrate<M: Sync>(
    corpus: &Corpus,
    rate: f64,
    window: f64,
    progress: &dyn Progress,
    fit: impl Fn(&[usize]) -> Result<M, TrainError> + Sync,
    watch: impl Fn(&M, &[Pose], &[usize]) -> Vec<Option<Sighting>> + Sync,
) -> Result<Gate, TrainError> {
    let (trials, taught) = plan(corpus);
    progress.stage("calibration", trials.len());
    let stride = ((PACE * rate).round() as usize).max(1);
    let mut played = Vec::new();
    for (half, takes) in taught.iter().enumerate() {
        let model = fit(takes)?;
        let play = |trial| {
            let seen = play(corpus, trial, rate, window, stride, |poses, at| watch(&model, poses, at));
            progress.step();
            (trial, seen)
        };
        played.par_extend(trials.par_iter().filter(|trial| trial.half != half).map(play));
    }
    let run = (PERSISTENCE * rate / stride as f64).round() as usize + 1;
    let evidence: Vec<Evidence> =
        (0..corpus.labels.len()).map(|class| Evidence::of(class, &played, run)).collect();
    let spread = pooled_spread(&evidence);
    let classes: Vec<_> = evidence.iter().map(|evidence| evidence.limits(spread)).collect();
    let silent = corpus.labels.iter().zip(&classes).filter(|(_, limits)| limits.is_none());
    let silent = silent.map(|(label, _)| format!("{label:?}")).join(", ");
    if !silent.is_empty() {
        log::warn!(
            "never recognised in a held-out take, and so never reported live by this method: {silent}"
        );
    }
    Ok(Gate { classes })
}

/// What is played, and the takes that train each half's model.
///
/// The halves share no subject where a class allows it. A class's only take trains both.
fn plan(corpus: &Corpus) -> (Vec<Trial>, [Vec<usize>; 2]) {
    let subjects: Vec<usize> = corpus.takes.iter().map(|take| take.span.subject).sorted().dedup().collect();
    let half_of = |span: Span| subjects.partition_point(|&subject| subject < span.subject) % 2;
    let (mut trials, mut taught) = (Vec::new(), [Vec::new(), Vec::new()]);
    for label in 0..corpus.labels.len() {
        let takes: Vec<usize> = corpus.takes.iter().positions(|take| take.label == label).collect();
        let one_sided = takes.iter().map(|&take| half_of(corpus.takes[take].span)).all_equal();
        let mut own = Vec::new();
        for (place, &take) in takes.iter().enumerate() {
            let span = corpus.takes[take].span;
            let half = if one_sided { place % 2 } else { half_of(span) };
            taught[half].push(take);
            own.push(Trial { span, label: Some(label), half, weight: 1.0 });
        }
        if let [only] = takes[..] {
            taught[1].push(only);
        }
        trials.extend(thinned(own, MOST_TAKES));
    }
    let pieces = corpus.background.iter().flat_map(|&whole| {
        let times = corpus.clip(whole).times;
        let pieces = times
            .chunk_by(move |a, b| ((a - times[0]) / LONGEST).floor() == ((b - times[0]) / LONGEST).floor());
        pieces.map(move |times| Span { start: times[0], end: times[times.len() - 1], ..whole })
    });
    let pieces = pieces.map(|span| Trial { span, label: None, half: half_of(span), weight: 1.0 });
    trials.extend(thinned(pieces.collect(), MOST_BACKGROUND));
    (trials, taught)
}

/// At most `most` trials, evenly spread, that stand for all.
fn thinned(trials: Vec<Trial>, most: usize) -> impl Iterator<Item = Trial> {
    let (all, kept) = (trials.len(), trials.len().min(most));
    let chosen = trials.into_iter().enumerate().filter(move |(place, _)| place * kept % all < kept);
    chosen.map(move |(_, trial)| Trial { weight: all as f32 / kept as f32, ..trial })
}

/// What is seen at each decision of a trial. A sighting of a neighbouring take is left out.
fn play(
    corpus: &Corpus,
    trial: &Trial,
    rate: f64,
    window: f64,
    stride: usize,
    watch: impl Fn(&[Pose], &[usize]) -> Vec<Option<Sighting>>,
) -> Vec<Option<Sighting>> {
    let span = trial.span;
    let end = span.end.min(span.start + LONGEST) + if trial.label.is_some() { GRACE } else { 0.0 };
    let near = |start: f64, stop: f64, other: Span| other.start <= stop && start - window <= other.end;
    let neighbours: Vec<_> = (corpus.takes.iter())
        .filter(|take| take.span.recording == span.recording && Some(take.label) != trial.label)
        .filter(|take| near(span.start, end, take.span))
        .collect();
    let mut seen = Vec::new();
    for stretch in Resampler::stretches(corpus.clip(Span { start: span.start - window, end, ..span }), rate) {
        let first = stretch.times.partition_point(|&t| t < span.start);
        let decisions: Vec<usize> = (first..stretch.times.len()).step_by(stride).collect();
        for (sighting, &at) in watch(&stretch.poses, &decisions).into_iter().zip(&decisions) {
            let t = stretch.times[at];
            let explained =
                |class| neighbours.iter().any(|take| take.label == class && near(t, t, take.span));
            seen.push(sighting.filter(|sighting| !explained(sighting.class)));
        }
        seen.push(None);
    }
    seen
}

/// How one class fared. A peak is the best fit that it held long enough to start, with its trial's weight.
struct Evidence {
    motion: f32,
    /// The peaks in its own takes.
    hits: Vec<(f32, f32)>,
    /// The peaks elsewhere.
    alarms: Vec<(f32, f32)>,
    /// The weight of all its own takes.
    takes: f32,
}

impl Evidence {
    fn of(class: usize, played: &[(&Trial, Vec<Option<Sighting>>)], run: usize) -> Self {
        let (own, others): (Vec<_>, Vec<_>) =
            played.iter().partition(|(trial, _)| trial.label == Some(class));
        let most_motion =
            own.iter().filter_map(|(_, seen)| seen.iter().flatten().map(|s| s.motion).reduce(f32::max));
        let motion = (MOTION_SHARE * quantile(most_motion, 0.2).unwrap_or(0.0)).max(LEAST_MOTION);
        let held = |run: &[Option<Sighting>]| {
            let fits = run.iter().map(|seen| seen.filter(|s| s.class == class && s.motion >= motion));
            fits.into_iter().try_fold(f32::INFINITY, |least, seen| Some(least.min(seen?.fit)))
        };
        let peak = |(trial, seen): &&(&Trial, Vec<Option<Sighting>>)| {
            Some((seen.windows(run).filter_map(held).reduce(f32::max)?, trial.weight))
        };
        Self {
            motion,
            hits: own.iter().filter_map(peak).collect(),
            alarms: others.iter().filter_map(peak).collect(),
            takes: own.iter().map(|(trial, _)| trial.weight).sum(),
        }
    }

    fn hit(&self, share: f64) -> Option<f32> {
        quantile(self.hits.iter().map(|&(fit, _)| fit), share)
    }

    /// The limit with the best F-score, but never far below the class's own weakest takes, because
    /// the training data does not show everything that must be refused.
    fn limits(&self, spread: f32) -> Option<Limits> {
        const STEPS: u8 = 50;
        let typical = self.hit(0.5)?;
        // Few takes show too little of how a gesture varies.
        let doubt = 0.05 + 0.6 / (self.hits.len() as f32).powf(1.25);
        let spread = spread.max(doubt * typical.abs()).max(f32::EPSILON);
        let lowest = self.hit(0.1)? - 0.5 * spread;
        let score = |limit: f32| {
            let passing = |peaks: &[(f32, f32)]| {
                peaks.iter().map(|(fit, weight)| weight * logistic(4.0 * (fit - limit) / spread)).sum::<f32>()
            };
            let hits = passing(&self.hits);
            hits / (hits + self.takes + COST_OF_FALSE * passing(&self.alarms))
        };
        let candidates =
            (0..=STEPS).map(|step| lowest + (typical - lowest) * f32::from(step) / f32::from(STEPS));
        let fit = candidates.max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
        Some(Limits {
            fit,
            softness: (2.0 * spread).min(SOFTEST * typical.abs()).max(f32::EPSILON),
            motion: self.motion,
        })
    }
}

/// The standard deviation of hits about their class's median, estimated robustly.
fn pooled_spread(evidence: &[Evidence]) -> f32 {
    let deviations = evidence.iter().flat_map(|class| {
        let typical = class.hit(0.5).unwrap_or(0.0);
        class.hits.iter().map(move |(fit, _)| (fit - typical).abs())
    });
    1.5 * median(deviations).unwrap_or(0.0)
}
