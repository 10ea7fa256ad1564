//! The four means.
//!
//! Outside the span of the data every matrix, and so every mean, is the identity. One eigenproblem
//! gives both that span and the LERM mean, from which the iterative means start. Within the span,
//! each X = I + Z Zᵀ enters through Woodbury's identity, so a step costs a few matrix products
//! however many matrices there are.

use nalgebra::DMatrix;

use super::fixed_point::{self, Probe};
use super::quadrature::Spectrum;
use super::{Gram, Metric, SpdError};
use crate::geometry::dense::{self, Cholesky, Eigen, view, view_mut};

/// A gradient norm at which an iterative mean is right to about seven digits.
pub const TOLERANCE: f64 = 1e-6;
/// An eigenvalue of a mean that is this near to 1 is not kept.
const NEGLIGIBLE: f64 = 1e-9;
/// The share of the gradient that is a step of AIRM, whose curvature is at least 1.
const AIRM_STEP: f64 = 0.85;

impl Metric {
    /// The matrix with the least sum of divergences from `points`.
    ///
    /// JBLD and AIRM iterate until the Frobenius norm of the gradient, whitened by the mean, is
    /// within `tolerance`, and fail if it does not get there. The tolerance shrinks near the
    /// identity, where all distances are small, and where JBLD is flat.
    pub fn mean(self, points: &[&Gram], tolerance: f64) -> Result<Gram, SpdError> {
        let size = points.first().ok_or(SpdError::Empty)?.size();
        if let Some(other) = points.iter().find(|point| point.size() != size) {
            return Err(SpdError::Sizes(size, other.size()));
        }
        let share = 1.0 / points.len() as f64;
        let Gram { basis, excess: logs } = Gram::from_factor(view(&stack(points, &|w| share * w.ln_1p())))?;
        let tolerance = tolerance * (0.1 * logs.iter().map(|l| l * l).sum::<f64>().sqrt()).min(1.0);
        let span = || Eigenbasis {
            z: dense::product(view(&basis).transpose(), view(&stack(points, &|w| w))),
            points,
            logs: &logs,
        };
        let mean = match self {
            Self::Jbld if !logs.is_empty() => span().jbld(tolerance)?,
            Self::Airm if !logs.is_empty() => span().airm(tolerance)?,
            Self::Kldm if !logs.is_empty() => span().kldm()?,
            _ => return Ok(Gram { basis, excess: logs.iter().map(|l| l.exp_m1()).collect() }),
        };
        let kept: Vec<usize> = (0..logs.len()).filter(|&k| mean.values[k] > 1.0 + NEGLIGIBLE).collect();
        Ok(Gram {
            basis: dense::product(view(&basis), view(&mean.vectors.select_columns(&kept))),
            excess: kept.iter().map(|&k| mean.values[k] - 1.0).collect(),
        })
    }
}

/// Every point's U diag(√f(λ)), side by side.
fn stack(points: &[&Gram], f: &dyn Fn(f64) -> f64) -> DMatrix<f64> {
    let mut all = Vec::new();
    for point in points {
        all.extend_from_slice(point.root(f).as_slice());
    }
    DMatrix::from_vec(points[0].size(), points.iter().map(|point| point.rank()).sum(), all)
}

/// Entry (i, j) times by(i) · by(j).
fn scaled_both_sides(mut matrix: DMatrix<f64>, by: &[f64]) -> DMatrix<f64> {
    for (column, of_column) in matrix.as_mut_slice().chunks_mut(by.len()).zip(by) {
        column.iter_mut().zip(by).for_each(|(x, of_row)| *x *= of_row * of_column);
    }
    matrix
}

fn plus_identity(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += 1.0);
    matrix
}

/// The points in the eigenbasis of their LERM mean.
struct Eigenbasis<'a> {
    /// Each point's Z, side by side.
    z: DMatrix<f64>,
    points: &'a [&'a Gram],
    /// The logarithms of the LERM mean's eigenvalues.
    logs: &'a [f64],
}

