//! Szczapa et al.'s method: a clip's trajectory of shapes, aligned by GAK or DTW, and classified by an SVM.

use serde::{Deserialize, Serialize};

use super::shaper::{MOST_FRAMES, Shaper};
use super::svm::Svm;
use crate::geometry::fixed_rank::{Alignment, Templates};
use crate::recognizer::bank::{Bank, is_alignable};
use crate::skeleton::{Clip, Rig};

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
pub(crate) enum Decision {
    /// An SVM over training takes.
    Svm(Svm),
    /// The trajectories are the class means, and the nearest wins.
    Means,
}

impl Decision {
    /// Scores each class, given dissimilarities in units of the usual one.
    pub(crate) fn values(&self, alignment: Alignment, distances: &[f64], classes: usize) -> Vec<f32> {
        let Self::Svm(svm) = self else {
            return distances.iter().map(|&far| -far.min(1e30) as f32).collect();
        };
        let inputs: Vec<f32> = distances.iter().map(|&far| Self::input(alignment, far) as f32).collect();
        let mut values = vec![0.0; classes];
        svm.margins(&inputs, &mut values);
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
pub(crate) struct TrajectoryClassifier {
    pub shaper: Shaper,
    pub alignment: Alignment,
    /// λ of the spline.
    pub smooth: Option<f64>,
    pub bank: Bank,
    /// Each stored trajectory's cost against itself.
    pub own_costs: Vec<f64>,
    /// τ: the usual dissimilarity of two takes.
    pub scale: f64,
    pub decision: Decision,
    pub classes: usize,
}

impl TrajectoryClassifier {
    pub fn values(&self, clip: Clip<'_>) -> Option<Vec<f32>> {
        let (query, metric) = (self.shaper.trajectory(clip, self.smooth)?, self.shaper.metric());
        let own = Templates::new(metric, &[&query]).align(self.alignment, &query)[0];
        let templates = self.bank.templates(metric);
        let mut distances = templates.align(self.alignment, &query);
        for (index, cost) in distances.iter_mut().enumerate() {
            let (own, frames) = ([own, self.own_costs[index]], [query.len(), templates.frames(index)]);
            *cost = dissimilarity(self.alignment, *cost, own, frames) / self.scale;
        }
        Some(self.decision.values(self.alignment, &distances, self.classes))
    }

    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let mut settings = Vec::new();
        if let Alignment::Gak { sigma } = self.alignment {
            settings.push(("sigma", sigma.to_string()));
        }
        settings.push(("smooth", self.smooth.map_or("none".into(), |lambda| lambda.to_string())));
        let classifier = match &self.decision {
            Decision::Svm(svm) => format!("SVM over {} takes, C = {}", self.bank.len(), svm.penalty),
            Decision::Means => "nearest class mean".into(),
        };
        settings.push(("classifier", classifier));
        settings
    }

    pub fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.shaper.check(rig)?;
        let fits = self.classes == classes
            && is_alignable(self.alignment, self.smooth)
            && !self.bank.trajectories.is_empty()
            && self.bank.is_sound(self.shaper.width())
            && self.bank.trajectories.iter().all(|one| one.len() <= MOST_FRAMES)
            && self.own_costs.len() == self.bank.len()
            && self.scale.is_normal()
            && self.scale > 0.0
            && match &self.decision {
                Decision::Svm(svm) => svm.is_sound(self.bank.len(), classes),
                Decision::Means => self.bank.len() == classes,
            };
        fits.then_some(()).ok_or_else(|| "its trajectories do not fit its joints and labels".into())
    }
}
