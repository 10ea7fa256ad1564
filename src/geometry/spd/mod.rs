//! Regularised Gram matrices: four distances and their means, in low-rank form.
//!
//! Zhang et al. (CVPR 2016) turn a series into the positive definite matrix
//! X = H Hᵀ / ‖H Hᵀ‖_F + σI, where H is its block Hankel matrix. All four metrics are blind to a
//! common scale, so everything here is in units of σ, and X is the identity plus a term of low rank.
//!
//! A [`Gram`] is such a matrix, or a mean of them, in double precision. A [`Window`] is one that
//! slides along a stream, and is compared in single precision with a [`Bank`] of means.
//!
//! ```
//! use gramline::geometry::spd::{Gram, Hankel, Metric, TOLERANCE};
//!
//! let hankel = Hankel { width: 1, rows: 4, sigma: 0.01 };
//! let wave = |pace: f64| hankel.gram(&(0..40).map(|i| (pace * i as f64).sin()).collect::<Vec<_>>());
//! let slow: Gram = Metric::Jbld.mean(&[&wave(0.2)?, &wave(0.3)?], TOLERANCE)?;
//! assert!(Metric::Jbld.divergence(&wave(0.25)?, &slow)? < Metric::Jbld.divergence(&wave(2.0)?, &slow)?);
//! # Ok::<(), gramline::geometry::spd::SpdError>(())
//! ```

mod bank;
mod distance;
mod fixed_point;
mod form;
mod gram;
mod log_window;
mod mean;
mod quadrature;
mod triangles;
mod window;

use serde::{Deserialize, Serialize};

pub use bank::Bank;
pub use distance::Divergence;
pub(crate) use distance::RoundedBases;
pub use gram::{Gram, Hankel};
pub use log_window::{LogWindow, packed_logarithm};
pub use mean::TOLERANCE;
pub use window::Window;

use super::dense::FactorError;

/// A way to compare positive definite matrices. Each has a divergence, which grows like a squared
/// distance, and a mean, which minimises the sum of divergences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// Jensen-Bregman LogDet: log det((X + Y) / 2) − ½ log det(X Y).
    Jbld,
    /// Affine-invariant Riemannian, squared: ‖log(X^-½ Y X^-½)‖².
    Airm,
    /// Log-Euclidean, squared: ‖log X − log Y‖².
    Lerm,
    /// Symmetric Kullback-Leibler: ½ tr(X⁻¹Y + Y⁻¹X) − n.
    Kldm,
}

impl Metric {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Jbld, Self::Airm, Self::Lerm, Self::Kldm];
}

/// Why a distance or a mean could not be found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SpdError {
    /// A factorisation failed.
    #[error(transparent)]
    Factor(#[from] FactorError),
    /// A series holds an infinity or a NaN.
    #[error("a series holds a number that is not finite")]
    NotFinite,
    /// Two matrices differ in size.
    #[error("a matrix of {0} rows cannot be compared with one of {1}")]
    Sizes(usize, usize),
    /// A mean was asked of no matrices.
    #[error("there is no mean of no matrices")]
    Empty,
    /// An iterative mean did not reach its tolerance.
    #[error("the mean did not converge: after {steps} steps it is off by {residual:e}, not {tolerance:e}")]
    NotConverged {
        /// The steps taken.
        steps: usize,
        /// The norm of the gradient that remains.
        residual: f64,
        /// The norm that was asked for.
        tolerance: f64,
    },
}
