//! Trains multi-class SVMs with LIBSVM's solver.

use itertools::Itertools;
use libsvm_rs::cache::Qfloat;
use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::geometry::dense;
use crate::recognizer::clips::svm::{BinaryClassifier, Svm, Weights};

/// LIBSVM's usual stopping tolerance.
const TOLERANCE: f64 = 1e-3;

/// An SVM on a kernel, which may be indefinite. Its inputs are a sample's kernel values with the
/// training samples.
pub(super) fn on_kernel(kernel: &DMatrix<f64>, labels: &[usize], penalty: f64) -> Svm {
    one_against_one(labels, penalty, |classes, members| {
        let column = |b: usize| members.iter().map(|&member| kernel[(member, members[b])]).collect();
        let diagonal = members.iter().map(|&member| kernel[(member, member)]).collect();
        let (weights, bias) = solve(&column, diagonal, &signs(labels, members, classes), penalty);
        let support = members.iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
        BinaryClassifier {
            classes,
            weights: Weights::Sparse(support.map(|(&member, weight)| (member, weight as f32)).collect()),
            bias: bias as f32,
        }
    })
}

/// A linear SVM on proximities, a column for each sample: the pairwise proximity function SVM.
/// C does not depend on their scale or number.
pub(super) fn on_proximities(proximities: &DMatrix<f64>, labels: &[usize], penalty: f64) -> Svm {
    let centre = proximities.column_mean();
    let mut centred = proximities.clone();
    centred.column_iter_mut().for_each(|mut column| column -= &centre);
    let spread = (centred.norm_squared() / labels.len() as f64).max(1e-12);
    one_against_one(labels, penalty, |classes, members| {
        let samples = centred.select_columns(members);
        let rows = dense::view(&samples).transpose();
        let column =
            |b: usize| (dense::product(rows, dense::view(&samples).subcols(b, 1)) / spread).data.into();
        let diagonal = samples.column_iter().map(|sample| sample.norm_squared() / spread).collect();
        let (weights, bias) = solve(&column, diagonal, &signs(labels, members, classes), penalty);
        let normal = samples * DVector::from(weights) / spread;
        let weights = Weights::Dense(normal.iter().map(|&weight| weight as f32).collect());
        BinaryClassifier { classes, weights, bias: (bias - normal.dot(&centre)) as f32 }
    })
}

/// Has `binary` decide between each two classes that occur, given their samples.
fn one_against_one(
    labels: &[usize],
    penalty: f64,
    binary: impl Fn([usize; 2], &[usize]) -> BinaryClassifier + Sync,
) -> Svm {
    libsvm_rs::set_quiet(true);
    let classes: Vec<(usize, usize)> =
        labels.iter().copied().sorted().dedup().collect_vec().into_iter().tuple_combinations().collect();
    let pairs = classes.into_par_iter().map(|(first, second)| {
        binary(
            [first, second],
            &labels.iter().positions(|&label| label == first || label == second).collect_vec(),
        )
    });
    Svm { pairs: pairs.collect(), penalty }
}

fn signs(labels: &[usize], members: &[usize], [first, _]: [usize; 2]) -> Vec<i8> {
    members.iter().map(|&member| if labels[member] == first { 1 } else { -1 }).collect()
}

/// Solves one two-class problem, given its kernel's columns and diagonal, for each sample's signed
/// weight and the bias.
fn solve(
    kernel: &dyn Fn(usize) -> Vec<f64>,
    diagonal: Vec<f64>,
    signs: &[i8],
    penalty: f64,
) -> (Vec<f64>, f64) {
    const SHRINKING: bool = false;
    let size = signs.len();
    let matrix = Box::new(Signed { kernel, signs, diagonal, columns: vec![None; size] });
    let (mut weights, linear) = (vec![0.0; size], vec![-1.0; size]);
    let variant = SolverVariant::Standard;
    let solution = Solver::solve(
        variant,
        size,
        matrix,
        &linear,
        signs,
        &mut weights,
        penalty,
        penalty,
        TOLERANCE,
        SHRINKING,
    );
    weights.iter_mut().zip(signs).for_each(|(weight, &sign)| *weight *= f64::from(sign));
    (weights, -solution.rho)
}

/// The solver's matrix Q: the kernel times both samples' signs. The solver asks for few columns but
/// those of the support vectors, so each is computed when it is first needed.
struct Signed<'a> {
    kernel: &'a dyn Fn(usize) -> Vec<f64>,
    signs: &'a [i8],
    diagonal: Vec<f64>,
    columns: Vec<Option<Vec<Qfloat>>>,
}

impl QMatrix for Signed<'_> {
    fn get_q(&mut self, column: usize, _: usize) -> &[Qfloat] {
        self.columns[column].get_or_insert_with(|| {
            let signed = |(value, sign): (f64, &i8)| (f64::from(sign * self.signs[column]) * value) as Qfloat;
            (self.kernel)(column).into_iter().zip(self.signs).map(signed).collect()
        })
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, _: usize, _: usize) {
        unreachable!("only shrinking reorders the samples");
    }
}
