//! Fits and cross-validates Szczapa et al.'s classifier of clips.

use itertools::Itertools;
use rayon::prelude::*;

use super::distances::{DistanceMatrix, choose};
use super::shapes::{Plan, ShapedTake};
use crate::geometry::fixed_rank::{Alignment, Templates, mean};
use crate::recognizer::Settings;
use crate::recognizer::bank::Bank;
use crate::recognizer::clips::svm::{Svm, Weights, winner};
use crate::recognizer::clips::trajectory::{Decision, TrajectoryClassifier};
use crate::training::corpus::Corpus;
use crate::training::error::TrainError;
use crate::training::findings::{Finding, confusions};
use crate::training::progress::Progress;
use crate::training::quantile::median;
use crate::training::sampling::spread;

/// About the most takes that σ and C are chosen on. Each class keeps at least `FEWEST_TRIED`.
const MOST_TRIED: usize = 300;
const FEWEST_TRIED: usize = 5;
/// The most frames in a class mean.
const MOST_MEAN_FRAMES: f32 = 512.0;

/// The classifier, and the labels that it confuses.
pub(in crate::training) fn fit(
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(TrajectoryClassifier, Vec<Finding>), TrainError> {
    let plan = &Plan::new(corpus, settings)?;
    let takes = &plan.takes(corpus)?;
    if let Some(class) = (0..corpus.labels.len()).find(|&class| takes.iter().all(|one| one.label != class)) {
        return Err(TrainError::Data(format!("no take of {:?} has a usable frame", corpus.labels[class])));
    }
    let all = (0..takes.len()).collect_vec();
    let tried = tried(takes, &all).iter().map(|&take| &takes[take]).collect_vec();
    let mut matrices = matrices(plan, &tried, progress);
    let choice = choose(&matrices, &all[..tried.len()]);
    let mut matrix = matrices.swap_remove(choice.matrix);
    let findings =
        confusions(&choice.answers.iter().map(|&(take, class)| (tried[take].label, class)).collect_vec());
    if plan.means {
        return Ok((by_means(plan, matrix.alignment, &takes.iter().collect_vec()), findings));
    }
    if tried.len() < takes.len() {
        progress.stage("Aligning all takes", takes.len());
        matrix =
            DistanceMatrix::new(plan.shaper.metric(), matrix.alignment, takes.iter().collect(), progress);
    }
    let mut fitted = matrix.fit(&all, &[choice.penalty]).remove(0);
    let support = keep_support(&mut fitted.svm, takes.len());
    let classifier = TrajectoryClassifier {
        shaper: plan.shaper.clone(),
        alignment: matrix.alignment,
        smooth: plan.smooth,
        bank: Bank::new(support.iter().map(|&take| takes[take].trajectory.clone()).collect()),
        own_costs: support.iter().map(|&take| matrix.own_costs[take]).collect(),
        scale: fitted.scale,
        decision: Decision::Svm(fitted.svm),
        classes: takes.iter().map(|take| take.label).unique().count(),
    };
    Ok((classifier, findings))
}

/// For each fold of takes, the class that `fit` on its first list would give each take of its second, or
/// `None` if it has no usable frame. Takes are aligned with each other once, for all folds.
pub(in crate::training) fn cross_validate(
    corpus: &Corpus,
    settings: &Settings,
    folds: &[(Vec<usize>, Vec<usize>)],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Option<usize>>>, TrainError> {
    let plan = &Plan::new(corpus, settings)?;
    let takes = &plan.takes(corpus)?;
    let matrices = matrices(plan, &takes.iter().collect_vec(), progress);
    let place_of = |take: &usize| takes.binary_search_by_key(take, |one| one.take).ok();
    progress.stage("Testing folds", folds.len());
    let answers = folds.par_iter().map(|(taught, tested)| {
        let taught = taught.iter().filter_map(place_of).sorted().collect_vec();
        if taught.is_empty() {
            return vec![None; tested.len()];
        }
        let choice = choose(&matrices, &tried(takes, &taught));
        let (matrix, usable) = (&matrices[choice.matrix], tested.iter().filter_map(place_of).collect_vec());
        let answers = if plan.means {
            let taught = taught.iter().map(|&take| &takes[take]).collect_vec();
            let known = taught.iter().map(|take| take.label).sorted().dedup().collect_vec();
            let classifier = by_means(plan, matrix.alignment, &taught);
            let values = |&take: &usize| classifier.values(corpus.clip(corpus.takes[takes[take].take].span));
            let values = usable.iter().filter_map(values);
            values.map(|values| known[winner(&values)]).collect()
        } else {
            matrix.answers(&taught, matrix.fit(&taught, &[choice.penalty]).remove(0), &usable)
        };
        let mut answers = answers.into_iter();
        tested.iter().map(|take| place_of(take).and_then(|_| answers.next())).collect()
    });
    Ok(answers.inspect(|_| progress.step()).collect())
}

fn matrices<'a>(plan: &Plan, takes: &[&'a ShapedTake], progress: &dyn Progress) -> Vec<DistanceMatrix<'a>> {
    progress.stage("Aligning takes", plan.alignments.len() * takes.len());
    let matrix = |&alignment| DistanceMatrix::new(plan.shaper.metric(), alignment, takes.to_vec(), progress);
    plan.alignments.iter().map(matrix).collect()
}

