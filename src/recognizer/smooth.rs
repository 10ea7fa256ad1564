//! From one class's scores to its evidence, by time.

use super::projection::ticks;
use crate::geometry::ring::Ring;

/// A score of at least this is part of a performance, for finding its onset, and so is a dip of up to so many seconds.
const RISING: (f32, f64) = (0.15, 0.3);
/// Evidence is at most this many times the mean score of the last so many seconds, so it goes as soon as they do.
const FADING: (f32, f64) = (2.0, 0.2);

/// A moving average of scores, with one score for each pose whether or not it was decided on.
pub(crate) struct MovingAverage {
    scores: Ring<f32>,
    length: usize,
    lately: usize,
    latest: f32,
    /// For how many poses the score has been up, but for short dips, and for how many it has now been down.
    run: usize,
    dip: usize,
    longest_dip: usize,
    /// For how many poses it has been 0.
    zeros: usize,
}

impl MovingAverage {
    pub fn new(seconds: f64, rate: f64) -> Self {
        let length = ticks(seconds, rate);
        Self {
            scores: Ring::new(length - 1),
            length,
            lately: ticks(FADING.1, rate).min(length),
            latest: 0.0,
            run: 0,
            dip: 0,
            longest_dip: ticks(RISING.1, rate),
            zeros: 0,
        }
    }

    /// Takes the score that follows the last by so many poses, and gives the evidence.
    /// The poses between get interpolated scores.
    pub fn push(&mut self, score: f32, poses: usize) -> f32 {
        // That is the state of most labels most of the time, and another 0 does not change it.
        if score == 0.0 && self.zeros > self.length.max(self.longest_dip) {
            return 0.0;
        }
        for step in 1..=poses {
            let between = self.latest + (score - self.latest) * step as f32 / poses as f32;
            self.scores.push(between);
            self.zeros = if between == 0.0 { self.zeros + 1 } else { 0 };
            self.dip = if between >= RISING.0 { 0 } else { self.dip + 1 };
            let goes_on = self.dip == 0 || self.run > 0 && self.dip <= self.longest_dip;
            self.run = if goes_on { self.run + 1 } else { 0 };
        }
        self.latest = score;
        let recent = self.scores.recent();
        let lately = (0..self.lately).map(|ago| recent.ago(ago)).sum::<f32>() / self.lately as f32;
        (recent.iter().sum::<f32>() / self.length as f32).min(FADING.0 * lately)
    }

    pub fn latest(&self) -> f32 {
        self.latest
    }

    /// How many poses ago the score rose.
    pub fn run(&self) -> usize {
        self.run
    }

    pub fn clear(&mut self) {
        self.scores.clear();
        (self.latest, self.run, self.zeros) = (0.0, 0, 0);
    }
}
