//! The training set: a corpus as normalised poses at the live rate, with a target for each moment.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::corpus::{Corpus, Span};
use super::error::TrainError;
use super::quantile::median;
use super::sampling::InnerFolds;
use crate::geometry::fixed_rank::Trajectory;
use crate::recognizer::normalise::{Normaliser, ReferenceSkeleton};
use crate::skeleton::{Motion, Resampler};

/// The inner folds.
pub(super) const FOLDS: usize = 3;
/// A label is wanted from this share of a take on, or after `LATEST` seconds, until `LINGER` after its end.
const LEAD: f64 = 0.58;
const LATEST: f64 = 1.0;
pub(crate) const LINGER: f64 = 0.2;
/// Either answer is right from this share of a take until then, and for `FADE` seconds after.
const TOO_EARLY: f32 = 0.25;
const FADE: f32 = 0.2;
/// Seconds of background that go into one fold, where the folds do not go by subject.
const CHUNK: f64 = 10.0;

/// What a window that ends at some moment should give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// Nobody has said.
    Unknown,
    /// Anything: a performance is just beginning or just over.
    Either,
    /// Nothing, unless a performance is found there.
    Unmarked,
    Nothing,
    Label(usize),
}

impl Target {
    pub fn is_background(self) -> bool {
        matches!(self, Self::Unmarked | Self::Nothing)
    }
}

/// One unbroken stretch of a recording.
pub(super) struct Sequence {
    pub recording: usize,
    /// The time of its first pose.
    pub start: f64,
    pub poses: Trajectory,
    pub targets: Vec<Target>,
    pub folds: Vec<usize>,
}

/// A performance, or the part of it that lies in one sequence. Places count poses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Instance {
    pub label: usize,
    pub sequence: usize,
    pub start: f32,
    pub end: f32,
    pub fold: usize,
}

pub(super) struct TrainingSet {
    pub rate: f64,
    pub sequences: Vec<Sequence>,
    pub instances: Vec<Instance>,
    /// Each label's usual duration in seconds.
    pub durations: Vec<f64>,
    /// The most seconds into a take from which its label is wanted.
    latest: f64,
}

impl TrainingSet {
    pub fn of(
        corpus: &Corpus,
        skeleton: &ReferenceSkeleton,
        rate: f64,
        lead: Option<f64>,
    ) -> Result<Self, TrainError> {
        let sequences: Vec<Sequence> = (corpus.motions.par_iter().enumerate())
            .flat_map_iter(|(recording, motion)| Sequence::all(recording, motion, skeleton, rate))
            .collect();
        let sequences_of = (0..sequences.len()).into_group_map_by(|&index| sequences[index].recording);
        let places = |sequences: &[Sequence], span: Span| -> Vec<(usize, f32, f32)> {
            let overlap = |&index: &usize| {
                let sequence = &sequences[index];
                let place = |t: f64| ((t - sequence.start) * rate) as f32;
                let (start, end) = (place(span.start).max(0.0), place(span.end).min(sequence.last()));
                // A span may fall between two poses, or just after the last.
                (start <= end + 1.0).then_some((index, start.min(end.max(0.0)), end.max(0.0)))
            };
            sequences_of.get(&span.recording).into_iter().flatten().filter_map(overlap).collect()
        };

        let folds = InnerFolds::of(
            &corpus.takes.iter().map(|take| (take.label, take.span.subject)).collect_vec(),
            FOLDS,
        );
        let mut instances = Vec::new();
        for (take, &fold) in corpus.takes.iter().zip(&folds.of_takes) {
            let longest =
                places(&sequences, take.span).into_iter().max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
            let label = take.label;
            instances.extend(longest.map(|(sequence, start, end)| Instance {
                label,
                sequence,
                start,
                end,
                fold,
            }));
        }
        let duration = |label: usize| {
            let lengths = instances.iter().filter(|one| one.label == label).map(|one| one.end - one.start);
            let length = median(lengths).ok_or_else(|| TrainError::unseen(&corpus.labels[label]))?;
            Ok::<_, TrainError>(f64::from(length.max(1.0)) / rate)
        };
        let durations = (0..corpus.labels.len()).map(duration).try_collect()?;

        let mut set =
            Self { rate, sequences, instances: Vec::new(), durations, latest: lead.unwrap_or(LATEST) };
        for (spans, target) in [(&corpus.unmarked, Target::Unmarked), (&corpus.background, Target::Nothing)] {
            for &span in spans {
                let dealt = |subjects: &Vec<usize>| subjects.iter().position(|&other| other == span.subject);
                let of_subject =
                    folds.subjects.as_ref().map(|subjects| dealt(subjects).unwrap_or(span.subject));
                for (index, start, end) in places(&set.sequences, span) {
                    let sequence = &mut set.sequences[index];
                    for at in sequence.within(start - 0.5, end + 0.5) {
                        sequence.targets[at] = target;
                        sequence.folds[at] =
                            of_subject.unwrap_or(index + (at as f64 / rate / CHUNK) as usize) % FOLDS;
                    }
                }
            }
        }
        set.add(instances);
        Ok(set)
    }

