//! The logarithm of a small sliding Gram matrix, as a vector.
//!
//! For H of n rows and s columns, X = I + H Hᵀ / (s σ). The vector is the lower triangle of log X,
//! row by row, with its diagonal over √2. The squared distance between two such vectors is half the
//! log-Euclidean divergence, and their average is the log-Euclidean mean (Arsigny et al. 2007).

use std::f32::consts::FRAC_1_SQRT_2;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;
use nalgebra::DMatrix;
use pulp::{Arch, Simd, WithSimd};

use super::triangles::triangle;
use crate::geometry::dense::{Eigen, FactorError, outer, view};
use crate::geometry::lanes::{CacheLines, LANES, Lanes, add_product, total};

const ROWS: usize = LogWindow::MOST_ROWS;
const COLUMNS: usize = LogWindow::MOST_COLUMNS;
/// Gauss-Legendre nodes, one in each vector lane. They err by about 1e-4 for eigenvalues up to 1e4.
const NODES: usize = 8;

/// A matrix with a row and a column for each column of H.
type Square<T> = [[T; COLUMNS]; COLUMNS];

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

/// A sliding H. A new column adds one row of HᵀH; nothing is subtracted, so nothing drifts.
pub struct LogWindow {
    /// A ring of the stream's latest columns, each padded to whole lines.
    numbers: CacheLines,
    /// For each, its products with itself and with the columns before it in a window.
    products: Vec<[f32; COLUMNS]>,
    /// The slot of the latest, and how many slots are filled.
    latest: usize,
    filled: usize,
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
        triangle(rows)
    }

    /// An empty window of every `step`th column, counted back from the latest.
    ///
    /// Panics unless all sizes are from 1 to their limits.
    pub fn new(rows: usize, columns: usize, step: usize, sigma: f32) -> Self {
        assert!((1..=ROWS).contains(&rows) && (1..=COLUMNS).contains(&columns) && step > 0);
        let slots = step * (columns - 1) + 1;
        let (numbers, products) =
            (CacheLines::zeros(slots * rows.div_ceil(LANES)), vec![[0.0; COLUMNS]; slots]);
        Self { numbers, products, latest: 0, filled: 0, rows, columns, step, sigma, arch: Arch::new() }
    }

    /// Forgets every column.
    pub fn clear(&mut self) {
        self.filled = 0;
    }

    /// Adds the column that `write` fills in. The first one fills the window.
    pub fn push(&mut self, write: impl FnOnce(&mut [f32])) {
        self.latest = if self.latest + 1 == self.products.len() { 0 } else { self.latest + 1 };
        self.filled = self.products.len().min(self.filled + 1);
        let first = self.latest * self.rows.div_ceil(LANES);
        write(&mut self.numbers[first..].as_flattened_mut()[..self.rows]);
        self.products[self.latest] = self.arch.dispatch(LatestProducts(self));
    }

    /// Writes the packed logarithm. With K = HᵀH / (s σ) it is H f(K) Hᵀ / (s σ), where
    /// f(w) = log(1 + w) / w, so only matrices of s rows are inverted. Panics if there is no column.
    pub fn logarithm(&self, out: &mut [f32]) {
        assert!(self.filled > 0, "the window has no column");
        self.arch.dispatch(Logarithm { window: self, out });
    }

    /// The slots of H's columns, latest first. The oldest stands in for all before it.
    #[inline(always)]
    fn slots(&self) -> [usize; COLUMNS] {
        let mut slots = [0; COLUMNS];
        for (column, slot) in slots.iter_mut().enumerate() {
            let back = (column * self.step).min(self.filled - 1);
            *slot = if back > self.latest {
                self.latest + self.products.len() - back
            } else {
                self.latest - back
            };
        }
        slots
    }
}

/// The latest column's products with each of H's.
struct LatestProducts<'a>(&'a LogWindow);

impl WithSimd for LatestProducts<'_> {
    type Output = [f32; COLUMNS];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f32; COLUMNS] {
        let (numbers, slots, height) = (&self.0.numbers[..], self.0.slots(), self.0.rows.div_ceil(LANES));
        let mut products = [0.0; COLUMNS];
        for (product, slot) in products.iter_mut().zip(slots) {
            let mut sum = [0.0; LANES];
            for line in 0..height {
                add_product(
                    simd,
                    &mut sum,
                    &numbers[slots[0] * height + line],
                    &numbers[slot * height + line],
                );
            }
            *product = total(simd, &sum);
        }
        products
    }
}

struct Logarithm<'a> {
    window: &'a LogWindow,
    out: &'a mut [f32],
}

