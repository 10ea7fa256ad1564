//! Trains multi-class SVMs with LIBSVM's solver.

use itertools::Itertools;
use libsvm_rs::cache::Qfloat;
use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::geometry::dense;
use crate::recognizer::trajectory::{Duel, Machine};

/// LIBSVM's usual stopping tolerance.
const TOLERANCE: f64 = 1e-3;

/// An SVM on a kernel, which may be indefinite. Its inputs are a sample's kernel values with the
/// training samples.
pub(super) fn on_kernel(kernel: &DMatrix<f64>, labels: &[usize], penalty: f64) -> Machine {
    one_against_one(labels, penalty, |classes, members| {
        let entry = |a: usize, b: usize| kernel[(members[a], members[b])];
        let (weights, bias) = solve(entry, &signs(labels, members, classes), penalty);
        let support = members.iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
        Duel {
            classes,
            weights: support.map(|(&member, weight)| (member, weight as f32)).collect(),
            bias: bias as f32,
        }
    })
}

/// A linear SVM on proximities, a column for each sample: the pairwise proximity function SVM.
/// C does not depend on their scale or number.
pub(super) fn on_proximities(proximities: &DMatrix<f64>, labels: &[usize], penalty: f64) -> Machine {
    let centre = proximities.column_mean();
    let mut centred = proximities.clone();
    centred.column_iter_mut().for_each(|mut column| column -= &centre);
    let spread = (centred.norm_squared() / labels.len() as f64).max(1e-12);
    one_against_one(labels, penalty, |classes, members| {
        let samples = centred.select_columns(members);
        let kernel = dense::outer(dense::view(&samples).transpose()) / spread;
        let (weights, bias) = solve(|a, b| kernel[(a, b)], &signs(labels, members, classes), penalty);
        let normal = samples * DVector::from(weights) / spread;
        let weights = normal.iter().map(|&weight| weight as f32).enumerate().collect();
        Duel { classes, weights, bias: (bias - normal.dot(&centre)) as f32 }
    })
}

/// Has `duel` decide between each two classes that occur, given their samples.
fn one_against_one(
    labels: &[usize],
    penalty: f64,
    duel: impl Fn([usize; 2], &[usize]) -> Duel + Sync,
) -> Machine {
    libsvm_rs::set_quiet(true);
    let pairs: Vec<(usize, usize)> =
        labels.iter().copied().sorted().dedup().collect_vec().into_iter().tuple_combinations().collect();
    let duels = pairs.into_par_iter().map(|(first, second)| {
        duel(
            [first, second],
            &labels.iter().positions(|&label| label == first || label == second).collect_vec(),
        )
    });
    Machine { duels: duels.collect(), penalty }
}

fn signs(labels: &[usize], members: &[usize], [first, _]: [usize; 2]) -> Vec<i8> {
    members.iter().map(|&member| if labels[member] == first { 1 } else { -1 }).collect()
}

/// Solves one two-class problem, for each sample's signed weight and the bias.
fn solve(kernel: impl Fn(usize, usize) -> f64, signs: &[i8], penalty: f64) -> (Vec<f64>, f64) {
    let size = signs.len();
    let entries =
        DMatrix::from_fn(size, size, |a, b| (f64::from(signs[a] * signs[b]) * kernel(a, b)) as Qfloat);
    let matrix =
        Box::new(Signed { diagonal: entries.diagonal().iter().map(|&one| one.into()).collect(), entries });
    let (mut weights, linear) = (vec![0.0; size], vec![-1.0; size]);
    let variant = SolverVariant::Standard;
    let solution =
        Solver::solve(variant, size, matrix, &linear, signs, &mut weights, penalty, penalty, TOLERANCE, true);
    weights.iter_mut().zip(signs).for_each(|(weight, &sign)| *weight *= f64::from(sign));
    (weights, -solution.rho)
}

/// The solver's matrix Q, held whole: the kernel times both samples' signs.
struct Signed {
    entries: DMatrix<Qfloat>,
    diagonal: Vec<f64>,
}

impl QMatrix for Signed {
    fn get_q(&mut self, column: usize, _: usize) -> &[Qfloat] {
        &self.entries.as_slice()[column * self.diagonal.len()..][..self.diagonal.len()]
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, a: usize, b: usize) {
        self.entries.swap_rows(a, b);
        self.entries.swap_columns(a, b);
        self.diagonal.swap(a, b);
    }
}