    /// Seconds into a performance of this length from which its label is wanted.
    pub fn lead(seconds: f64) -> f64 {
        (LEAD * seconds).min(LATEST)
    }

    /// The instances of a label.
    pub fn of_label(&self, label: usize) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(move |instance| instance.label == label)
    }

    /// The place from which an instance's label is wanted.
    pub fn wanted_from(&self, instance: &Instance) -> f32 {
        let lead =
            Self::lead(f64::from(instance.end - instance.start) / self.rate).min(self.latest) * self.rate;
        (instance.start + lead as f32).min(instance.end.floor())
    }

    /// Adds instances, and sets the targets and the folds around them.
    pub fn add(&mut self, instances: Vec<Instance>) {
        let second = self.rate as f32;
        // First all that surrounds them, so that none of it covers a neighbour's core.
        for &Instance { sequence, start, end, fold, .. } in &instances {
            let sequence = &mut self.sequences[sequence];
            let doubt = start + TOO_EARLY * (end - start).min(2.0 * self.latest as f32 * second);
            sequence.within(start - second, end + second).for_each(|at| sequence.folds[at] = fold);
            // The start of a take is no gesture yet, unless nothing is known of what came before.
            for at in sequence.within(start, doubt) {
                if sequence.targets[at] == Target::Unknown {
                    sequence.targets[at] = if at as f32 > second { Target::Nothing } else { Target::Either };
                }
            }
            let doubtful = sequence.within(doubt, end + (LINGER as f32 + FADE) * second);
            sequence.targets[doubtful].fill(Target::Either);
        }
        self.instances.extend(instances);
        for instance in &self.instances {
            let (from, Instance { label, start, end, fold, .. }) = (self.wanted_from(instance), *instance);
            let sequence = &mut self.sequences[instance.sequence];
            sequence.within(start, end + 0.5 * second).for_each(|at| sequence.folds[at] = fold);
            sequence
                .within(from, end + LINGER as f32 * second)
                .for_each(|at| sequence.targets[at] = Target::Label(label));
        }
    }
}

impl Sequence {
    /// The unbroken stretches of a motion, of which nothing is known yet.
    pub fn all(recording: usize, motion: &Motion, skeleton: &ReferenceSkeleton, rate: f64) -> Vec<Self> {
        let of_stretch = |stretch: Motion| {
            let poses = Normaliser::all(skeleton, rate, stretch.poses.iter());
            let (count, start) = (poses.len(), *stretch.times.get(stretch.times.len() - poses.len())?);
            Some(Self {
                recording,
                start,
                poses,
                targets: vec![Target::Unknown; count],
                folds: vec![0; count],
            })
        };
        let stretches = Resampler::stretches(motion.between(f64::NEG_INFINITY, f64::INFINITY), rate);
        stretches.into_iter().filter_map(of_stretch).collect()
    }

    /// The place of the last pose.
    pub fn last(&self) -> f32 {
        (self.poses.len() - 1) as f32
    }

    /// The poses from one place to another.
    pub fn within(&self, from: f32, to: f32) -> Range<usize> {
        let end = ((to.floor() + 1.0).max(0.0) as usize).min(self.poses.len());
        (from.ceil().max(0.0) as usize).min(end)..end
    }

    /// The pose at any place, between two or beyond the ends.
    pub fn pose(&self, place: f32) -> impl Iterator<Item = f32> + Clone {
        let place = place.clamp(0.0, self.last());
        let (low, high) = (self.poses.frame(place as usize), self.poses.frame(place.ceil() as usize));
        low.iter().zip(high).map(move |(low, high)| low + (high - low) * place.fract())
    }

    pub fn target(&self, place: f32) -> Target {
        let inside = (-0.5..self.last() + 0.5).contains(&place);
        if inside { self.targets[place.round() as usize] } else { Target::Unknown }
    }
}
