//! Gates, the level at which labels start and what each level is worth, from held-out rehearsals.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::examples::Example;
use super::live::choose;
use super::material::{Material, Want};
use super::rehearsal::Rehearsal;
use crate::geometry::dense::{Cholesky, centre_columns, outer, view};
use crate::recognizer::auto::class::{Calibration, Class, FULL_EVIDENCE, Gate, distance};
use crate::recognizer::auto::features::ticks;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::STATE;
use crate::training::evaluation::{StreamFigures, Truth};
use crate::training::quantile::{median, quantile};

/// Added to a class's covariance: this share of its mean variance, and the square of this many arm's lengths.
const SHRINKAGE: f64 = 0.15;
const NOISE: f64 = 0.03;
/// A gate's limit, in the usual squared distances of held-out takes. A repeated signal strays further.
const GATE: f32 = 3.2;
const SUSTAINED_GATE: f32 = 8.0;
/// A label that only one fold teaches cannot be rehearsed. New people stray this much further from
/// it than its own takes do, and score this much lower.
const LONE_STRAY: f32 = 4.0;
const LONE_GAIN: f32 = 1.25;
/// A label whose calmer windows have less activity than this is a held pose. Others need a share of theirs.
const HELD: f32 = 0.12;
const ACTIVITY_NEEDED: f32 = 0.25;
/// Evidence is gathered over this share of a single gesture, and so many seconds of a repeated or a held one.
const GATHER_SINGLE: f64 = 0.12;
const GATHER_REPEATED: f64 = 0.8;
const GATHER_HELD: f64 = 1.1;
/// Labels start at no less than this times the square of the usual peak of held-out takes. The
/// more alike the takes are, the closer their peaks lie together, and the more can be asked.
const LEAST_LEVEL: f32 = 0.76;
/// The multiples of that which are tried.
const RAISES: [f32; 4] = [1.0, 1.1, 1.2, 1.3];
/// The steps from no evidence to full evidence at which confidence is measured.
const LEVELS: usize = 25;
/// Imagined events, right as often as the evidence is strong, that steady the count of real ones.
const IMAGINED: f32 = 4.0;

/// The map that whitens the states of a label's examples, leaving out one fold's.
pub(super) fn whitening(examples: &[Example], label: usize, without: Option<usize>) -> Option<Linear> {
    let own = examples.iter().filter(|example| example.label == Some(label) && Some(example.fold) != without);
    let numbers = own.flat_map(|example| example.state).map(f64::from).collect_vec();
    let count = Some(numbers.len() / STATE).filter(|&count| count > 0)?;
    let mut states = DMatrix::from_vec(STATE, count, numbers);
    let centre = centre_columns(&mut states);
    let covariance = outer(view(&states)) / count as f64;
    let floor = SHRINKAGE * covariance.trace() / STATE as f64 + NOISE * NOISE;
    let root = Cholesky::new(covariance + DMatrix::identity(STATE, STATE) * floor).ok()?.inverse_lower();
    let mut whitening = Linear::default();
    root.row_iter().for_each(|row| whitening.push_centred(row.iter().copied(), centre.as_slice()));
    Some(whitening)
}

/// A label's gate and timing, if it has any example.
pub(super) fn class(
    label: usize,
    needs: Vec<usize>,
    material: &Material,
    examples: &[Example],
    rehearsals: &[Rehearsal],
) -> Option<Class> {
    let whitening = whitening(examples, label, None)?;
    let own = || examples.iter().filter(|example| example.label == Some(label));
    let lone = own().map(|example| example.fold).all_equal();
    let taught = median(own().map(|example| distance(&whitening, &example.state)))?;
    let readings =
        rehearsals.iter().flat_map(|rehearsal| rehearsal.wants.iter().zip(&rehearsal.readings[label]));
    let held_out = readings.filter(|(want, _)| **want == Want::Label(label)).map(|(_, reading)| reading.1);
    let held_out = median(held_out.filter(|distance| distance.is_finite()));
    let usual =
        held_out.unwrap_or(if lone { LONE_STRAY * taught } else { taught }).max(0.7 * taught).max(1.0);

    let calm = quantile(own().map(|example| example.activity), 0.2)?;
    let (duration, sustained, held) = (material.durations[label], material.is_sustained(label), calm <= HELD);
    let gathering = match (sustained, held) {
        (false, _) => GATHER_SINGLE * duration,
        (true, false) => GATHER_REPEATED,
        (true, true) => GATHER_HELD,
    };
    let limit = usual * if sustained { SUSTAINED_GATE } else { GATE };
    Some(Class {
        gate: Gate { whitening, limit, activity: if held { 0.0 } else { ACTIVITY_NEEDED * calm } },
        duration,
        sustained,
        gathering: ticks(gathering, material.rate),
        // With one take of everything, nothing says that anyone new is expected.
        gain: if lone && material.by_subject { LONE_GAIN } else { 1.0 },
        lead: Material::lead(duration),
        needs,
    })
}

/// The most evidence that each held-out take gave for its own label.
fn peaks(rehearsal: &Rehearsal, evidence: &[Vec<f32>]) -> Vec<f32> {
    let peak = |truth: &Truth| {
        let during = rehearsal.times.iter().zip(&evidence[truth.label]).filter(|(t, _)| truth.covers(**t));
        during.map(|(_, &evidence)| evidence).fold(0.0, f32::max)
    };
    rehearsal.truths.iter().map(peak).collect()
}

/// Finds the level at which labels start, and what each level is worth.
pub(super) fn calibrate(classes: &[Class], rehearsals: &[Rehearsal]) -> Calibration {
    let evidence: Vec<_> = rehearsals.par_iter().map(|rehearsal| rehearsal.evidence(classes)).collect();
    let rehearsed = || rehearsals.iter().zip(&evidence);
    let figures_at = |level: f32| {
        let playbacks = rehearsed().map(|(rehearsal, evidence)| rehearsal.playback(classes, evidence, level));
        StreamFigures::of(&playbacks.collect_vec(), None)
    };
    let peaks = rehearsed().flat_map(|(rehearsal, evidence)| peaks(rehearsal, evidence));
    let usual = quantile(peaks, 0.6).unwrap_or(0.9).clamp(0.65, 1.0);

    let tried = RAISES.map(|raise| (raise * LEAST_LEVEL * usual * usual).min(0.8 * usual));
    let errors =
        tried.map(figures_at).map(|figures| (figures.spans - figures.hits + figures.false_events) as f32);
    // A handful of events proves nothing.
    let level = tried[choose(&errors.map(|errors| errors + 30.0))];

    let right_at = |step: usize| {
        let evidence = FULL_EVIDENCE * step as f32 / LEVELS as f32;
        let StreamFigures { hits, false_events, .. } = figures_at(evidence);
        let prior = 1.0 / (1.0 + (8.0 * (0.4 - evidence / usual)).exp());
        let right = (hits as f32 + IMAGINED * prior) / ((hits + false_events) as f32 + IMAGINED);
        // Far under the level, a label would stay on from one performance to the next, and be counted as right.
        right.min(0.99) * (evidence / (0.6 * level)).min(1.0).powi(2)
    };
    let mut confidences = vec![0f32];
    for right in (1..=LEVELS).into_par_iter().map(right_at).collect::<Vec<_>>() {
        let below = confidences[confidences.len() - 1];
        confidences.push(right.max(below + 0.04 * (1.0 - below)));
    }
    Calibration { confidences, level }
}
