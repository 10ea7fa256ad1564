//! Classifies a whole clip.

use serde::{Deserialize, Serialize};

use super::shaper::MOST_FRAMES;
use super::{Bank, Machine, Shaper, check_alignment, is_positive, winner};
use crate::geometry::fixed_rank::{Alignment, Templates};
use crate::recognizer::Score;
use crate::skeleton::{Clip, Rig};

/// How sharply confidence follows the scores: a lead of one SVM margin gives odds of e⁴ to 1.
const SHARPNESS: f32 = 2.0;

/// How unlike two trajectories are, from the cost of aligning them, each one's cost against itself,
/// and their lengths. It is 0 for equal ones, and does not grow with length.
///
/// For GAK it is minus the logarithm of the normalised kernel, for each frame. For DTW it is a root
/// mean square distance.
pub(crate) fn dissimilarity(alignment: Alignment, cost: f64, own: [f64; 2], frames: [usize; 2]) -> f64 {
    let each = (cost - (own[0] + own[1]) / 2.0) / (frames[0] + frames[1]) as f64;
    match alignment {
        Alignment::Gak { .. } => each.max(0.0),
        Alignment::Dtw => each.max(0.0).sqrt(),
    }
}

/// How dissimilarities to the stored trajectories become scores.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rule {
    /// An SVM over training takes.
    Svm(Machine),
    /// The trajectories are the class means, and the nearest wins.
    Means,
}

impl Rule {
    /// Scores each class, given dissimilarities in units of the usual one.
    pub(crate) fn values(&self, alignment: Alignment, distances: &[f64], classes: usize) -> Vec<f32> {
        let Self::Svm(machine) = self else {
            return distances.iter().map(|&far| -far.min(1e30) as f32).collect();
        };
        let inputs: Vec<f32> = distances.iter().map(|&far| Self::input(alignment, far) as f32).collect();
        let mut values = vec![0.0; classes];
        machine.margins(&inputs, &mut values);
        values
    }

    /// What the SVM sees of a dissimilarity: a kernel value for GAK, and a proximity for DTW.
    pub(crate) fn input(alignment: Alignment, distance: f64) -> f64 {
        match alignment {
            Alignment::Gak { .. } => (-distance).exp(),
            Alignment::Dtw => distance,
        }
    }
}

/// Aligns a clip with every stored trajectory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClipClassifier {
    pub shaper: Shaper,
    pub alignment: Alignment,
    /// λ of the spline.
    pub smooth: Option<f64>,
    pub bank: Bank,
    /// Each stored trajectory's cost against itself.
    pub own_costs: Vec<f64>,
    /// τ: the usual dissimilarity of two takes.
    pub scale: f64,
    pub rule: Rule,
    pub classes: usize,
}

impl ClipClassifier {
    pub(crate) fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        let (query, metric) = (self.shaper.trajectory(clip, self.smooth)?, self.shaper.metric());
        let own = Templates::new(metric, &[&query]).align(self.alignment, &query)[0];
        let templates = self.bank.templates(metric);
        let mut distances = templates.align(self.alignment, &query);
        for (index, cost) in distances.iter_mut().enumerate() {
            let (own, frames) = ([own, self.own_costs[index]], [query.len(), templates.frames(index)]);
            *cost = dissimilarity(self.alignment, *cost, own, frames) / self.scale;
        }
        let values = self.rule.values(self.alignment, &distances, self.classes);
        let best = values[winner(&values)];
        let odds = |value: f32| (SHARPNESS * (value - best)).exp();
        let total: f32 = values.iter().copied().map(odds).sum();
        Some(
            values
                .iter()
                .map(|&value| Score { value, confidence: odds(value) / total, bound: false })
                .collect(),
        )
    }

    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = Vec::new();
        if let Alignment::Gak { sigma } = self.alignment {
            settings.push(("sigma", sigma.to_string()));
        }
        settings.push(("smooth", self.smooth.map_or("none".into(), |lambda| lambda.to_string())));
        let classifier = match &self.rule {
            Rule::Svm(machine) => format!("SVM over {} takes, C = {}", self.bank.len(), machine.penalty),
            Rule::Means => "nearest class mean".into(),
        };
        settings.push(("classifier", classifier));
        settings
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.shaper.check(rig)?;
        check_alignment(self.alignment, self.smooth)?;
        let fits = self.classes == classes
            && self.bank.is_sound(self.shaper.width())
            && self.bank.trajectories.iter().all(|one| one.len() <= MOST_FRAMES)
            && self.own_costs.len() == self.bank.len()
            && is_positive(self.scale)
            && match &self.rule {
                Rule::Svm(machine) => machine.is_sound(self.bank.len(), classes),
                Rule::Means => self.bank.len() == classes,
            };
        fits.then_some(()).ok_or_else(|| "its trajectories do not fit its joints and labels".into())
    }
}
