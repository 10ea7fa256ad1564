//! Learns the scorer from examples.
//!
//! A network sees every feature but the entries of Gram matrices. Where there are such entries, a ridge
//! regression on all features joins it. That needs only sums, so the entries are not kept.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::context::Context;
use super::example::{Example, Measured};
use super::network::Trainer;
use super::ridge::Ridge;
use crate::recognizer::features::{Features, Group};
use crate::recognizer::score::{Network, Scorer};
use crate::training::error::TrainError;
use crate::training::recipe::Part;

/// The ridge penalty on the entries of Gram matrices, and on the other features once they are standardised.
const GRAM_PENALTY: f32 = 130.0;
const PENALTY: f32 = 40.0;

pub(super) struct Learner<'a> {
    context: &'a Context<'a>,
    examples: Vec<Example>,
    /// How many of the first features are entries.
    entries: usize,
    /// The other features, one example after another.
    inputs: Vec<f32>,
    ridge: Option<Ridge>,
    /// The groups of the inputs.
    groups: Vec<Range<usize>>,
}

impl<'a> Learner<'a> {
    /// One that has seen no example.
    pub fn new(context: &'a Context<'a>, features: &Features) -> Self {
        let (mut entries, mut groups) = (0, Vec::<Range<usize>>::new());
        for group in &features.0 {
            let start = groups.last().map_or(0, |last| last.end);
            match group {
                Group::LogGram(_) => entries += group.len(),
                _ => groups.push(start..start + group.len()),
            }
        }
        let ridge = (entries > 0 && context.recipe.uses(Part::Ridge))
            .then(|| Ridge::new(features.len(), context.corpus.labels.len()));
        Self { context, examples: Vec::new(), entries, inputs: Vec::new(), ridge, groups }
    }

    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    pub fn add(&mut self, measured: Vec<Measured<'_>>) {
        self.ridge.iter_mut().for_each(|ridge| ridge.add(&measured));
        for (example, features) in measured {
            self.inputs.extend_from_slice(&features[self.entries..]);
            self.examples.push(if example.label.is_some() {
                example
            } else {
                Example { trace: Vec::new(), ..example }
            });
        }
    }

    /// A scorer for each of these, learned without that fold. Its networks see each example so often.
    pub fn scorers<const N: usize>(
        &mut self,
        without: [Option<usize>; N],
        epochs: usize,
    ) -> Result<[Scorer; N], TrainError> {
        let Self { context: Context { corpus, recipe, .. }, examples, entries, inputs, ridge, groups } = self;
        let trainer = Trainer::new(examples, inputs, groups, corpus.labels.len(), recipe.simulated);
        let of_inputs = trainer.scales.iter().map(|scale| PENALTY / (scale * scale));
        let penalties = std::iter::repeat_n(GRAM_PENALTY, *entries).chain(of_inputs).collect_vec();
        let seeds =
            if recipe.uses(Part::Network) { recipe.simulated.map_or(1, |given| given.networks) } else { 0 };
        let network = |(without, seed)| Network {
            first: *entries,
            layers: trainer.fit(without, seed, epochs),
            logistic: true,
        };
        let linear = |weights| Network { first: 0, layers: vec![weights], logistic: false };
        let (linears, networks): (Result<Vec<_>, _>, Vec<_>) = rayon::join(
            || {
                without
                    .iter()
                    .filter_map(|&without| Some(ridge.as_mut()?.solve(without, &penalties)))
                    .collect()
            },
            || {
                without
                    .into_iter()
                    .cartesian_product(0..seeds as u64)
                    .collect_vec()
                    .into_par_iter()
                    .map(network)
                    .collect()
            },
        );
        let (mut linears, mut networks) = (linears?.into_iter().map(linear), networks.into_iter());
        Ok(without.map(|_| Scorer(linears.next().into_iter().chain(networks.by_ref().take(seeds)).collect())))
    }
}
