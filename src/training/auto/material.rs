//! A corpus as figures at the live rate, with what is known of each moment.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::unseen;
use crate::geometry::fixed_rank::Trajectory;
use crate::recognizer::auto::figure::{Build, Drafter};
use crate::skeleton::{Motion, Resampler};
use crate::training::quantile::median;
use crate::training::{Corpus, Span, TrainError};

/// The parts into which the data is divided, so that each can be scored by a model of the others.
pub(super) const FOLDS: usize = 3;
/// A label whose takes usually last longer than this many seconds is repeated or held.
const SUSTAINED: f64 = 2.8;
/// A label is wanted from this share of a take on, or after `LATEST` seconds, until `LINGER` after its end.
const LEAD: f64 = 0.45;
const LATEST: f64 = 1.0;
const LINGER: f32 = 0.1;
/// Either answer is right from this share of a take until then, and for `FADE` seconds after.
const TOO_EARLY: f32 = 0.15;
const FADE: f32 = 0.2;
/// Seconds of a recording without takes that go into one fold.
const CHUNK: f64 = 10.0;

/// What a window that ends at some moment should give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Want {
    /// Nobody has said.
    Unknown,
    /// Anything: a performance is just beginning or just over.
    Either,
    Nothing,
    Label(usize),
}

/// One unbroken stretch of a recording.
pub(super) struct Reel {
    pub recording: usize,
    pub start: f64,
    pub figures: Trajectory,
    pub wants: Vec<Want>,
    pub folds: Vec<usize>,
}

/// One take, or the part of it that lies in one reel. Places count figures.
#[derive(Clone, Debug)]
pub(super) struct Shot {
    pub take: usize,
    pub label: usize,
    pub reel: usize,
    pub start: f32,
    pub end: f32,
    pub fold: usize,
}

pub(super) struct Material {
    pub rate: f64,
    pub reels: Vec<Reel>,
    pub shots: Vec<Shot>,
    /// Each label's usual duration in seconds.
    pub durations: Vec<f64>,
    /// Whether no two folds share a person.
    pub by_subject: bool,
}

impl Material {
    pub fn of(corpus: &Corpus, build: &Build, rate: f64) -> Result<Self, TrainError> {
        let reels = (corpus.motions.par_iter().enumerate())
            .flat_map_iter(|(recording, motion)| {
                let stretches = Resampler::stretches(motion.between(f64::NEG_INFINITY, f64::INFINITY), rate);
                stretches.into_iter().filter_map(move |stretch| Reel::of(recording, &stretch, build, rate))
            })
            .collect();
        let (take_folds, by_subject) = folds(corpus);
        let mut material = Self { rate, reels, shots: Vec::new(), durations: Vec::new(), by_subject };
        let reels_of = (0..material.reels.len()).into_group_map_by(|&reel| material.reels[reel].recording);
        let places = |span: Span| -> Vec<(usize, f32, f32)> {
            let overlap = |&index: &usize| {
                let reel = &material.reels[index];
                let place = |t: f64| ((t - reel.start) * rate) as f32;
                let (start, end) = (place(span.start).max(0.0), place(span.end).min(reel.last()));
                // A span may fall between two figures, or just after the last.
                (start <= end + 1.0).then_some((index, start.min(end.max(0.0)), end.max(0.0)))
            };
            reels_of.get(&span.recording).into_iter().flatten().filter_map(overlap).collect()
        };
        let mut shots = Vec::new();
        for (index, take) in corpus.takes.iter().enumerate() {
            let longest = places(take.span).into_iter().max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
            let (label, fold) = (take.label, take_folds[index]);
            shots.extend(longest.map(|(reel, start, end)| Shot {
                take: index,
                label,
                reel,
                start,
                end,
                fold,
            }));
        }
        let background: Vec<_> = corpus.background.iter().map(|&span| (span.subject, places(span))).collect();

        let duration = |label: usize| {
            let lengths = shots.iter().filter(|shot| shot.label == label).map(|shot| shot.end - shot.start);
            let length = median(lengths).ok_or_else(|| unseen(&corpus.labels[label]))?;
            Ok::<_, TrainError>(f64::from(length.max(1.0)) / rate)
        };
        material.durations = (0..corpus.labels.len()).map(duration).try_collect()?;
        material.shots = shots;
        for (subject, places) in background {
            for (index, start, end) in places {
                let reel = &mut material.reels[index];
                for at in reel.within(start - 0.5, end + 0.5) {
                    reel.wants[at] = Want::Nothing;
                    reel.folds[at] =
                        if by_subject { subject } else { index + (at as f64 / rate / CHUNK) as usize }
                            % FOLDS;
                }
            }
        }
        material.mark_shots();
        Ok(material)
    }

