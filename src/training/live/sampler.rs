//! Samples as the detector would measure them.

use super::example::{Example, Measured, TRACE};
use itertools::Itertools;
use rayon::prelude::*;

use super::augment::{Augmenter, Moments, Provenance, Sample, WINDOWS};
use super::context::Context;
use super::excerpt::Rng;
use super::learner::Learner;
use super::lookalikes::Lookalikes;
use crate::recognizer::features::{FeatureStream, Features};
use crate::recognizer::projection::ticks;
use crate::training::recipe::Part;
use crate::training::set::{FOLDS, TrainingSet};

/// The shares of the samples that are background, where there are `AMPLE` moments of it, and that are synthetic.
const BACKGROUND: f32 = 0.3;
const AMPLE: f32 = 3000.0;
const SYNTHETIC: f32 = 0.18;
/// Where there is less background, this share of what it lacks is synthetic too.
const INSTEAD: f32 = 0.25;
/// The samples of everyday life that are added, as a share of the others, and the most examples of them.
const EVERYDAY: (f32, f32) = (0.8, 3000.0);
/// A hard moment of the recordings, and one of everyday life, gives so many examples.
const HARD: (f32, f32) = (4.0, 3.0);
/// The most examples of a round of hard moments, as a share of the others.
const MOST_HARD: f32 = 0.3;
/// The samples that are measured at once. Only their features are ever held whole.
const BATCH: usize = 160;
/// The least seconds of poses before a window.
const LEAST_HISTORY: f64 = 1.2;

/// Makes examples, each measured by the features that lack its fold.
pub(super) struct Sampler<'a> {
    context: &'a Context<'a>,
    augmenter: Augmenter<'a>,
    features: &'a [Features; FOLDS],
    /// About how many examples there are to be, before those of everyday life and the hard negatives.
    count: usize,
    background: Moments<'a>,
    /// `None` until the takes have been drawn.
    lookalikes: Option<Lookalikes>,
}

impl<'a> Sampler<'a> {
    pub fn new(
        context: &'a Context<'a>,
        set: &'a TrainingSet,
        features: &'a [Features; FOLDS],
        reach: usize,
        count: usize,
    ) -> Self {
        let augmenter = Augmenter::new(context, set, reach.max(ticks(LEAST_HISTORY, set.rate)));
        let background = Moments::of(&set.sequences, Provenance::Background, set.rate);
        Self { context, augmenter, features, count, background, lookalikes: None }
    }

    /// How much background the recordings have, from 0 for none to 1 for ample.
    pub fn plenty(&self) -> f32 {
        (self.background.places.len() as f32 / AMPLE).min(1.0)
    }

    /// Teaches the takes, the background, synthetic negatives and everyday life.
    pub fn teach(&mut self, learner: &mut Learner<'_>) {
        let (Context { recipe, everyday, .. }, plenty) = (self.context, self.plenty());
        let (real, synthetic) = match recipe.simulated {
            // What synthetic negatives give up goes to the background.
            Some(given) => (BACKGROUND + SYNTHETIC - given.synthetic, given.synthetic),
            None => (BACKGROUND * plenty, SYNTHETIC + INSTEAD * BACKGROUND * (1.0 - plenty)),
        };
        self.draw(0, 1.0 - real - synthetic, &|augmenter, rng| augmenter.of_take(rng), learner);
        self.draw(1, real, &|augmenter, rng| augmenter.of_background(&self.background, rng), learner);
        self.lookalikes = Some(Lookalikes::of(learner.examples()));
        if recipe.uses(Part::SyntheticNegatives) {
            self.draw(2, synthetic, &|augmenter, rng| augmenter.synthetic(rng), learner);
        }
        let everyday = Moments::of(everyday, Provenance::Everyday, self.augmenter.set.rate);
        if !everyday.places.is_empty() {
            let share = EVERYDAY.0.min(EVERYDAY.1 / self.count as f32);
            self.draw(3, share, &|augmenter, rng| augmenter.of_background(&everyday, rng), learner);
        }
    }

    /// Teaches the moments of background at which a model went wrong. Rounds count from 1.
    pub fn teach_hard_negatives(&self, round: u64, hard: &Moments<'_>, learner: &mut Learner<'_>) {
        let each = if hard.provenance == Provenance::Everyday { HARD.1 } else { HARD.0 };
        let share = (each * hard.places.len() as f32 / self.count as f32).min(MOST_HARD);
        self.draw(round << 8, share, &|augmenter, rng| augmenter.of_background(hard, rng), learner);
    }

    /// Draws a share of the count. Each source has seeds of its own.
    fn draw(&self, source: u64, share: f32, draw: Draw<'_>, learner: &mut Learner<'_>) {
        let seeds = (0..(share * (self.count / WINDOWS) as f32) as u64).map(|number| source << 32 | number);
        let mut room = vec![0.0; BATCH * WINDOWS * self.features[0].len()];
        for seeds in seeds.collect_vec().chunks(BATCH) {
            let mut measured = self.measure(seeds, draw, &mut room);
            self.lookalikes.iter().for_each(|lookalikes| lookalikes.drop_from(&mut measured));
            learner.add(measured);
        }
    }

    fn measure<'r>(&self, seeds: &[u64], draw: Draw<'_>, room: &'r mut [f32]) -> Vec<Measured<'r>> {
        let (embedding, Self { augmenter, features, .. }) = (self.context.embedding, self);
        let (len, step) = (features[0].len(), ticks(TRACE.1, embedding.rate));
        let reach = (TRACE.0 - 1) * step + embedding.stride();
        let streams = || features.each_ref().map(|features| FeatureStream::new(embedding, features, reach));
        let measure = |streams: &mut [FeatureStream; FOLDS], (&seed, room): (&u64, &'r mut [f32])| {
            let Sample { excerpt, windows, fold, provenance } = augmenter.sample(seed, draw);
            let (stream, mut poses, mut pushed) = (&mut streams[fold], excerpt.poses(), 0);
            stream.clear();
            let example = |((at, label), features): ((usize, Option<usize>), &'r mut [f32])| {
                poses.by_ref().take(at + 1 - pushed).for_each(|pose| stream.push(embedding, pose));
                pushed = at + 1;
                stream.write(features);
                let mut trace = vec![0.0; TRACE.0 * embedding.state_len()];
                for (back, state) in trace.chunks_exact_mut(embedding.state_len()).enumerate() {
                    embedding.write_state(|ago| stream.history.ago(back * step + ago), state);
                }
                (Example { label, fold, activity: stream.history.activity(), provenance, trace }, &*features)
            };
            windows.into_iter().zip(room.chunks_exact_mut(len)).map(example).collect_vec()
        };
        let samples = seeds.par_iter().zip(room.par_chunks_exact_mut(WINDOWS * len));
        samples.with_min_len(8).map_init(streams, measure).flatten_iter().collect()
    }
}

/// One way of drawing samples.
type Draw<'a> = &'a (dyn Fn(&Augmenter<'_>, &mut Rng) -> Sample + Sync);
