//! A Gram matrix that slides along a stream, and its divergences from class means.

mod products;

use nalgebra::DMatrix;

use self::products::{FIRST_FORM, HALF_KERNEL, KERNEL, Products};
use super::bank::Pencil;
use super::distance::unsettled;
use super::triangles::{self, STRIP, triangle};
use super::{Bank, Divergence, Metric, SpdError};
use crate::geometry::dense::{self, EigenSolver, MatMut, MatRef, view, view_mut};
use crate::geometry::lanes::{CacheLines, LANES};

/// Below this ‖HᵀH‖_F, single precision cannot tell the samples from zeros.
const MOTIONLESS: f64 = 1e-30;

/// The Gram matrix X = I + c H Hᵀ of the latest samples of a stream.
///
/// Every call takes the [`Bank`] that the window was made for. Nothing allocates after [`Window::new`].
pub struct Window {
    products: Products,
    /// A packed triangle, to be factorised.
    work: CacheLines,
    /// One figure for each lane of the products.
    figures: Vec<[f64; LANES]>,
    spectrum: Eigenproblem,
    /// HᵀU, for AIRM.
    turned: Vec<f32>,
}

impl Window {
    /// An empty window that holds so many samples, or enough for one column if that is more.
    pub fn new(bank: &Bank, samples: usize) -> Self {
        Self::thinned(bank, samples, 1)
    }

    /// As [`new`](Self::new), but H has only every `step`th column of the stream. Columns overlap, so
    /// with a step of up to the block rows, no sample is left out.
    pub fn thinned(bank: &Bank, samples: usize, step: usize) -> Self {
        let columns = samples.saturating_sub(bank.hankel.rows) / step + 1;
        let products = Products::new(bank, columns, step);
        let rank = bank.pencils.iter().map(|pencil| pencil.basis.nrows()).max().unwrap_or(0);
        Self {
            work: CacheLines::zeros(triangle(columns)),
            figures: vec![[0.0; LANES]; products.groups().count()],
            spectrum: Eigenproblem::new(if bank.metric == Metric::Jbld { 1 } else { columns }),
            turned: vec![0.0; rank * columns.next_multiple_of(STRIP)],
            products,
        }
    }

    /// Takes the next sample, of finite numbers whose squares `f32` can hold, and drops the oldest.
    /// The work is put off until the next [`Window::score`].
    ///
    /// # Panics
    /// If the sample is not as wide as the bank's.
    pub fn push(&mut self, sample: &[f32]) {
        self.products.push(sample);
    }

    /// Forgets every sample.
    pub fn clear(&mut self) {
        self.products.clear();
    }

    /// The columns that H has now. With none, X is the identity.
    pub fn columns(&self) -> usize {
        self.products.columns()
    }

    /// Writes the divergence from each mean, and returns that from the identity. The least is exact;
    /// under AIRM others may be bounds.
    pub fn score(&mut self, bank: &Bank, out: &mut [Divergence]) -> Result<f64, SpdError> {
        self.products.update(bank);
        let norm = self.products.kernel_norm();
        if !norm.is_finite() {
            return Err(SpdError::NotFinite);
        }
        let scale = if norm > MOTIONLESS { 1.0 / (norm * bank.hankel.sigma) } else { 0.0 };
        let own = match bank.metric {
            Metric::Jbld => self.by_determinants(bank, scale, out),
            _ => self.by_traces(bank, scale, out)?,
        };
        while let Some(class) = unsettled(out) {
            out[class] = Divergence { value: self.airm(&bank.pencils[class], scale), bound: false };
        }
        out.iter_mut().for_each(|divergence| divergence.value = divergence.value.max(0.0));
        Ok(own.max(0.0))
    }

    /// JBLD = size(M) + log det(I + c Hᵀ(M + I)⁻¹H) − ½ log det(I + c HᵀH).
    fn by_determinants(&mut self, bank: &Bank, scale: f64, out: &mut [Divergence]) -> f64 {
        let columns = self.columns();
        for (group, figures) in self.products.groups().zip(&mut self.figures) {
            self.work[..group.len()].copy_from_slice(group);
            *figures = triangles::log_dets(&mut self.work, columns, scale as f32);
        }
        let log_dets = self.figures.as_flattened();
        let half = 0.5 * log_dets[KERNEL];
        for ((out, size), log_det) in out.iter_mut().zip(&bank.sizes).zip(&log_dets[FIRST_FORM..]) {
            *out = Divergence { value: size + log_det - half, bound: false };
        }
        log_dets[HALF_KERNEL] - half
    }

