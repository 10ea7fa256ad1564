//! Learns the scorer from examples.
//!
//! A network sees every feature but the entries of Gram matrices. Where there are such entries, a ridge
//! regression on all features joins it.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::context::Context;
use super::examples::Example;
use super::network::{self, Inputs};
use super::ridge::Ridge;
use crate::recognizer::Part;
use crate::recognizer::features::{Features, Group};
use crate::recognizer::score::{Network, Scorer};
use crate::training::error::TrainError;

/// The ridge penalty on the entries of Gram matrices, and on the other features once they are standardised.
const GRAM_PENALTY: f64 = 130.0;
const PENALTY: f64 = 40.0;

pub(super) struct Learner<'a> {
    context: &'a Context<'a>,
    pub examples: Vec<Example>,
    /// How many of them the ridge's sums hold.
    summed: usize,
    ridge: Option<Ridge>,
    /// The features that are no entries of Gram matrices, by group, and standardised.
    groups: Vec<Range<usize>>,
    inputs: Inputs,
}

impl<'a> Learner<'a> {
    pub fn new(context: &'a Context<'a>, features: &Features, examples: Vec<Example>) -> Self {
        let (mut groups, mut start) = (Vec::new(), 0);
        for group in &features.0 {
            groups.extend((!matches!(group, Group::LogGram(_))).then(|| start..start + group.len()));
            start += group.len();
        }
        let has_entries = matches!(features.0.first(), Some(Group::LogGram(_)));
        let ridge = (has_entries && context.settings.uses(Part::Ridge))
            .then(|| Ridge::new(start, context.corpus.labels.len()));
        let mut learner = Self { context, examples, summed: 0, ridge, groups, inputs: Inputs::default() };
        learner.update();
        learner
    }

    /// Takes in the examples that have been added.
    pub fn update(&mut self) {
        let added = &self.examples[std::mem::replace(&mut self.summed, self.examples.len())..];
        self.ridge.iter_mut().for_each(|ridge| ridge.add(added));
        self.inputs = Inputs::of(&self.examples, &self.groups, self.context.settings.simulated);
    }

    /// The scorer of all folds but `without`.
    pub fn scorer(&self, without: Option<usize>) -> Result<Scorer, TrainError> {
        let Self { context: Context { corpus, settings, .. }, examples, ridge, groups, inputs, .. } = self;
        let of_inputs = inputs.scales.iter().map(|&scale| PENALTY / f64::from(scale * scale));
        let penalties = std::iter::repeat_n(GRAM_PENALTY, groups[0].start).chain(of_inputs).collect_vec();
        let networks = settings.simulated.map_or(1, |given| given.networks);
        let seeds = (0..networks as u64).into_par_iter().filter(|_| settings.uses(Part::Network));
        let (linear, networks): (_, Vec<_>) = rayon::join(
            || ridge.as_ref().map(|ridge| ridge.solve(without, &penalties)).transpose(),
            || seeds.map(|seed| network::fit(inputs, examples, corpus.labels.len(), without, seed)).collect(),
        );
        let linear = linear?.map(|weights| Network { first: 0, layers: vec![weights], logistic: false });
        Ok(Scorer(linear.into_iter().chain(networks).collect()))
    }
}
