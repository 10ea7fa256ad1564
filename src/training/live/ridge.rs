//! Ridge regression from features to labels, with each fold's sums kept apart so that any can be left out.

use itertools::izip;
use rayon::prelude::*;

use super::example::Measured;
use crate::geometry::dense::{FactorError, MatMut, MatRef, add_product_f32, solve_f32};
use crate::recognizer::affine::Affine;
use crate::training::set::FOLDS;

/// The columns that one thread sums. A fixed width gives the same sums on any number of cores.
const PANEL: usize = 96;

/// ΦᵀΦ and ΦᵀY of one fold's features Φ and labels Y.
struct Sums {
    /// Panels of columns, each from its first column's diagonal down.
    products: Vec<Vec<f32>>,
    /// A column for each class.
    targets: Vec<f32>,
    /// Room for the features that are being added.
    batch: Vec<f32>,
}

pub(super) struct Ridge {
    features: usize,
    folds: [Sums; FOLDS],
    /// Room for the matrix that is solved. Most of its upper triangle is never touched, and takes no memory.
    matrix: Vec<f32>,
}

impl Ridge {
    /// One that has seen no example.
    pub fn new(features: usize, classes: usize) -> Self {
        let panel = |first: usize| vec![0.0; (features - first) * PANEL.min(features - first)];
        let sums = |_| Sums {
            products: (0..features).step_by(PANEL).map(panel).collect(),
            targets: vec![0.0; features * classes],
            batch: Vec::new(),
        };
        Self { features, folds: std::array::from_fn(sums), matrix: vec![0.0; features * features] }
    }

    pub fn add(&mut self, measured: &[Measured<'_>]) {
        self.folds.par_iter_mut().enumerate().for_each(|(fold, sums)| {
            sums.add(self.features, measured.iter().filter(|(example, _)| example.fold == fold));
        });
    }

    /// The weights that all folds but `without` give, with a penalty on each feature's weight.
    pub fn solve(&mut self, without: Option<usize>, penalties: &[f32]) -> Result<Affine, FactorError> {
        let Self { features: size, ref folds, matrix: ref mut products } = *self;
        let kept =
            || folds.iter().enumerate().filter(|(fold, _)| Some(*fold) != without).map(|(_, sums)| sums);
        let add = |sum: &mut [f32], own: &[f32]| sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        for (index, column) in products.chunks_mut(size).enumerate() {
            let (panel, within) = (index / PANEL, index % PANEL);
            let (lower, start) = (&mut column[index..], within * (size - panel * PANEL) + within);
            lower.fill(0.0);
            kept().for_each(|sums| add(lower, &sums.products[panel][start..]));
        }
        let mut weights = vec![0.0; folds[0].targets.len()];
        kept().for_each(|sums| add(&mut weights, &sums.targets));
        for (diagonal, penalty) in products.iter_mut().step_by(size + 1).zip(penalties) {
            // The share covers the rounding of the products, which could leave them indefinite.
            *diagonal += penalty + 1e-4 * *diagonal;
        }
        let classes = weights.len() / size;
        solve_f32(
            MatMut::from_column_major_slice_mut(products, size, size),
            MatMut::from_column_major_slice_mut(&mut weights, size, classes),
        )?;
        Ok(Affine::new(weights, vec![0.0; classes]))
    }
}

impl Sums {
    fn add<'a>(&mut self, size: usize, measured: impl Iterator<Item = &'a Measured<'a>>) {
        self.batch.clear();
        for &(ref example, features) in measured {
            self.batch.extend_from_slice(features);
            if let Some(label) = example.label {
                izip!(&mut self.targets[label * size..], features).for_each(|(sum, own)| *sum += own);
            }
        }
        let features = MatRef::from_column_major_slice(&self.batch, size, self.batch.len() / size);
        self.products.par_iter_mut().enumerate().for_each(|(panel, sums)| {
            let below = features.subrows(panel * PANEL, size - panel * PANEL);
            let width = PANEL.min(below.nrows());
            let sums = MatMut::from_column_major_slice_mut(sums, below.nrows(), width);
            add_product_f32(sums, below, below.subrows(0, width).transpose());
        });
    }
}
