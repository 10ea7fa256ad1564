//! Fits the clip classifier, by kernel ridge regression.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::findings::findings;
use super::live::choose;
use super::unseen;
use super::views::Views;
use crate::geometry::dense::{Cholesky, FactorError, centre_columns, outer, product, view, view_mut};
use crate::geometry::fixed_rank::{Alignment, Metric, pairwise};
use crate::recognizer::auto::clip::{ClipScorer, Sketch};
use crate::recognizer::auto::components_of;
use crate::recognizer::auto::features::stride;
use crate::recognizer::auto::figure::Build;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::Segments;
use crate::training::quantile::median;
use crate::training::{Corpus, Finding, Progress, TrainError};

/// The most takes that are kept, which bounds the model's size and the cost of a clip.
const KEPT: usize = 480;
/// The weights of the trajectories' kernel, against the Gram matrices', that are tried.
const WEIGHTS: [f64; 3] = [0.5, 0.05, 1.5];
const PENALTY: f64 = 0.06;

pub(super) fn fit(
    corpus: &Corpus,
    build: &Build,
    views: &Views,
    rate: f64,
    progress: &dyn Progress,
) -> Result<(ClipScorer, Vec<Finding>), TrainError> {
    let Views { lens, of_clips: views, .. } = views;
    progress.stage("learning clips", corpus.takes.len());
    let sketch = |take: usize| {
        let components = components_of(corpus.clip(corpus.takes[take].span), build, lens, rate);
        progress.step();
        (!components.is_empty()).then(|| (take, Sketch::of(&components, views, stride(rate))))
    };
    let classes = corpus.labels.len();
    let each = (KEPT / classes).max(8);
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
        return Err(unseen("any label"));
    }
    let labels = kept.iter().map(|&take| corpus.takes[take].label).collect_vec();

    let numbers = sketches.iter().flat_map(|sketch| &sketch.grams).map(|&number| f64::from(number));
    let mut grams = DMatrix::from_iterator(sketches[0].grams.len(), count, numbers);
    let centre = centre_columns(&mut grams);
    let of_grams = outer(view(&grams).transpose());
    let unit = (of_grams.trace() / count as f64).max(1.0);

    let mut takes = Segments::new(sketches.into_iter().map(|sketch| sketch.trajectory).collect(), 1.0);
    let costs = pairwise(Metric::Euclidean, Alignment::Dtw, &takes.trajectories.iter().collect_vec(), || ());
    let distances = costs.map(|cost| takes.distance(0, cost as f32));
    takes.scale = median(distances.iter().copied()).unwrap_or(1.0).max(0.1);
    let of_trajectories = costs.map(|cost| f64::from(takes.likeness(0, cost as f32)));

    let targets = DMatrix::from_fn(count, classes, |take, class| f64::from(labels[take] == class));
    let of_grams = of_grams / unit;
    let subjects = (0..count).into_group_map_by(|&place| corpus.takes[kept[place]].span.subject);
    let groups = match subjects.len() {
        0..=2 => (0..count).map(|place| vec![place]).collect_vec(),
        _ => subjects.into_values().sorted().collect(),
    };
    let trial = |&weight: &f64| {
        Regression::of((&of_grams + &of_trajectories * weight).add_scalar(1.0), &targets, &groups)
    };
    let mut trials: Vec<Regression> = WEIGHTS.par_iter().map(trial).collect::<Result<_, _>>()?;
    let best = choose(&trials.iter().map(|trial| trial.error).collect_vec());
    let (weight, Regression { duals, left_out, .. }) = (WEIGHTS[best], trials.swap_remove(best));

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
    let left_out = |place: usize| left_out.row(place).iter().map(|&score| score as f32).collect_vec();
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

/// Kernel ridge regression, with what each take would score if its group were left out.
struct Regression {
    duals: DMatrix<f64>,
    left_out: DMatrix<f64>,
    error: f32,
}

impl Regression {
    fn of(kernel: DMatrix<f64>, targets: &DMatrix<f64>, groups: &[Vec<usize>]) -> Result<Self, FactorError> {
        // Alignment does not quite give a positive kernel. A larger penalty makes up for that.
        let identity = DMatrix::<f64>::identity(kernel.nrows(), kernel.nrows());
        let factor = |step: i32| Cholesky::new(&kernel + &identity * (PENALTY * 3f64.powi(step)));
        let inverse = (0..12).find_map(|step| factor(step).ok()).map_or_else(|| factor(12), Ok)?.inverse();
        let duals = product(view(&inverse), view(targets));

        let mut left_out = targets.clone();
        for group in groups {
            let mut residuals = duals.select_rows(group);
            Cholesky::new(inverse.select_rows(group).select_columns(group))?.solve(view_mut(&mut residuals));
            for (&take, residual) in group.iter().zip(residuals.row_iter()) {
                left_out.set_row(take, &(targets.row(take) - residual));
            }
        }
        // Only the margin over the best rival decides a clip.
        let shortfall = |take: usize| {
            let (scores, own) = (left_out.row(take), targets.row(take).transpose().imax());
            let rival = (0..scores.len())
                .filter(|&class| class != own)
                .map(|class| scores[class])
                .fold(0.0, f64::max);
            (0.3 - (scores[own] - rival)).clamp(0.0, 0.6) as f32
        };
        Ok(Self { error: (0..targets.nrows()).map(shortfall).sum(), duals, left_out })
    }
}
