//! The signaller's seeded choices.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// Random numbers whose spread can be narrowed, down to the one typical choice.
pub(super) struct Dice {
    rng: Pcg64Mcg,
    variety: f32,
}

impl Dice {
    pub fn new(seed: u64, variety: f32) -> Self {
        Self { rng: Pcg64Mcg::seed_from_u64(seed), variety }
    }

    /// Evenly from `low` to `high`, or from the middle part of that.
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        (low + high) / 2.0 + (self.rng.random::<f32>() - 0.5) * self.variety * (high - low)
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
        choices[self.rng.random_range(0..choices.len())]
    }

    /// From the standard normal distribution, whatever the variety.
    pub fn normal(&mut self) -> f32 {
        self.rng.sample(StandardNormal)
    }
}
