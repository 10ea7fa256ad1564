//! From features to one score for each class: about 1 in a performance, and 0 outside one.

use serde::{Deserialize, Serialize};

use super::affine::Affine;

/// Lateral inhibition: the share of the other classes' scores that is taken from a score.
const INHIBITION: f32 = 0.08;

/// The most networks in a scorer.
const MOST_NETWORKS: usize = 8;

/// 1 / (1 + e⁻ˣ).
pub(crate) fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + (-x.clamp(-30.0, 30.0)).exp())
}

/// A feed-forward network with ReLUs between its layers. With one layer it is a linear model.
/// Where it has several outputs for each class, the least counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Network {
    /// Where its inputs begin among the features.
    pub first: usize,
    pub layers: Vec<Affine>,
    /// Whether its outputs are log-odds.
    pub logistic: bool,
}

/// The geometric mean of some networks, so that any can veto a class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scorer(pub Vec<Network>);

impl Scorer {
    /// How many numbers [`score`](Self::score) needs for its work.
    pub fn scratch_len(&self) -> usize {
        2 * self.0.iter().flat_map(|network| &network.layers).map(Affine::outputs).max().unwrap_or(0)
    }

    /// Writes each class's score, less a share of the others': a window that looks like two gestures is neither.
    pub fn score(&self, features: &[f32], scratch: &mut [f32], scores: &mut [f32]) {
        scores.fill(1.0);
        let (mut values, mut next) = scratch.split_at_mut(scratch.len() / 2);
        for Network { first, layers, logistic: log_odds } in &self.0 {
            layers[0].apply(&features[*first..][..layers[0].inputs()], values);
            for layer in &layers[1..] {
                let hidden = &mut values[..layer.inputs()];
                hidden.iter_mut().for_each(|value| *value = value.max(0.0));
                layer.apply(hidden, next);
                std::mem::swap(&mut values, &mut next);
            }
            let each = layers[layers.len() - 1].outputs() / scores.len();
            for (score, own) in scores.iter_mut().zip(values.chunks_exact(each)) {
                let value = own.iter().copied().fold(f32::MAX, f32::min);
                *score *= if *log_odds { logistic(value) } else { value.max(0.0) };
            }
        }
        let root = |product: f32| match self.0.len() {
            1 => product,
            2 => product.sqrt(),
            networks => product.powf((networks as f32).recip()),
        };
        scores.iter_mut().for_each(|score| *score = root(*score));
        let all: f32 = scores.iter().map(|score| score * score).sum();
        scores.iter_mut().for_each(|score| *score -= INHIBITION * (all - *score * *score).max(0.0).sqrt());
    }

    pub fn is_sound(&self, features: usize, classes: usize) -> bool {
        self.0.len() <= MOST_NETWORKS
            && self.0.iter().all(|Network { first, layers, .. }| {
                let inputs = layers.first().map_or(0, Affine::inputs);
                let through =
                    |inputs, layer: &Affine| (inputs > 0 && layer.is_sound(inputs)).then(|| layer.outputs());
                let outputs = layers.iter().try_fold(inputs, through).unwrap_or(0);
                first.saturating_add(inputs) <= features && outputs > 0 && outputs.is_multiple_of(classes)
            })
    }
}
