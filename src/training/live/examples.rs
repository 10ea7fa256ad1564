//! Samples as the detector would measure them.

use itertools::Itertools;
use rayon::prelude::*;

use super::augment::{Augmenter, Moments, Origin, Sample, WINDOWS};
use super::context::Context;
use super::excerpt::Rng;
use super::nearest::Neighbours;
use crate::recognizer::Part;
use crate::recognizer::features::{FeatureStream, Features};
use crate::recognizer::projection::ticks;
use crate::training::quantile::median;
use crate::training::sampling::spread;
use crate::training::set::FOLDS;

/// The shares of the samples that are background, where there are `AMPLE` moments of it, and that are synthetic.
const BACKGROUND: f32 = 0.3;
const AMPLE: f32 = 3000.0;
const SYNTHETIC: f32 = 0.18;
/// Where there is less background, this share of what it lacks is synthetic too.
const INSTEAD: f32 = 0.25;
/// The samples of everyday life that are added, as a share of the others.
const EVERYDAY: f32 = 0.8;
/// Each hard moment gives so many examples, up to this share of the others in each round.
const HARD: (f32, f32) = (4.0, 0.3);
/// A synthetic negative, and one of everyday life, is dropped if it is this near a take. The unit is the
/// usual squared distance between takes of one label.
const NEAR: (f32, f32) = (1.5, 0.35);
/// A trace is so many states, so many seconds apart.
const TRACE: (usize, f64) = (4, 0.3);
/// The most windows of takes with which those negatives are compared.
const COMPARED: usize = 2000;

/// One window that is learned from.
pub(super) struct Example {
    pub features: Vec<f32>,
    pub label: Option<usize>,
    pub fold: usize,
    pub activity: f32,
    origin: Origin,
    /// The latest states, by which windows are compared.
    trace: Vec<f32>,
}

impl Example {
    pub fn state(&self) -> &[f32] {
        &self.trace[..self.trace.len() / TRACE.0]
    }
}

