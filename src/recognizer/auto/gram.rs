//! The logarithm of a Hankel Gram matrix, as a vector.
//!
//! The log-Euclidean distance to a class mean is linear in this vector, up to a term that all
//! classes share, so means that were placed to tell the classes apart cost one dot product each.

use nalgebra::{DMatrix, SMatrix, SVector};
use pulp::Arch;
use serde::{Deserialize, Serialize};

use super::past::{Past, Recent};
use crate::geometry::dense::Eigen;

/// The most numbers that describe one figure.
pub(crate) const COMPONENTS: usize = 56;
/// The most rows and columns of a live Hankel matrix.
pub(crate) const HEIGHT: usize = 48;
pub(crate) const COLUMNS: usize = 8;
/// The longest that a view may look back, in poses.
const LONGEST: usize = 4096;

/// A figure's principal components: of the whole body, and of each part.
pub(crate) type Components = [f32; COMPONENTS];

/// One Hankel matrix: which components go into it, and how it is laid out in time.
///
/// A column holds the components, their changes over each lag before that, and a constant. The
/// components tell held poses apart; the constant tells a motion from its negative.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct View {
    pub first: usize,
    pub components: usize,
    /// Block rows, and the poses between them.
    pub rows: usize,
    pub lag: usize,
    /// Columns of the live window, and the poses between them.
    pub columns: usize,
    pub step: usize,
    /// The weight of a change against a position.
    pub change: f32,
    /// The regulariser: motion that is smaller than its root counts as noise.
    pub sigma: f32,
}

impl View {
    fn height(&self) -> usize {
        self.components * self.rows + 1
    }

    /// How many numbers the logarithm has.
    pub fn features(&self) -> usize {
        self.height() * (self.height() + 1) / 2
    }

    /// How many poses back one column looks.
    pub fn depth(&self) -> usize {
        self.lag * (self.rows - 1)
    }

    /// How many poses back the live window looks.
    pub fn reach(&self) -> usize {
        self.depth() + self.step * (self.columns - 1)
    }

    pub fn is_sound(&self, live: bool) -> bool {
        let sizes = [self.components, self.rows, self.lag, self.columns, self.step];
        sizes.iter().all(|size| (1..=LONGEST).contains(size))
            && self.first < COMPONENTS
            && self.first + self.components <= COMPONENTS
            && self.height() <= if live { HEIGHT } else { 2 * HEIGHT }
            && self.columns <= COLUMNS
            && self.reach() <= LONGEST
            && (0.0..=100.0).contains(&self.change)
            && (1e-6..=1e3).contains(&self.sigma)
    }

    /// Writes the column of the pose that `ago(0)` gives.
    fn column<'a>(&self, ago: impl Fn(usize) -> &'a Components, out: &mut [f32]) {
        let block = |row: usize| &ago(row * self.lag)[self.first..][..self.components];
        out[..self.components].copy_from_slice(block(0));
        for row in 1..self.rows {
            let changes = block(row - 1).iter().zip(block(row));
            for (out, (later, earlier)) in out[row * self.components..].iter_mut().zip(changes) {
                *out = self.change * (later - earlier);
            }
        }
        out[self.height() - 1] = 1.0;
    }

    /// Appends the logarithm for a whole clip, which has at least one pose.
    pub fn of_clip(&self, clip: &[Components], out: &mut Vec<f32>) {
        let (height, count) = (self.height(), clip.len() + self.depth() / 2);
        let mut gram = DMatrix::zeros(height, height);
        let mut column = DMatrix::<f32>::zeros(height, 1);
        for at in 0..count {
            self.column(|ago| &clip[at.saturating_sub(ago).min(clip.len() - 1)], column.as_mut_slice());
            let column = column.column(0).map(f64::from);
            gram.syger(1.0 / count as f64, &column, &column, 1.0);
        }
        let logarithm = Eigen::new(&gram).map_or(DMatrix::zeros(height, height), |eigen| {
            eigen.map(&|w| (w.max(0.0) / f64::from(self.sigma)).ln_1p())
        });
        for row in 0..height {
            out.extend((0..row).map(|column| logarithm[(row, column)] as f32));
            out.push(logarithm[(row, row)] as f32 * std::f32::consts::FRAC_1_SQRT_2);
        }
    }
}

/// A Hankel column, and its products with itself and the columns before it in a window.
struct Column {
    numbers: SVector<f32, HEIGHT>,
    products: [f32; COLUMNS],
}

/// A sliding Hankel matrix H. A new pose adds one column and one row of HᵀH; nothing is subtracted.
pub(super) struct Sliding {
    columns: Past<Column>,
    arch: Arch,
}

