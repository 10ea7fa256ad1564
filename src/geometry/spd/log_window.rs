//! The logarithm of a small sliding Gram matrix, as a vector.
//!
//! For H of n rows and s columns, X = I + H Hᵀ / (s σ). The vector is the lower triangle of log X,
//! row by row, with its diagonal over √2. The squared distance between two such vectors is half the
//! log-Euclidean divergence, and their average is the log-Euclidean mean (Arsigny et al. 2007).

use std::f32::consts::FRAC_1_SQRT_2;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;
use nalgebra::{DMatrix, SVector};
use pulp::Arch;

use crate::geometry::dense::{Eigen, FactorError, outer, view};
use crate::geometry::ring::Ring;

const ROWS: usize = LogWindow::MOST_ROWS;
const COLUMNS: usize = LogWindow::MOST_COLUMNS;
/// Gauss-Legendre nodes, one in each vector lane. They err by about 1e-4 for eigenvalues up to 1e4.
const NODES: usize = 8;

/// The nodes and weights on [0, 1].
static RULE: LazyLock<[(f32, f32); NODES]> = LazyLock::new(|| {
    let rule = GaussLegendre::new(NonZeroUsize::new(NODES).expect("there are nodes"));
    let pairs = rule.as_node_weight_pairs();
    std::array::from_fn(|node| ((pairs[node].0 + 1.0) as f32 / 2.0, pairs[node].1 as f32 / 2.0))
});

/// The packed logarithm for any H, by an eigendecomposition of H Hᵀ.
pub fn packed_logarithm(hankel: &DMatrix<f64>, sigma: f64) -> Result<Vec<f32>, FactorError> {
    let floor = hankel.ncols() as f64 * sigma;
    let logarithm = Eigen::new(&outer(view(hankel)))?.map(&|w| (w.max(0.0) / floor).ln_1p());
    let entries = (0..hankel.nrows()).flat_map(|row| (0..=row).map(move |column| (row, column)));
    Ok(entries.map(|at| logarithm[at] as f32 * if at.0 == at.1 { FRAC_1_SQRT_2 } else { 1.0 }).collect())
}

/// A column of H, and its products with itself and the columns before it in a window.
struct Column {
    numbers: SVector<f32, ROWS>,
    products: [f32; COLUMNS],
}

/// A sliding H. A new column adds one row of HᵀH; nothing is subtracted, so nothing drifts.
pub struct LogWindow {
    ring: Ring<Column>,
    rows: usize,
    columns: usize,
    step: usize,
    sigma: f32,
    arch: Arch,
}

impl LogWindow {
    /// The greatest n.
    pub const MOST_ROWS: usize = 48;
    /// The greatest s.
    pub const MOST_COLUMNS: usize = 8;

    /// How many numbers the packed logarithm of a matrix of so many rows has.
    pub fn packed_len(rows: usize) -> usize {
        rows * (rows + 1) / 2
    }

    /// An empty window of every `step`th column, counted back from the latest.
    ///
    /// Panics unless all sizes are from 1 to their limits.
    pub fn new(rows: usize, columns: usize, step: usize, sigma: f32) -> Self {
        assert!((1..=ROWS).contains(&rows) && (1..=COLUMNS).contains(&columns) && step > 0);
        Self { ring: Ring::new(step * (columns - 1)), rows, columns, step, sigma, arch: Arch::new() }
    }

    /// Forgets every column.
    pub fn clear(&mut self) {
        self.ring.clear();
    }

    /// Adds the column that `write` fills in. The first one fills the window.
    pub fn push(&mut self, write: impl FnOnce(&mut [f32])) {
        let mut numbers = SVector::<f32, ROWS>::zeros();
        write(&mut numbers.as_mut_slice()[..self.rows]);
        let mut products = [numbers.norm_squared(); COLUMNS];
        let earlier = self.ring.recent();
        if !earlier.is_empty() {
            for (back, product) in products.iter_mut().enumerate().take(self.columns).skip(1) {
                *product = numbers.dot(&earlier.ago(back * self.step - 1).numbers);
            }
        }
        self.ring.push(Column { numbers, products });
    }