impl WithSimd for Logarithm<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { window: &LogWindow { ref numbers, ref products, rows, columns, sigma, .. }, out } = self;
        let (slots, height, scale) =
            (self.window.slots(), rows.div_ceil(LANES), (sigma * columns as f32).recip());
        // The columns beyond the window's own count as zeros.
        let (mut kernel, mut hankel) = ([[0.0; COLUMNS]; COLUMNS], [[[0.0; LANES]; ROWS / LANES]; COLUMNS]);
        for i in 0..columns.min(COLUMNS) {
            for j in 0..=i {
                kernel[i][j] = scale * products[slots[j]][i - j];
            }
            for line in 0..ROWS / LANES {
                hankel[i][line] = numbers[slots[i] * height + line.min(height - 1)];
            }
        }
        let weights = log_ratio(simd, &kernel, scale);

        // Whole lines are written, and run into the next row's first. So the first lines come last.
        for line in (0..height.min(ROWS / LANES)).rev() {
            let mut weighted: [Lanes; COLUMNS] = [[0.0; LANES]; COLUMNS];
            for i in 0..COLUMNS {
                for j in 0..COLUMNS {
                    add_product(
                        simd,
                        &mut weighted[i],
                        &hankel[j][line],
                        &[weights[i.max(j)][i.min(j)]; LANES],
                    );
                }
            }
            for row in line * LANES..rows.min(ROWS) {
                let mut sum = [0.0; LANES];
                for i in 0..COLUMNS {
                    add_product(simd, &mut sum, &weighted[i], &[hankel[i].as_flattened()[row]; LANES]);
                }
                let out = &mut out[triangle(row) + line * LANES..];
                match out.first_chunk_mut() {
                    Some(out) => *out = sum,
                    None => out.iter_mut().zip(sum).for_each(|(out, sum)| *out = sum),
                }
            }
        }
        (1..=rows).for_each(|row| out[triangle(row) - 1] *= FRAC_1_SQRT_2);
    }
}

/// The lower triangle of `scale` · f(K), from that of K, where f(K) = ∫₀¹ (I + t K)⁻¹ dt.
///
/// With W = tr K, putting t = ((1 + W)ᵘ − 1) / W makes the integrand smooth in u for every eigenvalue.
/// Each node's matrix is inverted in its own lane, by the sweep operator.
#[inline(always)]
fn log_ratio<S: Simd>(simd: S, kernel: &Square<f32>, scale: f32) -> Square<f32> {
    let trace = (0..COLUMNS).map(|i| kernel[i][i]).sum::<f32>().max(1.0);
    let (range, share) = ((1.0 + trace).ln(), trace.recip());
    let (mut ts, mut weights) = ([0.0; LANES], [0.0; LANES]);
    for (node, &(u, weight)) in RULE.iter().enumerate() {
        let grown = (u * range).exp();
        (ts[node], weights[node]) = ((grown - 1.0) * share, scale * weight * range * grown * share);
    }
    let (ts, weights) = (S::as_simd_f32s(&ts).0, S::as_simd_f32s(&weights).0);

    let (mut sums, one) = ([[0.0; COLUMNS]; COLUMNS], simd.splat_f32s(1.0));
    for part in 0..NODES.div_ceil(S::F32_LANES) {
        let mut matrix = [[one; COLUMNS]; COLUMNS];
        for i in 0..COLUMNS {
            for j in 0..=i {
                let identity = simd.splat_f32s(f32::from(i == j));
                matrix[i][j] = simd.mul_add_e_f32s(ts[part], simd.splat_f32s(kernel[i][j]), identity);
            }
        }
        // Written out, the steps keep the matrix in registers.
        sweep(simd, &mut matrix, 0);
        sweep(simd, &mut matrix, 1);
        sweep(simd, &mut matrix, 2);
        sweep(simd, &mut matrix, 3);
        sweep(simd, &mut matrix, 4);
        sweep(simd, &mut matrix, 5);
        sweep(simd, &mut matrix, 6);
        sweep(simd, &mut matrix, 7);
        for i in 0..COLUMNS {
            for j in 0..=i {
                sums[i][j] -= simd.reduce_sum_f32s(simd.mul_f32s(matrix[i][j], weights[part]));
            }
        }
    }
    sums
}

/// One step of the sweep operator on a lower triangle. Sweeping every pivot leaves minus the inverse.
#[inline(always)]
fn sweep<S: Simd>(simd: S, matrix: &mut Square<S::f32s>, pivot: usize) {
    // No pivot is under 1, but for rounding.
    let one = simd.splat_f32s(1.0);
    let inverse = simd.div_f32s(one, simd.max_f32s(matrix[pivot][pivot], one));
    let (mut column, mut scaled) = ([one; COLUMNS], [one; COLUMNS]);
    for i in 0..COLUMNS {
        column[i] = matrix[i.max(pivot)][i.min(pivot)];
        scaled[i] = simd.mul_f32s(column[i], inverse);
    }
    for i in 0..COLUMNS {
        for j in 0..=i {
            matrix[i][j] = simd.negate_mul_add_e_f32s(scaled[i], column[j], matrix[i][j]);
        }
    }
    for i in 0..COLUMNS {
        matrix[i.max(pivot)][i.min(pivot)] = scaled[i];
    }
    matrix[pivot][pivot] = simd.neg_f32s(inverse);
}
