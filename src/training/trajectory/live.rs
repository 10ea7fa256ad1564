//! Fits the classifier of streams: a few templates for each class, and an SVM over their matches.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::{Plan, median, quantile, spread, svm};
use crate::geometry::fixed_rank::{Alignment, Metric, Trajectory, mean, pairwise};
use crate::recognizer::hankel::gate::Sighting;
use crate::recognizer::trajectory::{Bank, Follower, LiveClassifier, MOST_TEMPLATES, STILL, Watch};
use crate::skeleton::{Pose, Resampler};
use crate::training::{Corpus, Span, TrainError};

/// The most takes of a class, and the most stretches of background, that are played.
const MOST_TAKES: usize = 60;
const MOST_PAUSES: usize = 200;
/// The most windows that are played of one take or stretch of background.
const MOST_LAPS: f64 = 8.0;
/// The most segments of a class that its templates are made of, and the most templates.
const MOST_SEGMENTS: usize = 96;
const MOST_EACH: usize = 8;
/// The most windows that the SVM learns from, for a class and for the background.
const MOST_WINDOWS: usize = 150;
const MOST_IDLE_WINDOWS: usize = 1000;
/// A gesture is to be known once this share of it, or of a window, has been seen.
const SEEN: f64 = 0.6;
/// Seconds after a gesture in which it may still be reported.
const GRACE: f64 = 0.4;
const PENALTY: f64 = 10.0;

/// One window, as the live classifier sees it.
#[derive(Clone)]
struct Seen {
    evidence: Vec<f32>,
    motion: f32,
}

impl Seen {
    fn of(watch: &mut Watch, live: &LiveClassifier) -> Option<Self> {
        Some(Self { evidence: watch.evidence(live)?.to_vec(), motion: watch.motion() })
    }

    /// The least proximity.
    fn nearest(&self) -> f32 {
        self.evidence.iter().dropping_back(1).copied().fold(f32::MAX, f32::min)
    }
}

/// The classifier for some takes, among which is every class.
pub(super) fn fit(
    plan: &Plan,
    alignment: Alignment,
    corpus: &Corpus,
    takes: &[usize],
) -> Result<LiveClassifier, TrainError> {
    let classes = corpus.labels.len();
    let spans_of = |class: usize| {
        let spans = takes.iter().map(|&take| &corpus.takes[take]).filter(|take| take.label == class);
        spread(&spans.map(|take| take.span).collect_vec(), MOST_TAKES).copied().collect_vec()
    };
    let spans = (0..classes).map(spans_of).collect_vec();
    let each = if plan.means { 1 } else { (MOST_TEMPLATES / classes).clamp(1, MOST_EACH) };
    let templates: Vec<_> = spans.par_iter().map(|spans| templates(plan, corpus, spans, each)).collect();
    if let Some(class) = templates.iter().position(Vec::is_empty) {
        return Err(TrainError::Data(format!("no take of {:?} has a usable frame", corpus.labels[class])));
    }
    let mut live = LiveClassifier {
        shaper: plan.shaper.clone(),
        alignment,
        smooth: plan.live_smooth,
        window: plan.window,
        labels: templates.iter().enumerate().flat_map(|(class, own)| vec![class; own.len()]).collect(),
        bank: Bank::new(templates.concat()),
        classes,
        least_motion: Vec::new(),
        machine: None,
        background: false,
    };

    let window = plan.seconds();
    let mut windows = spans
        .iter()
        .map(|spans| {
            play(plan, &live, corpus, spans, |span| SEEN * window.min(span.end - span.start), MOST_WINDOWS)
        })
        .collect_vec();
    live.least_motion = windows.iter().map(|own| least_motion(own)).collect();
    // With takes too brief to be judged live, the nearest template has to do.
    if plan.means || windows.iter().any(Vec::is_empty) {
        return Ok(live);
    }
    let subjects = takes.iter().map(|&take| corpus.takes[take].span.subject).sorted().dedup().collect_vec();
    let absent = |subject| {
        subjects.binary_search(&subject).is_err()
            && corpus.takes.iter().any(|take| take.span.subject == subject)
    };
    let pauses = corpus
        .background
        .iter()
        .filter(|span| !absent(span.subject))
        .flat_map(|&span| pieces(span, MOST_LAPS * window));
    let pauses = spread(&pauses.collect_vec(), MOST_PAUSES).copied().collect_vec();
    let mut idle = play(plan, &live, corpus, &pauses, |_| GRACE, MOST_IDLE_WINDOWS);
    if idle.is_empty() {
        idle = standing_still(plan, &live, corpus, &spans.concat(), &windows.concat());
    }
    windows.push(idle);

    live.background = !windows[classes].is_empty();
    let labels = windows.iter().enumerate().flat_map(|(class, own)| vec![class; own.len()]).collect_vec();
    let values = windows.iter().flatten().flat_map(|seen| &seen.evidence).map(|&value| f64::from(value));
    let proximities = DMatrix::from_iterator(windows[0][0].evidence.len(), labels.len(), values);
    live.machine = Some(svm::on_proximities(&proximities, &labels, PENALTY));
    Ok(live)
}

