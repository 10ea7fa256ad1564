//! Fits the clip classifier, by kernel ridge regression, and names takes that stand out.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::geometry::dense::{Cholesky, outer, product, view};
use crate::geometry::fixed_rank::{Alignment, Metric, pairwise};
use crate::recognizer::auto::clip::{ClipScorer, Sketch};
use crate::recognizer::auto::components_of;
use crate::recognizer::auto::features::stride;
use crate::recognizer::auto::figure::Build;
use crate::recognizer::auto::gram::View;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::Segments;
use crate::training::hankel::quantile;
use crate::training::{Corpus, Finding, Progress, TrainError};

/// The most takes that are kept, which bounds the model's size and the cost of a clip.
const KEPT: usize = 720;
/// Two labels are named if more than this share of their held-out takes go to the other.
const CONFUSED: f64 = 0.15;
/// A take is named if its nearest kin is so many times as far as is usual for its label.
const APART: f32 = 2.5;

pub(super) fn fit(
    corpus: &Corpus,
    build: &Build,
    lens: &Linear,
    views: Vec<View>,
    rate: f64,
    progress: &dyn Progress,
) -> Result<(ClipScorer, Vec<Finding>), TrainError> {
    progress.stage("learning clips", corpus.takes.len());
    let sketch = |take: usize| {
        let components = components_of(corpus.clip(corpus.takes[take].span), build, lens, rate);
        progress.step();
        (!components.is_empty()).then(|| (take, Sketch::of(&components, &views, stride(rate))))
    };
    let classes = corpus.labels.len();
    let each = ((KEPT as f32) as usize / classes).max(8);
    let (kept, spare): (Vec<usize>, Vec<usize>) =
        (0..classes).fold(Default::default(), |(mut kept, mut spare), label| {
            let own = corpus.takes.iter().positions(|take| take.label == label).collect_vec();
            for (place, &take) in own.iter().enumerate() {
                if place * each % own.len() < each { &mut kept } else { &mut spare }.push(take);
            }
            (kept, spare)
        });
    let (kept, sketches): (Vec<usize>, Vec<Sketch>) = kept.into_par_iter().filter_map(sketch).unzip();
    let count = kept.len();
    if count == 0 {
        return Err(TrainError::Data("no take shows enough of a body to learn from".into()));
    }
    let labels = kept.iter().map(|&take| corpus.takes[take].label).collect_vec();

    let numbers = sketches.iter().flat_map(|sketch| &sketch.grams).map(|&number| f64::from(number));
    let mut grams = DMatrix::from_iterator(sketches[0].grams.len(), count, numbers);
    let centre = grams.column_mean();
    grams.column_iter_mut().for_each(|mut take| take -= &centre);
    let of_grams = outer(view(&grams).transpose());
    let unit = (of_grams.trace() / count as f64).max(1.0);

    let mut takes = Segments::new(sketches.into_iter().map(|sketch| sketch.trajectory).collect(), 1.0);
    let costs = pairwise(Metric::Euclidean, Alignment::Dtw, &takes.trajectories.iter().collect_vec(), || ());
    let distances = costs.map(|cost| takes.distance(0, cost as f32));
    takes.scale = 1.0f32 * quantile(distances.iter().copied(), 0.5).unwrap_or(1.0).max(0.1);
    let of_trajectories = costs.map(|cost| f64::from(takes.likeness(0, cost as f32)));

    let targets = DMatrix::from_fn(count, classes, |take, class| f64::from(labels[take] == class));
    let weight = 0.5f32 as f64;
    let kernel = (of_grams / unit + of_trajectories * weight).add_scalar(1.0);
    // Alignment does not quite give a positive kernel. A larger penalty makes up for that.
    let factor = |step: i32| {
        Cholesky::new(&kernel + DMatrix::identity(count, count) * 0.05f32 as f64 * 3f64.powi(step))
    };
    let inverse = (0..12).find_map(|step| factor(step).ok()).map_or_else(|| factor(12), Ok)?.inverse();
    let duals = product(view(&inverse), view(&targets));

    let of_features = product(view(&grams), view(&duals)) / unit;
    let mut centres = Linear::default();
    for class in 0..classes {
        let (own, duals) = (of_features.column(class), duals.column(class));
        let row = own.iter().copied().chain(duals.iter().map(|dual| dual * weight));
        centres.push_centred(row, centre.as_slice());
        centres.bias[class] += duals.sum() as f32;
    }
    let scorer = ClipScorer { views: views.clone(), takes, centres };

    // What each kept take would score if it were left out, and what the others do score.
    let left_out = |place: usize| {
        (0..classes)
            .map(|class| (targets[(place, class)] - duals[(place, class)] / inverse[(place, place)]) as f32)
            .collect_vec()
    };
    let mut scores: Vec<(usize, Vec<f32>)> =
        kept.iter().enumerate().map(|(place, &take)| (take, left_out(place))).collect();
    scores.par_extend(
        spare.into_par_iter().filter_map(sketch).map(|(take, sketch)| (take, scorer.score(sketch))),
    );
    let kin = |one: usize| {
        (0..count)
            .filter(|&other| other != one && labels[other] == labels[one])
            .map(|other| distances[(one, other)])
            .reduce(f32::min)
    };
    let kin = kept.iter().enumerate().filter_map(|(place, &take)| Some((take, kin(place)?))).collect_vec();
    Ok((scorer, findings(corpus, &scores, &kin)))
}

/// From the held-out scores of takes, and their distances to their nearest kin.
fn findings(corpus: &Corpus, scores: &[(usize, Vec<f32>)], kin: &[(usize, f32)]) -> Vec<Finding> {
    let label = |take: usize| corpus.takes[take].label;
    let counts = scores.iter().counts_by(|(take, _)| label(*take));
    let (mut mistakes, mut outliers) = (Vec::new(), Vec::new());
    for (take, scores) in scores.iter().filter(|(take, _)| counts[&label(*take)] > 1) {
        let own = label(*take);
        let best = scores.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(own);
        if best != own {
            mistakes.push((own.min(best), own.max(best)));
            outliers.extend((scores[best] - scores[own] > 0.3).then_some((*take, Some(best))));
        }
    }
    let mut findings = Vec::new();
    for (labels, count) in mistakes.into_iter().counts().into_iter().sorted() {
        let share = count as f64
            / [labels.0, labels.1].iter().filter_map(|label| counts.get(label)).sum::<usize>() as f64;
        if share > CONFUSED && count > 1 {
            findings.push(Finding::Confusable { labels, share });
            outliers.retain(|&(take, like)| {
                like.map(|like| (like.min(label(take)), like.max(label(take)))) != Some(labels)
            });
        }
    }
    for own in kin.iter().into_group_map_by(|(take, _)| label(*take)).into_values() {
        let usual = quantile(own.iter().map(|(_, distance)| *distance), 0.5).unwrap_or(0.0).max(0.1);
        outliers.extend(
            own.iter().filter(|(_, distance)| *distance > APART * usual).map(|(take, _)| (*take, None)),
        );
    }
    outliers.sort_by_key(|&(take, like)| (take, like.is_none()));
    outliers.dedup_by_key(|(take, _)| *take);
    findings.extend(outliers.into_iter().map(|(take, like)| Finding::Outlier { take, like }));
    findings
}
