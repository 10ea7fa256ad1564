//! An affine map in single precision.

use serde::{Deserialize, Serialize};

use crate::geometry::dense::{MatMut, MatRef, set_product_f32};

/// x ↦ W x + b.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Affine {
    /// W, row by row.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Affine {
    pub fn inputs(&self) -> usize {
        self.weights.len().checked_div(self.outputs()).unwrap_or(0)
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Appends the output `row · x + bias`.
    pub fn push(&mut self, row: impl IntoIterator<Item = f32>, bias: f32) {
        self.weights.extend(row);
        self.bias.push(bias);
    }

    /// Appends the output `row · (x − centre)`.
    pub fn push_centred(&mut self, row: impl Iterator<Item = f64> + Clone, centre: &[f64]) {
        let offset: f64 = row.clone().zip(centre).map(|(weight, mean)| weight * mean).sum();
        self.push(row.map(|weight| weight as f32), -offset as f32);
    }

    /// Writes the first [`outputs`](Self::outputs) numbers of `out`.
    pub fn apply(&self, x: &[f32], out: &mut [f32]) {
        let rows = self.outputs();
        set_product_f32(
            MatMut::from_column_major_slice_mut(&mut out[..rows], rows, 1),
            MatRef::from_row_major_slice(&self.weights, rows, x.len()),
            MatRef::from_column_major_slice(x, x.len(), 1),
        );
        out.iter_mut().zip(&self.bias).for_each(|(out, bias)| *out += bias);
    }

    /// Whether one that was read from outside is finite and takes so many numbers.
    pub fn is_sound(&self, inputs: usize) -> bool {
        Some(self.weights.len()) == inputs.checked_mul(self.outputs())
            && self.weights.iter().chain(&self.bias).all(|number| number.abs() < 1e6)
    }
}
