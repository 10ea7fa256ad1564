//! Zhang et al.'s method: the Gram matrix of a clip's Hankel matrix of velocities, and the nearest class mean.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::bones::BoneChain;
use crate::geometry::spd::{Divergence, Gram, Hankel, RoundedBases};
use crate::recognizer::event::Score;
use crate::recognizer::features::divergences::ClassMeans;
use crate::skeleton::{Clip, Rig};

/// One mean for each class, of the takes as recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HankelClassifier {
    pub chain: BoneChain,
    pub means: ClassMeans,
    /// Made at first use.
    #[serde(skip)]
    bases: OnceLock<Arc<RoundedBases>>,
}

/// The Gram matrix of the velocities of poses that lie end to end, or `None` if there is no pose.
/// Too few for one column count as standing still in the last.
pub(crate) fn gram_of_velocities(hankel: Hankel, poses: &[f32]) -> Option<Gram> {
    let later = poses.get(hankel.width..)?;
    let velocities: Vec<f64> = later.iter().zip(poses).map(|(to, from)| f64::from(to - from)).collect();
    hankel.gram(&velocities).ok()
}

impl HankelClassifier {
    pub fn new(chain: BoneChain, means: ClassMeans) -> Self {
        Self { chain, means, bases: OnceLock::new() }
    }

    pub fn scores(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        let ClassMeans { metric, hankel, grams } = &self.means;
        let bases = self.bases.get_or_init(|| Arc::new(RoundedBases::of(grams)));
        let divergences =
            metric.rounded_divergences(&gram_of_velocities(*hankel, &self.chain.clip(clip))?, grams, bases);
        let score = |Divergence { value, bound }| Score { value: -value as f32, confidence: 0.0, bound };
        Some(divergences.ok()?.into_iter().map(score).collect())
    }

    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let Hankel { width, rows, sigma } = self.means.hankel;
        vec![
            ("rows", rows.to_string()),
            ("sigma", sigma.to_string()),
            ("align", if self.chain.hips.is_some() { "hips" } else { "none" }.into()),
            ("coordinates", width.to_string()),
        ]
    }

    pub fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.chain.check(rig)?;
        self.means.check(self.chain.width())?;
        match self.means.grams.len() {
            means if means == classes => Ok(()),
            means => Err(format!("it has {classes} labels and {means} class means")),
        }
    }
}
