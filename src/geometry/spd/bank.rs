//! Class means, laid out for the live path.

use std::array;

use nalgebra::DMatrix;

use super::distance::{gap_at_rest, resolvent_deficit};
use super::form::Form;
use super::quadrature::Spectrum;
use super::{Gram, Hankel, Metric, SpdError};
use crate::geometry::lanes::{CacheLines, LANES};

/// Class means in single precision, ready to be compared with any number of [`Window`](super::Window)s.
///
/// A window needs HᵀA H for one symmetric matrix A of each class, its form:
///
/// | Metric | Form |
/// | --- | --- |
/// | JBLD | (M + I)⁻¹ |
/// | LERM, and AIRM's bound | log M |
/// | KLDM | M, as a factor that also gives hᵀM⁻¹h |
pub struct Bank {
    pub(super) metric: Metric,
    pub(super) hankel: Hankel,
    /// One for each class.
    pub(super) forms: Vec<Form>,
    /// Each mean's divergence from the identity.
    pub(super) sizes: Vec<f64>,
    /// For AIRM alone, one for each class.
    pub(super) pencils: Vec<Pencil>,
}

impl std::fmt::Debug for Bank {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bank({} {:?} means of {:?})", self.sizes.len(), self.metric, self.hankel)
    }
}

impl Bank {
    /// Prepares the means of matrices that `hankel` made.
    pub fn new(metric: Metric, hankel: Hankel, means: &[Gram]) -> Result<Self, SpdError> {
        let size = hankel.size();
        let mut bank = Self { metric, hankel, forms: Vec::new(), sizes: Vec::new(), pencils: Vec::new() };
        for mean in means {
            if mean.size() != size {
                return Err(SpdError::Sizes(size, mean.size()));
            }
            bank.forms.push(match metric {
                Metric::Jbld => {
                    let half = DMatrix::from_diagonal_element(size, size, 0.5);
                    Form::symmetric(half - mean.spectral(&|w| resolvent_deficit(w, 1.0)))
                }
                Metric::Lerm | Metric::Airm => Form::symmetric(mean.spectral(&f64::ln_1p)),
                Metric::Kldm => Form::factored(mean.to_dense())?,
            });
            bank.sizes.push(metric.size_of(mean));
            if metric == Metric::Airm {
                bank.pencils.push(Pencil::new(mean, 1.0 + 1.0 / hankel.sigma));
            }
        }
        Ok(bank)
    }

    /// Each mean's divergence from the identity.
    pub fn sizes(&self) -> &[f64] {
        &self.sizes
    }
}

/// What gap(t) needs of one mean, with one node t of AIRM's integral in each lane.
pub(super) struct Pencil {
    /// Uᵀ.
    pub basis: DMatrix<f32>,
    /// For each column of U, minus its resolvent deficit.
    pub deficits: CacheLines,
    /// 1 / (1 + t).
    pub shares: [f64; LANES],
    /// The weight of gap(t) in the divergence.
    pub weights: [f64; LANES],
    /// gap(t) of the identity.
    pub at_rest: [f64; LANES],
}

impl Pencil {
    fn new(mean: &Gram, top_x: f64) -> Self {
        let nodes = Spectrum::of_ratio(top_x, mean.top()).nodes(LANES);
        let mut deficits = CacheLines::zeros(mean.rank());
        for (line, &w) in deficits.iter_mut().zip(&mean.excess) {
            *line = array::from_fn(|lane| -resolvent_deficit(w, nodes[lane].t) as f32);
        }
        Self {
            basis: mean.basis.map(|x| x as f32).transpose(),
            deficits,
            shares: array::from_fn(|lane| 1.0 / (1.0 + nodes[lane].t)),
            weights: array::from_fn(|lane| 2.0 * nodes[lane].weight / nodes[lane].t),
            at_rest: array::from_fn(|lane| gap_at_rest(mean, nodes[lane].t)),
        }
    }
}