    /// Writes the packed logarithm. With K = HᵀH / (s σ) it is H f(K) Hᵀ / (s σ), where
    /// f(w) = log(1 + w) / w, so only matrices of s rows are inverted. Panics if there is no column.
    pub fn logarithm(&mut self, out: &mut [f32]) {
        let recent = self.ring.recent();
        let (count, scale) = (self.columns, (self.sigma * self.columns as f32).recip());
        let columns: [&Column; COLUMNS] = std::array::from_fn(|back| recent.ago(back * self.step));
        let mut kernel = [[0.0; COLUMNS]; COLUMNS];
        for (i, row) in kernel.iter_mut().enumerate().take(count) {
            for j in 0..=i {
                row[j] = scale * columns[j].products[i - j];
            }
        }
        self.arch.dispatch(
            #[inline(always)]
            || {
                let weights = log_ratio(&kernel);
                let (mut hankel, mut weighted) = ([[0f32; ROWS]; COLUMNS], [[0f32; ROWS]; COLUMNS]);
                for (own, column) in hankel.iter_mut().zip(columns).take(count) {
                    *own = column.numbers.into();
                }
                for (i, sums) in weighted.iter_mut().enumerate() {
                    for (j, column) in hankel.iter().enumerate() {
                        let weight = scale * weights[i.max(j)][i.min(j)];
                        sums.iter_mut().zip(column).for_each(|(sum, number)| *sum += weight * number);
                    }
                }
                let mut start = 0;
                for row in 0..self.rows {
                    let mut sums = [0f32; ROWS];
                    for (column, weighted) in hankel.iter().zip(&weighted) {
                        sums.iter_mut().zip(weighted).for_each(|(sum, number)| *sum += column[row] * number);
                    }
                    // A copy of fixed length is faster, and the next row overwrites its excess.
                    match out[start..].first_chunk_mut() {
                        Some(whole) => *whole = sums,
                        None => out[start..=start + row].copy_from_slice(&sums[..=row]),
                    }
                    out[start + row] *= FRAC_1_SQRT_2;
                    start += row + 1;
                }
            },
        );
    }
}

/// The lower triangle of f(K) = ∫₀¹ (I + t K)⁻¹ dt, from that of K.
///
/// With W = tr K, putting t = ((1 + W)ᵘ − 1) / W makes the integrand smooth in u for every eigenvalue.
/// Each node's matrix is inverted in its own lane, by the sweep operator.
#[inline(always)]
fn log_ratio(kernel: &[[f32; COLUMNS]; COLUMNS]) -> [[f32; COLUMNS]; COLUMNS] {
    type Lanes = [f32; NODES];
    let trace = (0..COLUMNS).map(|i| kernel[i][i]).sum::<f32>().max(1.0);
    let range = trace.ln_1p();
    let grown: Lanes = RULE.map(|(u, _)| (u * range).exp());
    let weights: Lanes = std::array::from_fn(|node| RULE[node].1 * range * grown[node] / trace);

    let mut matrix = [[[0f32; NODES]; COLUMNS]; COLUMNS];
    for i in 0..COLUMNS {
        for j in 0..=i {
            let (entry, identity) = (kernel[i][j] / trace, f32::from(i == j));
            matrix[i][j] = grown.map(|grown| identity + (grown - 1.0) * entry);
        }
    }
    for pivot in 0..COLUMNS {
        // No pivot is under 1, but for rounding.
        let inverse: Lanes = matrix[pivot][pivot].map(|pivot| 1.0 / if pivot > 1.0 { pivot } else { 1.0 });
        let column: [Lanes; COLUMNS] = std::array::from_fn(|i| matrix[i.max(pivot)][i.min(pivot)]);
        let mut scaled = column;
        for i in 0..COLUMNS {
            scaled[i].iter_mut().zip(inverse).for_each(|(entry, inverse)| *entry *= inverse);
            for j in 0..=i {
                for node in 0..NODES {
                    matrix[i][j][node] -= scaled[i][node] * column[j][node];
                }
            }
        }
        for (i, scaled) in scaled.into_iter().enumerate() {
            matrix[i.max(pivot)][i.min(pivot)] = scaled;
        }
        matrix[pivot][pivot] = inverse.map(|inverse| -inverse);
    }
    // Sweeping every pivot leaves minus the inverse.
    let mut sums = [[0.0; COLUMNS]; COLUMNS];
    for i in 0..COLUMNS {
        for j in 0..=i {
            sums[i][j] = -matrix[i][j].iter().zip(weights).map(|(entry, weight)| entry * weight).sum::<f32>();
        }
    }
    sums
}
