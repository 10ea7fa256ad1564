//! Every take against every other, computed once, and the SVMs and choices that follow from that.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::shapes::ShapedTake;
use super::svm;
use crate::geometry::fixed_rank::{Alignment, Metric, pairwise};
use crate::recognizer::clips::svm::{Svm, winner};
use crate::recognizer::clips::trajectory::{Decision, dissimilarity};
use crate::training::progress::Progress;
use crate::training::quantile::median;
use crate::training::sampling::InnerFolds;

/// The values of C that are tried, in order of preference.
const PENALTIES: [f64; 3] = [100.0, 10.0, 1.0];
/// How many folds choose σ and C.
const FOLDS: usize = 5;

/// The dissimilarities of some takes under one alignment.
pub(super) struct DistanceMatrix<'a> {
    pub alignment: Alignment,
    pub takes: Vec<&'a ShapedTake>,
    /// Each take's cost against itself.
    pub own_costs: Vec<f64>,
    distances: DMatrix<f64>,
}

/// An SVM over some of a matrix's takes.
pub(super) struct ScaledSvm {
    pub svm: Svm,
    /// τ: the median dissimilarity of two of them.
    pub scale: f64,
}

/// What cross-validation preferred.
pub(super) struct Choice {
    /// An index into the matrices.
    pub matrix: usize,
    pub penalty: f64,
    /// Each take that was held out, and the class that it then got.
    pub answers: Vec<(usize, usize)>,
}

impl<'a> DistanceMatrix<'a> {
    pub(super) fn new(
        metric: Metric,
        alignment: Alignment,
        takes: Vec<&'a ShapedTake>,
        progress: &dyn Progress,
    ) -> Self {
        let trajectories = takes.iter().map(|take| &take.trajectory).collect_vec();
        let costs = pairwise(metric, alignment, &trajectories, || progress.step());
        let distances = costs.map_with_location(|a, b, cost| {
            dissimilarity(
                alignment,
                cost,
                [a, b].map(|one| costs[(one, one)]),
                [a, b].map(|one| trajectories[one].len()),
            )
        });
        Self { alignment, takes, own_costs: costs.diagonal().as_slice().to_vec(), distances }
    }

    /// Trains on these takes, once for each C.
    pub(super) fn fit(&self, taught: &[usize], penalties: &[f64]) -> Vec<ScaledSvm> {
        let apart = taught.iter().tuple_combinations().map(|(&a, &b)| self.distances[(a, b)]);
        let scale = median(apart.map(|far| far as f32).filter(|&far| far > 0.0)).map_or(1.0, f64::from);
        let input = |a: usize, b: usize| {
            Decision::input(self.alignment, self.distances[(taught[a], taught[b])] / scale)
        };
        let inputs = DMatrix::from_fn(taught.len(), taught.len(), input);
        let labels = taught.iter().map(|&take| self.takes[take].label).collect_vec();
        let train = match self.alignment {
            Alignment::Gak { .. } => svm::on_kernel,
            Alignment::Dtw => svm::on_proximities,
        };
        penalties.iter().map(|&penalty| ScaledSvm { svm: train(&inputs, &labels, penalty), scale }).collect()
    }

    /// The class, among those taught, of each tested take.
    pub(super) fn answers(&self, taught: &[usize], fitted: ScaledSvm, tested: &[usize]) -> Vec<usize> {
        let known = taught.iter().map(|&take| self.takes[take].label).sorted().dedup().collect_vec();
        let (decision, classes) = (Decision::Svm(fitted.svm), known.last().map_or(0, |last| last + 1));
        let answer = |&take: &usize| {
            let distances =
                taught.iter().map(|&other| self.distances[(other, take)] / fitted.scale).collect_vec();
            let values = decision.values(self.alignment, &distances, classes);
            known[winner(&known.iter().map(|&class| values[class]).collect_vec())]
        };
        tested.iter().map(answer).collect()
    }
}

/// Chooses among matrices of the same takes, and C, by cross-validation within `among`.
/// The earlier wins a tie.
pub(super) fn choose(matrices: &[DistanceMatrix<'_>], among: &[usize]) -> Choice {
    let takes = &matrices[0].takes;
    let folds = folds(takes, among);
    let choices = matrices.iter().enumerate().flat_map(|(index, matrix)| {
        let mut choices = PENALTIES.map(|penalty| Choice { matrix: index, penalty, answers: Vec::new() });
        for (taught, tested) in &folds {
            for (choice, fitted) in choices.iter_mut().zip(matrix.fit(taught, &PENALTIES)) {
                choice.answers.extend(tested.iter().copied().zip(matrix.answers(taught, fitted, tested)));
            }
        }
        choices
    });
    let errors =
        |choice: &Choice| choice.answers.iter().filter(|&&(one, class)| takes[one].label != class).count();
    choices.min_by_key(errors).expect("there is a matrix")
}

/// The training and test takes of each fold. A take is tested only where its class is taught.
fn folds(takes: &[&ShapedTake], among: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let labelled = among.iter().map(|&take| (takes[take].label, takes[take].subject)).collect_vec();
    let folds = InnerFolds::of(&labelled, FOLDS);
    let by_class = (0..among.len()).sorted_by_key(|&place| labelled[place].0).collect_vec();
    let fold = |fold: usize| {
        let side = |tested: bool| {
            let places = by_class.iter().filter(|&&place| (folds.of_takes[place] == fold) == tested);
            places.map(|&place| among[place]).collect_vec()
        };
        let (taught, mut tested) = (side(false), side(true));
        tested.retain(|&take| taught.iter().any(|&other| takes[other].label == takes[take].label));
        (!tested.is_empty()).then_some((taught, tested))
    };
    (0..FOLDS).filter_map(fold).collect()
}
