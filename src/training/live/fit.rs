//! The steps of fitting the live model, in order.

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::augment::{Moments, Provenance};
use super::calibrate::HeldOut;
use super::context::Context;
use super::features::Designer;
use super::learner::Learner;
use super::predictions::{FoldModel, Prediction, predict};
use super::sampler::Sampler;
use super::{gates, kinds, needs, unmarked};
use crate::geometry::fixed_rank::Trajectory;
use crate::recognizer::Kind;
use crate::recognizer::class::{Class, Release};
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::gate::Gate;
use crate::recognizer::live::LiveModel;
use crate::recognizer::projection::ticks;
use crate::recognizer::score::Scorer;
use crate::training::corpus::Span;
use crate::training::error::TrainError;
use crate::training::findings::Finding;
use crate::training::progress::Progress;
use crate::training::recipe::{Part, Simulated};
use crate::training::set::{FOLDS, Instance, TrainingSet};

/// Windows learned from: so many a take, within these bounds. Those of a Hankel method cost far more.
const EXAMPLES_A_TAKE: usize = 150;
const FEWEST_EXAMPLES: usize = 2500;
const MOST_EXAMPLES: usize = 20_000;
const MOST_HANKEL_EXAMPLES: usize = 4000;
/// How often the network sees each example: in the model that finds hard negatives, the fold models and the last.
const EPOCHS: (usize, usize, usize) = (4, 6, 10);
/// The fold models play so many poses of the recordings for each example that there may be, and so many
/// of everyday life for each that there is.
const PLAYED: (usize, usize) = (2, 3);
/// Background at which a fold's model gives some class this score is a hard negative, unless it is
/// within so many seconds of a take.
const HARD: (f32, f64) = (0.1, 0.5);
/// Scores are smoothed over this share of a single gesture, and this share of any other, for at most so many seconds.
const SMOOTHING: (f64, f64, f64) = (0.22, 0.3, 0.8);
/// A gesture that lasts is released later than a single one, as it must not end between two of its beats.
const RELEASE: Release = Release { share: 0.8, patience: 0.1 };
const SUSTAINED_RELEASE: Release = Release { share: 0.2, patience: 0.25 };
/// Takes of so many seconds hold many cycles.
const LONG: f64 = 5.0;

/// Fits something without each fold in turn.
fn each_fold<T: Send>(
    fit: impl Fn(usize) -> Result<T, TrainError> + Sync + Send,
) -> Result<[T; FOLDS], TrainError> {
    let fitted: Vec<T> = (0..FOLDS).into_par_iter().map(fit).collect::<Result<_, _>>()?;
    Ok(fitted.try_into().unwrap_or_else(|_| unreachable!("each was fitted")))
}

