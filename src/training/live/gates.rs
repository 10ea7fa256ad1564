//! Fits each label's gate: a Gaussian of its states, and the activity that it needs.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::example::Example;
use crate::geometry::dense::{Cholesky, centre_columns, outer, view};
use crate::recognizer::Kind;
use crate::recognizer::affine::Affine;
use crate::recognizer::gate::Gate;
use crate::training::quantile::{median, quantile};
use crate::training::set::FOLDS;

/// Added to a class's covariance: this share of its mean variance, and the square of a sensor's noise.
const SHRINKAGE: f64 = 0.15;
const NOISE: f64 = 0.03;
/// A gate's limit, in the usual squared distances of held-out takes. A gesture that lasts strays further.
const LIMIT: f32 = 5.0;
const SUSTAINED_LIMIT: f32 = 8.0;
/// A gesture that moves needs this share of the activity of its calmer windows.
const ACTIVITY_NEEDED: f32 = 0.25;

/// One label's gate, and those that lack each fold, unless only that fold has the label.
pub(super) struct Gates {
    pub whole: Gate,
    pub folds: [Option<Gate>; FOLDS],
}

/// The gates of every label, or the first label that has no example.
pub(super) fn fit(examples: &[Example], kinds: &[Kind]) -> Result<Vec<Gates>, usize> {
    let of_label = |(label, &kind)| unlimited(examples, label, kind).ok_or(label);
    let mut fitted: Vec<(Gates, f32, Option<f32>)> = kinds.iter().enumerate().map(of_label).try_collect()?;
    // A label that cannot be held out is taken to stray as much further as the others do.
    let ratio =
        median(fitted.iter().filter_map(|&(_, taught, held_out)| Some(held_out? / taught))).unwrap_or(1.0);
    for ((gates, taught, held_out), &kind) in fitted.iter_mut().zip(kinds) {
        let usual = held_out.unwrap_or(ratio * *taught).max(1.0);
        let limit = usual * if kind == Kind::Single { LIMIT } else { SUSTAINED_LIMIT };
        gates.folds.iter_mut().flatten().chain([&mut gates.whole]).for_each(|gate| gate.limit = limit);
    }
    Ok(fitted.into_iter().map(|(gates, ..)| gates).collect())
}

/// A label's gates without their limit, and the median squared distance of its examples, taught and held out.
fn unlimited(examples: &[Example], label: usize, kind: Kind) -> Option<(Gates, f32, Option<f32>)> {
    let own = examples.iter().filter(|example| example.label == Some(label)).collect_vec();
    let calm = quantile(own.iter().map(|example| example.activity), 0.2)?;
    let activity = if kind == Kind::Held { 0.0 } else { ACTIVITY_NEEDED * calm };
    let without = |fold: Option<usize>| {
        let states = own.iter().filter(|example| Some(example.fold) != fold).map(|example| example.state());
        Some(Gate { whitening: whitening(&states.collect_vec())?, limit: 1.0, activity })
    };
    let gates = Gates { whole: without(None)?, folds: std::array::from_fn(|fold| without(Some(fold))) };

    let scratch = &mut vec![0.0; own[0].state().len()];
    let taught = median(own.iter().map(|example| gates.whole.distance(example.state(), scratch)))?.max(1e-3);
    let held_out = own
        .iter()
        .filter_map(|example| Some(gates.folds[example.fold].as_ref()?.distance(example.state(), scratch)));
    let held_out = median(held_out);
    Some((gates, taught, held_out))
}

/// The map that whitens these states, if there are any.
fn whitening(states: &[&[f32]]) -> Option<Affine> {
    let size = states.first()?.len();
    let mut deviations =
        DMatrix::from_iterator(size, states.len(), states.concat().into_iter().map(f64::from));
    let centre = centre_columns(&mut deviations);
    let covariance = outer(view(&deviations)) / states.len() as f64;
    let floor = SHRINKAGE * covariance.trace() / size as f64 + NOISE * NOISE;
    let root = Cholesky::new(covariance + DMatrix::identity(size, size) * floor).ok()?.inverse_lower();
    let mut whitening = Affine::default();
    root.row_iter().for_each(|row| whitening.push_centred(row.iter().copied(), centre.as_slice()));
    Some(whitening)
}
