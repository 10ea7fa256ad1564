//! Dense linear algebra on nalgebra matrices, computed by faer on the calling thread.
//!
//! Operands are faer views, which transpose and slice for free: [`view`] makes one of a matrix, and
//! `MatRef::from_column_major_slice` of a slice. No public function that computes is generic, so faer's
//! kernels are compiled once, here.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::{matmul, triangular_inverse, triangular_solve};
use faer::traits::ComplexField;
use faer::{Accum, ColMut, ColRef, Conj, Par, RowRef};
pub use faer::{MatMut, MatRef};
use nalgebra::{DMatrix, DVector};

/// Why a matrix could not be factorised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FactorError {
    /// A Cholesky pivot was not positive.
    #[error("a matrix is not positive definite: pivot {0} is not positive")]
    Pivot(usize),
    /// The eigenvalue iteration failed, as it does on numbers that are not finite.
    #[error("the eigenvalues of a matrix did not converge")]
    Eigenvalues,
}

/// A matrix as an operand.
pub fn view<T>(matrix: &DMatrix<T>) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(matrix.data.as_slice(), matrix.nrows(), matrix.ncols())
}

/// A matrix as a destination.
pub fn view_mut<T>(matrix: &mut DMatrix<T>) -> MatMut<'_, T> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.data.as_mut_slice(), rows, columns)
}

/// Subtracts the mean column from every column, and returns that mean.
pub(crate) fn centre_columns(matrix: &mut DMatrix<f64>) -> DVector<f64> {
    let centre = matrix.column_mean();
    matrix.column_iter_mut().for_each(|mut column| column -= &centre);
    centre
}

/// A B.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.nrows(), b.ncols());
    add_product(view_mut(&mut out), 1.0, a, b);
    out
}

/// out += scale · A B.
pub fn add_product(out: MatMut<'_, f64>, scale: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul::matmul(out, Accum::Add, a, b, scale, Par::Seq);
}

/// out = A B, in single precision.
pub fn set_product_f32(out: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    matmul::matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// out += A B, in single precision.
pub(crate) fn add_product_f32(out: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    matmul::matmul(out, Accum::Add, a, b, 1.0, Par::Seq);
}

/// B ← A⁻¹ B for the positive definite A with this lower triangle, which is overwritten. In single precision.
pub(crate) fn solve_f32(mut a: MatMut<'_, f32>, mut b: MatMut<'_, f32>) -> Result<(), FactorError> {
    factorise(a.as_mut())?;
    triangular_solve::solve_lower_triangular_in_place(a.as_ref(), b.as_mut(), Par::Seq);
    triangular_solve::solve_upper_triangular_in_place(a.as_ref().transpose(), b, Par::Seq);
    Ok(())
}

/// Overwrites a lower triangle with its Cholesky factor.
fn factorise<T: ComplexField>(matrix: MatMut<'_, T>) -> Result<(), FactorError> {
    let mut scratch =
        MemBuffer::new(llt::cholesky_in_place_scratch::<T>(matrix.nrows(), Par::Seq, Default::default()));
    llt::cholesky_in_place(
        matrix,
        Default::default(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .map(drop)
    .map_err(|llt::LltError::NonPositivePivot { index }| FactorError::Pivot(index))
}

/// aᵀb, in single precision.
pub fn dot_f32(a: &[f32], b: &[f32]) -> f32 {
    matmul::dot::inner_prod(RowRef::from_slice(a), Conj::No, ColRef::from_slice(b), Conj::No)
}

/// A Aᵀ, for half the work of a product. Pass `a.transpose()` for AᵀA.
pub fn outer(a: MatRef<'_, f64>) -> DMatrix<f64> {
    symmetric_product(a, a.transpose())
}

/// A B where that is known to be symmetric, for half the work.
pub fn symmetric_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.nrows(), a.nrows());
    add_lower_product(view_mut(&mut out), 1.0, a, b);
    out.fill_upper_triangle_with_lower_triangle();
    out
}

/// out += scale · A B, on and below the diagonal only: with B = Aᵀ, the symmetric rank-k update.
pub fn add_lower_product(out: MatMut<'_, f64>, scale: f64, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    use BlockStructure::{Rectangular, TriangularLower};
    matmul::triangular::matmul(
        out,
        TriangularLower,
        Accum::Add,
        a,
        Rectangular,
        b,
        Rectangular,
        scale,
        Par::Seq,
    );
}

/// A positive definite matrix A as L Lᵀ, with L lower triangular.
#[derive(Clone, Debug)]
pub struct Cholesky {
    lower: DMatrix<f64>,
}

impl Cholesky {
    /// Factorises a symmetric matrix, of which only the lower triangle is read.
    pub fn new(mut matrix: DMatrix<f64>) -> Result<Self, FactorError> {
        factorise(view_mut(&mut matrix))?;
        matrix.fill_upper_triangle(0.0, 1);
        Ok(Self { lower: matrix })
    }

    /// L.
    pub fn lower(&self) -> &DMatrix<f64> {
        &self.lower
    }

    /// log det A.
    pub fn log_det(&self) -> f64 {
        2.0 * (0..self.lower.nrows()).map(|i| self.lower[(i, i)].ln()).sum::<f64>()
    }

    /// B ← L⁻¹ B.
    pub fn solve_lower(&self, b: MatMut<'_, f64>) {
        triangular_solve::solve_lower_triangular_in_place(view(&self.lower), b, Par::Seq);
    }

    /// B ← A⁻¹ B.
    pub fn solve(&self, mut b: MatMut<'_, f64>) {
        self.solve_lower(b.as_mut());
        triangular_solve::solve_upper_triangular_in_place(view(&self.lower).transpose(), b, Par::Seq);
    }

    /// L⁻¹.
    pub fn inverse_lower(&self) -> DMatrix<f64> {
        let mut out = DMatrix::zeros(self.lower.nrows(), self.lower.nrows());
        triangular_inverse::invert_lower_triangular(view_mut(&mut out), view(&self.lower), Par::Seq);
        out
    }

    /// A⁻¹.
    pub fn inverse(&self) -> DMatrix<f64> {
        use BlockStructure::{TriangularLower, TriangularUpper};
        let half = self.inverse_lower();
        let mut out = DMatrix::zeros(half.nrows(), half.nrows());
        matmul::triangular::matmul(
            view_mut(&mut out),
            TriangularLower,
            Accum::Replace,
            view(&half).transpose(),
            TriangularUpper,
            view(&half),
            TriangularLower,
            1.0,
            Par::Seq,
        );
        out.fill_upper_triangle_with_lower_triangle();
        out
    }
}

/// A symmetric matrix as V diag(values) Vᵀ.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues, rising.
    pub values: Vec<f64>,
    /// V: one unit eigenvector in each column.
    pub vectors: DMatrix<f64>,
}

