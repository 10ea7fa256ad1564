//! Ridge regression from features to labels, with each fold's sums kept apart so that any can be left out.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::examples::Example;
use crate::geometry::dense::{Cholesky, FactorError, MatMut, MatRef, set_product_f32, view_mut};
use crate::recognizer::affine::Affine;
use crate::training::set::FOLDS;

/// Examples and columns that are multiplied at once. Fixed sizes give the same sums on any number of cores.
const BATCH: usize = 1024;
const PANEL: usize = 128;

/// ΦᵀΦ, on and below its diagonal, and ΦᵀY of one fold's features Φ and labels Y.
struct Sums {
    products: DMatrix<f32>,
    targets: DMatrix<f64>,
}

pub(super) struct Ridge {
    folds: Vec<Sums>,
}

impl Ridge {
    /// One that has seen no example.
    pub fn new(features: usize, classes: usize) -> Self {
        let sums = |_| Sums {
            products: DMatrix::zeros(features, features),
            targets: DMatrix::zeros(features, classes),
        };
        Self { folds: (0..FOLDS).map(sums).collect() }
    }

    pub fn add(&mut self, examples: &[Example]) {
        for (fold, sums) in self.folds.iter_mut().enumerate() {
            let own = examples.iter().filter(|example| example.fold == fold).collect_vec();
            own.chunks(BATCH).for_each(|batch| sums.add(batch));
        }
    }

    /// The weights that all folds but `without` give, with a penalty on each feature's weight.
    pub fn solve(&self, without: Option<usize>, penalties: &[f64]) -> Result<Affine, FactorError> {
        let (features, classes) = self.folds[0].targets.shape();
        let (mut products, mut weights) =
            (DMatrix::<f64>::zeros(features, features), DMatrix::zeros(features, classes));
        for (_, sums) in self.folds.iter().enumerate().filter(|(fold, _)| Some(*fold) != without) {
            let own = sums.products.as_slice();
            products.as_mut_slice().iter_mut().zip(own).for_each(|(sum, &own)| *sum += f64::from(own));
            weights += &sums.targets;
        }
        for (feature, penalty) in penalties.iter().enumerate() {
            // The share covers the rounding of the products, which could leave them indefinite.
            products[(feature, feature)] += penalty + 1e-4 * products[(feature, feature)];
        }
        Cholesky::new(products)?.solve(view_mut(&mut weights));
        Ok(Affine {
            weights: weights.iter().map(|&weight| weight as f32).collect(),
            bias: vec![0.0; classes],
        })
    }
}

impl Sums {
    fn add(&mut self, batch: &[&Example]) {
        let size = self.products.nrows();
        let mut numbers = Vec::with_capacity(size * batch.len());
        for example in batch {
            numbers.extend_from_slice(&example.features);
            if let Some(label) = example.label {
                let sums = &mut self.targets.as_mut_slice()[label * size..][..size];
                sums.iter_mut().zip(&example.features).for_each(|(sum, &own)| *sum += f64::from(own));
            }
        }
        let features = MatRef::from_column_major_slice(&numbers, size, batch.len());
        self.products.as_mut_slice().par_chunks_mut(size * PANEL).enumerate().for_each(|(panel, sums)| {
            let (first, width) = (panel * PANEL, sums.len() / size);
            let mut own = vec![0.0; (size - first) * width];
            let out = MatMut::from_column_major_slice_mut(&mut own, size - first, width);
            set_product_f32(
                out,
                features.subrows(first, size - first),
                features.subrows(first, width).transpose(),
            );
            for (sums, own) in sums.chunks_mut(size).zip(own.chunks(size - first)) {
                sums[first..].iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            }
        });
    }
}
