//! Every take against every other, computed once, and the SVMs and choices that follow from that.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::{Sample, median, svm};
use crate::geometry::fixed_rank::{Alignment, Metric, pairwise};
use crate::recognizer::trajectory::{Machine, Rule, dissimilarity, winner};
use crate::training::Progress;

/// The values of C that are tried, in order of preference.
const PENALTIES: [f64; 3] = [100.0, 10.0, 1.0];
/// How many folds choose σ and C.
const FOLDS: usize = 5;

/// The dissimilarities of some samples under one alignment.
pub(super) struct Study<'a> {
    pub alignment: Alignment,
    pub samples: Vec<&'a Sample>,
    /// Each sample's cost against itself.
    pub own_costs: Vec<f64>,
    distances: DMatrix<f64>,
}

/// An SVM over some of a study's samples.
pub(super) struct Lesson {
    pub machine: Machine,
    /// τ: the median dissimilarity of two of them.
    pub scale: f64,
}

/// What cross-validation preferred.
pub(super) struct Choice {
    /// An index into the studies.
    pub study: usize,
    pub penalty: f64,
    /// Each sample that was held out, and the class that it then got.
    pub answers: Vec<(usize, usize)>,
}

impl<'a> Study<'a> {
    pub(super) fn new(
        metric: Metric,
        alignment: Alignment,
        samples: Vec<&'a Sample>,
        progress: &dyn Progress,
    ) -> Self {
        let trajectories = samples.iter().map(|sample| &sample.trajectory).collect_vec();
        let costs = pairwise(metric, alignment, &trajectories, || progress.step());
        let distances = costs.map_with_location(|a, b, cost| {
            dissimilarity(
                alignment,
                cost,
                [a, b].map(|one| costs[(one, one)]),
                [a, b].map(|one| trajectories[one].len()),
            )
        });
        Self { alignment, samples, own_costs: costs.diagonal().as_slice().to_vec(), distances }
    }

    /// Trains on these samples, once for each C.
    pub(super) fn teach(&self, taught: &[usize], penalties: &[f64]) -> Vec<Lesson> {
        let apart = taught.iter().tuple_combinations().map(|(&a, &b)| self.distances[(a, b)]);
        let scale = median(apart.map(|far| far as f32).filter(|&far| far > 0.0)).map_or(1.0, f64::from);
        let input =
            |a: usize, b: usize| Rule::input(self.alignment, self.distances[(taught[a], taught[b])] / scale);
        let inputs = DMatrix::from_fn(taught.len(), taught.len(), input);
        let labels = taught.iter().map(|&sample| self.samples[sample].label).collect_vec();
        let train = match self.alignment {
            Alignment::Gak { .. } => svm::on_kernel,
            Alignment::Dtw => svm::on_proximities,
        };
        penalties.iter().map(|&penalty| Lesson { machine: train(&inputs, &labels, penalty), scale }).collect()
    }

    /// The class, among those taught, of each tested sample.
    pub(super) fn answers(&self, taught: &[usize], lesson: Lesson, tested: &[usize]) -> Vec<usize> {
        let known = taught.iter().map(|&sample| self.samples[sample].label).sorted().dedup().collect_vec();
        let (rule, classes) = (Rule::Svm(lesson.machine), known.last().map_or(0, |last| last + 1));
        let answer = |&sample: &usize| {
            let distances =
                taught.iter().map(|&other| self.distances[(other, sample)] / lesson.scale).collect_vec();
            let values = rule.values(self.alignment, &distances, classes);
            known[winner(&known.iter().map(|&class| values[class]).collect_vec())]
        };
        tested.iter().map(answer).collect()
    }
}

/// Chooses among studies of the same samples, and C, by cross-validation within `among`.
/// The earlier wins a tie.
pub(super) fn choose(studies: &[Study<'_>], among: &[usize]) -> Choice {
    let samples = &studies[0].samples;
    let folds = folds(samples, among);
    let choices = studies.iter().enumerate().flat_map(|(index, study)| {
        let mut choices = PENALTIES.map(|penalty| Choice { study: index, penalty, answers: Vec::new() });
        for (taught, tested) in &folds {
            for (choice, lesson) in choices.iter_mut().zip(study.teach(taught, &PENALTIES)) {
                choice.answers.extend(tested.iter().copied().zip(study.answers(taught, lesson, tested)));
            }
        }
        choices
    });
    let errors =
        |choice: &Choice| choice.answers.iter().filter(|&&(one, class)| samples[one].label != class).count();
    choices.min_by_key(errors).expect("there is a study")
}

/// Folds that keep subjects apart or, with a single subject, that deal out each class's samples.
/// A sample is tested only where its class is taught.
fn folds(samples: &[&Sample], among: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let subjects = among.iter().map(|&sample| samples[sample].subject).unique().collect_vec();
    let by_class = among.iter().copied().sorted_by_key(|&sample| samples[sample].label).enumerate();
    let dealt = by_class.map(|(turn, sample)| {
        match subjects.iter().position(|&one| one == samples[sample].subject) {
            Some(subject) if subjects.len() > 1 => (sample, subject % FOLDS),
            _ => (sample, turn % FOLDS),
        }
    });
    let dealt = dealt.collect_vec();
    let fold = |fold: usize| {
        let side = |tested: bool| dealt.iter().filter(move |one| (one.1 == fold) == tested).map(|one| one.0);
        let taught = side(false).collect_vec();
        let is_taught =
            |&sample: &usize| taught.iter().any(|&other| samples[other].label == samples[sample].label);
        let tested = side(true).filter(is_taught).collect_vec();
        (!tested.is_empty()).then_some((taught, tested))
    };
    (0..FOLDS).filter_map(fold).collect()
}
