//! Fits the default classifier of clips, by kernel ridge regression.

use itertools::Itertools;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::geometry::dense::{Cholesky, FactorError, centre_columns, outer, product, view, view_mut};
use crate::geometry::fixed_rank::{Alignment, Metric, pairwise};
use crate::recognizer::Settings;
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::clips::kernel::{ClipFeatures, KernelClassifier, MOST_ROWS};
use crate::recognizer::projection::Embedding;
use crate::training::components::{Components, hankel_columns};
use crate::training::corpus::Corpus;
use crate::training::error::TrainError;
use crate::training::findings::{Finding, findings};
use crate::training::progress::Progress;
use crate::training::quantile::median;
use crate::training::sampling::spread;

/// The most takes that are kept, which bounds the model's size and the cost of a clip.
const KEPT: usize = 480;
/// The weights of the trajectories' kernel, against the Gram matrices', that are tried.
const WEIGHTS: [f64; 3] = [0.5, 0.05, 1.5];
const PENALTY: f64 = 0.06;
/// A later weight must lower the held-out error by this share.
const CLEARLY: f32 = 0.03;
/// Seconds between the block rows.
const LAG: f64 = 0.13;
/// The regulariser where depth is measured, and in a picture, whose bones also change with the view.
const SIGMA: (f64, f64) = (0.005, 0.02);

pub(in crate::training) fn fit(
    corpus: &Corpus,
    embedding: &Embedding,
    components: &Components,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(KernelClassifier, Vec<Finding>), TrainError> {
    let sigma = if embedding.skeleton.rigid { SIGMA.0 } else { SIGMA.1 };
    let hankels = ([&components.whole].into_iter().chain(&components.limbs).chain(&components.path))
        .map(|part| hankel_columns(part, MOST_ROWS, LAG, sigma, settings, embedding.rate))
        .collect_vec();
    progress.stage("learning clips", corpus.takes.len());
    let measure = |take: usize| {
        progress.step();
        Some((take, ClipFeatures::of(embedding, corpus.clip(corpus.takes[take].span), &hankels)?))
    };
    let classes = corpus.labels.len();
    let of_label = |label: usize| {
        let own = corpus.takes.iter().positions(|take| take.label == label).collect_vec();
        spread(&own, (KEPT / classes).max(8)).copied().collect_vec()
    };
    let kept = (0..classes).flat_map(of_label).collect_vec();
    let spare = (0..corpus.takes.len()).filter(|take| !kept.contains(take)).collect_vec();
    let (kept, measured): (Vec<usize>, Vec<ClipFeatures>) = kept.into_par_iter().filter_map(measure).unzip();
    let count = kept.len();
    if count == 0 {
        return Err(TrainError::unseen("any label"));
    }
    let labels = kept.iter().map(|&take| corpus.takes[take].label).collect_vec();

    let numbers = measured.iter().flat_map(|clip| &clip.grams).map(|&number| f64::from(number));
    let mut grams = DMatrix::from_iterator(measured[0].grams.len(), count, numbers);
    let centre = centre_columns(&mut grams);
    let of_grams = outer(view(&grams).transpose());
    let unit = (of_grams.trace() / count as f64).max(1.0);

    let takes = Bank::new(measured.into_iter().map(|clip| clip.trajectory).collect());
    let costs = pairwise(Metric::Euclidean, Alignment::Dtw, &takes.trajectories.iter().collect_vec(), || ());
    let squared = costs.map(|cost| cost as f32 / takes.trajectories[0].len() as f32);
    let distances = squared.map(f32::sqrt);
    let similarity = Similarity::Laplacian(median(distances.iter().copied()).unwrap_or(1.0).max(0.1));
    let of_trajectories = squared.map(|squared| f64::from(similarity.of(squared)));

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
    let least = trials.iter().position_min_by(|a, b| a.error.total_cmp(&b.error));
    let best = least.filter(|&least| trials[least].error < (1.0 - CLEARLY) * trials[0].error).unwrap_or(0);
    let (weight, Regression { duals, left_out, .. }) = (WEIGHTS[best], trials.swap_remove(best));

    let of_features = product(view(&grams), view(&duals)) / unit;
    let mut weights = Affine::default();
    for class in 0..classes {
        let (own, duals) = (of_features.column(class), duals.column(class));
        let row = own.iter().copied().chain(duals.iter().map(|dual| dual * weight));
        weights.push_centred(row, centre.as_slice());
        weights.bias[class] += duals.sum() as f32;
    }
    let classifier = KernelClassifier { hankels: hankels.clone(), takes, similarity, weights };

    // What each kept take would score if it were left out, and what the others do score.
    let left_out = |place: usize| left_out.row(place).iter().map(|&score| score as f32).collect_vec();
    let mut scores: Vec<(usize, Vec<f32>)> =
        kept.iter().enumerate().map(|(place, &take)| (take, left_out(place))).collect();
    scores.par_extend(
        spare.into_par_iter().filter_map(measure).map(|(take, clip)| (take, classifier.score(clip))),
    );
    let kin = |one: usize| {
        (0..count)
            .filter(|&other| other != one && labels[other] == labels[one])
            .map(|other| distances[(one, other)])
            .reduce(f32::min)
    };
    let kin = kept.iter().enumerate().filter_map(|(place, &take)| Some((take, kin(place)?))).collect_vec();
    Ok((classifier, findings(corpus, &scores, &kin)))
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