/// What a fresh watch makes of some poses, at each of the rising indices.
pub(super) fn watch(live: &LiveClassifier, poses: &[Pose], at: &[usize]) -> Vec<Option<Sighting>> {
    let (mut watch, mut next) = (Watch::new(live), 0);
    let sighting = |&index: &usize| {
        poses[next..=index].iter().for_each(|pose| watch.push(live, pose));
        next = index + 1;
        watch.judge(live)?.leader()
    };
    at.iter().map(sighting).collect()
}

/// Half the motion of a class's quieter windows, or nothing if those are still.
fn least_motion(windows: &[Seen]) -> f32 {
    let quieter = quantile(windows.iter().map(|seen| seen.motion), 0.25);
    quieter.filter(|&motion| motion > STILL).map_or(0.0, |motion| motion / 2.0)
}

/// A span cut into equal parts of at most so many seconds.
fn pieces(span: Span, seconds: f64) -> impl Iterator<Item = Span> {
    let count = ((span.end - span.start) / seconds).ceil().clamp(1.0, MOST_PAUSES as f64);
    let at = move |piece: usize| span.start + (span.end - span.start) * piece as f64 / count;
    (0..count as usize).map(move |piece| Span { start: at(piece), end: at(piece + 1), ..span })
}

/// The unbroken stretches of a span's first windows, from `lead` seconds before it, as times and
/// complete poses at the model's rate.
fn stretches(plan: &Plan, corpus: &Corpus, span: Span, lead: f64) -> Vec<(Vec<f64>, Vec<Pose>)> {
    let end = span.end.min(span.start + MOST_LAPS * plan.seconds());
    let motions =
        Resampler::stretches(corpus.clip(Span { start: span.start - lead, end, ..span }), plan.rate);
    motions.iter().map(|motion| plan.shaper.complete(motion.between(f64::MIN, f64::MAX))).collect()
}

/// At most `most` windows, as seen live from `wait` seconds into each span until its end.
fn play(
    plan: &Plan,
    live: &LiveClassifier,
    corpus: &Corpus,
    spans: &[Span],
    wait: impl Fn(Span) -> f64 + Sync,
    most: usize,
) -> Vec<Seen> {
    let windows = spans.par_iter().flat_map_iter(|&span| {
        let (mut watch, mut windows) = (Watch::new(live), Vec::new());
        for (times, poses) in stretches(plan, corpus, span, plan.seconds()) {
            watch.clear();
            for (&t, pose) in times.iter().zip(&poses) {
                watch.push(live, pose);
                if t >= span.start + wait(span) {
                    windows.extend(Seen::of(&mut watch, live));
                }
            }
        }
        windows
    });
    spread(&windows.collect::<Vec<_>>(), most).cloned().collect()
}

