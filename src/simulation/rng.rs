//! The signaller's seeded choices.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use crate::skeleton::Point;

/// Random numbers whose spread can be narrowed, down to the one typical choice.
pub(crate) struct Rng {
    source: Pcg64Mcg,
    variety: f32,
}

impl Rng {
    pub fn new(seed: u64, variety: f32) -> Self {
        Self { source: Pcg64Mcg::seed_from_u64(seed), variety }
    }

    /// Evenly from `low` to `high`, or from the middle part of that.
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        (low + high) / 2.0 + (self.source.random::<f32>() - 0.5) * self.variety * (high - low)
    }

    /// Up to `most` either way, and more often little.
    pub fn about(&mut self, most: f32) -> f32 {
        self.range(0.0, most) - self.range(0.0, most)
    }

    /// Whether something happens. With less variety the rare things stop first.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.range(0.0, 1.0) < probability
    }

    /// 1 or -1.
    pub fn sign(&mut self) -> f32 {
        self.pick(&[1.0, -1.0])
    }

    /// Any of these, whatever the variety.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.source.random_range(0..choices.len())]
    }

    /// The index of the left limb or of the right.
    pub fn side(&mut self) -> usize {
        self.pick(&[0, 1])
    }

    /// Any of these, each as often as its weight says.
    pub fn weighted<T: Copy>(&mut self, choices: &[(T, u32)]) -> T {
        choices.choose_weighted(&mut self.source, |choice| choice.1).expect("a weight is positive").0
    }

    /// A vector of three standard normal numbers.
    pub fn normal_vector(&mut self) -> Point {
        Point::from_fn(|_, _| self.normal())
    }

    /// From the standard normal distribution, whatever the variety.
    pub fn normal(&mut self) -> f32 {
        self.source.sample(StandardNormal)
    }
}