    /// With K = c HᵀH, log X is c H (log(I + K) / K) Hᵀ and I − X⁻¹ is c H (I + K)⁻¹ Hᵀ, so their
    /// traces with a form A are sums over the entries of HᵀA H:
    ///
    /// ```text
    /// LERM² = size(M) + size(X) − 2 tr(log X log M)
    /// KLDM  = size(M) + ½ [ c tr(HᵀM⁻¹H) − tr((I − X⁻¹) M) ]
    /// ```
    fn by_traces(&mut self, bank: &Bank, scale: f64, out: &mut [Divergence]) -> Result<f64, SpdError> {
        let (columns, kldm) = (self.columns(), bank.metric == Metric::Kldm);
        self.spectrum.decompose(&self.products, scale)?;
        let own = bank.metric.size_of_spectrum(&self.spectrum.values[..columns]);
        let weights = self.spectrum.map(columns, |w| match w {
            _ if kldm => scale / (1.0 + w),
            ..1e-12 => scale,
            _ => scale * w.ln_1p() / w,
        });
        for (group, sums) in self.products.groups().zip(&mut self.figures) {
            *sums = triangles::traces(group, weights);
        }
        let traces = self.figures.as_flattened();
        for (class, (out, size)) in out.iter_mut().zip(&bank.sizes).enumerate() {
            let trace = traces[FIRST_FORM + class];
            let rest = if kldm {
                0.5 * (scale * self.products.inverse_trace(class) - trace)
            } else {
                own - 2.0 * trace
            };
            *out = Divergence { value: size + rest, bound: bank.metric == Metric::Airm };
        }
        Ok(own)
    }

    /// AIRM² from one mean, with all the nodes of its integral side by side.
    fn airm(&mut self, pencil: &Pencil, scale: f64) -> f64 {
        let (columns, rank) = (self.columns(), pencil.basis.nrows());
        let shares = pencil.shares.map(|share| share as f32);
        for i in 0..columns {
            for j in 0..=i {
                let product = self.products.kernel_by_age(i, j);
                self.work[triangle(i) + j] = shares.map(|share| share * product);
            }
        }
        if columns > 0 && rank > 0 {
            let stride = columns.next_multiple_of(STRIP);
            let turned = MatMut::from_column_major_slice_mut(&mut self.turned[..stride * rank], stride, rank);
            let turned = turned.subrows_mut(0, columns).transpose_mut();
            dense::set_product_f32(turned, view(&pencil.basis), self.products.hankel());
            triangles::weighted_products(&mut self.work, columns, &self.turned, &pencil.deficits);
        }
        let log_dets = triangles::log_dets(&mut self.work, columns, scale as f32);
        let log_det_x: f64 = self.spectrum.values[..columns].iter().map(|w| w.ln_1p()).sum();
        let gap = |lane: usize| pencil.at_rest[lane] + log_dets[lane] - pencil.shares[lane] * log_det_x;
        (0..LANES).map(|lane| pencil.weights[lane] * gap(lane)).sum()
    }
}

/// The eigenproblem of c HᵀH, and room for it.
struct Eigenproblem {
    solver: EigenSolver,
    matrix: DMatrix<f64>,
    values: Vec<f64>,
    vectors: DMatrix<f64>,
}

impl Eigenproblem {
    fn new(columns: usize) -> Self {
        let matrix = DMatrix::zeros(columns, columns);
        Self {
            solver: EigenSolver::new(columns),
            values: vec![0.0; columns],
            vectors: matrix.clone(),
            matrix,
        }
    }

    fn decompose(&mut self, products: &Products, scale: f64) -> Result<(), SpdError> {
        let size = products.columns();
        for i in 0..size {
            for j in 0..=i {
                self.matrix[(i, j)] = scale * f64::from(products.kernel(i, j));
            }
        }
        let (values, vectors) = (&mut self.values[..size], view_mut(&mut self.vectors));
        let matrix = view(&self.matrix).submatrix(0, 0, size, size);
        self.solver.solve(matrix, values, vectors.submatrix_mut(0, 0, size, size))?;
        values.iter_mut().for_each(|w| *w = w.max(0.0));
        Ok(())
    }

    /// A matrix function that is not negative. It spends the eigenvectors.
    fn map(&mut self, size: usize, f: impl Fn(f64) -> f64) -> MatRef<'_, f64> {
        for (mut column, &w) in self.vectors.column_iter_mut().zip(&self.values[..size]) {
            column.rows_mut(0, size).scale_mut(f(w).sqrt());
        }
        self.matrix.fill(0.0);
        let root = view(&self.vectors).submatrix(0, 0, size, size);
        let out = view_mut(&mut self.matrix).submatrix_mut(0, 0, size, size);
        dense::add_product(out, 1.0, root, root.transpose());
        view(&self.matrix).submatrix(0, 0, size, size)
    }
}
