//! The four divergences, without an n × n matrix.
//!
//! With X = I + V diag(μ) Vᵀ and M = I + U diag(λ) Uᵀ, all depend only on λ, μ and O = UᵀV. LERM
//! and KLDM are sums over the squares of O. JBLD and AIRM are made of
//!
//! ```text
//! gap(t) = log det((X + tM) / (1 + t)) − (log det X + t log det M) / (1 + t)
//! JBLD   = gap(1)
//! AIRM²  = 2 ∫ gap(t) dt/t
//! ```
//!
//! and by the matrix determinant lemma, gap(t) needs one determinant of the size of X's rank.

use nalgebra::DMatrix;

use super::quadrature::Spectrum;
use super::{Gram, Metric, SpdError};
use crate::geometry::dense::{self, Cholesky, view, view_mut};

/// The error allowed in each logarithm of AIRM.
const LOG_ERROR: f64 = 1e-8;

/// The divergence from one of several means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Divergence {
    /// The divergence, or a lower bound on it.
    pub value: f64,
    /// Whether it is only a bound, which already shows that another mean is nearer.
    pub bound: bool,
}

impl Metric {
    /// The divergence between two matrices.
    pub fn divergence(self, a: &Gram, b: &Gram) -> Result<f64, SpdError> {
        if a.size() != b.size() {
            return Err(SpdError::Sizes(a.size(), b.size()));
        }
        let (x, m) = if a.rank() <= b.rank() { (a, b) } else { (b, a) };
        let overlap = dense::product(view(&m.basis).transpose(), view(&x.basis));
        let apart = || self.size_of(x) + self.size_of(m);
        let shared = |f: fn(f64) -> f64, g: fn(f64) -> f64| {
            let of_m: Vec<f64> = m.excess.iter().copied().map(f).collect();
            let columns = overlap.as_slice().chunks(m.rank().max(1));
            let along = |column: &[f64]| column.iter().zip(&of_m).map(|(o, f)| o * o * f).sum::<f64>();
            columns.zip(&x.excess).map(|(column, &w)| along(column) * g(w)).sum::<f64>()
        };
        let value = match self {
            Self::Lerm => apart() - 2.0 * shared(f64::ln_1p, f64::ln_1p),
            Self::Kldm => apart() - 0.5 * (shared(|w| w, inverse_deficit) + shared(inverse_deficit, |w| w)),
            Self::Jbld => gap(x, m, &overlap, 1.0)?,
            Self::Airm => Spectrum::of_ratio(x.top(), m.top())
                .nodes_within(LOG_ERROR)
                .iter()
                .map(|node| Ok(2.0 * node.weight / node.t * gap(x, m, &overlap, node.t)?))
                .sum::<Result<f64, SpdError>>()?,
        };
        Ok(value.max(0.0))
    }

    /// The divergence of `x` from each mean. The least is exact; under AIRM others may be bounds.
    pub fn divergences(self, x: &Gram, means: &[Gram]) -> Result<Vec<Divergence>, SpdError> {
        let bound = self == Self::Airm;
        let first = if bound { Self::Lerm } else { self };
        let mut all = (means.iter())
            .map(|mean| Ok(Divergence { value: first.divergence(x, mean)?, bound }))
            .collect::<Result<Vec<_>, SpdError>>()?;
        while let Some(class) = unsettled(&all) {
            all[class] = Divergence { value: self.divergence(x, &means[class])?, bound: false };
        }
        Ok(all)
    }

    /// The divergence of a matrix from the identity, which stands for no motion.
    pub fn size_of(self, x: &Gram) -> f64 {
        self.size_of_spectrum(&x.excess)
    }

    pub(super) fn size_of_spectrum(self, excess: &[f64]) -> f64 {
        let term = |&w: &f64| match self {
            Self::Jbld => (0.5 * w).ln_1p() - 0.5 * w.ln_1p(),
            Self::Airm | Self::Lerm => w.ln_1p().powi(2),
            Self::Kldm => 0.5 * w * inverse_deficit(w),
        };
        excess.iter().map(term).sum()
    }
}

/// The mean that seems nearest, if its divergence is still only a bound. LERM never exceeds AIRM.
pub(super) fn unsettled(all: &[Divergence]) -> Option<usize> {
    (0..all.len()).min_by(|&a, &b| all[a].value.total_cmp(&all[b].value)).filter(|&least| all[least].bound)
}

/// 1 − 1/(1 + w): how far an eigenvalue of the inverse lies below 1.
fn inverse_deficit(w: f64) -> f64 {
    w / (1.0 + w)
}

/// 1/(1 + t) − 1/(1 + t(1 + w)): how far an eigenvalue of (I + tM)⁻¹ lies below those outside U.
pub(super) fn resolvent_deficit(w: f64, t: f64) -> f64 {
    t * w / ((1.0 + t) * (1.0 + t + t * w))
}

/// gap(t) when X is the identity.
pub(super) fn gap_at_rest(m: &Gram, t: f64) -> f64 {
    let share = t / (1.0 + t);
    m.excess.iter().map(|w| (share * w).ln_1p() - share * w.ln_1p()).sum()
}

fn gap(x: &Gram, m: &Gram, overlap: &DMatrix<f64>, t: f64) -> Result<f64, SpdError> {
    let of_m: Vec<f64> = m.excess.iter().map(|&w| resolvent_deficit(w, t).sqrt()).collect();
    let mut scaled = overlap.clone();
    let mut small = DMatrix::zeros(x.rank(), x.rank());
    for (j, column) in scaled.as_mut_slice().chunks_mut(m.rank().max(1)).enumerate() {
        let of_x = x.excess[j].sqrt();
        column.iter_mut().zip(&of_m).for_each(|(o, of_m)| *o *= of_m * of_x);
        small[(j, j)] = 1.0 + x.excess[j] / (1.0 + t);
    }
    dense::add_lower_product(view_mut(&mut small), -1.0, view(&scaled).transpose(), view(&scaled));
    let log_det_x: f64 = x.excess.iter().map(|w| w.ln_1p()).sum();
    Ok(gap_at_rest(m, t) + Cholesky::new(small)?.log_det() - log_det_x / (1.0 + t))
}
