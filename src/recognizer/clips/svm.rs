//! A trained multi-class support vector machine, one against one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::geometry::dense::dot_f32;

/// The decision between two classes: positive for the first. It is linear in its inputs, which are
/// kernel values or proximities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BinaryClassifier {
    pub classes: [usize; 2],
    pub weights: Weights,
    pub bias: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Weights {
    /// Each input that counts, and its weight.
    Sparse(Vec<(usize, f32)>),
    /// A weight for every input.
    Dense(Vec<f32>),
}

impl Weights {
    fn times(&self, inputs: &[f32]) -> f32 {
        match self {
            Self::Sparse(weights) => weights.iter().map(|&(input, weight)| weight * inputs[input]).sum(),
            Self::Dense(weights) => dot_f32(weights, inputs),
        }
    }

    fn is_sound(&self, inputs: usize) -> bool {
        match self {
            Self::Sparse(all) => all.iter().all(|&(input, weight)| input < inputs && weight.is_finite()),
            Self::Dense(all) => all.len() == inputs && all.iter().all(|weight| weight.is_finite()),
        }
    }
}

/// A binary classifier for each two classes that it was taught.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Svm {
    pub pairs: Vec<BinaryClassifier>,
    /// The C that it was trained with.
    pub penalty: f64,
}

impl Svm {
    /// A class with no rival wins by the SVM's whole margin.
    const UNOPPOSED: f32 = 1.0;

    /// Gives each class its worst decision against any other. So only a class that wins every pair
    /// is positive, and where none does, the closest is best.
    pub fn margins(&self, inputs: &[f32], margins: &mut [f32]) {
        margins.fill(f32::MAX);
        for BinaryClassifier { classes: [first, second], weights, bias } in &self.pairs {
            let decision = bias + weights.times(inputs);
            margins[*first] = margins[*first].min(decision).max(f32::MIN);
            margins[*second] = margins[*second].min(-decision).max(f32::MIN);
        }
        margins.iter_mut().filter(|margin| **margin == f32::MAX).for_each(|margin| *margin = Self::UNOPPOSED);
    }

    pub fn is_sound(&self, inputs: usize, classes: usize) -> bool {
        self.pairs.iter().all(|pair| {
            pair.classes.iter().all(|&class| class < classes)
                && pair.bias.is_finite()
                && pair.weights.is_sound(inputs)
        })
    }
}

/// Where the greatest value is. The first wins a tie.
pub(crate) fn winner(values: &[f32]) -> usize {
    values.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)
}
