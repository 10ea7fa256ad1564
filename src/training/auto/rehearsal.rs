//! Held-out stretches of the training recordings, played as a live stream would be.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::material::{Material, Want};
use crate::recognizer::Score;
use crate::recognizer::auto::class::{Class, contest, distance};
use crate::recognizer::auto::features::{Features, Gauge, project, ticks};
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::window::{Evidence, WARM_UP};
use crate::recognizer::decider::Decider;
use crate::training::evaluation::{Playback, Truth};

/// Seconds that a stretch lasts at least, if the recording does.
const PIECE: f64 = 8.0;

/// What was learned without one fold.
pub(super) struct Understudy {
    pub centres: Linear,
    /// For each class, unless only that fold has it.
    pub whitenings: Vec<Option<Linear>>,
}

/// One stretch, as its fold's [`Understudy`] sees it. Times are seconds from the reel's start.
pub(super) struct Rehearsal {
    pub times: Vec<f64>,
    pub wants: Vec<Want>,
    pub activities: Vec<f32>,
    /// For each class and time, its score and its distance.
    pub readings: Vec<Vec<(f32, f32)>>,
    pub truths: Vec<Truth>,
}

/// The stretches of known time that each lie in one fold, thinned evenly to about `most` figures.
fn stretches(material: &Material, most: usize) -> Vec<(usize, Range<usize>)> {
    let (piece, pause) = (ticks(PIECE, material.rate), ticks(0.4, material.rate));
    let mut all = Vec::new();
    for (index, reel) in material.reels.iter().enumerate() {
        let fold = |&at: &usize| (reel.wants[at] != Want::Unknown).then_some(reel.folds[at]);
        for (fold, mut run) in &(0..reel.wants.len()).chunk_by(fold) {
            if let (Some(_), Some(first)) = (fold, run.next()) {
                let (mut start, end) = (first, run.last().unwrap_or(first) + 1);
                // A long one is cut where nothing has been performed for a while.
                let quiet = |&at: &usize| {
                    reel.wants[at - pause..at + pause].iter().all(|&want| want == Want::Nothing)
                };
                while let Some(cut) = (start + piece..end.saturating_sub(piece / 2)).find(quiet) {
                    all.push((index, std::mem::replace(&mut start, cut)..cut));
                }
                all.push((index, start..end));
            }
        }
    }
    let share = most as f64 / all.iter().map(|(_, range)| range.len()).sum::<usize>() as f64;
    let mut numbers = 0..;
    all.retain(|_| {
        numbers.next().is_some_and(|number| (f64::from(number) * 0.618_033_988_75).fract() < share)
    });
    all
}

pub(super) fn rehearse(
    material: &Material,
    lens: &Linear,
    features: &Features,
    understudies: &[Understudy],
    most: usize,
) -> Vec<Rehearsal> {
    let rate = material.rate;
    let shots_of = material.shots.iter().into_group_map_by(|shot| shot.reel);
    let play = |(index, range): (usize, Range<usize>)| {
        let reel = &material.reels[index];
        let Understudy { centres, whitenings } = &understudies[reel.folds[range.start]];
        let shots = shots_of.get(&index).into_iter().flatten();
        let truths = shots
            .filter(|shot| {
                range.contains(&(shot.end as usize))
                    && whitenings.get(shot.label).is_some_and(Option::is_some)
            })
            .map(|shot| Truth {
                label: shot.label,
                start: f64::from(shot.start) / rate,
                end: f64::from(shot.end) / rate,
                delay: None,
            });
        let mut rehearsal = Rehearsal {
            times: Vec::new(),
            wants: Vec::new(),
            activities: Vec::new(),
            readings: vec![Vec::new(); whitenings.len()],
            truths: truths.collect(),
        };
        let mut gauge = Gauge::new(features, rate);
        let (mut numbers, mut scores) = (vec![0.0; features.len()], vec![0.0; whitenings.len()]);
        for at in range.start.saturating_sub(features.reach())..range.end {
            gauge.push(features, &project(lens, reel.figures.frame(at)));
            if at < range.start.max(ticks(WARM_UP, rate)) {
                continue;
            }
            gauge.measure(features, &mut numbers);
            contest(centres, &numbers, &mut scores);
            rehearsal.times.push(at as f64 / rate);
            rehearsal.wants.push(reel.wants[at]);
            rehearsal.activities.push(gauge.activity());
            let state = gauge.state();
            for ((readings, &score), whitening) in rehearsal.readings.iter_mut().zip(&scores).zip(whitenings)
            {
                readings.push(
                    whitening
                        .as_ref()
                        .map_or((0.0, f32::NAN), |whitening| (score, distance(whitening, &state))),
                );
            }
        }
        rehearsal
    };
    stretches(material, most).into_par_iter().map(play).collect()
}

impl Rehearsal {
    /// Each class's evidence at each time.
    pub fn evidence(&self, classes: &[Class]) -> Vec<Vec<f32>> {
        let of_class = |(class, readings): (&Class, &Vec<(f32, f32)>)| {
            let mut evidence = Evidence::new(class);
            let gather = |(&(score, distance), &activity)| {
                evidence.gather(class, class.gate.pass(score, distance, activity))
            };
            readings.iter().zip(&self.activities).map(gather).collect()
        };
        classes.iter().zip(&self.readings).map(of_class).collect()
    }

    /// The events that this evidence gives if labels start at `level`.
    pub fn playback(&self, classes: &[Class], evidence: &[Vec<f32>], level: f32) -> Playback {
        let seconds = self.times.last().zip(self.times.first()).map_or(0.0, |(last, first)| last - first);
        let mut playback =
            Playback { recording: 0, seconds, truths: self.truths.clone(), starts: Vec::new() };
        let mut decider =
            Decider::new(classes.iter().map(|class| class.rule(level, |evidence| evidence)).collect());
        let mut scores = vec![Score::default(); classes.len()];
        for (at, &t) in self.times.iter().enumerate() {
            scores.iter_mut().zip(evidence).for_each(|(score, evidence)| score.confidence = evidence[at]);
            if let Some(label) = decider.decide(t, &scores).started {
                playback.hear(label, t, level);
            }
        }
        playback
    }
}
