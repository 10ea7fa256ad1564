//! The level at which labels start, what evidence is worth, and each label's lead, from out-of-fold predictions.

use itertools::Itertools;
use nalgebra::{Matrix2, Vector2};
use rayon::prelude::*;

use super::predictions::{Prediction, Trigger};
use crate::recognizer::calibration::{Calibration, FULL_EVIDENCE};
use crate::recognizer::class::{Class, Release};
use crate::recognizer::score::logistic;
use crate::training::findings::Finding;
use crate::training::quantile::{median, quantile};

/// The typical peak is this quantile of the held-out takes' peaks, within these bounds.
const PEAK: (f64, f32, f32) = (0.6, 0.65, 1.0);
/// Labels start at this share of the peak that this quantile of the takes stay under: the more alike the
/// takes are, the more can be asked. It is at least, and at most, these shares of the typical peak.
const LEVEL: (f32, f64) = (0.8, 0.25);
const LEVELS: (f32, f32) = (0.55, 0.82);
/// The gains that are tried for each label, and the release for one whose performances fall apart.
const GAINS: [f32; 6] = [0.85, 1.15, 0.72, 1.3, 1.5, 1.8];
const SLOW_RELEASE: Release = Release { share: 0.3, patience: 0.4 };
/// A false event costs as much as so many misses.
const FALSE_COST: f32 = 1.0;
/// And one in simulated everyday life, which the final scorer will have been taught.
const EVERYDAY_COST: f32 = 0.5;
/// A change must save this share of a label's cost, and this much more.
const CLEARLY: (f32, f32) = (0.1, 1.5);
/// The prior of Platt scaling: the log-odds at the level, their rise to the peak, and the precision of both.
const PRIOR: (Vector2<f32>, f32) = (Vector2::new(1.0, 3.0), 2.0);
/// The steps of the table of confidences.
const STEPS: u8 = 50;

/// The calibration, and a finding if the model will not work. Sets each class's gain, release and lead.
pub(super) fn calibrate(
    classes: &mut [Class],
    predictions: &[Prediction],
    everyday: &[Prediction],
    rate: f64,
) -> (Calibration, Option<Finding>) {
    let peaks = predictions.iter().flat_map(|prediction| peaks(prediction, classes, rate)).collect_vec();
    let (takes, at) = (peaks.len(), |share| quantile(peaks.iter().copied(), share));
    let peak = at(PEAK.0).unwrap_or(0.9).clamp(PEAK.1, PEAK.2);
    let level = (LEVEL.0 * at(LEVEL.1).unwrap_or(0.8)).clamp(LEVELS.0 * peak, LEVELS.1 * peak);
    let play = |classes: &[Class], level: f32| -> Vec<Trigger> {
        predictions.par_iter().flat_map_iter(|prediction| prediction.triggers(classes, rate, level)).collect()
    };
    let hits = |triggers: &[Trigger]| triggers.iter().filter(|trigger| trigger.lead.is_some()).count();

    // Each change is tried on all labels at once, and kept for those that it clearly helps.
    let costs = |classes: &[Class]| {
        let mut costs = vec![0.0; classes.len()];
        predictions
            .iter()
            .flat_map(|prediction| &prediction.truths)
            .for_each(|truth| costs[truth.label] += 1.0);
        for Trigger { label, lead, .. } in play(classes, level) {
            costs[label] += if lead.is_some() { -1.0 } else { FALSE_COST };
        }
        for Trigger { label, .. } in
            everyday.par_iter().flat_map_iter(|one| one.triggers(classes, rate, level)).collect::<Vec<_>>()
        {
            costs[label] += EVERYDAY_COST;
        }
        costs
    };
    let mut least = costs(classes);
    for gain in [None].into_iter().chain(GAINS.map(Some)) {
        let change = |class: &Class| match gain {
            Some(gain) => Class { gain, ..class.clone() },
            None => Class { release: SLOW_RELEASE, ..class.clone() },
        };
        let changed = classes.iter().map(change).collect_vec();
        for (class, least, cost, changed) in
            itertools::izip!(&mut *classes, &mut least, costs(&changed), changed)
        {
            if cost <= (1.0 - CLEARLY.0) * *least - CLEARLY.1 {
                (*class, *least) = (changed, cost);
            }
        }
    }
    let triggers = play(classes, level);

    // Starts at a lower level show what weaker evidence is worth.
    let lenient = play(classes, 0.6 * level);
    let place = |evidence: f32| Vector2::new(1.0, (evidence - level) / (peak - level));
    let outcomes =
        triggers.iter().chain(&lenient).map(|trigger| (place(trigger.strength), trigger.lead.is_some()));
    let weights = platt(&outcomes.collect_vec());
    let probability = |evidence: f32| logistic(weights.dot(&place(evidence)));
    let confidence = |step: u8| {
        (probability(FULL_EVIDENCE * f32::from(step) / f32::from(STEPS)) - probability(0.0))
            / (1.0 - probability(0.0)).max(1e-6)
    };
    let confidences = (0..=STEPS).map(confidence).collect();

    for (label, class) in classes.iter_mut().enumerate() {
        let leads =
            triggers.iter().filter(|trigger| trigger.label == label).filter_map(|trigger| trigger.lead);
        class.lead = median(leads.map(|lead| lead as f32))
            .map_or(class.lead, |lead| f64::from(lead).clamp(0.0, 2.0 * class.lead));
    }
    let (hits, false_events) = (hits(&triggers), triggers.len() - hits(&triggers));
    let weak = takes >= 3 && 4 * hits < takes + triggers.len();
    (Calibration { confidences, level, peak }, weak.then_some(Finding::Weak { takes, hits, false_events }))
}

/// The most evidence that each held-out take gave for its own label.
fn peaks(prediction: &Prediction, classes: &[Class], rate: f64) -> Vec<f32> {
    let mut peaks = vec![0f32; prediction.truths.len()];
    prediction.replay(classes, rate, |t, evidence, _| {
        for (peak, truth) in peaks.iter_mut().zip(&prediction.truths).filter(|(_, truth)| truth.covers(t)) {
            *peak = peak.max(evidence[truth.label]);
        }
    });
    peaks
}

/// Platt scaling: logistic regression of whether a start was right, with a Gaussian prior, by Newton's method.
/// More evidence is never worth less.
fn platt(outcomes: &[(Vector2<f32>, bool)]) -> Vector2<f32> {
    let (mean, precision) = PRIOR;
    let mut weights = Vector2::zeros();
    for _ in 0..20 {
        let (mut gradient, mut hessian) = ((weights - mean) * precision, Matrix2::identity() * precision);
        for (place, right) in outcomes {
            let probability = logistic(weights.dot(place));
            gradient += place * (probability - f32::from(*right));
            hessian += place * place.transpose() * probability * (1.0 - probability);
        }
        weights -= hessian.try_inverse().unwrap_or_default() * gradient;
    }
    Vector2::new(weights.x, weights.y.max(0.5))
}
