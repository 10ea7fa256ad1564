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

use itertools::Itertools;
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

/// Uᵀ of each of some means, in the single precision in which they are stored.
#[derive(Debug)]
pub(crate) struct RoundedBases(Vec<DMatrix<f32>>);

impl RoundedBases {
    pub fn of(means: &[Gram]) -> Self {
        Self(means.iter().map(|mean| mean.basis.map(|entry| entry as f32).transpose()).collect())
    }
}

/// O = UᵀV.
fn overlap(x: &Gram, m: &Gram) -> Result<DMatrix<f64>, SpdError> {
    match x.size() == m.size() {
        true => Ok(dense::product(view(&m.basis).transpose(), view(&x.basis))),
        false => Err(SpdError::Sizes(x.size(), m.size())),
    }
}

impl Metric {
    /// The divergence between two matrices.
    pub fn divergence(self, a: &Gram, b: &Gram) -> Result<f64, SpdError> {
        self.by_overlap(a, b, &overlap(a, b)?)
    }

    /// The divergence, given O = UᵀV.
    fn by_overlap(self, x: &Gram, m: &Gram, overlap: &DMatrix<f64>) -> Result<f64, SpdError> {
        if x.rank() > m.rank() {
            return self.by_overlap(m, x, &overlap.transpose());
        }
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
            Self::Jbld => gap(x, m, overlap, 1.0)?,
            Self::Airm => Spectrum::of_ratio(x.top(), m.top())
                .nodes_within(LOG_ERROR)
                .iter()
                .map(|node| Ok(2.0 * node.weight / node.t * gap(x, m, overlap, node.t)?))
                .sum::<Result<f64, SpdError>>()?,
        };
        Ok(value.max(0.0))
    }

    /// The divergence of `x` from each mean. The least is exact; under AIRM others may be bounds.
    pub fn divergences(self, x: &Gram, means: &[Gram]) -> Result<Vec<Divergence>, SpdError> {
        self.by_overlaps(x, means, &means.iter().map(|mean| overlap(x, mean)).try_collect::<_, Vec<_>, _>()?)
    }

    /// As [`divergences`](Self::divergences), with the overlaps in single precision. They are most of the work.
    pub(crate) fn rounded_divergences(
        self,
        x: &Gram,
        means: &[Gram],
        bases: &RoundedBases,
    ) -> Result<Vec<Divergence>, SpdError> {
        let own = x.basis.map(|entry| entry as f32);
        let overlap = |basis: &DMatrix<f32>| {
            let mut overlap = DMatrix::zeros(basis.nrows(), x.rank());
            dense::set_product_f32(view_mut(&mut overlap), view(basis), view(&own));
            overlap.map(f64::from)
        };
        self.by_overlaps(x, means, &bases.0.iter().map(overlap).collect_vec())
    }

    fn by_overlaps(
        self,
        x: &Gram,
        means: &[Gram],
        overlaps: &[DMatrix<f64>],
    ) -> Result<Vec<Divergence>, SpdError> {
        let bound = self == Self::Airm;
        let first = if bound { Self::Lerm } else { self };
        let mut all = (means.iter().zip(overlaps))
            .map(|(mean, overlap)| Ok(Divergence { value: first.by_overlap(x, mean, overlap)?, bound }))
            .collect::<Result<Vec<_>, SpdError>>()?;
        while let Some(class) = unsettled(&all) {
            all[class] =
                Divergence { value: self.by_overlap(x, &means[class], &overlaps[class])?, bound: false };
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
    log_det(&m.excess, share) - share * log_det(&m.excess, 1.0)
}

/// Σ log(1 + scale · w). A product of eight factors is far from overflow, and a logarithm is slow.
fn log_det(excess: &[f64], scale: f64) -> f64 {
    excess.chunks(8).map(|some| some.iter().map(|w| 1.0 + scale * w).product::<f64>().ln()).sum()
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
    Ok(gap_at_rest(m, t) + Cholesky::new(small)?.log_det() - log_det(&x.excess, 1.0) / (1.0 + t))
}