impl Eigen {
    /// Decomposes a symmetric matrix, of which only the lower triangle is read.
    pub fn new(matrix: &DMatrix<f64>) -> Result<Self, FactorError> {
        let size = matrix.nrows();
        let mut eigen = Self { values: vec![0.0; size], vectors: DMatrix::zeros(size, size) };
        EigenSolver::new(size).solve(view(matrix), &mut eigen.values, view_mut(&mut eigen.vectors))?;
        Ok(eigen)
    }

    /// V diag(f(values)) Vᵀ: the matrix function f.
    pub fn map(&self, f: &dyn Fn(f64) -> f64) -> DMatrix<f64> {
        let mut scaled = self.vectors.clone();
        for (mut column, &value) in scaled.column_iter_mut().zip(&self.values) {
            column *= f(value);
        }
        symmetric_product(view(&scaled), view(&self.vectors).transpose())
    }
}

/// Scratch space for symmetric eigenproblems that must not allocate.
pub struct EigenSolver {
    scratch: MemBuffer,
}

impl EigenSolver {
    /// Room for matrices of up to `size` rows.
    pub fn new(size: usize) -> Self {
        let need = evd::self_adjoint_evd_scratch::<f64>(
            size,
            ComputeEigenvectors::Yes,
            Par::Seq,
            Default::default(),
        );
        Self { scratch: MemBuffer::new(need) }
    }

    /// Writes the rising eigenvalues and the eigenvectors of the matrix with this lower triangle.
    pub fn solve(
        &mut self,
        matrix: MatRef<'_, f64>,
        values: &mut [f64],
        vectors: MatMut<'_, f64>,
    ) -> Result<(), FactorError> {
        if values.is_empty() {
            return Ok(());
        }
        let diagonal: DiagMut<'_, f64> = ColMut::from_slice_mut(values).as_diagonal_mut();
        let stack = MemStack::new(&mut self.scratch);
        evd::self_adjoint_evd(matrix, diagonal, Some(vectors), Par::Seq, stack, Default::default())
            .map_err(|_| FactorError::Eigenvalues)
    }
}