impl Eigenbasis<'_> {
    /// The greatest eigenvalue of any point.
    fn top(&self) -> f64 {
        self.points.iter().map(|point| point.top()).fold(1.0, f64::max)
    }

    /// Woodbury's identity, averaged over the points. Given Y = B⁻¹Z, adds to the lower triangle of
    /// `out` so many times B⁻¹ − mean (B + Z Zᵀ)⁻¹, and returns mean log det(B + Z Zᵀ) − log det B.
    fn woodbury(
        &self,
        z: &DMatrix<f64>,
        y: &DMatrix<f64>,
        times: f64,
        out: &mut DMatrix<f64>,
    ) -> Result<f64, SpdError> {
        let mut whitened = DMatrix::zeros(y.nrows(), y.ncols());
        let (mut first, mut log_det) = (0, 0.0);
        for rank in self.points.iter().map(|point| point.rank()) {
            let (z, y) = (view(z).subcols(first, rank), view(y).subcols(first, rank));
            let small = Cholesky::new(plus_identity(dense::product(z.transpose(), y)))?;
            let block = view_mut(&mut whitened).subcols_mut(first, rank);
            dense::add_product(block, 1.0, y, view(&small.inverse_lower()).transpose());
            log_det += small.log_det();
            first += rank;
        }
        let share = 1.0 / self.points.len() as f64;
        dense::add_lower_product(view_mut(out), times * share, view(&whitened), view(&whitened).transpose());
        Ok(log_det * share)
    }

    /// The geometric mean of the arithmetic mean A and the harmonic mean (L Lᵀ)⁻¹:
    /// L⁻ᵀ (LᵀA L)^½ L⁻¹.
    fn kldm(&self) -> Result<Eigen, SpdError> {
        let size = self.logs.len();
        let arithmetic = plus_identity(dense::outer(view(&self.z)) / self.points.len() as f64);
        let mut inverses = DMatrix::identity(size, size);
        self.woodbury(&self.z, &self.z, -1.0, &mut inverses)?;
        let inverses = Cholesky::new(inverses)?;
        let middle = Eigen::new(&congruence(&arithmetic, view(inverses.lower()).transpose()))?;
        let root = middle.map(&|w| w.max(0.0).sqrt());
        Ok(Eigen::new(&congruence(&root, view(&inverses.inverse_lower()).transpose()))?)
    }

    /// Solves P = mean ((P⁻¹ + X) / 2)⁻¹ for P = M⁻¹, whitened by the LERM mean.
    fn jbld(&self, tolerance: f64) -> Result<Eigen, SpdError> {
        let size = self.logs.len();
        let whiten: Vec<f64> = self.logs.iter().map(|l| (0.5 * l).exp()).collect();
        let colour: Vec<f64> = whiten.iter().map(|w| w.recip()).collect();
        // Between far points JBLD is flat, by the root of their ratio, so a gradient there means more.
        let tolerance = tolerance * (10.0 / self.top().sqrt()).min(1.0);
        let white = fixed_point::solve(DMatrix::identity(size, size), tolerance, &mut |white| {
            let p = scaled_both_sides(white.clone(), &colour);
            let log_det_p = Cholesky::new(p.clone())?.log_det();
            let shifted = Cholesky::new(plus_identity(p))?;
            // (M + I)⁻¹ = I − (I + P)⁻¹, which saves inverting P.
            let mut half = plus_identity(-shifted.inverse());
            let y = dense::product(view(&half), view(&self.z));
            let log_det = self.woodbury(&self.z, &y, -1.0, &mut half)?;
            half.fill_upper_triangle_with_lower_triangle();
            // Twice the plain iteration's step, which is Newton's when the points are close.
            let step = (scaled_both_sides(half, &whiten) * 2.0 - white) * 2.0;
            Ok(Probe { merit: shifted.log_det() + log_det - 0.5 * log_det_p, residual: step.norm(), step })
        })?;
        let mut mean = Eigen::new(&scaled_both_sides(white, &colour))?;
        mean.values.iter_mut().for_each(|w| *w = w.recip());
        Ok(mean)
    }

    /// Solves mean log(M^-½ X M^-½) = 0 for log M. In M's eigenbasis (I + tM)⁻¹ is diagonal, so each
    /// node of the quadrature is one Woodbury step, and no point needs an eigenproblem of its own.
    fn airm(&self, tolerance: f64) -> Result<Eigen, SpdError> {
        let size = self.logs.len();
        // The greatest eigenvalue of the AIRM mean is at most that of the LERM mean.
        let nodes = Spectrum::of_ratio(self.top(), self.logs[size - 1].exp()).nodes_within(0.1 * tolerance);
        let start = DMatrix::from_fn(size, size, |i, j| if i == j { self.logs[i] } else { 0.0 });
        let mut mean = Eigen { values: self.logs.to_vec(), vectors: DMatrix::identity(size, size) };
        fixed_point::solve(start.clone(), tolerance, &mut |log_mean| {
            if *log_mean != start {
                mean = Eigen::new(log_mean)?;
            }
            let roots: Vec<f64> = mean.values.iter().map(|l| (0.5 * l).exp()).collect();
            let z = dense::product(view(&mean.vectors).transpose(), view(&self.z));
            let mut gradient = DMatrix::zeros(size, size);
            let mut y = z.clone();
            for node in &nodes {
                let resolvent: Vec<f64> = roots.iter().map(|r| 1.0 / (1.0 + node.t * r * r)).collect();
                for (y, z) in y.as_mut_slice().chunks_mut(size).zip(z.as_slice().chunks(size)) {
                    y.iter_mut().zip(z).zip(&resolvent).for_each(|((y, z), by)| *y = z * by);
                }
                self.woodbury(&z, &y, node.weight, &mut gradient)?;
            }
            gradient.fill_upper_triangle_with_lower_triangle();
            let mut gradient = scaled_both_sides(gradient, &roots);
            (0..size).for_each(|i| gradient[(i, i)] -= mean.values[i]);
            let residual = gradient.norm();
            // The derivative of the matrix logarithm carries the whitened gradient over to log M.
            for (j, column) in gradient.as_mut_slice().chunks_mut(size).enumerate() {
                for (i, entry) in column.iter_mut().enumerate() {
                    let (apart, ratio) = (mean.values[i] - mean.values[j], roots[i] / roots[j]);
                    *entry *=
                        AIRM_STEP * if apart.abs() < 1e-6 { 1.0 } else { apart / (ratio - 1.0 / ratio) };
                }
            }
            Ok(Probe { merit: residual, residual, step: congruence(&gradient, view(&mean.vectors)) })
        })?;
        mean.values.iter_mut().for_each(|l| *l = l.exp());
        Ok(mean)
    }
}

/// B A Bᵀ for a symmetric A.
fn congruence(a: &DMatrix<f64>, b: dense::MatRef<'_, f64>) -> DMatrix<f64> {
    dense::symmetric_product(view(&dense::product(b, view(a))), b.transpose())
}
