//! One class's n × n matrix, applied to a column while each of its numbers is read from memory once.
//!
//! This is nearly all of a live decision's time, and memory bounds it.

use nalgebra::DMatrix;
use pulp::{Arch, Simd, WithSimd};

use crate::geometry::dense::{Cholesky, FactorError};
use crate::geometry::lanes::{CacheLines, LANES, Lanes, add_product, total};

/// The columns that are read together.
const PANEL: usize = 4;

/// A symmetric matrix A, held as one upper triangle T: panel by panel, and within a panel from the
/// top, one line of each column in turn.
pub(super) struct Form {
    lines: CacheLines,
    panels: usize,
    /// Whether A = T Tᵀ. Otherwise A = T + Tᵀ.
    factored: bool,
}

/// The lines in each column of a panel.
const fn height(panel: usize) -> usize {
    panel * PANEL / LANES + 1
}

impl Form {
    pub fn symmetric(mut matrix: DMatrix<f64>) -> Self {
        (0..matrix.nrows()).for_each(|i| matrix[(i, i)] *= 0.5);
        Self::pack(&matrix, false)
    }

    /// For a matrix with no eigenvalue below 1, whose inverse is needed too.
    pub fn factored(mut matrix: DMatrix<f64>) -> Result<Self, FactorError> {
        // With rows and columns in reverse order, the lower factor is the upper one.
        matrix.as_mut_slice().reverse();
        let mut upper = Cholesky::new(matrix)?.lower().clone();
        upper.as_mut_slice().reverse();
        Ok(Self::pack(&upper, true))
    }

    fn pack(upper: &DMatrix<f64>, factored: bool) -> Self {
        let size = upper.nrows();
        let panels = size.div_ceil(PANEL);
        let mut lines = CacheLines::zeros((0..panels).map(|panel| PANEL * height(panel)).sum());
        let mut first = 0;
        for (panel, columns) in upper.as_slice().chunks(PANEL * size).enumerate() {
            for (k, column) in columns.chunks(size).enumerate() {
                for (i, &entry) in column[..=panel * PANEL + k].iter().enumerate() {
                    lines[first + i / LANES * PANEL + k][i % LANES] = entry as f32;
                }
            }
            first += PANEL * height(panel);
        }
        Self { lines, panels, factored }
    }

    /// y = A x. Returns xᵀA⁻¹x if the form is factored. The three vectors are padded with zeros to
    /// the same whole lines.
    pub fn apply(&self, x: &[Lanes], y: &mut [Lanes], scratch: &mut [Lanes]) -> Option<f32> {
        y.fill([0.0; LANES]);
        Arch::new().dispatch(Apply { form: self, x, y, scratch })
    }
}

struct Apply<'a> {
    form: &'a Form,
    x: &'a [Lanes],
    y: &'a mut [Lanes],
    scratch: &'a mut [Lanes],
}

impl WithSimd for Apply<'_> {
    type Output = Option<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<f32> {
        if self.form.factored {
            return Some(self.factored(simd));
        }
        self.symmetric(simd);
        None
    }
}

impl Apply<'_> {
    #[inline(always)]
    fn symmetric<S: Simd>(self, simd: S) {
        let Self { form, x, y, .. } = self;
        let mut rest: &[[Lanes; PANEL]] = form.lines.as_chunks().0;
        for number in 0..form.panels {
            let panel;
            (panel, rest) = rest.split_at(height(number));
            let dots = sweep(simd, panel, x, y, x.as_flattened().as_chunks().0[number]);
            let own = &mut y.as_flattened_mut().as_chunks_mut::<PANEL>().0[number];
            own.iter_mut().zip(dots).for_each(|(y, dot)| *y += dot);
        }
    }

    /// Finds Tᵀx and solves T w = x in one sweep of a panel, and adds T Tᵀx in another, from the cache.
    #[inline(always)]
    fn factored<S: Simd>(self, simd: S) -> f32 {
        let Self { form, x, y, scratch: unsolved } = self;
        unsolved.copy_from_slice(x);
        let (mut rest, mut square): (&[[Lanes; PANEL]], _) = (form.lines.as_chunks().0, 0.0);
        for number in (0..form.panels).rev() {
            let panel;
            (rest, panel) = rest.split_at(rest.len() - height(number));
            let (corner, lane) = (&panel[panel.len() - 1], number * PANEL % LANES);
            let mut w: [f32; PANEL] = unsolved.as_flattened().as_chunks().0[number];
            for k in (0..PANEL).rev() {
                // Only a column of padding has a diagonal below 1.
                w[k] *= corner[k][lane + k].max(1.0).recip();
                square += w[k] * w[k];
                for above in 0..k {
                    w[above] -= corner[k][lane + above] * w[k];
                }
            }
            let dots = sweep(simd, panel, x, unsolved, w.map(|w| -w));
            for (columns, y) in panel.iter().zip(y.iter_mut()) {
                for k in 0..PANEL {
                    add_product(simd, y, &columns[k], &[dots[k]; LANES]);
                }
            }
        }
        square
    }
}

/// Adds a panel's columns, so many times each, to `sum`, and returns their products with `x`.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    panel: &[[Lanes; PANEL]],
    x: &[Lanes],
    sum: &mut [Lanes],
    times: [f32; PANEL],
) -> [f32; PANEL] {
    let mut dots = [[0.0; LANES]; PANEL];
    for ((columns, x), sum) in panel.iter().zip(x).zip(sum) {
        let mut line = *sum;
        for k in 0..PANEL {
            add_product(simd, &mut line, &columns[k], &[times[k]; LANES]);
            add_product(simd, &mut dots[k], &columns[k], x);
        }
        *sum = line;
    }
    [total(simd, &dots[0]), total(simd, &dots[1]), total(simd, &dots[2]), total(simd, &dots[3])]
}
