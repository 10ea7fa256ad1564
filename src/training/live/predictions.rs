//! Out-of-fold predictions: held-out stretches of the recordings, played as a live stream would be.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use crate::recognizer::class::Class;
use crate::recognizer::decide::Decider;
use crate::recognizer::gate::GateInput;
use crate::recognizer::live::{LiveModel, ScoreStream, WARM_UP};
use crate::recognizer::projection::{Embedding, ticks};
use crate::recognizer::smooth::MovingAverage;
use crate::training::sampling::spread;
use crate::training::set::{FOLDS, Instance, Sequence, Target};
use crate::training::tally::{Playback, Truth};

/// Seconds that a stretch lasts at least, if the recording does.
const PIECE: f64 = 8.0;

/// What was learned without one fold.
pub(super) struct FoldModel {
    pub live: LiveModel,
    /// Whether each label was taught to it.
    pub taught: Vec<bool>,
}

/// One stretch, as its fold's model sees it. Times are seconds from the sequence's start.
pub(super) struct Prediction {
    /// Its sequence, and the first pose that was scored.
    first: (usize, usize),
    times: Vec<f64>,
    /// Those of all classes, one time after another.
    inputs: Vec<GateInput>,
    pub truths: Vec<Truth>,
}

/// A start, as the detector would give it.
pub(super) struct Trigger {
    pub label: usize,
    /// The greater of its evidence and its latest score.
    pub strength: f32,
    /// If it hit a take, the seconds from that take's start to where the score rose.
    pub lead: Option<f64>,
}

/// The stretches of known time that each lie in one fold, thinned evenly to about `most` poses.
fn stretches(sequences: &[Sequence], rate: f64, most: usize) -> Vec<(usize, Range<usize>)> {
    let (piece, pause) = (ticks(PIECE, rate), ticks(0.4, rate));
    let mut all = Vec::new();
    for (index, sequence) in sequences.iter().enumerate() {
        let fold = |&at: &usize| (sequence.targets[at] != Target::Unknown).then_some(sequence.folds[at]);
        for (fold, mut run) in &(0..sequence.targets.len()).chunk_by(fold) {
            if let (Some(_), Some(first)) = (fold, run.next()) {
                let (mut start, end) = (first, run.last().unwrap_or(first) + 1);
                // A long one is cut where nothing has been performed for a while.
                let quiet = |&at: &usize| {
                    sequence.targets[at - pause..at + pause].iter().all(|target| target.is_background())
                };
                while let Some(cut) = (start + piece..end.saturating_sub(piece / 2)).find(quiet) {
                    all.push((index, std::mem::replace(&mut start, cut)..cut));
                }
                all.push((index, start..end));
            }
        }
    }
    let poses: usize = all.iter().map(|(_, range)| range.len()).sum();
    spread(&all, (all.len() * most).div_ceil(poses.max(1))).cloned().collect()
}

/// Plays about `most` poses of some sequences, in which these instances lie.
pub(super) fn predict(
    embedding: &Embedding,
    sequences: &[Sequence],
    instances: &[Instance],
    models: [&FoldModel; FOLDS],
    most: usize,
) -> Vec<Prediction> {
    let rate = embedding.rate;
    let instances_of = instances.iter().into_group_map_by(|instance| instance.sequence);
    let play = |(index, range): (usize, Range<usize>)| {
        let sequence = &sequences[index];
        let FoldModel { live, taught } = models[sequence.folds[range.start]];
        let seconds = |place: f32| f64::from(place) / rate;
        let truths = (instances_of.get(&index).into_iter().flatten())
            .filter(|instance| range.contains(&(instance.end as usize)) && taught[instance.label])
            .map(|instance| Truth::new(instance.label, seconds(instance.start), seconds(instance.end)));
        let first = range.start.max(ticks(WARM_UP, rate));
        let mut prediction = Prediction {
            first: (index, first),
            times: Vec::new(),
            inputs: Vec::new(),
            truths: truths.collect(),
        };
        let mut stream = ScoreStream::new(embedding, live);
        for at in range.start.saturating_sub(live.features.reach())..range.end {
            stream.push(embedding, sequence.poses.frame(at));
            if at >= first {
                prediction.times.push(seconds(at as f32));
                prediction.inputs.extend(stream.score(live));
            }
        }
        prediction
    };
    stretches(sequences, rate, most).into_par_iter().map(play).collect()
}

impl Prediction {
    /// The poses of background at which some class scored at least `least`, each with its sequence.
    /// Those within `margin` poses of a take are left out, as its marks are not that exact.
    pub fn mistakes(
        &self,
        sequences: &[Sequence],
        classes: &[Class],
        least: f32,
        margin: usize,
    ) -> impl Iterator<Item = (u32, u32)> {
        let (index, first) = self.first;
        let inputs = (first..).zip(self.inputs.chunks(classes.len()));
        let is_clear = move |at: usize| {
            sequences[index].targets[at.saturating_sub(margin)..]
                .iter()
                .take(2 * margin + 1)
                .all(|target| target.is_background())
        };
        let is_high = move |inputs: &[GateInput]| {
            classes.iter().zip(inputs).any(|(class, &own)| class.gate.pass(own) >= least)
        };
        let wrong = inputs.filter(move |(at, inputs)| is_high(inputs) && is_clear(*at));
        wrong.map(move |(at, _)| (index as u32, at as u32))
    }

    /// Calls `each` with every time, the evidence then, and the smoothers that gave it.
    pub fn replay(&self, classes: &[Class], rate: f64, mut each: impl FnMut(f64, &[f32], &[MovingAverage])) {
        let mut smoothers =
            classes.iter().map(|class| MovingAverage::new(class.smoothing, rate)).collect_vec();
        let mut evidence = vec![0.0; classes.len()];
        for (&t, inputs) in self.times.iter().zip(self.inputs.chunks(classes.len())) {
            for (evidence, smoother, &input, class) in
                itertools::izip!(&mut evidence, &mut smoothers, inputs, classes)
            {
                *evidence = smoother.push(class.gate.pass(input), 1);
            }
            each(t, &evidence, &smoothers);
        }
    }

    /// The starts that these classes give.
    pub fn triggers(&self, classes: &[Class], rate: f64) -> Vec<Trigger> {
        let mut playback =
            Playback { recording: 0, seconds: 0.0, truths: self.truths.clone(), starts: Vec::new() };
        let mut decider = Decider::new(classes.iter().map(|class| class.rule(class.level)).collect());
        let mut triggers = Vec::new();
        self.replay(classes, rate, |t, evidence, smoothers| {
            if let Some(label) = decider.decide(t, evidence, false).started {
                let (smoother, hit) = (&smoothers[label], playback.hear(label, t, 0.0));
                let lead = hit.map(|truth| t - smoother.run() as f64 / rate - truth.start);
                triggers.push(Trigger { label, strength: evidence[label].max(smoother.latest()), lead });
            }
        });
        triggers
    }
}