/// The takes, in order, that σ and C are chosen on: all, or an even share of each class.
fn tried(takes: &[ShapedTake], among: &[usize]) -> Vec<usize> {
    let classes = among.iter().copied().into_group_map_by(|&take| takes[take].label);
    let share = |members: &Vec<usize>| (members.len() * MOST_TRIED / among.len()).max(FEWEST_TRIED);
    classes.values().flat_map(|members| spread(members, share(members))).copied().sorted().collect()
}

/// Renumbers the svm's inputs to leave out the unused, and returns the old numbers of the rest.
fn keep_support(svm: &mut Svm, inputs: usize) -> Vec<usize> {
    let mut used = Vec::new();
    for pair in &mut svm.pairs {
        let Weights::Sparse(weights) = &mut pair.weights else { return (0..inputs).collect() };
        used.extend(weights.iter_mut().map(|(input, _)| input));
    }
    // One class alone needs no support, but a clip is still aligned with something.
    let support = used.iter().map(|input| **input).sorted().dedup().pad_using(1, |_| 0).collect_vec();
    for input in used {
        *input = support.partition_point(|old| old < input);
    }
    support
}

/// A classifier by the means of the classes that occur, in their order.
fn by_means(plan: &Plan, alignment: Alignment, takes: &[&ShapedTake]) -> TrajectoryClassifier {
    let metric = plan.shaper.metric();
    let classes = takes.iter().map(|take| take.label).sorted().dedup().collect_vec();
    let (means, own_costs): (Vec<_>, Vec<_>) = classes
        .par_iter()
        .map(|&class| {
            let members =
                takes.iter().filter(|one| one.label == class).map(|one| &one.trajectory).collect_vec();
            let frames = median(members.iter().map(|member| member.len() as f32)).unwrap_or(1.0);
            let mean = mean(metric, &members, frames.min(MOST_MEAN_FRAMES) as usize);
            let own = Templates::new(metric, &[&mean]).align(alignment, &mean)[0];
            (mean, own)
        })
        .unzip();
    // A unit in which a clip of the class is well under 1 from its mean, and others are over.
    let scale = match alignment {
        Alignment::Gak { sigma } => (0.25 / sigma).powi(2),
        Alignment::Dtw => 0.1,
    };
    let (shaper, smooth, bank) = (plan.shaper.clone(), plan.smooth, Bank::new(means));
    TrajectoryClassifier {
        shaper,
        alignment,
        smooth,
        bank,
        own_costs,
        scale,
        decision: Decision::Means,
        classes: classes.len(),
    }
}