/// A stand-in for background: each take's first and last pose, held still.
/// One that is as near a template as the usual gesture is left out, since it may be a held gesture.
fn standing_still(
    plan: &Plan,
    live: &LiveClassifier,
    corpus: &Corpus,
    spans: &[Span],
    gestures: &[Seen],
) -> Vec<Seen> {
    let usual = median(gestures.iter().map(Seen::nearest)).unwrap_or(0.0);
    let hold = |pose: &Pose| {
        let mut watch = Watch::new(live);
        (0..=plan.window).for_each(|_| watch.push(live, pose));
        Seen::of(&mut watch, live)
    };
    let held = spread(spans, MOST_IDLE_WINDOWS / 2).flat_map(|&span| {
        let (_, poses) = plan.shaper.complete(corpus.clip(span));
        [poses.first(), poses.last()].map(|pose| pose.and_then(hold))
    });
    held.flatten().filter(|seen| seen.nearest() > usual).collect()
}

/// Up to `count` templates for one class: the means of groups of like segments.
fn templates(plan: &Plan, corpus: &Corpus, spans: &[Span], count: usize) -> Vec<Trajectory> {
    let mut segments = spans.iter().flat_map(|&span| segments(plan, corpus, span)).collect_vec();
    if segments.is_empty() {
        // No take lasts from one of the model's poses to the next.
        let whole = spans.iter().filter_map(|&span| plan.shaper.trajectory(corpus.clip(span), None));
        segments = whole.map(|trajectory| trajectory.stretched(1)).collect();
    }
    let (segments, metric) = (spread(&segments, MOST_SEGMENTS).collect_vec(), plan.shaper.metric());
    let centre = |members: Vec<&Trajectory>| {
        let frames = median(members.iter().map(|member| member.len() as f32))?;
        Some(mean(metric, &members, frames as usize))
    };
    groups(metric, &segments, count).into_iter().filter_map(centre).collect()
}

/// A take as it is seen live, in pieces of at most a window that overlap by half.
fn segments(plan: &Plan, corpus: &Corpus, span: Span) -> Vec<Trajectory> {
    let mut segments = Vec::new();
    for (_, poses) in stretches(plan, corpus, span, 0.0) {
        let (mut follower, mut whole) =
            (Follower::new(&plan.shaper, plan.live_smooth), Trajectory::new(plan.shaper.width()));
        for pose in &poses {
            follower.push(&plan.shaper, pose).into_iter().for_each(|shape| whole.push(shape));
        }
        let frames = whole.len().min(plan.window);
        let starts = (0..=whole.len() - frames).step_by(plan.window.div_ceil(2));
        segments
            .extend(starts.map(|start| whole.segment(start..start + frames)).filter(|one| !one.is_empty()));
    }
    segments
}

/// Groups segments around up to `count` of them, each chosen to lower the total DTW cost the most.
fn groups<'a>(metric: Metric, segments: &[&'a Trajectory], count: usize) -> Vec<Vec<&'a Trajectory>> {
    let costs = pairwise(metric, Alignment::Dtw, segments, || {});
    // For each segment: its group, and its cost to that group's centre.
    let mut nearest = vec![(0, f64::MAX); segments.len()];
    for group in 0..count.min(segments.len()) {
        let total = |centre: usize| {
            costs.column(centre).iter().zip(&nearest).map(|(cost, old)| cost.min(old.1)).sum()
        };
        let centre = (0..segments.len()).map(total).position_min_by(f64::total_cmp).unwrap_or(0);
        for (old, &cost) in nearest.iter_mut().zip(&costs.column(centre)).filter(|(old, cost)| **cost < old.1)
        {
            *old = (group, cost);
        }
    }
    let members =
        |group| segments.iter().zip(&nearest).filter(|one| one.1.0 == group).map(|one| *one.0).collect();
    (0..count).map(members).collect()
}