pub(in crate::training) fn fit(
    context: &Context<'_>,
    mut set: TrainingSet,
    findings: &mut Vec<Finding>,
    progress: &dyn Progress,
) -> Result<LiveModel, TrainError> {
    let Context { corpus, recipe, embedding, .. } = *context;
    let (rate, labels) = (set.rate, 0..corpus.labels.len());
    progress.stage("learning windows", 4);
    let projected: Vec<Trajectory> =
        set.sequences.par_iter().map(|sequence| embedding.project(sequence.poses.frames())).collect();
    let kinds = labels.clone().map(|label| kinds::kind(embedding, &set, &projected, label)).collect_vec();
    if recipe.uses(Part::UnmarkedSearch) && !corpus.unmarked.is_empty() {
        let found = unmarked::find(embedding, &mut set, &projected, &kinds);
        findings.extend(found.iter().filter_map(|instance| as_finding(context, &set, instance)));
    }

    let designer = Designer { context, set: &set, projected: &projected };
    let (fold_features, features) =
        (each_fold(|fold| designer.features(Some(fold)))?, designer.features(None)?);
    progress.step();
    let most =
        if matches!(context.clips, ClipClassifier::Hankel(_)) { MOST_HANKEL_EXAMPLES } else { MOST_EXAMPLES };
    let most = recipe.simulated.map_or(most, |given| given.examples);
    let count = (EXAMPLES_A_TAKE * set.instances.len()).clamp(FEWEST_EXAMPLES, most);
    let mut sampler = Sampler::new(context, &set, &fold_features, features.reach(), count);
    let mut learner = Learner::new(context, &features);
    sampler.teach(&mut learner);
    progress.step();

    let mut gates =
        gates::fit(learner.examples(), &kinds).map_err(|label| TrainError::unseen(&corpus.labels[label]))?;
    for gates in gates.iter_mut().filter(|_| !recipe.uses(Part::Gate)) {
        gates.folds.iter_mut().flatten().chain([&mut gates.whole]).for_each(|gate| *gate = Gate::open());
    }
    if let Some(given) = recipe.simulated {
        let all =
            gates.iter_mut().flat_map(|gates| gates.folds.iter_mut().flatten().chain([&mut gates.whole]));
        all.for_each(|gate| gate.limit *= given.gate);
    }
    let described = izip!(kinds, &gates, &set.durations, needs::needs(corpus, &set, context.body));
    let mut classes = described
        .map(|(kind, gates, &duration, needs)| class(kind, gates.whole.clone(), duration, needs))
        .collect_vec();
    recipe.simulated.inspect(|given| {
        izip!(&corpus.labels, &mut classes).for_each(|(label, class)| impose(given, label, class))
    });
    let play = |models: [&FoldModel; FOLDS]| {
        predict(embedding, &set.sequences, &set.instances, models, PLAYED.0 * most)
    };
    let play_day = |day, models: [&FoldModel; FOLDS]| predict(embedding, day, &[], models, PLAYED.1 * count);
    let hard = |sequences, provenance, predictions: &[Prediction]| {
        let mistakes =
            |one: &Prediction| one.mistakes(sequences, &classes, HARD.0, ticks(HARD.1, rate)).collect_vec();
        let places = predictions.iter().flat_map(mistakes).collect();
        Moments { sequences, provenance, places, reach: 0.15 }
    };
    let without = |fold: Option<usize>, scorer: Scorer| {
        let gates =
            gates.iter().map(|gates| fold.map_or(Some(&gates.whole), |fold| gates.folds[fold].as_ref()));
        let class = |(class, gate): (&Class, Option<&Gate>)| Class {
            gate: gate.unwrap_or(&class.gate).clone(),
            ..class.clone()
        };
        let features = fold.map_or(&features, |fold| &fold_features[fold]).clone();
        let live = LiveModel {
            features,
            scorer,
            classes: classes.iter().zip(gates.clone()).map(class).collect(),
            ..LiveModel::none()
        };
        FoldModel { live, taught: gates.map(|gate| gate.is_some()).collect() }
    };

    // A first model shows which background is hard.
    let (first_day, second_day) = context.everyday.split_at(context.everyday.len() / 2);
    let epochs = |usual: usize| recipe.simulated.map_or(usual, |given| given.epochs);
    let mines = recipe.uses(Part::HardNegatives);
    if mines {
        let [scorer] = learner.scorers([None], epochs(EPOCHS.0))?;
        let first = without(None, scorer);
        let recorded = hard(&set.sequences, Provenance::Background, &play([&first; FOLDS]));
        sampler.teach_hard_negatives(1, &recorded, &mut learner);
        let everyday = hard(first_day, Provenance::Everyday, &play_day(first_day, [&first; FOLDS]));
        sampler.teach_hard_negatives(2, &everyday, &mut learner);
    }
    progress.step();

    // Those that lack a fold show what a score is worth, and what is still hard in other people's days.
    let (mut predictions, mut of_everyday) = (Vec::new(), Vec::new());
    if recipe.simulated.is_none() {
        let mut folds = 0..;
        let models = learner
            .scorers(std::array::from_fn(Some), epochs(EPOCHS.1))?
            .map(|scorer| without(folds.next(), scorer));
        (predictions, of_everyday) = (play(models.each_ref()), play_day(second_day, models.each_ref()));
        if mines {
            sampler.teach_hard_negatives(
                3,
                &hard(second_day, Provenance::Everyday, &of_everyday),
                &mut learner,
            );
        }
    }
    let [scorer] = learner.scorers([None], epochs(EPOCHS.2))?;
    let held_out = HeldOut { recordings: &predictions, everyday: &of_everyday, rate };
    if recipe.simulated.is_none() {
        held_out.tune(&mut classes, sampler.plenty());
        let long = izip!(&mut classes, &set.durations)
            .filter(|(class, duration)| class.kind == Kind::Repeated && **duration >= LONG);
        long.for_each(|(class, _)| steady(class));
    }
    findings.extend(held_out.weakness(&classes));
    let calibration = held_out.calibration(&classes);
    progress.step();
    Ok(LiveModel { features, scorer, classes, calibration })
}

/// A label's timing, which follows from its kind and its usual duration.
fn class(kind: Kind, gate: Gate, duration: f64, needs: Vec<usize>) -> Class {
    let (share, release) =
        if kind == Kind::Single { (SMOOTHING.0, RELEASE) } else { (SMOOTHING.1, SUSTAINED_RELEASE) };
    let smoothing = (share * duration).min(SMOOTHING.2);
    Class {
        kind,
        gate,
        level: 0.5,
        peak: 1.0,
        refractory: kind.refractory(duration),
        smoothing,
        release,
        ends_at_rest: false,
        least_rate: 0.0,
        wait: 0.0,
        lead: TrainingSet::lead(duration),
        needs,
    }
}

/// A take of many cycles peaks at the best of them, so a label of such takes starts a little lower. It also
/// outlasts one poor cycle, and does not take over from another label at one odd cycle of that.
fn steady(class: &mut Class) {
    (class.level, class.release.patience, class.wait) = (0.9 * class.level, 0.6, 1.0);
}

/// Gives a label the timing that a simulated corpus comes with.
fn impose(given: &Simulated, label: &str, class: &mut Class) {
    (class.level, class.peak, class.smoothing) = (given.level, given.peak, given.smoothing);
    class.release = Release { share: given.release, patience: given.patience };
    class.lead = given.lead + given.onset;
    if let Some(caution) = given.cautions.iter().find(|caution| caution.label == label) {
        (class.level, class.smoothing) = (caution.level, caution.smoothing);
        (class.wait, class.least_rate) = (caution.wait, caution.least_rate);
    }
    class.refractory = given.refractory.unwrap_or(0.0);
    match (given.refractory, class.kind) {
        (Some(_), _) => (class.kind, class.gate.activity) = (Kind::Single, 0.0),
        (None, Kind::Held) => {}
        (None, _) => {
            (class.kind, class.ends_at_rest, class.release.patience) = (Kind::Repeated, true, given.pause)
        }
    }
}

/// Where an unmarked performance lies in the corpus.
fn as_finding(context: &Context<'_>, set: &TrainingSet, instance: &Instance) -> Option<Finding> {
    let sequence = &set.sequences[instance.sequence];
    let around = context.corpus.unmarked.iter().find(|span| span.recording == sequence.recording)?;
    let [start, end] =
        [instance.start, instance.end].map(|place| sequence.start + f64::from(place) / set.rate);
    Some(Finding::Unmarked { span: Span { start, end, ..*around }, label: instance.label })
}
