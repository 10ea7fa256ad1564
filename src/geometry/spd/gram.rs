//! The regularised Gram matrix of a series, held by its eigenpairs.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::SpdError;
use crate::geometry::dense::{self, Eigen, FactorError, MatRef, view};

/// Eigenvalues below this share of the greatest are rounding error.
const NEGLIGIBLE: f64 = 1e-12;

/// How a series becomes a Gram matrix.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hankel {
    /// The numbers in one sample, at least 1.
    pub width: usize,
    /// The samples stacked in one column of H, at least 1.
    pub rows: usize,
    /// The regulariser σ, positive.
    pub sigma: f64,
}

impl Hankel {
    /// n, the rows of H.
    pub fn size(&self) -> usize {
        self.width * self.rows
    }

    /// (H Hᵀ / ‖H Hᵀ‖_F + σI) / σ for a series of samples laid end to end.
    ///
    /// A series too short for one column is padded with zeros. One of zeros gives the identity.
    pub fn gram(&self, series: &[f64]) -> Result<Gram, SpdError> {
        if !series.iter().all(|x| x.is_finite()) {
            return Err(SpdError::NotFinite);
        }
        // The result does not depend on the scale, and at this one no square under- or overflows.
        let greatest = series.iter().fold(f64::MIN_POSITIVE, |greatest, x| x.abs().max(greatest));
        let mut series: Vec<f64> = series.iter().map(|x| x / greatest).collect();
        let samples = (series.len() / self.width).max(self.rows);
        series.resize(samples * self.width, 0.0);
        let mut gram = Gram::from_factor(self.matrix(&series, samples + 1 - self.rows, 1))?;
        let norm = gram.excess.iter().map(|w| w * w).sum::<f64>().sqrt();
        gram.excess.iter_mut().for_each(|w| *w /= norm * self.sigma);
        Ok(gram)
    }

    /// H, with `step` samples between its columns. They overlap, so it is only a view of the series.
    pub(super) fn matrix<'a, T>(&self, series: &'a [T], columns: usize, step: usize) -> MatRef<'a, T> {
        MatRef::from_column_major_slice_with_stride(series, self.size(), columns, step * self.width)
    }
}

/// The positive definite matrix I + U diag(λ) Uᵀ, with orthonormal U and positive λ.
///
/// It is serialised with U in single precision: see [`Gram::rounded`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Gram {
    /// U.
    pub(super) basis: DMatrix<f64>,
    /// λ.
    pub(super) excess: Vec<f64>,
}

impl Gram {
    /// I + F Fᵀ, by the eigenproblem of F Fᵀ or of FᵀF, whichever is smaller.
    pub(super) fn from_factor(factor: MatRef<'_, f64>) -> Result<Self, FactorError> {
        let tall = factor.ncols() < factor.nrows();
        let eigen = Eigen::new(&dense::outer(if tall { factor.transpose() } else { factor }))?;
        let floor = NEGLIGIBLE * eigen.values.last().map_or(0.0, |greatest| greatest.max(0.0));
        let first = eigen.values.partition_point(|&w| w <= floor);
        let excess = eigen.values[first..].to_vec();
        let mut basis = eigen.vectors.remove_columns(0, first);
        if tall {
            basis = dense::product(factor, view(&basis));
            for (mut column, w) in basis.column_iter_mut().zip(&excess) {
                column /= w.sqrt();
            }
        }
        Ok(Self { basis, excess })
    }

    /// n, the number of rows.
    pub fn size(&self) -> usize {
        self.basis.nrows()
    }

    /// How many eigenvalues exceed 1.
    pub fn rank(&self) -> usize {
        self.excess.len()
    }

    /// The n × n matrix itself.
    pub fn to_dense(&self) -> DMatrix<f64> {
        self.spectral(&|w| w) + DMatrix::identity(self.size(), self.size())
    }

    /// The matrix as it is after being stored and read again, which is within about 1e-7 of this one.
    pub fn rounded(mut self) -> Self {
        self.basis.apply(|x| *x = f64::from(*x as f32));
        self
    }

    /// The greatest eigenvalue.
    pub(super) fn top(&self) -> f64 {
        1.0 + self.excess.iter().copied().fold(0.0, f64::max)
    }

    /// U diag(√f(λ)).
    pub(super) fn root(&self, f: &dyn Fn(f64) -> f64) -> DMatrix<f64> {
        let mut root = self.basis.clone();
        for (mut column, &w) in root.column_iter_mut().zip(&self.excess) {
            column *= f(w).sqrt();
        }
        root
    }

    /// U diag(f(λ)) Uᵀ, for an f that is not negative.
    pub(super) fn spectral(&self, f: &dyn Fn(f64) -> f64) -> DMatrix<f64> {
        dense::outer(view(&self.root(f)))
    }
}

/// A [`Gram`] in a file.
#[derive(Serialize, Deserialize)]
struct Stored {
    size: usize,
    excess: Vec<f64>,
    /// Little-endian f32, column by column.
    #[serde(with = "serde_bytes")]
    basis: Vec<u8>,
}

impl From<Gram> for Stored {
    fn from(gram: Gram) -> Self {
        let basis = gram.basis.as_slice().iter().flat_map(|&x| (x as f32).to_le_bytes()).collect();
        Self { size: gram.size(), excess: gram.excess, basis }
    }
}

impl TryFrom<Stored> for Gram {
    type Error = String;

    fn try_from(Stored { size, excess, basis }: Stored) -> Result<Self, String> {
        let rank = excess.len();
        if rank > size || size.checked_mul(4 * rank) != Some(basis.len()) {
            return Err(format!("a matrix of {size} rows and rank {rank} has {} bytes", basis.len()));
        }
        let basis: Vec<f64> = basis.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b).into()).collect();
        if !basis.iter().all(|x| x.abs() < 1.01) || !excess.iter().all(|w| (0.0..1e15).contains(w)) {
            return Err("a matrix has eigenvalues or eigenvectors that are out of range".into());
        }
        Ok(Self { basis: DMatrix::from_vec(size, rank, basis), excess })
    }
}