impl Sliding {
    pub fn new(view: &View) -> Self {
        Self { columns: Past::new(view.step * (view.columns - 1)), arch: Arch::new() }
    }

    pub fn clear(&mut self) {
        self.columns.clear();
    }

    /// Adds the column of the latest pose. The first one fills the window.
    pub fn push(&mut self, view: &View, past: &Recent<'_, Components>) {
        let mut numbers = SVector::<f32, HEIGHT>::zeros();
        view.column(|ago| past.ago(ago), numbers.as_mut_slice());
        let mut products = [numbers.norm_squared(); COLUMNS];
        let earlier = self.columns.recent();
        if !earlier.is_empty() {
            for (back, product) in products.iter_mut().enumerate().take(view.columns).skip(1) {
                *product = numbers.dot(&earlier.ago(back * view.step - 1).numbers);
            }
        }
        self.columns.push(Column { numbers, products });
    }

    /// Writes the lower triangle of log(I + H Hᵀ / (columns · σ)), scaled so that its dot products
    /// are half the matrix's. With K = HᵀH that is H f(K) Hᵀ, so the eigenproblem is only K's.
    pub fn logarithm(&mut self, view: &View, out: &mut [f32]) {
        let columns = self.columns.recent();
        let column = |back: usize| columns.ago(back * view.step);
        let inner = SMatrix::<f64, COLUMNS, COLUMNS>::from_fn(|i, j| {
            if i.max(j) < view.columns { column(i.min(j)).products[i.abs_diff(j)].into() } else { 0.0 }
        });
        let eigen = inner.try_symmetric_eigen(1e-7, 200).filter(|eigen| eigen.eigenvectors.sum().is_finite());
        let Some(eigen) = eigen else { return out.fill(0.0) };
        let floor = view.sigma * view.columns as f32;
        self.arch.dispatch(
            #[inline(always)]
            || {
                let mut root = [[0f32; HEIGHT]; COLUMNS];
                for (k, root) in root.iter_mut().enumerate() {
                    let value = (eigen.eigenvalues[k] as f32).max(1e-3 * floor);
                    let weight = ((value / floor).ln_1p() / value).sqrt();
                    for back in 0..view.columns {
                        let weight = weight * eigen.eigenvectors[(back, k)] as f32;
                        for (sum, number) in root.iter_mut().zip(column(back).numbers.as_slice()) {
                            *sum += weight * number;
                        }
                    }
                }
                let mut start = 0;
                for row in 0..view.height() {
                    let mut sums = [0f32; HEIGHT];
                    for root in &root {
                        sums.iter_mut().zip(root).for_each(|(sum, number)| *sum += root[row] * number);
                    }
                    sums[row] *= std::f32::consts::FRAC_1_SQRT_2;
                    out[start..=start + row].copy_from_slice(&sums[..=row]);
                    start += row + 1;
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The window after many slides, against the logarithm of the whole matrix.
    #[test]
    fn a_sliding_window_agrees_with_the_dense_logarithm() {
        let view =
            View { first: 2, components: 5, rows: 4, lag: 3, columns: 7, step: 2, change: 2.0, sigma: 0.01 };
        let figure = |at: usize| -> Components {
            std::array::from_fn(|i| ((at % 9973 * (i + 1)) as f32 * 0.07).sin() / 2.0)
        };
        let (mut past, mut sliding) = (Past::new(view.depth()), Sliding::new(&view));
        const LAST: usize = 20_000;
        for at in 0..=LAST {
            past.push(figure(at));
            sliding.push(&view, &past.recent());
        }
        let mut fast = vec![0.0; view.features()];
        sliding.logarithm(&view, &mut fast);

        let recent: Vec<Components> = (0..=view.reach()).map(|ago| figure(LAST - ago)).collect();
        let mut hankel = DMatrix::<f32>::zeros(view.height(), view.columns);
        for (back, mut column) in hankel.column_iter_mut().enumerate() {
            view.column(|ago| &recent[back * view.step + ago], column.as_mut_slice());
        }
        let hankel = hankel.map(f64::from);
        let gram = &hankel * hankel.transpose() / (view.columns as f64 * f64::from(view.sigma));
        let dense = Eigen::new(&gram).unwrap().map(&|w| w.max(0.0).ln_1p());
        let mut fast = fast.into_iter();
        for (row, column) in (0..view.height()).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let expected = dense[(row, column)] * if row == column { 0.5f64.sqrt() } else { 1.0 };
            assert!((f64::from(fast.next().unwrap()) - expected).abs() < 1e-3, "{row}, {column}");
        }
    }
}