    pub fn is_sustained(&self, label: usize) -> bool {
        self.durations[label] > SUSTAINED
    }

    /// Seconds into a performance of this length from which its label is wanted.
    pub fn lead(seconds: f64) -> f64 {
        (LEAD * seconds).min(LATEST)
    }

    fn mark_shots(&mut self) {
        let second = self.rate as f32;
        // First all that surrounds the takes, so that none of it covers a neighbour's core.
        for shot in &self.shots {
            let reel = &mut self.reels[shot.reel];
            let doubt = shot.start + TOO_EARLY * (shot.end - shot.start).min(2.0 * second);
            for at in reel.within(shot.start - second, shot.end + second) {
                reel.folds[at] = shot.fold;
            }
            // The start of a take is no gesture yet, unless nothing is known of what came before.
            for at in reel.within(shot.start, doubt) {
                if reel.wants[at] == Want::Unknown {
                    reel.wants[at] = if at as f32 > second { Want::Nothing } else { Want::Either };
                }
            }
            reel.within(doubt, shot.end + (LINGER + FADE) * second)
                .for_each(|at| reel.wants[at] = Want::Either);
        }
        for shot in &self.shots {
            let reel = &mut self.reels[shot.reel];
            let lead = Self::lead(f64::from(shot.end - shot.start) / self.rate) as f32 * second;
            reel.within(shot.start, shot.end + 0.5 * second).for_each(|at| reel.folds[at] = shot.fold);
            for at in reel.within((shot.start + lead).min(shot.end.floor()), shot.end + LINGER * second) {
                reel.wants[at] = Want::Label(shot.label);
            }
        }
    }
}

/// Each take's fold, and whether they go by subject. They do if most takes' labels are then taught
/// in another fold too. Otherwise each label's takes are dealt round.
fn folds(corpus: &Corpus) -> (Vec<usize>, bool) {
    let by_subject: Vec<usize> = corpus.takes.iter().map(|take| take.span.subject % FOLDS).collect();
    let mut taught = vec![[false; FOLDS]; corpus.labels.len()];
    corpus.takes.iter().zip(&by_subject).for_each(|(take, &fold)| taught[take.label][fold] = true);
    let shared = corpus.takes.iter().filter(|take| taught[take.label].iter().filter(|&&is| is).count() > 1);
    if 2 * shared.count() > corpus.takes.len() {
        return (by_subject, true);
    }
    let mut dealt = vec![0; corpus.labels.len()];
    let deal = |label: usize| {
        dealt[label] += 1;
        (label + dealt[label]) % FOLDS
    };
    (corpus.takes.iter().map(|take| take.label).map(deal).collect(), false)
}

impl Reel {
    fn of(recording: usize, stretch: &Motion, build: &Build, rate: f64) -> Option<Self> {
        let mut drafter = Drafter::new(build, rate);
        let mut figures = Trajectory::new(build.width());
        for pose in &stretch.poses {
            drafter.draw(build, pose).inspect(|figure| figures.push(figure));
        }
        // Only the first poses can fail to give a figure.
        let (count, start) = (figures.len(), *stretch.times.get(stretch.times.len() - figures.len())?);
        Some(Self { recording, start, figures, wants: vec![Want::Unknown; count], folds: vec![0; count] })
    }

    /// The place of the last figure.
    pub fn last(&self) -> f32 {
        (self.figures.len() - 1) as f32
    }

    /// The figures from one place to another.
    pub fn within(&self, from: f32, to: f32) -> Range<usize> {
        let end = ((to.floor() + 1.0).max(0.0) as usize).min(self.figures.len());
        (from.ceil().max(0.0) as usize).min(end)..end
    }

    /// The figure at any place, between two or beyond the ends.
    pub fn figure(&self, place: f32) -> impl Iterator<Item = f32> + Clone {
        let place = place.clamp(0.0, self.last());
        let (low, high) = (self.figures.frame(place as usize), self.figures.frame(place.ceil() as usize));
        low.iter().zip(high).map(move |(low, high)| low + (high - low) * place.fract())
    }

    pub fn want(&self, place: f32) -> Want {
        let inside = (-0.5..self.last() + 0.5).contains(&place);
        if inside { self.wants[place.round() as usize] } else { Want::Unknown }
    }
}
