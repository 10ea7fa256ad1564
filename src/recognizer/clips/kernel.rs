//! The default classifier of clips: kernel ridge regression on Gram matrices and aligned trajectories.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::geometry::fixed_rank::{Alignment, Metric, Trajectory};
use crate::geometry::spd::{LogWindow, packed_logarithm};
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::features::log_gram::Columns;
use crate::recognizer::projection::Embedding;
use crate::skeleton::Clip;

/// A clip's trajectory has so many frames, however long it lasts.
const FRAMES: usize = 16;
/// The share of a clip's mean posture that its trajectory leaves out, as much of it is the person's own.
const CENTRING: f32 = 0.6;
/// The most rows of a clip's Hankel matrix.
pub(crate) const MOST_ROWS: usize = 2 * LogWindow::MOST_ROWS;

/// Classifies clips.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KernelClassifier {
    pub hankels: Vec<Columns>,
    pub takes: Bank,
    pub similarity: Similarity,
    /// From the Gram matrices' logarithms and the similarities to the takes, to each class's score.
    pub weights: Affine,
}

impl KernelClassifier {
    pub fn values(&self, embedding: &Embedding, clip: Clip<'_>) -> Option<Vec<f32>> {
        Some(self.score(ClipFeatures::of(embedding, clip, &self.hankels)?))
    }

    pub fn score(&self, ClipFeatures { grams: mut features, trajectory }: ClipFeatures) -> Vec<f32> {
        let templates = self.takes.templates(Metric::Euclidean);
        let costs = templates.align(Alignment::Dtw, &trajectory).into_iter().enumerate();
        features.extend(
            costs.map(|(take, cost)| self.similarity.of(cost as f32 / templates.frames(take) as f32)),
        );
        let mut scores = vec![0.0; self.weights.outputs()];
        self.weights.apply(&features, &mut scores);
        scores.into_iter().map(|score| if score.is_finite() { score } else { 0.0 }).collect()
    }

    pub fn is_sound(&self, embedding: &Embedding, classes: usize) -> bool {
        self.hankels.len() <= 16
            && self.hankels.iter().all(|hankel| hankel.is_sound(embedding.components(), MOST_ROWS))
            && self.takes.is_sound(embedding.state_len())
            && self.similarity.is_sound()
            && self.weights.outputs() == classes
            && self
                .weights
                .is_sound(self.hankels.iter().map(Columns::entries).sum::<usize>() + self.takes.len())
    }
}

/// What is measured of a clip.
pub(crate) struct ClipFeatures {
    pub grams: Vec<f32>,
    pub trajectory: Trajectory,
}

impl ClipFeatures {
    /// `None` if no frame shows a body.
    pub fn of(embedding: &Embedding, clip: Clip<'_>, hankels: &[Columns]) -> Option<Self> {
        let frames = embedding.clip(clip);
        let last = frames.len().checked_sub(1)?;
        let frame = |at: usize, ago: usize| frames.frame(at.saturating_sub(ago).min(last));
        let mut grams = Vec::new();
        for hankel in hankels {
            let mut matrix = DMatrix::<f32>::zeros(hankel.height(), frames.len() + hankel.depth() / 2);
            for (at, column) in matrix.as_mut_slice().chunks_exact_mut(hankel.height()).enumerate() {
                hankel.write(|ago| frame(at, ago), column);
            }
            let logarithm = packed_logarithm(&matrix.map(f64::from), hankel.sigma.into());
            grams.extend(logarithm.unwrap_or_else(|_| vec![0.0; hankel.entries()]));
        }

        let mut centre = vec![0.0; embedding.state_len()];
        for (index, centre) in centre[..embedding.posture].iter_mut().enumerate() {
            *centre = CENTRING * frames.frames().map(|frame| frame[index]).sum::<f32>() / frames.len() as f32;
        }
        let mut trajectory = Trajectory::new(centre.len());
        let (mut low, mut high) = (centre.clone(), centre.clone());
        for step in 0..FRAMES {
            let place = (step * last) as f32 / (FRAMES - 1) as f32;
            embedding.write_state(|ago| frame(place as usize, ago), &mut low);
            embedding.write_state(|ago| frame((place.ceil() as usize).min(last), ago), &mut high);
            for ((low, high), centre) in low.iter_mut().zip(&high).zip(&centre) {
                *low += (high - *low) * place.fract() - centre;
            }
            trajectory.push(&low);
        }
        Some(Self { grams, trajectory })
    }
}
