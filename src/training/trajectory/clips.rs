//! Fits and cross-validates the classifier of whole clips.

use itertools::Itertools;
use rayon::prelude::*;

use super::study::{Choice, Study, choose};
use super::{Plan, Sample, median, spread};
use crate::geometry::fixed_rank::{Alignment, Templates, mean};
use crate::recognizer::trajectory::{Bank, ClipClassifier, Machine, Rule, Weights, winner};
use crate::training::{Corpus, Finding, Progress};

/// About the most takes that σ and C are chosen on. Each class keeps at least `FEWEST_TRIED`.
const MOST_TRIED: usize = 300;
const FEWEST_TRIED: usize = 5;
/// The most frames in a class mean.
const MOST_MEAN_FRAMES: f32 = 512.0;
/// Two labels are confusable if this share of their held-out takes, and at least two, went to the other.
const CONFUSABLE: f64 = 0.2;

/// The classifier, and the labels that it confuses. Every class has a sample.
pub(super) fn fit(
    plan: &Plan,
    samples: &[Sample],
    progress: &dyn Progress,
) -> (ClipClassifier, Vec<Finding>) {
    let all = (0..samples.len()).collect_vec();
    let tried = tried(samples, &all).iter().map(|&sample| &samples[sample]).collect_vec();
    let mut studies = studies(plan, &tried, progress);
    let choice = choose(&studies, &all[..tried.len()]);
    let mut study = studies.swap_remove(choice.study);
    let findings = confusions(&study, &choice);
    if plan.means {
        return (by_means(plan, study.alignment, &samples.iter().collect_vec()), findings);
    }
    if tried.len() < samples.len() {
        progress.stage("Aligning all takes", samples.len());
        study = Study::new(plan.shaper.metric(), study.alignment, samples.iter().collect(), progress);
    }
    let mut lesson = study.teach(&all, &[choice.penalty]).remove(0);
    let support = keep_support(&mut lesson.machine, samples.len());
    let classifier = ClipClassifier {
        shaper: plan.shaper.clone(),
        alignment: study.alignment,
        smooth: plan.smooth,
        bank: Bank::new(support.iter().map(|&sample| samples[sample].trajectory.clone()).collect()),
        own_costs: support.iter().map(|&sample| study.own_costs[sample]).collect(),
        scale: lesson.scale,
        rule: Rule::Svm(lesson.machine),
        classes: samples.iter().map(|sample| sample.label).unique().count(),
    };
    (classifier, findings)
}

/// For each fold of takes, the class that `fit` on its first list would give each take of its second.
pub(super) fn cross_validate(
    plan: &Plan,
    corpus: &Corpus,
    samples: &[Sample],
    folds: &[(Vec<usize>, Vec<usize>)],
    progress: &dyn Progress,
) -> Vec<Vec<Option<usize>>> {
    let studies = studies(plan, &samples.iter().collect_vec(), progress);
    let sample_of = |take: &usize| samples.binary_search_by_key(take, |sample| sample.take).ok();
    progress.stage("Testing folds", folds.len());
    let answers = folds.par_iter().map(|(taught, tested)| {
        let taught = taught.iter().filter_map(sample_of).sorted().collect_vec();
        if taught.is_empty() {
            return vec![None; tested.len()];
        }
        let choice = choose(&studies, &tried(samples, &taught));
        let (study, usable) = (&studies[choice.study], tested.iter().filter_map(sample_of).collect_vec());
        let answers = if plan.means {
            let taught = taught.iter().map(|&sample| &samples[sample]).collect_vec();
            let known = taught.iter().map(|sample| sample.label).sorted().dedup().collect_vec();
            let classifier = by_means(plan, study.alignment, &taught);
            let scores =
                |&sample: &usize| classifier.classify(corpus.clip(corpus.takes[samples[sample].take].span));
            let values =
                usable.iter().filter_map(scores).map(|all| all.iter().map(|one| one.value).collect_vec());
            values.map(|values| known[winner(&values)]).collect()
        } else {
            study.answers(&taught, study.teach(&taught, &[choice.penalty]).remove(0), &usable)
        };
        let mut answers = answers.into_iter();
        tested.iter().map(|take| sample_of(take).and_then(|_| answers.next())).collect()
    });
    answers.inspect(|_| progress.step()).collect()
}

fn studies<'a>(plan: &Plan, samples: &[&'a Sample], progress: &dyn Progress) -> Vec<Study<'a>> {
    progress.stage("Aligning takes", plan.alignments.len() * samples.len());
    let study = |&alignment| Study::new(plan.shaper.metric(), alignment, samples.to_vec(), progress);
    plan.alignments.iter().map(study).collect()
}

/// The samples, in order, that σ and C are chosen on: all, or an even share of each class.
fn tried(samples: &[Sample], among: &[usize]) -> Vec<usize> {
    let classes = among.iter().copied().into_group_map_by(|&sample| samples[sample].label);
    let share = |members: &Vec<usize>| (members.len() * MOST_TRIED / among.len()).max(FEWEST_TRIED);
    classes.values().flat_map(|members| spread(members, share(members))).copied().sorted().collect()
}

/// Renumbers the machine's inputs to leave out the unused, and returns the old numbers of the rest.
fn keep_support(machine: &mut Machine, inputs: usize) -> Vec<usize> {
    let mut used = Vec::new();
    for duel in &mut machine.duels {
        let Weights::Sparse(weights) = &mut duel.weights else { return (0..inputs).collect() };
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
fn by_means(plan: &Plan, alignment: Alignment, samples: &[&Sample]) -> ClipClassifier {
    let metric = plan.shaper.metric();
    let classes = samples.iter().map(|sample| sample.label).sorted().dedup().collect_vec();
    let (means, own_costs): (Vec<_>, Vec<_>) = classes
        .par_iter()
        .map(|&class| {
            let members =
                samples.iter().filter(|one| one.label == class).map(|one| &one.trajectory).collect_vec();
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
    ClipClassifier {
        shaper,
        alignment,
        smooth,
        bank,
        own_costs,
        scale,
        rule: Rule::Means,
        classes: classes.len(),
    }
}

fn confusions(study: &Study<'_>, choice: &Choice) -> Vec<Finding> {
    let answers = || choice.answers.iter().map(|&(sample, class)| (study.samples[sample].label, class));
    let swaps = answers().filter(|(truth, class)| truth != class).counts_by(|(a, b)| (a.min(b), a.max(b)));
    let finding = |(labels, count): ((usize, usize), usize)| {
        let share = count as f64
            / answers().filter(|&(truth, _)| truth == labels.0 || truth == labels.1).count() as f64;
        (count > 1 && share >= CONFUSABLE).then_some(Finding::Confusable { labels, share })
    };
    swaps.into_iter().sorted().filter_map(finding).collect()
}
