//! Each label's level, gate, release and lead, and what evidence is worth, from out-of-fold predictions.

use itertools::{Itertools, izip};
use nalgebra::{Matrix2, Vector2};
use rayon::prelude::*;

use super::predictions::{Prediction, Trigger};
use crate::recognizer::calibration::{Calibration, FULL_EVIDENCE};
use crate::recognizer::class::{Class, Release};
use crate::recognizer::score::logistic;
use crate::training::findings::Finding;
use crate::training::quantile::{median, quantile};

/// A label's typical peak is this quantile of its held-out takes' peaks, within these bounds.
const PEAK: (f64, f32, f32) = (0.6, 0.65, 1.0);
/// It starts at this share of the peak that this quantile of them stay under: the more alike the
/// takes are, the more can be asked. That is at least, and at most, these shares of the typical peak.
const LEVEL: (f32, f64) = (0.8, 0.25);
const LEVELS: (f32, f32) = (0.55, 0.72);
/// Everyday life lowers the scores of doubtful performances more than those of typical ones. A model that knows
/// it starts lower by this share, which gives their recall back, if it has background to show what that costs.
const LENIENCE: f32 = 0.1;
/// A label's own quantiles are shrunk towards those of all labels, which count as so many takes.
const PSEUDO_COUNT: f32 = 10.0;
/// What is tried for all labels together, and then for each, in order.
const CHANGES: [Adjustment; 6] = {
    use Adjustment::*;
    [Release, Gate(2.0), Gate(2.0), Level(1.15), Level(0.85), Level(0.85)]
};
/// The release for a label whose performances fall apart.
const SLOW_RELEASE: Release = Release { share: 0.2, patience: 0.4 };
/// A false event costs as much as so many misses, in the recordings and in simulated everyday life.
const FALSE_COST: (f32, f32) = (1.3, 3.0);
/// A change must save this share of the cost, and this much more.
const CLEARLY: (f32, f32) = (0.1, 1.5);
/// The prior of Platt scaling: the log-odds at the level, their rise to the peak, and the precision of both.
const PRIOR: (Vector2<f32>, f32) = (Vector2::new(1.0, 3.0), 2.0);
/// The steps of the table of confidences.
const STEPS: u8 = 50;

#[derive(Clone, Copy)]
enum Adjustment {
    /// To the slow release.
    Release,
    /// So many times wider.
    Gate(f32),
    /// So many times higher.
    Level(f32),
}

impl Adjustment {
    fn of(self, class: &Class) -> Class {
        let mut class = class.clone();
        match self {
            Self::Release => class.release = SLOW_RELEASE,
            Self::Gate(times) => class.gate.limit *= times,
            Self::Level(times) => class.level = (times * class.level).min(LEVELS.1 * class.peak),
        }
        class
    }
}

/// What the fold models made of the recordings, and of everyday life.
pub(super) struct HeldOut<'a> {
    pub recordings: &'a [Prediction],
    pub everyday: &'a [Prediction],
    pub rate: f64,
}

