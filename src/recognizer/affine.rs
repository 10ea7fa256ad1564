//! An affine map in single precision.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::geometry::matvec::PackedMatrix;

/// x ↦ W x + b.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Affine {
    /// W, row by row.
    weights: Vec<f32>,
    pub bias: Vec<f32>,
    /// W as it is multiplied, made at first use.
    #[serde(skip)]
    packed: OnceLock<Arc<PackedMatrix>>,
}

impl Affine {
    /// From W, row by row, and b.
    pub fn new(weights: Vec<f32>, bias: Vec<f32>) -> Self {
        Self { weights, bias, packed: OnceLock::new() }
    }

    pub fn inputs(&self) -> usize {
        self.weights.len().checked_div(self.outputs()).unwrap_or(0)
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// The rows of W.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.weights.chunks(self.inputs().max(1))
    }

    /// Appends the output `row · x + bias`.
    pub fn push(&mut self, row: impl IntoIterator<Item = f32>, bias: f32) {
        self.weights.extend(row);
        self.bias.push(bias);
        self.packed.take();
    }

    /// Appends the output `row · (x − centre)`.
    pub fn push_centred(&mut self, row: impl Iterator<Item = f64> + Clone, centre: &[f64]) {
        let offset: f64 = row.clone().zip(centre).map(|(weight, mean)| weight * mean).sum();
        self.push(row.map(|weight| weight as f32), -offset as f32);
    }

    /// Writes the first [`outputs`](Self::outputs) numbers of `out`.
    pub fn apply(&self, x: &[f32], out: &mut [f32]) {
        let out = &mut out[..self.outputs()];
        out.copy_from_slice(&self.bias);
        self.pack().add_product(x, out);
    }

    /// Packs W, if that has not been done. From then on, nothing allocates.
    pub fn pack(&self) -> &PackedMatrix {
        self.packed.get_or_init(|| Arc::new(PackedMatrix::new(&self.weights, self.inputs())))
    }

    /// Whether one that was read from outside is finite and takes so many numbers.
    pub fn is_sound(&self, inputs: usize) -> bool {
        Some(self.weights.len()) == inputs.checked_mul(self.outputs())
            && self.weights.iter().chain(&self.bias).all(|number| number.abs() < 1e6)
    }
}
