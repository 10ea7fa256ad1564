//! Gates, gains, the level at which labels start and its confidence, from held-out rehearsals.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::examples::Example;
use super::material::{Material, Want};
use super::rehearsal::Rehearsal;
use crate::geometry::dense::{Cholesky, outer, view};
use crate::recognizer::auto::class::{Calibration, Class, FULL_EVIDENCE, Gate, distance};
use crate::recognizer::auto::features::ticks;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::STATE;
use crate::training::evaluation::{Playback, StreamFigures, Truth};
use crate::training::hankel::quantile;

/// The steps from no evidence to full evidence at which confidence is measured.
const LEVELS: usize = 50;

/// The map that whitens the states of a label's examples, leaving out one fold's.
pub(super) fn whitening(examples: &[Example], label: usize, without: Option<usize>) -> Option<Linear> {
    let own = examples.iter().filter(|example| example.label == Some(label) && Some(example.fold) != without);
    let numbers = own.flat_map(|example| example.state).map(f64::from).collect_vec();
    let count = Some(numbers.len() / STATE).filter(|&count| count > 0)?;
    let mut states = DMatrix::from_vec(STATE, count, numbers);
    let centre = states.column_mean();
    states.column_iter_mut().for_each(|mut state| state -= &centre);
    let covariance = outer(view(&states)) / count as f64;
    let floor = 0.15f32 as f64 * covariance.trace() / STATE as f64 + (0.03f32 as f64).powi(2);
    let root = Cholesky::new(covariance + DMatrix::identity(STATE, STATE) * floor).ok()?.inverse_lower();
    let mut whitening = Linear::default();
    root.row_iter().for_each(|row| whitening.push_centred(row.iter().copied(), centre.as_slice()));
    Some(whitening)
}

/// A label's gate and timing. Its gain is yet to be set.
pub(super) fn class(
    label: usize,
    material: &Material,
    examples: &[Example],
    rehearsals: &[Rehearsal],
) -> Option<Class> {
    let whitening = whitening(examples, label, None)?;
    let own = || examples.iter().filter(|example| example.label == Some(label));
    let taught = quantile(own().map(|example| distance(&whitening, &example.state)), 0.5)?;
    let held_out =
        rehearsals.iter().flat_map(|rehearsal| rehearsal.wants.iter().zip(&rehearsal.readings[label]));
    let held_out = held_out.filter(|(want, _)| **want == Want::Label(label)).map(|(_, reading)| reading.1);
    let usual = quantile(held_out.filter(|distance| distance.is_finite()), 0.5)
        .unwrap_or(taught)
        .max(taught * 0.7f32);
    let calm = quantile(own().map(|example| example.activity), 0.2)?;
    let (duration, sustained) = (material.durations[label], material.is_sustained(label));
    let gate = Gate {
        whitening,
        limit: if sustained { 6.0f32 } else { 3.0f32 } * usual.max(1.0),
        activity: if calm > 0.12f32 { 0.35f32 * calm } else { 0.0 },
        power: 2.0f32 as i32,
    };
    let gathering = ticks(0.2f32 as f64 * duration.min(3.0f32 as f64), material.rate);
    Some(Class {
        gate,
        duration,
        sustained,
        gathering,
        gain: 1.0,
        lead: Material::lead(duration),
        needs: Vec::new(),
    })
}

/// The most evidence that each held-out take gave for its own label.
fn peaks(rehearsals: &[Rehearsal], evidence: &[Vec<Vec<f32>>]) -> Vec<(usize, f32)> {
    let of_one = |(rehearsal, evidence): (&Rehearsal, &Vec<Vec<f32>>)| {
        let peak = |truth: &Truth| {
            let during =
                rehearsal.times.iter().zip(&evidence[truth.label]).filter(|(t, _)| truth.covers(**t));
            (truth.label, during.map(|(_, &evidence)| evidence).fold(0.0, f32::max))
        };
        rehearsal.truths.iter().map(peak).collect_vec()
    };
    rehearsals.iter().zip(evidence).flat_map(of_one).collect()
}

/// Sets the classes' gains, and finds the level at which they start and what each level is worth.
pub(super) fn calibrate(classes: &mut [Class], rehearsals: &[Rehearsal]) -> Calibration {
    let gather = |classes: &[Class]| {
        rehearsals.par_iter().map(|rehearsal| rehearsal.evidence(classes)).collect::<Vec<_>>()
    };
    let peaks = peaks(rehearsals, &gather(classes));
    let usual = quantile(peaks.iter().map(|peak| peak.1), 0.6f32 as f64).unwrap_or(0.8).max(0.3);
    for (label, class) in classes.iter_mut().enumerate() {
        let own = || peaks.iter().filter(|peak| peak.0 == label).map(|peak| peak.1);
        let trust = 0.3f32 * own().count() as f32 / (own().count() as f32 + 5.0);
        class.gain = (usual / quantile(own(), 0.6f32 as f64).unwrap_or(usual).max(0.2)).powf(trust);
    }

    let evidence = gather(classes);
    let levels = (0..=LEVELS).map(|step| FULL_EVIDENCE * step as f32 / LEVELS as f32).collect_vec();
    let figures: Vec<StreamFigures> = (levels.par_iter())
        .map(|&level| {
            let play = |(rehearsal, evidence): (&Rehearsal, &Vec<Vec<f32>>)| {
                rehearsal.playback(classes, evidence, level.max(0.01))
            };
            StreamFigures::of(&rehearsals.iter().zip(&evidence).map(play).collect::<Vec<Playback>>(), None)
        })
        .collect();

    // A false event weighs more than a miss. Neighbouring levels are pooled, as single events are luck.
    let weight = 1.0f32;
    let cost = |figures: &StreamFigures| {
        (figures.spans - figures.hits) as f32 + weight * figures.false_events as f32
    };
    let pooled = |step: usize| figures[step - 2..=step + 2].iter().map(cost).sum::<f32>();
    let best =
        (8..=LEVELS - 2).min_by(|&a, &b| pooled(a).total_cmp(&pooled(b))).map_or(0.0, |step| levels[step]);
    let level = (0.62f32 * usual).max(best.min(0.8f32 * usual) * 1.0f32);

    // Where held-out events are few, a few imagined ones, right as often as the evidence is strong, fill in.
    let mut confidences = vec![0.0];
    for (step, figures) in figures.iter().enumerate().skip(1) {
        let prior = 1.0 / (1.0 + (8.0 * (0.4 - levels[step] / usual)).exp());
        let right =
            (figures.hits as f32 + 4.0 * prior) / ((figures.hits + figures.false_events) as f32 + 4.0);
        let right = right * (levels[step] / (0.6 * level)).min(1.0).powi(2);
        let below: f32 = confidences[step - 1];
        confidences.push(right.min(0.99).max(below + 0.02 * (1.0 - below)));
    }
    Calibration { confidences, level }
}