/// One way of drawing samples.
type Draw<'a> = &'a (dyn Fn(&Augmenter<'_>, &mut Rng) -> Sample + Sync);

/// Makes examples, each measured by the features that lack its fold.
pub(super) struct Sampler<'a> {
    pub context: &'a Context<'a>,
    pub augmenter: Augmenter<'a>,
    pub features: &'a [Features; FOLDS],
    /// About how many examples there are to be, before those of everyday life and the hard negatives.
    pub count: usize,
}

impl Sampler<'_> {
    pub fn examples(&self) -> Vec<Example> {
        let Self { context, augmenter, .. } = self;
        let background = Moments::of(&augmenter.set.sequences, Origin::Background, augmenter.set.rate);
        let everyday = Moments::of(context.everyday, Origin::Everyday, augmenter.set.rate);
        let plenty = (background.places.len() as f32 / AMPLE).min(1.0);
        let (real, synthetic) = (BACKGROUND * plenty, SYNTHETIC + INSTEAD * BACKGROUND * (1.0 - plenty));
        let synthetic = context.settings.simulated.map_or(synthetic, |given| given.synthetic);
        // What synthetic negatives give up goes to the background.
        let real =
            if context.settings.simulated.is_some() { BACKGROUND + SYNTHETIC - synthetic } else { real };
        let mut examples = self.measure(
            0,
            &[
                (1.0 - real - synthetic, &|augmenter, rng| augmenter.of_take(rng)),
                (real, &|augmenter, rng| augmenter.of_background(&background, rng)),
                (
                    synthetic * f32::from(context.settings.uses(Part::SyntheticNegatives)),
                    &|augmenter, rng| augmenter.synthetic(rng),
                ),
                (EVERYDAY * f32::from(!everyday.places.is_empty()), &|augmenter, rng| {
                    augmenter.of_background(&everyday, rng)
                }),
            ],
        );
        drop_lookalikes(&mut examples, 0);
        examples
    }

    /// Adds examples of the moments of background at which a model went wrong. Rounds count from 1.
    pub fn add_hard_negatives(&self, round: u64, hard: &Moments<'_>, examples: &mut Vec<Example>) {
        let (first, share) =
            (examples.len(), (HARD.0 * hard.places.len() as f32 / self.count as f32).min(HARD.1));
        examples
            .extend(self.measure(round, &[(share, &|augmenter, rng| augmenter.of_background(hard, rng))]));
        drop_lookalikes(examples, first);
    }

    /// Draws each share of the count in its own way. Each round has seeds of its own.
    fn measure(&self, round: u64, shares: &[(f32, Draw<'_>)]) -> Vec<Example> {
        let (embedding, Self { augmenter, features, count, .. }) = (self.context.embedding, self);
        let draws = (round << 8..).zip(shares).flat_map(|(source, &(share, draw))| {
            (0..(share * (count / WINDOWS) as f32) as u64).map(move |number| (source << 32 | number, draw))
        });
        let (len, step) = (features[0].len(), ticks(TRACE.1, embedding.rate));
        let reach = (TRACE.0 - 1) * step + embedding.stride();
        let streams = || features.each_ref().map(|features| FeatureStream::new(embedding, features, reach));
        let measure = |streams: &mut [FeatureStream; FOLDS], (seed, draw): (u64, Draw<'_>)| {
            let Sample { excerpt, windows, fold, origin } = augmenter.sample(seed, draw);
            let (stream, mut poses, mut pushed) = (&mut streams[fold], excerpt.poses(), 0);
            stream.clear();
            let example = |(at, label): (usize, Option<usize>)| {
                poses.by_ref().take(at + 1 - pushed).for_each(|pose| stream.push(embedding, pose));
                pushed = at + 1;
                let (mut features, mut trace) = (vec![0.0; len], vec![0.0; TRACE.0 * embedding.state_len()]);
                stream.write(&mut features);
                for (back, state) in trace.chunks_exact_mut(embedding.state_len()).enumerate() {
                    embedding.write_state(|ago| stream.history.ago(back * step + ago), state);
                }
                Example { features, label, fold, activity: stream.history.activity(), origin, trace }
            };
            windows.into_iter().map(example).collect_vec()
        };
        let all: Vec<Vec<Example>> =
            draws.collect_vec().into_par_iter().with_min_len(32).map_init(streams, measure).collect();
        all.into_iter().flatten().collect()
    }
}

/// Whether no person performed it.
fn is_invented(example: &Example) -> bool {
    matches!(example.origin, Origin::Synthetic | Origin::Everyday)
}

/// From the `first` on, drops each negative that no person performed and that is about as near a take as other takes of its label are.
fn drop_lookalikes(examples: &mut Vec<Example>, first: usize) {
    if !examples[first..].iter().any(is_invented) {
        return;
    }
    let positives = examples.iter().filter(|example| example.label.is_some()).collect_vec();
    let positives = spread(&positives, COMPARED).copied().collect_vec();
    let neighbours = Neighbours::of(positives.iter().map(|example| &example.trace[..]));
    let write = |example: &&Example, out: &mut Vec<f32>| out.extend_from_slice(&example.trace);
    let kin = neighbours.nearest(&positives, write, |one, other, distance, _| {
        let is_kin = one.label == positives[other].label && one.origin != positives[other].origin;
        if is_kin { distance } else { f32::INFINITY }
    });
    let usual = median(kin.iter().map(|found| found.1).filter(|far| far.is_finite())).unwrap_or(0.5);

    let invented = examples[first..].iter().filter(|example| is_invented(example)).collect_vec();
    let mut nearest = neighbours.nearest(&invented, write, |_, _, distance, _| distance).into_iter();
    let is_alike = |example: &mut Example| {
        is_invented(example)
            && nearest.next().is_some_and(|found| {
                found.1 < usual * if example.origin == Origin::Everyday { NEAR.1 } else { NEAR.0 }
            })
    };
    examples.extract_if(first.., is_alike).for_each(drop);
}