impl HeldOut<'_> {
    /// Sets each class's level and peak, and then changes whatever clearly lowers the cost.
    /// `plenty` says how much background the recordings have, from 0 to 1.
    pub fn tune(&self, classes: &mut [Class], plenty: f32) {
        self.set_levels(classes, if self.everyday.is_empty() { 1.0 } else { 1.0 - LENIENCE * plenty });
        let mut least = self.costs(classes);
        let is_better = |cost: f32, least: f32| cost <= (1.0 - CLEARLY.0) * least - CLEARLY.1;
        for together in [true, false] {
            for change in CHANGES {
                let changed = classes.iter().map(|class| change.of(class)).collect_vec();
                let costs = self.costs(&changed);
                let helps_all = is_better(costs.iter().sum(), least.iter().sum());
                for (class, least, cost, changed) in izip!(&mut *classes, &mut least, costs, changed) {
                    if if together { helps_all && cost < *least } else { is_better(cost, *least) } {
                        (*class, *least) = (changed, cost);
                    }
                }
            }
        }
        let triggers = self.triggers(self.recordings, classes);
        for (label, class) in classes.iter_mut().enumerate() {
            let leads =
                triggers.iter().filter(|trigger| trigger.label == label).filter_map(|trigger| trigger.lead);
            class.lead = median(leads.map(|lead| lead as f32))
                .map_or(class.lead, |lead| f64::from(lead).clamp(0.0, 2.0 * class.lead));
        }
    }

    /// A finding if the model will not work: its F1 is under a half.
    pub fn weakness(&self, classes: &[Class]) -> Option<Finding> {
        let takes = self.recordings.iter().map(|prediction| prediction.truths.len()).sum();
        let triggers = self.triggers(self.recordings, classes);
        let hits = triggers.iter().filter(|trigger| trigger.lead.is_some()).count();
        (takes >= 3 && 4 * hits < takes + triggers.len()).then_some(Finding::Weak {
            takes,
            hits,
            false_events: triggers.len() - hits,
        })
    }

    /// How often a start with some evidence is right.
    pub fn calibration(&self, classes: &[Class]) -> Calibration {
        let mean = |of: fn(&Class) -> f32| classes.iter().map(of).sum::<f32>() / classes.len() as f32;
        let (level, peak) = (mean(|class| class.level), mean(|class| class.peak));
        let place = |evidence: f32| Vector2::new(1.0, (evidence - level) / (peak - level));
        // Starts at a lower level show what weaker evidence is worth.
        let lenient = classes.iter().map(|class| Adjustment::Level(0.6).of(class)).collect_vec();
        let triggers =
            [classes, &lenient].into_iter().flat_map(|classes| self.triggers(self.recordings, classes));
        let weights =
            platt(&triggers.map(|trigger| (place(trigger.strength), trigger.lead.is_some())).collect_vec());
        let probability = |evidence: f32| logistic(weights.dot(&place(evidence)));
        let confidence = |step: u8| {
            (probability(FULL_EVIDENCE * f32::from(step) / f32::from(STEPS)) - probability(0.0))
                / (1.0 - probability(0.0)).max(1e-6)
        };
        Calibration { confidences: (0..=STEPS).map(confidence).collect() }
    }

    fn triggers(&self, predictions: &[Prediction], classes: &[Class]) -> Vec<Trigger> {
        predictions.par_iter().flat_map_iter(|prediction| prediction.triggers(classes, self.rate)).collect()
    }

    /// Each label's misses and false events.
    fn costs(&self, classes: &[Class]) -> Vec<f32> {
        let mut costs = vec![0.0; classes.len()];
        self.recordings
            .iter()
            .flat_map(|prediction| &prediction.truths)
            .for_each(|truth| costs[truth.label] += 1.0);
        for (predictions, cost) in [(self.recordings, FALSE_COST.0), (self.everyday, FALSE_COST.1)] {
            for Trigger { label, lead, .. } in self.triggers(predictions, classes) {
                costs[label] += if lead.is_some() { -1.0 } else { cost };
            }
        }
        costs
    }

    fn set_levels(&self, classes: &mut [Class], share: f32) {
        let peaks =
            self.recordings.iter().flat_map(|prediction| self.peaks(prediction, classes)).collect_vec();
        for (label, class) in classes.iter_mut().enumerate() {
            let own = peaks.iter().filter(|peak| peak.0 == label).map(|peak| peak.1).collect_vec();
            let at = |rank: f64| {
                let of_all = quantile(peaks.iter().map(|peak| peak.1), rank)?;
                let (of_own, count) =
                    (quantile(own.iter().copied(), rank).unwrap_or(of_all), own.len() as f32);
                Some((count * of_own + PSEUDO_COUNT * of_all) / (count + PSEUDO_COUNT))
            };
            class.peak = at(PEAK.0).unwrap_or(0.9).clamp(PEAK.1, PEAK.2);
            let usual = (LEVEL.0 * at(LEVEL.1).unwrap_or(0.8)).max(LEVELS.0 * class.peak);
            class.level = (share * usual).min(LEVELS.1 * class.peak);
        }
    }

    /// Each held-out take's label, and the most evidence that it gave for it.
    fn peaks(&self, prediction: &Prediction, classes: &[Class]) -> Vec<(usize, f32)> {
        let mut peaks = prediction.truths.iter().map(|truth| (truth.label, 0f32)).collect_vec();
        prediction.replay(classes, self.rate, |t, evidence, _| {
            for ((label, peak), _) in
                peaks.iter_mut().zip(&prediction.truths).filter(|(_, truth)| truth.covers(t))
            {
                *peak = peak.max(evidence[*label]);
            }
        });
        peaks
    }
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
