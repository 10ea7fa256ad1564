//! Counts the cycles of a repeated gesture.

use super::event::Repetitions;
use super::projection::{Embedding, ticks};
use crate::geometry::period::Differences;
use crate::geometry::ring::Ring;

/// The longest period that is found, in seconds.
pub(crate) const LONGEST_PERIOD: f64 = 4.0;
/// Seconds over which the period is averaged. Cycles that are older than this are no longer recounted.
const MEMORY: f64 = 6.0;
/// A motion that is more aperiodic than this has no count.
const APERIODIC: f32 = 0.9;
/// The most components of the posture that are compared.
const COMPONENTS: usize = 16;

/// One person's latest postures, and the cycles among those of the active performance.
pub(super) struct CycleCounter {
    rate: f64,
    postures: Ring<[f32; COMPONENTS]>,
    differences: Differences,
    /// The poses since the onset, if a repeated gesture is active.
    poses: Option<usize>,
    /// How many of them the gesture is known to have lasted.
    lasted: usize,
    /// The cycles and the poses that are no longer recounted.
    settled: (f32, usize),
    /// The last period that showed while the gesture was being performed, in poses.
    period: Option<f32>,
}

impl CycleCounter {
    pub fn new(embedding: &Embedding) -> Self {
        let (rate, longest) = (embedding.rate, ticks(LONGEST_PERIOD, embedding.rate));
        let (postures, differences) = (Ring::new(longest), Differences::new(longest));
        Self { rate, postures, differences, poses: None, lasted: 0, settled: (0.0, 0), period: None }
    }

    /// Takes the next posture.
    pub fn push(&mut self, posture: &[f32]) {
        self.postures.push(std::array::from_fn(|index| posture.get(index).copied().unwrap_or(0.0)));
        if let Some(poses) = self.poses {
            self.compare(0, poses);
            self.poses = Some(poses + 1);
        }
    }

    /// Begins a performance whose onset was so many poses ago.
    pub fn start(&mut self, poses: usize) {
        let poses = poses.min(ticks(LONGEST_PERIOD, self.rate));
        self.differences.clear();
        (0..poses).rev().for_each(|ago| self.compare(ago, poses - 1 - ago));
        (self.poses, self.lasted, self.settled, self.period) = (Some(poses), poses, (0.0, 0), None);
    }

    /// Notes that the gesture is still being performed.
    pub fn confirm(&mut self) {
        let Some(poses) = self.poses else { return };
        self.lasted = poses;
        let present = self.differences.period().filter(|period| period.aperiodicity < APERIODIC);
        self.period = present.map(|period| period.length).or(self.period);
        let memory = ticks(MEMORY, self.rate);
        if self.lasted - self.settled.1 > memory
            && let Some(period) = self.period
        {
            self.settled = (self.settled.0 + (memory / 2) as f32 / period, self.settled.1 + memory / 2);
        }
    }

    /// Ends the performance, and gives its count.
    pub fn finish(&mut self) -> Option<Repetitions> {
        let repetitions = self.repetitions();
        (self.poses, self.lasted, self.settled) = (None, 0, (0.0, 0));
        repetitions
    }

    /// The count so far, once a period has shown.
    pub fn repetitions(&self) -> Option<Repetitions> {
        self.poses?;
        let cycles = self.settled.0 + (self.lasted - self.settled.1) as f32 / self.period?;
        let period = self.lasted as f32 / cycles / self.rate as f32;
        (cycles > 0.0).then_some(Repetitions { count: (cycles.round() as u32).max(1), period })
    }

    /// Compares one posture with so many before it.
    fn compare(&mut self, ago: usize, earlier: usize) {
        let recent = self.postures.recent();
        let earlier = (1..=earlier).map(|lag| &recent.ago(ago + lag)[..]);
        self.differences.push(recent.ago(ago), earlier, 1.0 - 1.0 / ticks(MEMORY, self.rate) as f32);
    }
}
